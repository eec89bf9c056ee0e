"""A positive integer with decrement and increment buttons."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from gui.core.theme import px, tr
from gui.widgets.controls import create_button
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import NumberBox


class Stepper(QWidget):
    """The value wraps around at both ends, so that a focused button is never disabled."""

    changed = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.value = self._maximum = 1
        self.decrement_button = create_button("−", lambda: self._step_value(-1), tooltip=tr("derivation.lower"))
        self.increment_button = create_button("+", lambda: self._step_value(1), tooltip=tr("derivation.raise"))
        self._value_label = Label(size=18, wraps=False)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, px(14), 0)
        row.setSpacing(px(2))
        for widget in (self._value_label, self.decrement_button, self.increment_button):
            row.addWidget(widget)

    def show_value(self, value: int, maximum: int) -> None:
        self.value, self._maximum = min(value, maximum), maximum
        self._value_label.show_box(NumberBox(f"{self.value} ", "fit"))

    def _step_value(self, delta: int) -> None:
        self.changed.emit((self.value + delta - 1) % self._maximum + 1)
