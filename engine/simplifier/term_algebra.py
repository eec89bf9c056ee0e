"""Products, transposes, powers and traces of terms, simplified on construction."""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from ..algebra import operations as op
from ..algebra.expression import Expr, Size, get_subscripts
from ..algebra.limits import create_limit_exceeded_error
from .functions import simplify_powers
from .terms import (
    Factor,
    LikeTermKey,
    Rational,
    Term,
    create_atomic_term,
    create_identity_term,
    merge_powers,
    sum_to_expr,
    term_to_expr,
)

MAX_WORK = 200_000  # The number of factors processed for one gradient.
_MAX_FOLDED_BITS = 200  # A larger power of a number is not evaluated.
_SYMMETRY_PRESERVING_OPERATIONS = (op.add, op.hadamard, op.entry_divide, op.entry_power, op.adjugate, op.defined)


def create_size_term(size: Size) -> Term:
    return Term(size) if isinstance(size, int) else create_atomic_term(op.size(data=(size, size)))


class TermAlgebra:
    """Interns bases, so that A + B and B + A, or xᵀy and yᵀx, are the same base.

    With `use_properties`, it also uses the declared properties of symbols.
    """

    def __init__(self, *, use_properties: bool) -> None:
        self.use_properties = use_properties
        self.inner_terms: dict[Expr, Sequence[Term]] = {}  # For each base that is a sum or a product.
        self._base_cache: dict[Hashable, Term] = {}
        self._symmetry_cache: dict[Expr, bool] = {}
        self._work = 0

    def charge_work(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise create_limit_exceeded_error("nodes", MAX_WORK)

    def multiply(self, *terms: Term) -> Term:
        self.charge_work(sum([1 + len(term.chain) + len(term.scalars) for term in terms]))
        coefficient: Rational = 1
        scalars: list[tuple[Expr, Rational]] = []
        chain: list[Factor] = []
        size: Size = 1
        for term in terms:
            if term.coefficient != 1:
                coefficient *= term.coefficient
            scalars += term.scalars
            for factor in term.chain:
                size = factor.shape[1]
                self._append_factor(chain, factor)
                if size == 1:
                    start = next((index for index in range(len(chain) - 1, -1, -1) if chain[index].shape[0] == 1), None)
                    if start is not None:
                        scalar = self._convert_scalar_chain(tuple(chain[start:]))
                        coefficient *= scalar.coefficient
                        scalars += scalar.scalars
                        del chain[start:]
        if not chain and size != 1:
            chain = [Factor(op.create_identity(size))]
        return Term(
            coefficient, simplify_powers(merge_powers(scalars)) if len(scalars) > 1 else tuple(scalars), tuple(chain)
        )

    def transpose(self, term: Term) -> Term:
        return Term(term.coefficient, term.scalars, self._transpose_chain(term.chain))

    def raise_to_power(self, term: Term, exponent: Rational) -> Term:
        """`exponent` must be an integer if `term` is a matrix."""
        if exponent == 1:
            return term
        coefficient = Fraction(term.coefficient)
        bits = max(coefficient.numerator.bit_length(), coefficient.denominator.bit_length()) - 1
        if exponent.denominator != 1 or not coefficient or bits * abs(exponent.numerator) > _MAX_FOLDED_BITS:
            if term.chain:
                return (
                    Term(1, (), (Factor(term_to_expr(term), int(exponent)),))
                    if exponent
                    else create_identity_term(term.shape[0])
                )
            return Term(1, merge_powers([(term_to_expr(term), exponent)]))
        integer_exponent = int(exponent)
        scale = Term(
            coefficient**integer_exponent,
            merge_powers([(base, own_exponent * integer_exponent) for base, own_exponent in term.scalars]),
        )
        if not term.chain:
            return scale
        if not integer_exponent or term.chain[0].base.op is op.identity:
            return scale._replace(chain=create_identity_term(term.shape[0]).chain)
        if term.has_equal_entries and integer_exponent > 0:
            return self.multiply(
                scale, self.raise_to_power(create_size_term(term.shape[0]), integer_exponent - 1), term.matrix_part
            )
        base, own_exponent, is_transposed = (
            term.chain if len(term.chain) == 1 else self.parenthesize([term.matrix_part]).chain
        )[0]
        if own_exponent * integer_exponent < 0 and self._has_property(base, "orthogonal"):
            own_exponent, is_transposed = (
                -own_exponent,
                self._transpose_chain([Factor(base, 1, is_transposed)])[0].is_transposed,
            )
        if own_exponent * integer_exponent == 1 and base.op is op.mul:
            inner = self.inner_terms[base][0]
            return self.multiply(scale, self.transpose(inner) if is_transposed else inner)
        return scale._replace(chain=(Factor(base, own_exponent * integer_exponent, is_transposed),))

    def to_single_term(self, terms: Sequence[Term]) -> Term:
        return terms[0] if len(terms) == 1 else self.parenthesize(terms)

    def parenthesize(self, terms: Sequence[Term]) -> Term:
        """Return `terms` as one base, or as the negative or the transpose of an interned base."""
        self.charge_work(len(terms))
        key = _get_sum_key(terms)
        if key not in self._base_cache:
            tree = sum_to_expr(terms)
            self.inner_terms[tree] = terms
            transposed_key = _get_sum_key([self.transpose(term) for term in terms]) if terms[0].chain else key
            self._symmetry_cache[tree] = transposed_key == key
            result = create_atomic_term(tree)
            for variant_key, variant in ((transposed_key, self.transpose(result)), (key, result)):
                self._base_cache[variant_key] = variant
                self._base_cache[
                    frozenset([(like_term_key, -coefficient) for like_term_key, coefficient in variant_key])
                ] = variant.scale_by(-1)
        return self._base_cache[key]

    def compute_trace(self, term: Term) -> Term:
        chain = term.chain
        if not chain:
            return term
        row_index = next((index for index, factor in enumerate(chain) if factor.shape[0] == 1), None)
        if row_index is not None:
            return self.multiply(term.scalar_part, Term(1, (), chain[row_index:] + chain[:row_index]))
        rotations = [chain[index:] + chain[:index] for index in range(len(chain))]
        for rotation in rotations[1:]:
            reduced = self.multiply(Term(1, (), rotation))
            if len(reduced.chain) < len(chain):
                return self.multiply(term.scalar_part, self.compute_trace(reduced))
        if chain[0].base.op is op.identity:
            return self.multiply(term.scalar_part, create_size_term(chain[0].shape[0]))
        rotations += [self._transpose_chain(rotation) for rotation in rotations]
        key = ("trace", frozenset(rotations))
        if key not in self._base_cache:
            self._base_cache[key] = create_atomic_term(
                op.trace(term_to_expr(Term(1, (), min(rotations, key=_count_transposes))))
            )
        return self.multiply(term.scalar_part, self._base_cache[key])

    def simplify_entry(self, entry: Expr) -> Term:
        """`entry` must be an entry of a simplified matrix."""
        matrix, *indices = entry.args
        row, column = (op.ONE if index is None else index for index in get_subscripts(entry))
        if matrix.op is op.ones:
            return Term()
        if matrix.op is op.unit:
            row, column = indices[0], matrix.args[0]
        if matrix.op in (op.identity, op.unit) and (row is column or not entry.indices):
            return Term(int(row is column))
        return create_atomic_term(op.entry(matrix.args[0], *indices[::-1]) if matrix.op is op.transpose else entry)

    def is_symmetric(self, base: Expr) -> bool:
        if base.shape[0] != base.shape[1]:
            return False
        if base not in self._symmetry_cache:
            preserves_symmetry = base.op.is_entrywise or base.op in _SYMMETRY_PRESERVING_OPERATIONS
            self._symmetry_cache[base] = (
                base.op in (op.identity, op.diag, op.ones)
                or self._has_property(base, "symmetric")
                or (preserves_symmetry and all([self.is_symmetric(arg) for arg in base.args]))  # noqa: C419
            )
        return self._symmetry_cache[base]

    def _has_property(self, base: Expr, property_name: str) -> bool:
        return self.use_properties and property_name in base.properties

    def _transpose_chain(self, chain: Sequence[Factor]) -> tuple[Factor, ...]:
        return tuple(
            [
                Factor(base, power, not (is_transposed or self.is_symmetric(base)))
                for base, power, is_transposed in reversed(chain)
            ]
        )

    def _append_factor(self, chain: list[Factor], factor: Factor) -> None:
        """Append `factor` to `chain` in place, merging powers and cancelling inverses."""
        base, power, is_transposed = factor
        if base.op is op.identity:
            return
        if chain and chain[-1].base is base and base.shape[0] == base.shape[1]:
            has_same_orientation = chain[-1].is_transposed == is_transposed
            if has_same_orientation or (self._has_property(base, "orthogonal") and power == chain[-1].power):
                power = chain.pop().power + power if has_same_orientation else chain.pop().power - power
                if power:
                    chain.append(Factor(base, power, is_transposed))
                return
        chain.append(factor)
        # (XᵀX)⁻¹ cancels against XᵀX on either side of it.
        for index in range(max(len(chain) - 8, 0), len(chain)):
            inverse = chain[index]
            if inverse.power < 0 and inverse.base.op is op.mul and inverse.base in self.inner_terms:
                inner = self.inner_terms[inverse.base][0].chain
                inner = self._transpose_chain(inner) if inverse.is_transposed else inner
                start = index if index < len(chain) - 1 else index - len(inner)
                if start >= 0 and inner == tuple(chain[index + 1 :] or chain[start:index]):
                    del chain[start:]
                    if inverse.power < -1:
                        self._append_factor(chain, inverse._replace(power=inverse.power + 1))
                    return

    def _convert_scalar_chain(self, chain: tuple[Factor, ...]) -> Term:
        """Convert a 1×1 `chain` to a scalar term."""
        if chain not in self._base_cache:
            transposed = self._transpose_chain(chain)
            canonical = min(chain, transposed, key=_count_transposes)
            summed_chain = next(
                (candidate[1:] for candidate in (canonical, chain, transposed) if candidate[0].base.op is op.ones), None
            )
            unit_chain = next(
                (candidate for candidate in (canonical, chain, transposed) if candidate[0].base.op is op.unit), None
            )
            if unit_chain:
                rest, last = unit_chain[1:], unit_chain[-1].base
                columns = last.args if last.op is op.unit and len(rest) > 1 else ()
                matrix = term_to_expr(Term(1, (), rest[:-1] if columns else rest))
                result = self.simplify_entry(op.entry(matrix, *unit_chain[0].base.args, *columns))
            elif summed_chain and len(summed_chain) == 1 and summed_chain[0].base.op is op.ones:
                result = create_size_term(summed_chain[0].shape[0])
            elif summed_chain:
                result = create_atomic_term(op.total(term_to_expr(Term(1, (), summed_chain))))
            else:
                result = create_atomic_term(term_to_expr(Term(1, (), canonical)))
            self._base_cache[chain] = self._base_cache[transposed] = result
        return self._base_cache[chain]


def _get_sum_key(terms: Sequence[Term]) -> frozenset[tuple[LikeTermKey, Rational]]:
    return frozenset([(term.like_term_key, term.coefficient) for term in terms])


def _count_transposes(chain: Sequence[Factor]) -> int:
    return sum([factor.is_transposed for factor in chain])
