"""Plots against the fitted values, which work for any number of features."""

import numpy as np

from engine.analysis.regression_results import get_current_theta, get_fit
from engine.fitting.float_conversion import FloatArray, IndexArray
from engine.geometry.axis_ranges import compute_extent, pad_range
from engine.messages import Message
from gui.core.store import Store
from gui.panels.data_plots.base import SamplesPanel
from gui.panels.samples import create_axis_label, get_highlighted_samples
from gui.plotting.figure import Curve, Residuals, ScatterFigure
from gui.widgets.typesetting.boxes import MathBox

_MAX_POINT_COUNT = 400


class _FittedValuesPanelBase(SamplesPanel):
    """Plots the best fit, or the user's θ while the best fit is hidden."""

    def _compute_predictions(self) -> tuple[IndexArray, FloatArray, FloatArray, bool]:
        """Return the sampled rows, their y and fitted values, and whether the user's θ was used. Sets the caption."""
        regression, fit = self.regression, get_fit(self.regression)
        theta = None if "fit" in regression.shown else get_current_theta(regression)
        rows = np.union1d(fit.samples.subsample_rows(_MAX_POINT_COUNT), get_highlighted_samples(self.store)).astype(
            np.int64
        )
        if "fit" not in regression.shown and theta is None:
            rows = rows[:0]
            self.set_caption(Message("regression.fit-hidden"))
        elif len(rows) < fit.samples.count:
            self.set_caption(Message("regression.some-points", shown=_MAX_POINT_COUNT, count=f"{fit.samples.count:,}"))
        else:
            self.set_caption(None)
        points = fit.samples.get_batch(rows)
        return rows, points.y, fit.predict(points.features or [points.y], theta), theta is not None

    def _show_points(
        self, rows: IndexArray, x: FloatArray, y: FloatArray, reference_y: FloatArray, line: Curve
    ) -> None:
        is_highlighted = np.isin(rows, get_highlighted_samples(self.store))
        bars = [Residuals(x, y, reference_y, "mine" if line.dashed else "residual")] * (
            "residuals" in self.regression.shown
        )
        highlighted_points = list(zip(x[is_highlighted], y[is_highlighted], strict=True))
        self.plot.show_figure(
            ScatterFigure(
                rows, x, y, count=len(rows), curves=[line], residuals=bars, highlighted_points=highlighted_points
            )
        )


class FittedValuesPanel(_FittedValuesPanelBase):
    name = "fitted"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("regression.fitted-title"))

    def draw(self) -> None:
        rows, y, fitted, is_user_theta = self._compute_predictions()
        shared_range = pad_range(*compute_extent(np.append(y, fitted)))
        self.update_ranges(lambda: (shared_range, shared_range))
        self.plot.axis_names = (
            _create_fitted_label(is_user_theta),
            create_axis_label(self.regression, self.regression.y),
        )
        end_points = np.array(self.plot.chart.x_range)
        self._show_points(
            rows, fitted, y, fitted, Curve(end_points, end_points, "mine" if is_user_theta else "fit", is_user_theta)
        )


class ResidualsPanel(_FittedValuesPanelBase):
    name = "residual-plot"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("regression.residuals-title"))

    def draw(self) -> None:
        rows, y, fitted, is_user_theta = self._compute_predictions()
        residuals = y - fitted
        # The lower bound keeps rounding errors from being magnified into a pattern.
        max_residual = max(compute_extent(np.abs(residuals))[1], 1e-9 * compute_extent(np.abs(y))[1], 0)
        self.update_ranges(
            lambda: (pad_range(*compute_extent(fitted)), pad_range(-max_residual, max_residual, margin=0.15))
        )
        self.plot.axis_names = (
            _create_fitted_label(is_user_theta),
            MathBox("y - X theta", "mine") if is_user_theta else MathBox("r", "residual"),
        )
        line = Curve(np.array(self.plot.chart.x_range), np.zeros(2), "mine" if is_user_theta else "fit", is_user_theta)
        self._show_points(rows, fitted, residuals, np.zeros(len(rows)), line)


def _create_fitted_label(is_user_theta: bool) -> MathBox:
    return MathBox("X theta", "mine") if is_user_theta else MathBox("hat(y)", "fit")
