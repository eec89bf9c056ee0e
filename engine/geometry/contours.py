"""J over two parameters. Its contours are ellipses at rank 2 and pairs of lines at rank 1; at rank 0 it is constant."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..fitting.fit import Fit
from ..fitting.float_conversion import EPSILON, FloatArray, compute_column_norms
from ..fitting.optimizers.gradient_descent import GradientDescent

_CIRCLE = np.exp(2j * np.pi * np.arange(80) / 80).view(np.float64).reshape(-1, 2)
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


@dataclass(frozen=True, eq=False)
class QuadraticCost:
    """J(t) = minimum + ½‖r_factor·(t − centre)‖². `r_factor` has as many rows as the rank.

    At rank 2, `r_factor` is upper triangular. At rank 1, `centre` is the least-norm minimizer.
    """

    centre: FloatArray
    minimum: float
    r_factor: FloatArray

    def compute_cost(self, points: FloatArray) -> FloatArray:
        """Return J at `points`, whose last axis holds the two parameters."""
        return self.minimum + self.compute_radius(points) ** 2 / 2

    def compute_radius(self, points: FloatArray) -> FloatArray:
        """Return √(2(J − minimum)), the distance of Xθ from its value at `centre`."""
        radii: FloatArray = np.hypot.reduce((points - self.centre) @ self.r_factor.T, axis=-1, initial=0.0)
        return radii

    def compute_gradient(self, points: FloatArray) -> FloatArray:
        gradients: FloatArray = (points - self.centre) @ self.r_factor.T @ self.r_factor
        return gradients

    @property
    def null_direction(self) -> FloatArray:
        """The unit vector along which J is constant at rank 1."""
        normal = self.r_factor[0] / compute_column_norms(self.r_factor[0])
        return np.array([-normal[1], normal[0]])

    def compute_extent(self, radius: float) -> FloatArray:
        """Return the distance along each axis from `centre` to the contour of `radius`: at rank 2, its half-width."""
        if len(self.r_factor) == 2:
            return compute_column_norms(self._inverse.T) * radius
        slopes = compute_column_norms(self.r_factor)
        return radius / np.where(slopes > 0, slopes, slopes.max() or 1.0)

    def rescale_axes(self, origin: FloatArray, units: FloatArray) -> QuadraticCost:
        """Return the same J as a function of (t − `origin`) / `units`."""
        return QuadraticCost((self.centre - origin) / units, self.minimum, self.r_factor * units)

    def compute_contour(self, radius: float, half_length: float) -> FloatArray:
        """Return the vertices of an ellipse, of a strip of `half_length` at rank 1, or none at rank 0."""
        if len(self.r_factor) == 2:
            return np.asarray(self.centre + _CIRCLE @ (radius * self._inverse.T))
        if not len(self.r_factor):
            return np.empty((0, 2))
        slope = compute_column_norms(self.r_factor[0])
        vertices: FloatArray = self.centre + _SQUARE @ np.array(
            [self.r_factor[0] / slope * (radius / slope), self.null_direction * half_length]
        )
        return vertices

    @cached_property
    def _inverse(self) -> FloatArray:
        (first, off_diagonal), (_, last) = self.r_factor
        return np.array([[1 / first, -off_diagonal / first / last], [0, 1 / last]])


def build_quadratic_cost(
    fit: Fit,
    pair: tuple[int, int] = (0, 1),
    fixed_theta: FloatArray | None = None,
    descent: GradientDescent | None = None,
) -> QuadraticCost:
    """Return J of a drawable fit over the parameters `pair`. The others are fixed at `fixed_theta` (default θ̂).

    With `descent`, all parameters, including `fixed_theta`, are in its working units.
    """
    reduced, indices = (descent or fit).reduced_problem, list(pair)
    r_factor, start = reduced.r_factor, (reduced.optimum if fixed_theta is None else fixed_theta).copy()
    start[indices] = reduced.choose_origin(start, ignored=pair)[indices]
    error, factor_rows, target = reduced.compute_fitted_error(start), list[FloatArray](), list[float]()
    columns = r_factor[:, indices]
    # Gram–Schmidt on the two columns: the part of `error` in their span moves the centre, and the rest raises J.
    for column in range(2):
        norm = float(compute_column_norms(columns[:, column]))
        if len(factor_rows) < fit.rank and norm > 4 * EPSILON * compute_column_norms(r_factor[:, indices[column]]):
            direction = columns[:, column] / norm
            factor_rows.append(direction @ columns)
            target.append(float(direction @ error))
            columns, error = columns - np.outer(direction, factor_rows[-1]), error - direction * target[-1]
    matrix, centre = np.array(factor_rows).reshape(-1, 2), start[indices]
    if len(factor_rows) == 2:
        matrix[1, 0] = 0
        centre = centre - QuadraticCost(centre, 0, matrix)._inverse @ target
    elif factor_rows:
        slope = compute_column_norms(matrix[0])
        centre = matrix[0] / slope * ((matrix[0] @ centre - target[0]) / slope)
    return QuadraticCost(centre, float(error @ error + fit.residual_norm**2) / 2, matrix)
