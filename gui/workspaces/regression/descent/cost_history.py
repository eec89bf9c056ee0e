"""The plot of J by iteration, and its captions."""

import math
from dataclasses import replace

import numpy as np

from engine.fitting.diagnostics import get_row_number
from engine.fitting.optimizers.gradient_descent import GradientDescent, Trajectory
from engine.messages import Message
from engine.numerals import format_number, format_power_of_ten
from gui.panels.plot_panel import PlotPanel, create_note, create_value_equation, create_vector_box
from gui.plotting.chart import Range, are_limits_valid
from gui.plotting.context import RenderContext
from gui.plotting.painter import Stroke
from gui.plotting.ticks import Ticks, compute_ticks
from gui.widgets.numbers import format_compact, get_float_step
from gui.widgets.typesetting.boxes import MathBox, Padded, Paragraph, Row, Scaled, Stack
from gui.widgets.typesetting.layout import Box

LINEAR_RANGE_KEY, LOG_RANGE_KEY = "descent-linear", "descent-log"
_MAX_POINT_COUNT = 160
_MAX_MARKED_STEP_COUNT = 40
_MIN_LOG_SCALE_RATIO = 20  # Above this ratio of maximum to minimum J, the y axis is logarithmic.


def build_diagnosis(descent: GradientDescent, path: Trajectory, standardised: bool) -> Paragraph:
    diagnosis = descent.classify_convergence(path)
    if diagnosis == "diverges" and descent.stochastic:
        return create_note("descent.overshoots", "fault")
    if diagnosis == "diverges" and descent.stability_limit:
        return create_note(
            "descent.diverges", "fault", factor=format_number(2 * descent.rate / descent.stability_limit - 1, 3)
        )
    if diagnosis == "crawls" and (descent.condition_number or math.inf) > 50:
        key = "descent.narrow" if standardised else "descent.narrow-raw"
        return (
            create_note(key, ratio=format_compact(float(f"{descent.condition_number:.1e}")))
            if descent.condition_number
            else create_note("descent.narrow-beyond")
        )
    return create_note(f"descent.{diagnosis}")


def build_readout(descent: GradientDescent, path: Trajectory, standardised: bool) -> Box:
    """Show the current θ and J, and also θ′ if `standardised`."""
    parts: list[Box] = [
        create_value_equation("theta", create_vector_box(tuple(path.thetas[-1].tolist()), "mine"), "mine")
    ]
    if standardised:
        parts.append(
            create_value_equation("theta'", create_vector_box(tuple(path.working_thetas[-1].tolist()), "mine"), "mine")
        )
    cost_boxes: list[Box] = [create_value_equation("J", float(path.costs[-1]), "mine")]
    if (row := descent.get_step_row(len(path.costs) - 1)) is not None:
        sample_label = Paragraph(Message("descent.sample", row=get_row_number(descent.fit.samples.table, row)))
        cost_boxes.append(Padded(Scaled(sample_label, 0.85), ("sample", row), padding=(0.3, 0)))
    return Stack((*parts, Row(tuple(cost_boxes), 0.9)), 0.1)


def draw_cost_history(
    panel: PlotPanel,
    context: RenderContext,
    descent: GradientDescent,
    path: Trajectory,
    min_cost: float | None,
    highlighted_rows: list[int],
) -> None:
    """`min_cost` is J(θ̂), or None while the fit is hidden. Steps that used `highlighted_rows` are marked."""
    step_count = len(path.costs) - 1
    steps = np.unique(
        np.append(
            np.arange(min(step_count, _MAX_MARKED_STEP_COUNT) + 1),
            np.linspace(0, step_count, _MAX_POINT_COUNT).astype(int),
        )
    )
    costs = path.costs[steps]
    values = np.append(costs, min_cost or costs[0])
    low, high = float(values.min()), float(values.max())
    # A saved view keeps its scale, even if further steps would change it.
    is_logarithmic = (
        0 < low <= high < math.inf
        and not panel.get_saved_ranges(LINEAR_RANGE_KEY)
        and bool(panel.get_saved_ranges(LOG_RANGE_KEY) or _MIN_LOG_SCALE_RATIO * low < high)
    )
    if is_logarithmic:
        costs, min_cost = np.log10(costs), math.log10(min_cost) if min_cost else None
        low, high = math.log10(low), math.log10(high)
        low, high = low - 0.12 * (high - low), high + 0.08 * (high - low)
    else:
        low, high = 0, 1.1 * high
    limits = np.array([[0, 1.04 * max(10, step_count)], [low, high]])
    if not are_limits_valid(limits):
        limits[1] = 0, 1
    range_key = LOG_RANGE_KEY if is_logarithmic else LINEAR_RANGE_KEY
    compute_y_ticks = _compute_log_ticks if is_logarithmic else compute_ticks
    chart = panel.create_chart(context, range_key, limits, compute_y_ticks=compute_y_ticks)
    chart = replace(chart, x_ticks=[tick for tick in chart.x_ticks if tick[0].is_integer()])
    chart.draw_axes(context)
    if min_cost is not None:
        endpoints = chart([(x, min_cost) for x in chart.x_range])
        context.draw_line(endpoints[0], endpoints[1], Stroke("fit", 1.4, dashed=True))
    positions = chart(np.column_stack([steps, costs]))
    if descent.stochastic and step_count and descent.fit.samples.count and len(steps) == step_count + 1:
        rows = descent.get_step_rows(0, step_count)
        context.draw_dots(
            positions[1:][np.isin(rows, highlighted_rows)],
            6 if step_count <= _MAX_MARKED_STEP_COUNT else 3.5,
            "selection",
        )
        context.hit_targets.append((positions[1:], lambda index: ("sample", int(rows[index]))))
    context.draw_lines(positions[:-1], positions[1:], Stroke("mine", 2))
    context.draw_dots(positions if step_count <= _MAX_MARKED_STEP_COUNT else positions[-1:], 2.8, "mine")
    title = create_note("descent.step-count", "ink", count=f"{step_count:,}")
    context.described_boxes.append(title)
    context.add_obstacle_polyline(positions)
    context.add_label(title, complex(chart.rect.center().x(), chart.rect.top()), 1j, 14, gap=0)
    if min_cost is not None:
        context.add_label(
            MathBox("J\\(hat(theta)\\)", "fit"), endpoints[1] - 24 * context.unit, -1j, 14, gap=3, optional=True
        )


def _compute_log_ticks(interval: Range, max_count: float) -> Ticks:
    """`interval` holds exponents of 10. If it contains fewer than two integers, the ticks are evenly spaced values."""
    low, high = (min(max(exponent, -307), 308) for exponent in interval)
    if math.floor(high) <= math.ceil(low):
        return [(math.log10(value), text) for value, text in compute_ticks((10.0**low, 10.0**high), max_count / 2)]
    stride = max(1, int(get_float_step((high - low) / max(1.3 * max_count, 2))))
    exponents = range(math.ceil(low / stride) * stride, math.floor(high) + 1, stride)
    return [
        (power, format_number(10.0**power) if -3 < power < 4 else format_power_of_ten(power)) for power in exponents
    ]
