"""Classifies a segment as a declaration, a definition or a formula, without reference to other statements."""

import re
import unicodedata
from typing import Literal, NamedTuple

from ..algebra.expression import Shape, Size
from ..algebra.limits import MAX_SIZE
from ..algebra.names import normalize_name
from ..errors import ParseError
from ..messages import Message
from .annotations import GAP, SPACE
from .normalization import BLANK, SUPERSCRIPTS, normalize_text, remove_blanks
from .segmentation import Segment
from .span_errors import SpanError, create_limit_error, create_syntax_error

type StatementKind = Literal["blank", "declaration", "definition", "formula"]

PROPERTIES = {
    "symmetric": ("symmetric",),
    "positive-definite": ("positive-definite", "symmetric"),
    "diagonal": ("diagonal", "symmetric"),
    "orthogonal": ("orthogonal",),
}
_PROPERTY_SYNONYMS = {"spd": "positive-definite", "对称": "symmetric", "正定": "positive-definite"}
_PROPERTY_SYNONYMS |= {"对角": "diagonal", "正交": "orthogonal"}
_PROPERTY_WORD = re.compile(r"positive[-_ ]definite|[^\s,]+", re.I)
_NAME = re.compile(r"[^\W\d_][\w\u0302-\u0304]{0,39}(?:\^\{[(\[][-+\w]{1,12}[)\]]\})?")
_SIZE = r"([0-9]+|[^\W\d_][0-9]*)"
_SHAPE = re.compile(rf"\s*{_SIZE}(?:\s*(?:x|X|\*|\\times|by)\s*{_SIZE})?(?![^\s,])")
_REAL_SPACE = re.compile(r"[\s{]*R[\s}]*\^?")
_DEFINITION_HEAD = re.compile(r"(?P<name>.*?(?:\^\{[^{}]*\})?)\s*(?:\((?P<parameters>[^()]*)\))?", re.S)
_CONTINUATION = re.compile(rf"(?:{SPACE}|{GAP}|\{{\}})*+(?<!~)=(?![=>])|(?:{SPACE}|{GAP})*+(?:=~|==)")
_TRANSPOSE_SUFFIX = re.compile(r"(?:'|ᵀ|\.T|\^\{?\s*(?:T|⊤|\\top|\\intercal)\s*\}?)$")
_ACCENT_COMMAND = re.compile(r"\\(hat|bar|tilde)\s*\{?(\\?\w+)\}?")


class Statement(NamedTuple):
    """`body_offset` is where the formulas, or the declared shape, start in `segment.text`."""

    kind: StatementKind
    segment: Segment
    names: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    body_offset: int = 0
    is_continuation: bool = False
    error: SpanError | None = None


def classify_segment(segment: Segment) -> Statement:
    text = segment.text
    if not text:
        return Statement("blank", segment)
    separator = re.search(r"(?<!\\):|∈|[\[=]", re.sub(r"\^\{\[", "^{(", text))
    if segment.error or not separator or separator[0] in "[=":
        continuation = _CONTINUATION.match(text)
        body_offset = continuation.end() if continuation else 0
        return Statement("formula", segment, (), (), body_offset, bool(continuation), segment.error)
    head, is_definition = text[: separator.start()], text.startswith(":=", separator.start())
    kind: StatementKind = "definition" if is_definition else "declaration"
    stripped_head = remove_blanks(re.sub(rf"{GAP}|\\left|\\right", "", head))
    match = _DEFINITION_HEAD.fullmatch(stripped_head)
    assert match
    names = _split_names(match["name"])
    parameters = _split_names(match["parameters"]) if match["parameters"] else ()
    if not all(map(_NAME.fullmatch, names + parameters)) or (is_definition and len(names) > 1):
        start = len(head) - len(head.lstrip())
        error = create_syntax_error("bad-name", start, len(head.rstrip()), text=segment.source[: len(head)].strip())
        return Statement(kind, segment, error=error)
    return Statement(kind, segment, names, parameters, separator.end() + is_definition)


def parse_declaration(statement: Statement) -> tuple[Shape | None, frozenset[str]]:
    """Return the shape, if one is given, and the properties of a declaration."""
    text, offset = statement.segment.text.replace(BLANK, " "), statement.body_offset
    shape: Shape | None = None
    if text[offset - 1] == "∈":
        space = _REAL_SPACE.match(text, offset)
        if not space or statement.segment.fonts.get(text.index("R", offset)) not in ("blackboard", "bold", None):
            raise create_syntax_error("bad-declaration", offset, len(text))
        text = text.translate(str.maketrans({"{": " ", "}": " "} | SUPERSCRIPTS)).rstrip(" .,;")
        offset, shape = space.end(), (1, 1)
    if match := _SHAPE.match(text, offset):
        shape, offset = (_parse_size(match, 1), _parse_size(match, 2) if match[2] else 1), match.end()
    properties: set[str] = set()
    for word in _PROPERTY_WORD.finditer(text, offset):
        spelling = re.sub("[_ ]", "-", word[0].lower())
        spelling = _PROPERTY_SYNONYMS.get(spelling, spelling)
        if spelling == "scalar" and not shape:
            shape = (1, 1)
        elif spelling in PROPERTIES:
            properties.update(PROPERTIES[spelling])
        else:
            raise create_syntax_error("unknown-property" if shape else "bad-declaration", *word.span(), text=word[0])
    if not shape and not properties:
        raise create_syntax_error("bad-declaration", statement.body_offset - 1, statement.body_offset)
    return shape, frozenset(properties)


def parse_variable(source: str) -> tuple[str, bool]:
    """Return the name of a variable such as `W1` or `A'`, and whether it is transposed."""
    stem, transpose_count = _TRANSPOSE_SUFFIX.subn("", remove_blanks(normalize_text(source).text))
    names = _split_names(stem)
    if len(names) > 1 or not _NAME.fullmatch(names[0]):
        raise ParseError(Message("notation.bad-variable", text=source[:60]))
    return names[0], bool(transpose_count)


def _split_names(name_list: str) -> tuple[str, ...]:
    names = []
    for spelling in _ACCENT_COMMAND.sub(r"\2_\1", name_list).split(","):
        stem, caret, label = spelling.strip().partition("^")
        names.append(normalize_name(unicodedata.normalize("NFD", stem)) + caret + label.replace(" ", ""))
    return tuple(names)


def _parse_size(match: re.Match[str], group: int) -> Size:
    text = match[group]
    if not text[0].isdigit():
        return text
    if len(text) > 9 or int(text) > MAX_SIZE:
        raise create_limit_error("size", MAX_SIZE, *match.span(group))
    if not int(text):
        raise create_syntax_error("bad-size", *match.span(group))
    return int(text)
