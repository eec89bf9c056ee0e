"""The header bar: workspace tabs and buttons for frequent actions."""

from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from gui.core.preferences import open_settings
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import View
from gui.widgets.controls import create_button
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import MathBox, Paragraph, Row
from gui.workspaces.registry import WORKSPACES

_SEEN_LESSONS_KEY = "seen-lessons"


class HeaderBar(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.setObjectName("header")
        self.tabs = {
            workspace: create_button(tr(f"window.{workspace}"), partial(self.trigger_action, workspace), role="tab")
            for workspace in WORKSPACES
        }
        self.buttons = {
            action: create_button(tr(f"window.{action}-button"), partial(self.trigger_action, action))
            for action in ("undo", "redo", "switch-language", "keep-scene", "present")
        }
        self.buttons["present"].setProperty("role", "primary")
        self.strip_button = create_button(
            "", partial(self.trigger_action, "show-strip"), tooltip=tr("scenes.show-strip")
        )
        self.strip_button.setCheckable(True)
        self.lessons_button = create_button(
            tr("lessons.invitation"), partial(self.trigger_action, "lessons"), role="invitation"
        )
        self._is_new_user = not open_settings().contains(_SEEN_LESSONS_KEY)

        self._logo = Label(Row((MathBox("nabla"), Paragraph("Nablab"))), size=19, wraps=False)
        self._logo.setFixedWidth(self._logo.sizeHint().width() + px(28))
        self._layout_key: object = None

        layout = QHBoxLayout(self)
        layout.setSizeConstraint(QHBoxLayout.SizeConstraint.SetNoConstraint)
        layout.setContentsMargins(px(18), 0, px(10), 0)
        layout.setSpacing(px(6))
        layout.addWidget(self._logo)
        for tab in self.tabs.values():
            tab.setCheckable(True)
            tab.setAutoExclusive(True)
            layout.addWidget(tab)
        layout.addWidget(self.lessons_button)
        layout.addStretch()
        layout.addWidget(self.strip_button)
        for button in self.buttons.values():
            layout.addWidget(button)

    def get_inputs(self) -> object:
        store, history = self.store, self.store.history
        strip_state = len(store.lecture.scenes), store.is_strip_collapsed
        return store.stage.workspace, bool(history.past), bool(history.future), strip_state

    def draw(self) -> None:
        self.tabs[self.store.stage.workspace].setChecked(True)
        self.buttons["undo"].setEnabled(bool(self.store.history.past))
        self.buttons["redo"].setEnabled(bool(self.store.history.future))
        scene_count, is_lessons_workspace = len(self.store.lecture.scenes), self.store.stage.workspace == "lessons"
        self.buttons["keep-scene"].setEnabled(not is_lessons_workspace)
        self.strip_button.setText(tr("scenes.strip-button", count=scene_count))
        self.strip_button.setChecked(not self.store.is_strip_collapsed)
        if is_lessons_workspace and self._is_new_user:
            self._is_new_user = False
            open_settings().setValue(_SEEN_LESSONS_KEY, True)
        self._hide_overflow()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._hide_overflow()

    def _hide_overflow(self) -> None:
        """Hide the lowest-priority widgets that do not fit. Their actions remain in the menus."""
        scene_count = len(self.store.lecture.scenes)
        if self._layout_key == (layout_key := (self.width(), scene_count, self._is_new_user)):
            return
        self._layout_key = layout_key
        undo, redo, language, add_scene, present = self.buttons.values()
        is_applicable: dict[QWidget, bool] = {
            self.strip_button: bool(scene_count),
            self.lessons_button: self._is_new_user and not scene_count,
        }
        available_width = self.width() - px(28) - sum(tab.sizeHint().width() + px(6) for tab in self.tabs.values())
        for widget in (present, language, add_scene, self.strip_button, undo, redo, self.lessons_button, self._logo):
            if should_show := is_applicable.get(widget, True):
                available_width -= max(widget.sizeHint().width(), widget.minimumWidth()) + px(6)
            widget.setVisible(should_show and available_width >= 0)
