"""The question that an exercise asks, and the parsed form of an answer."""

from dataclasses import dataclass, replace
from functools import lru_cache

from ..algebra import operations as op
from ..algebra.expression import Expr
from ..errors import ParseError
from ..messages import Message
from ..parsing.parse import ParsedLine, parse_worksheet
from ..printing.plain import to_plain_text
from .lecture import ExerciseKind, SceneState


@dataclass(frozen=True, eq=False)
class Question:
    """For kind "slip", `lines` are the derivation. Otherwise they declare and define the symbols of `sides`."""

    kind: ExerciseKind
    text: str
    symbols: tuple[Expr, ...]
    lines: tuple[ParsedLine, ...]
    sides: tuple[Expr, ...] = ()


def get_question(stage: SceneState) -> Question:
    """Parse the exercise without checking it. Raises `NablabError` if `stage` holds no question of that kind."""
    assert stage.exercise
    return _parse_question(
        stage.exercise.kind, stage.worksheet.text if stage.exercise.kind == "slip" else stage.claim.text
    )


def parse_answer(question: Question, answer: str, *, keep_shapes: bool = False) -> ParsedLine:
    """Parse the `answer` to a gradient exercise as a continuation line of `question`.

    Unless `keep_shapes`, the answer may constrain the question's shapes, as inv(X) makes X square.
    """
    shapes = {symbol.name: symbol.shape for symbol in question.symbols} if keep_shapes else None
    line = parse_worksheet(f"{format_question(question)}\n={' '.join(answer.splitlines())}", shapes=shapes).lines[-1]
    if not answer.strip():
        return line._replace(error=ParseError(Message("notation.empty")))
    if error := line.error:
        column = error.column and max(error.column - 1, 1)
        return line._replace(error=error.with_position(1, column, error.length))
    return line


def explore_exercise(stage: SceneState) -> SceneState:
    """Switch from the exercise to its workspace, fully revealed and with the student's gradient in the claim."""
    assert stage.exercise
    text, question, answer = stage.claim.text, get_question(stage), " ".join(stage.exercise.answer.splitlines())
    if question.kind == "gradient":
        text = format_question(question) + ("" if parse_answer(question, answer).error else f" = {answer}")
    claim, worksheet = (
        replace(stage.claim, text=text, is_hidden=False),
        replace(stage.worksheet, revealed_count=None, is_hidden=False),
    )
    return replace(stage, exercise=replace(stage.exercise, is_exploring=True), claim=claim, worksheet=worksheet)


@lru_cache(maxsize=32)
def _parse_question(kind: ExerciseKind, text: str) -> Question:
    parsed = parse_worksheet(text)
    lines = tuple(line for line in parsed.lines if line.kind != "blank")
    for line in lines:
        if line.error and (line.error.kind != "shape" or not line.sides or kind == "gradient"):
            raise line.error
    symbols = tuple(parsed.symbols.values())
    if kind == "slip":
        return Question(kind, text, symbols, tuple(line for line in lines if line.kind != "declaration"))
    start = max(
        (index for index, line in enumerate(lines) if line.kind == "formula" and not line.is_continuation),
        default=len(lines),
    )
    sides = tuple(side for line in lines[start:] if line.kind == "formula" for side in line.sides)
    if kind == "gradient":
        sides = tuple(side for side in sides if side.op in (op.grad, op.diff))[:1]
        symbols = tuple(symbol for side in sides for symbol in side.free_symbols)
    if len(sides) < (1 if kind == "gradient" else 2):
        raise ParseError(Message("exercises.no-gradient" if kind == "gradient" else "verdict.no-equals"))
    return Question(kind, text, symbols, tuple(line for line in lines if line.kind != "formula"), sides)


def format_question(question: Question) -> str:
    """Return the source of a question about a claim: its declarations and definitions, then its sides."""
    return "\n".join([*(line.text for line in question.lines), to_plain_text(*question.sides)])
