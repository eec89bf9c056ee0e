"""Edits of the user's θ and of the data by dragging in a plot."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from ..document.edits.regression import set_cells, set_theta
from ..document.regression import Regression
from ..numerals import Number, serialize_number
from .regression_results import get_fit

_MAX_MAGNITUDE = 1e150
_MAX_EXACT_BITS = 900


def drag_theta(regression: Regression, theta: Sequence[Number]) -> Regression:
    """Set the user's θ, unless `theta` is too large to draw or the model changed during the drag."""
    if len(theta) != regression.model.parameter_count or not all(
        -_MAX_MAGNITUDE < value < _MAX_MAGNITUDE for value in theta
    ):
        return regression
    return set_theta(regression, [_limit_precision(value) for value in theta])


def set_theta_to_fit(regression: Regression) -> Regression:
    return drag_theta(regression, get_fit(regression).theta)


def drag_y_values(regression: Regression, values: Mapping[int, Number]) -> Regression:
    """Set y from `values`, {row: y}, unless one is too large to draw."""
    if not all(-_MAX_MAGNITUDE < value < _MAX_MAGNITUDE for value in values.values()):
        return regression
    return set_cells(regression, {row: {regression.y: serialize_number(value)} for row, value in values.items()})


def _limit_precision(value: Number) -> Number:
    if (
        isinstance(value, Fraction)
        and max(value.numerator.bit_length(), value.denominator.bit_length()) < _MAX_EXACT_BITS
    ):
        return value
    return float(value)
