"""The X, y and θ that a linked worksheet takes from the Least squares workspace. θ can be edited here."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QHBoxLayout

from engine.document.edits.regression import set_theta
from engine.messages import Message
from engine.numerals import serialize_number
from gui.core.store import Store
from gui.core.theme import px
from gui.panels.base import Panel
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.widgets.matrix_editor.editable_grid import EditableMatrixGrid
from gui.widgets.matrix_editor.grid import Cell
from gui.widgets.typesetting.boxes import MathBox, Row
from gui.widgets.typesetting.matrix_box import create_matrix_box
from gui.workspaces.derivation.controller import get_controller

_FONT_SIZE, _HEIGHT = 17, 100
_RESIZE_HANDLE_MARGIN = 10  # The space below the cells of a matrix editor.


class LinkedValuesPanel(Panel):
    name = "linked-values"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("derivation.linked-values"))
        self.formula_view = FormulaView(
            max_font_size=_FONT_SIZE * (3 if store.stage.enlarged_panel == self.name else 1), min_font_size=10
        )
        self.formula_view.setMinimumHeight(px(_HEIGHT))
        self.formula_view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.theta_editor = EditableMatrixGrid()
        self.theta_editor.setAccessibleName("θ")
        self.theta_editor.resizable_axes, self.theta_editor.is_resizable = (False, False), False
        self.theta_editor.cell_edited.connect(self._on_cell_edited)
        self.theta_editor.finished.connect(store.end_gesture)
        self._theta_label = theta_label = Label(
            Row((MathBox("theta", "mine", "θ"), MathBox("="))), size=_FONT_SIZE, wraps=False
        )
        theta_label.setContentsMargins(0, 0, 0, px(_RESIZE_HANDLE_MARGIN))
        self.formula_view.setViewportMargins(0, 0, 0, px(_RESIZE_HANDLE_MARGIN))
        layout = QHBoxLayout()
        layout.setSpacing(0)
        layout.addWidget(self.formula_view, 1)
        layout.addSpacing(px(8))
        layout.addWidget(theta_label)
        layout.addSpacing(px(4))
        layout.addWidget(self.theta_editor, 0, Qt.AlignmentFlag.AlignVCenter)
        self.body.addLayout(layout, 1)

    def get_inputs(self) -> object:
        return get_controller(self.store).values, self._get_theta_texts()

    def draw(self) -> None:
        values = get_controller(self.store).values.values
        variables = [(name, colour) for name, colour in (("X", "design"), ("y", "ink")) if name in values]
        boxes = [
            Row((MathBox(name, colour), MathBox("="), create_matrix_box(values[name], colour, max_shape=(4, 3))))
            for name, colour in variables
        ]
        self.formula_view.show_box(Row(boxes, gap=0.9))
        for widget in (self._theta_label, self.theta_editor):
            widget.setVisible("theta" in get_controller(self.store).outline.sheet.symbols)
        self.theta_editor.show_grid(
            [[text] for text in self._get_theta_texts()], px(_FONT_SIZE), QSize(px(110), px(_HEIGHT))
        )

    def _get_theta_texts(self) -> tuple[str, ...]:
        """Return θ as typed, or formatted from its values after a step of gradient descent."""
        regression, theta = self.store.stage.regression, get_controller(self.store).values.inputs.theta
        if regression.theta and not any(isinstance(value, float) for value in theta):
            return regression.theta
        return tuple(f"{value:.5g}" if isinstance(value, float) else serialize_number(value) for value in theta) or (
            "0",
        )

    def _on_cell_edited(self, cell: Cell, text: str) -> None:
        theta = list(self._get_theta_texts())
        theta[cell[0]] = text
        try:
            self.store.edit("theta", regression=set_theta(self.store.stage.regression, theta))
        except ValueError:  # Incomplete input, such as "-".
            return
        self.refresh()
