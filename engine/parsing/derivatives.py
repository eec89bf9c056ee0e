"""The signs ∇ and ∂, and `\\frac`, which may hold a derivative."""

from .cursor import TokenCursor
from .span_errors import create_syntax_error, create_unsupported_error
from .syntax import SyntaxNode, create_leaf, join_factors


def parse_fraction(parser: TokenCursor) -> SyntaxNode:
    start = parser.advance().start
    function = None
    if parser.accept("{", "∂"):
        _reject_higher_order(parser, start)
        function = None if parser.kind == "}" else parser.parse_enclosed_sum()
        parser.expect("}")
    elif not parser.accept("∂"):
        numerator, denominator = parser.parse_tex_argument(), parser.parse_tex_argument()
        return join_factors("divide", [numerator, denominator])._replace(start=start, is_grouped=True)
    parser.expect("{")
    parser.expect("∂")
    variable = parser.parse_enclosed_sum("∂")
    parser.expect("}")
    return parser.create_node("partial", start, function or parser.parse_signed(parser.parse_product), variable)


def parse_partial(parser: TokenCursor) -> SyntaxNode:
    """Parse `∂f/∂x` or `∂/∂x f`."""
    sign = parser.advance()
    _reject_higher_order(parser, sign.start)
    with parser.enclose("∂"):
        function = None if parser.kind == "/" else parser.parse_signed(lambda: parser.parse_product(("*", "·", "@")))
    if not parser.accept("/", "∂"):
        raise create_unsupported_error("differential", sign.start, parser.previous.end)
    variable = parser.parse_signed(parser.parse_postfix)
    return parser.create_node("partial", sign.start, function or parser.parse_signed(parser.parse_product), variable)


def parse_nabla(parser: TokenCursor) -> SyntaxNode:
    sign = parser.advance()
    _reject_higher_order(parser, sign.start)
    # Text copied from a PDF loses its subscripts, as in ∇AtrAB. In ∇J(θ), however, J is the function.
    is_flattened = parser.kind == "name" and parser.starts_operand(1)
    is_flattened &= parser.peek(1).has_space_before or parser.peek(1).kind != "("
    if is_flattened:
        variable_name = parser.peek().text
        is_flattened = any(token.text == variable_name for token in parser.tokens[parser.index + 1 :])
        is_flattened |= bool(parser.parameters) or parser.peek(2).kind in ("=", "end")
    if not (is_flattened or parser.accept("_")):
        raise create_syntax_error("nabla-subscript", sign.start, sign.end)
    variable = create_leaf(parser.advance()) if parser.kind == "name" else parser.parse_signed(parser.parse_operand)
    if parser.kind == "_":
        variable = parser.create_node("subscript", variable.start, variable, *parser.parse_subscript())
    if parser.accept("'") or parser.accept("^", "T") or parser.accept("^", "{", "T", "}"):
        variable = parser.create_node("transpose", variable.start, variable)
    _reject_higher_order(parser, sign.start)
    return parser.create_node("nabla", sign.start, parser.parse_signed(parser.parse_product), variable)


def _reject_higher_order(parser: TokenCursor, start: int) -> None:
    if parser.matches("^", "number") or parser.matches("^", "{", "number"):
        raise create_unsupported_error("hessian", start, parser.peek(1).end)
