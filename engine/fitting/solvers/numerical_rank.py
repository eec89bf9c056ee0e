"""The numerical rank of an R factor."""

from typing import NamedTuple

import numpy as np

from ..basis import Basis
from ..float_conversion import EPSILON, FloatArray, compute_column_norms

_MIN_ROUNDING_COUNT = 32  # A dependent column may accumulate this many rounding errors, even with few rows.


class EchelonForm(NamedTuple):
    """An R factor without the directions below rounding error: one row per independent column."""

    independent_columns: tuple[int, ...]
    rows: FloatArray
    inverse: FloatArray  # Of the independent columns.
    residual_norm: float

    @property
    def r_factor(self) -> FloatArray:
        """A new array: `rows`, followed by a row for the residual."""
        r_factor = np.zeros(np.add(self.rows.shape, (1, 0)))
        r_factor[:-1], r_factor[-1, -1] = self.rows, self.residual_norm
        return r_factor


def reduce_to_echelon_form(basis: Basis, r_factor: FloatArray, row_count: int) -> EchelonForm:
    """A column is dependent if the preceding ones span it to within rounding error. The test is scale-invariant."""
    parameter_count = basis.spec.parameter_count
    errors = estimate_column_errors(basis, r_factor, row_count)
    if len(r_factor) >= parameter_count and (np.abs(r_factor.diagonal()[:parameter_count]) > errors).all():
        rows = r_factor[:parameter_count] * np.sign(r_factor.diagonal()[:parameter_count, None])
        inverse = np.linalg.inv(rows[:, :parameter_count])
        if (compute_column_norms(inverse * errors[:, None]) < 1).all():
            return EchelonForm(
                tuple(range(parameter_count)),
                rows,
                inverse,
                float(compute_column_norms(r_factor[parameter_count:, parameter_count])),
            )

    rows, independent = r_factor.copy(), list[int]()
    inverse = np.zeros((min(len(rows), parameter_count),) * 2)
    for column in range(parameter_count):
        rank = len(independent)
        combination = inverse[:rank, :rank] @ rows[:rank, column]
        remainder_norm = float(compute_column_norms(rows[rank:, column]))
        if remainder_norm <= np.hypot(compute_column_norms(combination * errors[independent]), errors[column]):
            rows[rank:, column] = 0
            continue
        _apply_householder_reflection(rows[rank : column + 1, column:], remainder_norm)
        inverse[:rank, rank], inverse[rank, rank] = -combination / remainder_norm, 1 / remainder_norm
        independent.append(column)
    rank = len(independent)
    return EchelonForm(
        tuple(independent),
        rows[:rank],
        inverse[:rank, :rank],
        float(compute_column_norms(rows[rank:, parameter_count])),
    )


def get_householder_block_length(parameter_count: int) -> int:

    return max(2048, 16 * parameter_count)


def estimate_column_errors(basis: Basis, r_factor: FloatArray, row_count: int) -> FloatArray:
    """Return a bound on the error of each column of Z, given the `r_factor` of `row_count` rows."""
    column_norms = compute_column_norms(r_factor[:, :-1])
    # The rounding errors in a sum of equal terms, as from a 0/1 column, have one sign and do not cancel.
    block_length = get_householder_block_length(basis.spec.parameter_count)
    term_count = min(row_count, block_length) + row_count // block_length
    errors = max(_MIN_ROUNDING_COUNT, term_count / 2) * column_norms
    if basis.spec.intercept:
        # A value's parsing error is relative to its magnitude, and centring does not reduce it.
        offsets = [abs(normalization.centre) / normalization.scale for normalization in basis.normalizations]
        for column, (feature, power) in enumerate(basis.spec.terms[1:], 1) if any(offsets) else ():
            errors[column] += power * offsets[feature] * column_norms[column - 1 if power > 1 else 0]
    return EPSILON * errors


def _apply_householder_reflection(block: FloatArray, norm: float) -> None:
    """Reflect `block` in place so that its first column becomes (`norm`, 0, …, 0)."""
    normal = block[:, 0] / norm
    sign = 1.0 if normal[0] >= 0 else -1.0
    normal[0] += sign
    block -= np.outer(normal, normal @ block / abs(normal[0]))
    block[0] *= -sign
    block[1:, 0] = 0
