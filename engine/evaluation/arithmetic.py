"""The interface between operations and a number type, and its floating-point implementation.

A value is a 2-D numpy array, after one leading axis for each free index. Operations add, negate, multiply entrywise,
transpose and index values with numpy; everything else goes through an `Arithmetic`. To add a number type, subclass it,
as `exact.py` and `interval.py` do, and pass an instance to an `Evaluator`.
"""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from typing import cast

import numpy as np
lazy from flint import arb, fmpq

from ..algebra.arrays import Array, DomainError, Entry
from ..algebra.operations import ENTRYWISE_KERNELS
from ..numerals import to_float

__all__ = [
    "Arithmetic",
    "ArithmeticBudgetError",
    "Array",
    "DomainError",
    "FloatArithmetic",
    "InexactError",
    "Number",
    "require_domain",
]

type Number = Fraction | int | float | fmpq | arb


class InexactError(Exception):
    """This arithmetic cannot compute the value, though another may: it is irrational, or needs more precision."""


class ArithmeticBudgetError(InexactError):
    """Computing the value would exceed this arithmetic's budget."""


class Arithmetic(ABC):
    @abstractmethod
    def convert_number(self, value: Number) -> Entry:
        """Convert `value` to an entry. An entry of this arithmetic's own type is returned unchanged."""

    @abstractmethod
    def divide(self, numerator: Array, denominator: Array) -> Array:
        """Divide entrywise, with broadcasting."""

    @abstractmethod
    def det(self, matrix: Array) -> Entry: ...

    @abstractmethod
    def inverse(self, matrix: Array) -> Array: ...

    @abstractmethod
    def apply_function(self, name: str, values: Array) -> Array:
        """Apply the entrywise operation `name`. `nonnegative` returns `values` if none is negative."""

    def enter_context(self) -> AbstractContextManager[object]:
        """Return the context manager that is active during an evaluation."""
        return nullcontext()

    def suspend_context(self) -> AbstractContextManager[object]:
        """Leave `enter_context` within the block, for work in another arithmetic."""
        return nullcontext()

    def charge_entries(self, entry_count: int) -> None:  # noqa: B027
        """Called before each operation with the number of entries it handles. May raise `ArithmeticBudgetError`."""

    def check_result(self, values: Array) -> Array:
        """Called with each result. May raise `ArithmeticBudgetError`."""
        return values

    def convert_array(self, values: Array) -> Array:
        return np.fromiter(map(self.convert_number, values.ravel().tolist()), object, values.size).reshape(values.shape)

    def create_filled(self, shape: tuple[int, ...], entry: Entry) -> Array:
        values = np.empty(shape, object)
        values.fill(entry)
        return values

    def create_identity(self, size: int) -> Array:
        values = self.create_filled((size, size), self.convert_number(0))
        values[np.arange(size), np.arange(size)] = self.create_filled((size,), self.convert_number(1))
        return values

    def get_pi(self) -> Entry:
        raise InexactError

    def matmul(self, left: Array, right: Array) -> Array:
        return cast("Array", left @ right)

    def power(self, base: Array, exponent: int) -> Array:
        """Raise each entry of `base` to the integer `exponent`."""
        if exponent < 0:
            return self.divide(self.create_filled((1, 1), self.convert_number(1)), self.power(base, -exponent))
        return cast("Array", base**exponent)

    def real_power(self, base: Array, exponent: Array) -> Array:
        raise InexactError

    def divide_guarded(self, numerator: Array, denominator: Array) -> Array:
        """Divide with 0/0 = 0: a nondifferentiable point of abs or norm is harmless if the upstream gradient is 0."""
        return self.divide(numerator, denominator)

    def norm(self, matrix: Array) -> Array:
        return self.apply_function("sqrt", (matrix * matrix).sum(keepdims=True))

    def logdet(self, matrix: Array) -> Array:
        return self.apply_function("log", self.create_filled((1, 1), self.det(matrix)))

    def adjugate(self, matrix: Array) -> Array:
        """Use the Faddeev–LeVerrier recurrence, which divides only by integers."""
        size = len(matrix)
        result = identity = self.create_identity(size)
        for step in range(1, size):
            self.charge_entries(matrix.size)
            product = self.matmul(matrix, result)
            mean = self.create_filled((1, 1), product.trace() * self.convert_number(Fraction(1, step)))
            result = self.check_result(identity * mean - product)
        return result


def require_domain(name: str, values: Array) -> None:
    """Raise `DomainError` if `values` leave the domain of the function `name`. Comparisons must be decidable."""
    domain = ENTRYWISE_KERNELS[name].domain
    if domain == "positive" and (values <= 0).any():
        raise DomainError("logarithm")
    if domain == "nonnegative" and (values < 0).any():
        raise DomainError("root")


class FloatArithmetic(Arithmetic):
    """float64 arithmetic. Overflow gives infinities without a warning."""

    _MAX_CONDITION_NUMBER = 1e15

    def convert_number(self, value: Number) -> float:
        return to_float(value)

    def enter_context(self) -> AbstractContextManager[object]:
        return np.errstate(all="ignore")

    def convert_array(self, values: Array) -> Array:
        if values.dtype != object:
            return values.astype(float, copy=False)
        return np.fromiter(map(to_float, values.flat), float, values.size).reshape(values.shape)

    def create_filled(self, shape: tuple[int, ...], entry: Entry) -> Array:
        values = np.empty(shape)
        values.fill(entry)
        return values

    def get_pi(self) -> float:
        return np.pi

    def divide(self, numerator: Array, denominator: Array) -> Array:
        if not denominator.all():
            raise DomainError("division")
        return cast("Array", numerator / denominator)

    def divide_guarded(self, numerator: Array, denominator: Array) -> Array:
        if ((denominator == 0) & (numerator != 0)).any():
            raise DomainError("corner")
        return cast("Array", numerator / np.where(denominator == 0, 1, denominator))

    def real_power(self, base: Array, exponent: Array) -> Array:
        if ((base == 0) & (exponent < 0)).any():
            raise DomainError("division")
        if ((base < 0) & (exponent % 1 != 0)).any():
            raise DomainError("root")
        return cast("Array", base**exponent)

    def det(self, matrix: Array) -> float:
        return float(np.linalg.det(matrix))

    def logdet(self, matrix: Array) -> Array:
        sign, logarithm = np.linalg.slogdet(matrix)
        if sign <= 0:
            raise DomainError("logarithm")
        return self.create_filled((1, 1), logarithm)

    def inverse(self, matrix: Array) -> Array:
        try:
            inverse = np.linalg.inv(matrix)
        except np.linalg.LinAlgError:
            raise DomainError("singular") from None
        # Unlike the usual condition number, this one is invariant under scaling of rows and columns.
        if np.abs(matrix * inverse.T).sum() > self._MAX_CONDITION_NUMBER:
            raise DomainError("singular")
        return inverse

    def adjugate(self, matrix: Array) -> Array:
        if not np.isfinite(matrix).all():
            return cast("Array", matrix * np.nan)
        try:
            return self.det(matrix) * self.inverse(matrix)
        except DomainError:
            left, singular_values, right = np.linalg.svd(matrix)
            partial_products = np.where(np.eye(len(singular_values), dtype=bool), 1, singular_values).prod(axis=1)
            return cast("Array", np.sign(np.linalg.det(left @ right)) * (right.T * partial_products) @ left.T)

    def norm(self, matrix: Array) -> Array:
        length = np.linalg.norm(matrix)
        if not 1e-140 < length < 1e140 and (largest := np.abs(matrix).max()):
            length = largest * np.linalg.norm(matrix / largest)  # Avoids overflow and underflow in the squares.
        return self.create_filled((1, 1), length)

    def apply_function(self, name: str, values: Array) -> Array:
        require_domain(name, values)
        return ENTRYWISE_KERNELS[name].floating(values)
