"""Detects the separator of delimited text, and splits the text into cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from ...errors import FileError
from ...messages import Message
from .cells import parse_cell
from .layout import TextRow, count_values, get_modal_width, is_ignorable_row

_SEPARATORS = "\t;|；，, "


def split_rows(text: str, separator: str) -> list[TextRow]:
    """Return the cells of each row of `text`. A `separator` of " " matches any whitespace."""
    lines = list(_iterate_lines(text if text.endswith("\n") or not text else text + "\n", separator))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[TextRow] = []
    start = 0
    try:
        for row in reader:
            if reader.line_num > start + 1 or (row and row[-1].endswith("\n")):
                _check_quoted_line_breaks(row, lines[start : reader.line_num], separator)
            rows.append(row)
            start = reader.line_num
    except csv.Error:
        raise FileError(Message("tables.open-quote", text=_get_excerpt(lines[start].partition('"')[2]))) from None
    return rows


def _check_quoted_line_breaks(row: TextRow, lines: list[str], separator: str) -> None:
    """Raise `FileError` if a stray quotation mark has merged several data `lines` into `row`."""
    literal_rows = [line.removesuffix("\n").split(separator) for line in lines]
    first, last = ([parse_cell(cell.replace('"', "")).has_value for cell in literal_rows[index]] for index in (0, -1))
    has_ditto_marks = all('"' in map(str.strip, literal_rows[index]) for index in (0, -1))
    are_full_rows = len(first) == len(last) >= len(row) and any(first)
    if has_ditto_marks and are_full_rows:
        raise FileError(Message("tables.ditto-mark", text=_get_excerpt(lines[0])))
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        # A last cell may end in any text, since the line on which it starts is always a full row.
        is_stray = are_full_rows and first == last and "\n" not in row[-1]
    except csv.Error:
        is_stray = any(count_values(cells) > 1 for cells in literal_rows[1:]) or (
            len(lines) == 1 and len(row) < len(first)
        )
        is_stray |= are_full_rows and len(lines) > 1
    if is_stray:
        cell = next(cell for cell in row if "\n" in cell)
        raise FileError(Message("tables.open-quote", text=_get_excerpt(cell.lstrip("\n"))))


def _iterate_lines(text: str, separator: str) -> Iterator[str]:
    lines = io.StringIO(text, newline=None)
    return (" ".join(line.split()) + "\n" for line in lines) if separator == " " else lines


def _split_rows_unchecked(text: str, separator: str) -> list[TextRow]:
    return list(csv.reader(_iterate_lines(text, separator), delimiter=separator, skipinitialspace=True))


def _get_excerpt(text: str) -> str:
    return text.partition("\n")[0][:40].strip()


def find_separator(head: str) -> str:
    if declared := re.match(r'"?sep=([\t;|,])', head, re.IGNORECASE):
        return declared[1]
    scores: dict[str, tuple[int, int]] = {}
    for separator in _SEPARATORS:
        if separator not in head and not (separator == " " and "\t" in head):
            continue
        try:
            rows = [
                row
                for row in _split_rows_unchecked(head, separator)
                if len(row) > 1 and count_values(row) and not is_ignorable_row(row)
            ]
        except csv.Error:
            continue
        if separator == " " and "," in scores and _has_decimal_commas(rows) and len(rows) >= scores[","][1]:
            del scores[","]
        if rows:
            width = get_modal_width(rows)
            full_rows = [row for row in rows if len(row) == width]
            scores[separator] = sum(count_values(row) > 1 for row in full_rows), len(full_rows)
            # Accept the first candidate if it splits over half of the lines, unless it is a comma, which may be
            # decimal.
            if len(scores) == 1 and separator != "," and 2 * scores[separator][0] > head.count("\n") + 1:
                return separator
    if not scores:
        return ","
    # `_SEPARATORS` is in order of priority: the characters that are rarest inside cells come first.
    score_index = 0 if any(multi_value_count for multi_value_count, _ in scores.values()) else 1
    best_score = max(score[score_index] for score in scores.values())
    return next(separator for separator, score in scores.items() if 2 * score[score_index] > best_score)


def _has_decimal_commas(rows: Sequence[TextRow]) -> bool:
    """Whether every comma in the whitespace-separated `rows` is inside a number, as in "52,5 1210,5"."""
    return all(parse_cell(cell).has_value for row in rows for cell in row if "," in cell)
