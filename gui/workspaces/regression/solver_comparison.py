"""Compares three floating-point solvers with the reference solution, to show the digits that each loses."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from engine.analysis.regression_results import get_fit
from engine.fitting.fit import Fit
from engine.fitting.solve import fit_table
from engine.fitting.solvers.textbook import (
    MAX_COMPARISON_CELL_COUNT,
    MAX_CORRECT_DIGITS,
    SolverResult,
    compare_solvers,
    count_correct_digits,
)
from engine.messages import Message
from engine.numerals import Number, format_number, to_float
from gui.core.async_query import AsyncQuery
from gui.core.store import Store
from gui.panels.base import Panel
from gui.widgets.formula_view import FormulaView
from gui.widgets.numbers import format_compact
from gui.widgets.typesetting.boxes import (
    CENTRE,
    LEFT,
    RIGHT,
    GridBox,
    MathBox,
    NumberBox,
    Paragraph,
    Row,
    Scaled,
    Stack,
)
from gui.widgets.typesetting.layout import Box, LayoutNode, WidthCache, fill_rounded_rect

_MAX_INLINE_CELL_COUNT = 20_000


class SolverComparisonPanel(Panel):
    name = "solvers"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("regression.solvers-title"))
        self._query = AsyncQuery(self, store.jobs)
        self.formula_view = FormulaView(
            max_font_size=28 if store.stage.enlarged_panel == self.name else 17, min_font_size=11
        )
        self.body.addWidget(self.formula_view, 1)

    def get_inputs(self) -> object:
        return get_fit(self.store.stage.regression), "fit" in self.store.stage.regression.shown

    def draw(self) -> None:
        fit = get_fit(self.store.stage.regression)
        self._query.cancel()
        if "fit" not in self.store.stage.regression.shown:
            self.formula_view.show_box(_build_note("fit-hidden"))
        elif fit.samples.count * fit.spec.parameter_count <= _MAX_INLINE_CELL_COUNT:
            self.formula_view.show_box(_build_comparison(fit, compare_solvers(fit)))
        else:
            self.formula_view.set_dimmed(True)
            self._query.submit(
                lambda _: _compare_with_refined_fit(fit),
                lambda result: self.formula_view.show_box(_build_comparison(*result)),
            )


@dataclass(frozen=True)
class _AccuracyGauge:
    """One segment for each significant digit of a float, of which `correct_count` are filled."""

    correct_count: int

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        step = 0.36 * em

        def paint(painter: QPainter, x: float, y: float) -> None:
            for digit in range(int(MAX_CORRECT_DIGITS)):
                segment = QRectF(x + digit * step, y - 0.7 * em, 0.7 * step, 0.75 * em)
                fill_rounded_rect(painter, segment, *(("fit", 1) if digit < self.correct_count else ("residual", 0.25)))

        return LayoutNode(MAX_CORRECT_DIGITS * step, 0.75 * em, 0.25 * em, paint)

    def get_accessible_text(self) -> str:
        return ""


def _compare_with_refined_fit(fit: Fit) -> tuple[Fit, tuple[SolverResult, ...] | None]:
    """The interactive fit of a large table is not refined, so refit to obtain an accurate reference."""
    if not fit.is_exact and fit.samples.count * fit.spec.parameter_count <= MAX_COMPARISON_CELL_COUNT:
        fit = fit_table(fit.samples.table, fit.spec)
    return fit, compare_solvers(fit)


def _build_comparison(fit: Fit, attempts: tuple[SolverResult, ...] | None) -> Box:
    if attempts is None:
        return _build_note("solvers-too-large" if fit.samples.count and fit.spec.parameter_count else "solvers-nothing")
    solutions = [attempt.theta for attempt in attempts if attempt.theta]
    worst_index = min(
        range(fit.spec.parameter_count),
        key=lambda j: sum(count_correct_digits(theta[j : j + 1], fit.theta[j : j + 1]) for theta in solutions),
    )
    reference_text = _format_value(fit.theta[worst_index])
    empty = Row(())
    rows: list[list[Box]] = [
        [empty, MathBox(f"theta_{fit.spec.get_subscript(worst_index)}", "quiet"), _build_note("digits"), empty],
        [
            _build_note("solver-exact" if fit.is_exact else "solver-refined", "fit"),
            NumberBox(reference_text, "fit"),
            empty,
            empty,
        ],
    ]
    for method, theta, digits in attempts:
        value = (
            _highlight_wrong_digits(theta[worst_index], reference_text, fit.theta[worst_index])
            if theta
            else _build_note("solver-fails", "fault")
        )
        rows.append(
            [_build_note(f"solver-{method}", "ink"), value, _AccuracyGauge(int(digits)), NumberBox(str(int(digits)))]
        )
    if fit.condition_number is None:
        explanation = _build_note("solvers-singular")
    else:
        kappa = (
            format_compact(value, 2) for value in (fit.condition_number, fit.condition_number * fit.condition_number)
        )
        explanation = _build_note("solvers-lesson", kappa=next(kappa), squared=next(kappa))
    return Stack([GridBox(rows, (LEFT, LEFT, LEFT, RIGHT), gap=0.8, leading=0.25), explanation], gap=0.5)


def _format_value(value: Number) -> str:
    return format_number(to_float(value), 16)


def _highlight_wrong_digits(value: float, reference_text: str, reference: Number) -> Box:
    text, correct_count = _format_value(value), int(count_correct_digits((value,), (reference,)))
    significant = [index for index, character in enumerate(text.split("×")[0]) if character.isdigit()]
    significant = significant[next((rank for rank, index in enumerate(significant) if text[index] != "0"), 0) :]
    split_index = (
        len(text)
        if text == reference_text or correct_count >= len(significant)
        else significant[correct_count]
        if correct_count
        else 0
    )
    return Row([NumberBox(text[:split_index]), NumberBox(text[split_index:], "residual")], gap=0)


def _build_note(key: str, colour: str = "quiet", **values: object) -> Box:
    return Scaled(Paragraph(Message(f"regression.{key}", **values), colour, CENTRE), 0.88)
