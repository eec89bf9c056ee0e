"""Splits a text into statements. One statement may wrap over several lines, and one line may hold several."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ..algebra.limits import MAX_FORMULA_LENGTH, MAX_TABLE_LENGTH
from .annotations import (
    GAP,
    SPACE,
    extract_remarks,
    remove_heading,
    remove_labels,
    remove_list_marker,
    remove_markdown,
    remove_reference,
)
from .normalization import BLANK, Font, normalize_text, remove_blanks
from .span_errors import SpanError, create_limit_error, create_syntax_error, create_unsupported_error

_MAX_WRAPPED_LINE_COUNT = 1_001  # A pasted matrix has at most 1,000 rows.
_COMMENT_MARK = re.compile("[#＃]")
_NUMERIC_DEFINITION = re.compile(r"[^:]{1,40}:=[-+0-9eE.,;/\s\[\]]*")
_MATRIX_ENVIRONMENT = r"\s*\{\w*(?:matrix|array|cases)\}"
_DELIMITER = re.compile(
    rf"(?P<row>\\\\|\n)|(?P<open>\\?[(\[{{]|\\begin{_MATRIX_ENVIRONMENT})"
    rf"|(?P<close>\\?[)\]}}]|\\end{_MATRIX_ENVIRONMENT})|(?P<gap>{GAP})"
)
_PADDING = re.compile(rf"(?:{SPACE}|{GAP}|\{{[\s{BLANK}{{}}]*\}})*+")
_PUNCTUATION = re.compile(rf"(?:{SPACE}|{GAP}|[.,;{{}}])*+")
_BINARY_OPERATOR = r"[+*/·@⊙]|\.[*/]|\\(?:cdot|times|odot|circ)(?![A-Za-z])"
_LEADING_OPERATOR = re.compile(_BINARY_OPERATOR)
_TRAILING_OPERATOR = re.compile(rf"(?:{_BINARY_OPERATOR}|[-=]|tr|det)\Z")
_NAME_LIST = rf"(?:[\s{BLANK}]*\\?[^\W\d][\w{BLANK}]*+\s*,){{0,30}}[\s{BLANK}]*\\?[^\W\d][\w{BLANK}]*+"
_LEAD_IN = rf"(?:[\s{BLANK}{{]*+(?:(?i:if|let|where|with|for(?: all| any)?)\b|\\forall|∀|[设若]|其中)[\s{BLANK}}}]*+)?"
_MEMBERSHIP = re.compile(
    rf"(?:{SPACE}|{GAP}|\{{[\s{BLANK}{{}}]*\}}|,)*+{_LEAD_IN}(?P<declaration>{_NAME_LIST}\s*∈"
    rf"[\s{BLANK}{{]*R[{BLANK}}}]*(?:\^\s*(?:\{{[^{{}}]*\}}|\w)|[²³ⁿᵐ])?)(?:{SPACE}|\$)*+(?:[,;.]|(?={GAP})|\Z)"
)
_BRACKETED_CONDITION = re.compile(r"(\([^()=]*=[^()]*\))[\s.,;]*")
_CLAUSE_BOUNDARY = re.compile(rf"[,;]|{GAP}")


@dataclass(eq=False)
class Segment:
    """The source of one statement. It covers lines `first_line` to `last_line`, counted from 1.

    `text` is `source` normalized. `column` is the offset of both in the first line. An empty `text` is a blank line.
    """

    first_line: int
    last_line: int
    column: int
    source: str
    text: str
    fonts: dict[int, Font] = field(default_factory=dict)
    comment: str = ""
    error: SpanError | None = None


class _Line(NamedTuple):
    source: str
    text: str  # Normalized. Its comment and annotations are blanked.
    fonts: dict[int, Font]
    comment: str
    error: SpanError | None
    depth_change: int


@dataclass(eq=False)
class _Span:
    """Offsets of the whole text. `is_split` means that a gap, not a row break, separates it from its predecessor."""

    start: int
    end: int
    indentation: int = 0
    is_split: bool = False
    is_declaration: bool = False
    error: SpanError | None = None


def split_segments(lines: Sequence[str], *, joins_continuations: bool = False) -> list[Segment]:
    """With `joins_continuations`, a row that starts with = is part of the statement above it."""
    return _Segmenter(list(map(_prepare_line, lines)), joins_continuations).split()


@lru_cache(maxsize=10_000)
def _prepare_line(source: str) -> _Line:
    code, *comment = _COMMENT_MARK.split(source, maxsplit=1)
    error, remarks = None, ""
    if len(code) > MAX_FORMULA_LENGTH and not _is_numeric_definition(code):
        placeholder = "=" if code.lstrip().startswith("=") else "?"
        error = create_limit_error("characters", MAX_FORMULA_LENGTH, MAX_FORMULA_LENGTH, len(code))
        return _Line(source, placeholder.ljust(len(source), BLANK), {}, "".join(comment).strip(), error, 0)
    try:
        code, remarks = extract_remarks(code)
    except SpanError as remark_error:
        error = remark_error
    text, fonts = normalize_text(remove_reference(remove_markdown(code)))
    text = remove_heading(remove_list_marker(text))
    groups = [match.lastgroup for match in _DELIMITER.finditer(text)]
    depth_change = groups.count("open") - groups.count("close")
    return _Line(
        source, text.ljust(len(source), BLANK), fonts, "".join(comment).strip() or remarks, error, depth_change
    )


def _is_numeric_definition(text: str) -> bool:
    return len(text) <= MAX_TABLE_LENGTH and bool(_NUMERIC_DEFINITION.fullmatch(text))


class _Segmenter:
    def __init__(self, lines: list[_Line], joins_continuations: bool) -> None:
        self._lines, self._joins_continuations = lines, joins_continuations
        self._offsets = [0, *accumulate(len(line.text) + 1 for line in lines)]
        self._text = "\n".join(line.text for line in lines)
        self._kept_characters = list(self._text)  # Equation numbers and declarations are blanked in this copy.
        self._source = "\n".join(line.source for line in lines)

    def split(self) -> list[Segment]:
        segments: list[Segment] = []
        paragraph: list[_Span] = []
        index = 0
        while index < len(self._lines):
            last_index = self._find_closing_line(index)
            start, end = self._offsets[index], self._offsets[last_index + 1] - 1
            spans = [span for row in self._split(start, end, "row") for span in self._split_row(*row)]
            paragraph += spans
            if not spans and not self._joins_continuations:
                line = self._lines[index]
                # A comment line does not end a statement that wraps past it, but a blank line does.
                if not line.comment:
                    segments += self._create_segments(paragraph)
                    paragraph = []
                segments.append(Segment(index + 1, index + 1, 0, line.source, "", comment=line.comment))
            index = last_index + 1
        segments += self._create_segments(paragraph)
        return sorted(segments, key=lambda segment: segment.first_line)

    def _find_closing_line(self, first_index: int) -> int:
        """Return the index of the line that closes this line's brackets, or `first_index` if none does."""
        depth = self._lines[first_index].depth_change
        for index in range(first_index + 1, min(first_index + _MAX_WRAPPED_LINE_COUNT, len(self._lines))):
            line = self._lines[index]
            if depth <= 0 or ":" in line.text or line.text.lstrip(f" \t&{BLANK}").startswith("="):
                break
            depth += line.depth_change
            if depth == 0:
                return index
        return first_index

    def _split(self, start: int, end: int, separator_group: str) -> Iterator[tuple[int, int]]:
        """Split `start:end` at the row breaks or gaps that are outside all brackets."""
        depth = 0
        for match in _DELIMITER.finditer(self._text, start, end):
            depth += (match.lastgroup == "open") - (match.lastgroup == "close")
            if match.lastgroup == separator_group and depth == 0:
                yield start, match.start()
                start = match.end()
        yield start, end

    def _skip_padding(self, start: int, end: int) -> int:
        match = _PADDING.match(self._text, start, end)
        return match.end() if match else start

    def _get_content(self, span: _Span) -> str:
        """The text of `span` from its first token on."""
        return self._text[self._skip_padding(span.start, span.end) : span.end]

    def _split_row(self, start: int, end: int) -> list[_Span]:
        row_start, row_end = start, end
        padding = self._text[start : self._skip_padding(start, end)].replace(BLANK, "").replace("$", "")
        indentation = len(padding.expandtabs()) if self._text[start - 1 : start] in "\n" else len(padding.strip())
        try:
            start, end = remove_labels(self._text, start, end)
        except SpanError as error:
            return [_Span(start, end, indentation, error=error)]
        declarations: list[_Span] = []
        if "∈" in self._text[start:end]:
            declarations, start, end = self._extract_declarations(start, end)
        self._kept_characters[row_start:start] = BLANK * (start - row_start)
        self._kept_characters[end:row_end] = BLANK * (row_end - end)
        spans: list[_Span] = []
        for cell in self._split(start, end, "gap"):
            if _PUNCTUATION.fullmatch(self._text, *cell):
                continue
            span = _Span(*cell, indentation, is_split=bool(spans))
            content = self._get_content(span)
            if spans and (condition := _BRACKETED_CONDITION.fullmatch(remove_blanks(content))):
                spans[-1].end = span.end
                spans[-1].error = create_unsupported_error("condition", *cell, text=condition[1][:60])
            elif spans and (content[0] in "=-:" or _LEADING_OPERATOR.match(content) or self._is_unfinished(spans[-1])):
                spans[-1].end = span.end
            else:
                spans.append(span)
        return declarations + spans

    def _extract_declarations(self, start: int, end: int) -> tuple[list[_Span], int, int]:
        """Return the clauses such as `A ∈ ℝ^{m×n}` that start or end a row, and the span of the rest."""
        leading, start = self._match_declarations(start, end)
        for boundary in _CLAUSE_BOUNDARY.finditer(self._text, start, end):
            trailing, trailing_end = self._match_declarations(boundary.start(), end)
            if trailing and _PUNCTUATION.fullmatch(self._text, trailing_end, end):
                return leading + trailing, start, boundary.start()
        return leading, start, end

    def _match_declarations(self, start: int, end: int) -> tuple[list[_Span], int]:
        declarations = []
        while match := _MEMBERSHIP.match(self._text, start, end):
            declarations.append(_Span(*match.span("declaration"), is_declaration=True))
            start = match.end()
        return declarations, start

    def _is_unfinished(self, span: _Span) -> bool:
        return bool(_TRAILING_OPERATOR.search(remove_blanks(self._text[span.start : span.end]).rstrip("}\\,; ")[-8:]))

    def _create_segments(self, spans: list[_Span]) -> Iterator[Segment]:
        statements: list[_Span] = []
        for index, span in enumerate(spans):
            previous = statements[-1] if statements and not statements[-1].is_declaration else None
            is_continued = index + 1 < len(spans) and self._get_content(spans[index + 1]).startswith("=")
            if previous and not span.is_declaration and self._extends(previous, span, is_continued):
                previous.end, previous.error = span.end, previous.error or span.error
            else:
                statements.append(span)
        return map(self._create_segment, statements)

    def _extends(self, previous: _Span, span: _Span, is_continued: bool) -> bool:
        """Whether `span` is the rest of `previous`. Where that is uncertain, it is, and `span` gets an error."""
        content, previous_content = self._get_content(span), self._get_content(previous)
        if content.startswith("="):
            return self._joins_continuations
        if ":" in content or (":" in previous_content and ":=" not in previous_content):
            return False
        if _LEADING_OPERATOR.match(content) or self._is_unfinished(previous):
            return True
        is_claim = "=" in content or is_continued
        is_indented = span.indentation > previous.indentation
        start = span.end - len(content)
        if content.startswith("-") and not span.is_split:
            if not is_claim or is_indented or "=" not in previous_content:
                return True
            if content[1:2].isspace() or previous_content.startswith("="):
                span.error = create_syntax_error("ambiguous-minus", start, start + 1)
                return True
            return False
        is_attached = span.is_split or is_indented or "\n" not in self._text[previous.end : start]
        is_fragment = (is_attached and not is_claim) or (span.is_split and "=" not in previous_content)
        if is_fragment:
            span.error = create_syntax_error("ambiguous-gap", start, span.end)
        return is_fragment

    def _create_segment(self, span: _Span) -> Segment:
        first_index = bisect_right(self._offsets, span.start) - 1
        last_index = bisect_right(self._offsets, span.end) - 1
        start = span.start
        source, text = self._source[start : span.end], self._text[start : span.end]
        if not span.is_declaration:
            text = "".join(self._kept_characters[start : span.end])
        fonts: dict[int, Font] = {}
        errors = [(span.error, 0)]
        for index in range(first_index, last_index + 1):
            line, line_offset = self._lines[index], self._offsets[index]
            fonts |= {offset + line_offset - start: font for offset, font in line.fonts.items()}
            errors.insert(-1, (line.error, line_offset))
        if len(remove_blanks(text)) > MAX_FORMULA_LENGTH and not _is_numeric_definition(remove_blanks(text)):
            errors.append((create_limit_error("characters", MAX_FORMULA_LENGTH, MAX_FORMULA_LENGTH, len(text)), start))
        shifted = (SpanError(e.error, e.start + base - start, e.end + base - start) for e, base in errors if e)
        comment = " ".join(line.comment for line in self._lines[first_index : last_index + 1] if line.comment)
        column = start - self._offsets[first_index]
        return Segment(first_index + 1, last_index + 1, column, source, text, fonts, comment, next(shifted, None))
