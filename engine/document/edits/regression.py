"""Edits of the Least squares workspace."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypedDict, Unpack

from ...fitting.design import DesignSpec, check_limits
from ...numerals import Number, serialize_number
from ..regression import AxisRanges, Camera, DescentSettings, Regression


class ModelChanges(TypedDict, total=False):
    y: int
    features: tuple[int, ...]
    weights: int | None
    degree: int
    intercept: bool


class DescentChanges(TypedDict, total=False):
    learning_rate: str | None
    method: Literal["batch", "stochastic"]
    standardised: bool
    steps: int


def replace_data(regression: Regression, imported: Regression) -> Regression:
    """Return the data and model of `imported` with the panels, overlays and descent method of `regression`."""
    return replace(imported, shown=regression.shown, descent=DescentSettings(method=regression.descent.method))


def update_model(regression: Regression, **changes: Unpack[ModelChanges]) -> Regression:
    """Change fields of the `DesignSpec`, keeping θ for the remaining terms. Raises `NablabError` beyond a limit."""
    old, new = regression.model, replace(regression.model, **changes)
    check_limits(new, len(regression.table.source))
    theta = None
    if regression.theta is not None and new.y == old.y:
        theta_by_term = dict(zip(_get_term_keys(old), regression.theta, strict=True))
        theta = tuple(theta_by_term.get(key, "0") for key in _get_term_keys(new))
    has_same_axes = (new.y, new.features) == (old.y, old.features)
    return replace(
        regression,
        **changes,
        theta=theta,
        descent=replace(regression.descent, learning_rate=None, steps=0),
        parameter_pair=(0, 1),
        slice_column=0,
        ranges=tuple(entry for entry in regression.ranges if has_same_axes and entry[0] == "data"),
    )


def _get_term_keys(model: DesignSpec) -> list[tuple[int, int]]:
    return [(model.features[feature] if power else 0, power) for feature, power in model.terms]


def set_cells(regression: Regression, rows: Mapping[int, Mapping[int, str]]) -> Regression:
    """Set cell texts from `rows`, {row: {column: text}}. Rows from `table.end` on are appended with weight 1."""
    table = regression.table
    blank_row = tuple("1" if column == regression.weights else "" for column in range(len(table.names)))
    patches = {}
    for row, edited_cells in rows.items():
        old_cells = (table.get_cells(row) if row < table.end_index else None) or blank_row
        patches[row] = tuple(edited_cells.get(column, text) for column, text in enumerate(old_cells))
    return replace(regression, table=table.replace_rows(patches))


def delete_rows(regression: Regression, rows: Iterable[int]) -> Regression:
    return replace(regression, table=regression.table.replace_rows(dict.fromkeys(rows)))


def set_theta(regression: Regression, theta: Sequence[str | Number] | None) -> Regression:
    """Set and show the user's θ, and restart gradient descent from it."""
    theta_texts = (
        None
        if theta is None
        else tuple(value if isinstance(value, str) else serialize_number(value) for value in theta)
    )
    shown = regression.shown if theta is None else regression.shown | {"mine"}
    return replace(regression, theta=theta_texts, shown=shown, descent=replace(regression.descent, steps=0))


def set_shown(regression: Regression, name: str, shown: bool) -> Regression:
    return replace(regression, shown=regression.shown | {name} if shown else regression.shown - {name})


def update_descent(regression: Regression, **changes: Unpack[DescentChanges]) -> Regression:
    return replace(regression, descent=replace(regression.descent, **changes))


def set_camera(regression: Regression, view: str, camera: Camera | None) -> Regression:
    return replace(regression, cameras=_set_entry(regression.cameras, view, camera))


def set_ranges(regression: Regression, view: str, ranges: AxisRanges | None) -> Regression:
    return replace(regression, ranges=_set_entry(regression.ranges, view, ranges))


def _set_entry[T](entries: tuple[tuple[str, T], ...], view: str, value: T | None) -> tuple[tuple[str, T], ...]:
    return tuple(sorted((key, item) for key, item in {**dict(entries), view: value}.items() if item is not None))
