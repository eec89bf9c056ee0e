"""Presents the built-in 50-minute lecture with real events. The comments number its 28 demonstrations."""

import re

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog

from engine.analysis.regression_results import get_current_theta, get_descent_path, get_fit
from engine.document.lessons import get_lesson_paths
from engine.document.storage import load_lecture
from gui.app.header_bar import HeaderBar
from gui.core import theme
from gui.panels.caption import SceneCaption
from gui.panels.data_plots import DataPanel
from gui.panels.parameters import ParametersPanel
from gui.widgets.notification import Notification
from gui.workspaces.derivation.worksheet.panel import WorksheetPanel
from gui.workspaces.derivation.worksheet.step_box import WorksheetStepBox
from gui.workspaces.identities.claim import ClaimPanel
from gui.workspaces.identities.trace_terms import TraceTermsPanel
from gui.workspaces.regression.data_plot_3d import DataPlot3DPanel
from gui.workspaces.regression.descent import DescentPanel
from gui.workspaces.regression.display_controls import DisplayControls
from gui.workspaces.regression.equations import EquationsPanel
from gui.workspaces.regression.model_controls import ModelControls
from gui.workspaces.regression.projection import ProjectionPanel
from gui.workspaces.regression.table import TablePanel
from tests.gui import conftest
from tests.support.export_samples import extract_pdf_text
from tests.support.identities import (
    get_calculation_text,
    get_cell_editor,
    get_cell_texts,
    get_highlighted_cells,
    get_status_text,
    locate_cell,
)
from tests.support.lectures import resize_to_projector

app, private_home = conftest.app, conftest.isolated_home


@pytest.fixture
def presenter(app):
    app.window.files.open_path(get_lesson_paths()["lecture"])
    app.wait_until_idle()
    app.press("F5")
    assert app.window.isFullScreen()
    resize_to_projector(app)
    for notification in app.find_widgets(Notification):  # Its position depends on the window size before the resize.
        notification.close()
    yield app
    app.window.presenter.stop()


def go_to_scene(app, scene_number, reveal_count=0):
    app.press("PgUp", *str(scene_number), "Return", *["PgDown"] * reveal_count)
    assert app.store.lecture.current == scene_number - 1


def replace_text(app, field, text):
    app.click(field)
    app.press("Ctrl+A")
    app.type(text)
    app.press("Return")


def get_equations_text(app):
    return app.find_widget(EquationsPanel).formula_view.box.get_accessible_text()


def get_plot_text(app, panel_type):
    canvas = app.find_widget(panel_type).canvas
    canvas.viewport().repaint()
    return canvas.get_accessible_text()


def get_handle_position(canvas, name):
    position = canvas.get_handles()[name].position
    return QPointF(position.real, position.imag)


def get_step_boxes(app):
    return {
        row: box
        for row, box in app.find_widget(WorksheetPanel).rows.get_visible_boxes().items()
        if isinstance(box, WorksheetStepBox)
    }


def get_last_step_text(app):
    return list(get_step_boxes(app).values())[-1].get_accessible_text()


def edit_line(app, row, text):
    rows = app.find_widget(WorksheetPanel).rows
    app.double_click(rows, rows.get_row_rect(row).center())
    app.press("Ctrl+A")
    app.type(text)
    app.press("Return")


def add_feature(app, name):
    dropdown = app.find_widget(ModelControls).features
    app.click(dropdown)
    action = next(action for action in dropdown.choice_menu.actions() if action.text().startswith(name))
    position = dropdown.choice_menu.actionGeometry(action).center()
    app.qtbot.mouseClick(dropdown.choice_menu, Qt.MouseButton.LeftButton, pos=position)
    app.window.activateWindow()
    app.wait_until_idle()


def choose_file(app, path):
    dialog = app.find_widget(QFileDialog)
    dialog.setFocus()
    dialog.selectFile(str(path))
    dialog.accept()
    app.window.activateWindow()
    app.wait_until_idle()


def get_house_data(app):
    area, bedrooms, price = app.stage.regression.table.source.columns
    return np.column_stack([np.ones_like(area), area, bedrooms]), price


def test_housing_and_three_point_scenes(presenter):
    assert not presenter.find_widgets(HeaderBar) and presenter.store.lecture.current == 0  # 1

    plot, before = presenter.find_widget(DataPanel).plot, get_equations_text(presenter)  # 2
    start = plot.map_from_data(*plot.figure.handles[1])
    presenter.drag(plot, start, start - QPointF(0, 20), start - QPointF(0, 50))
    design, price = get_house_data(presenter)
    theta = np.array(get_current_theta(presenter.stage.regression), dtype=float)
    cost = f"{np.sum((design[:, :2] @ theta - price) ** 2) / 2:.3e}".partition("e")[0].rstrip("0")
    assert theta[1] > 40 and f"J = {cost}×10" in get_equations_text(presenter) != before
    assert "147.8" not in get_equations_text(presenter)

    presenter.press("PgDown")  # 3
    assert np.linalg.lstsq(design[:, :2], price)[0] == pytest.approx((42_857, 147.8), rel=2e-4)
    assert "price = 42,857 + 147.8 · area" in get_equations_text(presenter)

    presenter.press("PgDown")  # 4
    presenter.hover(plot, plot.map_from_data(1, 3))
    assert presenter.find_widget(TablePanel).table_view.highlighted_rows == (1,)
    assert {("X", 1, 0), ("X", 1, 1), ("y", 1, 0)} <= presenter.find_widget(
        EquationsPanel
    ).formula_view.highlighted_tags
    presenter.drag(plot, plot.map_from_data(1, 3), plot.map_from_data(1, 2), plot.map_from_data(1, 1))
    assert "[1; 1; 2]" in get_equations_text(presenter) and "[4; 5]" in get_equations_text(presenter)
    presenter.press("Ctrl+Z")
    assert "[6; 7]" in get_equations_text(presenter)

    replace_text(presenter, presenter.find_widget(DisplayControls).theta, "0, 1")  # 5
    assert "[−1; −2; 0]" in get_equations_text(presenter) and "J = 5/2" in get_equations_text(presenter)
    presenter.press("PgDown")
    assert "(0, 1)" in get_plot_text(presenter, ParametersPanel) and "5/2" in get_plot_text(presenter, ParametersPanel)


def test_trace_and_gradient_scenes(presenter):
    go_to_scene(presenter, 4)  # 6
    for name, entries in (("A", "1234"), ("B", "5678")):
        presenter.click(*locate_cell(presenter, name, 0, 0))
        for entry in entries:
            presenter.type(entry)
            presenter.press("Tab")
    assert "[19 22; 43 50]" in get_calculation_text(presenter) and "[23 34; 31 46]" in get_calculation_text(presenter)
    assert get_calculation_text(presenter).count("69") == 2

    editor = get_cell_editor(presenter, "A")  # 7
    corner = editor.get_handle_rect().center()
    presenter.drag(editor, corner, corner + QPointF(editor.cell_size[0], 0))
    assert (get_cell_editor(presenter, "A").shape, get_cell_editor(presenter, "B").shape) == ((2, 3), (3, 2))
    a, b = (np.array(get_cell_texts(presenter, name), dtype=int) for name in "AB")
    assert get_calculation_text(presenter).count(f"= {np.trace(a @ b)}") == 2
    presenter.press("Ctrl+Z")
    assert get_cell_texts(presenter, "A") == [["1", "2"], ["3", "4"]]

    go_to_scene(presenter, 6)  # 8
    assert "155" not in get_calculation_text(presenter) and "false" not in get_status_text(presenter)
    presenter.press("PgDown")
    orders = presenter.find_widget(TraceTermsPanel).formula_view.box.get_accessible_text()
    assert (orders.count("155"), orders.count("131")) == (3, 3) and "false" in get_status_text(presenter)

    presenter.press("PgDown")  # 9
    presenter.hover(*locate_cell(presenter, "A", 0, 1))
    assert get_highlighted_cells(presenter, "B") == {(1, 0)} and "0.7" in get_calculation_text(presenter)

    presenter.press("PgDown", "PgDown")  # 10
    claim = presenter.find_widget(ClaimPanel)
    assert "You have the transpose" in get_status_text(presenter)
    presenter.click(claim.buttons["load"])
    assert np.array_equal(
        np.array(get_cell_texts(presenter, "B"), dtype=float), claim.verdict.counterexample.values["B"]
    )

    presenter.press(*["PgDown"] * 5)  # 11
    assert [line.value.text for line in get_step_boxes(presenter).values()] == ["7"] * 5
    presenter.click(presenter.find_widget(WorksheetPanel).index_spinners[0][1].increment_button)
    assert {line.value.text for line in get_step_boxes(presenter).values()} == {"8"}

    presenter.press("PgDown", "PgDown")  # 12
    assert "[17 23; 73 99]" in get_calculation_text(presenter) and "[122 145; 116 149]" in get_calculation_text(
        presenter
    )
    assert "The missing term is CAB" in get_status_text(presenter)

    presenter.click(claim.formula)  # 13
    presenter.type("tr(A B) = tr(A) tr(B)")
    presenter.press("Return")
    assert (
        "false" in get_status_text(presenter)
        and "65" in get_calculation_text(presenter)
        and not claim.input.isVisible()
    )


def test_normal_equation_scenes(presenter):
    go_to_scene(presenter, 12, reveal_count=4)  # 14
    assert re.findall(r"\d+", get_last_step_text(presenter))[:4] == ["5", "7", "7", "14"]
    assert get_last_step_text(presenter).endswith("5/2 1×1")

    go_to_scene(presenter, 13, reveal_count=3)  # 15
    assert all(binding in get_last_step_text(presenter) for binding in ("A = θ", "B = I₁", "C = XᵀX"))

    go_to_scene(presenter, 14, reveal_count=4)  # 16
    assert "[−3; −2]" in get_last_step_text(presenter) and "(−3, −2)" in get_plot_text(presenter, ParametersPanel)
    plot = presenter.find_widget(DataPanel).plot
    presenter.drag(plot, plot.map_from_data(1, 3), plot.map_from_data(1, 2.5), plot.map_from_data(1, 2))
    assert all("[−2; −1]" in line.get_accessible_text() for line in list(get_step_boxes(presenter).values())[-3:])

    presenter.press("PgDown", "PgDown")  # 17
    assert [line.mark for line in get_step_boxes(presenter).values()] == ["", "proved", "fails", "undecided"]
    assert "y is 3×1 and X is 3×2" in get_step_boxes(presenter)[3].get_accessible_text()
    edit_line(presenter, 3, "= grad(tr(y' X theta), theta)")
    assert [line.mark for line in get_step_boxes(presenter).values()] == ["", "proved", "proved", "proved"]

    presenter.press("PgDown", "PgDown")  # 18
    assert "[3/2; 1/2]" in get_step_boxes(presenter)[1].get_accessible_text()
    edit_line(presenter, 3, "X^-1 y")
    assert "X is 3×2 and has no inverse" in get_last_step_text(presenter)


def test_projection_scenes(presenter):
    go_to_scene(presenter, 17)  # 19
    canvas = presenter.find_widget(ProjectionPanel).canvas
    for parameter_index in (0, 1):
        before, start = (
            get_current_theta(presenter.stage.regression),
            get_handle_position(canvas, f"theta{parameter_index}"),
        )
        prediction_position = get_handle_position(canvas, "guess")
        presenter.drag(canvas, start, start - QPointF(15, 0))
        after = get_current_theta(presenter.stage.regression)
        assert (
            after[parameter_index] < before[parameter_index]
            and after[1 - parameter_index] == before[1 - parameter_index]
        )
        assert get_handle_position(canvas, "guess") != prediction_position

    presenter.press("PgDown")  # 20
    assert "35.2°" in get_plot_text(presenter, ProjectionPanel)
    presenter.click(presenter.find_widget(DisplayControls).snap_button)
    assert all(part in get_plot_text(presenter, ProjectionPanel) for part in ("90°", "14 = 12.5 + 1.5"))
    assert "(−1/2,1,−1/2)" in get_plot_text(presenter, ProjectionPanel).replace(" ", "") and "3/4" in get_plot_text(
        presenter, ParametersPanel
    )

    presenter.press("PgDown")  # 21
    plot = presenter.find_widget(DataPanel).plot
    presenter.hover(plot, plot.map_from_data(1, 3))
    assert "three coordinates of one arrow" in get_plot_text(
        presenter, ProjectionPanel
    ) and canvas.highlighted_tags == [("sample", 1)]

    presenter.press("PgDown")  # 22
    for start, end in [
        (plot.map_from_data(x, y), plot.map_from_data(1, y)) for x, y in ((0, 1), (2, 2))
    ]:  # The axis ranges do not change between the drags.
        presenter.drag(plot, start, end)
    assert "trough" in get_plot_text(presenter, ParametersPanel) and "line" in get_plot_text(presenter, ProjectionPanel)
    assert (
        "(2, 2, 2)" in get_plot_text(presenter, ProjectionPanel) and sum(get_fit(presenter.stage.regression).theta) == 2
    )
    presenter.press("Ctrl+Z", "Ctrl+Z")
    assert presenter.stage == presenter.store.lecture.scene.stage
    assert plot.hasFocus()
    presenter.press("2", "Return")
    assert presenter.store.lecture.current == 1


def test_descent_and_multiple_regression_scenes(presenter):
    go_to_scene(presenter, 21)  # 23
    descent = presenter.find_widget(DescentPanel)
    for text in ("Step", "Step", "Back"):
        presenter.click(presenter.find_button(text))
    assert get_current_theta(presenter.stage.regression) == pytest.approx((-0.4, 1.5))
    assert "converges" in get_plot_text(presenter, DescentPanel) and "0.279" in descent.slider.get_accessible_text()
    for rate, expected_word in (("0.27", "oscillates"), ("0.29", "diverges")):
        replace_text(presenter, descent.rate, rate)
        assert expected_word in get_plot_text(presenter, DescentPanel)

    step_counts = []
    while presenter.store.lecture.current == 20:  # 24
        step_counts.append(presenter.stage.regression.descent.steps)
        presenter.press("PgDown")
    assert step_counts == [1, 2, 3, 10, 60]
    used_points = set()
    for _ in range(3):
        used_points.update(presenter.find_widget(DataPanel).plot.figure.highlighted_points)
        presenter.press("PgDown")
    assert used_points == {(0, 1), (1, 3), (2, 2)}

    presenter.press("PgDown")  # 25
    assert "Slow convergence" in get_plot_text(presenter, DescentPanel) and "two scales differ" in get_plot_text(
        presenter, ParametersPanel
    )
    presenter.click(presenter.find_button("Standardise"))
    presenter.click(presenter.find_button("Step"))
    design, price = get_house_data(presenter)
    assert get_descent_path(presenter.stage.regression).working_thetas[-1][0] == pytest.approx(price.mean())
    assert "(42,857; 147.8)" in get_plot_text(presenter, DescentPanel) and "(0, 0)" in get_plot_text(
        presenter, ParametersPanel
    )

    presenter.press("PgDown", "PgDown")  # 26
    add_feature(presenter, "bedrooms")
    assert "slice" in get_plot_text(presenter, ProjectionPanel)
    assert "price = 69,967 + 185.7 · area − 30,784 · bedrooms" in get_plot_text(presenter, DataPlot3DPanel)
    assert list(map(float, get_fit(presenter.stage.regression).theta)) == pytest.approx(
        np.linalg.lstsq(design, price)[0]
    )

    go_to_scene(presenter, 21)  # 27
    assert presenter.stage == presenter.store.lecture.scenes[20].stage and descent.rate.text() == "0.1"


def test_student_exports(presenter, tmp_path):
    go_to_scene(presenter, 18)  # 28
    presenter.press("Ctrl+L")
    assert presenter.find_widget(SceneCaption).title.box.get_accessible_text() == "最近，就是垂直"
    for action, name in (
        ("handout", "handout.pdf"),
        ("export-scene", "figure.svg"),
        ("latex", "notes.tex"),
        ("for-students", "copy.nablab"),
    ):
        presenter.window.findChild(QAction, action).trigger()
        assert presenter.find_widget(QFileDialog).labelText(QFileDialog.DialogLabel.LookIn) == theme.tr("files.look-in")
        choose_file(presenter, tmp_path / name)
    assert "<path" in (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert "正规方程" in (tmp_path / "notes.tex").read_text(encoding="utf-8")
    assert [scene.notes.zh for scene in load_lecture(tmp_path / "copy.nablab").scenes] == [""] * 25
    assert "四十套房子，一个直角" in extract_pdf_text(tmp_path / "handout.pdf")


def test_pasted_portland_data_matches_reference_coefficients(app, public):
    QApplication.clipboard().setText((public / "portland_housing.csv").read_text(encoding="utf-8"))
    app.press("Ctrl+Shift+V")
    app.find_button("Use this table").click()
    app.window.activateWindow()
    app.wait_until_idle()
    assert get_fit(app.stage.regression).samples.count == 47
    app.click(app.find_widget(EquationsPanel).enlarge_button)
    assert re.search(r"89,598 \+ 139\.2 · \w+ [-−] 8,?738 ·", get_equations_text(app))
    app.press("Esc")
    add_feature(app, app.stage.regression.table.names[1])
    assert "71,270 + 134.5 ·" in get_equations_text(app)
