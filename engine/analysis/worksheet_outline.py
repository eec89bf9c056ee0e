"""A worksheet's text as display rows. Nothing here depends on values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from ..algebra import operations as op
from ..algebra.expression import Expr, Size, walk
from ..calculus.citations import match_cited_rule
from ..document.worksheet import MAX_REASON_LENGTH, Worksheet, extract_title
from ..errors import NablabError
from ..parsing.parse import ParsedLine, ParsedWorksheet, parse_worksheet
from .prose import split_text_runs

LINKED_NAMES = ("X", "y", "theta")
_MAX_ALIGNED_ROW_COUNT = 8  # Rows whose equals signs are aligned.


class OutlineRow(NamedTuple):
    """`kind` is heading, names (a run of declarations) or step. `step` counts the steps before this row.

    `aligned_left_sides` are the left sides of the nearby equations whose equals signs are aligned with this row's.
    """

    kind: str
    line: ParsedLine
    step: int
    follows_blank_line: bool
    names: tuple[Expr, ...] = ()
    aligned_left_sides: tuple[Expr, ...] = ()


@dataclass(frozen=True, eq=False)
class WorksheetOutline:
    """`extents` holds the sizes whose product is each node's entry count, to estimate the cost of evaluation."""

    text: str
    sheet: ParsedWorksheet
    rows: tuple[OutlineRow, ...]
    extents: frozenset[tuple[Size, ...]]
    is_complex: bool

    @cached_property
    def steps(self) -> tuple[ParsedLine, ...]:
        return tuple(row.line for row in self.rows if row.kind == "step")

    @cached_property
    def indices(self) -> dict[str, tuple[Size, ...]]:
        """Each free index, with the sizes that it runs over."""
        sides = (side for line in self.steps if not line.error for side in line.sides)
        free_indices = sorted({index for side in sides for index in side.indices}, key=repr)
        return {name: tuple(index.extent for index in same_name) for name, same_name in groupby(free_indices, key=repr)}

    @cached_property
    def lines_after_errors(self) -> frozenset[int]:
        """The numbers of the lines that continue an invalid line, and so are compared with an earlier one."""
        return frozenset(
            line.number for previous, line in pairwise(self.steps) if previous.error and line.is_continuation
        )

    @property
    def is_linkable(self) -> bool:
        return "X" in self.sheet.symbols

    def get_visible_rows(self, worksheet: Worksheet) -> tuple[OutlineRow, ...]:
        if worksheet.revealed_count is None or worksheet.revealed_count >= len(self.steps):
            return self.rows
        return tuple(row for row in self.rows if row.step < worksheet.revealed_count)

    def get_current_line(self, worksheet: Worksheet) -> ParsedLine | None:
        """Return the last revealed step while stepping, else the selected line."""
        if worksheet.revealed_count is not None:
            return next(reversed(self.steps[: worksheet.revealed_count]), None)
        return next((line for line in self.steps if line.number == worksheet.current), None)


@lru_cache(maxsize=4)
def build_outline(text: str) -> WorksheetOutline:
    parsed = parse_worksheet(text)
    trees = [walk(side) for line in parsed.lines if not line.error for side in line.sides]
    extents = frozenset(_get_extent(node) for nodes in trees for node in nodes)
    is_complex = any(len(nodes) > 150 or sum(node.op in (op.grad, op.diff) for node in nodes) > 3 for nodes in trees)
    return WorksheetOutline(
        text, parsed, tuple(_align_rows(list(_build_rows(parsed, bool(extract_title(text)))))), extents, is_complex
    )


@lru_cache(maxsize=4)
def find_line_errors(text: str, shapes: tuple[tuple[str, tuple[int, int]], ...]) -> dict[int, NablabError]:
    """Map line numbers to their errors at `shapes`. The messages have concrete sizes: "3×2" instead of "m×p"."""
    return {line.number: line.error for line in parse_worksheet(text, shapes=dict(shapes)).lines if line.error}


def find_cited_bindings(line: ParsedLine) -> dict[Expr, Expr]:
    """Return the bindings of a rule such as $tr(A B) = tr(B A)$ that `line` cites and applies, or {}."""
    for rule in _parse_cited_rules(line.comment) if line.previous_side and not line.error else ():
        if bindings := match_cited_rule(rule, line.previous_side, line.sides[0]):
            return bindings
    return {}


@lru_cache(maxsize=256)
def _parse_cited_rules(reason: str) -> list[tuple[Expr, ...]]:
    cited = (
        (run for run in split_text_runs(reason[:MAX_REASON_LENGTH]) if not isinstance(run, str))
        if "=" in reason
        else ()
    )
    return [sides for sides in cited if len(sides) == 2 and sides[0].op is not op.defined]


def _get_extent(node: Expr) -> tuple[Size, ...]:
    return (*node.shape, *(index.extent for index in node.indices), *((node.extent,) if node.op is op.size else ()))


def _build_rows(parsed: ParsedWorksheet, has_title: bool) -> Iterator[OutlineRow]:
    step_count, follows_blank_line = 0, False
    lines = parsed.lines[has_title:]
    for is_declaration, group in groupby(lines, key=lambda line: line.kind == "declaration" and not line.error):
        if is_declaration:
            declarations = list(group)
            yield OutlineRow(
                "names",
                declarations[0],
                step_count,
                follows_blank_line,
                tuple(symbol for declaration in declarations for symbol in declaration.sides),
            )
            follows_blank_line = False
            continue
        for line in group:
            if line.kind != "blank" or line.comment:
                yield OutlineRow("heading" if line.kind == "blank" else "step", line, step_count, follows_blank_line)
            step_count += line.kind in ("formula", "definition")
            follows_blank_line = line.kind == "blank" and not line.comment


def _align_rows(rows: list[OutlineRow]) -> Iterator[OutlineRow]:
    start = 0
    for end in range(1, len(rows) + 1):
        if (
            end == len(rows)
            or rows[end].follows_blank_line
            or (end - start >= _MAX_ALIGNED_ROW_COUNT and not rows[end].line.is_continuation)
        ):
            left_sides = [left for row in rows[start:end] if row.kind == "step" and (left := get_left_side(row.line))]
            yield from (row._replace(aligned_left_sides=tuple(left_sides)) for row in rows[start:end])
            start = end


def get_left_side(line: ParsedLine) -> Expr | None:
    """Return the expression before the first equals sign, unless `line` continues another."""
    has_equals = len(line.sides) > 1 or line.kind == "definition"
    return line.sides[0] if line.sides and has_equals and not line.is_continuation else None


def get_right_sides(line: ParsedLine) -> tuple[Expr, ...]:
    """Return the sides after the left side. For a definition, the first is its body."""
    if line.kind == "definition" and line.sides:
        return (line.sides[0].args[0], *line.sides[1:])
    return line.sides[1:] if get_left_side(line) else line.sides
