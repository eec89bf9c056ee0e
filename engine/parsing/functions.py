"""Function calls, with and without brackets."""

from fractions import Fraction

from . import literals
from .cursor import TokenCursor
from .span_errors import create_syntax_error, create_unsupported_error
from .syntax import SyntaxNode, join_factors
from .tokens import Token

_BINARY_FUNCTIONS = {"grad", "diff", "ones", "zeros", "unit", "dot", "hadamard", "power", "entry_power", "root"}
_BINARY_FUNCTIONS |= {"solve", "outer"}
_MATRIX_OPERATORS = {"trace", "det"}  # Textbooks write these without brackets, so a bracket may be only a factor.
_SCALAR_OPERATORS = {"log", "sin", "cos", "tanh"}
_TRANSPOSE_FORMS = (("'",), ("T",), ("^", "T"), ("^", "{", "T", "}"))
_PRIME_FORMS = (("'",), ("^", "'"), ("^", "{", "'", "}"))


def parse_call(parser: TokenCursor) -> SyntaxNode:
    function = parser.advance()
    if parser.get_source(function) == "\\sqrt":
        return _parse_radical(parser, function)
    if prime_count := parse_primes_before_bracket(parser):
        return _parse_sigmoid_derivative(parser, function, prime_count)
    exponent = parser.parse_signed(parser.parse_operand) if parser.accept("^") else None  # sin² x
    if exponent and exponent.kind != "number":
        raise create_syntax_error("unexpected", exponent.start, exponent.end, text=parser.get_source(exponent))
    call = _create_call(parser, function, function.start, _parse_arguments(parser, function))
    return parser.create_node("entry_power", function.start, call, exponent) if exponent else call


def parse_method_call(parser: TokenCursor, receiver: SyntaxNode, start: int) -> SyntaxNode:
    """Parse numpy's `.dot(B)` or `.sum()`."""
    parser.expect(".")
    function = parser.advance()
    arguments = [] if parser.accept("(", ")") else parser.parse_bracketed_list()
    return _create_call(parser, function, start, [receiver, *arguments])


def parse_primes_before_bracket(parser: TokenCursor) -> int:
    """Consume the primes of `f''(…)` and return their count. Primes that no bracket follows are not consumed."""
    start_index, prime_count = parser.index, 0
    while any(parser.accept(*form) for form in _PRIME_FORMS):
        prime_count += 1
    if parser.kind != "(" or parser.peek().has_space_before:
        parser.index = start_index
        return 0
    return prime_count


def create_norm(parser: TokenCursor, start: int, argument: SyntaxNode, *order: SyntaxNode) -> SyntaxNode:
    if len(order) == 1 and order[0].text in ("F", "fro", "Fro"):
        return parser.create_node("norm", start, argument)
    if len(order) > 1 or not (order[0].is_number(1) or order[0].is_number(2)):
        raise create_syntax_error("other-norm", order[0].start, order[-1].end)
    return parser.create_node("vector_norm", start, argument)._replace(number=order[0].number)


def _parse_radical(parser: TokenCursor, function: Token) -> SyntaxNode:
    """An odd root is defined for negative numbers, which a fractional power is not."""
    degree = parser.parse_group() if parser.kind == "[" else None
    radicand = parser.parse_tex_argument()
    if not degree:
        return parser.create_node("sqrt", function.start, radicand)
    if degree.kind != "number" or degree.number.denominator != 1 or degree.number < 2:
        raise create_syntax_error("bad-root-degree", degree.start, degree.end)
    if degree.number % 2:
        return parser.create_node("root", function.start, radicand, degree)
    exponent = join_factors("divide", [degree._replace(number=Fraction(1)), degree])
    return parser.create_node("entry_power", function.start, radicand, exponent)


def _parse_sigmoid_derivative(parser: TokenCursor, function: Token, prime_count: int) -> SyntaxNode:
    """σ′(z) is σ(z) ⊙ σ(−z)."""
    argument, start = parser.parse_group(), function.start
    if function.text != "sigmoid" or prime_count > 1:
        raise create_unsupported_error("prime", start, parser.previous.end)
    factors = [parser.create_node("sigmoid", start, z) for z in (argument, parser.create_node("neg", start, argument))]
    return parser.create_node("hadamard", start, *factors)


def _parse_arguments(parser: TokenCursor, function: Token) -> list[SyntaxNode]:
    if function.text in ("ones", "zeros") and parser.matches("(", "("):  # numpy's ones((m, n))
        parser.advance()
        arguments = parser.parse_bracketed_list()
        parser.expect_closing(function, ")")
        return arguments
    is_bracketed = parser.kind in ("(", "{") or (parser.kind == "[" and not literals.is_matrix_literal(parser))
    if is_bracketed and not _is_bracket_a_factor(parser, function):
        return parser.parse_bracketed_list()
    operators = ("*", "·", "@", ".*") if function.text == "trace" else ()
    return [parser.parse_signed(lambda: parser.parse_product(operators, is_function_argument=True))]


def _is_bracket_a_factor(parser: TokenCursor, function: Token) -> bool:
    """Whether the argument continues past the bracket, as it may in `tr (AB)C` and `tr (AB)^2`."""
    is_spaced = parser.peek().has_space_before and not parser.get_source(parser.peek()).startswith("\\left")
    is_typeset = parser.is_latex and function.text in _MATRIX_OPERATORS
    if not (is_spaced or is_typeset) or function.text not in _MATRIX_OPERATORS | _SCALAR_OPERATORS:
        return False
    start_index = parser.index
    end_index = literals.find_closing_index(parser)
    if parser.kind == "{" or end_index is None or end_index == start_index + 2:
        return False
    parser.index = end_index + 1
    while any(parser.accept(*form) for form in _TRANSPOSE_FORMS):
        pass
    has_power = parser.kind in ("^", "**")
    has_factor = (
        function.text in _MATRIX_OPERATORS and parser.is_at_factor() and parser.kind not in ("function", "∇", "∑")
    )
    parser.index = start_index
    if not (has_power or has_factor):
        return False
    parser.alternative_scopes.add("wide")
    # det(A)^k equals det(A^k), so a power of a determinant is not ambiguous.
    if (has_power and function.text != "det") or (has_factor and is_spaced):
        parser.ambiguous_span = (function.start, parser.tokens[end_index + 1].end)
    return parser.function_scope == "wide"


def _create_call(parser: TokenCursor, function: Token, start: int, arguments: list[SyntaxNode]) -> SyntaxNode:
    kind, first = function.text, arguments[0]
    if kind == "total" and len(arguments) > 1:
        return parser.create_node("index_sum", start, *arguments)
    if kind == "norm" and len(arguments) == 2:
        return create_norm(parser, start, *arguments)
    is_numpy_vector = parser.is_numpy and kind in ("ones", "zeros") and len(arguments) == 1
    if len(arguments) != 1 + (kind in _BINARY_FUNCTIONS) and not is_numpy_vector:
        key = "takes-two" if kind in _BINARY_FUNCTIONS else "takes-one"
        raise create_syntax_error(key, start, parser.previous.end, text=parser.get_source(function))
    match kind:
        case "solve":
            return parser.create_node("mul", start, parser.create_node("inverse", start, first), arguments[1])
        case "dot":
            factor = parser.create_node("after_dot", start, arguments[1])._replace(text="@")
            return parser.create_node("mul", start, first, factor)
        case "square":
            two = parser.create_node("number", start)._replace(number=Fraction(2))
            return parser.create_node("entry_power", start, first, two)
        case "root" if arguments[1].kind != "number" or arguments[1].number % 2 != 1 or arguments[1].number < 3:
            raise create_syntax_error("bad-odd-root", arguments[1].start, arguments[1].end)
        case "array":
            is_one_dimensional = first.kind == "matrix" and parser.get_source(first).count("[") == 1
            if is_one_dimensional and first.shape[0] == 1 and parser.get_source(function) != "matrix":
                return first._replace(shape=first.shape[::-1], is_one_dimensional=True)
            return first
    return parser.create_node(kind, start, *arguments)
