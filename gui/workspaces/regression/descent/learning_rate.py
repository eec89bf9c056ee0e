"""The learning rate's slider, with the limit 2/λmax marked on it."""

from engine.analysis.regression_results import get_descent
from engine.document.edits.regression import update_descent
from engine.fitting.optimizers.gradient_descent import GradientDescent
from engine.numerals import format_number
from gui.core.theme import tr
from gui.panels.plot_panel import PlotPanel, create_value_equation
from gui.plotting.context import Handle, RenderContext
from gui.plotting.painter import Stroke
from gui.widgets.numbers import get_float_step, round_to_resolution
from gui.widgets.typesetting.boxes import NumberBox

_TRACK_RANGE_FACTOR = 1.3  # The slider's maximum, as a multiple of the method's largest stable rate.


def format_rate(rate: float) -> str:
    """Format `rate` compactly: 1.5e-6, not 0.0000015."""
    return f"{rate:.6g}".replace("e-0", "e-")


def draw_rate_slider(panel: PlotPanel, context: RenderContext, descent: GradientDescent) -> None:
    if descent.stability_limit is None or descent.max_rate is None:
        return
    rect, unit, max_rate = context.available_rect, context.unit, _TRACK_RANGE_FACTOR * descent.max_rate
    start, length = complex(rect.left() + 12 * unit, rect.top() + 13 * unit), rect.width() - 24 * unit
    limit_position, handle_position = (
        start + length * min(rate / max_rate, 1) for rate in (descent.stability_limit, descent.rate)
    )
    context.draw_line(start, start + length, Stroke("rule", 4))
    if not descent.stochastic:
        context.draw_line(limit_position, start + length, Stroke("fault", 4, 0.45))
    context.draw_line(
        start, handle_position if descent.stochastic or not descent.is_divergent else limit_position, Stroke("mine", 4)
    )
    role = "quiet" if descent.stochastic else "fault"  # The limit applies only to batch descent.
    context.draw_line(limit_position - 7j * unit, limit_position + 10j * unit, Stroke(role, 1.6))
    limit_label = create_value_equation(
        '2 \\/ lambda_"max"', NumberBox(format_number(descent.stability_limit, 3), role), role
    )
    label_layout = context.layout_text(limit_label, 14)
    half_width = label_layout.width / 2
    label_x = max(rect.left() + half_width, min(limit_position.real, rect.right() - half_width))
    context.draw_text(label_layout, complex(label_x, limit_position.imag + 11 * unit), 0.5)
    context.described_boxes.append(limit_label)

    def set_rate(rate: float, resolution: float) -> None:
        if (
            0
            < (
                rounded_rate := max(
                    round_to_resolution(rate, resolution), round_to_resolution(get_float_step(resolution), resolution)
                )
            )
            < 1e299
        ):
            panel.edit_regression(update_descent(panel.regression, learning_rate=format_rate(float(rounded_rate))))

    def on_drag(offset: complex) -> None:
        set_rate(max_rate * min(1, (handle_position - start + offset).real / length), max_rate / 400)

    def on_key(offset: complex) -> None:
        if current_descent := get_descent(panel.regression):
            step = get_float_step(max_rate / 50)
            set_rate(current_descent.rate + (offset.real - offset.imag) * step, step)

    context.on_click = lambda position: on_drag(position - handle_position)
    context.add_handle(Handle("rate", handle_position, tr("descent.rate-tip"), on_drag, on_key), "mine")
