"""Disables menu actions while their conditions are false."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from gui.core.store import Store


class ActionEnabler(QObject):
    """Re-evaluates each condition when the store changes. Owned by `menu`."""

    def __init__(self, store: Store, menu: QMenu) -> None:
        super().__init__(menu)
        self._conditions: dict[QAction, Callable[[], bool]] = {}
        store.changed.connect(self._update_actions)

    def enable_when(self, action: QAction, condition: Callable[[], bool]) -> None:
        self._conditions[action] = condition
        action.setEnabled(condition())

    def _update_actions(self) -> None:
        for action, condition in self._conditions.items():
            action.setEnabled(condition())
