"""Cells with more significant digits than a float preserves."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from itertools import islice

import numpy as np

from .cells import parse_cell
from .dates import DATE_FORMS, TIME_FORMS, FloatArray

# A row with such a cell is stored as text, which costs time in every frame of a drag.
MAX_EXACT_ROW_COUNT = 2000  # if the rounding would be significant
MAX_INTERACTIVE_ROW_COUNT = 250  # otherwise
_MAX_RELATIVE_ROUNDING = 1e-9  # of the range of a column
_NUMBER_MARKS = ".,' \u00a0\u202f"
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_FLOAT_DIGIT_COUNT = 15
_EXPONENT = re.compile(r"(?<=[\d.,])[eED][+-]?\d+")


def has_long_number(text: str, separator: str = "") -> bool:
    """Whether `text` may hold a number that a float rounds. This is much faster than `find_rounded_cells`."""
    marks = _NUMBER_MARKS if '"' in text else _NUMBER_MARKS.replace(separator, "")
    return b"0" * (_FLOAT_DIGIT_COUNT + 1) in text.encode(errors="replace").translate(_DIGITS_TO_ZERO, marks.encode())


def find_rounded_cells(cells: Sequence[str]) -> dict[int, str]:
    """Return the cells that a float rounds, by index; at most one more than `MAX_EXACT_ROW_COUNT`."""
    if max(map(len, cells), default=0) <= _FLOAT_DIGIT_COUNT:
        return {}
    return dict(
        islice(((index, cell) for index, cell in enumerate(cells) if _is_rounded(cell)), MAX_EXACT_ROW_COUNT + 1)
    )


def is_rounding_significant(values: FloatArray) -> bool:
    """Whether the rounding of `values` to floats is significant beside the differences between them."""
    minimum, maximum = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return _MAX_RELATIVE_ROUNDING * (maximum - minimum) < math.ulp(max(-minimum, maximum))


def restore_digits(cell: str, value: float) -> Decimal:
    """Return the exact number in `cell`, given `value`, its nearest float, which supplies the sign and the scale."""
    mantissa = _EXPONENT.sub("", unicodedata.normalize("NFKC", cell))
    digits = re.sub(r"[^0-9]", "", mantissa).strip("0") or "0"
    exponent = Decimal(value).adjusted()
    candidates = (Decimal(f"{'-' * (value < 0)}0.{digits}e{exponent + shift}") for shift in (1, 0, 2))
    return min(candidates, key=lambda candidate: abs(float(candidate) - value))


def _is_rounded(cell: str) -> bool:
    if len(cell) <= _FLOAT_DIGIT_COUNT:
        return False
    parsed = parse_cell(cell)
    if not parsed.has_value or parsed.form in (*DATE_FORMS, *TIME_FORMS):
        return False
    value = parsed.comma_or_mdy if math.isnan(parsed.point_or_dmy) else parsed.point_or_dmy
    return repr(value) != cell and restore_digits(cell, value) != Decimal(repr(value))
