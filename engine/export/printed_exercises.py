"""An exercise for printing: the question for its scene, and the answer for the last page."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..algebra.expression import Expr
from ..analysis.exercises import grade_answer, solve_exercise
from ..analysis.prose import get_display_sides
from ..calculus.closed_form import expand_gradients
from ..checker.verdict import Verdict
from ..checker.worksheets import Finding
from ..document.lecture import SceneState
from ..document.questions import Question, get_question
from ..errors import NablabError
from ..messages import Message
from ..numerals import Number, format_number
from ..parsing.parse import ParsedLine, parse_claim
from ..printing.dialects import LATEX, TYPST
from ..printing.typeset import name_to_math, shape_to_math, to_latex, to_math, to_typst


class PrintedFormula(NamedTuple):
    """`reason` is a worksheet's comment, in both languages."""

    latex: str
    typst: str
    reason: str = ""


class PrintedExercise(NamedTuple):
    """If `is_numbered`, `formulas` are the lines to choose from."""

    task: Message
    shapes: tuple[Message, ...] = ()
    formulas: tuple[PrintedFormula, ...] = ()
    is_numbered: bool = False
    answer: tuple[Message | PrintedFormula, ...] = ()


def format_exercise(state: SceneState) -> PrintedExercise:
    """Never raises: if there is no valid question or answer, the error message is printed instead."""
    try:
        question = get_question(state)
    except NablabError as error:
        return PrintedExercise(error.message, answer=(error.message,))
    try:
        answer = tuple(_format_answer(question))
    except NablabError as error:
        answer = (error.message,)
    is_find_error = question.kind == "slip"
    formulas = [_format_line(line) for line in question.lines if is_find_error or line.kind == "definition"]
    if not is_find_error:
        question_formula = _format_sides(question.sides)
        prompt = PrintedFormula(rf"{question_formula.latex} = \; ?", f"{question_formula.typst} = thick ?")
        formulas.append(prompt if question.kind == "gradient" else question_formula)
    shapes = tuple(map(describe_symbol, question.symbols))
    return PrintedExercise(Message(f"export.{question.kind}-task"), shapes, tuple(formulas), is_find_error, answer)


def describe_symbol(symbol: Expr) -> Message:
    properties = tuple(Message(f"exercises.{item}") for item in sorted(symbol.properties))
    key = "exercises.shaped-with" if properties else "exercises.shaped"
    return Message(key, name=to_math(symbol), shape=shape_to_math(symbol.shape), properties=properties)


def explain_outcome(outcome: Finding | None) -> Iterator[Message | PrintedFormula]:
    """Yield the grounds of a true claim, or the hints and counterexample of a false one."""
    if isinstance(outcome, NablabError):
        yield outcome.message
    elif isinstance(outcome, Verdict) and (counterexample := outcome.counterexample):
        yield from (hint.message for hint in outcome.hints[:2])
        formulas = [format_assignment(name, values) for name, values in counterexample.values.items()]
        formulas += [format_assignment(name, [[value]]) for name, value in counterexample.indices.items()]
        if counterexample.left and counterexample.right:
            left, right = format_matrix(counterexample.left.entries), format_matrix(counterexample.right.entries)
            formulas.append(PrintedFormula(rf"{left.latex} \neq {right.latex}", f"{left.typst} != {right.typst}"))
        yield Message("export.counterexample")
        yield PrintedFormula(
            r",\quad ".join(item.latex for item in formulas), ", quad ".join(item.typst for item in formulas)
        )
    elif isinstance(outcome, Verdict):
        yield from (message for message in (outcome.grounds, outcome.conditions_message) if message)


def format_assignment(name: str, rows: Iterable[Iterable[Number]]) -> PrintedFormula:
    value, latex_name = format_matrix(rows), to_latex(*parse_claim(name, [f"{name}: 1 x 1"]).lines[0].sides)
    return PrintedFormula(f"{latex_name} = {value.latex}", f"{name_to_math(name).typst} = {value.typst}")


def format_matrix(rows: Iterable[Iterable[Number]]) -> PrintedFormula:
    cells = [[format_number(entry) for entry in row] for row in rows]
    latex_cells = [[entry.replace(",", "{,}") for entry in row] for row in cells]
    typst_cells = [[f'"{entry}"' for entry in row] for row in cells]
    if len(cells) == len(cells[0]) == 1:
        return PrintedFormula(latex_cells[0][0], typst_cells[0][0])
    return PrintedFormula(LATEX.format_matrix(latex_cells), TYPST.format_matrix(typst_cells))


def _format_answer(question: Question) -> Iterator[Message | PrintedFormula]:
    if question.kind == "gradient":
        yield _format_sides((question.sides[0], expand_gradients(question.sides[0])))
        return
    expected_answer = solve_exercise(question)
    if question.kind == "slip":
        yield Message(
            "export.slip-answer", line=[str(line.number) for line in question.lines].index(expected_answer) + 1
        )
    else:
        yield Message(f"export.{expected_answer}")
    yield from explain_outcome(grade_answer(question, expected_answer).finding)


def _format_line(line: ParsedLine) -> PrintedFormula:
    return _format_sides(get_display_sides(line), prefix="= " * line.is_continuation)._replace(reason=line.comment)


def _format_sides(sides: tuple[Expr, ...], prefix: str = "") -> PrintedFormula:
    return PrintedFormula(prefix + to_latex(*sides), prefix + to_typst(*sides))
