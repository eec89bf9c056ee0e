import re
import sys
import threading
import time
from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF

from engine.analysis.claim_evaluation import evaluate_claim
from engine.document.catalog.identities import load_identities
from engine.document.edits.matrices import create_example_matrix
from engine.parsing.parse import parse_expression
from gui.widgets.typesetting.layout import LayoutNode
from gui.workspaces.identities.calculation.panel import CalculationPanel
from gui.workspaces.identities.claim import ClaimPanel
from gui.workspaces.identities.finite_difference import FiniteDifferencePanel
from gui.workspaces.identities.trace_terms import TraceTermsPanel
from tests.support.identities import (
    enter_claim,
    get_calculation_text,
    get_cell_editor,
    get_cell_texts,
    get_highlighted_cells,
    get_status_text,
    locate_cell,
    locate_tag,
    select_listed_identity,
)

TRUE_VOTE_CLAIMS = {"det(A B) = det(A) det(B)", "grad(tr(A' A), A) = 2 A"}


def test_gradient_methods_agree_and_differences_converge(app):
    app.click(app.find_button("Three ways"))
    assert "Formula [122 145; 116 149] Automatic differentiation [122 145; 116 149]" in get_calculation_text(app)
    assert "Forward differences [122.5 145.8; 116.5 149.8]" in get_calculation_text(app)
    app.find_widget(CalculationPanel).slider.setFocus()
    app.press("Right", "Right")
    assert "Forward differences [122.005 145.008; 116.005 149.008]" in get_calculation_text(app)


def test_listed_claims_get_expected_verdicts(app):
    for identity in load_identities().values():
        if identity.group == "example":
            continue
        select_listed_identity(app, identity.claim)
        if identity.group == "vote":
            assert "In general" not in get_status_text(app)
            assert not re.search(r"\d", get_calculation_text(app))
            app.click(app.find_button("Reveal"))
        if identity.group == "vote" and identity.claim not in TRUE_VOTE_CLAIMS:
            assert "In general: false" in get_status_text(app), identity.claim
            app.click(app.find_button("Load this counterexample"))
            assert "Not equal for your matrices" in get_status_text(app), identity.claim
            app.press("Ctrl+Z")
        else:
            assert "Equal for your matrices ✓ In general: proved" in get_status_text(app), identity.claim


@pytest.mark.parametrize("aspect", ["Both sides", "Products", "By occurrence", "Three ways", "Steps"])
def test_examples_render_in_every_view(app, aspect):
    for identity in load_identities().values():
        if identity.group in ("example", "gradient"):
            enter_claim(app, identity.claim)
            if "grad" in identity.claim:
                app.click(app.find_button(aspect))
            assert not app.find_widget(CalculationPanel).formula_view.is_dimmed, identity.claim
            assert "undefined" not in get_calculation_text(app), identity.claim


def test_hovering_product_entry_highlights_operand_entries(app):
    select_listed_identity(app, "tr(A B) = tr(B A)")
    product = parse_expression("A B", shapes={"A": (2, 2), "B": (2, 2)})
    app.hover(*locate_tag(app.find_widget(CalculationPanel).formula_view, (product, 0, 1)))
    assert (get_highlighted_cells(app, "A"), get_highlighted_cells(app, "B")) == ({(0, 0), (0, 1)}, {(0, 1), (1, 1)})
    assert "1·5 2·7 19; 3·6 4·8 50; 23 46 69" in app.find_widget(TraceTermsPanel).formula_view.box.get_accessible_text()


def test_hovering_variable_entry_highlights_transposed_entry(app):
    select_listed_identity(app, "grad(tr(A B), A) = B'")
    app.hover(*locate_cell(app, "A", 0, 1))
    assert get_highlighted_cells(app, "B") == {(1, 0)}
    assert "changes by 0.7" in get_calculation_text(app)


def test_enter_keeps_edited_entry_selected(app):
    select_listed_identity(app, "grad(tr(A B), A) = B'")
    app.click(*locate_cell(app, "A", 0, 1))
    app.type("2.1")
    app.press("Return")
    assert get_highlighted_cells(app, "B") == {(1, 0)} and "changes by 0.7" in get_calculation_text(app)
    app.type("5")
    assert get_highlighted_cells(app, "B") == {(1, 1)} and "changes by 0.8" in get_calculation_text(app)


def test_only_cyclic_orders_have_equal_traces(app):
    select_listed_identity(app, "tr(A B C) = tr(C A B) = tr(B C A)")
    assert (
        re.findall(r"\d+", app.find_widget(TraceTermsPanel).formula_view.box.get_accessible_text())
        == ["155"] * 3 + ["131"] * 3
    )


def test_singular_matrix_has_gradient_but_undefined_formula(app):
    select_listed_identity(app, "grad(det(A), A) = det(A) inv(A)'")
    app.click(*locate_cell(app, "A", 1, 0))
    app.type("2")
    assert "singular" in get_status_text(app)
    assert "undefined" in get_calculation_text(app)
    assert "[4 −2; −2 1]" in get_calculation_text(app)


def test_hint_names_missing_term(app):
    enter_claim(app, "grad(tr(A B A' C), A) = C' A B'")
    assert "The missing term is CAB" in get_status_text(app)
    assert "[17 23; 73 99]" in get_calculation_text(app)
    assert "[122 145; 116 149]" in get_calculation_text(app)


def test_numeric_equality_is_distinct_from_general_verdict(app):
    enter_claim(app, "det(A) = det(B)")
    assert "Equal for your matrices ✗ In general: false" in get_status_text(app)


def test_parse_error_is_underlined_and_keeps_last_result(app):
    before, panel = get_calculation_text(app), app.find_widget(ClaimPanel)
    enter_claim(app, "tr(A B")
    assert panel.input.extraSelections()
    assert app.find_widget(CalculationPanel).formula_view.is_dimmed
    assert get_calculation_text(app) == before


def test_typing_completes_words_and_adds_editors_for_new_symbols(app):
    enter_claim(app, "grad(norm(X ")
    app.type("the")
    app.press("Tab")
    app.type(" - y)^2, theta)")
    assert app.stage.claim.text == "grad(norm(X theta - y)^2, theta)"
    assert [(len(rows), len(rows[0])) for rows in (get_cell_texts(app, name) for name in ("X", "theta", "y"))] == [
        (3, 2),
        (2, 1),
        (3, 1),
    ]
    assert "2Xᵀ(Xθ − y)" in app.find_widget(ClaimPanel).formula.box.get_accessible_text()


def test_finite_difference_plot_tracks_and_drags_selected_entry(app):
    app.click(*locate_cell(app, "A", 1, 0))
    panel = app.find_widget(FiniteDifferencePanel)
    assert (panel.plot_data.current_point, panel.plot_data.slope) == ((3, 678), 116)
    start, end = (QPointF(panel.canvas.view_box.mapViewToScene(QPointF(x, 678))) for x in (3, 5))
    app.drag(panel.canvas, start, (start + end) / 2, end)
    assert get_cell_texts(app, "A")[1][0] == "5"
    app.press("Ctrl+Z")
    assert get_cell_texts(app, "A")[1][0] == "3"


def test_steps_open_as_worksheet(app):
    app.click(app.find_button("Show the derivation"))
    assert "Product rule" in get_calculation_text(app)
    app.click(app.find_button("Open as a worksheet"))
    assert app.stage.workspace == "derivation"
    assert "C*A*B" in app.stage.worksheet.text.splitlines()[-1]


def test_slow_steps_finish_in_background(app, monkeypatch):
    calling_threads = []

    def slow_typeset(markup):
        calling_threads.append(threading.current_thread())
        deadline = time.thread_time() + 0.06
        while time.thread_time() < deadline:
            pass

    monkeypatch.setattr(sys.modules["gui.workspaces.identities.calculation.steps"], "typeset_formula", slow_typeset)
    app.click(app.find_button("Show the derivation"))
    assert calling_threads.count(threading.main_thread()) <= 1 < len(calling_threads)
    assert "Product rule" in get_calculation_text(app)


@pytest.mark.parametrize("tab", ["Steps", "Products"])
def test_scrolled_view_paints_all_visible_content(app, monkeypatch, tab):
    app.store.edit(matrices=tuple(create_example_matrix(name, (6, 6)) for name in "ABC"))
    enter_claim(app, "grad(tr(A B A' C A) + tr(inv(A) B) + det(A B), A)")
    app.click(app.find_button(tab))
    view, draw = app.find_widget(CalculationPanel).formula_view, LayoutNode.draw
    for _ in range(3):
        app.wheel(view, None, -1)
        clipped_image = view.grab().toImage()
        with monkeypatch.context() as patch:
            patch.setattr(LayoutNode, "draw", lambda *args: draw(*args[:5]))
            assert view.grab().toImage() == clipped_image
    assert view.verticalScrollBar().value() > 0


@pytest.mark.parametrize("size", [4, 5, 6])
def test_three_small_matrices_fit_without_scrolling(app, size):
    app.store.edit(matrices=tuple(create_example_matrix(name, (size, size)) for name in "ABC"))
    app.wait_until_idle()
    assert not any(get_cell_editor(app, name).horizontalScrollBar().maximum() for name in "ABC")


def test_editing_vote_claim_reveals_verdict(app):
    select_listed_identity(app, "tr(A B C) = tr(A C B)")
    enter_claim(app, "tr(A B) = tr(A' B')")
    assert "In general: proved" in get_status_text(app)
    app.click(app.find_button("Hide the answer"))
    enter_claim(app, "tr(A B) = tr(A B')")
    assert "In general" not in get_status_text(app)


def test_trace_definition_shows_diagonal(app):
    select_listed_identity(app, "tr(A) = sum(A[i,i], i)")
    assert get_calculation_text(app).startswith("A = [1 2; 3 4] tr A = 1 + 4 = 5")


def test_stale_values_are_dimmed_during_slow_evaluation(app, qtbot, monkeypatch):
    release_event = threading.Event()
    monkeypatch.setattr(
        "gui.workspaces.identities.controller.evaluate_claim",
        lambda *args: release_event.wait(10) and evaluate_claim(*args),
    )
    app.store.edit(matrices=tuple(create_example_matrix(name, (12, 12)) for name in "ABC"))
    view = app.find_widget(CalculationPanel).formula_view
    qtbot.waitUntil(lambda: view.is_dimmed and "Working on your matrices" in get_status_text(app))
    assert "Equal" not in get_status_text(app)
    release_event.set()
    app.wait_until_idle()
    assert not view.is_dimmed
    assert "Equal for your matrices" in get_status_text(app)


def test_long_sum_wraps_and_long_product_is_truncated(app):
    view = app.find_widget(ClaimPanel).formula
    enter_claim(app, " - ".join(f"tr(A^{power} B C)" for power in range(2, 16)))
    assert view.horizontalScrollBar().maximum() == 0
    assert view.box.get_accessible_text().count("tr") == 14
    enter_claim(app, "A " * 700)
    assert len(view.box.get_accessible_text()) < 600


def test_plot_title_reports_overflow(app):
    app.click(*locate_cell(app, "B", 0, 0))
    app.paste("1e900")
    assert "too large to draw" in app.find_widget(FiniteDifferencePanel).accessibleName()


def test_verdict_received_while_hidden_matches_its_claim(app):
    before = app.stage.claim
    app.store.edit(claim=replace(before, text="tr(A B) = tr(B A)"))
    app.find_widget(ClaimPanel).refresh()
    app.store.edit(workspace="least-squares", claim=before)
    app.window.pages.refresh()
    app.wait_until_idle()
    app.press("Ctrl+Z")
    assert "The two products can differ" in get_status_text(app)
