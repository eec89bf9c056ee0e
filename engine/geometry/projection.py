"""col(X), y and its projection in three dimensions, with true lengths and angles for any number of samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..fitting.fit import Fit
from ..fitting.float_conversion import FloatArray, compute_column_norms, to_floats
from ..numerals import Number


@dataclass(frozen=True, eq=False)
class ProjectionCoordinates:
    """Coordinates in an orthonormal basis: col(X) is the plane z = 0, the x axis if `dimension` is 1, or the origin.

    `columns` is 3 × p. In a slice, those not in `in_plane_columns` are projected onto the plane. If `is_centred`, each
    vector has its mean subtracted, so the column of ones is 0. If `has_axes`, there are three samples and the
    coordinates span their whole space: the basis is left-handed, and y may lie on either side of col(X).
    """

    fit: Fit
    columns: FloatArray
    y: FloatArray
    dimension: int
    in_plane_columns: tuple[int, ...]
    is_slice: bool
    is_centred: bool
    has_axes: bool

    @cached_property
    def axes(self) -> FloatArray:
        """If `has_axes`, row i is the unit vector of sample i (times √wᵢ)."""
        return _compute_sample_axes(self.fit)

    @property
    def fitted(self) -> FloatArray:
        return np.multiply(self.y, (1, 1, 0), dtype=np.float64)

    @property
    def residual(self) -> FloatArray:
        return np.multiply(self.y, (0, 0, 1), dtype=np.float64)

    def project_theta(self, theta: Sequence[Number]) -> FloatArray:
        """Return Xθ, or in a slice its projection onto the plane."""
        position: FloatArray = self.columns @ to_floats(theta)
        return position

    def solve_theta_change(self, directions: FloatArray, displacement: FloatArray) -> FloatArray:
        """Return the least-norm combination of the columns of `directions` that moves Xθ by `displacement`."""
        images = self.columns[:2] @ directions
        norms = compute_column_norms(images)
        norms[norms == 0] = 1
        change: FloatArray = directions @ (np.linalg.lstsq(images / norms, displacement)[0] / norms)
        return change


def compute_projection(fit: Fit, *, centred: bool = False, slice_column: int = 0) -> ProjectionCoordinates:
    """`fit` must be drawable. Above rank 2, the result is the slice of col(X) through ŷ and `slice_column`."""
    centred = centred and fit.spec.intercept and fit.rank > 0
    vectors = fit.augmented_r_factor[int(centred) : -1]
    rank, size = len(vectors), fit.spec.parameter_count
    in_plane_columns = tuple(range(int(centred), size))
    if rank > 2:
        column = slice_column if vectors[:, slice_column].any() else int(np.flatnonzero(vectors.any(axis=0))[0])
        q_factor, r_factor = np.linalg.qr(vectors[:, [column, size]])
        vectors, in_plane_columns = (q_factor * np.where(r_factor.diagonal() < 0, -1, 1)).T @ vectors, (column,)
    coordinates = np.zeros((3, size + 1))
    coordinates[: len(vectors)] = vectors
    coordinates[2, size] = fit.residual_norm
    has_axes = fit.samples.count == 3 and rank <= 2 and not centred
    if has_axes and rank == 2 and _is_right_handed(fit):
        coordinates[2, size] *= -1
    return ProjectionCoordinates(
        fit, coordinates[:, :size], coordinates[:, size], min(rank, 2), in_plane_columns, rank > 2, centred, has_axes
    )


def is_mean_dominant(fit: Fit) -> bool:
    """Whether the mean of y is so large relative to its variation that the centred view is more informative."""
    y = fit.augmented_r_factor[:, -1]
    return bool(fit.spec.intercept and fit.rank and 0 < 8 * compute_column_norms(y[1:]) < abs(y[0]))


def measure_residual(fit: Fit, theta: Sequence[Number]) -> tuple[float, float | None]:
    """Return ‖y − Xθ‖ and the residual's angle with col(X) in degrees, which is 90 at the optimum.

    The angle is None if the norm is 0 or overflows.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        in_plane_norm = float(compute_column_norms(fit.reduced_problem.compute_fitted_error(to_floats(theta))))
    norm = math.hypot(in_plane_norm, fit.residual_norm)
    return norm, math.degrees(math.atan2(fit.residual_norm, in_plane_norm)) if 0 < norm < math.inf else None


def _is_right_handed(fit: Fit) -> bool:
    """Whether the two independent columns and y, for three samples, form a right-handed set."""
    samples = filter(None, map(fit.samples.get_sample, fit.samples.subsample_rows(3).tolist()))
    designs = ((fit.spec.build_design_row(sample.features), sample.y) for sample in samples)
    (a, b, c), (d, e, f), (g, h, i) = ((*(row[column] for column in fit.independent_columns), y) for row, y in designs)
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) > 0


def _compute_sample_axes(fit: Fit) -> FloatArray:
    batch = fit.samples.get_batch(fit.samples.subsample_rows(3))
    scale = np.ones(3) if batch.weights is None else np.sqrt(batch.weights)
    spanning = (
        np.column_stack([fit.basis.build_design_matrix(batch.features, 3)[:, fit.independent_columns], batch.y])
        * scale[:, None]
    )
    q_factor, r_factor = np.linalg.qr(spanning, mode="complete")
    q_factor[:, : fit.rank + 1] *= np.where(r_factor.diagonal() < 0, -1, 1)
    if fit.rank < 2:
        q_factor[:, 2] = q_factor[:, fit.rank]
    if fit.rank == 0:
        q_factor[:, 0] = q_factor[:, 1]
    # The handedness is fixed, so that the basis does not flip when y crosses the plane.
    if fit.rank == 2:
        q_factor[:, 2] = np.cross(q_factor[:, 1], q_factor[:, 0])
    else:
        q_factor[:, 1] = np.cross(q_factor[:, 0], q_factor[:, 2])
    return q_factor
