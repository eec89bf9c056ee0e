"""Evaluates a function along one entry of its variable, without using any derivative."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from ..algebra import operations as op
from ..algebra.expression import Expr, substitute
from ..errors import NablabError
from ..evaluation.arithmetic import FloatArithmetic, InexactError
from ..evaluation.evaluator import evaluate_floats
from .claim_evaluation import ClaimEvaluation, get_gradient_variable

_MIN_AXIS_SCALE = 1e-150  # A much shorter axis overflows the plot's transform.
_PERTURBED_NAME = "·"  # Cannot collide with a user's symbol.


class EntryPerturber:
    """Uses floating point, so that a too small step shows its rounding error. Undefined values are NaN."""

    def __init__(self, claim_evaluation: ClaimEvaluation, gradient: Expr) -> None:
        self.variable = claim_evaluation.evaluator.evaluate(get_gradient_variable(gradient))
        self._function, self._sizes = _substitute_variable(gradient), claim_evaluation.sizes
        self._values = {name: FloatArithmetic().convert_array(value) for name, value in claim_evaluation.values.items()}

    def evaluate_at(self, entry: tuple[int, int], position: float) -> float:
        perturbed = self.variable.floats.copy()
        perturbed[entry] = position
        try:
            result = evaluate_floats(self._function, {**self._values, _PERTURBED_NAME: perturbed}, self._sizes)
        except NablabError, InexactError:
            return np.nan
        return float(result[0, 0]) if np.isfinite(result[0, 0]) else np.nan

    def get_curve_key(self, entry: tuple[int, int]) -> tuple[bytes, ...]:
        """Return a cache key of all values that the curve along `entry` depends on."""
        other_entries = self.variable.floats.copy()
        other_entries[entry] = 0
        constants = (
            self._values[symbol.name] for symbol in self._function.free_symbols if symbol.name != _PERTURBED_NAME
        )
        return tuple(values.tobytes() for values in (other_entries, *constants))

    def compute_increment(self, entry: tuple[int, int], step: float) -> float:
        coordinate = float(self.variable.floats[entry])
        return self.evaluate_at(entry, coordinate + step) - self.evaluate_at(entry, coordinate)

    def compute_forward_difference(self, entry: tuple[int, int], step: float) -> float:
        return self.compute_increment(entry, step) / step

    def sample_curve(
        self, entry: tuple[int, int], positions: Iterable[float], report_progress: Callable[[float], None]
    ) -> np.ndarray:
        values = []
        for position in positions:
            report_progress(0)
            values.append(self.evaluate_at(entry, position))
        return np.array(values)


def choose_axis_range(position: Fraction | float, current_range: tuple[float, float] | None) -> tuple[float, float]:
    """Return an axis range around `position`, or `current_range` if `position` is well inside it."""
    coordinate = float(position)
    half_width = (
        5 * 10.0 ** np.floor(np.log10(abs(coordinate)))
        if abs(coordinate) >= 20 or _MIN_AXIS_SCALE < abs(coordinate) < 0.01
        else 5.0
    )
    if (
        current_range
        and abs(coordinate - sum(current_range) / 2) < 0.45 * (current_range[1] - current_range[0]) <= 9 * half_width
    ):
        return current_range
    centre = round(coordinate / (half_width / 5)) * (half_width / 5)
    return centre - half_width, centre + half_width


@lru_cache(maxsize=32)
def _substitute_variable(gradient: Expr) -> Expr:
    """Return the function with its variable replaced by a symbol, so that a `:=` definition can be perturbed too."""
    variable = get_gradient_variable(gradient)
    return substitute(gradient.args[0], {variable: op.create_symbol(_PERTURBED_NAME, variable.shape)})
