"""The application state. Views read it and send it edits, and it emits `changed` at most once per frame."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import TypedDict, Unpack

from PySide6.QtCore import QObject, QTimer, Signal

from engine.document import history
from engine.document.claim import Claim
from engine.document.edits import drafts, scenes
from engine.document.history import History, Snapshot
from engine.document.lecture import Exercise, Lecture, SceneState, Workspace
from engine.document.matrices import InputMatrix
from engine.document.regression import Regression
from engine.document.worksheet import Worksheet
from engine.messages import Message
from gui.core.jobs import JobRunner, show_busy_cursor
from gui.core.mouse import is_dragging

_BUSY_CURSOR_CELL_COUNT = 4_000_000


class StageChanges(TypedDict, total=False):
    """New values for fields of `SceneState`."""

    workspace: Workspace
    enlarged_panel: str
    matrices: tuple[InputMatrix, ...]
    claim: Claim
    worksheet: Worksheet
    regression: Regression
    exercise: Exercise | None


class Store(QObject):
    """`hover` and `selection` are neither saved nor undone. Each is None or a tag, such as ("sample", row).

    While `is_chrome_visible` is False, widgets with the Qt property "chrome" are hidden. While `is_presenting`, scenes
    open as stored instead of with their drafts.
    """

    changed = Signal()
    notice_posted = Signal(object)
    input_commit_requested = Signal()

    def __init__(self, lecture: Lecture, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.history = History(Snapshot(lecture))
        self.hover: object = None
        self.selection: object = None
        self.is_chrome_visible = True
        self.is_presenting = False
        self.is_strip_collapsed = False
        self.is_compact = False
        self.is_newly_opened = False
        self._load_count = 0
        self._revision_at_navigation = self.history.present.revision
        self._detached_count_before_presenting = 0
        self.jobs = JobRunner(self)
        self._frame_timer = QTimer(self, singleShot=True, interval=0)
        self._frame_timer.timeout.connect(self._emit_changed)
        self._fit_key: object = None

    @property
    def lecture(self) -> Lecture:
        return self.history.present.lecture

    @property
    def stage(self) -> SceneState:
        return self.lecture.stage

    @property
    def stage_origin(self) -> tuple[int, int | None]:
        """A key that changes when a lecture is loaded or a scene or detached draft is opened, but not on an edit."""
        return self._load_count, self.lecture.current

    @property
    def is_idle(self) -> bool:
        """Whether no job is pending and no mouse button is pressed."""
        return not self.jobs.is_busy and not is_dragging()

    def edit(self, gesture: object = None, **changes: Unpack[StageChanges]) -> None:
        """Replace fields of the stage. Edits with the same `gesture` form one undo step, until `end_gesture`.

        Typing is a gesture. An edit without one, such as choosing a preset, keeps the text it replaces as a draft.
        """
        lecture = self._apply_stage_changes(changes)
        self.edit_lecture(drafts.replace_stage(self.lecture, lecture.stage) if gesture is None else lecture, gesture)

    def edit_lecture(self, lecture: Lecture, gesture: object = None) -> None:
        detached_count = len(self.lecture.detached_drafts)
        edited_history = history.record_edit(self.history, lecture, gesture)
        self._set_history(self._restore_hidden_draft(edited_history) if gesture is None else edited_history)
        self._report_detached_drafts(detached_count)

    def commit_input(self) -> None:
        """Make an open cell or field editor apply its text. Call this before saving or leaving the stage."""
        self.input_commit_requested.emit()

    def update_view_state(self, **changes: Unpack[StageChanges]) -> None:
        """Replace fields of the stage, such as the workspace, a camera or a plot range, without an undo step."""
        self._set_history(history.amend_present(self.history, self._apply_stage_changes(changes)))

    @contextmanager
    def override_state(self, **changes: Unpack[StageChanges]) -> Iterator[None]:
        """Apply `changes` temporarily without emitting `changed`, to build a view before it is displayed."""
        original_history, self.history = (
            self.history,
            history.amend_present(self.history, self._apply_stage_changes(changes)),
        )
        try:
            yield
        finally:
            self.history = original_history

    def go_to_scene(self, index: int) -> None:
        self.commit_input()
        self._navigate(scenes.open_scene(self.lecture, index, presenting=self.is_presenting))

    def go_to_detached_draft(self, index: int) -> None:
        self.commit_input()
        self._load_count += 1  # `Lecture.current` is None for every detached draft, so it cannot distinguish them.
        self._navigate(drafts.open_detached_draft(self.lecture, index))

    def step_presentation(self, forward: bool) -> None:
        """Advance or go back by one reveal or one scene. Neither marks the lecture as modified."""
        self.commit_input()
        take_step = scenes.step_forward if forward else scenes.step_back
        lecture = take_step(self.lecture, presenting=self.is_presenting)
        if lecture.current == self.lecture.current:
            self._set_history(history.amend_present(self.history, lecture))
        else:
            self._navigate(lecture)

    def reset_scene(self, index: int) -> None:
        """Discard the draft of the scene at `index`. That is an undoable edit unless it held only view state."""
        self.commit_input()
        scene, reset_lecture = self.lecture.scenes[index], drafts.discard_draft(self.lecture, index)
        self.hover = self.selection = None
        if drafts.has_edits(self.stage if index == self.lecture.current else scene.draft, scene):
            self.edit_lecture(reset_lecture)
        else:
            self._set_history(self._restore_hidden_draft(history.amend_present(self.history, reset_lecture)))

    def start_presenting(self) -> None:
        self.commit_input()
        self._detached_count_before_presenting = len(self.lecture.detached_drafts)
        self.is_presenting = True
        self._switch_draft(drafts.hide_draft(self.lecture))

    def stop_presenting(self) -> None:
        self.commit_input()
        self._switch_draft(drafts.restore_draft(self.lecture))
        self.is_presenting = False
        self._report_detached_drafts(self._detached_count_before_presenting)

    def end_gesture(self) -> None:
        self._set_history(history.end_gesture(self.history))

    def undo(self) -> None:
        self._set_history(self._restore_hidden_draft(history.undo(self.history)))

    def redo(self) -> None:
        self._set_history(self._restore_hidden_draft(history.redo(self.history)))

    def load_lecture(self, lecture: Lecture) -> None:
        """Replace the lecture and clear the history."""
        self.hover = self.selection = None
        self._load_count += 1
        self._set_history(History(Snapshot(lecture)))
        self.is_newly_opened, self._revision_at_navigation = True, self.history.present.revision

    def set_hover(self, tag: object) -> None:
        self.hover = tag
        self.request_frame()

    def set_selection(self, tag: object) -> None:
        self.selection = tag
        self.request_frame()

    def toggle_strip(self) -> None:
        self.is_strip_collapsed = not self.is_strip_collapsed
        self.request_frame()

    def set_compact(self, is_compact: bool) -> None:
        """Collapse the scene strip when a large zoom makes the layout compact, to reduce scrolling."""
        if is_compact != self.is_compact:
            self.is_compact = self.is_strip_collapsed = is_compact

    def notify(self, message: Message) -> None:
        """Show `message` as a non-modal notification."""
        self.notice_posted.emit(message)

    def request_frame(self) -> None:
        # Restarting a running timer would starve it during a drag.
        if not self._frame_timer.isActive():
            self._frame_timer.start()

    def _emit_changed(self) -> None:
        """Emit `changed`, under a wait cursor if a large table must be refitted for a new design or an edited row."""
        table, model = self.stage.regression.table, self.stage.regression.model
        previous, self._fit_key = self._fit_key, (id(table.source), model, len(table.patches))
        is_slow = previous != self._fit_key and len(table.source) * model.parameter_count > _BUSY_CURSOR_CELL_COUNT
        with show_busy_cursor() if is_slow else nullcontext():
            self.changed.emit()

    def _navigate(self, lecture: Lecture) -> None:
        """Open the stage of `lecture` without a new revision. If the current stage was edited, undo returns to it."""
        previous, detached_count = history.end_gesture(self.history), len(self.lecture.detached_drafts)
        was_edited = previous.present.revision is not self._revision_at_navigation
        has_draft = self.lecture.scene is None or drafts.get_stage_status(self.lecture) is not None
        if was_edited and has_draft and self.stage != lecture.stage:
            previous = history.push_undo_snapshot(previous, lecture)
        self.hover = self.selection = None
        self._revision_at_navigation = previous.present.revision
        self._set_history(history.amend_present(previous, lecture))
        self._report_detached_drafts(detached_count)

    def _switch_draft(self, lecture: Lecture) -> None:
        if lecture is not self.lecture:
            self._navigate(lecture)

    def _restore_hidden_draft(self, state: History) -> History:
        """Outside a presentation, put the current scene's `Scene.draft` on the stage if the stage has no edits."""
        lecture = state.present.lecture
        scene = lecture.scene
        if self.is_presenting or scene is None or scene.draft is None or drafts.has_edits(lecture.stage, scene):
            return state
        return history.amend_present(state, drafts.restore_draft(lecture))

    def _report_detached_drafts(self, previous_count: int) -> None:
        if len(self.lecture.detached_drafts) > previous_count and not self.is_presenting:
            self.notify(Message("scenes.draft-detached"))

    def _apply_stage_changes(self, changes: StageChanges) -> Lecture:
        return replace(self.lecture, stage=replace(self.stage, **changes))

    def _set_history(self, new_history: History) -> None:
        self.is_newly_opened &= new_history.present.lecture is self.lecture
        self.history = new_history
        self.request_frame()
