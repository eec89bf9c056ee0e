"""The ambiguities of a table in the preview, each with a button for every interpretation."""

from collections.abc import Callable, Sequence
from dataclasses import fields

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from engine.data.readers.options import Ambiguity, OptionValue, ReadOptions
from gui.core.theme import tr
from gui.widgets.controls import create_button
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph

_MAX_BUTTON_COUNT = 4
_MAX_ENCODING_BUTTON_COUNT = 2  # The preview lists all encodings in a field.


class AmbiguityPanel(QWidget):
    """One row for each option. A button calls `set_option` with the option as a keyword."""

    def __init__(self, set_option: Callable[..., None]) -> None:
        super().__init__()
        self._rows = {field.name: _AmbiguityRow(field.name, set_option) for field in fields(ReadOptions)}
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for row in self._rows.values():
            layout.addWidget(row)

    def show_ambiguities(self, ambiguities: Sequence[tuple[str, Ambiguity, bool]]) -> None:
        """Each item holds a column's name, its ambiguity, and whether that affects the fit."""
        self.setVisible(bool(ambiguities))
        for option, row in self._rows.items():
            matches = [item for item in ambiguities if item[1].option == option]
            row.setVisible(bool(matches))
            if matches:
                row.show_ambiguity(*min(matches, key=lambda item: (not item[2], item[1].selected is not None)))


class _AmbiguityRow(QWidget):
    def __init__(self, option: str, set_option: Callable[..., None]) -> None:
        super().__init__()
        self._question = Label()
        self._values: list[OptionValue] = []
        self._buttons: list[QPushButton] = []
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._question, 1)
        for index in range(_MAX_BUTTON_COUNT):
            button = create_button("", lambda index=index: set_option(**{option: self._values[index]}))  # type: ignore[misc]
            button.setCheckable(True)
            layout.addWidget(button)
            self._buttons.append(button)

    def show_ambiguity(self, column_name: str, ambiguity: Ambiguity, is_used: bool) -> None:
        colour = "fault" if is_used and ambiguity.selected is None else "quiet"
        self._question.show_box(Paragraph(ambiguity.format_question(column_name), colour))
        self._values = list(ambiguity.choices)[: _MAX_ENCODING_BUTTON_COUNT if ambiguity.option == "encoding" else None]
        for index, button in enumerate(self._buttons):
            value = self._values[index] if index < len(self._values) else None
            text = "" if value is None else tr("tables.read-as-button", meaning=ambiguity.choices[value])
            button.setVisible(value is not None)
            button.setText(text.replace("&", "&&"))
            button.setChecked(value is not None and value == ambiguity.selected)
