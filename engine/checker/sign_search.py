"""The search for values on both sides of every switch of a claim.

Between the zeros of its switches a claim is smooth, so one trial stands for a whole region. The search tries each
combination of signs that it meets, and from each new one crosses the zeros of every switch: exactly along a line where
the switch is a rational function, and by Newton's method in all symbols.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import prod

import numpy as np
from flint import arb

from ..algebra import operations as op
from ..algebra.expression import Expr, walk_all
from ..evaluation.arithmetic import ArithmeticBudgetError, Array
from ..evaluation.exact import map_entries
from ..messages import Message
from ..printing.typeset import to_math
from .bounds import is_semidefinite
from .comparison import SamplePoint, get_max_literal_bits
from .polynomials import find_cell_offsets, find_constant_sign_entries, to_exact_fraction
from .sampling import EntryDistribution, is_positive_definite
from .sizes import Sizes, get_size_variables, resolve_shape
from .switches import Switch
from .trials import Trials

type Direction = dict[str, Array]
_SAMPLING_WORK = 200_000  # For the random points that the search starts from.
_EXPLORATION_WORK = 80_000  # For new combinations of signs.
_MISSING_SIGN_WORK = 350_000  # For signs that no trial has had.
_MAX_TRACKED_ENTRY_COUNT = 36  # Up to this size each entry of a switch needs both signs; beyond it, any entry.
_MAX_DEFINITE_SIZE = 12
_MAX_PERTURBED_ENTRY_COUNT = 1_000  # A larger matrix keeps its random value.
_MAX_LINE_COUNT = 3
_MAX_LITERAL_COUNT = 6
_MAX_NEWTON_STEPS = 40
_MAX_EXPONENT_BITS = 4_000
_STEP_BITS = 60


class _RefutedError(Exception):
    pass


def search_signs(trials: Trials, switches: Sequence[Switch], candidates: Sequence[Sizes]) -> Message | None:
    """Sets `trials.failing_point`, or returns why the trials are incomplete, or returns None.

    The search runs at `candidates[0]`, and samples the other sizes for signs that are missing there.
    """
    if not switches:
        return None
    search = _SignSearch(trials, switches, candidates[0])
    try:
        return search.run(candidates[1:])
    except _RefutedError:
        return None


class _SignSearch:
    def __init__(self, trials: Trials, switches: Sequence[Switch], sizes: Sizes) -> None:
        self.trials, self.switches, self.sizes, self.budget = trials, switches, sizes, trials.work_budget
        self.tolerance_bits = 2 * max(get_max_literal_bits(trials.left), get_max_literal_bits(trials.right)) + 40
        self.frontier: list[SamplePoint] = []  # One point for each combination of signs at `sizes`.
        self.phase_limit = 0.0
        self.patterns: set[tuple[object, ...]] = set()
        self.tried_signs: dict[Expr, set[int]] = {switch.expr: set() for switch in switches}
        self.tried_entry_signs: dict[Expr, list[set[int]]] = {}
        self.constant_entries: dict[Expr, list[bool]] = {}

    def run(self, other_sizes: Sequence[Sizes]) -> Message | None:
        start_points = []
        self._start_phase(_SAMPLING_WORK)
        for point in self._sample_points(self.sizes):
            start_points.append(point)
            self._visit_point(point)
        self._explore_frontier()
        self._start_phase(_MISSING_SIGN_WORK)
        for sizes in other_sizes:
            if self._has_work_left() and any(get_size_variables([expr]) for expr, _, _ in self._find_missing_signs()):
                for point in self._sample_points(sizes):
                    self._visit_point(point)
        for point in start_points:
            for expr, index, _ in list(self._find_missing_signs()):
                if self._has_work_left():
                    self._cross_zero(point, expr, index)
        self._explore_frontier()
        for expr, _, sign in self._find_missing_signs():
            key = f"verdict.untried-{'negative' if sign < 0 else 'positive'}{'' if expr.is_scalar else '-entry'}"
            return Message(key, part=to_math(expr))
        return None

    def _start_phase(self, work: float) -> None:
        """Start a phase of the search, which ends at its next check after `work` is spent."""
        self.phase_limit = self.budget.spent + work

    def _has_work_left(self) -> bool:
        return self.budget.spent < self.phase_limit

    def _explore_frontier(self) -> None:
        self._start_phase(_EXPLORATION_WORK)
        while self.frontier and self._has_work_left():
            point = self.frontier.pop()
            self._scan_lines(point)
            for switch in self.switches:
                if self._has_work_left():
                    self._cross_zero(point, switch.expr, 0)

    def _sample_points(self, sizes: Sizes) -> Iterator[SamplePoint]:
        """Each distribution, then a random one per symbol, then values near each literal in the claim."""
        numbers = [node.number for node in walk_all((self.trials.left, self.trials.right)) if node.op is op.number]
        numbers = sorted({number for number in numbers if number > 3})[-_MAX_LITERAL_COUNT:]
        near_numbers = [
            EntryDistribution(1001, 1009, sign * number / 1000) for number, sign in product(numbers, (1, -1))
        ]
        for distribution in [*self.trials.distributions, None, None, *near_numbers] if self.trials.symbols else [None]:
            try:
                yield self.trials.sample_point(sizes, distribution)
            except ArithmeticBudgetError:
                return
            if not self._has_work_left():
                return

    def _visit_point(self, point: SamplePoint, *, is_near_zero: bool = False) -> None:
        """Try the claim at `point` if its signs are new. A switch that only touches zero shows no new sign."""
        signs = [self._get_signs(point, switch.expr) for switch in self.switches]
        pattern = (
            tuple(point.sizes.values()),
            *(switch_signs if len(switch_signs) <= 4 else frozenset(switch_signs) for switch_signs in signs),
        )
        entry_signs = [
            (tried, sign)
            for switch, switch_signs in zip(self.switches, signs, strict=True)
            if point.sizes == self.sizes and 1 < len(switch_signs) <= _MAX_TRACKED_ENTRY_COUNT
            for tried, sign in zip(
                self.tried_entry_signs.setdefault(switch.expr, [set() for _ in switch_signs]), switch_signs, strict=True
            )
        ]
        is_new = pattern not in self.patterns
        if not (is_new or is_near_zero or any(sign not in tried for tried, sign in entry_signs)):
            return
        agreement = point.compare(self.trials.left, self.trials.right)
        if agreement == "unequal":
            self.trials.failing_point = point
            raise _RefutedError
        if agreement == "unknown":
            return
        for tried, sign in entry_signs:
            tried.add(sign)
        for switch, switch_signs in zip(self.switches, signs, strict=True):
            self.tried_signs[switch.expr].update(switch_signs)
        if agreement != "undefined":
            self.patterns.add(pattern)
        if is_new and point.sizes == self.sizes and (pattern, agreement) not in self.patterns:
            self.patterns.add((pattern, agreement))
            self.frontier.append(point)

    def _find_missing_signs(self) -> Iterator[tuple[Expr, int, int]]:
        """Each switch, flat entry index and sign that no trial has had and that is not known to be impossible."""
        for expr in (switch.expr for switch in self.switches if switch.needs_both_signs):
            for sign in {-1, 1} - self.tried_signs[expr]:
                # The factors at one size say nothing about another size.
                is_constant = [] if get_size_variables([expr]) else self._get_constant_entries(expr)
                if not (is_constant and all(is_constant)):
                    yield expr, is_constant.index(False) if is_constant else 0, sign
            entries = self.tried_entry_signs.get(expr, []) if expr.free_symbols else []
            for index, tried in enumerate(entries):
                is_diagonal = not expr.indices and index % (round(len(entries) ** 0.5) + 1) == 0
                missing = set() if is_diagonal and is_semidefinite(expr) else {-1, 1} - tried
                if missing and not any(self._get_constant_entries(expr)[index : index + 1]):
                    yield expr, index, min(missing)

    def _get_constant_entries(self, expr: Expr) -> list[bool]:
        if expr not in self.constant_entries:
            self.constant_entries[expr] = find_constant_sign_entries(expr, self.sizes, self.budget)
        return self.constant_entries[expr]

    def _scan_lines(self, point: SamplePoint) -> None:
        """Visit each interval between the zeros of the rational switches, along a few coordinates."""
        symbols = self._get_perturbable_symbols(*(switch.expr for switch in self.switches))
        rng = self.trials.rng
        for name in rng.sample(symbols, min(len(symbols), _MAX_LINE_COUNT)):
            step = np.zeros(point.values[name.name].shape, np.int64)
            row, column = map(rng.randrange, step.shape)
            step[row, row if "diagonal" in name.properties else column] = 1
            direction = {name.name: _project_step(self.trials.get_properties(name), step)}
            exprs = [switch.expr for switch in self.switches if name in switch.expr.free_symbols]
            for offset in find_cell_offsets(exprs, point.values, direction, self.sizes, self.budget):
                if moved := self._move_point(point, direction, offset):
                    self._visit_point(moved, is_near_zero=True)

    def _cross_zero(self, point: SamplePoint, expr: Expr, index: int) -> None:
        """Approach a zero of entry `index` of `expr` by Newton's method, and visit both sides of it."""
        value = self._get_entry(point, expr, index)
        for _ in range(_MAX_NEWTON_STEPS):
            if not value or not self._has_work_left():
                return
            direction = self._compute_gradient(point, expr, index)
            largest = max((abs(step).max() for step in direction.values()), default=0)
            if not largest:
                return
            direction = {name: map_entries(_round_fraction, step / largest) for name, step in direction.items()}
            slope = largest * sum((step * step).sum() for step in direction.values())
            max_length = 4 * (1 + max(Fraction(abs(point.values[name].astype(object)).max()) for name in direction))
            length = _round_fraction(max(-max_length, min(max_length, -value / slope)))
            if abs(length) * 2**self.tolerance_bits < 1:
                break
            if not (step := self._search_line(point, value, direction, length, expr, index)):
                return
            point, value = step
            if not value:
                break
        else:
            return
        for bits, sign in product((1, 6, self.tolerance_bits - 20), (1, -1)):
            if moved := self._move_point(point, direction, Fraction(sign, 2**bits)):
                self._visit_point(moved, is_near_zero=True)

    def _search_line(
        self, start: SamplePoint, value: Fraction, direction: Direction, length: Fraction, expr: Expr, index: int
    ) -> tuple[SamplePoint, Fraction] | None:
        """A point nearer to zero than `value`. Doubling a good step speeds up the approach to a multiple zero."""
        best: tuple[SamplePoint, Fraction] | None = None
        for _ in range(8):
            point = self._move_point(start, direction, length)
            new_value = self._get_entry(point, expr, index) if point else None
            if point and new_value is not None and (new_value < 0) != (value < 0):
                self._visit_point(point)
            if point and new_value is not None and abs(new_value) < abs(best[1] if best else value):
                best, length = (point, new_value), 2 * length
                if 16 * abs(new_value) < abs(value):
                    break
            elif best:
                break
            else:
                length /= 4
        return best

    def _compute_gradient(self, point: SamplePoint, expr: Expr, index: int) -> Direction:
        balls = self._enclose_expr(point, expr)
        assert balls is not None
        *index_values, row, column = map(int, np.unravel_index(index, balls.shape))
        entry = expr if expr.is_scalar else op.entry(expr, op.create_scalar(row + 1), op.create_scalar(column + 1))
        direction = {}
        for name in self._get_perturbable_symbols(expr):
            balls = self._enclose_expr(point, op.grad(entry, name))
            if balls is not None and all(map(_is_representable, balls[tuple(index_values)].flat)):
                self.budget.charge(20 * balls.size)
                direction[name.name] = _project_step(
                    self.trials.get_properties(name), map_entries(to_exact_fraction, balls[tuple(index_values)])
                )
        return direction

    def _get_perturbable_symbols(self, *exprs: Expr) -> list[Expr]:
        symbols = dict.fromkeys(name for expr in exprs for name in expr.free_symbols)
        small_symbols = (
            name for name in symbols if prod(resolve_shape(name, self.sizes)) <= _MAX_PERTURBED_ENTRY_COUNT
        )
        return [name for name in small_symbols if "orthogonal" not in name.properties]

    def _move_point(self, point: SamplePoint, direction: Direction, length: Fraction) -> SamplePoint | None:
        """None if a positive-definite matrix would lose that property, or is too large to check for it."""
        self.budget.charge(40 + sum(8 * step.size for step in direction.values()))
        values = {
            name: point.values[name].astype(object) + step.astype(object) * length for name, step in direction.items()
        }
        for name in self.trials.symbols:
            if name.name in values and "positive-definite" in name.properties:
                if (size := len(values[name.name])) > _MAX_DEFINITE_SIZE:
                    return None
                self.budget.charge(20 + 4 * size**3)
                if not is_positive_definite(values[name.name]):
                    return None
        return SamplePoint({**point.values, **values}, point.sizes, self.budget)

    def _enclose_expr(self, point: SamplePoint, expr: Expr) -> Array | None:
        return point.enclose(expr, min(3 * self.tolerance_bits, _MAX_EXPONENT_BITS))

    def _get_signs(self, point: SamplePoint, expr: Expr) -> tuple[int, ...]:
        """The sign of each entry, with 0 where it is uncertain. Empty if `expr` has no value."""
        balls = self._enclose_expr(point, expr)
        return () if balls is None else tuple((ball > 0) - (ball < 0) for ball in balls.flat)

    def _get_entry(self, point: SamplePoint, expr: Expr, index: int) -> Fraction | None:
        balls = self._enclose_expr(point, expr)
        if balls is None or not _is_representable(ball := balls.flat[index]):
            return None
        return Fraction(0) if ball.contains(0) else to_exact_fraction(ball)


def _project_step(properties: frozenset[str], step: Array) -> Array:
    """The part of `step` that keeps a matrix with `properties` diagonal or symmetric."""
    if "diagonal" in properties:
        return np.asarray(step * np.eye(len(step), dtype=np.int64).astype(object))
    return (step + step.T).astype(object) * Fraction(1, 2) if "symmetric" in properties else step


def _is_representable(ball: arb) -> bool:
    return ball.is_finite() and abs(int(ball.mid().man_exp()[1])) < 3 * _MAX_EXPONENT_BITS


def _round_fraction(number: Fraction | int) -> Fraction:
    """`number` to `_STEP_BITS` significant bits, which keeps the entries of a point short."""
    scale = Fraction(2) ** (_STEP_BITS + number.denominator.bit_length() - number.numerator.bit_length())
    return round(number * scale) / scale
