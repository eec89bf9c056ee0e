"""Reduces a table's source to the cells that the scenes of a students' copy show."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..data.table import RowCells, Table, TableSource, TextColumn, create_table_source, parse_cell_float
from ..document.catalog.datasets import list_dataset_ids, load_dataset
from ..document.lecture import SceneState
from ..fitting.samples import SKIP_REASONS, find_samples


@dataclass(frozen=True, eq=False)
class RedactedSource:
    """The source that replaces an original one in every scene that shares it.

    `columns` and `rows` are the original indices of those of `source`, in ascending order. `extra_columns` are the
    original indices of the columns that every scene keeps.
    """

    source: TableSource
    columns: tuple[int, ...]
    rows: NDArray[np.intp]
    extra_columns: frozenset[int]
    has_original_row_numbers: bool

    def build_patches(self, state: SceneState) -> tuple[tuple[int, RowCells | None], ...]:
        """Translate the patches of `state` to the rows and columns of `source`."""
        table, unpatched = state.regression.table, Table(self.source)
        visible_columns = _get_visible_columns(state) | self.extra_columns
        hidden_rows = set(_find_hidden_rows(state).tolist())
        patches: list[tuple[int, RowCells | None]] = []
        next_added_index = len(self.source)
        for row, patch in table.patches:
            cells = None if row in hidden_rows else patch
            if row < len(table.source):
                index = int(self.rows.searchsorted(row))
                if index == len(self.rows) or self.rows[index] != row:
                    continue
                fallback = unpatched.get_cells(index)
            elif cells is None and not self.has_original_row_numbers:
                continue
            else:
                index, fallback = next_added_index, None
                next_added_index += 1
            if cells is not None:
                cells = tuple(
                    cells[column] if column in visible_columns else default
                    for column, default in zip(self.columns, fallback or ("",) * len(self.columns), strict=True)
                )
            if cells is None or cells != fallback:
                patches.append((index, cells))
        return tuple(patches)


def group_by_source(states: Iterable[SceneState]) -> dict[TableSource, list[SceneState]]:
    groups: dict[TableSource, list[SceneState]] = {}
    for state in states:
        groups.setdefault(state.regression.table.source, []).append(state)
    return groups


def list_hidden_columns(states: Sequence[SceneState]) -> list[str]:
    """List the names of the columns that none of `states`, which share a source, shows."""
    source = states[0].regression.table.source
    if _is_built_in(states):
        return []
    visible_columns = frozenset().union(*map(_get_visible_columns, states))
    numeric_names = [name for column, name in enumerate(source.names) if column not in visible_columns]
    return [*(column.name for column in source.text_columns), *numeric_names]


def redact_source(states: Sequence[SceneState], extra_names: Collection[str]) -> RedactedSource:
    """Keep each cell that one of `states`, which share a source, shows; other cells are removed or blanked.

    A column in `extra_names` is kept in the rows that a scene shows. A built-in data set is public, and is kept whole.
    """
    source = states[0].regression.table.source
    extra_columns = frozenset(column for column, name in enumerate(source.names) if name in extra_names)
    if _is_built_in(states):
        return RedactedSource(source, tuple(range(len(source.names))), np.arange(len(source)), extra_columns, True)

    columns = tuple(sorted(extra_columns.union(*map(_get_visible_columns, states))))
    cell_masks = {column: np.zeros(len(source), dtype=bool) for column in columns}
    row_mask, hidden_mask = np.zeros((2, len(source)), dtype=bool)
    for state in states:
        patches = [patch for patch in state.regression.table.patches if patch[0] < len(source)]
        hidden_rows = _find_hidden_rows(state)
        state_mask = np.ones(len(source), dtype=bool)
        state_mask[hidden_rows[hidden_rows < len(source)]] = False
        hidden_mask |= ~state_mask
        state_mask[[row for row, cells in patches if cells is None]] = False
        row_mask |= state_mask
        state_mask[[row for row, _ in patches]] = False
        for column in _get_visible_columns(state) | extra_columns:
            cell_masks[column] |= state_mask

    has_row_numbers = any(map(_shows_row_numbers, states))
    retained_mask = row_mask.copy()
    if has_row_numbers and any(state.regression.table.end_index > len(source) for state in states):
        retained_mask[-1:] = True  # Added rows are numbered from the last source row, which stays as a placeholder.
    rows = np.flatnonzero(retained_mask)
    values = np.empty((len(columns), len(rows)))
    for target, column in zip(values, columns, strict=True):
        target[:] = np.where(cell_masks[column], source.columns[column], np.nan)[rows]
    # An overwritten cell takes its new value, unless that would turn a row that a scene skips into a sample.
    for state in states:
        visible_columns = _get_visible_columns(state) | extra_columns
        for row, cells in state.regression.table.patches:
            if cells is not None and row < len(source) and not hidden_mask[row]:
                for target, column in zip(values, columns, strict=True):
                    if column in visible_columns and not cell_masks[column][row]:
                        target[rows.searchsorted(row)] = parse_cell_float(cells[column])
    texts = [
        TextColumn.from_cells(
            text.name,
            sum(column < text.insert_index for column in columns),
            np.where(row_mask, np.array(text.decode_cells(), dtype=object), "")[rows].tolist(),
        )
        for text in source.text_columns
        if text.name in extra_names and len(rows)
    ]
    redacted = create_table_source(
        [source.names[column] for column in columns],
        values,
        source.row_numbers[rows] if has_row_numbers else None,
        [source.units[column] for column in columns],
        texts,
        [index for index, column in enumerate(columns) if column in source.rounded_columns],
    )
    return RedactedSource(redacted, columns, rows, extra_columns, has_row_numbers)


def _get_visible_columns(state: SceneState) -> frozenset[int]:
    """The table panel shows the model's columns, or all numeric columns while it is enlarged."""
    regression = state.regression
    shows_all = state.workspace == "least-squares" and state.enlarged_panel == "table"
    return frozenset(range(len(regression.table.names)) if shows_all else regression.model.columns)


def _find_hidden_rows(state: SceneState) -> NDArray[np.int64]:
    """Find the undeleted rows that `state` does not show. A linked worksheet has no table to show skipped rows in."""
    return _find_skipped_rows(state) if state.workspace == "derivation" else np.empty(0, dtype=np.int64)


def _find_skipped_rows(state: SceneState) -> NDArray[np.int64]:
    samples = find_samples(state.regression.table, state.regression.model)
    return np.concatenate([samples.get_skipped_rows(reason) for reason in SKIP_REASONS])


def _shows_row_numbers(state: SceneState) -> bool:
    """Stochastic descent names the row of each step, and the equations panel lists the skipped rows."""
    regression = state.regression
    panels = regression.shown | {state.enlarged_panel}
    if "descent" in panels and regression.descent.method == "stochastic":
        return True
    return state.workspace == "least-squares" and "equations" in panels and len(_find_skipped_rows(state)) > 0


def _is_built_in(states: Sequence[SceneState]) -> bool:
    """Compare the contents, since a file can give any source the id of a built-in data set."""
    source, dataset = states[0].regression.table.source, states[0].regression.dataset
    if dataset not in list_dataset_ids():
        return False
    built_in = load_dataset(dataset).table.source
    return (
        (source.names, source.units, source.text_columns) == (built_in.names, built_in.units, built_in.text_columns)
        and np.array_equal(source.row_numbers, built_in.row_numbers)
        and np.array_equal(source.columns, built_in.columns, equal_nan=True)
    )
