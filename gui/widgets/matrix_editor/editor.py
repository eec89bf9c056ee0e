"""An editable matrix: its name, its cells, and a menu to fill, copy and paste it."""

from collections.abc import Iterable, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.messages import Math
from gui.core import theme
from gui.core.theme import px, tr
from gui.widgets.controls import create_button
from gui.widgets.label import Label
from gui.widgets.matrix_editor.editable_grid import EditableMatrixGrid
from gui.widgets.matrix_editor.grid import MAX_FONT_SIZE
from gui.widgets.popup_menu import show_popup_menu
from gui.widgets.typesetting.boxes import MathBox, Padded, Row, Scaled, create_math_box

MENU_HEIGHT = 22


class MatrixEditor(QWidget):
    """`fill_kinds` and `copy_styles` identify the menu's actions. `filled` and `copied` emit them."""

    filled = Signal(str)
    copied = Signal(str)

    def __init__(self, name: Math, fill_kinds: Iterable[str], copy_styles: Iterable[str]) -> None:
        super().__init__()
        self.name, self._fill_kinds, self._copy_styles = name, list(fill_kinds), list(copy_styles)
        self.cells = EditableMatrixGrid()
        self.cells.setAccessibleName(name.text)
        self.cells.copied.connect(partial(self.copied.emit, self._copy_styles[0]))
        self._label = Label(size=MAX_FONT_SIZE, wraps=False)
        self.menu_button = create_button("", self.open_menu, role="quiet", tooltip=tr("matrix.menu-tip"))
        self.menu_button.setFont(theme.get_font(px(12)))
        self.menu_button.setFixedHeight(px(MENU_HEIGHT))
        # Tab skips to the next matrix. Shift+F10 opens the menu from any cell.
        self.menu_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setHorizontalSpacing(0)
        layout.setVerticalSpacing(0)
        layout.addWidget(self._label, 0, 0)
        layout.addWidget(self.cells, 0, 1, Qt.AlignmentFlag.AlignLeft)
        layout.addWidget(self.menu_button, 1, 1, Qt.AlignmentFlag.AlignHCenter)

    def show_grid(self, grid: Sequence[Sequence[str]], em: int, available_size: QSize) -> None:
        self.cells.show_grid(grid, em, available_size - QSize(0, px(MENU_HEIGHT)))
        name_box = Padded(Row((create_math_box(self.name), MathBox("="))), padding=(0.35, 0))
        self._label.show_box(Scaled(name_box, em / px(MAX_FONT_SIZE)))
        self._label.setContentsMargins(0, 0, 0, px(10))  # matches the grid's margin for its resize handle
        self.menu_button.setText(tr("matrix.menu", rows=len(grid), columns=len(grid[0])))

    def open_menu(self) -> None:
        fill_actions = {tr(f"matrix.{fill}"): partial(self.filled.emit, fill) for fill in self._fill_kinds}
        copy_actions = {tr(f"matrix.copy-{style}"): partial(self.copied.emit, style) for style in self._copy_styles}
        show_popup_menu(self.menu_button, fill_actions, {**copy_actions, tr("matrix.paste"): self.cells.paste})

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.open_menu()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_F10 and event.modifiers() == Qt.KeyboardModifier.ShiftModifier:
            self.open_menu()
        else:
            event.ignore()
