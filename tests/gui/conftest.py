import threading

import pytest
from PySide6.QtCore import QSettings, QStandardPaths

from gui.app.main_window import MainWindow
from gui.core.preferences import Preferences
from tests.support.driver import Driver


@pytest.fixture(autouse=True)
def isolated_home(qapp, tmp_path, monkeypatch):
    """Redirect settings and recovery files to `tmp_path`."""
    qapp.setApplicationName("Nablab")
    qapp.setStyle("Fusion")
    QStandardPaths.setTestModeEnabled(True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))


@pytest.fixture
def app(qtbot):
    """A `Driver` for the main window at 1280×720."""
    initial_threads = set(threading.enumerate())
    driver = Driver(MainWindow(Preferences()), qtbot)
    yield driver
    driver.dispose()
    qtbot.waitUntil(lambda: set(threading.enumerate()) <= initial_threads, timeout=10_000)
