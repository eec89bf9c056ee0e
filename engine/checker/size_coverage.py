"""Trials beyond the default small sizes: on both sides of each fixed size, and above the degree of the claim."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from ..algebra import operations as op
from ..algebra.expression import Expr, walk_all
from ..algebra.shapes import get_integer_exponent
from ..messages import Math, Message
from ..printing.typeset import name_to_math
from .sizes import MIN_SIZE, Sizes, collect_sizes, get_min_sizes, get_size_variables, is_cheap
from .switches import is_real_power
from .trials import Trials

_LARGE_SIZE = 9
_MAX_LOW_DEGREE = 7  # Up to this degree, the trial at a large size is optional.
_MAX_COMBINATION_COUNT = 81
_MAX_NUMBER = 1_000
# The operations, besides the entrywise functions, whose value or domain does not depend on a rank.
_RANK_INDEPENDENT = frozenset(
    (
        *(op.defined, op.const, op.matrix, op.add, op.neg, op.mul, op.divide, op.transpose, op.trace, op.norm),
        *(op.hadamard, op.entry_divide, op.entry_power, op.total, op.diag, op.entry, op.index_sum, op.unit),
        *(op.grad, op.diff),
    )
)


class SizePlan(NamedTuple):
    """A claim is true only if each of the `required` sizes was tried. The `optional` ones are cheap."""

    required: list[Sizes]
    optional: list[Sizes]


def plan_sizes(sides: Sequence[Expr]) -> SizePlan:
    min_sizes = dict.fromkeys(get_size_variables(sides), MIN_SIZE) | get_min_sizes(sides)
    if not min_sizes:
        return SizePlan([], [])
    nodes = walk_all(sides)
    rank_arguments = [node.args[0] for node in nodes if _depends_on_rank(node)]
    numbers = {int(node.number) for node in nodes if node.op is op.number and node.number <= _MAX_NUMBER}
    required = list(_iter_rank_boundary_sizes(rank_arguments, min_sizes))

    # A polynomial identity of degree d that holds at size d holds at every size. The number of nodes caps d, since a
    # high power alone gives no new identity. A size that the claim writes as a number may be a special case.
    degree = min(_estimate_degree(nodes), len(nodes))
    large_size = max(_LARGE_SIZE, degree + 1)
    while not numbers.isdisjoint(range(large_size, large_size + 3)):
        large_size += 1
    large = list(_iter_offset_sizes(min_sizes, large_size))[: 3 if rank_arguments else 1]
    if degree > _MAX_LOW_DEGREE and not any(node.indices for node in nodes):
        required += large
    lowered = (next(_iter_offset_sizes(min_sizes, size)) for size in range(large_size, MIN_SIZE, -1))
    optional = [*large, next((sizes for sizes in lowered if is_cheap(nodes, sizes)), large[0])]

    thresholds = {size for size in collect_sizes(sides) if isinstance(size, int)} | set(get_min_sizes(sides).values())
    if any(node.op in (op.size, op.absolute, op.sqrt, op.log) or is_real_power(node) for node in nodes):
        thresholds |= numbers
    for threshold, difference in product(sorted(thresholds), (1, -1, 0)):
        optional.append(_assign_all(min_sizes, threshold + difference))
    for threshold, variable in product(sorted(thresholds), min_sizes):
        optional.append(min_sizes | {variable: max(min_sizes[variable], threshold + 1)})
    required = _deduplicate(required)
    return SizePlan(
        required,
        [candidate for candidate in _deduplicate(optional) if candidate not in required and is_cheap(nodes, candidate)],
    )


def find_forced_equality(trials: Trials, defined_sizes: list[Sizes]) -> Message | None:
    """Two sizes that are equal wherever the claim has a value, if any. Adds the sizes that it finds to `defined`."""
    if not defined_sizes:
        return None
    sides = (trials.left, trials.right)
    min_sizes = dict.fromkeys(defined_sizes[0], MIN_SIZE) | get_min_sizes(sides)
    tried, origins = list(defined_sizes), [defined_sizes[0]]
    while equalities := list(_find_equalities(defined_sizes)):
        neighbours = [
            sizes | dict.fromkeys(changed, sizes[variable] + difference)
            for variable in dict.fromkeys(size for equality in equalities for size in equality if isinstance(size, str))
            for sizes in origins
            for changed in ([variable], [other for other in sizes if sizes[other] == sizes[variable]])
            for difference in (1, -1)
        ]
        untried = (
            candidate
            for candidate in neighbours
            if candidate not in tried
            and all(candidate[size_variable] >= min_sizes[size_variable] for size_variable in candidate)
        )
        if (sizes := next(untried, None)) is None:
            return Message("verdict.equal-sizes-only", sizes=tuple(map(_format_equality, equalities)))
        tried.append(sizes)
        defined_sizes += trials.sweep_sizes([sizes], 1)
        if trials.failing_point:
            break
        if list(_find_equalities(defined_sizes)) != equalities:
            origins.append(sizes)
    return None


def format_sizes(sizes: Sizes) -> tuple[Math, ...]:
    return tuple(map(_format_equality, sorted(sizes.items())))


def _format_equality(equality: tuple[str, str | int]) -> Math:
    sides = [name_to_math(size) if isinstance(size, str) else Math(str(size), str(size)) for size in equality]
    return Math(*(" = ".join(form) for form in zip(*sides, strict=True)))


def _find_equalities(defined_sizes: list[Sizes]) -> Iterator[tuple[str, str | int]]:
    for variable, size in defined_sizes[0].items():
        if all(sizes[variable] == size for sizes in defined_sizes):
            yield variable, size
    for first, second in combinations(defined_sizes[0], 2):
        if all(sizes[first] == sizes[second] for sizes in defined_sizes):
            yield first, second


def _depends_on_rank(node: Expr) -> bool:
    if node.op is op.power:
        return not node.is_scalar and (get_integer_exponent(node.args[1]) or 0) < 0
    return bool(node.args) and not node.op.is_entrywise and node.op not in _RANK_INDEPENDENT


def _iter_rank_boundary_sizes(arguments: Sequence[Expr], min_sizes: Sizes) -> Iterator[Sizes]:
    """A rank is a minimum of sizes, so it changes its formula where a size variable passes a fixed size."""
    thresholds: dict[str, set[int]] = {}
    for argument in arguments:
        variables = get_size_variables([argument])
        fixed = {size for size in collect_sizes([argument]) if isinstance(size, int)}
        if len(variables) > 1:
            fixed |= {min_sizes[variable] for variable in variables} - {MIN_SIZE}
        for variable in variables if fixed else ():
            thresholds.setdefault(variable, set()).update(fixed)
    related = {variable: min_sizes[variable] for variable in thresholds}
    for threshold in sorted(set().union(*thresholds.values())):
        yield from (min_sizes | sizes for sizes in _iter_offset_sizes(related, threshold + 1))
        yield from (min_sizes | _assign_all(related, size) for size in (threshold, threshold - 1))
    choices = [
        sorted({max(minimum, size) for fixed in thresholds[variable] for size in (MIN_SIZE, fixed, fixed + 1)})
        for variable, minimum in related.items()
    ]
    if related and prod(map(len, choices)) <= _MAX_COMBINATION_COUNT:
        yield from (min_sizes | dict(zip(related, sizes, strict=True)) for sizes in product(*choices))
    else:  # Each variable alone takes its choices, with the others above all their fixed sizes.
        largest = min_sizes | {variable: sizes[-1] for variable, sizes in zip(related, choices, strict=True)}
        for variable, sizes in zip(related, choices, strict=True):
            yield from (largest | {variable: size} for size in sizes)


def _iter_offset_sizes(min_sizes: Sizes, start: int) -> Iterator[Sizes]:
    """Sizes from `start` upwards: descending, ascending and equal."""
    offsets = [index % 3 for index in range(len(min_sizes))]
    for order in (offsets[::-1], offsets):
        yield {
            size_variable: max(minimum, start + offset)
            for (size_variable, minimum), offset in zip(min_sizes.items(), order, strict=True)
        }
    yield _assign_all(min_sizes, start)


def _assign_all(min_sizes: Sizes, size: int) -> Sizes:
    return {variable: max(minimum, size) for variable, minimum in min_sizes.items()}


def _estimate_degree(nodes: Sequence[Expr]) -> int:
    """The highest degree of any node. The value of a function that is not rational counts as a new symbol."""
    degrees: dict[Expr, int] = {}
    for node in nodes:
        operands = [degrees[arg] for arg in node.args]
        if node.op in (op.mul, op.hadamard, op.divide, op.entry_divide):
            degree = sum(operands)
        elif node.op in (op.power, op.entry_power):
            degree = operands[0] * abs(get_integer_exponent(node.args[1]) or 1)
        elif node.op.is_entrywise or not operands:
            degree = int(node.op is not op.number)
        else:
            degree = max(operands)
        degrees[node] = min(degree, len(nodes))
    return max(degrees.values())


def _deduplicate(candidates: Sequence[Sizes]) -> list[Sizes]:
    return list({tuple(sorted(sizes.items())): sizes for sizes in candidates}.values())
