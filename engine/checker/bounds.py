"""Structural bounds that hold at every size and at every value where an expression is defined."""

from fractions import Fraction
from functools import lru_cache, reduce
from math import inf

from ..algebra import operations as op
from ..algebra.expression import Expr, Operation, get_literal_value, walk
from .sizes import MIN_SIZE

type Bound = Fraction | float  # The floats are the two infinities.
type Bounds = tuple[Bound, Bound]
_ZERO, _ONE = Fraction(0), Fraction(1)
_UNBOUNDED: Bounds = (-inf, inf)
_NONNEGATIVE: Bounds = (_ZERO, inf)
_MAX_BOUND_BITS = 4_000
_FIXED_BOUNDS: dict[Operation, Bounds] = {
    op.pi: (Fraction(314, 100), Fraction(315, 100)),
    op.ones: (_ONE, _ONE),
    op.zeros: (_ZERO, _ZERO),
    op.identity: (_ZERO, _ONE),
    op.unit: (_ZERO, _ONE),
    op.index: (_ONE, inf),
    op.norm: _NONNEGATIVE,
    op.sigmoid: (_ZERO, _ONE),
    op.tanh: (-_ONE, _ONE),
    op.sin: (-_ONE, _ONE),
    op.cos: (-_ONE, _ONE),
}


@lru_cache(maxsize=512)
def get_bounds(expr: Expr) -> Bounds:
    """A closed interval that contains every entry of `expr`."""
    bounds: dict[Expr, Bounds] = {}
    for node in walk(expr):
        low, high = _derive_bounds(node, [bounds[arg] for arg in node.args])
        bounds[node] = _widen_to_sign((low, high)) if _is_too_long(low) or _is_too_long(high) else (low, high)
    return bounds[expr]


def has_constant_sign(expr: Expr) -> bool:
    """Whether `expr` is known never to be negative, or never to be positive."""
    low, high = get_bounds(expr)
    return low >= 0 or high <= 0


def is_semidefinite(expr: Expr) -> bool:
    """Whether `expr` is known to be symmetric and positive semidefinite."""
    if expr.op in (op.defined, op.const, op.transpose, op.inverse, op.adjugate):
        return is_semidefinite(expr.args[0])
    if expr.op is op.add:
        return all(map(is_semidefinite, expr.args))
    if expr.op is op.mul:
        factors = [arg for arg in expr.args if not (arg.is_scalar and get_bounds(arg)[0] >= 0)]
        while len(factors) > 1 and _is_transpose_of(factors[0], factors[-1]):
            factors = factors[1:-1]
        return not factors or (len(factors) == 1 and is_semidefinite(factors[0]))
    is_nonnegative_number = expr.op is op.number
    return is_nonnegative_number or expr.op is op.identity or "positive-definite" in expr.properties


def _derive_bounds(node: Expr, operands: list[Bounds]) -> Bounds:
    if node.op in _FIXED_BOUNDS:
        return _FIXED_BOUNDS[node.op]
    low, high = operands[0] if operands else _UNBOUNDED
    match node.op:
        case op.number:
            return node.number, node.number
        case op.size:
            size = node.extent
            return (Fraction(size), Fraction(size)) if isinstance(size, int) else (Fraction(MIN_SIZE), inf)
        case op.entry if len(node.args) == 3 and node.args[1] is node.args[2] and is_semidefinite(node.args[0]):
            return _NONNEGATIVE
        case op.defined | op.const | op.transpose | op.entry:
            return low, high
        case op.matrix:
            return min(operand[0] for operand in operands), max(operand[1] for operand in operands)
        case op.diag:
            return min(low, _ZERO), max(high, _ZERO)
        case op.neg:
            return -high, -low
        case op.add:
            return reduce(_add, [operand[0] for operand in operands]), reduce(
                _add, [operand[1] for operand in operands]
            )
        case op.trace | op.det if is_semidefinite(node.args[0]):
            return _NONNEGATIVE
        case op.total | op.index_sum | op.trace:
            return low if low >= 0 else -inf, high if high <= 0 else inf
        case op.mul | op.hadamard:
            product = reduce(_multiply_bounds, operands)
            if node.op is op.mul and sum(not arg.is_scalar for arg in node.args) > 1:
                product = _widen_to_sign(product)
            is_square = node.op is op.hadamard and len(node.args) == 2 and node.args[0] is node.args[1]
            if is_square or (node.is_scalar and is_semidefinite(node)):
                return max(product[0], _ZERO), product[1]
            return product
        case op.divide | op.entry_divide:
            return _multiply_bounds((low, high), _invert_bounds(operands[1]))
        case op.power | op.entry_power if node.op is op.entry_power or node.is_scalar:
            exponent = get_literal_value(node.args[1])
            is_even = exponent is not None and (exponent.numerator % 2 == 0 or exponent.denominator % 2 == 0)
            if exponent is not None and exponent > 0 and (is_even or low >= 0):
                return _ONE if low >= 1 else _ZERO, _ONE if max(-low, high) <= 1 else inf
            return _NONNEGATIVE if is_even or low >= 0 else _UNBOUNDED
        case op.absolute:
            return max(low, -high, _ZERO), max(-low, high)
        case op.sqrt:
            return min(max(low, _ZERO), _ONE), max(high, _ONE)
        case op.exp:
            return max(_add(low, _ONE), _ZERO), _ONE if high <= 0 else inf
        case op.log:
            return _ZERO if low >= 1 else -inf, _add(high, -_ONE)
    return _UNBOUNDED


def _is_transpose_of(left: Expr, right: Expr) -> bool:
    return left is op.transpose_simplified(right) or (
        left is right and left.op is op.symbol and "symmetric" in left.properties
    )


def _is_too_long(bound: Bound) -> bool:
    return isinstance(bound, Fraction) and max(abs(bound.numerator), bound.denominator).bit_length() > _MAX_BOUND_BITS


def _widen_to_sign(bounds: Bounds) -> Bounds:
    return _ZERO if bounds[0] >= 0 else -inf, _ZERO if bounds[1] <= 0 else inf


def _add(left: Bound, right: Bound) -> Bound:
    """Mixed arithmetic would convert a Fraction to a float, which can overflow."""
    return left if isinstance(left, float) else right if isinstance(right, float) else left + right


def _multiply(left: Bound, right: Bound) -> Bound:
    if not left or not right:
        return _ZERO
    if isinstance(left, float) or isinstance(right, float):
        return inf if (left > 0) == (right > 0) else -inf
    return left * right


def _multiply_bounds(left: Bounds, right: Bounds) -> Bounds:
    products = [_multiply(first, second) for first in left for second in right]
    return min(products), max(products)


def _invert_bounds(bounds: Bounds) -> Bounds:
    low, high = bounds
    if low < 0 < high or low == high == 0:
        return _UNBOUNDED
    if low < 0:
        low, high = _invert_bounds((-high, -low))
        return -high, -low
    return _ZERO if high == inf else 1 / high, 1 / low if low else inf
