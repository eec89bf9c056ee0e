"""Splits a gradient claim into terms, and matches them to the occurrences of the variable."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from ..algebra import operations as op
from ..algebra.expression import Expr, Path, walk
from ..calculus.closed_form import Gradient, derive_gradient
from ..errors import NablabError
from .claim_evaluation import clamp_entry, find_gradient, orient_entry

FINITE_DIFFERENCES_KEY = "finite differences"  # Replaces the node in a highlight tag.


@dataclass(frozen=True, eq=False)
class GradientClaim:
    """`sides` are the claim's, with the closed form added to a lone gradient.

    `formula` is the side that the gradient is claimed to equal. `closed_form` is the derived gradient, or an error.
    """

    sides: tuple[Expr, ...]
    gradient: Expr
    formula: Expr | None
    closed_form: Gradient | NablabError

    @cached_property
    def independent_formula(self) -> Expr | None:
        """A formula that can be evaluated without automatic differentiation."""
        if self.formula and not any(node.op in (op.grad, op.diff) for node in walk(self.formula)):
            return self.formula
        return None if isinstance(self.closed_form, NablabError) else self.closed_form.expr

    @cached_property
    def terms(self) -> tuple[Expr, ...]:
        return () if not self.formula else self.formula.args if self.formula.op is op.add else (self.formula,)

    @cached_property
    def occurrence_terms(self) -> list[tuple[Path, Expr]]:
        """Each occurrence of the variable with its term, in the order of `terms`, and unmatched ones last."""
        occurrences = [] if isinstance(self.closed_form, NablabError) else self.closed_form.terms
        order = {term: index for index, term in enumerate(self.terms)}
        return sorted(occurrences, key=lambda occurrence: order.get(occurrence[1], len(order)))

    @cached_property
    def is_split_by_occurrence(self) -> bool:
        return len(self.terms) > 1 and self.terms == tuple(term for _, term in self.occurrence_terms)

    @cached_property
    def derivative_nodes(self) -> set[Expr]:
        """The nodes whose entries are partial derivatives, or terms of them."""
        terms = [*self.terms, *(term for _, term in self.occurrence_terms)]
        unsigned = [term.args[0] for term in terms if term.op is op.neg]
        nodes = (*self.sides, *terms, *unsigned, self.independent_formula)
        return {node for node in nodes if node and node.shape == self.gradient.shape}

    def get_selected_tags(self, entry: tuple[int, int]) -> set[object]:
        """Return the tags (node, row, column) of the partial derivatives with respect to `entry`."""
        row, column = orient_entry(self.gradient, clamp_entry(self.gradient, entry))
        return {(node, row, column) for node in (*self.derivative_nodes, FINITE_DIFFERENCES_KEY)}


@lru_cache(maxsize=32)
def analyze_gradient_claim(sides: tuple[Expr, ...]) -> GradientClaim | None:
    if not (gradient := find_gradient(sides)):
        return None
    derived: Gradient | NablabError
    try:
        derived = derive_gradient(*gradient.args)
    except NablabError as error:
        derived = error
    if len(sides) == 1 and not isinstance(derived, NablabError):
        sides = (gradient, derived.expr)
    other_sides = [side for side in sides if side is not gradient]
    return GradientClaim(sides, gradient, other_sides[-1] if other_sides else None, derived)
