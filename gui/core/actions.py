"""Menu actions. Views and the shortcut reference find an action by its object name."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from gui.core.theme import tr

type Shortcut = str | QKeySequence.StandardKey


def add_action(
    menu: QMenu, key: str, callback: Callable[[], object], *shortcuts: Shortcut, checked: bool | None = None
) -> QAction:
    """`key` is the translation key of the action's text. Its part after the dot becomes the object name."""
    action = menu.addAction(tr(key))
    action.setObjectName(key.split(".", 1)[1])
    sequences = [
        sequence
        for shortcut in shortcuts
        for sequence in ([QKeySequence(shortcut)] if isinstance(shortcut, str) else QKeySequence.keyBindings(shortcut))
    ]
    # Qt treats a duplicate sequence as ambiguous and ignores it.
    action.setShortcuts(list({sequence.toString(): sequence for sequence in sequences}.values()))
    if checked is not None:
        action.setCheckable(True)
        action.setChecked(checked)
    action.triggered.connect(lambda: callback())
    return action
