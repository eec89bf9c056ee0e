"""The state of a derivation: a sum of goals c·∇ tr(K U) with constant K, and of solved terms."""

from collections.abc import Sequence
from typing import NamedTuple

from ..algebra.expression import Expr, Path
from ..simplifier.terms import Term


class GradientGoal(NamedTuple):
    weight: Term  # c·Kᵀ, which has the shape of U
    node: Expr  # U
    path: Path  # Of `node` in the function.
    summed_indices: tuple[Expr, ...] = ()
    operand_index: int | None = None  # After the product rule, the only operand that is differentiated.


class SolvedTerm(NamedTuple):
    """One term of the gradient, before summation over `summed_indices`."""

    weight: Term
    path: Path
    summed_indices: tuple[Expr, ...]
    is_transposed: bool  # Whether the term was derived as Kᵀ.


class RuleApplication(NamedTuple):
    """The result of applying `rule` to a goal. A `Term` in `bindings` is a weight, and is displayed as its K."""

    rule: str
    outcomes: Sequence[GradientGoal | SolvedTerm]
    bindings: dict[str, Expr | Term]
