"""Reads delimited text: detects the separator and the layout, and parses the rows in blocks."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from ...errors import FileError
from ...messages import Message
from ..table import MAX_CELL_COUNT, MAX_ROW_COUNT, check_table_size
from .blocks import RowBlock, parse_block
from .layout import HEAD_ROW_COUNT, TableLayout, find_layout
from .precision import find_rounded_cells, has_long_number
from .separators import find_separator, split_rows
lazy from .bulk import BulkReader  # It loads pandas.

_MAX_LINE_LENGTH = 1 << 20
_HEAD_LENGTH = 1 << 17
_BLOCK_LENGTH = 1 << 21
_MIN_BULK_LENGTH = 1 << 19  # Below this many characters, parsing in Python is faster than importing pandas.
_BRACKETED_ROW = re.compile(r"^ *(?:array\()?[\[(]+ *([-\d.][-+\d.e]*[, ][-+\d.e, ]+)[\])]+,? *$", re.MULTILINE)


class DelimitedReader:
    """Infers the layout from the head of `stream`. With `path`, `read_blocks` may parse the file in one call."""

    def __init__(self, stream: TextIO, path: Path | None = None, header_row: int | None = None) -> None:
        self._stream, self._path = stream, path
        # Strip the brackets from rows printed by Python or numpy.
        self._head, self._has_bracketed_rows = _BRACKETED_ROW.subn(r"\1", self._read_head(max(header_row or 0, 0)))
        below_header = self._head.split("\n", header_row - 1)[-1] if header_row and header_row > 0 else self._head
        separator = find_separator(below_header)
        rows = split_rows(self._head, separator)
        self.layout: TableLayout = find_layout(rows, separator, header_row)
        self.first_rows = rows[self.layout.start : self.layout.stop]

    def _read_head(self, preamble_length: int) -> str:
        lines = list(islice(iter(self._read_line, ""), preamble_length))
        length = line_count = 0
        while line_count < HEAD_ROW_COUNT and (length < _HEAD_LENGTH or line_count < 4) and (line := self._read_line()):
            lines.append(line)
            length += len(line)
            line_count += line[:1] not in "#%\r\n"
        return self._complete_quoted_cell("".join(lines))

    def _read_line(self) -> str:
        line = self._stream.readline(_MAX_LINE_LENGTH)
        if len(line) == _MAX_LINE_LENGTH:
            raise FileError(Message("tables.not-a-table"))
        return line

    def _complete_quoted_cell(self, text: str) -> str:
        """Extend `text` to the end of a multiline quoted cell, so that no block starts inside one."""
        if '"' in text and text.count('"') % 2:
            for line in islice(iter(self._read_line, ""), 100):
                text += line
                if line.count('"') % 2:
                    break
        return text

    def check_row_count(self, file: BufferedReader, file_size: int) -> None:
        """Raise `LimitExceededError` before parsing if the line count of `file` exceeds the table limits."""
        column_count = len(self.layout.names)
        max_row_count = min(MAX_ROW_COUNT, MAX_CELL_COUNT // column_count)
        if file_size * self._head.count("\n") < 0.5 * max_row_count * len(self._head):
            return
        position, line_count = file.tell(), -self.layout.start
        file.seek(0)
        buffer = np.empty(1 << 18, dtype=np.uint8)
        while byte_count := file.readinto(buffer):
            line_count += int(np.count_nonzero(buffer[:byte_count] == ord("\n")))
            check_table_size(line_count - HEAD_ROW_COUNT, column_count)  # The margin allows for empty lines.
        file.seek(position)

    def read_blocks(self) -> Iterator[RowBlock]:
        if self.layout.stop is not None:
            yield parse_block(self.first_rows, self.layout)
            return
        separator = self.layout.separator
        first_text = self._read_text(_MIN_BULK_LENGTH)
        texts = chain([first_text], iter(partial(self._read_text, _BLOCK_LENGTH), ""))
        remaining_blocks: Iterator[RowBlock]
        if len(first_text) < _MIN_BULK_LENGTH or not separator.isascii():
            remaining_blocks = (parse_block(split_rows(text, separator), self.layout) for text in texts)
        else:
            bulk_reader = BulkReader(self.layout, self.first_rows)
            # With CR line endings, pandas skips an extra row after an empty line.
            path = self._path if self._stream.newlines in ("\n", "\r\n") else None
            if path and (block := bulk_reader.read_whole_file(path, self._stream.encoding)):
                yield block
                return
            remaining_blocks = bulk_reader.read_blocks(texts)
        yield parse_block(self.first_rows, self.layout)
        yield from remaining_blocks

    def find_rounded_columns(self, indices: Collection[int], *, verify: bool) -> set[int]:
        """Read the text again, and return those of the column `indices` with a cell that a float rounds.

        Unless `verify` is set, any cell with more digits than a float always preserves counts as rounded.
        """
        separator, pending = self.layout.separator, set(indices)
        self._stream.seek(0)
        for _ in range(self.layout.start):
            self._read_line()
        while pending and (text := self._read_text(_BLOCK_LENGTH)):
            if has_long_number(text, separator):
                rows = split_rows(text, separator)
                for index in list(pending):
                    cells = [row[index] for row in rows if index < len(row)]
                    if has_long_number("\n".join(cells)) and (not verify or find_rounded_cells(cells)):
                        pending.remove(index)
        return set(indices) - pending

    def _read_text(self, length: int) -> str:
        text = self._complete_quoted_cell(self._stream.read(length) + self._read_line())
        return _BRACKETED_ROW.sub(r"\1", text) if self._has_bracketed_rows else text
