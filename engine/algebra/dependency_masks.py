"""Dependency rules. Each marks in `mask` the operand's entries that the entries in `output_mask` depend on."""

from collections.abc import Mapping

import numpy as np

from .arrays import Array
from .expression import Expr, get_subscripts

type IndexValues = Mapping[Expr, int]  # The 1-based value of each free index.


def mark_entrywise(node: Expr, output_mask: Array, operand_index: int, mask: Array, index_values: IndexValues) -> None:
    mask |= output_mask if mask.shape == output_mask.shape else output_mask.any()


def mark_all(node: Expr, output_mask: Array, operand_index: int, mask: Array, index_values: IndexValues) -> None:
    mask[:] = True


def mark_transposed(node: Expr, output_mask: Array, operand_index: int, mask: Array, index_values: IndexValues) -> None:
    mask |= output_mask.T


def mark_row_or_column(
    node: Expr, output_mask: Array, operand_index: int, mask: Array, index_values: IndexValues
) -> None:
    if any(arg.is_scalar for arg in node.args):
        mark_entrywise(node, output_mask, operand_index, mask, index_values)
    else:
        mask |= output_mask.any(axis=1 - operand_index, keepdims=True)


def mark_diagonal(node: Expr, output_mask: Array, operand_index: int, mask: Array, index_values: IndexValues) -> None:
    if 1 in node.args[0].shape:
        mask |= output_mask.diagonal().reshape(mask.shape)
    else:
        mask |= np.diag(np.broadcast_to(output_mask.ravel(), len(mask)))


def mark_minor(node: Expr, output_mask: Array, operand_index: int, mask: Array, index_values: IndexValues) -> None:
    """Entry (i, j) of the adjugate depends on all entries outside row j and column i."""
    off_diagonal = ~np.eye(len(output_mask), dtype=bool)
    mask |= off_diagonal @ output_mask.T @ off_diagonal


def mark_literal_entry(
    node: Expr, output_mask: Array, operand_index: int, mask: Array, index_values: IndexValues
) -> None:
    mask |= output_mask.flat[operand_index]


def mark_selected_entry(
    node: Expr, output_mask: Array, operand_index: int, mask: Array, index_values: IndexValues
) -> None:
    if operand_index == 0:
        mask |= _create_subscript_mask(*get_subscripts(node), mask.shape, index_values)


def mark_scattered_entry(
    node: Expr, output_mask: Array, operand_index: int, mask: Array, index_values: IndexValues
) -> None:
    if operand_index == 0:
        mask |= (
            output_mask & _create_subscript_mask(node.args[1], node.args[2], output_mask.shape, index_values)
        ).any()


def _create_subscript_mask(
    row: Expr | None, column: Expr | None, shape: tuple[int, ...], index_values: IndexValues
) -> Array:
    mask = np.eye(shape[0], shape[1], dtype=bool) if row is column and row and row.indices else np.ones(shape, bool)
    for index, positions in zip((row, column), np.indices(shape, sparse=True), strict=True):
        if index and (position := index_values.get(index) if index.indices else index.number):
            mask &= positions == int(position) - 1
    return mask
