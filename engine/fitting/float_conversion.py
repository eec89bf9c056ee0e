"""Conversion of exact numbers of any magnitude to floats, without overflow exceptions."""

import math
from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from ..numerals import Number, to_float

type FloatArray = NDArray[np.floating]
type IndexArray = NDArray[np.int64]
EPSILON = float(np.finfo(float).eps)
MAX_CELL_MAGNITUDE = 1e300
_MAX_INTEGER_MAGNITUDE = int(MAX_CELL_MAGNITUDE)


def to_floats(values: Iterable[Number]) -> FloatArray:
    return np.array([to_float(value) for value in values], dtype=float)


def exceeds_max_magnitude(value: Fraction) -> bool:
    """Compares integers, since comparing a fraction with a float this large is slow."""
    return abs(value.numerator) > value.denominator * _MAX_INTEGER_MAGNITUDE


def divide_to_float(numerator: int, denominator: int) -> float:
    """Unlike `Fraction`, this computes no GCD. `denominator` must be positive."""
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def get_magnitude(value: Number) -> Number:
    return -value if value < 0 else value


def compute_sqrt(value: Number) -> float:
    """Return √`value`, even if `value` itself is outside the range of floats."""
    return math.sqrt(value) if isinstance(value, float) else compute_sqrt_of_ratio(*value.as_integer_ratio())


def compute_sqrt_of_ratio(numerator: int, denominator: int) -> float:
    half_exponent = (numerator.bit_length() - denominator.bit_length()) // 2
    scaled = (
        numerator / (denominator << 2 * half_exponent)
        if half_exponent > 0
        else (numerator << -2 * half_exponent) / denominator
    )
    return math.ldexp(math.sqrt(scaled), half_exponent) if half_exponent < 1023 else math.inf


def count_decimal_places(values: FloatArray) -> int | None:
    """Return the fewest decimal places that round-trip `values`, or None if they need more than 15 digits."""
    max_magnitude = float(np.abs(values).max())
    for decimal_count in range(23):
        if max_magnitude * 10**decimal_count >= 1e15:
            break
        if (np.rint(values * 10.0**decimal_count) / 10.0**decimal_count == values).all():
            return decimal_count
    return None


def compute_column_norms(matrix: FloatArray) -> FloatArray:
    """Return the Euclidean norm of each column, without overflow in the squares."""
    return np.asarray(np.hypot.reduce(matrix, axis=0, initial=0.0))
