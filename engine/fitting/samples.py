"""The rows of a table that a model can use: many unedited source rows, and a few edited rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from ..data.table import RowCells, Table, TableSource
from ..errors import NablabError
from ..numerals import parse_number
from .design import DesignSpec
from .float_conversion import MAX_CELL_MAGNITUDE, FloatArray, IndexArray, exceeds_max_magnitude

type SkipReason = Literal["unreadable", "zero-weight", "negative-weight"]
SKIP_REASONS: tuple[SkipReason, ...] = ("unreadable", "zero-weight", "negative-weight")
_NO_ROWS = np.empty(0, dtype=np.int64)


class Sample(NamedTuple):
    """The exact values of one row."""

    features: tuple[Fraction, ...]
    y: Fraction
    weight: Fraction


class SampleBatch(NamedTuple):
    """Rows as floats. `features` has one array per feature; `weights` is None if all are 1."""

    features: list[FloatArray]
    y: FloatArray
    weights: FloatArray | None


@dataclass(frozen=True, eq=False)
class UneditedRows:
    """The usable source rows without a patch. The instance persists during a drag, so it serves as a cache key."""

    source: TableSource
    spec: DesignSpec
    skipped_rows: dict[SkipReason, IndexArray]
    excluded_rows: IndexArray  # Skipped or patched, in ascending order.

    @property
    def count(self) -> int:
        return len(self.source) - len(self.excluded_rows)

    def iterate_batches(self, max_length: int) -> Iterator[SampleBatch]:
        """Yield all rows in batches of at most `max_length`."""
        starts = range(0, len(self.source) + max_length, max_length)
        gaps = self.excluded_rows.searchsorted(starts).tolist()
        for start, first, last in zip(starts, gaps, gaps[1:], strict=False):
            columns = [self.source.columns[column][start : start + max_length] for column in self.spec.columns]
            if first < last:
                mask = np.ones(len(columns[0]), dtype=bool)
                mask[self.excluded_rows[first:last] - start] = False
                columns = [column[mask] for column in columns]
            yield _create_batch(self.spec, columns)

    def get_subsample(self, max_count: int) -> SampleBatch:
        """Return at most `max_count` rows, distributed over the table."""
        return self._get_batch(_to_table_rows(_subsample_indices(self.count, max_count), self._counts_before_gaps))

    @property
    def original_rows(self) -> UneditedRows:
        """The usable rows before any patch. Cached sums over them stay valid after every edit."""
        return _get_original_rows(self.source, self.spec)

    def get_patched_originals(self) -> SampleBatch:
        """Return the source values of those `original_rows` that are patched."""
        return self._get_batch(np.setdiff1d(self.excluded_rows, self.original_rows.excluded_rows, assume_unique=True))

    def get_table_row(self, index: int) -> int:
        """Return the table row of the unedited row at `index`."""
        return int(_to_table_rows(np.array(index), self._counts_before_gaps))

    @cached_property
    def get_cells(self) -> Callable[[int], RowCells]:
        """A cached function from a source row to its text cells. Visible rows are requested in every frame."""
        table = Table(self.source)
        return lru_cache(maxsize=128)(lambda row: table.get_cells(row) or ())

    def _get_batch(self, rows: IndexArray) -> SampleBatch:
        return _create_batch(self.spec, [self.source.columns[column][rows] for column in self.spec.columns])

    @cached_property
    def _counts_before_gaps(self) -> IndexArray:
        return self.excluded_rows - np.arange(len(self.excluded_rows))


@dataclass(frozen=True, eq=False)
class Samples:
    """The rows in use. A *row* indexes the table; a *sample index* counts only the rows in use, as X does."""

    table: Table
    unedited_rows: UneditedRows
    edited_rows: dict[int, Sample]
    skipped_edited_rows: dict[int, SkipReason]

    @property
    def spec(self) -> DesignSpec:
        return self.unedited_rows.spec

    @property
    def count(self) -> int:
        return self.unedited_rows.count + len(self.edited_rows)

    def get_skipped_rows(self, reason: SkipReason) -> IndexArray:
        """Return the rows skipped for `reason`, in ascending order."""
        edited = [row for row, cause in self.skipped_edited_rows.items() if cause == reason]
        return _merge_skipped_rows(self.unedited_rows, reason, tuple(edited))

    def get_table_rows(self, indices: IndexArray) -> IndexArray:
        return _to_table_rows(indices, self._gaps[1])

    def get_sample_index(self, row: int) -> int | None:
        """Return the index of `row` in X, or None if it is not in use."""
        unused = self._gaps[0]
        gap_count = int(unused.searchsorted(row))
        return (
            None
            if row >= self.table.end_index or (gap_count < len(unused) and unused[gap_count] == row)
            else row - gap_count
        )

    def subsample_rows(self, max_count: int) -> IndexArray:
        """Return at most `max_count` rows in use, distributed over the table."""
        return self.get_table_rows(_subsample_indices(self.count, max_count))

    def get_sample(self, row: int) -> Sample | None:
        """Return the exact values of `row`, or None if it is not in use."""
        if row in self.table.patches_by_row or row >= len(self.table.source):
            return self.edited_rows.get(row)
        parsed = _read_sample(self.unedited_rows.get_cells(row), self.spec)
        return parsed if isinstance(parsed, Sample) else None

    def get_batch(self, rows: IndexArray) -> SampleBatch:
        """Return `rows`, which must be in use, as floats."""
        source = self.table.source
        if len(source):
            columns = [source.columns[column].take(rows, mode="clip") for column in self.spec.columns]
        else:
            columns = [np.empty(len(rows)) for _ in self.spec.columns]
        if self.edited_rows:
            edited_rows, values = self._edited_floats
            indices = edited_rows.searchsorted(rows).clip(max=len(edited_rows) - 1)
            matches = np.flatnonzero(edited_rows[indices] == rows)
            for column, edited in zip(columns, values, strict=False):
                column[matches] = edited[indices[matches]]
        return _create_batch(self.spec, columns)

    @cached_property
    def edited_batch(self) -> SampleBatch:
        return _create_batch(self.spec, list(self._edited_floats[1]))

    @cached_property
    def _edited_floats(self) -> tuple[IndexArray, FloatArray]:
        values = [_read_floats(self.table.patches_by_row[row], self.spec) for row in self.edited_rows]
        return np.array(list(self.edited_rows), dtype=np.int64), np.array(values).reshape(
            -1, len(self.spec.features) + 2
        ).T

    @cached_property
    def _gaps(self) -> tuple[IndexArray, IndexArray]:
        return _find_gaps(self.unedited_rows, tuple(self.edited_rows), self.table.end_index)


def find_samples(table: Table, spec: DesignSpec) -> Samples:
    """The time is independent of the source's length while the same rows are patched."""
    edited, skipped = {}, {}
    for row, cells in table.patches:
        parsed = cells and _read_sample(cells, spec)
        if isinstance(parsed, Sample):
            edited[row] = parsed
        elif parsed:
            skipped[row] = parsed
    length = len(table.source)
    patched = tuple(row for row, _ in table.patches if row < length)
    unedited = _get_unedited_rows(table.source, spec, patched) if patched else _get_original_rows(table.source, spec)
    return Samples(table, unedited, edited, skipped)


@lru_cache(maxsize=4096)
def _read_sample(cells: RowCells, spec: DesignSpec) -> Sample | SkipReason:
    try:
        values = [parse_number(cells[column]) for column in spec.columns]
    except NablabError:
        return "unreadable"
    if any(map(exceeds_max_magnitude, values)):
        return "unreadable"
    weight = Fraction(1) if spec.weights is None else values.pop()
    if weight <= 0:
        return "negative-weight" if weight else "zero-weight"
    return Sample(tuple(values[:-1]), values[-1], weight)


@lru_cache(maxsize=4096)
def _read_floats(cells: RowCells, spec: DesignSpec) -> tuple[float, ...]:
    sample = _read_sample(cells, spec)
    assert isinstance(sample, Sample)
    return tuple(map(float, (*sample.features, sample.y, sample.weight)))


@lru_cache(maxsize=4)
def _get_original_rows(source: TableSource, spec: DesignSpec) -> UneditedRows:
    """Has a separate cache, so that undoing any number of edits returns to a cached fit."""
    return _get_unedited_rows(source, spec, ())


@lru_cache(maxsize=4)
def _get_unedited_rows(source: TableSource, spec: DesignSpec, patched: tuple[int, ...]) -> UneditedRows:
    skipped = _find_skipped_rows(source, spec.columns, spec.weights)
    excluded = np.array(patched, dtype=np.int64)
    if any(map(len, skipped.values())):
        skipped = {reason: rows[~np.isin(rows, excluded, assume_unique=True)] for reason, rows in skipped.items()}
        excluded = np.sort(np.concatenate([excluded, *skipped.values()]), kind="stable")
    return UneditedRows(source, spec, skipped, excluded)


@lru_cache(maxsize=2)
def _find_skipped_rows(
    source: TableSource, columns: tuple[int, ...], weights: int | None
) -> dict[SkipReason, IndexArray]:
    used = [source.columns[column] for column in columns]
    with np.errstate(all="ignore"):
        # A dot product is the fastest test for a missing or huge value.
        suspect_columns = [column for column in used if not column @ column < np.inf]
    if not suspect_columns and weights is None:
        return dict.fromkeys(SKIP_REASONS, _NO_ROWS)
    readable = np.ones(len(source), dtype=bool)
    for column in suspect_columns:
        readable &= np.abs(column) <= MAX_CELL_MAGNITUDE
    weight = 1.0 if weights is None else source.columns[weights]
    masks = ~readable, readable & (weight == 0), readable & (weight < 0)
    return {reason: np.flatnonzero(mask) for reason, mask in zip(SKIP_REASONS, masks, strict=True)}


@lru_cache(maxsize=6)
def _merge_skipped_rows(unedited: UneditedRows, reason: SkipReason, edited: tuple[int, ...]) -> IndexArray:
    return (
        np.sort(np.append(unedited.skipped_rows[reason], edited), kind="stable")
        if edited
        else unedited.skipped_rows[reason]
    )


@lru_cache(maxsize=2)
def _find_gaps(unedited: UneditedRows, edited: tuple[int, ...], end: int) -> tuple[IndexArray, IndexArray]:
    """Return the rows not in use, and for each the number of rows in use before it."""
    rows = np.concatenate([unedited.excluded_rows, np.arange(len(unedited.source), end)])
    unused = rows[~np.isin(rows, edited, assume_unique=True)]
    return unused, unused - np.arange(len(unused))


def _to_table_rows(indices: IndexArray, counts_before_gaps: IndexArray) -> IndexArray:
    return indices + counts_before_gaps.searchsorted(indices, side="right")


@lru_cache(maxsize=16)
def _subsample_indices(count: int, max_count: int) -> IndexArray:
    if count <= max_count:
        return np.arange(count)
    # One index per stratum, at a quasi-random offset: a fixed stride would alias with periodic data.
    edges = np.arange(max_count + 1) * count // max_count
    return edges[:-1] + (np.arange(max_count) * 0.6180339887 % 1 * np.diff(edges)).astype(np.int64)


def _create_batch(spec: DesignSpec, columns: Sequence[FloatArray]) -> SampleBatch:
    count = len(spec.features)
    return SampleBatch(list(columns[:count]), columns[count], None if spec.weights is None else columns[count + 1])
