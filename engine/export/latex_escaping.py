"""Escaping that renders text literally under pdfLaTeX, XeLaTeX and LuaLaTeX."""

import re
import unicodedata

from ..algebra.names import GREEK_LETTERS

_HAN = "\u3001-\u303f\u4e00-\u9fff\uff00-\uffef"
_CHINESE, _UNSUPPORTED_CHARACTER = re.compile(f"[{_HAN}]"), re.compile(f"[^\x00-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-ž–—‘’“”…•€{_HAN}]")
_QUOTE_COMMANDS = {'"': r"\textquotedbl{}", "'": r"\textquotesingle{}", "`": r"\textasciigrave{}"}
_COMMANDS = r"""
    − -  × \times  · \cdot  ≠ \neq  ≤ \leq  ≥ \geq  ≈ \approx  ≡ \equiv  ∇ \nabla  ∂ \partial  ∑ \sum  ∏ \prod
    √ \surd  ∞ \infty  ± \pm  → \to  ← \gets  ↔ \leftrightarrow  ⇒ \Rightarrow  ⇔ \Leftrightarrow  ⊥ \perp  ⊤ \top
    ‖ \|  ∈ \in  ⊙ \odot  ⊘ \oslash  ∘ \circ  ∝ \propto  ⟨ \langle  ⟩ \rangle  ∠ \angle  ′ {}^\prime  ✓ \checkmark
    ✗ \times  ℝ \mathbb{R}  𝟏 \mathbf{1}  ° {}^\circ  ½ \tfrac12  ⅓ \tfrac13  ¼ \tfrac14  ϵ \epsilon  ϕ \phi
"""
_SYMBOL_COMMANDS = dict(re.findall(r"(\S) (\S+)", _COMMANDS)) | {
    character: f"\\{name}" for name, character in GREEK_LETTERS.items()
}
_DEFAULT_MAX_MATRIX_COLUMNS = 10
_MATRIX_TOKEN = re.compile(r"\\(begin|end)\{\w?matrix\}|\\.|&")
_ACCENTS = {"\u0302": "hat", "\u0304": "bar", "\u0303": "tilde"}
_SPECIAL = re.compile(r"""(.)([\u0302-\u0304])|[\x00-\x08\x0b-\x1f"'`]|[^\x00-\x7e]|([-,])(?=\3)""")


def escape_unicode(source: str) -> str:
    """Replace the quotes, ligatures and mathematical characters in `source` by LaTeX commands."""
    return _SPECIAL.sub(_escape_match, source)


def wrap_document(body: str) -> str:
    """`body` must have passed `escape_unicode`. A character that the fonts lack is printed as its code point."""
    has_chinese = bool(_CHINESE.search(body))
    body, fallback_count = _UNSUPPORTED_CHARACTER.subn(
        lambda match: rf"\rare{{{match[0]}}}{{{ord(match[0]):04X}}}", body
    )
    # amsmath builds a template of MaxMatrixCols columns for every matrix, so a large value slows down all of them.
    column_count = _count_matrix_columns(body)
    lines = [
        r"\documentclass[a4paper, fleqn]{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{amsmath, amssymb, iftex}",
        r"\ifPDFTeX",
        r"  \usepackage[T1]{fontenc}\usepackage{lmodern}",
        r"  \usepackage{CJKutf8}" * has_chinese,
        r"  \AtBeginDocument{\begin{CJK*}{UTF8}{gbsn}\CJKspace}\AtEndDocument{\clearpage\end{CJK*}}" * has_chinese,
        r"  \DeclareRobustCommand\rare[2]{\mbox{[U+#2]}}" * bool(fallback_count),
        r"\else",
        r"  \usepackage[scheme=plain, fontset=fandol]{ctex}" * has_chinese,
        r'  \DeclareRobustCommand\rare[2]{\mbox{\iffontchar\font"#2 #1\else[U+#2]\fi}}' * bool(fallback_count),
        r"\fi",
        r"\allowdisplaybreaks",
        rf"\setcounter{{MaxMatrixCols}}{{{column_count}}}" * (column_count > _DEFAULT_MAX_MATRIX_COLUMNS),
        r"\setlength{\parindent}{0pt}\setlength{\parskip}{1ex}\sloppy",
    ]
    return "\n".join([*filter(None, lines), "", r"\begin{document}", "", body, r"\end{document}", ""])


def _count_matrix_columns(source: str) -> int:
    """Count the columns of the widest matrix in `source`. Matrices may be nested."""
    max_count = 0
    row_lengths: list[int] = []  # The current row of each open matrix.
    for token in _MATRIX_TOKEN.finditer(source):
        if token[1] == "begin":
            row_lengths.append(1)
        elif row_lengths:
            if token[1] == "end":
                row_lengths.pop()
            elif token[0] == r"\\":
                row_lengths[-1] = 1
            elif token[0] == "&":
                row_lengths[-1] += 1
                max_count = max(max_count, row_lengths[-1])
    return max_count


def _escape_match(match: re.Match[str]) -> str:
    character = match[0]
    if match[2]:
        return (
            rf"\ensuremath{{\{_ACCENTS[match[2]]}{{{escape_unicode(match[1])}}}}}" if match[1].isalpha() else match[1]
        )
    if match[3]:
        return character + r"\kern0pt "
    if character in _SYMBOL_COMMANDS:
        return rf"\ensuremath{{{_SYMBOL_COMMANDS[character]}}}"
    script = {"<super>": "^", "<sub>": "_"}.get(unicodedata.decomposition(character).partition(" ")[0])
    if script:
        return rf"\ensuremath{{{{}}{script}{{{escape_unicode(unicodedata.normalize('NFKC', character))}}}}}"
    if unicodedata.category(character)[0] in "CZ":
        return " "
    return _QUOTE_COMMANDS.get(character, character)
