"""The normal equations in rational arithmetic, on the decimal values of the cells. Nothing is rounded."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from math import lcm

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from ...numerals import Number
from ..basis import Basis, choose_basis
from ..design import DesignSpec
from ..fit import CostValue, Fit, Matrix, Vector
from ..float_conversion import (
    FloatArray,
    IndexArray,
    compute_sqrt,
    compute_sqrt_of_ratio,
    count_decimal_places,
    divide_to_float,
    to_floats,
)
from ..samples import Sample, SampleBatch, Samples, UneditedRows

MAX_CELL_COUNT = 60_000  # Of [X y].
MAX_BIT_COUNT = 100_000_000  # Of [X y] as integers.
# Work is columns⁴ × the bit length of an entry of XᵀX, which models the time of an exact inverse.
WORK_PER_SECOND = 1_000_000_000
WORK_PER_FRAME = 30_000_000


def is_too_large(row_count: int, spec: DesignSpec, work_budget: int) -> bool:
    """Whether the shape alone rules out an exact fit."""
    return row_count * (spec.parameter_count + 1) > MAX_CELL_COUNT or spec.parameter_count**4 * 32 > work_budget


def fit_exactly(samples: Samples, work_budget: int) -> ExactFit | None:
    """Return None if the fit exceeds `work_budget`, or if a column was rounded on import."""
    spec = samples.spec
    if is_too_large(samples.count, spec, work_budget) or not samples.table.source.rounded_columns.isdisjoint(
        spec.columns
    ):
        return None
    products = _compute_unedited_products(samples.unedited_rows, work_budget)
    if products is None:
        return None
    for sample in samples.edited_rows.values():
        products = products + _compute_sample_products(sample, spec)
    if spec.parameter_count**4 * max(entry.height_bits() for entry in products.entries()) > work_budget:
        return None
    return ExactFit(samples, products)


class ExactFit(Fit):
    """`products` is [X y]ᵀW[X y]."""

    is_exact = True

    def __init__(self, samples: Samples, products: fmpq_mat) -> None:
        self.samples, self._products, size = samples, products, samples.spec.parameter_count
        echelon, rank = _get_submatrix(products, range(size), range(size + 1)).rref()
        self.independent_columns = tuple(next(j for j in range(size) if echelon[i, j]) for i in range(rank))
        solution = _get_submatrix(echelon, range(rank), [size])
        if rank < size:
            solution = solve_least_norm(_get_submatrix(echelon, range(rank), range(size)), solution)
        self.theta: tuple[Fraction, ...] = tuple(map(to_fraction, solution.entries()))
        self._residual_sum = products[size, size] - sum(products[i, size] * solution[i, 0] for i in range(size))

    @cached_property
    def gram(self) -> Matrix:
        return tuple(tuple(map(to_fraction, row[:-1])) for row in self._products.tolist()[:-1])

    @cached_property
    def moments(self) -> Vector:
        return tuple(map(to_fraction, self._products.tolist()[-1][:-1]))

    @property
    def y_sum_of_squares(self) -> Fraction:
        return to_fraction(self._products[self.spec.parameter_count, self.spec.parameter_count])

    @cached_property
    def residual_sum_of_squares(self) -> Fraction:
        return to_fraction(self._residual_sum)

    @property
    def residual_norm(self) -> float:
        return compute_sqrt(self.residual_sum_of_squares)

    @cached_property
    def r_squared(self) -> Fraction | None:
        products, last = self._products, self.spec.parameter_count
        total = products[last, last]
        if self.spec.intercept and total:
            total -= products[0, last] ** 2 / products[0, 0]
        return to_fraction(1 - self._residual_sum / total) if total else None

    @cached_property
    def augmented_r_factor(self) -> FloatArray:
        size = self.spec.parameter_count
        factor = np.zeros((self.rank + 1, size + 1))
        factor[-1, -1] = self.residual_norm
        if not self.rank:
            return factor
        # Fraction-free elimination is Cholesky without square roots. Independent columns go first to avoid pivoting.
        order = [
            *self.independent_columns,
            *(column for column in range(size + 1) if column not in self.independent_columns),
        ]
        integers, denominator = _get_submatrix(self._products, self.independent_columns, order).numer_denom()
        previous_pivot = 1
        for i, row in enumerate(integers.fflu()[3].tolist()):
            divisor = int(row[i] * previous_pivot * denominator)
            for column, entry in zip(order[i:], row[i:], strict=True):
                length = compute_sqrt_of_ratio(int(entry * entry), divisor)
                factor[i, column] = -length if entry < 0 else length
            previous_pivot = row[i]
        return factor

    @cached_property
    def basis(self) -> Basis:
        samples = self.samples
        if samples.unedited_rows.count > 4 * len(samples.edited_rows):
            return _choose_unedited_basis(samples.unedited_rows)
        return choose_basis(self.spec, samples.get_batch(samples.subsample_rows(128)).features)

    def compute_cost(self, theta: Sequence[Number]) -> CostValue:
        if any(isinstance(value, float) for value in theta):
            return self._compute_float_cost(theta)
        extended = to_matrix([[*theta, -1]]).transpose()
        product = self._products * extended
        value = (extended.transpose() * product)[0, 0] / 2
        return CostValue(to_fraction(value), tuple(map(to_fraction, product.entries()[:-1])))

    def compute_hat_matrix(self, rows: IndexArray, *, rounded: bool = False) -> Matrix:
        samples = [sample for row in rows.tolist() if (sample := self.samples.get_sample(row))]
        if not self.rank:
            return ((Fraction(0),) * len(samples),) * len(samples)
        design = to_matrix([self.spec.build_design_row(sample.features) for sample in samples])
        design = _get_submatrix(design, range(len(samples)), self.independent_columns)
        # Uses integers, since reducing each fraction would take most of the time.
        (integers, scale), (inverse, inverse_denominator) = design.numer_denom(), self._inverse.numer_denom()
        divisor, quotient = int(scale * scale * inverse_denominator), divide_to_float if rounded else Fraction
        weights = [(sample.weight.numerator, sample.weight.denominator * divisor) for sample in samples]
        return tuple(
            tuple(
                quotient(int(entry) * weight_numerator, weight_denominator)
                for entry, (weight_numerator, weight_denominator) in zip(row, weights, strict=True)
            )
            for row in (integers * inverse * integers.transpose()).tolist()
        )

    def _compute_std_errors(self, degrees_of_freedom: int) -> tuple[float, ...]:
        variances = (self._inverse[i, i] * self._residual_sum / degrees_of_freedom for i in range(self.rank))
        return tuple(compute_sqrt_of_ratio(int(variance.p), int(variance.q)) for variance in variances)

    @cached_property
    def _phi(self) -> FloatArray:
        return to_floats(self.basis.to_phi(self.theta))

    @cached_property
    def _inverse(self) -> fmpq_mat:
        return _get_submatrix(self._products, self.independent_columns, self.independent_columns).inv()


def solve_least_norm(equations: fmpq_mat, values: fmpq_mat) -> fmpq_mat:
    """Return the least-norm solution. The rows of `equations` must be independent."""
    if not equations.nrows():
        return fmpq_mat(equations.ncols(), 1)
    return equations.transpose() * (equations * equations.transpose()).solve(values)


def to_matrix(rows: Sequence[Sequence[Number]]) -> fmpq_mat:
    return fmpq_mat([[_to_flint(value) for value in row] for row in rows])


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def _to_flint(value: Number) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def _get_submatrix(matrix: fmpq_mat, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
    return fmpq_mat(len(rows), len(columns), [matrix[i, j] for i in rows for j in columns])


@lru_cache(maxsize=2)
def _choose_unedited_basis(unedited: UneditedRows) -> Basis:
    return choose_basis(unedited.spec, unedited.get_subsample(128).features)


@lru_cache(maxsize=256)
def _compute_sample_products(sample: Sample, spec: DesignSpec) -> fmpq_mat:
    row = to_matrix([[*spec.build_design_row(sample.features), sample.y]])
    return row.transpose() * row * _to_flint(sample.weight)


@lru_cache(maxsize=4)
def _compute_unedited_products(unedited: UneditedRows, work_budget: int) -> fmpq_mat | None:
    """Subtract the edited rows from the whole table's products, so that editing another row costs one row."""
    original, spec = unedited.original_rows, unedited.spec
    is_edited = unedited.count < original.count and not is_too_large(original.count, spec, work_budget)
    if is_edited and (products := _compute_unedited_products(original, work_budget)) is not None:
        edited = _compute_batch_products(unedited.get_patched_originals(), spec, work_budget)
        if edited is not None:
            return products - edited
    return _compute_batch_products(unedited.get_subsample(unedited.count), spec, work_budget)


def _compute_batch_products(batch: SampleBatch, spec: DesignSpec, work_budget: int) -> fmpq_mat | None:
    count, size = len(batch.y), spec.parameter_count + 1
    if not count:
        return fmpq_mat(size, size)
    features = [_to_scaled_integers(values) for values in batch.features] if spec.degree else []
    max_bit_length = max((max(map(abs, integers)).bit_length() for integers, _ in features), default=0) * spec.degree
    if max_bit_length * size * count > MAX_BIT_COUNT or 2 * max_bit_length * spec.parameter_count**4 > work_budget:
        return None
    columns = [([1] * count, 1)] * spec.intercept
    for integers, denominator in features:
        columns += [([value**power for value in integers], denominator**power) for power in range(1, spec.degree + 1)]
    columns.append(_to_scaled_integers(batch.y))
    weighted = transposed = fmpz_mat([integers for integers, _ in columns])
    weight_denominator = 1
    if batch.weights is not None:
        weights, weight_denominator = _to_scaled_integers(batch.weights)
        weighted = fmpz_mat([[a * w for a, w in zip(integers, weights, strict=True)] for integers, _ in columns])
    sums = weighted * transposed.transpose()
    denominators = [denominator for _, denominator in columns]
    entries = [
        fmpq(sums[i, j], denominators[i] * denominators[j] * weight_denominator)
        for i in range(size)
        for j in range(size)
    ]
    return fmpq_mat(size, size, entries)


def _to_scaled_integers(values: FloatArray) -> tuple[list[int], int]:
    """Return numerators and a common denominator for the shortest decimals that round-trip `values`."""
    decimal_count = count_decimal_places(values)
    if decimal_count is not None:
        return np.rint(values * 10.0**decimal_count).astype(np.int64).tolist(), 10**decimal_count
    ratios = [Decimal(repr(value)).as_integer_ratio() for value in values.tolist()]
    denominator = lcm(*{divisor for _, divisor in ratios})
    return [numerator * (denominator // divisor) for numerator, divisor in ratios], denominator
