"""Box layout. A `Box` is a description; laying it out gives a `LayoutNode` for painting and hit testing."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol

from PySide6.QtCore import QCoreApplication, QEvent, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from gui.core import theme
from gui.core.theme import FontRole

MATH_AXIS_HEIGHT = 0.25  # ems above the baseline: the height of a minus sign, on which matrices are centred
_MAX_LAYOUT_DEPTH = 8  # maximum nesting of widgets that have layouts
type _VerticalRange = tuple[float, float]  # top, bottom
_UNBOUNDED_RANGE = (-math.inf, math.inf)


@dataclass
class WidthCache:
    """The maximum width in ems of each number, in layout order, so that the layout does not jitter during a drag."""

    max_widths: dict[int, float] = field(default_factory=dict)
    count: int = 0

    def stabilize_width(self, width: float, em: float) -> float:
        self.count += 1
        self.max_widths[self.count] = max(width / em, self.max_widths.get(self.count, 0))
        return self.max_widths[self.count] * em


@dataclass(slots=True)
class LayoutNode:
    """Metrics in pixels. `paint` and `children` are positioned relative to the left end of the baseline."""

    width: float
    ascent: float
    descent: float
    paint: Callable[[QPainter, float, float], None] | None = None
    children: list[tuple[float, float, LayoutNode]] = field(default_factory=list)
    tag: object = None

    @property
    def height(self) -> float:
        return self.ascent + self.descent

    def get_rect(self, x: float, baseline: float) -> QRectF:
        return QRectF(x, baseline - self.ascent, self.width, self.height)

    def draw(
        self,
        painter: QPainter,
        x: float,
        baseline: float,
        highlighted_tags: Collection[object] = (),
        visible_range: _VerticalRange = _UNBOUNDED_RANGE,
    ) -> None:
        """Nodes entirely outside `visible_range` are skipped."""
        if baseline + self.descent < visible_range[0] or baseline - self.ascent > visible_range[1]:
            return
        if self.tag is not None and self.tag in highlighted_tags:
            fill_rounded_rect(painter, self.get_rect(x, baseline), "selection", 0.55)
        if self.paint:
            self.paint(painter, x, baseline)
        for dx, dy, child in self.children:
            child.draw(painter, x + dx, baseline + dy, highlighted_tags, visible_range)

    def iterate_tagged_rects(self, x: float, baseline: float) -> Iterator[tuple[object, QRectF]]:
        """Yield the tag and rectangle of each tagged node, in preorder."""
        if self.tag is not None:
            yield self.tag, self.get_rect(x, baseline)
        for dx, dy, child in self.children:
            yield from child.iterate_tagged_rects(x + dx, baseline + dy)


class Box(Protocol):
    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        """Lay out at a font size of `em` pixels. Only boxes that wrap or scale respect `max_width`."""

    def get_accessible_text(self) -> str:
        """Return the text for a screen reader."""


def fill_rounded_rect(painter: QPainter, rect: QRectF, role: str, alpha: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.get_colour(role, alpha))
    painter.drawRoundedRect(rect, theme.px(4), theme.px(4))


def draw_outline(painter: QPainter, rect: QRectF, role: str = "ink") -> None:
    painter.setPen(theme.create_pen(role, 1.6))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(rect, theme.px(4), theme.px(4))


@lru_cache(maxsize=8192)
def measure_text_width(text: str, pixel_size: int, face: FontRole) -> float:
    return _get_font_metrics(pixel_size, face).horizontalAdvance(text)


def elide_text(text: str, pixel_size: int, face: FontRole, max_width: float) -> str:
    if measure_text_width(text, pixel_size, face) <= max_width:
        return text
    return _get_font_metrics(pixel_size, face).elidedText(text, Qt.TextElideMode.ElideRight, max_width)


@lru_cache(maxsize=256)
def _get_font_metrics(pixel_size: int, face: FontRole) -> QFontMetricsF:
    return QFontMetricsF(theme.get_font(pixel_size, face))


def flush_layout_requests() -> None:
    """Apply pending layouts now. Qt propagates one level per event loop iteration, and would paint each one."""
    for _ in range(_MAX_LAYOUT_DEPTH):
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateLater)
