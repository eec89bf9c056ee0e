"""Lines, polygons, arrows and dots, clipped to the available rectangle."""

import cmath
import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from shiboken6 import Shiboken

from engine.fitting.float_conversion import FloatArray
from gui.core import theme
from gui.core.theme import Appearance
from gui.plotting.clipping import Positions, clip_polygon_to_rect, clip_segments_to_rect
from gui.plotting.sprites import draw_dot_sprites, get_pixel_ratio

MAX_COORDINATE = 1e5  # pixels; QPainter is unreliable far beyond this
_MAX_EXACT_DOT_COUNT = 6  # More dots are drawn from a sprite, at whole pixels.


class Stroke(NamedTuple):
    """`width` is in units. A width of 0 is one logical pixel at any scale, which Qt draws fastest."""

    role: str
    width: float = 0
    alpha: float = 1.0
    dashed: bool = False


class ClippingPainter:
    """Lengths are multiples of `unit`. Non-finite shapes are skipped. Records the obstacles that labels must avoid."""

    def __init__(self, painter: QPainter, available_rect: QRectF, unit: float) -> None:
        self.painter, self.available_rect, self.unit = painter, available_rect, unit
        self.pixel_ratio = get_pixel_ratio(painter)
        self.obstacle_segments: list[tuple[complex, complex]] = []
        self.obstacle_rects: list[QRectF] = []

    @property
    def available_rect(self) -> QRectF:
        return self._rect

    @available_rect.setter
    def available_rect(self, rect: QRectF) -> None:
        self._rect = rect
        self._left, self._top, self._right, self._bottom = rect.left(), rect.top(), rect.right(), rect.bottom()

    def contains(self, position: complex) -> bool:
        return self._left <= position.real <= self._right and self._top <= position.imag <= self._bottom

    @contextmanager
    def clip_painter(self) -> Iterator[None]:
        self.painter.save()
        try:
            self.painter.setClipRect(self._rect, Qt.ClipOperation.IntersectClip)
            yield
        finally:
            self.painter.restore()

    def draw_line(self, start: complex, end: complex, stroke: Stroke, *, is_obstacle: bool = True) -> None:
        if not (self.contains(start) and self.contains(end)):
            starts, ends = clip_segments_to_rect(self._rect, np.array([start]), np.array([end]))
            if not len(starts):
                return
            start, end = starts[0], ends[0]
        self.set_stroke(stroke)
        self.painter.drawLine(QLineF(start.real, start.imag, end.real, end.imag))
        if is_obstacle:
            self.obstacle_segments.append((start, end))

    def draw_lines(self, starts: Positions, ends: Positions, stroke: Stroke) -> None:
        if not self._contains_all(np.concatenate([starts, ends])):
            starts, ends = clip_segments_to_rect(self._rect, starts, ends)
        if len(starts):
            segments = np.empty((len(starts), 2), dtype=np.complex128)  # the memory layout of an array of QLineF
            segments.T[:] = starts, ends
            self.set_stroke(stroke)
            self.painter.drawLines(cast(QLineF, Shiboken.wrapInstance(segments.ctypes.data, QLineF)), len(segments))

    def draw_rects(self, rects: FloatArray) -> None:
        """Draw the rows (left, top, width, height) of `rects` in one call, with the current pen and brush."""
        if len(rects := np.ascontiguousarray(rects, dtype=np.float64)):
            self.painter.drawRects(cast(QRectF, Shiboken.wrapInstance(rects.ctypes.data, QRectF)), len(rects))

    def draw_polyline(self, positions: Positions, stroke: Stroke) -> None:
        self.set_stroke(stroke)
        if self._contains_polygon(polygon := create_polygon(positions), positions):
            self.painter.drawPolyline(polygon)
        elif abs(positions).max(initial=0) < MAX_COORDINATE:
            with self.clip_painter():
                self.painter.drawPolyline(polygon)
        else:
            self.draw_lines(positions[:-1], positions[1:], stroke)

    def draw_polygon(self, vertices: Positions, fill: QColor | None, edge: Stroke | None = None) -> None:
        """The fill is not antialiased, which is much faster; `edge` covers its boundary."""
        polygon = create_polygon(vertices)
        is_inside = self._contains_polygon(polygon, vertices)
        if fill:
            self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            self.set_fill(fill)
            visible = polygon if is_inside else create_polygon(clip_polygon_to_rect(self._rect, vertices))
            self.painter.drawPolygon(visible)
            self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if edge and is_inside and not edge.width:
            self.set_stroke(edge)
            self.painter.setBrush(Qt.BrushStyle.NoBrush)
            self.painter.drawPolygon(polygon)
        elif edge:
            self.draw_lines(vertices, np.concatenate([vertices[1:], vertices[:1]]), edge)

    def draw_arrow(self, start: complex, end: complex, stroke: Stroke) -> None:
        length = math.hypot((end - start).real, (end - start).imag)
        if not 1 < length < math.inf:
            return
        head = (end - start) / length * min((5 + 2.6 * stroke.width) * self.unit, 0.7 * length)
        self.draw_line(start, end - 0.8 * head, stroke)
        if self.contains(end):
            vertices = [end, end - head * (1 + 0.42j), end - 0.82 * head, end - head * (1 - 0.42j)]
            self.set_fill(theme.get_colour(stroke.role, stroke.alpha))
            self.painter.drawPolygon([QPointF(vertex.real, vertex.imag) for vertex in vertices])
            self.obstacle_segments += [(vertices[1], end), (vertices[3], end)]

    def draw_dot(self, centre: complex, radius: float, role: str, alpha: float = 1.0) -> None:
        if self.contains(centre):
            self.fill_circle(centre, radius * self.unit, theme.get_colour(role, alpha))
            self.add_obstacle_square(centre, radius * self.unit)

    def draw_dots(self, centres: Positions, radius: float, role: str) -> None:
        visible, radius = [centre for centre in centres.tolist() if self.contains(centre)], radius * self.unit
        if self.pixel_ratio and len(visible) > _MAX_EXACT_DOT_COUNT:
            draw_dot_sprites(self.painter, self.pixel_ratio, visible, radius, theme.get_hex_colour(role))
        else:
            for centre in visible:
                self.fill_circle(centre, radius, theme.get_colour(role))

    def fill_circle(self, centre: complex, pixel_radius: float, colour: QColor) -> None:
        self.set_fill(colour)
        self.painter.drawEllipse(QPointF(centre.real, centre.imag), pixel_radius, pixel_radius)

    def add_obstacle_square(self, centre: complex, half_side: float) -> None:
        self.obstacle_rects.append(
            QRectF(centre.real - half_side, centre.imag - half_side, 2 * half_side, 2 * half_side)
        )

    def add_obstacle_polyline(self, positions: Positions) -> None:
        starts, ends = positions[:-1], positions[1:]
        if not self._contains_all(positions):
            starts, ends = clip_segments_to_rect(self._rect, starts, ends)
        self.obstacle_segments += zip(starts.tolist(), ends.tolist(), strict=True)

    def set_fill(self, colour: QColor) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(colour)

    def set_stroke(self, stroke: Stroke) -> None:
        self.painter.setPen(_create_pen(stroke, self.unit, theme.current.theme))

    def _contains_all(self, positions: Positions) -> bool:
        return self._contains_polygon(create_polygon(positions), positions)

    def _contains_polygon(self, polygon: QPolygonF, positions: Positions) -> bool:
        """`boundingRect` is fast but ignores NaN, so `positions` is checked too."""
        bounds = polygon.boundingRect().adjusted(0, 0, 1e-6, 1e-6)
        return self._rect.contains(bounds) and cmath.isfinite(positions.sum())


def get_tint(role: str, strength: float, alpha: float = 1.0) -> QColor:
    """Return a pale shade of `role`. The colour is shared: copy it before changing it."""
    return _create_tint(role, strength, alpha, theme.current)


def create_polygon(positions: Positions) -> QPolygonF:
    polygon = QPolygonF()
    if count := len(positions):
        polygon.resize(count)
        coordinates = positions.astype(np.complex128, copy=False).tobytes()  # the memory layout of QPointF
        ctypes.memmove(Shiboken.getCppPointer(polygon.data())[0], coordinates, 16 * count)
    return polygon


@lru_cache(maxsize=64)
def _create_tint(role: str, strength: float, alpha: float, _: Appearance) -> QColor:
    tint = theme.blend_with_card(role, strength)
    tint.setAlphaF(alpha)
    return tint


@lru_cache(maxsize=256)
def _create_pen(stroke: Stroke, unit: float, theme_name: str) -> QPen:
    """The pen is not cosmetic, so it scales with the device pixel ratio. Flat caps take Qt's fast path."""
    pen = QPen(theme.get_colour(stroke.role, stroke.alpha), stroke.width * unit or 1)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if stroke.dashed:
        dash_scale = unit * max(1, stroke.width / 1.7) / pen.widthF()
        pen.setDashPattern([5 * dash_scale, 3.5 * dash_scale])
    return pen
