"""J as a translucent surface above the parameter plane."""

import numpy as np

from engine.fitting.float_conversion import FloatArray
from engine.geometry.contours import QuadraticCost
from gui.core import theme
from gui.panels.parameters.cost_surface import CostSurface
from gui.panels.parameters.markers import (
    ParameterPlane,
    add_theta_handle,
    draw_best_theta,
    draw_gradient,
    draw_sample_lines,
    draw_trajectory,
)
from gui.panels.plot_panel import PlotPanel
from gui.plotting.camera import (
    FLOOR_CORNERS,
    Orbit,
    OrthographicProjection,
    draw_axes_3d,
    fit_projection,
    get_z_axis_margin,
    lift_points,
)
from gui.plotting.clipping import Positions, approximate_convex_hull
from gui.plotting.context import RenderContext
from gui.plotting.painter import Stroke
from gui.widgets.typesetting.boxes import MathBox

SURFACE_CAMERA_KEY = "bowl"
_SURFACE_HEIGHT = 1.45  # of the outermost contour, above a base plane of width 2
_VALLEY_HALF_LENGTH = 0.65  # of a rank-deficient surface; fits the base plane in any orientation
_MERIDIAN_FRACTIONS = np.linspace(0, 1, 11)[:, None]
_PLANE_BASIS = np.eye(3)[:2]


def draw_surface(panel: PlotPanel, context: RenderContext, surface: CostSurface) -> None:
    radius = (
        surface.radius
        if surface.initial_point is None
        else max(surface.radius, 1.05 * float(surface.quadratic_cost.compute_radius(surface.initial_point)))
    )
    bounds = panel.get_animated_bounds(
        SURFACE_CAMERA_KEY + surface.range_key,
        lambda: np.append(surface.compute_bounds(radius), surface.quadratic_cost.minimum + radius * radius / 2),
    )
    limits, radius, max_cost = bounds[:4].reshape(2, 2), float(bounds[4]), bounds[5]
    midpoint, half_spans = limits.mean(axis=1), (limits[:, 1] - limits[:, 0]) / 2
    quadratic, z_scale = surface.quadratic_cost.rescale_axes(midpoint, half_spans), _SURFACE_HEIGHT / max_cost
    orbit = panel.attach_orbit(
        context,
        SURFACE_CAMERA_KEY,
        panel.get_frozen_value("view", lambda: _get_default_orbit(quadratic), panel.is_gesture_active),
        min_elevation=0,
    )
    bounding_points = np.vstack([lift_points(FLOOR_CORNERS, 0), lift_points(FLOOR_CORNERS * 0.9, _SURFACE_HEIGHT)])
    projection = fit_projection(
        context, orbit.get_axes(), bounding_points, orbit.zoom, (get_z_axis_margin((0, float(max_cost))), 8, 8, 30)
    )
    plane = ParameterPlane(
        limits,
        lambda t: (t - midpoint) / half_spans @ projection.screen_axes[:2] + projection.origin,
        lambda offset: half_spans * projection.unproject_offset(_PLANE_BASIS, offset),
    )

    def project_surface(points: FloatArray) -> Positions:
        z_axis: complex = projection.screen_axes[2]
        return np.asarray(plane.to_screen(points) + surface.quadratic_cost.compute_cost(points) * z_scale * z_axis)

    axis_labels = [*(MathBox(surface.get_symbol_markup(index)) for index in surface.pair), MathBox("J")]
    draw_axes_3d(context, projection, np.vstack([limits, (0, max_cost)]), axis_labels, _SURFACE_HEIGHT, 18)
    contours = [
        (quadratic.compute_contour(contour_radius, _VALLEY_HALF_LENGTH), float(height * z_scale))
        for contour_radius, height in surface.compute_contour_levels(radius)
        if len(quadratic.r_factor)
    ]
    for contour, _ in contours[::2]:
        context.draw_polygon(projection(lift_points(contour, 0)), None, Stroke("fit", 0, 0.3))
    draw_sample_lines(panel, context, surface, plane)
    if surface.user_theta is not None:
        draw_gradient(context, surface, plane, radius)
    if contours:
        _draw_wireframe(context, projection, quadratic, contours, z_scale)

    if len(quadratic.r_factor) == 1:
        ends = projection(
            lift_points(
                quadratic.centre + np.outer((-_VALLEY_HALF_LENGTH, _VALLEY_HALF_LENGTH), quadratic.null_direction),
                quadratic.minimum * z_scale,
            )
        )
        context.draw_line(ends[0], ends[1], Stroke("fit", 2.4))
    best = surface.best_theta[surface.pair]
    context.draw_line(complex(plane.to_screen(best)), complex(project_surface(best)), Stroke("fit", 1.2, dashed=True))
    draw_trajectory(context, project_surface(surface.trajectory))
    draw_best_theta(context, surface, plane._replace(to_screen=project_surface), complex(project_surface(best)))
    if surface.user_theta is not None:
        plane_position, position = (
            complex(plane.to_screen(surface.user_theta[surface.pair])),
            complex(project_surface(surface.user_theta[surface.pair])),
        )
        context.draw_line(plane_position, position, Stroke("mine", 1.4, dashed=True))
        add_theta_handle(panel, context, surface, plane, position, "theta")
        add_theta_handle(panel, context, surface, plane, plane_position, "foot")
        context.add_label(MathBox(surface.get_symbol_markup(), "mine"), position, -1 - 1j, 20, gap=11)


def _draw_wireframe(
    context: RenderContext,
    projection: OrthographicProjection,
    quadratic: QuadraticCost,
    contours: list[tuple[FloatArray, float]],
    z_scale: float,
) -> None:
    """Draw the surface as a wireframe, with fainter lines on its far side."""
    outer_contour = contours[0][0]
    if len(quadratic.r_factor) == 2:
        meridian_ends = (
            np.broadcast_to(quadratic.centre, outer_contour[:: len(outer_contour) // 16].shape),
            outer_contour[:: len(outer_contour) // 16],
        )
    else:
        # For a rank-deficient cost, the meridians are perpendicular to the line of minima.
        outer_contour = np.vstack(
            [np.linspace(outer_contour[0], outer_contour[3], 7), np.linspace(outer_contour[1], outer_contour[2], 7)]
        )
        meridian_ends = (
            quadratic.centre
            + np.outer((outer_contour - quadratic.centre) @ quadratic.null_direction, quadratic.null_direction),
            outer_contour,
        )
    meridians = meridian_ends[0][:, None] + _MERIDIAN_FRACTIONS * (meridian_ends[1] - meridian_ends[0])[:, None]
    meridians = np.dstack([meridians, quadratic.compute_cost(meridians) * z_scale])
    contours_3d = [lift_points(np.vstack([contour, contour[:1]]), height) for contour, height in contours]
    silhouette = approximate_convex_hull(projection(np.vstack([*contours_3d, meridians.reshape(-1, 3)])))
    context.draw_polygon(silhouette, theme.get_colour("fit", 0.2), Stroke("fit", 0, 0.8))
    context.draw_polygon(projection(contours_3d[0]), theme.get_colour("card", 0.5))

    starts = np.vstack([meridians[:, :-1].reshape(-1, 3), *(contour_3d[:-1] for contour_3d in contours_3d[1:])])
    ends = np.vstack([meridians[:, 1:].reshape(-1, 3), *(contour_3d[1:] for contour_3d in contours_3d[1:])])
    is_near = (
        quadratic.compute_gradient((starts + ends)[:, :2] / 2) @ projection.view_direction[:2] * z_scale
        > projection.view_direction[2]
    )
    screen_starts, screen_ends = projection(starts), projection(ends)
    for mask, alpha in ((~is_near, 0.25), (is_near, 0.6)):
        context.draw_lines(screen_starts[mask], screen_ends[mask], Stroke("fit", 0, alpha))
    context.draw_polyline(projection(contours_3d[0]), Stroke("fit", 0))


def _get_default_orbit(quadratic: QuadraticCost) -> Orbit:
    """View an ellipse along its minor axis, and a rank-deficient surface along its line of minima."""
    has_negative_slope = quadratic.r_factor[:, 0] @ quadratic.r_factor[:, 1] > 0
    return Orbit(-20 if has_negative_slope == (len(quadratic.r_factor) == 2) else 20, 27)
