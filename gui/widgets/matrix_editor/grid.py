"""Layout and painting of a matrix's cells and brackets. Only visible cells are measured and drawn."""

from collections.abc import Container, Sequence

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QScrollBar, QSizePolicy

from engine.messages import Message
from engine.numerals import MINUS, try_parse_number
from gui.core import theme
from gui.core.mouse import is_dragging
from gui.core.theme import px
from gui.widgets.typesetting.layout import draw_outline, elide_text, fill_rounded_rect, measure_text_width
from gui.widgets.typesetting.matrix_box import draw_brackets

Cell = tuple[int, int]
MAX_FONT_SIZE, MIN_FONT_SIZE = 22, 13
ROW_HEIGHT = 1.55  # ems
MIN_CELL_WIDTH, _MAX_CELL_WIDTH = 2.1, 6.0  # ems
_MAX_VISIBLE_COLUMN_COUNT = 12


def is_number(text: str) -> bool:
    return not isinstance(try_parse_number(text), Message)


class MatrixGrid(QAbstractScrollArea):
    """Scrolls by whole cells if the matrix exceeds the available size."""

    def __init__(self) -> None:
        super().__init__()
        self.grid: Sequence[Sequence[str]] = (("",),)
        self.highlighted_cells: Container[Cell] = ()
        self.outlined_cell: Cell | None = None
        self.current_cell: Cell = (0, 0)
        self.hovered_cell: Cell | None = None
        self.is_resizable = True
        self.em = px(MAX_FONT_SIZE)
        self._available_size = QSize(px(600), px(200))
        self._cell_width_ems = MIN_CELL_WIDTH
        self._visible_shape = (1, 1)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.viewport().setAutoFillBackground(False)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.grid), len(self.grid[0])

    @property
    def cell_size(self) -> tuple[int, int]:
        return round(self._cell_width_ems * self.em), round(ROW_HEIGHT * self.em)

    @property
    def is_scrollable(self) -> bool:
        return self._visible_shape != self.shape

    def show_grid(self, grid: Sequence[Sequence[str]], em: int, available_size: QSize) -> None:
        self.grid, self.em, self._available_size = grid, em, available_size
        self.current_cell = (min(self.current_cell[0], self.shape[0] - 1), min(self.current_cell[1], self.shape[1] - 1))
        self._update_layout()

    def set_highlights(self, highlighted_cells: Container[Cell], outlined_cell: Cell | None) -> None:
        if (highlighted_cells, outlined_cell) != (self.highlighted_cells, self.outlined_cell):
            self.highlighted_cells, self.outlined_cell = highlighted_cells, outlined_cell
            self.viewport().update()

    def is_cell_invalid(self, cell: Cell) -> bool:
        return not is_number(self.grid[cell[0]][cell[1]])

    def get_cell_rect(self, cell: Cell) -> QRectF:
        (width, height), (top, left) = self.cell_size, self._get_first_visible_cell()
        return QRectF(px(7) + (cell[1] - left) * width, px(3) + (cell[0] - top) * height, width, height)

    def find_cell_at(self, point: QPointF) -> Cell | None:
        return next((cell for cell in self._get_visible_cells() if self.get_cell_rect(cell).contains(point)), None)

    def get_handle_rect(self) -> QRectF:
        corner = self._get_bracket_rect().bottomRight()
        return QRectF(corner.x() - px(6), corner.y() - px(6), px(16), px(16))

    def scroll_to_cell(self, cell: Cell) -> None:
        for bar, index, visible_count in zip(self._get_scroll_bars(), cell, self._visible_shape, strict=True):
            bar.setValue(min(index, max(bar.value(), index - visible_count + 1)))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._update_layout()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.get_font(self.em, "number"))
            for cell in self._get_visible_cells():
                self._draw_cell(painter, cell)
            draw_brackets(painter, self._get_bracket_rect(), self.em * 1.25, "ink")
            if self.is_resizable:
                corner = self.get_handle_rect().bottomRight() - QPointF(px(2), px(2))
                painter.setPen(theme.create_pen("quiet", 1.2, alpha=0.8))
                for grip_length in (px(4), px(8)):
                    painter.drawLine(corner - QPointF(grip_length, 0), corner - QPointF(0, grip_length))

    def _draw_cell(self, painter: QPainter, cell: Cell) -> None:
        rect, is_invalid = self.get_cell_rect(cell).adjusted(1, 1, -1, -1), self.is_cell_invalid(cell)
        if is_invalid:
            fill_rounded_rect(painter, rect, "fault", 0.12)
            painter.setPen(theme.create_pen("fault", 1.4, dashed=True))
            painter.drawLine(rect.bottomLeft() + QPointF(px(4), -px(3)), rect.bottomRight() - QPointF(px(4), px(3)))
        elif cell in self.highlighted_cells:
            fill_rounded_rect(painter, rect, "selection", 0.55)
        elif cell == self.hovered_cell:
            fill_rounded_rect(painter, rect, "ink", 0.06)
        if cell == self.current_cell and self.hasFocus():
            draw_outline(painter, rect, "fit")
        elif cell == self.outlined_cell:
            draw_outline(painter, rect)
        text = elide_text(self._get_cell_text(cell), self.em, "number", rect.width() - 2)
        painter.setPen(theme.get_colour("fault" if is_invalid else "ink"))
        painter.drawText(
            rect.center() + QPointF(-measure_text_width(text, self.em, "number") / 2, 0.32 * self.em), text
        )

    def _get_cell_text(self, cell: Cell) -> str:
        return self.grid[cell[0]][cell[1]][:40].replace("-", MINUS) or "?"

    def _get_scroll_bars(self) -> tuple[QScrollBar, QScrollBar]:
        return self.verticalScrollBar(), self.horizontalScrollBar()

    def _get_first_visible_cell(self) -> Cell:
        return self.verticalScrollBar().value(), self.horizontalScrollBar().value()

    def _get_visible_cells(self, visible_shape: tuple[int, int] | None = None) -> list[Cell]:
        rows, columns = (
            range(first, min(first + count, size))
            for first, count, size in zip(
                self._get_first_visible_cell(), visible_shape or self._visible_shape, self.shape, strict=True
            )
        )
        return [(i, j) for i in rows for j in columns]

    def _get_bracket_rect(self) -> QRectF:
        (width, height), (rows, columns) = self.cell_size, self._visible_shape
        return QRectF(1, 1, columns * width + 2 * px(7) - 2, rows * height + 2 * px(3) - 2)

    def _update_layout(self) -> None:
        bar_width, margin = self.verticalScrollBar().sizeHint().width(), px(11)
        row_count = min(
            self.shape[0], max(2, (self._available_size.height() - 2 * px(3) - margin) // self.cell_size[1])
        )
        texts = {self._get_cell_text(cell) for cell in self._get_visible_cells((row_count, _MAX_VISIBLE_COLUMN_COUNT))}
        required_ems = max((measure_text_width(text, self.em, "number") for text in texts), default=0) / self.em + 0.7
        # During a drag cells only widen, so that the dragged cell stays under the pointer.
        is_drag_active = is_dragging()
        self._cell_width_ems = min(
            _MAX_CELL_WIDTH, max(required_ems, self._cell_width_ems if is_drag_active else MIN_CELL_WIDTH)
        )
        self._visible_shape = (
            row_count,
            min(self.shape[1], _MAX_VISIBLE_COLUMN_COUNT, max(3, self._available_size.width() // self.cell_size[0])),
        )

        overflow = [size - visible_count for size, visible_count in zip(self.shape, self._visible_shape, strict=True)]
        for scroll_bar, hidden_count, visible_count in zip(
            self._get_scroll_bars(), overflow, self._visible_shape, strict=True
        ):
            scroll_bar.setRange(0, hidden_count)
            scroll_bar.setPageStep(visible_count)
        size = self._get_bracket_rect().size().toSize() + QSize(margin, margin)
        self.setFixedSize(size + QSize(bar_width * bool(overflow[0]), bar_width * bool(overflow[1])))
        self.viewport().update()
