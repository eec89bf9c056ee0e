"""Exact arithmetic: object arrays of flint's `fmpq`, within a budget."""

from collections.abc import Callable
from fractions import Fraction
from math import lcm
from typing import cast

import numpy as np
from flint import arb_mat, fmpq, fmpq_mat

from ..algebra.arrays import Entry
from ..algebra.limits import MAX_POWER, create_limit_exceeded_error
from ..algebra.operations import ENTRYWISE_KERNELS
from .arithmetic import (
    Arithmetic,
    ArithmeticBudgetError,
    Array,
    DomainError,
    InexactError,
    Number,
    require_domain,
)

MAX_BIT_LENGTH = 40_000  # Of one numerator or denominator.
DEFAULT_BUDGET = 1_000_000  # Approximate microseconds. Counted rather than timed, so results are deterministic.
_MAX_NUMPY_MULTIPLICATION_COUNT = 64  # Up to this, numpy is faster than converting to flint matrices.


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def map_entries(function: Callable[..., Entry], *operands: Array) -> Array:
    return cast("Array", np.frompyfunc(function, len(operands), 1)(*operands))


def from_flint(matrix: fmpq_mat | arb_mat) -> Array:
    shape = matrix.nrows(), matrix.ncols()
    return np.fromiter(matrix.entries(), object, shape[0] * shape[1]).reshape(shape)


class BudgetedArithmetic(Arithmetic):
    """Raises `ArithmeticBudgetError` once `budget` is exhausted. Create a new one for each set of values."""

    def __init__(self, budget: float = DEFAULT_BUDGET) -> None:
        self.budget = budget

    def charge_cost(self, cost: float) -> None:
        if cost > self.budget:
            raise ArithmeticBudgetError
        self.budget -= cost


class ExactArithmetic(BudgetedArithmetic):
    """Raises `InexactError` for an irrational value and for one that depends on a float."""

    def convert_number(self, value: Number) -> fmpq:
        if isinstance(value, float):
            raise InexactError
        return value if type(value) is fmpq else fmpq(value.numerator, value.denominator)

    def convert_array(self, values: Array) -> Array:
        if values.dtype.kind == "f":
            raise InexactError
        return super().convert_array(values)

    def charge_entries(self, entry_count: int) -> None:
        self.charge_cost(entry_count)

    def check_result(self, values: Array) -> Array:
        bits = _get_max_bit_length(values)
        if bits > MAX_BIT_LENGTH:
            raise ArithmeticBudgetError
        if bits > 64:
            self.charge_cost(values.size * (bits / 256) ** 1.5)
        return values

    def matmul(self, left: Array, right: Array) -> Array:
        multiplication_count = left.size * right.shape[1]
        if multiplication_count <= _MAX_NUMPY_MULTIPLICATION_COUNT:
            return cast("Array", left @ right)
        word_count = 1 + (_estimate_common_bit_length(left) + _estimate_common_bit_length(right)) / 64
        self.charge_cost(left.size + right.size + multiplication_count * word_count**1.3 / 200)
        return from_flint(_to_flint(left) * _to_flint(right))

    def det(self, matrix: Array) -> fmpq:
        self._charge_elimination(matrix, 1 / 20)
        return _to_flint(matrix).det()

    def inverse(self, matrix: Array) -> Array:
        self._charge_elimination(matrix, 1)
        try:
            return from_flint(_to_flint(matrix).inv())
        except ZeroDivisionError:
            raise DomainError("singular") from None

    def adjugate(self, matrix: Array) -> Array:
        det = self.det(matrix)
        return self.inverse(matrix) * det if det else super().adjugate(matrix)

    def divide(self, numerator: Array, denominator: Array) -> Array:
        if not denominator.all():
            raise DomainError("division")
        return cast("Array", numerator / denominator)

    def divide_guarded(self, numerator: Array, denominator: Array) -> Array:
        return map_entries(_divide_guarded, numerator, denominator)

    def power(self, base: Array, exponent: int) -> Array:
        bits = _get_max_bit_length(base) * abs(exponent)
        if bits > MAX_BIT_LENGTH or base.size * (bits / 256) ** 1.5 > self.budget:
            raise ArithmeticBudgetError
        return super().power(base, exponent)

    def real_power(self, base: Array, exponent: Array) -> Array:
        return map_entries(self._compute_real_power, base, exponent)

    def apply_function(self, name: str, values: Array) -> Array:
        if name == "abs":
            return cast("Array", np.abs(values))
        require_domain(name, values)
        if name in ("sqrt", "nonnegative"):
            return map_entries(lambda value: _compute_root(value, 2), values) if name == "sqrt" else values
        point, result = ENTRYWISE_KERNELS[name].rational_point or (None, 0)
        if point is None or any(value != point for value in values.flat):
            raise InexactError
        return self.create_filled(values.shape, self.convert_number(result))

    def _compute_real_power(self, base: fmpq, exponent: fmpq) -> fmpq:
        if exponent.q == 1 and abs(exponent) > MAX_POWER + 1:  # Differentiation decrements it.
            raise create_limit_exceeded_error("power", MAX_POWER)
        if not base and exponent < 0:
            raise DomainError("division")
        if base < 0 and exponent.q != 1:
            raise DomainError("root")
        if not base:
            return base if exponent else fmpq(1)
        if exponent.q > MAX_POWER or base.height_bits() * abs(exponent) > MAX_BIT_LENGTH:
            raise InexactError
        self.charge_cost(float(base.height_bits() * abs(exponent) / 256) ** 1.5)
        return _compute_root(base, int(exponent.q)) ** int(exponent.p)

    def _charge_elimination(self, matrix: Array, cost_factor: float) -> None:
        size = len(matrix)
        bits = size * (_estimate_common_bit_length(matrix) + size.bit_length() / 2)
        if bits > 2 * MAX_BIT_LENGTH:
            raise ArithmeticBudgetError
        self.charge_cost(matrix.size + cost_factor * size**3 * (1 + bits / 64) ** 1.3 / 150)


def _to_flint(values: Array) -> fmpq_mat:
    return fmpq_mat(*values.shape, values.ravel().tolist())


def _get_max_bit_length(values: Array) -> int:
    return int(max(map(fmpq.height_bits, values.flat)))


def _estimate_common_bit_length(values: Array) -> int:
    """Bound the bit length of `values` once each row has a common denominator, as in flint's algorithms."""
    bits, common_denominator = _get_max_bit_length(values), 1
    max_bits = bits * max(values.shape)
    for denominator in {int(value.q) for value in values.flat}:
        common_denominator = lcm(common_denominator, denominator)
        if common_denominator.bit_length() > max_bits:
            break
    return max(bits, common_denominator.bit_length())


def _compute_root(value: fmpq, degree: int) -> fmpq:
    if degree == 1:
        return value
    root = fmpq(value.p.root(degree), value.q.root(degree))
    if root**degree != value:
        raise InexactError
    return root


def _divide_guarded(numerator: fmpq, denominator: fmpq) -> fmpq:
    if numerator and not denominator:
        raise DomainError("corner")
    return numerator / denominator if denominator else numerator
