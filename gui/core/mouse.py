"""The application-wide state of the mouse pointer."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication


def is_dragging() -> bool:
    """Return whether any mouse button is pressed."""
    return QGuiApplication.mouseButtons() != Qt.MouseButton.NoButton
