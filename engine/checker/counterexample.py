"""Shrinks a failing sample point to a minimal counterexample."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import isqrt

import numpy as np

from ..algebra.expression import Expr, collect_free_indices
from ..evaluation.adaptive import MatrixValue
from ..evaluation.arithmetic import ArithmeticBudgetError, Array
from ..evaluation.exact import map_entries
from .budget import BudgetExhaustedError, WorkBudget
from .comparison import SamplePoint
from .sampling import SMALL_INTEGER_DISTRIBUTIONS, is_positive_definite
from .sizes import MIN_SIZE, Sizes, resolve_shape
from .trials import Trials
from .verdict import Counterexample

_ATTEMPTS_PER_DISTRIBUTION = 4
_MAX_DEFINITE_SIZE = 12
_SIMPLE_DENOMINATORS = (1, 2, 4, *(10**digits for digits in (1, 2, 3, 4, 6, 9, 12, 18)))


def minimize_counterexample(failed_trials: Trials, work_budget: WorkBudget) -> Counterexample:
    """The result is locally minimal: no size or single entry can be reduced without making a whole matrix 0.

    If `work_budget` is exhausted, return the smallest counterexample found so far.
    """
    assert failed_trials.failing_point
    shrinker = _CounterexampleShrinker(
        Trials(failed_trials.left, failed_trials.right, work_budget), failed_trials.failing_point
    )
    with suppress(BudgetExhaustedError, ArithmeticBudgetError):
        shrinker.shrink_sizes()
        shrinker.prefer_small_integers()
        while shrinker.shrink_entries() or shrinker.crop_matrices():
            pass
    return _build_counterexample(shrinker.best_point, failed_trials.left, failed_trials.right)


class _CounterexampleShrinker:
    def __init__(self, trials: Trials, start: SamplePoint) -> None:
        self.trials, self.best_point = trials, start

    def shrink_sizes(self) -> None:
        while any(self._try_sizes(sizes) for sizes in _iter_smaller_sizes(self.best_point.sizes)):
            pass

    def prefer_small_integers(self) -> None:
        distributions = (
            distribution for distribution in SMALL_INTEGER_DISTRIBUTIONS for _ in range(_ATTEMPTS_PER_DISTRIBUTION)
        )
        any(
            self._try_point(self.trials.sample_point(self.best_point.sizes, distribution))
            for distribution in distributions
        )

    def shrink_entries(self) -> bool:
        previous = self.best_point
        for symbol in self.trials.symbols:
            if "orthogonal" in symbol.properties:
                continue
            for block in _iter_blocks(*self.best_point.values[symbol.name].shape):
                values = self.best_point.values[symbol.name]
                any(self._try_block_value(symbol, values, block, entry) for entry in _get_simpler_values(values[block]))
        return self.best_point is not previous

    def crop_matrices(self) -> bool:
        """Try dropping the last row and column, which can preserve a failure that random sampling rarely finds."""
        symbols, values = self.trials.symbols, self.best_point.values
        for sizes in (
            ()
            if any("orthogonal" in symbol.properties for symbol in symbols)
            else _iter_smaller_sizes(self.best_point.sizes)
        ):
            cropped = {
                symbol.name: values[symbol.name][tuple(map(slice, resolve_shape(symbol, sizes)))] for symbol in symbols
            }
            if self._try_point(SamplePoint(cropped, sizes, self.trials.work_budget)):
                return True
        return False

    def _try_sizes(self, sizes: Sizes) -> bool:
        return any(
            self._try_point(self.trials.sample_point(sizes, distribution)) for distribution in self.trials.distributions
        )

    def _try_block_value(self, symbol: Expr, values: Array, block: tuple[slice, slice], entry: Fraction | int) -> bool:
        self.trials.work_budget.charge(10 + values.size / 10)
        changed = values.copy()
        changed[block] = entry
        if "symmetric" in symbol.properties:
            changed[block[::-1]] = entry
        if "positive-definite" in symbol.properties:
            if len(changed) > _MAX_DEFINITE_SIZE:
                return False
            self.trials.work_budget.charge(len(changed) ** 3 + 20)
            if not is_positive_definite(changed):
                return False
        return self._try_point(
            SamplePoint(
                {**self.best_point.values, symbol.name: changed}, self.best_point.sizes, self.trials.work_budget
            )
        )

    def _try_point(self, point: SamplePoint) -> bool:
        """Accept `point` if it refutes the claim. A new zero matrix is rejected: it would suggest a degenerate case."""
        if any(previous.any() and not point.values[name].any() for name, previous in self.best_point.values.items()):
            return False
        is_counterexample = point.compare(self.trials.left, self.trials.right) == "unequal"
        if is_counterexample:
            self.best_point = point
        return is_counterexample


def _iter_smaller_sizes(sizes: Sizes) -> Iterator[Sizes]:
    if len(sizes) > 1 and min(sizes.values()) > MIN_SIZE:
        yield {variable: size - 1 for variable, size in sizes.items()}
    for variable, size in sizes.items():
        if size > MIN_SIZE:
            yield {**sizes, variable: size - 1}


def _iter_blocks(rows: int, columns: int) -> Iterator[tuple[slice, slice]]:
    """Yield the blocks outside the leading 2×2, row ranges of halving height, then single entries, last to first."""
    yield from ((slice(2, None), slice(None)), (slice(None), slice(2, None)))
    height = rows
    while height > 1:
        yield from ((slice(top, top + height), slice(None)) for top in reversed(range(0, rows, height)))
        height //= 2
    for i in reversed(range(rows)):
        if columns > 2:
            yield slice(i, i + 1), slice(None)
        yield from ((slice(i, i + 1), slice(j, j + 1)) for j in reversed(range(columns)))


def _get_simpler_values(block: Array) -> list[Fraction | int]:
    if block.size != 1:
        return [0] if block.any() else []
    entry = block.item()
    smaller_values = [int(entry - Fraction(entry) / divisor) for divisor in (2, 8, 64, 2 * abs(entry) + 1)]
    smaller_values.insert(0, isqrt(int(abs(entry))) * (1 if entry > 0 else -1))
    candidates: list[Fraction | int] = [0, 1, -1, 2, -2, 3, -3, *smaller_values, Fraction(1, 2), Fraction(-1, 2)]
    candidates += [Fraction(round(entry * scale), scale) for scale in _SIMPLE_DENOMINATORS if scale < entry.denominator]
    return [candidate for candidate in dict.fromkeys(candidates) if _get_complexity(candidate) < _get_complexity(entry)]


def _get_complexity(entry: Fraction | int) -> tuple[int, int, bool]:
    return entry.denominator, abs(entry.numerator), entry < 0


def _build_counterexample(point: SamplePoint, left: Expr, right: Expr) -> Counterexample:
    entry_index = np.argwhere(point.unequal_mask)[0].tolist()
    indices = {
        index.name: offset + 1 for index, offset in zip(collect_free_indices((left, right)), entry_index, strict=False)
    }
    results = [point.adaptive_evaluator.try_evaluate(side) for side in (left, right)]
    side_values = [value.select_indices(indices) if isinstance(value, MatrixValue) else None for value in results]
    values = {name: map_entries(Fraction, point.values[name].astype(object)) for name in sorted(point.values)}
    return Counterexample(values, point.sizes, indices, *side_values)
