"""Scalar functions, applied to each entry."""

from collections.abc import Callable
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np
lazy from flint import arb

from .. import shapes
from ..arrays import Array
from ..expression import EvaluationContext, Expr, Operation
from .basic import (
    ONE,
    add,
    corner,
    create_scalar,
    entry_divide,
    hadamard,
    mul,
    neg,
)
from .linalg import det, logdet
from .registry import register_operation, register_rewrite

type BallFunction = Callable[[arb], arb]


class EntrywiseKernels(NamedTuple):
    """The implementations of a function in each arithmetic."""

    floating: Callable[[Array], Array]
    interval: BallFunction
    rational_point: tuple[int, Fraction | int] | None = None  # The one rational argument with a rational value.
    domain: Literal["real", "positive", "nonnegative"] = "real"


ENTRYWISE_KERNELS: dict[str, EntrywiseKernels] = {}


def register_entrywise(
    *,
    name: str,
    kernels: EntrywiseKernels,
    pullback: Callable[[Expr, Expr, Expr], Expr],
    aliases: tuple[str, ...] = (),
    is_internal: bool = False,
) -> Operation:
    """`pullback` takes the upstream gradient, the operand x and the output y."""

    def evaluate(evaluator: EvaluationContext, node: Expr, operand: Array) -> Array:
        return evaluator.arithmetic.apply_function(name, operand)

    operation = register_operation(
        name=name,
        spellings=(name, *aliases),
        infer_shape=shapes.get_operand_shape,
        evaluate=evaluate,
        pullback=lambda node, upstream, operand_index: pullback(upstream, node.args[0], node),
        is_entrywise=True,
        is_rational=False,
        is_internal=is_internal,
    )
    ENTRYWISE_KERNELS[name] = kernels
    return operation


exp: Operation = register_entrywise(
    name="exp",
    kernels=EntrywiseKernels(np.exp, lambda x: x.exp(), (0, 1)),
    pullback=lambda upstream, x, y: hadamard(upstream, y),
)
log: Operation = register_entrywise(
    name="log",
    aliases=("ln",),
    kernels=EntrywiseKernels(np.log, lambda x: x.log(), (1, 0), domain="positive"),
    pullback=lambda upstream, x, y: entry_divide(upstream, x),
)
sqrt: Operation = register_entrywise(
    name="sqrt",
    kernels=EntrywiseKernels(np.sqrt, lambda x: x.sqrt(), domain="nonnegative"),
    pullback=lambda upstream, x, y: entry_divide(upstream, mul(create_scalar(2), y)),
)
absolute: Operation = register_entrywise(
    name="abs", kernels=EntrywiseKernels(np.abs, abs), pullback=lambda upstream, x, y: hadamard(corner(upstream, y), x)
)
sin: Operation = register_entrywise(
    name="sin",
    kernels=EntrywiseKernels(np.sin, lambda x: x.sin(), (0, 0)),
    pullback=lambda upstream, x, y: hadamard(upstream, cos(x)),
)
cos: Operation = register_entrywise(
    name="cos",
    kernels=EntrywiseKernels(np.cos, lambda x: x.cos(), (0, 1)),
    pullback=lambda upstream, x, y: neg(hadamard(upstream, sin(x))),
)
# 1 − σ(x) and 1 − tanh² x would suffer catastrophic cancellation in the tails.
sigmoid: Operation = register_entrywise(
    name="sigmoid",
    kernels=EntrywiseKernels(lambda x: 1 / (1 + np.exp(-x)), lambda x: 1 / (1 + (-x).exp()), (0, Fraction(1, 2))),
    pullback=lambda upstream, x, y: hadamard(upstream, y, sigmoid(neg(x))),
)
tanh: Operation = register_entrywise(
    name="tanh",
    kernels=EntrywiseKernels(np.tanh, lambda x: x.tanh(), (0, 0)),
    pullback=lambda upstream, x, y: hadamard(
        upstream, create_scalar(4), sigmoid(mul(create_scalar(2), x)), sigmoid(mul(create_scalar(-2), x))
    ),
)
nonnegative: Operation = register_entrywise(
    name="nonnegative",
    kernels=EntrywiseKernels(lambda x: x, lambda x: x, domain="nonnegative"),
    pullback=lambda upstream, x, y: upstream,
    is_internal=True,
)


@register_rewrite(log)
def _rewrite_log(node: Expr) -> Expr | None:
    """Avoid underflow in a determinant, and catastrophic cancellation in 1 − σ(z) for large z."""
    inner = node.args[0]
    if inner.op is add and len(inner.args) == 2 and inner.args[0] is ONE and inner.args[1].op is neg:
        subtracted = inner.args[1].args[0]
        return log(sigmoid(neg(*subtracted.args))) if subtracted.op is sigmoid else None
    return logdet(*inner.args) if inner.op is det else None
