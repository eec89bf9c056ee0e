"""Each side of a claim, with its intermediate products."""

from typing import Unpack

from engine.algebra import operations as op
from engine.algebra.expression import Expr
from engine.analysis.claim_evaluation import ClaimEvaluation, list_displayed_nodes
from engine.errors import NablabError
from engine.messages import Message
from engine.numerals import MINUS, format_number
from engine.printing.typeset import to_math
from gui.widgets.typesetting.boxes import Flow, MathBox, NumberBox, Padded, Paragraph, Row, Scaled, Stack
from gui.widgets.typesetting.layout import Box
from gui.widgets.typesetting.matrix_box import MatrixOptions, create_value_box, get_visible_indices
from gui.workspaces.identities.controller import build_formula_label, get_term_colour

_MAX_SUBEXPRESSION_COUNT = 8
_MAX_VISIBLE_SHAPE = (5, 6)


def build_products_view(evaluation: ClaimEvaluation, sides: tuple[Expr, ...]) -> Box:
    trace_operands = {expr.args[0] for side in sides for expr in list_displayed_nodes(side) if expr.op is op.trace}
    seen: set[Expr] = set()
    lines = []
    for index, side in enumerate(sides):
        # The editors do not mark a diagonal, so a matrix whose own trace is a side is shown again.
        operands = [side.args[0]] if side.op is op.trace and side.args[0].op is op.symbol else []
        subexpressions = [expr for expr in operands if not expr.is_scalar] + list(
            list_displayed_nodes(side)[-_MAX_SUBEXPRESSION_COUNT:]
        )
        subexpressions = [expr for expr in subexpressions if expr is side or expr not in seen]
        seen.update(subexpressions)
        colour = get_term_colour(index) if len(sides) > 1 else "ink"
        lines.append(
            Flow(
                [
                    _build_equation(evaluation, expr, expr in trace_operands, expr is side, colour)
                    for expr in subexpressions
                ],
                1.3,
                0.3,
            )
        )
    return Flow(lines, gap=3, leading=0.7)


def build_evaluated_box(
    evaluation: ClaimEvaluation, expr: Expr, colour: str = "ink", **options: Unpack[MatrixOptions]
) -> Box:
    """Return the value of `expr`, or a note if it is undefined or exceeds a limit."""
    values = evaluation.evaluate_as_matrix(expr)
    if isinstance(values, NablabError):
        key = "claim.no-value" if values.kind == "undefined" else "claim.out-of-reach"
        return Scaled(Paragraph(Message(key), "residual"), 0.75)
    options.setdefault("max_shape", _MAX_VISIBLE_SHAPE)
    return create_value_box(values, colour, None if expr.indices else expr, **options)


def _build_equation(evaluation: ClaimEvaluation, expr: Expr, is_trace_operand: bool, is_side: bool, colour: str) -> Box:
    label_colour = colour if is_side else "ink"
    value = build_evaluated_box(
        evaluation, expr, colour if is_trace_operand or is_side else "ink", diagonal=is_trace_operand
    )
    if not expr.args and not expr.free_symbols and expr.is_scalar:
        return build_formula_label(expr, colour=label_colour)
    equation = Row(
        [build_formula_label(expr, colour=label_colour), MathBox("="), *_build_summands(evaluation, expr), value]
    )
    if not expr.indices:
        return equation
    key = "claim.over-indices" if expr.is_scalar and len(expr.indices) <= 2 else "claim.at-first-indices"
    return Stack([equation, Scaled(Paragraph(Message(key, indices=tuple(map(to_math, expr.indices))), "quiet"), 0.6)])


def _build_summands(evaluation: ClaimEvaluation, expr: Expr) -> list[Box]:
    """Expand a trace or a sum over one index into its summands."""
    if not expr.is_scalar or expr.indices:
        return []
    if expr.op is op.trace and not isinstance(values := evaluation.evaluate_as_matrix(expr.args[0]), NablabError):
        terms, tag = values.diagonal(), expr.args[0]
    elif expr.op is op.index_sum and len(expr.args[0].indices) == 1 == len(expr.args) - 1:
        if isinstance(values := evaluation.evaluate_as_matrix(expr.args[0]), NablabError):
            return []
        terms, tag = values[:, 0], None
    else:
        return []
    boxes: list[Box] = []
    for index in get_visible_indices(len(terms), 5):
        is_negative = index is not None and terms[index] < 0
        if boxes:
            boxes.append(NumberBox(MINUS if is_negative else "+"))
        text = "⋯" if index is None else format_number(abs(terms[index]) if boxes else terms[index])
        boxes.append(
            Padded(NumberBox(text), (tag, index, index) if tag and index is not None else None, padding=(0.1, 0.1))
        )
    return [Row(boxes, gap=0.12), MathBox("=")] if len(terms) > 1 else []
