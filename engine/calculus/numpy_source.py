"""Generates numpy source code for a closed form. Matrices and columns are 2-D arrays, and scalars are floats."""

import keyword
import re

from ..algebra import operations as op
from ..algebra.expression import Expr, Size, get_subscripts, walk
from ..algebra.products import partition_factors
from ..algebra.recursion import allow_deep_recursion
from ..algebra.shapes import get_integer_exponent
from ..errors import LimitExceededError
from ..messages import Message
from ..printing.plain import to_plain_text
from ..printing.typeset import to_math
from .closed_form import Gradient, expand_gradients

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_RESERVED_NAMES = {"np", "sum", "range", "float", "gradient", "sigmoid", "adj"}
_CALL_TEMPLATES = {
    "trace": "np.trace({})",
    "det": "np.linalg.det({})",
    "logdet": "np.linalg.slogdet({})[1]",
    "inverse": "np.linalg.inv({})",
    "adjugate": "adj({})",
    "norm": "np.linalg.norm({})",
    "total": "np.sum({})",
    "sigmoid": "sigmoid({})",
}
_SCALAR_TEMPLATES = {"logdet": "np.log({})", "inverse": "(1 / ({}))", "adjugate": "1", "norm": "np.abs({})"}
_HELPER_SOURCES = {
    op.sigmoid: "def sigmoid(x):\n    return np.exp(-np.logaddexp(0, -x))",
    op.adjugate: """def adj(M):
    def cofactor(i, j):
        return (-1) ** (i + j) * np.linalg.det(np.delete(np.delete(M, i, 0), j, 1))

    return np.array([[cofactor(j, i) for j in range(len(M))] for i in range(len(M))])""",
}


@allow_deep_recursion
def generate_numpy_source(gradient: Gradient) -> str:
    """Return source that defines `gradient()`, with one parameter for each free symbol and numeric definition."""
    result = expand_gradients(gradient.expr)
    variable = gradient.variable.args[0] if gradient.variable.op is op.transpose else gradient.variable

    def is_input(node: Expr) -> bool:
        return node is variable or node.op is op.symbol or (node.op is op.defined and _is_numeric_definition(node))

    def get_operands(node: Expr) -> tuple[Expr, ...]:
        return () if is_input(node) and not (node is variable and node.free_symbols) else node.args

    inputs = list(filter(is_input, walk(gradient.unevaluated_expr, get_operands)))
    used_nodes = walk(result, get_operands)
    body = [f"{_format_identifier(node)} = {_format_conversion(node)}" for node in inputs]
    expressions = [
        f"{_format_identifier(node)} = {_format_expr(node.args[0])}"
        for node in used_nodes
        if _is_local(node) and not is_input(node)
    ]
    expressions.append(f"return {_format_expr(result)}")
    sizes = {
        size: f"{_format_identifier(node)}.shape[{axis}]"
        for node in inputs[::-1]
        for axis, size in enumerate(node.shape)
    }
    identifiers = set(re.findall(r"\w+", " ".join(expressions)))
    body += [
        f"{_format_size(size)} = {source}"
        for size, source in sizes.items()
        if type(size) is str and _format_size(size) in identifiers
    ]
    lines = [
        f"def gradient({', '.join(map(_format_identifier, inputs))}):",
        f"# {to_plain_text(gradient.unevaluated_expr)}",
        *body,
        *expressions,
    ]
    functions = [
        source for operation, source in _HELPER_SOURCES.items() if any(node.op is operation for node in used_nodes)
    ]
    return "\n\n\n".join(["import numpy as np", *functions, "\n    ".join(lines)]) + "\n"


def _is_numeric_definition(definition: Expr) -> bool:
    body = definition.args[0]
    return not any(node.op in (op.symbol, op.defined) for node in walk(body))


def _is_local(node: Expr) -> bool:
    return node.op is op.defined and not node.indices


def _format_conversion(symbol: Expr) -> str:
    if symbol.is_scalar:
        return f"np.asarray({_format_identifier(symbol)}, float).item()"
    reshape_call = ".reshape(-1, 1)" if symbol.shape[1] == 1 else ".reshape(1, -1)" if symbol.shape[0] == 1 else ""
    return f"np.asarray({_format_identifier(symbol)}, float){reshape_call}"


def _format_identifier(node: Expr) -> str:
    text = "".join(character if f"_{character}".isidentifier() else f"_{ord(character):x}" for character in node.name)
    text = text if text.isidentifier() else f"_{text}"
    return text + "_" if keyword.iskeyword(text) or text in _RESERVED_NAMES or node.op is op.index else text


def _format_size(size: Size) -> str:
    return str(size) if isinstance(size, int) else f"size_{size}"


def _format_expr(expr: Expr, min_precedence: int = _SUM) -> str:
    text, precedence = _format_node(expr)
    return text if precedence >= min_precedence else f"({text})"


def _format_index(index: Expr | None) -> str:
    return "0" if index is None else _format_identifier(index) if index.indices else str(index.number - 1)


def _format_node(expr: Expr) -> tuple[str, int]:
    args, (rows, columns) = expr.args, map(_format_size, expr.shape)
    match kind := expr.op.name:
        case "number":
            return to_plain_text(expr).replace("/", " / "), _PRODUCT if "/" in to_plain_text(expr) else _ATOM
        case "const" | "defined" if not _is_local(expr):
            return _format_node(args[0])
        case "symbol" | "defined":
            return _format_identifier(expr), _ATOM
        case "index":
            return f"{_format_identifier(expr)} + 1", _SUM
        case "size":
            return _format_size(expr.extent), _ATOM
        case "pi":
            return "np.pi", _ATOM
        case "identity" | "ones" | "zeros" | "unit" if expr.is_scalar:
            return "0" if kind == "zeros" else "1", _ATOM
        case "identity":
            return f"np.eye({rows})", _ATOM
        case "ones" | "zeros":
            return f"np.{kind}(({rows}, {columns}))", _ATOM
        case "unit":
            return f"np.eye({rows})[:, [{_format_index(args[0])}]]", _ATOM
        case "matrix":
            return f"np.array([{', '.join([_format_expr(arg) for arg in args])}]).reshape({rows}, {columns})", _ATOM
        case "add":
            signed_terms = [
                f"- {_format_expr(arg.args[0], _PRODUCT)}" if arg.op is op.neg else f"+ {_format_expr(arg, _PRODUCT)}"
                for arg in args[1:]
            ]
            return " ".join([_format_expr(args[0]), *signed_terms]), _SUM
        case "neg":
            return "-" + _format_expr(args[0], _PRODUCT), _SUM
        case "mul":
            return _format_product(args), _PRODUCT
        case "hadamard" | "divide" | "entry_divide":
            return (" * " if kind == "hadamard" else " / ").join([_format_expr(arg, _POWER) for arg in args]), _PRODUCT
        case "power" if not expr.is_scalar:
            return f"np.linalg.matrix_power({_format_expr(args[0])}, {get_integer_exponent(args[1])})", _ATOM
        case "power" | "entry_power":
            return f"{_format_expr(args[0], _ATOM)} ** {_format_expr(args[1], _ATOM)}", _POWER
        case "root":
            return (
                f"np.sign({_format_expr(args[0])}) * np.abs({_format_expr(args[0])}) ** (1 / {_format_expr(args[1])})",
                _PRODUCT,
            )
        case "index_sum":
            loops = " ".join(
                f"for {_format_identifier(index)} in range({_format_size(index.extent)})" for index in args[1:]
            )
            return f"sum({_format_expr(args[0])} {loops})", _ATOM
    if expr.op.is_entrywise:
        return _CALL_TEMPLATES.get(kind, f"np.{kind}({{}})").format(_format_expr(args[0])), _ATOM
    if kind not in (*_CALL_TEMPLATES, "transpose", "entry", "diag"):
        raise LimitExceededError(Message("gradient.no-numpy", part=to_math(expr)))
    if args[0].is_scalar:
        return (
            (_SCALAR_TEMPLATES[kind].format(_format_expr(args[0])), _ATOM)
            if kind in _SCALAR_TEMPLATES
            else _format_node(args[0])
        )
    match kind:
        case "transpose":
            return _format_expr(args[0], _ATOM) + ".T", _ATOM
        case "entry":
            return f"{_format_expr(args[0], _ATOM)}[{', '.join(map(_format_index, get_subscripts(expr)))}]", _ATOM
        case "diag":
            return ("np.diagflat({})" if 1 in args[0].shape else "np.diag({})[:, None]").format(
                _format_expr(args[0])
            ), _ATOM
    return _CALL_TEMPLATES[kind].format(_format_expr(args[0])), _ATOM


def _format_product(factors: tuple[Expr, ...]) -> str:
    def format_chain(run: list[int]) -> str:
        texts = [_format_expr(factors[index], _POWER) for index in run]
        if len(run) > 2 and factors[run[-1]].shape[1] == 1:  # Right association needs only matrix-vector products.
            return " @ (".join(texts[:-1]) + f" @ {texts[-1]}" + ")" * (len(run) - 2)
        return " @ ".join(texts)

    scalars, chain = partition_factors(factors)
    pieces = [format_chain(run) if len(run) == 1 else f"({format_chain(run)}).item()" for run in scalars]
    if chain:
        pieces.append(f"({format_chain(chain)})" if pieces and len(chain) > 1 else format_chain(chain))
    return " * ".join(pieces)
