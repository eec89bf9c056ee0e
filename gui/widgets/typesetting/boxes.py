"""The boxes that formulas, sentences and changing numbers are composed of. Colours are theme roles.

Only `MathBox` is compiled by Typst, once per markup. Numbers and text are drawn by Qt, so they can change every frame
and user text is never interpreted as markup.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QPointF, QTextBoundaryFinder
from PySide6.QtGui import QPainter

from engine.messages import Language, Math, Message, Prose, iter_segments, typst_to_plain_text
from gui.core import theme
from gui.core.theme import FontRole
from gui.widgets.typesetting.layout import (
    Box,
    LayoutNode,
    WidthCache,
    elide_text,
    fill_rounded_rect,
    measure_text_width,
)
from gui.widgets.typesetting.typst_renderer import typeset_formula

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
_INLINE_MATH_SCALE = 1.1  # Computer Modern looks smaller than Noto Sans at the same size
_LEADING = 0.12
_FORMULA_PLACEHOLDER = "\ue000"  # a private-use code point
Word = tuple[str | Math, ...]


@dataclass(frozen=True)
class MathBox:
    """Trusted Typst math. `accessible_text` overrides the screen reader text derived from `markup`."""

    markup: str
    colour: str = "ink"
    accessible_text: str = ""

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        formula, hex_colour = typeset_formula(self.markup), theme.get_hex_colour(self.colour)
        ascent, descent = max(formula.ascent, 0.75) * em, max(formula.descent, 0.25) * em
        return LayoutNode(
            formula.width * em, ascent, descent, lambda painter, x, y: formula.draw(painter, x, y, em, hex_colour)
        )

    def get_accessible_text(self) -> str:
        return self.accessible_text or typst_to_plain_text(self.markup)


@dataclass(frozen=True)
class NumberBox:
    """A formatted number that may change every frame."""

    text: str
    colour: str = "ink"

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        node = layout_text(self.text, em, "number", self.colour)
        node.width = width_cache.stabilize_width(node.width, em)
        return node

    def get_accessible_text(self) -> str:
        return self.text


@dataclass(frozen=True)
class Paragraph:
    """A message or user text that wraps between words. Embedded formulas are typeset."""

    text: Message | Prose | str
    colour: str = "ink"
    align: float = LEFT

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        def layout_segment(segment: str | Math) -> LayoutNode:
            if isinstance(segment, Math):
                return create_math_box(segment, self.colour).compute_layout(
                    em * _INLINE_MATH_SCALE, max_width, width_cache
                )
            return layout_text(elide_text(segment, round(em), "text", max(max_width, 8 * em)), em, "text", self.colour)

        def layout_word(word: Word) -> LayoutNode:
            return (
                layout_segment(word[0])
                if len(word) == 1
                else _join_horizontally([layout_segment(segment) for segment in word], 0)
            )

        lines = [
            _wrap_nodes([layout_word(word) for word in line], max_width, 0, _LEADING * em, self.align)
            for line in _split_lines(self.text, theme.current.language)
        ]
        return _join_vertically(lines, _LEADING * em, self.align, 0)

    def get_accessible_text(self) -> str:
        return theme.localize(self.text)


class _WrapperBox:
    item: Box

    def get_accessible_text(self) -> str:
        return self.item.get_accessible_text()


class _GroupBox:
    items: Sequence[Box]

    def get_accessible_text(self) -> str:
        return " ".join(item.get_accessible_text() for item in self.items)


@dataclass(frozen=True)
class Row(_GroupBox):
    """A horizontal sequence of `items` on one baseline, `gap` ems apart."""

    items: Sequence[Box]
    gap: float = 0.28

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        return _join_horizontally(
            [item.compute_layout(em, max_width, width_cache) for item in self.items], self.gap * em
        )


@dataclass(frozen=True)
class Flow(_GroupBox):
    """A row that wraps."""

    items: Sequence[Box]
    gap: float = 1.6
    leading: float = 0.6
    align: float = CENTRE

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        nodes = [item.compute_layout(em, max_width, width_cache) for item in self.items]
        return _wrap_nodes(nodes, max_width, self.gap * em, self.leading * em, self.align)


@dataclass(frozen=True)
class Stack(_GroupBox):
    """A vertical sequence of `items`. Its baseline is that of the item at index `anchor`."""

    items: Sequence[Box]
    gap: float = 0.3
    align: float = CENTRE
    anchor: int = 0

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        return _join_vertically(
            [item.compute_layout(em, max_width, width_cache) for item in self.items],
            self.gap * em,
            self.align,
            self.anchor,
        )


@dataclass(frozen=True)
class GridBox:
    """A table with one alignment per column in `alignments`, and a line between rows if `ruled`."""

    rows: Sequence[Sequence[Box]]
    alignments: Sequence[float]
    gap: float = 1.0
    leading: float = 0.5
    ruled: bool = False

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        cells = [[item.compute_layout(em, max_width, width_cache) for item in row] for row in self.rows]
        widths = [max(cell.width for cell in column) for column in zip(*cells, strict=True)]
        lines = [
            _join_horizontally(
                [_pad_to_width(*arguments) for arguments in zip(row, widths, self.alignments, strict=True)],
                self.gap * em,
            )
            for row in cells
        ]
        parent = _join_vertically(lines, self.leading * em, LEFT, 0)

        def paint_rules(painter: QPainter, x: float, y: float) -> None:
            painter.setPen(theme.create_pen("rule"))
            for _, dy, line in parent.children[1:]:
                rule_y = round(y + dy - line.ascent - self.leading * em / 2) + 0.5
                painter.drawLine(QPointF(x, rule_y), QPointF(x + parent.width, rule_y))

        return LayoutNode(
            parent.width, parent.ascent, parent.descent, paint_rules if self.ruled else None, parent.children
        )

    def get_accessible_text(self) -> str:
        return "; ".join(Row(row).get_accessible_text() for row in self.rows)


@dataclass(frozen=True)
class Scaled(_WrapperBox):
    item: Box
    factor: float

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        return self.item.compute_layout(em * self.factor, max_width, width_cache)


@dataclass(frozen=True)
class ClampedScaled(_WrapperBox):
    """Scales `item` by `factor`, but not below `min_font_size`."""

    item: Box
    factor: float
    min_font_size: float

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        return self.item.compute_layout(max(em * self.factor, theme.px(self.min_font_size)), max_width, width_cache)


@dataclass(frozen=True)
class StableWidth(_WrapperBox):
    """During a drag the total width never shrinks, but the numbers within `item` keep their natural widths."""

    item: Box

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        node = self.item.compute_layout(em, max_width, WidthCache())
        return _pad_to_width(node, max(node.width, min(max_width, width_cache.stabilize_width(node.width, em))), LEFT)


@dataclass(frozen=True)
class FitToWidth(_WrapperBox):
    """Takes the full available width, and scales `item` down if it is wider."""

    item: Box

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        node = self.item.compute_layout(em, max_width, width_cache)
        if node.width > max_width > 0:
            node = self.item.compute_layout(em * max_width / node.width, max_width, width_cache)
        return _pad_to_width(node, max_width, LEFT)


@dataclass(frozen=True)
class Padded(_WrapperBox):
    """With a `tag`, the box can be hovered, clicked and highlighted. `tint` is its background colour."""

    item: Box
    tag: object = None
    tint: str = ""
    padding: tuple[float, float] = (0.2, 0.1)
    opacity: float = 0.1

    def compute_layout(self, em: float, max_width: float, width_cache: WidthCache) -> LayoutNode:
        padding_x, padding_y = self.padding[0] * em, self.padding[1] * em
        inner = self.item.compute_layout(em, max_width - 2 * padding_x, width_cache)
        size = (inner.width + 2 * padding_x, inner.ascent + padding_y, inner.descent + padding_y)

        def paint_background(painter: QPainter, x: float, y: float) -> None:
            fill_rounded_rect(painter, LayoutNode(*size).get_rect(x, y), self.tint, self.opacity)

        return LayoutNode(*size, paint_background if self.tint else None, [(padding_x, 0, inner)], self.tag)


def create_math_box(math: Math, colour: str = "ink") -> MathBox:
    return MathBox(math.typst, colour, math.text)


def layout_text(text: str, em: float, face: FontRole, colour: str) -> LayoutNode:
    pixel_size = round(em)

    def paint(painter: QPainter, x: float, y: float) -> None:
        painter.setFont(theme.get_font(pixel_size, face))
        painter.setPen(theme.get_colour(colour))
        painter.drawText(QPointF(x, y), text)

    ascent, descent = (0.75, 0.25) if face == "number" else (0.95, 0.3)
    return LayoutNode(measure_text_width(text, pixel_size, face), ascent * em, descent * em, paint)


@lru_cache(maxsize=1024)
def _split_lines(text: Message | Prose | str, language: Language) -> list[list[Word]]:
    """Split by Unicode's line-breaking rules. A formula counts as a letter, so punctuation stays attached."""
    parts = list(iter_segments(text, language))
    formulas = (part for part in parts if isinstance(part, Math))
    text_with_placeholders = "".join(
        _FORMULA_PLACEHOLDER if isinstance(part, Math) else part.replace(_FORMULA_PLACEHOLDER, "") for part in parts
    )
    return [
        [
            tuple(
                next(formulas) if segment == _FORMULA_PLACEHOLDER else segment
                for segment in re.split(f"({_FORMULA_PLACEHOLDER})", word)
                if segment
            )
            for word in _split_unbreakable_runs(line)
        ]
        for line in text_with_placeholders.splitlines()
    ]


def _split_unbreakable_runs(line: str) -> Iterator[str]:
    encoded = line.encode("utf-16-le", "replace")  # Qt counts in UTF-16
    finder, start = QTextBoundaryFinder(QTextBoundaryFinder.BoundaryType.Line, line), 0
    while (end := finder.toNextBoundary()) > 0:
        yield encoded[2 * start : 2 * end].decode("utf-16-le")
        start = end


def _pad_to_width(node: LayoutNode, width: float, align: float) -> LayoutNode:
    return LayoutNode(width, node.ascent, node.descent, children=[((width - node.width) * align, 0, node)])


def _join_horizontally(nodes: Sequence[LayoutNode], gap: float) -> LayoutNode:
    parent = LayoutNode(0, 0, 0)
    for node in nodes:
        x = parent.width + gap if parent.children else 0
        parent.children.append((x, 0, node))
        parent.width = x + node.width
        parent.ascent, parent.descent = max(parent.ascent, node.ascent), max(parent.descent, node.descent)
    return parent


def _join_vertically(nodes: Sequence[LayoutNode], gap: float, align: float, anchor: int) -> LayoutNode:
    if not nodes:
        return LayoutNode(0, 0, 0)
    width, top, baselines = max(node.width for node in nodes), 0.0, []
    for node in nodes:
        baselines.append(top + node.ascent)
        top += node.height + gap
    origin = baselines[anchor]
    children = [((width - node.width) * align, y - origin, node) for node, y in zip(nodes, baselines, strict=True)]
    return LayoutNode(width, origin, top - gap - origin, children=children)


def _wrap_nodes(nodes: Sequence[LayoutNode], max_width: float, gap: float, leading: float, align: float) -> LayoutNode:
    lines: list[list[LayoutNode]] = [[]]
    line_width = 0.0
    for node in nodes:
        if lines[-1] and line_width + node.width > max_width:
            lines.append([])
            line_width = 0.0
        lines[-1].append(node)
        line_width += node.width + gap
    return _join_vertically([_join_horizontally(line, gap) for line in lines], leading, align, 0)
