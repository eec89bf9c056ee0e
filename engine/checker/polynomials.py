"""Exact answers about the signs of a switch that is a rational function."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from math import prod

import numpy as np
from flint import arb, fmpq_mpoly, fmpq_poly

from ..algebra.expression import Expr
from ..errors import NablabError
from ..evaluation.arithmetic import Array, InexactError
from ..evaluation.evaluator import Evaluator
from ..evaluation.interval import IntervalArithmetic
from .budget import WorkBudget
from .provers.fixed_size import build_generic_matrix
from .provers.rational_functions import RationalFunction, RationalFunctionArithmetic
from .sizes import Sizes, resolve_shape

_MAX_WORK = 20_000
_MAX_DEGREE = 40
_MAX_TERM_COUNT = 200
_MAX_UNKNOWN_COUNT = 100
_MAX_ENTRY_COUNT = 36
_EXTRA_UNKNOWN_COUNT = 32  # For the values of functions that are not rational.


def find_cell_offsets(
    exprs: Sequence[Expr], origin: Mapping[str, Array], direction: Mapping[str, Array], sizes: Sizes, budget: WorkBudget
) -> list[Fraction]:
    """On the line `origin` + s `direction`, one s in each interval between the zeros and poles of `exprs`.

    An entry that is not a rational function of s, or whose degree exceeds `_MAX_DEGREE`, is left out.
    """
    field = RationalFunctionArithmetic(_EXTRA_UNKNOWN_COUNT, _MAX_WORK)
    field.work_budget = budget
    factors: list[fmpq_poly] = []
    try:
        offset = field.create_filled((1, 1), field.create_unknown())
        values = dict(origin) | {
            name: field.convert_array(origin[name]) + field.convert_array(step) * offset
            for name, step in direction.items()
        }
    except InexactError:
        return []
    evaluator = Evaluator(field, values, sizes)
    for expr in exprs:
        try:
            entries = evaluator.evaluate(expr).ravel()[:_MAX_ENTRY_COUNT]
        except InexactError, NablabError:
            continue
        for polynomial in (each for entry in entries for each, _ in _get_polynomials(entry)):
            if 0 < polynomial.degrees()[0] == sum(polynomial.degrees()) <= _MAX_DEGREE:
                factors.append(_to_univariate(polynomial))
    product = fmpq_poly([1])
    for factor in factors:
        if product.degree() + factor.degree() <= 2 * _MAX_DEGREE:
            product *= factor // product.gcd(factor)
    roots = _isolate_real_roots(product, budget)
    if not roots:
        return []
    interior_offsets = [_find_simple_fraction(lower[1], upper[0]) for lower, upper in pairwise(roots)]
    return [*interior_offsets, Fraction(int(roots[0][0]) - 2), Fraction(int(roots[-1][1]) + 2)]


def find_constant_sign_entries(expr: Expr, sizes: Sizes, budget: WorkBudget) -> list[bool]:
    """For each entry of `expr` at `sizes`, whether its factors show that it never changes sign. Empty if too large."""
    shapes = {name: resolve_shape(name, sizes) for name in expr.free_symbols}
    unknown_count = sum(map(prod, shapes.values()))
    if unknown_count > _MAX_UNKNOWN_COUNT:
        return []
    field = RationalFunctionArithmetic(unknown_count + _EXTRA_UNKNOWN_COUNT, _MAX_WORK)
    field.work_budget = budget
    try:
        # Without the property, the unknowns cover the orthogonal matrices of both signs of the determinant.
        values = {
            name.name: build_generic_matrix(name.properties - {"orthogonal"}, shape, False, field)
            for name, shape in shapes.items()
        }
        entries = Evaluator(field, values, sizes).evaluate(expr)
    except InexactError, NablabError:
        return []
    return [
        all(exponent % 2 == 0 or _has_constant_sign(each, budget) for each, exponent in _get_polynomials(entry))
        for entry in entries.flat
    ]


def to_exact_fraction(number: arb) -> Fraction:
    """The midpoint of `number`."""
    mantissa, exponent = number.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def _get_polynomials(ratio: RationalFunction) -> Iterator[tuple[fmpq_mpoly, int]]:
    """The numerator and the factors of the denominator, with their exponents."""
    yield ratio.numerator, 1
    yield from ((ratio.field.factors[index].numerator, exponent) for index, exponent in ratio.denominator.items())


def _has_constant_sign(polynomial: fmpq_mpoly, budget: WorkBudget) -> bool:
    if polynomial.is_constant() or _is_sum_of_squares(polynomial):
        return True
    if len(polynomial) > _MAX_TERM_COUNT or polynomial.total_degree() > _MAX_DEGREE:
        return False
    budget.charge(100 + len(polynomial) * int(polynomial.total_degree()))
    return all(
        exponent % 2 == 0
        or _is_sum_of_squares(factor)
        or _is_semidefinite_quadratic(factor, budget)
        or (np.count_nonzero(factor.degrees()) == 1 and not _isolate_real_roots(_to_univariate(factor), budget))
        for factor, exponent in polynomial.factor()[1]
    )


def _is_sum_of_squares(polynomial: fmpq_mpoly) -> bool:
    """Whether all terms are squares with coefficients of one sign."""
    is_even = all(exponent % 2 == 0 for monomial in polynomial.monoms() for exponent in monomial)
    return is_even and len({coefficient > 0 for coefficient in polynomial.coeffs()}) == 1


def _is_semidefinite_quadratic(polynomial: fmpq_mpoly, budget: WorkBudget) -> bool:
    """Completes the square in one unknown after another."""
    if polynomial.total_degree() != 2:
        return False
    signs = set()
    while not polynomial.is_constant():
        budget.charge(20 + len(polynomial))
        index = next(index for index, degree in enumerate(polynomial.degrees()) if degree > 0)
        slope = polynomial.derivative(index)
        curvature = slope.derivative(index)
        if not curvature:
            return False
        signs.add(curvature.leading_coefficient() > 0)
        polynomial -= slope * slope / (2 * curvature.leading_coefficient())
    return len(signs | {coefficient > 0 for coefficient in polynomial.coeffs()}) == 1


def _to_univariate(polynomial: fmpq_mpoly) -> fmpq_poly:
    coefficients = {int(sum(monomial)): coefficient for monomial, coefficient in polynomial.terms()}
    return fmpq_poly([coefficients.get(degree, 0) for degree in range(max(coefficients) + 1)])


def _isolate_real_roots(polynomial: fmpq_poly, budget: WorkBudget) -> list[tuple[Fraction, Fraction]]:
    """Disjoint intervals in ascending order, each of which contains one real root."""
    bits = polynomial.numer().height_bits()
    budget.charge(100 + 20 * polynomial.degree() ** 2 * (1 + bits / 64) ** 1.5)
    with IntervalArithmetic(128).enter_context():
        roots = [root.real for root, _ in polynomial.numer().complex_roots() if root.imag.is_zero()]
        balls = [(to_exact_fraction(root), to_exact_fraction(root.rad())) for root in roots]
    return sorted((midpoint - radius, midpoint + radius) for midpoint, radius in balls)


def _find_simple_fraction(low: Fraction, high: Fraction) -> Fraction:
    """A short decimal fraction near the middle of the interval."""
    middle, denominator = (low + high) / 2, 1
    while denominator * (high - low) < 4 and high > low:
        denominator *= 10
    return Fraction(round(middle * denominator), denominator)
