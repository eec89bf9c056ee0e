"""The shape rules of the operations. They both check complete trees and infer unbound sizes."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import cast

from ..errors import ShapeError
from ..messages import Message
from .arrays import Array
from .expression import (
    SCALAR,
    Expr,
    InferredData,
    Operand,
    Operands,
    Shape,
    ShapeMismatchError,
    ShapeRule,
    ShapeValue,
    get_literal_value,
)
from .limits import MAX_POWER, create_limit_exceeded_error
from .sizes import (
    InferredShape,
    InferredSize,
    is_scalar,
    is_vector,
    resolve_size,
    unify_shapes,
    unify_sizes,
)


def infer_sizes(symbols: Iterable[Expr], values: Mapping[str, Array], known_sizes: Mapping[str, int]) -> dict[str, int]:
    """Extend `known_sizes` with the size variables that `values` determine. Raise `ShapeError` on a mismatch."""
    sizes = dict(known_sizes)
    for symbol in symbols:
        if symbol.name in values:
            rows, columns = symbol.shape
            actual = values[symbol.name].shape
            expected: Shape = (
                sizes.setdefault(rows, actual[0]) if type(rows) is str else rows,
                sizes.setdefault(columns, actual[-1]) if type(columns) is str else columns,
            )
            if expected != actual:
                shapes = {"found": ShapeValue(actual), "wanted": ShapeValue(expected)}
                raise ShapeError(Message("algebra.wrong-value", name=symbol, **shapes))
    return sizes


def get_scalar_shape(args: Operands, data: InferredData) -> InferredShape:
    return SCALAR


def get_operand_shape(args: Operands, data: InferredData) -> InferredShape:
    return args[0].shape


def get_explicit_shape(args: Operands, data: InferredData) -> InferredShape:
    return cast("InferredShape", data)


def get_symbol_shape(args: Operands, data: InferredData) -> InferredShape:
    return cast("tuple[str, frozenset[str], InferredShape]", data)[2]


def get_identity_shape(args: Operands, data: InferredData) -> InferredShape:
    size = cast("tuple[InferredSize, bool]", data)[0]
    return size, size


def get_transposed_shape(args: Operands, data: InferredData) -> InferredShape:
    return args[0].shape[::-1]


def create_square_rule(error_key: str, result_rule: ShapeRule) -> ShapeRule:
    def infer_shape(args: Operands, data: InferredData) -> InferredShape:
        if not unify_sizes(*args[0].shape):
            raise ShapeMismatchError(error_key, 0)
        return result_rule(args, data)

    return infer_shape


def create_broadcast_rule(error_key: str) -> ShapeRule:
    """Create a rule that requires equal shapes, except that scalars are broadcast."""

    def infer_shape(args: Operands, data: InferredData) -> InferredShape:
        first = None
        for position, arg in enumerate(args):
            if is_scalar(arg.shape):
                continue
            if first is None:
                first = position
            elif not unify_shapes(args[first].shape, arg.shape):
                raise ShapeMismatchError(error_key, first, position)
        return SCALAR if first is None else args[first].shape

    return infer_shape


def infer_product_shape(args: Operands, data: InferredData) -> InferredShape:
    """Multiply shapes from left to right. A 1×1 partial product scales the next factor."""
    shape, last = args[0].shape, 0
    for position in range(1, len(args)):
        factor_shape = args[position].shape
        if is_scalar(factor_shape):
            continue
        if is_scalar(shape):
            shape = factor_shape
        elif unify_sizes(shape[1], factor_shape[0]):
            shape = (shape[0], factor_shape[1])
        else:
            raise ShapeMismatchError("cannot-multiply", last, position)
        last = position
    return shape


def infer_quotient_shape(args: Operands, data: InferredData) -> InferredShape:
    if not unify_shapes(args[1].shape, SCALAR):
        raise ShapeMismatchError("cannot-divide", 1)
    return args[0].shape


def get_integer_exponent(expr: Expr) -> int | None:
    """Return the value of `expr` if it is an integer literal or a name defined as one, otherwise None."""
    value = get_literal_value(expr.args[0] if expr.op.name == "defined" else expr)
    if value is None or value.denominator != 1:
        return None
    if abs(value) > MAX_POWER:
        raise create_limit_exceeded_error("power", MAX_POWER)
    return int(value)


def infer_power_shape(args: Operands, data: InferredData) -> InferredShape:
    base, exponent = args
    if not unify_sizes(*base.shape):
        raise ShapeMismatchError("no-power", 0)
    if not unify_shapes(exponent.shape, SCALAR):
        raise ShapeMismatchError("exponent-not-scalar", 1)
    if isinstance(exponent, Expr) and get_integer_exponent(exponent) is None and not is_scalar(base.shape):
        raise ShapeMismatchError("exponent-not-whole", 0, 1)
    return base.shape


def infer_diagonal_shape(args: Operands, data: InferredData) -> InferredShape:
    rows, columns = args[0].shape
    if is_vector((rows, columns)):
        length = rows if resolve_size(columns) == 1 else columns
        return length, length
    if not unify_sizes(rows, columns):
        raise ShapeMismatchError("no-diagonal", 0)
    return rows, 1


def infer_literal_shape(args: Operands, data: InferredData) -> InferredShape:
    for position, arg in enumerate(args):
        if not unify_shapes(arg.shape, SCALAR):
            raise ShapeMismatchError("entry-not-scalar", position)
    return cast("InferredShape", data)


def infer_entry_shape(args: Operands, data: InferredData) -> InferredShape:
    sizes: tuple[InferredSize, ...] = args[0].shape
    if len(args) == 2:
        if not is_vector(args[0].shape):
            raise ShapeMismatchError("needs-two-indices", 0)
        sizes = sizes[:1] if resolve_size(sizes[1]) == 1 else sizes[1:]
    for position, (size, index) in enumerate(zip(sizes, args[1:], strict=True), 1):
        if not _unify_index_range(index, size):
            raise ShapeMismatchError("index-range" if index.op.name == "index" else "index-outside", 0, position)
    return SCALAR


def infer_unit_shape(args: Operands, data: InferredData) -> InferredShape:
    length = cast("InferredSize", data)
    if not _unify_index_range(args[0], length):
        raise ShapeMismatchError("unit-outside", 0)
    return length, 1


def _unify_index_range(index: Operand, size: InferredSize) -> bool:
    if index.op.name == "index":
        return unify_sizes(size, cast("tuple[str, InferredSize]", index.data)[1])
    position, limit = cast("Fraction", index.data), resolve_size(size)
    return position >= 1 and not (type(limit) is int and position > limit)


def infer_gradient_shape(args: Operands, data: InferredData) -> InferredShape:
    if not unify_shapes(args[0].shape, SCALAR):
        raise ShapeMismatchError("gradient-not-scalar", 0)
    return args[1].shape


def infer_derivative_shape(args: Operands, data: InferredData) -> InferredShape:
    if not unify_shapes(args[1].shape, SCALAR):
        raise ShapeMismatchError("diff-not-scalar", 1)
    return args[0].shape


def unify_equation_sides(args: Operands) -> None:
    """Unify the shapes of the sides of an equation. Only a literal 0 is broadcast."""
    sides = [position for position, arg in enumerate(args) if arg.op.name != "number" or arg.data]
    for first, second in pairwise(sides):
        if not unify_shapes(args[first].shape, args[second].shape):
            raise ShapeMismatchError("cannot-equal", first, second)
