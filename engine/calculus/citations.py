"""Pattern matching of a cited rule, such as tr AB = tr BA, against two consecutive lines of a derivation."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from ..algebra import operations as op
from ..algebra.expression import Expr, walk
from ..algebra.recursion import allow_deep_recursion
from ..errors import NablabError

type Factors = tuple[Expr, ...]
type Bindings = dict[Expr, Factors]
_MAX_ATTEMPT_COUNT = 5_000  # A product has exponentially many partitions.


@lru_cache(maxsize=512)
@allow_deep_recursion
def match_cited_rule(rule: tuple[Expr, Expr], before: Expr, after: Expr) -> dict[Expr, Expr]:
    """Bind the symbols of `rule` so that one side occurs in `before` and the other in `after`. Empty if none match."""
    matcher = _PatternMatcher()
    for first, second in (rule, rule[::-1]):
        for bindings in matcher.find_matches(first, before, {}):
            for all_bindings in matcher.find_matches(second, after, bindings):
                try:
                    return {
                        symbol: op.mul.combine_operands(all_bindings[symbol])
                        for symbol in sorted(all_bindings, key=repr)
                    }
                except NablabError:
                    continue
    return {}


class _PatternMatcher:
    """Matches modulo associativity of products. A pattern symbol binds to one or more consecutive factors."""

    def __init__(self) -> None:
        self._attempt_count = 0

    def find_matches(self, pattern: Expr, root: Expr, bindings: Bindings) -> Iterator[Bindings]:
        for node in reversed(walk(root, lambda node: () if node.op is op.defined else node.args)):
            yield from self._match_node(pattern, node, bindings)

    def _match_node(self, pattern: Expr, node: Expr, bindings: Bindings) -> Iterator[Bindings]:
        return self._match_factors(_flatten_factors(pattern), _flatten_factors(node), bindings)

    def _match_factors(self, patterns: Factors, factors: Factors, bindings: Bindings) -> Iterator[Bindings]:
        self._attempt_count += 1
        if not patterns or not factors or self._attempt_count > _MAX_ATTEMPT_COUNT:
            if not patterns and not factors:
                yield bindings
            return
        first, factor = patterns[0], factors[0]
        if first.op is op.symbol:
            for length in range(1, len(factors) - len(patterns) + 2):
                if bindings.get(first, factors[:length]) == factors[:length]:
                    yield from self._match_factors(
                        patterns[1:], factors[length:], {**bindings, first: factors[:length]}
                    )
        elif first.op is factor.op and len(first.args) == len(factor.args) and _has_same_data(first, factor):
            for extended_bindings in self._match_operands(first.args, factor.args, bindings):
                yield from self._match_factors(patterns[1:], factors[1:], extended_bindings)

    def _match_operands(
        self, patterns: Sequence[Expr], nodes: Sequence[Expr], bindings: Bindings
    ) -> Iterator[Bindings]:
        if not patterns:
            yield bindings
            return
        for extended_bindings in self._match_node(patterns[0], nodes[0], bindings):
            yield from self._match_operands(patterns[1:], nodes[1:], extended_bindings)


def _has_same_data(pattern: Expr, node: Expr) -> bool:
    """Size data in `pattern` matches any size."""
    return pattern.op in (op.identity, op.ones, op.zeros, op.index) or pattern.data == node.data


def _flatten_factors(expr: Expr) -> Factors:
    return tuple(factor for arg in expr.args for factor in _flatten_factors(arg)) if expr.op is op.mul else (expr,)
