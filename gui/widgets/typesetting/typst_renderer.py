"""Formulas, typeset by Typst and drawn by Qt."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from threading import Lock, Thread

import typst
from PySide6.QtCore import QByteArray, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPaintEngine, QPainter
from PySide6.QtSvg import QSvgRenderer

from engine.paths import RESOURCE_DIRECTORY

_EM_POINTS = 20  # points
_MARGIN = 0.3  # ems, for glyphs that extend beyond their box
_MARKER_COLOUR, _PLACEHOLDER_COLOUR = "#010203", "#040506"
# Captures the page width and height, and the y coordinate of the baseline marker.
_EXTENT_PATTERN = re.compile(
    rb'viewBox="0 0 (\S+) (\S+)".*?translate\(\S+ (\S+)\)"><path fill="%b"' % _MARKER_COLOUR.encode()
)
_COMPILER_LOCK = Lock()
_MAX_CACHED_AREA = 400_000  # pixels
_PREAMBLE = f"""#set page(width: auto, height: auto, margin: {_MARGIN * _EM_POINTS}pt, fill: none)
#set text(size: {_EM_POINTS}pt, top-edge: "bounds", bottom-edge: "bounds", font: ("Noto Sans", "Noto Sans SC"))
#show math.equation: set text(font: ("New Computer Modern Math", "Noto Sans SC", "Noto Sans"))
#set math.mat(delim: "[")
#set math.vec(delim: "[")
"""


@dataclass(frozen=True, eq=False)
class TypesetFormula:
    """A formula with its extent in ems, measured from the left end of its baseline."""

    svg: bytes  # drawn in a placeholder colour, so that one compilation serves every colour and theme
    width: float
    ascent: float
    descent: float

    def draw(self, painter: QPainter, x: float, baseline: float, em: float, hex_colour: str) -> None:
        """Draw from a cached image on the screen, and as vectors into a file."""
        page_rect = self._get_page_rect(em).translated(x, baseline)
        transform = painter.deviceTransform()
        pixel_ratio = transform.m11()
        is_raster = painter.paintEngine().type() == QPaintEngine.Type.Raster and not transform.isRotating()
        if is_raster and 0 < page_rect.width() * page_rect.height() * pixel_ratio**2 < _MAX_CACHED_AREA:
            top_left = QPointF(round(page_rect.x() * pixel_ratio), round(page_rect.y() * pixel_ratio)) / pixel_ratio
            painter.drawImage(top_left, _render_image(self, hex_colour, em, pixel_ratio))
        else:
            _get_svg_renderer(self, hex_colour).render(painter, page_rect)

    def _get_page_rect(self, em: float) -> QRectF:
        width, height = self.width + 2 * _MARGIN, self.ascent + self.descent + 2 * _MARGIN
        return QRectF(-_MARGIN * em, -(self.ascent + _MARGIN) * em, width * em, height * em)


@lru_cache(maxsize=1000)
def typeset_formula(markup: str) -> TypesetFormula:
    """`markup` is trusted Typst math: user text may appear only in string literals. Thread-safe."""
    marker = f'#box(rect(width: 0.01pt, height: 0.01pt, fill: rgb("{_MARKER_COLOUR}")))'
    text_style = f'#set text(fill: rgb("{_PLACEHOLDER_COLOUR}"))'
    source = f"{_PREAMBLE}{text_style}\n{marker}#math.equation(math.display(${markup.strip()}$))"
    with _COMPILER_LOCK:
        svg = get_compiler().compile(source.encode(), format="svg")
    assert isinstance(svg, bytes)
    extent = _EXTENT_PATTERN.search(svg)
    assert extent
    width, height, baseline = (float(points) / _EM_POINTS for points in extent.groups())
    svg = svg.replace(_MARKER_COLOUR.encode(), b"none", 1)
    return TypesetFormula(svg, width - 2 * _MARGIN, baseline - _MARGIN, height - baseline - _MARGIN)


def preload_formulas(markups: Sequence[str]) -> None:
    """Compile `markups` into the cache in a background thread. Typst releases the GIL."""
    Thread(target=lambda: list(map(typeset_formula, markups))).start()


@cache
def get_compiler() -> typst.Compiler:
    fonts = typst.Fonts(include_system_fonts=False, font_paths=[RESOURCE_DIRECTORY / "fonts"])
    return typst.Compiler(font_paths=fonts, ignore_system_fonts=True)


@lru_cache(maxsize=400)
def _get_svg_renderer(formula: TypesetFormula, hex_colour: str) -> QSvgRenderer:
    """Created on the first draw, because Qt takes as long to parse the SVG as Typst takes to compile it."""
    return QSvgRenderer(QByteArray(formula.svg.replace(_PLACEHOLDER_COLOUR.encode(), hex_colour.encode())))


@lru_cache(maxsize=400)
def _render_image(formula: TypesetFormula, hex_colour: str, em: float, pixel_ratio: float) -> QImage:
    size = formula._get_page_rect(em * pixel_ratio).size()
    image = QImage(math.ceil(size.width()), math.ceil(size.height()), QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        _get_svg_renderer(formula, hex_colour).render(painter, QRectF(QPointF(0, 0), size))
    image.setDevicePixelRatio(pixel_ratio)
    return image
