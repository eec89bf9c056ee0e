import cProfile
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from engine.analysis.regression_results import get_current_theta, get_fit
from engine.data.table import Table, build_table_from_rows, create_table_source
from engine.document.catalog.datasets import get_dataset_title, list_dataset_ids, load_dataset
from engine.document.edits.regression import set_theta, update_model
from engine.document.regression import Regression
from engine.messages import translate
from gui.panels.data_plots import DataPanel, FittedValuesPanel, ResidualsPanel
from gui.widgets.typesetting.layout import WidthCache
from gui.workspaces.regression.display_controls import DisplayControls
from gui.workspaces.regression.equations import EquationsPanel
from gui.workspaces.regression.fitted_equation import build_fitted_equation
from gui.workspaces.regression.hat_matrix import HatMatrixPanel
from gui.workspaces.regression.model_controls import ModelControls
from gui.workspaces.regression.page import EXTRA_PANELS
from gui.workspaces.regression.solver_comparison import SolverComparisonPanel
from gui.workspaces.regression.table import TablePanel
from gui.workspaces.regression.table.model import SampleTableModel


@pytest.fixture
def app(app):
    app.store.update_view_state(workspace="least-squares")
    app.wait_until_idle()
    return app


def show_regression(app, regression, *panels):
    app.store.edit(regression=replace(regression, shown=regression.shown | set(panels)))
    app.wait_until_idle()


def get_table_rows(app):
    table = app.stage.regression.table
    return [cells for row in range(table.end_index) if (cells := table.get_cells(row))]


def get_equations_text(app):
    return app.find_widget(EquationsPanel).formula_view.box.get_accessible_text()


def get_cell_centre(table_view, view_row, column):
    return table_view.visualRect(table_view.table_model.index(view_row, column)).center()


def select_menu_item(app, dropdown, text):
    app.click(dropdown)
    menu = dropdown.choice_menu
    action = next(action for action in menu.actions() if action.text() == text)
    app.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
    app.window.activateWindow()
    app.wait_until_idle()


def test_default_data_is_three_points(app):
    for part in ("[1 0; 1 1; 1 2]", "[3 3; 3 5]", "[6; 7]", "[3/2; 1/2]", "J = 3/4"):
        assert part in get_equations_text(app)
    app.click(app.find_widget(EquationsPanel).enlarge_button)
    assert "14 = 12.5 + 1.5" in get_equations_text(app) and "rank 2 of 2" in get_equations_text(app)


def test_rank_and_condition_appear_only_for_collinear_columns(app):
    assert "rank" not in get_equations_text(app) and "condition" not in get_equations_text(app)
    show_regression(app, load_dataset("houses"))  # Its condition number is large only because of its units.
    assert "condition" not in get_equations_text(app)
    for x_values, expected_text in ((("0.95", "1", "1.05"), "condition number 49"), ("111", "rank 1 of 2")):
        show_regression(app, Regression(build_table_from_rows("xy", list(zip(x_values, "132", strict=True)))))
        assert expected_text in get_equations_text(app)


def test_cost_only_mode_hides_normal_equations(app):
    show_regression(app, set_theta(app.stage.regression, ["0", "1"]))
    app.click(app.find_button("Cost only"))
    assert (
        "[−1; −2; 0]" in get_equations_text(app)
        and "J = 5/2" in get_equations_text(app)
        and "[3 3; 3 5]" not in get_equations_text(app)
    )
    app.press("Ctrl+Z")
    assert "[3 3; 3 5]" in get_equations_text(app)


def test_fitted_equation_stays_compact_within_reserved_width(app):
    columns, names = WidthCache(), ("x", "y")
    long, short = (
        build_fitted_equation(get_fit(Regression(build_table_from_rows(names, [("0", "0"), ("1", slope)]))), names)
        for slope in ("0.1234", "2")
    )
    long_layout = long.compute_layout(20, 900, columns)
    columns.count = 0
    short_layout = short.compute_layout(20, 900, columns)
    assert (
        short_layout.width
        == long_layout.width
        > short_layout.children[0][2].width
        == short.compute_layout(20, 900, WidthCache()).width
    )


def test_hover_highlights_sample_in_all_panels(app):
    plot = app.find_widget(DataPanel).plot
    app.hover(plot, plot.map_from_data(1, 3))
    assert app.find_widget(TablePanel).table_view.highlighted_rows == (1,)
    assert {("X", 1, 0), ("X", 1, 1), ("y", 1, 0)} <= app.find_widget(EquationsPanel).formula_view.highlighted_tags
    view = app.find_widget(EquationsPanel).formula_view
    app.hover(view, dict(view.get_tagged_rects())["y", 2, 0].center())
    assert plot.figure.highlighted_points == [(2, 2)]


def test_drag_snaps_to_round_numbers_and_is_one_undo_step(app):
    plot, before = app.find_widget(DataPanel).plot, app.stage.regression
    app.drag(plot, plot.map_from_data(1, 3), plot.map_from_data(1.4, 2), plot.map_from_data(1, 0) + QPointF(1, 1))
    assert get_table_rows(app)[1] == ("1", "0")
    assert "[3; 4]" in get_equations_text(app)
    app.press("Ctrl+Z")
    assert app.stage.regression == before


def test_equal_x_values_show_degeneracy_note(app):
    plot = app.find_widget(DataPanel).plot
    app.drag(plot, plot.map_from_data(0, 1), plot.map_from_data(1, 1))
    app.drag(plot, plot.map_from_data(2, 2), plot.map_from_data(1, 2))
    assert "every θ₀ + θ₁ = 2 is best" in get_equations_text(app)
    app.click(app.find_button("Best fit"))
    assert "θ₀ + θ₁ = 2" not in get_equations_text(app)


def test_matrix_does_not_mix_fractions_with_decimals(app):
    show_regression(app, load_dataset("curve"))
    assert "[11 5.5 3.85 3.025;" in get_equations_text(app)


def test_click_adds_point_and_right_click_deletes_point(app):
    plot = app.find_widget(DataPanel).plot
    app.double_click(plot, plot.map_from_data(2, 1))
    app.click(plot, plot.map_from_data(0, 1), Qt.MouseButton.RightButton)
    assert get_table_rows(app) == [("1", "3"), ("2", "2"), ("2", "1")]


def test_points_are_editable_by_keyboard(app):
    app.find_widget(DataPanel).plot.setFocus()
    app.press("N", "N", "Up")
    assert Fraction(get_table_rows(app)[1][1]) > 3
    app.press("Delete", "Return")
    assert get_table_rows(app)[:2] == [("0", "1"), ("2", "2")]
    assert len(get_table_rows(app)) == 3


def test_plot_shows_focus_indicator(app):
    panel = app.find_widget(DataPanel)
    panel.enlarge_button.setFocus()
    before = panel.plot.grab().toImage()
    app.press("Tab")
    assert panel.plot.hasFocus()
    assert panel.plot.grab().toImage() != before


def test_zoom_adds_no_undo_step_and_resets(app):
    plot = app.find_widget(DataPanel).plot
    before = plot.chart.x_range
    app.wheel(plot, plot.map_from_data(1, 1), 2)
    assert before[0] < plot.chart.x_range[0] < plot.chart.x_range[1] < before[1]
    assert not app.store.history.past
    app.click(app.find_button("Reset"))
    assert plot.chart.x_range == before


def test_user_line_is_typed_dragged_and_snapped(app):
    app.click(app.find_button("My line"))
    field, plot = app.find_widget(DisplayControls).theta, app.find_widget(DataPanel).plot
    app.click(field)
    app.press("Ctrl+A")
    app.type("0, ")
    assert app.find_widget(DisplayControls).error_label.isVisible()
    app.type("1")
    assert "[−1; −2; 0]" in get_equations_text(app)
    assert "J = 5/2" in get_equations_text(app)
    assert "[−3; −2]" in get_equations_text(app)

    fixed, moved = plot.figure.handles
    app.drag(plot, plot.map_from_data(*moved), plot.map_from_data(moved[0], 1))
    assert np.array(plot.figure.handles) == pytest.approx(np.array([fixed, (moved[0], 1)]), abs=0.02)
    app.click(app.find_button("Snap"))
    assert get_current_theta(app.stage.regression) == (Fraction(3, 2), Fraction(1, 2))
    assert field.text() == "3/2, 1/2"


def test_hidden_fit_is_absent_from_equations_plot_and_table(app):
    app.click(app.find_button("Best fit"))
    assert "3/2" not in get_equations_text(app)
    assert "3/4" not in get_equations_text(app)
    assert not app.find_widget(DataPanel).plot.figure.curves
    assert app.find_widget(TablePanel).table_model.get_text(1, 2) == ""
    app.click(app.find_button("Best fit"))
    assert app.find_widget(TablePanel).table_model.get_text(1, 2) == "1"


def test_solvers_and_snap_do_not_disclose_hidden_fit(app):
    show_regression(app, app.stage.regression, "solvers", "mine")
    app.click(app.find_button("Best fit"))
    app.click(app.find_button("Snap"))
    assert app.find_widget(SolverComparisonPanel).formula_view.box.get_accessible_text() == "The best fit is hidden."
    assert get_current_theta(app.stage.regression) == (0, 0)


@pytest.mark.parametrize("name", ["My line", "Gradient descent"])
def test_toggles_do_not_move_when_clicked(app, name):
    before = [app.map_to_window(swatch) for swatch in app.find_widget(DisplayControls).toggles.values()]
    app.click(app.find_button(name))
    assert [app.map_to_window(swatch) for swatch in app.find_widget(DisplayControls).toggles.values()] == before


def test_table_supports_spreadsheet_keys(app):
    table_view = app.find_widget(TablePanel).table_view
    app.click(table_view, get_cell_centre(table_view, 3, 1))
    for text, key in (("3", "Tab"), ("1/3", "Return"), ("4", "Return"), ("5", "Return")):
        app.type(text)
        app.press(key)
    assert get_table_rows(app)[3:] == [("3", "1/3"), ("4", "5")]
    app.click(table_view, get_cell_centre(table_view, 0, 1))
    app.type("7")
    app.press("Return", "Delete")
    assert get_table_rows(app)[:2] == [("0", "7"), ("2", "2")]


def test_invalid_cell_is_marked_preserved_and_excluded_from_fit(app):
    table_view = app.find_widget(TablePanel).table_view
    app.click(table_view, get_cell_centre(table_view, 1, 1))
    app.type("=3x")
    app.press("Return", "Up", "Ctrl+C")
    assert table_view.table_model.get_display_cells(range(1, 2))[1][1] == ("=3x", "fault")
    assert "Row 2 is left out" in get_equations_text(app)
    assert QApplication.clipboard().text() == "'=3x"


def test_copying_table_includes_residuals(app):
    table_view = app.find_widget(TablePanel).table_view
    app.click(table_view, get_cell_centre(table_view, 0, 0))
    app.press("Ctrl+A", "Ctrl+C")
    assert QApplication.clipboard().text().strip() == "0\t1\t−1/2\n1\t3\t1\n2\t2\t−1/2"


def test_oversized_copy_is_rejected_not_truncated(app):
    show_regression(
        app, Regression(Table(create_table_source("xy", np.random.default_rng(0).normal(size=(2, 40_000)))))
    )
    table_view, notifications = app.find_widget(TablePanel).table_view, []
    app.store.notice_posted.connect(notifications.append)
    QApplication.clipboard().setText("before")
    app.click(table_view, get_cell_centre(table_view, 0, 0))
    app.press("Ctrl+A", "Ctrl+C")
    assert QApplication.clipboard().text() == "before"
    assert "100,000 cells" in translate(notifications[0], "en")


def test_key_without_current_cell_does_not_search_rows(app):
    table_view = app.find_widget(TablePanel).table_view
    app.click(table_view, get_cell_centre(table_view, 0, 0))
    show_regression(app, Regression(Table(create_table_source("xy", np.ones((2, 5000))))))
    with cProfile.Profile() as profile:
        app.type("5")
    assert table_view.hasFocus()
    assert sum(entry.callcount for entry in profile.getstats() if entry.code is SampleTableModel.data.__code__) < 100


def test_block_is_pasted_at_cursor(app):
    table_view = app.find_widget(TablePanel).table_view
    app.click(table_view, get_cell_centre(table_view, 2, 0))
    app.paste("5\t6\r\n7\t8\r\n")
    assert get_table_rows(app)[1:] == [("1", "3"), ("5", "6"), ("7", "8")]


def test_sidebar_controls_edit_model(app):
    select_menu_item(app, app.find_widget(TablePanel).dataset_dropdown, "Houses")
    controls = app.find_widget(ModelControls)
    select_menu_item(app, controls.features, "bedrooms")
    assert app.stage.regression.features == (0, 1)
    assert "bedrooms" in get_equations_text(app)
    select_menu_item(app, controls.weights, "bedrooms")
    app.click(controls.increase_button)
    app.click(controls.intercept)
    model = app.stage.regression.model
    assert (model.features, model.weights, model.degree, model.intercept) == ((0,), 1, 2, False)


def test_panel_menu_opens_extra_panels(app):
    panels = app.find_widget(DisplayControls).panels
    select_menu_item(app, panels, "Hat matrix")
    assert "[5/6 1/3 −1/6;" in app.find_widget(HatMatrixPanel).formula_view.box.get_accessible_text()
    select_menu_item(app, panels, "Residual plot")
    assert app.find_widget(ResidualsPanel).plot.figure.y == pytest.approx([-0.5, 1, -0.5])
    assert not app.find_widgets(HatMatrixPanel)
    show_regression(app, load_dataset("longley"), "solvers")
    assert len(app.find_widget(FittedValuesPanel).plot.figure.x) == 16
    assert "15.06187227137" in app.find_widget(SolverComparisonPanel).formula_view.box.get_accessible_text()


def test_single_point_of_large_table_can_be_dragged(app):
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    x[777], y[777] = 6, -6
    show_regression(app, Regression(Table(create_table_source("xy", [x, y]))))
    panel = app.find_widget(DataPanel)
    app.drag(
        panel.plot, panel.plot.map_from_data(6, -6), panel.plot.map_from_data(5, 0), panel.plot.map_from_data(5, 4)
    )
    ((row, cells),) = app.stage.regression.table.patches
    assert (row, tuple(map(float, cells))) == (777, pytest.approx((5, 4), abs=0.1))
    assert "60 of 100,000" in panel.caption.box.get_accessible_text()
    assert panel.plot.figure.cloud


def test_portland_data_matches_reference_coefficients(app, public):
    names, *houses = (view_row.split(",") for view_row in (public / "portland_housing.csv").read_text().split())
    show_regression(app, Regression(build_table_from_rows(names, houses), y=2))
    assert "price = 71,270 + 134.5 · area" in get_equations_text(app)


DEGENERATE_TABLES = [[], [("1", "1")], [("0", "2"), ("0", "2")], [("1e299", "1e-299"), ("-1e299", "1e299"), ("x", "")]]


@pytest.mark.parametrize("model", [{}, {"degree": 0, "intercept": False}, {"degree": 4}])
def test_all_tables_render_without_nan(app, model):
    tables = [Regression(build_table_from_rows("xy", cells)) for cells in DEGENERATE_TABLES] + list(
        map(load_dataset, list_dataset_ids())
    )
    for regression in tables:
        changed = update_model(regression, **model)
        show_regression(app, set_theta(changed, [1] * changed.model.parameter_count), *set(EXTRA_PANELS) - {"descent"})
        app.window.grab()
        assert f"rank {get_fit(changed).rank} of" in get_equations_text(app)
        assert not {"nan", "inf"} & set(get_equations_text(app).replace(";", " ").split())


@pytest.mark.parametrize("column", [0, 1])
def test_double_click_on_blank_row_opens_first_cell_once(app, column):
    table_view = app.find_widget(TablePanel).table_view
    table_view.scrollToBottom()
    app.double_click(table_view, table_view.visualRect(table_view.table_model.index(3, column)).center())
    app.type("7\t8\r")
    assert get_table_rows(app)[-1] == ("7", "8")


def test_user_line_starts_horizontal_at_mean_of_new_data(app):
    app.click(app.find_widget(DisplayControls).toggles["mine"])
    houses = next(name for name in list_dataset_ids() if "hous" in name)
    select_menu_item(app, app.find_widget(TablePanel).dataset_dropdown, translate(get_dataset_title(houses)))
    regression = app.stage.regression
    assert regression.dataset == houses
    mean = regression.table.source.columns[regression.y].mean()
    assert list(map(float, get_current_theta(regression))) == pytest.approx([mean, 0], rel=0.005)
