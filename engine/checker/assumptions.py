"""The assumptions of a verdict about the free symbols."""

from collections.abc import Sequence

from ..algebra.expression import Expr
from ..messages import Message
from ..printing.typeset import to_math


def describe_properties(sides: Sequence[Expr]) -> tuple[Message, ...]:
    """One sentence for each declared or implied property."""
    return tuple(
        Message("verdict.has-property", name=to_math(symbol), property=Message(f"verdict.property-{property_name}"))
        for symbol in _get_symbols(sides)
        for property_name in sorted(symbol.properties)
    )


def describe_square_matrices(sides: Sequence[Expr]) -> tuple[Message, ...]:
    """One sentence for each matrix that is declared or inferred to be square and has no property that implies it."""
    squares = (
        symbol for symbol in _get_symbols(sides) if symbol.shape[0] == symbol.shape[1] != 1 and not symbol.properties
    )
    return tuple(Message("verdict.is-square", name=to_math(symbol)) for symbol in squares)


def _get_symbols(sides: Sequence[Expr]) -> list[Expr]:
    return sorted({symbol for side in sides for symbol in side.free_symbols}, key=lambda symbol: symbol.name)
