"""Selects the target, feature and weight columns of a table, with notes on how they were parsed."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...errors import FileError, LimitExceededError, NablabError
from ...messages import Message
from .column_types import ParsedColumn, describe_unit
from .options import Ambiguity
from .precision import is_rounding_significant
from .table_reader import TableReadResult

_MAX_LISTED_NAME_COUNT = 12
_MAX_ALTERNATIVE_COUNT = 2  # in a note; an error lists all


@dataclass(frozen=True)
class ColumnSelection:
    """Column indices into `TableReadResult.table`."""

    y_index: int
    x_indices: tuple[int, ...]
    weights_index: int | None
    notes: tuple[Message, ...]


def select_columns(
    result: TableReadResult, y: str | None = None, x: Sequence[str] = (), weights: str | None = None
) -> ColumnSelection:
    """Select columns by name. By default, `y` is the last numeric column and `x` has the others.

    Raise `FileError` if the table or a selected column has an unresolved ambiguity.
    """
    for ambiguity in result.ambiguities:
        _require_resolved(ambiguity)
    selection = propose_columns(result, y, x, weights)
    for index in (
        *selection.x_indices,
        selection.y_index,
        *([] if selection.weights_index is None else [selection.weights_index]),
    ):
        column = result.table_columns[index]
        for ambiguity in column.ambiguities:
            _require_resolved(ambiguity, column.name)
        check_precision(column)
    return selection


def _require_resolved(ambiguity: Ambiguity, column_name: str = "") -> None:
    if ambiguity.selected is None:
        question = ambiguity.format_question(column_name)
        message = Message("tables.settle", question=question, ways=_describe_flags(ambiguity))
        raise FileError(message, line=ambiguity.row)


def _describe_flags(ambiguity: Ambiguity) -> tuple[Message, ...]:
    """Describe each choice but the selected one."""
    return tuple(
        Message("tables.way", flag=ambiguity.format_flag(value), meaning=interpretation)
        for value, interpretation in ambiguity.choices.items()
        if value != ambiguity.selected
    )


def check_precision(column: ParsedColumn) -> None:
    if column.is_rounded and column.values is not None and is_rounding_significant(column.values):
        raise LimitExceededError(Message("tables.too-many-digits", name=column.name))


def propose_columns(
    result: TableReadResult, y: str | None = None, x: Sequence[str] = (), weights: str | None = None
) -> ColumnSelection:
    """As `select_columns`, without the checks for ambiguity and precision."""
    columns = result.table_columns
    weights_index = None if weights is None else _find_column_index(result, weights)
    x_indices = list(dict.fromkeys(_find_column_index(result, name) for name in x))

    def find_available_indices(kind: str, *used_indices: int | None) -> list[int]:
        return [index for index, column in enumerate(columns) if column.kind == kind and index not in used_indices]

    if y is not None:
        y_index = _find_column_index(result, y)
    elif numeric_indices := find_available_indices("number", weights_index, *x_indices):
        y_index = numeric_indices[-1]
    else:
        raise _create_too_few_columns_error(result)
    if y_index in x_indices:
        raise FileError(Message("tables.y-is-x", name=columns[y_index].name))
    used_indices = y_index, weights_index
    x_indices = (
        x_indices
        or find_available_indices("number", *used_indices)
        or find_available_indices("date", *used_indices)[:1]
        or find_available_indices("row-number", *used_indices)[:1]
    )
    if not x_indices:
        raise _create_too_few_columns_error(result)
    used_columns = [columns[index] for index in (*x_indices, *used_indices) if index is not None]
    notes = (
        *result.notes,
        *(note for ambiguity in result.ambiguities for note in _describe_selection(ambiguity)),
        *describe_columns(used_columns),
        *(
            note
            for column in used_columns
            for each in column.ambiguities
            for note in _describe_selection(each, column.name)
        ),
        *(() if x and y else _describe_unused_columns(result, set(used_columns))),
    )
    return ColumnSelection(y_index, tuple(x_indices), weights_index, notes)


def _describe_selection(ambiguity: Ambiguity, column_name: str = "") -> Iterator[Message]:
    if ambiguity.selected is None:
        return
    interpretation = ambiguity.choices[ambiguity.selected]
    if ambiguity.option in ("decimal", "dates", "after_month"):
        yield Message("tables.read-as", name=column_name, cell=ambiguity.subject, meaning=interpretation)
    else:
        question, others = ambiguity.format_question(column_name), _describe_flags(ambiguity)[:_MAX_ALTERNATIVE_COUNT]
        key = "tables.selected" if others else "tables.selected-only"
        yield Message(key, question=question, meaning=interpretation, ways=others)


def describe_columns(used_columns: Sequence[ParsedColumn]) -> Iterator[Message]:
    """Yield a note for each conversion applied to `used_columns`."""
    for column in used_columns:
        if column.kind == "date":
            yield Message("tables.unit", name=column.name, unit=describe_unit(column.unit))
        elif column.kind == "row-number":
            yield Message("tables.row-numbers-used", name=column.name)
        if column.is_percentage:
            yield Message("tables.percent", name=column.name)
        if column.is_rounded:
            yield Message("tables.rounded", name=column.name)


def _describe_unused_columns(result: TableReadResult, used_columns: set[ParsedColumn]) -> Iterator[Message]:
    for kind in ("text", "row-number", "date", "aside", "empty"):
        if unused := [column for column in result.columns if column.kind == kind and column not in used_columns]:
            yield Message(f"tables.unused-{kind}", names=_abbreviate_names(unused))


def _find_column_index(result: TableReadResult, name: str) -> int:
    """Return the table index of column `name`, matched exactly, ignoring case, or as a 1-based column number."""
    matches = [column for column in result.columns if column.name == name] or [
        column for column in result.columns if _normalize_name(column.name) == _normalize_name(name)
    ]
    if not matches and name.isascii() and name.isdigit() and len(name) < 6:
        matches = list(result.columns[int(name) - 1 : int(name)])
    if not matches:
        raise FileError(Message("tables.no-column", name=name, names=_abbreviate_names(result.columns)))
    if len(matches) > 1:
        raise FileError(Message("tables.which-column", name=name, names=_abbreviate_names(matches)))
    if matches[0].values is None:
        raise FileError(Message(f"tables.column-is-{matches[0].kind}", name=matches[0].name))
    return result.table_columns.index(matches[0])


def _normalize_name(name: str) -> str:
    """Strip a leading "# " too, since the reader removes it from a header such as "# of rooms" as a comment mark."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().removeprefix("# ").removeprefix("% ").split())


def _create_too_few_columns_error(result: TableReadResult) -> NablabError:
    value_columns = result.table_columns
    if others := [column for column in result.columns if column.values is None]:
        return FileError(
            Message(
                "tables.too-few-with-text", names=_abbreviate_names(value_columns), others=_abbreviate_names(others)
            )
        )
    return FileError(Message("tables.too-few", names=_abbreviate_names(value_columns)))


def _abbreviate_names(columns: Sequence[ParsedColumn]) -> tuple[str, ...]:
    return (
        *(column.name for column in columns[:_MAX_LISTED_NAME_COUNT]),
        *["…"] * (len(columns) > _MAX_LISTED_NAME_COUNT),
    )
