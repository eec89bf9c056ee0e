"""Matrices as the user typed them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..errors import LimitExceededError
from ..messages import Message
from ..numerals import try_parse_number

MAX_MATRIX_SIZE = 1000
type CellGrid = tuple[tuple[str, ...], ...]
type Shape = tuple[int, int]
type Cell = tuple[int, int]


@dataclass(frozen=True)
class InputMatrix:
    """`cells` may be larger than `shape`, so that values survive resizing. The default `shape` covers all cells."""

    name: str
    cells: CellGrid
    shape: Shape = (0, 0)

    def __post_init__(self) -> None:
        if not self.cells or len({len(row) for row in self.cells}) != 1:
            raise ValueError(f"the rows of {self.name} differ in length")
        stored_shape = (len(self.cells), len(self.cells[0]))
        if self.shape == (0, 0):
            object.__setattr__(self, "shape", stored_shape)
        if not all(
            1 <= size <= stored <= MAX_MATRIX_SIZE for size, stored in zip(self.shape, stored_shape, strict=True)
        ):
            raise ValueError(f"shape {self.shape} of {self.name} is out of range for {stored_shape} stored cells")

    @cached_property
    def grid(self) -> CellGrid:
        """The cells within `shape`."""
        rows, columns = self.shape
        return tuple(row[:columns] for row in self.cells[:rows])

    @cached_property
    def parse_result(self) -> tuple[np.ndarray, Cell | None]:
        """The exact values, with None in each invalid cell, and the first invalid cell."""
        rows = [_parse_row(row) for row in self.grid]
        invalid_cell = next(((i, j) for i, (_, j) in enumerate(rows) if j is not None), None)
        return np.array([numbers for numbers, _ in rows]), invalid_cell

    @cached_property
    def _hash(self) -> int:
        return hash((self.name, self.cells, self.shape))

    def __hash__(self) -> int:
        return self._hash


@lru_cache(maxsize=MAX_MATRIX_SIZE + 100)
def _parse_row(row: tuple[str, ...]) -> tuple[np.ndarray, int | None]:
    """Return the numbers and the first invalid column. Cached, so that editing a cell parses only its row."""
    numbers = [None if isinstance(parsed, Message) else parsed for parsed in map(try_parse_number, row)]
    invalid_column = next((column for column, number in enumerate(numbers) if number is None), None)
    return np.fromiter(numbers, dtype=object, count=len(row)), invalid_column


DEFAULT_MATRICES = (
    InputMatrix("A", (("1", "2"), ("3", "4"))),
    InputMatrix("B", (("5", "6"), ("7", "8"))),
    InputMatrix("C", (("1", "2"), ("0", "1"))),
)


def check_matrix_size(shape: Shape) -> None:
    if max(shape) > MAX_MATRIX_SIZE:
        raise LimitExceededError(Message("matrix.too-large", rows=shape[0], columns=shape[1], limit=MAX_MATRIX_SIZE))
