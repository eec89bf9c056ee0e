"""The function along one entry of its variable, and the tangent whose slope is that entry of the gradient."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import floor, isfinite, log10

import numpy as np

from engine.algebra import operations as op
from engine.algebra.expression import Expr
from engine.analysis.claim_evaluation import (
    ClaimEvaluation,
    clamp_entry,
    get_gradient_variable,
    get_parsed_claim,
    orient_entry,
)
from engine.analysis.finite_differences import EntryPerturber, choose_axis_range
from engine.document.edits.operands import set_cell, set_matrix
from engine.errors import NablabError
from engine.messages import Message
from engine.numerals import Number, format_number, serialize_number
from engine.printing.typeset import to_math
from gui.core.jobs import Progress
from gui.core.mouse import is_dragging
from gui.core.store import Store
from gui.core.theme import tr
from gui.panels.base import Panel
from gui.plotting.canvas import Canvas
from gui.plotting.chart import Chart, Ranges, layout_chart
from gui.plotting.context import Handle, RenderContext
from gui.plotting.painter import Stroke
from gui.widgets.controls import create_button
from gui.widgets.typesetting.boxes import MathBox, Paragraph
from gui.workspaces.identities.controller import ClaimQuery, build_formula_label, get_operands

_SAMPLE_COUNT = 41
_LABEL_FONT_SIZE = 16
_MAX_PLOT_MAGNITUDE = 1e150  # Larger values overflow in the plot's coordinate transforms.
type Interval = tuple[float, float]


@dataclass(frozen=True)
class _Curve:
    """`key` identifies the inputs. It excludes the perturbed entry, which only moves the point along the curve."""

    key: object
    x_range: Interval
    positions: np.ndarray
    values: np.ndarray
    is_navigated: bool  # Whether the user panned or zoomed to `x_range`.

    @property
    def step(self) -> Fraction:
        """A power of ten near 1/100 of the width of `x_range`."""
        return Fraction(10) ** (floor(log10(self.x_range[1] - self.x_range[0]) + 0.01) - 2)


@dataclass(frozen=True)
class _PlotData:
    variable: Expr
    entry: tuple[int, int]
    curve: _Curve
    current_point: tuple[float, float]
    stepped_point: tuple[float, float]
    slope: Number | None


class FiniteDifferencePanel(Panel):
    name = "nudge"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("claim.nudge-title", entry=""))
        self.plot_data: _PlotData | None = None
        self.opacity = 0.0
        self._y_range: Interval = (0, 0)
        self._ranges: Ranges | None = None  # Set by panning or zooming.
        self._ranges_key: object = None  # The claim and entry that `_ranges` belongs to.
        self.canvas = Canvas(self._render)
        self.canvas.setAccessibleName(tr("claim.nudge-tip"))
        self.canvas.setToolTip(tr("claim.nudge-tip"))
        self.canvas.released.connect(store.end_gesture)
        self.body.addWidget(self.canvas, 1)
        self._reset_button = create_button(tr("regression.reset-view"), lambda: self._set_ranges(None), role="quiet")
        self.toolbar.addWidget(self._reset_button)
        self._reset_button.hide()
        self._query = ClaimQuery(self, self._show_plot, lambda _: self._dim_plot(), self._dim_plot)

    def get_inputs(self) -> object:
        claim = self.store.stage.claim
        return claim.text, claim.entry, claim.step_exponent, get_operands(self.store)

    def draw(self) -> None:
        claim, previous = self.store.stage.claim, self.plot_data.curve if self.plot_data else None
        if (ranges_key := (claim.text, claim.entry)) != self._ranges_key:
            self._ranges_key, self._ranges = ranges_key, None
            self._reset_button.hide()
        is_dragged, navigated_range = bool(self.canvas.dragged_handle), self._ranges[0] if self._ranges else None
        work = partial(
            _compute_plot_data, claim.entry, 10.0**claim.step_exponent, previous, is_dragged, navigated_range
        )
        self._query.evaluate(work)

    def discard_last_good_state(self) -> None:
        super().discard_last_good_state()
        self.plot_data, self._y_range = None, (0, 0)
        self.set_title(Message("claim.nudge-title", entry=""))
        self._ranges = None
        self._reset_button.hide()
        self._dim_plot()
        self.invalidate()

    def _set_entry_value(self, position: float, gesture: object) -> None:
        """Set the perturbed entry to `position`, clamped to the x range and rounded to `curve.step`."""
        names, plot_data = get_parsed_claim(self.store.stage.claim.text).sheet.symbols, self.plot_data
        operands = {matrix.name: matrix for matrix in get_operands(self.store)}
        if plot_data and (name := plot_data.variable.name) in operands:
            low, high = plot_data.curve.x_range
            step = plot_data.curve.step
            text = serialize_number(round(Fraction(min(max(position, low), high)) / step) * step)
            changed = set_cell(names[name], operands[name], plot_data.entry, text)
            self.store.edit(gesture, matrices=set_matrix(names, self.store.stage.matrices, changed))

    def _dim_plot(self) -> None:
        self.opacity = 0.35 if self.plot_data else 0
        self.canvas.request_repaint()

    def _set_ranges(self, ranges: Ranges | None) -> None:
        if ranges is None or np.abs(ranges).max() < _MAX_PLOT_MAGNITUDE:
            self._ranges = ranges
            self._reset_button.setVisible(ranges is not None)
            self.canvas.request_repaint()
            self.draw()

    def _show_plot(self, plot_data: _PlotData | None) -> None:
        if not plot_data:
            self._dim_plot()
            self.set_title(Message("claim.nudge-out-of-reach"))
            return
        previous, self.plot_data, self.opacity = self.plot_data, plot_data, 1
        key = (
            "undefined"
            if plot_data.slope is None
            else "title"
            if isfinite(plot_data.current_point[1])
            else "out-of-reach"
        )
        self.set_title(
            Message(f"claim.nudge-{key}", entry=to_math(_build_entry_expr(plot_data.variable, plot_data.entry)))
        )
        if not previous or previous.curve is not plot_data.curve:
            self._y_range = _stabilise_range(
                _compute_y_range(plot_data.curve.values, plot_data.current_point[1]), self._y_range
            )
        self.canvas.request_repaint()

    def _render(self, context: RenderContext) -> None:
        plot_data = self.plot_data
        limits = np.array([plot_data.curve.x_range, self._y_range] if plot_data else [(0, 1), (0, 1)])
        limits = limits + np.diff(limits) * (-0.03, 0.03)
        chart = layout_chart(context.available_rect, context.unit, self._ranges or limits, min_tick_spacing=42)
        if not plot_data:
            chart.draw_axes(context)
            return
        self.canvas.attach_chart(context, chart, self._set_ranges)
        chart.draw_axes(
            context,
            build_formula_label(_build_entry_expr(plot_data.variable, plot_data.entry)),
            MathBox("f"),
            name_size=16,
        )
        context.painter.setOpacity(self.opacity)
        self._draw_function(context, chart, plot_data)

    def _draw_function(self, context: RenderContext, chart: Chart, plot_data: _PlotData) -> None:
        curve, (x, y), position = plot_data.curve, plot_data.current_point, complex(chart(plot_data.current_point))
        positions = chart(np.column_stack([curve.positions, _break_at_poles(curve.values, chart.y_range)]))
        for branch in np.split(positions, np.flatnonzero(~np.isfinite(positions))):
            context.draw_polyline(branch[np.isfinite(branch)], Stroke("ink", 2.2))
        context.add_obstacle_polyline(positions)
        if plot_data.slope is not None and isfinite(y) and -_MAX_PLOT_MAGNITUDE < plot_data.slope < _MAX_PLOT_MAGNITUDE:
            start, end = chart([(bound, y + float(plot_data.slope) * (bound - x)) for bound in curve.x_range]).tolist()
            context.draw_line(start, end, Stroke("mine", 1.8, dashed=True))
            label = Paragraph(Message("claim.slope", slope=format_number(plot_data.slope)), "mine")
            context.add_label(label, position, 1 + 1j if plot_data.slope > 0 else 1 - 1j, _LABEL_FONT_SIZE, gap=12)
        context.draw_dot(complex(chart(plot_data.stepped_point)), 4, "residual")

        def on_drag(offset: complex) -> None:
            self._set_entry_value(float(chart.to_data(handle.position + offset)[0]), "nudge")

        def on_key(direction: complex) -> None:
            if direction.real and self.plot_data:
                self._set_entry_value(
                    self.plot_data.current_point[0] + direction.real * float(self.plot_data.curve.step), "nudge-keys"
                )

        context.on_click = lambda clicked: self._set_entry_value(float(chart.to_data(clicked)[0]), None)
        context.on_arrow_key = on_key
        handle = context.add_handle(Handle("entry", position, "", on_drag, on_key), "ink")


def _compute_plot_data(
    requested_entry: tuple[int, int],
    step: float,
    previous: _Curve | None,
    is_dragged: bool,
    navigated_range: Interval | None,
    evaluation: ClaimEvaluation,
    report: Progress,
) -> _PlotData | None:
    if not (gradient := evaluation.gradient):
        return None
    perturbation, entry, variable = (
        EntryPerturber(evaluation, gradient),
        clamp_entry(gradient, requested_entry),
        get_gradient_variable(gradient),
    )
    x = float(perturbation.variable.floats[entry])
    if not abs(x) < _MAX_PLOT_MAGNITUDE:
        return None
    previous_range = previous.x_range if previous and not previous.is_navigated else None
    x_range = navigated_range or (
        previous_range if previous_range and is_dragged else choose_axis_range(x, previous_range)
    )
    key = gradient, entry, x_range, perturbation.get_curve_key(entry)
    if not previous or previous.key != key:
        positions = np.linspace(*x_range, _SAMPLE_COUNT)
        previous = _Curve(
            key,
            x_range,
            positions,
            _mask_overflow(perturbation.sample_curve(entry, positions, report)),
            bool(navigated_range),
        )
    slopes = evaluation.evaluate_as_matrix(gradient)
    slope = None if isinstance(slopes, NablabError) else slopes[orient_entry(gradient, entry)]
    value, stepped_value = _mask_overflow(perturbation.sample_curve(entry, (x, x + step), report))
    return _PlotData(variable, entry, previous, (x, value), (x + step, stepped_value), slope)


def _build_entry_expr(variable: Expr, entry: tuple[int, int]) -> Expr:
    indices = [op.create_scalar(index + 1) for index, size in zip(entry, variable.shape, strict=True) if size != 1]
    return op.entry(variable, *indices) if indices else variable


def _mask_overflow(values: np.ndarray) -> np.ndarray:
    return np.where(abs(values) < _MAX_PLOT_MAGNITUDE, values, np.nan)


def _compute_y_range(values: np.ndarray, current_value: float) -> Interval:
    """Return a range that contains `current_value` and `values`, excluding outliers near a pole."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return (current_value - 1, current_value + 1) if isfinite(current_value) else (-1, 1)
    low, high = np.sort(finite)[[len(finite) // 8, -1 - len(finite) // 8]]
    low, high = max(finite.min(), low - (high - low)), min(finite.max(), high + (high - low))
    low, high = (min(low, current_value), max(high, current_value)) if isfinite(current_value) else (low, high)
    is_flat = high - low <= max(1e-9 * abs(high), 1 / _MAX_PLOT_MAGNITUDE)
    margin = max(1, abs(high) / 10) if is_flat else 0.1 * (high - low)
    return low - margin, high + margin


def _stabilise_range(required: Interval, current: Interval) -> Interval:
    """During a drag the range only grows, in coarse increments, so that the curve visibly moves."""
    if not is_dragging():
        return required
    increment = (required[1] - required[0]) / 4
    low = current[0] if current[0] <= required[0] else required[0] - increment
    high = current[1] if current[1] >= required[1] else required[1] + increment
    return (low, high) if high - low < 16 * increment else required


def _break_at_poles(values: np.ndarray, y_range: Interval) -> np.ndarray:
    """Insert NaN at each large jump opposite to both adjacent differences, and clip `values` near `y_range`."""
    differences, span = np.diff(values), y_range[1] - y_range[0]
    signs = np.sign(differences)
    poles = (signs[1:-1] * signs[:-2] < 0) & (signs[1:-1] * signs[2:] < 0) & (abs(differences[1:-1]) > span / 2)
    clipped: np.ndarray = np.clip(values, y_range[0] - 20 * span, y_range[1] + 20 * span)
    clipped[1:-2][poles] = np.nan
    return clipped
