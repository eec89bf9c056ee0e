"""Content stays legible on a projector and at large zoom factors."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QAbstractScrollArea, QDialog

from engine.document.catalog.datasets import get_column_names, list_dataset_ids, load_dataset
from engine.document.claim import Claim
from engine.document.edits.reveals import reveal_everything
from engine.document.lecture import LocalizedText, Scene, SceneState
from engine.document.lessons import load_lesson
from engine.document.worksheet import Worksheet
from gui.app.header_bar import HeaderBar
from gui.core import theme
from gui.panels.exercise import ExerciseView
from gui.panels.parameters import ParametersPanel
from gui.scenes.strip import SceneStrip
from gui.widgets.notification import Notification
from gui.widgets.typesetting.layout import WidthCache
from gui.workspaces.derivation.linked_values import LinkedValuesPanel
from gui.workspaces.derivation.worksheet.panel import WorksheetPanel
from gui.workspaces.identities.claim import ClaimPanel
from gui.workspaces.lessons.page import LessonTile
from gui.workspaces.regression.data_plot_3d import DataPlot3DPanel
from gui.workspaces.regression.display_controls import DisplayControls
from gui.workspaces.regression.equations import EquationsPanel
from gui.workspaces.regression.table import TablePanel
from tests.support.lectures import load_scenes, render_scene


def render_for_projector(lesson, scene_number):
    scene = load_lesson(lesson).scenes[scene_number - 1]
    theme.apply_appearance(theme.Appearance(scale=1.2))
    return render_scene(replace(scene, stage=reveal_everything(scene.stage, scene)), QSize(1280, 720))


def fits_at_font_size(view, font_size):
    node = view.box.compute_layout(font_size, view.width(), WidthCache())
    return node.width <= view.width() and node.height <= view.height()


@pytest.mark.parametrize(
    ("lesson", "scene_number"), [("trace", 1), ("lecture", 6), ("trace-gradients", 11), ("projection", 9)]
)
def test_claim_verdict_and_counterexample_use_large_fonts(lesson, scene_number):
    with render_for_projector(lesson, scene_number) as renderer:
        panel = renderer.findChild(ClaimPanel)
        assert fits_at_font_size(panel.formula, 30) and fits_at_font_size(panel.status, 16)
        assert panel.counterexample_view.isHidden() or fits_at_font_size(panel.counterexample_view, 16)


def test_presentation_shows_tall_plots_and_toggles_without_sidebar():
    with render_for_projector("descent", 1) as renderer:
        assert renderer.findChild(DisplayControls).isVisible() and not renderer.findChild(TablePanel).isVisible()
        assert renderer.findChild(ParametersPanel).canvas.height() > 450


def test_index_proof_uses_full_height():
    with render_for_projector("lecture", 9) as renderer:
        rows = renderer.findChild(WorksheetPanel).rows
        assert rows.height() > 500 and not rows.verticalScrollBar().maximum()


@pytest.mark.parametrize(
    ("lesson", "scene_number"),
    [("gradient", 4), ("trace-gradients", 4), ("trace-gradients", 5), ("normal-equations", 9), ("lecture", 14)],
)
def test_long_proof_fits_without_scrolling(lesson, scene_number):
    with render_for_projector(lesson, scene_number) as renderer:
        rows = renderer.findChild(WorksheetPanel).rows
        assert min(rows.get_visible_boxes()) == 0 and not rows.verticalScrollBar().maximum()


def test_last_revealed_line_stays_visible_at_min_font_size(app):
    load_scenes(app, (Scene(SceneState("derivation", worksheet=Worksheet("A" + "\n= A''" * 13, revealed_count=1))),))
    rows, row_heights = app.find_widget(WorksheetPanel).rows, []
    assert not app.find_button("Previous line").isEnabled()
    for row in range(1, 14):
        app.click(app.find_button("Next line"))
        assert 0 <= rows.get_row_rect(row).top() < rows.get_row_rect(row).bottom() <= rows.height() + 1
        row_heights.append(rows.get_row_rect(row).height())
    assert (
        rows.verticalScrollBar().maximum() and min(row_heights) >= 24 and not app.find_button("Next line").isEnabled()
    )


def test_worksheet_editor_opens_left_of_rows(app):
    load_scenes(app, load_lesson("trace").scenes[7:8])
    panel = app.find_widget(WorksheetPanel)
    height = panel.rows.height()
    app.click(app.find_button("Edit"))
    assert panel.editor.geometry().right() < panel.rows.x() and panel.rows.height() == height


def test_large_zoom_collapses_scene_strip_before_page_scrolls(app):
    load_scenes(app, load_lesson("cost").scenes[2:4]).press("Ctrl++", "Ctrl++")
    app.qtbot.waitUntil(lambda: theme.current.scale == 1.25)
    app.wait_until_idle()
    page = app.window.pages
    assert not app.find_widgets(SceneStrip) and page.size() == page.parentWidget().size()
    app.press("F4")
    assert app.find_widgets(SceneStrip)


def test_single_3d_plot_uses_full_height():
    with render_for_projector("rank", 6) as renderer:
        assert renderer.findChild(DataPlot3DPanel).height() > 500


def test_short_table_panel_hides_attribution(app):
    panel = load_scenes(app, load_lesson("cost").scenes[:1]).find_widget(TablePanel)
    app.wait_until_idle()
    assert (
        not panel.credit_label.isVisible() and panel.table_view.viewport().height() >= 3 * panel.table_view.rowHeight(0)
    )
    assert panel.dataset_dropdown.toolTip().startswith("Generated")


def test_equations_of_long_table_use_large_font():
    with render_for_projector("normal-equations", 13) as renderer:
        view = renderer.findChild(EquationsPanel).formula_view
        assert fits_at_font_size(view, 19)
        renderer.store.set_hover(("sample", 20))
        renderer.wait_until_idle()
        assert ("X", 20, 1) in view.highlighted_tags and ("X", 20, 1) in dict(view.get_tagged_rects())


def test_worksheet_without_theta_hides_theta_view():
    with render_for_projector("normal-equations", 10) as renderer:
        assert not renderer.findChild(LinkedValuesPanel).theta_editor.isVisible()


def test_enlarging_other_panel_preserves_claim_font_sizes(app):
    load_scenes(app, (Scene(SceneState(claim=Claim("A = A"))),))
    expected_sizes = app.find_widget(ClaimPanel).formula._font_sizes
    app.store.update_view_state(enlarged_panel="working")
    app.press("Ctrl+L", "Esc")
    assert app.find_widget(ClaimPanel).formula._font_sizes == expected_sizes


def test_invalid_line_hides_index_steppers(app):
    app.store.edit(workspace="derivation", worksheet=Worksheet("B: 2 x 2\nB + W_ab"))
    app.wait_until_idle()
    assert not any(stepper.isVisible() for _, stepper in app.find_widget(WorksheetPanel).index_spinners)


def test_header_fits_at_large_zoom(app):
    load_scenes(app).window.update_preferences(zoom=1.75)
    app.qtbot.waitUntil(lambda: theme.current.scale == 1.75)
    app.wait_until_idle()
    header = app.find_widget(HeaderBar)
    assert isinstance(scroll_area := app.window.centralWidget(), QAbstractScrollArea)
    assert not scroll_area.horizontalScrollBar().maximum()
    for button in (*header.tabs.values(), header.buttons["present"]):
        assert button.isVisible() and button.width() >= button.sizeHint().width()


def test_paste_without_focused_cell_does_not_import_table(app):
    app.paste("1\t2\n3\t4")
    assert not app.find_widgets(QDialog) and app.find_widget(Notification).message.key == "derivation.paste-where"


def test_solved_exercise_shows_explanation_but_not_notes(app):
    load_scenes(app, (replace(load_lesson("gradient").scenes[9], notes=LocalizedText("Secret")),))
    for answer, is_explained in (("B'", False), ("B", True)):
        app.click(app.find_widget(ExerciseView).input)
        app.press("Ctrl+A")
        app.type(answer)
        app.press("Return")
        assert ("The answer is" in app.find_widget(ExerciseView).feedback.box.get_accessible_text()) == is_explained
    app.press("F5")
    assert "The answer is" not in app.find_widget(ExerciseView).feedback.box.get_accessible_text()
    app.type("B")
    app.press("Return")
    accessible_text = app.find_widget(ExerciseView).feedback.box.get_accessible_text()
    assert "The answer is" in accessible_text and "Secret" not in accessible_text
    app.window.presenter.stop()


def test_lecture_tile_is_labelled_for_lecturers(app):
    app.press("Ctrl+4")
    accessible_names = [
        child.accessibleName() for child in app.find_widgets(LessonTile)[-1].children() if child.isWidgetType()
    ]
    assert {"For lecturers", "25 scenes"} <= set(accessible_names)


def test_only_bundled_column_names_are_translated():
    houses = load_dataset("houses")
    assert get_column_names(houses, "zh") == ("面积", "卧室数", "价格")
    assert get_column_names(replace(houses, dataset=""), "zh") == houses.table.names
    for dataset in map(load_dataset, list_dataset_ids()):
        assert get_column_names(dataset, "en") == dataset.table.names


def test_plots_keep_min_size_at_large_zoom(app):
    app.press("Ctrl+3")
    app.window.update_preferences(zoom=2.0)
    app.qtbot.waitUntil(lambda: theme.current.scale == 2)
    app.wait_until_idle()
    panel = app.find_widget(ParametersPanel)
    assert panel.width() > 400 and panel.height() >= 500


def test_answer_input_has_focus_after_language_change(app):
    load_scenes(app, load_lesson("gradient").scenes[9:10]).press("Ctrl+L")
    app.type("B")
    assert app.stage.exercise.answer == "B"
