"""The size assignments at which a claim is tested."""

import random
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from math import prod

from ..algebra import operations as op
from ..algebra.expression import Expr, Size, get_subscripts, substitute, walk, walk_all

type Sizes = dict[str, int]
MIN_SIZE = 2  # A 1×1 matrix is a scalar, for which the notation differs.
_PERMUTATION_COUNT = 6
_LARGE_SIZE = 9
_MAX_CHEAP_ENTRY_COUNT = 20_000  # Of all intermediate values together.
_MANDATORY_ASSIGNMENT_COUNT = 4  # Used regardless of cost.
_MAX_TERM_COUNT = 2_000  # Of an index sum, at the optional assignments.


def collect_sizes(sides: Sequence[Expr]) -> list[Size]:
    """Return the distinct sizes other than 1, in order of appearance."""
    sizes: list[Size] = []
    for node in walk_all(sides):
        sizes += (node.extent,) if node.op in (op.index, op.size) else node.shape
    return [size for size in dict.fromkeys(sizes) if size != 1]


def get_size_variables(sides: Sequence[Expr]) -> list[str]:
    return [size for size in collect_sizes(sides) if isinstance(size, str)]


def get_size_assignments(sides: Sequence[Expr]) -> list[Sizes]:
    """Return values for the size variables, smallest first: ascending, descending and equal."""
    variables = get_size_variables(sides)
    variable_count = len(variables)
    if variable_count <= 1:
        tuples = [(size,) * variable_count for size in (2, 3, 4, 5, 7)]
    else:
        ascending = tuple(MIN_SIZE + position % 4 for position in range(variable_count))
        rng = random.Random(variable_count)
        shuffled = [tuple(rng.sample(ascending, variable_count)) for _ in range(_PERMUTATION_COUNT)]
        large = tuple(6 - position % 4 for position in range(variable_count))
        tuples = [ascending[::-1], ascending, (2,) * variable_count, (3,) * variable_count]
        tuples += [
            *(permutations(ascending) if variable_count <= 3 else shuffled),
            (5, *ascending[:-1]),
            large,
            large[::-1],
        ]
    min_sizes = get_min_sizes(sides)
    assignments = [
        {
            variable: size + min_sizes.get(variable, MIN_SIZE) - MIN_SIZE
            for variable, size in zip(variables, values, strict=True)
        }
        for values in dict.fromkeys(tuples)
    ]
    scopes = {node.indices for node in walk_all(sides)}
    return assignments[:_MANDATORY_ASSIGNMENT_COUNT] + [
        sizes
        for sizes in assignments[_MANDATORY_ASSIGNMENT_COUNT:]
        if _get_max_term_count(scopes, sizes) <= _MAX_TERM_COUNT
    ]


def get_large_assignments(sides: Sequence[Expr]) -> list[Sizes]:
    """Return sizes above the default ones and above every fixed size: for an m×10 X, (XᵀX)⁻¹ needs m ≥ 10."""
    sizes = collect_sizes(sides)
    variables = [size for size in sizes if isinstance(size, str)]
    fixed_sizes = [size for size in sizes if isinstance(size, int)] + list(get_min_sizes(sides).values())
    start = max([_LARGE_SIZE, *(size + 1 for size in fixed_sizes)])
    return [{variable: start + (-position) % 3 for position, variable in enumerate(variables, 1)}] if variables else []


def get_size_one_assignments(sides: Sequence[Expr], base_sizes: Sizes) -> list[Sizes]:
    """Set each variable of `base_sizes` to 1, then all of them. Empty unless the claim depends on the size."""
    if not _depends_on_size(sides):
        return []
    assignments = [{**base_sizes, variable: 1} for variable in base_sizes]
    return assignments + [dict.fromkeys(base_sizes, 1)] * (len(base_sizes) > 1)


def is_cheap(nodes: Sequence[Expr], sizes: Sizes) -> bool:
    """Whether the cost of a trial at `sizes` is low enough for an optional trial."""
    term_counts = [_get_max_term_count([node.indices], sizes) for node in nodes]
    entry_count = sum(
        prod(resolve_shape(node, sizes)) * term_count for node, term_count in zip(nodes, term_counts, strict=True)
    )
    return max(term_counts) <= _MAX_TERM_COUNT and entry_count <= _MAX_CHEAP_ENTRY_COUNT


def resolve_shape(expr: Expr, sizes: Mapping[str, int]) -> tuple[int, int]:
    rows, columns = (size if isinstance(size, int) else sizes[size] for size in expr.shape)
    return rows, columns


def replace_sizes(expr: Expr, replacements: Mapping[Size, Size]) -> Expr:
    """Return `expr` with its sizes replaced. Raises `NablabError` if a matrix literal no longer matches its shape."""

    leaves = {}
    for node in walk(expr):
        rows, columns = (replacements.get(size, size) for size in node.shape)
        if node.op is op.symbol:
            leaves[node] = op.create_symbol(node.name, (rows, columns), node.properties)
        elif node.op in (op.index, op.size):
            leaves[node] = node.op(data=(node.name, replacements.get(node.extent, node.extent)))
        elif node.op is op.identity:
            leaves[node] = op.identity(data=(rows, node.has_explicit_size))
        elif node.op in (op.ones, op.zeros):
            leaves[node] = node.op(data=(rows, columns))
    return substitute(expr, leaves)


def _depends_on_size(sides: Sequence[Expr]) -> bool:
    """Only a claim that depends on a rank or an entry count can hold at the default sizes and fail at others."""
    for node in walk_all(sides):
        counts_entries = node.op in (op.trace, op.total, op.norm) and node.args[0].op in (op.identity, op.ones)
        if counts_entries or node.op in (op.det, op.logdet, op.adjugate, op.size):
            return True
    return False


def _get_max_term_count(scopes: Iterable[tuple[Expr, ...]], sizes: Sizes) -> int:
    return max(prod(int(sizes.get(str(index.extent), index.extent)) for index in scope) for scope in scopes)


def get_min_sizes(sides: Sequence[Expr]) -> Sizes:
    """Return the lower bounds that literal subscripts imply: A[4,1] needs four rows."""
    min_sizes: Sizes = {}
    for node in (node for node in walk_all(sides) if node.op is op.entry):
        for size, index in zip(node.args[0].shape, get_subscripts(node), strict=True):
            if index and index.op is op.number and isinstance(size, str):
                min_sizes[size] = max(min_sizes.get(size, MIN_SIZE), int(index.number))
    return min_sizes
