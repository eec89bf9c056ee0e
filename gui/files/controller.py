"""Routes opening, saving, pasting and dropping to the lecture and table controllers."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu

from engine.document.lecture import LECTURE_SUFFIX, Lecture
from engine.messages import Message
from gui.core.actions import add_action
from gui.core.store import Store
from gui.core.theme import tr
from gui.files import recent_files
from gui.files.banner import BackgroundTask
from gui.files.dialogs import choose_file
from gui.files.exception_handler import ExceptionHandler
from gui.files.lecture_file import LectureFile
from gui.files.recovery import AutosaveManager
from gui.files.table_io import TableController

Key = QKeySequence.StandardKey


class FileController(QObject):
    """Implements the File menu, drops, and the checks before the window closes."""

    def __init__(self, window: QMainWindow, store: Store) -> None:
        super().__init__(window)
        self.window, self.store = window, store
        self.lecture = LectureFile(window, store)
        self.tables = TableController(window, store)
        self.export_task = BackgroundTask(window, store)
        self.recovery = AutosaveManager(window, store, self.lecture)
        self.exception_handler = ExceptionHandler(window, store, self.recovery.save_now)
        self._is_close_confirmed = False
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def start(self, path: Path | None) -> None:
        """Start the exception handler and autosave, and open `path`. Call this once the window is shown."""
        self.exception_handler.install_hook()
        self.recovery.start()
        if path:
            self.open_path(path)

    def fill_menu(self, menu: QMenu) -> None:
        add_action(menu, "files.new", lambda: self.open_copy(Lecture()), Key.New)
        add_action(
            menu, "files.open", partial(self._show_open_dialog, "open", "anything", "lectures", "tables"), Key.Open
        )
        recent_menu = menu.addMenu(tr("files.recent"))
        recent_menu.aboutToShow.connect(partial(recent_files.fill_recent_menu, recent_menu, self.open_path))
        add_action(menu, "files.recover", self.recovery.offer_recovery)
        menu.addSeparator()
        add_action(menu, "files.save", self.lecture.save, Key.Save)
        add_action(menu, "files.save-as", self.lecture.save_as, "Ctrl+Shift+S")
        add_action(menu, "files.save-copy", self.lecture.save_copy)
        menu.addSeparator()
        add_action(menu, "files.open-table", partial(self._show_open_dialog, "open-table", "tables"), "Ctrl+Shift+O")
        add_action(menu, "files.paste-table", self.paste_table, "Ctrl+Shift+V")
        add_action(menu, "files.export-data", self.tables.export_table)

    def open_path(self, path: Path) -> None:
        (self.lecture.open if path.suffix.lower() == LECTURE_SUFFIX else self.tables.open_table)(path.absolute())

    def open_copy(self, lecture: Lecture) -> None:
        """Open `lecture`, such as a lesson, as an untitled document, after asking about unsaved changes."""
        self.lecture.confirm_close(lambda: self.lecture.set_lecture(lecture))

    def paste_table(self) -> None:
        self._open_mime_data(QApplication.clipboard().mimeData())

    def request_close(self) -> bool:
        """Return whether the window may close now. If not, it is closed again after the prompt or the export."""
        self.store.commit_input()
        if self.export_task.is_running:
            self.export_task.on_success = self.window.close
            self.store.notify(Message("files.closing-after-export"))
            self._is_close_confirmed = False
            return False
        if self.tables.is_exporting:
            self.tables.close_after_export = True
            return False
        if self._is_close_confirmed or self.lecture.can_close:
            self._is_close_confirmed = False
            self.recovery.stop()
            self.exception_handler.uninstall_hook()
            return True
        self.lecture.confirm_close(self._force_close)
        return False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent) or event.source() is not None:
            return False
        if _get_local_paths(data := event.mimeData()) or (data.hasText() and not data.hasUrls()):
            # Anything but a copy would let the file manager delete the original.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.type() == QEvent.Type.Drop:
                self._open_mime_data(data)
        return True

    def _show_open_dialog(self, title: str, *kinds: str) -> None:
        choose_file(self.window, title, kinds, self.open_path)

    def _open_mime_data(self, data: QMimeData | None) -> None:
        if data and (paths := _get_local_paths(data)):
            self.open_path(paths[0])
        elif data and data.text().strip():
            self.tables.paste_table(data.text())
        else:
            self.store.notify(Message("files.nothing-to-paste"))

    def _force_close(self) -> None:
        self._is_close_confirmed = True
        self.window.close()


def _get_local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
