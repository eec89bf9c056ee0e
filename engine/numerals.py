"""Parsing and formatting of single numbers."""

import math
import re
import unicodedata
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import SupportsFloat, cast

from .errors import LimitExceededError, NablabError, ParseError, UndefinedValueError
from .messages import Message

Number = Fraction | float | int

MINUS = "−"
UNDEFINED_TEXT = "—"
MAX_EXPONENT = 1000
_MAX_LENGTH = 2 * MAX_EXPONENT + 100
_MAX_FRACTION_DIGIT_COUNT = 5  # Numerator and denominator combined.
_SCIENTIFIC_THRESHOLD = 10**12
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_ASCII_EQUIVALENTS = str.maketrans({MINUS: "-", "–": "-", "⁄": "/", "。": "."})
_DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,9})?"
_SHORT_DECIMAL = re.compile(r"(-?[0-9]{1,30})(?:\.([0-9]{0,30}))?")
_NUMBER = re.compile(rf"({_DECIMAL})(?:\s*/\s*({_DECIMAL}))?")
# "1½" and "2²" would normalise to 11/2 and 22.
_SCRIPT_OR_MIXED_NUMBER = re.compile(r"\d[¼-¾⅐-⅞]|[¼-¾⅐-⅞]\d|[⁰¹²³⁴-⁹₀-₉]")


def parse_number(text: str) -> Fraction:
    """Parse an integer, a decimal or a fraction exactly. Full-width and typographic characters are accepted."""
    if short_match := _SHORT_DECIMAL.fullmatch(text):  # Fast path for large pastes.
        decimals = short_match[2] or ""
        return Fraction(int(short_match[1] + decimals), 10 ** len(decimals))
    if len(text) > _MAX_LENGTH:
        raise LimitExceededError(Message("numerals.too-large", limit=MAX_EXPONENT))
    normalized = re.sub(r"^([+-])\s+", r"\1", unicodedata.normalize("NFKC", text).translate(_ASCII_EQUIVALENTS).strip())
    match = None if _SCRIPT_OR_MIXED_NUMBER.search(text) else _NUMBER.fullmatch(normalized)
    if not match:
        raise ParseError(Message("numerals.not-a-number", text=text) if normalized else Message("numerals.empty"))
    numerator, denominator = Decimal(match[1]), Decimal(match[2] or 1)
    if max(abs(numerator.adjusted()), abs(denominator.adjusted())) > MAX_EXPONENT:
        raise LimitExceededError(Message("numerals.too-large", limit=MAX_EXPONENT))
    if not denominator:
        raise UndefinedValueError(Message("numerals.zero-denominator", text=text))
    return Fraction(numerator) / Fraction(denominator)


@lru_cache(maxsize=4096)
def try_parse_number(text: str) -> Fraction | Message:
    """Return the value of `text`, or the error message if it is not a valid number."""
    try:
        return parse_number(text)
    except NablabError as error:
        return error.message


def to_float(value: SupportsFloat) -> float:
    """Return the float nearest to `value`, or an infinity on overflow."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if cast("Number", value) > 0 else -math.inf


def format_number(value: Number | None, digits: int = 5, *, allow_fractions: bool = True) -> str:
    """Format `value` for display: 3/2, 0.125, 71,270, 1.2×10⁻⁹, with a Unicode minus and never `nan` or `inf`.

    With `allow_fractions`, a short exact fraction is shown as a fraction. Other values are rounded to `digits`
    significant digits, but never within the integer part.
    """
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return UNDEFINED_TEXT
    sign, magnitude = (MINUS, -value) if value < 0 else ("", value + 0)
    if allow_fractions and isinstance(magnitude, Fraction) and _is_simple_fraction(magnitude):
        return f"{sign}{magnitude}"
    rounded = _round_significant(magnitude, digits)
    if rounded and not Decimal("1e-4") <= rounded < _SCIENTIFIC_THRESHOLD:
        mantissa, exponent = f"{rounded:e}".split("e")
        return f"{sign}{mantissa}×{format_power_of_ten(int(exponent))}"
    if rounded >= 10 ** (digits - 1):
        rounded = Decimal(round(magnitude))
    return sign + (f"{rounded:,f}" if rounded >= 10_000 else f"{rounded:f}")


def format_power_of_ten(exponent: int) -> str:
    return f"10{str(exponent).translate(_SUPERSCRIPT)}"


def serialize_number(value: Number) -> str:
    """Return text that `parse_number` converts back to `value`: a decimal if that is exact, otherwise a fraction."""
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    exact = Fraction(value)
    max_digit_count = exact.numerator.bit_length() + exact.denominator.bit_length()
    decimal = _round_significant(exact, max_digit_count)
    if decimal == exact:
        return f"{decimal:f}" if -7 < decimal.adjusted() < 21 else f"{decimal:e}".replace("e+", "e")
    return f"{Decimal(exact.numerator):f}/{Decimal(exact.denominator):f}"


def increment_number_text(text: str, step_count: int, *, is_fine: bool = False) -> str:
    """Add `step_count` units in the last decimal place of `text`. With `is_fine`, the unit is at most 0.1."""
    value = parse_number(text)
    decimals = re.fullmatch(r"[^.eE/]*\.(\d{1,20})", text.strip())
    decimal_count = max(len(decimals[1]) if decimals else 0, is_fine)
    result = value + Fraction(step_count, 10**decimal_count)
    if (scaled := result * 10**decimal_count).denominator == 1 and abs(scaled) < 10**25:
        return f"{Decimal(scaled.numerator).scaleb(-decimal_count):f}"
    return str(result) if "/" in text else serialize_number(result)


def _is_simple_fraction(magnitude: Fraction) -> bool:
    if not 1 < magnitude.denominator < 100 or magnitude.numerator >= 10_000:
        return False
    typed_as_decimal = 100 % magnitude.denominator == 0 and (magnitude.denominator > 4 or magnitude.numerator > 20)
    return not typed_as_decimal and len(str(magnitude)) - 1 <= _MAX_FRACTION_DIGIT_COUNT


def _round_significant(magnitude: Number, digits: int) -> Decimal:
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN)
    numerator, denominator = (magnitude if isinstance(magnitude, float) else Fraction(magnitude)).as_integer_ratio()
    return context.divide(Decimal(int(numerator)), Decimal(int(denominator))).normalize(context)
