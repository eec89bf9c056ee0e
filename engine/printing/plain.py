"""The plain-text form of a tree, which parses to the same tree under the same declarations."""

import re
from collections.abc import Container
from fractions import Fraction
from itertools import batched

from ..algebra.expression import Expr, Size, walk
from ..algebra.recursion import allow_deep_recursion
from ..numerals import serialize_number

SUM, SIGNED, PRODUCT, POWER, ATOM = range(5)
_INFIX = {"mul": "*", "divide": "/", "hadamard": ".*", "entry_divide": "./"}


@allow_deep_recursion
def to_plain_text(*sides: Expr) -> str:
    """Format `sides`, joined by equals signs."""
    return " = ".join([_format_node(side)[0] for side in sides])


def format_literal(value: Fraction) -> str:
    """Format small halves, quarters and eighths as fractions, and other values as `serialize_number` does."""
    return str(value) if value.denominator in (2, 4, 8) and value.numerator < 10 else serialize_number(value)


def get_explicit_limit(index_sum: Expr, counted_sizes: Container[Size] = ()) -> Size | None:
    """Return the upper limit of a sum whose indices select no entry, or whose range is one of `counted_sizes`."""
    body, *indices = index_sum.args
    subscript_nodes = {arg for node in walk(body) if node.op.name in ("entry", "unit") for arg in node.args}
    limits = {index.extent for index in indices}
    limit = limits.pop()
    return limit if not limits and (limit in counted_sizes or not subscript_nodes.issuperset(indices)) else None


def _format_operand(min_precedence: int, expr: Expr) -> str:
    text, precedence = _format_node(expr)
    return text if precedence >= min_precedence else f"({text})"


def _format_node(expr: Expr) -> tuple[str, int]:
    args = expr.args
    match kind := expr.op.name:
        case "number":
            text = format_literal(expr.number)
            return text, PRODUCT if "/" in text else ATOM
        case "symbol" | "defined" | "index" | "size":
            return expr.name, ATOM
        case "pi":
            return "pi", ATOM
        case "identity":
            return f"eye({expr.shape[0]})" if expr.has_explicit_size else "I", ATOM
        case "ones" | "zeros":
            return "{}({}, {})".format(kind, *expr.shape), ATOM
        case "unit":
            return f"unit({_format_node(args[0])[0]}, {expr.shape[0]})", ATOM
        case "matrix":
            return _format_matrix(expr), ATOM
        case "index_sum" if (limit := get_explicit_limit(expr)) is not None:
            subscript = ",".join(index.name for index in args[1:])
            return f"(∑_{{{subscript}=1}}^{{{limit}}} {_format_operand(PRODUCT, args[0])})", ATOM
        case "add":
            text = _format_operand(SIGNED, args[0])
            for term in args[1:]:
                sign, operand = ("-", term.args[0]) if term.op.name == "neg" else ("+", term)
                text += f" {sign} {_format_operand(PRODUCT, operand)}"
            return text, SUM
        case "neg":
            return "-" + _format_operand(PRODUCT, args[0]), SIGNED
        case "mul" | "divide" | "hadamard" | "entry_divide":
            first_kind = args[0].op.name
            is_mixed = first_kind in _INFIX and ("." in _INFIX[first_kind]) != ("." in _INFIX[kind])
            needs_brackets = is_mixed or (first_kind == kind and kind in ("mul", "hadamard"))
            texts = [_format_operand(POWER if needs_brackets else PRODUCT, args[0])]
            texts += [_format_operand(POWER, arg) for arg in args[1:]]
            return _INFIX[kind].join(texts), PRODUCT
        case "power" | "entry_power":
            base = _format_operand(ATOM if args[0].op.name in ("power", "entry_power") else POWER, args[0])
            exponent = _format_operand(ATOM, args[1])
            exponent = f"(({exponent}))" if exponent.startswith("T") else exponent  # ^T means transpose.
            return base + ("^" if kind == "power" else ".^") + exponent, POWER
        case "transpose":
            return _format_operand(ATOM if args[0].op.name in ("power", "entry_power") else POWER, args[0]) + "'", POWER
        case "entry":
            is_bare = args[0].op.name not in ("power", "entry_power", "number")
            base = _format_operand(POWER if is_bare else ATOM + 1, args[0])
            return f"{base}[{','.join([_format_node(arg)[0] for arg in args[1:]])}]", POWER
    function_name = "sum" if kind == "index_sum" else expr.op.spellings[0]
    return f"{function_name}({', '.join([_format_node(arg)[0] for arg in args])})", ATOM


def _format_matrix(expr: Expr) -> str:
    entries, column_count = [_format_node(arg)[0] for arg in expr.args], int(expr.shape[1])
    is_simple = expr.shape[0] != 1 or all(
        re.fullmatch(r"[-*./\w]+", entry) and entry == entry.lower() for entry in entries
    )
    separator = " " if is_simple and not any(" " in entry for entry in entries) else ", "
    return "[" + "; ".join(map(separator.join, batched(entries, column_count, strict=True))) + "]"
