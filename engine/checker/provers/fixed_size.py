"""Proof at fixed sizes: with an unknown for every entry, both sides are the same rational function."""

from collections.abc import Iterator
from itertools import product
from math import prod

import numpy as np

from ...errors import NablabError
from ...evaluation.arithmetic import Array, InexactError
from ...evaluation.evaluator import Evaluator
from ...evaluation.exact import ExactArithmetic
from ..comparison import evaluate_sides
from ..sizes import Sizes, resolve_shape
from ..trials import Trials
from .rational_functions import RationalFunctionArithmetic

_MAX_UNKNOWN_COUNT = 1000
_PROOF_WORK = 200_000  # In the units of `WorkBudget`.
_EXTRA_PROOF_WORK = 8_000  # For sizes beyond `_REQUIRED_SIZE_COUNT`.
_REQUIRED_SIZE_COUNT = 2


def prove_at_sizes(trials: Trials, candidates: list[Sizes]) -> Iterator[Sizes]:
    """Yield the prefix of `candidates` that is proved, if it has `_REQUIRED_SIZE_COUNT` items or is all of them."""
    budget, required_count = float(_PROOF_WORK), min(_REQUIRED_SIZE_COUNT, len(candidates))
    for count, sizes in enumerate(candidates[: 2 * _REQUIRED_SIZE_COUNT], 1):
        budget = _prove_equation(trials, sizes, budget)
        if budget < 0:
            return
        if count == required_count:
            yield from candidates[:count]
            budget -= _PROOF_WORK - _EXTRA_PROOF_WORK
        elif count > required_count:
            yield sizes


def _prove_equation(trials: Trials, sizes: Sizes, budget: float) -> float:
    """Return the remaining `budget` after a proof at `sizes`, or a negative number if the proof fails."""
    shapes = {symbol: resolve_shape(symbol, sizes) for symbol in trials.symbols}
    entry_count = sum(map(prod, shapes.values()))
    orthogonal = [symbol for symbol in shapes if "orthogonal" in symbol.properties]
    if entry_count > _MAX_UNKNOWN_COUNT or any("symmetric" in symbol.properties for symbol in orthogonal):
        return -1
    # The orthogonal group has two components, one for each sign of the determinant.
    for reflection_flags in product((False, True), repeat=len(orthogonal)):
        field = RationalFunctionArithmetic(entry_count if trials.is_rational else 2 * entry_count + 32, budget)
        field.work_budget = trials.work_budget
        reflections = {
            symbol for symbol, is_reflection in zip(orthogonal, reflection_flags, strict=True) if is_reflection
        }
        # Exact arithmetic rejects floats, so this evaluates only subexpressions without free symbols.
        constant_evaluator = Evaluator(
            ExactArithmetic(budget / 2), {symbol.name: np.zeros(shape) for symbol, shape in shapes.items()}
        )
        try:
            values = {
                symbol.name: build_generic_matrix(symbol.properties, shape, symbol in reflections, field)
                for symbol, shape in shapes.items()
            }
            left, right = evaluate_sides(Evaluator(field, values, sizes, constant_evaluator), trials.left, trials.right)
            if any((first - second).numerator for first, second in zip(left.flat, right.flat, strict=True)):
                return -1
        except InexactError, NablabError:
            return -1
        budget = field.budget
    return budget


def build_generic_matrix(
    properties: frozenset[str], shape: tuple[int, int], is_reflection: bool, field: RationalFunctionArithmetic
) -> Array:
    """A matrix of unknowns that takes every value with `properties`, or comes arbitrarily close to it."""
    matrix = field.create_filled(shape, field.convert_number(0))
    for i, j in np.ndindex(shape):
        if "orthogonal" in properties:
            if i < j:
                matrix[i, j] = field.create_unknown()
                matrix[j, i] = -matrix[i, j]
        elif i == j or "diagonal" not in properties:
            matrix[i, j] = matrix[j, i] if i > j and "symmetric" in properties else field.create_unknown()
    if "orthogonal" in properties:
        identity = field.create_identity(shape[0])
        matrix = (identity - matrix) @ field.inverse(identity + matrix)  # Cayley transform of a skew-symmetric matrix.
        matrix[0] = -matrix[0] if is_reflection else matrix[0]
    return matrix
