"""The text editor for formulas."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from engine.algebra.names import GREEK_LETTERS
from engine.algebra.operations import FUNCTIONS
from engine.errors import NablabError
from engine.parsing.statements import PROPERTIES
from gui.core import theme
from gui.core.theme import px

COMPLETION_WORDS = (*(f"{function.spellings[0]}(" for function in FUNCTIONS), "ones(", *GREEK_LETTERS, *PROPERTIES)
_MAX_COMPACT_LINE_COUNT = 4
_WORD_PREFIX_PATTERN = re.compile(r"[A-Za-z][a-z]+(?:-[a-z]*)?$")


class FormulaInput(QPlainTextEdit):
    """Shows the completion of a known word in grey; Tab accepts it.

    `edited` is emitted for each change, and `finished` on Enter or focus loss. Undo is handled by the lecture.
    A `compact` editor is as tall as its text, and only Shift+Enter inserts a line break.
    """

    edited = Signal(str)
    finished = Signal()

    def __init__(self, words: Iterable[str] = COMPLETION_WORDS, *, compact: bool = True) -> None:
        super().__init__()
        self.completion_words, self._is_compact, self._text = sorted(words, key=len), compact, ""
        self.setFont(theme.get_font(px(14), "code"))
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        # The text wraps. With an automatic bar, text that just fits makes Qt toggle both scroll bars forever.
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(px(2))
        self.textChanged.connect(self._on_text_changed)
        self.cursorPositionChanged.connect(self.viewport().update)
        self._update_height()

    def show_text(self, text: str) -> None:
        """Set `text` without emitting `edited`, unless it is unchanged or an input method is composing."""
        is_composing = bool(self.textCursor().block().layout().preeditAreaText())
        if text != self._text and not is_composing:
            self._text, position = text, self.textCursor().position()
            self.blockSignals(True)
            self.setPlainText(text)
            self.blockSignals(False)
            cursor = self.textCursor()
            cursor.setPosition(min(position, self.document().characterCount() - 1))
            self.setTextCursor(cursor)
            self._update_height()

    def underline_error(self, error: NablabError | None) -> None:
        """Underline the source span of `error`, or clear the underline if it is None."""
        self.setExtraSelections([self._create_underline(error)] if error and error.column else [])

    def get_completion(self) -> str:
        """Return the suffix that Tab would insert, or ""."""
        cursor = self.textCursor()
        prefix = _WORD_PREFIX_PATTERN.search(cursor.block().text()[-40:])
        if (
            not (prefix and cursor.atBlockEnd() and self.hasFocus())
            or cursor.hasSelection()
            or prefix[0] in self.completion_words
        ):
            return ""
        return next((word[len(prefix[0]) :] for word in self.completion_words if word.startswith(prefix[0])), "")

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent):
            is_undo_or_redo = event.matches(QKeySequence.StandardKey.Undo) or event.matches(
                QKeySequence.StandardKey.Redo
            )
            if event.type() == QEvent.Type.ShortcutOverride and is_undo_or_redo:
                return False
            if (
                event.type() == QEvent.Type.KeyPress
                and event.key() == Qt.Key.Key_Tab
                and (suffix := self.get_completion())
            ):
                self.insertPlainText(suffix)
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
            return
        self.finished.emit()
        if not self._is_compact or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.finished.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_height()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if suffix := self.get_completion():
            cursor_rect = self.cursorRect()
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.get_colour("quiet", 0.75))
                painter.drawText(
                    QPointF(cursor_rect.right() + 1, cursor_rect.top() + self.fontMetrics().ascent()), f"{suffix}  ⇥"
                )

    def _on_text_changed(self) -> None:
        self._update_height()
        self.viewport().update()
        if (text := self.toPlainText()) != self._text:
            self._text = text
            self.edited.emit(text)

    def _update_height(self) -> None:
        if self._is_compact:
            layout, block, line_count = self.document().documentLayout(), self.document().firstBlock(), 0
            while block.isValid() and line_count < _MAX_COMPACT_LINE_COUNT:
                layout.blockBoundingRect(block)  # Forces the layout, which updates `lineCount`.
                line_count, block = line_count + block.lineCount(), block.next()
            visible_line_count = min(line_count, _MAX_COMPACT_LINE_COUNT)
            self.setFixedHeight(visible_line_count * (self.fontMetrics().lineSpacing() + 1) + px(16))

    def _create_underline(self, error: NablabError) -> QTextEdit.ExtraSelection:
        block = self.document().findBlockByNumber(min(error.line or 1, self.blockCount()) - 1)
        text = block.text()
        start = max(0, min((error.column or 1) - 1, len(text) - 1))
        cursor = QTextCursor(block)
        for index, mode in ((start, cursor.MoveMode.MoveAnchor), (start + error.length, cursor.MoveMode.KeepAnchor)):
            cursor.setPosition(block.position() + len(text[:index].encode("utf-16-le", "replace")) // 2, mode)
        selection = QTextEdit.ExtraSelection()
        selection.cursor = cursor
        selection.format.setUnderlineStyle(selection.format.UnderlineStyle.WaveUnderline)
        selection.format.setUnderlineColor(theme.get_colour("fault"))
        selection.format.setBackground(theme.get_colour("fault", 0.14))
        return selection
