"""Powers and roots."""

from .. import dependency_masks, shapes
from ..arrays import Array
from ..expression import EvaluationContext, Expr, Operation, get_literal_value
from .basic import ZERO, add, corner, create_scalar, hadamard, mul, total, unbroadcast
from .entrywise import absolute, log, nonnegative, sqrt
from .leaves import create_identity, pi, zeros
from .linalg import inverse, norm
from .registry import register_composite, register_operation, register_rewrite


def is_rational(node: Expr) -> bool:
    """Return whether the entries of `node` are rational functions of the entries of its operands."""
    if node.op in (power, entry_power):
        return shapes.get_integer_exponent(node.args[1]) is not None
    return node.op.is_rational and node.op is not pi


def _rewrite_power(node: Expr) -> Expr:
    base, exponent = node.args
    if node.is_scalar:
        return entry_power(base, exponent)
    degree = shapes.get_integer_exponent(exponent) or 0
    if degree < 0:
        return power(inverse(base), create_scalar(-degree))
    if degree < 2:
        return base if degree else add(create_identity(node.shape[0]), mul(ZERO, base))  # Propagates an undefined base.
    half = power(base, create_scalar(degree // 2))
    return mul(mul(half, half), base) if degree % 2 else mul(half, half)


def _evaluate_entry_power(evaluator: EvaluationContext, node: Expr, base: Array, exponent: Array) -> Array:
    degree = shapes.get_integer_exponent(node.args[1])
    return (
        evaluator.arithmetic.real_power(base, exponent) if degree is None else evaluator.arithmetic.power(base, degree)
    )


def _pull_back_entry_power(node: Expr, upstream: Expr, operand_index: int) -> Expr:
    base, exponent = node.args
    if operand_index:
        return unbroadcast(hadamard(upstream, node, log(base)), exponent)
    degree = get_literal_value(exponent)
    if degree == 0:
        return zeros(data=base.shape)
    decremented = add(exponent, create_scalar(-1)) if degree is None or degree < 0 else create_scalar(degree - 1)
    return unbroadcast(hadamard(upstream, exponent, base if degree == 2 else entry_power(base, decremented)), base)


def _rewrite_root(node: Expr) -> Expr:
    """The real root of odd degree n is x / |x|^(1 − 1/n), and 0 at 0."""
    radicand, degree = node.args
    return corner(radicand, entry_power(absolute(radicand), create_scalar(1 - 1 / degree.number)))


power: Operation = register_composite(name="power", infer_shape=shapes.infer_power_shape, rewrite=_rewrite_power)
entry_power: Operation = register_operation(
    name="entry_power",
    infer_shape=shapes.create_broadcast_rule("cannot-pair"),
    evaluate=_evaluate_entry_power,
    pullback=_pull_back_entry_power,
)
root: Operation = register_composite(
    name="root",
    spellings=("nthroot",),
    infer_shape=shapes.get_operand_shape,
    rewrite=_rewrite_root,
    mark_sources=dependency_masks.mark_entrywise,
    is_rational=False,
)


@register_rewrite(mul)
def _square_repeated_root(node: Expr) -> Expr | None:
    left = node.args[0]
    return (
        power(left, create_scalar(2))
        if node.args == (left, left) and left.op in (norm, sqrt) and left.is_scalar
        else None
    )


@register_rewrite(entry_power)
def _rewrite_entry_power(node: Expr) -> Expr | None:
    """An even power cancels a root, which keeps ‖x‖² exact, and smooth at 0."""
    base, degree = node.args[0], get_literal_value(node.args[1])
    if degree is None or degree <= 0:
        return None
    if degree % 2:
        return entry_power(base.args[0], create_scalar(degree / 2)) if base.op is sqrt and degree > 2 else None
    if base.op is absolute:
        return entry_power(base.args[0], node.args[1])
    if base.op not in (norm, sqrt):
        return None
    inner = base.args[0]
    squared = total(hadamard(inner, inner)) if base.op is norm else nonnegative(inner)
    return squared if degree == 2 else entry_power(squared, create_scalar(degree / 2))
