"""Identities of scalar functions that simplify a product of powers."""

from ..algebra import operations as op
from ..algebra.expression import Expr
from .terms import Powers, merge_powers


def match_one_plus_exp(expr: Expr) -> Expr | None:
    """Return eᶻ if `expr` is 1 + eᶻ, else None."""
    if expr.op is op.add and len(expr.args) == 2 and op.ONE in expr.args:
        return next((arg for arg in expr.args if arg.op is op.exp), None)
    return None


def negate_expr(expr: Expr) -> Expr:
    return expr.args[0] if expr.op is op.neg else op.neg(expr)


def simplify_powers(powers: Powers) -> Powers:
    """Rewrite 1/(1 + eᶻ) as σ(−z) and eᶻ σ(−z) as σ(z), which cannot overflow.

    If u is also a base, rewrite |u|² as u² and (√u)² as u.
    """
    for base, exponent in powers:
        if exponent.denominator != 1:
            continue
        if exponent < 0 and (exponential := match_one_plus_exp(base)):
            changes = [(base, -exponent), (op.sigmoid(negate_expr(exponential.args[0])), -exponent)]
        elif base.op is op.exp and exponent > 0 and dict(powers).get(op.sigmoid(negate_expr(base.args[0])), 0) >= 1:
            changes = [(base, -1), (op.sigmoid(negate_expr(base.args[0])), -1), (op.sigmoid(base.args[0]), 1)]
        elif base.op in (op.absolute, op.sqrt) and exponent % 2 == 0 and base.args[0] in dict(powers):
            changes = [(base, -exponent), (base.args[0], exponent if base.op is op.absolute else exponent // 2)]
        else:
            continue
        return simplify_powers(merge_powers([*powers, *changes]))
    return powers
