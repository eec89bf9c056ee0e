"""Replaces Unicode variants and LaTeX styling by plain characters. The length is kept, so offsets stay valid."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

type Font = Literal["", "bold", "upright", "italic", "script", "blackboard"]

BLANK = "\u200b"  # Replaces a removed character. Unlike a space, it does not separate matrix entries.
SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺⁽⁾ᵀᴴⁱʲᵏˡᵐⁿᵖᵗˣ", "0123456789-+()THijklmnptx", strict=True))
SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦ", "0123456789aehijklmnoprstuvxβ", strict=True))

_LOOKALIKES = dict(
    zip(
        "−–—‐’‘′´`⋅•∙×∗÷∕⁄∘○∥∣。、【】〔〕▽⊺∊\u2061\u2062\ufeff",
        "----'''''···**///⊙⊙‖|.,[]()∇⊤∈" + BLANK * 3,
        strict=True,
    )
)
_FONT_COMMANDS: dict[Font, str] = {
    "bold": "mathbf textbf boldsymbol bold bm pmb vec overrightarrow bf",
    "upright": "mathrm mathsf textrm textsf text operatorname mathop mbox rm sf",
    "italic": "mathit textit it",
    "script": "mathcal mathscr cal",
    "blackboard": "mathbb Bbb mathds",
}
_FONT_OF_COMMAND = {command: font for font, commands in _FONT_COMMANDS.items() for command in commands.split()}
_FONT_SWITCHES = {"bf", "rm", "sf", "it", "cal"}  # These apply up to the end of the enclosing group.
_FONT_COMMAND = re.compile(rf"(?<!\\)\\({'|'.join(_FONT_OF_COMMAND)})(?![A-Za-z])(?:(?<=name)\*)?\s*")
_SINGLE_WORD = re.compile(rf"[\s{BLANK}]*\\?\w+[\s{BLANK}]*")
_TEX_TOKEN = re.compile(r"\\[A-Za-z]+|.", re.S)
_UNICODE_FONTS: tuple[tuple[str, Font], ...] = (
    ("DOUBLE-STRUCK", "blackboard"),
    ("BOLD", "bold"),
    ("SCRIPT CAP", "script"),
)
_STYLING = re.compile(
    r"(?<!\\)\\(?:[bB]igg?[lrm]?|displaystyle|textstyle|(?:no)?limits|nonumber|notag|boxed)(?![A-Za-z])"
    r"|\\(?:tag|label|(?:text)?color)\*?\s*\{[^{}]*\}"
    r"|\\(?:begin|end)\s*\{(?:align|equation|gather|split|eqnarray|multline|displaymath)[a-z]*\*?\}"
    r"|\\(?:left|right)\.|(?<!\\)\\!|(?<![A-Za-z])(?:np|numpy|jnp|torch)\.(?:linalg\.)?"
    r"|(?<=\\\\)\[-?[0-9.]+(?:pt|ex|em|mm|cm)\]|,\s*dtype\s*=\s*(?:\w+\.)?(?:float(?:64)?|double)\b"
    r"""|,\s*(?:ord\s*=\s*)?['"]fro['"]|(?<=,)\s*ord\s*=\s*(?=[0-9])"""
)
_DECORATED_EQUALS = re.compile(r"\\(?:overset|underset|stackrel)\s*\{((?:[^{}]|\{[^{}]*\})*)\}\s*(?:\{\s*=\s*\}|=)")
_BRACE_ANNOTATION = re.compile(r"\\(?:under|over)brace\s*")
_SCRIPT_MARK = re.compile(r"\s*[_^]\s*")
_DEFINITION_LABEL = re.compile(r"def|triangle|Delta|定义")
_REQUIREMENT_LABEL = re.compile(r"!|set|令")
_REPLACEMENTS = {"coloneqq": ":=", "triangleq": ":=", "defeq": ":=", "in": "∈"} | dict.fromkeys("()[]", "$")
_REPLACED_COMMAND = re.compile(r"(?<!\\)\\((?:coloneqq|triangleq|defeq|in)(?![A-Za-z])|[][()])")
_LATEX_EVIDENCE = re.compile(r"[\\$]")
_NON_PYTHON_EVIDENCE = re.compile(r"[\\$'^;]|:=|\.[*/]|[^\x00-\x7f]")
_NUMPY_EVIDENCE = re.compile(r"(?<![A-Za-z])(?:np|numpy|jnp|torch)\.|@|\.(?:dot|sum|trace|transpose)\(")


class NormalizedText(NamedTuple):
    """`fonts` maps offsets of `text` to their font, where it is not the default."""

    text: str
    fonts: dict[int, Font]


def normalize_text(source: str) -> NormalizedText:
    fonts: dict[int, Font] = {}
    text = source
    if not text.isascii():
        folded = list(map(_fold_character, source))
        fonts = {offset: font for offset, (_, font) in enumerate(folded) if font}
        text = "".join(character for character, _ in folded)
    if "\\" in text:
        text = _DECORATED_EQUALS.sub(_replace_decorated_equals, text)
        text = _REPLACED_COMMAND.sub(lambda match: _REPLACEMENTS[match[1]].ljust(len(match[0]), BLANK), text)
    text = _STYLING.sub(lambda match: BLANK * len(match[0]), text)
    if "\\" in text:
        text = _remove_font_commands(_remove_brace_annotations(text), fonts)
    return NormalizedText(text, fonts)


def remove_blanks(text: str) -> str:
    return text.replace(BLANK, "").strip()


def blank_span(text: str, start: int, end: int) -> str:
    return text[:start] + BLANK * (end - start) + text[end:]


def is_latex(source: str) -> bool:
    return bool(_LATEX_EVIDENCE.search(source))


def is_numpy(source: str, *, is_in_program: bool = False) -> bool:
    """Whether `*`, `/`, `**` and indices have numpy's meaning. For `np.matrix`, they have the matrix meaning.

    `is_in_program` means that the text has an assignment in numpy. Then every line that may be Python is numpy.
    """
    may_be_python = is_in_program and not _NON_PYTHON_EVIDENCE.search(source)
    return (may_be_python or bool(_NUMPY_EVIDENCE.search(source))) and ".matrix(" not in source


@lru_cache(maxsize=1024)
def _fold_character(character: str) -> tuple[str, Font]:
    """Scripts and circled digits are not folded, since `Aᵏ` is not `Ak` and `①` is not `1`."""
    if unicodedata.decomposition(character).startswith(("<super>", "<sub>", "<circle>")):
        return character, ""
    folded = _LOOKALIKES.get(character) or unicodedata.normalize("NFKC", character)
    unicode_name = unicodedata.name(character, "")
    font: Font = next((font for word, font in _UNICODE_FONTS if word in unicode_name), "")
    return (_LOOKALIKES.get(folded, folded), font) if len(folded) == 1 else (character, "")


def _replace_decorated_equals(match: re.Match[str]) -> str:
    """An equals sign under `!` states a requirement and not an identity, so it stays for the tokenizer to reject."""
    if _REQUIREMENT_LABEL.search(match[1]):
        return match[0]
    return (":=" if _DEFINITION_LABEL.search(match[1]) else "=").ljust(len(match[0]), BLANK)


def _remove_brace_annotations(text: str) -> str:
    """Reduce `\\underbrace{x}_{label}` to `{x}`."""
    matches = list(_BRACE_ANNOTATION.finditer(text))
    group_ends = _match_braces(text)[0] if matches else {}
    for match in matches:
        if (end := group_ends.get(match.end())) is not None:
            text = blank_span(text, *match.span())
            if (script := _SCRIPT_MARK.match(text, end + 1)) and (label := _TEX_TOKEN.match(text, script.end())):
                text = blank_span(text, end + 1, group_ends.get(label.start(), label.end() - 1) + 1)
    return text


def _remove_font_commands(text: str, fonts: dict[int, Font]) -> str:
    """Blank each font command, and the braces of a one-word argument. Record its font in `fonts`."""
    characters = list(text)
    group_ends, enclosing_ends = _match_braces(text)
    for match in _FONT_COMMAND.finditer(text):
        start = match.end()
        if start in group_ends:
            end = group_ends[start]
            if _SINGLE_WORD.fullmatch(_FONT_COMMAND.sub("", text[start + 1 : end]).strip("{} ")) or end == start + 1:
                characters[start] = characters[end] = BLANK
        elif match[1] in _FONT_SWITCHES and enclosing_ends[match.start()] >= 0:
            end = enclosing_ends[match.start()]
        else:
            end = token.end() if (token := _TEX_TOKEN.match(text, start)) else start
        characters[match.start() : start] = BLANK * (start - match.start())
        fonts.update(dict.fromkeys(range(start, end), _FONT_OF_COMMAND[match[1]]))
    return "".join(characters)


def _match_braces(text: str) -> tuple[dict[int, int], list[int]]:
    """Return the closing offset of each `{`, and for each offset that of the innermost group around it, or -1."""
    group_ends: dict[int, int] = {}
    open_offsets: list[int] = []
    enclosing_starts = []
    for offset, character in enumerate(text):
        is_escaped = text[offset - 1 : offset] == "\\" and text[offset - 2 : offset] != "\\\\"
        if character == "{" and not is_escaped:
            open_offsets.append(offset)
        elif character == "}" and not is_escaped and open_offsets:
            group_ends[open_offsets.pop()] = offset
        enclosing_starts.append(open_offsets[-1] if open_offsets else -1)
    return group_ends, [group_ends.get(start, -1) for start in enclosing_starts]
