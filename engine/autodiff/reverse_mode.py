"""Reverse-mode automatic differentiation, using the pullbacks of the operations.

The backward pass is recorded as a tree, so it runs in any arithmetic and can be differentiated again. It is not
simplified for display; `engine.calculus` derives closed forms independently. To get a gradient's value, evaluate
`operations.grad(f, A)`.
"""

from collections.abc import Sequence

from ..algebra import operations as op
from ..algebra.expression import Expr, collect_free_indices, walk
from ..algebra.limits import MAX_NODE_COUNT, create_limit_exceeded_error
from ..algebra.operations.registry import register_rewrite
from ..algebra.recursion import allow_deep_recursion

DERIVATIVE_OPERATIONS = (op.grad, op.diff)
_MAX_POLYNOMIAL_ADJUGATE_SIZE = 12


@allow_deep_recursion
def build_gradient(function: Expr, variable: Expr) -> Expr:
    """Build the backward pass from the scalar `function` to `variable`, a symbol or its transpose."""
    if variable.op is op.transpose:
        return op.transpose(build_gradient(function, variable.args[0]))
    if symbols := get_entry_symbols(variable):
        return op.matrix(*(build_gradient(function, symbol) for symbol in symbols), data=variable.shape)

    def get_operands(node: Expr) -> Sequence[Expr]:
        if node is variable or node.op is op.const:
            return ()
        return (substitute,) if (substitute := _find_substitute(node)) else node.args

    function = _rename_shadowing_indices(function)
    post_order = walk(function, get_operands)
    if len(post_order) > MAX_NODE_COUNT:
        raise create_limit_exceeded_error("nodes", MAX_NODE_COUNT)
    dependent_nodes = {variable}
    for node in post_order:
        if not dependent_nodes.isdisjoint(get_operands(node)):
            dependent_nodes.add(node)

    contributions: dict[Expr, list[Expr]] = {function: [op.ONE]}
    for node in reversed(post_order):
        if node not in dependent_nodes:
            continue
        upstream = op.add.combine_operands(contributions.pop(node))
        if node is variable:
            return upstream
        substitute = _find_substitute(node)
        scope = node.indices if substitute else collect_free_indices(node.args)
        for operand_index, operand in enumerate(get_operands(node)):
            if operand in dependent_nodes:
                contribution = upstream if substitute else node.op.pullback(node, upstream, operand_index)
                summed_indices = [index for index in scope if index not in operand.indices + function.indices]
                contributions.setdefault(operand, []).append(_sum_over_indices(contribution, summed_indices, node))
    return op.zeros(data=variable.shape)


def build_derivative(function: Expr, variable: Expr) -> Expr:
    """Differentiate a scalar or matrix `function` with respect to `variable`, a scalar symbol or a symbol's entry."""
    if not function.is_scalar:
        row, column = (
            op.index(data=(f"{axis}{function.depth}′", size)) for axis, size in zip("rc", function.shape, strict=True)
        )
        return op.scatter(
            build_derivative(op.entry(function, row, column), variable), row, column, row, column, data=function.shape
        )
    if variable.op is op.entry:
        return op.entry(build_gradient(function, variable.args[0]), *variable.args[1:])
    return build_gradient(function, variable)


register_rewrite(op.grad)(lambda node: build_gradient(*node.args))
register_rewrite(op.diff)(lambda node: build_derivative(*node.args))


def get_entry_symbols(variable: Expr) -> tuple[Expr, ...]:
    """Return a, b, c, d if `variable` is A := [a b; c d], otherwise (). A formula in these symbols depends on A."""
    body = variable.args[0] if variable.op is op.defined else variable
    has_distinct_symbols = body.op is op.matrix and len({arg for arg in body.args if arg.op is op.symbol}) == len(
        body.args
    )
    return body.args if has_distinct_symbols else ()


def _find_substitute(node: Expr) -> Expr | None:
    """Find the equivalent tree to differentiate instead of `node`, if any.

    The adjugate's pullback needs an inverse, but its polynomial form (Faddeev–LeVerrier) is smooth everywhere.
    """
    size = node.shape[0]
    if node.op is not op.adjugate or isinstance(size, str) or size > _MAX_POLYNOMIAL_ADJUGATE_SIZE:
        return node.rewritten
    result = op.create_identity(size)
    for step in range(1, size):
        product = op.mul(node.args[0], result)
        result = op.add(
            op.mul(op.divide(op.trace(product), op.create_scalar(step)), op.create_identity(size)), op.neg(product)
        )
    return result


def _sum_over_indices(contribution: Expr, indices: list[Expr], origin: Expr) -> Expr:
    """Sum `contribution` over `indices`, along which the operand of `origin` was broadcast."""
    if not indices:
        return contribution
    return (
        contribution.with_args([*contribution.args, *indices])
        if origin.op is op.entry
        else op.index_sum(contribution, *indices)
    )


def _rename_shadowing_indices(function: Expr) -> Expr:
    """Rename each summed index that is also free in the function, as i is in x[i] sum(x[i], i)."""
    if not function.indices:
        return function
    cache: dict[tuple[Expr, frozenset[Expr]], Expr] = {}

    def rename_indices(node: Expr, shadowed: frozenset[Expr]) -> Expr:
        if node in shadowed:
            return op.index(data=(f"{node.name}′{function.depth}", node.extent))
        if node.op.bound_index_start:
            shadowed |= set(node.args[node.op.bound_index_start :]) & set(function.indices)
        if (node, shadowed) not in cache:
            cache[node, shadowed] = node.with_args([rename_indices(arg, shadowed) for arg in node.args])
        return cache[node, shadowed]

    return rename_indices(function, frozenset())
