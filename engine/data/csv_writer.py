"""Writes a table and extra columns as Excel-compatible CSV."""

import codecs
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
import numpy as np

from .file_io import ProgressCallback, ignore_progress, write_atomically
from .table import Table, parse_cell_float

_BLOCK_CELL_COUNT = 50_000
_LONG_DECIMAL = re.compile(r"-?(?=[0-9.]{16})[0-9]+(\.[0-9]+)?(e-?[0-9]+)?")


def export_csv(
    table: Table,
    extra_columns: Mapping[str, np.ndarray],
    path: Path,
    progress: ProgressCallback = ignore_progress,
    *,
    decimal: str = ".",
) -> None:
    """Write `table` and `extra_columns`, which have a value or NaN for each row up to `table.end_index`.

    If the `decimal` mark is a comma, the separator is a semicolon, as Excel expects.
    """
    write_atomically(path, _generate_chunks(table, extra_columns, progress, decimal))


def _format_numbers(values: np.ndarray, decimal_mark: str = ".") -> list[str]:
    """Return the shortest round-trip text of each value, or "" for NaN. JSON encoding is much faster than `repr`."""
    text = msgspec.json.encode(values.tolist()).decode()[1:-1] + ";" * bool(len(values))
    return text.replace(",", ";").replace("null", "").replace(".0;", ";").replace(".", decimal_mark).split(";")[:-1]


def _generate_chunks(
    table: Table, extra_columns: Mapping[str, np.ndarray], progress: ProgressCallback, decimal_mark: str
) -> Iterator[bytes]:
    separator, source = ";" if decimal_mark == "," else ",", table.source
    names_and_units = zip(source.names, source.units, strict=True)
    names = [*(f"{name} ({unit})" if unit else name for name, unit in names_and_units), *extra_columns]
    text_columns = [
        (column.insert_index + count, column.name, column.decode_cells())
        for count, column in enumerate(source.text_columns)
    ]
    for index, name, _ in text_columns:
        names.insert(index, name)
    # Without the byte-order mark, Excel assumes a legacy encoding.
    yield codecs.BOM_UTF8 + (separator.join(map(_format_text, names)) + "\r\n").encode(errors="replace")

    block_row_count, patches_by_row = _BLOCK_CELL_COUNT // len(names) + 1, table.patches_by_row
    for start in range(0, table.end_index, block_row_count):
        rows = range(start, min(start + block_row_count, table.end_index))
        block, padding = slice(start, rows.stop), [""] * len(rows)  # Pads rows appended to the source.
        columns = [
            _format_numbers(column[block], decimal_mark) + padding
            for column in (*source.columns, *extra_columns.values())
        ]
        for row in filter(patches_by_row.get, rows):
            for column, cell in zip(columns, patches_by_row[row] or (), strict=False):
                column[row - start] = _format_edited_cell(cell, decimal_mark)
        for index, _, cells in text_columns:
            columns.insert(index, [*map(_format_text, cells[block]), *padding])
        lines = zip(rows, map(separator.join, zip(*columns, strict=False)), strict=False)
        yield "".join([line + "\r\n" for row, line in lines if patches_by_row.get(row, True)]).encode(errors="replace")
        progress(rows.stop / table.end_index)


def _format_edited_cell(cell: str, decimal_mark: str) -> str:
    if _LONG_DECIMAL.fullmatch(cell):  # A float would lose digits.
        return cell.replace(".", decimal_mark)
    return _format_numbers(np.array([parse_cell_float(cell)]), decimal_mark)[0] or _format_text(cell)


def _format_text(text: str) -> str:
    """Quote `text`. An apostrophe is prefixed if it starts like a formula, which a spreadsheet would evaluate."""
    prefix = "'" if text.lstrip()[:1] in tuple("=+-@＝＋－＠") else ""
    return '"' + prefix + text.replace('"', '""') + '"' if text.strip() else ""
