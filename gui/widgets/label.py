"""A widget that shows a box at a fixed font size."""

import math

from PySide6.QtCore import QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gui.core.theme import TEXT_SIZE, px
from gui.widgets.typesetting.boxes import LEFT, Row
from gui.widgets.typesetting.layout import Box, LayoutNode, WidthCache

_UNLIMITED_WIDTH = 100_000
_MIN_WIDTH = 4  # ems; narrower text would be elided or wrap at every character, so it is omitted


class Label(QWidget):
    """For titles, sentences and short formulas. Unless it `wraps`, its minimum width is that of its content."""

    def __init__(
        self, box: Box | None = None, size: float = TEXT_SIZE, align: float = LEFT, wraps: bool = True
    ) -> None:
        super().__init__()
        self.box: Box = Row(())
        self._em, self._align, self._wraps = px(size), align, wraps
        self._nodes_by_width: dict[int, LayoutNode] = {}
        horizontal_policy = QSizePolicy.Policy.Preferred if wraps else QSizePolicy.Policy.Minimum
        policy = QSizePolicy(horizontal_policy, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(wraps)
        self.setSizePolicy(policy)
        if box:
            self.show_box(box)

    def show_box(self, box: Box) -> None:
        if box == self.box:
            return
        previous_hint = self._get_geometry_hint()
        self.box, self._nodes_by_width = box, {}
        self.setAccessibleName(box.get_accessible_text())
        if self._get_geometry_hint() != previous_hint:
            self.updateGeometry()
        self.update()

    def sizeHint(self) -> QSize:
        node = self._get_layout_node(_UNLIMITED_WIDTH)
        return QSize(math.ceil(node.width), math.ceil(node.height))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height()) if self._wraps else self.sizeHint()

    def heightForWidth(self, width: int) -> int:
        return math.ceil(self._get_layout_node(width).height)

    def paintEvent(self, event: QPaintEvent) -> None:
        node = self._get_layout_node(self.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            top = max(0, (self.contentsRect().height() - node.height) / 2)
            node.draw(painter, max(0, self.width() - node.width) * self._align, round(top + node.ascent))

    def _get_geometry_hint(self) -> object:
        return self.heightForWidth(self.width()) if self._wraps and self.isVisible() else self.sizeHint()

    def _get_layout_node(self, max_width: int) -> LayoutNode:
        if max_width not in self._nodes_by_width:
            is_too_narrow = self._wraps and max_width < _MIN_WIDTH * self._em and max_width < self.sizeHint().width()
            self._nodes_by_width[max_width] = (
                LayoutNode(0, 0, 0) if is_too_narrow else self.box.compute_layout(self._em, max_width, WidthCache())
            )
        return self._nodes_by_width[max_width]
