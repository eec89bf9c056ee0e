"""The floating-point fit of a table that is too large for exact arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from ...errors import LimitExceededError
from ...messages import Message
from ...numerals import Number, to_float
from ..basis import Basis
from ..fit import CostValue, Fit, Matrix, Vector
from ..float_conversion import EPSILON, FloatArray, IndexArray, compute_column_norms, to_floats
from ..samples import Samples
from .exact import solve_least_norm, to_fraction, to_matrix
from .numerical_rank import EchelonForm, estimate_column_errors
from .r_factor import Factorization, update_factorization

_MAX_EXACT_LEAST_NORM_COLUMN_COUNT = 40


class FloatingFit(Fit):
    is_exact = False

    @np.errstate(all="ignore")
    def __init__(self, samples: Samples, factorization: Factorization) -> None:
        """`factorization` covers the unedited rows."""
        self.samples = samples
        self.factorization = factorization = (
            update_factorization(factorization, samples.edited_batch) if samples.edited_rows else factorization
        )
        if not np.isfinite(factorization.r_factor).all():
            raise LimitExceededError(Message("fitting.overflow"))
        echelon = factorization.echelon
        self.independent_columns = echelon.independent_columns
        correction = np.zeros(self.spec.parameter_count)
        correction[list(self.independent_columns)] = echelon.inverse @ echelon.rows[:, -1]
        if not np.isfinite(correction).all():
            raise LimitExceededError(Message("fitting.overflow"))
        self._centred_coefficients: FloatArray = (
            factorization.estimate + correction
        ) * factorization.y_normalization.scale
        self._coefficients: FloatArray = self._centred_coefficients.copy()
        # Conversion to the powers of x cancels many digits, so it uses fractions.
        pairs, scale = (
            zip(factorization.estimate.tolist(), correction.tolist(), strict=True),
            Fraction(factorization.y_normalization.scale),
        )
        phi = [(Fraction(estimate) + Fraction(step)) * scale for estimate, step in pairs]
        if self.spec.intercept:
            phi[0] += factorization.y_normalization.exact_centre
            self._coefficients[0] = to_float(phi[0])
        theta = factorization.basis.to_theta(phi)
        self.theta = tuple(
            map(to_float, theta if self.rank == self.spec.parameter_count else self._find_least_norm_theta(theta))
        )

    @property
    def basis(self) -> Basis:
        return self.factorization.basis

    @cached_property
    def gram(self) -> Matrix:
        return tuple(map(tuple, self._products[:-1, :-1].tolist()))

    @property
    def moments(self) -> Vector:
        return tuple(self._products[-1, :-1].tolist())

    @property
    def y_sum_of_squares(self) -> float:
        return float(self._products[-1, -1])

    @property
    def residual_sum_of_squares(self) -> float:
        return self.residual_norm * self.residual_norm

    @cached_property
    @np.errstate(all="ignore")
    def residual_norm(self) -> float:
        length = self._echelon.residual_norm * self.factorization.y_normalization.scale
        rounding = EPSILON * compute_column_norms(self._echelon.rows[:, :-1] @ self._coefficients)
        return length if length > rounding else 0.0

    @cached_property
    @np.errstate(all="ignore")
    def r_squared(self) -> float | None:
        explained = compute_column_norms(
            (self._echelon.rows[:, :-1] @ self._centred_coefficients)[int(self.spec.intercept) :]
        )
        total = np.hypot(explained, self.residual_norm)
        return float((explained / total) ** 2) if total else None

    @cached_property
    @np.errstate(all="ignore")
    def augmented_r_factor(self) -> FloatArray:
        rows = self._echelon.rows[:, :-1]
        factor = np.zeros((self.rank + 1, self.spec.parameter_count + 1))
        factor[:-1, :-1], factor[:-1, -1] = self.basis.to_powers(rows), rows @ self._coefficients
        factor[-1, -1] = self.residual_norm
        return factor

    def compute_cost(self, theta: Sequence[Number]) -> CostValue:
        return self._compute_float_cost(theta)

    @np.errstate(all="ignore")
    def compute_hat_matrix(self, rows: IndexArray, *, rounded: bool = False) -> Matrix:
        batch = self.samples.get_batch(rows)
        orthonormal = (
            self.basis.build_design_matrix(batch.features, len(rows))[:, self.independent_columns]
            @ self._echelon.inverse
        )
        hat = orthonormal @ orthonormal.T
        return tuple(map(tuple, (hat if batch.weights is None else hat * batch.weights).tolist()))

    @np.errstate(all="ignore")
    def _compute_std_errors(self, degrees_of_freedom: int) -> tuple[float, ...]:
        row_norms = compute_column_norms(
            (self.basis.to_powers(np.eye(self.rank), inverse=True) @ self._echelon.inverse).T
        )
        return tuple((row_norms * (self.residual_norm / degrees_of_freedom**0.5)).tolist())

    @property
    def _echelon(self) -> EchelonForm:
        return self.factorization.echelon

    @property
    def _phi(self) -> FloatArray:
        return self._coefficients

    @cached_property
    @np.errstate(all="ignore")
    def _products(self) -> FloatArray:
        products: FloatArray = self.augmented_r_factor.T @ self.augmented_r_factor
        return products

    def _find_least_norm_theta(self, theta: list[Fraction]) -> Sequence[Number]:
        """Return the least-norm θ with the same predictions as `theta`."""
        if not self.rank:
            return [0] * len(theta)
        echelon, noise = (
            self._echelon,
            estimate_column_errors(self.basis, self.factorization.r_factor, self.factorization.row_count),
        )
        combinations = echelon.inverse @ echelon.rows[:, :-1]
        # A coefficient that is only rounding error would be amplified by a difference in units.
        error_bounds = np.outer(
            compute_column_norms(echelon.inverse.T),
            noise + noise[list(self.independent_columns)] @ np.abs(combinations),
        )
        combinations[np.abs(combinations) < error_bounds / 8] = 0
        combinations[:, self.independent_columns] = np.eye(self.rank)
        if len(theta) > _MAX_EXACT_LEAST_NORM_COLUMN_COUNT:
            equations = self.basis.to_powers(combinations)
            if not np.isfinite(equations).all():
                raise LimitExceededError(Message("fitting.overflow"))
            orthonormal = np.linalg.qr(equations.T)[0]
            return list(map(float, orthonormal @ (to_floats(theta) @ orthonormal)))
        unit_vectors = [[Fraction(i == j) for i in range(len(theta))] for j in range(len(theta))]
        exact = (
            to_matrix(combinations.tolist()) * to_matrix([self.basis.to_phi(unit) for unit in unit_vectors]).transpose()
        )
        return [
            to_fraction(value) for value in solve_least_norm(exact, exact * to_matrix([theta]).transpose()).entries()
        ]
