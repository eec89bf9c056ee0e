"""Operations without operands."""

from collections.abc import Iterable
from fractions import Fraction

from .. import shapes
from ..arrays import Array
from ..expression import EvaluationContext, Expr, Shape, Size
from .registry import register_leaf


def create_symbol(text: str, shape: Shape, properties: Iterable[str] = ()) -> Expr:
    return symbol(data=(text, frozenset(properties), shape))


def create_identity(length: Size) -> Expr:
    return identity(data=(length, False))


def _create_filled(evaluator: EvaluationContext, node: Expr, value: Fraction | int) -> Array:
    return evaluator.arithmetic.create_filled(evaluator.get_shape(node), evaluator.arithmetic.convert_number(value))


number = register_leaf(
    name="number",
    infer_shape=shapes.get_scalar_shape,
    evaluate=lambda evaluator, node: _create_filled(evaluator, node, node.number),
)
symbol = register_leaf(
    name="symbol",
    infer_shape=shapes.get_symbol_shape,
    evaluate=lambda evaluator, node: evaluator.get_symbol_value(node),
)
pi = register_leaf(
    name="pi",
    infer_shape=shapes.get_scalar_shape,
    evaluate=lambda evaluator, node: evaluator.arithmetic.create_filled((1, 1), evaluator.arithmetic.get_pi()),
)
size = register_leaf(
    name="size",
    infer_shape=shapes.get_scalar_shape,
    evaluate=lambda evaluator, node: _create_filled(evaluator, node, evaluator.get_size(node.extent)),
)
ones = register_leaf(
    name="ones",
    infer_shape=shapes.get_explicit_shape,
    evaluate=lambda evaluator, node: _create_filled(evaluator, node, 1),
)
zeros = register_leaf(
    name="zeros",
    infer_shape=shapes.get_explicit_shape,
    evaluate=lambda evaluator, node: _create_filled(evaluator, node, 0),
)
identity = register_leaf(
    name="identity",
    infer_shape=shapes.get_identity_shape,
    evaluate=lambda evaluator, node: evaluator.arithmetic.create_identity(evaluator.get_size(node.shape[0])),
)
