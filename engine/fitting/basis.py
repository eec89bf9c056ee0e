"""The model in normalized variables u = (x − centre) / scale, which minimize floating-point error.

The powers of u, the columns of Z, span the same space as those of X. Their coefficients are called φ.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from .design import DesignSpec
from .float_conversion import FloatArray, count_decimal_places

# A linear model needs no scaling within this range, which saves a pass over the data.
_UNSCALED_RANGE = (2.0**-60, 2.0**60)
_BLOCK_CELL_COUNT = 50_000
# Above this row count OpenBLAS uses threads for every dot product, which stalls on a busy machine.
_MAX_BLOCK_LENGTH = 10_000
_LARGE_OFFSET_RATIO = 8  # If |centre| / deviation exceeds this, the offset costs significant digits.


class Normalization(NamedTuple):
    """u = (x − centre) / scale for one column. `decimal_factor` is a power of ten that makes x an integer."""

    centre: float = 0.0
    scale: float = 1.0
    decimal_factor: float | None = None

    @property
    def exact_centre(self) -> Fraction:
        return Fraction(repr(self.centre)) if self.decimal_factor else Fraction(self.centre)

    @property
    def centre_error(self) -> float:
        """The rounding error of `centre`."""
        return float(Fraction(self.centre) - self.exact_centre)

    def normalize_values(self, values: FloatArray, out: FloatArray) -> FloatArray:
        if self.decimal_factor:
            # The float for 1000000.001 has an error of 1e-10, which centring would keep. Its decimal digits are exact.
            np.rint(np.multiply(values, self.decimal_factor, out=out), out=out)
            decimal_values = out / self.decimal_factor
            out -= round(self.centre * self.decimal_factor)
            out *= 1 / self.decimal_factor
            if (decimal_values != values).any():
                out += values - decimal_values
        elif self.centre:
            np.subtract(values, self.centre, out=out)
        else:
            out[:] = values
        if self.scale != 1:
            out *= 1 / self.scale
        return out


_IDENTITY = Normalization()


@dataclass(frozen=True)
class Basis:
    spec: DesignSpec
    normalizations: tuple[Normalization, ...]

    def fill_design_block(self, features: Sequence[FloatArray], block: FloatArray) -> None:
        """Write Zᵀ for `features` into the first rows of `block`."""
        degree, row = self.spec.degree, int(self.spec.intercept)
        if row:
            block[0] = 1
        for values, normalization in zip(features, self.normalizations, strict=True) if degree else ():
            normalization.normalize_values(values, block[row])
            for power in range(1, degree):
                np.multiply(block[row + power - 1], block[row], out=block[row + power])
            row += degree

    def build_design_matrix(self, features: Sequence[FloatArray], row_count: int) -> FloatArray:
        """Return Z for `features`."""
        block = np.empty((self.spec.parameter_count, row_count))
        self.fill_design_block(features, block)
        return block.T

    @property
    def block_length(self) -> int:
        """The number of rows that fit in the CPU cache together."""
        return min(max(_BLOCK_CELL_COUNT // (self.spec.parameter_count + 2), 4096), _MAX_BLOCK_LENGTH)

    @np.errstate(all="ignore")
    def evaluate_polynomial(
        self, phi: FloatArray, features: Sequence[FloatArray], row_count: int, addend: FloatArray | None = None
    ) -> FloatArray:
        """Return Zφ + `addend` for `features`."""
        result, step = np.empty(row_count), _BLOCK_CELL_COUNT // 3
        constant, degree = phi[0] if self.spec.intercept else 0.0, self.spec.degree
        polynomials = phi[int(self.spec.intercept) :].reshape(len(features), degree).tolist()
        buffer = np.empty((2, min(step, row_count)))
        for start in range(0, row_count, step):
            rows = slice(start, start + step)
            total, (u, term) = result[rows], buffer[:, : row_count - start]
            np.add(0.0 if addend is None else addend[rows], constant, out=total)
            for values, normalization, polynomial in (
                zip(features, self.normalizations, polynomials, strict=True) if degree else ()
            ):
                variable = (
                    values[rows] if normalization == _IDENTITY else normalization.normalize_values(values[rows], u)
                )
                np.multiply(variable, polynomial[-1], out=term)
                for coefficient in polynomial[-2::-1]:
                    term += coefficient
                    term *= variable
                total += term
        return result

    def to_theta(self, phi: Sequence[Fraction]) -> list[Fraction]:
        affine_maps = [
            (-norm.exact_centre / Fraction(norm.scale), 1 / Fraction(norm.scale)) for norm in self.normalizations
        ]
        return self._substitute_variables(phi, affine_maps)

    def to_phi(self, theta: Sequence[Fraction]) -> list[Fraction]:
        affine_maps = [(norm.exact_centre, Fraction(norm.scale)) for norm in self.normalizations]
        return self._substitute_variables(theta, affine_maps)

    def to_powers(self, columns: FloatArray, *, inverse: bool = False) -> FloatArray:
        """Return `columns` · U, or `columns` · U⁻¹, where X = ZU. U is not formed, since it can be very large."""
        result = np.zeros_like(columns)
        for column, (feature, power) in enumerate(self.spec.terms):
            centre, scale = np.array(self.normalizations[feature][:2] if power else (0.0, 1.0))
            offset, slope = (-centre / scale, 1 / scale) if inverse else (centre, scale)
            for lower in range(0 if self.spec.intercept else power, power + 1):
                weight = math.comb(power, lower) * offset ** (power - lower) * slope**lower
                result[:, column] += weight * columns[:, column - power + lower if lower else 0]
        return result

    def _substitute_variables(
        self, coefficients: Sequence[Fraction], affine_maps: list[tuple[Fraction, Fraction]]
    ) -> list[Fraction]:
        """Return the exact coefficients after substituting offset + slope·t for each feature's variable."""
        degree, intercept_count = self.spec.degree, int(self.spec.intercept)
        result = list(coefficients[:intercept_count])
        for feature, (offset, slope) in enumerate(affine_maps):
            polynomial = [Fraction(0), *coefficients[intercept_count + feature * degree :][:degree]]
            for start in range(degree if offset else 0):
                for power in range(degree - 1, start - 1, -1):
                    polynomial[power] += offset * polynomial[power + 1]
            if intercept_count:
                result[0] += polynomial[0]
            result += [value if slope == 1 else value * slope**power for power, value in enumerate(polynomial) if power]
        return result


def create_raw_basis(spec: DesignSpec) -> Basis:
    """Return the basis in which Z = X."""
    return Basis(spec, (_IDENTITY,) * len(spec.features))


def choose_basis(spec: DesignSpec, features: Sequence[FloatArray]) -> Basis:
    """Choose a basis for `features`. It is centred only with an intercept; otherwise that would change the model."""
    return Basis(
        spec, tuple(choose_normalization(x, centred=spec.intercept, force_scaling=spec.degree > 1) for x in features)
    )


def choose_normalization(values: FloatArray, *, centred: bool, force_scaling: bool = False) -> Normalization:
    """The centre is 0 or one of `values`, so that a constant column becomes exactly 0. The scale is a power of 2."""
    if not len(values):
        return _IDENTITY
    subsample = np.sort(values[:: len(values) // 128 + 1])
    low, median, high = subsample[[0, len(subsample) // 2, -1]].tolist()
    centre = median if centred and _LARGE_OFFSET_RATIO * abs(median) > high - low else 0.0
    max_deviation = max(high - centre, centre - low)
    is_unscaled = not max_deviation or (not force_scaling and _UNSCALED_RANGE[0] < max_deviation < _UNSCALED_RANGE[1])
    decimal_count = count_decimal_places(subsample) if abs(centre) > _LARGE_OFFSET_RATIO * max_deviation > 0 else None
    return Normalization(
        centre,
        1.0 if is_unscaled else 2.0 ** max(math.frexp(max_deviation)[1], -1000),
        10.0**decimal_count if decimal_count else None,
    )
