"""A second Nablab process that sets its claim to the first argument and autosaves it."""

import sys
from dataclasses import replace

from PySide6.QtCore import QStandardPaths

from gui.app.launch import start_qt
from gui.app.main_window import MainWindow
from gui.core.preferences import Preferences
from gui.files import recovery

if __name__ == "__main__":
    application = start_qt("en")
    QStandardPaths.setTestModeEnabled(True)
    recovery._MIN_INTERVAL_MS = 10
    window = MainWindow(Preferences())
    window.files.start(None)
    window.store.edit(claim=replace(window.store.stage.claim, text=sys.argv[1]))
    application.exec()
