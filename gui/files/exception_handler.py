"""Logs and reports uncaught exceptions, and keeps the window open."""

import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from types import TracebackType

from PySide6.QtCore import QObject, QSysInfo, Qt, Signal
from PySide6.QtWidgets import QApplication, QMainWindow

from engine.messages import Message
from gui.core.store import Store
from gui.files.banner import Banner
from gui.files.recovery import get_data_directory

_MAX_LOG_BYTES = 1 << 20


class ExceptionHandler(QObject):
    _exception_logged = Signal(str, str)

    def __init__(self, window: QMainWindow, store: Store, autosave: Callable[[], None]) -> None:
        super().__init__(window)
        self.log_path = get_data_directory() / "nablab.log"
        self._window, self._store, self._autosave = window, store, autosave
        self._previous_hook = sys.excepthook
        self._last_traceback, self._is_banner_visible = "", False
        # Queued, since the exception may be raised during a paint event.
        self._exception_logged.connect(self._show_banner, Qt.ConnectionType.QueuedConnection)

    def install_hook(self) -> None:
        self._previous_hook, sys.excepthook = sys.excepthook, self._handle_exception

    def uninstall_hook(self) -> None:
        if sys.excepthook == self._handle_exception:
            sys.excepthook = self._previous_hook

    def _handle_exception(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        details = "".join(traceback.format_exception(kind, error, trace))
        if details == self._last_traceback:  # An exception in a paint event recurs in every frame.
            return
        self._last_traceback = details
        version, system = QApplication.applicationVersion(), QSysInfo.prettyProductName()
        heading = f"{datetime.now():%Y-%m-%d %H:%M:%S} Nablab {version} on {system}"
        print(details, file=sys.stderr)
        with suppress(OSError):
            self.log_path.parent.mkdir(parents=True, exist_ok=True)
            if self.log_path.exists() and self.log_path.stat().st_size > _MAX_LOG_BYTES:
                self.log_path.replace(self.log_path.with_suffix(".old.log"))
            with self.log_path.open("a", encoding="utf-8", errors="backslashreplace") as log_file:
                log_file.write(f"{heading}\n{details}\n")
        self._exception_logged.emit(kind.__name__, f"{heading}\n{details}")

    def _show_banner(self, kind: str, details: str) -> None:
        self._autosave()
        if self._is_banner_visible:
            return

        def copy_details() -> None:
            QApplication.clipboard().setText(details)
            dismiss_banner()

        def dismiss_banner() -> None:
            self._is_banner_visible, self._last_traceback = False, ""

        self._is_banner_visible = True
        message = Message("files.fault", kind=kind, log=self.log_path)
        Banner(self._window, self._store, message, {"copy-details": copy_details, "close": dismiss_banner})
