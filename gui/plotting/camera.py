"""An orbiting 3-D camera. It is orthographic, so equal lengths and parallel lines are preserved."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.fitting.float_conversion import FloatArray
from gui.core import theme
from gui.plotting.clipping import Positions, get_centre
from gui.plotting.context import Navigation, RenderContext
from gui.plotting.painter import Stroke, get_tint
from gui.plotting.sprites import get_tick_sprite
from gui.plotting.ticks import compute_ticks
from gui.widgets.typesetting.layout import Box

_DEGREES_PER_PIXEL = 0.45
_MIN_ZOOM, _MAX_ZOOM = 0.3, 30.0
_MIN_PROJECTED_LENGTH = 0.1  # A unit direction with a shorter projection cannot be dragged along.
FLOOR_CORNERS = np.array([(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)])


class Orbit(NamedTuple):
    """In degrees. At an azimuth of 0 the x axis points right; at an elevation of 0 the z axis has its full length."""

    azimuth: float
    elevation: float
    zoom: float = 1.0

    def get_axes(self) -> FloatArray:
        """Return the directions right, up, and toward the viewer, as rows."""
        (sin_a, cos_a), (sin_e, cos_e) = ((math.sin(angle), math.cos(angle)) for angle in map(math.radians, self[:2]))
        return np.array(
            [[cos_a, sin_a, 0], [-sin_a * sin_e, cos_a * sin_e, cos_e], [sin_a * cos_e, -cos_a * cos_e, sin_e]]
        )

    def create_navigation(self, on_change: Callable[[Orbit | None], None], min_elevation: float = -90) -> Navigation:
        """`on_change` receives the new orbit, and None for a reset."""

        def drag(offset: complex) -> None:
            offset *= _DEGREES_PER_PIXEL / theme.current.scale
            elevation = min(90, max(min_elevation, self.elevation + offset.imag))
            on_change(Orbit((self.azimuth - offset.real) % 360, elevation, self.zoom))

        def zoom(factor: float, _: complex) -> None:
            on_change(self._replace(zoom=min(_MAX_ZOOM, max(_MIN_ZOOM, self.zoom * factor))))

        return Navigation(drag, zoom, lambda: on_change(None))


@dataclass(frozen=True, eq=False)
class OrthographicProjection:
    """`screen_axes` holds the screen offset of each unit vector, and `scale` the pixels per unforeshortened unit."""

    axes: FloatArray
    screen_axes: Positions
    origin: complex
    scale: float

    def __call__(self, points: ArrayLike) -> Positions:
        positions: Positions = np.asarray(points) @ self.screen_axes + self.origin
        return positions

    def project_point(self, point: FloatArray) -> complex:
        (x, y, z), (x_axis, y_axis, z_axis) = point.tolist(), self.screen_axes.tolist()
        return complex(self.origin + x * x_axis + y * y_axis + z * z_axis)

    @property
    def view_direction(self) -> FloatArray:
        """The unit vector toward the viewer."""
        return self.axes[2, :]

    def unproject_offset(self, directions: FloatArray, offset: complex) -> FloatArray:
        """Return the least-squares coefficients of the orthonormal rows of `directions` that project to `offset`."""
        left, singular_values, right = np.linalg.svd(self.axes[:2] @ directions.T, full_matrices=False)
        components = (offset.real, -offset.imag) @ left / self.scale
        result: FloatArray = np.where(singular_values > _MIN_PROJECTED_LENGTH, components / singular_values, 0) @ right
        return result


def fit_projection(
    context: RenderContext, axes: FloatArray, points: FloatArray, zoom: float, margins: Sequence[float]
) -> OrthographicProjection:
    """Fit `points` into the available rectangle, less `margins` (left, top, right, bottom)."""
    left, top, right, bottom = (margin * context.unit for margin in margins)
    rect = context.available_rect.adjusted(left, top, -right, -bottom)
    projected = points @ axes[:2].T
    low, high = projected.min(axis=0), projected.max(axis=0)
    pixel_size = ((high - low) / (max(rect.width(), 10), max(rect.height(), 10))).max()
    scale = float(zoom / pixel_size) if pixel_size > 1e-305 else 1.0
    x, y = (low + high) / 2 * scale
    return OrthographicProjection(axes, (axes[0] - 1j * axes[1]) * scale, get_centre(rect) - complex(x, -y), scale)


def lift_points(points: FloatArray, height: float) -> FloatArray:
    """Give 2-D `points` the z coordinate `height`."""
    lifted = np.empty((len(points), 3))
    lifted[:, :2], lifted[:, 2] = points, height
    return lifted


def draw_axes_3d(
    context: RenderContext,
    projection: OrthographicProjection,
    limits: FloatArray,
    names: Sequence[Box],
    height: float,
    name_size: float,
) -> None:
    """Draw the floor [−1, 1]² and a z axis of length `height`, with ticks for the three `limits`."""
    corners, unit = projection(lift_points(FLOOR_CORNERS, 0)), context.unit
    context.draw_polygon(corners, get_tint("quiet", 0.04), Stroke("quiet", alpha=0.45))
    near_signs = np.where(projection.view_direction[:2] < 0, -1.0, 1.0)
    z_base = FLOOR_CORNERS[corners.real.argmin()]
    edges = (  # start, end, and the vector of a grid line
        ((-1, near_signs[1], 0), (1, near_signs[1], 0), (0, -2 * near_signs[1], 0)),
        ((near_signs[0], -1, 0), (near_signs[0], 1, 0), (-2 * near_signs[0], 0, 0)),
        ((*z_base, 0), (*z_base, height), (0, 0, 0)),
    )
    grid, tick_marks = [], []
    for index, ((low, high), name, edge) in enumerate(zip(limits.tolist(), names, edges, strict=True)):
        start, end, grid_vector = projection(edge).tolist()
        grid_vector -= projection.origin
        if abs(end - start) < 30 * unit:
            continue
        outward = -grid_vector / abs(grid_vector) if abs(grid_vector) > 1 else -1 if index == 2 else 1j
        anchor = (1 + 1j - outward / max(abs(outward.real), abs(outward.imag))) / 2
        for value, text in compute_ticks((low, high), abs(end - start) / ((26 if index == 2 else 36) * unit)):
            position = start + (value - low) / (high - low) * (end - start)
            grid.append((position, position + grid_vector))
            tick_marks.append((position, position + outward * 3 * unit))
            sprite, position = get_tick_sprite(text, round(12 * unit), theme.current), position + outward * 7 * unit
            rect = sprite.get_rect(position, anchor)
            overlaps = map(rect.adjusted(-3, 0, 3, 0).intersects, context.obstacle_rects)
            if context.available_rect.contains(rect) and not any(overlaps):
                context.draw_text(sprite, position, anchor)
        context.draw_line(start, end, Stroke("quiet", alpha=0.8))
        if index == 2:
            context.add_label(name, end, -1j, name_size)
        else:
            context.add_label(name, (start + end) / 2, outward, name_size, gap=22)
    for segments, alpha in ((grid, 0.16), (tick_marks, 1)):
        starts, ends = np.array(segments, dtype=complex).reshape(-1, 2).T
        context.draw_lines(starts, ends, Stroke("quiet", alpha=alpha))


def get_z_axis_margin(interval: Sequence[float]) -> float:
    """Return the width of the z axis's tick labels, in units."""
    return min(72, 14 + 6 * max((len(text) for _, text in compute_ticks((interval[0], interval[1]), 6)), default=0))
