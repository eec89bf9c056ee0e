import threading
from fractions import Fraction

import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication

from engine.analysis.worksheet_values import precompute_values
from engine.document.catalog.datasets import load_dataset
from engine.document.catalog.derivations import load_derivations
from engine.document.edits.matrices import create_example_matrix
from engine.document.worksheet import Worksheet
from gui.panels.data_plots import DataPanel
from gui.panels.parameters import ParametersPanel
from gui.widgets.notification import Notification
from gui.workspaces.derivation.derivation_list import CUSTOM_ID, DerivationList
from gui.workspaces.derivation.linked_values import LinkedValuesPanel
from gui.workspaces.derivation.page import WorksheetMatricesPanel
from gui.workspaces.derivation.worksheet.panel import WorksheetPanel
from gui.workspaces.derivation.worksheet.step_box import WorksheetStepBox


@pytest.fixture
def panel(app):
    app.press("Ctrl+2")
    return app.find_widget(WorksheetPanel)


def select_derivation(app, name):
    view = app.find_widget(DerivationList).choice_list
    app.click(view, dict(view.get_tagged_rects())[name].center())


def get_step_boxes(panel):
    return {row: box for row, box in panel.rows.get_visible_boxes().items() if isinstance(box, WorksheetStepBox)}


def get_current_line_text(panel):
    return panel.rows.accessibleDescription()


def reveal_steps(app, panel, count):
    app.click(app.find_button("Step through"))
    app.press(*["Down"] * (count - 1))
    assert app.stage.worksheet.revealed_count == count


def edit_line(app, panel, row, text):
    app.double_click(panel.rows, panel.rows.get_row_rect(row).center())
    app.press("Ctrl+A")
    app.type(text)
    app.press("Return")


def test_selecting_derivation_is_one_undo_step(app, panel):
    before = app.stage
    select_derivation(app, "normal-equations-by-traces")
    assert app.stage.worksheet.is_linked
    assert app.stage.regression.theta == ("0", "1")
    app.press("Ctrl+Z")
    assert app.stage == before


def test_index_proof_shows_values_at_selected_indices(app, panel):
    select_derivation(app, "gradient-of-trace")
    reveal_steps(app, panel, 3)
    assert "= 0 + 7 + 0 + 0" in get_current_line_text(panel)
    app.press("Down")
    assert [(box.mark, box.value.text) for box in get_step_boxes(panel).values()] == [("", "7"), *[("proved", "7")] * 3]
    assert list(app.find_widget(WorksheetMatricesPanel).get_highlighted_tags()) == [("B", 1, 0)]
    app.click(panel.index_spinners[0][1].increment_button)
    assert {box.value.text for box in get_step_boxes(panel).values()} == {"8"}


def test_steps_show_term_values_and_rule_bindings(app, panel):
    select_derivation(app, "normal-equations-by-traces")
    reveal_steps(app, panel, 5)
    assert "5: θᵀXᵀXθ - 7: yᵀXθ - 7: θᵀXᵀy + 14: yᵀy" in get_current_line_text(panel)
    assert "5/2 1×1" in get_current_line_text(panel)
    app.press(*["Down"] * 4)
    assert "A = θ B = I₁ C = XᵀX" in get_current_line_text(panel)


def test_gradient_updates_after_point_drag_and_theta_edit(app, panel):
    select_derivation(app, "normal-equations-short")
    reveal_steps(app, panel, 7)
    assert "[−3; −2] 2×1" in get_current_line_text(panel)
    plot = app.find_widget(DataPanel).plot
    start, end = (plot.map_from_data(1, y) for y in (3, 2.5))
    app.drag(plot, start, end)
    x, y = map(float, app.stage.regression.table.get_cells(1))
    assert y != 3
    gradient_texts = get_current_line_text(panel).rsplit("[", 1)[1].split("]")[0].replace("−", "-").split("; ")
    assert [float(Fraction(item)) for item in gradient_texts] == pytest.approx([-1 + x - y, x * (x - y)], abs=1e-3)

    app.press("Ctrl+Z")
    theta = app.find_widget(LinkedValuesPanel).theta_editor
    app.click(theta, theta.get_cell_rect((0, 0)).center())
    app.type("1")
    assert "[0; 1] 2×1" in get_current_line_text(panel)
    app.click(app.find_button("Parameters and gradient"))
    assert app.find_widget(ParametersPanel)


def test_hidden_error_can_be_revealed_and_corrected(app, panel):
    select_derivation(app, "cross-term")
    assert all(box.mark in ("", "veiled") and not (box.value or box.detail) for box in get_step_boxes(panel).values())
    app.click(app.find_button("Reveal"))
    ((row, faulty),) = [(row, box) for row, box in get_step_boxes(panel).items() if box.mark == "fails"]
    assert "y is 3×1 and X is 3×2" in faulty.detail.get_accessible_text()
    edit_line(app, panel, row, "= grad(tr(y' X theta), theta)")
    assert [box.mark for box in get_step_boxes(panel).values()] == ["", "proved", "proved", "proved"]
    assert "A transpose reverses a product" in get_current_line_text(panel)
    edit_line(app, panel, row + 1, "= inv(X) y")
    assert "X is 3×2 and has no inverse" in get_current_line_text(panel)
    app.press("Ctrl+Z", "Ctrl+Z")
    assert get_step_boxes(panel)[row].mark == "fails"


def test_button_loads_counterexample(app, panel):
    select_derivation(app, "quadratic-form")
    app.click(app.find_button("Reveal"))
    assert "A is symmetric" in list(get_step_boxes(panel).values())[-1].detail.get_accessible_text()
    app.click(app.find_button("Load this counterexample"))
    loaded = {matrix.name: matrix.grid for matrix in app.stage.matrices}
    assert {cell for name in "Ax" for row in loaded[name] for cell in row} == {"0", "1"}
    previous, faulty = list(get_step_boxes(panel).values())[-2:]
    assert previous.value.get_accessible_text() != faulty.value.get_accessible_text()


def test_custom_worksheet_is_checked_and_copied_as_latex(app, panel):
    select_derivation(app, CUSTOM_ID)
    app.type("det(A A)")
    app.press("Return")
    app.type("= det(A) det(A)  # so it does || 的确如此")
    assert [(box.mark, box.value.text) for box in get_step_boxes(panel).values()] == [("", "4"), ("proved", "4")]
    app.click(app.find_button("Copy LaTeX"))
    assert r"\text{so it does}" in QApplication.clipboard().text()
    app.press("Ctrl+L")
    app.qtbot.waitUntil(
        lambda: any("的确如此" in get_current_line_text(item) for item in app.find_widgets(WorksheetPanel))
    )


def test_unparsable_line_is_not_marked_false(app, panel):
    select_derivation(app, CUSTOM_ID)
    app.type("A inv(A) = E")
    assert [box.mark for box in get_step_boxes(panel).values()] == ["undecided"]


def test_long_worksheet_builds_only_visible_rows(app, panel):
    text = "alpha\n" + "".join(f"= {k + 1} alpha - {k} alpha\n" for k in range(300)) + "= 2 alpha"
    app.store.edit(worksheet=Worksheet(text))
    app.wait_until_idle()
    assert len(get_step_boxes(panel)) < 12
    assert get_step_boxes(panel)[301].mark == "fails"
    app.wheel(panel.rows, None, 30)
    assert 301 not in get_step_boxes(panel)


@pytest.mark.parametrize(
    "text",
    [
        "= A\nA +\n#\n: x\n# $ # $x$ || \nA := ",
        "A[5,5]\n1/0\n0 = 0\nones(k,1)\nsum(A[i,j], i)",
        "A: 1000 x 1000\ntr(A) = 0",
    ],
)
def test_invalid_worksheet_is_displayed_and_navigable(app, panel, text):
    app.store.edit(worksheet=Worksheet(text))
    app.click(panel.rows, QPointF(5, 5))
    app.press(*["Down"] * 6)
    assert app.stage.worksheet.current == len(text.splitlines())
    assert get_current_line_text(panel)


def test_stale_values_are_cleared_during_slow_evaluation(app, panel, qtbot, monkeypatch):
    release_event = threading.Event()
    monkeypatch.setattr(
        "gui.workspaces.derivation.controller.precompute_values",
        lambda *args: release_event.wait(10) and precompute_values(*args),
    )
    app.store.edit(matrices=tuple(create_example_matrix(name, (30, 30)) for name in "ABCD"))
    qtbot.waitUntil(lambda: {box.value.get_accessible_text() for box in get_step_boxes(panel).values()} == {"—"})
    release_event.set()
    app.wait_until_idle()
    assert next(iter(get_step_boxes(panel).values())).value.get_accessible_text() != "—"


def test_custom_worksheet_gets_editors_and_notifies_when_replaced(app, panel):
    select_derivation(app, CUSTOM_ID)
    app.type("tr(P)")
    assert list(app.find_widget(WorksheetMatricesPanel).editors) == ["P"]
    select_derivation(app, next(iter(load_derivations())))
    assert app.find_widget(Notification).message.key == "scenes.draft-detached"
    app.press("Ctrl+Z")
    assert app.stage.worksheet.text == "tr(P)"


def test_escape_reverts_line_edit(app, panel):
    before = app.stage.worksheet.text
    panel.rows.setFocus()
    app.press("Down", "Return")
    app.type(" + 1")
    assert app.stage.worksheet.text != before
    app.press("Esc")
    assert app.stage.worksheet.text == before
    assert panel.rows.hasFocus()


def test_line_edit_keeps_later_lines_hidden(app, panel):
    app.store.edit(worksheet=Worksheet("tr(A B)\n= tr(B A)\n= tr(A' B')", revealed_count=2))
    app.wait_until_idle()
    panel.rows.setFocus()
    app.press("Return")
    app.type(" + 0")
    app.press("Shift+Return")
    app.type("= tr(A B)")
    app.press("Return")
    assert app.stage.worksheet.text == "tr(A B)\n= tr(B A) + 0\n= tr(A B)\n= tr(A' B')"
    assert len(get_step_boxes(panel)) == 3


def test_empty_data_plot_hides_reset_button(app, panel):
    app.store.edit(regression=load_dataset("longley"), worksheet=Worksheet("X' X", is_linked=True))
    app.wait_until_idle()
    plot = DataPanel(app.store)
    plot.setParent(app.window)
    plot.show()
    assert not plot.reset_button.isVisible()
