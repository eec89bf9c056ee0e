"""The intermediate values of an evaluation, without holding all the large ones at once."""

from collections import OrderedDict

from ..algebra.expression import Expr
from .arithmetic import Array

MAX_EVICTABLE_ENTRY_COUNT = 12_000_000  # 96 MB of floats
MIN_EVICTABLE_SIZE = 1_000
MAX_RECOMPUTATION_COST = 32  # operations


class ValueCache:
    """Evicts the least recently used large values, which the evaluator recomputes on demand.

    A value that took more than `MAX_RECOMPUTATION_COST` operations to recompute becomes a checkpoint and is not evicted
    again. Otherwise shared subexpressions could take exponential time. Small values and inputs are never evicted.
    """

    def __init__(self) -> None:
        self.operation_count = 0  # Excludes the operations that a checkpoint saves from being repeated.
        self._permanent: dict[Expr, Array] = {}
        self._evictable: OrderedDict[Expr, Array] = OrderedDict()
        self._evictable_entry_count = 0
        self._evicted_nodes: set[Expr] = set()

    def get(self, node: Expr) -> Array | None:
        value = self._permanent.get(node)
        if value is None and self._evictable and (value := self._evictable.pop(node, None)) is not None:
            self._evictable[node] = value
        return value

    def put(self, node: Expr, value: Array, start_count: int) -> None:
        """Store `value`. `start_count` is the `operation_count` from before its operands were evaluated."""
        self.operation_count += 1
        if value.size < MIN_EVICTABLE_SIZE or node.op.name == "symbol":
            self._permanent[node] = value
        elif node in self._evicted_nodes and self.operation_count - start_count > MAX_RECOMPUTATION_COST:
            self._permanent[node], self.operation_count = value, start_count
        else:
            self._evictable[node] = value
            self._evictable_entry_count += value.size
            self._evict()

    def _evict(self) -> None:
        while self._evictable_entry_count > MAX_EVICTABLE_ENTRY_COUNT and len(self._evictable) > 1:
            node, value = self._evictable.popitem(last=False)
            self._evictable_entry_count -= value.size
            self._evicted_nodes.add(node)
