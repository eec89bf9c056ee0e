"""Entries, indices and index sums. Each free index is one leading axis of a value."""

from typing import cast

import numpy as np

from .. import dependency_masks, shapes
from ..arrays import Array, DomainError, align_axes
from ..expression import EvaluationContext, Expr, Operation, collect_free_indices, get_subscripts
from .basic import ONE, create_scalar
from .registry import register_composite, register_leaf, register_operation


def _evaluate_index(evaluator: EvaluationContext, node: Expr) -> Array:
    return evaluator.arithmetic.convert_array(np.arange(1, evaluator.get_size(node.extent) + 1).reshape(-1, 1, 1))


def _evaluate_entry(evaluator: EvaluationContext, node: Expr, matrix: Array, *_: Array) -> Array:
    scope = node.indices
    leading = [
        _create_index_grid(evaluator, index if index in node.args[0].indices else None, scope) for index in scope
    ]
    try:
        return cast(
            "Array",
            matrix[(*leading, *(_create_index_grid(evaluator, index, scope) for index in get_subscripts(node)))],
        )
    except IndexError:
        raise DomainError("outside") from None


def _evaluate_sum(evaluator: EvaluationContext, node: Expr, body: Array, *_: Array) -> Array:
    scope = collect_free_indices(node.args)
    broadcast = np.broadcast_to(body, evaluator.get_index_extents(scope) + body.shape[-2:])
    return broadcast.sum(axis=tuple(axis for axis, index in enumerate(scope) if index not in node.indices))


def _evaluate_scatter(evaluator: EvaluationContext, node: Expr, amounts: Array, *_: Array) -> Array:
    scope, arithmetic = collect_free_indices(node.args), evaluator.arithmetic
    result = arithmetic.create_filled(
        evaluator.get_index_extents(node.indices) + evaluator.get_shape(node), arithmetic.convert_number(0)
    )
    grids = [_create_index_grid(evaluator, index, scope) for index in (*node.indices, *node.args[1:3])]
    broadcast_shape = (*evaluator.get_index_extents(scope), 1, 1)
    try:
        np.add.at(
            result,
            tuple(np.broadcast_to(grid, broadcast_shape) for grid in grids),
            np.broadcast_to(amounts, broadcast_shape),
        )
    except IndexError:
        raise DomainError("outside") from None
    return result


def _create_index_grid(evaluator: EvaluationContext, index: Expr | None, scope: tuple[Expr, ...]) -> Array:
    """Return the 0-based positions that `index`, an index node or integer, selects, along its axis in `scope`."""
    if index is None or not index.indices:
        return np.full((1,) * (len(scope) + 2), 0 if index is None else int(index.number) - 1)
    return align_axes(np.arange(evaluator.get_size(index.extent)).reshape(-1, 1, 1), index.indices, scope)


def _evaluate_matrix(evaluator: EvaluationContext, node: Expr, *entries: Array) -> Array:
    broadcast = np.broadcast_arrays(*entries) if node.indices else entries
    return np.concatenate(broadcast, axis=-1).reshape(broadcast[0].shape[:-2] + node.shape)


def _pull_back_entry(node: Expr, upstream: Expr, operand_index: int) -> Expr:
    row, column = get_subscripts(node)
    return scatter(upstream, row or ONE, column or ONE, data=node.args[0].shape)


def _pull_back_matrix(node: Expr, upstream: Expr, operand_index: int) -> Expr:
    return entry(upstream, *(create_scalar(position + 1) for position in divmod(operand_index, int(node.shape[1]))))


index: Operation = register_leaf(name="index", infer_shape=shapes.get_scalar_shape, evaluate=_evaluate_index)
matrix: Operation = register_operation(
    name="matrix",
    infer_shape=shapes.infer_literal_shape,
    evaluate=_evaluate_matrix,
    pullback=_pull_back_matrix,
    mark_sources=dependency_masks.mark_literal_entry,
)
entry: Operation = register_operation(
    name="entry",
    infer_shape=shapes.infer_entry_shape,
    evaluate=_evaluate_entry,
    pullback=_pull_back_entry,
    mark_sources=dependency_masks.mark_selected_entry,
)
index_sum: Operation = register_operation(
    name="index_sum",
    infer_shape=shapes.get_operand_shape,
    evaluate=_evaluate_sum,
    pullback=lambda node, upstream, operand_index: upstream,
    bound_index_start=1,
)
unit: Operation = register_composite(
    name="unit",
    infer_shape=shapes.infer_unit_shape,
    rewrite=lambda node: scatter(ONE, *node.args, ONE, data=node.shape),
)
# scatter(amount, row, column, *summed indices) adds the amount into that entry of a zero matrix.
scatter: Operation = register_operation(
    name="scatter",
    spellings=("scatter",),
    infer_shape=shapes.get_explicit_shape,
    evaluate=_evaluate_scatter,
    pullback=lambda node, upstream, operand_index: entry(upstream, *node.args[1:3]),
    mark_sources=dependency_masks.mark_scattered_entry,
    bound_index_start=3,
    is_internal=True,
)
