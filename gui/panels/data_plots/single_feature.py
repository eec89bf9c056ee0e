"""A plot of y against one feature, with the best fit, draggable samples and the user's draggable curve."""

from fractions import Fraction

import numpy as np

from engine.analysis.regression_results import get_current_theta, get_fit
from engine.document.edits.regression import set_cells, set_theta
from engine.fitting.float_conversion import MAX_CELL_MAGNITUDE
from engine.fitting.samples import UneditedRows
from engine.geometry.axis_ranges import choose_round_step, compute_data_ranges, snap_value
from engine.geometry.curve_handles import choose_handle_positions, evaluate_curve, interpolate_theta
from engine.messages import Message
from engine.numerals import serialize_number, to_float
from gui.core.store import Store
from gui.core.theme import px
from gui.panels.data_plots.base import SamplesPanel
from gui.panels.samples import create_axis_label, get_highlighted_samples, get_sample_row
from gui.plotting.cloud import MAX_DOT_COUNT, PointCloud
from gui.plotting.figure import Curve, Residuals, ScatterFigure
from gui.widgets.typesetting.boxes import RIGHT

_MAX_INDIVIDUAL_DOT_COUNT = 80
_MAX_RESIDUAL_COUNT = 240
_SAMPLED_RESIDUAL_COUNT = 60
_CURVE_POINT_COUNT = 120


class DataPanel(SamplesPanel):
    name = "data"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("regression.data-title"), draggable=True)
        self._cloud: tuple[UneditedRows, PointCloud] | None = None
        self.plot.added.connect(self._add_sample)
        self.plot.dragged.connect(self._on_drag)
        self.plot.released.connect(store.end_gesture)

    def draw(self) -> None:
        regression, fit = self.regression, get_fit(self.regression)
        if len(regression.features) != 1:
            self.plot.show_figure(ScatterFigure())
            self.reset_button.hide()
            self.set_caption(Message("regression.needs-one-feature"))
            return
        samples, theta = fit.samples, get_current_theta(regression)
        self.plot.axis_names = (
            create_axis_label(regression, regression.features[0], RIGHT),
            create_axis_label(regression, regression.y),
        )
        self.update_ranges(lambda: compute_data_ranges(samples))

        cloud = self._get_point_cloud(samples.unedited_rows) if samples.count > _MAX_INDIVIDUAL_DOT_COUNT else None
        highlighted_rows = get_highlighted_samples(self.store)
        residual_rows = samples.subsample_rows(
            samples.count if samples.count <= _MAX_RESIDUAL_COUNT else _SAMPLED_RESIDUAL_COUNT
        )
        is_subsampled = len(residual_rows) < samples.count
        rows = np.array(list(samples.edited_rows), dtype=np.int64) if cloud else residual_rows
        dots = samples.edited_batch if cloud else samples.get_batch(rows)
        residual_points = (
            samples.get_batch(
                np.union1d(residual_rows, highlighted_rows).astype(np.int64) if is_subsampled else residual_rows
            )
            if cloud
            else dots
        )
        highlighted_points = samples.get_batch(np.array(highlighted_rows, dtype=np.int64))

        x_range = self.plot.chart.x_range
        curve_x = np.linspace(*x_range, _CURVE_POINT_COUNT) if regression.degree > 1 else np.array(x_range)
        curve_specs = [(None, "fit", "residual", 1)] if "fit" in regression.shown and samples.count else []
        curves, residuals = [], []
        for coefficients, colour, bar_colour, side in [*curve_specs, *([(theta, "mine", "mine", -1)] if theta else [])]:
            heights = fit.predict([np.concatenate([curve_x, residual_points.features[0]])], coefficients)
            curves.append(Curve(curve_x, heights[: len(curve_x)], colour, dashed=colour == "mine"))
            if "residuals" in regression.shown:
                residuals.append(
                    Residuals(residual_points.features[0], residual_points.y, heights[len(curve_x) :], bar_colour, side)
                )

        active_handles = [
            index for index in map(_get_handle_index, (self.store.hover, self.store.selection)) if index is not None
        ]
        self.plot.show_figure(
            ScatterFigure(
                rows,
                dots.features[0],
                dots.y,
                None if cloud else dots.weights,
                samples.count,
                cloud,
                curves,
                residuals[::-1],
                list(zip(highlighted_points.features[0], highlighted_points.y, strict=True)),
                [(float(x), to_float(y)) for x, y in zip(*self._get_handle_coordinates(), strict=True)],
                active_handles[0] if active_handles else None,
            )
        )
        hint = Message("regression.plot-hint") if self.store.is_chrome_visible else None
        self.set_caption(_get_sampling_caption(samples.count, is_subsampled and bool(residuals)) or hint)

    def nudge_selection(self, right: int, up: int, is_large_step: bool) -> None:
        tag, regression = self.store.selection, self.regression
        x_step, y_step = (
            choose_round_step(pixel * px(40 if is_large_step else 6)) for pixel in self.plot.chart.pixel_size
        )
        row, heights = get_sample_row(tag), self._get_handle_coordinates()[1]
        if row is not None and (sample := get_fit(regression).samples.get_sample(row)):
            self._set_sample(row, sample.features[0] + right * x_step, sample.y + up * y_step)
        elif (index := _get_handle_index(tag)) is not None and index < len(heights):
            heights[index] += (up or right) * y_step
            self._set_handle_heights(heights)
        else:
            self.step_selection(1)

    def _get_point_cloud(self, unedited_rows: UneditedRows) -> PointCloud:
        chart = self.plot.chart
        if not self._cloud or self._cloud[0] is not unedited_rows or self._cloud[1].chart != chart:
            cloud = PointCloud(
                lambda: ((block.features[0], block.y) for block in unedited_rows.iterate_batches(16384)),
                unedited_rows.count,
                chart,
            )
            self._cloud, self.plot.get_cloud_row = (unedited_rows, cloud), unedited_rows.get_table_row
        return self._cloud[1]

    def _get_handle_coordinates(self) -> tuple[list[Fraction], list[Fraction]]:
        model, theta = self.regression.model, get_current_theta(self.regression)
        xs = choose_handle_positions(model, self.plot.chart.x_range) if theta and len(model.features) == 1 else []
        return xs, [evaluate_curve(model, theta or (), x) for x in xs]

    def _snap_to_pixel(self, x: float, y: float) -> tuple[Fraction, Fraction]:
        pixel_width, pixel_height = self.plot.chart.pixel_size
        return snap_value(x, pixel_width), snap_value(y, pixel_height)

    def _add_sample(self, x: float, y: float) -> None:
        row = self.regression.table.end_index
        self._set_sample(row, *self._snap_to_pixel(x, y))
        self.store.set_selection(("sample", row))

    def _on_drag(self, tag: tuple[str, int], *position: float) -> None:
        (kind, index), (x, y), heights = tag, self._snap_to_pixel(*position), self._get_handle_coordinates()[1]
        if kind == "sample":
            self._set_sample(index, x, y, gesture="drag")
        elif kind == "handle" and index < len(heights):
            heights[index] = y
            self._set_handle_heights(heights, gesture="drag")
        elif heights:
            y_offset = y - evaluate_curve(self.regression.model, get_current_theta(self.regression) or (), x)
            self._set_handle_heights([handle_y + y_offset for handle_y in heights], gesture="drag")

    def _set_sample(self, row: int, x: Fraction, y: Fraction, gesture: object = None) -> None:
        regression = self.regression
        if len(regression.features) == 1:
            cells = {regression.features[0]: serialize_number(x), regression.y: serialize_number(y)}
            self.store.edit(gesture, regression=set_cells(regression, {row: cells}))

    def _set_handle_heights(self, heights: list[Fraction], gesture: object = None) -> None:
        theta = interpolate_theta(
            self.regression.model, self._get_handle_coordinates()[0], heights, self.plot.chart.pixel_size[1]
        )
        if all(not value or 1 / MAX_CELL_MAGNITUDE < abs(value) < MAX_CELL_MAGNITUDE for value in theta):
            self.store.edit(gesture, regression=set_theta(self.regression, theta))


def _get_handle_index(tag: object) -> int | None:
    return tag[1] if isinstance(tag, tuple) and tag[0] == "handle" else None


def _get_sampling_caption(count: int, is_subsampled: bool) -> Message | None:
    if is_subsampled:
        return Message("regression.some-residuals", shown=_SAMPLED_RESIDUAL_COUNT, count=f"{count:,}")
    return Message("regression.density", count=f"{count:,}") if count > MAX_DOT_COUNT else None
