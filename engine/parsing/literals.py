"""Matrix literals in MATLAB, numpy and LaTeX syntax, and square brackets that only group."""

import re
from collections.abc import Iterator

from .cursor import TokenCursor
from .span_errors import create_syntax_error
from .syntax import SyntaxNode
from .token_rewrites import matches_kinds
from .tokens import Token

_OPENING_KINDS, _CLOSING_KINDS = ("(", "[", "{", "<", "begin"), (")", "]", "}", ">", "end-matrix")
_LATEX_SPACE = re.compile(r"\\[,;: ]|~|\\q?quad")


def find_closing_index(parser: TokenCursor) -> int | None:
    """Return the index of the token that closes the bracket at the cursor."""
    depth = 0
    for index in range(parser.index, len(parser.tokens)):
        kind = parser.tokens[index].kind
        depth += (kind in _OPENING_KINDS) - (kind in _CLOSING_KINDS)
        if not depth:
            return index
    return None


def is_matrix_literal(parser: TokenCursor) -> bool:
    """Whether the square bracket at the cursor opens a matrix, as in `[a b]`, and not a group, as in `[u^T v]`."""
    indices = list(_iterate_outer_indices(parser, parser.index + 1, ("]",)))
    tokens = [parser.tokens[index] for index in indices]
    kinds = {token.kind for token in tokens}
    if kinds & {",", ";"} or (kinds <= {"number", "+", "-", "/", "["} and len(tokens) > 1) or kinds == {"["}:
        return True
    if parser.is_latex:
        content = parser.source[parser.peek().end : parser.tokens[indices[-1]].start] if indices else ""
        return (
            kinds <= {"name", "number", "_", "{", "-"} and bool(_LATEX_SPACE.search(content)) and _has_no_matrix(tokens)
        )
    for index in indices:
        transpose_end = index + 2 if matches_kinds(parser.tokens, index, "{", "T", "}") else index
        is_transpose = transpose_end > index or parser.tokens[index].kind in ("'", "T")
        if is_transpose and parser.tokens[transpose_end + 1].has_space_before:
            return False
    return _has_no_matrix(
        [token for index, token in zip(indices, tokens, strict=True) if not _is_indexed(parser, index)]
    )


def parse_square_brackets(parser: TokenCursor) -> SyntaxNode:
    if not is_matrix_literal(parser):
        return parser.parse_group()
    opener = parser.advance()
    rows: list[list[SyntaxNode]] = []
    while parser.kind != "]" or not rows:
        # Spaces separate the entries of a row that has no commas.
        row_indices = _iterate_outer_indices(parser, parser.index, (";", "]"))
        enclosure = "" if any(parser.tokens[index].kind == "," for index in row_indices) else "row"
        rows.append([parser.parse_enclosed_sum(enclosure)])
        while parser.kind not in (";", "]", "end", "="):
            if not (enclosure or parser.accept(",")):
                raise parser.create_unexpected_error()
            if parser.kind not in (";", "]"):
                rows[-1].append(parser.parse_enclosed_sum(enclosure))
        if not parser.accept(";"):
            break
    parser.expect_closing(opener, "]")
    entries = [entry for row in rows for entry in row]
    if all(_is_bracketed_row(parser, entry) for entry in entries):  # [[1, 2], [3, 4]]
        rows = [list(entry.args) if entry.kind == "matrix" else [entry] for entry in entries]
    return _create_matrix(parser, opener, rows)


def parse_matrix_environment(parser: TokenCursor) -> SyntaxNode:
    opener = parser.advance()
    rows: list[list[SyntaxNode]] = []
    while parser.kind != "end-matrix" or not rows:
        rows.append([parser.parse_enclosed_sum()])
        while parser.accept("&"):
            rows[-1].append(parser.parse_enclosed_sum())
        if not parser.accept("\\\\"):
            break
    parser.expect_closing(opener, "end-matrix")
    matrix = _create_matrix(parser, opener, rows)
    return parser.create_node("bars" if opener.text == "|" else "norm", opener.start, matrix) if opener.text else matrix


def _iterate_outer_indices(parser: TokenCursor, start_index: int, stop_kinds: tuple[str, ...]) -> Iterator[int]:
    """Yield the indices of the tokens outside nested brackets, up to the first one of `stop_kinds`."""
    depth = 0
    for index in range(start_index, len(parser.tokens) - 1):
        kind = parser.tokens[index].kind
        if not depth:
            if kind in stop_kinds:
                return
            yield index
        depth += (kind in _OPENING_KINDS) - (kind in _CLOSING_KINDS)


def _is_indexed(parser: TokenCursor, index: int) -> bool:
    following = parser.tokens[index + 1]
    return following.kind in ("[", "_") and not following.has_space_before


def _has_no_matrix(tokens: list[Token]) -> bool:
    return not any(token.kind == "name" and token.text[0].isupper() for token in tokens)


def _is_bracketed_row(parser: TokenCursor, entry: SyntaxNode) -> bool:
    source = parser.get_source(entry)
    return source.startswith("[") and source.endswith("]") and entry.shape[0] == 1


def _create_matrix(parser: TokenCursor, opener: Token, rows: list[list[SyntaxNode]]) -> SyntaxNode:
    column_count = len(rows[0])
    for row_number, row in enumerate(rows, 1):
        if len(row) != column_count:
            span = row[0].start, row[-1].end
            raise create_syntax_error("ragged", *span, row=row_number, found=len(row), wanted=column_count)
    if len(rows) == column_count == 1:
        return rows[0][0]._replace(start=opener.start, end=parser.previous.end, is_grouped=True)
    entries = (entry for row in rows for entry in row)
    return parser.create_node("matrix", opener.start, *entries)._replace(shape=(len(rows), column_count))
