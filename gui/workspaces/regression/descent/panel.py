"""The gradient descent panel, with its controls and playback."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLineEdit

from engine.analysis.regression_results import get_descent, get_descent_path
from engine.document.edits.regression import update_descent
from engine.document.regression import MAX_DESCENT_STEPS, Regression
from engine.errors import NablabError
from engine.messages import Message
from engine.numerals import parse_number
from gui.core.store import Store
from gui.core.theme import localize, px, tr
from gui.panels.plot_panel import PlotPanel
from gui.panels.samples import get_highlighted_samples
from gui.plotting.canvas import Canvas
from gui.plotting.context import RenderContext
from gui.widgets.button_row import ButtonRow
from gui.widgets.controls import create_button
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import MathBox, Paragraph
from gui.widgets.typesetting.layout import measure_text_width
from gui.workspaces.regression.descent.cost_history import (
    LINEAR_RANGE_KEY,
    LOG_RANGE_KEY,
    build_diagnosis,
    build_readout,
    draw_cost_history,
)
from gui.workspaces.regression.descent.learning_rate import draw_rate_slider, format_rate

_MAX_STEPS_PER_RUN = 300
_MAX_INTERVAL_MS, _MIN_INTERVAL_MS = 220, 25
_RUN_GESTURE = "descent-run"


class DescentPanel(PlotPanel):
    name = "descent"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("descent.title"))
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance_run)
        self._last_run_state: Regression | None = None
        self._run_step_count = 0
        self._slider_state: object = None
        self._rate_error: Message | None = None

        method_buttons = ButtonRow()
        self._method_buttons = {
            method: method_buttons.add_button(
                tr(f"descent.{method}"),
                partial(self._set_options, method=method),
                tr(f"descent.{method}-tip"),
                checkable=True,
            )
            for method in ("batch", "stochastic")
        }
        self._standardise_button = method_buttons.add_button(
            tr("descent.standardise"), self._toggle_standardised, tr("descent.standardise-tip"), checkable=True
        )
        playback_buttons = ButtonRow()
        self._restart_button = playback_buttons.add_button(
            tr("descent.restart"), lambda: self._set_step_count(0), tr("descent.restart-tip")
        )
        self._back_button = playback_buttons.add_button(
            tr("descent.back"), lambda: self._set_step_count(self._step_count - 1), tr("descent.back-tip")
        )
        self._step_button = playback_buttons.add_button(
            tr("descent.step"), lambda: self._set_step_count(self._step_count + 1), tr("descent.step-tip")
        )
        self._run_button = playback_buttons.add_button(tr("descent.run"), self._toggle_run, tr("descent.run-tip"))
        self._run_button.setProperty("role", "primary")
        # Fit both "Run" and "Pause", so that the adjacent buttons do not move.
        max_text_width = max(measure_text_width(tr(f"descent.{key}"), px(13), "text") for key in ("run", "pause"))
        self._run_button.setMinimumWidth(round(max_text_width) + px(18))
        for button in (self._back_button, self._step_button):
            button.setAutoRepeat(True)

        self.rate = QLineEdit()
        self.rate.setAccessibleName(tr("descent.rate"))
        self.rate.setToolTip(tr("descent.rate"))
        self.rate.setFixedWidth(px(72))
        self.rate.editingFinished.connect(self._commit_rate)
        self.slider = Canvas(self._render_slider)
        self.slider.setAccessibleName(tr("descent.rate"))
        self.slider.setFixedHeight(px(42))
        self.slider.released.connect(store.end_gesture)
        rate_row = QHBoxLayout()
        rate_row.addWidget(Label(MathBox("alpha"), 19, wraps=False))
        rate_row.addWidget(self.rate)
        rate_row.addWidget(self.slider, 1)

        self._button_layout = QBoxLayout(QBoxLayout.Direction.TopToBottom)
        self._button_layout.addWidget(method_buttons, 6)
        self._button_layout.addWidget(playback_buttons, 5)
        self.body.insertLayout(1, self._button_layout)
        self.body.insertLayout(2, rate_row)
        self._reset_button = create_button(tr("regression.reset-view"), self._reset_view, role="quiet")
        self.toolbar.addWidget(self._reset_button)

    @property
    def _step_count(self) -> int:
        """The number of steps computed, which stops increasing after an overflow."""
        path = get_descent_path(self.regression)
        return len(path.costs) - 1 if path else 0

    def draw(self) -> None:
        super().draw()
        self._reset_button.setVisible(any(map(self.get_saved_ranges, (LINEAR_RANGE_KEY, LOG_RANGE_KEY))))
        settings, descent, path = (
            self.regression.descent,
            get_descent(self.regression),
            get_descent_path(self.regression),
        )
        slider_state = (
            (descent.rate, descent.stability_limit, descent.max_rate, descent.stochastic, descent.is_divergent)
            if descent
            else None
        )
        if slider_state != self._slider_state:
            self._slider_state = slider_state
            self.slider.request_repaint()
        for method, button in self._method_buttons.items():
            button.setChecked(method == settings.method)
        self._standardise_button.setChecked(settings.standardised)
        can_step = bool(
            descent
            and descent.stability_limit
            and path
            and not path.has_diverged
            and settings.steps < MAX_DESCENT_STEPS
        )
        self._step_button.setEnabled(can_step)
        self._run_button.setEnabled(can_step or self._last_run_state is not None)
        for button in (self._restart_button, self._back_button):
            button.setEnabled(settings.steps > 0)
        text = settings.learning_rate or (format_rate(descent.rate) if descent else "")
        if text != self.rate.text() and not (self.rate.hasFocus() and self.rate.isModified()):
            self._rate_error = None
            self.rate.setText(text)
            self.rate.setCursorPosition(0)

    def compose(self, context: RenderContext) -> None:
        descent, path, settings = (
            get_descent(self.regression),
            get_descent_path(self.regression),
            self.regression.descent,
        )
        if descent and path:
            diagnosis = (
                Paragraph(self._rate_error, "fault")
                if self._rate_error
                else build_diagnosis(descent, path, settings.standardised)
            )
            context.min_plot_height = px(60)
            with context.use_side_panel(240, 110):
                context.add_caption(diagnosis, 13)
                context.add_caption(build_readout(descent, path, settings.standardised), 15)
            min_cost = self.fit.residual_norm**2 / 2 if self.is_fit_visible else None
            draw_cost_history(self, context, descent, path, min_cost, get_highlighted_samples(self.store))

    def edit_regression(self, regression: Regression) -> None:
        self.store.edit(self.name if self.slider.dragged_handle else None, regression=regression)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide = self.width() > px(470)
        self._button_layout.setDirection(
            QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom
        )
        self.body.activate()  # A hidden panel would ignore the layout request.

    def hideEvent(self, event: QHideEvent) -> None:
        self._stop_run()

    def _reset_view(self) -> None:
        for range_key in (LINEAR_RANGE_KEY, LOG_RANGE_KEY):
            self.save_ranges(range_key, None)

    def _render_slider(self, context: RenderContext) -> None:
        if descent := get_descent(self.regression):
            draw_rate_slider(self, context, descent)

    def _set_options(self, **changes: Any) -> None:
        """Apply `changes` and restart from step 0. Changing `standardised` also resets the rate."""
        previous = self.regression.descent
        if (changed := replace(previous, **changes)) != previous:
            rate = previous.learning_rate if changed.standardised == previous.standardised else None
            self.edit_regression(replace(self.regression, descent=replace(changed, learning_rate=rate, steps=0)))
        self.draw()

    def _toggle_standardised(self) -> None:
        self._set_options(standardised=not self.regression.descent.standardised)

    def _commit_rate(self) -> None:
        if not self.rate.isModified():
            return
        text = self.rate.text().strip()
        try:
            self._rate_error = None if not text or 1e-300 < parse_number(text) < 1e300 else Message("descent.bad-rate")
        except NablabError as error:
            self._rate_error = error.message
        if not self._rate_error:
            self.rate.setModified(False)
            self.edit_regression(update_descent(self.regression, learning_rate=text or None))
            self.draw()
        self.rate.setAccessibleDescription(localize(self._rate_error or ""))
        self.canvas.request_repaint()

    def _set_step_count(self, step_count: int) -> None:
        self._stop_run()
        self.edit_regression(update_descent(self.regression, steps=max(0, min(step_count, MAX_DESCENT_STEPS))))

    def _toggle_run(self) -> None:
        if self._last_run_state is not None:
            self._stop_run()
            return
        self._last_run_state, self._run_step_count = self.regression, 0
        self._run_button.setText(tr("descent.pause"))
        self._advance_run()

    def _advance_run(self) -> None:
        """Take a step and schedule the next one sooner. A run is one undo step, and any other edit ends it."""
        current, previous = self.regression, self._last_run_state
        if previous is None or (current.descent, current.theta, current.table) != (
            previous.descent,
            previous.theta,
            previous.table,
        ):
            self._stop_run()
            return
        self._last_run_state = update_descent(current, steps=min(current.descent.steps + 1, MAX_DESCENT_STEPS))
        self.store.edit(_RUN_GESTURE, regression=self._last_run_state)
        self._run_step_count += 1
        if self._run_step_count < _MAX_STEPS_PER_RUN and _should_continue(self._last_run_state, self._run_step_count):
            self._timer.start(max(_MIN_INTERVAL_MS, round(_MAX_INTERVAL_MS * 0.93**self._run_step_count)))
        else:
            self._stop_run()

    def _stop_run(self) -> None:
        if self._last_run_state is not None:
            self._last_run_state = None
            self._timer.stop()
            self._run_button.setText(tr("descent.run"))
            if self.store.history.gesture == _RUN_GESTURE:
                self.store.end_gesture()


def _should_continue(regression: Regression, step_count: int) -> bool:
    """Return False after convergence, or once J has grown 1000-fold in the last `step_count` steps."""
    descent, path = get_descent(regression), get_descent_path(regression)
    if not descent or not path or path.has_diverged or regression.descent.steps == MAX_DESCENT_STEPS:
        return False
    has_diverged = (
        descent.classify_convergence(path) == "diverges" and path.costs[-1] / 1000 > path.costs[-1 - step_count]
    )
    return not has_diverged and descent.classify_convergence(path) != "arrived"
