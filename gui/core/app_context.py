"""The interface through which menus, dialogs and the presenter reach the main window without importing it."""

from typing import Protocol, Unpack

from PySide6.QtCore import SignalInstance
from PySide6.QtWidgets import QMainWindow, QWidget

from engine.document.lecture import Lecture
from gui.core.preferences import PreferenceChanges, Preferences
from gui.core.store import Store


class AppContext(Protocol):
    store: Store
    preferences: Preferences

    @property
    def main_window(self) -> QMainWindow: ...

    @property
    def pages(self) -> QWidget:
        """The widget that displays the stage. Every rebuild replaces it."""

    @property
    def views_rebuilt(self) -> SignalInstance:
        """Emitted after the views were rebuilt."""

    def request_rebuild(self) -> None:
        """Rebuild the views in the next frame."""

    def update_preferences(self, **changes: Unpack[PreferenceChanges]) -> None:
        """Save `changes` to the preferences and rebuild the views."""

    def open_lecture_copy(self, lecture: Lecture) -> None:
        """Open `lecture` as an untitled document, after asking about unsaved changes."""
