"""The entry points of the parser. `docs/notation.md` describes the language.

    worksheet = parse_worksheet("X: m x n\\ngrad(tr(X'X), X)\\n= 2 X")
    worksheet.lines[2].previous_side, worksheet.lines[2].sides  # ∇ tr XᵀX, and (2X,)
    worksheet.symbols["X"].shape                                # ("m", "n"); a string is a size variable
    parse_worksheet(text, shapes={"X": (3, 2)})                 # overrides the declared shape
    parse_expression("tr AB", ["A := [1 2; 3 4]"])              # returns one Expr, or raises NablabError

Functions that return a `ParsedWorksheet` do not raise: each line has its own `error`.
"""

import re
from collections.abc import Sequence

from ..algebra.expression import Expr
from ..errors import ParseError
from ..messages import Message
from .parsed_worksheet import ParsedLine, ParsedWorksheet, ShapesByName
from .pipeline import build_worksheet, split_statements
from .statements import Statement

__all__ = [
    "ParsedLine",
    "ParsedWorksheet",
    "get_single_expression",
    "parse_claim",
    "parse_claims",
    "parse_expression",
    "parse_gradient",
    "parse_worksheet",
]

_LINE_BREAK = re.compile(r"\r\n|\r|\n")


def parse_worksheet(text: str, declarations: Sequence[str] = (), shapes: ShapesByName | None = None) -> ParsedWorksheet:
    """`shapes` sets the shapes of free symbols, and overrides their declarations."""
    statements = split_statements(_LINE_BREAK.split(text.removesuffix("\n")))
    return build_worksheet(_split_declarations(declarations), statements, shapes or {})


def parse_claims(
    text: str, declarations: Sequence[str] = (), shapes: ShapesByName | None = None, variable: str | None = None
) -> ParsedWorksheet:
    """As `parse_worksheet`, but a multiline chain is one line. `lines` has only the chains, and is never empty."""
    statements = split_statements(_LINE_BREAK.split(text), joins_continuations=True)
    worksheet = build_worksheet(_split_declarations(declarations), statements, shapes or {}, variable)
    chains = tuple(line for line in worksheet.lines if line.kind != "declaration" or line.error)
    error = ParseError(Message("notation.empty"), 1, 1)
    return worksheet._replace(lines=chains or (ParsedLine(1, text, "blank", (), False, None, "", error),))


def parse_claim(
    text: str, declarations: Sequence[str] = (), shapes: ShapesByName | None = None, variable: str | None = None
) -> ParsedWorksheet:
    """As `parse_claims`, for a `text` that must be a single formula or chain, which is `lines[0]`."""
    worksheet = parse_claims(text, declarations, shapes, variable)
    if len(worksheet.lines) == 1:
        return worksheet
    error = worksheet.error or ParseError(Message("notation.several-formulas"), worksheet.lines[1].number, 1)
    return worksheet._replace(lines=(ParsedLine(1, text, "formula", (), False, None, "", error),))


def parse_expression(text: str, declarations: Sequence[str] = (), shapes: ShapesByName | None = None) -> Expr:
    return get_single_expression(parse_claim(text, declarations, shapes))


def parse_gradient(
    text: str, variable: str, declarations: Sequence[str] = (), shapes: ShapesByName | None = None
) -> Expr:
    """Return the `grad` node of the expression `text` with respect to `variable`."""
    return get_single_expression(parse_claim(text, declarations, shapes, variable))


def get_single_expression(worksheet: ParsedWorksheet) -> Expr:
    if worksheet.error:
        raise worksheet.error
    line = worksheet.lines[0]
    if len(line.sides) > 1:
        raise ParseError(Message("notation.not-one-formula"), 1, max(line.text.find("="), 0) + 1)
    return line.sides[0]


def _split_declarations(declarations: Sequence[str]) -> list[Statement]:
    line_lists = map(_LINE_BREAK.split, declarations)
    return [statement for lines in line_lists for statement in split_statements(lines, joins_continuations=True)]
