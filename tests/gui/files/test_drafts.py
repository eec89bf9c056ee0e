"""Typed or saved content is never lost without a prompt."""

import random
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu

from engine.data import file_io
from engine.document.catalog.identities import load_identities
from engine.document.claim import Claim
from engine.document.edits import scenes
from engine.document.edits.drafts import count_scene_drafts, restore_draft
from engine.document.edits.regression import set_shown
from engine.document.lecture import Exercise, Lecture, LocalizedText, Scene, SceneState
from engine.document.regression import get_default_regression
from engine.document.storage import load_lecture, save_lecture
from engine.document.worksheet import Worksheet
from engine.errors import FileError
from engine.messages import Message
from gui.core.store import Store
from gui.files import recovery
from gui.files.dialogs import PromptDialog
from gui.panels.exercise import ExerciseView
from gui.scenes.dialogs import SceneDialog
from gui.scenes.scene_list import SceneList
from gui.widgets.formula_input import FormulaInput
from gui.widgets.notification import Notification
from gui.workspaces.derivation.worksheet.panel import WorksheetPanel
from gui.workspaces.identities.claim import ClaimPanel
from gui.workspaces.identities.controller import select_identity
from gui.workspaces.regression.descent import DescentPanel
from gui.workspaces.regression.table import TablePanel
from tests.support.export_samples import extract_pdf_text

STORED_CLAIM, TYPED_CLAIM, SECOND_TYPED_CLAIM = "tr(A B) = tr(B A)", "tr(A) = 17", "tr(B) = 23"
SCENES = (
    Scene(SceneState(claim=Claim(STORED_CLAIM)), LocalizedText("First"), explanation=LocalizedText("Because")),
    Scene(SceneState(claim=Claim("A = A'")), LocalizedText("Second")),
    Scene(SceneState(claim=Claim("grad(tr(A B), A) = B'"), exercise=Exercise("gradient"))),
    Scene(SceneState("least-squares", regression=set_shown(get_default_regression(), "descent", True))),
    Scene(SceneState("derivation", worksheet=Worksheet("tr(A B)\n= tr(B A)"))),
)


@pytest.fixture
def path(app, dialogs, tmp_path):
    """The path of a saved lecture that is open at its first scene."""
    path = tmp_path / "lecture.nablab"
    save_lecture(scenes.reset_to_scene(Lecture(scenes=SCENES), 0), path)
    open_file(app, path)
    yield path
    app.window.presenter.stop()


def open_file(app, path):
    app.window.files.open_path(path)
    app.wait_until_idle()


def type_claim(app, text):
    app.click(app.find_widget(FormulaInput) if app.store.is_chrome_visible else app.find_widget(ClaimPanel).formula)
    app.press("Ctrl+A")
    app.type(text)
    app.press("Return")


def click_thumbnail(app, index, button=Qt.MouseButton.LeftButton):
    for notice in app.find_widgets(Notification):
        notice.close()
    strip = app.find_widget(SceneList)
    app.click(strip, strip.visualRect(strip.model().index(index)).center(), button)


def click_menu_item(app, menu, text):
    menu.popup(app.window.pos())
    action = next(action for action in menu.actions() if text in action.text())
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
    app.window.activateWindow()
    app.wait_until_idle()


def get_badges(app):
    model = app.find_widget(SceneList).model()
    return [model.index(row).data(Qt.ItemDataRole.AccessibleDescriptionRole) for row in range(model.rowCount())]


def list_claims(lecture):
    return [stage.claim.text for stage in lecture.list_stages()]


def list_autosaves():
    return list(recovery.get_data_directory().glob("recovery/*.nablab"))


def start_cell_edit(app, text):
    click_thumbnail(app, 3)
    grid = app.find_widget(TablePanel).table_view
    app.click(grid, grid.visualRect(grid.model().index(0, 1)).center())
    app.type(text)
    assert grid.findChild(QLineEdit).text() == text
    assert not app.stage.regression.table.patches
    return grid


def test_saved_claim_survives_reopening_and_navigation(app, path):
    type_claim(app, TYPED_CLAIM)
    app.press("Ctrl+S")
    open_file(app, path)
    app.press("PgDown")
    assert not app.window.isWindowModified()
    app.press("Ctrl+S")
    open_file(app, path)
    assert get_badges(app) == ["Draft", None, None, None, None]
    app.press("PgUp")
    assert (app.stage.claim.text, app.store.lecture.scene.stage.claim.text) == (TYPED_CLAIM, STORED_CLAIM)


@pytest.mark.parametrize(("button", "expected_claim"), [("Reset", STORED_CLAIM), ("Update", TYPED_CLAIM)])
def test_ending_saved_draft_is_undoable_edit(app, path, button, expected_claim):
    type_claim(app, TYPED_CLAIM)
    app.press("PgDown", "Ctrl+S", "PgUp")
    app.click(app.find_button(button))
    assert app.stage.claim.text == app.store.lecture.scene.stage.claim.text == expected_claim
    assert app.window.isWindowModified()
    assert get_badges(app)[0] is None
    app.press("Ctrl+Z")
    assert (app.stage.claim.text, get_badges(app)[0], app.window.isWindowModified()) == (TYPED_CLAIM, "Draft", False)


def select_worksheet_line(app):
    rows = app.find_widget(WorksheetPanel).rows
    app.click(rows, rows.get_row_rect(1).center())
    assert app.stage.worksheet.current == 2


def test_view_state_is_restored_without_badge(app, path):
    click_thumbnail(app, 4)
    select_worksheet_line(app)
    assert (get_badges(app), app.find_button("Update").isVisible()) == ([None] * 5, True)
    click_thumbnail(app, 0)
    assert (get_badges(app), count_scene_drafts(app.store.lecture)) == ([None] * 5, 0)
    click_thumbnail(app, 4)
    assert app.stage.worksheet.current == 2
    app.press("Del")
    assert (app.store.lecture.current, app.store.lecture.detached_drafts) == (3, ())


def test_presentation_edit_overwrites_view_state_draft(app, path):
    app.store.update_view_state(claim=Claim(STORED_CLAIM, entry=(1, 1)))
    app.press("F5")
    type_claim(app, SECOND_TYPED_CLAIM)
    app.window.presenter.stop()
    app.wait_until_idle()
    assert (app.stage.claim.text, app.store.lecture.detached_drafts) == (SECOND_TYPED_CLAIM, ())


def test_revealing_and_resetting_leave_nothing_to_save(app):
    hidden_scene = Scene(SceneState(claim=Claim(STORED_CLAIM, is_hidden=True)))
    app.window.files.open_copy(scenes.reset_to_scene(Lecture(scenes=(hidden_scene, *SCENES)), 0))
    app.wait_until_idle()
    app.click(app.find_button("Reveal"))
    assert not app.window.isWindowModified()
    app.press("PgDown")
    type_claim(app, TYPED_CLAIM)
    assert app.window.isWindowModified()
    app.click(app.find_button("Reset"))
    app.press("Ctrl+N")
    assert not app.find_widgets(PromptDialog) and not app.store.lecture.scenes


def test_updating_another_scene_keeps_answer(app, path):
    click_thumbnail(app, 2)
    app.click(app.find_widget(ExerciseView).input)
    app.type("2 B")
    updated_lecture = scenes.update_scene(app.store.lecture, 1)
    assert updated_lecture.scenes[2].draft.exercise.answer == "2 B"


def test_draft_menu_shows_start_of_long_claim_literally(app, path):
    app.store.edit_lecture(replace(app.store.lecture, detached_drafts=(SceneState(claim=Claim("A&" + "+B" * 50)),)))
    app.wait_until_idle()
    click_menu_item(app, app.find_button("Other drafts · 1").menu(), "A&&+B+B")
    assert app.stage.claim.text.startswith("A&+B")


def test_copying_formulas_applies_open_cell_editor(app, path):
    start_cell_edit(app, "77")
    app.window.findChild(QAction, "copy-latex").trigger()
    app.wait_until_idle()
    assert app.stage.regression.table.get_cells(0) == ("0", "77")


def test_context_menu_updates_scene_from_its_own_draft(app, path):
    type_claim(app, TYPED_CLAIM)
    app.press("PgDown")
    type_claim(app, SECOND_TYPED_CLAIM)
    click_thumbnail(app, 0, Qt.MouseButton.RightButton)
    if not QApplication.activePopupWidget():  # The offscreen platform sends no menu event.
        app.find_widget(SceneList).customContextMenuRequested.emit(QPoint())
    click_menu_item(app, app.find_widget(QMenu), "from its draft")
    assert (app.store.lecture.scenes[0].stage.claim.text, app.stage.claim.text) == (TYPED_CLAIM, SECOND_TYPED_CLAIM)
    assert get_badges(app)[:2] == [None, "Draft"]


def test_editing_title_keeps_draft(app, dialogs, path):
    type_claim(app, TYPED_CLAIM)
    click_thumbnail(app, 1)
    app.press("Left", "F2")
    QTest.keyClicks(app.find_widget(SceneDialog).fields["title", "en"], "!")
    dialogs.click("Change")
    first_scene = app.store.lecture.scenes[0]
    assert ("!" in first_scene.title.en, first_scene.draft.claim.text) == (True, TYPED_CLAIM)


def test_presentation_shows_stored_scenes_and_stopping_restores_drafts(app, path):
    type_claim(app, TYPED_CLAIM)
    app.press("F5")
    assert app.stage.claim.text == STORED_CLAIM
    app.press("PgDown")
    type_claim(app, SECOND_TYPED_CLAIM)
    app.press("PgUp", "R", "PgDown")
    assert app.stage.claim.text == "A = A'"
    app.press("PgUp")
    assert app.stage.claim.text == STORED_CLAIM
    app.press("Esc")
    assert (app.stage.claim.text, get_badges(app)[:3]) == (TYPED_CLAIM, ["Draft", "Draft", None])
    app.press("PgDown")
    assert app.stage.claim.text == SECOND_TYPED_CLAIM
    app.window.findChild(QAction, "reset-all-scenes").trigger()
    app.wait_until_idle()
    assert get_badges(app) == [None] * 5


@pytest.mark.parametrize("reopens", [False, True])
def test_presentation_edit_of_scene_with_draft_is_detached(app, path, reopens):
    type_claim(app, TYPED_CLAIM)
    app.press("F5")
    type_claim(app, SECOND_TYPED_CLAIM)
    app.press("Ctrl+S")
    app.window.presenter.stop()
    app.wait_until_idle()
    if reopens:
        open_file(app, path)
    assert app.stage.claim.text == TYPED_CLAIM
    click_menu_item(app, app.find_button("Other drafts · 1").menu(), SECOND_TYPED_CLAIM)
    assert (app.stage.claim.text, app.store.lecture.current) == (SECOND_TYPED_CLAIM, None)
    click_thumbnail(app, 0)
    assert app.stage.claim.text == TYPED_CLAIM
    click_menu_item(app, app.find_button("Other drafts · 1").menu(), "Discard")
    assert SECOND_TYPED_CLAIM not in list_claims(app.store.lecture)
    app.press("Ctrl+Z")
    assert SECOND_TYPED_CLAIM in list_claims(app.store.lecture)


@pytest.mark.parametrize("current_index", [0, 1])
def test_deleting_scene_keeps_its_draft(app, path, current_index):
    type_claim(app, TYPED_CLAIM)
    click_thumbnail(app, current_index)
    app.press("Home", "Del")
    click_thumbnail(app, 1)
    app.press("Ctrl+S")
    lecture = load_lecture(path)
    assert (len(lecture.scenes), [draft.claim.text for draft in lecture.detached_drafts]) == (4, [TYPED_CLAIM])


def test_unedited_stage_without_scene_makes_no_draft(app, path):
    save_lecture(Lecture(scenes=SCENES[:2]), path)
    open_file(app, path)
    app.press("PgDown")
    assert (app.store.lecture.current, app.store.lecture.detached_drafts) == (0, ())


def test_preset_keeps_typed_claim_but_not_another_preset(app):
    type_claim(app, TYPED_CLAIM)
    for preset in list(load_identities())[:3]:
        select_identity(app.store, preset)
    assert [draft.claim.text for draft in app.store.lecture.detached_drafts] == [TYPED_CLAIM]
    assert app.find_widget(Notification).message == Message("scenes.draft-detached")


@pytest.mark.parametrize("explores", [False, True])
def test_answer_survives_navigation_and_reopening(app, path, explores):
    click_thumbnail(app, 2)
    app.click(app.find_widget(ExerciseView).input)
    app.type("2 B' - B'")
    app.press("Return")
    if explores:
        app.click(app.find_button("Explore it with live numbers"))
    app.press("PgDown", "Ctrl+S")
    open_file(app, path)
    app.press("PgUp")
    exercise = app.find_widget(ExerciseView)
    assert (exercise.input.toPlainText(), exercise.grade.is_correct, get_badges(app)[2]) == (
        "2 B' - B'",
        True,
        "Answered",
    )
    app.click(app.find_button("Reset"))
    assert not exercise.input.toPlainText()


def test_reset_never_covers_position_of_explain(app, path):
    explain = app.find_button("Explain")
    explain_rect = explain.geometry()
    type_claim(app, TYPED_CLAIM)
    assert explain.geometry() == explain_rect
    app.press("PgDown")
    type_claim(app, TYPED_CLAIM)
    assert not explain.isVisible()
    assert not app.find_button("Reset").geometry().intersects(explain_rect)


def test_saving_applies_open_cell_editor(app, path):
    grid = start_cell_edit(app, "77")
    app.press("Ctrl+S")
    assert load_lecture(path).stage.regression.table.get_cells(0) == ("0", "77")
    assert grid.hasFocus()


@pytest.mark.parametrize("keys", [("PgDown", "PgUp"), ("Ctrl+L",), ("F5", "Esc")])
def test_leaving_view_applies_open_cell_editor(app, path, keys):
    start_cell_edit(app, "77")
    app.press(*keys)
    assert (app.store.lecture.current, app.stage.regression.table.get_cells(0)) == (3, ("0", "77"))


@pytest.mark.parametrize("keys", ["Ctrl+Q", "Ctrl+N"])
def test_open_cell_editor_counts_as_unsaved(app, dialogs, path, keys):
    start_cell_edit(app, "77")
    app.press(keys)
    dialogs.click("Save")
    assert load_lecture(path).stage.regression.table.get_cells(0) == ("0", "77")


def test_saving_applies_learning_rate_field(app, path):
    click_thumbnail(app, 3)
    field = app.find_widget(DescentPanel).rate
    app.click(field)
    app.press("Ctrl+A")
    app.type("0.03")
    app.press("Ctrl+S")
    assert (load_lecture(path).stage.regression.descent.learning_rate, field.hasFocus()) == ("0.03", True)


@pytest.mark.parametrize("keys", [("Esc", "Ctrl+Z"), ("PgUp", "PgDown")])
def test_line_editor_text_is_recoverable(app, path, keys):
    click_thumbnail(app, 4)
    rows = app.find_widget(WorksheetPanel).rows
    app.double_click(rows, rows.get_row_rect(1).center())
    app.type(" + 0")
    app.press(*keys)
    assert app.stage.worksheet.text == "tr(A B)\n= tr(B A) + 0"


def test_escape_in_scene_dialog_asks_only_after_change(app, dialogs):
    def press_escape():
        QTest.keyClick(app.find_widget(SceneDialog), Qt.Key.Key_Escape)
        app.wait_until_idle()

    def answer_question(text):
        QTest.mouseClick(app.find_button(text), Qt.MouseButton.LeftButton)
        app.wait_until_idle()

    app.click(app.find_button("Add scene"))
    press_escape()
    assert not app.find_widgets(SceneDialog) + app.find_widgets(PromptDialog)
    app.click(app.find_button("Add scene"))
    notes = app.find_widget(SceneDialog).fields["notes", "en"]
    QTest.keyClicks(notes, "Ask first")
    press_escape()
    answer_question("Continue editing")
    assert (notes.isVisible(), notes.toPlainText()) == (True, "Ask first")
    press_escape()
    answer_question("Discard")
    assert not app.find_widgets(SceneDialog) + app.find_widgets(PromptDialog)
    assert not app.store.lecture.scenes


@pytest.mark.parametrize("operation", ["close", "load"])
def test_background_operation_waits_for_scene_dialog(app, dialogs, path, operation):
    """An export may end by closing the window, and a slow load by replacing the lecture, while the dialog is open."""
    if operation == "load":
        app.window.files.open_path(path)
    app.window.findChild(QAction, "edit-scene").trigger()
    QTest.keyClicks(app.find_widget(SceneDialog).fields["notes", "en"], "Ask first")
    if operation == "close":
        app.window.close()
    app.wait_until_idle()
    dialogs.click("Change")
    assert "they will be lost" in dialogs.message_text
    dialogs.click("Save")
    assert load_lecture(path).scene.notes.en == "Ask first"


def test_autosave_holds_draft_after_navigation(app, path):
    app.window.files.start(None)
    type_claim(app, TYPED_CLAIM)
    app.press("PgDown")
    app.window.files.recovery.save_now()
    app.wait_until_idle()
    (autosave_path,) = list_autosaves()
    assert load_lecture(autosave_path).scenes[0].draft.claim.text == TYPED_CLAIM


def test_failed_autosave_is_retried_without_another_edit(app, dialogs, monkeypatch):
    attempts, notices, write = [], [], file_io.write_atomically

    def fail_twice(*arguments):
        attempts.append(arguments)
        if len(attempts) <= 2:
            raise FileError(Message("disk.read-only", path="recovery"))
        write(*arguments)

    monkeypatch.setattr("engine.document.storage.lecture_file.write_atomically", fail_twice)
    monkeypatch.setattr(recovery, "_MAX_RETRY_INTERVAL_MS", 10)
    app.store.notice_posted.connect(notices.append)
    app.window.files.start(None)
    dialogs.edit_claim(TYPED_CLAIM)
    app.qtbot.waitUntil(lambda: bool(list_autosaves()), timeout=30_000)
    app.wait_until_idle()
    assert load_lecture(list_autosaves()[0]).stage.claim.text == TYPED_CLAIM
    assert [notice.key for notice in notices] == ["files.no-autosave"]


@pytest.mark.parametrize("fails", [False, True])
def test_quitting_waits_for_export(app, path, tmp_path, monkeypatch, fails):
    may_finish, write = threading.Event(), file_io.write_atomically

    def write_when_allowed(*arguments):
        may_finish.wait(30)
        if fails:
            raise FileError(Message("disk.read-only", path="export"))
        write(*arguments)

    monkeypatch.setattr("gui.export.actions.write_atomically", write_when_allowed)
    app.window.findChild(QAction, "latex").trigger()
    dialog = app.find_widget(QFileDialog)
    dialog.setFocus()
    dialog.selectFile(str(tmp_path / "notes.tex"))
    dialog.accept()
    assert not app.window.close()
    may_finish.set()
    app.wait_until_idle()
    assert (app.window.isVisible(), (tmp_path / "notes.tex").exists()) == (fails, not fails)


@pytest.mark.parametrize(("action", "name"), [("for-students", "copy.nablab"), ("latex", "notes.tex")])
def test_export_omits_drafts_and_reports_count(app, dialogs, path, tmp_path, action, name):
    type_claim(app, "tr(A) = 987001")
    select_identity(app.store, next(iter(load_identities())))
    type_claim(app, "tr(A) = 987002")
    app.press("PgDown")
    type_claim(app, "tr(A) = 987003")
    app.window.findChild(QAction, action).trigger()
    app.wait_until_idle()
    dialogs.choose_file(tmp_path / name)
    assert "987" not in (tmp_path / name).read_text("utf-8")
    assert app.find_widget(Notification).message == Message("scenes.drafts-not-exported", name=name, count=2)


def test_exported_image_of_stage_shows_draft(app, dialogs, path, tmp_path):
    type_claim(app, "tr(A) = 987")
    app.press("Ctrl+Shift+E")
    app.find_widget(QFileDialog).selectNameFilter(app.find_widget(QFileDialog).nameFilters()[-1])
    dialogs.choose_file(tmp_path / "picture.pdf")
    assert "Counterexample" in extract_pdf_text(tmp_path / "picture.pdf")  # The stored claim is true.


@pytest.mark.parametrize("seed", range(20))
def test_no_sequence_of_actions_loses_claim(qapp, seed):
    """Only typing over a claim may remove it. A presentation opens each scene as stored."""
    rng, expected_claims = random.Random(seed), set()
    store = Store(scenes.reset_to_scene(Lecture(scenes=SCENES[:2] * 4), 0))
    for step_index in range(150):
        lecture, previous_index = store.lecture, store.lecture.current
        index = rng.randrange(len(lecture.scenes))
        match rng.choice(("type", "type", "open", "step", "present", "delete", "move", "preset", "detached", "reopen")):
            case "type":
                expected_claims = expected_claims - {store.stage.claim.text} | {f"A = {step_index}"}
                store.edit("typing", claim=Claim(f"A = {step_index}"))
            case "open":
                store.go_to_scene(index)
                assert not store.is_presenting or store.stage == lecture.scenes[index].stage
            case "step":
                store.step_presentation(rng.random() < 0.5)
                if store.is_presenting and store.lecture.current != previous_index:
                    assert store.stage == store.lecture.scene.stage
            case "present":
                (store.stop_presenting if store.is_presenting else store.start_presenting)()
            case "delete" if len(lecture.scenes) > 1:
                store.edit_lecture(scenes.duplicate_scene(scenes.delete_scene(lecture, index), 0))
            case "move":
                store.edit_lecture(scenes.move_scene(lecture, index, 0))
            case "preset":
                store.edit(claim=Claim(next(iter(load_identities()))))
            case "detached" if lecture.detached_drafts:
                store.go_to_detached_draft(rng.randrange(len(lecture.detached_drafts)))
            case "reopen":
                store = Store(restore_draft(lecture))
        assert expected_claims <= set(list_claims(store.lecture))
