"""Converts rule applications to the lines of a derivation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..algebra import operations as op
from ..algebra.expression import Expr, Path, count_printed_nodes, walk
from ..algebra.products import partition_factors
from ..messages import Math, Message
from ..printing.plain import to_plain_text
from ..printing.typeset import name_to_math, to_math
from ..simplifier.terms import Term, create_identity_term, term_to_expr
from .goals import GradientGoal, RuleApplication, SolvedTerm
from .laws import SYMBOL_ALIASES, parse_law
from .rules import GradientRules

_MAX_STEP_COUNT = 120
_MAX_PRINTED_SIZE = 30_000  # Summed over all lines.


class Step(NamedTuple):
    """One line of a derivation. All lines have the same value. Factors held constant are wrapped in `const(…)`."""

    expr: Expr
    rule: Message  # The name or a short description of the rule.
    law: Math | None  # The general statement of the rule.
    bindings: tuple[tuple[Math, Expr], ...]  # The value of each symbol of `law`.
    source_path: Path | None  # The subexpression of the previous line that the rule was applied to.
    changed_paths: tuple[Path, ...]  # The subexpressions of `expr` that replace it.


def create_step(
    expr: Expr, rule: str, source_path: Path | None = (), changed_paths: Sequence[Path] = ((),), **bindings: Expr
) -> Step:
    sides = parse_law(rule)
    aliased_bindings = {SYMBOL_ALIASES.get(rule, {}).get(symbol, symbol): value for symbol, value in bindings.items()}
    law_symbols = dict.fromkeys(name.name for side in sides for name in side.free_symbols)
    displayed_bindings = tuple(
        (name_to_math(symbol), aliased_bindings[symbol])
        for symbol in law_symbols
        if symbol in aliased_bindings and to_plain_text(aliased_bindings[symbol]) != symbol
    )
    return Step(
        expr,
        Message(f"gradient.{rule}"),
        to_math(*sides) if sides else None,
        displayed_bindings,
        source_path,
        tuple(changed_paths),
    )


def generate_steps(
    rules: GradientRules, root_goal: GradientGoal, applications: Sequence[RuleApplication], is_transposed: bool
) -> Iterator[Step]:
    """Convert `applications`, in left-to-right order, to steps. Truncates a derivation that exceeds the limits."""
    state: list[GradientGoal | SolvedTerm] = [root_goal]
    summands, goal_index, total_size = [_summand_to_expr(rules, root_goal)], 0, 0
    root = (0,) if is_transposed else ()
    for step_index, application in enumerate(applications):
        if step_index == _MAX_STEP_COUNT or total_size > _MAX_PRINTED_SIZE:
            yield create_step(summands[0], "and-so-on")
            return
        while isinstance(state[goal_index], SolvedTerm):
            goal_index += 1
        source_path, old_summand = (*root, goal_index) if len(summands) > 1 else root, summands[goal_index]
        new_summands = [_summand_to_expr(rules, outcome) for outcome in application.outcomes]
        state[goal_index : goal_index + 1], summands[goal_index : goal_index + 1] = application.outcomes, new_summands
        if new_summands == [old_summand]:
            continue
        line = op.add.combine_operands(summands or [op.zeros(data=rules.variable.shape)])
        total_size += count_printed_nodes(line)
        changed_paths = (
            [(*root, index) for index in range(goal_index, goal_index + len(new_summands))]
            if len(summands) > 1
            else [root]
        )
        bindings = {symbol: _binding_to_expr(rules, value) for symbol, value in application.bindings.items()}
        if application.rule == "product":
            bindings = _bind_product_factors(rules, *application.outcomes)
        yield create_step(
            op.transpose(line) if is_transposed else line,
            application.rule,
            source_path,
            changed_paths,
            A=rules.variable,
            **bindings,
        )


def _binding_to_expr(rules: GradientRules, value: Expr | Term) -> Expr:
    """A weight is displayed as the K of tr(K U)."""
    return term_to_expr(rules.simplifier.transpose(value.matrix_part)) if isinstance(value, Term) else value


def _bind_product_factors(
    rules: GradientRules, first: GradientGoal | SolvedTerm, *others: GradientGoal | SolvedTerm
) -> dict[str, Expr]:
    """Bind U and V of the product rule. Empty unless there are two dependent factors in a single matrix chain."""
    assert isinstance(first, GradientGoal) and first.operand_index is not None
    factors = first.node.args
    scalars, chain = partition_factors(factors)
    if len(others) > 1 or sum(len(run) > 1 for run in scalars) + bool(chain) > 1:
        return {}
    constant_factors = (
        []
        if first.weight.matrix_part in (Term(), create_identity_term(first.node.shape[0]))
        else [_binding_to_expr(rules, first.weight)]
    )
    left, right = (
        op.mul.combine_operands(factors[: first.operand_index + 1]),
        op.mul.combine_operands(factors[first.operand_index + 1 :]),
    )
    return {"U": op.mul.combine_operands([*constant_factors, left]), "V": right}


def _summand_to_expr(rules: GradientRules, item: GradientGoal | SolvedTerm) -> Expr:
    weight = item.weight
    if isinstance(item, GradientGoal):
        core = op.grad(_build_trace_form(rules, item), rules.variable)
    elif item.is_transposed and len(weight.chain) > 1:
        core = op.transpose(_binding_to_expr(rules, weight))
    else:
        core = term_to_expr(weight.matrix_part)
    scale = term_to_expr(weight.scalar_part._replace(coefficient=weight.magnitude))
    factors = [
        factor
        for product in (scale, core)
        if product is not op.ONE
        for factor in _get_factors(product, product is scale or isinstance(item, SolvedTerm))
    ]
    tree = op.mul.combine_operands(factors or [op.ONE])
    tree = op.index_sum(tree, *item.summed_indices) if item.summed_indices else tree
    return op.neg(tree) if weight.coefficient < 0 else tree


def _build_trace_form(rules: GradientRules, goal: GradientGoal) -> Expr:
    node, weight = goal.node, goal.weight
    if goal.operand_index is not None:
        node = node.with_args(
            arg if index == goal.operand_index else _hold_constant(rules, arg) for index, arg in enumerate(node.args)
        )
    if not weight.chain:
        return node
    if weight.has_equal_entries:
        return op.total(node)
    if weight.chain[0].base.op is op.identity:
        return op.trace(node)
    constant_factors = [_hold_constant(rules, factor) for factor in _get_factors(_binding_to_expr(rules, weight))]
    # Parentheses prevent a 1×1 subproduct from associating with K.
    is_matrix_chain = node.op is op.mul and all(1 not in arg.shape for arg in node.args[1:-1])
    product = op.mul(
        *constant_factors, *_get_factors(node, is_matrix_chain and (node.args[0].shape[0] != 1 or len(node.args) == 2))
    )
    return product if product.is_scalar else op.trace(product)


def _get_factors(expr: Expr, should_split: bool = True) -> Sequence[Expr]:
    return expr.args if should_split and expr.op is op.mul else [expr]


def _hold_constant(rules: GradientRules, expr: Expr) -> Expr:
    is_dependent = any(node is rules.variable or node in rules.entry_symbols for node in walk(expr))
    return op.const(expr) if is_dependent else expr
