"""Starts the application, or reports missing system requirements. Qt is imported lazily, since that can fail."""

import builtins
import ctypes
import gc
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

lazy from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
lazy from PySide6.QtWidgets import QApplication

from engine.messages import Language, Message, translate
from engine.paths import RESOURCE_DIRECTORY
lazy from gui.app.main_window import MainWindow
lazy from gui.core.preferences import load_preferences
lazy from gui.widgets.typesetting.typst_renderer import preload_formulas
lazy from gui.workspaces.identities.identity_list import build_identity_labels
lazy from gui.workspaces.registry import load_workspace

EXIT_LAUNCH_FAILED = 2


def launch_app(path: Path | None, language: Language | None, version: str) -> int:
    gc.disable()  # Startup allocates many objects and no garbage.
    try:
        application = start_qt(language or "en")
    except ImportError as error:
        _print_launch_error(Message("launch.cannot-import", cause=error), language or "en")
        return EXIT_LAUNCH_FAILED
    _load_first_page()
    application.setApplicationVersion(version)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    preferences = load_preferences()
    window = MainWindow(replace(preferences, language=language or preferences.language))
    window.store.jobs.is_paused = True  # Until the first paint, which jobs would delay.
    screen_rect = window.screen().availableGeometry()
    is_small_screen = screen_rect.height() < 900
    window.resize(screen_rect.size() if is_small_screen else screen_rect.size() * 0.85)
    (window.showMaximized if is_small_screen else window.show)()
    window.files.start(path)
    tune_interpreter()
    return application.exec()


def _load_first_page() -> None:
    """Typeset the first page's formulas on another core while the plotting library is imported."""
    preload_formulas([formula.markup for formula in build_identity_labels().values()])
    load_workspace("identities")


def tune_interpreter() -> None:
    # A full collection would otherwise walk every imported module in the middle of a drag.
    gc.freeze()
    # The GUI thread may wait this long for a job's GIL after each call into Qt. Windows truncates less than 1 ms to 0.
    sys.setswitchinterval(0.001)


def start_qt(language: Language) -> QApplication:
    """Create the application. Without a display Qt aborts, so its fatal message is intercepted and explained."""
    original_import = builtins.__import__

    def handle_qt_message(kind: QtMsgType, _: QMessageLogContext, text: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            _print_launch_error(Message("launch.no-display"), language)
            os._exit(EXIT_LAUNCH_FAILED)

    previous_handler = qInstallMessageHandler(handle_qt_message)
    application = QApplication(["nablab"])
    qInstallMessageHandler(previous_handler)
    # For its `__feature__` switches, which Nablab does not use, PySide would read the source of every module imported.
    builtins.__import__ = original_import
    application.setApplicationName("Nablab")
    application.setStyle("Fusion")
    return application


def find_missing_packages() -> list[str]:
    """Return the Debian packages that provide the libraries that Qt needs and cannot load."""
    packages = []
    for line in (RESOURCE_DIRECTORY / "system-libraries.txt").read_text(encoding="utf-8").splitlines():
        library, package = line.split()
        try:
            ctypes.CDLL(library)
        except OSError:
            packages.append(package)
    return packages


def _print_launch_error(cause: Message, language: Language) -> None:
    packages = find_missing_packages() if sys.platform == "linux" else []
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY"))
    if not (packages and has_display):
        print(f"nablab: {translate(cause, language)}", file=sys.stderr, flush=True)
    if packages:
        advice = Message("launch.missing-libraries", packages=" ".join(packages))
        print(f"nablab: {translate(advice, language)}", file=sys.stderr, flush=True)
