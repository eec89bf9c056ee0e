"""Closed-form gradients.

    gradient = derive_gradient(f, A)   # A is a symbol or its transpose
    gradient.expr                      # CAB + CᵀABᵀ
    gradient.terms                     # (path, term) for each occurrence of A in f, from left to right
    gradient.steps                     # the derivation from ∇_A f to gradient.expr
    gradient.to_worksheet("en")        # the derivation as worksheet source

A closed form may be undefined where the gradient exists, as |A|A⁻ᵀ is at a singular A. For the numeric value, evaluate
`gradient.unevaluated_expr`.
"""

from functools import cached_property

from ..algebra import operations as op
from ..algebra.expression import Expr, Path, count_printed_nodes, get_printed_args, walk
from ..algebra.limits import MAX_NODE_COUNT, create_limit_exceeded_error
from ..algebra.recursion import allow_deep_recursion
from ..messages import Language, translate
from ..printing.plain import to_plain_text
from ..simplifier.contraction import contract_indices
from ..simplifier.factoring import shorten_sum, sort_terms
from ..simplifier.simplify import Simplifier
from ..simplifier.terms import Term, collect_like_terms, create_ones_term, sum_to_expr, term_to_expr
from .goals import GradientGoal, RuleApplication, SolvedTerm
from .rules import GradientRules
from .steps import Step, create_step, generate_steps

_NAMED_OPERATIONS = (op.symbol, op.defined)
_MAX_UNMEASURED_APPLICATION_COUNT = 16  # So few rule applications cannot exceed `MAX_NODES`.


def derive_gradient(function: Expr, variable: Expr) -> Gradient:
    """Raises `NablabError` if `function` is not a scalar or a limit is exceeded."""
    return Gradient(op.grad(function, variable))


@allow_deep_recursion
def expand_gradients(expr: Expr) -> Expr:
    """Replace each gradient and derivative in `expr` by its closed form, where one is found."""
    nodes = walk(expr)
    if not any(node.op in (op.grad, op.diff) for node in nodes):
        return expr
    replacements: dict[Expr, Expr] = {}
    for node in nodes:
        rebuilt = node.with_args([replacements[arg] for arg in node.args])
        replacements[node] = _derive_derivative(*rebuilt.args) or rebuilt if node.op in (op.grad, op.diff) else rebuilt
    return replacements[expr]


def _derive_derivative(function: Expr, variable: Expr) -> Expr | None:
    if not function.is_scalar:
        axes = [(f"{axis}{function.depth}′", size) for axis, size in zip("rc", function.shape, strict=True)]
        indices = tuple(op.index(data=axis) for axis in axes if axis[1] != 1)
        entry = _derive_derivative(op.entry(function, *indices), variable)
        matrix = contract_indices(Simplifier().simplify(entry), (), indices) if entry else None
        return matrix and Simplifier().simplify(op.transpose(matrix) if function.shape[0] == 1 else matrix)
    if variable.op is op.entry:
        return op.entry(derive_gradient(function, variable.args[0]).expr, *variable.args[1:])
    return derive_gradient(function, variable).expr


class Gradient:
    @allow_deep_recursion
    def __init__(self, unevaluated_expr: Expr) -> None:
        self.unevaluated_expr = unevaluated_expr
        self.function, self.variable = unevaluated_expr.args
        self._is_transposed = self.variable.op is op.transpose
        symbol = self.variable.args[0] if self._is_transposed else self.variable
        self._simplifier = simplifier = Simplifier()
        self._rules = GradientRules(expand_gradients(self.function), symbol, simplifier)
        self._root_goal = GradientGoal(Term(), self._rules.function, ())
        self._applications: list[RuleApplication] = []
        self._solved_terms: list[tuple[Path, Term]] = []
        pending: list[GradientGoal | SolvedTerm] = [self._root_goal]
        while pending:
            item = pending.pop()
            if isinstance(item, GradientGoal):
                self._applications.append(self._rules.apply_rule(item))
                pending += reversed(self._applications[-1].outcomes)
            else:
                term = (
                    simplifier.to_term(op.index_sum(term_to_expr(item.weight), *item.summed_indices))
                    if item.summed_indices
                    else item.weight
                )
                self._solved_terms.append((item.path, simplifier.transpose(term) if self._is_transposed else term))
        terms = [term for _, term in self._solved_terms] or [create_ones_term(unevaluated_expr.shape).scale_by(0)]
        if (
            len(self._applications) > _MAX_UNMEASURED_APPLICATION_COUNT
            and count_printed_nodes(sum_to_expr(collect_like_terms(terms))) > MAX_NODE_COUNT
        ):
            raise create_limit_exceeded_error("nodes", MAX_NODE_COUNT)
        self._stages = self._simplify_in_stages(terms)
        self.expr = sum_to_expr(self._stages[-1][1])

    @cached_property
    @allow_deep_recursion
    def terms(self) -> tuple[tuple[Path, Expr], ...]:
        """An occurrence inside a nested gradient is reported at the path of that gradient."""
        terms_by_occurrence: dict[Path, list[Term]] = {}
        for term_path, term in self._solved_terms:
            terms_by_occurrence.setdefault(self._get_occurrence_path(term_path), []).append(term)
        return tuple(
            (path, sum_to_expr(self._simplify_in_stages(terms)[-1][1]))
            for path, terms in sorted(terms_by_occurrence.items())
        )

    @cached_property
    @allow_deep_recursion
    def steps(self) -> tuple[Step, ...]:
        function, symbol = self._rules.function, self._rules.variable
        steps = [create_step(self.unevaluated_expr, "start", None, ())]
        if function is not self.function:
            steps.append(create_step(op.grad(function, self.variable), "inner-gradients", (0,), [(0,)]))
        if self._is_transposed:
            steps.append(create_step(op.transpose(op.grad(function, symbol)), "by-transpose", A=symbol, f=function))
        steps += generate_steps(self._rules, self._root_goal, self._applications, self._is_transposed)
        for rule, terms in self._stages:
            line = sum_to_expr(terms)
            if steps[-1].rule.key == "gradient.and-so-on" and rule == "transposes":
                steps[-1] = steps[-1]._replace(expr=line)
            elif line is not steps[-1].expr:
                nodes = walk(steps[-1].expr, get_printed_args)
                has_transposed_product = any(node.op is op.transpose and node.args[0].op is op.mul for node in nodes)
                steps.append(create_step(line, "tidy" if rule == "transposes" and not has_transposed_product else rule))
        return tuple(steps)

    def to_worksheet(self, language: Language = "en") -> str:
        """Return worksheet source: the declarations, then each step with its rule as a comment."""
        lines = []
        for symbol in walk(self.unevaluated_expr):
            if symbol.op is op.symbol or (symbol.op is op.defined and symbol.properties):
                lines.append("{}: {} x {} ".format(symbol.name, *symbol.shape) + " ".join(sorted(symbol.properties)))
            if symbol.op is op.defined:
                lines.append(f"{symbol.name} := {to_plain_text(symbol.args[0])}")
        lines += ["", to_plain_text(self.unevaluated_expr)]
        lines += [f"= {to_plain_text(line.expr)}    # {translate(line.rule, language)}" for line in self.steps[1:]]
        return "\n".join(map(str.rstrip, lines)) + "\n"

    def _simplify_in_stages(self, terms: list[Term]) -> list[tuple[str, list[Term]]]:
        """Return the rule key and the resulting terms of each simplification stage."""
        simplifier, stages = self._simplifier, [("transposes", terms)]
        if self._has_properties:
            simplifier = Simplifier(use_properties=True)
            terms = [simplifier.to_term(term_to_expr(term)) for term in terms]
            stages.append(("properties", terms))
        collected_terms = sort_terms(collect_like_terms(terms))
        stages.append(("collect" if len(collected_terms) < len(terms) else "reorder", collected_terms))
        shortest_terms = shorten_sum(simplifier, collected_terms)
        if any(factor.power < 0 and factor.base.op is op.mul for term in collected_terms for factor in term.chain):
            inverse_splitter = Simplifier(use_properties=True, split_inverses=True)
            split_terms = collect_like_terms([inverse_splitter.to_term(term_to_expr(term)) for term in collected_terms])
            if len(to_plain_text(sum_to_expr(candidate := shorten_sum(inverse_splitter, split_terms)))) < len(
                to_plain_text(sum_to_expr(shortest_terms))
            ):
                stages.append(("split-inverses", split_terms))
                shortest_terms = candidate
        return [*stages, ("factor", shortest_terms)]

    @cached_property
    def _has_properties(self) -> bool:
        return any(node.op in _NAMED_OPERATIONS and node.properties for node in walk(self.function))

    def _get_occurrence_path(self, term_path: Path) -> Path:
        node = self.function
        for depth, operand_index in enumerate(term_path):
            if node.op in (op.grad, op.diff) or node in self._rules.rewritten_nodes:
                return term_path[:depth]
            node = node.args[operand_index]
        return term_path
