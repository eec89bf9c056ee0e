"""Evaluation for display: exact where possible, otherwise accurate to about the last digit of a float.

    evaluator = AdaptiveEvaluator({"A": array_of_fractions, "x": array_of_floats})
    evaluator.evaluate(side).entries    # An `UndefinedValueError` affects only this tree.
    evaluator.evaluate(side.args[0])    # Any tree over the same symbols. Shared subtrees are computed once.

Create a new `AdaptiveEvaluator` whenever an input value changes.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache

import numpy as np
from flint import arb

from ..algebra.expression import Expr, walk
from ..algebra.operations import grad, mul
from ..errors import LimitExceededError, NablabError, UndefinedValueError
from ..messages import Message
from ..numerals import to_float
from ..printing.typeset import to_math
from .arithmetic import ArithmeticBudgetError, Array, FloatArithmetic, InexactError
from .evaluator import Evaluator
from .exact import DEFAULT_BUDGET, ExactArithmetic, map_entries, to_fraction
from .interval import IntervalArithmetic
from .removable_singularities import remove_singularities

_PRECISION_BITS = (128, 1536, 16384)
_SMALLEST_FLOAT = arb(2) ** -1075


class MatrixValue:
    """A matrix, after one leading axis for each of `indices`: the names of the tree's free indices."""

    def __init__(self, raw: Array, indices: tuple[str, ...]) -> None:
        self.raw, self.indices = raw, indices  # `fmpq` objects, or floats
        self.is_exact = raw.dtype == object

    @cached_property
    def entries(self) -> Array:
        """Fractions if `is_exact`, else finite floats."""
        return map_entries(to_fraction, self.raw) if self.is_exact else self.raw

    @cached_property
    def floats(self) -> Array:
        """An exact number too large for a float is infinite here."""
        return FloatArithmetic().convert_array(self.raw)

    def select_indices(self, index_values: Mapping[str, int]) -> MatrixValue:
        """Return the matrix at the 1-based `index_values`, each clamped to its range."""
        lengths = zip(self.indices, self.raw.shape, strict=False)
        return MatrixValue(
            self.raw[tuple(min(max(index_values.get(name, 1), 1), length) - 1 for name, length in lengths)], ()
        )


class AdaptiveEvaluator:
    """`values` are 2-D arrays. A result that depends on an array of floats is never exact.

    `sizes` is as for `Evaluator`. `budget` limits exact work, and separately interval work, in approximate
    microseconds; beyond it, evaluation falls back to floating point. Lower it to keep a frame short.
    """

    def __init__(
        self, values: Mapping[str, Array], sizes: Mapping[str, int] | None = None, budget: float = DEFAULT_BUDGET
    ) -> None:
        self._exact = Evaluator(ExactArithmetic(budget), values, sizes)
        self._intervals = [
            Evaluator(IntervalArithmetic(bits, budget / 2), values, sizes, self._exact) for bits in _PRECISION_BITS
        ]
        self._floating = Evaluator(FloatArithmetic(), values, sizes, self._exact)
        self._cache: dict[Expr, MatrixValue] = {}

    def evaluate(self, expr: Expr) -> MatrixValue:
        if expr not in self._cache:
            raw = self._evaluate_past_singularities(expr)
            for function in find_differentiated_functions(expr):
                self._require_defined(function)
            if raw.dtype != object and not np.isfinite(raw).all():
                raise LimitExceededError(Message("algebra.out-of-range", part=to_math(expr)))
            self._cache[expr] = MatrixValue(raw, tuple(index.name for index in expr.indices))
        return self._cache[expr]

    def try_evaluate(self, expr: Expr) -> MatrixValue | NablabError:
        try:
            return self.evaluate(expr)
        except NablabError as error:
            return error

    def _require_defined(self, expr: Expr) -> None:
        """Raise if `expr` is undefined. Exact arithmetic can compute a gradient without evaluating its function."""
        try:
            self._evaluate_raw(expr)
        except NablabError as error:
            if error.kind == "undefined":
                raise

    def _evaluate_past_singularities(self, expr: Expr) -> Array:
        try:
            return self._evaluate_raw(expr)
        except NablabError as error:
            if expr.op is grad and error.message.key == "algebra.no-gradient":
                with suppress(InexactError, NablabError):
                    return self._evaluate_raw(remove_singularities(expr, self._exact.evaluate))
            raise

    def _evaluate_raw(self, expr: Expr) -> Array:
        try:
            return self._exact.evaluate(expr)
        except InexactError:
            pass
        estimate, overflowed = None, False
        for evaluator in self._intervals:
            try:
                balls = evaluator.evaluate(expr)
            except ArithmeticBudgetError:
                break
            except InexactError:
                continue
            overflowed = not all(ball.is_finite() for ball in balls.flat)
            if not overflowed:
                estimate = np.array([0.0 if ball.contains(0) else to_float(ball) for ball in balls.flat])
                estimate = estimate.reshape(balls.shape)
                if all(ball.rel_accuracy_bits() > 55 or ball.rad() < _SMALLEST_FLOAT for ball in balls.flat):
                    return estimate
        else:
            if estimate is None and not overflowed:
                raise UndefinedValueError(Message("algebra.too-close", part=to_math(expr)))
            raise LimitExceededError(Message("algebra.out-of-range", part=to_math(expr)))
        return self._floating.evaluate(expr) if estimate is None else estimate


def list_intermediates(expr: Expr) -> list[Expr]:
    """List the steps of a manual calculation of `expr` in order, ending with `expr`. ABC comes after AB."""
    steps: list[Expr] = []
    for node in walk(expr, lambda node: () if node.op.name in ("defined", "matrix") else node.args):
        if node.op is mul:
            steps += [mul(*node.args[:count]) for count in range(2, len(node.args))]
        if node.args and node.op.name not in ("defined", "matrix"):
            steps.append(node)
    return list(dict.fromkeys(steps))


@lru_cache(maxsize=512)
def find_differentiated_functions(expr: Expr) -> list[Expr]:
    """Return the operand of each ∇ and ∂ in `expr`."""
    return [node.args[0] for node in walk(expr) if node.op.name in ("grad", "diff")]
