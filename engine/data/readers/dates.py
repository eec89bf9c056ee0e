"""The parser of dates and times, for one cell or a column of cells, and calendar arithmetic on seconds since 1970."""

import math
import re
from collections.abc import Callable
from datetime import datetime
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type FloatArray = NDArray[np.float64]
type _Numeric = Any  # A scalar for one cell, or an array for a column. The arithmetic is the same for both.
type _FieldReader = Callable[[int, int], _Numeric]  # the integer between two character offsets

DATE, TIME = "date", "time"
SHORT_TIME = "short time"  # 58:10 is parsed as h:mm; its column determines whether it is m:ss
TIME_FORMS = (TIME, SHORT_TIME)
# 04/03/25 and Mar-25 are parsed as dates of the years 2000 to 2099; their column determines the century.
SHORT_DATE, MONTH_AND_NUMBER = "short date", "month and number"
SEASON = "season"  # 2009-10 is parsed as 1 January 2009; its column determines whether it is a month
DATE_FORMS = (DATE, SHORT_DATE, MONTH_AND_NUMBER, SEASON)
EPOCH = datetime(1970, 1, 1)
SECONDS_PER_DAY = 86_400
MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(MONTH_NAMES, 1) for size in (3, 4, 9)}
_SERIAL_1970 = 25_569  # spreadsheets count days from the end of 1899
_MAX_SHAPE_COUNT = 64
# No pattern tests the value of a digit, so one match locates the fields of all cells that differ only in their digits.
_MINUTES = r":(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d{1,18}))?)?"
_CLOCK = rf"(?P<hour>\d\d?){_MINUTES} ?(?P<half>[ap]m)?"
_ZONE = r" ?(?:z|utc|gmt)?(?:(?P<zone_sign>[+-])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?"
_DATE_PATTERNS = (
    r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
    r"(?P<one>\d\d?)(?P<mark>[-/])(?P<two>\d\d?)\2(?P<three>\d{4}|\d\d?)",
    r"(?P<one>\d\d?)(?P<mark>\.)(?P<two>\d\d?)\.(?P<three>\d{4}|\d\d)",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?",
    r"(?P<year>\d{4})[-/](?P<month>\d\d?)",
    r"(?P<day>\d\d?)[- ](?P<month>[a-z]{3,9})[- ](?P<year>\d{4}|\d\d)",
    r"(?P<month>[a-z]{3,9})\.?[- ](?:(?P<day>\d\d?),? )?(?P<year>\d{4})",
    r"(?P<month>[a-z]{3,9})-(?P<year>(?P<number>\d\d?))",  # Excel's format for months, but also a month and a day
)
_SEASON = re.compile(r"(\d{4})[-/](\d\d)", re.ASCII)
_PATTERNS = [
    re.compile(pattern, re.ASCII | re.IGNORECASE)
    for pattern in (
        *(rf"{day}(?:(?:t|,? +){_CLOCK}{_ZONE})?" for day in _DATE_PATTERNS),
        rf"(?P<sign>-?)(?P<hour>\d{{1,7}}){_MINUTES}",
        _CLOCK,
    )
]


class ParsedDates(NamedTuple):
    """`seconds` has a value for each field order (dmy, mdy, ymd), NaN if it is invalid; for a time, two equal ones."""

    form: str
    seconds: tuple[_Numeric, ...]


def create_nan_array(length: int) -> FloatArray:
    return np.broadcast_to(np.nan, length)


def parse_date(text: str) -> ParsedDates | None:
    """Parse one date, time or duration."""
    if (match := _SEASON.fullmatch(text)) and int(match[1]) > 0 and (int(match[1]) + 1) % 100 == int(match[2]):
        return ParsedDates(SEASON, (_compute_midnights(int(match[1]), 1, 1),) * 3)
    parsed = _parse_fields(text, lambda start, stop: int(text[start:stop]))
    return None if not parsed or all(map(math.isnan, parsed.seconds)) else parsed


def parse_date_column(cells: NDArray[np.bytes_]) -> ParsedDates | None:
    """Vectorized `parse_date`. Return None unless all `cells` are valid, of one form, and of a few shapes."""
    characters = np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), -1)
    digits = characters - np.uint8(ord("0"))
    zeroed = (digits < 10).view(np.uint8)
    zeroed *= digits
    shapes = np.subtract(characters, zeroed, out=zeroed).view(cells.dtype).ravel()
    has_one_shape = np.array_equal(zeroed[1:], zeroed[:-1])
    is_pending = np.ones(len(cells), dtype=bool)
    result = None
    for _ in range(_MAX_SHAPE_COUNT):
        shape = shapes[is_pending.argmax()]
        if _SEASON.fullmatch(text := shape.decode("ascii", "replace")):  # Its form depends on its digits.
            return None
        is_selected = is_pending if has_one_shape else shapes == shape
        read_field = partial(_read_digits, digits if has_one_shape else digits[is_selected])
        parsed = _parse_fields(text, read_field)
        if not parsed or (result and result.form != parsed.form) or np.isnan(reduce(np.fmax, parsed.seconds)).any():
            return None
        if has_one_shape:
            return parsed
        result = result or ParsedDates(parsed.form, tuple(np.empty((len(parsed.seconds), len(cells)))))
        for target, seconds in zip(result.seconds, parsed.seconds, strict=True):
            target[is_selected] = seconds
        is_pending &= ~is_selected
        if not is_pending.any():
            return result
    return None


def _read_digits(digits: NDArray[np.uint8], start: int, stop: int) -> np.ndarray:
    values: np.ndarray = digits[:, start].astype(np.int32 if stop - start < 5 else np.int64)
    for offset in range(start + 1, stop):
        values *= 10
        values += digits[:, offset]
    return values


def _parse_fields(text: str, read_field: _FieldReader) -> ParsedDates | None:
    """Locate the fields in `text`, and evaluate them with `read_field`."""
    if not (match := next(filter(None, (pattern.fullmatch(text) for pattern in _PATTERNS)), None)):
        return None
    groups = {name: group for name, group in match.groupdict().items() if group}
    fields = {name: read_field(*match.span(name)) for name, group in groups.items() if group.isdigit()}
    time = _compute_time(groups, fields) if "hour" in groups else 0
    if "year" not in groups and "mark" not in groups:
        return ParsedDates(TIME if "second" in groups or "half" in groups else SHORT_TIME, (time, time))

    def compute_seconds(year: str, month: str, day: str) -> _Numeric:
        year_length = 2 if "number" in groups else len(groups[year])
        month_number = fields.get(month, _MONTH_NUMBERS.get(groups[month].lower(), 0))
        full_year = (fields[year] + 2000 * (year_length == 2)) * (year_length > 1)
        return _compute_midnights(full_year, month_number, fields.get(day, 1)) + time

    is_short = len(groups.get("three") or groups["year"]) < 4
    form = MONTH_AND_NUMBER if "number" in groups else SHORT_DATE if is_short else DATE
    if "mark" not in groups:
        return ParsedDates(form, (compute_seconds("year", "month", "day"),) * 3)
    dmy, ymd = compute_seconds("three", "two", "one"), compute_seconds("one", "two", "three")
    if groups["mark"] == ".":  # Where dates have points, the month never comes first.
        return ParsedDates(form, (dmy, dmy * np.nan, ymd) if is_short else (dmy,) * 3)
    return ParsedDates(form, (dmy, compute_seconds("three", "one", "two"), ymd))


def _compute_time(groups: dict[str, str], fields: dict[str, _Numeric]) -> _Numeric:
    """Return the seconds since midnight UTC, or NaN if the minute or the second is above 59."""
    hour, minute, second = fields["hour"], fields["minute"], fields.get("second", 0)
    if "half" in groups:
        hour = hour % 12 + 12 * (groups["half"].lower() == "pm")
    seconds = _mask_invalid(hour * 3600 + minute * 60 + second, (minute < 60) & (second < 60))
    if "fraction" in groups:
        seconds += fields["fraction"] / 10 ** len(groups["fraction"])
    if "zone_sign" in groups:
        seconds -= int(groups["zone_sign"] + "1") * (fields["zone_hour"] * 3600 + fields.get("zone_minute", 0) * 60)
    return -seconds if "sign" in groups else seconds


def split_months(seconds: FloatArray) -> tuple[NDArray[np.int64], FloatArray]:
    """Return each date's month, counted from January of year 0, and its seconds within that month."""
    months = _get_month_starts().searchsorted(np.nan_to_num(seconds) / SECONDS_PER_DAY, side="right") - 1
    return months, seconds - _get_month_starts()[months] * SECONDS_PER_DAY


def shift_to_century(seconds: FloatArray, first_year: int) -> FloatArray:
    """Move each date by whole centuries into the 100 years from `first_year`. A lost 29 February becomes NaN."""
    months, offsets = split_months(seconds)
    years = first_year + (months // 12 - first_year) % 100
    return np.asarray(
        _compute_midnights(years, months % 12 + 1, offsets // SECONDS_PER_DAY + 1) + offsets % SECONDS_PER_DAY
    )


def convert_years_to_days(seconds: FloatArray) -> FloatArray:
    """Reinterpret dates parsed from Mar-29 as days of the leap year 2000; NaN where the month has no such day."""
    months, offsets = split_months(seconds)
    return np.asarray(_compute_midnights(np.full(len(months), 2000), months % 12 + 1, months // 12 % 100) + offsets)


def convert_seasons_to_months(seconds: FloatArray) -> FloatArray:
    """Reinterpret dates parsed from 2009-10 as months; NaN where there is no such month."""
    years = split_months(seconds)[0] // 12
    return np.where(np.isnan(seconds), np.nan, _compute_midnights(years, (years + 1) % 100, 1))


def convert_numbers_to_dates(values: FloatArray, *, allow_serial: bool) -> FloatArray | None:
    """Return seconds since 1970 if all `values` are spreadsheet serial days, or all have the format 20250304."""
    minimum, maximum = np.fmin.reduce(values), np.fmax.reduce(values)
    if allow_serial and 20_000 < minimum <= maximum < 60_000:
        return (values - _SERIAL_1970) * SECONDS_PER_DAY
    if not 18_000_000 < minimum <= maximum < 22_000_000:
        return None
    digits = np.nan_to_num(values).astype(np.int64)
    seconds = np.where(
        digits == values, _compute_midnights(digits // 10_000, digits // 100 % 100, digits % 100), np.nan
    )
    return seconds if np.array_equal(np.isnan(seconds), np.isnan(values)) else None


def _compute_midnights(year: _Numeric, month: _Numeric, day: _Numeric) -> _Numeric:
    """Return the seconds since 1970, or NaN where there is no such day."""
    starts = _get_month_starts()
    is_month = (year > 0) & (year < 10_000) & (month >= 1) & (month <= 12)
    index = (year * 12 + month - 1) * is_month
    days = starts[index] + (day - 1)
    return _mask_invalid(days * SECONDS_PER_DAY, is_month & (day >= 1) & (days < starts[index + 1]))


def _mask_invalid(values: _Numeric, is_valid: _Numeric) -> _Numeric:
    if isinstance(is_valid, np.ndarray):
        return np.where(is_valid, values, np.nan)
    return float(values) if is_valid else math.nan  # np.where is slow for scalars


@cache
def _get_month_starts() -> FloatArray:
    """Return the first day of each month of the years 0 to 9999, in days since 1970."""
    return np.arange("0000-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.float64)
