"""The content of a scatter plot in data units, and how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QRegion

from engine.fitting.float_conversion import FloatArray, IndexArray
from gui.core import theme
from gui.core.theme import px
from gui.plotting.chart import Chart
from gui.plotting.cloud import PointCloud, draw_points, get_point_radius
from gui.plotting.painter import ClippingPainter, Stroke, create_polygon

_MAX_FILLED_AREA_RATIO = 2.0  # Residual squares that cover the plot more often than this are outlined, not filled.
_STRIP_EDGES = np.linspace(0, 1, 9)
_MAX_EXACT_POINT_COUNT = 30  # More points are drawn from a sprite, at whole pixels.
_MAX_MARKER_RADIUS = 22  # reached by the halo of a handle that is clamped to the edge


class Curve(NamedTuple):
    x: FloatArray
    y: FloatArray
    colour: str
    dashed: bool = False


class Residuals(NamedTuple):
    """Bars from `y` to `fitted`, with their squares to the right (`side` 1), to the left (−1) or omitted (0)."""

    x: FloatArray
    y: FloatArray
    fitted: FloatArray
    colour: str
    side: int = 0


@dataclass(frozen=True)
class ScatterFigure:
    """`rows` identifies the points at `x` and `y`. `count` also includes the points of `cloud`."""

    rows: IndexArray = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    x: FloatArray = field(default_factory=lambda: np.empty(0))
    y: FloatArray = field(default_factory=lambda: np.empty(0))
    weights: FloatArray | None = None
    count: int = 0
    cloud: PointCloud | None = None
    curves: Sequence[Curve] = ()
    residuals: Sequence[Residuals] = ()
    highlighted_points: Sequence[tuple[float, float]] = ()
    handles: Sequence[tuple[float, float]] = ()
    highlighted_handle: int | None = None


def draw_figure(context: ClippingPainter, figure: ScatterFigure, chart: Chart) -> None:
    """Draw everything except the cloud and the handles' rings."""
    painter, halo_colour = context.painter, theme.get_colour("selection")
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for residuals in figure.residuals:
        _draw_residuals(context, residuals, chart)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for curve in figure.curves:
        x, y = chart.to_pixels(curve.x, curve.y)
        context.set_stroke(Stroke(curve.colour, 2.4 if curve.dashed else 2.8, dashed=curve.dashed))
        if len(x) == 2:  # Qt's fast path
            painter.drawLine(QLineF(x[0], y[0], x[1], y[1]))
        else:
            painter.drawPolyline(create_polygon(x + 1j * y.clip(-chart.rect.height(), 2 * chart.rect.bottom())))

    radius, weights = get_point_radius(figure.count), figure.weights
    x, y = chart.to_pixels(figure.x, figure.y)
    if weights is not None and len(weights):
        draw_points(painter, x, y, radius * np.clip(np.sqrt(weights / np.median(weights)), 0.45, 1.7))
    elif len(x) > _MAX_EXACT_POINT_COUNT:
        context.draw_dots(x + 1j * y, radius / context.unit, "ink")
    else:
        draw_points(painter, x, y, radius)
    x, y = chart.to_pixels(*np.reshape(figure.highlighted_points, (-1, 2)).T)
    for centre in (x + 1j * y).tolist():
        context.fill_circle(centre, max(radius, px(4)) + px(6), halo_colour)
    draw_points(painter, x, y, max(radius, px(4)))
    if figure.highlighted_handle is not None and figure.highlighted_handle < len(figure.handles):
        context.fill_circle(get_handle_positions(figure, chart)[figure.highlighted_handle], px(13), halo_colour)


def get_dirty_region(figure: ScatterFigure, chart: Chart) -> QRegion:
    """Return a few vertical strips that cover `figure`, except for its cloud."""
    edges = (chart.rect.left() + chart.rect.width() * _STRIP_EDGES).round()
    markers = np.reshape([*figure.highlighted_points, *figure.handles], (-1, 2)).T
    x, y = chart.to_pixels(np.append(figure.x, markers[0]), np.append(figure.y, markers[1]))
    y = y.clip(chart.rect.top(), chart.rect.bottom())
    boxes = [(x, x, y, y)]  # left, right, top, bottom
    for residuals in figure.residuals:
        left, top, length, x = _get_squares(residuals, chart)
        boxes.append((left, left + length, top, top + length) if residuals.side else (x, x, top, top + length))
    for curve in figure.curves:
        x, y = chart.to_pixels(curve.x, curve.y)
        x, y = (edges, np.interp(edges, x, y)) if len(x) == 2 else (x, y)
        boxes.append((x[:-1], x[1:], np.minimum(y[:-1], y[1:]), np.maximum(y[:-1], y[1:])))
    left, right, top, bottom = np.concatenate(boxes, axis=1)
    margin = px(_MAX_MARKER_RADIUS)
    overlaps = (left - margin <= edges[1:, None]) & (right + margin >= edges[:-1, None])
    tops = np.where(overlaps, top, np.inf).min(axis=1, initial=np.inf) - margin
    bottoms = np.where(overlaps, bottom, -np.inf).max(axis=1, initial=-np.inf) + margin
    region = QRegion()
    for start, end, high, low in zip(edges.tolist(), edges[1:].tolist(), tops.tolist(), bottoms.tolist(), strict=False):
        if high < low:
            region |= QRegion(QRectF(start - 1, high, end - start + 2, low - high).toAlignedRect())
    return region & QRegion(chart.rect.adjusted(0, -px(3), 0, px(3)).toAlignedRect())


def get_handle_positions(figure: ScatterFigure, chart: Chart) -> list[complex]:
    """A handle above or below the chart is clamped to the edge, so that it can still be dragged."""
    if not figure.handles:
        return []
    x, y = chart.to_pixels(*np.reshape(figure.handles, (-1, 2)).T)
    return list((x + 1j * y.clip(chart.rect.top() + px(8), chart.rect.bottom() - px(8))).tolist())


def _get_squares(residuals: Residuals, chart: Chart) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Return each square's left, top and side length, and its bar's x, in pixels."""
    x, (y, fitted) = chart.to_pixels(residuals.x, np.array([residuals.y, residuals.fitted]))
    length = np.abs(y - fitted)
    return x - length * (residuals.side < 0), np.minimum(y, fitted), length, x


def _draw_residuals(context: ClippingPainter, residuals: Residuals, chart: Chart) -> None:
    left, top, length, x = _get_squares(residuals, chart)
    count = len(x)
    if residuals.side and count:
        area = chart.rect.width() * chart.rect.height()
        if np.minimum(length * length, area).sum() < _MAX_FILLED_AREA_RATIO * area:
            context.set_fill(theme.get_colour(residuals.colour, 0.15 if count <= 20 else 0.09))
        else:
            context.set_stroke(Stroke(residuals.colour, alpha=0.45))
            context.painter.setBrush(Qt.BrushStyle.NoBrush)
        context.draw_rects(np.column_stack([left, top, length, length]))
    width = px(2.2) if count <= 20 else px(1.2)
    context.set_fill(theme.get_colour(residuals.colour, 1 if count <= 60 else 0.7))
    context.draw_rects(np.column_stack([np.round(x - width / 2), top, np.full(count, width), length]))
