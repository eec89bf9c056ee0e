"""A virtualized list of boxes: only visible rows are built."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import accumulate

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from gui.core.mouse import is_dragging
from gui.core.theme import px
from gui.widgets.typesetting.boxes import Row
from gui.widgets.typesetting.layout import Box, LayoutNode, WidthCache, draw_outline

_MIN_FONT_SIZE = 16  # used only if it makes every row visible
_MIN_PREFERRED_FONT_SIZE, _MAX_FONT_SIZE = 18, 28
_FONT_SIZE_RATIO = 1.05
_WIDTH_EMS, _HEIGHT_EMS = 30, 16
_ESTIMATED_ROW_HEIGHT = 2.2  # ems, for a row that has not been laid out
_MIN_ROW_HEIGHT, _TYPICAL_ROW_HEIGHT = 2.0, 2.7  # ems per row; the minimum decides whether to try shrinking


class RowList(QAbstractScrollArea):
    """The font size grows with the widget, and shrinks to make all rows visible. Below a minimum, the rows scroll.

    Up and Down emit `move_requested`. Enter, F2 or a double click emits `activated`.
    """

    clicked = Signal(int)
    activated = Signal()
    move_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._build_row: Callable[[int], Box] = lambda _: Row(())
        self._heights: list[float] = []
        self._row_cache: dict[int, tuple[Box, LayoutNode, WidthCache]] = {}
        self._up_to_date_rows: set[int] = set()  # the rows built since `show_rows`
        self._visible_rows: list[tuple[int, float, LayoutNode]] = []
        self._tracked_row: int | None = None
        self._final_row_count = 0
        self._can_shrink, self._is_overflowing = True, False
        self._font_size_key: object = None
        self._em_and_width = (0, 0)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setAutoFillBackground(False)
        self.verticalScrollBar().setSingleStep(px(24))
        self.horizontalScrollBar().setSingleStep(px(24))
        self.verticalScrollBar().actionTriggered.connect(lambda: setattr(self, "_tracked_row", None))
        self._has_tab_focus = False
        self._is_updating_layout = False

    def show_rows(self, row_count: int, build_row: Callable[[int], Box], final_row_count: int) -> None:
        """Reserve space for `final_row_count` rows, so that the font size rarely changes as rows are revealed."""
        self._build_row, self._up_to_date_rows, self._final_row_count = build_row, set(), final_row_count
        estimated_height = _ESTIMATED_ROW_HEIGHT * self._em_and_width[0]
        self._heights = self._heights[:row_count] + [estimated_height] * (row_count - len(self._heights))
        self._update_layout()

    def track_row(self, row: int | None) -> None:
        """Keep `row` visible until the user scrolls."""
        self._tracked_row = row

    def disable_shrinking(self) -> None:
        """Keep the preferred font size. This is for printing, where the page grows instead."""
        self._can_shrink, self._font_size_key = False, None
        self._update_layout()

    def reset_layout(self) -> None:
        self._heights, self._font_size_key = [], None
        self.verticalScrollBar().setValue(0)

    def get_visible_boxes(self) -> dict[int, Box]:
        """Return the box of each visible row, by row index."""
        return {row: self._row_cache[row][0] for row, _, _ in self._visible_rows}

    def get_row_rect(self, row: int) -> QRectF:
        return next(QRectF(0, top, node.width, node.height) for index, top, node in self._visible_rows if index == row)

    def minimumSizeHint(self) -> QSize:
        return QSize(px(300), px(120))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for _, top, node in self._visible_rows:
                node.draw(painter, -self.horizontalScrollBar().value(), round(top + node.ascent))
            if self._has_tab_focus and self.hasFocus():
                draw_outline(painter, QRectF(self.viewport().rect()).adjusted(1, 1, -1, -1), "fit")

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._has_tab_focus = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_layout()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self._update_layout()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for row, top, node in self._visible_rows:
            if event.button() == Qt.MouseButton.LeftButton and top <= event.position().y() < top + node.height:
                self.clicked.emit(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.activated.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.move_requested.emit(1 if event.key() == Qt.Key.Key_Down else -1)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2):
            self.activated.emit()
        else:
            super().keyPressEvent(event)

    @property
    def _available_height(self) -> int:
        """Always excludes the horizontal scroll bar: else a wide row could show it, be pushed out of view, and loop."""
        return max(1, self.height() - self.horizontalScrollBar().sizeHint().height())

    def _update_layout(self) -> None:
        """Iterate, because laying out a row replaces its estimated height, which can change the scroll range."""
        if self._is_updating_layout or not self.isVisible():
            return
        self._is_updating_layout = True
        try:
            self._update_font_size()
            for _ in range(4):
                previous_state = list(self._heights), self.verticalScrollBar().value()
                self._layout_visible_rows()
                if previous_state == (self._heights, self.verticalScrollBar().value()):
                    break
        finally:
            self._is_updating_layout = False
        self._row_cache = {row: self._row_cache[row] for row, _, _ in self._visible_rows}
        self._up_to_date_rows &= self._row_cache.keys()
        self.viewport().update()

    def _update_font_size(self) -> None:
        """For the same row count and widget size the font only shrinks, so that it does not oscillate with content."""
        size = self.size()
        if self._font_size_key == (self._final_row_count, size):
            self._shrink_to_fit()
            return
        self._font_size_key, self._is_overflowing = (self._final_row_count, size), False
        preferred_size = max(
            px(_MIN_PREFERRED_FONT_SIZE),
            min(px(_MAX_FONT_SIZE), size.width() // _WIDTH_EMS, size.height() // _HEIGHT_EMS),
        )
        if self._can_shrink and self._final_row_count * _MIN_ROW_HEIGHT * px(_MIN_FONT_SIZE) < size.height():
            self._set_font_size(
                max(
                    px(_MIN_PREFERRED_FONT_SIZE),
                    min(preferred_size, int(size.height() / _TYPICAL_ROW_HEIGHT / (self._final_row_count or 1))),
                )
            )
            if self._shrink_to_fit():
                return
        self._is_overflowing = True  # The rows scroll anyway, so use the preferred size.
        self._set_font_size(preferred_size)

    def _shrink_to_fit(self) -> bool:
        """Shrink the font until all rows fit. Return whether they do."""
        while not self._is_overflowing:
            height_ratio = (
                sum(self._layout_row(row).height for row in range(len(self._heights))) / self._available_height
            )
            if height_ratio <= 1:
                return True
            self._is_overflowing = self._em_and_width[0] <= px(_MIN_FONT_SIZE)
            self._set_font_size(
                max(px(_MIN_FONT_SIZE), int(self._em_and_width[0] / max(_FONT_SIZE_RATIO, math.sqrt(height_ratio))))
            )
        return False

    def _set_font_size(self, em: int) -> None:
        em_and_width = em, self.width() - self.verticalScrollBar().sizeHint().width() - px(4)
        if em_and_width != self._em_and_width:
            self._em_and_width, self._row_cache, self._up_to_date_rows = em_and_width, {}, set()
            self._heights = [height or _ESTIMATED_ROW_HEIGHT * em for height in self._heights]

    def _layout_visible_rows(self) -> None:
        bar, available_height, row_count = self.verticalScrollBar(), self._available_height, len(self._heights)
        tracked_row = self._tracked_row if self._tracked_row is not None and self._tracked_row < row_count else None
        if tracked_row is not None:
            self._layout_row(tracked_row)
        tops = [0.0, *accumulate(self._heights)]

        def get_scroll_offset(row: int) -> int:
            """Return the minimum scroll offset that shows all of `row` and clips no row at the top."""
            return math.ceil(tops[min(bisect_left(tops, tops[row + 1] - available_height), row)])

        bar.setRange(
            0, max(get_scroll_offset(row_count - 1), math.ceil(tops[-1] - available_height)) if row_count else 0
        )
        bar.setPageStep(available_height)
        if tracked_row is not None:
            bar.setValue(min(math.ceil(tops[tracked_row]), max(get_scroll_offset(tracked_row), bar.value())))
        row = max(0, bisect_right(tops, bar.value()) - 1)
        self._visible_rows, top = [], tops[row] - bar.value()
        while row < row_count and top < self.height():
            self._visible_rows.append((row, top, node := self._layout_row(row)))
            row, top = row + 1, top + node.height
        max_width = max((node.width for _, _, node in self._visible_rows), default=0)
        self.horizontalScrollBar().setRange(0, max(0, round(max_width - self._em_and_width[1])))
        self.horizontalScrollBar().setPageStep(self._em_and_width[1])

    def _layout_row(self, row: int) -> LayoutNode:
        """During a drag, numbers keep their maximum width, so that the layout does not jitter."""
        if row not in self._up_to_date_rows:
            self._up_to_date_rows.add(row)
            box, cached = self._build_row(row), self._row_cache.get(row)
            if not cached or cached[0] != box:
                is_drag_active = is_dragging()
                width_cache = WidthCache(cached[2].max_widths if cached and is_drag_active else {})
                self._row_cache[row] = box, box.compute_layout(*self._em_and_width, width_cache), width_cache
        self._heights[row] = self._row_cache[row][1].height
        return self._row_cache[row][1]
