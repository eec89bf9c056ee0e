"""Infers the type of each column from its cells and, if they are ambiguous, from the other columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

import numpy as np

from ...messages import Message
from .ambiguity import ColumnCandidates, find_excluded_conventions
from .blocks import RowBlock
from .cells import NUMBER, PERCENT
from .dates import (
    DATE,
    EPOCH,
    SECONDS_PER_DAY,
    TIME,
    FloatArray,
    convert_numbers_to_dates,
    split_months,
)
from .options import Ambiguity, ReadOptions

type ColumnKind = Literal["number", "date", "row-number", "aside", "text", "empty"]

_SEASON_UNIT = "start year"
_UNNAMED = re.compile(r"|unnamed: \d+(\.\d+)?|\.\.\.1|row\.?names?", re.IGNORECASE)
_COUNTER = re.compile(
    r"(?i)(?:(?:s|sr|sl|serial|row|line|lfd)[ ._/]*)?(?:n[or°º]|num|№|#)\.?|index|idx|level_0|obs\.?|x\.1|s/n"
    r"|(?:row|line|serial)[ _]?(?:number|index)?|(?:№ ?)?п/п|序|[序行][号號]|序列号|番号"
)
_POSSIBLE_COUNTER = re.compile(r"(?i)i|number|nummer|n[uú]m[eé]ro|номер|case|observation|record|entry|item|sample|seq")
_ENTITY = (
    r"student|matrikel|roll|candidate|subject|participant|respondent|patient|customer|user|employee|account"
    r"|order|invoice|record|case|sample|item|product|observation|id|(?:tele)?phone"
)
_IDENTIFIER = re.compile(
    rf"(?i:(.*[ _.-])?id|id[ _.-].*|u?uid|identifier|(?:{_ENTITY})[ _.-]?(id|n[or]\.?|num|number|nummer|code|#|№)"
    r"|subject|participant|respondent|(zip|post|postal)[ _]?code|zip|plz|(tele)?phone)"
    r"|.*[a-z]I[dD]|.*[^\0-\x7f](ID|id)|.*([学學编編工考证證账帐单單座]|手机)[号號]码?|.*(代码|编码|邮编)"
)
# "order date" names a date, but "sales to date" and "sales per day" name quantities.
_DATE_NAME = re.compile(
    r"(?i:datum|fecha|yyyymmdd|(?:(?!.*(?<![a-z])(?:to|per|by|on|at|of|a|each|since)[ _]).*[ _])?(?:date|day))"
    r"|[A-Za-z]*[a-z]Date|.*日期"
)


@dataclass(frozen=True, eq=False)
class ParsedColumn:
    """The kind "aside" is a sparse column beside the table. `values` is None for text and empty columns."""

    name: str
    kind: ColumnKind
    values: FloatArray | None = None
    unit: str = ""
    ambiguities: tuple[Ambiguity, ...] = ()
    is_percentage: bool = False
    cells: np.ndarray | None = None  # of a text column
    is_rounded: bool = False  # Its cells have more digits than the table stores.

    @property
    def is_unresolved(self) -> bool:
        return any(ambiguity.selected is None for ambiguity in self.ambiguities)


def infer_columns(
    blocks: Sequence[RowBlock], names: Sequence[str], row_numbers: np.ndarray, separator: str, options: ReadOptions
) -> list[ParsedColumn]:
    """Return one column for each of `names`. An empty name stays empty."""
    all_candidates = [ColumnCandidates(blocks, index, options.century) for index in range(len(names))]
    excluded = find_excluded_conventions(all_candidates, separator)
    columns: list[ParsedColumn] = []
    is_after_gap = False  # Whether an empty column separates this one from the numeric columns.
    for name, candidates in zip(names, all_candidates, strict=True):
        if not candidates.has_values:
            columns.append(
                ParsedColumn(name, "text", cells=candidates.get_cell_texts())
                if candidates.text_count > 0
                else ParsedColumn(name, "empty")
            )
            is_after_gap = is_after_gap or (
                not name and candidates.text_count <= 0 and sum(each.kind == "number" for each in columns) > 1
            )
            continue
        column = _create_value_column(
            name, candidates, *candidates.resolve_values(excluded[candidates.option], row_numbers, separator, options)
        )
        if column.kind == "number" and (values := column.values) is not None and any(names):
            is_leading = all(earlier.kind in ("empty", "row-number") for earlier in columns)
            # R's read.csv calls the row names X, and write.csv then puts new ones before them.
            is_r_row_names = name == "X" and is_leading and bool(columns) and not {"Y", "Z"} & set(names)
            if (is_leading or name) and _is_row_identifier(
                "row" if is_r_row_names else name, values, is_leading=is_leading
            ):
                column = replace(column, kind="row-number")
            elif (is_after_gap or not name) and 2 * candidates.value_count < len(row_numbers):
                column = replace(column, kind="aside")
            elif _DATE_NAME.fullmatch(name):
                # Any quantity from 20,000 to 60,000 is a valid serial day, so "sales day" is not enough.
                allow_serial = not name.lower().endswith((" day", "_day"))
                if (seconds := convert_numbers_to_dates(values, allow_serial=allow_serial)) is not None:
                    column = _create_date_column(name, seconds)
        columns.append(column)
    return columns


def _create_value_column(
    name: str, candidates: ColumnCandidates, values: FloatArray, ambiguities: tuple[Ambiguity, ...]
) -> ParsedColumn:
    if candidates.form == TIME:
        return ParsedColumn(name, "date", values / 3600, "h")
    if candidates.has_seasons:
        return ParsedColumn(
            name, "date", np.where(np.isnan(values), np.nan, split_months(values)[0] // 12), _SEASON_UNIT
        )
    if candidates.form == DATE:
        return _create_date_column(name, values, ambiguities)
    if candidates.form == PERCENT:
        return ParsedColumn(name, "number", values, "", ambiguities, is_percentage=True)
    return ParsedColumn(name, "number", values, "" if candidates.form == NUMBER else candidates.form, ambiguities)


def _create_date_column(name: str, seconds: FloatArray, ambiguities: tuple[Ambiguity, ...] = ()) -> ParsedColumn:
    """Convert `seconds` to days since the earliest date."""
    origin = float(np.nan_to_num(np.fmin.reduce(seconds))) // SECONDS_PER_DAY * SECONDS_PER_DAY
    day = (EPOCH + timedelta(seconds=min(max(origin, -62_135_596_800), 253_402_214_400))).date()
    has_year = all(ambiguity.selected != "day" for ambiguity in ambiguities)
    unit = f"days since {day}" if has_year else f"days since {day:%m-%d}"
    return ParsedColumn(name, "date", (seconds - origin) / SECONDS_PER_DAY, unit, ambiguities)


def _is_row_identifier(name: str, values: FloatArray, *, is_leading: bool) -> bool:
    """Whether the column numbers or identifies the rows. The vaguer `name` is, the more `values` must show it."""
    is_identifier = _UNNAMED.fullmatch(name) or _IDENTIFIER.fullmatch(name)
    if not (is_identifier or _COUNTER.fullmatch(name) or (is_leading and _POSSIBLE_COUNTER.fullmatch(name))):
        return False
    present = values[~np.isnan(values)]
    if not present.size or (present != np.round(present)).any():
        return False
    if is_identifier:
        return True
    steps = np.diff(present)
    if not _COUNTER.fullmatch(name):
        return present[0] in (0, 1) and bool((steps == 1).all())
    # Rows may have been deleted or sorted since they were numbered.
    is_dense = np.ptp(present) < 2 * len(present) and len(np.unique(present)) == len(present)
    starts_like_counter = present[0] in (0, 1) or (is_leading and name.lower() != "index")  # not a price index
    is_dense &= is_leading or present.min() <= 1  # NO is also nitric oxide.
    return bool(is_dense or (starts_like_counter and (steps > 0).all()))


def describe_unit(unit: str) -> Message | str:
    """Return the display text of `unit`."""
    if unit.startswith("days since "):
        return Message("tables.days-since", date=unit.removeprefix("days since "))
    if unit == _SEASON_UNIT:
        return Message("tables.start-year")
    return Message("tables.hours") if unit == "h" else unit
