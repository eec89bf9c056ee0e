"""Views of a gradient's value: by term, by occurrence, and by three independent methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import isfinite
from typing import Any

import numpy as np

from engine.algebra import operations as op
from engine.algebra.expression import Expr
from engine.analysis.claim_evaluation import ClaimEvaluation, clamp_entry, get_gradient_variable, orient_entry
from engine.analysis.finite_differences import EntryPerturber
from engine.analysis.gradient_terms import FINITE_DIFFERENCES_KEY, GradientClaim
from engine.checker.comparison import compare_sides
from engine.document.claim import Claim
from engine.errors import NablabError
from engine.messages import Message
from engine.numerals import Number, format_number
from engine.printing.typeset import to_math, to_typst, to_unicode
from gui.core import theme
from gui.widgets.typesetting.boxes import (
    CENTRE,
    LEFT,
    RIGHT,
    Flow,
    GridBox,
    MathBox,
    NumberBox,
    Paragraph,
    Row,
    Scaled,
    Stack,
)
from gui.widgets.typesetting.layout import MATH_AXIS_HEIGHT, Box, LayoutNode, WidthCache
from gui.widgets.typesetting.matrix_box import create_value_box, get_visible_indices
from gui.workspaces.identities.calculation.products import build_evaluated_box
from gui.workspaces.identities.controller import build_formula_label, get_term_colour

_MAX_TERM_COUNT = 6
_MAX_VISIBLE_SHAPE = (5, 5)
_DIGIT_COUNT = 8  # Enough to show a finite difference converging.


@dataclass(frozen=True)
class _AxisCentredBox:
    """Centres `item` vertically on the math axis, like a matrix."""

    item: Box

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        item = self.item.compute_layout(em, max_width, width_cache)
        ascent = item.height / 2 + MATH_AXIS_HEIGHT * em
        return LayoutNode(item.width, ascent, item.height - ascent, children=[(0, item.ascent - ascent, item)])

    def get_accessible_text(self) -> str:
        return self.item.get_accessible_text()


def build_sides_view(evaluation: ClaimEvaluation, gradient_claim: GradientClaim, claim: Claim) -> Box:
    """Compare the formula's terms with the gradient, and list the selected entry by each of the three methods."""
    is_coloured = gradient_claim.is_split_by_occurrence
    terms = gradient_claim.terms if len(gradient_claim.terms) <= _MAX_TERM_COUNT else gradient_claim.sides[-1:]
    boxes = _build_sum(evaluation, gradient_claim, claim, terms, is_coloured)
    pair = (gradient_claim.gradient, gradient_claim.formula) if gradient_claim.formula else ()
    agreement = compare_sides(pair, evaluation.values, evaluation.sizes, evaluation.budget) if pair else ""
    if gradient_claim.formula and len(terms) > 1 and agreement == "unequal":
        boxes.append(
            Row(
                [
                    MathBox("="),
                    _build_labelled_value(evaluation, gradient_claim, claim, gradient_claim.formula, label=MathBox("")),
                ]
            )
        )
    sign = {"equal": "=", "overlap": "=", "unequal": "!="}.get(agreement, "quad")
    gradient = _build_labelled_value(
        evaluation, gradient_claim, claim, gradient_claim.gradient, label=_build_nabla_label(gradient_claim)
    )
    boxes.append(
        Row([MathBox(sign, "fault" if agreement == "unequal" else "ink"), gradient], gap=0.6) if boxes else gradient
    )
    return Flow(
        [Flow(boxes, gap=0.6), _AxisCentredBox(Scaled(_build_slope_table(evaluation, gradient_claim, claim), 0.7))],
        gap=1.6,
        leading=0.6,
    )


def build_occurrences_view(evaluation: ClaimEvaluation, gradient_claim: GradientClaim, claim: Claim) -> Box:
    if isinstance(gradient_claim.closed_form, NablabError):
        return Scaled(Paragraph(gradient_claim.closed_form.message, "quiet", CENTRE), 0.7)
    occurrences, function = gradient_claim.occurrence_terms, gradient_claim.gradient.args[0]
    colours = {path: theme.get_hex_colour(get_term_colour(index)) for index, (path, _) in enumerate(occurrences)}
    body = function.args[0] if function.op is op.defined else function
    colours = {path[1:]: colour for path, colour in colours.items()} if body is not function else colours
    heading = Row([MathBox("f ="), MathBox(to_typst(body, colors=colours), accessible_text=to_unicode(body))])
    boxes = _build_sum(
        evaluation, gradient_claim, claim, [term for _, term in occurrences[: 2 * _MAX_TERM_COUNT]], is_coloured=True
    )
    boxes += [MathBox("+ dots.c")] if len(occurrences) > 2 * _MAX_TERM_COUNT else []
    boxes.append(
        Row(
            [
                MathBox("=" if boxes else ""),
                _build_labelled_value(
                    evaluation, gradient_claim, claim, gradient_claim.gradient, label=_build_nabla_label(gradient_claim)
                ),
            ],
            0.6,
        )
    )
    caption = Paragraph(
        Message("claim.one-term-each", name=to_math(get_gradient_variable(gradient_claim.gradient))), "quiet", CENTRE
    )
    return Stack([heading, Flow(boxes, gap=0.6), Scaled(caption, 0.62)], gap=0.55)


def build_methods_view(evaluation: ClaimEvaluation, gradient_claim: GradientClaim, claim: Claim) -> Box:
    gradient, step = gradient_claim.gradient, 10.0**claim.step_exponent
    entry = orient_entry(gradient, clamp_entry(gradient, claim.entry))
    shape = (int(gradient.shape[0]), int(gradient.shape[1]))
    rows, columns = (get_visible_indices(*axis) for axis in zip(shape, _MAX_VISIBLE_SHAPE, entry, strict=True))
    cells = [(i, j) for i in rows for j in columns if i is not None and j is not None]
    perturbation, differences = EntryPerturber(evaluation, gradient), np.full(shape, np.nan)
    for cell in cells:
        differences[cell] = perturbation.compute_forward_difference(orient_entry(gradient, cell), step)
    options: dict[str, Any] = {
        "max_shape": _MAX_VISIBLE_SHAPE,
        "focus_cell": entry,
        "show": partial(format_number, digits=_DIGIT_COUNT),
    }
    formula = gradient_claim.independent_formula
    methods = {
        "formula": build_evaluated_box(evaluation, formula, "fit", **options)
        if formula
        else NumberBox(format_number(None)),
        "automatic": build_evaluated_box(evaluation, gradient, **options),
        "difference": create_value_box(differences, "residual", FINITE_DIFFERENCES_KEY, **options),
    }
    labelled_boxes = [
        Stack([Scaled(Paragraph(Message(f"claim.{name}"), "quiet"), 0.66), box], anchor=1)
        for name, box in methods.items()
    ]
    reference = evaluation.evaluate_as_matrix(gradient)
    errors = (
        []
        if isinstance(reference, NablabError)
        else [_compute_absolute_error(differences[cell], reference[cell]) for cell in cells]
    )
    max_error = format_number(max(errors) if errors and all(map(isfinite, errors)) else None, 2)
    error_note = Paragraph(Message("claim.largest-error", error=max_error), "quiet", CENTRE)
    return Stack([Flow(labelled_boxes, gap=1.2), Scaled(error_note, 0.62)], gap=0.6)


def build_step_size_label(claim: Claim) -> Box:
    exponent = claim.step_exponent
    step = f"10^({exponent})" if exponent < -3 else f"{10.0**exponent:g}"
    return Row([Paragraph(Message("claim.step"), "quiet"), MathBox(f"h = {step}")])


def _build_slope_table(evaluation: ClaimEvaluation, gradient_claim: GradientClaim, claim: Claim) -> Box:
    gradient, step = gradient_claim.gradient, 10.0**claim.step_exponent
    entry = clamp_entry(gradient, claim.entry)

    def build_slope(expr: Expr | None) -> Box:
        values = evaluation.evaluate_as_matrix(expr) if expr else None
        if values is None or isinstance(values, NablabError):
            return Paragraph(Message("claim.no-value"), "residual")
        return build_number(values[orient_entry(gradient, entry) if values.size > 1 else (0, 0)])

    def build_number(value: Number, colour: str = "ink") -> Box:
        return Scaled(NumberBox(format_number(value, _DIGIT_COUNT), colour), 1.2)

    difference = EntryPerturber(evaluation, gradient).compute_increment(entry, step)
    rows = [
        (Message("claim.formula"), build_slope(gradient_claim.independent_formula)),
        (Message("claim.automatic"), build_slope(gradient)),
        (
            Message("claim.difference-of", rise=format_number(difference, 4)),
            build_number(difference / step, "residual"),
        ),
    ]
    return GridBox([[Paragraph(name, "quiet"), value] for name, value in rows], (LEFT, RIGHT), gap=2.5, ruled=True)


def _build_sum(
    evaluation: ClaimEvaluation, gradient_claim: GradientClaim, claim: Claim, terms: Sequence[Expr], is_coloured: bool
) -> list[Box]:
    boxes: list[Box] = []
    for index, term in enumerate(terms):
        is_negative = term.op is op.neg and index > 0
        colour = get_term_colour(index) if is_coloured else "ink"
        box = _build_labelled_value(evaluation, gradient_claim, claim, term.args[0] if is_negative else term, colour)
        boxes.append(Row([MathBox("-" if is_negative else "+"), box], gap=0.6) if index else box)
    return boxes


def _build_labelled_value(
    evaluation: ClaimEvaluation,
    gradient_claim: GradientClaim,
    claim: Claim,
    expr: Expr,
    colour: str = "ink",
    label: Box | None = None,
) -> Box:
    selected_entry = orient_entry(gradient_claim.gradient, clamp_entry(gradient_claim.gradient, claim.entry))
    value = build_evaluated_box(
        evaluation, expr, colour, heat=True, max_shape=_MAX_VISIBLE_SHAPE, focus_cell=selected_entry
    )
    return Stack([Scaled(label or build_formula_label(expr, colour=colour), 0.9), value], gap=0.25, anchor=1)


def _build_nabla_label(gradient_claim: GradientClaim) -> Box:
    return build_formula_label(op.grad(op.create_symbol("f", (1, 1)), gradient_claim.gradient.args[1]))


def _compute_absolute_error(approximate: float, reference: Number) -> float:
    return abs(approximate - float(reference)) if -1e300 < reference < 1e300 else np.inf
