"""Declares operations. The rules are required keywords, so a missing one fails at import."""

from collections.abc import Callable
from typing import NoReturn

from .. import dependency_masks
from ..arrays import Array
from ..expression import (
    EvaluationContext,
    Expr,
    Operation,
    PullbackRule,
    RewriteRule,
    ShapeRule,
    SourceRule,
)

type EvaluationRule = (
    Callable[[EvaluationContext, Expr], Array]
    | Callable[[EvaluationContext, Expr, Array], Array]
    | Callable[[EvaluationContext, Expr, Array, Array], Array]
)

OPERATIONS: dict[str, Operation] = {}


def reject_call(*arguments: object) -> NoReturn:
    """The rule for an unreachable case: a leaf has no operands, and a composite is rewritten before it is evaluated."""
    raise AssertionError("unreachable operation rule")


def register_operation(
    *,
    name: str,
    infer_shape: ShapeRule,
    evaluate: EvaluationRule,
    pullback: PullbackRule,
    spellings: tuple[str, ...] = (),
    mark_sources: SourceRule = dependency_masks.mark_entrywise,
    bound_index_start: int | None = None,
    is_entrywise: bool = False,
    is_rational: bool = True,
    is_internal: bool = False,
) -> Operation:
    """Register an operation. `Operation` describes the parameters."""
    if name in OPERATIONS:
        raise ValueError(f"operation {name!r} is already registered")
    operation = Operation(
        name,
        spellings,
        infer_shape,
        evaluate,
        pullback,
        mark_sources,
        bound_index_start,
        is_entrywise,
        is_rational,
        is_internal,
    )
    return OPERATIONS.setdefault(name, operation)


def register_leaf(
    *, name: str, infer_shape: ShapeRule, evaluate: Callable[[EvaluationContext, Expr], Array]
) -> Operation:
    return register_operation(name=name, infer_shape=infer_shape, evaluate=evaluate, pullback=reject_call)


def register_composite(
    *,
    name: str,
    infer_shape: ShapeRule,
    rewrite: RewriteRule | None,
    spellings: tuple[str, ...] = (),
    mark_sources: SourceRule = dependency_masks.mark_all,
    is_rational: bool = True,
) -> Operation:
    """Register an operation defined by `rewrite`. If that is None, a higher layer calls `register_rewrite`."""
    operation = register_operation(
        name=name,
        spellings=spellings,
        infer_shape=infer_shape,
        evaluate=reject_call,
        pullback=reject_call,
        mark_sources=mark_sources,
        is_rational=is_rational,
    )
    operation.rewrites = (rewrite,) if rewrite else ()
    return operation


def register_rewrite(operation: Operation) -> Callable[[RewriteRule], RewriteRule]:
    """Decorate a rule that returns an equal tree to compute with, or None. Rules are tried in order of registration."""

    def register(rule: RewriteRule) -> RewriteRule:
        operation.rewrites += (rule,)
        return rule

    return register
