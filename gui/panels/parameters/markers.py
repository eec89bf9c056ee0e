"""Markers in the parameter plane, shared by the contour plot and the surface plot."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.analysis.regression_dragging import drag_theta
from engine.fitting.diagnostics import get_row_number
from engine.fitting.float_conversion import FloatArray
from gui.core.theme import tr
from gui.panels.parameters.cost_surface import CostSurface
from gui.panels.plot_panel import SNAP_DISTANCE, PlotPanel, create_note
from gui.panels.samples import get_highlighted_samples
from gui.plotting.chart import Limits
from gui.plotting.clipping import Positions, clip_segments
from gui.plotting.context import Handle, RenderContext
from gui.plotting.painter import Stroke
from gui.widgets.numbers import get_float_step, round_to_resolution
from gui.widgets.typesetting.boxes import MathBox, Padded

_DOTTED_STEP_COUNT = 40
_HIGHLIGHT_STROKE = Stroke("selection", 5.5, 0.9)


class ParameterPlane(NamedTuple):
    """`to_screen` maps points (last axis: the pair) to the screen. `to_data_offset` maps a screen offset back."""

    limits: Limits
    to_screen: Callable[[FloatArray], Positions]
    to_data_offset: Callable[[complex], FloatArray]

    @property
    def spans(self) -> FloatArray:
        return self.limits[:, 1] - self.limits[:, 0]


def draw_plane_line(
    context: RenderContext, plane: ParameterPlane, normal: FloatArray, offset: float, stroke: Stroke
) -> complex | None:
    """Draw the line normal·t = offset. Return a label position, or None if the line is outside the limits."""
    midpoint, half_spans = plane.limits.mean(axis=1), plane.spans / 2
    length = np.hypot(*(normal * half_spans))
    unit_normal = normal * half_spans / length
    ends = unit_normal * ((offset - normal @ midpoint) / length) + np.outer((-2, 2), (-unit_normal[1], unit_normal[0]))
    starts, ends = ends[:1], ends[1:]
    for edge_normal in (*np.eye(2), *-np.eye(2)):
        starts, ends = clip_segments(starts, ends, 1 + starts @ edge_normal, 1 + ends @ edge_normal)
    if not len(starts):
        return None
    start, end = map(complex, plane.to_screen(midpoint + half_spans * np.vstack([starts, ends])))
    context.draw_line(start, end, stroke)
    return start + 0.85 * (end - start)


def draw_sample_lines(panel: PlotPanel, context: RenderContext, surface: CostSurface, plane: ParameterPlane) -> None:
    """Draw each highlighted sample as the line of all fits that pass through it."""
    if panel.is_fit_visible or surface.user_theta is not None or panel.fit.spec.parameter_count == 2:
        for row in get_highlighted_samples(panel.store):
            if (line := surface.get_sample_line(row)) and (
                position := draw_plane_line(context, plane, *line, _HIGHLIGHT_STROKE)
            ):
                label = create_note("parameters.through", "ink", row=get_row_number(panel.regression.table, row))
                context.add_label(Padded(label, ("sample", row)), position, 1j, 12, gap=3, optional=True)


def draw_best_theta(context: RenderContext, surface: CostSurface, plane: ParameterPlane, position: complex) -> None:
    context.draw_dot(position, 5.5, "fit")
    label_direction = (
        position - complex(plane.to_screen(surface.user_theta[surface.pair])) if surface.user_theta is not None else 0
    )
    context.add_label(
        MathBox(surface.get_symbol_markup(base="hat(theta)"), "fit"), position, label_direction or 1 - 1j, 20, gap=9
    )


def draw_trajectory(context: RenderContext, positions: Positions) -> None:
    if len(positions) > 1:
        context.draw_lines(
            positions[:-1], positions[1:], Stroke("mine", 1.6) if len(positions) <= 16 else Stroke("mine", 0, 0.8)
        )
        context.add_obstacle_polyline(positions[:_DOTTED_STEP_COUNT])
        dotted = positions[:_DOTTED_STEP_COUNT]
        context.draw_dots(dotted[np.append(True, abs(np.diff(dotted)) > 3 * context.unit)], 2.4, "mine")


def draw_gradient(context: RenderContext, surface: CostSurface, plane: ParameterPlane, radius: float) -> None:
    """Draw −∇J as an arrow. Its direction is exact, and its length increases with the gradient's norm."""
    assert surface.user_theta is not None
    point = surface.user_theta[surface.pair]
    gradient = surface.quadratic_cost.compute_gradient(point)
    descent_direction = -gradient / plane.spans
    if float(surface.quadratic_cost.compute_radius(point)) / radius > 1e-4:
        # Relative to the maximum slope on the outer contour, so that the arrow is short along a flat direction.
        relative_slope = math.hypot(*gradient) / radius / math.hypot(*surface.quadratic_cost.r_factor.flat)
        position, next_position = plane.to_screen(
            np.array([point, point + descent_direction / np.hypot(*descent_direction) * plane.spans])
        ).tolist()
        direction = (next_position - position) / (
            math.hypot((next_position - position).real, (next_position - position).imag) or 1
        )
        tip = position + direction * context.unit * (18 + 58 * math.sqrt(min(relative_slope, 1)))
        context.draw_arrow(position, tip, Stroke("mine", 2.6))
        # The background keeps a contour from being mistaken for the minus sign.
        context.add_label(Padded(MathBox("-nabla J", "mine"), None, "card", (0.1, 0), 0.8), tip, direction, 18, gap=3)


def add_theta_handle(
    panel: PlotPanel, context: RenderContext, surface: CostSurface, plane: ParameterPlane, position: complex, name: str
) -> None:
    """Add a draggable handle for the user's θ at `position`."""
    assert surface.user_theta is not None
    initial_theta, point = surface.user_theta, surface.user_theta[surface.pair]
    plane_position, best_position = plane.to_screen(np.array([point, surface.best_theta[surface.pair]])).tolist()

    def drag(offset: complex) -> None:
        offset += handle.position - position
        if (
            panel.is_fit_visible
            and len(initial_theta) == 2
            and math.hypot((error := plane_position + offset - best_position).real, error.imag) < SNAP_DISTANCE
        ):
            panel.snap_to_optimum()
        else:
            set_theta_pair(panel, surface, point + plane.to_data_offset(offset), plane.spans / 600)

    def nudge(offset: complex) -> None:
        current_surface, steps = (
            CostSurface(panel.regression),
            np.array([get_float_step(span / 100) for span in plane.spans]),
        )
        if current_surface.user_theta is not None:
            set_theta_pair(
                panel,
                current_surface,
                current_surface.user_theta[current_surface.pair] + steps * (offset.real, -offset.imag),
                steps,
            )

    handle = context.add_handle(
        Handle(name, position, tr("parameters.theta-tip"), drag, nudge, panel.snap_to_optimum), "mine"
    )


def set_theta_pair(panel: PlotPanel, surface: CostSurface, point: FloatArray, resolutions: FloatArray) -> None:
    """Set the selected pair of parameters to `point`, rounded to `resolutions`. The others are unchanged."""
    displayed_theta = (
        surface.best_theta if surface.user_theta is None and panel.is_fit_visible else surface.to_displayed(panel.theta)
    ).copy()
    theta = list(panel.fit.theta if surface.user_theta is None and panel.is_fit_visible else panel.theta)
    for index, value, resolution in zip(surface.pair, point.tolist(), resolutions.tolist(), strict=True):
        if value != displayed_theta[index]:
            theta[index] = round_to_resolution(value, resolution)
            displayed_theta[index] = theta[index]
    if surface.standardised_descent:
        theta = [float(f"{value:.7g}") for value in surface.standardised_descent.to_theta(displayed_theta)]
    panel.edit_regression(drag_theta(panel.regression, theta))
