"""The pyqtgraph view that shows a plot, and its mouse and keyboard input."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

import numpy as np
from pyqtgraph import ViewBox
from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QGraphicsItem, QGraphicsScene, QStyleOptionGraphicsItem, QToolTip, QWidget

from gui.core import theme
from gui.core.theme import px
from gui.plotting.chart import Chart, Ranges, are_limits_valid
from gui.plotting.clipping import get_centre
from gui.plotting.context import Handle, Navigation, RenderContext
from gui.plotting.painter import MAX_COORDINATE
from gui.widgets.arrow_keys import ARROW_DIRECTIONS
from gui.widgets.escaping import escape_tooltip
from gui.widgets.typesetting.layout import draw_outline

if TYPE_CHECKING:  # pyqtgraph has no type information, so its Qt base classes stand in.
    from PySide6.QtWidgets import QGraphicsObject as GraphicsObject
    from PySide6.QtWidgets import QGraphicsView as GraphicsView
else:
    from pyqtgraph import GraphicsObject, GraphicsView

HIT_RADIUS = 13
_ZOOM_STEP, _PAN_STEP = 1.2, 30
_ZOOM_KEYS = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}
_TAB_REASONS = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)


class _PlotItem(GraphicsObject):
    """Paints a whole plot in widget coordinates: one item for each shape would be many times slower."""

    def __init__(self, paint: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._paint_plot = paint

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, MAX_COORDINATE, MAX_COORDINATE)

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        self._paint_plot(painter)


class Canvas(GraphicsView):
    """Calls `compose` for each frame. Tab visits the plot, and then each handle."""

    hovered = Signal(object)
    selected = Signal(object)
    released = Signal()
    resized = Signal()

    def __init__(self, compose: Callable[[RenderContext], None]) -> None:
        super().__init__()
        self._compose = compose
        self.context: RenderContext | None = None  # of the last frame
        self.highlighted_tags: Collection[object] = ()
        self.dragged_handle: Handle | None = None
        self.focused_handle_name: str | None = None
        self.is_dragging = self._has_tab_focus = False
        self._press_position: complex | None = None
        self._drag: Callable[[complex], None] | None = None
        self._hovered_handle: Handle | None = None
        self._hovered_tag: object = None
        self._attached_chart: Chart | None = None
        self._view_box_state: object = None

        self.view_box = ViewBox(enableMenu=False, enableMouse=False)
        self.view_box.disableAutoRange()
        self.view_box.setFlag(QGraphicsItem.GraphicsItemFlag.ItemClipsChildrenToShape, False)  # for axes and captions
        self.view_box.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)
        self._item = _PlotItem(self._paint_plot)
        self._item.setParentItem(self.view_box)
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.scene().addItem(self.view_box)
        self.setInteractive(False)
        self.setAcceptDrops(False)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.setOptimizationFlag(self.OptimizationFlag.DontSavePainterState)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setBackgroundBrush(Qt.BrushStyle.NoBrush)
        self.viewport().setAcceptDrops(False)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def request_repaint(self) -> None:
        self.viewport().update()

    def get_unit(self) -> float:
        """Return pixels per unit of length. A large plot is viewed from further away, so its unit is larger."""
        size_ratio = min(self.width() / px(560), self.height() / px(400))
        return theme.current.scale * min(1.5, max(1.0, round(4 * size_ratio) / 4))

    def get_handles(self) -> dict[str, Handle]:
        return {handle.name: handle for handle in self.context.handles} if self.context else {}

    def get_accessible_text(self) -> str:
        boxes = [*self.context.described_boxes, *(box for box, _ in self.context.labels)] if self.context else []
        return " ".join(box.get_accessible_text() for box in boxes)

    def attach_chart(self, context: RenderContext, chart: Chart, on_navigate: Callable[[Ranges | None], None]) -> None:
        """Make `chart` the plot area. `on_navigate` receives the ranges after a pan or zoom, and None for a reset."""

        def navigate(change_view: Callable[[], None]) -> None:
            if not are_limits_valid(chart.limits):
                return
            self.view_box.setRange(xRange=chart.x_range, yRange=chart.y_range, padding=0)
            self._view_box_state = None
            change_view()
            (left, right), (bottom, top) = self.view_box.viewRange()
            if are_limits_valid(ranges := ((float(left), float(right)), (float(bottom), float(top)))):
                on_navigate(ranges)

        def pan(offset: complex) -> None:
            navigate(lambda: self.view_box.translateBy(chart.to_data_offset(-offset).tolist()))

        def zoom(factor: float, centre: complex) -> None:
            navigate(lambda: self.view_box.scaleBy((1 / factor, 1 / factor), chart.to_data(centre).tolist()))

        context.available_rect, self._attached_chart = chart.rect, chart
        context.navigation = Navigation(pan, zoom, lambda: on_navigate(None))

    def find_handle(self, position: complex) -> Handle | None:
        nearest = min(self.get_handles().values(), key=lambda handle: abs(handle.position - position), default=None)
        return nearest if nearest and abs(nearest.position - position) <= HIT_RADIUS * self.get_unit() else None

    def find_tag(self, position: complex) -> object:
        return self.context.find_tag(position, px(HIT_RADIUS)) if self.context else None

    def draw_background(self, context: RenderContext) -> None:
        context.painter.fillRect(self.rect(), theme.get_colour("card"))

    def sizeHint(self) -> QSize:
        return QSize(px(200), px(120))

    def minimumSizeHint(self) -> QSize:
        return QSize(px(120), px(70))

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._hovered_handle and self._hovered_handle.tooltip:
            QToolTip.showText(event.globalPos(), escape_tooltip(self._hovered_handle.tooltip), self)
            return True
        with np.errstate(all="ignore"):  # Shapes that overflow are skipped, so numpy need not warn.
            is_handled = super().viewportEvent(event)
        if event.type() == QEvent.Type.Resize:
            self.resized.emit()
        return is_handled

    def paintEvent(self, event: QPaintEvent) -> None:
        self._attached_chart = None
        super().paintEvent(event)
        self._update_view_box()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not self.context:
            return
        self._press_position, self.is_dragging, self._has_tab_focus = get_event_position(event), False, False
        self.dragged_handle = handle = self.find_handle(self._press_position)
        self.focused_handle_name = handle.name if handle else None
        target = handle or self.context.navigation
        self._drag = target.drag if target else None
        if handle and handle.tag:
            self.selected.emit(handle.tag)
        self.request_repaint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press_position is None:
            self._update_hover(get_event_position(event))
            return
        offset, handle = get_event_position(event) - self._press_position, self.dragged_handle
        # A tagged handle can also be clicked, which must not move it.
        threshold = 1 if handle and not handle.tag else QApplication.startDragDistance() / 2
        if not self.is_dragging and abs(offset) >= threshold:
            self.is_dragging = True
            self.viewport().setCursor(Qt.CursorShape.ClosedHandCursor)
        if self.is_dragging and self._drag:
            self._drag(offset)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self._press_position is None or not self.context:
            return
        if not self.is_dragging and not self.dragged_handle:
            if (tag := self.find_tag(self._press_position)) is None and self.context.on_click:
                self.context.on_click(self._press_position)
            else:
                self.selected.emit(tag)
        self.dragged_handle = self._press_position = self._drag = None
        self.is_dragging = False
        self.released.emit()
        self._update_hover(get_event_position(event))
        self.request_repaint()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        handle = self.find_handle(get_event_position(event))
        if handle and handle.activate:
            handle.activate()
        elif handle or self.find_tag(get_event_position(event)) or event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        elif self.context and self.context.navigation:
            self.context.navigation.reset()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.context and self.context.navigation and self._press_position is None:
            notch_count = min(max(event.angleDelta().y() / 120, -20), 20)
            self.context.navigation.zoom(_ZOOM_STEP**notch_count, get_event_position(event))
        else:
            event.ignore()

    @np.errstate(all="ignore")
    def leaveEvent(self, event: QEvent) -> None:
        self._update_hover(complex("inf"))

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in _TAB_REASONS:
            index = -1 if event.reason() == Qt.FocusReason.BacktabFocusReason else 0
            self._has_tab_focus, self.focused_handle_name = True, self._get_tab_stops()[index]
        self.request_repaint()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.request_repaint()

    def focusNextPrevChild(self, forward: bool) -> bool:
        stops, name = self._get_tab_stops(), self.focused_handle_name
        index = (stops.index(name) if name in stops else 0) + (1 if forward else -1)
        if not self.hasFocus() or not 0 <= index < len(stops):
            return super().focusNextPrevChild(forward)
        self._has_tab_focus, self.focused_handle_name = True, stops[index]
        self.request_repaint()
        return True

    @np.errstate(all="ignore")
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (context := self.context):
            event.ignore()
            return
        key, modifiers, navigation = Qt.Key(event.key()), event.modifiers(), context.navigation
        handle, direction = (
            self.get_handles().get(self.focused_handle_name or ""),
            complex(*ARROW_DIRECTIONS.get(key, (0, 0))),
        )
        nudge = handle.nudge if handle else context.on_arrow_key
        if direction and nudge and not modifiers & Qt.KeyboardModifier.AltModifier:
            nudge(direction * (10 if modifiers & Qt.KeyboardModifier.ShiftModifier else 1))
        elif handle and handle.activate and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            handle.activate()
        elif navigation and direction:
            # Alt with an arrow moves the view, as a scroll bar does. An arrow alone moves the plot, as a drag does.
            navigation.drag(direction * px(-_PAN_STEP if modifiers & Qt.KeyboardModifier.AltModifier else 20))
        elif navigation and key in _ZOOM_KEYS:
            navigation.zoom(_ZOOM_STEP ** _ZOOM_KEYS[key], get_centre(context.available_rect))
        elif navigation and key in (Qt.Key.Key_Home, Qt.Key.Key_0):
            navigation.reset()
        else:
            event.ignore()

    def _paint_plot(self, painter: QPainter) -> None:
        handle = self.dragged_handle or self._hovered_handle
        active_handles = handle.name if handle else None, self.focused_handle_name if self.hasFocus() else None
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        context = RenderContext(painter, QRectF(self.rect()), self.get_unit(), active_handles, self.highlighted_tags)
        self.draw_background(context)
        self._compose(context)
        context.draw_overlays()
        self.context = context
        if self.hasFocus() and self._has_tab_focus and self.focused_handle_name not in self.get_handles():
            draw_outline(painter, QRectF(self.rect()).adjusted(1, 1, -1, -1), "fit")
        if QAccessible.isActive() and (text := self.get_accessible_text()):
            self.setAccessibleDescription(text)

    def _update_view_box(self) -> None:
        """Give the `ViewBox` the chart's rectangle and ranges. Qt forbids moving items while they are painted."""
        chart = self._attached_chart
        state = (chart.rect, chart.x_range, chart.y_range) if chart else (QRectF(self.rect()), (0, 1), (0, 1))
        if state != self._view_box_state:
            rect, x_range, y_range = self._view_box_state = state
            self.view_box.setGeometry(rect)
            self._item.setPos(-rect.topLeft())
            if are_limits_valid((x_range, y_range)):
                self.view_box.setRange(xRange=x_range, yRange=y_range, padding=0)

    def _get_tab_stops(self) -> list[str | None]:
        """Return the handles' names, after None for the plot itself if it can be navigated."""
        names: list[str | None] = list(self.get_handles())
        return names if names and self.context and not self.context.navigation else [None, *names]

    def _update_hover(self, position: complex) -> None:
        handle, previous = self.find_handle(position), self._hovered_handle
        tag = (handle and handle.tag) or self.find_tag(position)
        shape = Qt.CursorShape.PointingHandCursor if tag else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor if handle else shape)
        self._hovered_handle = handle
        if (handle.name if handle else "") != (previous.name if previous else ""):
            self.request_repaint()
        if tag != self._hovered_tag:
            self._hovered_tag = tag
            self.hovered.emit(tag)


def get_event_position(event: QMouseEvent | QWheelEvent) -> complex:
    return complex(event.position().x(), event.position().y())
