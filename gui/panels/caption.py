"""The current scene's title, caption and optional explanation, above the workspace."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from engine.analysis.prose import parse_prose
from engine.document.edits.drafts import DraftStatus, get_stage_status
from engine.document.edits.reveals import hide_last_reveal, reveal_next
from engine.document.edits.scenes import get_next_scene_index
from engine.document.lecture import LocalizedText, Scene
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import View
from gui.widgets.chrome import mark_as_chrome
from gui.widgets.controls import create_button, create_plain_label
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph

# (character count, line count). Longer text would leave too little height for the workspace.
_TITLE_LIMITS, _CAPTION_LIMITS = (200, 1), (900, 5)


class SceneCaption(View):
    """Hidden while there is no current scene."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.setObjectName("page")
        self.title, self.caption = Label(size=19), Label(size=15)
        self.explanation = Label(size=15)
        self.explain_button = mark_as_chrome(
            create_button(tr("scenes.explain"), role="invitation", tooltip=tr("scenes.explain-tip"))
        )
        self.explain_button.setCheckable(True)
        self.explain_button.toggled.connect(self._show_explanation)
        self._scene: Scene | None = None
        self.scene_number_label = create_plain_label(role="quiet")
        self.buttons = {
            action: mark_as_chrome(
                create_button(
                    tr(f"scenes.{action}-button"), partial(self.trigger_action, action), tooltip=tr(f"scenes.{action}")
                )
            )
            for action in ("update-scene", "reset-scene", "edit-scene", "step-back", "step-forward")
        }
        for action, button in self.buttons.items():
            button.setAccessibleName(tr(f"scenes.{action}"))

        header = QHBoxLayout()
        header.setSpacing(px(6))
        header.addWidget(self.title, 1)
        # Update and Reset are not always visible. They are leftmost, so that the other buttons do not move.
        policy = self.explain_button.sizePolicy()
        policy.setRetainSizeWhenHidden(store.is_chrome_visible)
        self.explain_button.setSizePolicy(policy)
        update, reset, edit, back, forward = self.buttons.values()
        for widget in (update, reset, self.explain_button, edit, back, self.scene_number_label, forward):
            header.addWidget(widget, 0, Qt.AlignmentFlag.AlignVCenter)
        column = QVBoxLayout(self)
        column.setContentsMargins(px(18), px(7), px(10), 0)
        column.setSpacing(px(1))
        column.addLayout(header)
        column.addWidget(self.caption)
        column.addWidget(self.explanation)

    def refresh(self) -> None:
        self.setVisible(self.store.lecture.scene is not None and self.store.stage.workspace != "lessons")
        super().refresh()

    def get_inputs(self) -> object:
        lecture = self.store.lecture
        return id(lecture.scene), lecture.current, len(lecture.scenes), self._get_button_state()

    def draw(self) -> None:
        lecture = self.store.lecture
        assert lecture.scene and lecture.current is not None
        previous_scene, self._scene = self._scene, lecture.scene  # The reference prevents reuse of the scene's id.
        if previous_scene is not self._scene:
            self.explain_button.setChecked(False)
            self.explanation.hide()
            self.explain_button.setVisible(
                self._scene.explanation != LocalizedText() and not self._scene.stage.is_exercise_shown
            )
        self.title.show_box(_create_paragraph(lecture.scene.title, *_TITLE_LIMITS))
        self.caption.show_box(_create_paragraph(lecture.scene.caption, *_CAPTION_LIMITS))
        self.caption.setVisible(lecture.scene.caption != LocalizedText())
        self.scene_number_label.setText(
            f"{lecture.current + 1} / {len(lecture.scenes)}" if len(lecture.scenes) > 1 else ""
        )
        status, can_step_back, can_step_forward = self._get_button_state()
        self.buttons["update-scene"].setVisible(status == "draft")
        self.buttons["reset-scene"].setVisible(status is not None)
        self.buttons["step-back"].setEnabled(can_step_back)
        self.buttons["step-forward"].setEnabled(can_step_forward)

    def _show_explanation(self, is_visible: bool) -> None:
        if is_visible and self._scene:
            self.explanation.show_box(_create_paragraph(self._scene.explanation, *_CAPTION_LIMITS, colour="fit"))
        self.explanation.setVisible(is_visible)

    def _get_button_state(self) -> tuple[DraftStatus | None, bool, bool]:
        lecture = self.store.lecture
        if not self.store.is_chrome_visible:
            return None, False, False
        can_step_back = bool(lecture.current) or hide_last_reveal(lecture.stage, lecture.scene) is not None
        can_step_forward = (
            get_next_scene_index(lecture) is not None or reveal_next(lecture.stage, lecture.scene) is not None
        )
        return get_stage_status(lecture), can_step_back, can_step_forward


def _create_paragraph(
    localized_text: LocalizedText, max_length: int, max_line_count: int, colour: str = "ink"
) -> Paragraph:
    text = localized_text.get_text(theme.current.language)
    text = text if len(text) <= max_length else text[:max_length] + "…"
    *leading_lines, remainder = text.split("\n", max_line_count - 1)
    return Paragraph(parse_prose("\n".join([*leading_lines, " ".join(remainder.splitlines())])), colour)
