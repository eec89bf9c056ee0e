"""The state of one rendered frame: its shapes and text, and its interactive parts."""

import cmath
import math
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from gui.core import theme
from gui.core.theme import px
from gui.plotting.clipping import Positions, clamp_position, get_centre
from gui.plotting.labels import LabelRequest, place_labels
from gui.plotting.painter import ClippingPainter
from gui.plotting.sprites import TextSprite, get_text_sprite
from gui.widgets.typesetting.layout import Box


@dataclass(frozen=True)
class Handle:
    """A draggable point. `drag` receives the offset from the mouse press, and `nudge` an arrow key's direction.

    Up is −i, and Shift multiplies the direction by 10. Enter or a double click calls `activate`. A `tag` is reported
    when the handle is hovered or pressed.
    """

    name: str
    position: complex
    tooltip: str
    drag: Callable[[complex], None]
    nudge: Callable[[complex], None]
    activate: Callable[[], None] | None = None
    tag: object = None


@dataclass(frozen=True)
class Navigation:
    """Panning or orbiting, and zooming. `zoom` receives a factor and the screen position that stays fixed."""

    drag: Callable[[complex], None]
    zoom: Callable[[float, complex], None]
    reset: Callable[[], None]


class RenderContext(ClippingPainter):
    """Draws immediately, except for labels and handles, which `draw_overlays` draws on top.

    `active_handles` holds the names of the hovered handle and the focused handle.
    """

    def __init__(
        self,
        painter: QPainter,
        available_rect: QRectF,
        unit: float,
        active_handles: Collection[str | None] = (),
        highlighted_tags: Collection[object] = (),
    ) -> None:
        super().__init__(painter, available_rect, unit)
        self.active_handles, self.highlighted_tags = active_handles, highlighted_tags
        self.min_plot_height = px(110)  # A caption that would leave less is omitted.
        self.handles: list[Handle] = []
        self.hit_targets: list[tuple[Positions, Callable[[int], object]]] = []
        self.navigation: Navigation | None = None
        self.on_click: Callable[[complex], None] | None = None
        self.on_arrow_key: Callable[[complex], None] | None = None  # if no handle has the focus
        self.described_boxes: list[Box] = []
        self.labels: list[tuple[Box, QRectF]] = []
        self._label_requests: list[LabelRequest] = []
        self._captions: list[tuple[TextSprite, QRectF]] = []
        self._handle_styles: list[tuple[Handle, str, float]] = []

    def add_handle(self, handle: Handle, role: str, radius: float = 6) -> Handle:
        """Add `handle` as a ring, and return it. If it is outside the available rectangle, it moves to the edge."""
        if not math.isfinite(abs(handle.position.real) + abs(handle.position.imag)):
            return handle
        radius *= self.unit
        if not self.contains(handle.position):
            inset = radius + 4 * self.unit
            inner_rect = self.available_rect.adjusted(inset, inset, -inset, -inset)
            handle = replace(handle, position=clamp_position(inner_rect, handle.position))
        self.handles.append(handle)
        self._handle_styles.append((handle, role, radius))
        self.add_obstacle_square(handle.position, radius + 2 * self.unit)
        return handle

    def add_label(
        self, box: Box, position: complex, direction: complex, size: float = 19, gap: float = 6, optional: bool = False
    ) -> None:
        if self.contains(position):
            direction = cmath.rect(1, math.atan2(direction.imag, direction.real)) if cmath.isfinite(direction) else 1
            sprite, gap = self.layout_text(box, size), gap * self.unit
            self._label_requests.append(LabelRequest(box, sprite, complex(position), direction, gap, optional))

    def draw_text(self, sprite: TextSprite, position: complex, anchor: complex) -> None:
        """Draw `sprite` at a fixed position, as an obstacle for labels."""
        self.obstacle_rects.append(rect := sprite.get_rect(position, anchor))
        sprite.draw(self.painter, self.pixel_ratio, rect, self.highlighted_tags)

    def add_caption(self, box: Box, size: float = 16, *, above: bool = False) -> None:
        """Draw `box` in a strip taken from the available rectangle, or omit it if it does not fit."""
        self.described_boxes.append(box)
        width = self.available_rect.width()
        sprite = self.layout_text(box, size, width)
        height = sprite.height  # before shrinking, so that the plot does not move when the digit count changes
        if sprite.width > width:
            sprite = self.layout_text(box, max(9, size * width / sprite.width - 0.6), width)
        if sprite.width <= width and (strip := self.take_strip(height + 3 * self.unit, above=above)):
            rect = sprite.get_rect(get_centre(strip), 0.5 + 0.5j)
            sprite.draw(self.painter, self.pixel_ratio, rect, self.highlighted_tags)
            self._captions.append((sprite, rect))

    @contextmanager
    def use_side_panel(self, width: float, height: float) -> Iterator[None]:
        """If the available rectangle is wide, put captions in a panel of about `width` × `height` on its right."""
        rect, min_height = self.available_rect, self.min_plot_height
        width = min(width * self.unit, rect.width() / 2)
        if rect.width() < 1.8 * rect.height() or width < 190 * self.unit:
            yield
            return
        margin = max(0, rect.height() - height * self.unit) / 2
        self.available_rect, self.min_plot_height = (
            rect.adjusted(rect.width() - width + 8 * self.unit, 0, 0, -margin),
            0,
        )
        yield
        self.available_rect, self.min_plot_height = rect.adjusted(0, 0, -round(width), 0), min_height

    def take_strip(self, height: float, *, above: bool = False) -> QRectF | None:
        """Cut a strip from the available rectangle. Return None if less than `min_plot_height` would remain."""
        rect, height = self.available_rect, math.ceil(height)
        if rect.height() - height < self.min_plot_height:
            return None
        self.available_rect = rect.adjusted(0, height, 0, 0) if above else rect.adjusted(0, 0, 0, -height)
        return QRectF(rect.left(), rect.top() if above else self.available_rect.bottom(), rect.width(), height)

    def show_message(self, box: Box) -> None:
        """Draw `box` in place of a plot."""
        self.described_boxes.append(box)
        rect = self.available_rect
        self.draw_text(self.layout_text(box, 14, rect.width()), get_centre(rect), 0.5 + 0.5j)

    def layout_text(self, box: Box, size: float, max_width: float = math.inf) -> TextSprite:
        return get_text_sprite(cast(Hashable, box), round(size * self.unit), max_width, theme.current)

    def draw_overlays(self) -> None:
        for handle, role, radius in self._handle_styles:
            halo = theme.get_colour(role, 0.35 if handle.name in self.active_handles else 0.14)
            for colour, extra_radius in ((halo, 4), (theme.get_colour(role), 1), (theme.get_colour("card"), -1.3)):
                self.fill_circle(handle.position, radius + extra_radius * self.unit, colour)
        if self._label_requests:
            for request, rect in place_labels(self._label_requests, self):
                request.sprite.draw(self.painter, self.pixel_ratio, rect, self.highlighted_tags)
                self.labels.append((request.box, rect))

    def find_tag(self, position: complex, max_distance: float) -> object:
        """Return the tag of the caption part at `position`, or of the nearest hit target within `max_distance`."""
        for sprite, caption_rect in self._captions:
            for tag, rect in sprite.tagged_rects:
                if rect.contains(position.real - caption_rect.left(), position.imag - caption_rect.top()):
                    return tag
        for positions, get_tag in self.hit_targets:
            distances = np.nan_to_num(abs(positions - position), nan=np.inf)
            if distances.min(initial=np.inf) <= max_distance:
                return get_tag(int(distances.argmin()))
        return None
