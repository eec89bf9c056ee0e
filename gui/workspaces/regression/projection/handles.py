"""The handles of the projection: the user's Xθ, a slider per parameter, and y if there are three samples."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF

from engine.analysis.regression_dragging import drag_y_values
from engine.fitting.fit import Vector
from engine.fitting.float_conversion import FloatArray, compute_column_norms, to_floats
from gui.core.theme import tr
from gui.panels.plot_panel import SNAP_DISTANCE, PlotPanel, create_value_equation
from gui.plotting.context import Handle, RenderContext
from gui.plotting.painter import Stroke
from gui.widgets.numbers import get_float_step, round_to_resolution
from gui.widgets.typesetting.boxes import MathBox
from gui.workspaces.regression.projection.figure import ORIGIN, ProjectionFigure, format_column_symbol
from gui.workspaces.regression.projection.geometry import FigureGeometry

_PLANE = np.eye(3)[:2]
_KEY_STEP_FRACTION = 0.02  # Of `FigureGeometry.size`.


def get_adjustable_indices(geometry: FigureGeometry) -> list[int]:
    """Return the indices of the parameters that have a slider and a pair of arrow keys."""
    return [column.index for column in geometry.columns[:2]]


def add_sliders(panel: PlotPanel, context: RenderContext, geometry: FigureGeometry, theta: Vector) -> None:
    indices = get_adjustable_indices(geometry)
    strip = context.take_strip(41 * context.unit) if indices else None
    for slot, index in enumerate(indices if strip else ()):
        assert strip
        width = min(strip.width() / len(indices), 200 * context.unit)
        left = strip.center().x() + (slot - len(indices) / 2) * width
        _add_slider(panel, context, geometry, theta, index, QRectF(left, strip.top(), width, strip.height()))


def add_prediction_handle(panel: PlotPanel, figure: ProjectionFigure, theta: Vector) -> None:
    """Add Xθ, its components along the columns, and the line from it to y."""
    context, geometry, projection, camera_projection = (
        figure.context,
        figure.geometry,
        figure.projection,
        figure.camera_projection,
    )
    point, values, vertex = projection.project_theta(theta), to_floats(theta), ORIGIN
    for column in geometry.columns:
        if f"theta{column.index}" in context.active_handles:
            extent = column.tip * (3 * geometry.size / math.hypot(*column.tip))
            figure.add_line(point - extent, point + extent, Stroke("mine", 0, 0.5))
    segments = []
    for index in (
        projection.in_plane_columns if len(projection.in_plane_columns) <= 2 and not projection.is_slice else ()
    ):
        segments.append((index, vertex, vertex := vertex + values[index] * projection.columns[:, index]))
        figure.add_line(segments[-1][1], vertex, Stroke("mine", 1.7), is_arrow=True)
    figure.add_line(point, projection.y, Stroke("mine", 1.7, dashed=True))
    position = camera_projection.project_point(point)
    context.add_label(
        MathBox("X theta", "mine"), position, position - camera_projection.project_point(projection.y), 19, gap=11
    )
    for index, start, end in segments:
        if abs(camera_projection.project_point(end) - camera_projection.project_point(start)) > 30 * context.unit:
            symbol = format_column_symbol(geometry, index)
            label = MathBox(
                f"{_format_parameter(geometry, index)} {f'({symbol})' if projection.is_centred else symbol}", "mine"
            )
            figure.add_side_label(label, start, end, 15, optional=True)
    if not geometry.columns:
        return

    directions = np.eye(len(theta))[:, list(projection.in_plane_columns)]
    if projection.is_slice and panel.is_fit_visible:
        directions = np.column_stack([directions, to_floats(geometry.fit.theta)])
    resolutions = 0.5 / camera_projection.scale / compute_column_norms(geometry.fit.augmented_r_factor[:, :-1])

    def on_drag(offset: complex) -> None:
        if (
            panel.is_fit_visible
            and abs(position + offset - camera_projection.project_point(projection.fitted))
            < SNAP_DISTANCE * context.unit
        ):
            panel.snap_to_optimum()
        elif np.isfinite(
            shift := camera_projection.unproject_offset(_PLANE[: projection.dimension], offset)
            @ _PLANE[: projection.dimension, :2]
        ).all():
            panel.move_theta(
                theta, dict(enumerate(zip(projection.solve_theta_change(directions, shift), resolutions, strict=True)))
            )

    def on_key(offset: complex) -> None:
        indices = get_adjustable_indices(geometry)
        _step_parameter(panel, geometry, indices[0] if offset.real else indices[-1], offset)

    context.add_handle(
        Handle("guess", position, tr("projection.guess-tip"), on_drag, on_key, panel.snap_to_optimum), "mine"
    )


def add_y_handle(panel: PlotPanel, figure: ProjectionFigure, rows: list[int]) -> None:
    """Dragging moves y in the screen plane. Left and Right select a sample, and Up and Down change it."""
    camera_projection, size, samples = figure.camera_projection, figure.geometry.size, figure.geometry.fit.samples

    def get_weight_scales() -> FloatArray:
        weights = samples.get_batch(np.array(rows)).weights
        return np.ones(3) if weights is None else np.sqrt(weights)

    def on_drag(offset: complex) -> None:
        values = (
            samples.get_batch(np.array(rows)).y
            + figure.projection.axes @ camera_projection.unproject_offset(np.eye(3), offset) / get_weight_scales()
        )
        new_values = {
            row: round_to_resolution(values[i], 1 / camera_projection.scale / get_weight_scales()[i])
            for i, row in enumerate(rows)
        }
        panel.edit_regression(drag_y_values(panel.regression, new_values))

    def on_key(offset: complex) -> None:
        index = next((i for i, row in enumerate(rows) if panel.store.selection == ("sample", row)), 0)
        index = (index + int(np.sign(offset.real))) % 3
        panel.store.set_selection(("sample", rows[index]))
        if offset.imag and (sample := panel.fit.samples.get_sample(rows[index])):
            step = get_float_step(_KEY_STEP_FRACTION * size / get_weight_scales()[index])
            panel.edit_regression(
                drag_y_values(panel.regression, {rows[index]: sample.y - round_to_resolution(offset.imag * step, step)})
            )

    figure.context.add_handle(
        Handle("y", camera_projection.project_point(figure.projection.y), tr("projection.y-tip"), on_drag, on_key),
        "ink",
        3.5,
    )


def _format_parameter(geometry: FigureGeometry, index: int) -> str:
    return f"theta_({geometry.fit.spec.get_subscript(index)})"


def _get_parameter_scale(geometry: FigureGeometry, index: int) -> float:
    """Return the change in θ[`index`] that moves Xθ by `geometry.size`."""
    return geometry.size / math.hypot(*geometry.projection.columns[:, index])


def _step_parameter(panel: PlotPanel, geometry: FigureGeometry, index: int, offset: complex) -> None:
    step = get_float_step(_KEY_STEP_FRACTION * _get_parameter_scale(geometry, index))
    panel.move_theta(panel.theta, {index: ((offset.real - offset.imag) * step, step)})


def _add_slider(
    panel: PlotPanel, context: RenderContext, geometry: FigureGeometry, theta: Vector, index: int, rect: QRectF
) -> None:
    value, margin = float(theta[index]), 14 * context.unit
    max_value = panel.get_frozen_value(
        f"reach{index}",
        lambda: get_float_step(max(0.9 * _get_parameter_scale(geometry, index), abs(value))),
        panel.is_gesture_active,
    )
    centre, half_width = complex(rect.center().x(), rect.bottom() - 11 * context.unit), rect.width() / 2 - margin
    position = centre + max(-1, min(1, value / max_value)) * half_width
    previous_rect, context.available_rect = context.available_rect, rect
    context.draw_line(centre - half_width, centre + half_width, Stroke("rule", 3), is_obstacle=False)
    context.draw_line(centre, position, Stroke("mine", 3), is_obstacle=False)
    label = create_value_equation(_format_parameter(geometry, index), theta[index], "mine")
    context.draw_text(context.layout_text(label, 15), complex(centre.real, rect.top() + 3 * context.unit), 0.5)

    def on_drag(offset: complex) -> None:
        fraction = max(-1, min(1, (position - centre + offset).real / half_width))
        panel.move_theta(theta, {index: (fraction * max_value - value, 0.5 * max_value / half_width)})

    tooltip = tr("projection.slider-tip")
    context.add_handle(
        Handle(f"theta{index}", position, tooltip, on_drag, partial(_step_parameter, panel, geometry, index)), "mine", 5
    )
    context.available_rect = previous_rect


def clamp_to_view(geometry: FigureGeometry, point: FloatArray) -> list[FloatArray]:
    """Return `point` with its length limited to 1.5 × `geometry.size`, or nothing if that is 0 or infinite."""
    length = math.hypot(*point)
    return [point * min(1, 1.5 * geometry.size / length)] if 0 < length < math.inf else []
