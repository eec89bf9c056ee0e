"""Random exact matrices that satisfy their declared properties exactly."""

import random
from collections.abc import Collection
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat, fmpz_mat

from ..evaluation.arithmetic import ArithmeticBudgetError, Array
from ..evaluation.exact import from_flint, map_entries, to_fraction

_MAX_ORTHOGONAL_SIZE = 60
_MAX_REFLECTION_COUNT = 5


class EntryDistribution(NamedTuple):
    """Uniform integers in [`low`, `high`] times `scale`. Diagonal dominance makes determinants positive."""

    low: int
    high: int
    scale: Fraction | int = 1
    is_diagonally_dominant: bool = False


_HUNDREDTH = Fraction(1, 100)
# Two rational functions that differ are almost never equal at large random integers.
RATIONAL_DISTRIBUTIONS = (
    EntryDistribution(-9, 9),
    EntryDistribution(-(10**6), 10**6),
    EntryDistribution(-1000, 1000),
    EntryDistribution(-1, 1),
)
# Roots, logarithms and absolute values depend on signs and magnitudes.
GENERAL_DISTRIBUTIONS = (
    EntryDistribution(-200, 200, _HUNDREDTH),
    EntryDistribution(1, 99, _HUNDREDTH),
    EntryDistribution(1, 9, is_diagonally_dominant=True),
    EntryDistribution(-9, 9),
    EntryDistribution(-9, -1),
    EntryDistribution(1, 9),
    EntryDistribution(-1, 1),
    EntryDistribution(1, 99, _HUNDREDTH**2),
    EntryDistribution(-999, 999),
    EntryDistribution(100, 999),
    EntryDistribution(-99, 99, _HUNDREDTH / 4),
    EntryDistribution(-999, 999, _HUNDREDTH),
)
SMALL_INTEGER_DISTRIBUTIONS = (
    EntryDistribution(0, 1),
    EntryDistribution(1, 2),
    EntryDistribution(1, 4, is_diagonally_dominant=True),
    EntryDistribution(-1, 1),
    EntryDistribution(-2, 2),
    EntryDistribution(-9, 9),
)


def sample_matrix(
    shape: tuple[int, int], properties: Collection[str], distribution: EntryDistribution, rng: random.Random
) -> Array:
    """An array of integers, or of Fractions."""
    if "orthogonal" in properties:
        return _sample_orthogonal(shape[0], properties, distribution, rng)
    values = _sample_integers(shape, distribution, rng)
    if "diagonal" in properties:
        values = np.diag(values.diagonal())
    if "positive-definite" in properties:
        factor = np.tril(values, -1) + np.diag(np.maximum(abs(values.diagonal()), 1))
        values = factor @ factor.T
    elif "symmetric" in properties:
        values = np.triu(values) + np.triu(values, 1).T
    if distribution.is_diagonally_dominant and shape[0] == shape[1] > 1:
        values = values + distribution.high * shape[0] * np.eye(shape[0], dtype=np.int64)
    return values if distribution.scale == 1 else values.astype(object) * distribution.scale


def estimate_sampling_work(shape: tuple[int, int], properties: Collection[str]) -> float:
    """The work of `sample_matrix`, in the units of `WorkBudget`."""
    entry_count = shape[0] * shape[1]
    if "orthogonal" in properties:
        return 150 + 8 * min(entry_count, _MAX_ORTHOGONAL_SIZE**2)
    return (50 if properties else 15) + entry_count / 4


def is_positive_definite(values: Array) -> bool:
    """For a symmetric matrix, by Sylvester's criterion."""
    leading_blocks = (values[:size, :size] for size in range(1, len(values) + 1))
    return all(fmpq_mat([[str(entry) for entry in row] for row in block]).det() > 0 for block in leading_blocks)


def _sample_integers(shape: tuple[int, int], distribution: EntryDistribution, rng: random.Random) -> Array:
    return np.array(
        rng.choices(range(distribution.low, distribution.high + 1), k=shape[0] * shape[1]), np.int64
    ).reshape(shape)


def _sample_orthogonal(
    size: int, properties: Collection[str], distribution: EntryDistribution, rng: random.Random
) -> Array:
    """Householder reflections with integer normals are rational. A narrow `distribution` uses at most one."""
    signs = np.diag([1 if "positive-definite" in properties else rng.choice((-1, 1)) for _ in range(size)])
    if "diagonal" in properties:
        return signs
    if size > _MAX_ORTHOGONAL_SIZE:
        raise ArithmeticBudgetError
    identity = np.eye(size, dtype=np.int64)
    basis = fmpq_mat(identity[rng.sample(range(size), size)].tolist())
    width = distribution.high - distribution.low
    for _ in range(0 if width <= 2 else 1 if width <= 4 else min(size, _MAX_REFLECTION_COUNT)):
        normal = _sample_integers((size, 1), EntryDistribution(-2, 2) if width <= 4 else EntryDistribution(-4, 4), rng)
        if squared_norm := int((normal * normal).sum()):
            basis = basis * fmpz_mat((squared_norm * identity - 2 * normal @ normal.T).tolist()) / squared_norm
    signed = basis * fmpz_mat(signs.tolist())
    return map_entries(to_fraction, from_flint(signed * basis.transpose() if "symmetric" in properties else signed))
