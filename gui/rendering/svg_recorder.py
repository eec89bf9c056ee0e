"""Records the painting of a widget as renderer-independent SVG.

Qt's SVG and PDF devices ignore the clipping of child widgets, and leave cosmetic pens and fonts to the viewer. Here
every shape is in device pixels and carries its clip path.
"""

import base64
import math
import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from typing import NamedTuple
from xml.sax.saxutils import escape

import numpy as np
from PySide6.QtCore import QBuffer, QByteArray, QDataStream, QIODevice, QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QFont,
    QImage,
    QPaintDevice,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
    QRawFont,
    QTextItem,
    QTransform,
)
from PySide6.QtWidgets import QWidget

_PATH_ELEMENT_DTYPE = np.dtype([("kind", ">i4"), ("x", ">f8"), ("y", ">f8")])  # A path element in QDataStream's format.
_PATH_COMMANDS = "MLC "
_LINE_CAPS = {Qt.PenCapStyle.SquareCap: "square", Qt.PenCapStyle.RoundCap: "round"}
_LINE_JOINS = {Qt.PenJoinStyle.BevelJoin: "bevel", Qt.PenJoinStyle.RoundJoin: "round"}
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _SvgElement(NamedTuple):
    """`clip` and `shape` are path data. Each distinct value is written once and then referenced."""

    top: float
    bottom: float
    clip: str
    shape: str
    element: str


class SvgRecorder(QPaintDevice):
    """With `selectable_text`, text is written as elements that name the bundled fonts; otherwise as outlines."""

    def __init__(self, widget: QWidget, *, selectable_text: bool) -> None:
        super().__init__()
        self._widget, self._engine = widget, _SvgPaintEngine(selectable_text)
        with QPainter(self) as painter:
            widget.render(painter, QPoint(), renderFlags=QWidget.RenderFlag.DrawChildren)
        self._tops, self._bottoms = np.reshape([record[:2] for record in self._engine.records], (-1, 2)).T

    def to_svg(self, area: QRect, title: str = "") -> str:
        visible_indices = np.flatnonzero((self._bottoms >= area.top()) & (self._tops <= area.bottom() + 1))
        records = [self._engine.records[index] for index in visible_indices]
        clips, shapes = (
            {data: number for number, data in enumerate(dict.fromkeys(filter(None, path_data)))}
            for path_data in ((record.clip for record in records), (record.shape for record in records))
        )
        x, y, width, height = area.x(), area.y(), area.width(), area.height()
        lines = [
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{width}" height="{height}" viewBox="{x} {y} {width} {height}">',
            f"<title>{_escape_text(title)}</title>\n<defs>",
            *(f'<clipPath id="c{number}"><path d="{data}"/></clipPath>' for data, number in clips.items()),
            *(f'<path id="s{number}" d="{data}"/>' for data, number in shapes.items()),
            f'</defs>\n<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="#fff"/>',
        ]
        for clip, group in groupby(records, lambda record: record.clip):
            lines.append(f'<g clip-path="url(#c{clips[clip]})">')
            lines += (
                f'<use xlink:href="#s{shapes[record.shape]}" {record.element}/>' if record.shape else record.element
                for record in group
            )
            lines.append("</g>")
        return "\n".join([*lines, "</svg>\n"])

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        return self._widget.metric(metric)


class _SvgPaintEngine(QPaintEngine):
    def __init__(self, selectable_text: bool) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.records: list[_SvgElement] = []
        self._has_selectable_text = selectable_text
        self._clip: tuple[tuple[QRect, QPainterPath], QRectF, str] | None = None

    def begin(self, device: QPaintDevice) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: object) -> None:
        """The state is read from the painter when it is needed."""

    def drawPath(self, path: QPainterPath) -> None:
        self._record_path(path, self.painter().brush())

    def drawPolygon(self, points: Iterable[QPoint | QPointF], mode: QPaintEngine.PolygonDrawMode) -> None:
        path, is_closed = QPainterPath(), mode != QPaintEngine.PolygonDrawMode.PolylineMode
        path.addPolygon(QPolygonF([QPointF(point) for point in points]))
        if is_closed:
            path.closeSubpath()
        if mode == QPaintEngine.PolygonDrawMode.WindingMode:
            path.setFillRule(Qt.FillRule.WindingFill)
        self._record_path(path, self.painter().brush() if is_closed else QBrush())

    def drawTextItem(self, position: QPointF, item: QTextItem) -> None:  # type: ignore[override]
        text, font, painter = item.text(), item.font(), self.painter()
        family = _find_font_family(font, text) if self._has_selectable_text else None
        if family:
            bounds = QRectF(position.x(), position.y() - item.ascent(), item.width(), item.ascent() + item.descent())
            self._record_element(
                painter.deviceTransform().mapRect(bounds),
                f'<text x="{position.x():g}" y="{position.y():g}" {self._format_transform()} font-family="{family}" '
                f'font-size="{font.pixelSize()}" {self._format_paint("fill", painter.pen().brush())} '
                f'xml:space="preserve">{_escape_text(text)}</text>',
            )
        else:
            super().drawTextItem(position, item)

    def drawPixmap(self, target: QRectF | QRect, pixmap: QPixmap | QImage, source: QRectF | QRect) -> None:
        buffer, painter = QBuffer(), self.painter()
        pixmap.copy(QRectF(source).toRect()).save(buffer, "PNG")  # type: ignore[call-overload]
        self._record_element(
            painter.deviceTransform().mapRect(QRectF(target)),
            f'<image x="{target.x():g}" y="{target.y():g}" width="{target.width():g}" height="{target.height():g}" '
            f'{self._format_transform()} opacity="{painter.opacity():g}" preserveAspectRatio="none" '
            'image-rendering="optimizeSpeed" '
            f'xlink:href="data:image/png;base64,{base64.b64encode(buffer.data().data()).decode()}"/>',
        )

    def _record_path(self, path: QPainterPath, brush: QBrush) -> None:
        transform, pen = self.painter().deviceTransform(), self.painter().pen()
        is_stroked = pen.style() != Qt.PenStyle.NoPen and pen.brush().style() != Qt.BrushStyle.NoBrush
        is_filled = brush.style() != Qt.BrushStyle.NoBrush
        if path.isEmpty() or not (is_stroked or is_filled):
            return
        device_path, width = transform.map(path), _get_pen_width(pen, transform) if is_stroked else 0
        bounds = device_path.controlPointRect()
        attributes = [self._format_paint("fill", brush) if is_filled else 'fill="none"']
        if is_filled and path.fillRule() == Qt.FillRule.OddEvenFill:
            attributes.append('fill-rule="evenodd"')
        if is_stroked:
            attributes += [self._format_paint("stroke", pen.brush()), _format_stroke(pen, width)]
        element = f'x="{bounds.x():.2f}" y="{bounds.y():.2f}" {" ".join(attributes)}'
        self._record_element(
            bounds.adjusted(-width, -width, width, width), element, _format_path_data(device_path, bounds.topLeft())
        )

    def _record_element(self, bounds: QRectF, element: str, shape: str = "") -> None:
        visible, clip = self._get_clip()
        if visible.intersects(bounds):
            self.records.append(_SvgElement(bounds.top(), bounds.bottom(), clip, shape, element))

    def _get_clip(self) -> tuple[QRectF, str]:
        """Return the bounds and path data of the widget's rectangle intersected with the painter's clip."""
        painter, bounds = self.painter(), self.systemClip().boundingRect()
        painter_clip = painter.deviceTransform().map(painter.clipPath()) if painter.hasClipping() else QPainterPath()
        if not self._clip or self._clip[0] != (bounds, painter_clip):
            path = QPainterPath()
            path.addRect(bounds)
            path = path.intersected(painter_clip) if painter.hasClipping() else path
            self._clip = (bounds, painter_clip), path.boundingRect(), _format_path_data(path, QPointF())
        return self._clip[1:]

    def _format_paint(self, attribute: str, brush: QBrush) -> str:
        colour = brush.color()
        opacity = colour.alphaF() * self.painter().opacity()
        return f'{attribute}="{colour.name()}"' + (f' {attribute}-opacity="{opacity:.3f}"' if opacity < 1 else "")

    def _format_transform(self) -> str:
        matrix = self.painter().deviceTransform()
        linear_part = f"{matrix.m11():g} {matrix.m12():g} {matrix.m21():g} {matrix.m22():g}"
        return f'transform="matrix({linear_part} {matrix.dx():.2f} {matrix.dy():.2f})"'


def _get_pen_width(pen: QPen, transform: QTransform) -> float:
    return pen.widthF() or 1 if pen.isCosmetic() else pen.widthF() * math.sqrt(abs(transform.determinant()))


def _format_stroke(pen: QPen, width: float) -> str:
    dashes = " ".join(f"{length * width:.2f}" for length in pen.dashPattern())
    return (
        f'stroke-width="{width:.2f}" stroke-linecap="{_LINE_CAPS.get(pen.capStyle(), "butt")}" '
        f'stroke-linejoin="{_LINE_JOINS.get(pen.joinStyle(), "miter")}"'
        + (f' stroke-dasharray="{dashes}"' * bool(dashes))
    )


def _format_path_data(path: QPainterPath, origin: QPointF) -> str:
    """Return SVG path data relative to `origin`. Streaming `path` is much faster than reading each element."""
    raw = QByteArray()
    QDataStream(raw, QIODevice.OpenModeFlag.WriteOnly) << path
    elements = np.frombuffer(raw.data(), _PATH_ELEMENT_DTYPE, path.elementCount(), offset=4)
    xs, ys = ((elements[axis] - offset).round(2).tolist() for axis, offset in (("x", origin.x()), ("y", origin.y())))
    return "".join(
        [f"{_PATH_COMMANDS[kind]}{x} {y}" for kind, x, y in zip(elements["kind"].tolist(), xs, ys, strict=True)]
    )


def _find_font_family(font: QFont, text: str) -> str | None:
    """Return the first family of `font` that supports all of `text`, or None if the font is bold or italic."""
    is_regular = font.pixelSize() > 0 and not (font.bold() or font.italic()) and text
    families = font.families() if is_regular else []
    return next(
        (family for family in families if all(_supports_character(family, character) for character in text)), None
    )


@cache
def _supports_character(family: str, character: str) -> bool:
    return QRawFont.fromFont(QFont(family)).supportsCharacter(ord(character))


def _escape_text(text: str) -> str:
    return escape(_INVALID_XML_CHARACTERS.sub("", text))
