"""Boxes for an exercise's question and for the feedback on an answer."""

from engine.algebra.expression import Expr
from engine.analysis.exercises import Grade
from engine.analysis.prose import get_display_sides, parse_prose
from engine.checker.verdict import Counterexample, Verdict
from engine.document.lecture import Exercise
from engine.document.questions import Question, parse_answer
from engine.document.worksheet import MAX_REASON_LENGTH, localize_comment
from engine.errors import NablabError
from engine.export.printed_exercises import describe_symbol
from engine.messages import Message
from engine.parsing.parse import ParsedLine
from engine.printing.typeset import to_typst, to_unicode
from gui.core import theme
from gui.widgets.typesetting.boxes import CENTRE, LEFT, Flow, MathBox, Padded, Paragraph, Row, Scaled, Stack
from gui.widgets.typesetting.layout import Box
from gui.widgets.typesetting.matrix_box import Underbrace, create_value_box
from gui.widgets.typesetting.verdict_boxes import create_counterexample_box

_EQUALS = MathBox("=")


def create_question_box(question: Question, answer: str) -> Box:
    """The lines of a "slip" question are tagged by line number. A gradient is followed by `answer` if it parses."""
    shapes = Scaled(
        Flow([Paragraph(describe_symbol(name), "quiet") for name in question.symbols], gap=1.2, leading=0.2), 0.48
    )
    if question.kind == "slip":
        lines = [_create_line_box(line) for line in question.lines]
        return Stack([shapes, Scaled(Stack(lines, gap=0.1, align=LEFT), 0.85)], gap=0.4)
    prompt_boxes = [_create_equation_box(*question.sides)]
    if question.kind == "gradient":
        answer_sides = parse_answer(question, answer).sides
        prompt_boxes += [
            _EQUALS,
            _create_equation_box(*answer_sides, colour="mine") if answer_sides else MathBox("?", "mine"),
        ]
    definitions = [
        Scaled(_create_equation_box(*get_display_sides(line)), 0.6)
        for line in question.lines
        if line.kind == "definition"
    ]
    return Stack([*([Flow(definitions)] if definitions else []), Flow(prompt_boxes, gap=0.28), shapes], gap=0.35)


def create_feedback_box(exercise: Exercise, grade: Grade, explanation: str) -> Box:
    outcome, colour = {True: ("right", "design"), False: ("wrong", "fault"), None: ("open", "quiet")}[grade.is_correct]
    key = "exercises.open" if grade.is_correct is None else f"exercises.{exercise.kind}-{outcome}"
    boxes: list[Box] = [Padded(Scaled(Paragraph(Message(key), colour, CENTRE), 1.1), tint=colour, padding=(0.9, 0.3))]
    if explanation:
        boxes.append(Paragraph(parse_prose(explanation), align=CENTRE))
    if grade.is_after_error:
        boxes.append(Paragraph(Message("exercises.downstream"), align=CENTRE))
    finding = grade.finding
    if isinstance(finding, NablabError):
        boxes.append(Paragraph(finding.message, align=CENTRE))
    elif finding:
        boxes += _create_verdict_boxes(finding, exercise, include_hints=not explanation)
    return Stack(boxes, gap=0.5)


def _create_verdict_boxes(verdict: Verdict, exercise: Exercise, include_hints: bool) -> list[Box]:
    """`include_hints` is False if there is an author's explanation, which the checker's hints would duplicate."""
    boxes: list[Box] = [Paragraph(hint.message, align=CENTRE) for hint in verdict.hints[:2] if include_hints]
    summary = Message("verdict.summary", headline=verdict.headline, grounds=verdict.grounds)
    condition = None if verdict.counterexample else verdict.conditions_message
    boxes += [Scaled(Paragraph(message, "quiet", CENTRE), 0.85) for message in (summary, condition) if message]
    if verdict.counterexample:
        boxes.append(_create_comparison_box(verdict.counterexample, exercise))
    return boxes


def _create_comparison_box(counterexample: Counterexample, exercise: Exercise) -> Box:
    boxes = [create_counterexample_box(counterexample)]
    if counterexample.left and counterexample.right:
        labels = ("the-gradient", "your-answer") if exercise.kind == "gradient" else ("one-side", "other-side")
        left, right = (
            Underbrace(create_value_box(side.entries, colour), Paragraph(Message(f"exercises.{label}"), colour))
            for side, label, colour in zip(
                (counterexample.left, counterexample.right), labels, ("fit", "mine"), strict=True
            )
        )
        boxes.append(Row([left, MathBox("!=", accessible_text="≠"), right], gap=0.5))
    return Flow(boxes, gap=1.3)


def _create_equation_box(*sides: Expr, colour: str = "ink") -> MathBox:
    return MathBox(to_typst(*sides), colour, to_unicode(*sides))


def _create_line_box(line: ParsedLine) -> Box:
    boxes: list[Box] = (
        [_EQUALS, _create_equation_box(*get_display_sides(line))]
        if line.is_continuation
        else [_create_equation_box(*get_display_sides(line))]
    )
    reason_text = localize_comment(line.comment, theme.current.language)[:MAX_REASON_LENGTH]
    reason_boxes = [Scaled(Paragraph(parse_prose(reason_text), "quiet"), 0.62)] if reason_text else []
    return Padded(Flow([Row(boxes), *reason_boxes], gap=0.9, leading=0.1, align=LEFT), line.number, padding=(0.4, 0.22))
