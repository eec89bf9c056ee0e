"""Interval arithmetic: object arrays of flint's `arb`, each a ball that encloses the true value.

A ball that overlaps a domain boundary, such as a divisor that may be 0, raises `InexactError`: retry with more bits.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from functools import partial

from flint import arb, arb_mat, ctx, fmpq

from ..algebra.operations import ENTRYWISE_KERNELS, EntrywiseKernels
from .arithmetic import Array, DomainError, InexactError, Number
from .exact import DEFAULT_BUDGET, BudgetedArithmetic, from_flint, map_entries

_PRECISION_LOCK = threading.Lock()


class _ThreadPrecision(threading.local):
    """flint's precision is one setting for the whole process, so a thread holds `_PRECISION_LOCK` while it uses it."""

    bits: int | None = None  # None while this thread does not hold the lock.
    _outer_bits = 0

    @contextmanager
    def override_bits(self, bits: int | None) -> Iterator[None]:
        """Compute at `bits` within the block, or release the lock within it if `bits` is None. Blocks may nest."""
        previous_bits = self.bits
        self._set_bits(bits)
        try:
            yield
        finally:
            self._set_bits(previous_bits)

    def _set_bits(self, bits: int | None) -> None:
        if bits is not None:
            if self.bits is None:
                _PRECISION_LOCK.acquire()
                self._outer_bits = ctx.prec
            self.bits = ctx.prec = bits
        elif self.bits is not None:
            self.bits, ctx.prec = None, self._outer_bits
            _PRECISION_LOCK.release()


_THREAD_PRECISION = _ThreadPrecision()


class IntervalArithmetic(BudgetedArithmetic):
    def __init__(self, bits: int = 128, budget: float = DEFAULT_BUDGET) -> None:
        super().__init__(budget)
        self.bits = bits
        self._multiplication_cost = (bits / 128) ** 0.5 + (bits / 1024) ** 1.6

    def enter_context(self) -> AbstractContextManager[object]:
        return _THREAD_PRECISION.override_bits(self.bits)

    def suspend_context(self) -> AbstractContextManager[object]:
        return _THREAD_PRECISION.override_bits(None)

    def convert_number(self, value: Number) -> arb:
        return arb(fmpq(value.numerator, value.denominator) if isinstance(value, Fraction) else value)

    def charge_entries(self, entry_count: int) -> None:
        self._charge_unlocked(entry_count * self._multiplication_cost)

    def get_pi(self) -> arb:
        return arb.pi()

    def matmul(self, left: Array, right: Array) -> Array:
        self._charge_unlocked(left.size + right.size + left.size * right.shape[1] * self._multiplication_cost / 25)
        return from_flint(_to_flint(left) * _to_flint(right))

    def det(self, matrix: Array) -> arb:
        self._charge_unlocked(len(matrix) ** 3 * self._multiplication_cost / 8)
        return _to_flint(matrix).det()

    def inverse(self, matrix: Array) -> Array:
        self._charge_unlocked(len(matrix) ** 3 * self._multiplication_cost / 4)
        try:
            return from_flint(_to_flint(matrix).inv())
        except ZeroDivisionError:
            raise (DomainError("singular") if self.det(matrix).is_zero() else InexactError()) from None

    def adjugate(self, matrix: Array) -> Array:
        det = self.det(matrix)
        return super().adjugate(matrix) if det.contains(0) else self.inverse(matrix) * det

    def divide(self, numerator: Array, denominator: Array) -> Array:
        return map_entries(_divide_balls, numerator, denominator)

    def divide_guarded(self, numerator: Array, denominator: Array) -> Array:
        return map_entries(_divide_guarded, numerator, denominator)

    def power(self, base: Array, exponent: int) -> Array:
        return map_entries(lambda value: _compute_integer_power(value, exponent), base)

    def real_power(self, base: Array, exponent: Array) -> Array:
        self._charge_unlocked(10 * self._multiplication_cost * max(base.size, exponent.size))
        return map_entries(_compute_real_power, base, exponent)

    def norm(self, matrix: Array) -> Array:
        return self.create_filled((1, 1), (matrix * matrix).sum().nonnegative_part().sqrt())

    def apply_function(self, name: str, values: Array) -> Array:
        self._charge_unlocked(5 * self._multiplication_cost * values.size)
        return map_entries(partial(_apply_kernel, ENTRYWISE_KERNELS[name]), values)

    def _charge_unlocked(self, cost: float) -> None:
        """Release the precision lock between operations, and while an overriding `charge_cost` blocks."""
        with self.suspend_context():
            self.charge_cost(cost)


def _to_flint(values: Array) -> arb_mat:
    return arb_mat(*values.shape, values.ravel().tolist())


def _divide_balls(numerator: arb, denominator: arb) -> arb:
    if denominator.contains(0):
        raise DomainError("division") if denominator.is_zero() else InexactError()
    return numerator / denominator


def _divide_guarded(numerator: arb, denominator: arb) -> arb:
    if not denominator.is_zero():
        return _divide_balls(numerator, denominator)
    if numerator.is_zero():
        return numerator
    raise InexactError() if numerator.contains(0) else DomainError("corner")


def _compute_integer_power(base: arb, exponent: int) -> arb:
    if exponent < 0:
        return _divide_balls(arb(1), _compute_integer_power(base, -exponent))
    if exponent and base.contains(0) and not base.is_zero():
        return arb(0, base.abs_upper() ** exponent)  # flint returns NaN for a ball that contains 0.
    return base**exponent


def _compute_real_power(base: arb, exponent: arb) -> arb:
    if exponent.is_integer() and abs(exponent) < 2**60:
        return _compute_integer_power(base, int(exponent.unique_fmpz()))
    if base > 0:
        return base**exponent
    if base.is_zero() and exponent > 0:
        return base
    if base.is_zero() and exponent < 0:
        raise DomainError("division")
    raise DomainError("root") if base < 0 and not exponent.contains_integer() else InexactError()


def _apply_kernel(kernels: EntrywiseKernels, ball: arb) -> arb:
    if kernels.domain == "positive" and not ball > 0:
        raise DomainError("logarithm") if ball <= 0 else InexactError()
    if kernels.domain == "nonnegative" and not ball >= 0:
        raise DomainError("root") if ball < 0 else InexactError()
    return kernels.interval(ball)
