"""Parses all statements of a text. What a letter means depends on the other statements, so they are parsed together."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from ..algebra.names import join_subscript, normalize_name
from .cursor import FunctionScope
from .implicit_notation import ImplicitNotationChecker
from .lexicon import FUNCTION_WORDS, UNSUPPORTED_FEATURES
from .normalization import BLANK, is_numpy
from .parser import Parser
from .span_errors import SpanError, create_syntax_error
from .statements import Statement
from .syntax import SyntaxNode
from .token_rewrites import matches_kinds, rewrite_tokens
from .tokens import Token, Vocabulary, tokenize, uses_sigma_as_name
from .usage import NameUsage, capitalize_letter, find_index_names

_WORD_BEFORE_EQUALS = re.compile(rf"[\s$&{BLANK}]*([A-Za-z]{{2,40}}){BLANK}*(\([^()]*\))?[\s&{BLANK}]*=(?![=>])")
_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z]+")
_CONSTANT_NAMES = ("I", "pi", "e")


@dataclass(eq=False)
class ParsedStatement:
    """`is_external` marks a declaration given apart from the text.

    `readings` are the alternative parses, each a list of sides, in order of preference. If `ambiguous_span` is set,
    the first two are equally usual.
    """

    statement: Statement
    is_external: bool
    error: SpanError | None
    tokens: list[Token] = field(default_factory=list)
    readings: list[list[SyntaxNode]] = field(default_factory=list)
    is_numpy: bool = False
    ambiguous_span: tuple[int, int] | None = None
    usage: NameUsage = field(default_factory=lambda: NameUsage(()))
    index_names: set[str] = field(default_factory=set)

    @property
    def sides(self) -> list[SyntaxNode]:
        return self.readings[0] if self.readings else []

    @property
    def has_formula(self) -> bool:
        return self.statement.kind in ("definition", "formula")

    @contextmanager
    def record_error(self) -> Iterator[None]:
        try:
            yield
        except SpanError as error:
            self.error = error


def parse_statements(
    external: Sequence[Statement],
    statements: Sequence[Statement],
    given_names: Collection[str],
    variable: tuple[str, bool] | None = None,
) -> list[ParsedStatement]:
    """With a `variable` (its name, and whether it is transposed), each formula becomes its gradient by that."""
    parsed = [ParsedStatement(statement, True, statement.error) for statement in external]
    parsed += [ParsedStatement(statement, False, statement.error) for statement in statements]
    for each in parsed:
        if each.is_external and each.statement.kind == "formula" and not each.error:
            each.error = create_syntax_error("not-a-declaration", 0, len(each.statement.segment.text))
    declared_names = {name for each in parsed for name in each.statement.names} | set(given_names)
    declared_names |= set(variable[:1] if variable else ())
    word_counts = Counter(word for statement in statements for word in _WORD.findall(statement.segment.text))
    names = declared_names | {word for statement in statements if (word := _find_defined_word(statement, word_counts))}
    names |= {"sigma" for each in parsed if uses_sigma_as_name(each.statement.segment.text)}
    vocabulary = Vocabulary(names)

    for each in parsed:
        if each.error and each.error.error.message.key == "notation.ambiguous-gap":
            with each.record_error():  # If the text beside the gap is prose, that is the better message.
                tokenize(each.statement.segment, each.statement.body_offset, vocabulary)
    for each in _iterate_valid_formulas(parsed):
        with each.record_error():
            each.tokens = rewrite_tokens(tokenize(each.statement.segment, each.statement.body_offset, vocabulary))
    declared_names |= _convert_implicit_definitions(parsed)
    checker = ImplicitNotationChecker([each.tokens for each in parsed], declared_names)
    parameters = {each.statement.names[0]: each.statement.parameters for each in parsed if each.statement.parameters}
    is_program = any(_is_numpy_assignment(each.statement) for each in parsed)
    for each in _iterate_valid_formulas(parsed):
        with each.record_error():
            each.is_numpy = is_numpy(each.statement.segment.source, is_in_program=is_program)
            checker.validate(each.tokens)
            _parse_readings(each, parameters)
            if variable and not each.is_external:
                each.readings = [[*sides[:-1], _create_gradient(sides[-1], *variable)] for sides in each.readings]
    _analyze_usage(parsed)
    return parsed


def _is_numpy_assignment(statement: Statement) -> bool:
    source = statement.segment.source
    return statement.kind == "definition" and ":=" not in source and is_numpy(source.partition("#")[0])


def _iterate_valid_formulas(parsed: Sequence[ParsedStatement]) -> Iterator[ParsedStatement]:
    return (each for each in parsed if each.has_formula and not each.error)


def _find_defined_word(statement: Statement, word_counts: Counter[str]) -> str | None:
    """Return the `SSE` of `SSE(w) = …`, `\\mathrm{SSE} = …` or `SSE = …`, if it is one name and not a product."""
    segment = statement.segment
    match = _WORD_BEFORE_EQUALS.match(segment.text) if statement.kind == "formula" else None
    if not match or not (
        match[2] or segment.fonts.get(match.start(1)) == "upright" or _is_reused_word(match[1], word_counts)
    ):
        return None
    word, rest = match[1], segment.text[match.end() :]
    has_function = any(word.startswith(function) for function in FUNCTION_WORDS)
    is_product = all(re.search(rf"(?<![\\a-z]){letter}", rest) for letter in word)
    return None if has_function or is_product or word in UNSUPPORTED_FEATURES else normalize_name(word)


def _is_reused_word(word: str, word_counts: Counter[str]) -> bool:
    """Whether `word` occurs again, and none of its letters occurs elsewhere as a name."""
    if len(word) < 3 or word_counts[word] < 2:
        return False
    other_words = word_counts.keys() - {word, "T"}
    return not any(
        letter in other for letter in set(word) for other in other_words if letter.isupper() or len(other) < 3
    )


def _convert_implicit_definitions(parsed: Sequence[ParsedStatement]) -> set[str]:
    """Make `J(θ) = …` a definition, and `H = …` too if H is new and the text goes on to use it. Return the names."""
    formulas = [each for each in parsed if each.tokens]
    names_by_statement = [_collect_token_names(each.tokens) for each in formulas]
    last_use = {name: index for index, names in enumerate(names_by_statement) for name in names}
    used_names = {name for each in parsed if each.statement.kind == "definition" for name in each.statement.names}
    defined_names = set()
    for index, each in enumerate(formulas):
        is_candidate = each.statement.kind == "formula" and not each.statement.is_continuation
        if is_candidate and (head := _match_definition_head(each.tokens)) and head[0] not in used_names:
            name, parameters, body = head
            body_names = _collect_token_names(body)
            is_continued = index + 1 < len(formulas) and formulas[index + 1].statement.is_continuation
            is_used = last_use[name] > index or is_continued or any(token.kind == "=" for token in body)
            is_definition = body_names.issuperset(parameters) if parameters else is_used
            is_constant = name in _CONSTANT_NAMES and not (name == "e" and body_names)  # e = y − Xb is a residual.
            if is_definition and name not in body_names and not is_constant:
                each.statement = each.statement._replace(kind="definition", names=(name,), parameters=parameters)
                each.tokens = body
                defined_names.add(name)
        used_names |= names_by_statement[index]
    return defined_names


def _collect_token_names(tokens: Sequence[Token]) -> set[str]:
    names = set()
    for index, token in enumerate(tokens):
        if token.kind == "name":
            names.add(token.text)
            if tokens[index + 1].kind == "_" or "^" in token.text:
                names |= {capitalize_letter(token.text.partition("^")[0]), _read_name(tokens, index)[0]}
    return names


def _read_name(tokens: Sequence[Token], index: int) -> tuple[str, int]:
    """Return the name at `index`, with its numeric or textual subscript, and the index after it."""
    for kinds in (("_", "number"), ("_", "label"), ("_", "{", "number", "}"), ("_", "{", "label", "}")):
        if matches_kinds(tokens, index + 1, *kinds):
            script = tokens[index + 1 + len(kinds) // 2]
            return join_subscript(tokens[index].text, script.text or str(script.number)), index + 1 + len(kinds)
    return tokens[index].text, index + 1


def _match_definition_head(tokens: list[Token]) -> tuple[str, tuple[str, ...], list[Token]] | None:
    """Split `name = body` or `name(parameters) = body`."""
    if tokens[0].kind != "name":
        return None
    name, index = _read_name(tokens, 0)
    parameters: list[str] = []
    while matches_kinds(tokens, index, "," if parameters else "(", "name"):
        parameters.append(tokens[index + 1].text)
        index += 2
    closing_kinds = (")", "=") if parameters else ("=",)
    if not matches_kinds(tokens, index, *closing_kinds):
        return None
    return name, tuple(parameters), tokens[index + len(closing_kinds) :]


def _parse_readings(parsed: ParsedStatement, parameters: dict[str, tuple[str, ...]]) -> None:
    def create_parser(function_scope: FunctionScope) -> Parser:
        return Parser(
            parsed.tokens, parsed.statement.segment.source, parameters, function_scope, is_numpy=parsed.is_numpy
        )

    parser = create_parser("default")
    parsed.readings = [parser.parse_sides()]
    for function_scope in sorted(parser.alternative_scopes, reverse=True):  # "wide" comes before "narrow".
        with suppress(SpanError):
            parsed.readings.append(create_parser(function_scope).parse_sides())
            if function_scope == "wide":
                parsed.ambiguous_span = parser.ambiguous_span


def _create_gradient(function: SyntaxNode, name: str, is_transposed: bool) -> SyntaxNode:
    variable = SyntaxNode("name", (), function.start, function.end, name)
    if is_transposed:
        variable = SyntaxNode("transpose", (variable,), function.start, function.end)
    return SyntaxNode("grad", (function, variable), function.start, function.end)


def _analyze_usage(parsed: Sequence[ParsedStatement]) -> None:
    """Each chain gets one `NameUsage`. The external definitions belong to the first chain."""
    chains: list[list[ParsedStatement]] = []
    for each in parsed:
        if each.has_formula:
            if not chains or not (each.statement.is_continuation or chains[-1][-1].is_external):
                chains.append([])
            chains[-1].append(each)
    for chain in chains:
        usage = NameUsage(side for each in chain for side in each.sides)
        for each in chain:
            each.usage, each.index_names = usage, find_index_names(each.sides)
