"""Notation with two conventions. A verdict states its convention if the other one would change the outcome.

| Notation | Here | The other convention |
|---|---|---|
| exp, log, sqrt, sin, cos and tanh of a square matrix | entry by entry | the matrix function |
| a gradient G with respect to a symmetric matrix | independent entries | G + Gᵀ − diag G |
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import prod

import numpy as np

from ..algebra import operations as op
from ..algebra.arrays import map_matrices
from ..algebra.expression import EvaluationContext, Expr, Operation, walk_all
from ..errors import NablabError
from ..evaluation.arithmetic import Array, DomainError, FloatArithmetic, InexactError
from ..evaluation.evaluator import Evaluator
from ..messages import Message
from ..printing.typeset import to_math
from .budget import BudgetExhaustedError, WorkBudget
from .comparison import evaluate_sides, get_max_literal_bits
from .sampling import EntryDistribution
from .screening import passes_random_trials
from .sizes import get_size_assignments, replace_sizes, resolve_shape
from .trials import Trials

type Sides = tuple[Expr, Expr]
# Floating point decides only whether a note is added, never a verdict.
_TOLERANCE = 1e-5
_MAX_LITERAL_BITS = 14  # A longer number could make a difference smaller than `_TOLERANCE`.
_DIFFERENCE_STEP = Fraction(1, 10_000)
_PERTURBATION = 1e-6
_DISTRIBUTIONS = (
    EntryDistribution(-99, 99, Fraction(1, 100)),
    EntryDistribution(1, 9, Fraction(1, 30), is_diagonally_dominant=True),
)


def describe_conventions(left: Expr, right: Expr, is_true: bool, budget: WorkBudget) -> tuple[Message, ...]:
    """A note for each convention that the verdict `is_true` depends on, or that could not be tried."""
    nodes = walk_all((left, right))
    functions = [node for node in nodes if node.op in _MATRIX_FUNCTIONS and _can_be_square(node)]
    variables = [variable for node in nodes if (variable := _get_symmetric_variable(node))]
    alternatives: list[tuple[Message, Callable[[], bool | None]]] = []
    if functions:
        note = Message("verdict.entrywise", part=to_math(functions[0]))
        alternatives.append((note, lambda: _try_matrix_functions((left, right), budget)))
    if variables:
        note = Message("verdict.independent-entries", name=to_math(variables[0]))
        alternatives.append(
            (note, lambda: passes_random_trials(*_rewrite((left, right), _symmetrize_gradient), budget))
        )
    notes = []
    for note, try_alternative in alternatives:
        try:
            is_true_otherwise = try_alternative()
        except BudgetExhaustedError, InexactError, NablabError:
            is_true_otherwise = None
        if is_true_otherwise is None:
            notes.append(note)
        elif is_true_otherwise != is_true:
            key = f"{note.key}-{'true' if is_true_otherwise else 'false'}-otherwise"
            notes.append(Message(key, convention=note))
    return tuple(notes)


def _can_be_square(node: Expr) -> bool:
    rows, columns = node.shape
    return 1 not in node.shape and (rows == columns or (isinstance(rows, str) and isinstance(columns, str)))


def _get_symmetric_variable(node: Expr) -> Expr | None:
    """Return the symmetric matrix if `node` differentiates a scalar with respect to it or to one of its entries."""
    if node.op not in (op.grad, op.diff) or not node.args[0].is_scalar:
        return None
    variable = node.args[1]
    while variable.op in (op.transpose, op.entry):
        variable = variable.args[0]
    return variable if "symmetric" in variable.properties and not variable.is_scalar else None


def _rewrite(sides: Sides, rewrite_node: Callable[[Expr], Expr]) -> Sides:
    rewritten: dict[Expr, Expr] = {}
    for node in walk_all(sides):
        rewritten[node] = rewrite_node(node.with_args([rewritten[arg] for arg in node.args]))
    return rewritten[sides[0]], rewritten[sides[1]]


def _symmetrize_gradient(node: Expr) -> Expr:
    if not (variable := _get_symmetric_variable(node)):
        return node
    gradient = op.grad(node.args[0], variable)
    symmetrized = op.add(gradient, op.transpose(gradient), op.neg(op.diag(op.diag(gradient))))
    return op.entry(symmetrized, *node.args[1].args[1:]) if node.args[1].op is op.entry else symmetrized


def _use_matrix_function(node: Expr) -> Expr:
    is_square = node.shape[0] == node.shape[1] != 1
    return _MATRIX_FUNCTIONS[node.op](*node.args) if node.op in _MATRIX_FUNCTIONS and is_square else node


def _make_arguments_square(sides: Sides) -> Sides:
    """The A of e^A is m×n unless something makes it square, but its author may mean a square matrix."""
    for node in walk_all(sides):
        rows, columns = node.shape
        if node.op in _MATRIX_FUNCTIONS and _can_be_square(node) and rows != columns:
            return _make_arguments_square(
                (replace_sizes(sides[0], {rows: columns}), replace_sizes(sides[1], {rows: columns}))
            )
    return sides


def _try_matrix_functions(sides: Sides, budget: WorkBudget) -> bool | None:
    """Whether the sides agree with matrix functions in place of entrywise ones. None if the trials cannot tell."""
    sides = _rewrite(_make_arguments_square(sides), _use_matrix_function)
    trials, nodes, has_agreed = Trials(*sides, budget), walk_all(sides), False
    for sizes in get_size_assignments(sides)[:3]:
        for distribution in _DISTRIBUTIONS * 2:
            budget.charge(sum(40 + prod(resolve_shape(node, sizes)) ** 1.5 / 20 for node in nodes))
            try:
                left, right = evaluate_sides(
                    Evaluator(FloatArithmetic(), trials.sample_point(sizes, distribution).values, sizes), *sides
                )
            except InexactError, NablabError:
                continue
            if np.isfinite(left).all() and np.isfinite(right).all():
                if abs(left - right).max() > _TOLERANCE * max(1, abs(left).max(), abs(right).max()):
                    return False
                has_agreed = True
    return True if has_agreed and max(map(get_max_literal_bits, sides)) <= _MAX_LITERAL_BITS else None


def _apply_to_eigenvalues(function: Callable[[Array], Array], matrix: Array) -> Array:
    """A defective matrix has no eigenbasis, so this averages over two opposite perturbations, which have one."""
    perturbation = _PERTURBATION * np.random.default_rng(0).uniform(-1, 1, matrix.shape)
    try:
        values, vectors = np.linalg.eig(matrix)
        is_defective = np.linalg.cond(vectors) > 1 / _PERTURBATION
        bases = (
            [np.linalg.eig(matrix + sign * perturbation) for sign in (1, -1)] if is_defective else [(values, vectors)]
        )
        results = [(vectors * function(values.astype(complex))) @ np.linalg.inv(vectors) for values, vectors in bases]
    except np.linalg.LinAlgError:
        raise InexactError from None
    result = np.mean(results, axis=0)
    if abs(result.imag).max() > _TOLERANCE * abs(result).max():
        raise DomainError("root")
    return np.asarray(result.real)


def _define_matrix_function(entrywise_operation: Operation, function: Callable[[Array], Array]) -> Operation:
    def evaluate(evaluator: EvaluationContext, node: Expr, matrix: Array) -> Array:
        return map_matrices(lambda each: _apply_to_eigenvalues(function, each), matrix)

    def pull_back(node: Expr, gradient: Expr, operand_index: int) -> Expr:
        """The Fréchet derivative at the transpose in the direction of `gradient`, as a central difference."""
        origin, step = op.transpose(node.args[0]), op.mul(op.create_scalar(_DIFFERENCE_STEP), gradient)
        difference = op.add(node.op(op.add(origin, step)), op.neg(node.op(op.add(origin, op.neg(step)))))
        return op.divide(difference, op.create_scalar(2 * _DIFFERENCE_STEP))

    return replace(entrywise_operation, evaluate=evaluate, pullback=pull_back, rewrites=(), is_entrywise=False)


_MATRIX_FUNCTIONS = {
    operation: _define_matrix_function(operation, function)
    for operation, function in (
        *((op.exp, np.exp), (op.log, np.log), (op.sqrt, np.sqrt)),
        *((op.sin, np.sin), (op.cos, np.cos), (op.tanh, np.tanh)),
    )
}
