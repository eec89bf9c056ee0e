"""The current theme, scale and language. The window rebuilds its views on a change, so views do not observe them."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from string import Template
from typing import Literal, cast

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette, QPen
from PySide6.QtWidgets import QApplication

from engine.messages import Language, Message, Prose, translate
from engine.paths import RESOURCE_DIRECTORY

type FontRole = Literal["text", "number", "code"]
THEMES: dict[str, dict[str, str]] = tomllib.loads((RESOURCE_DIRECTORY / "themes.toml").read_text(encoding="utf-8"))
TEXT_SIZE = 14
# Noto Sans is first because Noto Sans SC lacks ŷ and renders ’ at full width.
_FONT_FAMILIES: dict[FontRole, list[str]] = {
    "text": ["Noto Sans", "Noto Sans SC", "DejaVu Sans Mono"],
    "number": ["Nablab Numbers", "Noto Sans", "Noto Sans SC", "DejaVu Sans Mono"],
    "code": ["DejaVu Sans Mono", "Noto Sans", "Noto Sans SC"],
}


@dataclass(frozen=True)
class Appearance:
    theme: str = "light"
    scale: float = 1.0
    language: Language = "en"


current = Appearance()


def apply_appearance(appearance: Appearance) -> None:
    """Set `current`, and the application's font and palette, which widgets under a style sheet do not inherit."""
    global current
    current = appearance
    _load_fonts()
    application = cast(QApplication, QApplication.instance())
    application.setPalette(_create_palette())
    application.setFont(get_font(px(TEXT_SIZE)))


def tr(key: str, /, **values: object) -> str:
    return localize(Message(key, **values))


def localize(message: Message | Prose | str) -> str:
    return translate(message, current.language)


def px(length: float) -> int:
    """Convert `length`, specified for a 1280×720 window, to pixels at the current scale."""
    return round(length * current.scale)


def get_hex_colour(role: str) -> str:
    """`role` is a name from `resources/themes.toml`."""
    return THEMES[current.theme][role]


def get_colour(role: str, alpha: float = 1.0) -> QColor:
    """Return a cached colour. Copy it before modifying it."""
    return _create_colour(get_hex_colour(role), alpha)


def blend_with_card(role: str, strength: float = 0.11) -> QColor:
    """Return the opaque blend of the colour of `role` over the card colour, with weight `strength`."""
    tint, card = get_colour(role), get_colour("card")
    channels = zip((tint.red(), tint.green(), tint.blue()), (card.red(), card.green(), card.blue()), strict=True)
    return QColor(*(round(strength * foreground + (1 - strength) * background) for foreground, background in channels))


def create_pen(role: str, width: float = 1.0, *, dashed: bool = False, alpha: float = 1.0) -> QPen:
    """The pen is not cosmetic, so its width follows both the scale and the device pixel ratio."""
    result = QPen(
        get_colour(role, alpha), width * current.scale, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    )
    result.setCapStyle(Qt.PenCapStyle.RoundCap)
    result.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    return result


def colourize_markup(markup: str, role: str) -> str:
    """Wrap the Typst math `markup` in the colour of `role`."""
    return f'#text(fill: rgb("{get_hex_colour(role)}"), ${markup}$)'


@lru_cache(maxsize=256)
def get_font(pixel_size: int, face: FontRole = "text") -> QFont:
    result = QFont(_FONT_FAMILIES[face])
    result.setPixelSize(max(1, pixel_size))
    result.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    result.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return result


@lru_cache(maxsize=1024)
def _create_colour(name: str, alpha: float) -> QColor:
    result = QColor(name)
    result.setAlphaF(alpha)
    return result


@cache
def _load_fonts() -> None:
    for path in (RESOURCE_DIRECTORY / "fonts").glob("*.?tf"):
        QFontDatabase.addApplicationFont(str(path))


def _create_palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(get_colour("card"), get_colour("page"))
    for name, roles in {
        "ink": (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        "card": (role.Base, role.HighlightedText, role.ToolTipBase),
        "page": (role.AlternateBase,),
        "fit": (role.Highlight, role.Link, role.Accent),
        "quiet": (role.PlaceholderText,),
    }.items():
        for colour_role in roles:
            palette.setColor(colour_role, get_colour(name))
    for colour_role in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, colour_role, blend_with_card("ink", 0.4))
    return palette


def build_style_sheet() -> str:
    """Set this on each top-level widget. On the application, it would restyle a page at every step of its assembly."""
    colours = THEMES[current.theme]
    tints = {f"{name}_wash": blend_with_card(name).name() for name in colours}
    template = (RESOURCE_DIRECTORY / "style.qss").read_text(encoding="utf-8").split("*/", 1)[1]
    scaled = re.sub(r"(\d+)px", lambda length: f"{max(1, int(int(length[1]) * current.scale))}px", template)
    return Template(scaled).substitute(colours, **tints, resources=RESOURCE_DIRECTORY.as_posix())
