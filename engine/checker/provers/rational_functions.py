"""Budgeted arithmetic on rational functions of the matrix entries.

A non-rational function yields a new unknown for each distinct argument. An identity in those unknowns holds for any
values of them, so proofs are sound but incomplete.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from ...evaluation.arithmetic import ArithmeticBudgetError, Array, DomainError, Number
from ...evaluation.exact import MAX_BIT_LENGTH, map_entries
from ..budget import InterruptibleArithmetic

_MAX_DETERMINANT_SIZE = 12
_REFLECTABLE_FUNCTIONS = ("exp", "sigmoid", "sin", "cos", "abs")  # f(−x) is a rational function of f(x).


class RationalFunction:
    """`denominator` maps an index into `field.factors` to its exponent. Common factors are never cancelled.

    `bits` estimates the bit length of the coefficients.
    """

    __slots__ = ("bits", "denominator", "field", "numerator")

    def __init__(
        self, field: RationalFunctionArithmetic, numerator: fmpq_mpoly, denominator: dict[int, int], bits: float
    ) -> None:
        self.field, self.numerator, self.denominator, self.bits = field, numerator, denominator, bits

    def __add__(self, other: RationalFunction) -> RationalFunction:
        first, second = self, other
        if first.denominator != second.denominator:
            denominator = {
                index: max(first.denominator.get(index, 0), second.denominator.get(index, 0))
                for index in first.denominator | second.denominator
            }
            first, second = first.with_denominator(denominator), second.with_denominator(denominator)
        bits = max(first.bits, second.bits) + 0.1
        self.field.charge(len(first.numerator) + len(second.numerator), bits)
        return RationalFunction(self.field, first.numerator + second.numerator, first.denominator, bits)

    def __neg__(self) -> RationalFunction:
        self.field.charge(len(self.numerator), self.bits)
        return RationalFunction(self.field, -self.numerator, self.denominator, self.bits)

    def __sub__(self, other: RationalFunction) -> RationalFunction:
        return self + -other

    def __mul__(self, other: RationalFunction) -> RationalFunction:
        denominator = self.denominator or other.denominator
        if self.denominator and other.denominator:
            denominator = {
                index: self.denominator.get(index, 0) + other.denominator.get(index, 0)
                for index in self.denominator | other.denominator
            }
        bits = self.bits + other.bits
        self.field.charge(len(self.numerator) * len(other.numerator), bits)
        return RationalFunction(self.field, self.numerator * other.numerator, denominator, bits)

    def __pow__(self, exponent: int) -> RationalFunction:
        if exponent < 2:
            return self if exponent else self.field.one
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def with_denominator(self, denominator: dict[int, int]) -> RationalFunction:
        """Return the same value over `denominator`, which must be a multiple of the current one."""
        product = RationalFunction(self.field, self.numerator, {}, self.bits)
        for index, power in denominator.items():
            if missing := power - self.denominator.get(index, 0):
                product = product * self.field.factors[index] ** missing
        return RationalFunction(self.field, product.numerator, denominator, product.bits)

    def invert(self) -> RationalFunction:
        if not self.numerator:
            raise DomainError("division")
        field, leading_coefficient = self.field, self.numerator.leading_coefficient()
        numerator = field.convert_number(1 / leading_coefficient).with_denominator(self.denominator)
        denominator = (
            {}
            if self.numerator.is_constant()
            else {field.intern_factor(RationalFunction(field, self.numerator / leading_coefficient, {}, self.bits)): 1}
        )
        return RationalFunction(field, numerator.numerator, denominator, numerator.bits)


class RationalFunctionArithmetic(InterruptibleArithmetic):
    """Has capacity for at least `unknown_count` unknowns."""

    def __init__(self, unknown_count: int, budget: float) -> None:
        super().__init__(budget)
        self._ring = fmpq_mpoly_ctx.get(("x", 8 * (unknown_count // 8 + 1)), "lex")
        self._term_cost = 0.03 + 0.0004 * unknown_count
        self._unknown_count = 0
        self._opaque_calls: dict[str, list[tuple[tuple[RationalFunction, ...], RationalFunction]]] = {}
        self.factors: list[RationalFunction] = []
        self.one = self.convert_number(1)

    def create_unknown(self) -> RationalFunction:
        if self._unknown_count == self._ring.nvars():
            raise ArithmeticBudgetError
        self._unknown_count += 1
        return RationalFunction(self, self._ring.gen(self._unknown_count - 1), {}, 0)

    def charge(self, term_count: int, bits: float) -> None:
        if bits > MAX_BIT_LENGTH:
            raise ArithmeticBudgetError
        self.charge_cost(3 + term_count * (self._term_cost + (bits / 256) ** 1.5))

    def intern_factor(self, monic: RationalFunction) -> int:
        for index, known_factor in enumerate(self.factors):
            self.charge_cost(1)
            if known_factor.numerator == monic.numerator:
                return index
        self.factors.append(monic)
        return len(self.factors) - 1

    def convert_number(self, value: Number | RationalFunction) -> RationalFunction:
        if isinstance(value, RationalFunction):
            return value
        assert not isinstance(value, float), f"value must be exact, got {value}"
        exact = fmpq(value.numerator, value.denominator)
        return RationalFunction(self, self._ring.constant(exact), {}, max(exact.height_bits() - 1, 0))

    def charge_entries(self, entry_count: int) -> None:
        if 3 * entry_count > self.budget:
            raise ArithmeticBudgetError
        self.charge_cost(10)

    def get_pi(self) -> RationalFunction:
        return self._intern_call("pi")

    def divide(self, numerator: Array, denominator: Array) -> Array:
        return np.asarray(numerator * map_entries(RationalFunction.invert, denominator))

    def det(self, matrix: Array) -> RationalFunction:
        all_indices = tuple(range(len(matrix)))
        return self._create_minor_function(matrix)(all_indices, all_indices)

    def adjugate(self, matrix: Array) -> Array:
        compute_minor, size = self._create_minor_function(matrix), len(matrix)
        complements = [tuple(index for index in range(size) if index != omitted) for omitted in range(size)]
        result = np.empty(matrix.shape, object)
        for i, j in np.ndindex(size, size):
            cofactor = compute_minor(complements[j], complements[i])
            result[i, j] = -cofactor if (i + j) % 2 else cofactor
        return result

    def inverse(self, matrix: Array) -> Array:
        # Clearing the denominators first keeps their powers out of the determinant.
        denominator = {
            index: max(entry.denominator.get(index, 0) for entry in matrix.flat) for index in range(len(self.factors))
        }
        denominator = {index: power for index, power in denominator.items() if power}
        cleared = map_entries(
            lambda entry: RationalFunction(
                self, (expanded := entry.with_denominator(denominator)).numerator, {}, expanded.bits
            ),
            matrix,
        )
        adjugate = self.adjugate(cleared)
        det = cleared[:1] @ adjugate[:, :1]
        if not det[0, 0].numerator:
            raise DomainError("singular")
        return self.divide(
            adjugate, det * self.create_filled((1, 1), RationalFunction(self, self.one.numerator, denominator, 0))
        )

    def real_power(self, base: Array, exponent: Array) -> Array:
        return map_entries(lambda *arguments: self._intern_call("power", *arguments), base, exponent)

    def apply_function(self, name: str, values: Array) -> Array:
        return values if name == "nonnegative" else map_entries(lambda value: self._apply_function(name, value), values)

    def _apply_function(self, name: str, value: RationalFunction) -> RationalFunction:
        if name == "tanh":
            half = self._apply_function("sigmoid", value + value)
            return half + half - self.one
        if name not in _REFLECTABLE_FUNCTIONS or not value.numerator or value.numerator.leading_coefficient() > 0:
            return self._intern_call(name, value)
        reflected = self._intern_call(name, -value)
        if name == "exp":
            return reflected.invert()
        return self.one - reflected if name == "sigmoid" else -reflected if name == "sin" else reflected

    def _intern_call(self, name: str, *arguments: RationalFunction) -> RationalFunction:
        known_calls = self._opaque_calls.setdefault(name, [])
        for known_arguments, value in known_calls:
            if not any((first - second).numerator for first, second in zip(known_arguments, arguments, strict=True)):
                return value
        known_calls.append((arguments, self.create_unknown()))
        return known_calls[-1][1]

    def _create_minor_function(self, matrix: Array) -> Callable[[tuple[int, ...], tuple[int, ...]], RationalFunction]:
        """Uses Laplace expansion, which needs no division."""
        if len(matrix) > _MAX_DETERMINANT_SIZE:
            raise ArithmeticBudgetError

        @cache
        def compute_minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> RationalFunction:
            total = self.convert_number(Fraction(not rows))
            for index, column in enumerate(columns):
                if (entry := matrix[rows[0], column]).numerator:
                    term = entry * compute_minor(rows[1:], columns[:index] + columns[index + 1 :])
                    total = total - term if index % 2 else total + term
            return total

        return compute_minor
