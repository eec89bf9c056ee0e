"""The input matrices bound to a formula's symbols, and edits that keep their shapes consistent with the formula.

`symbols` are the free symbols of a worksheet parsed without shapes, so equal size variables mean equal sizes.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

import numpy as np

from ...algebra.expression import Expr, Size
from ...errors import ParseError, ShapeError
from ...messages import Message
from ...numerals import serialize_number, try_parse_number
from ...printing.typeset import name_to_math, shape_to_math
from ..matrices import CellGrid, InputMatrix, Shape
from . import matrices as matrix_edits

type SymbolTable = Mapping[str, Expr]
type Matrices = tuple[InputMatrix, ...]
_ORTHOGONALITY_TOLERANCE = 1e-12


def get_operands(symbols: SymbolTable, matrices: Matrices) -> Matrices:
    """Return one matrix per symbol: a generated example, or the user's matrix resized to any fixed sizes."""
    existing = {matrix.name: matrix for matrix in matrices if matrix.name in symbols}
    sizes = _infer_sizes(symbols, existing.values())

    def resolve_operand(symbol: Expr) -> InputMatrix:
        if symbol.name not in existing:
            return _create_example(symbol.name, _resolve_shape(symbol, sizes), symbol.properties)
        matrix_of_symbol = existing[symbol.name]
        rows, columns = (
            size if isinstance(size, int) else matrix_of_symbol.shape[axis] for axis, size in enumerate(symbol.shape)
        )
        return matrix_edits.resize_matrix(matrix_of_symbol, (rows, columns))

    return tuple(map(resolve_operand, symbols.values()))


def get_operand_values(symbols: SymbolTable, matrices: Matrices) -> dict[str, np.ndarray]:
    """Return the exact values. Raises `NablabError` for an invalid cell or a violated declared property."""
    for matrix in matrices:
        if invalid_cell := matrix.parse_result[1]:
            location = {"name": name_to_math(matrix.name), "row": invalid_cell[0] + 1, "column": invalid_cell[1] + 1}
            cause = try_parse_number(matrix.grid[invalid_cell[0]][invalid_cell[1]])
            raise ParseError(Message("matrix.bad-cell", **location, cause=cause))
        for property_name in _find_violated_properties(matrix, symbols[matrix.name].properties):
            raise ShapeError(Message(f"matrix.not-{property_name}", name=name_to_math(matrix.name)))
    return {matrix.name: matrix.parse_result[0] for matrix in matrices}


def get_operand(symbols: SymbolTable, matrices: Matrices, name: str) -> InputMatrix:
    return next(matrix for matrix in get_operands(symbols, matrices) if matrix.name == name)


def conform_matrices(symbols: SymbolTable, matrices: Matrices) -> Matrices:
    """Resize `matrices` to fit the formula, and regenerate any that violates a declared property."""
    existing = [matrix for matrix in matrices if matrix.name in symbols]
    sizes = _infer_sizes(symbols, existing)

    def conform_matrix(matrix: InputMatrix) -> InputMatrix:
        symbol = symbols[matrix.name]
        resized = matrix_edits.resize_matrix(matrix, _resolve_shape(symbol, sizes))
        return (
            _create_example(symbol.name, resized.shape, symbol.properties)
            if _find_violated_properties(resized, symbol.properties)
            else resized
        )

    return matrix_edits.merge_matrices(matrices, map(conform_matrix, existing))


def set_matrix(symbols: SymbolTable, matrices: Matrices, changed: InputMatrix) -> Matrices:
    """Store `changed`, and resize the matrices that share a size variable with it."""
    symbol, current_operands = symbols[changed.name], get_operands(symbols, matrices)
    if any(
        isinstance(expected, int) and expected != size
        for expected, size in zip(symbol.shape, changed.shape, strict=True)
    ):
        shapes = {"wanted": shape_to_math(symbol.shape), "found": shape_to_math(changed.shape)}
        raise ShapeError(Message("matrix.fixed-shape", name=name_to_math(symbol.name), **shapes))
    bindings = dict(zip(symbol.shape, changed.shape, strict=True))
    if any(bindings[size_variable] != size for size_variable, size in zip(symbol.shape, changed.shape, strict=True)):
        bindings = {}  # `changed` must be square and is not. Evaluation reports that; the others keep their shapes.

    def apply_bindings(matrix: InputMatrix) -> InputMatrix:
        rows, columns = (bindings.get(*item) for item in zip(symbols[matrix.name].shape, matrix.shape, strict=True))
        return matrix_edits.resize_matrix(matrix, (rows, columns))

    return matrix_edits.merge_matrices(
        matrices, [changed if item.name == changed.name else apply_bindings(item) for item in current_operands]
    )


def set_matrix_values(matrices: Matrices, values: Mapping[str, np.ndarray]) -> Matrices:
    """Load exact values, such as a counterexample."""
    grids = {name: matrix_edits.to_grid([map(serialize_number, row) for row in rows]) for name, rows in values.items()}
    return matrix_edits.merge_matrices(matrices, [InputMatrix(name, grid) for name, grid in grids.items()])


def set_cell(symbol: Expr, matrix: InputMatrix, cell: tuple[int, int], text: str) -> InputMatrix:
    """Set `cell` to `text`, and also the transposed cell if `symbol` is declared symmetric."""
    is_symmetric = "symmetric" in symbol.properties and matrix.shape[0] == matrix.shape[1]
    for target_cell in {cell, (cell[1], cell[0])} if is_symmetric else [cell]:
        matrix = matrix_edits.write_block(matrix, ((text,),), target_cell)
    return matrix


def set_shape(symbol: Expr, matrix: InputMatrix, shape: Shape) -> InputMatrix:
    """Resize `matrix`. If it must be square, both axes take the size that changed more."""
    if symbol.shape[0] == symbol.shape[1]:
        changed_axis = max((0, 1), key=lambda axis: abs(shape[axis] - matrix.shape[axis]))
        shape = (shape[changed_axis], shape[changed_axis])
    resized = matrix_edits.resize_matrix(matrix, shape)
    return (
        matrix_edits.replace_grid(resized, matrix_edits.symmetrize_grid(resized))
        if "symmetric" in symbol.properties
        else resized
    )


def paste_grid(symbol: Expr, matrix: InputMatrix, grid: CellGrid, cell: tuple[int, int]) -> InputMatrix:
    """Paste a 1×1 `grid` into `cell`, and a larger one over the matrix. A row is transposed for a column vector."""
    if len(grid) == len(grid[0]) == 1:
        return set_cell(symbol, matrix, cell, grid[0][0])
    return matrix_edits.replace_grid(
        matrix, matrix_edits.transpose_grid(grid) if symbol.shape[1] == 1 == len(grid) else grid
    )


def _infer_sizes(symbols: SymbolTable, existing: Iterable[InputMatrix]) -> dict[Size, int]:
    """Bind each size variable from the first matrix that has it. Unbound rectangular shapes default to 3×2."""
    sizes: dict[Size, int] = {}
    by_name = {matrix.name: matrix for matrix in existing}
    for symbol in (symbol for symbol in symbols.values() if symbol.name in by_name):
        for size_variable, size in zip(symbol.shape, by_name[symbol.name].shape, strict=True):
            sizes.setdefault(size_variable, size)
    for rows, columns in (symbol.shape for symbol in symbols.values()):
        if rows != columns and isinstance(columns, str):
            sizes.setdefault(rows, 3)
            sizes.setdefault(columns, 2)
    return sizes


def _resolve_shape(symbol: Expr, sizes: Mapping[Size, int]) -> Shape:
    rows, columns = (size if isinstance(size, int) else sizes.get(size, 2) for size in symbol.shape)
    return rows, columns


@lru_cache(maxsize=256)
def _create_example(name: str, shape: Shape, properties: frozenset[str]) -> InputMatrix:
    matrix = matrix_edits.create_example_matrix(name, shape)
    if not properties:
        return matrix
    values, identity = np.array(matrix_edits.symmetrize_grid(matrix), dtype=int), np.eye(shape[0], dtype=int)
    if "orthogonal" in properties:
        values = identity if "symmetric" in properties else np.roll(identity, 1, axis=0)
    elif "diagonal" in properties:
        values = identity * abs(values)
    elif "positive-definite" in properties:
        np.fill_diagonal(values, abs(values).sum(axis=1))
    return InputMatrix(name, matrix_edits.to_grid(values.tolist()))


def _find_violated_properties(matrix: InputMatrix, properties: frozenset[str]) -> list[str]:
    if not properties or matrix.parse_result[1]:
        return []
    values = matrix.parse_result[0]
    if matrix.shape[0] != matrix.shape[1]:
        return sorted(properties)
    max_magnitude, identity = abs(values).max() or 1, np.eye(len(values))
    scaled = (values / max_magnitude).astype(float)
    predicates: dict[str, Callable[[], object]] = {
        "symmetric": lambda: (values == values.T).all(),
        "diagonal": lambda: not values[identity == 0].any(),
        "positive-definite": lambda: np.linalg.eigvalsh(scaled)[0] > 0,
        "orthogonal": lambda: (
            max_magnitude <= 1
            and abs(scaled.T @ scaled * float(max_magnitude) ** 2 - identity).max() < _ORTHOGONALITY_TOLERANCE
        ),
    }
    return [
        property_name
        for property_name, predicate in predicates.items()
        if property_name in properties and not predicate()
    ]
