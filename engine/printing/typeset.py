"""Mathematical typesetting of trees in Typst math, LaTeX, and compact Unicode for a terminal.

Each function takes one tree, or several to join with equals signs. Typst output has no enclosing `$`, and contains user
text only as single letters and string literals.
"""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import batched

from ..algebra import names
from ..algebra.expression import Expr, Path, ShapeValue, Size, walk_all
from ..algebra.recursion import allow_deep_recursion
from ..messages import Math, format_value
from .dialects import LATEX, TYPST, UNICODE, Dialect
from .plain import ATOM, POWER, PRODUCT, SIGNED, SUM, format_literal, get_explicit_limit

_NAMED = ("symbol", "defined")
_OPEN_ENDED = ("grad", "index_sum")  # Their operand is the whole product that follows.
_BRACKETED = ("add", "neg", "mul", "diff", "hadamard", "entry_divide", *_OPEN_ENDED)
_SYMBOLIC_FUNCTIONS = ("inverse", "det", "norm", "sqrt", "root", "grad", "diff", "const")
_VULGAR_FRACTIONS = {"1/2": "½", "1/3": "⅓", "1/4": "¼"}
_MAX_MESSAGE_FORMULA_LENGTH = 120


def to_typst(*sides: Expr, colors: Mapping[Path, str] | None = None) -> str:
    """`colors` maps paths to "#rrggbb". With several sides, a path starts with the position of its side."""
    return _Printer(TYPST, colors or {}).format_equation(sides)


def to_latex(*sides: Expr) -> str:
    return " ".join(_Printer(LATEX, {}).format_equation(sides).split())


def to_unicode(*sides: Expr) -> str:
    return _Printer(UNICODE, {}).format_equation(sides)


def to_math(*sides: Expr) -> Math:
    """Format `sides` for a message, truncating text longer than `_MAX_MESSAGE_FORMULA_LENGTH`."""
    text = to_unicode(*sides)
    if len(text) > _MAX_MESSAGE_FORMULA_LENGTH:
        text = text[: _MAX_MESSAGE_FORMULA_LENGTH // 2] + "…"
        return Math(text, TYPST.format_word(text))
    return Math(text, to_typst(*sides))


def name_to_math(name: str) -> Math:
    return Math(_Printer(UNICODE, {}).format_name(name), _Printer(TYPST, {}).format_name(name))


def shape_to_math(shape: Sequence[Size]) -> Math:
    sizes = [name_to_math(str(size)) if isinstance(size, str) else Math(str(size), str(size)) for size in shape]
    return Math("×".join(size.text for size in sizes), " × ".join(size.typst for size in sizes))


format_value.register(Expr, to_math)
format_value.register(ShapeValue, lambda value: shape_to_math(value.shape))


def _starts_with_word(expr: Expr) -> bool:
    kind = expr.op.name
    return bool(expr.op.spellings) and kind not in _SYMBOLIC_FUNCTIONS and not (kind == "abs" and expr.is_scalar)


def _is_letter(expr: Expr) -> bool:
    """Return whether `expr` prints as one letter with optional scripts, such as A⁻¹ or aᵢⱼ."""
    if expr.op.name == "const":
        return _is_letter(expr.args[0])
    if expr.op.name in ("transpose", "inverse", "power", "entry"):
        return expr.args[0].op.name in (*_NAMED, "identity")
    return expr.op.name in (*_NAMED, "identity", "pi", "size", "index", "unit")


def _is_named_matrix(expr: Expr) -> bool:
    return (expr.args[0] if expr.op.name == "transpose" else expr).op.name in _NAMED and 1 not in expr.shape


def _is_open_ended(expr: Expr) -> bool:
    return (expr.args[-1] if expr.op.name == "mul" else expr).op.name in _OPEN_ENDED


def _starts_with_number(expr: Expr) -> bool:
    if expr.op.name in ("power", "entry_power", "transpose", "inverse"):
        return _starts_with_number(expr.args[0])
    return expr.op.name == "number"


class _Printer:
    """Formats trees in `dialect`. A method that returns a pair gives the text and its operator precedence."""

    def __init__(self, dialect: Dialect, colors: Mapping[Path, str]) -> None:
        self.dialect, self.signs, self.colors = dialect, dialect.signs, colors
        self._counted_sizes: set[Size] = set()  # Sizes that the formula also uses as numbers, as in 1/m.
        self._sized_by_context: set[Expr] = set()  # Unit vectors whose length follows from a neighbouring matrix.

    @allow_deep_recursion
    def format_equation(self, sides: Sequence[Expr]) -> str:
        self._counted_sizes = {node.extent for node in walk_all(sides) if node.op.name == "size"}
        paths = [()] if len(sides) == 1 else [(position,) for position in range(len(sides))]
        return self.signs["="].join([self._format_node(side, path)[0] for side, path in zip(sides, paths, strict=True)])

    def _format_node(self, expr: Expr, path: Path, precedes_factor: bool = False) -> tuple[str, int]:
        text, precedence = self._format_uncolored(expr, path, precedes_factor)
        return self._apply_color(text, path), precedence

    def format_name(self, name: str, subscripts: Sequence[str] = (), path: Path | None = None) -> str:
        stem, subscript, accent = names.split_name(name)
        text = self.dialect.format_word(stem)
        text = self.dialect.add_accent(text, accent) if accent else text
        scripts = [self.dialect.format_word(subscript)] if subscript else []
        scripts += subscripts
        text = self.dialect.add_subscript(text, self.signs[","].join(scripts)) if scripts else text
        if label := names.split_label(name)[1]:
            tokens = re.findall(r"\w+|.", label.replace("-", self.signs["-"]))
            text = self.dialect.add_superscript(
                text, "".join(self.dialect.format_word(token) if token.isalnum() else token for token in tokens)
            )
        return text if path is None else self._apply_color(text, path)

    def _apply_color(self, text: str, path: Path) -> str:
        return self.dialect.apply_color(text, self.colors[path]) if self.colors and path in self.colors else text

    def _format_operand(
        self, expr: Expr, path: Path, index: int, min_precedence: int = SUM, precedes_factor: bool = False
    ) -> str:
        text, precedence = self._format_node(expr.args[index], (*path, index), precedes_factor)
        return text if precedence >= min_precedence else self.dialect.brackets % text

    def _format_uncolored(self, expr: Expr, path: Path, precedes_factor: bool) -> tuple[str, int]:
        dialect, signs, args = self.dialect, self.signs, expr.args
        match kind := expr.op.name:
            case "number":
                return self._format_number(expr.number)
            case "symbol" | "defined" | "index" | "size":
                return self.format_name(expr.name), POWER if names.split_label(expr.name)[1] else ATOM
            case "pi":
                return dialect.format_word("pi"), ATOM
            case "identity":
                if not expr.has_explicit_size:
                    return "I", ATOM
                return dialect.add_subscript("I", dialect.format_word(str(expr.shape[0]))), ATOM
            case "unit" if dialect is LATEX and expr not in self._sized_by_context:
                arguments = f"{self._format_operand(expr, path, 0)}, {dialect.format_word(str(expr.shape[0]))}"
                return dialect.format_operator("unit") + dialect.brackets % arguments, ATOM
            case "unit":
                return dialect.add_subscript(signs["unit"], self._format_operand(expr, path, 0)), ATOM
            case "const" if dialect.constant:
                text, precedence = self._format_node(args[0], (*path, 0), precedes_factor)
                if precedence < POWER:
                    text, precedence = dialect.brackets % text, ATOM
                return dialect.constant % text, precedence
            case "zeros" | "ones" if dialect is LATEX:
                sizes = expr.shape[:1] if expr.shape[1] == 1 else expr.shape
                subscript = signs["times"].join(dialect.format_word(str(size)) for size in sizes)
                return dialect.add_subscript(signs["one" if kind == "ones" else "zero"], subscript), ATOM
            case "zeros":
                return signs["zero"], ATOM
            case "ones":
                return self._format_ones(expr)
            case "matrix":
                entries = [self._format_operand(expr, path, index) for index in range(len(args))]
                return dialect.format_matrix(
                    [list(row) for row in batched(entries, int(expr.shape[1]), strict=True)]
                ), ATOM
            case "add":
                return self._format_sum(expr, path), SUM
            case "neg":
                return signs["-"] + self._format_operand(expr, path, 0, PRODUCT), SIGNED
            case "mul":
                return self._format_product(expr, path), PRODUCT
            case "hadamard" | "entry_divide" if kind == "hadamard" or not expr.is_scalar:
                factors = [self._format_operand(expr, path, index, POWER, True) for index in range(len(args))]
                return signs["hadamard" if kind == "hadamard" else "over"].join(factors), PRODUCT
            case "divide" | "entry_divide":
                if dialect.fraction:
                    numerator, denominator = self._format_operand(expr, path, 0), self._format_operand(expr, path, 1)
                    return dialect.fraction % (numerator, denominator), POWER
                numerator = self._format_operand(expr, path, 0, POWER if _is_open_ended(args[0]) else PRODUCT, True)
                return f"{numerator}/{self._format_operand(expr, path, 1, POWER, True)}", PRODUCT
            case "transpose" | "inverse" | "power" | "entry_power":
                return self._format_superscript(expr, path), POWER
            case "entry":
                return self._format_entry(expr, path), ATOM
            case "det" | "abs" if args[0].is_scalar == (kind == "abs") and args[0].op.name not in ("det", "abs"):
                return dialect.bars % self._format_operand(expr, path, 0), ATOM
            case "logdet" if not args[0].is_scalar:
                function_name = dialect.format_operator("log")
                argument = dialect.bars % self._format_operand(expr, path, 0)
                if precedes_factor:
                    return function_name + dialect.factor_separator + dialect.brackets % argument, POWER
                return function_name + dialect.function_space + argument, POWER
            case "norm":
                return dialect.double_bars % self._format_operand(expr, path, 0), ATOM
            case "sqrt":
                return dialect.root % self._format_operand(expr, path, 0), POWER
            case "root" if dialect.odd_root:
                degree, radicand = self._format_operand(expr, path, 1), self._format_operand(expr, path, 0)
                return dialect.odd_root % (degree, radicand), POWER
            case "grad" | "index_sum":
                sign = signs["nabla" if kind == "grad" else "sum"]
                subscript = signs[","].join([self._format_operand(expr, path, index) for index in range(1, len(args))])
                gap = " thin " if dialect is TYPST and kind == "grad" else dialect.function_space
                if kind == "index_sum" and (limit := get_explicit_limit(expr, self._counted_sizes)) is not None:
                    sign = dialect.add_superscript(
                        dialect.add_subscript(sign, subscript + "=1"), dialect.format_word(str(limit))
                    )
                else:
                    sign = dialect.add_subscript(sign, subscript)
                return sign + gap + self._format_operand(expr, path, 0, PRODUCT), PRODUCT
            case "diff":
                return self._format_derivative(expr, path)
        return self._format_function(expr, path, precedes_factor)

    def _format_number(self, value: Fraction) -> tuple[str, int]:
        text = format_literal(value)
        if "/" in text:
            if self.dialect.fraction:
                return self.dialect.fraction % tuple(text.split("/")), POWER
            return (_VULGAR_FRACTIONS[text], POWER) if text in _VULGAR_FRACTIONS else (text, PRODUCT)
        if "e" not in text:
            return text, ATOM
        mantissa, exponent = text.split("e")
        power = self.dialect.add_superscript("10", exponent.replace("-", self.signs["-"]))
        return (power, POWER) if mantissa == "1" else (mantissa + self.signs["times"] + power, PRODUCT)

    def _format_ones(self, expr: Expr) -> tuple[str, int]:
        one, (rows, columns) = self.signs["one"], expr.shape
        if columns == 1:
            return one, ATOM
        row = self.dialect.add_superscript(one, self.signs["top"])
        return (row, POWER) if rows == 1 else (one + self.dialect.factor_separator + row, PRODUCT)

    def _format_sum(self, expr: Expr, path: Path) -> str:
        text = self._format_operand(expr, path, 0, SIGNED)
        for index, term in enumerate(expr.args[1:], 1):
            if term.op.name == "neg":
                subtrahend = self._format_operand(term, (*path, index), 0, PRODUCT)
                text += f" {self.signs['-']} " + self._apply_color(subtrahend, (*path, index))
            else:
                text += self.signs["+"] + self._format_operand(expr, path, index, PRODUCT)
        return text

    def _format_product(self, expr: Expr, path: Path) -> str:
        text, last_index = "", len(expr.args) - 1
        for index, factor in enumerate(expr.args):
            is_sized = index > 0 and factor.op.name == "unit" and _is_named_matrix(expr.args[index - 1])
            self._sized_by_context = {factor} if is_sized else set()
            precedes_factor = index < last_index and not _starts_with_word(expr.args[index + 1])
            is_leading = index == 0 and factor.op.name not in _BRACKETED
            is_trailing = index == last_index and factor.op.name in _OPEN_ENDED
            factor_text = self._format_operand(
                expr, path, index, PRODUCT if is_leading or is_trailing else POWER, precedes_factor
            )
            self._sized_by_context = set()
            if index:
                previous = expr.args[index - 1]
                needs_space = (
                    _starts_with_word(factor) or is_trailing or any(map(self._needs_spacing, (previous, factor)))
                )
                if _starts_with_number(factor) or (factor.op.name == "divide" and previous.op.name == "number"):
                    text += self.signs["dot"]
                elif needs_space and self.dialect is TYPST and not _starts_with_word(factor) and not is_trailing:
                    text += " thin "
                elif needs_space or ("/" in text and index == 1):
                    text += self.dialect.function_space
                else:
                    text += self.dialect.factor_separator
            text += factor_text
        return text

    def _needs_spacing(self, expr: Expr) -> bool:
        while expr.op.name in ("transpose", "inverse", "power", "entry"):
            expr = expr.args[0]
        if expr.op.name in ("const", "matrix"):
            return self.dialect is UNICODE
        return expr.op.name in _NAMED and len(UNICODE.format_word(names.split_name(expr.name)[0])) > 1

    def _format_superscript(self, expr: Expr, path: Path) -> str:
        kind, base = expr.op.name, expr.args[0]
        if kind == "transpose":
            script = self.signs["top"]
        elif kind == "inverse":
            script = self.signs["-"] + "1"
        elif kind == "entry_power" and not expr.is_scalar:
            circle = r"\circ " if self.dialect is LATEX else "∘ " if self.dialect is TYPST else "∘"
            script = circle + self._format_operand(expr, path, 1, SIGNED)
        else:
            script = self._format_operand(expr, path, 1)
        # Without brackets, 1ᵀ would be a row of ones, xᵢᵀ a row vector, and Σᵢⱼ⁻¹ an entry of the inverse.
        needs_brackets = base.op.name in ("number", "entry") and kind in ("transpose", "inverse")
        needs_brackets |= base.op.name == "ones" and base.shape[1] != 1
        return self.dialect.add_superscript(self._format_operand(expr, path, 0, ATOM + needs_brackets), script)

    def _format_entry(self, expr: Expr, path: Path) -> str:
        base = expr.args[0]
        scripts = [self._format_operand(expr, path, index) for index in range(1, len(expr.args))]
        is_short = all(
            len(UNICODE.format_word(arg.name if arg.indices else str(arg.number))) == 1 for arg in expr.args[1:]
        )
        subscript = (self.dialect.factor_separator if is_short else self.signs[","]).join(scripts)
        if base.op.name == "identity" and (expr.indices or not base.has_explicit_size):
            return self._apply_color(
                self.dialect.add_subscript(self.dialect.format_word("delta"), subscript), (*path, 0)
            )
        if base.op.name in _NAMED and not names.split_name(base.name)[1]:
            entry_name = base.name.lower() if len(base.name) == 1 and len(scripts) == 2 else base.name
            return self.format_name(entry_name, [subscript], (*path, 0))
        needs_brackets = base.op.name in (*_NAMED, "entry", "identity", "ones", "zeros", "unit")
        return self.dialect.add_subscript(self._format_operand(expr, path, 0, ATOM + needs_brackets), subscript)

    def _format_derivative(self, expr: Expr, path: Path) -> tuple[str, int]:
        dialect, partial = self.dialect, self.signs["partial"]
        denominator = partial + self._format_operand(expr, path, 1)
        if not dialect.fraction:
            return f"{partial}{self._format_operand(expr, path, 0, ATOM)}/{denominator}", PRODUCT
        if _is_letter(expr.args[0]):
            return dialect.fraction % (partial + self._format_operand(expr, path, 0), denominator), POWER
        operator = dialect.fraction % (partial, denominator)
        return operator + dialect.function_space + self._format_operand(expr, path, 0, PRODUCT), PRODUCT

    def _format_function(self, expr: Expr, path: Path, precedes_factor: bool) -> tuple[str, int]:
        kind, operand = expr.op.name, expr.args[0]
        function_name = self.dialect.format_operator(expr.op.spellings[0])
        if kind == "trace" and operand.op.name == "mul":
            omit_brackets = all(map(_is_letter, operand.args))
        elif kind == "log" and operand.op.name in ("det", "abs", "norm"):
            omit_brackets = True
        else:
            omit_brackets = kind in ("trace", "log", "sin", "cos", "tanh", "adjugate") and _is_letter(operand)
        argument = (self.signs[","] + " ").join(
            [self._format_operand(expr, path, index) for index in range(len(expr.args))]
        )
        if omit_brackets and not precedes_factor:
            return function_name + self.dialect.function_space + argument, POWER
        # tr(A + B)² could be misread, but exp(x)ᵀ could not.
        return (
            function_name + self.dialect.factor_separator + self.dialect.brackets % argument,
            POWER if expr.is_scalar else ATOM,
        )
