"""The axes and grid of every 2-D plot, and the mapping between data and screen coordinates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from engine.fitting.float_conversion import FloatArray
from gui.core import theme
from gui.plotting.clipping import Positions
from gui.plotting.context import RenderContext
from gui.plotting.painter import MAX_COORDINATE, Stroke
from gui.plotting.sprites import get_tick_sprite
from gui.plotting.ticks import Ticks, compute_ticks
from gui.widgets.typesetting.layout import Box

type Range = tuple[float, float]
type Ranges = tuple[Range, Range]
type Limits = FloatArray  # `Ranges` as an array: [[left, right], [bottom, top]]
_TICK_FONT_SIZE, _DIGIT_WIDTH = 13, 6.6


@dataclass(frozen=True)
class Chart:
    """Maps with numpy in double precision: a `QTransform` cannot be inverted for very large or small ranges."""

    rect: QRectF
    x_range: Range
    y_range: Range
    x_ticks: Ticks
    y_ticks: Ticks

    def __call__(self, points: ArrayLike) -> Positions:
        """Map `points`, whose last axis holds x and y, to screen positions."""
        positions: Positions = (np.asarray(points) - self.limits[:, 0]) / self.spans @ self._axis_vectors + self._origin
        return positions

    @cached_property
    def limits(self) -> Limits:
        return np.array([self.x_range, self.y_range], dtype=float)

    @cached_property
    def spans(self) -> FloatArray:
        return self.limits[:, 1] - self.limits[:, 0]

    @cached_property
    def pixel_size(self) -> tuple[float, float]:
        """The width and height of a pixel in data units."""
        width, height = self.spans.tolist()
        return width / max(self.rect.width(), 1), height / max(self.rect.height(), 1)

    @cached_property
    def _axis_vectors(self) -> Positions:
        return np.array([self.rect.width(), -1j * self.rect.height()])

    @cached_property
    def _origin(self) -> complex:
        return complex(self.rect.left(), self.rect.bottom())

    @np.errstate(all="ignore")
    def to_pixels(self, x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Map separate coordinates to the screen, clamped to values that `QPainter` can draw."""
        width, height = self.pixel_size
        left, top = self.rect.left() + (x - self.x_range[0]) / width, self.rect.top() + (self.y_range[1] - y) / height
        limit = MAX_COORDINATE
        return np.fmin(np.fmax(left, -limit), limit), np.fmin(np.fmax(top, -limit), limit)

    def to_data_offset(self, offset: complex) -> FloatArray:
        return np.array([offset.real * self.pixel_size[0], -offset.imag * self.pixel_size[1]])

    def to_data(self, position: complex) -> FloatArray:
        return self.limits[:, 0] + self.to_data_offset(position - self._origin)

    def draw_axes(self, context: RenderContext, *names: Box, name_size: float = 18) -> None:
        """`names` is empty, or holds the names of the x and y axes."""
        rect, gap, font_size = self.rect, 4 * context.unit, round(_TICK_FONT_SIZE * context.unit)
        (left, bottom), (x_span, y_span) = self.limits[:, 0].tolist(), self.spans.tolist()
        x0, y0, x1, y1 = rect.left() + 0.5, rect.bottom() - 0.5, rect.right() - 0.5, rect.top() + 0.5
        grid = []
        for value, text in self.x_ticks:
            x = x0 + round((value - left) / x_span * (x1 - x0))
            grid.append((complex(x, y0), complex(x, y1)))
            sprite = get_tick_sprite(text, font_size, theme.current)
            if sprite.width / 2 <= min(x, x1 + gap - x):
                context.draw_text(sprite, complex(x, y0 + gap), 0.5)
        for value, text in self.y_ticks:
            y = y0 + round((value - bottom) / y_span * (y1 - y0))
            grid.append((complex(x0, y), complex(x1, y)))
            context.draw_text(get_tick_sprite(text, font_size, theme.current), complex(x0 - gap, y), 1 + 0.5j)
        starts, ends = np.array(grid, dtype=complex).reshape(-1, 2).T
        # At a pixel ratio of 1 these lines cover whole pixels, so antialiasing would only cost time.
        context.painter.setRenderHint(QPainter.RenderHint.Antialiasing, context.pixel_ratio != 1)
        context.draw_lines(starts, ends, Stroke("quiet", alpha=0.13))
        for end in (complex(x1, y0), complex(x0, y1)):
            context.draw_line(complex(x0, y0), end, Stroke("quiet", alpha=0.7), is_obstacle=False)
        context.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if names:
            context.draw_text(context.layout_text(names[0], name_size), complex(x1 - gap, y0 - gap), 1 + 1j)
            context.draw_text(context.layout_text(names[1], name_size), complex(x0 + 1.5 * gap, y1), 0)


def are_limits_valid(limits: Limits | Ranges) -> bool:
    """Return whether floating point can distinguish the pixels within `limits`."""
    ranges: list[list[float]] = np.asarray(limits).tolist()
    return all(max(1e-13 * abs(low), 1e-13 * abs(high), 1e-300) < high - low < 1e302 for low, high in ranges)


def layout_chart(
    bounds: QRectF,
    unit: float,
    limits: Limits | Ranges,
    *,
    equal_scales: bool = False,
    compute_y_ticks: Callable[[Range, float], Ticks] = compute_ticks,
    min_tick_spacing: float = 34,
    previous_left: float = 0,
) -> Chart:
    """Fit a chart and its tick labels into `bounds`. `equal_scales` widens one of the `limits`.

    The y axis stays at `previous_left` if that is slightly more than it needs, so that panning does not shake it.
    """
    rect = bounds.adjusted(0, round(7 * unit), -round(4 * unit), -round(20 * unit))
    spacing = min_tick_spacing * unit

    def get_label_width(ticks: Ticks) -> float:
        return max((len(text) for _, text in ticks), default=0) * _DIGIT_WIDTH * unit

    def get_ranges() -> list[Range]:
        ranges = [(low, high) for low, high in np.asarray(limits).tolist()]
        if not equal_scales:
            return ranges
        axes = list(zip(ranges, (max(rect.width(), 1), max(rect.height(), 1)), strict=True))
        half_pixel = max((high - low) / length for (low, high), length in axes) / 2
        return [(sum(ends) / 2 - half_pixel * length, sum(ends) / 2 + half_pixel * length) for ends, length in axes]

    for _ in range(1 + equal_scales):  # With equal scales, the margin changes the y range, and so its labels.
        label_width = get_label_width(compute_y_ticks(get_ranges()[1], rect.height() / spacing))
        left = bounds.left() + max(label_width, 18 * unit) + 6 * unit
        left = previous_left if left <= previous_left <= left + 10 * unit else left
        rect.setLeft(round(min(max(left, rect.left()), rect.right() / 2)))
    x_range, y_range = get_ranges()
    x_ticks = compute_ticks(x_range, rect.width() / spacing)
    if (x_spacing := get_label_width(x_ticks) + 0.35 * spacing) > spacing:
        x_ticks = compute_ticks(x_range, rect.width() / x_spacing)
    return Chart(rect, x_range, y_range, x_ticks, compute_y_ticks(y_range, rect.height() / spacing))
