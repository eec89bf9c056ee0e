"""The steps that produce a gradient's closed form."""

from functools import lru_cache

from engine.analysis.gradient_terms import GradientClaim
from engine.calculus.steps import Step
from engine.errors import NablabError
from engine.printing.typeset import to_typst, to_unicode
from gui.core import theme
from gui.core.jobs import Progress
from gui.widgets.typesetting.boxes import (
    CENTRE,
    LEFT,
    Flow,
    GridBox,
    MathBox,
    Paragraph,
    Row,
    Scaled,
    Stack,
    create_math_box,
)
from gui.widgets.typesetting.layout import Box
from gui.widgets.typesetting.typst_renderer import typeset_formula
from gui.workspaces.identities.controller import build_formula_label

_MAX_INLINE_FORMULA_LENGTH = 60  # Beside a longer formula the reasons would be out of view.


def build_steps_view(gradient_claim: GradientClaim, report: Progress) -> Box:
    """Typeset each step eagerly, because this function can run in a background job."""
    if isinstance(gradient_claim.closed_form, NablabError):
        return Scaled(Paragraph(gradient_claim.closed_form.message, "quiet", CENTRE), 0.7)
    rows, max_length = [], 0
    for index, step in enumerate(gradient_claim.closed_form.steps):
        report(index / len(gradient_claim.closed_form.steps))
        line, reason = _build_step(step, theme.get_hex_colour("fit") if index else None)
        typeset_formula(line.markup)
        rows.append([Row([MathBox("="), line]) if index else line, reason])
        max_length = max(max_length, len(line.accessible_text))
    if max_length > _MAX_INLINE_FORMULA_LENGTH:
        return GridBox([[Stack(row, gap=0.2, align=LEFT)] for row in rows], (LEFT,), leading=0.5, ruled=True)
    return GridBox(rows, (LEFT, LEFT), gap=1.5, leading=0.5, ruled=True)


@lru_cache(maxsize=256)
def _build_step(step: Step, highlight_colour: str | None) -> tuple[MathBox, Box]:
    colours = dict.fromkeys(step.changed_paths, highlight_colour) if highlight_colour else {}
    return MathBox(to_typst(step.expr, colors=colours), accessible_text=to_unicode(step.expr)), Scaled(
        _build_reason(step), 0.72
    )


def _build_reason(step: Step) -> Box:
    bindings = [
        Row([create_math_box(variable, "mine"), MathBox("=", "mine"), build_formula_label(expr, colour="mine")])
        for variable, expr in step.bindings
    ]
    law = [Flow([create_math_box(step.law, "quiet"), *bindings], gap=1, leading=0.2, align=LEFT)] if step.law else []
    return Stack([Paragraph(step.rule, "quiet"), *law], gap=0.15, align=LEFT)
