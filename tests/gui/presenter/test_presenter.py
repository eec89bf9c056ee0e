import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from engine.document.edits.scenes import reset_to_scene
from engine.document.lecture import Lecture
from gui.app.header_bar import HeaderBar
from gui.core import theme
from gui.panels.caption import SceneCaption
from gui.presenter.overlays import BlankOverlay, OverviewOverlay, PointerOverlay
from gui.scenes.strip import SceneStrip
from gui.widgets.formula_input import FormulaInput
from gui.widgets.matrix_editor.editable_grid import EditableMatrixGrid
from tests.support.lectures import SCENES, load_scenes


@pytest.fixture
def presenting_app(app):
    load_scenes(app).press("F5")
    yield app
    app.window.presenter.stop()


def find_visible_chrome(app):
    chrome_widgets = [widget for widget in app.find_widgets(QWidget) if widget.property("chrome")]
    return (
        chrome_widgets
        + app.find_widgets(HeaderBar)
        + app.find_widgets(SceneStrip)
        + [bar for bar in [app.window.menuBar()] if bar.isVisible()]
    )


def focus_cell(app):
    cells = app.find_widgets(EditableMatrixGrid)[0]
    app.click(cells, cells.get_cell_rect((0, 0)).center())
    assert cells.hasFocus()
    return cells


def test_presentation_is_full_screen_without_chrome_until_escape(presenting_app):
    for _ in range(7):
        assert presenting_app.window.isFullScreen()
        assert presenting_app.find_widget(SceneCaption)
        assert not find_visible_chrome(presenting_app)
        presenting_app.press("Space")
    presenting_app.press("C")
    assert presenting_app.window.isFullScreen()
    assert presenting_app.find_widget(HeaderBar)
    presenting_app.press("C")
    assert not find_visible_chrome(presenting_app)
    presenting_app.press("Esc")
    assert not presenting_app.window.isFullScreen()
    assert presenting_app.find_widget(SceneStrip)
    assert (presenting_app.store.lecture.current, theme.current.scale) == (3, 1)


def test_presentation_starts_at_first_scene_then_resumes(app):
    app.store.load_lecture(reset_to_scene(Lecture(scenes=SCENES), 3))
    app.press("F5")
    assert app.store.lecture.current == 0
    app.press("PgDown", "Esc", "F5")
    assert app.store.lecture.current == 1
    app.press("Shift+F5")
    assert app.store.lecture.current == 0


@pytest.mark.parametrize(
    ("forward", "back"), [("PgDown", "PgUp"), ("Right", "Left"), ("Down", "Up"), ("Space", "Left")]
)
def test_step_keys_work_during_cell_edit(presenting_app, forward, back):
    focus_cell(presenting_app)
    presenting_app.type("7/")
    presenting_app.press(forward)
    assert presenting_app.stage == SCENES[1].stage
    focus_cell(presenting_app)
    presenting_app.press(forward)
    assert not presenting_app.stage.claim.is_hidden
    presenting_app.press(back)
    assert presenting_app.stage == SCENES[1].stage


@pytest.mark.parametrize("forward", ["PgDown", "Right"])
def test_text_input_keeps_typing_keys_but_not_step_keys(presenting_app, forward):
    presenting_app.press("C")
    presenting_app.click(presenting_app.find_widget(FormulaInput))
    presenting_app.press("Ctrl+A")
    presenting_app.type("B = c")
    presenting_app.press("Left", "Right")
    assert (
        presenting_app.store.lecture.current,
        presenting_app.stage.claim.text,
        presenting_app.find_widgets(BlankOverlay),
    ) == (
        0,
        "B = c",
        [],
    )
    presenting_app.press(forward)
    assert presenting_app.stage == SCENES[1].stage


def test_tab_focused_control_receives_arrow_keys(presenting_app):
    cells = presenting_app.find_widgets(EditableMatrixGrid)[0]
    for _ in range(20):
        if not cells.hasFocus():
            presenting_app.press("Tab")
    presenting_app.press("Right")
    assert (cells.current_cell, presenting_app.store.lecture.current) == ((0, 1), 0)


def test_editing_reset_and_menu_shortcuts_work_while_presenting(presenting_app):
    focus_cell(presenting_app)
    presenting_app.type("9")
    presenting_app.press("Return", "R")
    assert presenting_app.stage == SCENES[0].stage
    presenting_app.press("Ctrl+Z")
    assert presenting_app.stage.matrices[0].grid[0][0] == "9"
    presenting_app.press("Ctrl+L")
    assert presenting_app.find_widget(SceneCaption).title.accessibleName() == "同一个迹"
    assert not find_visible_chrome(presenting_app)


def test_jump_keys_open_scenes(presenting_app):
    presenting_app.press("3", "Return")
    assert presenting_app.stage == SCENES[2].stage
    presenting_app.press("End", "9", "Return")
    assert presenting_app.stage == SCENES[3].stage
    presenting_app.press("Home", "G", "Right", "Return")
    assert (presenting_app.stage, presenting_app.find_widgets(OverviewOverlay)) == (SCENES[1].stage, [])
    presenting_app.press("G", "Esc")
    assert presenting_app.window.presenter.is_active
    assert not presenting_app.find_widgets(OverviewOverlay)


def test_blank_overlay_is_black_and_step_only_closes_it(presenting_app):
    focus_cell(presenting_app)
    presenting_app.press(".")
    image = presenting_app.window.grab().toImage()
    assert {image.pixel(x, x // 2) for x in range(0, image.width(), 7)} == {0xFF000000}
    presenting_app.press("PgDown")
    assert (presenting_app.find_widgets(BlankOverlay), presenting_app.stage) == ([], SCENES[0].stage)


def test_pointer_overlay_follows_mouse_and_passes_clicks(presenting_app):
    presenting_app.press("P")
    cells = focus_cell(presenting_app)
    position = presenting_app.map_to_window(cells, cells.get_cell_rect((0, 0)).center())
    assert (presenting_app.find_widget(PointerOverlay).geometry().center() - position).manhattanLength() <= 2
    presenting_app.press("P")
    assert not presenting_app.find_widgets(PointerOverlay)


def test_tooltips_are_suppressed_without_chrome(presenting_app):
    def request_tooltip():
        cells = presenting_app.find_widgets(EditableMatrixGrid)[0].viewport()
        QApplication.sendEvent(
            cells, QHelpEvent(QEvent.Type.ToolTip, QPoint(20, 20), cells.mapToGlobal(QPoint(20, 20)))
        )
        return QToolTip.isVisible()

    assert not request_tooltip()
    presenting_app.press("C")
    assert request_tooltip()
    QToolTip.hideText()


def test_console_shows_notes_and_next_scene_and_handles_step_keys(presenting_app, qtbot):
    presenting_app.press("N")
    console = presenting_app.window.presenter.console
    assert (console.notes.accessibleDescription(), console.next_title.accessibleName()) == ("Say 69", "Vote")
    assert "0:0" in console.clock.accessibleName()
    QTest.qWaitForWindowActive(console)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_PageDown, Qt.Key.Key_PageDown):
        QTest.keyClick(console.windowHandle(), key)
        presenting_app.wait_until_idle()
    assert presenting_app.stage == SCENES[2].stage
    assert console.next_title.accessibleName() == "First a reveal, then: Guess"
    QTest.mouseClick(console.scene_list.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 20))
    assert presenting_app.stage == SCENES[0].stage


def test_removing_second_screen_preserves_state(app, qapp, monkeypatch):
    presenter, screen = app.window.presenter, qapp.primaryScreen()
    with monkeypatch.context() as patch:
        patch.setattr(presenter, "_select_screens", lambda: (screen, screen))
        load_scenes(app).press("F5", "PgDown", "PgDown")
        assert presenter.console.isFullScreen()
    before = app.store.history
    qapp.screenRemoved.emit(screen)
    app.wait_until_idle()
    assert (presenter.console, app.store.history, app.window.isFullScreen()) == (None, before, True)
    app.press("Right")
    assert app.store.lecture.current == 2
