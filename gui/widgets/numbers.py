"""Rounding of dragged values, and compact number formats."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

from engine.geometry import axis_ranges
from engine.numerals import Number, format_number, format_power_of_ten

_SCIENTIFIC_THRESHOLD = 10**6


def get_float_step(min_step: float) -> float:
    """Return `axis_ranges.round_step` as a float, or 1 if `min_step` is near the limits of the float range."""
    return float(axis_ranges.choose_round_step(min_step)) if 1e-305 < min_step < 1e305 else 1.0


def round_to_resolution(value: float, resolution: float) -> Fraction | float:
    """Round `value` to a short decimal, given that differences below `resolution` are not visible."""
    step = get_float_step(resolution)
    if not abs(value) < 1e15 * step:
        return float(value)
    return round(value / step) * Fraction(repr(step))


@lru_cache(maxsize=512, typed=True)
def format_compact(value: Number | None, digits: int = 4, *, fractions: bool = True) -> str:
    """Format as a normal number, but in scientific notation from 10⁶ on, to keep sums of squares short."""
    if value is None or not _SCIENTIFIC_THRESHOLD <= max(value, -value) < 1e12:
        return format_number(value, digits, allow_fractions=fractions)
    mantissa, exponent = f"{float(value):.{digits - 1}e}".split("e")
    return f"{format_number(float(mantissa), digits)}×{format_power_of_ten(int(exponent))}"


def can_use_fractions(values: Iterable[Number | None]) -> bool:
    """Return whether no value needs a decimal point. A mix of fractions and decimals is hard to compare."""
    return not any("." in format_compact(value) for value in values)


def format_compact_group(values: Sequence[Number | None], digits: int = 4) -> list[str]:
    fractions = can_use_fractions(values)
    return [format_compact(value, digits, fractions=fractions) for value in values]
