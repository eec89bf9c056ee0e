"""The general statement of each rule. A is the variable, U and V depend on it, and the other symbols are constant."""

from functools import cache

from ..algebra.expression import Expr
from ..parsing.parse import parse_claim

# F is an entrywise function of U, and D is its derivative at U.
LAWS = {
    "by-transpose": "grad(f, A') = grad(f, A)'",
    "constant": "grad(c, A) = 0",
    "sum": "grad(f + g, A) = grad(f, A) + grad(g, A)",
    "sum-constants": "grad(f + c, A) = grad(f, A)",
    "constant-factor": "grad(c f, A) = c grad(f, A)",
    "product": "grad(tr(U V), A) = grad(tr(U const(V)), A) + grad(tr(const(U) V), A)",
    "cycle": "tr(K U R) = tr(R K U)",
    "transpose": "tr(K U') = tr(K' U)",
    "own-trace": "tr(f) = f",
    "linear": "grad(tr(K A), A) = K'",
    "linear-transposed": "grad(tr(K A'), A) = K",
    "scalar-factor": "tr(K (f M)) = tr(K M) f",
    "quotient": "grad(tr(K (M/f)), A) = -tr(K M)/f^2 grad(f, A)",
    "entrywise-factor": "tr(K (M .* U)) = tr((K' .* M)' U)",
    "chain": "grad(h, A) = d grad(f, A)",
    "chain-entrywise": "grad(tr(K F), A) = grad(tr(const(K' .* D)' U), A)",
    "squared-norm": "grad(norm(U)^2, A) = 2 grad(tr(const(U)' U), A)",
    "norm": "grad(norm(U), A) = grad(tr(const(U)' U), A)/norm(U)",
    "det": "grad(det(U), A) = det(U) grad(tr(const(inv(U)) U), A)",
    "logdet": "grad(logdet(U), A) = grad(tr(const(inv(U)) U), A)",
    "inverse": "grad(tr(K inv(U)), A) = -grad(tr(const(inv(U)) K const(inv(U)) U), A)",
    "adjugate": "adj(U) = det(U) inv(U)",
    "power": "grad(tr(U^3), A) = 3 grad(tr(const(U^2) U), A)",
    "power-places": "grad(tr(K U^2), A) = grad(tr(K const(U) U), A) + grad(tr(const(U) K U), A)",
    "diag": "tr(K diag(u)) = diag(K)' u",
    "diagonal": "k' diag(U) = tr(diag(k) U)",
    "gather": "sum(G[i,j] U[i,j], i, j) = tr(G' U)",
    "transposes": "(U V)' = V' U'",
}
# The symbol that a law uses for a binding where the value is a scalar or a column.
SYMBOL_ALIASES = {
    "chain": {"F": "h", "D": "d", "U": "f"},
    "own-trace": {"U": "f"},
    "scalar-factor": {"U": "f"},
    "quotient": {"U": "f"},
    "diag": {"U": "u"},
}


@cache
def parse_law(rule: str) -> tuple[Expr, ...]:
    """Return the sides of the law for `rule`, or () if it has no entry in `LAWS`."""
    if rule not in LAWS:
        return ()
    return parse_claim(LAWS[rule], ["c, d, f, g, h: 1 x 1"]).lines[0].sides
