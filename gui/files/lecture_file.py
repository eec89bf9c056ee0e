"""Opens and saves the lecture file, and prompts before unsaved changes would be lost."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QDialog, QMainWindow

from engine.document.edits.drafts import has_same_content, hide_draft, restore_draft
from engine.document.history import Snapshot
from engine.document.lecture import LECTURE_SUFFIX, Lecture
from engine.errors import NablabError
from engine.messages import Message, translate
from gui.core import theme
from gui.core.jobs import Progress
from gui.core.store import Store
from gui.core.theme import tr
from gui.files.banner import BackgroundTask
from gui.files.dialogs import PromptDialog, choose_file
from gui.files.recent_files import add_recent_file
lazy from engine.analysis.prose import parse_prose
lazy from engine.analysis.regression_results import get_fit
lazy from engine.document.storage import load_lecture, save_lecture

_INVALID_NAME_CHARACTERS = r'[\\/:*?"<>|$]'
type Continuation = Callable[[], object]


@dataclass(frozen=True)
class FileOrigin:
    """A file's path, and its modification time and size when this window last read or wrote it."""

    path: str
    signature: tuple[int, int] | None


def _read_origin(path: Path) -> FileOrigin:
    with suppress(OSError):
        status = path.stat()
        return FileOrigin(str(path), (status.st_mtime_ns, status.st_size))
    return FileOrigin(str(path), None)


def _do_nothing() -> None:
    """The default continuation of a save."""


class LectureFile(QObject):
    changes_resolved = Signal()  # The changes were saved or discarded.

    def __init__(self, window: QMainWindow, store: Store) -> None:
        super().__init__(window)
        self._window, self._store = window, store
        self.origin: FileOrigin | None = None
        self._saved_snapshot: Snapshot | None = store.history.present
        self._compared_revisions: tuple[object, object] | None = None  # The cache key of `_content_differs`.
        self._content_differs = False
        self._open_task, self._save_task = BackgroundTask(window, store), BackgroundTask(window, store)
        self._after_save: Continuation = _do_nothing
        store.changed.connect(self._update_title)
        self._update_title()

    @property
    def is_modified(self) -> bool:
        """An edit that only reveals an answer, or that Reset has reverted, does not count as a modification."""
        present, saved = self._store.history.present, self._saved_snapshot
        if saved is None or present.revision is saved.revision:
            return saved is None
        if (revisions := (saved.revision, present.revision)) != self._compared_revisions:
            self._compared_revisions = revisions
            self._content_differs = not has_same_content(saved.lecture, present.lecture)
        return self._content_differs

    @property
    def can_close(self) -> bool:
        return not (self.is_modified or self._save_task.is_running or self._find_modal_dialog())

    @property
    def name(self) -> str:
        if self.origin:
            return Path(self.origin.path).stem
        title = " ".join(self._store.lecture.title.get_text(theme.current.language).split())[:80]
        if "$" in title:  # Plain titles skip the import of the parser.
            title = translate(parse_prose(title), theme.current.language)
        return title or tr("files.untitled")

    def confirm_close(self, on_done: Continuation) -> None:
        """Call `on_done` once changes are saved or discarded. It is not called if the user cancels or saving fails."""
        self._store.commit_input()
        if dialog := self._find_modal_dialog():  # It may hold text that is not in the lecture yet.
            dialog.finished.connect(lambda: QTimer.singleShot(0, self, partial(self.confirm_close, on_done)))
        elif self._save_task.is_running:
            self._after_save = partial(self.confirm_close, on_done)
        elif self.is_modified:
            answers = {
                "discard-changes": on_done,
                "cancel": None,
                "save": lambda: self.save(partial(self.confirm_close, on_done)),
            }
            PromptDialog(self._window, Message("files.ask-save", name=self.name), Message("files.else-lost"), answers)
        else:
            on_done()

    def set_lecture(self, lecture: Lecture, origin: FileOrigin | None = None, *, saved: bool = True) -> None:
        self._open_task.cancel()
        self._store.load_lecture(hide_draft(lecture) if self._store.is_presenting else restore_draft(lecture))
        self.origin, self._saved_snapshot = origin, self._store.history.present if saved else None
        if saved:
            self.changes_resolved.emit()

    def open(self, path: Path) -> None:
        def on_loaded(lecture: Lecture, origin: FileOrigin) -> None:
            self.set_lecture(lecture, origin)
            add_recent_file(path)

        self.load(path, on_loaded, self.create_error_handler("cannot-open"))

    def load(
        self, path: Path, on_loaded: Callable[[Lecture, FileOrigin], object], on_error: Callable[[NablabError], object]
    ) -> None:
        """Load `path` in the background, and call `on_loaded` once no unsaved changes would be lost."""

        def start_loading() -> None:
            discarded_revision = self._store.history.present.revision

            def on_result(loaded: tuple[Lecture, FileOrigin]) -> None:
                self._store.commit_input()
                is_busy = self._save_task.is_running or self._find_modal_dialog()
                if self._store.history.present.revision is discarded_revision and not is_busy:
                    on_loaded(*loaded)
                else:
                    self.confirm_close(partial(on_loaded, *loaded))

            self._open_task.run(
                Message("files.opening", name=path.name), partial(_load_file, path), on_result, on_error
            )

        self.confirm_close(start_loading)

    def save(self, on_done: Continuation = _do_nothing) -> None:
        if self._save_task.is_running:
            self._after_save = partial(self.save, on_done)
        elif not self.origin:
            self.save_as(on_done)
        elif (
            disk_origin := _read_origin(path := Path(self.origin.path))
        ) == self.origin or disk_origin.signature is None:
            self._write_file(path, on_done)
        else:
            answers = {
                "replace": partial(self._write_file, path, on_done),
                "cancel": None,
                "save-as": partial(self.save_as, on_done),
            }
            PromptDialog(self._window, Message("files.changed", name=path.name), Message("files.changed-why"), answers)

    def save_as(self, on_done: Continuation = _do_nothing) -> None:
        self._show_save_dialog("save-as", self.name, lambda path: self._write_file(path, on_done))

    def save_copy(self) -> None:
        self._show_save_dialog(
            "save-copy",
            tr("files.copy-name", name=self.name),
            lambda path: self._write_file(path, _do_nothing, copy=True),
        )

    def create_error_handler(self, heading: str) -> Callable[[NablabError], object]:
        return lambda error: PromptDialog(self._window, Message(f"files.{heading}"), error.message, {"close": None})

    def _find_modal_dialog(self) -> QDialog | None:
        return next(
            (dialog for dialog in self._window.findChildren(QDialog) if dialog.isVisible() and dialog.isModal()), None
        )

    def _show_save_dialog(self, title: str, name: str, on_accept: Callable[[Path], None]) -> None:
        def accept_path(path: Path) -> None:
            # The dialog takes ".1" in "Week 2.1" for a suffix, so it has not confirmed overwriting `full_path`.
            full_path = path if path.suffix.lower() == LECTURE_SUFFIX else path.with_name(path.name + LECTURE_SUFFIX)
            if full_path == path or not full_path.exists():
                on_accept(full_path)
            else:
                answers = {"replace": partial(on_accept, full_path), "cancel": None}
                PromptDialog(
                    self._window, Message("files.exists", name=full_path.name), Message("files.exists-why"), answers
                )

        directory = Path(self.origin.path).parent if self.origin else Path()
        choose_file(
            self._window,
            title,
            ["lectures"],
            accept_path,
            directory / (re.sub(_INVALID_NAME_CHARACTERS, "", name) + LECTURE_SUFFIX),
        )

    def _write_file(self, path: Path, on_done: Continuation, *, copy: bool = False) -> None:
        if self._save_task.is_running:
            self._after_save = partial(self._write_file, path, on_done, copy=copy)
            return
        self._store.commit_input()
        snapshot = self._store.history.present

        def on_result(origin: FileOrigin) -> None:
            if not copy or (self.origin and self.origin.path == origin.path):
                self.origin, self._saved_snapshot = origin, snapshot
                self._update_title()
            if not self.is_modified:
                self.changes_resolved.emit()
            if copy:
                self._store.notify(Message("files.copy-saved", name=path.name))
            add_recent_file(path)
            continuation, self._after_save = self._after_save, _do_nothing
            continuation()

        def on_error(error: NablabError) -> None:
            answers = {"cancel": None, "save-as": self.save_copy if copy else partial(self.save_as, on_done)}
            PromptDialog(
                self._window, Message("files.cannot-save"), Message("files.still-here", cause=error.message), answers
            )

        self._after_save = on_done
        work = partial(_save_file, snapshot.lecture, path, self.origin)
        self._save_task.run(Message("files.saving", name=path.name), work, on_result, on_error)

    def _update_title(self) -> None:
        title = f"{self.name.replace('[*]', '[*][*]')}[*] — Nablab"
        if title != self._window.windowTitle():
            self._window.setWindowTitle(title)
        if self.is_modified != self._window.isWindowModified():
            self._window.setWindowModified(self.is_modified)


def _load_file(path: Path, progress: Progress) -> tuple[Lecture, FileOrigin]:
    origin = _read_origin(path)
    lecture = load_lecture(path, progress)
    get_fit(lecture.stage.regression)  # Fill the cache for the views, since fitting a large table is slow.
    return lecture, origin


def _save_file(lecture: Lecture, path: Path, known_origin: FileOrigin | None, progress: Progress) -> FileOrigin:
    save_lecture(lecture, path, progress, is_trusted=_read_origin(path) == known_origin)
    return _read_origin(path)
