"""The shortcut reference: the current menu shortcuts and the keys listed in `resources/keys.toml`."""

import re
import tomllib
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QMenu, QMenuBar, QVBoxLayout, QWidget

from engine.paths import RESOURCE_DIRECTORY
from gui.core import theme
from gui.core.theme import px
from gui.presenter.key_handler import ACTION_KEYS
from gui.widgets.controls import create_plain_label
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph

_COLUMN_COUNT = 3
_MNEMONIC = re.compile(r"\(&\w\)|&")


class _ShortcutSection(NamedTuple):
    title: str
    rows: list[tuple[list[str], str]]


def _collect_sections(menu_bar: QMenuBar) -> list[_ShortcutSection]:
    language = theme.current.language
    menu_sections = [
        _ShortcutSection(_MNEMONIC.sub("", menu.title()), list(_iter_menu_rows(menu)))
        for menu in menu_bar.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly)
    ]
    file_sections = {
        name: _ShortcutSection(section[language], [(row["keys"], row[language]) for row in section["rows"]])
        for name, section in tomllib.loads((RESOURCE_DIRECTORY / "keys.toml").read_text(encoding="utf-8")).items()
    }
    for action in menu_bar.findChildren(QAction):
        if keys := ACTION_KEYS.get(action.objectName()):
            file_sections["presenting"].rows.append(
                ([QKeySequence(key).toString() for key in keys], action.text().rstrip("…"))
            )
    return [section for section in (*menu_sections, *file_sections.values()) if section.rows]


def build_shortcut_reference(menu_bar: QMenuBar) -> QWidget:
    page, sections = QWidget(), _collect_sections(menu_bar)
    layout = QHBoxLayout(page)
    layout.setContentsMargins(px(18), px(4), px(18), px(14))
    layout.setSpacing(px(22))
    grids = [QGridLayout() for _ in range(_COLUMN_COUNT)]
    total_row_count, row_offset = sum(len(section.rows) + 2 for section in sections), 0
    for section in sections:
        _add_section(grids[int((row_offset + len(section.rows) / 2 + 1) * _COLUMN_COUNT / total_row_count)], section)
        row_offset += len(section.rows) + 2
    for grid in grids:
        grid.setHorizontalSpacing(px(10))
        grid.setVerticalSpacing(px(3))
        grid.setColumnStretch(1, 1)
        column = QVBoxLayout()
        column.addLayout(grid)
        column.addStretch()
        layout.addLayout(column, 1)
    return page


def _iter_menu_rows(menu: QMenu) -> Iterator[tuple[list[str], str]]:
    """Yield each action's text with its first shortcut, which is the platform's standard one."""
    for action in menu.findChildren(QAction):
        if action.shortcuts():
            yield [action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)], action.text().rstrip("…")


def _add_section(grid: QGridLayout, section: _ShortcutSection) -> None:
    heading = create_plain_label(section.title, "heading")
    heading.setContentsMargins(0, px(12), 0, px(2))
    grid.addWidget(heading, grid.rowCount(), 0, 1, 2)
    for keys, description in section.rows:
        key_row, row = QHBoxLayout(), grid.rowCount()
        key_row.setSpacing(px(3))
        for key in keys:
            key_row.addWidget(create_plain_label(key, "key"), 0, Qt.AlignmentFlag.AlignVCenter)
        key_row.addStretch()
        grid.addLayout(key_row, row, 0)
        grid.addWidget(Label(Paragraph(description), size=13), row, 1)
