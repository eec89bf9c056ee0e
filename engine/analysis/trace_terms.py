"""The terms of the trace of a product, and permutations of its factors."""

from ..algebra import operations as op
from ..algebra.expression import Expr
from ..errors import NablabError

_MAX_FACTOR_COUNT = 6


def find_trace_factors(sides: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """Return the factors of the first side that is the trace of a matrix product, or ()."""
    for side in sides:
        if side.op is op.trace and not side.indices and (product := side.args[0]).op is op.mul:
            factors = product.args
            if len(factors) <= _MAX_FACTOR_COUNT and not any(factor.is_scalar for factor in factors):
                return factors
    return ()


def build_trace_terms(left: Expr, right: Expr) -> Expr:
    """Entry (i, k) is aᵢₖbₖᵢ. Its rows sum to the diagonal of AB, and its columns to that of BA."""
    return op.hadamard(left, op.transpose(right))


def list_cyclic_traces(factors: tuple[Expr, ...]) -> list[Expr]:
    """Return the trace of each right rotation of `factors`, or [] if the shapes do not match."""
    rotations = (factors[start:] + factors[:start] for start in range(len(factors), 0, -1))
    try:
        return list(dict.fromkeys(op.trace(op.mul(*rotation)) for rotation in rotations))
    except NablabError:
        return []


def swap_last_factors(factors: tuple[Expr, ...]) -> tuple[Expr, ...]:
    return (*factors[:-2], factors[-1], factors[-2])
