"""The data in three dimensions, for two features: the points, the fitted plane and the user's."""

from functools import partial

import numpy as np

from engine.analysis.regression_dragging import drag_y_values
from engine.analysis.regression_results import get_current_theta
from engine.document.catalog.datasets import get_column_names
from engine.fitting.fit import Fit, Vector
from engine.fitting.float_conversion import FloatArray, IndexArray
from engine.messages import Message
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import tr
from gui.panels.plot_panel import PlotPanel, create_note
from gui.panels.samples import get_highlighted_samples
from gui.plotting.camera import (
    FLOOR_CORNERS,
    Orbit,
    OrthographicProjection,
    draw_axes_3d,
    fit_projection,
    get_z_axis_margin,
    lift_points,
)
from gui.plotting.clipping import clip_polygon, clip_segments
from gui.plotting.context import Handle, RenderContext
from gui.plotting.painter import Stroke, get_tint
from gui.widgets.button_row import ButtonRow
from gui.widgets.numbers import get_float_step, round_to_resolution
from gui.widgets.typesetting.boxes import Paragraph
from gui.workspaces.regression.fitted_equation import build_fitted_equation

_MAX_POINT_COUNT = 150
_CANDIDATE_ORBITS = [Orbit(azimuth, 22) for azimuth in (30, -30, 60, -60, 120, -120, 150, -150)]
_FACING_COSINE_RANGE = (0.35, 0.8)  # |view · normal| for which both the plane and the residuals are visible.
_MESH_SIZE = 9
_MESH = np.stack(np.meshgrid(*[np.linspace(-1, 1, _MESH_SIZE)] * 2), axis=-1)
_HANDLE_POSITIONS = np.array([(-0.8, -0.8), (0.8, -0.8), (0.0, 0.8)])
_MAX_NAME_LENGTH = 16


class DataPlot3DPanel(PlotPanel):
    name = "data-space"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("data-space.title"))
        self._orbit = self._default_orbit = _CANDIDATE_ORBITS[0]
        # The box spans (−1, −1, 0) to (1, 1, `_height`). Data coordinates are `_origin + _scales * position`.
        self._origin, self._scales, self._height = np.zeros(3), np.ones(3), 2.0
        buttons = ButtonRow()
        buttons.add_button(tr("projection.oblique"), self._show_oblique_view, tr("projection.oblique-tip"))
        self._edge_on_button = buttons.add_button(
            tr("projection.edge-on"), self._show_edge_on_view, tr("data-space.edge-on-tip")
        )
        self.body.addWidget(buttons)

    def draw(self) -> None:
        super().draw()
        self._edge_on_button.setEnabled(
            self.is_fit_visible and self.fit.is_drawable and len(self.fit.spec.features) == 2
        )

    def compose(self, context: RenderContext) -> None:
        fit, highlighted, theta = self.fit, get_highlighted_samples(self.store), get_current_theta(self.regression)
        if len(fit.spec.features) != 2 or not fit.samples.count:
            context.show_message(
                create_note("data-space.two-features" if fit.samples.count else "projection.no-samples")
            )
            return
        if fit.samples.count > _MAX_POINT_COUNT:
            context.add_caption(
                create_note("data-space.sampled", shown=_MAX_POINT_COUNT, count=f"{fit.samples.count:,}"), 13
            )
        columns = get_column_names(self.regression, theme.current.language)
        if self.is_fit_visible and fit.spec.degree == 1:
            context.add_caption(build_fitted_equation(fit, columns), 16)
        sampled_rows = fit.samples.subsample_rows(_MAX_POINT_COUNT)
        limits = self.get_animated_bounds("limits", lambda: _compute_limits(_get_coordinates(fit, sampled_rows)))
        self._height = min(2.8, max(1.5, 3.4 * context.available_rect.height() / context.available_rect.width() - 1.4))
        self._scales = (limits[:, 1] - limits[:, 0]) / (2, 2, self._height)
        self._origin = limits[:, 0] + self._scales * (1, 1, 0)
        self._default_orbit = self.get_frozen_value("view", self._find_best_orbit, self.is_gesture_active)
        self._orbit = self.attach_orbit(context, self.name, self._default_orbit)
        box = np.vstack([lift_points(FLOOR_CORNERS, 0), lift_points(FLOOR_CORNERS, self._height)])
        projection = fit_projection(
            context, self._orbit.get_axes(), box, self._orbit.zoom, (get_z_axis_margin(limits[2].tolist()), 6, 14, 36)
        )
        names = [columns[column] for column in fit.spec.columns[:3]]
        axis_labels = [
            Paragraph(name if len(name) <= _MAX_NAME_LENGTH else name[: _MAX_NAME_LENGTH - 1] + "…") for name in names
        ]
        draw_axes_3d(context, projection, limits, axis_labels, self._height, 14)

        rows = np.union1d(sampled_rows, highlighted).astype(np.int64) if highlighted else sampled_rows
        points = (_get_coordinates(fit, rows) - self._origin) / self._scales
        self._draw_data(context, projection, points, theta)
        positions = projection(points)
        context.hit_targets.append((positions, lambda index: ("sample", int(rows[index]))))
        for row in highlighted:
            point = points[rows.searchsorted(row)]
            context.draw_line(
                projection.project_point(point),
                projection.project_point(point * (1, 1, 0)),
                Stroke("quiet", 0, dashed=True),
            )
            context.draw_dot(projection.project_point(point), 9, "selection")
            context.draw_dot(projection.project_point(point), 4.5, "ink")
        self._add_sample_handle(context, projection, rows, points)
        if theta and fit.spec.degree == 1:
            self._add_plane_handles(context, projection, theta)

    def _lift_to_surface(self, floor: FloatArray, theta: Vector | None) -> FloatArray:
        """Add to `floor` the z coordinates of the surface of `theta`, or of θ̂ if `theta` is None."""
        features = self._origin[:2] + self._scales[:2] * floor.reshape(-1, 2)
        heights = (self.fit.predict(list(features.T), theta) - self._origin[2]) / self._scales[2]
        return np.concatenate([floor, heights.reshape(*floor.shape[:-1], 1)], axis=-1)

    def _draw_data(
        self, context: RenderContext, projection: OrthographicProjection, points: FloatArray, theta: Vector | None
    ) -> None:
        """Paint the points behind the primary surface first, so that it dims them."""
        radius = 3.4 if len(points) <= 60 else 2.6
        if not self.is_fit_visible and not theta:
            context.draw_dots(projection(points), radius, "ink")
            return
        if self.is_fit_visible and theta:
            self._draw_surface(context, projection, self._lift_to_surface(_MESH, theta), "mine")
        primary_theta, role = (None, "fit") if self.is_fit_visible else (theta, "mine")
        mesh, surface_points = (
            self._lift_to_surface(_MESH, primary_theta),
            self._lift_to_surface(points[:, :2], primary_theta),
        )
        is_viewed_from_above = _compute_normal(mesh) @ projection.view_direction >= 0
        is_near = (points[:, 2] >= surface_points[:, 2]) == is_viewed_from_above
        for mask in (~is_near, is_near):
            if mask is is_near:
                self._draw_surface(context, projection, mesh, role)
            if "residuals" in self.regression.shown:
                stroke = Stroke("residual" if self.is_fit_visible else "mine", 1.6 if radius > 3 else 0)
                context.draw_lines(projection(surface_points[mask]), projection(points[mask]), stroke)
            context.draw_dots(projection(points[mask]), radius, "ink")

    def _draw_surface(
        self, context: RenderContext, projection: OrthographicProjection, mesh: FloatArray, role: str
    ) -> None:
        is_planar, is_user_surface = self.fit.spec.degree <= 1, role == "mine"
        if is_planar:
            strips = [mesh[(0, 0, -1, -1), (0, -1, -1, 0)]]
            starts, ends = np.vstack([mesh[::2, 0], mesh[0, ::2]]), np.vstack([mesh[::2, -1], mesh[-1, ::2]])
        else:
            strips = [np.vstack([mesh[row], mesh[row + 1, ::-1]]) for row in range(_MESH_SIZE - 1)]
            starts = np.vstack([mesh[:, :-1].reshape(-1, 3), mesh[:-1].reshape(-1, 3)])
            ends = np.vstack([mesh[:, 1:].reshape(-1, 3), mesh[1:].reshape(-1, 3)])
        fill = get_tint(role, 0.3, 0.25 if is_user_surface and self.is_fit_visible else 0.5)
        for strip in strips:
            strip = clip_polygon(strip, strip[:, 2])
            strip = clip_polygon(strip, self._height - strip[:, 2])
            context.draw_polygon(
                projection(strip), fill, Stroke(role, 1.5, dashed=is_user_surface) if is_planar else None
            )
        starts, ends = clip_segments(starts, ends, starts[:, 2], ends[:, 2])
        starts, ends = clip_segments(starts, ends, self._height - starts[:, 2], self._height - ends[:, 2])
        context.draw_lines(projection(starts), projection(ends), Stroke(role, 0, 0.35 if is_planar else 0.6))

    def _add_sample_handle(
        self, context: RenderContext, projection: OrthographicProjection, rows: IndexArray, points: FloatArray
    ) -> None:
        """Add a handle that moves the selected sample vertically. Left and Right select another sample."""
        selected_indices = [index for index, row in enumerate(rows.tolist()) if self.store.selection == ("sample", row)]
        index, z_scale = selected_indices[0] if selected_indices else 0, float(self._scales[2])
        row, start = int(rows[index]), float(self._origin[2] + z_scale * points[index, 2])

        def on_drag(offset: complex) -> None:
            value = start + z_scale * projection.unproject_offset(np.eye(3)[2:], offset)[0]
            self.store.set_selection(("sample", row))
            self.edit_regression(
                drag_y_values(self.regression, {row: round_to_resolution(value, z_scale / projection.scale)})
            )

        def on_key(offset: complex) -> None:
            self.store.set_selection(("sample", int(rows[(index + int(offset.real)) % len(rows)])))
            if offset.imag and (sample := self.fit.samples.get_sample(row)):
                step = get_float_step(z_scale / 60)
                self.edit_regression(
                    drag_y_values(self.regression, {row: sample.y - round_to_resolution(offset.imag * step, step)})
                )

        handle = Handle("sample", projection.project_point(points[index]), tr("data-space.sample-tip"), on_drag, on_key)
        if selected_indices or "sample" in context.active_handles:
            context.add_handle(handle, "ink", 4)
        else:
            context.handles.append(handle)

    def _add_plane_handles(self, context: RenderContext, projection: OrthographicProjection, theta: Vector) -> None:
        """Add handles that each change the plane's height at one point and preserve it at the others."""
        floor = _HANDLE_POSITIONS[-len(theta) :]
        features = self._origin[:2] + self._scales[:2] * floor
        design = np.column_stack([np.ones(len(floor)), features])[:, -len(theta) :]
        column_scales = abs(design).max(axis=0)
        if not np.isfinite(design / column_scales).all():
            return
        theta_per_height = np.linalg.pinv(design / column_scales).T / column_scales * self._scales[2]
        resolutions = 0.1 / projection.scale * self._scales[2] / column_scales

        def move_handle(handle_index: int, start: Vector, height: float) -> None:
            self.move_theta(
                start, dict(enumerate(zip(theta_per_height[handle_index] * height, resolutions, strict=True)))
            )

        def on_drag(handle_index: int, offset: complex) -> None:
            move_handle(handle_index, theta, projection.unproject_offset(np.eye(3)[2:], offset)[0])

        def on_key(handle_index: int, offset: complex) -> None:
            move_handle(handle_index, self.theta, 0.03 * (offset.real - offset.imag))

        for handle_index, point in enumerate(self._lift_to_surface(floor, theta)):
            callbacks = partial(on_drag, handle_index), partial(on_key, handle_index)
            context.add_handle(
                Handle(
                    f"grip{handle_index}",
                    projection.project_point(point),
                    tr("data-space.grip-tip"),
                    *callbacks,
                    self.snap_to_optimum,
                ),
                "mine",
            )

    def _find_best_orbit(self) -> Orbit:
        normal = _compute_normal(self._lift_to_surface(FLOOR_CORNERS[[[0, 1], [3, 2]]], None))
        suitable_orbits = (
            orbit
            for orbit in _CANDIDATE_ORBITS
            if _FACING_COSINE_RANGE[0] < orbit.get_axes()[2] @ normal / np.linalg.norm(normal) < _FACING_COSINE_RANGE[1]
        )
        return next(suitable_orbits, _CANDIDATE_ORBITS[0])

    def _show_oblique_view(self) -> None:
        self.animate_camera(self.name, self._orbit, self._default_orbit, None)

    @np.errstate(all="ignore")
    def _show_edge_on_view(self) -> None:
        """View along the fitted plane's level lines, so that it is a line and residuals are not foreshortened."""
        x, y, _ = np.nan_to_num(_compute_normal(self._lift_to_surface(_MESH, None)))
        orbit = Orbit(np.degrees(np.arctan2(-y, -x)), 0)
        self.animate_camera(self.name, self._orbit, orbit, orbit)


def _get_coordinates(fit: Fit, rows: IndexArray) -> FloatArray:
    points = fit.samples.get_batch(rows)
    return np.column_stack([*points.features, points.y])


def _compute_limits(points: FloatArray) -> FloatArray:
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.where(high - low > 1e-12 * abs(high), (high - low) * (0.06, 0.06, 0.15), np.maximum(0.1 * abs(high), 1))
    return np.column_stack([low - margin, high + margin])


def _compute_normal(mesh: FloatArray) -> FloatArray:
    """Return the upward normal of the mean tilt of `mesh`."""
    heights = mesh[..., 2]
    return np.array([(heights[:, 0] - heights[:, -1]).mean(), (heights[0] - heights[-1]).mean(), 2])
