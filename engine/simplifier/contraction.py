"""Index sums as matrix formulas: Σₖ aᵢₖ bₖⱼ is entry (i, j) of AB."""

from collections.abc import Sequence

from ..algebra import operations as op
from ..algebra.expression import Expr
from .term_algebra import create_size_term
from .terms import term_to_expr

type Indices = tuple[Expr, ...]
type IndexedArray = tuple[Indices, Expr]  # A scalar, a column or a matrix, with the index of each axis.


class _NoMatrixFormError(Exception):
    """The contraction needs an array with three or more axes."""


def contract_indices(body: Expr, summed_indices: Sequence[Expr], free_indices: Indices) -> Expr | None:
    """Sum the scalar `body` over `summed_indices` into an array along `free_indices`. None if it has no matrix form."""
    if not body.is_scalar or not set(body.indices) <= {*summed_indices, *free_indices}:
        return None
    try:
        return _multiply_arrays(_eliminate_indices(body, summed_indices), free_indices)
    except _NoMatrixFormError:
        return None


def _eliminate_indices(body: Expr, summed_indices: Sequence[Expr]) -> list[IndexedArray]:
    """Return arrays whose product is the sum of `body` over `summed_indices`."""
    try:
        arrays = _to_indexed_arrays(body)
    except _NoMatrixFormError:
        if body.op is not op.add:
            raise
        free_indices = tuple(index for index in body.indices if index not in summed_indices)
        return [
            (
                free_indices,
                op.add(
                    *[_multiply_arrays(_eliminate_indices(term, summed_indices), free_indices) for term in body.args]
                ),
            )
        ]
    pending_indices = list(summed_indices)
    while pending_indices:
        index = min(pending_indices, key=lambda index: len(_find_adjacent_indices(arrays, index)))
        pending_indices.remove(index)
        adjacent_indices = _find_adjacent_indices(arrays, index)
        incident_arrays = [array for array in arrays if index in array[0]]
        arrays = [array for array in arrays if index not in array[0]]
        if len(adjacent_indices) > 2:
            raise _NoMatrixFormError
        weights = [array for array in incident_arrays if array[0] == (index,)]
        sides = [
            _multiply_arrays([array for array in incident_arrays if other in array[0]], (other, index))
            for other in adjacent_indices
        ]
        if not incident_arrays:
            matrix = term_to_expr(create_size_term(index.extent))
        elif len(adjacent_indices) == 2:
            matrix = op.mul(sides[0], op.diag(_multiply_arrays(weights, (index,))), op.transpose(sides[1]))
        elif adjacent_indices:
            matrix = op.mul(sides[0], _multiply_arrays(weights, (index,)))
        else:
            matrix = op.total(_multiply_arrays(weights, (index,)))
        arrays.append((adjacent_indices, matrix))
    return arrays


def _find_adjacent_indices(arrays: Sequence[IndexedArray], index: Expr) -> Indices:
    return tuple(dict.fromkeys(other for axes, _ in arrays if index in axes for other in axes if other is not index))


def _to_indexed_arrays(body: Expr) -> list[IndexedArray]:
    """Return arrays whose entrywise product is the scalar `body`."""
    if not body.indices:
        return [((), body)]
    if body.op is op.entry and not body.args[0].indices:
        return [_entry_to_indexed_array(body)]
    if not all(arg.is_scalar for arg in body.args):
        raise _NoMatrixFormError
    if body.op in (op.mul, op.hadamard):
        return [array for arg in body.args for array in _to_indexed_arrays(arg)]
    if body.op is op.neg:
        return [((), op.create_scalar(-1)), *_to_indexed_arrays(body.args[0])]
    if body.op in (op.divide, op.entry_divide):
        return _to_indexed_arrays(body.args[0]) + [
            (axes, op.entry_divide(op.ONE, factor)) for axes, factor in _to_indexed_arrays(body.args[1])
        ]
    if body.op is op.index_sum:
        return _eliminate_indices(body.args[0], body.args[1:])
    if body.op in (op.defined, op.transpose):
        return _to_indexed_arrays(body.args[0])
    operation = op.entry_power if body.op is op.power else body.op
    if not operation.is_entrywise and operation not in (op.add, op.entry_power):
        raise _NoMatrixFormError
    axes = body.indices
    return [
        (
            axes,
            operation(*[_multiply_arrays(_to_indexed_arrays(arg), axes) if arg.indices else arg for arg in body.args]),
        )
    ]


def _entry_to_indexed_array(entry: Expr) -> IndexedArray:
    matrix, *indices = entry.args
    if len(indices) == 1:
        return (indices[0],), matrix if matrix.shape[1] == 1 else op.transpose(matrix)
    row, column = indices
    if row is column:
        return (row,), op.diag(matrix)
    if row.indices and column.indices:
        return (row, column), matrix
    if row.indices:
        return (row,), op.mul(matrix, op.unit(column, data=matrix.shape[1]))
    return (column,), op.mul(op.transpose(matrix), op.unit(row, data=matrix.shape[0]))


def _multiply_arrays(arrays: Sequence[IndexedArray], axes: Indices) -> Expr:
    """Return the product of `arrays` as one array along `axes`."""
    if len(axes) > 2:
        raise _NoMatrixFormError
    scalars = [factor for factor_axes, factor in arrays if not factor_axes]
    vectors = []
    for index in axes:
        factors = [factor for factor_axes, factor in arrays if factor_axes == (index,)]
        vectors.append(op.hadamard.combine_operands([*factors, op.ones(data=(index.extent, 1))]))
    matrices = [
        factor if factor_axes == axes else op.transpose(factor)
        for factor_axes, factor in arrays
        if len(factor_axes) == 2
    ]
    if matrices:
        vectors = [op.diag(vectors[0]), op.hadamard(*matrices, op.ONE), op.diag(vectors[1])]
    elif len(axes) == 2:
        vectors[1] = op.transpose(vectors[1])
    return op.mul(op.ONE, op.ONE, *scalars, *vectors)
