"""The floating-point QR factorization of any number of rows, reduced to one small R factor.

An initial estimate is fitted to a subsample, and the R factor is that of [Z, y − Z·estimate]. Only a small correction
remains, so one pass over the data is as accurate as a solve with one step of iterative refinement.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ..basis import Basis, Normalization, choose_basis, choose_normalization
from ..float_conversion import FloatArray, compute_column_norms
from ..samples import SampleBatch, UneditedRows
from .gram import compute_cholesky_factor, compute_gram_matrix, is_well_conditioned
from .numerical_rank import EchelonForm, get_householder_block_length, reduce_to_echelon_form
from .refinement import BLOCK_LENGTH, compute_residual_moments

# Forming ZᵀZ amplifies errors by its condition number, so it is used only if that is near 1.
_MAX_GRAM_CONDITION = 8.0
_MAX_INFLATION = 1000.0  # Refine if a column's norm over its distance from the others' span reaches this.
_MIN_T_STATISTIC = 4.0  # Refine if |θ_j| / std_error_j is below this.
_MAX_TERM_NORM_RATIO = 1000.0  # Refine if the largest term's norm over another term's exceeds this.
_MAX_REFINEMENT_COUNT = 3
_MAX_DOWNDATE_LEVERAGE = 0.5  # Total for the removed rows, so that a downdate loses at most one bit.


@dataclass(frozen=True, eq=False)
class Factorization:
    """The last column of `r_factor` represents the normalized y minus Z·`estimate`."""

    basis: Basis
    y_normalization: Normalization
    estimate: FloatArray
    r_factor: FloatArray
    row_count: int

    @cached_property
    def echelon(self) -> EchelonForm:
        return reduce_to_echelon_form(self.basis, self.r_factor, self.row_count)


@lru_cache(maxsize=4)
@np.errstate(all="ignore")
def factorize_rows(unedited: UneditedRows) -> Factorization:
    spec = unedited.spec
    subsample = unedited.get_subsample(max(512, 24 * spec.parameter_count))
    y = choose_normalization(subsample.y, centred=spec.intercept)
    factorization = Factorization(
        choose_basis(spec, subsample.features), y, np.zeros(spec.parameter_count), np.zeros((0, 0)), unedited.count
    )
    subsample_factor = _factorize_by_householder(_iterate_blocks(factorization, [subsample]), spec.parameter_count)
    if not np.isfinite(subsample_factor).all():
        return replace(factorization, r_factor=subsample_factor)
    echelon = reduce_to_echelon_form(factorization.basis, subsample_factor, len(subsample.y))
    # For a component that is not significant in the subsample, 0 is the better estimate.
    projection = echelon.rows[:, -1]
    is_significant = np.abs(projection) * len(subsample.y) ** 0.5 > 3 * echelon.residual_norm
    factorization.estimate[list(echelon.independent_columns)] = echelon.inverse @ (projection * is_significant)

    r_factor = None
    if len(echelon.independent_columns) == spec.parameter_count > 0:
        # The subsample's R factor whitens correlated columns, provided that the subsample is representative.
        square = echelon.rows[:, :-1]
        whitening = (
            None if is_well_conditioned(square.T @ square, _MAX_GRAM_CONDITION / 2) else (echelon.inverse, square)
        )
        r_factor = _factorize_by_cholesky(
            _iterate_blocks(factorization, unedited.iterate_batches(factorization.basis.block_length)), whitening
        )
    if r_factor is None:
        r_factor = _factorize_by_householder(
            _iterate_blocks(
                factorization, unedited.iterate_batches(get_householder_block_length(spec.parameter_count))
            ),
            spec.parameter_count,
        )
    return replace(factorization, r_factor=r_factor)


@lru_cache(maxsize=4)
@np.errstate(all="ignore")
def factorize_with_refinement(unedited: UneditedRows) -> Factorization:
    """Factorize, and refine iteratively if collinearity or a coefficient near 0 costs digits."""
    factorization = factorize_rows(unedited)
    is_y_constant = not (factorization.estimate.any() or factorization.r_factor[:, -1].any())
    if is_y_constant or not np.isfinite(factorization.r_factor).all():
        return factorization
    echelon = factorization.echelon
    independent, inverse = list(echelon.independent_columns), echelon.inverse
    estimate, projection, inverse_norms = (
        factorization.estimate.copy(),
        echelon.rows[:, -1],
        compute_column_norms(inverse.T),
    )
    column_norms = compute_column_norms(echelon.rows[:, independent])
    y_offset, residual_sd = (
        factorization.y_normalization.centre / factorization.y_normalization.scale,
        echelon.residual_norm / unedited.count**0.5,
    )
    if not _needs_refinement(
        estimate[independent] + inverse @ projection, y_offset, inverse_norms, column_norms, residual_sd
    ):
        return factorization
    inflation = (inverse_norms * column_norms).max(initial=0)
    for _ in range(_MAX_REFINEMENT_COUNT):
        estimate[independent] += inverse @ projection
        projection = (
            compute_residual_moments(
                factorization.basis, factorization.y_normalization, estimate, unedited.iterate_batches(BLOCK_LENGTH)
            )[independent]
            @ inverse
        )
        # A step leaves a relative error of about inflation² × ε in its correction.
        if (inflation**2 * np.abs(inverse @ projection) <= np.abs(estimate[independent])).all():
            break
    r_factor = echelon.r_factor
    r_factor[:-1, -1] = projection
    return (
        replace(factorization, estimate=estimate, r_factor=r_factor) if np.isfinite(r_factor).all() else factorization
    )


def _needs_refinement(
    phi: FloatArray, y_offset: float, inverse_norms: FloatArray, column_norms: FloatArray, residual_sd: float
) -> bool:
    """`phi[0]` excludes `y_offset`. The standard errors are `inverse_norms` × `residual_sd`."""
    values, norms = phi.tolist(), column_norms.tolist()
    max_term_norm = max((abs(value) * norm for value, norm in zip(values, norms, strict=True)), default=0)
    values[:1] = [first + y_offset for first in values[:1]]
    return any(
        inverse_norm * norm >= _MAX_INFLATION
        or abs(value) < _MIN_T_STATISTIC * inverse_norm * residual_sd
        or _MAX_TERM_NORM_RATIO * abs(value) * norm < max_term_norm
        for value, inverse_norm, norm in zip(values, inverse_norms.tolist(), norms, strict=True)
    )


def update_factorization(factorization: Factorization, batch: SampleBatch) -> Factorization:
    """Add the rows of `batch`. A dragged row is never subtracted again, so its errors do not accumulate."""
    stack = np.vstack([factorization.r_factor, next(_iterate_blocks(factorization, [batch])).T])
    # Householder QR is accurate for the small rows only if the large rows of Z come first.
    stack = stack[np.argsort(-np.abs(stack[:, :-1]).max(axis=1, initial=0))]
    return replace(factorization, r_factor=_compute_r_factor(stack), row_count=factorization.row_count + len(batch.y))


@np.errstate(all="ignore")
def downdate_factorization(factorization: Factorization, batch: SampleBatch) -> Factorization | None:
    """Remove the rows of `batch`. Return None if their leverage is so high that subtraction would lose digits."""
    if not np.isfinite(factorization.r_factor).all() or not factorization.echelon.residual_norm:
        return None
    independent, r_factor = [*factorization.echelon.independent_columns, -1], factorization.echelon.r_factor
    coordinates = next(_iterate_blocks(factorization, [batch]))[independent].T @ np.linalg.inv(r_factor[:, independent])
    if not np.square(coordinates).sum() < _MAX_DOWNDATE_LEVERAGE:
        return None
    downdate = np.linalg.cholesky(np.eye(len(independent)) - coordinates.T @ coordinates, upper=True)
    return replace(factorization, r_factor=downdate @ r_factor, row_count=factorization.row_count - len(batch.y))


def _iterate_blocks(factorization: Factorization, batches: Iterable[SampleBatch]) -> Iterator[FloatArray]:
    """Yield √W [Z, y − Z·estimate], transposed, for each of `batches`. All blocks share one buffer."""
    parameter_count = factorization.basis.spec.parameter_count
    buffer, residual_coefficients = np.empty((parameter_count + 2, 0)), np.append(1, -factorization.estimate)
    for features, y, weights in batches:
        if len(y) > buffer.shape[1]:
            buffer = np.empty((parameter_count + 2, len(y)))
        scratch, block = buffer[0, : len(y)], buffer[1:, : len(y)]
        factorization.basis.fill_design_block(features, block)
        factorization.y_normalization.normalize_values(y, scratch)
        np.matmul(residual_coefficients, buffer[:-1, : len(y)], out=block[parameter_count])
        if weights is not None:
            block *= np.sqrt(weights, out=scratch)
        yield block


def _factorize_by_householder(blocks: Iterable[FloatArray], parameter_count: int) -> FloatArray:
    r_factors = [_compute_r_factor(block.T) for block in blocks] or [np.zeros((0, parameter_count + 1))]
    return r_factors[0] if len(r_factors) == 1 else _compute_r_factor(np.vstack(r_factors))


def _compute_r_factor(matrix: FloatArray) -> FloatArray:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _factorize_by_cholesky(
    blocks: Iterable[FloatArray], whitening: tuple[FloatArray, FloatArray] | None
) -> FloatArray | None:
    """Return the R factor from the Gram matrix, several times faster than QR. None if that would lose digits."""
    block_grams = []
    for block in blocks:
        if whitening:
            block[:-1] = whitening[0].T @ block[:-1]
        block_grams.append(compute_gram_matrix(block))
    gram = np.sum(block_grams, axis=0)
    if not is_well_conditioned(gram[:-1, :-1], _MAX_GRAM_CONDITION):
        return None
    r_factor = compute_cholesky_factor(gram)
    if r_factor is not None and whitening:
        r_factor[:-1, :-1] = r_factor[:-1, :-1] @ whitening[1]
    return r_factor
