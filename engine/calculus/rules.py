"""Symbolic differentiation rules, independent of automatic differentiation so that each checks the other.

Each rule takes a goal ∇ tr(K U), removes the outermost operation of U and multiplies its derivative into K, until U is
the variable and ∇ tr(K A) = Kᵀ. `_register_rule` assigns a rule to an operation. An operation without a rule uses its
rewrite or pullback, which is equally correct but may differ from the textbook form.
"""

from collections.abc import Callable, Sequence
from itertools import count

from ..algebra import operations as op
from ..algebra.expression import (
    Expr,
    Operation,
    find_dependent_nodes,
    get_literal_value,
    get_subscripts,
    substitute,
    walk_all,
)
from ..algebra.products import partition_factors
from ..algebra.shapes import get_integer_exponent
from ..autodiff.reverse_mode import get_entry_symbols
from ..errors import LimitExceededError, UndefinedValueError
from ..messages import Message
from ..simplifier.contraction import contract_indices
from ..simplifier.functions import match_one_plus_exp, negate_expr
from ..simplifier.simplify import Simplifier
from ..simplifier.terms import Term, create_atomic_term, create_identity_term, create_ones_term, term_to_expr
from .goals import GradientGoal, RuleApplication, SolvedTerm

_NAMED_OPERATIONS = (op.symbol, op.defined, op.index, op.size)
# Textbook derivatives in terms of the operand u and the value y. Other entrywise functions use their pullback.
SCALAR_DERIVATIVES: dict[Operation, Callable[[Expr, Expr], Expr]] = {
    op.exp: lambda u, y: y,
    op.log: lambda u, y: op.entry_divide(op.ONE, u),
    op.sqrt: lambda u, y: op.entry_divide(op.ONE, op.mul(op.create_scalar(2), y)),
    op.absolute: lambda u, y: op.entry_divide(u, y),
    op.sin: lambda u, y: op.cos(u),
    op.cos: lambda u, y: op.neg(op.sin(u)),
    op.tanh: lambda u, y: op.add(op.ONE, op.neg(op.entry_power(y, op.create_scalar(2)))),
    op.sigmoid: lambda u, y: op.hadamard(y, op.add(op.ONE, op.neg(y))),
}


type GradientRule = Callable[[GradientRules, GradientGoal, int], RuleApplication]
_RULES: dict[Operation, GradientRule] = {}


def _register_rule(*operations: Operation) -> Callable[[GradientRule], GradientRule]:
    def register(rule: GradientRule) -> GradientRule:
        _RULES.update(dict.fromkeys(operations, rule))
        return rule

    return register


class GradientRules:
    def __init__(self, function: Expr, variable: Expr, simplifier: Simplifier) -> None:
        self.function, self.variable, self.simplifier = function, variable, simplifier
        self.entry_symbols = get_entry_symbols(variable)
        self.dependent_nodes: set[Expr] = set()
        self.rewritten_nodes: set[Expr] = set()  # No path descends into these nodes.
        self._mark_dependent_nodes(function)

    def apply_rule(self, goal: GradientGoal) -> RuleApplication:
        node = goal.node
        self.simplifier.charge_work(40 + 4 * len(node.args))
        if node not in self.dependent_nodes:
            return RuleApplication("constant", [], {"c": node})
        if node is self.variable or (node.op is op.transpose and node.args[0] is self.variable and not node.is_scalar):
            return self._differentiate_variable(goal)
        if node in self.entry_symbols:
            row, column = divmod(self.entry_symbols.index(node), int(self.variable.shape[1]))
            unit_matrix = self._create_unit_matrix(
                self.variable, op.create_scalar(row + 1), op.create_scalar(column + 1)
            )
            return RuleApplication(
                "letter",
                [SolvedTerm(self.simplifier.multiply(goal.weight, unit_matrix), goal.path, goal.summed_indices, False)],
                {},
            )
        dependent_indices = [
            operand_index for operand_index, arg in enumerate(node.args) if arg in self.dependent_nodes
        ]
        if node.op is op.add:
            rule = "sum" if len(dependent_indices) == len(node.args) else "sum-constants"
            return RuleApplication(
                rule,
                [self._create_operand_goal(goal, operand_index, goal.weight) for operand_index in dependent_indices],
                {},
            )
        if node.op is op.matrix:
            return self._differentiate_matrix_literal(goal, dependent_indices)
        differentiate = _RULES.get(node.op)
        if len(dependent_indices) > 1 and goal.operand_index is None and (differentiate or not node.rewritten):
            return RuleApplication(
                "product" if node.op is op.mul else "places",
                [goal._replace(operand_index=operand_index) for operand_index in dependent_indices],
                {},
            )
        operand_index = dependent_indices[0] if goal.operand_index is None else goal.operand_index
        if node.op in SCALAR_DERIVATIVES:
            return self._apply_chain_rule(goal, 0, SCALAR_DERIVATIVES[node.op](node.args[0], node))
        if node.op.is_entrywise:
            return self._apply_chain_rule(goal, 0, node.op.pullback(node, op.ONE, 0))
        if node.op in (op.grad, op.diff):
            raise LimitExceededError(Message("gradient.no-closed-form"))
        return (differentiate or GradientRules._apply_generic_rule)(self, goal, operand_index)

    def _apply_generic_rule(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        if rewritten := goal.node.rewritten:
            self._mark_dependent_nodes(rewritten)
            self.rewritten_nodes.add(goal.node)
            return RuleApplication("definition", [goal._replace(node=rewritten, operand_index=None)], {})
        operand_gradient = goal.node.op.pullback(goal.node, term_to_expr(goal.weight), operand_index)
        return self._create_application(
            "own-derivative", goal, operand_index, self.simplifier.to_term(operand_gradient)
        )

    def _mark_dependent_nodes(self, tree: Expr) -> None:
        for symbol in (self.variable, *self.entry_symbols):
            self.dependent_nodes |= find_dependent_nodes(tree, symbol)

    def _create_operand_goal(self, goal: GradientGoal, operand_index: int, weight: Term) -> GradientGoal:
        """Return the goal for one operand. The weight of a broadcast scalar is the sum over all entries."""
        operand = goal.node.args[operand_index]
        if operand.is_scalar and weight.chain:
            weight = self.simplifier.sum_entries(weight)
        path = (*goal.path, operand_index)
        if operand.op is op.neg:
            return self._create_operand_goal(
                GradientGoal(weight, operand, path, goal.summed_indices), 0, weight.scale_by(-1)
            )
        unused_indices = [index for index in goal.summed_indices if index not in operand.indices]
        if unused_indices:
            weight = self.simplifier.to_term(op.index_sum(term_to_expr(weight), *unused_indices))
        return GradientGoal(
            weight, operand, path, tuple(index for index in goal.summed_indices if index not in unused_indices)
        )

    def _create_application(
        self, rule: str, goal: GradientGoal, operand_index: int, weight: Term, **bindings: Expr | Term
    ) -> RuleApplication:
        return RuleApplication(
            rule,
            [self._create_operand_goal(goal, operand_index, weight)],
            {"K": goal.weight, "U": goal.node.args[operand_index], **bindings},
        )

    def _differentiate_variable(self, goal: GradientGoal) -> RuleApplication:
        is_variable = goal.node is self.variable
        weight = goal.weight if is_variable else self.simplifier.transpose(goal.weight)
        rule = "itself" if goal.node.is_scalar else "linear" if is_variable else "linear-transposed"
        return RuleApplication(
            rule,
            [SolvedTerm(weight, goal.path if is_variable else (*goal.path, 0), goal.summed_indices, is_variable)],
            {"K": goal.weight},
        )

    def _apply_chain_rule(
        self, goal: GradientGoal, operand_index: int, derivative: Expr, rule: str = "chain"
    ) -> RuleApplication:
        weight = self.simplifier.multiply_entrywise(
            goal.node.shape, (goal.weight, 1), (self.simplifier.to_term(derivative), 1)
        )
        rule = rule if goal.node.is_scalar else f"{rule}-entrywise"
        return self._create_application(
            rule, goal, operand_index, weight, F=goal.node, D=self.simplifier.simplify(derivative)
        )

    @_register_rule(op.neg)
    def _differentiate_neg(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        return self._create_application("constant-factor", goal, 0, goal.weight.scale_by(-1), c=op.create_scalar(-1))

    @_register_rule(op.defined)
    def _differentiate_defined(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        return self._create_application("definition", goal, 0, goal.weight)

    @_register_rule(op.transpose)
    def _differentiate_transpose(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        return self._create_application("transpose", goal, 0, self.simplifier.transpose(goal.weight))

    @_register_rule(op.trace)
    def _differentiate_trace(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        return self._create_application(
            "own-trace",
            goal,
            0,
            self.simplifier.multiply(goal.weight, create_identity_term(goal.node.args[0].shape[0])),
        )

    @_register_rule(op.total)
    def _differentiate_total(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        return self._create_application(
            "regroup", goal, 0, self.simplifier.multiply(goal.weight, create_ones_term(goal.node.args[0].shape))
        )

    @_register_rule(op.mul)
    def _differentiate_mul(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        simplifier, factors = self.simplifier, goal.node.args
        scalars, chain = partition_factors(factors)

        def multiply_factors(positions: Sequence[int]) -> Term:
            return simplifier.multiply(*[simplifier.to_term(factors[position]) for position in positions])

        active_run = chain if operand_index in chain else next(run for run in scalars if operand_index in run)
        scale = simplifier.multiply(*[multiply_factors(run) for run in scalars if run is not active_run])
        left, right = (
            multiply_factors([position for position in active_run if position < operand_index]),
            multiply_factors([position for position in active_run if position > operand_index]),
        )
        if active_run is chain:
            weight = simplifier.multiply(scale, simplifier.transpose(left), goal.weight, simplifier.transpose(right))
        else:
            outer_weight = (
                simplifier.compute_inner_product(goal.weight, multiply_factors(chain)) if chain else goal.weight
            )
            weight = simplifier.multiply(scale, outer_weight, simplifier.transpose(left), simplifier.transpose(right))
        if active_run is not chain and chain:
            return self._create_application(
                "scalar-factor", goal, operand_index, weight, M=term_to_expr(multiply_factors(chain))
            )
        if right.chain:
            displayed_weight = (
                simplifier.multiply(simplifier.transpose(goal.weight.matrix_part), left)
                if active_run is chain
                else left
            )
            return self._create_application(
                "cycle", goal, operand_index, weight, K=simplifier.transpose(displayed_weight), R=term_to_expr(right)
            )
        if scale != Term():
            return self._create_application("constant-factor", goal, operand_index, weight, c=term_to_expr(scale))
        return self._create_application("regroup", goal, operand_index, weight)

    @_register_rule(op.hadamard)
    def _differentiate_hadamard(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        other_factors = [arg for position, arg in enumerate(goal.node.args) if position != operand_index]
        return self._apply_constant_factor(goal, operand_index, op.hadamard.combine_operands(other_factors))

    def _apply_constant_factor(self, goal: GradientGoal, operand_index: int, factor: Expr) -> RuleApplication:
        weight = self.simplifier.multiply_entrywise(
            goal.node.shape, (goal.weight, 1), (self.simplifier.to_term(factor), 1)
        )
        return self._create_application(
            "constant-factor" if factor.is_scalar else "entrywise-factor",
            goal,
            operand_index,
            weight,
            c=factor,
            M=factor,
        )

    @_register_rule(op.divide, op.entry_divide)
    def _differentiate_divide(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        numerator, denominator = goal.node.args
        if operand_index == 0:
            return self._apply_constant_factor(goal, 0, op.entry_divide(op.ONE, denominator))
        if numerator is op.ONE and match_one_plus_exp(denominator):
            return self._differentiate_expanded_sigmoid(goal)
        derivative = op.neg(op.entry_divide(numerator, op.entry_power(denominator, op.create_scalar(2))))
        if denominator.is_scalar and not goal.node.is_scalar:
            weight = self.simplifier.compute_inner_product(goal.weight, self.simplifier.to_term(derivative))
            return self._create_application("quotient", goal, 1, weight, M=numerator)
        return self._apply_chain_rule(goal, 1, derivative)

    def _differentiate_expanded_sigmoid(self, goal: GradientGoal) -> RuleApplication:
        """Differentiate 1/(1 + eᵘ) as σ(1 − σ), which cancels against the derivative of an enclosing logarithm."""
        denominator = goal.node.args[1]
        position = next(position for position, arg in enumerate(denominator.args) if arg.op is op.exp)
        value = op.sigmoid(negate_expr(self.simplifier.simplify(denominator.args[position].args[0])))
        inner_goal = goal._replace(node=denominator.args[position], path=(*goal.path, 1, position), operand_index=None)
        application = self._apply_chain_rule(
            inner_goal, 0, op.neg(SCALAR_DERIVATIVES[op.sigmoid](value.args[0], value))
        )
        return application._replace(bindings={**application.bindings, "F": goal.node})

    @_register_rule(op.entry_power)
    def _differentiate_entry_power(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        base, exponent = goal.node.args
        if operand_index:
            return self._apply_chain_rule(goal, 1, op.hadamard(goal.node, op.log(base)))
        power = get_literal_value(exponent)
        if base.op is op.norm and power == 2:
            weight = self.simplifier.multiply(goal.weight, self.simplifier.to_term(base.args[0])).scale_by(2)
            return self._create_application("squared-norm", goal._replace(node=base, path=(*goal.path, 0)), 0, weight)
        decremented = op.add(exponent, op.create_scalar(-1)) if power is None else op.create_scalar(power - 1)
        return self._apply_chain_rule(
            goal, 0, op.hadamard(exponent, (op.power if goal.node.is_scalar else op.entry_power)(base, decremented))
        )

    @_register_rule(op.root)
    def _differentiate_root(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        radicand, degree = goal.node.args
        return self._apply_chain_rule(goal, 0, op.entry_divide(goal.node, op.mul(degree, radicand)))

    @_register_rule(op.power)
    def _differentiate_power(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        if goal.node.is_scalar:
            return self._differentiate_entry_power(goal, operand_index)
        if operand_index:
            raise UndefinedValueError(Message("gradient.whole-exponent"))
        simplifier, power = self.simplifier, get_integer_exponent(goal.node.args[1]) or 0
        base = simplifier.transpose(simplifier.to_term(goal.node.args[0]))
        splits = range(power) if power > 0 else range(power, 0)
        if simplifier.multiply(base, goal.weight).like_term_key == simplifier.multiply(goal.weight, base).like_term_key:
            return self._create_application(
                "power",
                goal,
                0,
                simplifier.multiply(goal.weight, simplifier.raise_to_power(base, power - 1)).scale_by(power),
            )
        weights = [
            simplifier.multiply(
                simplifier.raise_to_power(base, position),
                goal.weight,
                simplifier.raise_to_power(base, power - 1 - position),
            )
            for position in splits
        ]
        outcomes = [self._create_operand_goal(goal, 0, weight.scale_by(1 if power > 0 else -1)) for weight in weights]
        return RuleApplication("power-places", outcomes, {"K": goal.weight, "U": goal.node.args[0]})

    def _get_inverse_transpose(self, goal: GradientGoal) -> Term:
        return self.simplifier.transpose(self.simplifier.invert(self.simplifier.to_term(goal.node.args[0])))

    @_register_rule(op.inverse)
    def _differentiate_inverse(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        inverse_transpose = self._get_inverse_transpose(goal)
        return self._create_application(
            "inverse", goal, 0, self.simplifier.multiply(inverse_transpose, goal.weight, inverse_transpose).scale_by(-1)
        )

    @_register_rule(op.det)
    def _differentiate_det(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        if goal.node.args[0].is_scalar:
            return self._create_application("regroup", goal, 0, goal.weight)
        return self._create_application(
            "det",
            goal,
            0,
            self.simplifier.multiply(
                goal.weight, self.simplifier.to_term(goal.node), self._get_inverse_transpose(goal)
            ),
        )

    @_register_rule(op.logdet)
    def _differentiate_logdet(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        return self._create_application(
            "logdet", goal, 0, self.simplifier.multiply(goal.weight, self._get_inverse_transpose(goal))
        )

    @_register_rule(op.adjugate)
    def _differentiate_adjugate(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        simplifier, inverse_transpose, value = (
            self.simplifier,
            self._get_inverse_transpose(goal),
            self.simplifier.to_term(goal.node),
        )
        weights = (
            simplifier.multiply(simplifier.compute_inner_product(goal.weight, value), inverse_transpose),
            simplifier.multiply(inverse_transpose, goal.weight, simplifier.transpose(value)).scale_by(-1),
        )
        outcomes = [self._create_operand_goal(goal, 0, weight) for weight in weights]
        return RuleApplication("adjugate", outcomes, {"K": goal.weight, "U": goal.node.args[0]})

    @_register_rule(op.norm)
    def _differentiate_norm(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        simplifier = self.simplifier
        return self._create_application(
            "norm",
            goal,
            0,
            simplifier.multiply(
                goal.weight,
                simplifier.raise_to_power(simplifier.to_term(goal.node), -1),
                simplifier.to_term(goal.node.args[0]),
            ),
        )

    @_register_rule(op.diag)
    def _differentiate_diag(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        if goal.node.is_scalar:
            return self._create_application("regroup", goal, 0, goal.weight)
        weight, (rows, columns) = self.simplifier.compute_diag(goal.weight), goal.node.args[0].shape
        rule = "diag" if 1 in (rows, columns) else "diagonal"
        return self._create_application(rule, goal, 0, self.simplifier.transpose(weight) if rows == 1 else weight)

    def _differentiate_matrix_literal(self, goal: GradientGoal, dependent_indices: Sequence[int]) -> RuleApplication:
        matrix, width = term_to_expr(goal.weight), int(goal.node.shape[1])
        weights = [
            self.simplifier.to_term(
                op.entry(
                    matrix, op.create_scalar(operand_index // width + 1), op.create_scalar(operand_index % width + 1)
                )
            )
            for operand_index in dependent_indices
        ]
        return RuleApplication(
            "entries",
            [
                self._create_operand_goal(goal, operand_index, weight)
                for operand_index, weight in zip(dependent_indices, weights, strict=True)
            ],
            {},
        )

    @_register_rule(op.index_sum)
    def _differentiate_index_sum(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        node = goal.node
        outer_names = {
            index.name for index in (*goal.summed_indices, *term_to_expr(goal.weight).indices, *self.function.indices)
        }
        if conflicting_indices := [index for index in node.args[1:] if index.name in outer_names]:
            used_names = outer_names | {
                child.name for child in walk_all((self.function, node)) if child.op in _NAMED_OPERATIONS
            }
            unused_names = (
                name for number in count(1) for letter in "klij" if (name := f"{letter}{number}") not in used_names
            )
            node = substitute(
                node, {index: op.index(data=(next(unused_names), index.extent)) for index in conflicting_indices}
            )
            self._mark_dependent_nodes(node)
        return self._create_application(
            "index-sum", goal._replace(node=node, summed_indices=goal.summed_indices + node.args[1:]), 0, goal.weight
        )

    @_register_rule(op.entry)
    def _differentiate_entry(self, goal: GradientGoal, operand_index: int) -> RuleApplication:
        simplifier, matrix = self.simplifier, goal.node.args[0]
        row, column = get_subscripts(goal.node)
        free_indices = tuple(dict.fromkeys(index for index in (row, column) if index in goal.summed_indices))
        other_indices = [index for index in goal.summed_indices if index not in free_indices]
        contraction = (
            None
            if matrix.indices or not free_indices
            else contract_indices(term_to_expr(goal.weight), other_indices, free_indices)
        )
        if contraction is None:
            weight = simplifier.multiply(goal.weight, self._create_unit_matrix(matrix, row, column))
            return self._create_application("entry", goal, 0, weight)
        weight = simplifier.to_term(contraction)
        if row is column:
            weight = simplifier.compute_diag(weight) if weight.chain else weight
        elif row not in free_indices:
            weight = simplifier.multiply(self._create_unit_matrix(matrix, row, None), simplifier.transpose(weight))
        elif column not in free_indices:
            weight = simplifier.multiply(weight, self._create_unit_matrix(matrix, None, column))
        return self._create_application("gather", goal._replace(summed_indices=()), 0, weight)

    def _create_unit_matrix(self, matrix: Expr, row: Expr | None, column: Expr | None) -> Term:
        """Return a term of the shape of `matrix` whose only nonzero entry is a 1 at (`row`, `column`)."""
        left, right = (
            Term() if index is None or size == 1 else create_atomic_term(op.unit(index, data=size))
            for index, size in zip((row, column), matrix.shape, strict=True)
        )
        return self.simplifier.multiply(left, self.simplifier.transpose(right))
