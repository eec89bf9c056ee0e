"""Expands an expression into terms, so that a hint can identify a missing term."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import prod

from ..algebra import operations as op
from ..algebra.expression import Expr
from ..algebra.shapes import get_integer_exponent
from ..calculus.closed_form import expand_gradients
from ..simplifier.terms import Factor, Term, term_to_expr

_MAX_TERM_COUNT = 24


def expand_terms(expr: Expr) -> list[Expr]:
    """Return terms that sum to `expr`. A subexpression with more than `_MAX_TERM_COUNT` terms is not expanded."""
    terms = _expand_or_keep(expand_gradients(expr))
    return [
        term_to_expr(term) if term.coefficient else op.mul.combine_operands([op.ZERO, *_get_bases(term)])
        for term in terms
    ]


def _create_product(*factors: Expr, coefficient: Fraction | int = 1) -> Term:
    """A hint quotes the factors in their written order, so scalars stay in the chain."""
    return Term(coefficient, (), tuple(map(Factor, factors)))


def _get_bases(term: Term) -> list[Expr]:
    return [factor.base for factor in term.chain]


@lru_cache(maxsize=256)  # Definitions that use one another would otherwise take exponential time.
def _expand_or_keep(expr: Expr) -> list[Term]:
    terms = _expand_node(expr)
    return terms if terms and len(terms) <= _MAX_TERM_COUNT else [_create_product(expr)]


def _expand_node(expr: Expr) -> list[Term] | None:
    args = expr.args
    match expr.op:
        case op.number:
            return [Term(expr.number)]
        case op.defined if expr.free_symbols and args[0].op is not op.matrix:
            return _expand_or_keep(args[0])
        case op.neg:
            return [term.scale_by(-1) for term in _expand_or_keep(args[0])]
        case op.add:
            broadcast_args = [arg if arg.shape == expr.shape else op.mul(arg, op.ones(data=expr.shape)) for arg in args]
            return [term for arg in broadcast_args for term in _expand_or_keep(arg)]
        case op.mul:
            return _expand_product(args)
        case op.divide if args[1].op is op.number and args[1].number:
            return [term.scale_by(1 / args[1].number) for term in _expand_or_keep(args[0])]
        case op.transpose:
            terms = _expand_or_keep(args[0])
            return [
                _create_product(*map(op.transpose_simplified, _get_bases(term)[::-1]), coefficient=term.coefficient)
                for term in terms
            ]
        case op.trace | op.entry | op.index_sum | op.total:
            return [
                _create_product(
                    expr.with_args((term_to_expr(term.matrix_part), *args[1:])), coefficient=term.coefficient
                )
                for term in _expand_or_keep(args[0])
            ]
        case op.power if get_integer_exponent(args[1]) in (2, 3):
            return _expand_power(args[0], get_integer_exponent(args[1]) or 0)
    return None


def _expand_product(factors: tuple[Expr, ...]) -> list[Term] | None:
    choices = [_expand_or_keep(factor) for factor in factors]
    if prod(map(len, choices)) > _MAX_TERM_COUNT:
        return None
    terms = []
    for combination in product(*choices):
        product_factors: list[Expr] = []
        for factor, term in zip(factors, combination, strict=True):
            # Next to a matrix, a 1×1 product such as xᵀx needs parentheses.
            needs_parentheses = (
                factor.is_scalar and not _are_all_scalar(_get_bases(term)) and not _are_all_scalar(factors)
            )
            product_factors += [term_to_expr(term.matrix_part)] if needs_parentheses else _get_bases(term)
        terms.append(
            _create_product(
                *product_factors, coefficient=prod([term.coefficient for term in combination], start=Fraction(1))
            )
        )
    return terms


def _are_all_scalar(factors: Sequence[Expr]) -> bool:
    return all(factor.is_scalar for factor in factors)


def _expand_power(base: Expr, exponent: int) -> list[Term] | None:
    if base.op is op.norm and exponent == 2:
        square = op.mul(op.transpose(*base.args), *base.args)
        return _expand_or_keep(square if square.is_scalar else op.trace(square))
    return _expand_product((base,) * exponent) if len(_expand_or_keep(base)) > 1 else None
