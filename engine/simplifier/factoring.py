"""Shortens a sum by extracting common factors, and by expanding products where terms then cancel."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..algebra import operations as op
from ..algebra.expression import Expr
from ..printing.plain import to_plain_text
from .simplify import Simplifier
from .terms import (
    Factor,
    Rational,
    Term,
    collect_like_terms,
    create_atomic_term,
    create_identity_term,
    sum_to_expr,
)

_MAX_TERM_COUNT = 32  # A longer sum is neither factored nor expanded.
_MIN_FACTOR_LENGTH = 4  # In characters. `_estimate_saving` derives its thresholds from this.
_MAX_LITERAL_ENTRY_COUNT = 100


class _CommonFactor(NamedTuple):
    """`kind` is "left" or "right" (an end of the chain), "scalar", or "part" (a factor of an entrywise product)."""

    kind: str
    factor: Factor  # For "scalar" and "part", `power` is only the sign of the exponent.


def sort_terms(terms: Sequence[Term]) -> list[Term]:
    """Put a positive term first, and order terms with the same bases by their number of transposes."""
    base_sets = [frozenset([factor.base for factor in term.chain]) for term in terms]
    first_indices = {bases: index for index, bases in reversed(list(enumerate(base_sets)))}
    transpose_counts = [sum([abs(factor.power) for factor in term.chain if factor.is_transposed]) for term in terms]
    ordered = [
        terms[index]
        for index in sorted(
            range(len(terms)), key=lambda index: (first_indices[base_sets[index]], transpose_counts[index])
        )
    ]
    lead_index = next((index for index, term in enumerate(ordered) if term.coefficient > 0), 0)
    return [ordered[lead_index], *ordered[:lead_index], *ordered[lead_index + 1 :]]


def shorten_sum(simplifier: Simplifier, terms: Sequence[Term]) -> list[Term]:
    terms = sort_terms(collect_like_terms(terms))
    if literal := _merge_into_literal(simplifier, terms):
        return [literal]
    if len(terms) == 1 or len(terms) > _MAX_TERM_COUNT:
        return terms
    factored = _factor_sum(simplifier, terms)
    expanded_terms = _expand_sum(simplifier, terms)
    collected_terms = collect_like_terms(expanded_terms) if len(expanded_terms) > len(terms) else expanded_terms
    if len(collected_terms) == len(expanded_terms) or len(collected_terms) > len(terms):
        return factored
    return min(
        factored,
        _factor_sum(simplifier, sort_terms(collected_terms)),
        key=lambda candidate: len(to_plain_text(sum_to_expr(candidate))),
    )


def _factor_sum(simplifier: Simplifier, terms: list[Term]) -> list[Term]:
    while len(terms) > 1:
        term_indices: dict[_CommonFactor, list[int]] = {}
        for index, term in enumerate(terms):
            for common in _iter_factor_candidates(simplifier, term):
                term_indices.setdefault(common, []).append(index)
        savings = {
            common: (len(group) - 1) * _estimate_saving(common, [terms[index] for index in group], len(terms))
            for common, group in term_indices.items()
            if len(group) > 1
        }
        if not any(savings.values()):
            break
        common = max(savings, key=savings.__getitem__)
        group = term_indices[common]
        joined = _extract_factor(simplifier, common, [terms[index] for index in group])
        terms = collect_like_terms(
            [joined if index == group[0] else term for index, term in enumerate(terms) if index not in group[1:]]
        )
    return terms


def _iter_factor_candidates(simplifier: Simplifier, term: Term) -> Iterator[_CommonFactor]:
    if term.chain and not term.has_equal_entries:
        yield _CommonFactor("left", term.chain[0])
        yield _CommonFactor("right", term.chain[-1])
    for base, exponent in term.scalars:
        yield _CommonFactor("scalar", Factor(base, 1 if exponent > 0 else -1))
    for base, exponent in _get_entrywise_factors(simplifier, term):
        yield _CommonFactor("part", Factor(base, 1 if exponent > 0 else -1))


def _get_entrywise_factors(simplifier: Simplifier, term: Term) -> Sequence[tuple[Expr, Rational]]:
    return (
        simplifier.entrywise_factors.get(term.chain[0].base, ())
        if len(term.chain) == 1 and term.chain[0][1:] == (1, False)
        else ()
    )


def _estimate_saving(common: _CommonFactor, group: Sequence[Term], term_count: int) -> int:
    length = len(to_plain_text(common.factor.base)) + 1
    if common.kind in ("left", "right"):
        single_factor_flags = {len(term.chain) == 1 for term in group}
        denominators = {frozenset([power for power in term.scalars if power[1] < 0]) for term in group}
        leaves_identity_or_fraction = len(single_factor_flags) == 2 or len(denominators) > 1
        return 0 if leaves_identity_or_fraction and length <= 3 * _MIN_FACTOR_LENGTH else length
    return length if length > _MIN_FACTOR_LENGTH + 2 or (len(group) == term_count and term_count > 2) else 0


def _extract_factor(simplifier: Simplifier, common: _CommonFactor, group: Sequence[Term]) -> Term:
    kind, factor = common
    shape = group[0].shape
    if kind in ("left", "right"):
        extracted = Term(1, (), (factor,))
        cofactors = [term._replace(chain=term.chain[1:] if kind == "left" else term.chain[:-1]) for term in group]
        if any(cofactor.chain for cofactor in cofactors):
            identity_chain = create_identity_term(factor.shape[kind == "left"]).chain
            cofactors = [
                cofactor if cofactor.chain else cofactor._replace(chain=identity_chain) for cofactor in cofactors
            ]
        inner = _parenthesize_sum(simplifier, cofactors)
        return simplifier.multiply(extracted, inner) if kind == "left" else simplifier.multiply(inner, extracted)
    powers = [dict(term.scalars if kind == "scalar" else _get_entrywise_factors(simplifier, term)) for term in group]
    exponent = min((power[factor.base] for power in powers), key=lambda exponent: exponent * factor.power)
    extracted = create_atomic_term(factor.base)
    if kind == "scalar":
        cofactors = [simplifier.multiply(term, Term(1, ((factor.base, -exponent),))) for term in group]
        return simplifier.multiply(Term(1, ((factor.base, exponent),)), _parenthesize_sum(simplifier, cofactors))
    cofactors = [simplifier.multiply_entrywise(shape, (term, 1), (extracted, -exponent)) for term in group]
    return simplifier.multiply_entrywise(shape, (_parenthesize_sum(simplifier, cofactors), 1), (extracted, exponent))


def _parenthesize_sum(simplifier: Simplifier, terms: Sequence[Term]) -> Term:
    """Return the shortest form of the sum as one factor, with any common coefficient extracted."""
    terms = shorten_sum(simplifier, terms)
    if len(terms) == 1:
        return terms[0]
    coefficient = terms[0].magnitude if len({term.magnitude for term in terms}) == 1 else 1
    coefficient = -coefficient if all(term.coefficient < 0 for term in terms) else coefficient
    terms = [term._replace(coefficient=Fraction(term.coefficient) / coefficient) for term in terms]
    if terms[0].chain and all(term.chain[0].is_transposed and term.chain[-1].is_transposed for term in terms):
        return simplifier.transpose(simplifier.parenthesize([simplifier.transpose(term) for term in terms])).scale_by(
            coefficient
        )
    return simplifier.parenthesize(terms).scale_by(coefficient)


def _expand_sum(simplifier: Simplifier, terms: Sequence[Term]) -> Sequence[Term]:
    expanded: list[Term] = []
    pending = list(reversed(terms))
    while pending:
        if len(expanded) + len(pending) > _MAX_TERM_COUNT:
            return terms
        term = pending.pop()
        if expanded_terms := _expand_term(simplifier, term):
            pending += reversed(expanded_terms)
        else:
            expanded.append(term)
    return expanded


def _expand_term(simplifier: Simplifier, term: Term) -> list[Term]:
    """Distribute `term` over one of its sum factors. Empty if it has none."""
    for index, (base, power, is_transposed) in enumerate(term.chain):
        before, after = term._replace(chain=term.chain[:index]), Term(1, (), term.chain[index + 1 :])
        inner = _get_summands(simplifier, base) if power == 1 else []
        if inner:
            return [
                simplifier.multiply(before, simplifier.transpose(summand) if is_transposed else summand, after)
                for summand in inner
            ]
    for base, exponent in term.scalars:
        if base.op is op.add and exponent == 1:
            cofactor = simplifier.multiply(term, Term(1, ((base, -1),)))
            return [simplifier.multiply(summand, cofactor) for summand in simplifier.to_terms(base)]
    return []


def _get_summands(simplifier: Simplifier, base: Expr) -> Sequence[Term]:
    if base.op is op.add:
        return simplifier.to_terms(base)
    factors = simplifier.entrywise_factors.get(base, ())
    for index, (factor, exponent) in enumerate(factors):
        if factor.op is op.add and exponent == 1:
            others = [(create_atomic_term(other), power) for other, power in factors[:index] + factors[index + 1 :]]
            return [
                simplifier.multiply_entrywise(base.shape, (summand, 1), *others)
                for summand in simplifier.to_terms(factor)
            ]
    return ()


def _merge_into_literal(simplifier: Simplifier, terms: Sequence[Term]) -> Term | None:
    """Merge multiples of unit vectors or of matrix literals into one matrix literal. None for other `terms`."""
    rows, columns = terms[0].shape
    if not (isinstance(rows, int) and isinstance(columns, int) and 1 < rows * columns <= _MAX_LITERAL_ENTRY_COUNT):
        return None
    cells: list[list[Term]] = [[Term(0)] for _ in range(rows * columns)]
    for term in terms:
        if all(factor.base.op is op.unit and not factor.base.indices for factor in term.chain):
            index = sum(
                int(base.args[0].number - 1) * (1 if is_transposed else columns)
                for base, _, is_transposed in term.chain
            )
            cells[index].append(term.scalar_part)
        elif len(terms) > 1 and len(term.chain) == 1 and term.chain[0][1:] == (1, False):
            if term.chain[0].base.op is not op.matrix:
                return None
            for cell, entry in zip(cells, term.chain[0].base.args, strict=True):
                cell.append(simplifier.multiply(term.scalar_part, simplifier.to_term(entry)))
        else:
            return None
    return create_atomic_term(
        op.matrix(*[sum_to_expr(shorten_sum(simplifier, cell)) for cell in cells], data=(rows, columns))
    )
