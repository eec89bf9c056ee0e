"""Builds the box for each row of a worksheet."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from engine.algebra import operations as op
from engine.algebra.expression import Expr, Path
from engine.analysis.prose import parse_prose
from engine.analysis.worksheet_outline import OutlineRow as OutlineRow
from engine.analysis.worksheet_outline import find_cited_bindings, get_left_side, get_right_sides
from engine.analysis.worksheet_values import WorksheetValues, split_terms, strip_negation
from engine.checker.verdict import Counterexample, Verdict
from engine.checker.worksheets import Finding, is_failure
from engine.document.worksheet import MAX_REASON_LENGTH, Worksheet, localize_comment
from engine.errors import NablabError
from engine.evaluation.adaptive import MatrixValue
from engine.messages import Message
from engine.numerals import MINUS, UNDEFINED_TEXT, format_number
from engine.parsing.parse import ParsedLine
from engine.printing.typeset import shape_to_math, to_math, to_typst, to_unicode
from gui.core import theme
from gui.widgets.typesetting.boxes import (
    LEFT,
    ClampedScaled,
    Flow,
    MathBox,
    NumberBox,
    Padded,
    Paragraph,
    Row,
    Scaled,
    Stack,
    create_math_box,
)
from gui.widgets.typesetting.layout import Box
from gui.widgets.typesetting.matrix_box import Underbrace, create_matrix_box, create_value_box
from gui.widgets.typesetting.verdict_boxes import create_assignment_boxes
from gui.workspaces.derivation.controller import WorksheetController
from gui.workspaces.derivation.worksheet.step_box import FORMULA_MARGIN, StepStatus, WorksheetStepBox

_NOTE_SCALE, _MATRIX_SCALE = 0.68, 0.8
_MIN_NOTE_FONT_SIZE = 13
_LINKED_COLOURS = {"X": "design", "theta": "mine", "theta_hat": "fit", "r": "residual"}
_BRIDGING_NOTE = Scaled(Padded(Paragraph(Message("derivation.bridges")), tint="quiet", padding=(0.6, 0.3)), 0.76)
_MAX_SEGMENT_COUNT, _MAX_SYMBOL_COUNT, _MAX_FORMULA_LENGTH = 12, 16, 600


@dataclass(frozen=True)
class RowBuilder:
    """The error of `first_faulty_line` is shown even if `current_line` is another line."""

    controller: WorksheetController
    values: WorksheetValues | None  # None while the values are out of date.
    worksheet: Worksheet
    current_line: ParsedLine | None
    first_faulty_line: ParsedLine | None

    def build_box(self, row: OutlineRow) -> Box:
        if row.kind == "heading":
            box: Box = Padded(Scaled(_build_comment(row.line.comment, "fit"), 0.72), padding=(0.35, 0.2))
        elif row.kind == "names":
            declarations = [self._build_declaration(symbol) for symbol in row.names[:_MAX_SYMBOL_COUNT]]
            box = Padded(
                ClampedScaled(Flow(declarations, 1.4, 0.2, LEFT), _NOTE_SCALE, _MIN_NOTE_FONT_SIZE),
                padding=(FORMULA_MARGIN, 0.15),
            )
        else:
            box = self._build_step(row)
        return Stack((Row(()), box), gap=0.45, align=LEFT) if row.follows_blank_line else box

    def _build_declaration(self, symbol: Expr) -> Box:
        property_labels = [
            Paragraph(Message(f"derivation.{property_name}"), "quiet") for property_name in sorted(symbol.properties)
        ]
        return Row(
            [self._build_tex(symbol), create_math_box(shape_to_math(symbol.shape), "quiet"), *property_labels], gap=0.5
        )

    def _build_step(self, row: OutlineRow) -> WorksheetStepBox:
        line, is_hidden = row.line, self.worksheet.is_hidden
        finding = self.controller.get_finding(line)
        status = _get_status(line, finding, is_hidden)
        is_bridging = status in ("proved", "holds") and line.number in self.controller.outline.lines_after_errors
        status = "undecided" if is_bridging else status
        left, value = get_left_side(line), self._evaluate_line(line, status)
        previous_value = status == "fails" and len(line.sides) > 1 and self._evaluate(line.sides[-2], line)
        displayed_value = value and _build_value_box(value, "fault" if status == "fails" else "ink")
        if (
            displayed_value
            and isinstance(previous_value, MatrixValue)
            and (previous_box := _build_value_box(previous_value, "fault")) != displayed_value
        ):
            displayed_value = Row((previous_box, MathBox("!=", "fault"), displayed_value))
        return WorksheetStepBox(
            status,
            theme.tr(f"verdict.{status}") if isinstance(finding, Verdict) and not (is_hidden or is_bridging) else "",
            self._build_tex(left) if left else None,
            [*self._build_segments(line), *self._build_summands(line)],
            [self._build_tex(side) for side in row.aligned_left_sides],
            bool(left or line.is_continuation),
            self._build_reason(line) if line.comment else None,
            displayed_value or (None if is_hidden or line.error else NumberBox(UNDEFINED_TEXT, "quiet")),
            Scaled(NumberBox("{}×{}".format(*value.raw.shape), "quiet"), 0.6) if value else None,
            _BRIDGING_NOTE if is_bridging else None if is_hidden else self._build_detail(line, finding),
            line is self.current_line,
        )

    def _try_evaluate(self, expr: Expr, line: ParsedLine) -> MatrixValue | NablabError | None:
        if self.worksheet.is_hidden or line.error or not self.values or self.values.error:
            return None
        return self.controller.get_shape_error(line) or self.values.evaluate_node(expr, line)

    def _evaluate(self, expr: Expr, line: ParsedLine) -> MatrixValue | None:
        result = self._try_evaluate(expr, line)
        return result.select_indices(dict(self.worksheet.indices)) if isinstance(result, MatrixValue) else None

    def _evaluate_line(self, line: ParsedLine, status: StepStatus) -> MatrixValue | None:
        """Evaluate the last side. A literal 0 takes the previous side's shape, but not its rounding errors."""
        sides = (line.previous_side, *line.sides) if line.previous_side and not line.error else line.sides
        if len(sides) > 1 and sides[-1] is op.ZERO and (previous_value := self._evaluate(sides[-2], line)):
            return (
                previous_value
                if previous_value.is_exact and status != "fails"
                else MatrixValue(np.zeros(previous_value.raw.shape), ())
            )
        return self._evaluate(sides[-1], line) if sides else None

    def _build_segments(self, line: ParsedLine) -> Iterator[Box]:
        if not line.sides:
            yield Scaled(Paragraph(line.text.partition("#")[0].strip()[:MAX_REASON_LENGTH], "quiet"), 0.8)
        for index, side in enumerate(get_right_sides(line)[:_MAX_SEGMENT_COUNT]):
            is_definition = line.kind == "definition" and not index
            sign = (
                [MathBox(":=" if is_definition else "=")]
                if index or get_left_side(line) or line.is_continuation
                else []
            )
            first, *rest = self._build_terms(side, line)
            yield from (Row([*sign, first]), *rest)
        if len(get_right_sides(line)) > _MAX_SEGMENT_COUNT:
            yield MathBox("= dots.c")

    def _build_terms(self, side: Expr, line: ParsedLine) -> list[Box]:
        """Split a sum into one box per term, so that it can wrap and each term can show its value."""
        scale, terms = split_terms(side)
        if not 0 < len(terms) <= _MAX_SEGMENT_COUNT:
            return [self._build_tex(side)]
        segments: list[list[Box]] = []
        for term in terms:
            unsigned_term = strip_negation(term)
            box: Box = self._build_tex(unsigned_term, bracketed=unsigned_term.op in (op.add, op.neg))
            has_underbrace = unsigned_term.op is not op.number and (
                (side.is_scalar and not side.indices) or line is self.current_line
            )
            if has_underbrace and (value := self._evaluate(unsigned_term, line)):
                box = Underbrace(box, _build_value_box(value, "fit"))
            segments.append(
                [MathBox("-"), box] if term is not unsigned_term else [MathBox("+"), box] if segments else [box]
            )
        boxes: list[Box] = [Row(segment) for segment in segments]
        if scale:
            boxes[0] = Row((self._build_tex(scale), _build_bracket("("), boxes[0]), gap=0.04)
            boxes[-1] = Row((boxes[-1], _build_bracket(")")), gap=0.04)
        return boxes

    def _build_summands(self, line: ParsedLine) -> Iterator[Box]:
        if line is self.current_line and self.values and line.sides and self._evaluate(line.sides[-1], line):
            texts = [
                format_number(summand) for summand in self.values.list_summands(line, dict(self.worksheet.indices))
            ]
            for index, text in enumerate(texts):
                signed = f"{MINUS} {text[1:]}" if text[0] == MINUS else f"+ {text}"
                yield NumberBox(signed if index else f"= {text}", "fit")

    def _build_reason(self, line: ParsedLine) -> Box:
        """A cited rule is shown with its variable bindings, and is enlarged while `line` is current."""
        bindings = find_cited_bindings(line)
        binding_boxes = [
            Row((_build_tex(variable, None), MathBox("="), self._build_tex(bound_expr)))
            for variable, bound_expr in bindings.items()
        ]
        is_emphasised = bool(bindings) and line is self.current_line
        reason = _build_comment(line.comment, "ink" if is_emphasised else "quiet")
        substitution = Flow([Paragraph(Message("derivation.with"), "quiet"), *binding_boxes], 0.8, 0.2, LEFT)
        content = Flow([reason, Scaled(substitution, 1.05)], 0.8, 0.35, LEFT) if bindings else reason
        return ClampedScaled(content, 0.85 if is_emphasised else _NOTE_SCALE, _MIN_NOTE_FONT_SIZE)

    def _build_detail(self, line: ParsedLine, finding: Finding | None) -> Box | None:
        error = finding if isinstance(finding, NablabError) else line.sides and self._try_evaluate(line.sides[-1], line)
        if (
            isinstance(finding, Verdict)
            and finding.counterexample
            and line in (self.first_faulty_line, self.current_line)
        ):
            key = "derivation.does-not-follow" if line.is_continuation else "derivation.is-false"
            parts: list[Box] = [Paragraph(hint.message) for hint in finding.hints]
            parts = [Paragraph(Message(key), "fault"), *parts, *_build_counterexample(finding.counterexample)]
        elif isinstance(error, NablabError) and (
            is_failure(finding) or line is self.current_line or self.controller.get_shape_error(line)
        ):
            parts = [Paragraph(error.message, "fault")]
        elif line.shape_requirement and isinstance(finding, Verdict) and finding.outcome == "undecided":
            return Scaled(Padded(Paragraph(line.shape_requirement), tint="quiet", padding=(0.6, 0.3)), 0.76)
        else:
            return None
        return Scaled(Padded(Stack(parts, 0.2, LEFT), tint="fault", padding=(0.6, 0.3)), 0.76)

    def _build_tex(self, expr: Expr, bracketed: bool = False) -> MathBox:
        is_linked = self.worksheet.is_linked and self.controller.outline.is_linkable
        return _build_tex(expr, theme.current.theme if is_linked else None, bracketed=bracketed)


def _get_status(line: ParsedLine, finding: Finding | None, is_hidden: bool) -> StepStatus:
    if is_hidden:
        return "veiled" if line.is_continuation or len(line.sides) > 1 else ""
    if isinstance(finding, Verdict):
        return finding.outcome
    if finding and finding.kind in ("syntax", "limit"):  # The line was not checked, so it is not known to be false.
        return "undecided"
    return "fails" if finding else "waiting" if line.claim else ""


def _build_bracket(sign: str) -> MathBox:
    """Return a bracket tall enough to enclose the brackets of a term."""
    return MathBox(f"stretch(\\{sign}, size: #1.7em)", accessible_text=sign)


def _build_comment(comment: str, colour: str) -> Paragraph:
    return Paragraph(parse_prose(localize_comment(comment, theme.current.language)[:MAX_REASON_LENGTH]), colour)


def _build_value_box(value: MatrixValue, colour: str) -> Box:
    """Format only the visible entries. The lines of a chain have equal values, so fractions are cached."""
    if value.raw.size == 1:
        return NumberBox(_format_entry(value.raw.item()), colour)
    return Scaled(create_matrix_box(value.raw, colour, max_shape=(4, 4), show=_format_entry), _MATRIX_SCALE)


def _format_entry(entry: float | Fraction) -> str:
    return (
        format_number(entry)
        if isinstance(entry, float)
        else _format_fraction(int(entry.numerator), int(entry.denominator))
    )


@lru_cache(maxsize=256)
def _format_fraction(numerator: int, denominator: int) -> str:
    return format_number(Fraction(numerator, denominator))


def _build_counterexample(counterexample: Counterexample) -> Iterator[Box]:
    items = create_assignment_boxes(counterexample)
    if counterexample.left and counterexample.right:
        left, right = (
            create_value_box(side.entries, "fault", max_shape=(4, 5))
            for side in (counterexample.left, counterexample.right)
        )
        sides = (left, MathBox("!=", "fault"), right)
        items.append(Row((Paragraph(Message("derivation.gives"), "quiet"), *sides), gap=0.45))
    if counterexample.values:
        yield Flow([Paragraph(Message("claim.counterexample"), "quiet"), *items], 0.7, 0.3, LEFT)


@lru_cache(maxsize=4096)
def _build_tex(expr: Expr, theme_name: str | None, bracketed: bool = False) -> MathBox:
    """If `theme_name` is given, the least-squares symbols take their colours from that theme."""
    plain_text = to_unicode(expr)
    if len(plain_text) > _MAX_FORMULA_LENGTH:
        return create_math_box(to_math(expr))
    markup = to_typst(
        expr, colors=dict(_find_coloured_symbols(expr, (), theme.THEMES[theme_name])) if theme_name else None
    )
    return MathBox(f"lr(({markup}))" if bracketed else markup, accessible_text=plain_text)


def _find_coloured_symbols(expr: Expr, path: Path, colours: Mapping[str, str]) -> Iterator[tuple[Path, str]]:
    if expr.op not in (op.symbol, op.defined):
        for index, arg in enumerate(expr.args):
            yield from _find_coloured_symbols(arg, (*path, index), colours)
    elif expr.name in _LINKED_COLOURS:
        yield path, colours[_LINKED_COLOURS[expr.name]]
