"""Switches: the expressions at whose zeros a claim changes from one smooth formula to another.

|u|, ‖u v‖ and √(u²) all have the switch u. Trials on one side of its zeros say nothing about the other side.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..algebra import operations as op
from ..algebra.expression import Expr, walk_all
from ..algebra.shapes import get_integer_exponent
from .bounds import get_bounds, has_constant_sign
from .sizes import get_size_variables


class Switch(NamedTuple):
    """If `needs_both_signs` is false, `expr` may only touch zero, as the argument of a root does."""

    expr: Expr
    needs_both_signs: bool


def find_switches(sides: Sequence[Expr]) -> list[Switch]:
    """The switches that depend on a symbol or a size, inner ones first."""
    nodes = walk_all(sides)
    switches = [switch for node in nodes for switch in _get_own_switches(node)]
    # exp(log(u)/2) is a root. Also, the other sign of a switch may lie in another part of a logarithm's domain.
    if switches or any(node.op is op.exp or is_real_power(node) for node in nodes):
        switches += [switch for node in nodes if node.op is op.log for switch in _split_root(node.args[0])]
    signed = {switch.expr for switch in switches if switch.needs_both_signs}
    return [
        Switch(expr, expr in signed)
        for expr in dict.fromkeys(switch.expr for switch in switches)
        if (expr.free_symbols or get_size_variables([expr]))
        and get_bounds(expr)[0] <= 0
        and expr.op not in (op.exp, op.sigmoid)
    ]


def _get_own_switches(node: Expr) -> Iterator[Switch]:
    if node.op in (op.absolute, op.root) or (node.op is op.norm and node.args[0].is_scalar):
        yield from _split_absolute(node.args[0])
    elif node.op is op.norm:
        for factor, _ in _factorize(node.args[0]):
            if factor.is_scalar:
                yield from _split_absolute(factor)
            else:
                yield Switch(op.total(op.hadamard(factor, factor)), False)
    elif node.op is op.sqrt or is_real_power(node):
        yield from _split_root(node.args[0])


def is_real_power(node: Expr) -> bool:
    return node.op in (op.power, op.entry_power) and not op.is_rational(node)


def _split_root(argument: Expr) -> Iterator[Switch]:
    for factor, exponent in _factorize(argument):
        if abs(exponent) > 1:
            yield from _split_absolute(factor)
        else:
            yield Switch(factor, False)


def _split_absolute(argument: Expr) -> Iterator[Switch]:
    """The sign of a product can change by one factor while another factor stays hidden, so each is a switch."""
    if has_constant_sign(argument):
        return
    for factor, _ in _factorize(argument):
        if factor.op is op.matrix:
            for entry in factor.args:
                yield from _split_absolute(entry)
        elif not has_constant_sign(factor):
            yield Switch(factor, True)


def _factorize(expr: Expr, exponent: int = 1) -> Iterator[tuple[Expr, int]]:
    """Factors of each entry of `expr`, up to sign, with their exponents."""
    if expr.op in (op.neg, op.defined, op.const, op.transpose):
        yield from _factorize(expr.args[0], exponent)
    elif expr.op in (op.hadamard, op.divide, op.entry_divide):
        for arg in dict.fromkeys(expr.args):
            yield from _factorize(arg, exponent * expr.args.count(arg))
    elif expr.op is op.mul and (scalars := [arg for arg in expr.args if arg.is_scalar]):
        matrices = [arg for arg in expr.args if not arg.is_scalar]
        for arg in dict.fromkeys(scalars):
            yield from _factorize(arg, exponent * scalars.count(arg))
        if matrices:
            yield from _factorize(op.mul.combine_operands(matrices), exponent)
    elif (expr.op is op.entry_power or (expr.op is op.power and expr.is_scalar)) and op.is_rational(expr):
        yield from _factorize(expr.args[0], exponent * (get_integer_exponent(expr.args[1]) or 0))
    else:
        yield expr, exponent
