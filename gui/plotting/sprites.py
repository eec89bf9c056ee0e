"""Text and dots that are drawn repeatedly: from cached images on the screen, and as vectors in a file."""

import math
from collections.abc import Callable, Collection
from functools import cached_property, lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPaintEngine, QPainter

from gui.core.theme import Appearance
from gui.widgets.typesetting.boxes import NumberBox
from gui.widgets.typesetting.layout import Box, LayoutNode, WidthCache

_IMAGE_PADDING = 4  # pixels, for glyphs that overhang their box
_MIN_DRAW_COUNT = 3  # Text is cached as an image from this draw on; changing numbers never reach it.


class TextSprite:
    def __init__(self, layout: LayoutNode) -> None:
        self._layout, self.width, self.height = layout, layout.width, layout.height
        self._draw_count = 0
        self._image: QImage | None = None

    @cached_property
    def tagged_rects(self) -> list[tuple[object, QRectF]]:
        """Relative to the top left corner."""
        return list(self._layout.iterate_tagged_rects(0, self._layout.ascent))

    def get_rect(self, position: complex, anchor: complex) -> QRectF:
        """Return the bounds if `anchor`, in fractions of the width and height, is at `position`."""
        left, top = position.real - anchor.real * self.width, position.imag - anchor.imag * self.height
        return QRectF(left, top, self.width, self.height)

    def draw(self, painter: QPainter, pixel_ratio: float, rect: QRectF, highlighted_tags: Collection[object]) -> None:
        layout, x, baseline = self._layout, round(rect.left()), round(rect.top() + self._layout.ascent)
        self._draw_count += 1
        is_highlighted = highlighted_tags and any(tag in highlighted_tags for tag, _ in self.tagged_rects)
        if not pixel_ratio or self._draw_count < _MIN_DRAW_COUNT or is_highlighted:
            layout.draw(painter, x, baseline, highlighted_tags)
            return
        ascent = math.ceil(layout.ascent) + _IMAGE_PADDING
        if self._image is None or self._image.devicePixelRatio() != pixel_ratio:
            size = layout.width + 2 * _IMAGE_PADDING, ascent + layout.descent + _IMAGE_PADDING
            self._image = render_image(*size, pixel_ratio, lambda target: layout.draw(target, _IMAGE_PADDING, ascent))
        painter.drawImage(x - _IMAGE_PADDING, baseline - ascent, self._image)


@lru_cache(maxsize=256)
def get_text_sprite(box: Box, font_size: int, max_width: float, _: Appearance) -> TextSprite:
    """`box` must be hashable: give groups their items as tuples."""
    return TextSprite(box.compute_layout(font_size, max_width, WidthCache()))


@lru_cache(maxsize=256)
def get_tick_sprite(text: str, font_size: int, _: Appearance) -> TextSprite:
    """A separate cache, so that changing numbers do not evict tick labels."""
    return TextSprite(NumberBox(text, "quiet").compute_layout(font_size, math.inf, WidthCache()))


def draw_dot_sprites(painter: QPainter, pixel_ratio: float, centres: list[complex], radius: float, colour: str) -> None:
    offset, image = math.ceil(radius), _render_dot(radius, colour, pixel_ratio)
    for centre in centres:
        painter.drawImage(round(centre.real) - offset, round(centre.imag) - offset, image)


def get_pixel_ratio(painter: QPainter) -> float:
    """Return device pixels per logical pixel, or 0 for a vector device."""
    return painter.deviceTransform().m11() if painter.paintEngine().type() == QPaintEngine.Type.Raster else 0


def render_image(
    width: float, height: float, pixel_ratio: float, paint: Callable[[QPainter], None], *, opaque: bool = False
) -> QImage:
    """If `opaque`, `paint` must fill the whole image."""
    image_format = QImage.Format.Format_RGB32 if opaque else QImage.Format.Format_ARGB32_Premultiplied
    image = QImage(math.ceil(width * pixel_ratio), math.ceil(height * pixel_ratio), image_format)
    image.setDevicePixelRatio(pixel_ratio)
    if not opaque:
        image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        paint(painter)
    return image


@lru_cache(maxsize=32)
def _render_dot(radius: float, colour: str, pixel_ratio: float) -> QImage:
    offset = math.ceil(radius)

    def paint(painter: QPainter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(QPointF(offset, offset), radius, radius)

    return render_image(2 * offset, 2 * offset, pixel_ratio, paint)
