"""The view of the sample table, with spreadsheet key bindings."""

from PySide6.QtCore import QEvent, QItemSelectionRange, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QApplication,
    QFrame,
    QHeaderView,
    QLineEdit,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from engine.document.catalog.datasets import get_column_names
from engine.messages import Message
from gui.core import theme
from gui.core.jobs import show_busy_cursor
from gui.core.theme import px, tr
from gui.panels.samples import create_column_label
from gui.widgets.escaping import escape_tooltip
from gui.widgets.typesetting.boxes import MathBox
from gui.widgets.typesetting.layout import WidthCache, draw_outline, elide_text, fill_rounded_rect, measure_text_width
from gui.workspaces.regression.table.model import DisplayCell, ModelIndex, SampleTableModel

_MAX_COPIED_CELL_COUNT = 100_000
_EndEditHint = QAbstractItemDelegate.EndEditHint


class SampleTableView(QTableView):
    """`hovered` and `row_selected` emit table rows. `delete_requested` emits ranges of view rows."""

    hovered = Signal(object)
    row_selected = Signal(object)
    delete_requested = Signal(list)
    paste_requested = Signal(str)
    failed = Signal(object)

    def __init__(self, table_model: SampleTableModel, font_size: float) -> None:
        super().__init__()
        self.table_model, self._font_size = table_model, px(font_size)
        self.highlighted_rows: tuple[int, ...] = ()
        self._widths: list[float] = []
        self._cells: dict[int, tuple[DisplayCell, ...]] = {}
        self.setHorizontalHeader(_HeaderView(table_model, self._font_size))
        self.setItemDelegate(_CellDelegate(self))
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(round(1.6 * self._font_size))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setModel(table_model)
        self.setFont(theme.get_font(self._font_size, "number"))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setMouseTracking(True)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setMinimumHeight(px(76))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setAccessibleName(tr("regression.table-title"))

    def measure_columns(self) -> None:
        """Fit the columns to the first 20 rows. The widths then stay fixed, to avoid jitter during a drag."""
        rows = self.table_model.get_display_cells(range(min(self.table_model.rowCount(), 20))).values()
        text_widths = (
            max(measure_text_width(text, self._font_size, "number") for text, _ in column)
            for column in zip(*rows, strict=True)
        )
        self._widths = [
            min(max(width, 2.4 * self._font_size), 8 * self._font_size) + 0.5 * self._font_size for width in text_widths
        ]
        self._widths[-1] = max(self._widths[-1], min(self._widths[-2], 4.2 * self._font_size))
        self._cells = {}
        self._distribute_width()

    def copy(self) -> None:
        for selection_range in self._get_selection_ranges():
            if selection_range.width() * selection_range.height() > _MAX_COPIED_CELL_COUNT:
                self.failed.emit(Message("regression.too-many-copied", limit=f"{_MAX_COPIED_CELL_COUNT:,}"))
                return
            with show_busy_cursor():
                rows = self.table_model.get_texts(
                    range(selection_range.top(), selection_range.bottom() + 1),
                    range(selection_range.left(), selection_range.right() + 1),
                )
                QApplication.clipboard().setText("\n".join("\t".join(map(_escape_formula, row)) for row in rows))

    def paste(self) -> None:
        self.paste_requested.emit(QApplication.clipboard().text())

    def show_cells(self, highlighted_rows: tuple[int, ...]) -> None:
        """Repaint only the changed cells, which during a drag are one row and the residuals."""
        previous_cells, self._cells = self._cells, self.table_model.get_display_cells(self._get_visible_rows())
        if highlighted_rows != self.highlighted_rows or previous_cells.keys() != self._cells.keys():
            self.highlighted_rows = highlighted_rows
            self.viewport().update()
            return
        last_column = self.table_model.columnCount() - 1
        for view_row, cells in self._cells.items():
            if cells != previous_cells[view_row]:
                left = self.columnViewportPosition(last_column) if cells[:-1] == previous_cells[view_row][:-1] else 0
                self.viewport().update(left, self.rowViewportPosition(view_row), self.width(), self.rowHeight(view_row))

    def paintEvent(self, event: QPaintEvent) -> None:
        table_model, width, height = (
            self.table_model,
            self.viewport().width(),
            self.verticalHeader().defaultSectionSize(),
        )
        view_rows, region = self._get_visible_rows(), event.region()
        if list(self._cells) != list(view_rows):
            self._cells = table_model.get_display_cells(view_rows)
        columns = range(max(self.columnAt(0), 0), self.columnAt(width - 1) % table_model.columnCount() + 1)
        spans = [(column, self.columnViewportPosition(column), self.columnWidth(column)) for column in columns]
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for view_row, cells in self._cells.items():
                top = self.rowViewportPosition(view_row)
                row_rect = QRectF(1, top + 1, width - 2, height - 2)
                if table_model.is_blank(view_row):
                    painter.setFont(theme.get_font(round(0.85 * self._font_size)))
                    painter.setPen(theme.get_colour("quiet"))
                    painter.drawText(
                        row_rect.translated(px(8), 0), Qt.AlignmentFlag.AlignVCenter, tr("regression.add-row")
                    )
                elif table_model.to_table_row(view_row) in self.highlighted_rows:
                    fill_rounded_rect(painter, row_rect, "selection", 0.35)
                for column, left, column_width in spans:
                    if region.intersects(cell := QRect(left, top, column_width, height)):
                        self._paint_cell(painter, QRectF(cell), *cells[column])
            for selection_range in self._get_selection_ranges() if self.hasFocus() else ():
                selection_rect = self.visualRect(selection_range.topLeft()).united(
                    self.visualRect(selection_range.bottomRight())
                )
                draw_outline(
                    painter,
                    QRectF(selection_rect & self.viewport().rect().adjusted(-9, -9, 9, 9)).adjusted(1, 1, -1, -1),
                    "fit",
                )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._distribute_width()

    def currentChanged(self, current: ModelIndex, previous: ModelIndex) -> None:
        super().currentChanged(current, previous)
        if self.hasFocus() and current.isValid():
            self.row_selected.emit(self._get_table_row(current))
        self.viewport().update()

    def selectionChanged(self, *_: object) -> None:
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        index = self.indexAt(event.position().toPoint())
        self.hovered.emit(self._get_table_row(index))
        error_text = self.table_model.get_error_text(index.row(), index.column()) if index.isValid() else ""
        self.viewport().setToolTip(escape_tooltip(error_text))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Treat a double click on the blank row as a click, which opens only its first cell."""
        is_blank = self.table_model.is_blank(self.indexAt(event.position().toPoint()).row())
        (self.mousePressEvent if is_blank else super().mouseDoubleClickEvent)(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        index = self.indexAt(event.position().toPoint())
        if index.isValid():
            self.row_selected.emit(self._get_table_row(index))
            if self.table_model.is_blank(index.row()) and all(
                selection_range.height() == 1 for selection_range in self._get_selection_ranges()
            ):
                self.setCurrentIndex(index.siblingAtColumn(0))
                if self.state() != QTableView.State.EditingState:  # Qt warns if an editor is already open.
                    self.edit(self.currentIndex())

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_editing = self.state() == QTableView.State.EditingState
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            selection_ranges = self._get_selection_ranges()
            self.delete_requested.emit(
                [
                    range(selection_range.top(), min(selection_range.bottom() + 1, self.table_model.rowCount() - 1))
                    for selection_range in selection_ranges
                ]
            )
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if not is_editing and self.currentIndex().isValid():
                self.edit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Disable Qt's type-ahead search, which would scan every row."""

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Tab moves to the next cell. Enter moves down, or to the next cell of a row that is being appended."""
        view_row, column, column_count = (
            self.currentIndex().row(),
            self.currentIndex().column(),
            len(self.table_model.columns),
        )
        super().closeEditor(editor, _EndEditHint.NoHint)
        is_appending = view_row == self.table_model.rowCount() - 2 and (
            column + 1 == column_count or not self.table_model.get_text(view_row, column + 1)
        )
        cell_offset = {
            _EndEditHint.EditNextItem: 1,
            _EndEditHint.EditPreviousItem: -1,
            _EndEditHint.SubmitModelCache: 1 if is_appending else column_count,
        }.get(hint)
        if (
            cell_offset
            and (
                index := self.table_model.index(*divmod(view_row * column_count + column + cell_offset, column_count))
            ).isValid()
        ):
            self.setCurrentIndex(index)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab moves through the cells of a row, and leaves the table after the last one."""
        index = self.currentIndex()
        column = index.column() + (1 if forward else -1)
        if self.hasFocus() and index.isValid() and 0 <= column < len(self.table_model.columns):
            self.setCurrentIndex(index.siblingAtColumn(column))
            return True
        return super().focusNextPrevChild(forward)

    def _get_visible_rows(self) -> range:
        first, height = max(self.rowAt(0), 0), self.verticalHeader().defaultSectionSize()
        return range(first, min(self.table_model.rowCount(), first + self.viewport().height() // height + 1))

    def _get_selection_ranges(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(index) for index in range(selection.count())]

    def _get_table_row(self, index: ModelIndex) -> int | None:
        return (
            self.table_model.to_table_row(index.row())
            if index.isValid() and not self.table_model.is_blank(index.row())
            else None
        )

    def _distribute_width(self) -> None:
        extra_width = (self.viewport().width() - sum(self._widths)) / max(len(self._widths), 1)
        for column, width in enumerate(self._widths):
            self.setColumnWidth(column, int(width + min(max(extra_width, -0.2 * self._font_size), 5 * self._font_size)))

    def _paint_cell(self, painter: QPainter, cell: QRectF, text: str, colour: str) -> None:
        if colour == "fault":
            fill_rounded_rect(painter, cell.adjusted(2, 2, -2, -2), "fault", 0.12)
            text = text or "?"
        text_width, available_width = measure_text_width(text, self._font_size, "number"), cell.width() - 2
        font_size = (
            self._font_size
            if text_width <= available_width
            else max(int(self._font_size * available_width / text_width), round(0.7 * self._font_size))
        )
        text = elide_text(text, font_size, "number", available_width + 1)
        painter.setFont(theme.get_font(font_size, "number"))
        painter.setPen(theme.get_colour(colour))
        painter.drawText(
            cell.center() + QPointF(-measure_text_width(text, font_size, "number") / 2, 0.33 * font_size), text
        )


class _HeaderView(QHeaderView):
    def __init__(self, table_model: SampleTableModel, font_size: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._table_model, self._font_size = table_model, font_size
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setMinimumSectionSize(1)
        self.setStyleSheet("QHeaderView { background: transparent; }")

    def sizeHint(self) -> QSize:
        return QSize(0, round(1.6 * self._font_size))

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        table_model, colour = self._table_model, self._table_model.residual_colour
        painter.fillRect(rect, theme.get_colour("card"))
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, theme.get_colour("rule"))
        if section < len(table_model.columns):
            name = get_column_names(table_model.regression, theme.current.language)[table_model.columns[section]]
            box = create_column_label(elide_text(name, round(0.88 * self._font_size), "text", rect.width() - px(2)))
        elif colour:
            box = MathBox("r" if colour == "residual" else "y - X theta", colour)
        else:
            return
        layout = box.compute_layout(self._font_size, float("inf"), WidthCache())
        layout.draw(painter, rect.center().x() + 1 - layout.width / 2, rect.center().y() + 0.3 * self._font_size)


class _CellDelegate(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex) -> QLineEdit:
        editor = QLineEdit(parent)
        editor.setAlignment(Qt.AlignmentFlag.AlignCenter)
        editor.setFont(option.font)
        return editor


def _escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    is_formula = text[:1] in ("=", "@") or (text[:1] in ("+", "-") and text.strip("+-0123456789./eE"))
    return "'" + text if is_formula else text
