"""Matrices as the commands print them: as text, as JSON and as LaTeX."""

from collections.abc import Sequence
from math import isfinite

from ..evaluation.adaptive import MatrixValue
from ..numerals import MINUS, format_number

type JsonMatrix = list[list[float | None]]

_MAX_FRACTION_LENGTH = 40  # A longer fraction is easier to read rounded.
_MAX_TEXT_SIZE = 100  # Rows or columns. JSON has them all.
_MAX_LATEX_SIZE = 10


def to_json_matrix(value: MatrixValue) -> JsonMatrix:
    return [[entry + 0.0 if isfinite(entry) else None for entry in row] for row in value.floats.tolist()]


def format_value(label: str, value: MatrixValue) -> str:
    """Return `label = value`. A large matrix is cut to its top left block, and followed by its shape."""
    cells, is_exact = _format_cells(value, _MAX_TEXT_SIZE)
    head = f"{label} {'=' if is_exact else '≈'}"
    if value.raw.size == 1:
        return f"{head} {cells[0][0]}"
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [head, *("  [ " + "  ".join(map(str.rjust, row, widths, strict=True)) + " ]" for row in cells)]
    if max(value.raw.shape) > _MAX_TEXT_SIZE:
        lines.append("  … {}×{}".format(*value.raw.shape))
    return "\n".join(lines)


def format_latex_value(value: MatrixValue) -> str:
    """Return `= value` or `\\approx value`, to follow a formula."""
    cells, is_exact = _format_cells(value, _MAX_LATEX_SIZE)
    return (" = " if is_exact else r" \approx ") + format_latex_matrix(cells, value.raw.shape)


def format_latex_matrix(cells: Sequence[Sequence[str]], shape: tuple[int, ...]) -> str:
    """`cells` are formatted numbers. Dots stand for the rest of a matrix of `shape`."""
    rows = [[rf"\text{{{cell}}}" for cell in row[:_MAX_LATEX_SIZE]] for row in cells[:_MAX_LATEX_SIZE]]
    if shape == (1, 1):
        return rows[0][0]
    lines = [" & ".join(row + [r"\cdots"] * (shape[1] > _MAX_LATEX_SIZE)) for row in rows]
    lines += [r"\vdots"] * (shape[0] > _MAX_LATEX_SIZE)
    return r"\begin{bmatrix}" + r" \\ ".join(lines) + r"\end{bmatrix}"


def _format_cells(value: MatrixValue, max_size: int) -> tuple[list[list[str]], bool]:
    """Return the top left cells, and whether they are exact."""
    block = MatrixValue(value.raw[:max_size, :max_size], ())
    if block.is_exact:
        cells = [[str(entry).replace("-", MINUS) for entry in row] for row in block.raw]
        if all(len(cell) <= _MAX_FRACTION_LENGTH for row in cells for cell in row):
            return cells, True
    return [[format_number(entry, 15, allow_fractions=False) for entry in row] for row in block.entries.tolist()], False
