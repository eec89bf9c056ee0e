"""Functions of a whole matrix."""

import numpy as np

from .. import dependency_masks, shapes
from ..arrays import Array, map_matrices
from ..expression import EvaluationContext, Expr, Operation
from .basic import (
    add,
    corner,
    hadamard,
    mul,
    multiply_simplified,
    neg,
    total,
    transpose,
    transpose_simplified,
)
from .leaves import create_identity
from .registry import register_operation


def _pull_back_adjugate(node: Expr, upstream: Expr, operand_index: int) -> Expr:
    inverse_transpose = transpose(inverse(node.args[0]))
    return add(
        mul(total(hadamard(upstream, node)), inverse_transpose), neg(mul(inverse_transpose, upstream, transpose(node)))
    )


def _evaluate_diag(evaluator: EvaluationContext, node: Expr, operand: Array) -> Array:
    if 1 not in node.args[0].shape:
        return operand.diagonal(axis1=-2, axis2=-1)[..., None]
    result = evaluator.arithmetic.create_filled(
        operand.shape[:-2] + evaluator.get_shape(node), evaluator.arithmetic.convert_number(0)
    )
    positions = np.arange(result.shape[-1])
    result[..., positions, positions] = operand.reshape(*operand.shape[:-2], -1)
    return result


def _evaluate_trace(evaluator: EvaluationContext, node: Expr, operand: Array) -> Array:
    return operand.diagonal(axis1=-2, axis2=-1).sum(axis=-1, keepdims=True)[..., None]


def _evaluate_det(evaluator: EvaluationContext, node: Expr, operand: Array) -> Array:
    return map_matrices(
        lambda matrix: evaluator.arithmetic.create_filled((1, 1), evaluator.arithmetic.det(matrix)), operand
    )


inverse: Operation = register_operation(
    name="inverse",
    spellings=("inv", "inverse", "Inv"),
    infer_shape=shapes.create_square_rule("no-inverse", shapes.get_operand_shape),
    evaluate=lambda evaluator, node, operand: map_matrices(evaluator.arithmetic.inverse, operand),
    pullback=lambda node, upstream, operand_index: neg(
        mul(transpose_simplified(node), upstream, transpose_simplified(node))
    ),
    mark_sources=dependency_masks.mark_all,
)
trace: Operation = register_operation(
    name="trace",
    spellings=("tr", "trace", "Tr", "Trace"),
    infer_shape=shapes.create_square_rule("no-trace", shapes.get_scalar_shape),
    evaluate=_evaluate_trace,
    pullback=lambda node, upstream, operand_index: multiply_simplified(
        upstream, create_identity(node.args[0].shape[0])
    ),
    mark_sources=dependency_masks.mark_diagonal,
)
det: Operation = register_operation(
    name="det",
    spellings=("det", "Det"),
    infer_shape=shapes.create_square_rule("no-determinant", shapes.get_scalar_shape),
    evaluate=_evaluate_det,
    pullback=lambda node, upstream, operand_index: multiply_simplified(
        upstream, transpose_simplified(adjugate(*node.args))
    ),
    mark_sources=dependency_masks.mark_all,
)
logdet: Operation = register_operation(
    name="logdet",
    spellings=("logdet",),
    infer_shape=shapes.create_square_rule("no-determinant", shapes.get_scalar_shape),
    evaluate=lambda evaluator, node, operand: map_matrices(evaluator.arithmetic.logdet, operand),
    pullback=lambda node, upstream, operand_index: multiply_simplified(
        upstream, transpose_simplified(inverse(*node.args))
    ),
    mark_sources=dependency_masks.mark_all,
    is_rational=False,
)
adjugate: Operation = register_operation(
    name="adjugate",
    spellings=("adj", "adjugate"),
    infer_shape=shapes.create_square_rule("no-adjugate", shapes.get_operand_shape),
    evaluate=lambda evaluator, node, operand: map_matrices(evaluator.arithmetic.adjugate, operand),
    pullback=_pull_back_adjugate,
    mark_sources=dependency_masks.mark_minor,
)
norm: Operation = register_operation(
    name="norm",
    spellings=("norm",),
    infer_shape=shapes.get_scalar_shape,
    evaluate=lambda evaluator, node, operand: map_matrices(evaluator.arithmetic.norm, operand),
    pullback=lambda node, upstream, operand_index: mul(corner(upstream, node), *node.args),
    mark_sources=dependency_masks.mark_all,
    is_rational=False,
)
diag: Operation = register_operation(
    name="diag",
    spellings=("diag", "Diag"),
    infer_shape=shapes.infer_diagonal_shape,
    evaluate=_evaluate_diag,
    pullback=lambda node, upstream, operand_index: (
        transpose_simplified(diag(upstream)) if node.args[0].shape[0] == 1 else diag(upstream)
    ),
    mark_sources=dependency_masks.mark_diagonal,
)
