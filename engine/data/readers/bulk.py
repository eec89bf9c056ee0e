"""Parses large text with pandas in threads. A block that pandas might parse differently goes to `parse_block`."""

import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .blocks import ColumnChunk, RowBlock, create_number_chunk, parse_block, parse_encoded_chunk
from .cells import MISSING, NUMBER, parse_cell
from .dates import DATE_FORMS, FloatArray, parse_date_column
from .layout import TAIL_ROW_COUNT, TableLayout, TextRow, count_values, is_ignorable_row
from .separators import split_rows

_WORKER_COUNT = min(4, os.cpu_count() or 1)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?", re.ASCII)
_SCAN_SIZE = 1 << 18  # In bytes; small enough for the CPU cache.
# The most common cells that `parse_cell` classifies as missing. Any other only makes its column slower.
_MISSING_VALUES = (
    *("", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "-NaN", "-nan", "NULL", "null", "None", "?", "-", "--", "."),
    *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!"),
)


class BulkReader:
    """Infers the number format and the column dtypes from `first_rows`."""

    def __init__(self, layout: TableLayout, first_rows: Sequence[TextRow]) -> None:
        self._layout = layout
        self._known_mark = _detect_decimal_mark(first_rows, layout.separator)
        self._decimal_mark = "," if self._known_mark == "," != layout.separator else "."
        self._group_mark = "," if self._known_mark == "." else "."
        grouped_cells = (cell for row in first_rows for cell in row if self._group_mark in cell)
        self._has_grouping = self._known_mark and any(parse_cell(cell).form == NUMBER for cell in grouped_cells)
        rows = (row for row in first_rows if not is_ignorable_row(row))
        columns = list(islice(zip_longest(*rows, fillvalue=""), len(layout.names)))
        self._dtypes = dict(enumerate(map(_select_dtype, columns)))
        self._float_indices = {index for index, dtype in self._dtypes.items() if dtype == "float64"}
        # A float column without a value in `first_rows` may be a text column.
        self._numeric_indices = {index for index in self._float_indices if count_values(columns[index])}

    def read_whole_file(self, path: Path, encoding: str) -> RowBlock | None:
        """Parse `path` in one call, which is twice as fast. Return None unless it has only regular data rows."""
        if self._known_mark != self._decimal_mark or (self._has_grouping and not self._has_valid_file_grouping(path)):
            return None
        # pandas always strips the UTF-8 byte-order mark, and is slower with the utf-8-sig codec.
        encoding = encoding.removesuffix("-sig")
        parse = partial(self._read_csv, os.path.abspath(path), self._float_indices, encoding=encoding, compression=None)
        thousands = self._group_mark if self._has_grouping else None
        # With a single dtype, pandas stores all columns in one array, which the table uses without a copy.
        dtype = "float64" if len(self._float_indices) == len(self._dtypes) else self._dtypes
        try:
            frame = parse(**self._get_skip_options(parse), dtype=dtype, thousands=thousands)
        except ValueError:
            return None
        frame = frame.iloc[: len(frame) - _count_trailing_empty_lines(path, encoding)]
        if not (block := self._convert_frame(frame, (), needs_text_check=True)):
            return None
        return None if _find_valueless_rows(block).any() else block

    def _get_skip_options(self, parse: Callable[..., pd.DataFrame]) -> dict[str, Any]:
        """Prefer `header` to `skiprows`, which is 25% slower. This needs a header row as wide as the data."""
        start, width = self._layout.start, len(self._layout.names)
        with suppress(ValueError):
            if start and parse(skiprows=start - 1, nrows=2, dtype=object).shape[1] == width:
                return {"header": start - 1, "names": range(width)}
        return {"skiprows": start}

    def _has_valid_file_grouping(self, path: Path) -> bool:
        with open(path, "rb") as file:
            for _ in range(self._layout.start):
                file.readline()
            byte_chunks = iter(lambda: file.read(_SCAN_SIZE) + file.readline(), b"")
            return all(_has_valid_grouping(data, self._group_mark, self._layout.separator) for data in byte_chunks)

    def read_blocks(self, texts: Iterable[str]) -> Iterator[RowBlock]:
        with ThreadPoolExecutor(_WORKER_COUNT) as pool:
            pending: deque[Future[RowBlock]] = deque()
            for text in texts:
                pending.append(pool.submit(self._read_block, text))
                if len(pending) > _WORKER_COUNT:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _read_block(self, text: str) -> RowBlock:
        return self._read_with_pandas(text) or parse_block(split_rows(text, self._layout.separator), self._layout)

    def _read_with_pandas(self, text: str) -> RowBlock | None:
        separator = self._layout.separator
        if "\0" in text or _has_comment(text):
            return None
        data = text.encode()
        thousands = (
            self._group_mark if self._has_grouping and _has_valid_grouping(data, self._group_mark, separator) else None
        )
        options: dict[str, Any] = {"thousands": thousands, "skipinitialspace": " " in text, "low_memory": False}
        try:
            frame = self._read_csv(io.BytesIO(data), self._numeric_indices, **options)
            # `parse_cell` handles booleans, huge integers and, if the decimal mark is unknown, cells such as 1.234.
            trusted_kinds = "iuf" if self._known_mark == self._decimal_mark or "." not in text else "iu"
            string_dtypes = {
                index: "str"
                for index, column in frame.items()
                if column.dtype.kind not in trusted_kinds
                and (column.dtype != "str" or (index in self._numeric_indices and column.hasnans))
            }
            if string_dtypes:
                frame = self._read_csv(
                    io.BytesIO(data), self._numeric_indices - set(string_dtypes), **options, dtype=string_dtypes
                )
        except ValueError, OverflowError:
            return None
        if '"' in text and len(frame) != text.count("\n") + (text[-1] != "\n"):
            return None
        tail_lines = text[-TAIL_ROW_COUNT * 1000 :].removesuffix("\n").rsplit("\n", TAIL_ROW_COUNT)[1:]
        block = self._convert_frame(frame, split_rows("".join(line + "\n" for line in tail_lines), separator))
        return block and _drop_ignorable_rows(block, text, separator)

    def _read_csv(
        self, source: object, numeric_indices: set[int], header: int | None = None, **options: object
    ) -> pd.DataFrame:
        """NA is a missing value only in the columns `numeric_indices`. In others it may be a country code."""
        return pd.read_csv(
            source,
            sep=r"\s+" if self._layout.separator == " " else self._layout.separator,
            decimal=self._decimal_mark,
            header=header,
            skip_blank_lines=False,
            na_values={
                index: _MISSING_VALUES if index in numeric_indices else [""] for index in range(len(self._layout.names))
            },
            keep_default_na=False,
            **options,
        )

    def _convert_frame(
        self, frame: pd.DataFrame, tail: Sequence[TextRow], *, needs_text_check: bool = False
    ) -> RowBlock | None:
        """`needs_text_check` is set if the input was not scanned for comments and quotation marks."""
        layout = self._layout
        if frame.shape[1] != len(layout.names) or (layout.separator == " " and frame.iloc[:, -1].hasnans):
            return None  # some rows are too long or too short
        block = RowBlock([], np.arange(len(frame), dtype=np.int32), len(frame), tail)
        chunks = block.chunks
        for index, column in frame.items():
            if column.dtype.kind in "iuf":
                chunks.append(_convert_floats(column.to_numpy(dtype=np.float64), self._known_mark))
                continue
            if column.dtype.kind == "S":
                cell_bytes = column.to_numpy()
                is_truncated = np.strings.str_len(cell_bytes).max() == cell_bytes.itemsize
                dates = None if is_truncated else parse_date_column(cell_bytes)
                if not dates or dates.seconds[0] is not dates.seconds[1]:  # An ambiguity needs the text of its cell.
                    return None
                chunks.append(ColumnChunk({dates.form: dates.seconds}))
                continue
            if column.dtype == "category" and column.cat.categories.inferred_type != "string":
                return None  # pandas converted the strings to values.
            codes, distinct_cells = column.factorize()
            cells = [*distinct_cells.tolist(), *[""] * bool((codes < 0).any())]  # a missing cell's code is -1
            codes[codes < 0] = len(cells) - 1
            if needs_text_check and _may_be_misparsed(cells):
                return None
            if index in layout.label_columns:
                chunks.append(ColumnChunk(text_count=len(codes)).attach_cells(cells).select_rows(codes))
            else:
                chunks.append(parse_encoded_chunk(cells, codes, self._known_mark))
            if chunks[-1].text_count:
                block.add_labels(index, cells, codes)
        return block


def _has_comment(text: str) -> bool:
    return any(mark[0] in text and (f"\n{mark}" in text or text.startswith(mark)) for mark in ("# ", "% ", "//"))


def _count_trailing_empty_lines(path: Path, encoding: str) -> int:
    with open(path, "rb") as file:
        file.seek(-2 * TAIL_ROW_COUNT, os.SEEK_END)
        tail_text = file.read().decode(encoding, "replace")
    return len(tail_text[len(tail_text.rstrip("\r\n")) :].splitlines()[1:])


def _detect_decimal_mark(rows: Sequence[TextRow], separator: str) -> str | None:
    """Return the decimal mark if `rows` require exactly one, or if `separator` implies it."""
    parsed_cells = [parsed for row in rows for cell in row if (parsed := parse_cell(cell)).form == NUMBER]
    requires_point = np.isnan([parsed.comma_or_mdy for parsed in parsed_cells]).any()
    requires_comma = np.isnan([parsed.point_or_dmy for parsed in parsed_cells]).any()
    if requires_point != requires_comma:
        return "." if requires_point else ","
    has_commas = any("," in cell and parse_cell(cell).has_value for row in rows for cell in row)
    return "." if not has_commas and separator in ", " else None


def _select_dtype(cells: Sequence[str]) -> str:
    """Return the fastest safe dtype for a column that starts with `cells`."""
    forms = {parse_cell(cell).form for cell in cells}
    if forms <= {NUMBER, MISSING}:
        return "float64"
    if all(map(_ISO_DATE.fullmatch, cells)):
        return f"S{len(cells[0]) + 1}"  # The extra byte detects a longer cell.
    # The category dtype is slow for many distinct values, and converts True and False to booleans.
    is_categorical = forms.isdisjoint(DATE_FORMS) and 4 * len(set(cells)) < len(cells)
    return "category" if is_categorical and {"true", "false"}.isdisjoint(map(str.lower, cells)) else "object"


def _may_be_misparsed(cells: list[str]) -> bool:
    """Whether `cells` may include a comment, or a quoted cell that is padded or unclosed."""
    text = "\n" + "\n".join(cells)
    comments = set(re.findall(r"\n((?:#|%|//).*)", text)).difference(_MISSING_VALUES)
    return text.count("\n") > len(cells) or ' "' in text or bool(comments)


def _has_valid_grouping(data: bytes, group_mark: str, separator: str) -> bool:
    """Whether each `group_mark` separates thousands. pandas ignores it anywhere, and would parse 1,5 as 15."""
    text = np.frombuffer(b"    " + data + b"    ", dtype=np.uint8)
    is_digit = text - np.uint8(ord("0")) < 10

    def shift(mask: NDArray[np.bool_], offset: int) -> NDArray[np.bool_]:
        return mask[4 + offset : len(mask) - 4 + offset]

    is_mark = shift(text == ord(group_mark), 0)
    if group_mark == separator:
        quotes = np.flatnonzero(shift(text == ord('"'), 0))
        is_mark &= np.repeat(np.arange(len(quotes) + 1) % 2 == 1, np.diff(quotes, prepend=0, append=len(is_mark)))
    has_three_after = shift(is_digit, 1) & shift(is_digit, 2) & shift(is_digit, 3) & ~shift(is_digit, 4)
    has_four_before = shift(is_digit, -2) & shift(is_digit, -3) & shift(is_digit, -4)
    follows_zero = shift(text == ord("0"), -1) & ~shift(is_digit, -2)
    return not (is_mark & (~(has_three_after & shift(is_digit, -1)) | has_four_before | follows_zero)).any()


def _convert_floats(values: FloatArray, decimal_mark: str | None) -> ColumnChunk:
    is_infinite = np.isinf(values)
    return create_number_chunk(np.where(is_infinite, np.nan, values) if is_infinite.any() else values, decimal_mark)


def _find_valueless_rows(block: RowBlock) -> NDArray[np.bool_]:
    if block.input_row_count in [counts[-1] for chunk in block.chunks for counts in chunk.counts.values()]:
        return np.zeros(block.input_row_count, dtype=bool)
    is_valueless = np.ones(block.input_row_count, dtype=bool)
    for chunk in block.chunks:
        for values in chain(*chunk.values.values()):
            is_valueless &= np.isnan(values)
    return is_valueless


def _drop_ignorable_rows(block: RowBlock, text: str, separator: str) -> RowBlock | None:
    """Drop ignorable rows, but keep "NA,NA". Return None if the rows do not match the lines of `text`."""
    is_candidate = _find_valueless_rows(block)
    if not is_candidate.any():
        return block
    lines = text.removesuffix("\n").split("\n")
    if len(lines) != block.input_row_count:
        return None
    rows = split_rows("".join(lines[row] + "\n" for row in np.flatnonzero(is_candidate)), separator)
    if len(rows) != is_candidate.sum():
        return None
    is_candidate[is_candidate] = list(map(is_ignorable_row, rows))
    block.filter_rows(~is_candidate)
    return block
