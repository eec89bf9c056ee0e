"""Typing, scrubbing and resizing in a matrix grid. The grid emits edit requests, which its owner applies."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QHelpEvent, QInputMethodEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QToolTip

from engine.errors import NablabError
from engine.numerals import increment_number_text
from gui.core import theme
from gui.core.theme import px, tr
from gui.widgets.arrow_keys import ARROW_DIRECTIONS
from gui.widgets.matrix_editor.grid import Cell, MatrixGrid, is_number

Key = Qt.Key
Modifier = Qt.KeyboardModifier
_ENTER_KEYS = (Key.Key_Return, Key.Key_Enter)
_PIXELS_PER_STEP = 12
_WHEEL_NOTCH = 120


@dataclass
class _DragState:
    """`cell` is None while the resize handle is dragged."""

    start: QPointF
    cell: Cell | None
    text: str
    shape: tuple[int, int]
    cell_size: tuple[int, int]
    has_moved: bool = False


class EditableMatrixGrid(MatrixGrid):
    """`cell_edited` and `reshaped` are emitted repeatedly during a gesture, and `finished` at its end."""

    cell_edited = Signal(tuple, str)
    reshaped = Signal(tuple)
    finished = Signal()
    current_changed = Signal(tuple)
    hovered = Signal(object)
    pasted = Signal(str)
    copied = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.resizable_axes = (True, True)
        self._drag: _DragState | None = None
        self._wheel_remainder = 0
        self._text_before_edit: str | None = None
        self._arrows_commit_edit = True
        self.cell_editor = QLineEdit(self.viewport(), alignment=Qt.AlignmentFlag.AlignCenter)
        self.cell_editor.setProperty("role", "cell")
        self.cell_editor.hide()
        self.cell_editor.installEventFilter(self)
        self.cell_editor.textEdited.connect(self._on_text_edited)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        self.viewport().setMouseTracking(True)

    def show_grid(self, grid: Sequence[Sequence[str]], em: int, available_size: QSize) -> None:
        """Cancel the open edit if its cell was changed externally, for example by a scene change."""
        previous_text = self.grid[self.current_cell[0]][self.current_cell[1]]
        super().show_grid(grid, em, available_size)
        if self.grid[self.current_cell[0]][self.current_cell[1]] not in (
            previous_text,
            self.cell_editor.text().strip(),
        ):
            self.cancel_edit()

    def cancel_edit(self) -> None:
        self._text_before_edit = None
        if self.cell_editor.hasFocus():
            self.setFocus()
        self.cell_editor.hide()

    def copy(self) -> None:
        self.copied.emit()

    def paste(self) -> None:
        self.pasted.emit(QApplication.clipboard().text())

    def set_current_cell(self, cell: Cell) -> None:
        self._move_cursor(cell)
        self.current_changed.emit(self.current_cell)

    def _move_cursor(self, cell: Cell) -> None:
        self._commit_edit()
        self.finished.emit()
        self.current_cell = (min(max(cell[0], 0), self.shape[0] - 1), min(max(cell[1], 0), self.shape[1] - 1))
        self.scroll_to_cell(self.current_cell)
        self.viewport().update()
        row, column = self.current_cell
        self.setAccessibleDescription(tr("matrix.cell", row=row + 1, column=column + 1, text=self.grid[row][column]))

    def _get_cell_after_enter(self, event: QKeyEvent) -> Cell:
        (row_count, column_count), (row, column) = self.shape, self.current_cell
        flat_index = column * row_count + row + (-1 if event.modifiers() & Modifier.ShiftModifier else 1)
        return divmod(flat_index % (row_count * column_count), row_count)[::-1]

    # Keyboard input

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers, (row, column) = event.key(), event.modifiers(), self.current_cell
        if key in ARROW_DIRECTIONS:
            column_delta, row_delta = ARROW_DIRECTIONS[key]
            if modifiers & Modifier.ControlModifier:
                self._request_shape(self.shape, row_delta, column_delta)
                self.finished.emit()
            elif modifiers & Modifier.AltModifier:
                self._scrub_cell(self.current_cell, self.grid[row][column], column_delta - row_delta, modifiers)
            else:
                self.set_current_cell((row + row_delta, column + column_delta))
        elif key in _ENTER_KEYS:
            self.set_current_cell(self._get_cell_after_enter(event))
        elif key in (Key.Key_Home, Key.Key_End):
            self.set_current_cell((0, 0) if key == Key.Key_Home else self.shape)
        elif key in (Key.Key_Delete, Key.Key_Backspace):
            self.cell_edited.emit(self.current_cell, "0")
        elif key == Key.Key_F2:
            self._begin_edit(None)
        elif event.text().strip() and event.text().isprintable() and not modifiers & Modifier.ControlModifier:
            self._begin_edit(event.text())
        else:
            event.ignore()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        if event.commitString():
            self._begin_edit(event.commitString())

    def focusNextPrevChild(self, forward: bool) -> bool:
        row_count, column_count = self.shape
        flat_index = self.current_cell[0] * column_count + self.current_cell[1] + (1 if forward else -1)
        if 0 <= flat_index < row_count * column_count:
            self.set_current_cell(divmod(flat_index, column_count))
            return True
        self._commit_edit()
        return super().focusNextPrevChild(forward)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self.set_current_cell((0, 0) if event.reason() == Qt.FocusReason.TabFocusReason else self.shape)
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self._text_before_edit is None:
            self.hovered.emit(self.hovered_cell)
        self.viewport().update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(watched, QLineEdit):
            return super().eventFilter(watched, event)
        if isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() != Qt.FocusReason.PopupFocusReason:
            self._commit_edit()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # The undo, save and paste shortcuts apply to the lecture and the matrix, not to the cell editor.
            if event.modifiers() & Modifier.ControlModifier and event.key() in (Key.Key_Z, Key.Key_S, Key.Key_V):
                self._commit_edit()
                return True
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._handle_editor_key(event)
        return False

    def _handle_editor_key(self, event: QKeyEvent) -> bool:
        key = event.key()
        if key == Key.Key_Escape:
            self.cell_editor.setText(self._text_before_edit or "")
            self._commit_edit()
        elif key in _ENTER_KEYS:  # No `current_changed`: other views keep showing the edited cell.
            self._move_cursor(self._get_cell_after_enter(event))
        elif key in (Key.Key_Up, Key.Key_Down) or (key in ARROW_DIRECTIONS and self._arrows_commit_edit):
            self._commit_edit()
            self.keyPressEvent(event)
        else:
            return False
        return True

    def _begin_edit(self, initial_text: str | None) -> None:
        """`initial_text` replaces the cell's text. With None (F2), the text is kept and Left and Right move in it."""
        self.finished.emit()
        self.current_changed.emit(self.current_cell)
        self._text_before_edit, self._arrows_commit_edit = (
            self.grid[self.current_cell[0]][self.current_cell[1]],
            initial_text is not None,
        )
        self.scroll_to_cell(self.current_cell)
        self.cell_editor.setFont(theme.get_font(self.em, "number"))
        self.cell_editor.setText(self._text_before_edit if initial_text is None else initial_text)
        self._update_editor_geometry()
        self.cell_editor.show()
        self.cell_editor.setFocus()
        if initial_text is None:
            self.cell_editor.selectAll()
        else:
            self._on_text_edited(initial_text)

    def _on_text_edited(self, text: str) -> None:
        """Emit `text` only if it is a number, so that a prefix such as "−" or "3/" is not reported as an error."""
        self._update_editor_geometry()
        if is_number(text):
            self.cell_edited.emit(self.current_cell, text.strip())

    def _update_editor_geometry(self) -> None:
        rect = self.get_cell_rect(self.current_cell).toRect()
        rect.setWidth(
            max(rect.width(), self.cell_editor.fontMetrics().horizontalAdvance(self.cell_editor.text()) + px(14))
        )
        rect.moveLeft(max(0, min(rect.left(), self.viewport().width() - rect.width())))
        self.cell_editor.setGeometry(rect.intersected(self.viewport().rect()))

    def _commit_edit(self) -> None:
        if self._text_before_edit is None:
            return
        self._text_before_edit = None
        self.cell_edited.emit(self.current_cell, self.cell_editor.text().strip())
        self.finished.emit()
        self.cancel_edit()

    # Mouse input

    def mousePressEvent(self, event: QMouseEvent) -> None:
        cell = None if self._is_on_handle(event.position()) else self.find_cell_at(event.position())
        if cell is not None:
            self.set_current_cell(cell)
        if event.button() == Qt.MouseButton.LeftButton and (cell is not None or self._is_on_handle(event.position())):
            text = self.grid[self.current_cell[0]][self.current_cell[1]]
            self._drag = _DragState(event.globalPosition(), cell, text, self.shape, self.cell_size)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._drag = None
        if self.find_cell_at(event.position()) == self.current_cell:
            self._begin_edit(None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (drag := self._drag):
            self._set_hovered_cell(self.find_cell_at(event.position()))
            cursor_shape = Qt.CursorShape.SizeHorCursor if self.hovered_cell else Qt.CursorShape.ArrowCursor
            self.viewport().setCursor(
                Qt.CursorShape.SizeFDiagCursor if self._is_on_handle(event.position()) else cursor_shape
            )
            return
        offset = event.globalPosition() - drag.start
        if drag.cell is None:
            self._request_shape(
                drag.shape, round(offset.y() / drag.cell_size[1]), round(offset.x() / drag.cell_size[0])
            )
        elif (steps := int((offset.x() - offset.y()) / px(_PIXELS_PER_STEP))) or drag.has_moved:
            drag.has_moved = True
            self._scrub_cell(drag.cell, drag.text, steps, event.modifiers())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None
        self.finished.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """If the matrix is scrollable, the wheel scrubs only the current cell, and scrolls elsewhere."""
        cell = self.find_cell_at(event.position())
        if cell is None or (self.is_scrollable and not (cell == self.current_cell and self.hasFocus())):
            super().wheelEvent(event)
            return
        self._commit_edit()
        if cell != self.current_cell or not self._wheel_remainder:
            self.current_cell = cell
            self.current_changed.emit(cell)
        # A touchpad sends fractions of a notch, and some systems report Shift+wheel as horizontal.
        self._wheel_remainder += event.angleDelta().y() or event.angleDelta().x()
        if steps := int(self._wheel_remainder / _WHEEL_NOTCH):
            self._wheel_remainder -= steps * _WHEEL_NOTCH
            self._scrub_cell(cell, self.grid[cell[0]][cell[1]], steps, event.modifiers())

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._set_hovered_cell(None)
        elif isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            tooltip_key = "matrix.handle-tip" if self._is_on_handle(QPointF(event.pos())) else "matrix.cell-tip"
            QToolTip.showText(event.globalPos(), tr(tooltip_key), self)
            return True
        return super().viewportEvent(event)

    def _is_on_handle(self, point: QPointF) -> bool:
        return self.is_resizable and self.get_handle_rect().contains(point)

    def _set_hovered_cell(self, cell: Cell | None) -> None:
        if cell != self.hovered_cell:
            self.hovered_cell = cell
            self.viewport().update()
            self.hovered.emit(cell)
            if not self._drag and self._text_before_edit is None:
                self.finished.emit()

    def _scrub_cell(self, cell: Cell, text: str, steps: int, modifiers: Modifier) -> None:
        try:
            self.cell_edited.emit(
                cell, increment_number_text(text, steps, is_fine=bool(modifiers & Modifier.ShiftModifier))
            )
        except NablabError:
            return  # A cell that is not a number keeps its text.

    def _request_shape(self, shape: tuple[int, int], row_delta: int, column_delta: int) -> None:
        steps = [
            step * is_resizable
            for step, is_resizable in zip((row_delta, column_delta), self.resizable_axes, strict=True)
        ]
        if (requested_shape := (max(1, shape[0] + steps[0]), max(1, shape[1] + steps[1]))) != self.shape:
            self.reshaped.emit(requested_shape)
