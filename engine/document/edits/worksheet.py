"""Edits of the Derivation workspace."""

import re
from dataclasses import replace

from ...parsing.pipeline import split_statements
from ..worksheet import Worksheet, find_step_line_numbers, split_lines


def reveal_next_step(worksheet: Worksheet) -> Worksheet | None:
    """Reveal the next step or, after the last step, the verdicts. Return None if nothing is hidden."""
    if worksheet.revealed_count is not None and worksheet.revealed_count < len(find_step_line_numbers(worksheet.text)):
        return replace(worksheet, revealed_count=worksheet.revealed_count + 1)
    return replace(worksheet, is_hidden=False) if worksheet.is_hidden else None


def set_index_value(worksheet: Worksheet, index: str, value: int) -> Worksheet:
    return replace(worksheet, indices=tuple(sorted({**dict(worksheet.indices), index: value}.items())))


def set_panel_shown(worksheet: Worksheet, panel: str, shown: bool) -> Worksheet:
    return replace(worksheet, shown=worksheet.shown | {panel} if shown else worksheet.shown - {panel})


def split_line(text: str, line_number: int) -> tuple[str, str, str]:
    """Split `text` into the prefix, the formula at `line_number` with its wrapped lines, and the remainder."""
    lines = split_lines(text)
    line_text = lines[line_number - 1]
    code = re.split("[#＃]", line_text, maxsplit=1)[0].rstrip()
    segments = (statement.segment for statement in split_statements(lines))
    last_line_number = max(
        (segment.last_line for segment in segments if segment.first_line == line_number), default=line_number
    )
    prefix = "".join(f"{line}\n" for line in lines[: line_number - 1])
    return (
        prefix,
        "\n".join([code, *lines[line_number:last_line_number]]),
        "\n".join([line_text[len(code) :], *lines[last_line_number:]]),
    )
