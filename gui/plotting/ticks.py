"""Tick values and labels for axes."""

import math
from fractions import Fraction
from functools import lru_cache

from engine.numerals import format_number
from gui.widgets.numbers import format_compact, get_float_step

type Ticks = list[tuple[float, str]]


@lru_cache(maxsize=64)
def compute_ticks(interval: tuple[float, float], max_count: float) -> Ticks:
    """Return at most about `max_count` round values in `interval`, each with its label. Do not modify the list."""
    low, high = interval
    step = get_float_step((high - low) / max(max_count, 1))
    if not (0 < high - low <= 2 * step * max(max_count, 1) and max(abs(low), abs(high)) < 1e14 * step):
        return []
    return [_create_tick(index, step) for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


@lru_cache(maxsize=512)
def _create_tick(index: int, step: float) -> tuple[float, str]:
    value = float(index * Fraction(repr(step)))
    return value, min(format_number(value, 15), format_compact(value, 15), key=len)
