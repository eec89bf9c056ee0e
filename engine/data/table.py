"""An immutable numeric table: shared source columns, and patches for the edited rows."""

import math
import sys
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from operator import itemgetter
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import LimitExceededError
from ..messages import Message
from ..numerals import serialize_number, try_parse_number

RowCells = tuple[str, ...]

MAX_ROW_COUNT = 10_000_000
MAX_COLUMN_COUNT = 16_384
MAX_CELL_COUNT = 100_000_000


class TextColumn(NamedTuple):
    """A column of text, stored only for export. `insert_index` numeric columns precede it."""

    name: str
    insert_index: int
    encoded_cells: bytes  # NUL-separated UTF-8, which needs far less memory than one string per cell

    @classmethod
    def from_cells(cls, name: str, insert_index: int, cells: Sequence[str]) -> TextColumn:
        if (text := "\0".join(cells)).count("\0") >= len(cells):
            text = "\0".join(cell.replace("\0", "") for cell in cells)
        return cls(name, insert_index, text.encode(errors="replace"))

    def decode_cells(self) -> list[str]:
        return self.encoded_cells.decode(errors="replace").split("\0")


class TableSource:
    """Read-only columns, shared by every version of a table. NaN marks a missing or invalid cell.

    `columns` is one array with a row per column, so that BLAS can use several without a copy.
    `row_numbers` are positions in the input file, for messages. `units` has "" for a column without a unit.
    `rounded_columns` had more digits in the file than floats preserve, so no fit of them is exact.
    This is not a dataclass, so that storage serializes it once for all tables that share it.
    """

    def __init__(
        self,
        names: tuple[str, ...],
        columns: NDArray[np.float64],
        row_numbers: NDArray[np.int32],
        units: tuple[str, ...],
        text_columns: tuple[TextColumn, ...] = (),
        rounded_columns: frozenset[int] = frozenset(),
    ) -> None:
        self.names: Final = names
        self.columns: Final = columns
        self.row_numbers: Final = row_numbers
        self.units: Final = units
        self.text_columns: Final = text_columns
        self.rounded_columns: Final = rounded_columns

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def nbytes(self) -> int:
        return self.columns.nbytes + sum(len(column.encoded_cells) for column in self.text_columns)


@dataclass(frozen=True)
class Table:
    """A source with row edits. Row indices are stable, so the cost of an edit is independent of the row count.

    `patches` is sorted by row index. It has the entered text of each changed or added row, and None for a deleted row.
    """

    source: TableSource
    patches: tuple[tuple[int, RowCells | None], ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.source.names

    @cached_property
    def patches_by_row(self) -> dict[int, RowCells | None]:
        return dict(self.patches)

    @property
    def end_index(self) -> int:
        """The index of the next appended row."""
        return max(len(self.source), self.patches[-1][0] + 1 if self.patches else 0)

    def get_cells(self, row: int) -> RowCells | None:
        """Return the cells of `row` as text, or None if it is deleted."""
        index = bisect_left(self.patches, row, key=itemgetter(0))
        if index < len(self.patches) and self.patches[index][0] == row:
            return self.patches[index][1]
        return tuple("" if math.isnan(column[row]) else serialize_number(column[row]) for column in self.source.columns)

    def get_number(self, row: int, column: int) -> Fraction | None:
        """Return the exact value of the cell's text, or None if it is not a number."""
        cells = self.get_cells(row)
        return number if cells and isinstance(number := try_parse_number(cells[column]), Fraction) else None

    def replace_rows(self, rows: Mapping[int, RowCells | None]) -> Table:
        """Return a copy with `rows` changed, appended (from `end_index` on) or deleted (None)."""
        if not rows:
            return self
        # Patches outside this range are shared with the previous table, which the undo history may retain.
        start, stop = (bisect_left(self.patches, row, key=itemgetter(0)) for row in (min(rows), max(rows) + 1))
        unchanged_patches = [patch for patch in self.patches[start:stop] if patch[0] not in rows]
        merged_patches = tuple(sorted([*unchanged_patches, *rows.items()], key=itemgetter(0)))
        return replace(self, patches=self.patches[:start] + merged_patches + self.patches[stop:])


def build_table_from_rows(names: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """Parse `rows`. A row with a cell that no float represents, such as 1/3, is stored as a text patch."""
    floats = np.array([list(map(parse_cell_float, row)) for row in rows], dtype=np.float64)
    table = Table(create_table_source(names, floats.reshape(len(rows), len(names)).T))
    inexact_rows = {
        index: tuple(row) for index, row in enumerate(rows) if not all(map(_survives_float_round_trip, row))
    }
    return table.replace_rows(inexact_rows)


def create_table_source(
    names: Sequence[str],
    columns: ArrayLike,
    row_numbers: ArrayLike | None = None,
    units: Sequence[str] = (),
    text_columns: Sequence[TextColumn] = (),
    rounded_columns: Iterable[int] = (),
) -> TableSource:
    """Take ownership of the arrays and make them read-only. `row_numbers` defaults to 1, 2, …."""
    column_array = np.ascontiguousarray(columns, dtype=np.float64)
    row_number_array = np.asarray(
        np.arange(1, len(column_array[0]) + 1) if row_numbers is None else row_numbers, dtype=np.int32
    )
    row_number_array.flags.writeable = column_array.flags.writeable = False
    return TableSource(
        tuple(names),
        column_array,
        row_number_array,
        tuple(units) or ("",) * len(names),
        tuple(text_columns),
        frozenset(rounded_columns),
    )


def check_table_size(row_count: int, column_count: int) -> None:
    if row_count > MAX_ROW_COUNT:
        raise LimitExceededError(Message("tables.too-many-rows", limit=f"{MAX_ROW_COUNT:,}"))
    if column_count > MAX_COLUMN_COUNT:
        raise LimitExceededError(Message("tables.too-many-columns", limit=f"{MAX_COLUMN_COUNT:,}"))
    if row_count * column_count > MAX_CELL_COUNT:
        raise LimitExceededError(Message("tables.too-many-cells", limit=f"{MAX_CELL_COUNT:,}"))


def parse_cell_float(text: str) -> float:
    """Return the float nearest to `text`, or NaN if it is invalid or out of range."""
    number = try_parse_number(text)
    return math.nan if isinstance(number, Message) or abs(number) > sys.float_info.max else float(number)


def _survives_float_round_trip(text: str) -> bool:
    nearest = parse_cell_float(text)
    return not text.strip() if math.isnan(nearest) else Fraction(repr(nearest)) == try_parse_number(text)
