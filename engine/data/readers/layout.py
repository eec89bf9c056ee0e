"""Locates the titles, the header and the first data row among the first rows of a file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ...errors import FileError
from ...messages import Message
from .cells import MISSING, NUMBER, TEXT, parse_cell
from .options import Ambiguity, OptionValue

type TextRow = Sequence[str]

HEAD_ROW_COUNT = 300
TAIL_ROW_COUNT = 12
_MAX_NAME_LENGTH = 200
_COMMENT = re.compile(r"(?:#+|%+|//)(?:\s+|$)|(?:#|%|//)(?=[^\W\d]|[+-]?\d*\.\d)|```|~~~")
_HORIZONTAL_RULE = re.compile(r"[-=:+_ ]{3,}")
_UNIT = re.compile(
    r"[(\[（].*[)\]）]|-|%|°[CF]?|℃|[$€£¥]|万?元|米|平方米|EUR|USD|CNY|GBP|euros?|dollars?"
    r"|years?|days?|min|sq ?(?:ft|m)|(?:[kMGcmµμn]?(?:m|g|s|h|l|L|N|J|W|V|A|K|Hz|Pa|Ω|mol|ft|in|lb)\^?[23²³]?/?){1,2}"
)
_SCALE_FACTOR = re.compile(r"1\.0e[+-]\d+ ?\*")


@dataclass(frozen=True)
class TableLayout:
    """`start` is the index of the first data row. `names` has an entry per column, "" for an unnamed one."""

    separator: str
    start: int
    names: tuple[str, ...]
    label_columns: frozenset[int]  # the columns whose first rows hold text and no value
    notes: tuple[Message, ...]
    header_row: int = 0  # the row number of the names; 0 for none
    stop: int | None = None  # the index of the row at which another table starts
    ambiguities: tuple[Ambiguity, ...] = ()


def is_ignorable_row(row: TextRow) -> bool:
    """Whether `row` is empty, a comment or a horizontal rule."""
    if row and row[0].lstrip("-")[:1].isalnum():  # fast path
        return False
    cells = get_nonempty_cells(row)
    if not cells or all(_HORIZONTAL_RULE.fullmatch(cell) for cell in cells):
        return True
    mark = _COMMENT.match(first_cell := row[0].lstrip())
    if not mark or (parse_cell(row[0]).form == MISSING and row[0].strip() != "#"):
        return False
    # "% fat,3,4" may be a label with its data; "# 3,4" and "#4.5,3" have been commented out.
    return parse_cell(first_cell[mark.end() :]).form != TEXT or not count_values(row[1:])


def is_labelled_data(row: TextRow, width: int, label_columns: frozenset[int], separator: str) -> bool:
    """Whether `row` has values after a first column of labels, where even "%" or "# 3" may be a label."""
    return (
        0 in label_columns
        and count_values(row[1:]) >= (2 if separator == " " else 1)
        and (len(row) == width or separator == " ")
    )


def find_comment_marks(cells: Sequence[str]) -> list[int]:
    """Return the indices of the cells that start like a comment."""
    text = "".join(cells)
    if not any(sign in text for sign in "#%/"):
        return []
    return [
        index for index, cell in enumerate(cells) if _COMMENT.match(cell.lstrip()) and parse_cell(cell).form == TEXT
    ]


def count_values(row: TextRow) -> int:
    """Count the cells of `row` that have a value, stopping at 2."""
    count = 0
    for cell in row:
        if (count := count + parse_cell(cell).has_value) == 2:
            break
    return count


def get_modal_width(rows: Sequence[TextRow]) -> int:
    """Return the most common row length. A tie selects the later one, since titles precede data."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def find_layout(rows: Sequence[TextRow], separator: str = "", header_row: int | None = None) -> TableLayout:
    """`separator` is " " for any white space, and "" for the cells of a sheet. `header_row` is `ReadOptions.header`."""
    if header_row and not (0 < header_row <= len(rows) and get_nonempty_cells(rows[header_row - 1])):
        raise FileError(Message("tables.no-such-header", row=header_row))
    if header_row is None:
        return _infer_layout(rows, separator, None)
    layout = _infer_layout(rows, separator, header_row)
    # With its header given, a table ends where the next one starts.
    if header_row and (stop := _find_next_header(rows, layout.start, layout.names)) is not None:
        layout = _infer_layout(rows[:stop], separator, header_row)
        return replace(layout, stop=stop, notes=(*layout.notes, Message("tables.second-table", row=stop + 1)))
    return layout


def _infer_layout(rows: Sequence[TextRow], separator: str, header_row: int | None) -> TableLayout:
    candidates = {
        index: row
        for index, row in enumerate(rows)
        if index >= (header_row or 0) and not is_ignorable_row(row) and count_values(row)
    }
    if not candidates:
        raise FileError(Message("tables.no-numbers" if any(map(get_nonempty_cells, rows)) else "tables.empty"))
    body = [row for row in candidates.values() if count_values(row) > 1] or list(candidates.values())
    width = get_modal_width(body)
    body = [row for row in body if len(row) == width]
    forms = [Counter(parse_cell(row[column]).form for row in body) for column in range(width)]
    value_columns = [
        column for column, form_counts in enumerate(forms) if 2 * form_counts[TEXT] < len(body) - form_counts[MISSING]
    ]
    value_columns = _exclude_side_columns(value_columns, [form_counts[MISSING] / len(body) for form_counts in forms])
    label_columns = frozenset(
        column for column, form_counts in enumerate(forms) if 0 < form_counts[TEXT] == len(body) - form_counts[MISSING]
    )

    first_data_index = _find_first_full_row(
        rows, candidates, value_columns, width if separator == " " else None, header_row is None
    )
    notes: list[Message] = []
    header = None
    if header_row:
        names_row = rows[header_row - 1]
        if names_row[0].strip() != "#" or separator == " ":
            names_row = _strip_comment_mark(names_row) or names_row
        header = header_row - 1, _merge_name_tokens(list(names_row), width, separator)
    elif header_row is None:
        header = _find_header(rows[:first_data_index], value_columns, width, separator)
        later_rows = [row for index, row in candidates.items() if index > first_data_index]
        if _is_numeric_header(rows[first_data_index], later_rows, header is None):
            header = first_data_index, list(rows[first_data_index])
            notes.append(Message("tables.numbers-as-names", row=first_data_index + 1))
    if header:
        start, names = header[0] + 1, _align_names(header, body, value_columns, separator)
    else:
        start, names = first_data_index, [""] * width
        notes.append(Message("tables.no-header"))
        while start and (start - 1 in candidates or _is_all_missing(rows[start - 1])) and len(rows[start - 1]) == width:
            start -= 1
    while start < first_data_index and start not in candidates and not _is_all_missing(rows[start]):
        if is_labelled_data(rows[start], width, label_columns, separator):
            break
        start += 1
    for index, row in enumerate(rows[: first_data_index + 1]):
        if _SCALE_FACTOR.fullmatch(" ".join(get_nonempty_cells(row))):
            raise FileError(Message("tables.scale-factor", row=index + 1, factor=get_nonempty_cells(row)[0]))
    skipped_row_numbers = tuple(index + 1 for index in candidates if index < (header[0] if header else start))
    if skipped_row_numbers:
        notes.append(Message("tables.rows-above", rows=skipped_row_numbers[:10]))
    row_number = header[0] + 1 if header else 0
    layout = TableLayout(separator, start, tuple(map(_normalize_name, names)), label_columns, tuple(notes), row_number)
    if header_row is None and (ambiguity := _find_header_ambiguity(rows, layout, first_data_index)):
        return replace(layout, ambiguities=(ambiguity,))
    return layout


def _find_header_ambiguity(rows: Sequence[TextRow], layout: TableLayout, first_data_index: int) -> Ambiguity | None:
    """Report a header that a preamble separates from row `first_data_index`, or that a second header follows."""

    def describe_choices(*row_numbers: int) -> dict[OptionValue, Message | str]:
        return {
            number: Message("tables.as-header", row=number, names=", ".join(get_nonempty_cells(rows[number - 1]))[:30])
            if number
            else Message("tables.as-no-header")
            for number in row_numbers
        }

    if not layout.header_row:
        return None
    if (other := _find_next_header(rows, first_data_index, layout.names)) is not None:
        return Ambiguity(
            "header", other + 1, other + 1, describe_choices(layout.header_row, other + 1), None, "second-header"
        )
    between = rows[layout.header_row : first_data_index]
    is_text = [not is_ignorable_row(row) and any(parse_cell(cell).form == TEXT for cell in row) for row in between]
    # Directly below a header, such a row is a subtitle or has an unreadable cell. Before a gap, it ends a preamble.
    has_gap = any(is_text[index] and not get_nonempty_cells(row) for index, row in enumerate(between[1:]))
    has_prose = layout.separator == " " and any(
        text and len(row) != len(layout.names) for text, row in zip(is_text, between, strict=True)
    )
    has_key = any(row[0].rstrip().endswith((":", "：", "=")) for row in (rows[layout.header_row - 1], *between) if row)
    if has_gap or has_prose or (has_key and any(is_text)):
        return Ambiguity("header", layout.header_row, layout.header_row, describe_choices(layout.header_row, 0), None)
    # A title may have as many words as there are columns.
    if layout.separator == " " and not all(map(get_nonempty_cells, between)):
        return Ambiguity(
            "header", layout.header_row, layout.header_row, describe_choices(layout.header_row, 0), layout.header_row
        )
    return None


def _exclude_side_columns(value_columns: list[int], missing_fractions: list[float]) -> list[int]:
    """Remove from `value_columns` the sparse columns after an empty column, which do not locate the header."""
    gap_index = (
        next(
            (column for column in range(value_columns[1], len(missing_fractions)) if missing_fractions[column] == 1),
            None,
        )
        if value_columns[1:]
        else None
    )
    return [
        column for column in value_columns if gap_index is None or column < gap_index or missing_fractions[column] < 0.5
    ]


def _find_next_header(rows: Sequence[TextRow], start: int, names: TextRow) -> int | None:
    """Return the index of a row below data that gives other names to all the numbers of the row below it."""
    content = [(index, row) for index, row in enumerate(rows[start:], start) if not is_ignorable_row(row)]
    has_data = False
    for (index, row), (_, below) in pairwise(content):
        value_columns = (
            [column for column, cell in enumerate(below) if parse_cell(cell).has_value] if not count_values(row) else []
        )
        is_header = 1 < _count_names(row, value_columns) == len(value_columns) and len(row) == len(below)
        # Text in every cell, such as "absent,excused", is a row of the table unless a gap or a title precedes it.
        is_separate = index > start and len(get_nonempty_cells(rows[index - 1])) < 2
        if (
            has_data
            and is_header
            and is_separate
            and get_nonempty_cells(list(map(_normalize_name, row))) != get_nonempty_cells(names)
        ):
            return index
        has_data = has_data or count_values(row) > 1
    return None


def _find_first_full_row(
    rows: Sequence[TextRow],
    candidates: dict[int, TextRow],
    value_columns: list[int],
    width: int | None,
    find_names: bool,
) -> int:
    """Return the index of the first row that is certainly data. If `width` is given, it must have that length."""

    def is_full(row: TextRow) -> bool:
        cells = [row[column] for column in value_columns if column < len(row)]
        return count_values(cells) >= min(2, len(value_columns)) and all(
            parse_cell(cell).form != TEXT for cell in cells
        )

    full_indices = [index for index, row in candidates.items() if is_full(row) and width in (None, len(row))] or list(
        candidates
    )
    # Metadata such as "Range, 1, 100" resembles data, but precedes the first row that names every column.
    for index, row in enumerate(rows[: full_indices[len(full_indices) // 2]] if find_names else ()):
        if (
            not is_ignorable_row(row)
            and len(value_columns) > 1
            and _count_names(row, value_columns) == len(value_columns)
        ):
            return next(later for later in full_indices if later > index)
    return full_indices[0]


def _count_names(row: TextRow, value_columns: list[int]) -> int:
    """Count the distinct names that `row` has in `value_columns`. Return 0 if it has a value in any of them."""
    cells = [row[column] for column in value_columns if column < len(row)]
    return 0 if count_values(cells) else len({cell for cell in cells if parse_cell(cell).form == TEXT})


def _find_header(
    preceding_rows: Sequence[TextRow], value_columns: list[int], width: int, separator: str
) -> tuple[int, list[str]] | None:
    """Return the header's last row index and its names, from the nearest row of names or else from a comment."""
    candidates = [
        (index, list(row))
        for index, row in enumerate(preceding_rows)
        if (not is_ignorable_row(row) or (row and row[0].strip() == "#" and len(row) == width and separator != " "))
        and _count_names(row, value_columns)
        and (len(get_nonempty_cells(row)) > 1 or not row[0].strip() or width == 1)
    ]
    if separator == " ":
        candidates = [(index, _merge_name_tokens(row, width, separator)) for index, row in candidates]
        candidates = [(index, row) for index, row in candidates if len(row) in (width, width - 1)]
    # "Operator:,Smith" is a key with its value.
    candidates = [
        (index, row) for index, row in candidates if not row[0].rstrip().endswith((":", "：")) or row[-1].endswith(":")
    ]
    if not candidates:
        for index, row in reversed(list(enumerate(preceding_rows))[-3:]):
            if row and _COMMENT.match(row[0].lstrip()):
                cells = _strip_comment_mark(row)
                # numpy.savetxt writes its header as given, whatever the delimiter.
                for names in (cells, re.split(r"[\s,;]+", " ".join(cells))):
                    if cells and len(names) == width and any(names) and not count_values(names) and ":" not in names[0]:
                        return index, names
        return None
    index, names = candidates[-1]
    if len(candidates) > 1 and candidates[-2][0] == index - 1 and len(upper_names := candidates[-2][1]) == len(names):
        if all(_UNIT.fullmatch(cell) for cell in get_nonempty_cells(names)) and _count_names(
            upper_names, value_columns
        ) == len(value_columns):
            return index, upper_names
        names = [name if name.strip() else group for name, group in zip(names, upper_names, strict=True)]
    return index, names


def _strip_comment_mark(row: TextRow) -> list[str]:
    mark = _COMMENT.match(row[0].lstrip())
    return get_nonempty_cells([row[0].lstrip()[mark.end() :], *row[1:]]) if mark else list(row)


def _merge_name_tokens(names: list[str], width: int, separator: str) -> list[str]:
    """With whitespace separators, merge "area (m²)" into one name, and drop the "Data:" of "Data: y x"."""
    if separator != " " or len(names) <= width:
        return names
    return re.sub(r"\n(?=[(\[])", " ", "\n".join(names[names[0].endswith(":") :])).split("\n")


def _is_numeric_header(row: TextRow, later_rows: list[TextRow], needs_header: bool) -> bool:
    """Whether the numeric `row` is a header: the 0, 1, 2 that pandas writes, or increasing years."""
    columns = [column for column, cell in enumerate(row) if parse_cell(cell).has_value]
    if (
        not needs_header
        or not later_rows
        or not all(re.fullmatch(r"[0-9]{1,4}", row[column].strip()) for column in columns)
    ):
        return False
    numbers = [int(row[column]) for column in columns]
    later_cells = [other[column] for other in later_rows for column in columns if column < len(other)]
    if numbers == list(range(len(numbers))):
        has_index_column = not row[0].strip() and all(other[0].strip() for other in later_rows)
        return len(numbers) > 1 and (
            has_index_column or not any(cell.strip().lstrip("-").isdigit() for cell in later_cells)
        )
    are_years = len(numbers) > 1 and all(1800 < one < other < 2200 for one, other in pairwise(numbers))
    is_labelled = parse_cell(row[0]).form == TEXT
    return are_years and (is_labelled or not any(1700 < parse_cell(cell).point_or_dmy < 2300 for cell in later_cells))


def _align_names(
    header: tuple[int, list[str]], body: list[TextRow], value_columns: list[int], separator: str
) -> list[str]:
    index, names = header
    width = len(body[0])
    if len(names) == width - 1 and get_nonempty_cells([row[-1] for row in body]) and _has_row_names(body, separator):
        return ["", *names]
    name_count = max((column for column, name in enumerate(names) if name.strip()), default=-1) + 1
    unnamed_columns = [
        column
        for column in value_columns
        if column >= name_count and 2 * len(get_nonempty_cells([row[column] for row in body])) > len(body)
    ]
    if unnamed_columns and len(names) < width:
        message_key = "tables.unquoted-commas" if separator == "," else "tables.short-header"
        raise FileError(Message(message_key, row=index + 1, names=name_count, cells=unnamed_columns[-1] + 1))
    if separator == " " and len(names) > width:
        raise FileError(Message("tables.short-header", row=index + 1, names=name_count, cells=width))
    return names + [""] * (width - len(names))


def _has_row_names(body: list[TextRow], separator: str) -> bool:
    """R's write.table gives the column of row names no header cell."""
    names = [row[0].strip() for row in body]
    if len(set(names)) < len(names):
        return False
    if all(parse_cell(name).form == TEXT for name in names):
        return True
    # Between commas, "1,2,345" is as likely to be a number that was split at its thousands or its decimals.
    may_be_split_number = separator == "," and all(re.fullmatch(r"\d+|\d{3}\.\d+", row[-1].strip()) for row in body)
    return not may_be_split_number and all(name.isdigit() and parse_cell(name).form == NUMBER for name in names)


def _is_all_missing(row: TextRow) -> bool:
    return (
        not is_ignorable_row(row)
        and all(parse_cell(cell).form == MISSING for cell in row)
        and set(get_nonempty_cells(row)) != {"-"}
    )


def get_nonempty_cells(row: TextRow) -> list[str]:
    return [text for cell in row if (text := cell.strip())]


def _normalize_name(name: str) -> str:
    words = "".join(character if character.isprintable() else " " for character in name[:_MAX_NAME_LENGTH]).split()
    return unicodedata.normalize("NFC", " ".join(words))
