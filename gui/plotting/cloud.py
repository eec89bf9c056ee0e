"""The unedited points of a scatter plot: dots while they are few, and a density image beyond that."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from engine.fitting.float_conversion import FloatArray
from gui.core import theme
from gui.core.jobs import show_busy_cursor
from gui.core.theme import px
from gui.plotting.chart import Chart

MAX_DOT_COUNT = 2000
_BINCOUNT_CHUNK_SIZE = 1 << 20  # `bincount` copies its input to a wider type.
_MIN_BUSY_CURSOR_POINT_COUNT = 4_000_000


def draw_points(painter: QPainter, x: FloatArray, y: FloatArray, radii: FloatArray | float, alpha: float = 1.0) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.get_colour("ink", alpha))
    for left, top, radius in zip(x.tolist(), y.tolist(), np.broadcast_to(radii, x.shape).tolist(), strict=True):
        painter.drawEllipse(QPointF(left, top), radius, radius)


def get_point_radius(count: int) -> float:
    return theme.current.scale * (
        6 if count <= 12 else 4.5 if count <= 30 else 3.4 if count <= 100 else 2.6 if count <= 300 else 2.2
    )


class PointCloud:
    """`iterate_blocks` yields the `count` points in blocks, so that a large table is not copied."""

    def __init__(
        self, iterate_blocks: Callable[[], Iterable[tuple[FloatArray, FloatArray]]], count: int, chart: Chart
    ) -> None:
        self._iterate_blocks, self._count, self.chart = iterate_blocks, count, chart
        self._cell_size = max(2, px(2)) if count > MAX_DOT_COUNT else 1
        # A border of one cell collects the points outside the chart.
        self._shape = (int(chart.rect.height() / self._cell_size) + 3, int(chart.rect.width() / self._cell_size) + 3)

    def draw(self, painter: QPainter) -> None:
        if self._count <= MAX_DOT_COUNT:
            for x, y in self._iterate_blocks():
                draw_points(painter, *self.chart.to_pixels(x, y), get_point_radius(self._count), 0.7)
            return
        with show_busy_cursor() if self._count > _MIN_BUSY_CURSOR_POINT_COUNT else nullcontext():
            image, rect, size = self._render_density(), self.chart.rect, self._cell_size
        target = QRectF(rect.left() - size, rect.top() - size, image.width() * size, image.height() * size)
        painter.drawImage(target, image)

    def find_nearest(self, position: complex, max_distance: float) -> tuple[float, int] | None:
        """Return the distance and index of the point nearest to `position`, if one is within `max_distance`."""
        offset = (position - complex(self.chart.rect.left(), self.chart.rect.top())) / self._cell_size
        row, column, radius = int(offset.imag) + 1, int(offset.real) + 1, int(max_distance / self._cell_size)
        top, left = max(row - radius, 1), max(column - radius, 1)
        indices = self._point_by_cell[top : max(row + radius + 1, 0), left : max(column + radius + 1, 0)]
        rows, columns = np.nonzero(indices >= 0)
        if not len(rows):
            return None
        distances = np.hypot(rows + top - row, columns + left - column) * self._cell_size
        nearest = distances.argmin()
        return float(distances[nearest]), int(indices[rows[nearest], columns[nearest]])

    @cached_property
    def _point_by_cell(self) -> NDArray[np.int32]:
        indices = np.full(self._shape, -1, dtype=np.int32)
        indices.ravel()[self._cell_by_point] = np.arange(self._count, dtype=np.int32)
        return indices[:-1, :-1]

    @cached_property
    @np.errstate(all="ignore")
    def _cell_by_point(self) -> NDArray[np.int32]:
        (width, height), (row_count, column_count), start = self.chart.pixel_size, self._shape, 0
        cells = np.empty(self._count, dtype=np.int32)
        for x, y in self._iterate_blocks():
            columns = _get_bin_indices(x, self.chart.x_range[0], width * self._cell_size, column_count)
            rows = _get_bin_indices(y, self.chart.y_range[1], -height * self._cell_size, row_count)
            np.add(rows * column_count, columns, out=cells[start : start + len(x)])
            start += len(x)
        return cells

    def _render_density(self) -> QImage:
        row_count, column_count = self._shape
        chunks = np.array_split(self._cell_by_point, self._count // _BINCOUNT_CHUNK_SIZE + 1)
        histograms = (np.bincount(chunk, minlength=row_count * column_count) for chunk in chunks)
        counts = reduce(np.add, histograms).reshape(self._shape)
        max_count = max(int(counts[1:-1, 1:-1].max(initial=0)), 4)
        # The minimum alpha keeps a single outlier visible.
        alpha_by_count = 64 + 86 * np.log(np.arange(max_count + 1).clip(min=1)) / np.log(max_count)
        alpha_by_count[0] = 0
        alphas = alpha_by_count.astype(np.uint8).take(counts, mode="clip")
        alphas[-1], alphas[:, -1] = 0, 0
        image = QImage(alphas.data, column_count, row_count, column_count, QImage.Format.Format_Indexed8)
        rgb = theme.get_colour("ink").rgb() & 0xFFFFFF
        image.setColorTable([alpha << 24 | rgb for alpha in range(256)])
        return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def _get_bin_indices(values: FloatArray, start: float, step: float, bin_count: int) -> NDArray[np.int32]:
    scaled = values - (start - step)
    scaled *= 1 / step
    return scaled.clip(0, bin_count - 1, out=scaled).astype(np.int32)
