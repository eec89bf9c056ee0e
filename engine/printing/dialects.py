"""Formula templates for LaTeX, Typst math and plain Unicode. Each `%s` takes one subexpression."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from ..algebra.names import ACCENTS, GREEK_LETTERS


class Dialect(NamedTuple):
    format_word: Callable[[str], str]  # Escapes text as an italic name. All user text must pass through it.
    add_accent: Callable[[str, str], str]
    add_superscript: Callable[[str, str], str]
    add_subscript: Callable[[str, str], str]
    format_matrix: Callable[[list[list[str]]], str]
    format_operator: Callable[[str], str]
    apply_color: Callable[[str, str], str]
    brackets: str
    bars: str
    double_bars: str
    fraction: str | None
    root: str
    odd_root: str | None  # Takes the degree, then the radicand.
    constant: str | None  # For `const`.
    factor_separator: str
    function_space: str  # Before and after a function name.
    signs: dict[str, str]


def _format_latex_word(text: str) -> str:
    if text in GREEK_LETTERS:
        return f"\\{text} "
    escaped = re.sub(r"[^\w]|_", lambda match: r"\_" if match[0] == "_" else "?", text)
    if not text.isascii():
        return rf"\text{{{escaped}}}"
    return escaped if len(text) == 1 or text.isdigit() else rf"\mathit{{{escaped}}}"


def _format_typst_word(text: str) -> str:
    if text in GREEK_LETTERS:
        return GREEK_LETTERS[text]
    if re.fullmatch("[A-Za-z]|[0-9]+", text):
        return text
    return 'italic("{}")'.format(
        "".join(character if character.isalnum() else f"\\u{{{ord(character):x}}}" for character in text)
    )


def _color_typst(text: str, color: str) -> str:
    if not re.fullmatch("#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", color):
        raise ValueError(f"color must be #rrggbb or #rrggbbaa, got {color!r}")
    return f'text(fill: #rgb("{color}"), {text})'


def _create_script_formatter(characters: str, script_characters: str, marker: str) -> Callable[[str, str], str]:
    table = str.maketrans(characters, script_characters)

    def format_script(base: str, script: str) -> str:
        if set(script) <= set(characters):
            return base + script.translate(table)
        return base + marker + (script if len(script) == 1 else f"{{{script}}}")

    return format_script


def _create_sign_table(*signs: str) -> dict[str, str]:
    keys = "+ - = , dot times hadamard over top nabla partial sum one zero unit"
    return dict(zip(keys.split(), signs, strict=True))


LATEX = Dialect(
    format_word=_format_latex_word,
    add_accent=lambda text, accent: f"\\{accent}{{{text}}}",
    add_superscript=lambda base, script: f"{base}^{{{script}}}",
    add_subscript=lambda base, script: f"{base}_{{{script}}}",
    format_matrix=lambda rows: r"\begin{bmatrix}" + r" \\ ".join(map(" & ".join, rows)) + r"\end{bmatrix}",
    format_operator=lambda word: rf"\operatorname{{{word}}}",
    apply_color=lambda text, color: text,
    brackets=r"\left(%s\right)",
    bars=r"\left|%s\right|",
    double_bars=r"\left\|%s\right\|",
    fraction=r"\frac{%s}{%s}",
    root=r"\sqrt{%s}",
    odd_root=r"\sqrt[%s]{%s}",
    constant=None,  # Notes underline vectors, so an underline could not be read back as const.
    factor_separator=" ",
    function_space=" ",
    signs=_create_sign_table(
        *(" + ", "-", " = ", ",", r" \cdot ", r" \times ", r" \odot ", r" \oslash "),
        *(r"\top", r"\nabla", r"\partial ", r"\sum", r"\mathbf{1}", r"\mathbf{0}", r"\mathbf{e}"),
    ),
)
TYPST = Dialect(
    format_word=_format_typst_word,
    add_accent=lambda text, accent: f"{'macron' if accent == 'bar' else accent}({text})",
    add_superscript=lambda base, script: f"{base}^({script})",
    add_subscript=lambda base, script: f"{base}_({script})",
    format_matrix=lambda rows: 'mat(delim: "[", ' + " ; ".join(map(" , ".join, rows)) + ")",
    format_operator=lambda word: f'op("{word}")',
    apply_color=_color_typst,
    brackets="lr((%s))",
    bars="abs(%s)",
    double_bars="norm(%s)",
    fraction="frac(%s, %s)",
    root="sqrt(%s)",
    odd_root="root(%s, %s)",
    constant="underline(%s)",
    factor_separator=" ",
    function_space=" ",
    signs=_create_sign_table(
        " + ", "−", " = ", r" \, ", " dot.op ", " × ", " ⊙ ", " ⊘ ", "⊤", "∇", "∂ ", "∑", "bold(1)", "0", "e"
    ),
)
UNICODE = Dialect(
    format_word=lambda text: GREEK_LETTERS.get(text, text),
    add_accent=lambda text, accent: unicodedata.normalize("NFC", text + ACCENTS[accent]),
    add_superscript=_create_script_formatter("0123456789−T", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ", "^"),
    add_subscript=_create_script_formatter("0123456789ijklmnprst", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₗₘₙₚᵣₛₜ", "_"),
    format_matrix=lambda rows: "[" + "; ".join(map(", ".join, rows)) + "]",
    format_operator=lambda word: word,
    apply_color=lambda text, color: text,
    brackets="(%s)",
    bars="|%s|",
    double_bars="‖%s‖",
    fraction=None,
    root="√(%s)",
    odd_root=None,
    constant=None,
    factor_separator="",
    function_space=" ",
    signs=_create_sign_table(" + ", "−", " = ", ",", "·", "×", " ⊙ ", " ⊘ ", "T", "∇", "∂", "∑", "𝟏", "0", "𝐞"),
)
