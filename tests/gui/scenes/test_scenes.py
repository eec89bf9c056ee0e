from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from engine.document.claim import Claim
from engine.document.edits.regression import set_shown
from engine.document.lecture import MAX_SCENES, Exercise, LocalizedText, Scene, SceneState
from engine.document.regression import get_default_regression
from engine.document.storage import load_lecture, save_lecture
from gui.panels.caption import SceneCaption
from gui.rendering.offscreen import OffscreenRenderer
from gui.scenes.dialogs import LectureDialog, SceneDialog
from gui.scenes.scene_list import SceneList
from gui.scenes.strip import SceneStrip
from gui.widgets.formula_input import FormulaInput
from gui.widgets.matrix_editor.editable_grid import EditableMatrixGrid
from tests.support.lectures import SCENES, get_scene_titles, load_scenes, render_scene


def locate_thumbnail(app, index):
    strip = app.find_widget(SceneList)
    return strip, strip.visualRect(strip.model().index(index)).center()


def fill_dialog(app, dialog, *texts):
    QTest.qWaitForWindowActive(dialog)
    for text in texts:
        QTest.keyClicks(dialog.focusWidget(), text)
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Tab)
    confirm_dialog(app, dialog)


def confirm_dialog(app, dialog):
    QTest.mouseClick(dialog.confirm_button, Qt.MouseButton.LeftButton)
    app.window.activateWindow()
    QTest.qWaitForWindowActive(app.window)
    app.wait_until_idle()


def retype_first_cell(app, text):
    cells = app.find_widgets(EditableMatrixGrid)[0]
    app.click(cells, cells.get_cell_rect((0, 0)).center())
    app.type(text)


def test_adding_scene_shows_strip_and_caption_until_undo(app, tmp_path):
    assert not app.find_widgets(SceneStrip) + app.find_widgets(SceneCaption)
    stage = app.stage
    app.click(app.find_widget(FormulaInput))
    app.press("Ctrl+K")
    fill_dialog(app, app.find_widget(SceneDialog), "Two terms", "One for each $A$", "Ask first")
    assert app.store.lecture.scenes == (
        Scene(stage, LocalizedText("Two terms"), LocalizedText("One for each $A$"), LocalizedText("Ask first")),
    )
    assert app.find_widget(SceneCaption).caption.accessibleName() == "One for each A"
    assert app.find_widget(SceneStrip)
    save_lecture(app.store.lecture, tmp_path / "kept.nablab")
    assert load_lecture(tmp_path / "kept.nablab").scene.notes == LocalizedText("Ask first")
    app.press("Ctrl+Z")
    assert not app.find_widgets(SceneStrip) + app.find_widgets(SceneCaption)


def test_caption_typesets_only_formulas_in_current_language(app):
    assert load_scenes(app).find_widget(SceneCaption).caption.accessibleName() == "Aᵀ costs $5 or $6 <b>#x</b>"
    app.press("Ctrl+L")
    assert app.find_widget(SceneCaption).title.accessibleName() == "同一个迹"
    app.press("PgDown")
    assert app.find_widget(SceneCaption).title.accessibleName() == "Vote"


def test_navigation_creates_no_revision_or_undo_step(app):
    revision = load_scenes(app).store.history.present.revision
    app.press(*["PgDown"] * 7, "PgUp")
    app.click(*locate_thumbnail(app, 1))
    assert app.stage == SCENES[1].stage
    assert (app.store.history.present.revision, app.store.history.past) == (revision, ())


def test_undo_returns_to_edited_stage(app):
    retype_first_cell(load_scenes(app), "42")
    app.press("PgDown", "PgDown", "PgDown")
    assert app.stage == SCENES[2].stage
    app.press("Ctrl+Z")
    assert (app.store.lecture.current, app.stage.matrices[0].grid[0][0]) == (0, "42")


def test_edited_scene_can_be_reset_or_updated(app):
    retype_first_cell(load_scenes(app), "42")
    app.click(app.find_button("Reset"))
    assert app.stage == SCENES[0].stage
    app.press("Ctrl+Z")
    app.click(app.find_button("Update"))
    assert app.store.lecture.scene == replace(SCENES[0], stage=app.stage)
    assert app.stage.matrices[0].grid[0][0] == "42"
    assert not app.find_widget(SceneCaption).buttons["reset-scene"].isVisible()


def test_drag_reorders_in_one_undo_step_without_navigation(app):
    strip, start = locate_thumbnail(load_scenes(app), 1)
    app.drag(strip, start, locate_thumbnail(app, 2)[1], locate_thumbnail(app, 3)[1])
    assert (get_scene_titles(app), app.store.lecture.current) == (["One trace", "Proof", "Guess", "Vote"], 0)
    app.press("Ctrl+Z")
    assert app.store.lecture.scenes == SCENES


@pytest.mark.parametrize(
    ("pressed_index", "expected_titles"), [(3, ["One trace", "Vote", "Proof"]), (1, ["One trace", "Proof", "Guess"])]
)
def test_release_after_deleting_pressed_scene_does_not_navigate(app, pressed_index, expected_titles):
    handle, point = app.window.windowHandle(), app.map_to_window(*locate_thumbnail(load_scenes(app), pressed_index))
    QTest.mousePress(handle, Qt.MouseButton.LeftButton, pos=point)
    app.press("Del")
    QTest.mouseRelease(handle, Qt.MouseButton.LeftButton, pos=point)
    app.wait_until_idle()
    assert (get_scene_titles(app), app.store.lecture.current) == (expected_titles, 0)


def test_strip_supports_keyboard(app):
    load_scenes(app).click(*locate_thumbnail(app, 0))
    app.press("Right", "Return", "Ctrl+Right", "Ctrl+Shift+D", "Left", "Del")
    assert get_scene_titles(app) == ["One trace", "Vote", "Vote", "Guess"]
    app.press("F2")
    fill_dialog(app, app.find_widget(SceneDialog), "Poll")
    assert get_scene_titles(app) == ["One trace", "Poll", "Vote", "Guess"]
    app.press("F4")
    assert not app.find_widgets(SceneStrip)
    app.click(app.find_button("Scenes · 4"))
    assert app.find_widget(SceneStrip)


def test_context_menu_acts_on_scene_under_pointer(app):
    strip, point = locate_thumbnail(load_scenes(app), 2)
    app.click(strip, point, Qt.MouseButton.RightButton)
    if not QApplication.activePopupWidget():  # the offscreen platform sends no context menu event
        strip.customContextMenuRequested.emit(point)
    menu = app.find_widget(QMenu)
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[-1]).center())
    assert (get_scene_titles(app), app.store.lecture.current) == (["One trace", "Vote", "Guess"], 0)


def test_exercise_requires_solvable_question(app, qtbot):
    app.store.edit(claim=Claim("tr(A B) = tr(B A)"))
    app.click(app.find_button("Add scene"))
    dialog = app.find_widget(SceneDialog)
    QTest.keyClick(dialog.exercise_combo, Qt.Key.Key_Down)
    qtbot.waitUntil(lambda: "gradient" in dialog.error_label.accessibleName())
    assert not dialog.confirm_button.isEnabled()
    QTest.keyClick(dialog.exercise_combo, Qt.Key.Key_Down)
    qtbot.waitUntil(dialog.confirm_button.isEnabled)
    confirm_dialog(app, dialog)
    assert app.store.lecture.scene.stage.exercise == app.stage.exercise == Exercise("true-or-false")


def test_lecture_title_is_editable(app):
    app.window.pages.trigger_action("name-lecture")
    fill_dialog(app, app.find_widget(LectureDialog), "Week 2")
    assert app.store.lecture.title == LocalizedText("Week 2")


def test_only_visible_scenes_get_thumbnails(app, qtbot, monkeypatch):
    rendered_scenes, load_scene = [], OffscreenRenderer.load_scene

    def record_scene(renderer, scene, size):
        rendered_scenes.append(scene)
        load_scene(renderer, scene, size)

    monkeypatch.setattr(OffscreenRenderer, load_scene.__name__, record_scene)
    scenes = tuple(replace(SCENES[0], title=LocalizedText(str(number))) for number in range(MAX_SCENES))
    load_scenes(app, scenes)
    qtbot.waitUntil(lambda: bool(rendered_scenes) and not app.window.thumbnails.is_busy, timeout=30_000)
    assert {int(scene.title.en) for scene in rendered_scenes} == set(range(7))
    app.press("Ctrl+K")
    assert not app.find_widgets(SceneDialog)


def test_offscreen_scene_is_complete_at_target_size_without_chrome(app):
    images = []
    for text in ("tr(A B) = tr(B A)", "tr(A B) = tr(A) tr(B)"):
        with render_scene(Scene(SceneState(claim=Claim(text)), LocalizedText("Title")), QSize(1600, 900)) as renderer:
            assert not renderer.store.jobs.is_busy
            assert not any(box.isVisible() for box in renderer.findChildren(FormulaInput))
            images.append(renderer.render_image())
            QTest.qWait(100)
            assert renderer.render_image() == images[-1]
    assert images[0].size() == QSize(1600, 900)
    assert images[0] != images[1]
    assert images[0].pixelColor(QPoint(1598, 898)).name() == "#f3f5f8"


def test_step_keys_follow_descent_stops(app, tmp_path):
    app.store.edit(workspace="least-squares", regression=set_shown(get_default_regression(), "descent", True))
    app.wait_until_idle()
    app.press("Ctrl+K")
    dialog = app.find_widget(SceneDialog)
    assert dialog.stops_input.text() == "1, 2, 3"
    QTest.keyClicks(dialog.stops_input, ", x50 0 2")
    confirm_dialog(app, dialog)
    save_lecture(app.store.lecture, tmp_path / "kept.nablab")
    assert load_lecture(tmp_path / "kept.nablab").scene.descent_stops == (1, 2, 3, 50)
    step_counts = []
    for key in ["PgDown"] * 5 + ["PgUp"] * 5:
        app.press(key)
        step_counts.append(app.stage.regression.descent.steps)
        assert not app.find_widget(SceneCaption).buttons["update-scene"].isVisible()
    assert step_counts == [1, 2, 3, 50, 50, 3, 2, 1, 0, 0]


def test_explanation_is_editable_for_any_scene(app):
    app.press("Ctrl+K")
    dialog = app.find_widget(SceneDialog)
    field = dialog.fields["explanation", "en"]
    assert field.isVisible()
    QTest.keyClick(dialog.exercise_combo, Qt.Key.Key_Down)
    app.qtbot.waitUntil(dialog.confirm_button.isEnabled)
    assert field.isVisible() and dialog.height() < 680
    QTest.keyClicks(field, "Two places")
    confirm_dialog(app, dialog)
    assert app.store.lecture.scene.explanation == LocalizedText("Two places")


def test_strip_shows_next_scene_and_overview_starts_at_current(app):
    load_scenes(app, tuple(Scene(SceneState(), LocalizedText(str(number))) for number in range(20)))
    app.press(*["PgDown"] * 12)
    strip, centre = locate_thumbnail(app, 13)
    assert strip.viewport().rect().contains(centre)
    app.press("Ctrl+G")
    grid = next(view for view in app.find_widgets(SceneList) if view.isWrapping())
    app.qtbot.waitUntil(lambda: grid.get_thumbnail(12) is not None, timeout=20_000)
    assert grid.get_thumbnail(0) is None and not grid.verticalScrollBar().maximum()


def test_few_scenes_fill_overview(app):
    load_scenes(app).press("Ctrl+G")
    grid = next(view for view in app.find_widgets(SceneList) if view.isWrapping())
    assert grid.visualRect(grid.model().index(0)).width() > 380 and not grid.verticalScrollBar().maximum()


def test_explanation_shows_on_request_but_not_while_presenting(app):
    def get_caption_text():
        return " ".join(
            widget.accessibleName()
            for widget in app.find_widget(SceneCaption).findChildren(QWidget)
            if widget.isVisible()
        )

    first, second = (replace(scene, explanation=LocalizedText("Both are 69")) for scene in SCENES[:2])
    load_scenes(app, (first, second, SCENES[2]))
    assert "69" not in get_caption_text()
    app.click(app.find_button("Explain"))
    assert "Both are 69" in get_caption_text() and "Say 69" not in get_caption_text()
    app.press("PgDown")
    assert "69" not in get_caption_text()
    app.click(app.find_button("Explain"))
    app.press("F5")
    assert "69" not in get_caption_text() and not app.find_widget(SceneCaption).explain_button.isVisible()
    app.press("Esc", "PgDown", "PgDown")
    assert app.store.lecture.current == 2 and not app.find_widget(SceneCaption).explain_button.isVisible()
