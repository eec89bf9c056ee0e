"""Handles presentation remote keys and single-letter shortcuts before any widget receives them."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QKeyEvent, QTextCursor
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QLineEdit,
    QPlainTextEdit,
    QTableView,
    QWidget,
)

from gui.core.app_context import AppContext
from gui.scenes.scene_list import SceneList
from gui.widgets.matrix_editor.grid import MatrixGrid

Key = Qt.Key
# Keys by action name. Remotes send B or a full stop to blank the screen.
ACTION_KEYS: dict[str, tuple[Key, ...]] = {
    "blank": (Key.Key_B, Key.Key_Period),
    "pointer": (Key.Key_P,),
    "controls": (Key.Key_C,),
    "reset-scene": (Key.Key_R,),
    "overview": (Key.Key_G,),
    "console": (Key.Key_N,),
}
_PAGE_KEYS = (Key.Key_PageDown, Key.Key_PageUp)
_FORWARD_KEYS = (Key.Key_PageDown, Key.Key_Right, Key.Key_Down, Key.Key_Space)
_BACK_KEYS = (Key.Key_PageUp, Key.Key_Left, Key.Key_Up)
_CURSOR_MOVES = {
    Key.Key_Left: QTextCursor.MoveOperation.Left,
    Key.Key_Right: QTextCursor.MoveOperation.Right,
    Key.Key_Up: QTextCursor.MoveOperation.Up,
    Key.Key_Down: QTextCursor.MoveOperation.Down,
}


class PresenterKeyHandler(QObject):
    """Page Up and Page Down always step.

    The arrows and Space also step, unless they can move a text cursor or the focused control was reached with Tab.
    """

    def __init__(self, context: AppContext, step: Callable[[bool], None], go_to: Callable[[int], None]) -> None:
        super().__init__(context.main_window)
        self._context, self._step, self._go_to = context, step, go_to
        self._focus_before_tab: QWidget | None = None
        self._typed_digits = ""

    def attach_to(self, window: QWidget) -> None:
        window.windowHandle().installEventFilter(self)

    def detach_from(self, window: QWidget) -> None:
        window.windowHandle().removeEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            self._focus_before_tab = None
        return isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self._handle_key(event)

    def _handle_key(self, event: QKeyEvent) -> bool:
        key, focus = Key(event.key()), QApplication.focusWidget()
        if key in (Key.Key_Tab, Key.Key_Backtab) and not self._was_reached_by_tab(focus):
            self._focus_before_tab = _find_parent_grid(focus) or focus
        if event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier or QApplication.activePopupWidget():
            return False
        if key in _FORWARD_KEYS or key in _BACK_KEYS:
            if key not in _PAGE_KEYS and self._is_key_used_by(focus, key, event.isAutoRepeat()):
                return False
            self._focus_before_tab, self._typed_digits = None, ""
            self._step(key in _FORWARD_KEYS)
            return True
        if isinstance(focus, QLineEdit | QPlainTextEdit | QAbstractSpinBox) and not (
            _find_parent_grid(focus) and key == Key.Key_B
        ):
            return False
        if self._was_reached_by_tab(focus) and key not in ACTION_KEYS["blank"]:
            return False
        for name in (name for name, keys in ACTION_KEYS.items() if key in keys):
            if action := self._context.main_window.findChild(QAction, name):
                action.trigger()
            return True
        accepts_digits = isinstance(focus, MatrixGrid | QTableView)
        return not accepts_digits and self._handle_jump_key(event, focus)

    def _handle_jump_key(self, event: QKeyEvent, focus: QWidget | None) -> bool:
        """Go to a scene by its number and Enter, or by Home or End if no child widget has the focus."""
        digits, self._typed_digits = self._typed_digits, ""
        if Key.Key_0 <= event.key() <= Key.Key_9:
            self._typed_digits = (digits + chr(event.key()))[-4:]
        elif event.key() in (Key.Key_Return, Key.Key_Enter) and digits:
            self._go_to(int(digits) - 1)
        elif event.key() in (Key.Key_Home, Key.Key_End) and (focus is None or focus.isWindow()):
            self._go_to(0 if event.key() == Key.Key_Home else len(self._context.store.lecture.scenes) - 1)
        else:
            return False
        return True

    def _is_key_used_by(self, focus: QWidget | None, key: Key, is_auto_repeat: bool) -> bool:
        if isinstance(focus, QPlainTextEdit):
            cursor = focus.textCursor()
            return (
                is_auto_repeat
                or key == Key.Key_Space
                or cursor.hasSelection()
                or cursor.movePosition(_CURSOR_MOVES[key])
            )
        if isinstance(focus, QLineEdit) and not _find_parent_grid(focus):
            boundary_position = {Key.Key_Left: 0, Key.Key_Right: len(focus.text())}.get(key, focus.cursorPosition())
            return (
                is_auto_repeat
                or key == Key.Key_Space
                or focus.hasSelectedText()
                or focus.cursorPosition() != boundary_position
            )
        return (isinstance(focus, SceneList) and focus.isWrapping()) or self._was_reached_by_tab(focus)

    def _was_reached_by_tab(self, focus: QWidget | None) -> bool:
        """Return whether `focus` was reached with Tab. Moving between the cells of one grid does not count."""
        if self._focus_before_tab is None or focus is None or focus.isWindow():
            return False
        return (_find_parent_grid(focus) or focus) is not self._focus_before_tab


def _find_parent_grid(widget: QWidget | None) -> QWidget | None:
    """Return the matrix grid or table whose cell editor is `widget`, or None."""
    viewport = widget.parentWidget() if isinstance(widget, QLineEdit) else None
    grid = viewport.parentWidget() if viewport else None
    return grid if isinstance(grid, QAbstractScrollArea) else None
