"""Boxes for the checker's verdicts and counterexamples."""

from engine.checker.verdict import Counterexample
from engine.messages import Message
from engine.printing.typeset import name_to_math
from gui.widgets.typesetting.boxes import Flow, MathBox, NumberBox, Padded, Paragraph, Row, create_math_box
from gui.widgets.typesetting.layout import Box
from gui.widgets.typesetting.matrix_box import create_value_box

_SUCCESS_STATUSES, _FAILURE_STATUSES = ("proved", "holds", "equal", "overlap"), ("fails", "unequal")
_MAX_SYMBOL_COUNT = 16


def get_status_colour(status: str) -> str:
    """`status` is a verdict's outcome, or the agreement of two values."""
    return "design" if status in _SUCCESS_STATUSES else "fault" if status in _FAILURE_STATUSES else "quiet"


def create_status_badge(status: str, message: Message) -> Box:
    """The badge has a symbol as well as a colour, so that it does not depend on colour vision."""
    colour = get_status_colour(status)
    symbol = {"design": "✓", "fault": "✗", "quiet": "?"}[colour]
    return Padded(Row((Paragraph(symbol, colour), Paragraph(message, colour))), tint=colour, padding=(0.7, 0.2))


def create_assignment_boxes(counterexample: Counterexample) -> list[Box]:
    """Return a "name = value" box for each symbol and each index of `counterexample`."""
    values = [
        (name, create_value_box(value, max_shape=(4, 5)))
        for name, value in list(counterexample.values.items())[:_MAX_SYMBOL_COUNT]
    ]
    indices = [(name, NumberBox(str(index))) for name, index in counterexample.indices.items()]
    return [Row((create_math_box(name_to_math(name)), MathBox("="), box)) for name, box in [*values, *indices]]


def create_counterexample_box(counterexample: Counterexample) -> Box:
    return Flow(create_assignment_boxes(counterexample), gap=0.9)
