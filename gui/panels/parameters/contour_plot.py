"""The exact contours of J, or its parabola if the model has one parameter."""

import math

import numpy as np

from engine.analysis.regression_results import get_descent_path
from engine.fitting.float_conversion import compute_column_norms
from engine.numerals import format_number
from gui.core.theme import tr
from gui.panels.parameters.cost_surface import CostSurface
from gui.panels.parameters.markers import (
    ParameterPlane,
    add_theta_handle,
    draw_best_theta,
    draw_gradient,
    draw_plane_line,
    draw_sample_lines,
    draw_trajectory,
    set_theta_pair,
)
from gui.panels.plot_panel import SNAP_DISTANCE, PlotPanel, create_note
from gui.plotting.chart import are_limits_valid
from gui.plotting.context import Handle, RenderContext
from gui.plotting.painter import Stroke, get_tint
from gui.widgets.numbers import get_float_step
from gui.widgets.typesetting.boxes import MathBox, NumberBox

_MAX_EQUAL_SCALE_RATIO = 2.5  # Up to this ratio of spans the axes share a scale, so −∇J looks normal to contours.
_MAX_UNDISTORTED_RATIO = 10  # Above this ratio of spans a caption warns of the distortion.


def draw_contours(panel: PlotPanel, context: RenderContext, surface: CostSurface) -> None:
    bounds = panel.get_animated_bounds(surface.range_key, lambda: surface.compute_bounds(surface.radius))
    default_limits, radius = bounds[:4].reshape(2, 2), float(bounds[4])
    saved_ranges = panel.get_saved_ranges(surface.range_key)
    limits = default_limits if saved_ranges is None else np.array(saved_ranges)
    spans = limits[:, 1] - limits[:, 0]
    if surface.user_theta is not None and panel.is_fit_visible and spans.max() > _MAX_UNDISTORTED_RATIO * spans.min():
        context.add_caption(create_note("parameters.unequal-axes"), 13, above=True)
    chart = panel.create_chart(
        context,
        surface.range_key,
        default_limits,
        equal_scales=bool(spans.max() < _MAX_EQUAL_SCALE_RATIO * spans.min()),
    )
    plane = ParameterPlane(chart.limits, chart, chart.to_data_offset)
    if surface.user_theta is None:
        context.on_click = lambda position: set_theta_pair(panel, surface, chart.to_data(position), chart.spans / 200)
    midpoint, half_spans = chart.limits.mean(axis=1), chart.spans / 2
    if saved_ranges is not None:
        radius = max(
            radius * float((spans / (default_limits[:, 1] - default_limits[:, 0])).min()),
            1.2 * float(surface.quadratic_cost.compute_radius(midpoint)),
        )

    contours, quadratic = [], surface.quadratic_cost.rescale_axes(midpoint, half_spans)
    if panel.is_fit_visible and len(quadratic.r_factor):
        max_extent = 3 + math.hypot(*quadratic.centre)
        contours = [
            (chart(midpoint + half_spans * quadratic.compute_contour(contour_radius, max_extent)), cost)
            for contour_radius, cost in surface.compute_contour_levels(radius)
        ]
    for level, (contour, _) in enumerate(contours):
        context.draw_polygon(contour, get_tint("fit", 0.035 + 0.04 * level))
    chart.draw_axes(context, *(MathBox(surface.get_symbol_markup(index)) for index in surface.pair))
    for level, (contour, _) in enumerate(contours):
        context.draw_polygon(contour, None, Stroke("fit", 0, 0.5 + 0.1 * level))

    draw_sample_lines(panel, context, surface, plane)
    if contours and len(quadratic.r_factor) == 1:
        normal = surface.quadratic_cost.r_factor[0]
        draw_plane_line(context, plane, normal, float(normal @ surface.quadratic_cost.centre), Stroke("fit", 2.4))
    draw_trajectory(context, chart(surface.trajectory))
    if surface.user_theta is not None:
        draw_gradient(context, surface, plane, radius)
    if panel.is_fit_visible:
        draw_best_theta(context, surface, plane, complex(chart(surface.best_theta[surface.pair])))
    if surface.user_theta is not None:
        position = complex(chart(surface.user_theta[surface.pair]))
        add_theta_handle(panel, context, surface, plane, position, "theta")
        context.add_label(
            MathBox(surface.get_symbol_markup(), "mine"),
            position,
            position - complex(chart(surface.quadratic_cost.centre)) or -1,
            20,
            gap=11,
        )
    if chart.rect.width() > 400 * context.unit and len(quadratic.r_factor) == 2:
        for contour, cost in contours[:-1]:
            position = contour[contour.real.argmax()]
            context.add_label(NumberBox(format_number(cost, 12), "fit"), position, 1, 12, gap=2, optional=True)


def draw_parabola(panel: PlotPanel, context: RenderContext, surface: CostSurface) -> None:
    fit = panel.fit
    column_norm = float(compute_column_norms(surface.reduced.r_factor[:, 0]))
    best_theta, min_cost, y_norm = (
        surface.best_theta[0],
        fit.residual_norm**2 / 2,
        float(compute_column_norms(fit.augmented_r_factor[:, -1])) or 1.0,
    )

    def get_curve_points(values: np.ndarray) -> np.ndarray:
        return np.stack([values, min_cost + (column_norm * (values - best_theta)) ** 2 / 2], axis=-1)

    centre, half_span = best_theta if panel.is_fit_visible else 0, 1.3 * y_norm / (column_norm or y_norm)
    limits = panel.get_animated_bounds(
        "parabola", lambda: np.array([[centre - half_span, centre + half_span], [0, y_norm * y_norm]])
    )
    limits = limits if are_limits_valid(limits) else np.array([[-1.0, 1.0], [0.0, 1.0]])
    chart = panel.create_chart(context, surface.range_key, limits)
    chart.draw_axes(context, MathBox(surface.get_symbol_markup(0)), MathBox("J"))
    minimum_position = complex(chart(get_curve_points(best_theta)))
    if panel.is_fit_visible:
        context.draw_polyline(
            chart(get_curve_points(np.linspace(chart.limits[0, 0], chart.limits[0, 1], 80))), Stroke("fit", 2)
        )
        context.draw_dot(minimum_position, 5.5, "fit")
        context.add_label(MathBox(surface.get_symbol_markup(base="hat(theta)"), "fit"), minimum_position, 1j, 20, gap=9)
    if "descent" in panel.regression.shown and (path := get_descent_path(panel.regression)):
        draw_trajectory(context, chart(get_curve_points(path.working_thetas[:200, 0])))
    theta, deviation = (
        panel.theta,
        float(surface.standardised_descent.deviations[0]) if surface.standardised_descent else 1.0,
    )
    span = float(chart.spans[0]) / deviation
    if surface.user_theta is None:
        context.on_click = lambda position: panel.move_theta(
            (0,), {0: (chart.to_data(position)[0] / deviation, span / 200)}
        )
        return
    position = complex(chart(get_curve_points(surface.user_theta[0])))

    def drag(offset: complex) -> None:
        if panel.is_fit_visible and abs((position + offset - minimum_position).real) < SNAP_DISTANCE / 2:
            panel.snap_to_optimum()
        else:
            panel.move_theta(theta, {0: (chart.to_data_offset(offset)[0] / deviation, span / 600)})

    def nudge(offset: complex) -> None:
        panel.move_theta(panel.theta, {0: ((offset.real - offset.imag) * get_float_step(span / 100), span / 100)})

    context.add_handle(
        Handle("theta", position, tr("parameters.theta-tip"), drag, nudge, panel.snap_to_optimum), "mine"
    )
    context.add_label(MathBox(surface.get_symbol_markup(), "mine"), position, -1j, 20, gap=11)
