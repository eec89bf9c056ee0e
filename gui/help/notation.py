"""The notation guide. Its examples are in `resources/notation.toml`, and are parsed and typeset for display."""

import tomllib
from typing import NotRequired, TypedDict

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from engine.analysis.prose import parse_prose
from engine.paths import RESOURCE_DIRECTORY
from gui.core import theme
from gui.core.theme import px, tr
from gui.widgets.controls import create_plain_label
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph

_HEADINGS = ("meaning", "typed", "seen", "also")


class _LocalizedText(TypedDict):
    en: str
    zh: str


class _Example(_LocalizedText):
    type: str
    also: NotRequired[list[str]]


class _Section(_LocalizedText, total=False):
    rows: list[_Example]
    notes: list[_LocalizedText]


def load_notation_sections() -> dict[str, _Section]:
    return tomllib.loads((RESOURCE_DIRECTORY / "notation.toml").read_text(encoding="utf-8"))


def build_notation_guide() -> QWidget:
    guide, language = QWidget(), theme.current.language
    grid = QGridLayout(guide)
    grid.setContentsMargins(px(22), 0, px(22), px(16))
    grid.setHorizontalSpacing(px(26))
    grid.setVerticalSpacing(px(7))
    grid.setColumnMinimumWidth(0, px(220))
    grid.setColumnStretch(len(_HEADINGS) - 1, 1)
    for section in load_notation_sections().values():
        title = Label(Paragraph(section[language], "fit"), size=17)
        title.setMinimumHeight(px(46))
        grid.addWidget(title, grid.rowCount(), 0, 1, -1)
        row = grid.rowCount()
        for column, heading in enumerate(_HEADINGS if "rows" in section else ()):
            grid.addWidget(create_plain_label(tr(f"help.{heading}"), "heading"), row, column)
        for example in section.get("rows", ()):
            row = grid.rowCount()
            grid.addWidget(Label(Paragraph(example[language])), row, 0)
            grid.addWidget(_create_code_label(example["type"], ""), row, 1)
            grid.addWidget(Label(Paragraph(parse_prose(f"${example['type']}$")), size=17, wraps=False), row, 2)
            grid.addWidget(_create_code_label("     ".join(example.get("also", ())), "quiet"), row, 3)
        for note in section.get("notes", ()):
            grid.addWidget(Label(Paragraph(parse_prose(note[language]), "quiet")), grid.rowCount(), 0, 1, -1)
    return guide


def _create_code_label(text: str, role: str) -> QLabel:
    """Return a label whose text can be selected and copied into a formula input."""
    label = create_plain_label(text, role)
    label.setFont(theme.get_font(px(13), "code"))
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label
