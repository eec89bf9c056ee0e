"""Editors for the whole text of a worksheet and for a single line."""

from bisect import bisect_right
from dataclasses import replace
from typing import cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QWidget

from engine.analysis.worksheet_values import conform_worksheet_matrices
from engine.document.edits.worksheet import split_line
from engine.document.worksheet import find_step_line_numbers
from engine.errors import NablabError
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.widgets.formula_input import FormulaInput
from gui.workspaces.derivation.controller import apply_state_edit, get_controller


class _BaseEditor(FormulaInput):
    def __init__(self, store: Store, *, compact: bool) -> None:
        super().__init__(compact=compact)
        self.store = store
        self.finished.connect(self._finish_editing)

    def _commit_text(self, text: str, line_number: int, revealed_count: int | None = None) -> None:
        """Store `text` and make `line_number` current, so that its row stays visible."""
        worksheet = replace(self.store.stage.worksheet, text=text, current=line_number, revealed_count=revealed_count)
        self.store.edit("worksheet", worksheet=worksheet)

    def _finish_editing(self) -> None:
        """Resize the matrices to the shapes that the text requires, within the same undo step."""
        if self.store.history.gesture == "worksheet":
            if (outline := get_controller(self.store).outline).text == self.store.stage.worksheet.text:
                apply_state_edit(self.store, conform_worksheet_matrices(self.store.stage, outline), "worksheet")
            self.store.end_gesture()


class TextEditor(_BaseEditor):
    def __init__(self, store: Store) -> None:
        super().__init__(store, compact=False)
        self.setAccessibleName(tr("derivation.editor"))
        self.setPlaceholderText(tr("derivation.placeholder"))
        self.setLineWrapMode(self.LineWrapMode.NoWrap)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setMinimumHeight(px(90))
        self.edited.connect(lambda text: self._commit_text(text, self._get_cursor_line()))
        self.cursorPositionChanged.connect(self._on_cursor_moved)

    def show_worksheet(self, text: str, line_number: int | None) -> None:
        """Show `text`. Move the cursor to `line_number` unless the editor has focus."""
        self.cursorPositionChanged.disconnect(self._on_cursor_moved)
        self.show_text(text)
        if line_number and not self.hasFocus():
            self._move_cursor_to(line_number)
        self.cursorPositionChanged.connect(self._on_cursor_moved)

    def _move_cursor_to(self, line_number: int) -> None:
        block = self.document().findBlockByNumber(line_number - 1)
        if block.isValid() and line_number != self._get_cursor_line():
            cursor = QTextCursor(block)
            cursor.movePosition(cursor.MoveOperation.Right, n=len(split_line(block.text(), 1)[1]))
            self.setTextCursor(cursor)

    def _get_cursor_line(self) -> int:
        return self.textCursor().blockNumber() + 1

    def _on_cursor_moved(self) -> None:
        worksheet = self.store.stage.worksheet
        if self.hasFocus() and worksheet.current != self._get_cursor_line() and worksheet.text == self.toPlainText():
            self.store.update_view_state(worksheet=replace(worksheet, current=self._get_cursor_line()))


class LineEditor(_BaseEditor):
    """Edits one line's formula and preserves its comment, also in presentation mode. Enter commits, Esc reverts."""

    closed = Signal()

    def __init__(self, store: Store) -> None:
        super().__init__(store, compact=True)
        self.setAccessibleName(tr("derivation.line-editor"))
        self.setFont(theme.get_font(px(17), "code"))
        self._line_number, self._prefix, self._original_source, self._suffix = 0, "", "", ""
        self.edited.connect(self._commit_line)
        cast(QApplication, QApplication.instance()).focusChanged.connect(self._on_focus_changed)
        self.hide()

    def open_line(self, line_number: int) -> None:
        self._line_number = line_number
        self._prefix, self._original_source, self._suffix = split_line(self.store.stage.worksheet.text, line_number)
        self.show_text(self._original_source)
        self.moveCursor(QTextCursor.MoveOperation.End)
        self.show()
        self.setFocus()

    def underline_own_error(self, error: NablabError | None) -> None:
        """Underline `error`, whose position refers to the whole worksheet, if it lies in the edited lines."""
        line_number = (error.line or 0) - self._line_number + 1 if error else 0
        if error and 1 <= line_number <= self.blockCount():
            self.underline_error(error.with_position(line_number, error.column, error.length))
        else:
            self.underline_error(None)

    def is_stale(self) -> bool:
        """Return whether the worksheet was changed elsewhere, such as by undo or a scene change."""
        return self.store.stage.worksheet.text != self._build_worksheet_text(self.toPlainText())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_closing_key = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)
        if is_closing_key and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            if event.key() == Qt.Key.Key_Escape:
                self.store.end_gesture()  # A separate undo step, so that undo restores the cancelled text.
                self.setPlainText(self._original_source)
            self.closed.emit()
        else:
            super().keyPressEvent(event)

    def _on_focus_changed(self, _: QWidget | None, focused: QWidget | None) -> None:
        """Hide when `focused` is another widget of this window. A menu or another window leaves the editor open."""
        if focused and focused is not self and focused.window() is self.window():
            self.hide()

    def _build_worksheet_text(self, source: str) -> str:
        """Insert `source` into the worksheet text. The comment stays on the first line of `source`."""
        first_line, line_break, added_lines = source.partition("\n")
        comment, next_break, remainder = self._suffix.partition("\n")
        return self._prefix + first_line + comment + line_break + added_lines + next_break + remainder

    def _commit_line(self, source: str) -> None:
        """Store `source`. Later lines that are not yet revealed stay hidden."""
        text, last_line = self._build_worksheet_text(source), self._line_number + source.count("\n")
        is_stepping = self.store.stage.worksheet.revealed_count is not None
        self._commit_text(
            text, last_line, bisect_right(find_step_line_numbers(text), last_line) if is_stepping else None
        )
