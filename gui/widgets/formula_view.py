"""Shows a box at the largest font size that fits. Its tagged parts can be hovered, activated and highlighted."""

import math
from collections.abc import Collection

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from gui.core.mouse import is_dragging
from gui.core.theme import px
from gui.widgets.arrow_keys import ARROW_DIRECTIONS
from gui.widgets.typesetting.boxes import CENTRE, Row
from gui.widgets.typesetting.layout import Box, LayoutNode, WidthCache, draw_outline

_FONT_SIZE_RATIO = 1.08
_DIMMED_OPACITY = 0.35


class FormulaView(QAbstractScrollArea):
    """The font size is in [`min_font_size`, `max_font_size`]. Content that does not fit at the minimum scrolls.

    The arrow keys move the hover, and Enter or Space emits `activated`.
    """

    hovered = Signal(object)
    activated = Signal(object)

    def __init__(
        self, max_font_size: float = 26, min_font_size: float = 13, align: tuple[float, float] = (CENTRE, CENTRE)
    ) -> None:
        super().__init__()
        self.box: Box = Row(())
        self.highlighted_tags: Collection[object] = ()
        self.outlined_tags: Collection[object] = ()
        self.is_dimmed = False
        self._is_expired = False
        step_count = math.ceil(math.log(max_font_size / min_font_size, _FONT_SIZE_RATIO))
        self._font_sizes = sorted(
            {px(max(min_font_size, max_font_size / _FONT_SIZE_RATIO**step)) for step in range(step_count + 1)}
        )
        self._font_size_index = len(self._font_sizes) - 1
        self._align = align
        self._width_cache = WidthCache()
        self._layout_node = LayoutNode(0, 0, 0)
        self._hovered_tag: object = None
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setMouseTracking(True)

    def show_box(self, box: Box) -> None:
        self._is_expired = False
        self.set_dimmed(False)
        if box != self.box:
            self.box = box
            self.setAccessibleDescription(box.get_accessible_text())
            self._update_layout()

    def set_highlights(self, highlighted_tags: Collection[object] = (), outlined_tags: Collection[object] = ()) -> None:
        """Fill the parts with a tag in `highlighted_tags`, and outline those with a tag in `outlined_tags`."""
        if (highlighted_tags, outlined_tags) != (self.highlighted_tags, self.outlined_tags):
            self.highlighted_tags, self.outlined_tags = highlighted_tags, outlined_tags
            self.viewport().update()

    def set_dimmed(self, dimmed: bool) -> None:
        """Dim the last valid box while the input is invalid. An expired box is cleared instead."""
        if dimmed and self._is_expired:
            self.show_box(Row(()))
        if dimmed != self.is_dimmed:
            self.is_dimmed = dimmed
            self.viewport().update()

    def expire_content(self) -> None:
        """Mark the current box as belonging to another lecture or scene, so that it is never shown dimmed."""
        self._is_expired = True
        self.set_dimmed(self.is_dimmed)

    def get_tagged_rects(self) -> list[tuple[object, QRectF]]:
        """Return the tag and viewport rectangle of each tagged part."""
        return list(self._layout_node.iterate_tagged_rects(*self._get_origin()))

    def scroll_to_tag(self, tag: object) -> None:
        """Scroll until the part with `tag` is visible."""
        for rect in (rect for part_tag, rect in self.get_tagged_rects() if part_tag == tag):
            viewport = self.viewport().rect()
            for bar, start_offset, end_offset in (
                (self.horizontalScrollBar(), rect.left(), rect.right() - viewport.width()),
                (self.verticalScrollBar(), rect.top(), rect.bottom() - viewport.height()),
            ):
                bar.setValue(bar.value() + round(min(start_offset, max(end_offset, 0))))

    def sizeHint(self) -> QSize:
        return QSize(px(200), px(24))

    def minimumSizeHint(self) -> QSize:
        return QSize(px(60), px(24))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(_DIMMED_OPACITY if self.is_dimmed else 1)
            overhang = self._font_sizes[self._font_size_index]  # Glyphs may extend beyond their box.
            self._layout_node.draw(
                painter, *self._get_origin(), self.highlighted_tags, (-overhang, self.viewport().height() + overhang)
            )
            if self.outlined_tags or self.hasFocus():
                for tag, rect in self.get_tagged_rects():
                    if self.hasFocus() and tag == self._hovered_tag:
                        draw_outline(painter, rect, "fit")
                    elif tag in self.outlined_tags:
                        draw_outline(painter, rect)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_layout()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_hovered_tag(self._find_tag_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (tag := self._find_tag_at(event.position())) is not None:
            self.activated.emit(tag)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._set_hovered_tag(None)
        return super().viewportEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            tags = [tag for tag, _ in self.get_tagged_rects()]
            self._set_hovered_tag(next((tag for tag in tags if tag in self.outlined_tags), tags[0] if tags else None))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._set_hovered_tag(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, rects = Qt.Key(event.key()), dict(self.get_tagged_rects())
        if self._hovered_tag not in rects:
            super().keyPressEvent(event)
        elif key in ARROW_DIRECTIONS:
            self._set_hovered_tag(_find_neighbour(rects, self._hovered_tag, ARROW_DIRECTIONS[key]))
            self.scroll_to_tag(self._hovered_tag)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.activated.emit(self._hovered_tag)
        else:
            super().keyPressEvent(event)

    def _set_hovered_tag(self, tag: object) -> None:
        if tag != self._hovered_tag:
            self._hovered_tag = tag
            self.viewport().update()
            self.hovered.emit(tag)

    def _find_tag_at(self, point: QPointF) -> object:
        return next(
            (tag for tag, rect in reversed(self.get_tagged_rects()) if rect.adjusted(-1, -1, 1, 1).contains(point)),
            None,
        )

    def _get_origin(self) -> tuple[float, float]:
        viewport, node = self.viewport(), self._layout_node
        left = max(0, viewport.width() - node.width) * self._align[0] - self.horizontalScrollBar().value()
        top = max(0, viewport.height() - node.height) * self._align[1] - self.verticalScrollBar().value()
        return round(left), round(top + node.ascent)

    def _update_layout(self) -> None:
        """During a drag the font size only shrinks and numbers only widen, so that the layout does not jitter."""
        is_drag_active = is_dragging()
        if not is_drag_active:
            self._width_cache = WidthCache()
        available_size, bar_width = self.maximumViewportSize(), self.verticalScrollBar().sizeHint().width()

        def try_layout(size_index: int) -> tuple[LayoutNode, bool]:
            previous_count, self._width_cache.count = self._width_cache.count, 0
            node = self.box.compute_layout(
                self._font_sizes[size_index], available_size.width() - bar_width, self._width_cache
            )
            if previous_count not in (
                0,
                self._width_cache.count,
            ):  # A matrix was resized, so the cached widths are stale.
                self._width_cache = WidthCache()
                return try_layout(size_index)
            return node, node.width <= available_size.width() and node.height <= available_size.height()

        self._layout_node, fits = try_layout(self._font_size_index)
        while (
            fits
            and not is_drag_active
            and self._font_size_index + 1 < len(self._font_sizes)
            and (larger := try_layout(self._font_size_index + 1))[1]
        ):
            self._font_size_index, self._layout_node = self._font_size_index + 1, larger[0]
        while not fits and self._font_size_index:
            self._font_size_index -= 1
            self._layout_node, fits = try_layout(self._font_size_index)

        viewport_size = available_size if fits else self.viewport().size()
        for scroll_bar, content_length, visible_length in (
            (self.horizontalScrollBar(), self._layout_node.width, viewport_size.width()),
            (self.verticalScrollBar(), self._layout_node.height, viewport_size.height()),
        ):
            scroll_bar.setRange(0, max(0, math.ceil(content_length - visible_length)))
            scroll_bar.setPageStep(visible_length)
            scroll_bar.setSingleStep(px(20))
        self.viewport().update()


def _find_neighbour(rects: dict[object, QRectF], start: object, direction: tuple[int, int]) -> object:
    """Return the nearest tag from `start` in `direction`, preferring an aligned one, or `start` if there is none."""

    def get_distance(tag: object) -> float:
        offset = rects[tag].center() - rects[start].center()
        parallel = offset.x() * direction[0] + offset.y() * direction[1]
        perpendicular = abs(offset.x() * direction[1] - offset.y() * direction[0])
        return parallel + 3 * perpendicular if parallel > 1 else math.inf

    nearest = min(rects, key=get_distance)
    return nearest if get_distance(nearest) < math.inf else start
