"""Parses consecutive rows into a block of arrays, with one chunk per column. A large file has several blocks."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import chain, combinations, compress

import numpy as np
from numpy.typing import NDArray

from .cells import MISSING, NUMBER, TEXT, build_number_pattern, parse_cell
from .dates import (
    DATE_FORMS,
    TIME_FORMS,
    FloatArray,
    ParsedDates,
    create_nan_array,
    parse_date_column,
)
from .layout import (
    TAIL_ROW_COUNT,
    TableLayout,
    TextRow,
    find_comment_marks,
    is_ignorable_row,
    is_labelled_data,
)
from .precision import find_rounded_cells
from .summary_rows import find_summary_labels

_MIN_VECTORIZED_ROW_COUNT = 1000
_MAX_DATE_LENGTH = 64
_NUMBER_PATTERNS = {
    decimal_mark: re.compile(
        rf" *-?(?:\d{{1,99}}(?:[{decimal_mark}]\d+)?|{build_number_pattern(decimal_mark, group_mark)}) *", re.ASCII
    )
    for decimal_mark, group_mark in (".,", ",.")
}


@dataclass
class ColumnChunk:
    """One column of a block. `values` maps each form to one array per convention (see `ParsedCell`)."""

    values: dict[str, tuple[FloatArray, ...]] = field(default_factory=dict)
    text_count: int = 0
    ambiguous_cells: dict[tuple[str, int, int], str] = field(default_factory=dict)  # (form, two conventions) → cell
    cells: np.ndarray | None = None  # the raw text, if the column may be a text column

    @cached_property
    def counts(self) -> dict[str, NDArray[np.int64]]:
        """For each form, the count of valid cells under each convention, followed by the count under any."""
        counts = {}
        for form, arrays in self.values.items():
            distinct = {id(values): values for values in arrays}
            counts_by_id = {key: _count_non_nan(values) for key, values in distinct.items()}
            convention_counts = [counts_by_id[id(values)] for values in arrays]
            nonempty = list(compress(distinct.values(), counts_by_id.values()))
            any_count = _count_non_nan(reduce(np.fmax, nonempty)) if len(nonempty) > 1 else max(convention_counts)
            counts[form] = np.array([*convention_counts, any_count])
        return counts

    def select_rows(self, rows: np.ndarray) -> ColumnChunk:
        values = {form: tuple(array[rows] for array in arrays) for form, arrays in self.values.items()}
        return replace(self, values=values, cells=None if self.cells is None else self.cells[rows])

    def attach_cells(self, cells: Sequence[str]) -> ColumnChunk:
        """Store `cells` unless the chunk is mostly values, to save memory. A chunk of only NA may be text."""
        is_needed = 10 * self.text_count >= sum(counts[-1] for counts in self.counts.values())
        return replace(self, cells=np.array(cells, dtype=object)) if is_needed else self


@dataclass
class RowBlock:
    """`row_indices` locates each retained row among the `input_row_count` input rows."""

    chunks: list[ColumnChunk]
    row_indices: NDArray[np.int32]
    input_row_count: int
    tail: Sequence[TextRow]  # the last input rows
    # These fields identify rows by their input index.
    summary_labels: dict[int, str] = field(default_factory=dict)  # row → statistic
    comment_marked_rows: Sequence[int] = ()  # rows of values whose first cell starts like a comment
    text_rows: dict[int, set[int]] = field(default_factory=dict)  # column → labelled or marked rows with text
    rounded_cells: dict[int, dict[int, str]] | None = None  # column → row → cell; None if pandas read the numbers

    def add_labels(self, column_index: int, cells: Sequence[str], codes: NDArray[np.intp] | None = None) -> None:
        """Record the summary labels and comment marks of a column whose cells are `cells`, or `cells[codes]`."""

        def find_rows(indices: Collection[int]) -> dict[int, int]:
            """Map each row that holds one of the cells at `indices` to the index of that cell."""
            if codes is None or not indices:
                return {int(self.row_indices[index]): index for index in indices}
            positions = np.flatnonzero(np.isin(codes, list(indices)))
            return dict(zip(self.row_indices[positions].tolist(), codes[positions].tolist(), strict=True))

        statistics = find_summary_labels(cells)
        rows = find_rows(statistics)
        self.summary_labels = {row: statistics[index] for row, index in rows.items()} | self.summary_labels
        if column_index == 0:
            self.comment_marked_rows = list(marked := find_rows(find_comment_marks(cells)))
            rows |= marked
        self.text_rows[column_index] = {row for row, index in rows.items() if parse_cell(cells[index]).form == TEXT}

    def drop_rows(self, rows: NDArray[np.integer]) -> None:
        if (is_dropped := np.isin(self.row_indices, rows)).any():
            dropped = set(self.row_indices[is_dropped].tolist())
            self.filter_rows(~is_dropped)
            for column_index, text_rows in self.text_rows.items():
                self.chunks[column_index].text_count -= len(text_rows & dropped)

    def filter_rows(self, is_kept: NDArray[np.bool_]) -> None:
        self.row_indices = self.row_indices[is_kept]
        self.chunks = [chunk.select_rows(is_kept) for chunk in self.chunks]


def _count_non_nan(values: FloatArray) -> int:
    return len(values) - int(np.count_nonzero(np.isnan(values))) if values.strides[0] else 0


def find_differences(first: FloatArray, second: FloatArray) -> NDArray[np.bool_]:
    """Return a mask of the entries that are unequal and not NaN."""
    return (first < second) | (first > second)


def parse_block(rows: Sequence[TextRow], layout: TableLayout) -> RowBlock:
    # With whitespace separators, the position of a missing cell in a short row is unknown.
    width, is_aligned = len(layout.names), layout.separator != " "
    kept_indices = [
        index
        for index, row in enumerate(rows)
        if not is_ignorable_row(row) or is_labelled_data(row, width, layout.label_columns, layout.separator)
    ]
    cells = [
        rows[index] if len(rows[index]) == width else _pad_row(rows[index], width, is_aligned) for index in kept_indices
    ]
    columns = list(zip(*cells, strict=True)) if cells else [()] * width
    label_columns = layout.label_columns if len(kept_indices) > _MIN_VECTORIZED_ROW_COUNT else ()
    chunks = [
        (ColumnChunk(text_count=len(cells)) if index in label_columns else parse_chunk(column)).attach_cells(column)
        for index, column in enumerate(columns)
    ]
    block = RowBlock(chunks, np.array(kept_indices, dtype=np.int32), len(rows), rows[-TAIL_ROW_COUNT:])
    block.rounded_cells = {}
    for column_index, (column, chunk) in enumerate(zip(columns, chunks, strict=True)):
        if chunk.text_count:
            block.add_labels(column_index, column)
        if chunk.values and (rounded := find_rounded_cells(column)):
            block.rounded_cells[column_index] = {kept_indices[index]: cell for index, cell in rounded.items()}
    return block


def _pad_row(row: TextRow, width: int, is_aligned: bool) -> TextRow:
    """Pad or trim `row` to `width`. Return empty cells if its cells may be in the wrong columns."""
    if any(cell.strip() for cell in row[width:]) or not is_aligned:
        return [""] * width
    return [*row[:width], *[""] * (width - len(row))]


def parse_chunk(cells: Sequence[str], decimal_mark: str | None = None) -> ColumnChunk:
    """Parse `cells`. `decimal_mark` is that of the table, if it is known."""
    if len(cells) > _MIN_VECTORIZED_ROW_COUNT:
        if dates := _parse_ascii_dates(cells):
            return _create_chunk({dates.form: dates.seconds}, cells)
        if decimal_mark and (numbers := _parse_numbers(cells, decimal_mark)):
            return numbers
    if not cells:
        return ColumnChunk()
    forms, *values_by_convention = zip(*map(parse_cell, cells), strict=True)
    arrays, form_array = np.array(values_by_convention), np.array(forms, dtype=object)
    values = {
        form: tuple(np.where(form_array == form, arrays if form in DATE_FORMS else arrays[:2], np.nan))
        for form in sorted(set(forms) - {MISSING, TEXT})
    }
    return _create_chunk(values, cells, forms.count(TEXT))


def _parse_ascii_dates(cells: Sequence[str]) -> ParsedDates | None:
    if parse_cell(cells[0]).form not in (*DATE_FORMS, *TIME_FORMS) or max(map(len, cells)) > _MAX_DATE_LENGTH:
        return None
    return parse_date_column(np.array(cells, dtype=np.bytes_)) if "".join(cells).isascii() else None


def parse_encoded_chunk(cells: Sequence[str], codes: NDArray[np.intp], decimal_mark: str | None) -> ColumnChunk:
    """Return the chunk of `cells[codes]`, parsing each distinct cell once."""
    chunk = parse_chunk(cells, decimal_mark)
    if chunk.text_count:
        valueless_indices = np.flatnonzero(
            np.isnan(np.stack([create_nan_array(len(cells)), *chain(*chunk.values.values())])).all(axis=0)
        )
        text_indices = [index for index in valueless_indices.tolist() if parse_cell(cells[index]).form == TEXT]
        chunk.text_count = int(np.bincount(codes, minlength=len(cells))[text_indices].sum())
    return chunk.attach_cells(cells).select_rows(codes)


def _create_chunk(values: dict[str, tuple[FloatArray, ...]], cells: Sequence[str], text_count: int = 0) -> ColumnChunk:
    ambiguous_cells = {
        (form, left, right): cells[int(differs.argmax())].strip()
        for form, arrays in values.items()
        for left, right in combinations(range(len(arrays)), 2)
        if (differs := find_differences(arrays[left], arrays[right])).any()
    }
    return ColumnChunk(values, text_count, ambiguous_cells)


def create_number_chunk(values: FloatArray, decimal_mark: str | None) -> ColumnChunk:
    """Wrap `values`, which were parsed with `decimal_mark`."""
    # Integers are valid under both conventions. The first 100 values usually include a non-integer.
    if not any((np.floor(part) < part).any() for part in (values[:100], values)):
        return ColumnChunk({NUMBER: (values, values)})
    nan_values = create_nan_array(len(values))
    return ColumnChunk({NUMBER: (values, nan_values) if decimal_mark == "." else (nan_values, values)})


def _parse_numbers(cells: Sequence[str], decimal_mark: str) -> ColumnChunk | None:
    """Vectorized `parse_chunk`. Return None if a cell has a value but is not a number with `decimal_mark`."""
    is_number = np.fromiter(
        map(bool, map(_NUMBER_PATTERNS[decimal_mark].fullmatch, cells)), dtype=bool, count=len(cells)
    )
    if 2 * is_number.sum() < len(cells):
        return None
    remainder = parse_chunk(list(compress(cells, ~is_number)))
    text = " ".join(compress(cells, is_number)).replace("," if decimal_mark == "." else ".", "").replace(",", ".")
    values = np.full(len(cells), np.nan)
    values[is_number] = np.array(text.split(), dtype=np.float64)
    if remainder.values or np.isinf(values).any():
        return None
    return replace(create_number_chunk(values, decimal_mark), text_count=remainder.text_count)
