"""The normal form of the simplifier: a sum of terms, each a coefficient times scalars times a chain of matrices.

Transposes apply to single factors, so equal terms compare equal. Parenthesized sums are expanded only on request.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..algebra import operations as op
from ..algebra.expression import Expr, Operation, Shape

type Rational = Fraction | int
type Powers = tuple[tuple[Expr, Rational], ...]  # Distinct bases with their exponents.
type LikeTermKey = tuple[frozenset[tuple[Expr, Rational]], tuple[Factor, ...]]


class Factor(NamedTuple):
    base: Expr
    power: int = 1
    is_transposed: bool = False

    @property
    def shape(self) -> Shape:
        rows, columns = self.base.shape
        return (columns, rows) if self.is_transposed else (rows, columns)


class Term(NamedTuple):
    """`shape` and `like_term_key` require a simplified term: a scalar has no chain, and a matrix of ones is 1·1ᵀ."""

    coefficient: Rational = 1
    scalars: Powers = ()
    chain: tuple[Factor, ...] = ()

    @property
    def like_term_key(self) -> LikeTermKey:
        """Equal for terms that differ only in `coefficient`."""
        return frozenset(self.scalars), self.chain

    @property
    def shape(self) -> Shape:
        return (self.chain[0].shape[0], self.chain[-1].shape[1]) if self.chain else (1, 1)

    @property
    def scalar_part(self) -> Term:
        return Term(self.coefficient, self.scalars)

    @property
    def matrix_part(self) -> Term:
        return Term(1, (), self.chain)

    @property
    def has_equal_entries(self) -> bool:
        return all(factor.base.op is op.ones for factor in self.chain)

    @property
    def magnitude(self) -> Rational:
        return -self.coefficient if self.coefficient < 0 else self.coefficient

    def scale_by(self, multiplier: Rational) -> Term:
        return Term(self.coefficient * multiplier, self.scalars, self.chain)


def create_atomic_term(expr: Expr) -> Term:
    return Term(1, ((expr, 1),)) if expr.is_scalar else Term(1, (), (Factor(expr),))


def create_ones_term(shape: Shape) -> Term:
    sides = zip(shape, (False, True), strict=True)
    return Term(
        1, (), tuple(Factor(op.ones(data=(size, 1)), 1, is_transposed) for size, is_transposed in sides if size != 1)
    )


def create_identity_term(size: int | str) -> Term:
    return Term() if size == 1 else create_atomic_term(op.create_identity(size))


def merge_powers(powers: Iterable[tuple[Expr, Rational]]) -> Powers:
    exponents: dict[Expr, Rational] = {}
    for base, exponent in powers:
        exponents[base] = exponents.get(base, 0) + exponent
    return tuple([(base, exponent) for base, exponent in exponents.items() if exponent])


def collect_like_terms(terms: Sequence[Term]) -> list[Term]:
    """A sum that cancels keeps one term with coefficient 0, which preserves its shape."""
    if len(terms) == 1:
        return list(terms)
    terms_by_key: dict[LikeTermKey, Term] = {}
    for term in terms:
        like_term = terms_by_key.get(key := term.like_term_key)
        terms_by_key[key] = (
            term if like_term is None else like_term._replace(coefficient=like_term.coefficient + term.coefficient)
        )
    return [term for term in terms_by_key.values() if term.coefficient] or [terms[0].scale_by(0)]


def sum_to_expr(terms: Sequence[Term]) -> Expr:
    if len(terms) == 1:
        return term_to_expr(terms[0])
    # A scalar is broadcast only if another term determines the shape, which an identity matrix does not.
    can_broadcast = not all(term.has_equal_entries or term.chain[0].base.op is op.identity for term in terms)
    return op.add(
        *[term_to_expr(term.scalar_part if can_broadcast and term.has_equal_entries else term) for term in terms]
    )


def term_to_expr(term: Term) -> Expr:
    if not term.coefficient:
        return op.zeros(data=term.shape) if term.chain else op.ZERO
    magnitude = term.magnitude
    numerator = [_build_power(op.power, base, exponent) for base, exponent in term.scalars if exponent > 0]
    denominator = [_build_power(op.power, base, -exponent) for base, exponent in term.scalars if exponent < 0]
    if denominator and magnitude.denominator != 1:
        denominator.insert(0, op.create_scalar(magnitude.denominator))
        magnitude = magnitude.numerator
    if len(numerator) == 1 and numerator[0].op is op.mul and not term.chain:
        numerator = list(numerator[0].args)
    numerator += _chain_to_exprs(term.chain)
    if magnitude != 1 or not numerator:
        numerator.insert(0, op.create_scalar(magnitude))
    tree = (
        op.divide(op.mul.combine_operands(numerator), op.mul.combine_operands(denominator))
        if denominator
        else op.mul.combine_operands(numerator)
    )
    return op.neg(tree) if term.coefficient < 0 else tree


def entrywise_product_to_expr(powers: Powers) -> Expr:
    numerator, denominator = (
        [_build_power(op.entry_power, base, sign * exponent) for base, exponent in powers if sign * exponent > 0]
        for sign in (1, -1)
    )
    product = op.hadamard.combine_operands(numerator or [op.ONE])
    return op.entry_divide(product, op.hadamard.combine_operands(denominator)) if denominator else product


def _build_power(operation: Operation, base: Expr, exponent: Rational) -> Expr:
    return base if exponent == 1 else operation(base, op.create_scalar(exponent))


def _chain_to_exprs(chain: Sequence[Factor]) -> list[Expr]:
    trees: list[Expr] = []
    for factor in chain:
        base, power, is_transposed = factor
        if base.op is op.ones:
            rows = trees.pop().shape[0] if is_transposed and trees and trees[-1].op is op.ones else factor.shape[0]
            trees.append(op.ones(data=(rows, factor.shape[1])))
            continue
        tree = op.inverse(base) if power == -1 else _build_power(op.power, base, power)
        trees.append(op.transpose(tree) if is_transposed else tree)
    return trees
