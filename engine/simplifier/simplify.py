"""Converts expressions to terms. `Simplifier().simplify(expr)` equals `expr` wherever `expr` is defined."""

from collections.abc import Sequence

from ..algebra import operations as op
from ..algebra.expression import Expr, Shape, get_literal_value, get_subscripts, walk
from ..algebra.shapes import get_integer_exponent
from .contraction import contract_indices
from .functions import simplify_powers
from .term_algebra import TermAlgebra, create_size_term
from .terms import (
    Powers,
    Rational,
    Term,
    collect_like_terms,
    create_atomic_term,
    create_identity_term,
    create_ones_term,
    entrywise_product_to_expr,
    merge_powers,
    sum_to_expr,
    term_to_expr,
)

_MAX_COEFFICIENT_BITS = 200  # A longer number is treated as an atom.


class Simplifier(TermAlgebra):
    """With `split_inverses`, (AB)⁻¹ becomes B⁻¹A⁻¹ where both are square."""

    def __init__(self, *, use_properties: bool = False, split_inverses: bool = False) -> None:
        super().__init__(use_properties=use_properties)
        self.split_inverses = split_inverses
        self.entrywise_factors: dict[Expr, Powers] = {}  # For each base that is an entrywise product.
        self._terms_cache: dict[Expr, list[Term]] = {}

    def to_terms(self, expr: Expr) -> list[Term]:
        if expr not in self._terms_cache:
            self._terms_cache[expr] = self._convert_sum(expr) if expr.op is op.add else self._convert_summand(expr)
        return self._terms_cache[expr]

    def to_term(self, expr: Expr) -> Term:
        return self.to_single_term(self.to_terms(expr))

    def simplify(self, expr: Expr) -> Expr:
        return sum_to_expr(self.to_terms(expr))

    def multiply_entrywise(self, shape: Shape, *operands: tuple[Term, Rational]) -> Term:
        """Return the entrywise product of `operands`, each a term with its exponent."""
        if any(not term.coefficient and exponent > 0 for term, exponent in operands):
            return create_ones_term(shape).scale_by(0)
        scales, powers = [], []
        for term, exponent in operands:
            if term.chain and (exponent.denominator != 1 or not term.coefficient):
                powers.append((term_to_expr(term), exponent))
                continue
            scales.append(self.raise_to_power(term.scalar_part, exponent))
            if not term.has_equal_entries:
                powers += [
                    (base, own_exponent * exponent) for base, own_exponent in self._get_entrywise_factors(term).items()
                ]
        scale = self.multiply(*scales)
        scale = scale._replace(scalars=simplify_powers(scale.scalars))
        return self.multiply(scale, self._intern_entrywise_product(shape, simplify_powers(merge_powers(powers))))

    def sum_entries(self, term: Term) -> Term:
        rows, columns = term.shape
        powers = self.entrywise_factors.get(term.chain[0].base, ()) if len(term.chain) == 1 else ()
        if len(powers) == 2 and powers[0][1] == powers[1][1] == 1 and 1 in term.shape:
            return self.multiply(
                term.scalar_part, self.compute_inner_product(self.to_term(powers[0][0]), self.to_term(powers[1][0]))
            )
        if 1 in term.shape or any(1 in factor.shape for factor in term.chain):
            return self.multiply(create_ones_term((1, rows)), term, create_ones_term((columns, 1)))
        if term.chain[0].base.op is op.identity:
            return self.compute_trace(term)
        return self.multiply(term.scalar_part, create_atomic_term(op.total(term_to_expr(term.matrix_part))))

    def compute_inner_product(self, first: Term, second: Term) -> Term:
        """Return the Frobenius inner product."""
        if (
            first.has_equal_entries
            or second.has_equal_entries
            or not self._get_denominators(first).isdisjoint(self._get_entrywise_factors(second))
        ):
            return self.sum_entries(self.multiply_entrywise(first.shape, (first, 1), (second, 1)))
        return self.compute_trace(self.multiply(self.transpose(first), second))

    def compute_diag(self, term: Term) -> Term:
        rows, columns = term.shape
        chain = term.chain
        if 1 in (rows, columns):
            column = term.matrix_part if columns == 1 else self.transpose(term.matrix_part)
            matrix = (
                create_identity_term(column.shape[0])
                if term.has_equal_entries
                else create_atomic_term(op.diag(term_to_expr(column)))
            )
            return self.multiply(term.scalar_part, matrix)
        if chain[0].base.op is op.identity:
            return self.multiply(term.scalar_part, create_ones_term((rows, 1)))
        row_index = next((position for position, factor in enumerate(chain) if factor.shape[0] == 1), None)
        if row_index is not None:
            left, right = term._replace(chain=chain[:row_index]), self.transpose(Term(1, (), chain[row_index:]))
            return self.multiply_entrywise((rows, 1), (left, 1), (right, 1))
        if len(chain) == 1 and chain[0].base.op is op.diag:
            return self.multiply_entrywise(
                (rows, 1), (term.scalar_part, 1), (self.to_term(chain[0].base.args[0]), chain[0].power)
            )
        canonical = min(
            term.matrix_part,
            self.transpose(term.matrix_part),
            key=lambda candidate: sum(factor.is_transposed for factor in candidate.chain),
        )
        return self.multiply(term.scalar_part, create_atomic_term(op.diag(term_to_expr(canonical))))

    def invert(self, term: Term) -> Term:
        if self.split_inverses and term.coefficient and all(factor.shape == term.shape for factor in term.chain):
            factors = [term.scalar_part] + [Term(1, (), (factor,)) for factor in reversed(term.chain)]
            return self.multiply(*[self.raise_to_power(factor_term, -1) for factor_term in factors])
        return self.raise_to_power(term, -1)

    def is_symmetric(self, base: Expr) -> bool:
        if base.op is op.defined and base.shape[0] == base.shape[1] and base not in self._symmetry_cache:
            body = self.to_term(base.args[0])
            self._symmetry_cache[base] = self._has_property(base, "symmetric") or self.transpose(body) == body
        return super().is_symmetric(base)

    def _get_entrywise_factors(self, term: Term) -> dict[Expr, Rational]:
        base = term_to_expr(term.matrix_part)
        return dict(self.entrywise_factors.get(base, ((base, 1),)))

    def _get_denominators(self, term: Term) -> set[Expr]:
        """Return the entrywise factors of `term` that have a negative exponent."""
        return {base for base, exponent in self._get_entrywise_factors(term).items() if exponent < 0}

    def _convert_sum(self, expr: Expr) -> list[Term]:
        summands = [term for arg in expr.args for term in self.to_terms(arg)]
        if not expr.is_scalar:
            summands = [
                term if term.chain else term._replace(chain=create_ones_term(expr.shape).chain) for term in summands
            ]
        return collect_like_terms(summands)

    def _convert_summand(self, expr: Expr) -> list[Term]:
        if expr.op is op.neg:
            return [self.to_term(expr.args[0]).scale_by(-1)]
        if expr.op is op.transpose:
            return [self.transpose(self.to_term(expr.args[0]))]
        if expr.op is op.index_sum:
            return self._convert_index_sum(expr.args[0], expr.args[1:])
        return [self._convert_node(expr)]

    def _convert_index_sum(self, body: Expr, indices: Sequence[Expr]) -> list[Term]:
        if matrix := contract_indices(body, indices, ()):
            return self.to_terms(matrix)
        term = self.to_term(body)
        if term.chain and not any(factor.base.indices for factor in term.chain):
            return [
                self.multiply(
                    self.to_single_term(self._convert_index_sum(term_to_expr(term.scalar_part), indices)),
                    term.matrix_part,
                )
            ]
        body = term_to_expr(term)
        used_indices = [index for index in indices if index in body.indices]
        multiplicities = [create_size_term(index.extent) for index in indices if index not in used_indices]
        return [
            self.multiply(
                *multiplicities, create_atomic_term(op.index_sum(body, *used_indices)) if used_indices else term
            )
        ]

    def _convert_node(self, expr: Expr) -> Term:
        args = expr.args
        match expr.op.name:
            case "number":
                value = expr.number
                if max(value.numerator, value.denominator).bit_length() > _MAX_COEFFICIENT_BITS:
                    return create_atomic_term(expr)
                return Term(value.numerator if value.denominator == 1 else value)
            case "identity":
                return create_identity_term(expr.shape[0])
            case "ones" | "zeros":
                return create_ones_term(expr.shape).scale_by(int(expr.op is op.ones))
            case "size" if isinstance(expr.extent, str):
                return create_size_term(expr.extent)
            case "mul":
                return self.multiply(*[self.to_term(arg) for arg in args])
            case "divide" | "entry_divide":
                return self.multiply_entrywise(expr.shape, (self.to_term(args[0]), 1), (self.to_term(args[1]), -1))
            case "hadamard":
                return self.multiply_entrywise(expr.shape, *[(self.to_term(arg), 1) for arg in args])
            case "power" if not expr.is_scalar:
                return self.raise_to_power(self.to_term(args[0]), get_integer_exponent(args[1]) or 0)
            case "power" | "entry_power" if (exponent := get_literal_value(args[1])) is not None:
                return self.multiply_entrywise(expr.shape, (self.to_term(args[0]), exponent))
            case "inverse":
                return self.invert(self.to_term(args[0]))
            case "trace":
                return self.compute_trace(self.to_term(args[0]))
            case "det" | "adjugate" if args[0].is_scalar:
                return self.to_term(args[0]) if expr.op is op.det else Term()
            case "total":
                return self.sum_entries(self.to_term(args[0]))
            case "diag":
                return self.to_term(args[0]) if expr.is_scalar else self.compute_diag(self.to_term(args[0]))
            case "entry":
                return self._convert_entry(expr)
            case "symbol" | "defined" | "grad" | "diff" | "const" | "index_sum" | "unit" | "index":
                return create_atomic_term(expr)
        # Simplifying an operand without a matrix symbol could drop its only explicit size, as in det(2*eye(3)).
        return create_atomic_term(
            expr.with_args([self.simplify(arg) if _has_inferable_shape(arg) else arg for arg in args])
        )

    def _convert_entry(self, expr: Expr) -> Term:
        matrix = self.to_term(expr.args[0])
        if matrix.has_equal_entries:
            return matrix.scalar_part
        base, indices = term_to_expr(matrix.matrix_part), expr.args[1:]
        row, column = (op.ONE if index is None else index for index in get_subscripts(expr))
        if not expr.indices and base.op is op.matrix:
            return self.multiply(
                matrix.scalar_part,
                self.to_term(base.args[int((row.number - 1) * int(base.shape[1]) + column.number - 1)]),
            )
        return self.multiply(matrix.scalar_part, self.simplify_entry(op.entry(base, *indices)))

    def _intern_entrywise_product(self, shape: Shape, powers: Powers) -> Term:
        if not powers:
            return create_ones_term(shape)
        if len(powers) == 1 and powers[0][1] == 1:
            return self.to_term(powers[0][0])
        for position, (base, exponent) in enumerate(powers):
            if base.op is op.mul and 1 not in shape and (scaling := self._get_diagonal_scalings(base, exponent)):
                rest = self._intern_entrywise_product(shape, powers[:position] + powers[position + 1 :])
                return self.multiply(scaling[0], rest, scaling[1])
        key = ("entrywise", frozenset(powers))
        if key not in self._base_cache:
            tree = entrywise_product_to_expr(powers)
            self.entrywise_factors[tree], self._base_cache[key] = powers, create_atomic_term(tree)
        return self._base_cache[key]

    def _get_diagonal_scalings(self, base: Expr, exponent: Rational) -> Sequence[Term]:
        """Return the left and right diagonal matrices equivalent to an entrywise factor v1ᵀ or 1vᵀ, else ()."""
        term = self.to_term(base)
        if exponent != 1 or term.coefficient != 1 or term.scalars:
            return ()
        if term.chain[-1].base.op is op.ones and term.chain[-1].is_transposed:
            return self.compute_diag(Term(1, (), term.chain[:-1])), Term()
        if term.chain[0].base.op is op.ones and not term.chain[0].is_transposed:
            return Term(), self.compute_diag(Term(1, (), term.chain[1:]))
        return ()


def _has_inferable_shape(expr: Expr) -> bool:
    """Whether the shape of `expr` can be inferred from its symbols."""
    return expr.is_scalar or any(node.op in (op.symbol, op.defined) and not node.is_scalar for node in walk(expr))
