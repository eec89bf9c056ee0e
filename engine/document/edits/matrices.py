"""Edits of one input matrix."""

import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..matrices import Cell, CellGrid, InputMatrix, Shape, check_matrix_size


def create_example_matrix(name: str, shape: Shape) -> InputMatrix:
    """Return small integers seeded by `name`, so that a formula always opens with the same example."""
    check_matrix_size(shape)
    return InputMatrix(name, _create_random_grid(shape, random.Random(name)))


@lru_cache(maxsize=8)
def resize_matrix(matrix: InputMatrix, shape: Shape) -> InputMatrix:
    """Fill new cells with small integers, since zeros would make most identities trivial."""
    if shape == matrix.shape:
        return matrix
    check_matrix_size(shape)
    rows, columns = max(shape[0], len(matrix.cells)), max(shape[1], len(matrix.cells[0]))
    rng = random.Random(f"{matrix.name}{rows}x{columns}")
    padded_rows = matrix.cells + ((),) * (rows - len(matrix.cells))
    cells = tuple(row + tuple(rng.choices(_SMALL_INTEGERS, k=columns - len(row))) for row in padded_rows)
    return InputMatrix(matrix.name, cells, shape)


def write_block(matrix: InputMatrix, grid: CellGrid, top_left: Cell = (0, 0)) -> InputMatrix:
    """Write `grid` at `top_left`, growing `matrix` if necessary."""
    top, left = top_left
    bottom, right = top + len(grid), left + len(grid[0])
    grown = resize_matrix(matrix, (max(matrix.shape[0], bottom), max(matrix.shape[1], right)))
    block = (row[:left] + new_cells + row[right:] for row, new_cells in zip(grown.cells[top:bottom], grid, strict=True))
    return replace(grown, cells=(*grown.cells[:top], *block, *grown.cells[bottom:]))


def replace_grid(matrix: InputMatrix, grid: CellGrid) -> InputMatrix:
    """Give `matrix` the cells and the shape of `grid`."""
    return replace(write_block(matrix, grid), shape=(len(grid), len(grid[0])))


def merge_matrices(matrices: Iterable[InputMatrix], changed: Iterable[InputMatrix]) -> tuple[InputMatrix, ...]:
    return tuple({matrix.name: matrix for matrix in (*matrices, *changed)}.values())


def fill_matrix(matrix: InputMatrix, fill: str, rng: random.Random) -> InputMatrix:
    return replace_grid(matrix, FILL_FUNCTIONS[fill](matrix, rng))


_SMALL_INTEGERS = ("-3", "-2", "-1", "1", "2", "3", "4", "5")


def to_grid(values: Iterable[Iterable[object]]) -> CellGrid:
    return tuple(tuple(map(str, row)) for row in values)


def transpose_grid(grid: CellGrid) -> CellGrid:
    return tuple(zip(*grid, strict=True))


def _create_random_grid(shape: Shape, rng: random.Random) -> CellGrid:
    """Reject symmetric and rank-deficient samples, on which false claims can hold."""
    rows, columns = shape
    while True:
        grid = tuple(tuple(rng.choices(_SMALL_INTEGERS, k=columns)) for _ in range(rows))
        is_rank_deficient = min(shape) < 10 and np.linalg.matrix_rank(np.array(grid, dtype=float)) < min(shape)
        if shape == (1, 1) or not (is_rank_deficient or grid == transpose_grid(grid)):
            return grid


def symmetrize_grid(matrix: InputMatrix) -> CellGrid:
    """Mirror the upper triangle of `matrix`."""
    size = matrix.shape[0]
    grid = resize_matrix(matrix, (size, size)).grid
    return tuple(tuple(grid[min(i, j)][max(i, j)] for j in range(size)) for i in range(size))


def _create_singular_grid(matrix: InputMatrix, rng: random.Random) -> CellGrid:
    """Return a rank-deficient grid: the last row (or column, if `matrix` is tall) is twice the first."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    values = np.array(_create_random_grid(matrix.shape, rng), dtype=int)
    vectors = values.T if is_tall else values
    vectors[-1] = 2 * vectors[0] if len(vectors) > 1 else 0
    return to_grid(values.tolist())


FILL_FUNCTIONS: Mapping[str, Callable[[InputMatrix, random.Random], CellGrid]] = {
    "random": lambda matrix, rng: _create_random_grid(matrix.shape, rng),
    "identity": lambda matrix, _: to_grid(np.eye(*matrix.shape, dtype=int).tolist()),
    "zeros": lambda matrix, _: (("0",) * matrix.shape[1],) * matrix.shape[0],
    "symmetric": lambda matrix, _: symmetrize_grid(matrix),
    "singular": _create_singular_grid,
    "transpose": lambda matrix, _: transpose_grid(matrix.grid),
}
