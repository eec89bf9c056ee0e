"""The syntax tree. It records spans of the text and has no shapes."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from .tokens import Token


class SyntaxNode(NamedTuple):
    """`kind` is the name of an operation, or a form that inference resolves, such as name, subscript or bars."""

    kind: str
    args: tuple[SyntaxNode, ...]
    start: int
    end: int
    text: str = ""  # Of a name or a label, or the operator of an after_dot.
    number: Fraction = Fraction(0)  # Of a number, or the order of a vector_norm.
    shape: tuple[int, int] = (1, 1)  # Of a matrix.
    is_bold: bool = False
    is_grouped: bool = False  # Whether it is enclosed in visible brackets.
    is_one_dimensional: bool = False  # Whether it is a numpy array with one axis.

    def is_name(self, *names: str) -> bool:
        return self.kind == "name" and (not names or self.text in names)

    def is_number(self, number: int) -> bool:
        return self.kind == "number" and self.number == number


def create_leaf(token: Token) -> SyntaxNode:
    is_bold = token.font in ("bold", "blackboard")
    return SyntaxNode(token.kind, (), token.start, token.end, token.text, token.number, is_bold=is_bold)


def join_factors(kind: str, factors: list[SyntaxNode]) -> SyntaxNode:
    """Combine `factors` in one node of `kind`. A quotient of integers in lowest terms becomes one number."""
    if len(factors) == 1:
        return factors[0]
    start, end = factors[0].start, factors[-1].end
    if kind == "divide" and all(factor.kind == "number" and factor.number.denominator == 1 for factor in factors):
        numerator, denominator = (int(factor.number) for factor in factors)
        if denominator > 1 and Fraction(numerator, denominator).denominator == denominator:
            return SyntaxNode("number", (), start, end, number=Fraction(numerator, denominator))
    return SyntaxNode(kind, tuple(factors), start, end)


def walk_syntax(root: SyntaxNode) -> Iterator[SyntaxNode]:
    """Yield every node in preorder."""
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.args)
