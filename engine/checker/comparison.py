"""Compares expressions at given values: exactly where possible, otherwise by interval arithmetic."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
from flint import arb

from ..algebra import operations as op
from ..algebra.arrays import align_axes
from ..algebra.expression import Expr, collect_free_indices, walk
from ..errors import NablabError
from ..evaluation.adaptive import AdaptiveEvaluator, find_differentiated_functions
from ..evaluation.arithmetic import ArithmeticBudgetError, Array, InexactError
from ..evaluation.evaluator import Evaluator
from ..evaluation.exact import DEFAULT_BUDGET, ExactArithmetic
from ..evaluation.interval import IntervalArithmetic
from .budget import InterruptibleArithmetic, WorkBudget

# "overlap": the enclosures of the two sides overlap, and are far narrower than any number in the claim.
# "unknown": the evaluation exceeds the budget, or the values are too close to a domain boundary to decide.
type Agreement = Literal["unequal", "undefined", "unknown", "overlap", "equal"]
FRAME_BUDGET = 20_000
_COMPARISON_WORK = 80  # The set-up of the evaluators, and the comparison of their results.
_AGREEMENTS_BY_SEVERITY: tuple[Agreement, ...] = ("undefined", "unequal", "unknown", "overlap", "equal")
_INITIAL_PRECISION, _MAX_PRECISION, _GUARD_BITS = 320, 40_000, 100


def compare_sides(
    sides: Sequence[Expr],
    values: Mapping[str, Array],
    sizes: Mapping[str, int] | None = None,
    budget: float = FRAME_BUDGET,
) -> Agreement:
    """Return the worst agreement of adjacent `sides` over all values of their free indices. Never raises."""
    point = SamplePoint(values, sizes, budget=budget)
    return min((point.compare(*pair) for pair in pairwise(sides)), key=_AGREEMENTS_BY_SEVERITY.index, default="equal")


def evaluate_sides(evaluator: Evaluator, left: Expr, right: Expr) -> Sequence[Array]:
    """Return both values broadcast to one shape, with an axis for each index that is free in either."""
    scope = collect_free_indices((left, right))
    return np.broadcast_arrays(*(align_axes(evaluator.evaluate(side), side.indices, scope) for side in (left, right)))


class SamplePoint:
    """Values for the free symbols. Intermediate results are cached between comparisons."""

    def __init__(
        self,
        values: Mapping[str, Array],
        sizes: Mapping[str, int] | None = None,
        work_budget: WorkBudget | None = None,
        budget: float = DEFAULT_BUDGET,
    ) -> None:
        self.values, self.sizes, self._work_budget, self._budget = values, dict(sizes or {}), work_budget, budget
        self.last_error: NablabError | None = None  # Why the latest comparison had no result.
        self.unequal_mask: Array = np.zeros((1, 1), bool)  # The entries that differ in the latest "unequal" result.
        exact = _InterruptibleExact(budget)
        exact.work_budget = work_budget
        self._exact_evaluator = Evaluator(exact, values, sizes)
        self._interval_evaluators: dict[int, tuple[Evaluator, _MagnitudeTrackingInterval]] = {}

    @cached_property
    def adaptive_evaluator(self) -> AdaptiveEvaluator:
        return AdaptiveEvaluator(self.values, self.sizes, budget=5 * FRAME_BUDGET)

    def compare(self, left: Expr, right: Expr) -> Agreement:
        if self._work_budget:
            self._work_budget.charge(_COMPARISON_WORK)
        try:
            try:
                self.unequal_mask = np.not_equal(*evaluate_sides(self._exact_evaluator, left, right))
                agreement: Agreement = "unequal" if self.unequal_mask.any() else "equal"
            except InexactError:
                agreement = self._compare_intervals(left, right)
            if agreement == "unequal":
                # A gradient can have an exact value where its function has none.
                for function in find_differentiated_functions(left) + find_differentiated_functions(right):
                    self._get_interval_evaluator(_INITIAL_PRECISION)[0].evaluate(function)
        except InexactError:
            return "unknown"
        except NablabError as error:
            self.last_error = error
            return "undefined" if error.kind == "undefined" else "unknown"
        return agreement

    def enclose(self, expr: Expr, extra_bits: int) -> Array | None:
        """Intervals that contain the entries of `expr`, or None if it is undefined or exceeds the budget."""
        if self._work_budget:
            self._work_budget.charge(_COMPARISON_WORK)
        try:
            return self._get_interval_evaluator(_INITIAL_PRECISION + extra_bits)[0].evaluate(expr)
        except InexactError, NablabError:
            return None

    def _compare_intervals(self, left: Expr, right: Expr) -> Agreement:
        bits, max_literal_bits = _INITIAL_PRECISION, max(get_max_literal_bits(left), get_max_literal_bits(right))
        for _ in range(3):
            evaluator, arithmetic = self._get_interval_evaluator(bits)
            try:
                with arithmetic.enter_context():
                    differences = np.subtract(*evaluate_sides(evaluator, left, right))
            except ArithmeticBudgetError:
                break
            except InexactError:
                bits *= 4
            else:
                self.unequal_mask = np.array([not difference.contains(0) for difference in differences.flat]).reshape(
                    differences.shape
                )
                if self.unequal_mask.any():
                    return "unequal"
                exponent_bits = max(arithmetic.max_exponent_bits, max_literal_bits)
                if 4 * exponent_bits > _MAX_PRECISION:
                    break
                max_radius = arb(2) ** -(3 * exponent_bits + _GUARD_BITS)
                if all(difference.rad() < max_radius for difference in differences.flat):
                    return "overlap"
                bits = max(2 * bits, 4 * exponent_bits + _INITIAL_PRECISION)
            bits = min(bits, _MAX_PRECISION + _INITIAL_PRECISION)
        return "unknown"

    def _get_interval_evaluator(self, bits: int) -> tuple[Evaluator, _MagnitudeTrackingInterval]:
        if bits not in self._interval_evaluators:
            arithmetic = _MagnitudeTrackingInterval(bits, self._budget)
            arithmetic.work_budget = self._work_budget
            self._interval_evaluators[bits] = (
                Evaluator(arithmetic, self.values, self.sizes, self._exact_evaluator),
                arithmetic,
            )
        return self._interval_evaluators[bits]


class _InterruptibleExact(InterruptibleArithmetic, ExactArithmetic):
    pass


class _MagnitudeTrackingInterval(InterruptibleArithmetic, IntervalArithmetic):
    """`max_exponent_bits` is the largest |log₂ x| of any value x so far. It sets the precision of a comparison."""

    max_exponent_bits = 0

    def convert_array(self, values: Array) -> Array:
        return self.check_result(super().convert_array(values))

    def check_result(self, values: Array) -> Array:
        for ball in values.flat:
            if ball.is_finite() and not ball.contains(0):
                mantissa, exponent = ball.mid().man_exp()
                self.max_exponent_bits = max(self.max_exponent_bits, abs(int(exponent) + mantissa.bit_length()))
        return values

    def apply_function(self, name: str, values: Array) -> Array:
        if name in ("tanh", "sigmoid"):  # Both converge to 1 exponentially.
            self.check_result(super().apply_function("exp", values))
        return super().apply_function(name, values)


@lru_cache(maxsize=512)
def get_max_literal_bits(expr: Expr) -> int:
    """Return the bit length of the longest numerator or denominator of a literal in `expr`."""
    numbers = (node.number for node in walk(expr) if node.op is op.number)
    return max((max(number.numerator, number.denominator).bit_length() for number in numbers), default=0)
