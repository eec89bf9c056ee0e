"""Tests one equation at random values."""

import random
from collections.abc import Collection, Iterable
from fractions import Fraction
from itertools import cycle, islice
from math import prod

from ..algebra import operations as op
from ..algebra.expression import Expr, walk_all
from ..errors import NablabError
from ..evaluation.arithmetic import ArithmeticBudgetError
from .budget import WorkBudget
from .comparison import Agreement, SamplePoint, get_max_literal_bits
from .sampling import (
    GENERAL_DISTRIBUTIONS,
    RATIONAL_DISTRIBUTIONS,
    EntryDistribution,
    estimate_sampling_work,
    sample_matrix,
)
from .sizes import Sizes, resolve_shape
from .switches import find_switches

_MAX_ENTRY_COUNT = 100_000


class Trials:
    """Runs trials and accumulates their results. Symbols in `assumed_symmetric` are sampled as symmetric matrices."""

    def __init__(
        self, left: Expr, right: Expr, work_budget: WorkBudget, assumed_symmetric: Collection[Expr] = ()
    ) -> None:
        self.left, self.right, self.work_budget, self._assumed_symmetric = left, right, work_budget, assumed_symmetric
        self.symbols = tuple(dict.fromkeys(left.free_symbols + right.free_symbols))
        nodes = walk_all((left, right))
        # For a rational claim, one agreement at random values is strong evidence of an identity.
        self.is_rational = all(op.is_rational(node) and "orthogonal" not in node.properties for node in nodes)
        self.switches = find_switches((left, right))
        self.distributions = (
            RATIONAL_DISTRIBUTIONS
            if self.is_rational
            else GENERAL_DISTRIBUTIONS + _create_literal_distributions(left, right)
        )
        self.rng = random.Random(0)
        self.agreement_count = 0
        self.agreed_sizes: set[int] = set()
        self.is_exact = True  # Whether no trial needed interval arithmetic.
        self.undecided_count = 0
        self.last_error: NablabError | None = None  # Why the latest trial without a result had none.
        self.failing_point: SamplePoint | None = None

    def sample_point(self, sizes: Sizes, distribution: EntryDistribution | None = None) -> SamplePoint:
        """If `distribution` is None, each symbol gets a random one."""
        shapes = [resolve_shape(symbol, sizes) for symbol in self.symbols]
        if sum(map(prod, shapes)) > _MAX_ENTRY_COUNT:
            raise ArithmeticBudgetError
        self.work_budget.charge(
            sum(map(estimate_sampling_work, shapes, map(self.get_properties, self.symbols), strict=True))
        )
        values = {
            symbol.name: sample_matrix(
                shape, self.get_properties(symbol), distribution or self.rng.choice(self.distributions), self.rng
            )
            for symbol, shape in zip(self.symbols, shapes, strict=True)
        }
        return SamplePoint(values, sizes, self.work_budget)

    def run_trial(self, sizes: Sizes, distribution: EntryDistribution | None = None) -> bool:
        """Return whether the sides agree at one random point. An undefined side is neither agreement nor failure."""
        try:
            point = self.sample_point(sizes, distribution)
        except ArithmeticBudgetError:
            self.undecided_count += 1
            return False
        agreement = point.compare(self.left, self.right)
        if agreement in ("equal", "overlap"):
            self.agreement_count += 1
            self.agreed_sizes.update(sizes.values())
            self.is_exact &= agreement == "equal"
            return True
        if agreement == "unequal":
            self.failing_point = point
        self.undecided_count += agreement == "unknown"
        self.last_error = point.last_error or self.last_error
        return False

    def sweep_sizes(self, candidates: Iterable[Sizes], target_count: int) -> list[Sizes]:
        """Seek `target_count` agreements at each candidate, until a failure. Return those with any agreement."""
        agreed_sizes: list[Sizes] = []
        for sizes in () if self.failing_point else candidates:
            initial_count = self.agreement_count
            for distribution in islice(
                cycle(self.distributions), max(len(self.distributions), target_count) if self.symbols else 1
            ):
                self.run_trial(sizes, distribution)
                if self.failing_point:
                    return agreed_sizes
                if self.agreement_count - initial_count >= target_count:
                    break
            if self.agreement_count > initial_count:
                agreed_sizes.append(sizes)
        return agreed_sizes

    def probe_sizes(self, sizes: Sizes) -> Agreement:
        """Return the agreement of the first decisive trial at `sizes`. Uses few trials, since `sizes` may be large."""
        initial_undecided_count = self.undecided_count
        for distribution in (
            self.distributions[: 2 if self.is_rational else None] if self.symbols else self.distributions[:1]
        ):
            if self.run_trial(sizes, distribution):
                return "equal"
            if self.failing_point:
                return "unequal"
            if self.undecided_count > initial_undecided_count + 1:
                break
        return "unknown" if self.undecided_count > initial_undecided_count else "undefined"

    def get_properties(self, symbol: Expr) -> frozenset[str]:
        return symbol.properties | {"symmetric"} if symbol in self._assumed_symmetric else symbol.properties


def _create_literal_distributions(left: Expr, right: Expr) -> tuple[EntryDistribution, ...]:
    """The nondifferentiable point of |x + 10⁵⁰| is outside the range of the default distributions."""
    bits = max(get_max_literal_bits(left), get_max_literal_bits(right))
    if bits < 5:
        return ()
    return (
        EntryDistribution(-9, 9, 2**bits),
        EntryDistribution(1, 9, 2**bits),
        EntryDistribution(-9, -1, 2**bits),
        EntryDistribution(-9, 9, Fraction(1, 16 << bits)),
    )
