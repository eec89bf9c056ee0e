"""The operands of the notation: names, numbers, groups, bars and subscripts."""

from fractions import Fraction

from . import derivatives, functions, literals
from .cursor import TokenCursor
from .span_errors import SpanError, create_syntax_error, create_unsupported_error
from .syntax import SyntaxNode, create_leaf


def parse_operand(parser: TokenCursor) -> SyntaxNode:
    match parser.kind:
        case "number":
            return _parse_number(parser)
        case "name":
            return _parse_name(parser)
        case "(" | "{":
            return parser.parse_group()
        case "function":
            return functions.parse_call(parser)
        case "[":
            return literals.parse_square_brackets(parser)
        case "begin":
            return literals.parse_matrix_environment(parser)
        case "|" | "|(" | "‖" | "‖(":
            return _parse_bars(parser)
        case "frac":
            return derivatives.parse_fraction(parser)
        case "∇":
            return derivatives.parse_nabla(parser)
        case "∂":
            return derivatives.parse_partial(parser)
        case "∑":
            return _parse_summation(parser)
        case "√":
            return parser.create_node("sqrt", parser.advance().start, parser.parse_signed(parser.parse_operand))
        case "<":
            return _parse_inner_product(parser)
    raise parser.create_unexpected_error()


def parse_subscripted(parser: TokenCursor, base: SyntaxNode, start: int) -> SyntaxNode:
    """Parse the subscript of `base`. Inference decides whether `W_1` is a name or an entry."""
    if base.is_name("I") and (sizes := _parse_shape_subscript(parser)):
        if len({(size.text, size.number) for size in sizes}) > 1:
            raise create_syntax_error("identity-not-square", start, parser.previous.end)
        return parser.create_node("subscript", start, base, sizes[0])
    if base.kind in ("bars", "number") and not base.is_grouped:
        raise create_syntax_error("unexpected", parser.peek().start, parser.peek(1).end, text="_")
    return parser.create_node("subscript", start, base, *parser.parse_subscript())


def parse_square_indices(parser: TokenCursor) -> list[SyntaxNode]:
    """Parse the indices of `A[i,j]`. Return none if the bracket opens a factor."""
    if parser.peek().has_space_before or parser.previous.kind in ("number", "}"):
        return []
    for pattern in (("index", "]"), ("index", ",", "index", "]")):
        tokens = [parser.peek(offset) for offset in range(1, len(pattern) + 1)]
        if tuple("index" if token.kind in ("name", "number") else token.kind for token in tokens) == pattern:
            parser.index += len(pattern) + 1
            indices = list(map(create_leaf, tokens[::2]))
            return [index._replace(number=index.number + 1) for index in indices] if parser.is_numpy else indices
    end = next(index for index in range(parser.index, len(parser.tokens)) if parser.tokens[index].kind in ("]", "end"))
    kinds = {token.kind for token in parser.tokens[parser.index + 1 : end]}
    is_factor = kinds & {";", "["} or (parser.is_latex and not kinds & {",", ":"})
    if not is_factor and parser.tokens[end].kind == "]":
        raise create_syntax_error("bad-index", parser.peek().start, parser.tokens[end].end)
    return []


def parse_membership(parser: TokenCursor, expression: SyntaxNode) -> SyntaxNode:
    """Parse the `∈ ℝ^{m×n}` that states the shape of the last side."""
    parser.expect("∈")
    has_braces = parser.accept("{")
    if parser.peek().text != "R":
        raise create_syntax_error("bad-declaration", parser.peek().start, parser.peek().end)
    parser.advance()
    if has_braces:
        parser.expect("}")
    sizes = []
    if parser.accept("^"):
        shape = parser.parse_tex_argument()
        sizes = list(shape.args) if shape.kind == "mul" and len(shape.args) == 2 else [shape]
    return parser.create_node("membership", expression.start, expression, *sizes)


def _parse_shape_subscript(parser: TokenCursor) -> list[SyntaxNode]:
    """Parse `_{m×n}` if it comes next."""
    kinds = ["size" if token.kind in ("name", "number") else token.kind for token in map(parser.peek, range(6))]
    if kinds != ["_", "{", "size", "*", "size", "}"]:
        return []
    sizes = [create_leaf(parser.peek(2)), create_leaf(parser.peek(4))]
    parser.index += 6
    return sizes


def _parse_number(parser: TokenCursor) -> SyntaxNode:
    """A bold 1 or 0, or one with a size as its subscript, is a matrix of ones or zeros."""
    number = create_leaf(parser.advance())
    has_size = parser.kind == "_"
    if number.number not in (0, 1) or not (has_size or (number.is_bold and number.number)):
        return number
    sizes = (_parse_shape_subscript(parser) or parser.parse_subscript()) if has_size else []
    if len(sizes) > 2:
        raise create_syntax_error("bad-size", sizes[0].start, sizes[-1].end)
    return parser.create_node("ones" if number.number else "zeros", number.start, *sizes)


def _parse_name(parser: TokenCursor) -> SyntaxNode:
    """A name defined with parameters takes exactly those as arguments. A prime before them is a derivative."""
    name = create_leaf(parser.advance())
    if name.text == "e" and parser.source.endswith(("np.", "numpy."), 0, name.start):
        return parser.create_node("exp", name.start, name._replace(kind="number", text="", number=Fraction(1)))
    parameters = parser.parameters.get(name.text)
    if not parameters:
        return name
    prime_count = functions.parse_primes_before_bracket(parser)
    if parser.kind != "(":
        return name
    arguments = parser.parse_bracketed_list()
    if tuple(argument.text for argument in arguments) != parameters:
        signature = f"{name.text}({', '.join(parameters)})"
        raise create_syntax_error("other-arguments", name.start, parser.previous.end, text=signature)
    result = name._replace(end=parser.previous.end)
    if prime_count and len(arguments) > 1:
        raise create_unsupported_error("prime", name.start, parser.previous.end)
    for _ in range(prime_count):
        result = parser.create_node("prime", name.start, result, *arguments)
    return result


def _parse_bars(parser: TokenCursor) -> SyntaxNode:
    opener, opener_index = parser.peek(), parser.index
    if parser.is_at_double_bar() and opener_index not in parser.failed_norm_indices:
        try:
            parser.index += 2
            argument = parser.parse_enclosed_sum("||")
            parser.expect_closing(opener, "|")
            parser.expect_closing(opener, "|")
            return _parse_norm_order(parser, opener.start, argument)
        except SpanError as error:  # It may still be ||A| − |B||.
            if error.error.kind == "limit":
                raise
            parser.failed_norm_indices.add(opener_index)
            parser.index = opener_index
    bar = parser.advance().kind[0]
    argument = parser.parse_enclosed_sum(bar if opener.kind == bar else "")
    parser.expect_closing(opener, bar, bar + ")")
    if argument.kind == "bars" and opener.kind == "|(" == parser.tokens[opener_index + 1].kind:
        return _parse_norm_order(parser, opener.start, *argument.args)  # \left|\left|x\right|\right|
    if bar == "|":
        return parser.create_node("bars", opener.start, argument)
    return _parse_norm_order(parser, opener.start, argument)


def _parse_norm_order(parser: TokenCursor, start: int, argument: SyntaxNode) -> SyntaxNode:
    for superscript in (("^", "number"), ("^", "{", "number", "}")):
        if parser.matches(*superscript, "_"):  # ‖x‖²₂
            exponent = create_leaf(parser.peek(superscript.index("number")))
            parser.index += len(superscript)
            return parser.create_node("power", start, _parse_norm_order(parser, start, argument), exponent)
    if parser.kind != "_":
        return parser.create_node("norm", start, argument)
    return functions.create_norm(parser, start, argument, *parser.parse_subscript())


def _parse_inner_product(parser: TokenCursor) -> SyntaxNode:
    opener = parser.advance()
    left = parser.parse_enclosed_sum()
    parser.expect(",")
    right = parser.parse_enclosed_sum()
    parser.expect_closing(opener, ">")
    if parser.kind == "_" and [index.text for index in parser.parse_subscript()] != ["F"]:
        raise create_syntax_error("other-inner-product", opener.start, parser.previous.end)
    return parser.create_node("inner_product", opener.start, left, right)


def _parse_summation(parser: TokenCursor) -> SyntaxNode:
    """Return `summation`, or `index_sum` of the body and the indices, within `upper_limit` if a limit is given."""
    start = parser.advance().start
    limit = parser.parse_tex_argument() if parser.accept("^") else None
    if parser.kind != "_" and not limit:
        return parser.create_node("summation", start, parser.parse_signed(parser.parse_product))
    indices = _parse_lower_limit(parser)
    if not limit and parser.accept("^"):
        limit = parser.parse_tex_argument()
    summation = parser.create_node("index_sum", start, parser.parse_signed(parser.parse_product), *indices)
    return parser.create_node("upper_limit", start, summation, limit) if limit else summation


def _parse_lower_limit(parser: TokenCursor) -> list[SyntaxNode]:
    """Parse `_{i}`, `_{i,j}` or `_{i=1}`, and return the indices."""
    offset = 2
    while parser.peek(offset).kind in ("name", ","):
        offset += 1
    if not parser.matches("_", "{", "name") or parser.peek(offset).kind != "=":
        return parser.parse_subscript()
    first_value = parser.peek(offset + 1)
    if first_value.kind != "number" or first_value.number != 1 or parser.peek(offset + 2).kind != "}":
        raise create_unsupported_error("partial-sum", parser.peek(2).start, first_value.end)
    indices = [create_leaf(token) for token in map(parser.peek, range(2, offset)) if token.kind == "name"]
    parser.index += offset + 3
    return indices
