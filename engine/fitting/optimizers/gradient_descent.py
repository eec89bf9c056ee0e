"""Gradient descent on J(θ) = ½‖Xθ − y‖², in batch or one sample at a time, in raw or standardised units."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...numerals import Number
from ..basis import create_raw_basis
from ..fit import Fit, ReducedProblem
from ..float_conversion import FloatArray, IndexArray, compute_column_norms, to_floats

_DIVERGENCE_FACTOR = 1e24  # Descent stops once J exceeds its initial scale by this factor.
_MAX_SEQUENTIAL_SAMPLE_COUNT = 20  # Larger tables are visited with a stride, since they are often sorted.
_MAX_INSPECTED_ROW_COUNT = 2000  # For the default stochastic rate, which is chosen in every frame of a drag.
_COST_TOLERANCE = 1e-9  # Relative to the minimum of J.
_SLOW_CONTRACTION_RATIO = 0.99  # Of the error along the direction of least curvature, per step.

type ConvergenceStatus = Literal["flat", "arrived", "converges", "crawls", "zigzags", "bounces", "diverges", "wanders"]


class Trajectory(NamedTuple):
    """Row k is the state after k steps. `thetas` are in data units, and `working_thetas` in the descent's units."""

    thetas: FloatArray
    working_thetas: FloatArray
    costs: FloatArray
    has_diverged: bool  # If so, the arrays end before the requested step.


class GradientDescent:
    """Gradient descent on a drawable fit. Steps are computed lazily and cached.

    Standardising gives each column but the intercept mean 0 and standard deviation 1; without an intercept it only
    scales. `stability_limit` is 2/λmax, above which batch descent diverges, or None if J is constant. `max_rate`
    approximates the largest stable α of the method. `rate` is α, by default well below `max_rate`.
    """

    def __init__(
        self,
        fit: Fit,
        start: Sequence[Number] | None = None,
        rate: float | None = None,
        *,
        stochastic: bool = False,
        standardised: bool = False,
    ) -> None:
        self.fit, self.stochastic, parameter_count = fit, stochastic, fit.spec.parameter_count
        units: tuple[FloatArray, FloatArray] = (
            _compute_standardization(fit) if standardised else (np.zeros(parameter_count), np.ones(parameter_count))
        )
        self.means: FloatArray = units[0]
        self.deviations: FloatArray = units[1]
        self.r_factor = fit.augmented_r_factor[:-1, :-1] / self.deviations
        if self.means.any():
            self.r_factor[0, 1:] = 0
        singular_values = np.linalg.svd(self.r_factor, compute_uv=False)
        max_eigenvalue = float(singular_values[0]) ** 2 if len(singular_values) else 0.0
        self.stability_limit = 2 / max_eigenvalue if max_eigenvalue > 1e-300 else None
        self.condition_number = (
            float(singular_values[0] / singular_values[-1]) ** 2
            if self.stability_limit and singular_values[-1] > 1e-50
            else None
        )
        # The curvature for a stochastic step is that of one row, ‖x‖², not that of the sum.
        self.max_rate = (
            2 * fit.samples.count / float(singular_values @ singular_values)
            if stochastic and self.stability_limit
            else self.stability_limit
        )
        self.rate = rate or self._choose_rate()
        self._target = fit.augmented_r_factor[:-1, -1]
        with np.errstate(all="ignore"):
            self._working_thetas = self.to_working_units(
                np.zeros(parameter_count) if start is None else to_floats(start)
            )[None]
            self.reduced_problem = ReducedProblem(
                self.r_factor, self._target, self.to_working_units(fit.reduced_problem.optimum)
            )
            self._origin = self.reduced_problem.choose_origin(self._working_thetas[0])
            self._costs = self._compute_costs(self._working_thetas)
        self._has_diverged = False

    def _choose_rate(self) -> float:
        if not self.max_rate:
            return 1.0
        rate = self.max_rate / (6 if self.stochastic else 2)
        if self.stochastic:
            # A step overshoots its own sample if α·w·‖x‖² exceeds 1, as for a row of much more than the mean weight.
            design, _, weights = self._get_samples(self.fit.samples.subsample_rows(_MAX_INSPECTED_ROW_COUNT))
            rate /= max(1.0, rate * float((weights * (design**2).sum(axis=1)).max()))
        return float(f"{rate:.2g}")

    def _get_samples(self, rows: IndexArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the design matrix in working units, y and the weights of `rows`."""
        points = self.fit.samples.get_batch(rows)
        design = (
            create_raw_basis(self.fit.spec).build_design_matrix(points.features, len(rows)) - self.means
        ) / self.deviations
        return design, points.y, np.ones(len(rows)) if points.weights is None else points.weights

    @property
    def is_divergent(self) -> bool:
        """Whether batch descent diverges at `rate`."""
        return self.stability_limit is not None and self.rate > self.stability_limit

    def to_working_units(self, theta: FloatArray) -> FloatArray:
        working = theta * self.deviations
        working[:1] += theta @ self.means
        return working

    def to_theta(self, working: FloatArray) -> FloatArray:
        """The last axis of `working` holds the parameters."""
        theta = working / self.deviations
        theta[..., :1] -= (theta @ self.means)[..., None]
        return theta

    def classify_convergence(self, trajectory: Trajectory) -> ConvergenceStatus:
        """Classify how the descent continues after `trajectory`."""
        if self.stability_limit is None:
            return "flat"
        min_cost = self.fit.residual_norm**2 / 2
        if self.stochastic:
            has_diverged = trajectory.has_diverged or trajectory.costs[-1] > 100 * max(
                trajectory.costs[0], min_cost + self._target @ self._target
            )
            return "diverges" if has_diverged else "wanders"
        if math.isclose(self.rate, self.stability_limit, rel_tol=1e-12):
            return "bounces"
        if self.is_divergent:
            return "diverges"
        if trajectory.costs[-1] - min_cost <= _COST_TOLERANCE * (
            min_cost or _COST_TOLERANCE * self._target @ self._target
        ):
            return "arrived"
        if 1 - 2 * self.rate / self.stability_limit / (self.condition_number or math.inf) > _SLOW_CONTRACTION_RATIO:
            return "crawls"
        return "zigzags" if self.rate > 0.75 * self.stability_limit else "converges"

    def get_step_row(self, step: int) -> int | None:
        """Return the table row that stochastic step `step` uses. Steps count from 1."""
        if not self.stochastic or step < 1 or not self.fit.samples.count:
            return None
        return int(self.get_step_rows(step - 1, step)[0])

    @np.errstate(all="ignore")
    def compute_trajectory(self, step_count: int) -> Trajectory:
        if step_count >= len(self._working_thetas) and not self._has_diverged:
            self._extend_trajectory(step_count + 1 - len(self._working_thetas))
        working = self._working_thetas[: step_count + 1]
        return Trajectory(self.to_theta(working), working, self._costs[: step_count + 1], len(working) <= step_count)

    def _compute_costs(self, working: FloatArray) -> FloatArray:
        return (
            (self.reduced_problem.compute_fitted_error(working, self._origin) ** 2).sum(axis=1)
            + self.fit.residual_norm**2
        ) / 2

    def _extend_trajectory(self, step_count: int) -> None:
        theta, iterates = self._working_thetas[-1], []
        if self.stochastic and self.fit.samples.count:
            completed_count = len(self._working_thetas) - 1
            design, targets, weights = self._get_samples(
                self.get_step_rows(completed_count, completed_count + step_count)
            )
            for x, y, rate in zip(design, targets, self.rate * weights, strict=True):
                iterates.append(theta := theta - rate * (x @ theta - y) * x)
        else:
            for _ in range(step_count):
                iterates.append(
                    theta := theta
                    - self.rate * (self.reduced_problem.compute_fitted_error(theta, self._origin) @ self.r_factor)
                )
        costs = self._compute_costs(thetas := np.array(iterates))
        is_bounded = costs <= min(_DIVERGENCE_FACTOR * (self._costs[0] + self._target @ self._target), 1e250)
        self._has_diverged = not is_bounded.all()
        retained = slice(is_bounded.argmin() if self._has_diverged else None)
        self._working_thetas, self._costs = (
            np.vstack([self._working_thetas, thetas[retained]]),
            np.append(self._costs, costs[retained]),
        )

    def get_step_rows(self, first: int, last: int) -> IndexArray:
        """Return the table rows that the stochastic steps `first` + 1 to `last` use."""
        count, stride = self.fit.samples.count, 1
        if count > _MAX_SEQUENTIAL_SAMPLE_COUNT:
            stride = next(stride for stride in range(int(0.618 * count), count) if math.gcd(stride, count) == 1)
        return self.fit.samples.get_table_rows(np.arange(first, last) * stride % count)


def _compute_standardization(fit: Fit) -> tuple[FloatArray, FloatArray]:
    """Return each column's mean and standard deviation: 0 and 1 for the intercept, deviation 1 for a constant."""
    r_factor, means = fit.augmented_r_factor[:-1, :-1], np.zeros(fit.spec.parameter_count)
    if fit.spec.intercept and fit.rank:
        means[1:] = r_factor[0, 1:] / r_factor[0, 0]
        deviations = compute_column_norms(r_factor[1:]) / r_factor[0, 0]
    else:
        deviations = compute_column_norms(r_factor) / math.sqrt(max(fit.samples.count, 1))
    return means, np.where(deviations > 0, deviations, 1.0)
