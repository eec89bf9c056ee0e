"""Chrome is the authoring UI: tooltips, and every widget whose Qt property "chrome" is True."""

from PySide6.QtCore import QChildEvent, QEvent, QObject
from PySide6.QtWidgets import QWidget


def mark_as_chrome[Widget: QWidget](widget: Widget) -> Widget:
    widget.setProperty("chrome", True)
    return widget


def hide_chrome(root: QWidget) -> None:
    """Permanently hide the chrome under `root`, including later children. Showing it again requires a rebuild."""
    _ChromeFilter(root).install_recursively(root)


class _ChromeFilter(QObject):
    def install_recursively(self, root: QWidget) -> None:
        for widget in (root, *root.findChildren(QWidget)):
            if widget.property("chrome"):
                widget.hide()
            widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        event_type = event.type()
        if event_type == QEvent.Type.ShowToParent and isinstance(watched, QWidget) and watched.property("chrome"):
            watched.hide()
        elif isinstance(event, QChildEvent) and event.polished() and isinstance(child := event.child(), QWidget):
            self.install_recursively(child)
        return event_type == QEvent.Type.ToolTip
