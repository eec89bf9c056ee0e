"""Points where a differentiation rule is undefined, though the function is smooth.

Where u is 0 and so is its derivative, |u| and ‖u‖ have derivative 0, as abs(xᵀx) has at 0. And a power of 0 may be
constant: x⁰, 0ʸ for y > 0, and the root of an entry that is always 0, such as a masked one.
"""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

import numpy as np

from ..algebra import operations as op
from ..algebra.expression import Expr, find_dependent_nodes, substitute, walk
from ..autodiff.reverse_mode import get_entry_symbols
from ..errors import NablabError
from .arithmetic import Array, InexactError

type ExactEvaluate = Callable[[Expr], Array]
_MAX_LITERAL_ENTRY_COUNT = 2_500


def remove_singularities(gradient: Expr, evaluate_exactly: ExactEvaluate) -> Expr:
    """Return a tree without removable singularities that equals `gradient` at the inputs of `evaluate_exactly`."""
    function, variable = gradient.args
    nodes = walk(function)
    if any(node.indices or node.op in (op.grad, op.diff) for node in nodes):
        return gradient  # The singularity may not be removable in a higher derivative.
    symbol = variable.args[0] if variable.op is op.transpose else variable
    dependent_nodes, replacements = find_dependent_nodes(function, symbol), {symbol: symbol}
    for node in nodes:
        if node is not symbol:
            replacements[node] = rebuilt = node.with_args([replacements[arg] for arg in node.args])
            is_power = node.op in (op.sqrt, op.entry_power) or (node.op is op.power and node.is_scalar)
            if node in dependent_nodes and (is_power or node.op in (op.absolute, op.norm)):
                with suppress(InexactError, NablabError):
                    replacements[node] = (_replace_zero_base if is_power else _mask_stationary_zeros)(
                        rebuilt, symbol, evaluate_exactly
                    )
    return op.grad(replacements[function], variable)


def _mask_stationary_zeros(node: Expr, symbol: Expr, evaluate_exactly: ExactEvaluate) -> Expr:
    operand = node.args[0]
    zero_mask = evaluate_exactly(operand) == 0
    if not (zero_mask.all() if node.op is op.norm else zero_mask.any()):
        return node
    # With large random weights, the derivatives of the entries cancel with negligible probability.
    weights = _create_literal(zero_mask * _create_random_integers(zero_mask.shape))
    if (evaluate_exactly(op.grad(op.total(op.hadamard(weights, operand)), symbol)) != 0).any():
        return node
    return op.ZERO if node.op is op.norm else op.hadamard(_create_literal(~zero_mask), node)


def _replace_zero_base(power: Expr, symbol: Expr, evaluate_exactly: ExactEvaluate) -> Expr:
    """Where `power` is locally constant, replace a base of 0 by 1, and restore a result of 0 with a mask."""
    base, exponent = (*power.args, op.create_scalar(Fraction(1, 2)))[:2]
    zero_mask, exponents = evaluate_exactly(base) == 0, evaluate_exactly(exponent)
    if not zero_mask.any() or get_entry_symbols(symbol):  # Dependence on entry symbols is not tracked.
        return power
    one_result_mask = zero_mask & (exponents == 0) & (exponent not in find_dependent_nodes(exponent, symbol))
    zero_result_mask = zero_mask & (exponents > 0) & _find_identically_zero(base, symbol, evaluate_exactly)
    if not (one_result_mask | zero_result_mask).any():
        return power
    return op.hadamard(
        _create_literal(~zero_result_mask),
        op.entry_power(op.add(base, _create_literal(one_result_mask | zero_result_mask)), exponent),
    )


def _find_identically_zero(base: Expr, symbol: Expr, evaluate_exactly: ExactEvaluate) -> Array | bool:
    """Find the entries of `base` that are 0 at large random values, and so almost surely for every `symbol`."""
    dependent_nodes = find_dependent_nodes(base, symbol)
    if base not in dependent_nodes:
        return True
    if any(node.op is op.const for node in walk(base)) or not all(map(op.is_rational, dependent_nodes)):
        return False
    return (
        evaluate_exactly(
            substitute(base, {symbol: _create_literal(_create_random_integers(evaluate_exactly(symbol).shape))})
        )
        == 0
    )


def _create_random_integers(shape: tuple[int, ...]) -> Array:
    return np.random.default_rng(0).integers(1 << 62, size=shape)


def _create_literal(entries: Array) -> Expr:
    if entries.size > _MAX_LITERAL_ENTRY_COUNT:
        raise InexactError
    numbers = [op.create_scalar(int(entry)) for entry in entries.flat]
    return op.matrix(*numbers, data=entries.shape) if len(numbers) > 1 else numbers[0]
