"""Parses one cell under every number and date convention. Its column determines which one applies."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from .dates import parse_date

# The lexical forms of a cell. The form of a currency amount is its currency sign, and that of 2025年 is 年. `dates.py`
# defines the forms of dates and times.
MISSING, TEXT, NUMBER, PERCENT = "missing", "text", "number", "%"


class ParsedCell(NamedTuple):
    """The value of a cell under each convention, or NaN where that convention rejects it.

    The conventions are the decimal point and comma for numbers, and the field orders dmy, mdy and ymd for dates. Dates
    are in seconds since `EPOCH`, and times in seconds since midnight.
    """

    form: str
    point_or_dmy: float = math.nan
    comma_or_mdy: float = math.nan
    ymd: float = math.nan

    @property
    def has_value(self) -> bool:
        return self.form not in (MISSING, TEXT)


def build_number_pattern(decimal_mark: str, group_marks: str) -> str:
    """Return a regex for digits with `decimal_mark`, either ungrouped or in Western or Indian groups."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{group_marks}]\d{{3}})+|[1-9]\d?(?:[{group_marks}]\d\d)+[{group_marks}]\d{{3}}"
    if decimal_mark == ",":  # "760," and ",5" are more likely fragments of a row than numbers.
        return rf"(?:(?:\d+|{grouped})(?:,\d+)?)"
    return rf"(?:(?:\d+|{grouped})(?:\.\d*)?|\.\d+)"


_MAX_CELL_LENGTH = 400
_SIMPLE_NUMBER = re.compile(r"-?\d{1,99}(\.(?:\d\d?|\d{4,99}))?", re.ASCII)  # fast path for the most common cells
_CHARACTER_REPLACEMENTS = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "‐": "-", "’": "'", "。": "."} | dict.fromkeys("\0\u200b\u200e\ufeff")
)
_MISSING_VALUE = re.compile(
    r"|-+|[?./*]|\.\.\.?|[+-]?(nan|inf|infinity|∞)|n/?a|n\.a\.|<na>|nat|null|none|nil|missing|#[a-z/0]+[!?]|#n/a|#+|无|缺失",
    re.IGNORECASE,
)
_CURRENCY = (
    r"(?:[A-Z]{1,2})?\$|[€£¥₹₩₽₺₪฿₫₴₱₦]|[万亿美]?元|kr\.?|zł|Kč|Ft|lei|Rs\.?|руб\.?"
    r"|USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|NZD|HKD|SGD|INR|KRW|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
)
_ACCOUNTING_ZERO = re.compile(rf"({_CURRENCY}) *-+|-+ *({_CURRENCY})")  # 0 in Excel's accounting format
_AMOUNT = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(]?)(?P<digits>[\d.,](?:[\d.,' ]*[\d.,])?)"
    rf"(?:[eED](?P<exponent>[+-]?\d{{1,4}}))?(?P<end>[-)]?) ?(?P<after>%|年|{_CURRENCY})?",
    re.ASCII,
)
_POINT_NUMBER = re.compile(build_number_pattern(".", ", '"))
_COMMA_NUMBER = re.compile(build_number_pattern(",", ". '"))
_TO_FLOAT_SYNTAX = str.maketrans("", "", ", '"), str.maketrans(",", ".", ". '")


@lru_cache(maxsize=1 << 15)  # Holds all cells of a file's head, which layout inference parses repeatedly.
def parse_cell(text: str) -> ParsedCell:
    if match := _SIMPLE_NUMBER.fullmatch(text):
        return ParsedCell(NUMBER, value := float(text), math.nan if match[1] else value)
    if len(text) > _MAX_CELL_LENGTH:
        return ParsedCell(TEXT)
    if not text.isascii() or "\0" in text:
        # NFKC normalization would convert "2²" to 22.
        if any(unicodedata.category(character) == "No" for character in text):
            return ParsedCell(TEXT)
        text = unicodedata.normalize("NFKC", text).translate(_CHARACTER_REPLACEMENTS)
    text = text.strip().removeprefix("'")
    if text.startswith('="'):  # Exporters use ="…" to prevent Excel from reformatting a cell.
        text = text[1:].strip('"')
    if _MISSING_VALUE.fullmatch(text):
        return ParsedCell(MISSING)
    if zero := _ACCOUNTING_ZERO.fullmatch(text):
        return ParsedCell(zero[1] or zero[2], 0.0, 0.0)
    if amount := _parse_amount(text):
        return amount
    return ParsedCell(parsed.form, *map(float, parsed.seconds)) if (parsed := parse_date(text)) else ParsedCell(TEXT)


def _parse_amount(text: str) -> ParsedCell | None:
    is_parenthesized = text[0] == "(" and text[-1] == ")"
    match = _AMOUNT.fullmatch(text[1:-1] if is_parenthesized else text)
    if not match or (match["before"] and match["after"]):
        return None
    # In accounting notation, (5) and 5- denote -5.
    signs = "()" * is_parenthesized + match["sign"] + match["inner"] + match["end"]
    if signs not in ("", "+", "-", "()"):
        return None
    form, digits = match["before"] or match["after"] or NUMBER, match["digits"]
    exponent = int(match["exponent"] or 0) - 2 * (form == PERCENT)
    sign = "" if signs in ("", "+") else "-"
    point_value, comma_value = (
        float(f"{sign}{digits.translate(translation)}e{exponent}") if pattern.fullmatch(digits) else math.nan
        for pattern, translation in zip((_POINT_NUMBER, _COMMA_NUMBER), _TO_FLOAT_SYNTAX, strict=True)
    )
    if math.isinf(point_value) or math.isinf(comma_value):
        return ParsedCell(MISSING)
    if math.isnan(point_value) and math.isnan(comma_value):
        return None
    if match["exponent"] and ("." in digits) != ("," in digits):  # A mantissa has no thousands separator.
        return ParsedCell(form, point_value) if "." in digits else ParsedCell(form, math.nan, comma_value)
    if match["before"] in ("$", "£", "¥") and "," in digits and not math.isnan(point_value):
        return ParsedCell(form, point_value)
    return ParsedCell(form, point_value, comma_value)
