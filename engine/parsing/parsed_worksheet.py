"""The result types of the parser."""

from collections.abc import Mapping
from typing import NamedTuple

from ..algebra import shapes
from ..algebra.arrays import Array
from ..algebra.expression import Expr, Shape
from ..errors import NablabError
from ..messages import Message

type ShapesByName = Mapping[str, Shape]


class ParsedLine(NamedTuple):
    """`sides` are the expressions between equals signs. They have equal shapes, except that a literal 0 stays 1×1.

    A declaration's sides are its symbols. A definition's first side is the `defined` node, whose operand is its body.
    If `error` is set, any sides can be printed but not evaluated.
    """

    number: int  # 1-based number of its first source line; 0 for an external declaration
    text: str
    kind: str  # blank, declaration, definition or formula
    sides: tuple[Expr, ...]
    is_continuation: bool  # whether it starts with =
    previous_side: Expr | None  # for a continuation, the last valid side of its chain
    comment: str  # the text after the comment mark
    error: NablabError | None
    claim: tuple[Expr, ...] = ()  # `previous_side` and `sides`, with this line's shapes and properties
    shape_requirement: Message | None = None  # the narrower shapes that the claim needs, if it needs any


class ParsedWorksheet(NamedTuple):
    lines: tuple[ParsedLine, ...]  # one for each statement, comment line and blank line
    declarations: tuple[ParsedLine, ...]  # one for each external declaration
    symbols: dict[str, Expr]  # the free symbols in order of appearance, with their shapes and properties
    definitions: dict[str, Expr]

    @property
    def error(self) -> NablabError | None:
        return next((line.error for line in self.declarations + self.lines if line.error), None)

    def resolve_sizes(self, values: Mapping[str, Array]) -> dict[str, int]:
        """Return the value of each size variable, given the `values` of the symbols."""
        return shapes.infer_sizes(self.symbols.values(), values, {})
