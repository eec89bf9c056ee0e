"""One pass of shape inference over the statements of a text, from top to bottom."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import islice

from ..algebra import operations as op
from ..algebra import shapes
from ..algebra.expression import Expr, Shape, ShapeMismatchError
from ..algebra.sizes import unify_shapes
from ..errors import ShapeError
from ..messages import Message
from ..printing.typeset import name_to_math, shape_to_math, to_math
from .builder import ExpressionBuilder
from .declarations import apply_declaration, declare_size_letters
from .inference import infer_node
from .scope import Checkpoint, Definition, InferenceNode, Scope, Symbol, find_symbols
from .span_errors import SpanError, create_syntax_error
from .statement_parsing import ParsedStatement
from .syntax import SyntaxNode
from .usage import find_referenced_names, find_size_names


@dataclass(eq=False)
class InferredStatement:
    """`previous` holds the side that a continuation continues. `sides` are set early only if there is an error."""

    error: SpanError | None
    nodes: list[InferenceNode] = field(default_factory=list)
    previous: list[InferenceNode] = field(default_factory=list)
    sides: tuple[Expr, ...] = ()


class ShapePass:
    """Gives each name one shape for the whole text, as the matrix editors need.

    `is_order_dependent` tells whether a statement changed a shape or a property that an earlier one had used.
    """

    def __init__(self, parsed: Sequence[ParsedStatement], given_shapes: Mapping[str, Shape]) -> None:
        size_names = frozenset(name for each in parsed for side in each.sides for name in find_size_names(side))
        self.scope = Scope(given_shapes, size_names)
        self.is_order_dependent = False
        self._parsed = parsed
        self._defined_names = {each.statement.names[0] for each in parsed if _is_named_definition(each)}
        self._last_side: list[InferenceNode] | None = None  # None until a formula has come.
        self._invalid_symbols: set[str] = set()  # Introduced by statements with errors only.
        declare_size_letters(self.scope, parsed)
        self.results = {each: InferredStatement(each.error) for each in parsed}

    def run(self) -> None:
        formula_indices = [index for index, each in enumerate(self._parsed) if each.has_formula]
        last_formula_index = formula_indices[-1] if formula_indices else 0
        remaining = []
        for index, each in enumerate(self._parsed):
            applies_everywhere = each.is_external or index > last_formula_index
            applies_everywhere |= not self._defined_names.isdisjoint(each.statement.names)
            if each.statement.kind == "declaration" and applies_everywhere:
                self._declare(each)
            elif not each.is_external:
                remaining.append(each)
        for each in _sort_by_dependency([each for each in self._parsed if each.is_external and each.has_formula]):
            self._infer_statement(each)
        self._last_side = None
        for each in remaining:
            if each.statement.kind == "declaration":
                self._declare(each)
            elif each.has_formula:
                self._infer_statement(each)
        self.scope.resolve_identity_sizes()

    def build_sides(self, parsed: ParsedStatement, builder: ExpressionBuilder) -> None:
        """Set the statement's `sides`, and its `error` if their shapes mismatch."""
        result = self.results[parsed]
        builder.errors = []
        result.sides = tuple(map(builder.build, result.nodes))
        if parsed.has_formula:
            builder.check_equal_shapes(result.previous, result.nodes)
        result.error = next(iter(builder.errors), None)

    def _create_builder(self, result: InferredStatement) -> ExpressionBuilder:
        return ExpressionBuilder(self.scope, find_symbols(result.previous + result.nodes))

    def _declare(self, parsed: ParsedStatement) -> None:
        scope, result = self.scope, self.results[parsed]
        if result.error:
            return
        for name in self._invalid_symbols.intersection(parsed.statement.names):
            self._invalid_symbols.remove(name)
            scope.symbols.pop(name, None)
        self.is_order_dependent |= self._last_side is not None and any(map(scope.is_known, parsed.statement.names))
        checkpoint = scope.create_checkpoint()
        try:
            is_identity_defined = "I" in self._defined_names or "I" in scope.given_shapes
            result.nodes = apply_declaration(scope, parsed.statement, is_identity_defined=is_identity_defined)
        except SpanError as error:
            scope.restore(checkpoint, keeps_symbols=True)
            result.error = error

    def _infer_statement(self, parsed: ParsedStatement) -> None:
        """A statement with an error is built at once and then undone, so that it constrains no other."""
        scope, statement, result = self.scope, parsed.statement, self.results[parsed]
        is_first = self._last_side is None
        if not statement.is_continuation:
            self._last_side, scope.index_ranges = [], {}
        elif is_first and not result.error:
            result.error = create_syntax_error("nothing-above", statement.body_offset - 1, statement.body_offset)
        result.previous = self._last_side or []
        if result.error:
            return
        scope.usage, scope.index_names = parsed.usage, parsed.index_names | set(scope.index_ranges)
        checkpoint = scope.create_checkpoint()
        try:
            if not self._infer_sides(parsed, self._select_reading(parsed)):
                self.build_sides(parsed, self._create_builder(result))
        except SpanError as error:
            result.error = error
        if result.error:
            self._invalid_symbols.update(islice(reversed(scope.symbols), len(scope.symbols) - checkpoint.symbol_count))
            scope.restore(checkpoint, keeps_symbols=True)
            result.nodes = []
            return
        if self._invalid_symbols:
            self._invalid_symbols.difference_update(*map(find_referenced_names, parsed.sides))
        self.is_order_dependent |= not is_first and not parsed.is_external and scope.has_narrowed(checkpoint)
        self._last_side = result.nodes[-1:]
        if statement.kind == "definition":
            definition = Definition(result.nodes[0], dict(scope.index_ranges), parsed.sides[0].is_one_dimensional)
            scope.definitions[statement.names[0]] = definition

    def _select_reading(self, parsed: ParsedStatement) -> list[SyntaxNode]:
        """Return the first reading whose shapes fit. Raises `SpanError` if two equally usual readings fit."""
        if len(parsed.readings) == 1:
            return parsed.sides
        scope, result = self.scope, self.results[parsed]
        checkpoint = scope.create_checkpoint()
        fitting: list[tuple[list[SyntaxNode], list[Expr]]] = []
        for position, reading in enumerate(parsed.readings):
            if fitting and not (position == 1 and parsed.ambiguous_span):
                break
            try:
                if self._infer_sides(parsed, reading):
                    nodes = [node.args[0] if node.op is op.defined else node for node in result.nodes]
                    fitting.append((reading, list(map(self._create_builder(result).build, nodes))))
            except SpanError:
                pass
            scope.restore(checkpoint)
        if len(fitting) > 1 and parsed.ambiguous_span:
            for first, second in zip(fitting[0][1], fitting[1][1], strict=True):
                if to_math(first) != to_math(second):
                    start, end = parsed.ambiguous_span
                    raise create_syntax_error(
                        "ambiguous-argument", start, end, first=to_math(first), second=to_math(second)
                    )
        if fitting:
            parsed.readings = [fitting[0][0]]
        return parsed.sides

    def _infer_sides(self, parsed: ParsedStatement, sides: list[SyntaxNode]) -> bool:
        """Set the statement's `nodes`, and return whether all shapes fit."""
        scope, result = self.scope, self.results[parsed]
        scope.has_mismatch = False
        nodes = [infer_node(scope, side) for side in sides]
        if parsed.statement.kind == "definition":
            nodes[0] = self._create_definition(parsed.statement.names[0], sides[0], nodes[0])
        result.nodes = nodes
        try:
            shapes.unify_equation_sides(result.previous + nodes)
        except ShapeMismatchError:
            return False
        return not scope.has_mismatch

    def _create_definition(self, name: str, syntax: SyntaxNode, body: InferenceNode) -> InferenceNode:
        scope = self.scope
        symbol = scope.symbols.get(name)
        if symbol and not scope.has_mismatch and not unify_shapes(symbol.shape, body.shape):
            builder = ExpressionBuilder(scope)
            actual, expected = (shape_to_math(builder.resolve(shape)) for shape in (body.shape, symbol.shape))
            message = Message("algebra.wrong-value", name=name_to_math(name), found=actual, wanted=expected)
            raise SpanError(ShapeError(message), syntax.start, syntax.end)
        return scope.create_node(op.defined, syntax, body, data=(name, symbol.properties if symbol else frozenset()))


class ClaimPass(ShapePass):
    """Builds each claim at the shapes and properties in force above it.

    A chain that narrows an earlier shape does so for itself only, unless it defines a name. `requirements` holds what
    a step needs beyond the shapes of the side that it continues and of the definitions that it uses.
    """

    def __init__(self, parsed: Sequence[ParsedStatement], given_shapes: Mapping[str, Shape]) -> None:
        super().__init__(parsed, given_shapes)
        self.claims: dict[ParsedStatement, tuple[Expr, ...]] = {}
        self.requirements: dict[ParsedStatement, Message] = {}
        self._chain_checkpoint: Checkpoint | None = None

    def _declare(self, parsed: ParsedStatement) -> None:
        self._chain_checkpoint = None
        super()._declare(parsed)

    def _infer_statement(self, parsed: ParsedStatement) -> None:
        scope, statement = self.scope, parsed.statement
        if not statement.is_continuation:
            if self._chain_checkpoint and scope.has_narrowed(self._chain_checkpoint):
                scope.restore(self._chain_checkpoint)
            self._chain_checkpoint = scope.create_checkpoint() if statement.kind == "formula" else None
        if not statement.is_continuation and len(parsed.sides) < 2:
            super()._infer_statement(parsed)
            return
        premises = self._find_premises(parsed)
        builder = ExpressionBuilder(scope, premises)
        earlier_shapes = {symbol.name: builder.resolve(symbol.shape) for symbol in premises}
        super()._infer_statement(parsed)
        result = self.results[parsed]
        if result.error:
            return
        later_shapes = {symbol.name: builder.resolve(symbol.shape) for symbol in premises}
        if requirement := _describe_narrowing(earlier_shapes, later_shapes):
            self.requirements[parsed] = requirement
        checkpoint = scope.create_checkpoint()
        scope.resolve_identity_sizes()
        self.claims[parsed] = tuple(map(self._create_builder(result).build, result.previous + result.nodes))
        scope.restore(checkpoint)

    def _find_premises(self, parsed: ParsedStatement) -> list[Symbol]:
        """Return the symbols of the side that `parsed` continues and of the definitions that it uses."""
        definitions = self.scope.definitions
        names = sorted(set().union(*map(find_referenced_names, parsed.sides)))
        nodes = [definitions[name].node for name in names if name in definitions]
        nodes += (self._last_side or []) if parsed.statement.is_continuation else []
        return find_symbols(nodes)


def _describe_narrowing(earlier_shapes: Mapping[str, Shape], later_shapes: Mapping[str, Shape]) -> Message | None:
    """Return what is required if two distinct sizes became equal or a letter became a number."""
    size_map = {
        earlier: later
        for name, shape in earlier_shapes.items()
        for earlier, later in zip(shape, later_shapes[name], strict=True)
    }
    is_fixed = any(isinstance(earlier, str) and isinstance(later, int) for earlier, later in size_map.items())
    if not is_fixed and len(set(size_map.values())) == len(size_map):
        return None
    changes = tuple(
        Message(
            "notation.shape-change",
            name=name_to_math(name),
            later=shape_to_math(later_shapes[name]),
            earlier=shape_to_math(shape),
        )
        for name, shape in earlier_shapes.items()
        if shape != later_shapes[name]
    )
    return Message("notation.needs-narrower-shapes", changes=changes)


def _is_named_definition(parsed: ParsedStatement) -> bool:
    return parsed.statement.kind == "definition" and bool(parsed.statement.names)


def _sort_by_dependency(external: list[ParsedStatement]) -> list[ParsedStatement]:
    """External definitions come in any order. Put values first, and each definition after those that it uses."""
    references = {each: set().union(*map(find_referenced_names, each.sides)) for each in external}
    external = sorted(external, key=lambda each: bool(references[each]))
    definitions: dict[str, list[ParsedStatement]] = {}
    for each in filter(_is_named_definition, external):
        definitions.setdefault(each.statement.names[0], []).append(each)
    sorter: TopologicalSorter[ParsedStatement] = TopologicalSorter(dict.fromkeys(external, ()))
    for each in external:
        used_names = sorted(references[each].difference(each.statement.names))
        sorter.add(each, *(definition for name in used_names for definition in definitions.get(name, ())))
        same_name = definitions[each.statement.names[0]] if _is_named_definition(each) else [each]
        sorter.add(each, *same_name[: same_name.index(each)])
    try:
        return list(sorter.static_order())
    except CycleError:
        return external
