"""Reads tables from xlsx, xls and ods workbooks."""

import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from functools import reduce
from itertools import islice
from typing import BinaryIO

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from ...errors import FileError, LimitExceededError, NablabError
from ...messages import Message
from ..table import MAX_CELL_COUNT, check_table_size
from .blocks import RowBlock, parse_block
from .layout import HEAD_ROW_COUNT, TableLayout, TextRow, count_values, find_layout
from .workbook_times import convert_times_to_durations

_MAX_UNPACKED_SIZE = 2 << 30
_MAX_SCANNED_SIZE = 1 << 24  # In bytes. The declared range of a larger sheet is not verified.
_BLOCK_CELL_COUNT = 50_000
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')
_NONEMPTY_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


class SheetReader:
    """Infers the layout of sheet `name`, or of the first sheet with a table. `read_blocks` parses its rows."""

    def __init__(self, file: BinaryIO, name: str | None, header_row: int | None = None) -> None:
        try:
            _check_unpacked_size(file)
            file = convert_times_to_durations(file)
            file.seek(0)
            workbook = CalamineWorkbook.from_filelike(file)
            self.names = tuple(
                sheet.name
                for sheet in sorted(
                    workbook.sheets_metadata, key=lambda metadata: metadata.visible != SheetVisibleEnum.Visible
                )
                if sheet.typ == SheetTypeEnum.WorkSheet
            )
            self._sheet = self._select_sheet(workbook, name)
        except PasswordError:
            raise FileError(Message("tables.password")) from None
        except BaseException as error:
            # A corrupt workbook can raise any exception, and a panic in calamine is not an `Exception`.
            if isinstance(error, NablabError | KeyboardInterrupt | SystemExit):
                raise
            raise FileError(Message("tables.damaged-workbook")) from error
        self.name = self._sheet.name
        self.row_count = self._sheet.end[0] + 1 if self._sheet.end else 0
        self._rows = _iterate_text_rows(self._sheet)
        rows = list(islice(self._rows, HEAD_ROW_COUNT + (self._sheet.start or (0, 0))[0] + max(header_row or 0, 0)))
        self.layout: TableLayout = find_layout(rows, "", header_row)
        self.first_rows = rows[self.layout.start : self.layout.stop]

    def _select_sheet(self, workbook: CalamineWorkbook, name: str | None) -> CalamineSheet:
        if name is not None:
            if matches := [
                sheet_name for sheet_name in self.names if sheet_name.strip().casefold() == name.strip().casefold()
            ]:
                return workbook.get_sheet_by_name(name if name in matches else matches[0], load_merged_cells=False)
            raise FileError(Message("tables.no-sheet", name=name, sheets=self.names))
        best_sheet, max_row_count = None, -1
        for sheet_name in self.names:
            sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
            row_count = sum(count_values(row) > 1 for row in islice(_iterate_text_rows(sheet), HEAD_ROW_COUNT))
            if row_count > max_row_count:
                best_sheet, max_row_count = sheet, row_count
            if max_row_count > 2:
                break
        if best_sheet is None:
            raise FileError(Message("tables.empty"))
        return best_sheet

    def read_blocks(self) -> Iterator[RowBlock]:
        yield parse_block(self.first_rows, self.layout)
        while self.layout.stop is None and (
            rows := list(islice(self._rows, _BLOCK_CELL_COUNT // len(self.layout.names) + 1))
        ):
            yield parse_block(rows, self.layout)


def _iterate_text_rows(sheet: CalamineSheet) -> Iterator[TextRow]:
    if sheet.end is not None:
        for row in sheet.iter_rows(preserve_errors=True):
            yield [_format_cell(cell) for cell in row]


def _format_cell(cell: object) -> str:
    match cell:
        case float():
            text = repr(cell).removesuffix(".0")
            # Write a stored 1.234 as 1.2340, so that the point cannot be parsed as a thousands separator.
            return text + "0" if text[-4:-3] == "." and "e" not in text else text
        case timedelta():
            minutes, milliseconds = divmod(round(abs(cell.total_seconds()) * 1000), 60_000)
            return f"{'-' * (cell < timedelta())}{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
    return str(getattr(cell, "value", cell))


def _check_unpacked_size(file: BinaryIO) -> None:
    """Check the size limits first: calamine allocates the bounding rectangle of all cells, however sparse."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED_SIZE:
            raise LimitExceededError(Message("tables.too-many-cells", limit=f"{MAX_CELL_COUNT:,}"))
        for name in archive.namelist():
            if not re.search(r"worksheets/[^/]+\.xml$", name):
                continue
            with archive.open(name) as member:
                dimension = _DIMENSION.search(member.read(4096))
                is_large = archive.getinfo(name).file_size > _MAX_SCANNED_SIZE
                if is_large and dimension and int(dimension[2]) * _parse_column_letters(dimension[1]) <= MAX_CELL_COUNT:
                    continue
                # The declared range includes empty formatted cells, which calamine omits.
                member.seek(0)
                row_count = column_count = 0
                while xml := member.read(1 << 22):
                    if cells := _NONEMPTY_CELL.findall(xml):
                        row_count = max(row_count, *(int(row) for _, row in cells))
                        column_count = max(column_count, *map(_parse_column_letters, {letters for letters, _ in cells}))
                        check_table_size(row_count, column_count)


def _parse_column_letters(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)
