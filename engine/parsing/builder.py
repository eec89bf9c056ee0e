"""Builds expression trees from inference nodes, with a letter for each size that is still unknown."""

from collections.abc import Iterable, Sequence
from itertools import chain, count, filterfalse
from typing import overload

from ..algebra import operations as op
from ..algebra import shapes
from ..algebra.expression import Data, Expr, InferredData, Shape, ShapeMismatchError
from ..algebra.sizes import InferredShape, SizeVariable, resolve_size
from ..errors import NablabError
from .scope import InferenceNode, Scope, Symbol
from .span_errors import SpanError


class ExpressionBuilder:
    """Unknown sizes get letters in the order of `symbols`, then of first use. Symbols get their current properties."""

    def __init__(self, scope: Scope, symbols: Iterable[Symbol] = ()) -> None:
        self._scope = scope
        self._letters: dict[SizeVariable, str] = {}
        self._trees: dict[InferenceNode, Expr] = {}
        self.errors: list[SpanError] = []
        sizes = [resolve_size(size) for symbol in symbols for size in symbol.shape]
        unknown_sizes = list(dict.fromkeys(size for size in sizes if type(size) is SizeVariable))
        letters = chain("nmpqrstuvw" if len(unknown_sizes) == 1 else "mnpqrstuvw", (f"n{k}" for k in count(1)))
        self._unused_letters = filterfalse(scope.uses_letter, letters)
        for size in unknown_sizes:
            self.resolve(size)

    @overload
    def resolve(self, data: InferredShape) -> Shape: ...
    @overload
    def resolve(self, data: InferredData) -> Data: ...
    def resolve(self, data: object) -> object:
        """Replace each unknown size in a node's data or in a shape by its value or its letter."""
        if isinstance(data, tuple):
            return tuple([self.resolve(item) for item in data])
        if type(data) is not SizeVariable:
            return data
        size = resolve_size(data)
        if type(size) is SizeVariable and size not in self._letters:
            self._letters[size] = size.letter or next(self._unused_letters)
        return self._letters[size] if type(size) is SizeVariable else size

    def build(self, node: InferenceNode) -> Expr:
        """A node whose shapes mismatch is recorded in `errors` and still built, so that it can be printed."""
        if node not in self._trees:
            args = tuple([self.build(arg) for arg in node.args])
            inferred = node.data
            if isinstance(inferred, Symbol) and inferred.name in self._scope.symbols:
                inferred = inferred._replace(properties=self._scope.symbols[inferred.name].properties)
            data = self.resolve(inferred)
            try:
                if node.op in (op.power, op.entry_power):
                    shapes.get_integer_exponent(args[1])  # Checks the limit on exponents.
                self._trees[node] = node.op(*args, data=data)
            except NablabError as error:
                self.errors.append(SpanError(error, *_find_mismatch_span(node, args, data)))
                self._trees[node] = Expr(node.op, args, data, self.resolve(node.shape))
        return self._trees[node]

    def check_equal_shapes(self, previous: Sequence[InferenceNode], sides: Sequence[InferenceNode]) -> None:
        """`previous` holds the side of an earlier statement that `sides` continue, if there is one."""
        trees = [self.build(node) for node in (*previous, *sides)]
        try:
            shapes.unify_equation_sides(trees)
        except ShapeMismatchError as mismatch:
            side = sides[mismatch.positions[-1] - len(previous)]
            self.errors.append(SpanError(mismatch.create_shape_error(trees), side.start, side.end))


def _find_mismatch_span(node: InferenceNode, args: Sequence[Expr], data: Data) -> tuple[int, int]:
    """Return the span of the two conflicting operands, which in a long product is more precise than the whole."""
    try:
        node.op.infer_shape(args, data)
    except ShapeMismatchError as mismatch:
        if len(mismatch.positions) == 2 and node.op is not op.entry:
            return node.args[mismatch.positions[0]].start, node.args[mismatch.positions[1]].end
    except NablabError:
        pass
    return node.start, node.end
