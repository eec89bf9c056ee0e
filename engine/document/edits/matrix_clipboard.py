"""Parses and formats matrices for the clipboard: spreadsheet, numpy, MATLAB and LaTeX syntax.

Parsing only splits the text into cells. A non-numeric cell is kept verbatim, and the editor marks it as invalid.
"""

import re
import sys
from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import chain, zip_longest

from ...errors import LimitExceededError, ParseError
from ...messages import Message
from ...numerals import serialize_number, try_parse_number
from ..matrices import MAX_MATRIX_SIZE, CellGrid, check_matrix_size
from .matrices import transpose_grid

_MAX_TEXT_LENGTH = 40 * MAX_MATRIX_SIZE**2
_FULL_WIDTH_TO_ASCII = str.maketrans("，；［］【】（）　\u00a0", ",;[][]()  ")
_LATEX_MATRIX = re.compile(r"\\begin\{(?:[a-zA-Z]*matrix|array\}\s*\{[^}]*)\}(.*?)\\end\{", re.DOTALL)
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\s*(?:\{([^{}]*)\}|(\d))\s*(?:\{([^{}]*)\}|(\d))")
_LATEX_POWER = re.compile(r"\s*\\(?:times|cdot)\s*10\^\{?([+-]?\d+)\}?")
_LATEX_SPACING = re.compile(r"\\[,;:! ]|\\hline|\\phantom\{[^{}]*\}|[{}$~]")
_MIN_WRAPPED_LINE_LENGTH = 55  # characters; numpy wraps before 75
_MATLAB_COLUMNS = re.compile(r"^ *(?:Columns? \d+|列 \d+|\d+ (?:至 \d+ )?列).*$", re.MULTILINE)
_MATLAB_SCALE = re.compile(r"\A\s*1\.0e([+-]\d+)\s*\*")


def parse_grid(text: str) -> CellGrid:
    if len(text) > _MAX_TEXT_LENGTH:
        raise LimitExceededError(Message("matrix.paste-too-long", limit=MAX_MATRIX_SIZE))
    text = text.translate(_FULL_WIDTH_TO_ASCII)
    if match := _LATEX_MATRIX.search(text):
        rows = _parse_latex_rows(match[1])
    elif 0 <= text.find("[") < text.rfind("]"):
        rows = _parse_bracketed_rows(text[text.find("[") + 1 : text.rfind("]")], "array(" in text[: text.find("[")])
    elif "&" in text:
        rows = _parse_latex_rows(text)
    elif "\t" in text:
        rows = [
            [_normalize_spreadsheet_cell(cell) for cell in line.split("\t")]
            for line in text.splitlines()
            if line.strip()
        ]
    else:
        rows = _parse_display_output(text)
    if not rows:
        raise ParseError(Message("matrix.nothing-to-paste"))
    column_count = max(map(len, rows))
    check_matrix_size((len(rows), column_count))
    grid = tuple((*row, *[""] * (column_count - len(row))) for row in rows)
    has_transpose_suffix = text.rstrip("; \r\n").endswith(("]'", "].'", "]).T"))
    return transpose_grid(grid) if has_transpose_suffix else grid


def _split_row(row: str) -> list[str]:
    row = re.sub(r"\s*/\s*", "/", row.strip().removesuffix(",")) if "/" in row else row.strip().removesuffix(",")
    return [cell.strip() for cell in row.split(",")] if "," in row else row.split()


def _parse_bracketed_rows(body: str, is_numpy: bool) -> list[list[str]]:
    nested = re.findall(r"\[([^][]*)\]", body)
    body = body if nested else re.sub(r"\.\.\.\s*\n", " ", body)  # MATLAB's line continuation
    if "..." in body:
        raise ParseError(Message("matrix.abridged"))
    lines = [line for line in nested or re.split(r"[;\n]", body) if line.strip()]
    rows = [_split_row(line) for line in lines]
    # numpy prints a long vector over several lines, the last of them shorter.
    is_wrapped = len(rows) > 1 and len(lines[0]) > _MIN_WRAPPED_LINE_LENGTH and len(rows[-1]) < len(rows[0])
    is_vector = rows and not nested and ";" not in body and (is_numpy or is_wrapped)
    return [list(chain(*rows))] if is_vector else rows


def _parse_display_output(text: str) -> list[list[str]]:
    """Parse plain rows, or MATLAB's output with its "A =", common scale factor and blocks of columns."""
    text = re.sub(r"\A\s*\w+\s*:?=(?:\s*\d+×\d+)?", "", text)
    scale = _MATLAB_SCALE.match(text)
    blocks = [
        rows
        for block in _MATLAB_COLUMNS.split(text[scale.end() if scale else 0 :])
        if (rows := _parse_plain_rows(block))
    ]
    rows = [list(chain(*parts)) for parts in zip_longest(*blocks, fillvalue=())]
    return [[f"{cell}e{int(scale[1])}" for cell in row] for row in rows] if scale else rows


def _parse_plain_rows(text: str) -> list[list[str]]:
    lines = [line.strip().removesuffix(";") for line in text.splitlines() if line.strip()]
    if len(lines) > 1 and all(";" in line for line in lines):
        return [[_normalize_spreadsheet_cell(cell) for cell in line.split(";")] for line in lines]
    return [_split_row(row) for line in lines for row in line.split(";") if row.strip()]


def _parse_latex_rows(body: str) -> list[list[str]]:
    body = _LATEX_FRACTION.sub(lambda match: f" {match[1] or match[2]}/{match[3] or match[4]}", body)
    rows = (_LATEX_SPACING.sub("", row) for row in re.split(r"\\\\(?:\[[^]]*\])?", _LATEX_POWER.sub(r"e\1", body)))
    return [[re.sub(r"^([+-])\s+", r"\1", cell.strip()) for cell in row.split("&")] for row in rows if row.strip()]


def _normalize_spreadsheet_cell(cell: str) -> str:
    """Normalize decimal and thousands separators. An ambiguous cell such as 1,234 is returned unchanged."""
    cell = cell.strip()
    if "," not in cell or re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell):
        return cell
    if re.fullmatch(r"[+-]?\d{1,3}(,\d{3})+(\.\d+)?", cell) and not cell.lstrip("+-").startswith("0"):
        return cell.replace(",", "")
    if re.fullmatch(r"[+-]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][+-]?\d+)?", cell):
        return cell.replace(".", "").replace(",", ".")
    return cell


def format_grid(grid: CellGrid, style: str) -> str:
    return GRID_FORMATTERS[style](grid)


def _join_grid(grid: CellGrid, format_cell: Callable[[str], str], cell_separator: str, row_separator: str) -> str:
    formatted = {text: format_cell(text) for text in {text for row in grid for text in row}}
    return row_separator.join(cell_separator.join(formatted[text] for text in row) for row in grid)


def _try_parse_number(text: str) -> Fraction | None:
    parsed = try_parse_number(text)
    return None if isinstance(parsed, Message) else parsed


def _format_code_cell(text: str, placeholder: str) -> str:
    value = _try_parse_number(text)
    return placeholder if value is None else str(value) if "/" in text and len(text) < 30 else serialize_number(value)


def _format_latex_cell(text: str) -> str:
    return re.sub(
        r"e(-?\d+)", r"\\times 10^{\1}", re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", _format_code_cell(text, "?"))
    )


def _format_spreadsheet_cell(text: str) -> str:
    """Avoid text that a spreadsheet would interpret as a date (1/2) or as a formula."""
    value = _try_parse_number(text)
    if value is None:
        return f"'{' '.join(text.split())}" if text else ""
    formatted = serialize_number(value)
    return serialize_number(float(value)) if "/" in formatted and abs(value) < sys.float_info.max else formatted


GRID_FORMATTERS: Mapping[str, Callable[[CellGrid], str]] = {
    "spreadsheet": lambda grid: _join_grid(grid, _format_spreadsheet_cell, "\t", "\n"),
    "numpy": lambda grid: (
        "np.array([[" + _join_grid(grid, lambda text: _format_code_cell(text, "np.nan"), ", ", "], [") + "]])"
    ),
    "matlab": lambda grid: "[" + _join_grid(grid, lambda text: _format_code_cell(text, "NaN"), " ", "; ") + "]",
    "latex": lambda grid: (
        r"\begin{bmatrix} " + _join_grid(grid, _format_latex_cell, " & ", r" \\ ") + r" \end{bmatrix}"
    ),
}
