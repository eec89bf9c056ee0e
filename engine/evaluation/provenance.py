"""Traces the dependencies of one entry down to the symbols."""

from collections.abc import Mapping

import numpy as np

from ..algebra.expression import Expr, walk
from ..algebra.operations import mul
from ..autodiff.reverse_mode import DERIVATIVE_OPERATIONS
from .arithmetic import Array


def compute_provenance(
    expr: Expr,
    row: int,
    column: int,
    sizes: Mapping[str, int] | None = None,
    index_values: Mapping[str, int] | None = None,
) -> dict[Expr, Array]:
    """Return a boolean mask for each subtree that the 0-based entry (`row`, `column`) of `expr` depends on.

    The keys may include symbols and every step of `list_intermediates`; empty masks are omitted. `sizes` gives the size
    variables, if the tree has any, and `index_values` the 1-based free indices.
    """
    fixed_indices = {
        index: index_values[index.name] for index in expr.indices if index_values and index.name in index_values
    }

    def create_empty_mask(node: Expr) -> Array:
        return np.zeros([size if isinstance(size, int) else (sizes or {})[size] for size in node.shape], bool)

    masks = {expr: create_empty_mask(expr)}
    masks[expr][row, column] = True
    for node in reversed(walk(expr, _get_operands)):
        output_mask = masks.get(node)
        if output_mask is None or not output_mask.any():
            continue
        substitute = _find_substitute(node)
        for operand_index, operand in enumerate(_get_operands(node)):
            if operand not in masks:
                masks[operand] = create_empty_mask(operand)
            if substitute:
                masks[operand] |= output_mask
            else:
                node.op.mark_sources(node, output_mask, operand_index, masks[operand], fixed_indices)
    return {node: mask for node, mask in masks.items() if mask.any()}


def _find_substitute(node: Expr) -> Expr | None:
    """Find the equivalent tree to trace instead of `node`. A product associates to the left, as displayed."""
    if node.op is mul:
        return mul(mul(*node.args[:-1]), node.args[-1]) if len(node.args) > 2 else None
    return node.rewritten if node.op in DERIVATIVE_OPERATIONS or not node.is_scalar else None


def _get_operands(node: Expr) -> tuple[Expr, ...]:
    substitute = _find_substitute(node)
    return (substitute,) if substitute else node.args
