"""Diagnoses a false claim. Each diagnosis proposes a repair, and is reported only if that passes random trials."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import combinations, islice, permutations, product
from math import prod

import numpy as np

from ..algebra import operations as op
from ..algebra.expression import Expr, Path, get_subtree, replace_subtree, substitute, walk, walk_all
from ..errors import NablabError
from ..evaluation.adaptive import MatrixValue
from ..messages import Math, Message
from ..printing.typeset import shape_to_math, to_math, to_unicode
from ..simplifier.simplify import Simplifier
from .budget import BudgetExhaustedError, WorkBudget
from .comparison import SamplePoint
from .expansion import expand_terms
from .screening import passes_random_trials
from .sizes import collect_sizes, replace_sizes, resolve_shape
from .trials import Trials
from .verdict import Hint

_MAX_OCCURRENCE_COUNT = 60
_MAX_MISSING_TERM_COUNT = 3
_MAX_NUMERIC_FACTOR = 10
_MAX_PERMUTED_FACTOR_COUNT = 4
_RELATIVE_TOLERANCE = 1e-9  # Floating point only selects candidates; trials verify them.

type Repair = Callable[[], Expr]


def find_hints(failed_trials: Trials, work_budget: WorkBudget) -> tuple[Hint, ...]:
    assert failed_trials.failing_point
    equation = _FailedEquation(
        failed_trials.left,
        failed_trials.right,
        SamplePoint(failed_trials.failing_point.values, failed_trials.failing_point.sizes, work_budget),
        work_budget,
    )
    hints: list[Hint] = []

    def run_diagnoses(*diagnoses: Callable[[_FailedEquation], Iterator[Hint]]) -> None:
        for diagnose in diagnoses:
            with suppress(NablabError):
                hints.extend(islice(diagnose(equation), 1))

    with suppress(BudgetExhaustedError):
        run_diagnoses(_diagnose_transpose, _diagnose_sign, _diagnose_factor, _diagnose_order)
        for diagnose in (
            _diagnose_missing_terms,
            _diagnose_operand_transpose,
            _diagnose_term_sign,
            _diagnose_term_factor,
            _diagnose_missing_identity,
        ):
            if not hints:
                run_diagnoses(diagnose)
        run_diagnoses(_diagnose_symmetric_only)
        if not failed_trials.switches:  # With switches, trials may find a failure at one size and miss it at another.
            run_diagnoses(_diagnose_size_only)
        if not hints:
            run_diagnoses(_diagnose_scalars_only)
    return tuple(hints)


class _FailedEquation:
    def __init__(self, left: Expr, right: Expr, point: SamplePoint, work_budget: WorkBudget) -> None:
        self.left, self.right, self.point, self.work_budget = left, right, point, work_budget
        self.symbols = tuple(dict.fromkeys(left.free_symbols + right.free_symbols))
        self.nodes, self.sizes = walk_all((left, right)), collect_sizes((left, right))
        self._evaluated_nodes: set[Expr] = set()

    def try_repair(self, repair: Repair, other: Expr) -> Expr | None:
        """Return the result of `repair` if it can be built and equals `other`, else None."""
        self.work_budget.charge(50)
        try:
            side = repair()
        except NablabError:
            return None
        shapes_match = side.shape == other.shape or op.ZERO in (side, other)
        values_match = shapes_match and self.point.compare(side, other) in ("equal", "overlap")
        return side if values_match and passes_random_trials(side, other, self.work_budget) else None

    def iter_occurrences(self, *, include_both_sides: bool = False) -> Iterator[tuple[Expr, Path, Expr]]:
        """Yield (side, path, other side) in breadth-first order.

        By default only the right side is searched, or only the left side if the right side alone has a gradient.
        """
        left_has_gradient, right_has_gradient = (
            any(node.op is op.grad for node in walk(side)) for side in (self.left, self.right)
        )
        pairs = [(self.right, self.left), (self.left, self.right)]
        for side, other in pairs if include_both_sides else [pairs[right_has_gradient and not left_has_gradient]]:
            paths: list[Path] = [()]
            for path in islice(paths, _MAX_OCCURRENCE_COUNT):
                yield side, path, other
                node = get_subtree(side, path)
                only_first = node.op in (op.grad, op.diff, op.entry, op.index_sum, op.power)
                paths += [
                    (*path, index) for index in range(0 if node.op is op.defined else only_first or len(node.args))
                ]

    def evaluate(self, expr: Expr) -> MatrixValue | NablabError:
        """`AdaptiveEvaluator` has no `WorkBudget`, so the entries of nodes not yet evaluated are charged here."""
        new_nodes = [node for node in walk(expr) if node not in self._evaluated_nodes]
        self._evaluated_nodes.update(new_nodes)
        self.work_budget.charge(50 + sum(20 + 2 * prod(resolve_shape(node, self.point.sizes)) for node in new_nodes))
        return self.point.adaptive_evaluator.try_evaluate(expr)

    def compute_checksum(self, expr: Expr) -> float:
        """Return a linear combination of all entries of `expr`, or NaN if it has no value."""
        value = self.evaluate(expr)
        if not isinstance(value, MatrixValue):
            return np.nan
        entries = value.select_indices(dict.fromkeys(value.indices, 2)).floats.ravel()
        with np.errstate(all="ignore"):
            return float(entries @ np.sqrt(np.arange(2, entries.size + 2)))

    def compute_difference(self, side: Expr, other: Expr) -> float:
        return self.compute_checksum(other) - self.compute_checksum(side)


def _diagnose_transpose(equation: _FailedEquation) -> Iterator[Hint]:
    if not equation.right.is_scalar and (
        side := equation.try_repair(partial(_simplify_transpose, equation.right), equation.left)
    ):
        yield Hint("transposed", Message("verdict.transposed", wrong=to_math(equation.right), right=to_math(side)))


def _diagnose_sign(equation: _FailedEquation) -> Iterator[Hint]:
    if equation.try_repair(partial(op.neg, equation.right), equation.left):
        yield Hint("sign", Message("verdict.sign"))


def _diagnose_factor(equation: _FailedEquation) -> Iterator[Hint]:
    """The candidate factors are a number, or a multiple of a size or of a scalar subexpression."""
    nodes = [node for node in equation.nodes if node.is_scalar and node.free_symbols and not node.indices]
    nodes = [node for node in nodes if node not in (equation.left, equation.right)]
    size_nodes = [op.size(data=(size, size)) for size in equation.sizes if isinstance(size, str)]
    for scale in (None, *size_nodes, *_iter_determinant_factors(equation), *nodes[:_MAX_OCCURRENCE_COUNT]):
        for key, unscaled, scaled in (
            ("left", equation.right, equation.left),
            ("right", equation.left, equation.right),
        ):
            ratio = _find_simple_ratio(equation, scaled, op.mul(scale, unscaled) if scale else unscaled)
            if ratio is None or (scale is None and abs(ratio) <= 1):
                continue
            if not equation.symbols and unscaled.is_scalar and abs(ratio.numerator) > _MAX_NUMERIC_FACTOR:
                continue  # Any two numbers differ by some factor.
            factor = (
                op.create_scalar(ratio)
                if scale is None
                else scale
                if ratio == 1
                else op.mul(op.create_scalar(ratio), scale)
            )
            if equation.try_repair(partial(op.mul, factor, unscaled), scaled):
                yield Hint("factor", Message(f"verdict.factor-{key}", factor=to_math(factor)))


def _iter_determinant_factors(equation: _FailedEquation) -> Iterator[Expr]:
    """|cA| equals cⁿ|A|, and is commonly mistaken for c|A| or |A|."""
    for node in equation.nodes:
        if node.op is op.det and node.args[0].op is op.mul and (scale := node.args[0].args[0]).is_scalar:
            size = node.args[0].shape[0]
            if isinstance(size, str):
                size_node = op.size(data=(size, size))
                yield from (
                    op.power(scale, exponent) for exponent in (op.add(size_node, op.create_scalar(-1)), size_node)
                )
            else:
                yield from (
                    op.power(scale, op.create_scalar(exponent)) for exponent in (size - 1, size) if exponent > 1
                )


def _diagnose_order(equation: _FailedEquation) -> Iterator[Hint]:
    for side, path, other in equation.iter_occurrences(include_both_sides=True):
        node = get_subtree(side, path)
        other_operands = {each.args for each in walk(other)}  # Prefer an order that occurs in `other`.
        for factors in sorted(
            _get_reorderings(node.args) if node.op is op.mul else (), key=lambda order: order not in other_operands
        ):
            if repaired := equation.try_repair(partial(_replace_node, side, path, op.mul, *factors), other):
                yield Hint(
                    "order", Message("verdict.order", wrong=to_math(node), right=to_math(get_subtree(repaired, path)))
                )


def _diagnose_missing_terms(equation: _FailedEquation) -> Iterator[Hint]:
    for key, incomplete, complete in (
        ("missing", equation.right, equation.left),
        ("extra", equation.left, equation.right),
    ):
        difference = equation.compute_difference(incomplete, complete)
        terms = [(term, equation.compute_checksum(term)) for term in expand_terms(complete)]
        for term_count in range(1, min(_MAX_MISSING_TERM_COUNT, len(terms) - 1) + 1):
            for subset in combinations(terms, term_count):
                if abs(sum(checksum for _, checksum in subset) - difference) <= _RELATIVE_TOLERANCE * abs(difference):
                    missing = op.add.combine_operands([term for term, _ in subset])
                    if equation.try_repair(partial(op.add, incomplete, missing), complete):
                        yield Hint("missing-term", Message(f"verdict.{key}-term", term=to_math(missing)))


def _diagnose_operand_transpose(equation: _FailedEquation) -> Iterator[Hint]:
    for side, path, other in sorted(
        equation.iter_occurrences(), key=lambda occurrence: get_subtree(*occurrence[:2]).op is not op.transpose
    ):
        node = get_subtree(side, path)
        if not path or node.is_scalar or get_subtree(side, path[:-1]).op is op.transpose:
            continue
        if equation.try_repair(partial(_replace_node, side, path, op.transpose_simplified, node), other):
            values = {
                "wrong": to_math(node),
                "right": to_math(op.transpose_simplified(node)),
                "whole": to_math(get_subtree(side, path[:-1])),
            }
            yield Hint("transposed", Message("verdict.transposed-part", **values))


def _diagnose_term_sign(equation: _FailedEquation) -> Iterator[Hint]:
    for side, path, other, term in _iter_summands(equation):
        if equation.try_repair(partial(_replace_node, side, path, op.neg, term), other):
            yield Hint("sign", Message("verdict.sign-term", term=_format_unsigned(term)))


def _diagnose_term_factor(equation: _FailedEquation) -> Iterator[Hint]:
    for side, path, other, term in _iter_summands(equation):
        doubled = _replace_node(side, path, op.add, term, term)
        step = equation.compute_difference(side, doubled)
        factor = _round_ratio(1 + equation.compute_difference(side, other) / step) if step else None
        if factor and equation.try_repair(
            partial(_replace_node, side, path, op.mul, op.create_scalar(factor), term), other
        ):
            yield Hint(
                "factor",
                Message("verdict.factor-term", term=_format_unsigned(term), factor=to_math(op.create_scalar(factor))),
            )


def _diagnose_missing_identity(equation: _FailedEquation) -> Iterator[Hint]:
    """In XᵀX + λ, λ is broadcast to every entry, where λI is usually intended."""
    for side, path, other, term in _iter_summands(equation):
        rows, columns = get_subtree(side, path[:-1]).shape
        is_broadcast = term.is_scalar and rows == columns != 1
        if is_broadcast and equation.try_repair(
            partial(_replace_node, side, path, op.mul, term, op.create_identity(rows)), other
        ):
            yield Hint(
                "factor",
                Message("verdict.factor-term", term=_format_unsigned(term), factor=to_math(op.create_identity(rows))),
            )


def _diagnose_symmetric_only(equation: _FailedEquation) -> Iterator[Hint]:
    """Try the free symbols first, then also treat square matrix literals as free symbols."""
    yield from _find_symmetry_hints(equation.left, equation.right, equation.work_budget)
    literals = [node for node in equation.nodes if node.op is op.defined and not node.free_symbols]
    literals = [node for node in literals if node.args[0].op is op.matrix and _can_be_symmetric(node)]
    if replacements := {node: op.create_symbol(node.name, node.shape, node.properties) for node in literals}:
        yield from _find_symmetry_hints(
            substitute(equation.left, replacements), substitute(equation.right, replacements), equation.work_budget
        )


def _can_be_symmetric(symbol: Expr) -> bool:
    return symbol.shape[0] == symbol.shape[1] != 1 and "symmetric" not in symbol.properties


def _find_symmetry_hints(left: Expr, right: Expr, work_budget: WorkBudget) -> Iterator[Hint]:
    squares = list(filter(_can_be_symmetric, dict.fromkeys(left.free_symbols + right.free_symbols)))
    if squares and passes_random_trials(left, right, work_budget, squares):
        for symbol in list(squares):
            remaining = [other for other in squares if other is not symbol]
            squares = remaining if remaining and passes_random_trials(left, right, work_budget, remaining) else squares
        key = "verdict.symmetric-only" if len(squares) == 1 else "verdict.symmetric-only-several"
        yield Hint("symmetric-only", Message(key, names=tuple(map(to_math, squares))))


def _diagnose_size_only(equation: _FailedEquation) -> Iterator[Hint]:
    size_count = len(equation.sizes)
    rectangular = tuple(
        to_math(symbol) for symbol in equation.symbols if 1 not in symbol.shape and symbol.shape[0] != symbol.shape[1]
    )
    if rectangular and all(_check_at_sizes(equation, (size,) * size_count) for size in (2, 3, 4)):
        yield Hint("size-only", Message("verdict.square-only", names=rectangular))
    candidates: Iterable[tuple[int, ...]] = product((2, 3, 4), repeat=size_count) if size_count == 2 else ()
    for sizes in [(size,) * size_count for size in (3, 2, 4, 5) if size_count] + list(candidates):
        if sides := _check_at_sizes(equation, sizes):
            matrices = [
                symbol
                for symbol in dict.fromkeys(sides[0].free_symbols + sides[1].free_symbols)
                if not symbol.is_scalar
            ]
            shapes = [
                Message("verdict.shaped", name=to_math(symbol), shape=shape_to_math(symbol.shape))
                for symbol in matrices
            ]
            yield Hint("size-only", Message("verdict.size-only", shapes=tuple(shapes) or sizes))


def _diagnose_scalars_only(equation: _FailedEquation) -> Iterator[Hint]:
    if (size_count := len(equation.sizes)) and _check_at_sizes(equation, (1,) * size_count):
        yield Hint("size-only", Message("verdict.numbers-only"))


def _check_at_sizes(equation: _FailedEquation, sizes: tuple[int, ...]) -> tuple[Expr, Expr] | None:
    equation.work_budget.charge(20 * len(equation.nodes))
    replacements = dict(zip(equation.sizes, sizes, strict=True))
    try:
        left, right = replace_sizes(equation.left, replacements), replace_sizes(equation.right, replacements)
    except NablabError:
        return None
    shapes_match = left.shape == right.shape or op.ZERO in (left, right)
    return (left, right) if shapes_match and passes_random_trials(left, right, equation.work_budget) else None


def _iter_summands(equation: _FailedEquation) -> Iterator[tuple[Expr, Path, Expr, Expr]]:
    for side, path, other in equation.iter_occurrences():
        if path and (get_subtree(side, path[:-1]).op is op.add or get_subtree(side, path).op is op.neg):
            yield side, path, other, get_subtree(side, path)


def _simplify_transpose(expr: Expr) -> Expr:
    """Transpose yxᵀ to xyᵀ, unless the unsimplified transpose is shorter."""
    transposed = op.transpose_simplified(expr)
    return min(Simplifier().simplify(transposed), transposed, key=lambda form: len(to_unicode(form)))


def _format_unsigned(term: Expr) -> Math:
    return to_math(term.args[0] if term.op is op.neg else term)


def _replace_node(side: Expr, path: Path, build: Callable[..., Expr], *operands: Expr) -> Expr:
    return replace_subtree(side, path, build(*operands))


def _get_reorderings(factors: tuple[Expr, ...]) -> list[tuple[Expr, ...]]:
    """Return permutations of the non-scalar `factors`, transpositions first."""
    matrix_indices = [index for index, factor in enumerate(factors) if not factor.is_scalar][:_MAX_OCCURRENCE_COUNT]
    index_maps = [{first: second, second: first} for first, second in combinations(matrix_indices, 2)]
    orders = (
        permutations(matrix_indices) if len(matrix_indices) <= _MAX_PERMUTED_FACTOR_COUNT else [matrix_indices[::-1]]
    )
    index_maps += [dict(zip(matrix_indices, order, strict=True)) for order in orders]
    reordered = (
        tuple(factors[index_map.get(index, index)] for index in range(len(factors)))
        for index_map in index_maps[:_MAX_OCCURRENCE_COUNT]
    )
    return [order for order in dict.fromkeys(reordered) if order != factors]


def _find_simple_ratio(equation: _FailedEquation, numerator: Expr, denominator: Expr) -> Fraction | None:
    values = [equation.evaluate(side) for side in (numerator, denominator)]
    first, second = (value.select_indices({}).entries if isinstance(value, MatrixValue) else None for value in values)
    if first is None or second is None or first.shape != second.shape or not second.any():
        return None
    largest_index = np.unravel_index(np.argmax(abs(second)), second.shape)
    if first.dtype == second.dtype == object:
        return first[largest_index] / second[largest_index] or None
    return (
        _round_ratio(equation.compute_checksum(numerator) / divisor)
        if (divisor := equation.compute_checksum(denominator))
        else None
    )


def _round_ratio(ratio: float) -> Fraction | None:
    simple = Fraction(ratio).limit_denominator(1000) if np.isfinite(ratio) else None
    return simple if simple and abs(simple - ratio) <= _RELATIVE_TOLERANCE * abs(ratio) else None
