"""The captions of the projection panel."""

import math

from engine.fitting.diagnostics import get_row_number
from engine.fitting.fit import Fit, Vector
from engine.geometry.projection import is_mean_dominant, measure_residual
from engine.numerals import format_number, to_float
from gui.core.theme import colourize_markup
from gui.panels.plot_panel import create_note, create_value_equation, create_vector_box
from gui.widgets.numbers import format_compact, format_compact_group
from gui.widgets.typesetting.boxes import LEFT, MathBox, NumberBox, Padded, Paragraph, Row, Stack
from gui.widgets.typesetting.layout import Box
from gui.workspaces.regression.projection.geometry import FigureGeometry


def get_caveat(geometry: FigureGeometry, names: tuple[str, ...], is_revealed: bool) -> Paragraph | None:
    """Return the note that a sliced, centred or degenerate projection needs, if any."""
    fit, projection = geometry.fit, geometry.projection
    if projection.is_slice:
        name = fit.spec.format_term_names(names)[projection.in_plane_columns[0]]
        return create_note("projection.slice", rank=fit.rank - projection.is_centred, name=name)
    if projection.is_centred:
        return create_note("projection.centred-note" if projection.dimension else "projection.centred-point")
    if not projection.dimension:
        return create_note("projection.point")
    if projection.dimension == 1:
        return create_note("projection.collapsed" if fit.spec.parameter_count > 1 else "projection.line")
    return create_note("projection.in-plane") if is_revealed and not projection.y[2] else None


def get_centring_hint(geometry: FigureGeometry) -> Paragraph | None:
    """Suggest the centred view if the mean of y dominates the projection."""
    is_useful = (
        not geometry.projection.is_centred and geometry.projection.dimension == 2 and is_mean_dominant(geometry.fit)
    )
    return create_note("projection.mean-dominates") if is_useful else None


def build_pythagoras_box(geometry: FigureGeometry, *, is_narrow: bool) -> Box:
    """The line count depends on the numbers' magnitude, not on their digits, which change during a drag."""
    projection, mean_markup = geometry.projection, " - macron(y)" * geometry.projection.is_centred
    squares = [
        colourize_markup(f"norm({name})^2", role) for name, role in ((f"hat(y){mean_markup}", "fit"), ("r", "residual"))
    ]
    total, fitted, residual = (
        NumberBox(format_compact(math.hypot(*part) ** 2), role)
        for part, role in ((projection.y, "ink"), (projection.fitted, "fit"), (projection.residual, "residual"))
    )
    identity = MathBox(f"norm(y{mean_markup})^2 = {squares[0]} + {squares[1]}", accessible_text="‖y‖² = ‖ŷ‖² + ‖r‖²")
    parts = identity, Row((total, NumberBox("="), fitted, NumberBox("+"), residual))
    return Stack(parts, 0.3) if is_narrow or projection.is_centred or not 0.3 < geometry.size < 30 else Row(parts, 1)


def format_fit_angle(fit: Fit) -> str | None:
    """Format the angle whose squared cosine is R²."""
    determination = fit.r_squared
    return (
        None
        if determination is None
        else format_degrees(math.degrees(math.acos(math.sqrt(min(1, max(0, to_float(determination)))))))
    )


def build_r_squared_box(fit: Fit) -> Box | None:
    angle = format_fit_angle(fit)
    value = NumberBox(f"{angle} = {format_number(fit.r_squared, 4)}")
    return Row((MathBox("R^2 = cos^2", accessible_text="R² = cos²"), value), 0.15) if angle else None


def build_distance_box(fit: Fit, theta: Vector) -> Box:
    length, angle = measure_residual(fit, theta)
    parts: tuple[Box, ...] = (create_value_equation("norm(y - X theta)", length, "mine"),)
    if angle is not None and fit.rank:
        parts += (Row((MathBox("angle", "mine"), NumberBox(format_degrees(angle), "mine")), 0.15),)
    return Stack(parts, 0.1, LEFT)


def build_residual_vector(fit: Fit, rows: list[int], theta: Vector | None) -> Box:
    """Show the residuals of `rows` as one vector, for `theta`, or for θ̂ if `theta` is None."""
    role = "mine" if theta else "residual"
    entries: list[Box] = []
    for row, text in zip(
        rows, format_compact_group([fit.compute_residual(row, theta) for row in rows], 3), strict=True
    ):
        number = NumberBox(text, role)
        entries += [
            Padded(number, ("sample", row), padding=(0.06, 0.05)),
            NumberBox(")" if row == rows[-1] else ", ", role),
        ]
    return create_value_equation("y - X theta" if theta else "r", Row((NumberBox("(", role), *entries), 0), role)


def build_fitted_vector(fit: Fit, rows: list[int]) -> Box:
    samples = [(fit.samples.get_sample(row), fit.compute_residual(row)) for row in rows]
    values = tuple(sample.y - residual for sample, residual in samples if sample and residual is not None)
    return create_value_equation("hat(y)", create_vector_box(values, "fit"), "fit")


def get_residual_fraction(fit: Fit, row: int) -> float:
    """Return the fraction of ‖r‖² that `row` contributes."""
    sample, residual = fit.samples.get_sample(row), to_float(fit.compute_residual(row) or 0)
    if not sample or not fit.residual_norm:
        return 0.0
    return min(1.0, abs(residual) * math.sqrt(sample.weight) / fit.residual_norm) ** 2


def build_sample_note(fit: Fit, row: int, is_revealed: bool) -> Box:
    number, sample = get_row_number(fit.samples.table, row), fit.samples.get_sample(row)
    if is_revealed:
        text = create_note(
            "projection.share", "ink", row=number, percent=format_number(100 * get_residual_fraction(fit, row), 2)
        )
    else:
        text = create_note(
            "projection.coordinate", "ink", row=number, value=format_number(sample.y if sample else None)
        )
    return Padded(text, ("sample", row))


def format_degrees(angle: float) -> str:
    """Round `angle` down to 0.1°, so that "90°" appears only within 0.01° of a right angle."""
    return f"{math.floor(10 * angle + 0.1) / 10:g}°"
