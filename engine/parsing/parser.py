"""The operators of the notation, with MATLAB's precedence. In numpy text, `*`, `/` and `**` follow numpy."""

from ..algebra.limits import MAX_NESTING_DEPTH
from . import functions, operands
from .cursor import PRODUCT_OPERATORS, TokenCursor
from .span_errors import create_limit_error, create_syntax_error, create_unsupported_error
from .syntax import SyntaxNode, create_leaf, join_factors

_PRODUCT_KINDS = {"*": "mul", "·": "mul", "@": "mul", "/": "divide", ".*": "hadamard", "./": "entry_divide"}
_NUMPY_PRODUCT_KINDS = _PRODUCT_KINDS | {"*": "numpy_multiply", "/": "numpy_divide"}
_POSTFIX_KINDS = ("'", "T", "^", ".^", "**", "_")


class Parser(TokenCursor):
    def parse_sides(self) -> list[SyntaxNode]:
        """Parse a whole statement, and return the expressions that its equals signs join."""
        sides = [self.parse_sum()]
        while self.accept("="):
            sides.append(self.parse_sum())
        if self.kind == "∈":
            sides[-1] = operands.parse_membership(self, sides[-1])
        if self.kind in (".", ",", ";") and self.peek(1).kind == "end":  # Sentence punctuation.
            self.advance()
        self.expect("end")
        return sides

    def parse_sum(self) -> SyntaxNode:
        terms = [self.parse_signed(self.parse_product)]
        while self.kind in ("+", "-"):
            if self.enclosure == "row" and self.peek().has_space_before and not self.peek(1).has_space_before:
                break
            sign = self.advance()
            term = self.parse_signed(self.parse_product)
            if sign.kind == "-":
                self._reject_invisible_group(term, "add")
            terms.append(self.create_node("neg", sign.start, term) if sign.kind == "-" else term)
        return terms[0] if len(terms) == 1 else self.create_node("add", terms[0].start, *terms)

    def parse_product(
        self, operators: tuple[str, ...] = PRODUCT_OPERATORS, *, is_function_argument: bool = False
    ) -> SyntaxNode:
        """The argument of a function without brackets, as in `tr A tr B`, ends before the next function."""
        factors, kind = [self.parse_postfix()], ""
        while (is_explicit := self.kind in operators) or self.is_at_factor():
            if is_function_argument and self._ends_function_argument(is_explicit):
                break
            is_number = self.kind == "number" and not self.peek().font and self.peek(1).kind != "_"
            is_number |= self.matches("frac", "number") or self.matches("frac", "{", "number", "}", "{", "number", "}")
            if is_number and self.previous.kind == "number" == factors[-1].kind and not factors[-1].is_grouped:
                raise create_syntax_error("two-numbers", self.peek().start, self.peek().end)
            if is_number and self._is_flattened_script():
                raise create_syntax_error(
                    "ambiguous-script", self.peek().start, self.peek().end, text=self.get_source(self.peek())
                )
            self._reject_invisible_group(factors[-1], "add")
            operator = self.advance() if is_explicit else None
            is_adjacent = not operator and not self.peek().has_space_before
            next_kind = (
                (_NUMPY_PRODUCT_KINDS if self.is_numpy else _PRODUCT_KINDS)[operator.kind] if operator else "mul"
            )
            has_sign = self.kind == "{" and self.peek(1).kind in ("+", "-") and not operator
            factor = self.parse_signed(self.parse_postfix) if self.kind in ("+", "-") else self.parse_postfix()
            self._reject_invisible_group(factor, factor.kind if has_sign else "add")
            if is_adjacent and kind == "divide" and not factors[-1].is_grouped:
                factor = SyntaxNode("after_slash", (factor,), factors[-1].start, factor.end)
            elif operator and operator.kind in ("·", "@"):
                factor = SyntaxNode("after_dot", (factor,), factor.start, factor.end, operator.kind)
            if len(factors) > 1 and (next_kind != kind or kind.endswith("divide")):
                factors = [join_factors(kind, factors)]
            kind = next_kind
            factors.append(factor)
        return join_factors(kind, factors)

    def _is_flattened_script(self) -> bool:
        """Whether the next number may be the superscript or subscript of `(A + B)2` or `‖x‖2`, copied from a PDF."""
        is_attached = self.previous.kind in (")", "‖", "|") and not self.peek().has_space_before
        return is_attached and not self.is_latex and self.get_source(self.peek()).isdigit()

    def _ends_function_argument(self, is_explicit: bool) -> bool:
        following = self.peek(is_explicit)
        if following.kind in ("function", "∇", "∑") and following.text not in ("const", "unit"):
            return True
        if not is_explicit and not self.peek().has_space_before and self.kind != "(":
            return False
        self.alternative_scopes.add("narrow")
        return self.function_scope == "narrow"

    def _reject_invisible_group(self, node: SyntaxNode, *kinds: str) -> None:
        """LaTeX prints `{A + B}C` as A + BC, so its source and its output disagree."""
        source = self.get_source(node)
        if node.kind in kinds and not node.is_grouped and source.startswith("{") and source.endswith("}"):
            raise create_syntax_error("invisible-group", node.start, node.end)

    def parse_operand(self) -> SyntaxNode:
        return operands.parse_operand(self)

    def parse_postfix(self) -> SyntaxNode:
        start = self.peek().start
        base = self.parse_operand()
        if self.kind in _POSTFIX_KINDS:
            self._reject_invisible_group(base, "add", "mul", "neg")
        for _ in range(MAX_NESTING_DEPTH + 1):
            if self.accept("'") or self.accept("T"):
                base = self._create_transpose(base, start)
            elif self.kind in ("^", ".^"):
                base = self._parse_superscript(base, start)
            elif self.kind == "**":
                base = self._parse_python_power(base, start)
            elif self.kind == "_":
                base = operands.parse_subscripted(self, base, start)
            elif self.kind == "[" and (indices := operands.parse_square_indices(self)):
                base = self.create_node("entry", start, base, *indices)
            elif self.matches(".", "function", "("):
                base = functions.parse_method_call(self, base, start)
            else:
                return base
        raise create_limit_error("nesting", MAX_NESTING_DEPTH, start, self.peek().start)

    def _create_transpose(self, base: SyntaxNode, start: int) -> SyntaxNode:
        if base.is_number(1) and not base.is_grouped and self.previous.kind != "'":
            raise create_syntax_error("ambiguous-one", start, self.previous.end)
        if _is_capital_entry(base):  # A_{ij}^T and A^T_{ij} are printed alike.
            return base._replace(args=(self.create_node("transpose", start, base.args[0]), *base.args[1:]))
        return self.create_node("transpose", start, base)

    def _parse_superscript(self, base: SyntaxNode, start: int) -> SyntaxNode:
        is_entrywise = self.advance().kind == ".^"
        for opener, closer in (((), ()), (("{",), ("}",)), (("(",), (")",)), (("{", "("), (")", "}"))):
            if self.accept(*opener, "T", *closer) or self.accept(*opener, "'", *closer):
                return self._create_transpose(base, start)
            if self.accept(*opener, "-", "T", *closer):
                return self.create_node("transpose", start, self.create_node("inverse", start, base))
        if self.matches("{", "+", "}") or (self.kind == "+" and not self.starts_operand(1)):
            raise create_unsupported_error("pinv", start, self.peek().end)
        if self.matches("{", ".*"):
            del self.tokens[self.index + 1]
            is_entrywise = True
        exponent = self.parse_signed(self._parse_exponent)
        is_inverse = not is_entrywise and _is_minus_one(exponent)
        is_unordered = self.kind == "_" and base.is_name()
        if is_unordered and not base.text[0].isupper():  # x^2_i and x_i^2 are printed alike.
            base = operands.parse_subscripted(self, base, start)
        elif (is_unordered and not is_inverse) or (is_inverse and _is_capital_entry(base)):
            raise create_syntax_error("ambiguous-entry-power", start, self.previous.end)
        if is_inverse:
            return self.create_node("inverse", start, base)
        return self.create_node("entry_power" if is_entrywise else "power", start, base, exponent)

    def _parse_exponent(self) -> SyntaxNode:
        return create_leaf(self.advance()) if self.kind == "name" and self.is_latex else self.parse_operand()

    def _parse_python_power(self, base: SyntaxNode, start: int) -> SyntaxNode:
        """`**` is right-associative, and binds less tightly than `.T` and indexing."""
        self.advance()
        is_transposed_after = self.matches("number", "'")
        exponent = self.parse_signed(self.parse_operand if is_transposed_after else self.parse_postfix)
        if _is_minus_one(exponent) and not self.is_numpy:
            return self.create_node("inverse", start, base)
        return self.create_node("numpy_power" if self.is_numpy else "python_power", start, base, exponent)


def _is_minus_one(node: SyntaxNode) -> bool:
    return node.kind == "neg" and node.args[0].is_number(1)


def _is_capital_entry(node: SyntaxNode) -> bool:
    """Whether `node` is `A_{ij}`, without brackets round it."""
    if node.kind != "subscript" or node.is_grouped or len(node.args) != 3:
        return False
    base, *indices = node.args
    return base.is_name() and base.text[0].isupper() and not any(index.text.isupper() for index in indices)
