"""Results for the Least squares workspace, each memoized on only the fields that it depends on."""

from fractions import Fraction
from functools import lru_cache

import numpy as np

from ..data.table import Table, build_table_from_rows
from ..document.edits.regression import set_theta
from ..document.regression import Regression
from ..errors import NablabError
from ..fitting.design import DesignSpec
from ..fitting.fit import Fit, Vector
from ..fitting.float_conversion import MAX_CELL_MAGNITUDE
from ..fitting.optimizers.gradient_descent import GradientDescent, Trajectory
from ..fitting.solve import fit_table
from ..numerals import parse_number, to_float


def get_fit(regression: Regression) -> Fit:
    """Never raises. The same object comes back until the table or the model changes, so it serves as a cache key."""
    return _compute_fit(regression.table, regression.model)[0]


def get_fit_error(regression: Regression) -> NablabError | None:
    """Return the error if the table cannot be fitted, in which case `get_fit` returns the fit of no rows."""
    return _compute_fit(regression.table, regression.model)[1]


def get_initial_theta(regression: Regression) -> tuple[Fraction, ...]:
    """Return the user's θ as typed, or zeros. Gradient descent starts there."""
    return _parse_theta(regression.theta or ("0",) * regression.model.parameter_count)


def ensure_initial_theta(regression: Regression) -> Regression:
    """If the user's line is shown without a θ, and descent is not, make it horizontal at about the mean of y."""
    if regression.theta is not None or "mine" not in regression.shown or "descent" in regression.shown:
        return regression
    fit, theta = get_fit(regression), [0.0] * regression.model.parameter_count
    if regression.intercept and fit.samples.count and fit.is_drawable:
        theta[0] = float(f"{to_float(fit.moments[0] / fit.gram[0][0]):.3g}")
    return set_theta(regression, theta)


def get_current_theta(regression: Regression) -> Vector | None:
    """Return the latest descent iterate, else the typed θ, or None while the user's θ is hidden."""
    if "descent" in regression.shown:
        path = get_descent_path(regression) if regression.descent.steps else None
        if path is not None and len(path.thetas) > 1 and np.abs(path.thetas[-1]).max(initial=0) < MAX_CELL_MAGNITUDE:
            return tuple(path.thetas[-1].tolist())
    elif "mine" not in regression.shown:
        return None
    return get_initial_theta(regression)


def get_descent(regression: Regression) -> GradientDescent | None:
    """Return None if the data are too large to draw."""
    descent = regression.descent
    stochastic = descent.method == "stochastic"
    return _create_descent(
        get_fit(regression), get_initial_theta(regression), descent.learning_rate, stochastic, descent.standardised
    )


def get_descent_path(regression: Regression) -> Trajectory | None:
    optimizer = get_descent(regression)
    return _compute_path(optimizer, regression.descent.steps) if optimizer else None


def get_descent_row(regression: Regression) -> int | None:
    """Return the row that the latest stochastic step used, which every view highlights."""
    optimizer = get_descent(regression) if "descent" in regression.shown else None
    return optimizer.get_step_row(regression.descent.steps) if optimizer else None


@lru_cache(maxsize=4)
def _compute_fit(table: Table, model: DesignSpec) -> tuple[Fit, NablabError | None]:
    try:
        return fit_table(table, model, live=True), None
    except NablabError as error:
        return fit_table(build_table_from_rows(table.names, []), model), error


@lru_cache(maxsize=4)
def _parse_theta(theta: tuple[str, ...]) -> tuple[Fraction, ...]:
    return tuple(map(parse_number, theta))


@lru_cache(maxsize=2)
def _create_descent(
    fit: Fit, start: Vector, rate: str | None, stochastic: bool, standardised: bool
) -> GradientDescent | None:
    if not fit.is_drawable:
        return None
    learning_rate = to_float(parse_number(rate)) if rate else None
    return GradientDescent(fit, start, learning_rate, stochastic=stochastic, standardised=standardised)


@lru_cache(maxsize=2)
def _compute_path(optimizer: GradientDescent, step_count: int) -> Trajectory:
    return optimizer.compute_trajectory(step_count)
