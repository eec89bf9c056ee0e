"""The cost J as a function of the selected pair of parameters, in the displayed coordinates."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.analysis.regression_results import (
    get_current_theta,
    get_descent,
    get_descent_path,
    get_fit,
    get_initial_theta,
)
from engine.document.regression import Regression
from engine.fitting.fit import ReducedProblem, Vector
from engine.fitting.float_conversion import FloatArray, compute_column_norms, to_floats
from engine.fitting.optimizers.gradient_descent import GradientDescent
from engine.geometry.contours import QuadraticCost, build_quadratic_cost
from gui.plotting.chart import Limits, are_limits_valid
from gui.widgets.numbers import get_float_step

_CONTOUR_COUNT = 6
_FULLY_DRAWN_STEP_COUNT = 120  # Later steps of a descent are subsampled.


@dataclass(frozen=True, eq=False)
class CostSurface:
    regression: Regression

    @cached_property
    def standardised_descent(self) -> GradientDescent | None:
        """The descent whose standardised parameters are displayed, or None for the original parameters."""
        is_standardised = "descent" in self.regression.shown and self.regression.descent.standardised
        return get_descent(self.regression) if is_standardised else None

    @property
    def pair(self) -> list[int]:
        return list(self.regression.parameter_pair)

    @property
    def range_key(self) -> str:
        """The key of the saved ranges, which are valid only for one parameter pair and coordinate system."""
        axes = "cost" if self.regression.model.parameter_count == 1 else "{}-{}".format(*self.pair)
        return f"parameters-{axes}" + "-standard" * bool(self.standardised_descent)

    def get_symbol_markup(self, index: int | None = None, base: str = "theta") -> str:
        return (
            base
            + "'" * bool(self.standardised_descent)
            + ("" if index is None else f"_({self.regression.model.get_subscript(index)})")
        )

    def to_displayed(self, theta: Vector) -> FloatArray:
        return (
            self.standardised_descent.to_working_units(to_floats(theta))
            if self.standardised_descent
            else to_floats(theta)
        )

    @cached_property
    def reduced(self) -> ReducedProblem:
        return (self.standardised_descent or get_fit(self.regression)).reduced_problem

    @property
    def best_theta(self) -> FloatArray:
        return self.reduced.optimum

    @cached_property
    def user_theta(self) -> FloatArray | None:
        theta = get_current_theta(self.regression)
        return None if theta is None else self.to_displayed(theta)

    @cached_property
    def quadratic_cost(self) -> QuadraticCost:
        return build_quadratic_cost(
            get_fit(self.regression), self.regression.parameter_pair, self.user_theta, self.standardised_descent
        )

    @cached_property
    def trajectory(self) -> FloatArray:
        """The iterates of gradient descent, as rows."""
        path = get_descent_path(self.regression) if "descent" in self.regression.shown else None
        if path is None:
            return np.empty((0, 2))
        points = path.working_thetas[:, self.pair]
        later_points = points[_FULLY_DRAWN_STEP_COUNT:]
        # An odd stride samples both sides of an oscillation.
        return np.vstack([points[:_FULLY_DRAWN_STEP_COUNT], later_points[:: -(len(later_points) // 40 | 1)][::-1]])

    @cached_property
    def initial_point(self) -> FloatArray | None:
        """The user's θ before any descent step."""
        return None if self.user_theta is None else self.to_displayed(get_initial_theta(self.regression))[self.pair]

    @cached_property
    def radius(self) -> float:
        """The radius of the outermost contour, large enough to include any plausible θ."""
        fit = get_fit(self.regression)
        y = fit.augmented_r_factor[:, -1]
        y_norm = float(compute_column_norms(y))
        centred_norm = float(compute_column_norms(y[1:])) if fit.spec.intercept and len(y) > 1 else y_norm / 2
        return 2.4 * centred_norm if centred_norm > 1e-9 * y_norm else y_norm or 1.0

    def compute_bounds(self, radius: float) -> FloatArray:
        """Return the flattened axis limits, followed by `radius`."""
        return np.append(self._compute_limits(radius), radius)

    def _compute_limits(self, radius: float) -> Limits:
        """Enclose the contours, θ̂ and the initial point. While the best fit is hidden, the limits do not reveal it."""
        if "fit" in self.regression.shown:
            centre, half_spans = self.quadratic_cost.centre, 1.1 * self.quadratic_cost.compute_extent(radius)
            points = [self.best_theta[self.pair]]
        else:
            fit = get_fit(self.regression)
            column_norms = compute_column_norms(
                self.standardised_descent.r_factor if self.standardised_descent else fit.augmented_r_factor[:, :-1]
            )[self.pair]
            y_norm = float(compute_column_norms(fit.augmented_r_factor[:, -1])) or 1.0
            centre, half_spans = (
                np.zeros(2),
                np.array([get_float_step(1.2 * y_norm / (norm or y_norm)) for norm in column_norms.tolist()]),
            )
            points = []
        low, high = centre - half_spans, centre + half_spans
        for point in points if self.initial_point is None else (*points, self.initial_point):
            margin = 0.12 * np.maximum(half_spans, abs(point - centre))
            low, high = np.where(point < low, point - margin, low), np.where(point > high, point + margin, high)
        limits = np.column_stack([low, high])
        return limits if are_limits_valid(limits) else np.array([[-1.0, 1.0], [-1.0, 1.0]])

    def compute_contour_levels(self, radius: float) -> list[tuple[float, float]]:
        """Return (radius, J) for roughly evenly spaced contours, outermost first. Each J is a round number."""
        levels, min_cost = [], self.quadratic_cost.minimum
        for level in range(_CONTOUR_COUNT, 0, -1):
            uniform_radius = radius * level / _CONTOUR_COUNT
            excess_cost = uniform_radius * uniform_radius / 2
            step = get_float_step(excess_cost / 25)
            if 1e-9 * min_cost < excess_cost < 1e300 and excess_cost > 1e-290:
                cost = math.floor((min_cost + excess_cost) / step) * step
                levels.append((math.sqrt(2 * (cost - min_cost)), cost))
            else:
                levels.append((uniform_radius, min_cost + excess_cost))
        return levels

    def get_sample_line(self, row: int) -> tuple[FloatArray, float] | None:
        """Return (a, b) such that the fits through the sample in `row` are the points t with a·t = b."""
        fit = get_fit(self.regression)
        sample = fit.samples.get_sample(row)
        if sample is None:
            return None
        design_row = to_floats(fit.spec.build_design_row(sample.features))
        if self.standardised_descent:
            design_row = (design_row - self.standardised_descent.means) / self.standardised_descent.deviations
        fixed_theta = (self.best_theta if self.user_theta is None else self.user_theta).copy()
        fixed_theta[self.pair] = 0
        return design_row[self.pair], float(sample.y) - float(design_row @ fixed_theta)
