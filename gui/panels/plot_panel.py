"""The base class of the geometric panels in the Least squares workspace."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import ClassVar, cast

import numpy as np
from PySide6.QtCore import QEasingCurve, Qt, QVariantAnimation

from engine.analysis.regression_dragging import drag_theta, set_theta_to_fit
from engine.analysis.regression_results import get_current_theta, get_fit, get_initial_theta
from engine.document.edits.regression import set_camera, set_ranges
from engine.document.regression import Camera, Regression
from engine.fitting.fit import Fit, Vector
from engine.fitting.float_conversion import FloatArray
from engine.messages import Message
from engine.numerals import Number
from gui.core.store import Store
from gui.core.theme import localize
from gui.panels.base import Panel
from gui.panels.samples import get_highlighted_samples
from gui.plotting.camera import Orbit
from gui.plotting.canvas import Canvas
from gui.plotting.chart import Chart, Limits, Range, Ranges, are_limits_valid, layout_chart
from gui.plotting.context import RenderContext
from gui.plotting.ticks import Ticks, compute_ticks
from gui.widgets.numbers import format_compact, format_compact_group, round_to_resolution
from gui.widgets.typesetting.boxes import CENTRE, MathBox, NumberBox, Paragraph, Row
from gui.widgets.typesetting.layout import Box

SNAP_DISTANCE = 7  # pixels; a drag within this distance of the optimum snaps to it
_ANIMATION_DURATION_MS = 350
_MAX_VECTOR_LENGTH = 4


class PlotPanel(Panel):
    """A panel whose canvas shows what `compose` draws, if the fit is within the drawable range.

    The key of each of its cameras and ranges starts with `name`, or is in `extra_view_keys`. It is not redrawn when
    another panel's camera or ranges change.
    """

    extra_view_keys: ClassVar[tuple[str, ...]] = ()

    def __init__(self, store: Store, title: Message) -> None:
        super().__init__(store, title)
        self.canvas = Canvas(self._compose_if_drawable)
        self.canvas.setAccessibleName(localize(title))
        self.canvas.hovered.connect(store.set_hover)
        self.canvas.selected.connect(store.set_selection)
        self.canvas.released.connect(store.end_gesture)
        self.body.addWidget(self.canvas, 1)
        self._frozen_values: dict[str, tuple[object, object]] = {}
        self._camera_animation = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_ANIMATION_DURATION_MS)
        self._camera_animation.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._camera_animation.valueChanged.connect(self._on_camera_animation_step)
        self._previous_bounds: dict[str, FloatArray] = {}
        self._bounds_animation = QVariantAnimation(self, startValue=1.0, endValue=0.0, duration=_ANIMATION_DURATION_MS)
        self._bounds_animation.setEasingCurve(QEasingCurve.Type.InOutCubic)
        # Queued, because the animation starts during a paint event.
        self._bounds_animation.valueChanged.connect(self.canvas.request_repaint, Qt.ConnectionType.QueuedConnection)
        self._bounds_animation.finished.connect(self._previous_bounds.clear)
        self._camera_transition: tuple[str, Orbit, Orbit, Orbit | None]

    def compose(self, context: RenderContext) -> None:
        raise NotImplementedError

    @property
    def fit(self) -> Fit:
        return get_fit(self.regression)

    @property
    def is_fit_visible(self) -> bool:
        return "fit" in self.regression.shown

    @property
    def theta(self) -> Vector:
        """The user's θ, even while it is hidden."""
        return get_current_theta(self.regression) or get_initial_theta(self.regression)

    @property
    def is_gesture_active(self) -> bool:
        """Whether an edit gesture, such as a drag, is in progress in any view."""
        return self.store.history.gesture is not None

    def get_inputs(self) -> object:
        regression, prefixes = self.regression, (self.name, *self.extra_view_keys)
        cameras = tuple(entry for entry in regression.cameras if entry[0].startswith(prefixes))
        ranges = tuple(entry for entry in regression.ranges if entry[0].startswith(prefixes))
        if (cameras, ranges) != (regression.cameras, regression.ranges):
            regression = replace(regression, cameras=cameras, ranges=ranges)
        return regression, get_highlighted_samples(self.store), self.is_gesture_active

    def draw(self) -> None:
        self.canvas.highlighted_tags = [("sample", row) for row in get_highlighted_samples(self.store)]
        if self.is_gesture_active:
            self._bounds_animation.stop()
        self.canvas.request_repaint()

    def get_frozen_value[T](self, name: str, compute: Callable[[], T], is_frozen: bool) -> T:
        """Return `compute()`, or its previous result for `name` while `is_frozen`, to keep axes fixed in a drag."""
        key = (self.regression.model, self.canvas.size())
        if not is_frozen or self._frozen_values.get(name, (None,))[0] != key:
            self._frozen_values[name] = key, compute()
        return cast(T, self._frozen_values[name][1])

    def get_animated_bounds(self, name: str, compute: Callable[[], FloatArray]) -> FloatArray:
        """Return `compute()`, frozen during a gesture and then animated to its new value."""
        value = self.get_frozen_value(name, compute, self.is_gesture_active)
        if self.is_gesture_active:
            self._previous_bounds[name] = value
        elif name in self._previous_bounds and not np.array_equal(self._previous_bounds[name], value):
            if self._bounds_animation.state() != QVariantAnimation.State.Running:
                self._bounds_animation.start()
            weight = float(self._bounds_animation.currentValue())
            return (
                weight * self._previous_bounds[name] + (1 - weight) * value
            )  # A difference would lose the smaller operand.
        else:
            self._previous_bounds.pop(name, None)
        return value

    def edit_regression(self, regression: Regression) -> None:
        self.store.edit(self.name if self.canvas.dragged_handle else None, regression=regression)

    def move_theta(self, start: Vector, changes: Mapping[int, tuple[float, float]]) -> None:
        """`changes` maps a parameter's index to its change and the rounding resolution."""
        theta: list[Number] = list(start)
        for index, (change, resolution) in changes.items():
            if change:
                theta[index] = round_to_resolution(float(start[index]) + change, resolution)
        self.edit_regression(drag_theta(self.regression, theta))

    def snap_to_optimum(self) -> None:
        if self.is_fit_visible:
            self.edit_regression(set_theta_to_fit(self.regression))

    def attach_orbit(
        self, context: RenderContext, camera_key: str, default: Orbit, min_elevation: float = -90
    ) -> Orbit:
        """Return the camera saved under `camera_key`, or else `default`, and let `context` navigate it."""
        camera = self.regression.get_camera(camera_key)
        orbit = Orbit(camera.azimuth, camera.elevation, camera.zoom) if camera else default
        context.navigation = orbit.create_navigation(
            lambda new_orbit: self.save_camera(camera_key, new_orbit), min_elevation
        )
        return orbit

    def create_chart(
        self,
        context: RenderContext,
        range_key: str,
        default_limits: Limits,
        *,
        equal_scales: bool = False,
        compute_y_ticks: Callable[[Range, float], Ticks] = compute_ticks,
    ) -> Chart:
        """Lay out a chart that shows the ranges saved under `range_key`, or else `default_limits`."""
        limits = self.get_saved_ranges(range_key) or default_limits
        chart = layout_chart(
            context.available_rect, context.unit, limits, equal_scales=equal_scales, compute_y_ticks=compute_y_ticks
        )
        self.canvas.attach_chart(context, chart, partial(self.save_ranges, range_key))
        return chart

    def get_saved_ranges(self, range_key: str) -> Ranges | None:
        ranges = self.regression.get_ranges(range_key)
        return ranges if ranges and are_limits_valid(ranges) else None

    def save_ranges(self, range_key: str, ranges: Ranges | None) -> None:
        self.store.update_view_state(regression=set_ranges(self.regression, range_key, ranges))

    def save_camera(self, camera_key: str, orbit: Orbit | None) -> None:
        camera = Camera(*map(float, orbit)) if orbit else None
        self.store.update_view_state(regression=set_camera(self.regression, camera_key, camera))

    def animate_camera(self, camera_key: str, start: Orbit, end: Orbit, final_orbit: Orbit | None) -> None:
        """Animate the camera from `start` to `end`, and then save `final_orbit`."""
        self._camera_animation.stop()
        self._camera_transition = camera_key, start, end, final_orbit
        self._camera_animation.start()

    def dispose(self) -> None:
        self._camera_animation.stop()
        super().dispose()

    def _on_camera_animation_step(self, progress: float) -> None:
        camera_key, start, end, final_orbit = self._camera_transition
        end = end._replace(azimuth=start.azimuth + (end.azimuth - start.azimuth + 180) % 360 - 180)
        interpolated = Orbit(*(a + progress * (b - a) for a, b in zip(start, end, strict=True)))
        self.save_camera(camera_key, interpolated if progress < 1 else final_orbit)

    def _compose_if_drawable(self, context: RenderContext) -> None:
        if self.fit.is_drawable:
            self.compose(context)
        else:
            context.show_message(create_note("pictures.too-large"))


def create_note(key: str, colour: str = "quiet", /, **values: object) -> Paragraph:
    return Paragraph(Message(key, **values), colour, CENTRE)


def create_value_equation(markup: str, value: Number | Box | None, colour: str) -> Row:
    """Return the box "`markup` = `value`"."""
    if value is None or isinstance(value, Fraction | float | int):
        value = NumberBox(format_compact(value), colour)
    return Row((MathBox(f"{markup} =", colour), value), 0.3)


def create_vector_box(values: Vector, colour: str) -> NumberBox:
    visible_values = values if len(values) <= _MAX_VECTOR_LENGTH else values[:2]
    texts = format_compact_group(visible_values) + ["…"] * (len(visible_values) < len(values))
    # Separate with semicolons if the numbers contain thousands separators.
    return NumberBox(f"({('; ' if any(',' in text for text in texts) else ', ').join(texts)})", colour)
