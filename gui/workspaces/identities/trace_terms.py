"""Why the traces of products agree: one table of terms for two factors, and the cyclic orders for more."""

from fractions import Fraction

import numpy as np

from engine.algebra import operations as op
from engine.algebra.expression import Expr
from engine.analysis.claim_evaluation import ClaimEvaluation
from engine.analysis.trace_terms import build_trace_terms, find_trace_factors, list_cyclic_traces, swap_last_factors
from engine.errors import NablabError
from engine.messages import Message
from engine.numerals import format_number
from engine.printing.typeset import to_math
from gui.core.store import Store
from gui.panels.base import Panel
from gui.widgets.formula_view import FormulaView
from gui.widgets.typesetting.boxes import (
    CENTRE,
    LEFT,
    RIGHT,
    Flow,
    GridBox,
    MathBox,
    NumberBox,
    Padded,
    Paragraph,
    Row,
    Scaled,
    Stack,
)
from gui.widgets.typesetting.layout import Box
from gui.widgets.typesetting.matrix_box import get_visible_indices
from gui.workspaces.identities.controller import ClaimQuery, build_formula_label, get_highlighted_tags, get_operands

_MAX_VISIBLE_SIZE = 5


class TraceTermsPanel(Panel):
    name = "trace-terms"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("claim.terms-title"))
        self.formula_view = FormulaView(max_font_size=40 if store.stage.enlarged_panel == self.name else 22)
        self.formula_view.hovered.connect(store.set_hover)
        self.body.addWidget(self.formula_view, 1)
        self._content_key: object = None
        self._query = ClaimQuery(
            self,
            self._show_content,
            lambda _: self.formula_view.set_dimmed(True),
            lambda: self.formula_view.set_dimmed(True),
        )

    def get_inputs(self) -> object:
        return self.store.stage.claim.text, get_operands(self.store), self.store.hover

    def draw(self) -> None:
        if self._content_key != (key := (self.store.stage.claim.text, get_operands(self.store))):
            self._content_key = key
            self._query.evaluate(lambda evaluation, _: _build_content(evaluation))
        self.formula_view.set_highlights(get_highlighted_tags(self.store))

    def discard_last_good_state(self) -> None:
        super().discard_last_good_state()
        self._content_key = None
        self.set_title(Message("claim.terms-title"))
        self.invalidate()

    def _show_content(self, content: tuple[Message, Box]) -> None:
        self.set_title(content[0])
        self.formula_view.show_box(content[1])


def _build_content(evaluation: ClaimEvaluation) -> tuple[Message, Box]:
    factors = find_trace_factors(evaluation.sides)
    if len(factors) == 2:
        return Message("claim.terms-title"), _build_term_table(evaluation, *factors)
    return Message("claim.orders-title"), _build_order_lists(evaluation, factors) if factors else Row(())


def _build_term_table(evaluation: ClaimEvaluation, left: Expr, right: Expr) -> Box:
    table, forward, backward = build_trace_terms(left, right), op.mul(left, right), op.mul(right, left)
    values, left_values, right_values = (evaluation.evaluator.evaluate(part).entries for part in (table, left, right))
    rows, columns = (get_visible_indices(size, _MAX_VISIBLE_SIZE) for size in values.shape)

    def build_term(i: int | None, k: int | None) -> Box:
        if i is None or k is None:
            return NumberBox("⋯", "quiet")
        return Padded(
            NumberBox(f"{_format_factor(left_values[i, k])}·{_format_factor(right_values[k, i])}"),
            (table, i, k),
            padding=(0.3, 0.2),
        )

    def build_total(product: Expr, index: int | None, table_values: np.ndarray, colour: str) -> Box:
        if index is None:
            return NumberBox("⋯", "quiet")
        number = NumberBox(format_number(table_values[index].sum()), colour)
        return Padded(number, (product, index, index), colour, padding=(0.4, 0.2))

    grid = [[*(build_term(i, k) for k in columns), build_total(forward, i, values, "fit")] for i in rows]
    grid.append(
        [*(build_total(backward, k, values.T, "residual") for k in columns), NumberBox(format_number(values.sum()))]
    )
    i, k = (op.index(data=(index_name, size)) for index_name, size in zip("ik", left.shape, strict=True))
    general_term = op.mul(op.entry(left, i, k), op.entry(right, k, i))
    legend = [
        Paragraph(Message("claim.terms-are", term=to_math(general_term)), "quiet", CENTRE),
        Paragraph(Message("claim.by-rows", product=to_math(forward)), "fit", CENTRE),
        Paragraph(Message("claim.by-columns", product=to_math(backward)), "residual", CENTRE),
    ]
    return Stack([GridBox(grid, [CENTRE] * len(grid[0]), gap=0.5, leading=0.25), Scaled(Stack(legend), 0.66)], gap=0.7)


def _build_order_lists(evaluation: ClaimEvaluation, factors: tuple[Expr, ...]) -> Box:
    def build_group(heading: str, orders: list[Expr], colour: str) -> Box:
        rows = [
            [build_formula_label(order, colour=colour), MathBox("="), _build_value(evaluation, order, colour)]
            for order in orders
        ]
        listing = GridBox(rows, (RIGHT, CENTRE, LEFT), gap=0.3) if rows else Scaled(_SHAPE_MISMATCH_NOTE, 0.7)
        return Stack([Scaled(Paragraph(Message(heading), "quiet"), 0.7), listing], gap=0.6)

    rotations, swapped_rotations = list_cyclic_traces(factors), list_cyclic_traces(swap_last_factors(factors))
    groups = [build_group("claim.cyclic-orders", rotations, "fit")]
    if not set(rotations) & set(swapped_rotations):
        groups.append(build_group("claim.other-orders", swapped_rotations, "residual"))
    return Flow(groups)


_SHAPE_MISMATCH_NOTE = Paragraph(Message("claim.orders-unfit"), "residual")


def _build_value(evaluation: ClaimEvaluation, order: Expr, colour: str) -> Box:
    value = evaluation.evaluate_as_matrix(order)
    return Padded(
        NumberBox(format_number(None if isinstance(value, NablabError) else value[0, 0]), colour), (order, 0, 0)
    )


def _format_factor(value: Fraction | float) -> str:
    return f"({format_number(value)})" if value < 0 else format_number(value)
