"""Applies declarations of shapes and properties to a scope."""

from collections.abc import Sequence

from ..algebra import operations as op
from ..algebra.names import get_default_kind
from ..algebra.sizes import InferredShape, unify_shapes, unify_sizes
from ..errors import ShapeError
from ..messages import Message
from ..printing.typeset import name_to_math, shape_to_math
from .builder import ExpressionBuilder
from .scope import InferenceNode, Scope, Symbol
from .span_errors import SpanError, create_syntax_error
from .statement_parsing import ParsedStatement
from .statements import Statement, parse_declaration
from .syntax import SyntaxNode
from .usage import find_referenced_names


def declare_size_letters(scope: Scope, parsed: Sequence[ParsedStatement]) -> None:
    """A declared letter is any size, unless a name with a given shape or with a numeric value shares it."""
    definitions = [each for each in parsed if each.statement.kind == "definition" and each.sides]
    valued_names = {each.statement.names[0] for each in definitions if _is_value(each.sides[0])}
    letters = []
    for each in parsed:
        if each.statement.kind != "declaration" or each.error:
            continue
        with each.record_error():
            names = each.statement.names
            given_shape = next((scope.given_shapes[name] for name in names if name in scope.given_shapes), None)
            for axis, letter in enumerate(parse_declaration(each.statement)[0] or ()):
                if isinstance(letter, str) and letter not in scope.declared_sizes:
                    letters.append(letter)
                    if given_shape:
                        scope.declared_sizes[letter] = given_shape[axis]
                    elif not valued_names.isdisjoint(names):
                        scope.declared_sizes[letter] = scope.create_size(may_be_one=True, letter=letter)
    for letter in letters:
        scope.declared_sizes.setdefault(letter, letter)


def apply_declaration(scope: Scope, statement: Statement, *, is_identity_defined: bool) -> list[InferenceNode]:
    """Return a symbol node for each declared name."""
    written_shape, properties = parse_declaration(statement)
    syntax = SyntaxNode("name", (), statement.body_offset, len(statement.segment.text.rstrip()))
    declared_shape: InferredShape | None = None
    if written_shape:
        rows, columns = (scope.declared_sizes[size] if isinstance(size, str) else size for size in written_shape)
        declared_shape = (rows, columns)
    nodes = []
    for name in statement.names:
        if (
            name == "I"
            and written_shape
            and declared_shape
            and written_shape[0] == written_shape[1]
            and not is_identity_defined
        ):
            scope.identity_size = declared_shape[0]
            continue
        earlier = scope.symbols.get(name)
        shape = earlier.shape if earlier else scope.create_default_shape(name, get_default_kind(name))
        if declared_shape and name not in scope.given_shapes:
            if earlier and not unify_shapes(shape, declared_shape):
                key = "declared-twice" if name in scope.declared_names else "declared-late"
                raise create_syntax_error(key, syntax.start, syntax.end, name=name_to_math(name))
            shape = declared_shape
        if properties and not unify_sizes(*shape):
            values = {"name": name_to_math(name), "shape": shape_to_math(ExpressionBuilder(scope).resolve(shape))}
            error = ShapeError(Message("notation.property-not-square", **values))
            raise SpanError(error, syntax.start, syntax.end)
        scope.symbols[name] = Symbol(name, properties | (earlier.properties if earlier else frozenset()), shape)
        scope.declared_names.add(name)
        nodes.append(scope.create_node(op.symbol, syntax, data=scope.symbols[name]))
    return nodes


def _is_value(syntax: SyntaxNode) -> bool:
    return syntax.kind in ("matrix", "number", "neg") or not find_referenced_names(syntax)
