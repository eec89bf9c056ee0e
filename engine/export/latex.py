"""A lecture's formulas and derivations as a LaTeX document."""

from collections.abc import Iterable, Iterator

from ..analysis.claim_evaluation import find_gradient
from ..analysis.regression_results import get_fit, get_fit_error
from ..analysis.worksheet_outline import OutlineRow, build_outline, get_left_side, get_right_sides
from ..calculus.closed_form import expand_gradients
from ..checker.worksheets import check_lines, is_failure
from ..data.file_io import ProgressCallback
from ..document.edits.operands import get_operand_values, get_operands
from ..document.edits.reveals import reveal_everything
from ..document.lecture import Lecture, LocalizedText, Scene, SceneState
from ..document.regression import Regression
from ..document.worksheet import Worksheet, extract_title, localize_comment
from ..errors import NablabError
from ..messages import Language, Math, Message, iter_segments
from ..parsing.parse import ParsedLine
from ..printing.typeset import to_latex, to_unicode
from .latex_escaping import escape_unicode, wrap_document
from .printed_exercises import (
    PrintedExercise,
    PrintedFormula,
    describe_symbol,
    explain_outcome,
    format_assignment,
    format_exercise,
    format_matrix,
)
from .worksheet_latex import ESCAPES, format_line_latex, format_sentence_latex

_MAX_INLINE_FORMULA_LENGTH = 40  # Longer formulas have their reasons on the next line.
_MAX_MATRIX_SIZE = 6  # The columns that fit across a page.


def build_latex_document(lecture: Lecture, language: Language, progress: ProgressCallback) -> str:
    def format_text(text: LocalizedText) -> str:
        return format_sentence_latex(" ".join(text.get_text(language).splitlines()))

    title = format_text(lecture.title)
    blocks, answers = [rf"{{\LARGE {title}\par}}" * bool(title), format_text(lecture.summary)], []
    for number, scene in enumerate(lecture.scenes, 1):
        progress((number - 1) / len(lecture.scenes))
        heading = rf"{number}\quad {format_text(scene.title)}"
        blocks += [
            rf"\section*{{{heading}}}",
            *map(format_sentence_latex, scene.caption.get_text(language).splitlines()),
        ]
        parts = [format_text(scene.explanation)]
        if scene.stage.is_exercise_shown:
            exercise = format_exercise(scene.stage)
            blocks += _format_exercise(exercise, language)
            parts = [*(_format_block(part, language) for part in exercise.answer), *parts]
        else:
            blocks += _format_state(scene.stage, language)
        if any(parts):
            answers += [rf"\subsection*{{{heading}}}", *parts]
    if answers:
        blocks += [rf"\clearpage\section*{{{_format_block(Message('export.answers'), language)}}}", *answers]
    return wrap_document(_join_blocks(blocks))


def build_latex_fragment(state: SceneState, language: Language) -> str:
    """Format `state`, fully revealed, for pasting into a document that loads amsmath and amssymb."""
    if state.is_exercise_shown:
        return _join_blocks(_format_exercise(format_exercise(state), language))
    return _join_blocks(_format_state(reveal_everything(state, Scene(state)), language))


def _join_blocks(blocks: Iterable[str]) -> str:
    """Display math joins the preceding paragraph."""
    text = "\n\n".join(filter(None, blocks)).replace("\n\n\\[", "\n\\[").replace("\n\n\\begin{", "\n\\begin{")
    return escape_unicode(text) + "\n"


def _format_state(state: SceneState, language: Language) -> Iterator[str]:
    if state.workspace == "least-squares":
        yield from _format_regression(state.regression, language)
    elif state.workspace == "derivation":
        yield format_sentence_latex(localize_comment(extract_title(state.worksheet.text), language))
        yield from _format_worksheet(state.worksheet, language)
    else:
        yield from _format_worksheet(Worksheet(state.claim.text, is_hidden=state.claim.is_hidden), language)
        if not state.claim.is_hidden:
            yield from _format_gradient(state.claim.text)
        yield from _format_matrices(state, language)


def _format_worksheet(worksheet: Worksheet, language: Language) -> Iterator[str]:
    """Yield one `align*` per group of steps. A faulty line ends its group, and is marked and explained.

    Unrevealed steps are omitted, and so are hidden verdicts.
    """
    parsed_outline, step_group = build_outline(worksheet.text), list[ParsedLine]()
    outcomes = () if worksheet.is_hidden else check_lines(parsed_outline.sheet)
    faults = {line.number: outcome for line, outcome in outcomes if is_failure(outcome)}
    for row in parsed_outline.get_visible_rows(worksheet):
        if step_group and (row.kind != "step" or row.follows_blank_line):
            yield _format_steps(step_group, language)
            step_group = []
        if row.kind != "step":
            yield _format_separator(row, language)
            continue
        step_group.append(row.line)
        if row.line.number in faults:
            yield _format_steps(step_group, language)
            step_group = []
            yield rf"\textbf{{{_format_block(Message('export.faulty'), language)}}}"
            yield from (_format_block(part, language) for part in explain_outcome(faults[row.line.number]))
    if step_group:
        yield _format_steps(step_group, language)


def _format_separator(row: OutlineRow, language: Language) -> str:
    if row.kind == "heading":
        return rf"\textbf{{{format_sentence_latex(localize_comment(row.line.comment, language))}}}"
    return r"\qquad ".join(_format_block(describe_symbol(name), language) for name in row.names)


def _format_steps(lines: list[ParsedLine], language: Language) -> str:
    max_left_length = max(len(to_unicode(left)) if (left := get_left_side(line)) else 0 for line in lines)
    is_inline = (
        max_left_length + max(len(to_unicode(*get_right_sides(line))) for line in lines) <= _MAX_INLINE_FORMULA_LENGTH
    )
    rows = []
    for line in lines:
        reason = format_sentence_latex(localize_comment(line.comment, language))
        note = rf"\parbox[t]{{0.4\linewidth}}{{\raggedright\footnotesize {reason}}}"
        annotation = f" && {note}" if is_inline else rf" \\* &\qquad {note}"
        rows.append("  " + format_line_latex(line) + annotation * bool(reason))
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"


def _format_gradient(text: str) -> Iterator[str]:
    """Yield the closed form if `text` is a single gradient without a right side."""
    lines = [line for line in build_outline(text).steps if line.kind == "formula" and not line.error]
    if len(lines) == 1 and len(lines[0].sides) == 1 and find_gradient(lines[0].sides):
        try:
            yield rf"\[ = {to_latex(expand_gradients(lines[0].sides[0]))} \]"
        except NablabError:
            return


def _format_matrices(state: SceneState, language: Language) -> Iterator[str]:
    """Yield the values of the matrices, to which a caption may refer."""
    names = build_outline(state.claim.text).sheet.symbols
    try:
        values = get_operand_values(names, get_operands(names, state.matrices))
    except NablabError:
        return
    if values and all(max(value.shape) <= _MAX_MATRIX_SIZE for value in values.values()):
        equations = r" \quad ".join(f"${format_assignment(name, value).latex}$" for name, value in values.items())
        yield rf"{_format_block(Message('export.values'), language)} {equations}"


def _format_regression(regression: Regression, language: Language) -> Iterator[str]:
    fit = get_fit(regression)
    if error := get_fit_error(regression):
        yield _format_block(error.message, language)
        return
    yield r"\[ J(\theta) = \tfrac12 \left\| X\theta - y \right\|^2, \qquad X^\top X \hat\theta = X^\top y \]"
    if not (fit.theta and fit.is_drawable):
        return
    moments, theta = (format_matrix([entry] for entry in column).latex for column in (fit.moments, fit.theta))
    if len(fit.theta) <= _MAX_MATRIX_SIZE:
        yield rf"\[ {format_matrix(fit.gram).latex} \hat\theta = {moments} \]"
    if "fit" in regression.shown:
        cost = format_matrix([[fit.residual_sum_of_squares / 2]]).latex
        yield rf"\[ \hat\theta = {theta}, \qquad J(\hat\theta) = {cost} \]"
        if fit.rank < len(fit.theta):
            yield _format_block(Message("export.least-norm"), language)


def _format_exercise(exercise: PrintedExercise, language: Language) -> Iterator[str]:
    yield _format_block(exercise.task, language)
    yield r"\qquad ".join(_format_block(shape, language) for shape in exercise.shapes)
    if not exercise.is_numbered:
        yield from (_format_block(formula, language) for formula in exercise.formulas)
    elif exercise.formulas:
        items = (
            rf"  \item $\displaystyle {formula.latex}$\quad"
            rf"{{\footnotesize {format_sentence_latex(localize_comment(formula.reason, language))}}}"
            for formula in exercise.formulas
        )
        yield "\n".join([r"\begin{enumerate}", *items, r"\end{enumerate}"])


def _format_block(part: Message | PrintedFormula, language: Language) -> str:
    """Formulas inside a message exist only as Unicode, which `escape_unicode` converts to commands."""
    if isinstance(part, PrintedFormula):
        return rf"\[ {part.latex} \]"
    return "".join(
        rf"\textit{{{piece.text.translate(ESCAPES)}}}" if isinstance(piece, Math) else piece.translate(ESCAPES)
        for piece in iter_segments(part, language)
    )
