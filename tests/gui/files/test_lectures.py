import os
import resource
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from engine.data import file_io
from engine.data.table import Table, create_table_source
from engine.document import history
from engine.document.edits import drafts
from engine.document.lecture import Lecture, LocalizedText, Scene, SceneState
from engine.document.regression import Regression
from engine.document.storage import load_lecture, save_lecture
from gui.core.store import Store
from gui.files.banner import Banner
from gui.files.recovery import get_data_directory
from gui.workspaces.regression.equations.panel import EquationsPanel

ROOT = Path(__file__).parents[3]


@pytest.fixture
def saved_path(app, dialogs, tmp_path):
    """The path of the saved lecture that is open in the window."""
    dialogs.edit_claim("tr(B)")
    app.press("Ctrl+S")
    dialogs.choose_file(tmp_path / "week 2.1")
    return tmp_path / "week 2.1.nablab"


def load_claim_text(path):
    return load_lecture(path).stage.claim.text


def test_saved_lecture_reopens_from_recent_files(app, dialogs, saved_path):
    assert (load_claim_text(saved_path), app.window.isWindowModified()) == ("tr(B)", False)
    assert app.window.windowTitle().startswith("week 2.1")
    app.press("Ctrl+N")
    assert app.stage.claim == Lecture().stage.claim
    (menu,) = (menu for menu in app.window.findChildren(QMenu) if menu.title() == "Open recent")
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    app.wait_until_idle()
    assert app.stage.claim.text == "tr(B)"


def test_undo_to_saved_state_clears_modified_flag(app, dialogs, saved_path):
    dialogs.edit_claim()
    assert app.window.isWindowModified()
    app.press("Ctrl+Z")
    assert not app.window.isWindowModified()


@pytest.mark.parametrize(
    ("answer", "expected_visible", "expected_claim"),
    [("Cancel", True, "tr(B)"), ("Don’t save", False, "tr(B)"), ("Save", False, "tr(A)")],
)
def test_closing_asks_about_unsaved_changes(app, dialogs, saved_path, answer, expected_visible, expected_claim):
    dialogs.edit_claim()
    app.press("Ctrl+Q")
    dialogs.click(answer)
    assert (app.window.isVisible(), load_claim_text(saved_path)) == (expected_visible, expected_claim)


def test_open_copy_prompts_and_does_not_overwrite_previous_file(app, dialogs, saved_path, tmp_path):
    dialogs.edit_claim()
    app.window.files.open_copy(Lecture(title=LocalizedText("Lesson")))
    assert app.stage.claim.text == "tr(A)"
    dialogs.click("Save")
    dialogs.edit_claim("tr(C)")
    app.press("Ctrl+S")
    dialogs.choose_file(tmp_path / "lesson")
    assert (load_claim_text(saved_path), load_claim_text(tmp_path / "lesson.nablab")) == ("tr(A)", "tr(C)")


def test_save_copy_keeps_current_path(app, dialogs, saved_path, tmp_path):
    dialogs.edit_claim()
    app.window.findChild(QAction, "save-copy").trigger()
    dialogs.choose_file(tmp_path / "students")
    assert (load_claim_text(saved_path), load_claim_text(tmp_path / "students.nablab")) == ("tr(B)", "tr(A)")
    assert app.window.isWindowModified()


def test_failed_save_preserves_file_edits_and_window(app, dialogs, saved_path):
    dialogs.edit_claim("tr(A)" + " " * 9000)
    app.press("Ctrl+Q")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, limits[1]))
    try:
        dialogs.click("Save")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "larger than this disk allows" in dialogs.message_text
    assert app.window.isVisible()
    assert app.window.isWindowModified()
    assert load_claim_text(saved_path) == "tr(B)"


def test_externally_modified_file_requires_confirmation(app, dialogs, saved_path):
    save_lecture(Lecture(title=LocalizedText("Theirs")), saved_path)
    dialogs.edit_claim()
    app.press("Ctrl+S")
    assert load_lecture(saved_path).title.en == "Theirs"
    dialogs.click("Replace")
    assert load_claim_text(saved_path) == "tr(A)"


def test_newer_format_is_neither_opened_nor_replaced(app, dialogs, saved_path, tmp_path):
    saved_path.write_text(newer_content := '{"format": "nablab", "version": 99}')
    app.press("Ctrl+O")
    dialogs.choose_file(saved_path)
    assert "newer Nablab" in dialogs.message_text
    dialogs.click("Close")
    assert app.stage.claim.text == "tr(B)"
    app.press("Ctrl+S")
    dialogs.click("Replace")
    assert "never replaces" in dialogs.message_text
    assert saved_path.read_text() == newer_content


def test_edit_during_save_remains_unsaved(app, dialogs, saved_path, qtbot, monkeypatch):
    may_write, write = threading.Event(), file_io.write_atomically
    monkeypatch.setattr(
        "engine.document.storage.lecture_file.write_atomically",
        lambda *arguments: (may_write.wait(10), write(*arguments)),
    )
    dialogs.edit_claim()
    app.window.findChild(QAction, "save").trigger()
    qtbot.waitUntil(lambda: "Saving" in dialogs.message_text)
    app.store.undo()
    may_write.set()
    app.wait_until_idle()
    assert (load_claim_text(saved_path), app.window.isWindowModified(), app.find_widgets(Banner)) == ("tr(A)", True, [])


def test_autosave_is_recovered_only_from_killed_instance(app, dialogs, qtbot):
    def list_autosaved_claims():
        return sorted(load_claim_text(path) for path in get_data_directory().glob("recovery/*.nablab"))

    processes = [
        subprocess.Popen([sys.executable, "-m", "tests.gui.files.other_instance", text], cwd=ROOT)
        for text in ("tr(A)", "tr(B)")
    ]
    try:
        qtbot.waitUntil(lambda: len(list_autosaved_claims()) == 2, timeout=60_000)
        app.window.files.start(None)
        assert not dialogs.message_text
        os.kill(processes[0].pid, signal.SIGKILL)
        processes[0].wait()
        app.window.findChild(QAction, "recover").trigger()
        dialogs.click("Recover")
        assert (app.stage.claim.text, app.window.isWindowModified(), dialogs.message_text) == ("tr(A)", True, "")
        assert list_autosaved_claims() == ["tr(A)", "tr(B)"]
        app.press("Ctrl+Q")
        dialogs.click("Don’t save")
        assert list_autosaved_claims() == ["tr(B)"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_save_removes_autosave(app, dialogs, saved_path):
    app.window.files.start(None)
    dialogs.edit_claim()
    app.window.files.recovery.save_now()
    app.wait_until_idle()
    assert list(map(load_claim_text, get_data_directory().glob("recovery/*.nablab"))) == ["tr(A)"]
    app.press("Ctrl+S")
    assert not list(get_data_directory().glob("recovery/*.nablab"))


def test_uncaught_exception_is_logged_and_triggers_autosave(app, dialogs):
    app.window.files.start(None)
    dialogs.edit_claim()
    failing_action = QAction(app.window, shortcut="Ctrl+Alt+F9")
    failing_action.triggered.connect(lambda: 1 / 0)
    app.window.addAction(failing_action)
    app.press("Ctrl+Alt+F9", "Ctrl+Alt+F9")
    assert dialogs.message_text.count("ZeroDivisionError") == 1
    assert "1 / 0" in app.window.files.exception_handler.log_path.read_text()
    assert app.window.isVisible()
    assert (
        list(map(load_claim_text, get_data_directory().glob("recovery/*.nablab")))
        == [app.stage.claim.text]
        == ["tr(A)"]
    )


def test_exception_in_view_draw_is_reported(app, dialogs, monkeypatch):
    app.window.files.start(None)
    monkeypatch.setattr(EquationsPanel, EquationsPanel.draw.__name__, lambda _: 1 / 0)
    app.press("Ctrl+3")
    assert "ZeroDivisionError" in dialogs.message_text


def test_navigation_snapshots_count_towards_history_limit(qapp, monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 1_000_000)
    # A table that a draft holds would not count towards the limit.
    monkeypatch.setattr(drafts, "MAX_SMALL_TABLE_BYTES", 0)
    monkeypatch.setattr(drafts, "MAX_DRAFT_TABLE_BYTES", 0)
    store = Store(Lecture(scenes=(Scene(SceneState()),), current=0))
    for _ in range(10):
        store.edit(regression=Regression(Table(create_table_source("xy", np.zeros((2, 100_000))))))
        store.go_to_scene(0)
    assert len(store.history.past) == history.MIN_UNDO_STEPS
