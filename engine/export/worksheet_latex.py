"""A worksheet as LaTeX, for amsmath."""

from collections.abc import Iterator

from ..analysis.prose import split_text_runs
from ..analysis.worksheet_outline import OutlineRow, WorksheetOutline, get_left_side, get_right_sides
from ..document.worksheet import localize_comment
from ..messages import Language
from ..parsing.parse import ParsedLine
from ..printing.typeset import to_latex

ESCAPES = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "×": r"$\times$", "δ": r"$\delta$"}
)


def format_worksheet_latex(outline: WorksheetOutline, language: Language) -> str:
    """Return one `align*`, aligned at the equals signs, with a column of reasons. Chinese needs ctex."""
    rows = [row for row in outline.rows if row.kind != "names"]
    body = ""
    for index, row in enumerate(rows):
        if index:
            body += " \\\\[1ex]\n" if row.follows_blank_line else " \\\\\n"
        body += "  " + " ".join(_format_cells(row, language))
    return f"\\begin{{align*}}\n{body}\n\\end{{align*}}\n"


def _format_cells(row: OutlineRow, language: Language) -> Iterator[str]:
    reason = format_sentence_latex(localize_comment(row.line.comment, language))
    if row.kind == "heading":
        yield rf"&\textbf{{{reason}}}"
        return
    yield format_line_latex(row.line)
    if reason:
        yield rf"&& \text{{{reason}}}"


def format_line_latex(line: ParsedLine) -> str:
    if not line.sides:
        return rf"&\texttt{{{line.text.partition('#')[0].strip().translate(ESCAPES)}}}"
    left, right = get_left_side(line), to_latex(*get_right_sides(line))
    if left:
        return f"{to_latex(left)} &{':=' if line.kind == 'definition' else '='} {right}"
    return f"&= {right}" if line.is_continuation else f"&{right}"


def format_sentence_latex(sentence: str) -> str:
    runs = split_text_runs(sentence)
    return "".join(run.translate(ESCAPES) if isinstance(run, str) else f"${to_latex(*run)}$" for run in runs)
