"""A popup menu below a button."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from gui.widgets.escaping import escape_label


def show_popup_menu(button: QWidget, *groups: Mapping[str, Callable[[], object]]) -> None:
    """Each of `groups` maps labels to callbacks. Separators divide the groups."""
    menu = QMenu(button.parentWidget())
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for group in groups:
        menu.addSeparator()
        for label, callback in group.items():
            menu.addAction(escape_label(label), callback)
    menu.popup(button.mapToGlobal(button.rect().bottomLeft()))
