"""Zᵀr on the decimal values of the cells, with about six digits more precision than floats.

Each number is split into a high part, on a grid coarse enough for BLAS to multiply and sum without rounding, and a low
part, whose rounding error is negligible.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..basis import Basis, Normalization
from ..design import DesignSpec
from ..float_conversion import FloatArray, count_decimal_places
from ..samples import SampleBatch

BLOCK_LENGTH = 8192
_HIGH_BIT_COUNT = 20  # Two high parts and the carries of a block's sum fit in a 53-bit mantissa.
_MAX_DECIMAL_PLACES = 13  # A high part times this power of ten is still exact.
_MAX_EXACT_INTEGER = 1e15
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # All that are exact as floats.


class _SplitArray(NamedTuple):
    high: FloatArray
    low: FloatArray
    size: float  # A power of 2 above every magnitude.


def compute_residual_moments(
    basis: Basis, y_normalization: Normalization, phi: FloatArray, parts: Iterable[SampleBatch]
) -> FloatArray:
    """Return ZᵀW(y − Zφ) for the normalized y. No batch in `parts` may be longer than `BLOCK_LENGTH`."""
    sums, columns = [], list[_ColumnSplitter]()
    for features, y, weights in (part for part in parts if len(part.y)):
        columns = columns or list(
            map(_ColumnSplitter, (*basis.normalizations, y_normalization), (*features, y), strict=True)
        )
        high, low, sizes = _split_design_matrix(basis.spec, columns, features, len(y))
        # Each column has its own grid, so the products are rounded to a common one.
        phi_high, phi_low = (part / sizes for part in _split_array(phi * sizes)[:2])
        target = columns[-1].normalize_values(y)
        leading, trailing = target.high - phi_high @ high, target.low - phi_low @ high - phi @ low
        residual = leading + trailing if weights is None else (leading + trailing) * weights
        residual_high = _round_to_grid(residual)[0]
        residual_low = (leading - residual_high) + trailing if weights is None else residual - residual_high
        sums += [high @ residual_high, high @ residual_low + low @ residual]
    return np.array([math.fsum(column) for column in np.nan_to_num(sums).T.tolist()])


class _ColumnSplitter:
    """Recovers a column's decimal values. `first_values` determine its format, and hence the fastest method."""

    def __init__(self, normalization: Normalization, first_values: FloatArray) -> None:
        decimal_count, self._normalization = count_decimal_places(subsample := first_values[:256]), normalization
        has_fixed_decimals = (
            decimal_count is not None
            and decimal_count <= _MAX_DECIMAL_PLACES
            and abs(normalization.centre) * 10**decimal_count < _MAX_EXACT_INTEGER
        )
        self._power = 10.0 ** (decimal_count or 0) if has_fixed_decimals else None
        self._has_full_precision = (
            decimal_count is None and np.count_nonzero(_compute_parsing_errors(subsample)) < len(subsample) / 4
        )
        if self._power:
            self._centre = round(normalization.exact_centre * int(self._power))
            self._centre_error = float(Fraction(self._centre, int(self._power)) - normalization.exact_centre)

    def normalize_values(self, values: FloatArray) -> _SplitArray:
        """Return (x − centre) / scale."""
        scale, parts = self._normalization.scale, self._split_fixed_decimals(values) or self._split_entrywise(values)
        return parts if scale == 1 else _SplitArray(parts.high / scale, parts.low / scale, parts.size / scale)

    def _split_fixed_decimals(self, values: FloatArray) -> _SplitArray | None:
        if not (power := self._power):
            return None
        digits = values * power
        np.rint(digits, out=digits)
        high, size = _round_to_grid(values - self._normalization.centre if self._normalization.centre else values)
        if size * power + abs(self._centre) > _MAX_EXACT_INTEGER or (digits / power != values).any():
            return None
        if self._centre:
            digits -= self._centre
        digits -= high * power
        digits /= power
        if self._centre_error:
            digits += self._centre_error
        return _SplitArray(high, digits, size)

    def _split_entrywise(self, values: FloatArray) -> _SplitArray:
        centre, error = self._normalization.centre, 0.0 if self._has_full_precision else _compute_parsing_errors(values)
        if centre:
            # Knuth's two-sum gives the rounding error of the subtraction.
            difference = values - centre
            subtracted = values - difference
            error = error + (
                (values - (difference + subtracted)) + (subtracted - centre) + self._normalization.centre_error
            )
            values = difference
        return _split_array(values, error)


def _split_design_matrix(
    spec: DesignSpec, columns: list[_ColumnSplitter], features: list[FloatArray], row_count: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the high and low parts of Zᵀ, and the magnitude bound of each row."""
    (high, low), sizes = np.empty((2, spec.parameter_count, row_count)), np.empty(spec.parameter_count)
    for row, (feature, power) in enumerate(spec.terms):
        if not power:
            high[row], low[row], sizes[row] = 1, 0, 2
        elif power == 1:
            high[row], low[row], sizes[row] = u = columns[feature].normalize_values(features[feature])
        else:
            trailing = high[row - 1] * u.low + low[row - 1] * (u.high + u.low)
            high[row], low[row], sizes[row] = _split_array(high[row - 1] * u.high, trailing)
    return high, low, sizes


def _split_array(values: FloatArray, addend: FloatArray | float = 0.0) -> _SplitArray:
    high, size = _round_to_grid(values)
    return _SplitArray(high, (values - high) + addend, size)


def _round_to_grid(values: FloatArray) -> tuple[FloatArray, float]:
    size = float(np.ldexp(1.0, math.frexp(max(values.max(), -values.min()))[1]))
    rounding_constant = 1.5 * 2.0 ** (52 - _HIGH_BIT_COUNT) * size
    high = values + rounding_constant
    high -= rounding_constant
    return high, size


def _compute_parsing_errors(values: FloatArray) -> FloatArray:
    """Return, for each float, its decimal of at most 15 digits minus the float; 0 if there is no such decimal."""
    power = _POWERS_OF_TEN[np.clip(14 - np.floor(np.log10(np.abs(values))), 0, 22).astype(np.intp)]
    product = values * power
    digits = np.rint(product)
    # Dekker's product gives the rounding error of the multiplication.
    (a, b), (c, d) = _split_mantissa(values), _split_mantissa(power)
    product_error = ((a * c - product) + a * d + b * c) + b * d
    return np.where(digits / power == values, ((digits - product) - product_error) / power, 0.0)


def _split_mantissa(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    scaled = values * (2.0**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high
