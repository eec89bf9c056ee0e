"""A bracketed matrix of numbers, and a labelled underbrace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypedDict, Unpack

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from engine.numerals import Number, format_number
from gui.core import theme
from gui.widgets.typesetting.boxes import NumberBox, Padded, Scaled
from gui.widgets.typesetting.layout import (
    MATH_AXIS_HEIGHT,
    Box,
    LayoutNode,
    WidthCache,
    fill_rounded_rect,
    measure_text_width,
)

ROW_HEIGHT = 1.4
_CELL_PADDING = 0.36
_BRACKET_WIDTH = 0.22
type VisibleIndices = Sequence[int | None]


class MatrixOptions(TypedDict, total=False):
    max_shape: tuple[int, int]
    focus_cell: tuple[int, int]
    heat: bool
    diagonal: bool
    show: Callable[..., str]


@dataclass(frozen=True)
class MatrixBox:
    """`rows` and `columns` are the visible indices, with None for an ellipsis. Cell (i, j) is tagged (tag, i, j).

    `heat` holds each cell's background intensity, in [0, 1].
    """

    cells: Sequence[Sequence[str]]
    rows: VisibleIndices
    columns: VisibleIndices
    colour: str = "ink"
    tag: object = None
    heat: Sequence[Sequence[float]] | None = None

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        pixel_size, row_height, bracket_width = round(em), ROW_HEIGHT * em, _BRACKET_WIDTH * em
        text_widths = [[measure_text_width(text, pixel_size, "number") for text in row] for row in self.cells]
        widths = [
            width_cache.stabilize_width(max(column), em) + 2 * _CELL_PADDING * em
            for column in zip(*text_widths, strict=True)
        ]
        lefts = [bracket_width + sum(widths[:index]) for index in range(len(widths))]
        half_height = len(self.rows) * row_height / 2 + 0.08 * em
        width, ascent, descent = (
            sum(widths) + 2 * bracket_width,
            half_height + MATH_AXIS_HEIGHT * em,
            half_height - MATH_AXIS_HEIGHT * em,
        )
        baselines = [(index + 0.5 - len(self.rows) / 2) * row_height + 0.07 * em for index in range(len(self.rows))]
        cell_ascent, cell_descent = row_height / 2 + 0.32 * em - 1, row_height / 2 - 0.32 * em - 1

        def paint_heat(painter: QPainter, x: float, y: float) -> None:
            for intensities, dy in zip(self.heat or (), baselines, strict=False):
                for intensity, left, column_width in zip(intensities, lefts, widths, strict=True):
                    cell = QRectF(x + left + 1, y + dy - cell_ascent, column_width - 2, cell_ascent + cell_descent)
                    fill_rounded_rect(painter, cell, self.colour, round(0.2 * intensity, 2))

        def paint_numbers(painter: QPainter, x: float, y: float) -> None:
            draw_brackets(painter, QRectF(x, y - ascent, width, 2 * half_height), em, self.colour)
            painter.setFont(theme.get_font(pixel_size, "number"))
            painter.setPen(theme.get_colour("ink" if self.heat else self.colour))
            for texts, row_widths, dy in zip(self.cells, text_widths, baselines, strict=True):
                for text, text_width, left, column_width in zip(texts, row_widths, lefts, widths, strict=True):
                    painter.drawText(QPointF(x + left + (column_width - text_width) / 2, y + dy), text)

        tagged_cells = [
            (left + 1, dy, LayoutNode(column_width - 2, cell_ascent, cell_descent, tag=(self.tag, i, j)))
            for i, dy in zip(self.rows, baselines, strict=True)
            for j, left, column_width in zip(self.columns, lefts, widths, strict=True)
            if self.tag is not None and i is not None and j is not None
        ]
        return LayoutNode(
            width,
            ascent,
            descent,
            paint_heat,
            [*tagged_cells, (0, 0, LayoutNode(width, ascent, descent, paint_numbers))],
        )

    def get_accessible_text(self) -> str:
        return "[" + "; ".join(" ".join(row) for row in self.cells) + "]"


@dataclass(frozen=True)
class Underbrace:
    item: Box
    label: Box

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        item, label = (
            self.item.compute_layout(em, max_width, width_cache),
            Scaled(self.label, 0.8).compute_layout(em, max_width, width_cache),
        )
        width, top, depth = max(item.width, label.width), item.descent + 0.1 * em, 0.36 * em

        def paint_brace(painter: QPainter, x: float, y: float) -> None:
            centre_x, brace_y, radius = x + width / 2, y + top + depth / 2, depth / 2
            path = QPainterPath()
            for sign in (-1, 1):
                end = centre_x + sign * item.width / 2
                path.moveTo(end, brace_y - radius)
                path.quadTo(end, brace_y, end - sign * radius, brace_y)
                path.lineTo(centre_x + sign * radius, brace_y)
                path.quadTo(centre_x, brace_y, centre_x, brace_y + radius)
            painter.strokePath(path, theme.create_pen("quiet", 1.1))

        baseline = top + depth + 0.16 * em + label.ascent
        children = [((width - item.width) / 2, 0.0, item), ((width - label.width) / 2, baseline, label)]
        return LayoutNode(width, item.ascent, baseline + label.descent, paint_brace, children)

    def get_accessible_text(self) -> str:
        return f"{self.label.get_accessible_text()}: {self.item.get_accessible_text()}"


def create_matrix_box(
    values: np.ndarray,
    colour: str = "ink",
    tag: object = None,
    *,
    max_shape: tuple[int, int] = (6, 6),
    focus_cell: tuple[int, int] = (0, 0),
    heat: bool = False,
    diagonal: bool = False,
    show: Callable[..., str] = format_number,
) -> MatrixBox:
    """Show at most `max_shape` rows and columns of the 2-D array `values`, including the entry at `focus_cell`.

    `heat` tints each entry by its magnitude, and `diagonal` tints the diagonal.
    """
    rows, columns = (
        get_visible_indices(*arguments) for arguments in zip(values.shape, max_shape, focus_cell, strict=True)
    )
    entries = [[None if i is None or j is None else values[i, j] for j in columns] for i in rows]
    cells = [
        [get_ellipsis(i, j) or show(entry) for j, entry in zip(columns, row, strict=True)]
        for i, row in zip(rows, entries, strict=True)
    ]
    tints = [[float(i == j and i is not None) for j in columns] for i in rows] if diagonal else None
    return MatrixBox(cells, rows, columns, colour, tag, _compute_intensities(entries) if heat else tints)


def create_value_box(
    values: np.ndarray, colour: str = "ink", tag: object = None, **options: Unpack[MatrixOptions]
) -> Box:
    """Like `create_matrix_box`, except that a 1×1 matrix is shown as a plain number."""
    if values.shape != (1, 1):
        return create_matrix_box(values, colour, tag, **options)
    number = NumberBox(options.get("show", format_number)(values[0, 0]), colour)
    return number if tag is None else Padded(number, (tag, 0, 0))


def get_visible_indices(size: int, max_count: int, focus_index: int = 0) -> list[int | None]:
    """Return at most `max_count` indices, with None for gaps. `focus_index` is included if `max_count` ≥ 4."""
    if size <= max_count:
        return list(range(size))
    if focus_index < max_count - 2 or max_count < 4:
        return [*range(max_count - 2), None, size - 1]
    if focus_index >= size - (max_count - 2):
        return [0, None, *range(size - (max_count - 2), size)]
    if max_count == 4:
        return [None, focus_index, focus_index + 1, None]
    return [0, None, *range(focus_index, focus_index + max_count - 4), None, size - 1]


def draw_brackets(painter: QPainter, rect: QRectF, em: float, colour: str) -> None:
    stroke_width, serif_length = max(1.0, 0.055 * em), 0.28 * em
    fill_colour, top, height = theme.get_colour(colour), round(rect.top()), round(rect.height())
    painter.setPen(Qt.PenStyle.NoPen)
    for stem_x, serif_x in (
        (round(rect.left()),) * 2,
        (round(rect.right()) - stroke_width, round(rect.right()) - serif_length),
    ):
        painter.fillRect(QRectF(stem_x, top, stroke_width, height), fill_colour)
        painter.fillRect(QRectF(serif_x, top, serif_length, stroke_width), fill_colour)
        painter.fillRect(QRectF(serif_x, top + height - stroke_width, serif_length, stroke_width), fill_colour)


def get_ellipsis(row: int | None, column: int | None) -> str:
    """Return the ellipsis for an omitted (None) `row` or `column`, or "" for a visible entry."""
    return {(True, True): "⋱", (True, False): "⋮", (False, True): "⋯"}.get((row is None, column is None), "")


def _compute_intensities(entries: list[list[Number | None]]) -> list[list[float]]:
    def get_magnitude(entry: Number | None) -> Number:
        magnitude = 0 if entry is None else max(entry, -entry)
        return magnitude if magnitude < np.inf else 0

    magnitudes = [[get_magnitude(entry) for entry in row] for row in entries]
    max_magnitude = max(max(row) for row in magnitudes) or 1
    return [[float(magnitude / max_magnitude) for magnitude in row] for row in magnitudes]
