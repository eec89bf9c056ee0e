"""Selects the convention for ambiguous cells, such as 1,234 and 03/04/25."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from functools import cached_property, reduce
from itertools import combinations

import numpy as np

from ...messages import Message
from ...numerals import serialize_number
from .blocks import RowBlock, find_differences
from .cells import NUMBER, PERCENT, parse_cell
from .dates import (
    DATE,
    DATE_FORMS,
    EPOCH,
    MONTH_AND_NUMBER,
    MONTH_NAMES,
    SEASON,
    SECONDS_PER_DAY,
    SHORT_DATE,
    SHORT_TIME,
    TIME,
    TIME_FORMS,
    FloatArray,
    convert_seasons_to_months,
    convert_years_to_days,
    create_nan_array,
    shift_to_century,
    split_months,
)
from .options import Ambiguity, OptionValue, ReadOptions

# The values of each option, in the order of the fields of `ParsedCell`. A convention is an index into one of these.
CONVENTIONS = {"decimal": ("point", "comma"), "dates": ("dmy", "mdy", "ymd")}
_POINT, _COMMA = range(2)
_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = range(3)
_MIN_ORDERED_STEP_COUNT = 5  # Six shuffled dates are monotonic with probability 1/360.
_POINT_SEPARATORS = (",", "，", " ", "|")
_MAX_YEAR_SPAN = 50  # Two-digit years further apart than this may be closer across a century's end.
_MAX_MONTHLY_STEP = 92 * SECONDS_PER_DAY  # a quarter
_LEAP_DAY = (date(2000, 2, 29) - EPOCH.date()).days * SECONDS_PER_DAY


class ColumnCandidates:
    """The candidate values of one column: its cells of the most common form, under each convention."""

    def __init__(self, blocks: Sequence[RowBlock], column_index: int, century: int | None = None) -> None:
        self._is_century_given = century is not None
        self._century = date.today().year - 99 if century is None else century
        self._chunks = [(block.chunks[column_index], len(block.row_indices)) for block in blocks]
        counts: defaultdict[str, np.ndarray | int] = defaultdict(int)
        totals: Counter[str] = Counter()
        for chunk, _ in self._chunks:
            for form, form_counts in chunk.counts.items():
                counts[form] += form_counts
                totals[DATE if form in DATE_FORMS else TIME if form in TIME_FORMS else form] += form_counts[-1]
        ranked = [form for form, _ in totals.most_common()]
        self.text_count = sum(chunk.text_count for chunk, _ in self._chunks)
        self.form = ranked[0] if ranked else NUMBER
        self._forms = {DATE: [*DATE_FORMS], TIME: [*TIME_FORMS]}.get(self.form, [self.form])
        # Financial tables often have the currency only in the first row. A mix of 12% and 15 is not merged.
        currencies = [form for form in ranked if form not in (NUMBER, PERCENT, DATE, TIME)]
        if currencies and self.form in (NUMBER, currencies[0]):
            self.form, self._forms = currencies[0], [NUMBER, currencies[0]]
        self.has_seasons = self._has_minutes = False
        if self.form == DATE and 2 * np.max(counts[SEASON]) > totals[DATE]:
            years = self._get_raw_values(SEASON)
            self.has_seasons = bool(years.min() < years.max())
        if self.form == TIME and counts.keys() >= {*TIME_FORMS}:
            full_max, short_max = (np.abs(self._get_raw_values(form)).max(initial=0) for form in TIME_FORMS)
            self._has_minutes = bool(0 < full_max < SECONDS_PER_DAY <= short_max < 60 * 3600)
        if self.has_seasons:
            self._forms = [SEASON]
        self.option = "dates" if self.form == DATE else "decimal"
        zero_counts = np.zeros(len(CONVENTIONS[self.option]) + 1, dtype=np.int64)
        *self._valid_counts, self.value_count = np.sum(
            [zero_counts + counts[form] for form in self._forms], axis=0
        ).tolist()
        self.excluded = {
            convention for convention, valid_count in enumerate(self._valid_counts) if valid_count < self.value_count
        }
        self._conflict_cells: dict[tuple[int, int], str] = {}  # two conventions → first cell that differs
        for chunk, _ in self._chunks:
            for (form, first, second), cell in chunk.ambiguous_cells.items():
                if form in self._forms:
                    self._conflict_cells.setdefault((first, second), cell)

    @property
    def has_values(self) -> bool:
        return bool(self.value_count > 0 and self.value_count >= self.text_count)

    def get_values(self, convention: int, forms: Sequence[str] = (), century: int | None = None) -> FloatArray:
        """Return the values of the cells of `forms` (default: the column's), with two-digit years in `century`."""
        parts = []
        for chunk, row_count in self._chunks:
            present_forms = [form for form in forms or self._forms if form in chunk.values]
            arrays = [
                self._apply_column_context(form, chunk.values[form][convention], century) for form in present_forms
            ]
            parts.append(reduce(np.fmax, arrays) if arrays else create_nan_array(row_count))
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def _get_raw_values(self, form: str) -> FloatArray:
        """Return the values of the cells of `form` alone, before `_apply_column_context`."""
        values = np.concatenate([chunk.values[form][0] for chunk, _ in self._chunks if form in chunk.values])
        return values[~np.isnan(values)]

    def _apply_column_context(self, form: str, values: FloatArray, century: int | None) -> FloatArray:
        """Apply what the column determines: the century of a two-digit year, and the meaning of 2009-10 or 58:10."""
        if form == SHORT_TIME and self._has_minutes:
            return values / 60
        if form in (SHORT_DATE, MONTH_AND_NUMBER):
            return shift_to_century(values, century or self._century)
        return convert_seasons_to_months(values) if form == SEASON and not self.has_seasons else values

    def get_cell_texts(self) -> np.ndarray:
        """Return the cells as text. A chunk that stored only its numbers is formatted from them."""
        parts = []
        for chunk, row_count in self._chunks:
            if (cells := chunk.cells) is None:
                numbers = np.fmax(*chunk.values[NUMBER]) if NUMBER in chunk.values else create_nan_array(row_count)
                cells = np.array(
                    ["" if math.isnan(number) else serialize_number(number) for number in numbers.tolist()],
                    dtype=object,
                )
            parts.append(cells)
        return np.concatenate(parts)

    def resolve_values(
        self, excluded: Collection[int], row_numbers: np.ndarray, separator: str, options: ReadOptions
    ) -> tuple[FloatArray, tuple[Ambiguity, ...]]:
        """Return the values and the ambiguities to report. `excluded` has the conventions that other columns reject."""
        convention, ambiguity = self._select_convention(excluded, row_numbers, separator, options)
        ambiguities = [ambiguity]
        values = self.get_values(convention)
        if self.form == DATE and not self.has_seasons and (not ambiguity or ambiguity.selected):
            month_ambiguity = self._resolve_after_month(values, row_numbers, options)
            ambiguities.append(month_ambiguity)
            if month_ambiguity and month_ambiguity.selected == "day":
                values = convert_years_to_days(values)
            elif not month_ambiguity or month_ambiguity.selected:
                ambiguities.append(self._resolve_century(convention, row_numbers))
        return values, tuple(filter(None, ambiguities))

    def _resolve_after_month(
        self, values: FloatArray, row_numbers: np.ndarray, options: ReadOptions
    ) -> Ambiguity | None:
        """Mar-29 is a month of 2029 or the 29th of March. Only a monthly or quarterly series resolves it."""
        cells = self.get_values(0, [MONTH_AND_NUMBER])
        if (
            not (is_present := ~np.isnan(cells)).any()
            or np.isnan(as_days := convert_years_to_days(cells[is_present])).any()
        ):
            return None
        first = _to_date(cells[is_present][0])
        choices: dict[OptionValue, Message | str] = {"year": Message("tables.as-month", date=f"{first:%Y-%m}")}
        # Without the year, the number of days across the end of February or December is unknown.
        if np.array_equal(is_present, ~np.isnan(values)) and not as_days.min() < _LEAP_DAY < as_days.max():
            choices["day"] = Message("tables.as-day", date=f"{_to_date(as_days[0]):%m-%d}")
        steps = np.abs(np.diff(self.get_values(0, century=2000)[~np.isnan(values)]))
        is_monthly = steps.any() and np.median(steps[steps > 0]) <= _MAX_MONTHLY_STEP
        selected = options.after_month or ("year" if is_monthly else None)
        question_key = "after-month" if "day" in choices or is_monthly else "after-month-without-year"
        cell = f"{MONTH_NAMES[first.month - 1][:3].title()}-{first:%y}"
        row = int(row_numbers[is_present.argmax()])
        return Ambiguity("after_month", cell, row, choices, selected if selected in choices else None, question_key)

    def _resolve_century(self, convention: int, row_numbers: np.ndarray) -> Ambiguity | None:
        """By default two-digit years are past ones, unless that spreads unordered dates over half a century."""
        forms = [SHORT_DATE, MONTH_AND_NUMBER]
        values = self.get_values(convention, forms)
        if not (is_present := ~np.isnan(values)).any():
            return None
        years = split_months(values[is_present])[0] // 12
        is_plausible = np.ptp(years) <= _MAX_YEAR_SPAN or self._is_in_order(convention)
        selected = self._century if self._is_century_given or is_plausible else None
        spans: dict[str, int] = {}
        for century in (self._century, 1900, 1950, 2000):
            shifted = century + (years - century) % 100
            spans.setdefault("–".join(map(str, sorted({shifted.min(), shifted.max()}))), century)
        choices: dict[OptionValue, Message | str] = {spans[span]: span for span in sorted(spans)}
        return Ambiguity("century", f"{years[0] % 100:02}", int(row_numbers[is_present.argmax()]), choices, selected)

    def _select_convention(
        self, excluded: Collection[int], row_numbers: np.ndarray, separator: str, options: ReadOptions
    ) -> tuple[int, Ambiguity | None]:
        """Return the convention of the column, which is provisional if the ambiguity is unresolved."""
        best = int(np.argmax(self._valid_counts))
        if not self._conflict_cells:
            return best, None
        valid = [convention for convention in range(len(self._valid_counts)) if convention not in self.excluded]
        conflict = next((pair for pair in combinations(valid, 2) if pair in self._conflict_cells), None)
        first, second = conflict or min(self._conflict_cells, key=lambda pair: best not in pair)
        cell = self._conflict_cells[first, second]
        applicable = [convention for convention, value in enumerate(parse_cell(cell)[1:]) if not math.isnan(value)]
        applicable = [convention for convention in applicable if convention in valid or not conflict]

        convention: int | None
        requested = getattr(options, self.option)
        if requested and CONVENTIONS[self.option].index(requested) in applicable:
            convention, should_report = CONVENTIONS[self.option].index(requested), True
        elif valid and not conflict:
            # The stored numbers of a sheet are no evidence for its text cells, and a single mistyped 31/02/25 forces
            # the order ymd. Both cases are reported.
            convention, should_report = best, not separator or _YEAR_FIRST in applicable
        elif len(remaining := [convention for convention in valid if convention not in excluded]) == 1:
            convention, should_report = remaining[0], self.form == DATE or remaining[0] != self._decimal_convention
        elif _YEAR_FIRST in valid and len(ordered := list(filter(self._is_in_order, valid))) == 1:
            convention, should_report = ordered[0], True  # Otherwise most columns like 25/01/24 are ambiguous.
        else:
            convention, should_report = self._get_default_convention(cell, separator) if valid else (None, True)
        if convention is not None and not should_report:
            return convention, None
        row = int(row_numbers[np.argmax(find_differences(self._arrays[first], self._arrays[second]))])
        names = CONVENTIONS[self.option]
        choices: dict[OptionValue, Message | str] = {
            names[convention]: self._describe_cell(cell, convention) for convention in applicable
        }
        ambiguity = Ambiguity(self.option, cell, row, choices, None if convention is None else names[convention])
        return applicable[0] if convention is None else convention, ambiguity

    def _describe_cell(self, cell: str, convention: int) -> Message | str:
        parsed = parse_cell(cell)
        value = parsed[1:][convention]
        if self.option == "decimal":
            return serialize_number(value)
        if parsed.form == SHORT_DATE:
            value = np.nan_to_num(shift_to_century(np.array([value]), self._century)[0], nan=value)
        return Message(f"tables.as-{CONVENTIONS['dates'][convention]}", date=_to_date(value).isoformat())

    def _is_in_order(self, convention: int) -> bool:
        values = self._arrays[convention]
        steps = np.diff(values[~np.isnan(values)])
        return bool(np.count_nonzero(steps) >= _MIN_ORDERED_STEP_COUNT and ((steps >= 0).all() or (steps <= 0).all()))

    def _get_default_convention(self, cell: str, separator: str) -> tuple[int | None, bool]:
        """Return the customary convention for `cell`, or None if there is none, and whether to report it."""
        if self.form == DATE:
            return _DAY_FIRST if "." in cell[:3] else None, True
        if self._decimal_convention == _POINT and separator in _POINT_SEPARATORS:
            return _POINT, False
        # Semicolons imply a locale in which 1.234 is 1234. Tabs and sheets imply no locale.
        is_uncertain = self._decimal_convention == _COMMA or separator in (";", "；") or self._has_large_integers
        return None if is_uncertain else _POINT, True

    def find_excluded_by_grouping(self, separator: str) -> set[int]:
        """Exclude the decimal convention if the column has integers such as 950 beside 1,200, or a quoted "1,234"."""
        if not self._conflict_cells or (self._decimal_convention == _POINT and separator in _POINT_SEPARATORS):
            return set()
        grouped = self._arrays[1 - self._decimal_convention][find_differences(*self._arrays)]
        is_grouping = self._has_large_integers and (separator == "," or np.any(grouped % 10 == 0))
        return {self._decimal_convention} if is_grouping else set()

    @cached_property
    def _arrays(self) -> tuple[FloatArray, ...]:
        """The values under each convention."""
        return tuple(map(self.get_values, range(len(self._valid_counts))))

    @property
    def _decimal_convention(self) -> int:
        """The convention under which the mark in the ambiguous cells is the decimal mark."""
        return _POINT if "." in self._conflict_cells[_POINT, _COMMA] else _COMMA

    @property
    def _has_large_integers(self) -> bool:
        point_values, comma_values = self._arrays
        return bool(np.any((point_values == comma_values) & (np.abs(point_values) >= 100)))


def _to_date(seconds: float) -> date:
    return (EPOCH + timedelta(seconds=seconds)).date()


def find_excluded_conventions(columns: Sequence[ColumnCandidates], separator: str) -> dict[str, set[int]]:
    """Return, for each option, the conventions that are invalid for some column."""
    dates, numbers = (
        [column for column in columns if column.has_values and column.option == option]
        for option in ("dates", "decimal")
    )
    excluded_marks = {convention for column in numbers for convention in column.excluded}
    return {
        "dates": {convention for column in dates for convention in column.excluded},
        "decimal": excluded_marks
        or {convention for column in numbers for convention in column.find_excluded_by_grouping(separator)},
    }
