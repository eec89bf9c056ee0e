"""A scatter plot whose points can be hovered, selected and dragged. It only reports what the user did."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QRegion

from gui.core import theme
from gui.core.theme import px
from gui.plotting.canvas import Canvas, get_event_position
from gui.plotting.chart import Chart, Ranges, layout_chart
from gui.plotting.context import Handle, RenderContext
from gui.plotting.figure import ScatterFigure, draw_figure, get_dirty_region, get_handle_positions
from gui.plotting.sprites import render_image
from gui.widgets.typesetting.layout import Box

_HIT_RADIUS = 11


class ScatterPlot(Canvas):
    """A tag is ("sample", row), ("handle", index) or ("line", 0), which is the dashed curve."""

    dragged = Signal(object, float, float)
    nudged = Signal(int, int, bool)  # right, up, and whether the step is large
    stepped = Signal(int)  # 1 selects the next point or handle, and −1 the previous one
    added = Signal(float, float)
    removed = Signal(object)  # a tag, or None for the selection
    navigated = Signal(object)  # ranges, or None for a reset

    def __init__(self, *, draggable: bool = False) -> None:
        super().__init__(self._compose_figure)
        self.is_draggable = draggable
        self.figure = ScatterFigure()
        self.ranges: Ranges = ((0, 1), (0, 1))
        self.axis_names: tuple[Box, ...] = ()
        self.get_cloud_row: Callable[[int], int] = int
        self._chart: tuple[object, Chart] | None = None
        self._background: tuple[object, QImage] | None = None
        self._dirty_region = QRegion()

    @property
    def chart(self) -> Chart:
        key = self.size(), self.ranges
        if not self._chart or self._chart[0] != key:
            left = self._chart[1].rect.left() if self._chart else 0
            bounds, unit = QRectF(self.rect()), self.get_unit()
            self._chart = key, layout_chart(bounds, unit, self.ranges, min_tick_spacing=46, previous_left=left)
        return self._chart[1]

    def show_figure(self, figure: ScatterFigure) -> None:
        """Repaint only the regions of the old and the new figure, unless the background has changed."""
        self.figure, old_region, self._dirty_region = figure, self._dirty_region, get_dirty_region(figure, self.chart)
        is_cached = self._background and self._background[0] == self._get_background_key()
        self.viewport().update(old_region | self._dirty_region if is_cached else QRegion(self.rect()))

    def map_from_data(self, x: float, y: float) -> QPointF:
        position = complex(self.chart((float(x), float(y))))
        return QPointF(position.real, position.imag)

    def get_unit(self) -> float:
        return theme.current.scale

    def find_handle(self, position: complex) -> Handle | None:
        tag, target = self._find_nearest(position)
        return self._create_handle(tag, target) if tag and self.is_draggable else None

    def find_tag(self, position: complex) -> object:
        return self._find_nearest(position)[0]

    def draw_background(self, context: RenderContext) -> None:
        """The axes and the cloud come from a cached image on the screen, and are vectors in a file."""
        if not (pixel_ratio := context.pixel_ratio):
            self._paint_background(context.painter)
            return
        key = self._get_background_key()
        if not self._background or self._background[0] != key or self._background[1].devicePixelRatio() != pixel_ratio:
            image = render_image(self.width(), self.height(), pixel_ratio, self._paint_background, opaque=True)
            self._background = key, image
        context.painter.drawImage(0, 0, self._background[1])

    def sizeHint(self) -> QSize:
        return QSize(px(120), px(80))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_removal = event.button() == Qt.MouseButton.RightButton and event.buttons() == event.button()
        if is_removal and (tag := self.find_tag(get_event_position(event))):
            self.removed.emit(tag)
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in (Qt.Key.Key_N, Qt.Key.Key_P):
            self.focused_handle_name = None
            self.request_repaint()
            self.stepped.emit(1 if key == Qt.Key.Key_N else -1)
        elif key in (Qt.Key.Key_Insert, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.added.emit(*self.chart.limits.mean(axis=1).tolist())
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.removed.emit(None)
        else:
            if key == Qt.Key.Key_Escape:
                self.selected.emit(None)
            super().keyPressEvent(event)

    def _compose_figure(self, context: RenderContext) -> None:
        self.attach_chart(context, self.chart, self.navigated.emit)
        context.on_click, context.on_arrow_key = self._add_point, self._nudge_selection
        with context.clip_painter():
            draw_figure(context, self.figure, self.chart)
        for index, position in enumerate(get_handle_positions(self.figure, self.chart)):
            context.add_handle(self._create_handle(("handle", index), position), "mine")

    def _get_background_key(self) -> object:
        return self.chart, self.size(), self.figure.cloud, self.axis_names

    def _paint_background(self, painter: QPainter) -> None:
        painter.fillRect(self.rect().adjusted(0, 0, 1, 1), theme.get_colour("card"))
        context = RenderContext(painter, self.chart.rect, self.get_unit())
        self.chart.draw_axes(context, *self.axis_names, name_size=16)
        if self.figure.cloud:
            with context.clip_painter():
                self.figure.cloud.draw(painter)

    def _add_point(self, position: complex) -> None:
        if self.chart.rect.contains(position.real, position.imag):
            self.added.emit(*self.chart.to_data(position).tolist())

    def _nudge_selection(self, direction: complex) -> None:
        self.nudged.emit(int(np.sign(direction.real)), -int(np.sign(direction.imag)), abs(direction) > 1)

    def _create_handle(self, tag: tuple[str, int], position: complex) -> Handle:
        chart = self.chart

        def drag(offset: complex) -> None:
            self.dragged.emit(tag, *chart.to_data(position + offset).tolist())

        def nudge(direction: complex) -> None:
            self.selected.emit(tag)
            self._nudge_selection(direction)

        return Handle(f"handle{tag[1]}" if tag[0] == "handle" else "", position, "", drag, nudge, tag=tag)

    def _find_nearest(self, position: complex) -> tuple[tuple[str, int] | None, complex]:
        """Return the tag and position of the nearest target within the hit radius, or None and `position`."""
        figure, chart, radius = self.figure, self.chart, px(_HIT_RADIUS)
        if not chart.rect.contains(position.real, position.imag):
            return None, position
        candidates: list[tuple[float, tuple[str, int] | None, complex]] = [(radius, None, position)]
        for index, target in enumerate(get_handle_positions(figure, chart)):
            candidates.append((abs(target - position) - px(3), ("handle", index), target))
        if len(figure.rows):
            x, y = chart.to_pixels(figure.x, figure.y)
            index = int(abs(x + 1j * y - position).argmin())
            target = complex(x[index], y[index])
            candidates.append((abs(target - position) - px(2), ("sample", int(figure.rows[index])), target))
        if figure.cloud and (nearest := figure.cloud.find_nearest(position, radius)):
            candidates.append((nearest[0], ("sample", self.get_cloud_row(nearest[1])), position))
        for curve in figure.curves if figure.handles else ():
            target = complex(position.real, np.interp(position.real, *chart.to_pixels(curve.x, curve.y)))
            if curve.dashed and abs(target - position) < radius / 2:
                candidates.append((radius - 1, ("line", 0), target))
        return min(candidates, key=lambda candidate: candidate[0])[1:]
