"""The parser's state and token access. `parser` implements the operators; the operand modules call back into them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import Literal

from ..algebra.limits import MAX_NESTING_DEPTH
from .normalization import is_latex
from .span_errors import SpanError, create_limit_error, create_syntax_error
from .syntax import SyntaxNode, create_leaf
from .token_rewrites import CLOSING_KINDS, OPERAND_START_KINDS, matches_kinds
from .tokens import Token

# How far a function's argument extends. In `tr (AB) C`, "wide" includes C. In `det A B`, "narrow" excludes B.
type FunctionScope = Literal["default", "wide", "narrow"]
PRODUCT_OPERATORS: tuple[str, ...] = ("*", "·", "@", "/", ".*", "./")
_INDEX_LETTERS = frozenset("ijklmnpqrs")  # Two of these in a row, as in a_ij, are both indices.


class TokenCursor(ABC):
    """`parameters` maps each name defined as `J(θ) := …` to its parameter names."""

    def __init__(
        self,
        tokens: list[Token],
        source: str,
        parameters: Mapping[str, tuple[str, ...]],
        function_scope: FunctionScope,
        *,
        is_numpy: bool,
    ) -> None:
        self.tokens, self.source, self.index = list(tokens), source, 0
        self.parameters, self.function_scope = parameters, function_scope
        self.is_latex, self.is_numpy = is_latex(source), is_numpy
        self.enclosure = ""  # The innermost open bar or ∂, or "row" where spaces separate matrix entries.
        self.failed_norm_indices: set[int] = set()
        self.alternative_scopes: set[FunctionScope] = set()  # Those that would parse these tokens differently.
        self.ambiguous_span: tuple[int, int] | None = None  # Set if "wide" is as usual a reading as "default".
        self._depth = -1

    @abstractmethod
    def parse_sum(self) -> SyntaxNode: ...

    @abstractmethod
    def parse_product(
        self, operators: tuple[str, ...] = PRODUCT_OPERATORS, *, is_function_argument: bool = False
    ) -> SyntaxNode: ...

    @abstractmethod
    def parse_postfix(self) -> SyntaxNode: ...

    @abstractmethod
    def parse_operand(self) -> SyntaxNode: ...

    @property
    def kind(self) -> str:
        return self.tokens[self.index].kind

    @property
    def previous(self) -> Token:
        return self.tokens[self.index - 1]

    def peek(self, offset: int = 0) -> Token:
        return self.tokens[min(self.index + offset, len(self.tokens) - 1)]

    def advance(self) -> Token:
        self.index += 1
        return self.previous

    def matches(self, *kinds: str) -> bool:
        return self.kind == kinds[0] and matches_kinds(self.tokens, self.index, *kinds)

    def accept(self, *kinds: str) -> bool:
        """Consume the next tokens if they have these kinds."""
        if is_match := self.matches(*kinds):
            self.index += len(kinds)
        return is_match

    def expect(self, kind: str) -> Token:
        if self.kind != kind:
            raise self.create_unexpected_error()
        return self.advance()

    def expect_closing(self, opener: Token, *kinds: str) -> None:
        if self.kind in ("end", "="):
            raise create_syntax_error("unclosed", opener.start, opener.end, text=self.get_source(opener))
        if self.kind not in kinds:
            raise self.create_unexpected_error()
        self.advance()

    def get_source(self, part: Token | SyntaxNode) -> str:
        return self.source[part.start : part.end]

    def create_unexpected_error(self) -> SpanError:
        token = self.peek()
        if token.kind != "end":
            return create_syntax_error("unexpected", token.start, token.end, text=self.get_source(token))
        if not self.index:
            return create_syntax_error("empty", token.start, token.end)
        return create_syntax_error(
            "unfinished", self.previous.start, self.previous.end, text=self.get_source(self.previous)
        )

    def create_node(self, kind: str, start: int, *args: SyntaxNode) -> SyntaxNode:
        """Create a node that spans from `start` to the last consumed token."""
        return SyntaxNode(kind, args, start, self.previous.end)

    def starts_operand(self, offset: int) -> bool:
        return self.peek(offset).kind in OPERAND_START_KINDS | {"|", "‖"}

    def is_at_double_bar(self) -> bool:
        return self.kind == "|" == self.peek(1).kind and not self.peek(1).has_space_before

    def is_at_factor(self) -> bool:
        """Whether the next token starts a factor of an implicit product."""
        token = self.peek()
        if token.has_space_before and self.enclosure == "row":
            return False
        if token.kind == "|":
            return self.enclosure != "|" and not (self.enclosure == "||" and self.is_at_double_bar())
        if token.kind == "∂":
            return self.enclosure != "∂"
        return token.kind in OPERAND_START_KINDS or (token.kind == "‖" and self.enclosure != "‖")

    @contextmanager
    def enclose(self, enclosure: str) -> Iterator[None]:
        outer_enclosure, self.enclosure = self.enclosure, enclosure
        try:
            yield
        finally:
            self.enclosure = outer_enclosure

    def parse_enclosed_sum(self, enclosure: str = "") -> SyntaxNode:
        with self.enclose(enclosure):
            return self.parse_sum()

    def parse_signed(self, parse: Callable[[], SyntaxNode]) -> SyntaxNode:
        """Parse optional signs and then an operand. All recursion passes through here, which limits the nesting."""
        self._depth += 1
        try:
            if self._depth > MAX_NESTING_DEPTH:
                raise create_limit_error("nesting", MAX_NESTING_DEPTH, self.peek().start, self.peek().end)
            signs = []
            while self.kind in ("+", "-"):
                signs.append(self.advance())
            operand = parse()
            for sign in reversed(signs):
                operand = self.create_node("neg", sign.start, operand) if sign.kind == "-" else operand
            return operand
        finally:
            self._depth -= 1

    def parse_bracketed_list(self) -> list[SyntaxNode]:
        opener = self.advance()
        items = [self.parse_enclosed_sum()]
        while self.accept(","):
            items.append(self.parse_enclosed_sum())
        self.expect_closing(opener, CLOSING_KINDS[opener.kind])
        return items

    def parse_group(self) -> SyntaxNode:
        """Parse one expression in brackets of any kind."""
        opener = self.peek()
        first, *rest = self.parse_bracketed_list()
        if rest:
            raise create_syntax_error("comma-in-brackets", opener.start, self.previous.end)
        is_grouped = first.is_grouped or opener.kind != "{" or not self.is_latex
        return first._replace(start=opener.start, end=self.previous.end, is_grouped=is_grouped)

    def parse_tex_argument(self) -> SyntaxNode:
        """Parse a braced group or one character, as TeX does: `\\frac12x` is half of x."""
        token = self.peek()
        source = self.get_source(token)
        digits = source[1:]
        if digits.isascii() and digits.isdigit() and token.kind in ("name", "number") and source[0].isalnum():
            first = token._replace(end=token.start + 1, text=source[0])
            first = first._replace(number=Fraction(source[0])) if token.kind == "number" else first
            rest = Token("number", token.start + 1, token.end, number=Fraction(digits))
            self.tokens[self.index : self.index + 1] = [first, rest]
        if self.kind == "name":
            return create_leaf(self.advance())
        return self.parse_signed(self.parse_operand)

    def parse_subscript(self) -> list[SyntaxNode]:
        """Parse `_i`, `_ij` or `_{i,2}`, and return the indices or the label."""
        self.expect("_")
        opener = self.peek()
        if not self.accept("{"):
            if self.kind not in ("name", "number", "label"):
                raise self.create_unexpected_error()
            tokens = [self.advance()]
            if opener.text in _INDEX_LETTERS and self.peek().text in _INDEX_LETTERS and self.peek().start == opener.end:
                tokens.append(self.advance())
            return list(map(create_leaf, tokens))
        indices = []
        while self.kind in ("name", "number", "label"):
            indices.append(create_leaf(self.advance()))
            self.accept(",")
        if not indices or self.kind in ("+", "-", "=", ":"):
            raise create_syntax_error("bad-index", opener.start, self.peek().end)
        self.expect_closing(opener, "}")
        return indices
