"""The summary statistics below the matrices."""

from collections.abc import Iterator

import numpy as np

from engine.fitting.fit import Fit, Vector
from engine.fitting.float_conversion import compute_column_norms
from engine.messages import Message
from engine.numerals import Number, format_number
from gui.core.theme import colourize_markup
from gui.widgets.numbers import format_compact
from gui.widgets.typesetting.boxes import MathBox, NumberBox, Paragraph, Row, Scaled
from gui.widgets.typesetting.layout import Box
from gui.workspaces.regression.fitted_equation import build_fitted_equation

_MIN_COLUMN_SINE = 0.05  # Of the angle between a column and the span of the preceding columns: about 3°.


def build_main_summary(
    fit: Fit, column_names: tuple[str, ...], theta: Vector | None, is_revealed: bool
) -> Iterator[Box]:
    if is_revealed:
        yield Scaled(build_fitted_equation(fit, column_names), 1.2 if fit.spec.parameter_count <= 3 else 1)
        yield Row(
            [
                _build_note("best", "fit"),
                MathBox("J =", "fit"),
                NumberBox(format_compact(fit.residual_sum_of_squares / 2), "fit"),
            ]
        )
    if theta is not None:
        yield Row(
            [
                _build_note("show-mine", "mine"),
                MathBox("J =", "mine"),
                NumberBox(format_compact(fit.compute_cost(theta).value), "mine"),
            ]
        )
    if is_revealed and fit.r_squared is not None:
        r_squared_boxes: list[Box] = [MathBox("R^2 ="), NumberBox(format_number(fit.r_squared, 4))]
        yield Row(r_squared_boxes if fit.spec.intercept else [*r_squared_boxes, _build_note("uncentred")])
    if not fit.is_exact:
        yield _build_note("floating")


def build_extended_summary(fit: Fit) -> Iterator[Box]:
    """Yield the statistics that are shown only while the panel is enlarged."""
    fitted_markup, residual_markup = (
        colourize_markup("norm(hat(y))^2", "fit"),
        colourize_markup("norm(r)^2", "residual"),
    )
    total, explained, residual = map(
        _format_decimal,
        (fit.y_sum_of_squares, fit.y_sum_of_squares - fit.residual_sum_of_squares, fit.residual_sum_of_squares),
    )
    identity = MathBox(f"norm(y)^2 = {fitted_markup} + {residual_markup} :")
    yield Row(
        [
            identity,
            NumberBox(total),
            MathBox("="),
            NumberBox(explained, "fit"),
            MathBox("+"),
            NumberBox(residual, "residual"),
        ]
    )
    if fit.spec.parameter_count <= 3 and fit.std_errors:
        yield Row(
            [_build_note("std-errors"), NumberBox(";  ".join(format_number(error, 3) for error in fit.std_errors))]
        )


def is_nearly_collinear(fit: Fit) -> bool:
    """Return whether the columns are nearly dependent. Unlike the condition number, this ignores units."""
    if not 0 < fit.rank == fit.spec.parameter_count or not fit.is_drawable:
        return fit.rank < fit.spec.parameter_count
    r_factor = fit.augmented_r_factor[:-1, :-1]
    return bool((np.abs(r_factor.diagonal()) < _MIN_COLUMN_SINE * compute_column_norms(r_factor)).any())


def build_conditioning_summary(fit: Fit) -> Box:
    """Show the rank and the condition number in one row that does not wrap."""
    rank = _build_note("rank", rank=fit.rank, size=fit.spec.parameter_count)
    if fit.condition_number is None:
        return rank
    return Row([rank, Row([_build_note("condition"), NumberBox(format_compact(fit.condition_number, 3))])], gap=1.1)


def _build_note(key: str, colour: str = "quiet", **values: object) -> Box:
    return Scaled(Paragraph(Message(f"regression.{key}", **values), colour), 0.88)


def _format_decimal(value: Number) -> str:
    return format_compact(value, fractions=False)
