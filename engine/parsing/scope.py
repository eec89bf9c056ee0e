"""The state of inference: what each name, size and index means at one point of a text."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..algebra import operations as op
from ..algebra.expression import SCALAR, DataAccessors, InferredData, Operation, Shape, ShapeMismatchError
from ..algebra.limits import MAX_DERIVATIVE_ORDER, MAX_SIZE, MAX_TREE_DEPTH
from ..algebra.sizes import InferredShape, InferredSize, SizeVariable, Trail, resolve_size, unify_sizes
from .span_errors import create_limit_error, create_syntax_error, create_unsupported_error
from .syntax import SyntaxNode
from .usage import NameUsage

_MAX_INFERENCE_DEPTH = MAX_TREE_DEPTH // 5  # A gradient is a few times deeper than its function.


class InferenceNode(DataAccessors[InferredSize]):
    """An expression node whose sizes may be unknown. `free_indices` are index names."""

    __slots__ = (
        "args",
        "data",
        "depth",
        "derivative_order",
        "end",
        "free_indices",
        "is_mismatch",
        "op",
        "shape",
        "start",
    )
    data: InferredData

    def __init__(
        self, operation: Operation, args: tuple[InferenceNode, ...], data: InferredData, syntax: SyntaxNode
    ) -> None:
        self.op, self.args, self.data, self.start, self.end = operation, args, data, syntax.start, syntax.end
        self.depth: int = 1 + max([arg.depth for arg in args], default=0)
        if self.depth > _MAX_INFERENCE_DEPTH:
            raise create_limit_error("depth", _MAX_INFERENCE_DEPTH, syntax.start, syntax.end)
        self.derivative_order: int = max([arg.derivative_order for arg in args], default=0)
        self.derivative_order += operation in (op.grad, op.diff)
        if self.derivative_order > MAX_DERIVATIVE_ORDER:
            raise create_limit_error("order", MAX_DERIVATIVE_ORDER, syntax.start, syntax.end)
        self.free_indices: frozenset[str] = frozenset([self.name] if operation is op.index else ())
        self.free_indices = self.free_indices.union(*[arg.free_indices for arg in args])
        if operation is op.index_sum:
            self.free_indices -= {arg.name for arg in args[1:]}
        self.is_mismatch = False
        try:
            self.shape: InferredShape = operation.infer_shape(args, data)
        except ShapeMismatchError:
            self.is_mismatch, self.shape = True, args[0].shape


class Symbol(NamedTuple):
    """The data of a symbol node."""

    name: str
    properties: frozenset[str]
    shape: InferredShape


def find_symbols(roots: Sequence[InferenceNode]) -> list[Symbol]:
    """Return the symbols of `roots`, also those inside definitions, in order of appearance."""
    visited: set[InferenceNode] = set()
    symbols, stack = [], list(reversed(roots))
    while stack:
        if (node := stack.pop()) not in visited:
            visited.add(node)
            stack += reversed(node.args)
            if isinstance(node.data, Symbol):
                symbols.append(node.data)
    return symbols


class Definition(NamedTuple):
    node: InferenceNode
    index_ranges: dict[str, InferredSize]
    is_one_dimensional: bool


class Checkpoint(NamedTuple):
    trail_length: int
    size_count: int
    symbol_count: int
    identity_count: int
    loose_size_count: int
    index_ranges: dict[str, InferredSize]


class Scope:
    """`given_shapes` come from outside the text. `size_names` are the letters that it uses as sizes."""

    def __init__(self, given_shapes: Mapping[str, Shape], size_names: frozenset[str]) -> None:
        self.given_shapes, self.size_names = given_shapes, size_names
        self.symbols: dict[str, Symbol] = {}
        self.declared_names: set[str] = set()
        self.definitions: dict[str, Definition] = {}
        self.declared_sizes: dict[str, InferredSize] = {}
        self.loose_sizes: dict[str, SizeVariable] = {}  # Letters that no declaration has, such as the m of ones(m, 1).
        self.identity_size: InferredSize | None = None  # Set by `I: n x n`.
        self.identities: dict[SizeVariable, bool] = {}  # The size of each I, and whether that I is added to a scalar.
        self.index_ranges: dict[str, InferredSize] = {}  # Of the chain's free indices, and of those in `bound_indices`.
        self.bound_indices: list[str] = []
        self.index_names: set[str] = set()
        self.usage = NameUsage(())
        self.has_mismatch = False  # Whether a shape rule has failed in the current statement.
        self._trail: Trail = []
        self._size_count = 0

    def create_size(self, *, may_be_one: bool, letter: str | None = None) -> SizeVariable:
        self._size_count += 1
        return SizeVariable(self._trail, self._size_count, may_be_one=may_be_one, letter=letter)

    def create_node(
        self, operation: Operation, syntax: SyntaxNode, *args: InferenceNode, data: InferredData = None
    ) -> InferenceNode:
        node = InferenceNode(operation, args, data, syntax)
        self.has_mismatch |= node.is_mismatch
        return node

    def create_checkpoint(self) -> Checkpoint:
        counts = (len(self.symbols), len(self.identities), len(self.loose_sizes))
        return Checkpoint(len(self._trail), self._size_count, *counts, dict(self.index_ranges))

    def restore(self, checkpoint: Checkpoint, *, keeps_symbols: bool = False) -> None:
        while len(self._trail) > checkpoint.trail_length:
            size, may_be_one, letter = self._trail.pop()
            size.binding, size.may_be_one, size.letter = None, may_be_one, letter
        while len(self.symbols) > checkpoint.symbol_count and not keeps_symbols:
            self.symbols.popitem()
        while len(self.identities) > checkpoint.identity_count:
            self.identities.popitem()
        while len(self.loose_sizes) > checkpoint.loose_size_count:
            self.loose_sizes.popitem()
        self.index_ranges = dict(checkpoint.index_ranges)

    def has_narrowed(self, checkpoint: Checkpoint) -> bool:
        """Whether a size that was free at `checkpoint` has been bound since."""
        changed_sizes = (size for size, _, _ in self._trail[checkpoint.trail_length :])
        return any(size.binding is not None and size.serial_number <= checkpoint.size_count for size in changed_sizes)

    def is_known(self, name: str) -> bool:
        return name in self.symbols or name in self.definitions or name in self.given_shapes

    def uses_letter(self, letter: str) -> bool:
        return letter in self.declared_sizes or letter in self.size_names or self.is_known(letter)

    def is_explicit(self, name: str) -> bool:
        """Whether the name has a declaration or a definition."""
        return name in self.declared_names or name in self.definitions

    def get_kind(self, name: str) -> str:
        """Return matrix, column or scalar, without introducing the name. A row counts as a column."""
        if not self.is_known(name):
            return self.usage.get_kind(name)
        if name in self.definitions:
            shape = self.definitions[name].node.shape
        else:
            shape = self.symbols[name].shape if name in self.symbols else self.given_shapes[name]
        return ("matrix", "column", "scalar")[[resolve_size(size) for size in shape].count(1)]

    def create_default_shape(self, name: str, kind: str) -> InferredShape:
        if name in self.given_shapes:
            return self.given_shapes[name]
        if kind == "scalar":
            return SCALAR
        return self.create_size(may_be_one=False), (self.create_size(may_be_one=False) if kind == "matrix" else 1)

    def get_integer(self, name: str) -> int | None:
        """Return the value of a name defined as a whole number."""
        body = self.definitions[name].node.args[0] if name in self.definitions else None
        return int(body.number) if body and body.op is op.number and body.number.denominator == 1 else None

    def resolve_size(self, syntax: SyntaxNode) -> InferredSize:
        """Return the size that a letter or a whole number denotes."""
        name = syntax.text if syntax.is_name() else None
        if name and name in self.declared_sizes:
            return self.declared_sizes[name]
        value = self.get_integer(name) if name else syntax.number if syntax.kind == "number" else None
        if name and value is None:
            if self.is_explicit(name) and self.get_kind(name) == "scalar":
                raise create_unsupported_error("variable-size", syntax.start, syntax.end)
            if name not in self.loose_sizes:
                self.loose_sizes[name] = self.create_size(may_be_one=bool(self.given_shapes), letter=name)
            return self.loose_sizes[name]
        if not value or value.denominator != 1:
            raise create_syntax_error("bad-size", syntax.start, syntax.end)
        given_sizes = (size for shape in self.given_shapes.values() for size in shape if isinstance(size, int))
        if value > MAX_SIZE and value > max(given_sizes, default=0):
            raise create_limit_error("size", MAX_SIZE, syntax.start, syntax.end)
        return int(value)

    def create_index(self, syntax: SyntaxNode) -> InferenceNode:
        if syntax.is_name() and syntax.text not in self.bound_indices:
            value = self.get_integer(syntax.text)  # After `i := 2`.
            syntax = syntax if value is None else syntax._replace(kind="number", number=Fraction(value))
        if syntax.kind == "number" and syntax.number.denominator == 1:
            if syntax.number > MAX_SIZE and not self.given_shapes:
                raise create_limit_error("size", MAX_SIZE, syntax.start, syntax.end)
            return self.create_node(op.number, syntax, data=syntax.number)
        if not syntax.is_name():
            raise create_syntax_error("bad-index", syntax.start, syntax.end)
        name = syntax.text
        if name not in self.bound_indices and (name in self.declared_sizes or name in self.size_names):
            raise create_unsupported_error("last-index", syntax.start, syntax.end, text=name)
        if name not in self.index_ranges:
            self.index_ranges[name] = self.create_size(may_be_one=True)
        return self.create_node(op.index, syntax, data=(name, self.index_ranges[name]))

    def resolve_identity_sizes(self) -> None:
        """An I that nothing sized is 1×1 beside a scalar, or else as large as the text's square matrices."""
        unsized = [(resolve_size(size), is_beside_scalar) for size, is_beside_scalar in self.identities.items()]
        unsized = [
            (size, flag) for size, flag in unsized if type(size) is SizeVariable and size.may_be_one and not size.letter
        ]
        if not unsized:
            return
        shapes = [symbol.shape for symbol in self.symbols.values()]
        shapes += [definition.node.shape for definition in self.definitions.values()]
        square_sizes = {
            resolve_size(rows) for rows, columns in shapes if resolve_size(rows) == resolve_size(columns) != 1
        }
        for size, is_beside_scalar in unsized:
            if is_beside_scalar:
                unify_sizes(size, 1)
            elif len(square_sizes) == 1:
                unify_sizes(next(iter(square_sizes)), size)
