"""Runs the stages of parsing, and assembles their results into a `ParsedWorksheet`."""

from collections.abc import Mapping, Sequence

from ..algebra import operations as op
from ..algebra.expression import Expr, Shape, walk_all
from ..algebra.limits import MAX_LINE_COUNT
from ..algebra.recursion import allow_deep_recursion
from ..errors import NablabError, ShapeError
from ..messages import Message
from ..printing.typeset import name_to_math
from .builder import ExpressionBuilder
from .parsed_worksheet import ParsedLine, ParsedWorksheet
from .segmentation import Segment, split_segments
from .shape_pass import ClaimPass, ShapePass
from .span_errors import SpanError, create_limit_error
from .statement_parsing import ParsedStatement, parse_statements
from .statements import Statement, classify_segment, parse_variable
lazy from ..evaluation.property_checks import find_violated_property  # It loads flint, which parsing seldom needs.

_MAX_QUOTED_LENGTH = 60


@allow_deep_recursion
def split_statements(lines: Sequence[str], *, joins_continuations: bool = False) -> list[Statement]:
    if len(lines) <= MAX_LINE_COUNT:
        segments = split_segments(lines, joins_continuations=joins_continuations)
        if len(segments) <= MAX_LINE_COUNT:
            return list(map(classify_segment, segments))
    error = create_limit_error("lines", MAX_LINE_COUNT, 0, 1)
    return [Statement("formula", Segment(1, 1, 0, lines[0], "?"), error=error)]


@allow_deep_recursion
def build_worksheet(
    external: Sequence[Statement],
    statements: Sequence[Statement],
    given_shapes: Mapping[str, Shape],
    variable: str | None = None,
) -> ParsedWorksheet:
    parsed = parse_statements(
        external, statements, given_shapes, None if variable is None else parse_variable(variable)
    )
    shape_pass = ShapePass(parsed, given_shapes)
    shape_pass.run()
    claim_pass = None
    if shape_pass.is_order_dependent:
        for each, result in shape_pass.results.items():
            each.error = each.error or result.error
        claim_pass = ClaimPass(parsed, given_shapes)
        claim_pass.run()

    scope = shape_pass.scope
    builder = ExpressionBuilder(scope, scope.symbols.values())
    lines = [_create_line(each, shape_pass, claim_pass, builder) for each in parsed]
    parts = walk_all(side for line in lines if line.kind != "declaration" for side in line.sides)
    used_names = {part.name for part in parts if part.op is op.symbol}
    free_symbols = [
        symbol for name, symbol in scope.symbols.items() if name in used_names or name not in scope.definitions
    ]
    return ParsedWorksheet(
        tuple(line for line in lines if line.number),
        tuple(line for line in lines if not line.number),
        {symbol.name: op.symbol(data=builder.resolve(symbol)) for symbol in free_symbols},
        {name: builder.build(definition.node) for name, definition in scope.definitions.items()},
    )


def _create_line(
    parsed: ParsedStatement, shape_pass: ShapePass, claim_pass: ClaimPass | None, builder: ExpressionBuilder
) -> ParsedLine:
    statement, segment, result = parsed.statement, parsed.statement.segment, shape_pass.results[parsed]
    if not result.error:
        shape_pass.build_sides(parsed, builder)
    error = result.error or (claim_pass and claim_pass.results[parsed].error)
    if statement.kind == "definition" and not error:
        error = _check_properties(result.sides[0], parsed)
    previous_side = builder.build(result.previous[0]) if result.previous else None
    claim = (previous_side, *result.sides) if previous_side else result.sides
    if error or not parsed.has_formula or len(claim) < 2:
        claim = ()
    return ParsedLine(
        number=0 if parsed.is_external else segment.first_line,
        text=segment.source,
        kind=statement.kind,
        sides=result.sides,
        is_continuation=statement.is_continuation,
        previous_side=previous_side,
        comment=segment.comment,
        error=_locate_error(error, parsed) if error else None,
        claim=claim_pass.claims[parsed] if claim and claim_pass else claim,
        shape_requirement=claim_pass.requirements.get(parsed) if claim and claim_pass else None,
    )


def _check_properties(definition: Expr, parsed: ParsedStatement) -> SpanError | None:
    if not definition.properties or not (violated_property := find_violated_property(definition)):
        return None
    message = Message(f"notation.not-{violated_property}", name=name_to_math(definition.name))
    return SpanError(ShapeError(message), parsed.sides[0].start, parsed.sides[0].end)


def _locate_error(error: SpanError, parsed: ParsedStatement) -> NablabError:
    """Convert the span of `error` to a line and a column of the text."""
    segment, message = parsed.statement.segment, error.error.message
    start = max(error.start, -segment.column)
    if parsed.is_external:
        source = segment.source.strip()
        quoted = source if len(source) <= _MAX_QUOTED_LENGTH else source[:_MAX_QUOTED_LENGTH] + "…"
        return type(error.error)(Message("notation.in-declaration", text=quoted, cause=message), None, start + 1)
    preceding = " " * segment.column + segment.source
    start += segment.column
    line, column = segment.first_line + preceding.count("\n", 0, start), start - preceding.rfind("\n", 0, start)
    return error.error.with_position(line, column, max(error.end - error.start, 1))
