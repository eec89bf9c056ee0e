"""Grades the answers to exercises with the checker. Correct answers are never stored."""

from dataclasses import dataclass
from functools import lru_cache

from ..algebra import operations as op
from ..algebra.expression import walk
from ..calculus.closed_form import expand_gradients
from ..checker.claims import check_equation
from ..checker.verdict import Verdict
from ..checker.worksheets import Finding, check_lines, is_failure
from ..document.questions import Question, parse_answer
from ..errors import LimitExceededError, NablabError, ParseError, UndefinedValueError
from ..messages import Message
from ..parsing.parse import parse_worksheet
from ..printing.plain import to_plain_text


@dataclass(frozen=True)
class Grade:
    """`is_correct` is None if the answer could not be checked. `finding` is the checker's result.

    `is_after_error` marks a valid step that follows the faulty line, so that its result is still wrong.
    """

    is_correct: bool | None
    finding: Finding | None
    is_after_error: bool = False


def solve_exercise(question: Question) -> str:
    """Return a correct answer in the student's format. Raises `NablabError` if the checker finds none."""
    if question.kind == "gradient":
        return to_plain_text(expand_gradients(question.sides[0]))
    if question.kind == "true-or-false":
        return "false" if is_failure(_check_true_or_false(question)) else "true"
    faulty_line_numbers = [
        line_number for line_number, finding in _check_lines(question).items() if is_failure(finding)
    ]
    if not faulty_line_numbers:
        raise UndefinedValueError(Message("exercises.no-slip"))
    return str(faulty_line_numbers[0])


def grade_answer(question: Question, answer: str) -> Grade:
    if question.kind == "gradient":
        return _grade_gradient(question, answer)
    if question.kind == "true-or-false":
        return Grade(answer == solve_exercise(question), _check_true_or_false(question))
    is_after_error = False
    for line_number, finding in _check_lines(question).items():
        if str(line_number) == answer:
            is_correct = None if _is_undecided(finding) else is_failure(finding)
            return Grade(is_correct, finding, is_after_error and is_correct is False)
        is_after_error |= is_failure(finding)
    return Grade(False, None)


def _grade_gradient(question: Question, answer: str) -> Grade:
    """An answer that constrains the shapes is incorrect. If it fails even then, the checker's hint is preferred."""
    line, shape_error = parse_answer(question, answer), parse_answer(question, answer, keep_shapes=True).error
    if line.error:
        return Grade(False, shape_error or line.error) if line.error.kind == "shape" else Grade(None, line.error)
    if any(node.op in (op.grad, op.diff) for side in line.sides for node in walk(side)):
        return Grade(None, ParseError(Message("exercises.not-closed")))
    assert line.previous_side
    try:
        verdict = check_equation((line.previous_side, *line.sides))
    except NablabError as error:
        return Grade(None, error)
    if shape_error and not is_failure(verdict):
        return Grade(False, shape_error)
    return Grade(None if _is_undecided(verdict) else not is_failure(verdict), verdict)


@lru_cache(maxsize=32)
def _check_true_or_false(question: Question) -> Finding:
    """A claim with mismatched shapes is false."""
    finding = parse_worksheet(question.text).error or check_equation(question.sides)
    if isinstance(finding, Verdict) and _is_undecided(finding):
        raise LimitExceededError(finding.grounds)
    return finding


@lru_cache(maxsize=8)
def _check_lines(question: Question) -> dict[int, Finding]:
    return {line.number: finding for line, finding in check_lines(parse_worksheet(question.text))}


def _is_undecided(finding: Finding | None) -> bool:
    return isinstance(finding, Verdict) and finding.outcome == "undecided"
