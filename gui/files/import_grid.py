"""Displays the first rows of a parsed table, with each column in the colour of its role."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from engine.data.readers.column_types import ParsedColumn, describe_unit
from engine.data.readers.table_reader import TableReadResult
from engine.numerals import MINUS, UNDEFINED_TEXT, serialize_number
from gui.core import theme
from gui.core.theme import localize, px, tr

type Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

_COLOURS_BY_ROLE = {"y": "ink", "feature": "design", "weights": "mine"}
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MAX_ROW_COUNT = 100
_MAX_CELL_LENGTH = 40


class _PreviewModel(QAbstractTableModel):
    def __init__(self, grid: QTableView) -> None:
        super().__init__(grid)
        self.result: TableReadResult | None = None
        self.roles: Mapping[ParsedColumn, str] = {}

    def rowCount(self, parent: Index | None = None) -> int:
        return min(len(self.result.first_rows), _MAX_ROW_COUNT) if self.result else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.result.columns) if self.result else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        if not self.result:
            return None
        if orientation == Qt.Orientation.Vertical:
            display_data = {Role.DisplayRole: str(self.result.table.source.row_numbers[section])}
            return {**display_data, Role.ForegroundRole: theme.get_colour("quiet")}.get(Role(role))
        column = self.result.columns[section]
        column_role = self.roles.get(column)
        role_text = tr(f"files.role-{column_role}" if column_role else f"files.unused-{column.kind}")
        unit = f" · {localize(describe_unit(column.unit))}" if column_role and column.unit else ""
        return {
            Role.DisplayRole: f"{column.name[:_MAX_CELL_LENGTH]}\n{role_text}{unit}",
            Role.ForegroundRole: theme.get_colour(_COLOURS_BY_ROLE.get(column_role or "", "quiet")),
            Role.TextAlignmentRole: _ALIGN_RIGHT,
        }.get(Role(role))

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        assert self.result
        column = self.result.columns[index.column()]
        column_role = self.roles.get(column)
        value = math.nan if column.values is None or column.is_unresolved else float(column.values[index.row()])
        if role == Role.DisplayRole:
            source_text = " ".join(self.result.first_rows[index.row()][index.column()].split())[:_MAX_CELL_LENGTH]
            if math.isnan(value):
                return source_text or UNDEFINED_TEXT
            exact_cells = self.result.table.patches_by_row.get(index.row())
            number = exact_cells[self.result.table_columns.index(column)] if exact_cells else serialize_number(value)
            number = number.replace("-", MINUS)
            return f"{source_text} → {value:.6g}" if column.kind == "date" else number
        if role == Role.ForegroundRole:
            return theme.get_colour("quiet" if not column_role else "fault" if math.isnan(value) else "ink")
        if role == Role.BackgroundRole and column_role:
            return (
                theme.blend_with_card("fault", 0.12)
                if math.isnan(value)
                else theme.blend_with_card(_COLOURS_BY_ROLE[column_role], 0.06)
            )
        return _ALIGN_RIGHT if role == Role.TextAlignmentRole else None


class PreviewGrid(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._model = _PreviewModel(self)
        self.setModel(self._model)
        self.setAccessibleName(tr("files.first-rows"))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(px(26))
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultAlignment(_ALIGN_RIGHT)
        self.horizontalHeader().setMinimumSectionSize(px(72))
        self.horizontalHeader().setDefaultSectionSize(px(140))
        card, rule = theme.get_hex_colour("card"), theme.get_hex_colour("rule")
        self.setStyleSheet(
            f"QHeaderView, QTableCornerButton::section {{ background: {card}; border: 0; }}"
            f"QHeaderView::section {{ background: {card}; border: 0; padding: {px(2)}px {px(4)}px; }}"
            f"QHeaderView::section:horizontal {{ border-bottom: 1px solid {rule}; }}"
            f"QHeaderView::section:vertical {{ padding-right: {px(12)}px; }}"
        )

    def show_result(self, result: TableReadResult | None, roles: Mapping[ParsedColumn, str]) -> None:
        is_new_result = result is not self._model.result
        scroll_x, scroll_y = self.horizontalScrollBar().value(), self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.result, self._model.roles = result, roles
        self._model.endResetModel()
        self.horizontalHeader().setResizeContentsPrecision(12)
        for section in range(min(self._model.columnCount(), 20)):
            content_width = max(self.sizeHintForColumn(section), self.horizontalHeader().sectionSizeHint(section))
            self.setColumnWidth(section, content_width + px(14))
        if not is_new_result:
            self.horizontalScrollBar().setValue(scroll_x)
            self.verticalScrollBar().setValue(scroll_y)
