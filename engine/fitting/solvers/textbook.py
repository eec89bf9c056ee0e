"""The textbook floating-point solvers, compared with the reference solution to show the digits that each loses."""

from collections.abc import Callable
from fractions import Fraction
from math import log10
from typing import NamedTuple

import numpy as np

from ...numerals import to_float
from ..basis import create_raw_basis
from ..fit import Fit, Vector
from ..float_conversion import FloatArray, get_magnitude

MAX_COMPARISON_CELL_COUNT = 5_000_000  # Of X, which these solvers allocate and copy.
MAX_CORRECT_DIGITS = 16.0


class SolverResult(NamedTuple):
    """`theta` is None if the method fails. `digits` counts the correct digits of its least accurate coefficient."""

    method: str
    theta: tuple[float, ...] | None
    digits: float


def _solve_by_normal_equations(design: FloatArray, y: FloatArray) -> FloatArray:
    theta: FloatArray = np.linalg.inv(design.T @ design) @ (design.T @ y)
    return theta


def _solve_by_qr(design: FloatArray, y: FloatArray) -> FloatArray:
    q, r = np.linalg.qr(design)
    return np.linalg.solve(r, q.T @ y)


def _solve_by_svd(design: FloatArray, y: FloatArray) -> FloatArray:
    return np.linalg.lstsq(design, y)[0]


METHODS: dict[str, Callable[[FloatArray, FloatArray], FloatArray]] = {
    "normal": _solve_by_normal_equations,
    "qr": _solve_by_qr,
    "svd": _solve_by_svd,
}


@np.errstate(all="ignore")
def compare_solvers(fit: Fit) -> tuple[SolverResult, ...] | None:
    """Compare each method with `fit.theta`. Return None if the problem is empty or too large."""
    samples = fit.samples
    if not 0 < samples.count * fit.spec.parameter_count <= MAX_COMPARISON_CELL_COUNT or not fit.is_drawable:
        return None
    batch = samples.get_batch(samples.subsample_rows(samples.count))
    scale = np.ones(samples.count) if batch.weights is None else np.sqrt(batch.weights)
    design = create_raw_basis(fit.spec).build_design_matrix(batch.features, samples.count) * scale[:, None]
    results = []
    for name, method in METHODS.items():
        try:
            theta = tuple(method(design, batch.y * scale).tolist())
        except np.linalg.LinAlgError:
            theta = (np.nan,)
        is_finite = np.isfinite(theta).all()
        results.append(
            SolverResult(name, theta, count_correct_digits(theta, fit.theta))
            if is_finite
            else SolverResult(name, None, 0.0)
        )
    return tuple(results)


def count_correct_digits(actual: Vector, expected: Vector) -> float:
    """Return −log₁₀ of the largest relative error, in [0, 16]. An expected 0 uses the largest magnitude as scale."""
    max_magnitude = max(map(get_magnitude, expected), default=0) or 1
    errors = (
        abs(Fraction(a) - Fraction(b)) / Fraction(get_magnitude(b) or max_magnitude)
        for a, b in zip(actual, expected, strict=True)
    )
    return max(0.0, -log10(max(10**-MAX_CORRECT_DIGITS, to_float(max(errors, default=0)))))
