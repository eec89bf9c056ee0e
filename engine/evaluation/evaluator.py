"""The value of a tree in one arithmetic.

    Evaluator(FloatArithmetic(), {"A": array}).evaluate(expr)

Size variables are inferred from the values, so one parsed tree serves trials at every size.
`AdaptiveEvaluator` chooses the arithmetic automatically.
"""

from collections.abc import Mapping
from contextlib import suppress
from math import prod

from ..algebra import operations as op
from ..algebra.arrays import align_axes
from ..algebra.expression import Expr, Size, collect_free_indices
from ..algebra.limits import MAX_INTERMEDIATE_ENTRY_COUNT, create_limit_exceeded_error
from ..algebra.recursion import allow_deep_recursion
from ..algebra.shapes import infer_sizes
from ..autodiff.reverse_mode import DERIVATIVE_OPERATIONS
from ..errors import NablabError, ShapeError, UndefinedValueError
from ..messages import Message
from ..printing.typeset import to_math
from .arithmetic import Arithmetic, Array, DomainError, FloatArithmetic, InexactError
from .value_cache import ValueCache

_MAX_INDEX_COUNT = 24  # numpy broadcasts up to 32 axes
_MAX_TERM_COUNT = 8


def _find_substitute(node: Expr) -> Expr | None:
    """Find the equal tree that is computed in place of `node`, if there is one.

    An operation holds the values of all its operands at once, so a long sum is split into halves.
    """
    if len(node.args) > _MAX_TERM_COUNT and node.op is op.add:
        middle = len(node.args) // 2
        return node.op(node.op(*node.args[:middle]), node.op(*node.args[middle:]))
    return node.rewritten if node.op.rewrites else None


def evaluate_floats(expr: Expr, values: Mapping[str, Array], sizes: Mapping[str, int] | None = None) -> Array:
    return Evaluator(FloatArithmetic(), values, sizes).evaluate(expr)


class Evaluator:
    """Caches the values of subtrees (see `ValueCache`), so evaluating a subtree afterwards is usually free.

    `sizes` gives the size variables that no symbol in the tree determines (see `ParsedWorksheet.sizes`). Every subtree
    that `exact_evaluator` can compute is taken from it, so that exact zeros stay exact.
    """

    def __init__(
        self,
        arithmetic: Arithmetic,
        values: Mapping[str, Array],
        sizes: Mapping[str, int] | None = None,
        exact_evaluator: Evaluator | None = None,
    ) -> None:
        self.arithmetic, self.values, self.sizes = arithmetic, values, dict(sizes or {})
        self._exact_evaluator = exact_evaluator
        self._cache = ValueCache()
        self._errors: dict[Expr, Exception] = {}

    @allow_deep_recursion
    def evaluate(self, expr: Expr) -> Array:
        """Return an array with one axis for each of `expr.indices`, then rows and columns. Do not modify it.

        Raises `NablabError` (undefined, shape or limit), or `InexactError` if this arithmetic cannot decide.
        """
        self.sizes = infer_sizes(expr.free_symbols, self.values, self.sizes)
        if self._exact_evaluator:
            self._exact_evaluator.sizes = self.sizes
        with self.arithmetic.enter_context():
            return self._evaluate_cached(expr)

    def get_size(self, size: Size) -> int:
        if isinstance(size, int):
            return size
        if size not in self.sizes:
            raise ShapeError(Message("algebra.size-unknown", size=size))
        return self.sizes[size]

    def get_shape(self, expr: Expr) -> tuple[int, int]:
        rows, columns = expr.shape
        return self.get_size(rows), self.get_size(columns)

    def get_index_extents(self, indices: tuple[Expr, ...]) -> tuple[int, ...]:
        return tuple([self.get_size(index.extent) for index in indices])

    def get_symbol_value(self, symbol: Expr) -> Array:
        return self.arithmetic.convert_array(self.values[symbol.name])

    def _evaluate_cached(self, node: Expr) -> Array:
        cached = self._cache.get(node)
        if cached is not None:
            return cached
        if node in self._errors:
            raise self._errors[node].with_traceback(None)
        start_count = self._cache.operation_count
        try:
            value = self._compute_value(node)
        except (NablabError, InexactError) as error:
            self._errors[node] = error
            raise
        self._cache.put(node, value, start_count)
        return value

    def _compute_value(self, node: Expr) -> Array:
        if self._exact_evaluator and node.args:
            try:
                with self.arithmetic.suspend_context():
                    exact = self._exact_evaluator._evaluate_cached(node)
            except InexactError as error:
                # The exception is cached, and its traceback would keep this frame's operands alive.
                error.__traceback__ = None
            else:
                self.arithmetic.charge_entries(exact.size)
                return self.arithmetic.convert_array(exact)
        if node.op in DERIVATIVE_OPERATIONS:
            return self._evaluate_derivative(node)
        if node.args and (rewritten := _find_substitute(node)):
            return self._restore_index_axes(self._evaluate_cached(rewritten), rewritten, node)
        if node.op is op.symbol and node.name not in self.values:
            raise UndefinedValueError(Message("algebra.no-value", name=to_math(node), text=node.name))

        operands = [self._evaluate_cached(arg) for arg in node.args]
        rows, columns = self.get_shape(node)
        entry_count = rows * columns
        if node.indices or node.op.bound_index_start:
            scope = collect_free_indices(node.args or [node])
            if len(scope) > _MAX_INDEX_COUNT:
                raise create_limit_exceeded_error("indices", _MAX_INDEX_COUNT)
            entry_count *= prod(self.get_index_extents(scope))
            operands = [align_axes(value, arg.indices, scope) for value, arg in zip(operands, node.args, strict=True)]
        if entry_count > MAX_INTERMEDIATE_ENTRY_COUNT and entry_count > max(
            [value.size for value in self.values.values()], default=0
        ):
            raise create_limit_exceeded_error("entries", MAX_INTERMEDIATE_ENTRY_COUNT)
        self.arithmetic.charge_entries(entry_count * (len(operands) or 1))
        try:
            return self.arithmetic.check_result(node.op.evaluate(self, node, *operands))
        except DomainError as error:
            invalid_node = node.args[0] if error.cause == "singular" else node
            raise UndefinedValueError(Message(f"algebra.undefined-{error.cause}", part=to_math(invalid_node))) from None

    def _evaluate_derivative(self, node: Expr) -> Array:
        # log x has no gradient at x = −1, though 1/x has a value there. An inexact value may have an exact gradient.
        with suppress(InexactError):
            self._evaluate_cached(node.args[0])
        rewritten = node.rewritten
        assert rewritten
        try:
            return self._restore_index_axes(self._evaluate_cached(rewritten), rewritten, node)
        except NablabError as error:
            if error.kind != "undefined" or error.message.key == "algebra.no-value":
                raise
            raise UndefinedValueError(Message("algebra.no-gradient", part=to_math(node.args[0]))) from None

    def _restore_index_axes(self, value: Array, rewritten: Expr, node: Expr) -> Array:
        """Repeat `value` along each free index of `node` that `rewritten` does not depend on."""
        if rewritten.indices == node.indices:
            return value
        value = align_axes(value, rewritten.indices, node.indices)
        for axis, length in enumerate(self.get_index_extents(node.indices)):
            value = value.repeat(length // value.shape[axis], axis)
        return value
