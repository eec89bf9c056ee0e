"""The expression tree.

Call one of `operations` to build a node: `trace(mul(A, B))`. Building checks shapes and never simplifies. Equal trees
are interned, so `==` and hashing are O(1). Sums and products take any number of operands: A*B*C is one node,
(A*B)*C is two, and a - b is `add(a, neg(b))`. A `Path` lists the operand indices from a root to a subtree.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from threading import RLock
from typing import Concatenate, Protocol, cast
from weakref import WeakValueDictionary

from ..errors import NablabError, ShapeError
from ..messages import Message
from .arrays import ArithmeticProtocol, Array
from .limits import MAX_NODE_COUNT, MAX_TREE_DEPTH, create_limit_exceeded_error
from .recursion import allow_deep_recursion
from .sizes import InferredShape, InferredSize

Size = int | str  # A string is a size variable.
Shape = tuple[Size, Size]
Path = tuple[int, ...]
SCALAR: Shape = (1, 1)


type NodeData[S] = (
    Fraction | S | tuple[S, S] | tuple[str, frozenset[str]] | tuple[str, frozenset[str], tuple[S, S]] | None
)
type Data = NodeData[Size]  # `operations` lists the form for each operation.
type InferredData = NodeData[InferredSize]
type Operands = Sequence[Operand]
type ShapeRule = Callable[[Operands, InferredData], InferredShape]
type PullbackRule = Callable[[Expr, Expr, int], Expr]
type SourceRule = Callable[[Expr, Array, int, Array, Mapping[Expr, int]], None]
type RewriteRule = Callable[[Expr], Expr | None]


class Operand(Protocol):
    """The input of a shape rule: an `Expr`, or an `InferenceNode` whose sizes may be unbound."""

    @property
    def op(self) -> Operation: ...
    @property
    def data(self) -> InferredData: ...
    @property
    def shape(self) -> InferredShape: ...


class EvaluationContext(Protocol):
    """The part of `Evaluator` that evaluation rules use."""

    @property
    def arithmetic(self) -> ArithmeticProtocol: ...
    def get_size(self, size: Size, /) -> int: ...
    def get_shape(self, expr: Expr, /) -> tuple[int, int]: ...
    def get_index_extents(self, indices: tuple[Expr, ...], /) -> tuple[int, ...]: ...
    def get_symbol_value(self, name: Expr, /) -> Array: ...


@dataclass(eq=False, repr=False)
class Operation:
    """An operation and its rules. Create one with `operations.registry`."""

    name: str
    spellings: tuple[str, ...]  # Function names, the printed one first. Empty for special syntax.
    infer_shape: ShapeRule  # (operands, data) -> shape, or raises ShapeMismatchError
    evaluate: Callable[Concatenate[EvaluationContext, Expr, ...], Array]  # (evaluator, node, *operand values) -> array
    pullback: PullbackRule  # (node, upstream gradient, operand index) -> gradient with respect to that operand
    mark_sources: SourceRule  # See `dependency_masks`.
    bound_index_start: int | None  # The operands from this position on are summation indices.
    is_entrywise: bool  # Whether it applies a scalar function to each entry.
    is_rational: bool  # Whether it uses only +, −, × and ÷, so that the checker needs fewer trials.
    is_internal: bool  # Whether only differentiation creates it. The parser does not accept it.
    rewrites: tuple[RewriteRule, ...] = ()

    def __call__(self, *args: Expr, data: Data = None) -> Expr:
        return _INTERNED_NODES.get((self, args, data)) or _intern_node(self, args, data)

    def combine_operands(self, args: Sequence[Expr]) -> Expr:
        """Apply this variadic operation to `args`. A single operand is returned unchanged."""
        return args[0] if len(args) == 1 else self(*args)

    def __repr__(self) -> str:
        return self.name


class DataAccessors[Extent]:
    """Typed access to the `data` of a leaf node, before and after its sizes are inferred."""

    __slots__ = ()
    data: object

    @property
    def name(self) -> str:
        """The name of a `symbol`, `defined`, `index` or `size` node."""
        return cast("tuple[str, object]", self.data)[0]

    @property
    def number(self) -> Fraction:
        """The value of a `number` node."""
        return cast("Fraction", self.data)

    @property
    def extent(self) -> Extent:
        """The range of an `index` node, or the value of a `size` node."""
        return cast("tuple[str, Extent]", self.data)[1]


class Expr(DataAccessors[Size]):
    """A node. `indices` are its free index nodes, in the order of the leading axes of its value."""

    __slots__ = ("__weakref__", "_free_symbols", "_rewritten", "args", "data", "depth", "indices", "op", "shape")
    data: Data

    def __init__(self, op: Operation, args: tuple[Expr, ...], data: Data, shape: Shape) -> None:
        self.op, self.args, self.data, self.shape = op, args, data, shape
        self._free_symbols: tuple[Expr, ...] | None = None
        self._rewritten: Expr | None = None
        self.depth: int = 1
        self.indices: tuple[Expr, ...] = (self,) if op.name == "index" else ()
        has_indices = False
        for arg in args:
            if arg.depth >= self.depth:
                self.depth = arg.depth + 1
            if arg.indices:
                has_indices = True
        if has_indices:
            bound = args[op.bound_index_start :] if op.bound_index_start else ()
            self.indices = tuple(index for index in collect_free_indices(args) if index not in bound)

    @property
    def has_explicit_size(self) -> bool:
        """Whether an `identity` node is written with its size."""
        return cast("tuple[Size, bool]", self.data)[1]

    @property
    def properties(self) -> frozenset[str]:
        """The declared and implied properties: any of symmetric, positive-definite, diagonal and orthogonal."""
        return (
            cast("tuple[str, frozenset[str]]", self.data)[1] if self.op.name in ("symbol", "defined") else frozenset()
        )

    @property
    def is_scalar(self) -> bool:
        return self.shape == SCALAR

    @property
    def free_symbols(self) -> tuple[Expr, ...]:
        """The `symbol` nodes, including those inside definitions, in order of appearance."""
        if self._free_symbols is None:
            self._free_symbols = tuple(node for node in walk(self) if node.op.name == "symbol")
        return self._free_symbols

    @property
    def rewritten(self) -> Expr | None:
        """The equivalent tree that evaluation and differentiation use instead of this node, if any."""
        for rewrite in self.op.rewrites:
            self._rewritten = self._rewritten or rewrite(self)
        return self._rewritten

    def with_args(self, args: Iterable[Expr]) -> Expr:
        return self.op(*args, data=self.data)

    @allow_deep_recursion
    def __repr__(self) -> str:
        """The name of a named node, otherwise the tree's structure. `to_plain_text` prints the notation."""
        if self.op.name in ("symbol", "defined", "index", "size"):
            return self.name
        return f"{self.op}({', '.join([arg.__repr__() for arg in self.args]) or self.data or ''})"


@dataclass(frozen=True)
class ShapeValue:
    """A shape as a value of a `Message`. The printer formats it, like an `Expr`, when the message is displayed."""

    shape: Sequence[Size]


class ShapeMismatchError(Exception):
    """Raised by a shape rule. `key` is a message in `algebra.toml`; `positions` index the invalid operands."""

    def __init__(self, key: str, *positions: int) -> None:
        self.key, self.positions = key, positions

    def create_shape_error(self, operands: Sequence[Expr]) -> NablabError:
        values: dict[str, Expr | ShapeValue] = {}
        for role, position in zip(("first", "second"), self.positions, strict=False):
            operand = operands[position]
            operand = operand.args[0] if operand.op.name == "neg" else operand
            values |= {role: operand, f"{role}_shape": ShapeValue(operand.shape)}
        return ShapeError(Message(f"algebra.{self.key}", **values))


_INTERNED_NODES: WeakValueDictionary[tuple[Operation, tuple[Expr, ...], Data], Expr] = WeakValueDictionary()
_INTERN_LOCK = RLock()


def _intern_node(op: Operation, args: tuple[Expr, ...], data: Data) -> Expr:
    try:
        node = Expr(op, args, data, cast("Shape", op.infer_shape(args, data)))  # Known sizes give a known shape.
    except ShapeMismatchError as mismatch:
        raise mismatch.create_shape_error(args) from None
    if node.depth > MAX_TREE_DEPTH:
        raise create_limit_exceeded_error("depth", MAX_TREE_DEPTH)
    with _INTERN_LOCK:
        return _INTERNED_NODES.setdefault((op, args, data), node)


def collect_free_indices(nodes: Iterable[Expr]) -> tuple[Expr, ...]:
    """Return the free indices of all `nodes`, in the order of the leading axes of values."""
    return tuple(sorted({index for node in nodes for index in node.indices}, key=lambda index: str(index.data)))


def get_subscripts(node: Expr) -> tuple[Expr | None, Expr | None]:
    """Return the row and column subscripts of an `entry` node. For a vector, one of them is None."""
    if len(node.args) == 3:
        return node.args[1], node.args[2]
    return (node.args[1], None) if node.args[0].shape[1] == 1 else (None, node.args[1])


def get_literal_value(expr: Expr) -> Fraction | None:
    """Return the value of a possibly negated number literal, or None if `expr` is not one."""
    if expr.op.name == "neg":
        value = get_literal_value(expr.args[0])
        return None if value is None else -value
    return expr.number if expr.op.name == "number" else None


def walk(expr: Expr, get_operands: Callable[[Expr], Sequence[Expr]] = lambda node: node.args) -> list[Expr]:
    """Return each distinct node of `expr` once, in post-order."""
    visited: dict[Expr, None] = {}
    stack = [(expr, iter(get_operands(expr)))]
    while stack:
        for arg in stack[-1][1]:
            if arg not in visited:
                stack.append((arg, iter(get_operands(arg))))
                break
        else:
            visited[stack.pop()[0]] = None
    return list(visited)


def walk_all(trees: Iterable[Expr]) -> list[Expr]:
    """Return each distinct node of `trees` once, in post-order."""
    visited: dict[Expr, None] = {}
    for tree in trees:
        visited.update(dict.fromkeys(walk(tree, lambda node: () if node in visited else node.args)))
    return list(visited)


def get_subtree(expr: Expr, path: Path) -> Expr:
    for position in path:
        expr = expr.args[position]
    return expr


@allow_deep_recursion
def replace_subtree(expr: Expr, path: Path, replacement: Expr) -> Expr:
    if not path:
        return replacement
    args = list(expr.args)
    args[path[0]] = replace_subtree(args[path[0]], path[1:], replacement)
    return expr.with_args(args)


def substitute(expr: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    substituted = dict(replacements)
    for node in walk(expr, lambda node: () if node in replacements else node.args):
        if node not in substituted:
            substituted[node] = node.with_args([substituted[arg] for arg in node.args]) if node.args else node
    return substituted[expr]


def find_dependent_nodes(expr: Expr, target: Expr) -> set[Expr]:
    """Return `target` and the subtrees of `expr` that contain it outside any `const`."""
    dependent_nodes = {target}
    for candidate in walk(expr):
        if not dependent_nodes.isdisjoint(candidate.args) and candidate.op.name != "const":
            dependent_nodes.add(candidate)
    return dependent_nodes


def find_occurrences(expr: Expr, target: Expr) -> list[Path]:
    """Return the paths to `target` from left to right, including in definitions but not in the subscript of a ∇."""
    dependent_nodes = find_dependent_nodes(expr, target)
    paths: list[Path] = []
    stack: list[tuple[Expr, Path]] = [(expr, ())]
    while stack:
        node, path = stack.pop()
        if node is target:
            paths.append(path)
            if len(paths) > MAX_NODE_COUNT:
                raise create_limit_exceeded_error("nodes", MAX_NODE_COUNT)
        elif node in dependent_nodes:
            operands = node.args[:1] if node.op.name in ("grad", "diff") else node.args
            stack += reversed([(arg, (*path, position)) for position, arg in enumerate(operands)])
    return paths


def count_printed_nodes(expr: Expr) -> int:
    """Count the nodes in the printed form: a shared subtree once per occurrence, and a definition as one node."""
    counts: dict[Expr, int] = {}
    for node in walk(expr, get_printed_args):
        counts[node] = 1 + sum([counts[arg] for arg in get_printed_args(node)])
    return counts[expr]


def get_printed_args(node: Expr) -> tuple[Expr, ...]:
    return () if node.op.name == "defined" else node.args
