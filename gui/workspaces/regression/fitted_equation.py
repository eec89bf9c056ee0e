"""The best fit as an equation in the columns' own names, such as price = 71,270 + 134.5·area."""

from functools import lru_cache

from engine.fitting.fit import Fit
from engine.numerals import format_number
from gui.panels.samples import create_column_label
from gui.widgets.numbers import can_use_fractions
from gui.widgets.typesetting.boxes import Flow, MathBox, NumberBox, Row, StableWidth
from gui.widgets.typesetting.layout import Box

_MAX_TERM_COUNT = 8


@lru_cache(maxsize=1)
def build_fitted_equation(fit: Fit, column_names: tuple[str, ...]) -> Box:
    design, use_fractions = fit.spec, can_use_fractions(fit.theta[:_MAX_TERM_COUNT])
    parts: list[Box] = [Row((create_column_label(column_names[design.y], colour="fit"), MathBox("=", "fit")))]
    for index, (value, (feature, power)) in enumerate(zip(fit.theta[:_MAX_TERM_COUNT], design.terms, strict=False)):
        term: list[Box] = [
            NumberBox(format_number(max(value, -value) if index else value, 4, allow_fractions=use_fractions), "fit")
        ]
        if power:
            term += [
                MathBox("dot", "fit", "·"),
                create_column_label(column_names[design.features[feature]], power, "fit"),
            ]
        sign = MathBox("-", "fit", "−") if value < 0 else MathBox("+", "fit")
        parts.append(Row((sign, Row(tuple(term), 0.12))) if index else Row(tuple(term), 0.12))
    if not 0 < design.parameter_count <= _MAX_TERM_COUNT:
        parts.append(MathBox("+ dots.c" if design.parameter_count else "0", "fit"))
    return StableWidth(Flow(tuple(parts), gap=0.28, leading=0.15))
