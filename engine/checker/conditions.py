"""The domain conditions under which an expression is defined."""

from collections.abc import Iterable, Iterator

from ..algebra import operations as op
from ..algebra.expression import Expr, get_literal_value, walk, walk_all
from ..algebra.shapes import get_integer_exponent
from ..messages import Message
from ..printing.typeset import to_math
from .bounds import get_bounds


def describe_domain_conditions(sides: Iterable[Expr]) -> tuple[Message, ...]:
    requirements = dict.fromkeys(requirement for node in walk_all(sides) for requirement in _iter_requirements(node))
    return tuple(
        Message(
            f"verdict.{key}" if node.is_scalar or key == "invertible" else f"verdict.{key}-entries", part=to_math(node)
        )
        for key, node in requirements
        if _is_variable(node) and not _is_guaranteed(key, node)
    )


def _is_variable(node: Expr) -> bool:
    return any(child.op in (op.symbol, op.size, op.index) for child in walk(node))


def _iter_requirements(node: Expr) -> Iterator[tuple[str, Expr]]:
    if node.op is op.inverse:
        yield _require_invertible(node.args[0])
    elif node.op in (op.divide, op.entry_divide):
        yield _require_nonzero(node.args[1])
    elif node.op is op.log:
        yield "positive", node.args[0]
    elif node.op is op.logdet:
        yield "positive", op.det(*node.args)
    elif node.op is op.sqrt:
        yield "nonnegative", node.args[0]
    elif node.op in (op.power, op.entry_power):
        exponent = get_integer_exponent(node.args[1])
        if exponent is None:
            yield "nonnegative" if (get_literal_value(node.args[1]) or 0) > 0 else "positive", node.args[0]
        elif exponent < 0:
            yield _require_invertible(node.args[0]) if node.op is op.power else ("nonzero", node.args[0])
    elif node.op in (op.grad, op.diff):
        for inner in walk(node.args[0], _get_nonsmooth_operands):
            if inner.op in (op.norm, op.absolute, op.sqrt, op.root) and set(inner.free_symbols) & set(
                node.args[1].free_symbols
            ):
                yield "nonzero", inner if inner.op is op.norm else inner.args[0]


def _require_nonzero(node: Expr) -> tuple[str, Expr]:
    if node.op is op.det:
        return _require_invertible(node.args[0])
    if node.op is op.power and (get_integer_exponent(node.args[1]) or 0) > 0:
        return _require_nonzero(node.args[0])
    if node.op is op.mul and len(node.args) == 2 and get_literal_value(node.args[0]):
        return _require_nonzero(node.args[1])
    return "nonzero", node


def _require_invertible(node: Expr) -> tuple[str, Expr]:
    return "nonzero" if node.is_scalar else "invertible", node.args[0] if node.op is op.transpose else node


def _get_nonsmooth_operands(node: Expr) -> tuple[Expr, ...]:
    """Skip a norm or absolute value raised to a power above 1, such as ‖x‖², which is differentiable at 0."""
    if node.op in (op.power, op.entry_power) and (get_literal_value(node.args[1]) or 0) > 1:
        return node.args[0].args if node.args[0].op in (op.norm, op.absolute) else node.args
    return node.args


def _is_guaranteed(key: str, node: Expr) -> bool:
    if key == "invertible":
        return bool(node.properties & {"positive-definite", "orthogonal"})
    low = get_bounds(node)[0]
    return _is_positive(node) or low > 0 or (key == "nonnegative" and low == 0)


def _is_positive(node: Expr) -> bool:
    if node.op is op.det:
        return "positive-definite" in node.args[0].properties
    if node.op in (op.add, op.total, op.mul, op.hadamard):
        return all(map(_is_positive, node.args))
    return node.op in (op.exp, op.sigmoid, op.ones) or (get_literal_value(node) or 0) > 0
