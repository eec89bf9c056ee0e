"""Per-user settings, which are stored outside any lecture."""

from dataclasses import asdict, dataclass
from typing import TypedDict

from PySide6.QtCore import QLocale, QSettings

from engine.messages import LANGUAGES, Language
from gui.core.theme import THEMES

ZOOM_LEVELS = (0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)


@dataclass(frozen=True)
class Preferences:
    theme: str = "light"
    zoom: float = 1.0
    language: Language = "en"


class PreferenceChanges(TypedDict, total=False):
    theme: str
    zoom: float
    language: Language


def open_settings() -> QSettings:
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "Nablab", "Nablab")


def load_preferences() -> Preferences:
    get_value = open_settings().value
    system_language: Language = "zh" if QLocale.system().uiLanguages()[0].startswith("zh") else "en"
    return Preferences(
        theme=next((theme for theme in THEMES if theme == get_value("theme")), "light"),
        zoom=next((zoom for zoom in ZOOM_LEVELS if str(zoom) == get_value("zoom")), 1.0),
        language=next((language for language in LANGUAGES if language == get_value("language")), system_language),
    )


def save_preferences(preferences: Preferences) -> None:
    store = open_settings()
    for name, value in asdict(preferences).items():
        store.setValue(name, str(value))
