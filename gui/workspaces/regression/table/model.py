"""The Qt model of the sample table. Only visible cells are formatted, so the row count does not affect speed."""

from bisect import bisect_left, bisect_right
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from engine.analysis.regression_results import get_current_theta, get_fit
from engine.data.table import RowCells
from engine.document.catalog.datasets import get_column_names
from engine.document.regression import Regression
from engine.fitting.design import DesignSpec
from engine.fitting.float_conversion import exceeds_max_magnitude
from engine.messages import Message
from engine.numerals import format_number, try_parse_number
from gui.core import theme
from gui.core.theme import localize
from gui.widgets.escaping import escape_tooltip
from gui.widgets.numbers import format_compact, format_compact_group

type ModelIndex = QModelIndex | QPersistentModelIndex
type DisplayCell = tuple[str, str]  # Text and colour role.
_ROOT = QModelIndex()
_MAX_EXACT_ROW_COUNT = 12
_MAX_VERBATIM_LENGTH = 7  # Longer cell texts are reformatted.


class SampleTableModel(QAbstractTableModel):
    """Rows: the undeleted table rows, then a blank row for appending. Columns: those in use, then the residual.

    `view_row` indexes this model, and `row` indexes the table.
    """

    cell_edited = Signal(int, int, str)  # Table row, table column, text.

    def __init__(self, regression: Regression, shows_all_columns: bool) -> None:
        super().__init__()
        self.regression, self._shows_all_columns = regression, shows_all_columns
        self.columns: tuple[int, ...] = ()
        self._deleted_rows: list[int] = []
        self._row_count = 0
        self.set_regression(regression)

    def set_regression(self, regression: Regression) -> bool:
        """Update to `regression`. Return True if the columns or the source changed, which resets the model."""
        table = regression.table
        columns = tuple(range(len(table.names)) if self._shows_all_columns else dict.fromkeys(regression.model.columns))
        is_reset = columns != self.columns or table.source is not self.regression.table.source
        if is_reset:
            self.beginResetModel()
        self.regression, self.columns = regression, columns
        self._deleted_rows = [row for row, cells in table.patches if cells is None]
        row_count = table.end_index - len(self._deleted_rows) + 1
        if is_reset:
            self._row_count = row_count
            self.endResetModel()
        elif row_count > self._row_count:
            self.beginInsertRows(_ROOT, self._row_count, row_count - 1)
            self._row_count = row_count
            self.endInsertRows()
        elif row_count < self._row_count:
            self.beginRemoveRows(_ROOT, row_count, self._row_count - 1)
            self._row_count = row_count
            self.endRemoveRows()
        return is_reset

    def to_table_row(self, view_row: int) -> int:
        return view_row + bisect_right(
            range(len(self._deleted_rows)), view_row, key=lambda index: self._deleted_rows[index] - index
        )

    def to_view_row(self, row: int) -> int:
        return row - bisect_left(self._deleted_rows, row)

    def is_blank(self, view_row: int) -> bool:
        return view_row >= self._row_count - 1

    def get_text(self, view_row: int, column: int) -> str:
        return self.get_texts(range(view_row, view_row + 1), range(column, column + 1))[0][0]

    def get_texts(self, view_rows: range, columns: range) -> list[list[str]]:
        """Return the cells as typed, and the residuals as displayed."""
        rows, table_columns = self._map_to_table_rows(view_rows), self.columns[columns.start : columns.stop]
        has_residuals = len(table_columns) < len(columns)
        residuals = self._format_residuals(list(rows.values())) if has_residuals else {}
        texts = {view_row: [""] * len(columns) for view_row in view_rows}
        for view_row, row in rows.items():
            cells = self.regression.table.get_cells(row) or ()
            texts[view_row] = [cells[column] for column in table_columns] + [residuals.get(row, "")] * has_residuals
        return list(texts.values())

    def get_display_cells(self, view_rows: range) -> dict[int, tuple[DisplayCell, ...]]:
        table, design = self.regression.table, self.regression.model
        rows = self._map_to_table_rows(view_rows)
        residuals, colour = self._format_residuals(list(rows.values())), self.residual_colour or "quiet"
        unedited_rows = get_fit(self.regression).samples.unedited_rows
        formatted = dict.fromkeys(view_rows, (("", "ink"),) * self.columnCount())
        for view_row, row in rows.items():
            raw_cells = (
                unedited_rows.get_cells(row)
                if row not in table.patches_by_row and unedited_rows.source is table.source
                else table.get_cells(row)
            )
            formatted[view_row] = (
                *_format_row(raw_cells, self.columns, design, row in residuals),
                (residuals.get(row, ""), colour),
            )
        return formatted

    @property
    def residual_colour(self) -> str:
        """The last column's colour: "residual" for θ̂, "mine" for the user's θ if the fit is hidden, else ""."""
        return "residual" if "fit" in self.regression.shown else "mine" if get_current_theta(self.regression) else ""

    def rowCount(self, parent: ModelIndex = _ROOT) -> int:
        return self._row_count

    def columnCount(self, parent: ModelIndex = _ROOT) -> int:
        return len(self.columns) + 1

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return _EDITABLE if index.column() < len(self.columns) else Qt.ItemFlag.NoItemFlags

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if orientation == Qt.Orientation.Horizontal and role in (_ROLE.DisplayRole, _ROLE.ToolTipRole):
            names = get_column_names(self.regression, theme.current.language)
            name = names[self.columns[section]] if section < len(self.columns) else "r"
            return escape_tooltip(name) if role == _ROLE.ToolTipRole else name
        return None

    def data(self, index: ModelIndex, role: int = 0) -> str | None:
        return (
            self.get_text(index.row(), index.column()) if role in (_ROLE.EditRole, _ROLE.AccessibleTextRole) else None
        )

    def setData(self, index: ModelIndex, value: str, role: int = 0) -> bool:
        if value.strip() != self.get_text(index.row(), index.column()):
            self.cell_edited.emit(self.to_table_row(index.row()), self.columns[index.column()], value.strip())
        return True

    def get_error_text(self, view_row: int, column: int) -> str:
        """Return the cell's error message, or "" if it is valid."""
        if self.is_blank(view_row) or column >= len(self.columns):
            return ""
        return localize(
            _format_cell(self.get_text(view_row, column), self.columns[column] == self.regression.weights)[1] or ""
        )

    def _map_to_table_rows(self, view_rows: range) -> dict[int, int]:
        return {view_row: self.to_table_row(view_row) for view_row in view_rows if not self.is_blank(view_row)}

    def _format_residuals(self, rows: list[int]) -> dict[int, str]:
        """Format the residuals of those `rows` that the fit uses. Only a small table shows exact fractions."""
        fit, colour = get_fit(self.regression), self.residual_colour
        used_rows = [row for row in rows if fit.samples.get_sample_index(row) is not None]
        theta = get_current_theta(self.regression) if colour == "mine" else None
        if not colour:
            return dict.fromkeys(used_rows, "")
        if fit.samples.count <= _MAX_EXACT_ROW_COUNT:
            return dict(
                zip(
                    used_rows,
                    format_compact_group([fit.compute_residual(row, theta) for row in used_rows], 3),
                    strict=True,
                )
            )
        points = fit.samples.get_batch(np.array(used_rows, dtype=np.int64))
        residuals = points.y - fit.predict(points.features or [points.y], theta)
        residuals[np.abs(residuals) < 1e-13 * np.abs(points.y).max(initial=0)] = 0
        return {row: format_compact(residual, 3) for row, residual in zip(used_rows, residuals.tolist(), strict=True)}


_ROLE = Qt.ItemDataRole
_EDITABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable


@lru_cache(maxsize=256)
def _format_row(
    raw_cells: RowCells, columns: tuple[int, ...], design: DesignSpec, is_used: bool
) -> tuple[DisplayCell, ...]:
    parsed = ((column, *_format_cell(raw_cells[column], column == design.weights)) for column in columns)
    default_colour = "ink" if is_used else "quiet"
    return tuple(
        (text, "fault" if error and column in design.columns else default_colour) for column, text, error in parsed
    )


def _format_cell(text: str, is_weight: bool) -> tuple[str, Message | None]:
    """Return the display text for `text`, and its error if it is invalid."""
    if isinstance(number := try_parse_number(text), Message):
        return text, number
    display_text = (
        text.replace("-", "−")
        if len(text) <= _MAX_VERBATIM_LENGTH and abs(number) < 10_000
        else format_number(number, 6)
    )
    if exceeds_max_magnitude(number):
        return display_text, Message("regression.cell-too-large")
    return display_text, Message("regression.weight-negative") if is_weight and number < 0 else None
