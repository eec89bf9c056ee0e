"""Reads a table from a file of any supported format, or from pasted text."""

import io
import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import FileError
from ...messages import Message
from ...numerals import serialize_number
from ..file_io import ProgressCallback, ignore_progress, open_for_reading
from ..table import Table, TextColumn, check_table_size, create_table_source
from .blocks import RowBlock
from .cells import parse_cell
from .column_types import ParsedColumn
from .decoding import detect_encoding, open_text
from .delimited import DelimitedReader
from .exclusions import DataRows
from .layout import TextRow
from .options import Ambiguity, ReadOptions
from .precision import (
    MAX_EXACT_ROW_COUNT,
    MAX_INTERACTIVE_ROW_COUNT,
    find_rounded_cells,
    is_rounding_significant,
    restore_digits,
)
lazy from .workbook import SheetReader  # It loads calamine.

__all__ = ["ReadOptions", "TableReadResult", "read_pasted_table", "read_table"]

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MAX_SINGLE_READ_SIZE = 1 << 27  # In bytes. This takes about 0.3 s, without progress or cancellation.
_MAX_EXACT_FIT_ROW_COUNT = 60_000
_MAX_VERIFIED_CELL_COUNT = 500_000
_MIN_CENTURY, _MAX_CENTURY = 100, 9900
_DEFAULT_OPTIONS = ReadOptions()


@dataclass(frozen=True, eq=False)
class TableReadResult:
    """`columns` has every column of the input. Those with values are the columns of `table`, in order."""

    table: Table
    columns: tuple[ParsedColumn, ...]
    first_rows: tuple[TextRow, ...]  # raw text, with one cell for each of `columns`
    notes: tuple[Message, ...]
    sheet_names: tuple[str, ...] = ()
    sheet_name: str | None = None
    encoding: str | None = None  # of a text file
    header_row: int = 0  # the row number of the names; 0 for none
    ambiguities: tuple[Ambiguity, ...] = ()  # of the whole table; each column has its own

    @cached_property
    def table_columns(self) -> tuple[ParsedColumn, ...]:
        return tuple(column for column in self.columns if column.values is not None)

    def drop_unresolved_columns(self) -> tuple[Table, dict[int, int]]:
        """Return `table` without its unresolved columns, and a map from old to new column indices."""
        resolved_indices = [index for index, column in enumerate(self.table_columns) if not column.is_unresolved]
        table = _create_table(
            [column for column in self.columns if not column.is_unresolved], self.table.source.row_numbers
        )
        edited_rows = {
            row: cells and tuple(cells[index] for index in resolved_indices) for row, cells in self.table.patches
        }
        return table.replace_rows(edited_rows), {old: new for new, old in enumerate(resolved_indices)}


def read_table(
    path: Path, options: ReadOptions = _DEFAULT_OPTIONS, progress: ProgressCallback = ignore_progress
) -> TableReadResult:
    """Read a text file or a workbook. The format is detected from the content, not from the extension."""
    with open_for_reading(path) as file:
        if file.peek(4).startswith(_WORKBOOK_SIGNATURES):
            sheet = SheetReader(file, options.sheet, options.header)
            result = _read_rows(sheet, options, lambda row_count: progress(min(1, row_count / sheet.row_count)))
            notes = (Message("tables.sheet", name=sheet.name),) if len(sheet.names) > 1 else ()
            return replace(result, sheet_names=sheet.names, sheet_name=sheet.name, notes=notes + result.notes)
        file_size = os.fstat(file.fileno()).st_size
        encoding, ambiguity = (options.encoding, None) if options.encoding else detect_encoding(file)
        try:
            with open_text(file, encoding) as stream:
                single_read_path = path if file_size < _MAX_SINGLE_READ_SIZE or progress is ignore_progress else None
                reader = DelimitedReader(stream, single_read_path, options.header)
                reader.check_row_count(file, file_size)
                result = _read_rows(reader, options, lambda row_count: progress(file.tell() / max(1, file_size)))
        except UnicodeError:
            raise FileError(Message("tables.wrong-encoding", encoding=encoding)) from None
        return replace(result, encoding=encoding, ambiguities=(*filter(None, [ambiguity]), *result.ambiguities))


def read_pasted_table(
    text: str, options: ReadOptions = _DEFAULT_OPTIONS, progress: ProgressCallback = ignore_progress
) -> TableReadResult:
    stream = io.StringIO(text.removeprefix("\ufeff").encode(errors="replace").decode(), newline=None)
    reader = DelimitedReader(stream, None, options.header)
    return _read_rows(reader, options, lambda row_count: progress(stream.tell() / max(1, len(text))))


def _read_rows(
    reader: DelimitedReader | SheetReader, options: ReadOptions, progress: Callable[[int], object]
) -> TableReadResult:
    if options.century is not None and not _MIN_CENTURY <= options.century <= _MAX_CENTURY:
        raise FileError(Message("tables.bad-century", year=options.century, min=_MIN_CENTURY, max=_MAX_CENTURY))
    layout = reader.layout
    blocks: list[RowBlock] = []
    input_row_count, row_count = layout.start, 0
    for block in reader.read_blocks():
        blocks.append(block)
        input_row_count, row_count = input_row_count + block.input_row_count, row_count + len(block.row_indices)
        check_table_size(row_count, len(layout.names))
        progress(input_row_count)
    data = DataRows(blocks, layout, options)
    exact_cells = _preserve_digits(data, reader, all(block.rounded_cells is not None for block in blocks))

    row_numbers, notes, ambiguities = data.row_numbers, (*layout.notes, *data.notes), data.ambiguities
    offsets = (row_numbers[: len(reader.first_rows)] - layout.start - 1).tolist()
    first_rows = [reader.first_rows[offset] for offset in offsets if offset < len(reader.first_rows)]
    column_indices = [index for index, column in enumerate(data.columns) if column.name or column.kind != "empty"]
    columns = _assign_unique_names([data.columns[index] for index in column_indices])
    if all(column.values is None for column in columns):
        raise FileError(Message("tables.no-numbers"))
    cells = tuple([row[index] if index < len(row) else "" for index in column_indices] for row in first_rows)
    parse_cell.cache_clear()
    del blocks, block, data  # Lets `_stack_columns` free each column after copying it.
    table = _create_table(columns, row_numbers).replace_rows(exact_cells)
    ambiguities[:0] = layout.ambiguities
    return TableReadResult(
        table, tuple(columns), cells, notes, header_row=layout.header_row, ambiguities=tuple(ambiguities)
    )


def _preserve_digits(
    data: DataRows, reader: DelimitedReader | SheetReader, has_all_text: bool
) -> dict[int, tuple[str, ...]]:
    """Return, as exact text, the rows that floats would round. Where there are too many, mark their columns instead."""
    values = {index: column.values for index, column in enumerate(data.columns) if column.values is not None}
    rounded = {index: data.get_rounded_cells(index) for index in values if data.columns[index].kind == "number"}
    rows = {row for cells in rounded.values() for row in cells}
    is_significant = any(cells and is_rounding_significant(values[index]) for index, cells in rounded.items())
    if has_all_text and len(rows) <= (MAX_EXACT_ROW_COUNT if is_significant else MAX_INTERACTIVE_ROW_COUNT):

        def format_cell(index: int, row: int) -> str:
            if math.isnan(value := float(values[index][row])):
                return ""
            cell = rounded.get(index, {}).get(row)
            return serialize_number(Fraction(restore_digits(cell, value)) if cell and value else value)

        return {row: tuple(format_cell(index, row) for index in values) for row in rows}
    indices = {
        index
        for index, cells in rounded.items()
        if cells or find_rounded_cells([row[index] for row in reader.first_rows if index < len(row)])
    }
    if not has_all_text and isinstance(reader, DelimitedReader):
        # pandas keeps no text. A second pass is needed only where a fit may be exact, or rounding may change it.
        may_be_exact = len(data.row_numbers) <= _MAX_EXACT_FIT_ROW_COUNT
        pending = [
            index for index in rounded.keys() - indices if may_be_exact or is_rounding_significant(values[index])
        ]
        verify = len(pending) * len(data.row_numbers) <= _MAX_VERIFIED_CELL_COUNT
        indices |= reader.find_rounded_columns(pending, verify=verify or not may_be_exact)
    for index in indices:
        data.columns[index] = replace(data.columns[index], is_rounded=True)
    return {}


def _create_table(columns: list[ParsedColumn], row_numbers: np.ndarray) -> Table:
    names: list[str] = []
    units = []
    text_columns: list[TextColumn] = []
    for column in columns:
        if column.cells is not None:
            text_columns.append(TextColumn.from_cells(column.name, len(names), column.cells.tolist()))
        elif column.values is not None:
            names.append(column.name)
            units.append(column.unit)
    rounded = [names.index(column.name) for column in columns if column.is_rounded]
    return Table(
        create_table_source(names, _stack_columns(columns, len(row_numbers)), row_numbers, units, text_columns, rounded)
    )


def _stack_columns(columns: list[ParsedColumn], row_count: int) -> np.ndarray:
    """Stack the values as the rows of one array, and replace each of `columns` by one that views its row."""
    values = {index: column.values for index, column in enumerate(columns) if column.values is not None}
    stacked = next((row.base for row in values.values()), None)
    if isinstance(stacked, np.ndarray) and stacked.shape == (len(values), row_count):
        memory_layouts = [[(row.ctypes.data, row.strides) for row in rows] for rows in (stacked, values.values())]
        if memory_layouts[0] == memory_layouts[1]:  # Threaded pandas returns them already stacked.
            return stacked
    stacked = np.empty((len(values), row_count))
    for row, index in zip(stacked, list(values), strict=True):
        row[:] = values.pop(index)
        columns[index] = replace(columns[index], values=row)
    return stacked


def _assign_unique_names(columns: Sequence[ParsedColumn]) -> list[ParsedColumn]:
    """Name the unnamed `columns`, and append a number to duplicate names."""
    names = [column.name or f"#{index}" for index, column in enumerate(columns, 1)]
    value_indices = [index for index, column in enumerate(columns) if column.values is not None]
    if value_indices and not any(column.name for column in columns):
        for count, index in enumerate(value_indices, 1):
            names[index] = "y" if index == value_indices[-1] else "x" if len(value_indices) == 2 else f"x{count}"
    name_counts: Counter[str] = Counter()
    for index, name in enumerate(names):
        while name_counts[names[index]]:
            name_counts[name] += 1
            names[index] = f"{name} ({name_counts[name]})"
        name_counts[names[index]] += 1
    return [replace(column, name=name) for column, name in zip(columns, names, strict=True)]
