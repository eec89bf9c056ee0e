"""A solved least-squares problem and its derived quantities."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..numerals import Number
from .basis import Basis
from .design import DesignSpec
from .float_conversion import FloatArray, IndexArray, compute_column_norms, compute_sqrt, to_floats
from .samples import Samples

Vector = tuple[Number, ...]
Matrix = tuple[Vector, ...]


class CostValue(NamedTuple):
    """J(θ) = ½‖Xθ − y‖² and its gradient XᵀXθ − Xᵀy."""

    value: Number
    gradient: Vector


class ReducedProblem(NamedTuple):
    """X and ŷ in an orthonormal basis of col(X), and θ̂."""

    r_factor: FloatArray
    fitted: FloatArray
    optimum: FloatArray

    def choose_origin(self, theta: FloatArray, ignored: Sequence[int] = ()) -> FloatArray:
        """Return the nearer of θ̂ and 0. At a high degree, the rounding error of θ̂ exceeds a small `theta`."""
        column_norms = compute_column_norms(self.r_factor)
        column_norms[list(ignored)] = 0
        return (
            self.optimum
            if column_norms @ abs(theta - self.optimum) <= column_norms @ abs(theta)
            else np.zeros_like(theta)
        )

    def compute_fitted_error(self, theta: FloatArray, origin: FloatArray | None = None) -> FloatArray:
        """Return Xθ − ŷ. With an `origin` from `choose_origin`, `theta` may hold one θ in each row."""
        if (self.choose_origin(theta) if origin is None else origin) is self.optimum:
            error: FloatArray = (theta - self.optimum) @ self.r_factor.T
        else:
            error = theta @ self.r_factor.T - self.fitted
        return error


class Fit(ABC):
    """The least-squares solution for `samples`. Its numbers are Fractions if `is_exact`, and otherwise floats.

    With weights, every norm and product is weighted: XᵀX stands for XᵀWX. With dependent columns, `theta` is the least-
    norm solution, so every table has a fit.
    """

    is_exact: bool
    samples: Samples
    theta: Vector
    independent_columns: tuple[int, ...]  # The columns of X that are independent of the preceding ones.

    @property
    def spec(self) -> DesignSpec:
        return self.samples.spec

    @property
    def rank(self) -> int:
        return len(self.independent_columns)

    @property
    @abstractmethod
    def gram(self) -> Matrix:
        """XᵀX."""

    @property
    @abstractmethod
    def moments(self) -> Vector:
        """Xᵀy."""

    @property
    @abstractmethod
    def y_sum_of_squares(self) -> Number:
        """‖y‖²."""

    @property
    @abstractmethod
    def residual_sum_of_squares(self) -> Number:
        """‖r‖², which is 2J(θ̂)."""

    @property
    @abstractmethod
    def r_squared(self) -> Number | None:
        """Uncentred without an intercept. None if the total sum of squares is 0."""

    @property
    @abstractmethod
    def residual_norm(self) -> float:
        """‖r‖."""

    @property
    @abstractmethod
    def augmented_r_factor(self) -> FloatArray:
        """The R factor of [X y], with rank + 1 rows: each column's coordinates in an orthonormal basis.

        This is the Gram–Schmidt basis, so it is continuous in the data. The last row is (0, …, 0, ‖r‖).
        """

    @property
    @abstractmethod
    def basis(self) -> Basis: ...

    @abstractmethod
    def compute_cost(self, theta: Sequence[Number]) -> CostValue:
        """The result is exact if the fit and `theta` are. The time is independent of the row count."""

    @abstractmethod
    def compute_hat_matrix(self, rows: IndexArray, *, rounded: bool = False) -> Matrix:
        """Return the submatrix at `rows` of H, where ŷ = Hy. Its diagonal holds the leverages. `rounded` is faster."""

    @abstractmethod
    def _compute_std_errors(self, degrees_of_freedom: int) -> tuple[float, ...]: ...

    @property
    @abstractmethod
    def _phi(self) -> FloatArray:
        """The fitted coefficients in `basis`."""

    @property
    def residual_sd(self) -> float | None:
        degrees_of_freedom = self.samples.count - self.rank
        if not degrees_of_freedom:
            return None
        return (
            compute_sqrt(self.residual_sum_of_squares / degrees_of_freedom)
            if self.is_exact
            else self.residual_norm / math.sqrt(degrees_of_freedom)
        )

    @cached_property
    def std_errors(self) -> tuple[float, ...] | None:
        """None if θ̂ is not unique, or there are no residual degrees of freedom."""
        degrees_of_freedom = self.samples.count - self.rank
        return (
            self._compute_std_errors(degrees_of_freedom)
            if degrees_of_freedom and self.rank == self.spec.parameter_count
            else None
        )

    @cached_property
    def is_drawable(self) -> bool:
        """Whether the R factor and θ̂ can be squared without overflow, as the plots require."""
        return bool(
            np.abs(self.augmented_r_factor).max() < 1e100 and np.abs(to_floats(self.theta)).max(initial=0) < 1e100
        )

    @cached_property
    def condition_number(self) -> float | None:
        """σmax / σmin of X, or None if it is infinite."""
        if (
            not 0 < self.rank == self.spec.parameter_count
            or not self.is_drawable
            or not self.augmented_r_factor.diagonal()[:-1].all()
        ):
            return None
        # ‖R⁻¹‖ stays accurate where the smallest singular value of R is below the rounding error.
        r_factor = self.augmented_r_factor[:-1, :-1]
        inverse = np.linalg.inv(r_factor)
        if not np.abs(inverse).max() < 1e200:
            return None
        return _compute_spectral_norm(r_factor) * _compute_spectral_norm(inverse)

    def predict(self, features: Sequence[FloatArray], theta: Sequence[Number] | None = None) -> FloatArray:
        """Return h(x) for `theta` (default θ̂). `features` has one array per feature, or a dummy if there is none."""
        phi = self._phi if theta is None else self._convert_to_phi(theta)
        return self.basis.evaluate_polynomial(phi, features[: len(self.spec.features)], len(features[0]))

    def compute_residuals(self) -> FloatArray:
        """Return y − ŷ for every sample, in row order."""
        samples = self.samples
        if samples.edited_rows:
            points = samples.get_batch(samples.subsample_rows(samples.count))
        else:
            points = next(samples.unedited_rows.iterate_batches(len(samples.table.source)), samples.edited_batch)
        return self.basis.evaluate_polynomial(-self._phi, points.features, len(points.y), addend=points.y)

    def compute_residual(self, row: int, theta: Sequence[Number] | None = None) -> Number | None:
        """Return y − h(x) of `row` for `theta` (default θ̂), exactly if θ is exact. None if `row` is no sample."""
        sample = self.samples.get_sample(row)
        if sample is None:
            return None
        coefficients = self.theta if theta is None else theta
        if all(isinstance(value, Fraction) for value in coefficients):
            design = self.spec.build_design_row(sample.features)
            return sample.y - sum(a * b for a, b in zip(design, coefficients, strict=True))
        features = [np.array([float(value)]) for value in (*sample.features, sample.y)]
        return float(sample.y) - float(self.predict(features, theta)[0])

    @cached_property
    def reduced_problem(self) -> ReducedProblem:
        return ReducedProblem(
            self.augmented_r_factor[:-1, :-1], self.augmented_r_factor[:-1, -1], to_floats(self.theta)
        )

    @np.errstate(all="ignore")
    def _convert_to_phi(self, theta: Sequence[Number]) -> FloatArray:
        """Uses the same origin as `_compute_float_cost`, so that a curve and its J are consistent."""
        origin: FloatArray | float = 0.0
        if (
            not self.is_exact
            and self.is_drawable
            and self.reduced_problem.choose_origin(to_floats(theta)) is self.reduced_problem.optimum
        ):
            origin, theta = self._phi, (to_floats(theta) - self.reduced_problem.optimum).tolist()
        return origin + to_floats(self.basis.to_phi([Fraction(value) for value in theta]))

    @np.errstate(all="ignore")
    def _compute_float_cost(self, theta: Sequence[Number]) -> CostValue:
        error = self.reduced_problem.compute_fitted_error(to_floats(theta))
        value = (error @ error + self.augmented_r_factor[-1, -1] ** 2) / 2
        return CostValue(float(value), tuple((error @ self.reduced_problem.r_factor).tolist()))


def _compute_spectral_norm(matrix: FloatArray) -> float:
    """Return the largest singular value from the Gram matrix: as accurate as an SVD, and three times faster."""
    max_entry = float(np.abs(matrix).max())
    scaled = matrix / max_entry
    return max_entry * math.sqrt(np.linalg.eigvalsh(scaled.T @ scaled)[-1])
