"""Paints the projection in three depth layers: behind, in and in front of the plane."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from engine.fitting.float_conversion import FloatArray
from engine.numerals import format_number
from gui.plotting.camera import OrthographicProjection
from gui.plotting.context import RenderContext
from gui.plotting.painter import Stroke, get_tint
from gui.widgets.typesetting.boxes import MathBox, NumberBox
from gui.widgets.typesetting.layout import Box
from gui.workspaces.regression.projection.geometry import FigureGeometry, ScaledColumn

ORIGIN = np.zeros(3)
HIGHLIGHT_STROKE = Stroke("selection", 9, 0.85)
_GRID_CELL_COUNT = 7  # Along the longer edge of the plane.


class ProjectionFigure:
    """Collects drawing calls in the projection's coordinates. `paint` runs them in depth order."""

    def __init__(
        self, context: RenderContext, camera_projection: OrthographicProjection, geometry: FigureGeometry
    ) -> None:
        self.context, self.camera_projection, self.geometry, self.projection = (
            context,
            camera_projection,
            geometry,
            geometry.projection,
        )
        self._near_side = 1 if camera_projection.view_direction[2] >= 0 else -1
        self._back_layer: list[Callable[[], None]] = []
        self._plane_layer: list[Callable[[], None]] = []
        self._front_layer: list[Callable[[], None]] = []

    def add_line(self, start: FloatArray, end: FloatArray, stroke: Stroke, *, is_arrow: bool = False) -> None:
        """Add a line from `start` to `end`, split where it intersects the plane."""
        first, last = (float(point[2]) / self.geometry.size * self._near_side for point in (start, end))
        first, last = (0 if abs(depth) < 1e-9 else depth for depth in (first, last))
        if first * last < 0:
            intersection = (start + (end - start) * (first / (first - last))) * (1, 1, 0)
            self.add_line(start, intersection, stroke)
            self.add_line(intersection, end, stroke, is_arrow=is_arrow)
            return
        layer = self._back_layer if first + last < 0 else self._front_layer if first + last > 0 else self._plane_layer
        draw = self.context.draw_arrow if is_arrow else self.context.draw_line
        layer.append(
            partial(
                draw, self.camera_projection.project_point(start), self.camera_projection.project_point(end), stroke
            )
        )

    def add_tip_label(self, box: Box, start: FloatArray, end: FloatArray, size: float = 21) -> None:
        """Label an arrow beyond its tip."""
        tip = self.camera_projection.project_point(end)
        self.context.add_label(box, tip, tip - self.camera_projection.project_point(start), size, gap=4)

    def add_side_label(
        self,
        box: Box,
        start: FloatArray,
        end: FloatArray,
        size: float,
        *,
        inside: FloatArray = ORIGIN,
        optional: bool = False,
    ) -> None:
        """Label a line beside its middle, on the side away from the point `inside`."""
        first, last = self.camera_projection.project_point(start), self.camera_projection.project_point(end)
        side, midpoint = (last - first) * 1j, (first + last) / 2
        is_outward = ((midpoint - self.camera_projection.project_point(inside)) * side.conjugate()).real >= 0
        self.context.add_label(box, midpoint, side if is_outward else -side, size, gap=4, optional=optional)

    def add_vectors(self, *, shows_fitted: bool, shows_residual: bool, is_minimal: bool) -> None:
        """Add y, and optionally ŷ and r. `is_minimal` thins r and omits the columns, to expose r's components."""
        columns = [] if is_minimal else self.geometry.columns
        projection, mean_markup = self.projection, " - macron(y)" * self.projection.is_centred
        for column in columns:
            self.add_line(ORIGIN, column.tip, Stroke("design", 2.6), is_arrow=True)
        if shows_fitted and projection.y[2]:
            # The shaded triangle shows that y is outside the plane.
            triangle = self.camera_projection([ORIGIN, projection.fitted, projection.y])
            layer = self._back_layer if self._get_y_layer() is self._back_layer else self._plane_layer
            layer.insert(0, partial(self.context.draw_polygon, triangle, get_tint("residual", 0.16, 0.6)))
        if shows_fitted:
            self.add_line(ORIGIN, projection.fitted, Stroke("fit", 3), is_arrow=True)
        self.add_line(ORIGIN, projection.y, Stroke("ink", 3), is_arrow=True)
        if shows_fitted and shows_residual and projection.y[2]:
            self.add_side_label(MathBox("r", "residual"), projection.fitted, projection.y, 21, optional=is_minimal)
        tip = self.camera_projection.project_point(projection.y)
        self.context.add_label(
            MathBox("y" + mean_markup),
            tip,
            tip - self.camera_projection.project_point(projection.fitted / 2),
            21,
            gap=8,
        )
        if shows_fitted:
            self.add_tip_label(
                MathBox("hat(y)" + mean_markup, "fit"), projection.residual + projection.fitted * 0.8, projection.fitted
            )
        if shows_fitted and shows_residual and projection.y[2]:
            self._add_right_angle_mark()
            self.add_line(projection.fitted, projection.y, Stroke("residual", 1.6 if is_minimal else 3), is_arrow=True)
        for column in columns:
            self.add_tip_label(self._build_column_label(column), ORIGIN, column.tip, 19 if column.scale == 1 else 16)

    def add_angle_mark(self, vertex: FloatArray, first: FloatArray, second: FloatArray, box: Box, role: str) -> None:
        """Mark the angle at `vertex` between the directions to `first` and `second`."""
        directions = [point - vertex for point in (first, second)]
        lengths = [math.hypot(*direction) for direction in directions]
        radius = min(30 * self.context.unit / self.camera_projection.scale, 0.6 * min(lengths))
        if radius * self.camera_projection.scale > 5:
            arc_directions = _ARC_WEIGHTS @ np.array(
                [direction / length for direction, length in zip(directions, lengths, strict=True)]
            )
            arc = self.camera_projection(
                vertex + arc_directions * (radius / np.linalg.norm(arc_directions, axis=1))[:, None]
            )
            self._get_y_layer().append(partial(self.context.draw_polyline, arc, Stroke(role, 1.4)))
            self.context.add_label(
                box, arc[4], arc[4] - self.camera_projection.project_point(vertex), 15, gap=3, optional=True
            )

    def add_sample_axes(self) -> None:
        """Add the three sample axes, and guide lines to the coordinates of y."""
        axes = self.projection.axes
        components = axes * (axes @ self.projection.y)[:, None]
        foot, guide_stroke = components[0] + components[1], Stroke("quiet", 0, 0.9, dashed=True)
        for start, end in (
            (self.projection.y, foot),
            (foot, components[0]),
            (foot, components[1]),
            (self.projection.y, components[2]),
        ):
            self.add_line(start, end, guide_stroke)
        for index, (low, high) in enumerate(self.geometry.sample_axes):
            self.add_line(low, high, Stroke("quiet", 1.2), is_arrow=True)
            self.add_tip_label(MathBox(f"y_{index + 1}", "quiet"), low, high, 16)
        for axis, component in zip(axes, components, strict=True):
            position, text = (
                self.camera_projection.project_point(component),
                format_number(round(axis @ component / self.geometry.size, 12) * self.geometry.size, 3),
            )
            self._front_layer.append(partial(self.context.draw_dot, position, 2.2, "quiet"))
            self.context.add_label(
                NumberBox(text, "quiet"),
                position,
                position - self.camera_projection.project_point(self.projection.y),
                14,
                gap=4,
                optional=True,
            )

    def add_component_path(
        self, start: FloatArray, rows: list[int], highlighted_rows: list[int], role: str, symbol: str
    ) -> None:
        """Add the path from `start` to y as one segment per sample axis, matching the data plot's residuals."""
        axes = self.projection.axes
        corners = np.cumsum([start, *(axes * (axes @ (self.projection.y - start))[:, None])], axis=0)
        for index, row in enumerate(rows):
            endpoints = corners[index], corners[index + 1]
            if row in highlighted_rows:
                self.add_line(*endpoints, HIGHLIGHT_STROKE)
            self.add_line(*endpoints, Stroke(role, 3.2))
            if symbol and math.dist(*endpoints) > 1e-9 * self.geometry.size:
                inside = (start + self.projection.y) / 2 if index != 1 else self.projection.y / 2
                self.add_side_label(MathBox(f"{symbol}_{index + 1}", role), *endpoints, 17, inside=inside)
        self.context.hit_targets.append(
            (self.camera_projection((corners[:-1] + corners[1:]) / 2), lambda index: ("sample", rows[index]))
        )

    def paint(self, plane_corners: FloatArray) -> None:
        for draw in self._back_layer:
            draw()
        self._draw_column_space(plane_corners)
        for draw in (*self._plane_layer, *self._front_layer):
            draw()
        self.context.draw_dot(self.camera_projection.origin, 2.6, "ink")

    def _draw_column_space(self, plane_corners: FloatArray) -> None:
        context, corners = self.context, self.camera_projection(plane_corners)
        if self.projection.dimension == 2:
            context.draw_polygon(
                corners,
                get_tint("design", 0.24, 0.55) if self._back_layer else get_tint("design", 0.13),
                Stroke("design", 0, 0.55),
            )
            sides = plane_corners[1] - plane_corners[0], plane_corners[3] - plane_corners[0]
            cell_size = max(math.hypot(*side) for side in sides) / _GRID_CELL_COUNT
            for side, other in (sides, sides[::-1]):
                length = math.hypot(*side)
                # Anchor the grid at the origin, so that it does not move when the plane grows.
                fractions = np.arange(-(plane_corners[0] @ (side / length)) % cell_size, length, cell_size) / length
                starts = self.camera_projection(plane_corners[0] + fractions[:, None] * side)
                context.draw_lines(
                    starts, starts + other @ self.camera_projection.screen_axes, Stroke("design", 0, 0.2)
                )
            if abs(self.camera_projection.view_direction[2]) < 0.05:
                context.draw_line(
                    corners[corners.real.argmin()], corners[corners.real.argmax()], Stroke("design", 6, 0.25)
                )
            front = corners[(corners.imag + 0.3 * corners.real).argmax()]
            position, direction = front, corners.mean() - front
            if (
                abs(self.camera_projection.view_direction[2]) < 0.3
            ):  # The label does not fit on the foreshortened plane.
                position, direction = corners[corners.real.argmin()], 1j
        else:
            context.draw_line(corners[0], corners[1], Stroke("design", 9, 0.2))
            if not self.projection.dimension:
                context.draw_dot(self.camera_projection.origin, 9, "design", 0.3)
            position, direction = corners[0] + 0.1 * (corners[1] - corners[0]), 1j
        markup = '"col"(X - macron(X))' if self.projection.is_centred else '"col"(X)'
        context.add_label(MathBox(markup, "design"), position, direction, 17, gap=8)

    def _add_right_angle_mark(self) -> None:
        projection = self.projection
        if not projection.dimension:
            return
        length = math.hypot(*projection.fitted)
        direction = -projection.fitted / length if length > 1e-9 * self.geometry.size else np.array([1.0, 0, 0])
        side = min(13 * self.context.unit / self.camera_projection.scale, 0.6 * abs(projection.y[2]))
        up = np.array([0, 0, math.copysign(1, projection.y[2])])
        mark = self.camera_projection(projection.fitted + side * np.array([direction, direction + up, up]))
        self._get_y_layer().append(partial(self.context.draw_polyline, mark, Stroke("ink", 1.4)))

    def _get_y_layer(self) -> list[Callable[[], None]]:
        return self._back_layer if self.projection.y[2] * self._near_side < 0 else self._front_layer

    def _build_column_label(self, column: ScaledColumn) -> Box:
        symbol = format_column_symbol(self.geometry, column.index)
        if column.scale == 1:
            return MathBox(symbol, "design")
        exponent = math.floor(math.log10(column.scale) + 1e-9)
        digit = round(column.scale / 10.0**exponent)
        factor_markup = (
            f"{column.scale:g}" if abs(exponent) < 4 else f"{f'{digit} times ' * (digit > 1)}10^({exponent})"
        )
        return MathBox(f"{factor_markup} dot {f'({symbol})' if self.projection.is_centred else symbol}", "design")


_ARC_WEIGHTS = np.column_stack([np.linspace(1, 0, 9), np.linspace(0, 1, 9)])


def format_column_symbol(geometry: FigureGeometry, index: int) -> str:
    design = geometry.fit.spec
    feature, power = design.terms[index]
    if not power:
        return "bold(1)"
    symbol = "x" + f"_({feature + 1})" * (len(design.features) > 1) + f"^({power})" * (power > 1)
    return f"{symbol} - overline({symbol})" if geometry.projection.is_centred else symbol
