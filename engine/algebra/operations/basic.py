"""Sums, products, quotients and the transpose, whose pullbacks use one another."""

from fractions import Fraction
from functools import reduce
from typing import cast

from .. import dependency_masks, shapes
from ..arrays import Array, map_matrices
from ..expression import EvaluationContext, Expr, Operation, ShapeRule
from ..products import parenthesize_product
from .leaves import identity, number, ones
from .registry import register_operation, register_rewrite


def create_scalar(value: Fraction | int) -> Expr:
    return neg(create_scalar(-value)) if value < 0 else number(data=Fraction(value))


def transpose_simplified(expr: Expr) -> Expr:
    """Transpose `expr`, simplifying scalars, identities and double transposes."""
    if expr.is_scalar or expr.op is identity:
        return expr
    return expr.args[0] if expr.op is transpose else transpose(expr)


def multiply_simplified(left: Expr, right: Expr) -> Expr:
    """Multiply `left` by `right`, omitting a factor of 1 or I to save work in gradients."""
    for factor, other in ((left, right), (right, left)):
        if factor is ONE or (factor.op is identity and not other.is_scalar):
            return other
        if factor.op is mul and factor.args[-1].op is identity and not other.is_scalar and len(factor.args) == 2:
            scale = factor.args[0]
            if scale.is_scalar:
                return mul(scale, other)
    return mul(left, right)


def unbroadcast(upstream: Expr, operand: Expr) -> Expr:
    """Sum `upstream` over all entries if `operand` is a scalar that was broadcast."""
    return total(upstream) if operand.is_scalar and not upstream.is_scalar else upstream


def _evaluate_add(evaluator: EvaluationContext, node: Expr, *terms: Array) -> Array:
    return reduce(lambda left, right: evaluator.arithmetic.check_result(left + right), terms)


def _evaluate_product(evaluator: EvaluationContext, node: Expr, left: Array, right: Array) -> Array:
    if node.args[0].is_scalar or node.args[1].is_scalar:
        return cast("Array", left * right)
    return map_matrices(evaluator.arithmetic.matmul, left, right)


def _pull_back_product(node: Expr, upstream: Expr, operand_index: int) -> Expr:
    operand, other = node.args[operand_index], node.args[1 - operand_index]
    if other.is_scalar:
        return multiply_simplified(other, upstream)
    if operand.is_scalar:
        return total(hadamard(upstream, other))
    return (
        multiply_simplified(upstream, transpose_simplified(other))
        if operand_index == 0
        else multiply_simplified(transpose_simplified(other), upstream)
    )


def _evaluate_guarded_quotient(evaluator: EvaluationContext, node: Expr, numerator: Array, denominator: Array) -> Array:
    return evaluator.arithmetic.divide_guarded(numerator, denominator)


def _pull_back_quotient(node: Expr, upstream: Expr, operand_index: int) -> Expr:
    numerator_gradient = entry_divide(upstream, node.args[1])
    return unbroadcast(
        neg(hadamard(numerator_gradient, node)) if operand_index else numerator_gradient, node.args[operand_index]
    )


def _register_quotient(name: str, infer_shape: ShapeRule) -> Operation:
    return register_operation(
        name=name,
        infer_shape=infer_shape,
        evaluate=lambda evaluator, node, left, right: evaluator.arithmetic.divide(left, right),
        pullback=_pull_back_quotient,
    )


defined: Operation = register_operation(
    name="defined",
    infer_shape=shapes.get_operand_shape,
    evaluate=lambda evaluator, node, operand: operand,
    pullback=lambda node, upstream, operand_index: upstream,
)
add: Operation = register_operation(
    name="add",
    infer_shape=shapes.create_broadcast_rule("cannot-add"),
    evaluate=_evaluate_add,
    pullback=lambda node, upstream, operand_index: unbroadcast(upstream, node.args[operand_index]),
)
neg: Operation = register_operation(
    name="neg",
    infer_shape=shapes.get_operand_shape,
    evaluate=lambda evaluator, node, operand: -operand,
    pullback=lambda node, upstream, operand_index: neg(upstream),
)
mul: Operation = register_operation(
    name="mul",
    infer_shape=shapes.infer_product_shape,
    evaluate=_evaluate_product,
    pullback=_pull_back_product,
    mark_sources=dependency_masks.mark_row_or_column,
)
hadamard: Operation = register_operation(
    name="hadamard",
    infer_shape=shapes.create_broadcast_rule("cannot-pair"),
    evaluate=lambda evaluator, node, left, right: left * right,
    pullback=lambda node, upstream, operand_index: unbroadcast(
        hadamard(upstream, node.args[1 - operand_index]), node.args[operand_index]
    ),
)
divide: Operation = _register_quotient("divide", shapes.infer_quotient_shape)
entry_divide: Operation = _register_quotient("entry_divide", shapes.create_broadcast_rule("cannot-pair"))
# A quotient with 0/0 = 0, for the nondifferentiable points of abs and norm.
corner: Operation = register_operation(
    name="corner",
    spellings=("corner",),
    infer_shape=shapes.create_broadcast_rule("cannot-pair"),
    evaluate=_evaluate_guarded_quotient,
    pullback=_pull_back_quotient,
    is_internal=True,
)
transpose: Operation = register_operation(
    name="transpose",
    infer_shape=shapes.get_transposed_shape,
    evaluate=lambda evaluator, node, operand: operand.swapaxes(-1, -2),
    pullback=lambda node, upstream, operand_index: transpose_simplified(upstream),
    mark_sources=dependency_masks.mark_transposed,
)
total: Operation = register_operation(
    name="total",
    spellings=("sum",),
    infer_shape=shapes.get_scalar_shape,
    evaluate=lambda evaluator, node, operand: operand.sum(axis=(-2, -1), keepdims=True),
    pullback=lambda node, upstream, operand_index: multiply_simplified(upstream, ones(data=node.args[0].shape)),
    mark_sources=dependency_masks.mark_all,
)
ZERO, ONE = create_scalar(0), create_scalar(1)


@register_rewrite(mul)
def _pair_factors(node: Expr) -> Expr | None:
    return parenthesize_product(node.args, mul) if len(node.args) > 2 else None


@register_rewrite(hadamard)
def _pair_hadamard_factors(node: Expr) -> Expr | None:
    half = len(node.args) // 2
    return (
        hadamard(hadamard.combine_operands(node.args[:half]), hadamard.combine_operands(node.args[half:]))
        if len(node.args) > 2
        else None
    )
