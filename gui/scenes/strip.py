"""The strip of scenes along the bottom of the window."""

from functools import cached_property, partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QMenu

from engine.document.edits.drafts import get_scene_status
from engine.document.edits.scenes import move_scene
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import View
from gui.scenes.commands import create_scene_commands
from gui.scenes.draft_menu import create_draft_menu
from gui.scenes.thumbnails import ThumbnailCache
from gui.widgets.controls import create_button
lazy from gui.scenes.scene_list import SceneList

_COMMANDS_BY_SHORTCUT = {
    "F2": "edit-scene",
    "Del": "delete-scene",
    "Ctrl+Left": "move-earlier",
    "Ctrl+Right": "move-later",
}
_CURSOR_OFFSETS = {"move-earlier": -1, "move-later": 1}


class SceneStrip(View):
    """Hidden while collapsed, while the lecture has no scenes, and in the lessons workspace."""

    def __init__(self, store: Store, thumbnails: ThumbnailCache) -> None:
        super().__init__(store)
        self.setObjectName("strip")
        self._thumbnails = thumbnails
        self.drafts_button = create_button("")
        self.drafts_button.setMenu(create_draft_menu(store, self))

    @cached_property
    def scene_list(self) -> SceneList:
        """Created on first use, to shorten startup."""
        store = self.store
        view = SceneList(self._thumbnails)
        view.marks_drafts = True
        view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setFixedHeight(view.cell_size.height() + px(8))
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.setToolTip(tr("scenes.strip-tip"))
        view.scene_activated.connect(self._open_scene)
        view.doubleClicked.connect(lambda: self._run_command("edit-scene"))
        view.scene_dragged.connect(
            lambda start, end: store.edit_lecture(move_scene(store.lecture, start, end), "reorder")
        )
        view.drag_finished.connect(store.end_gesture)
        view.customContextMenuRequested.connect(self._show_context_menu)
        for keys, command in _COMMANDS_BY_SHORTCUT.items():
            QShortcut(
                QKeySequence(keys), view, partial(self._run_command, command), context=Qt.ShortcutContext.WidgetShortcut
            )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(px(8), px(4), px(8), 0)
        layout.setSpacing(px(10))
        layout.addWidget(view)
        layout.addWidget(self.drafts_button)
        view.show()
        return view

    def refresh(self) -> None:
        store = self.store
        should_show = store.is_chrome_visible and not store.is_strip_collapsed and store.stage.workspace != "lessons"
        self.setVisible(should_show and bool(store.lecture.scenes))
        super().refresh()

    def get_inputs(self) -> object:
        lecture = self.store.lecture
        status = None if lecture.current is None else get_scene_status(lecture, lecture.current)
        return id(lecture.scenes), lecture.current, status, len(lecture.detached_drafts)

    def draw(self) -> None:
        self.scene_list.show_scenes(self.store.lecture)
        draft_count = len(self.store.lecture.detached_drafts)
        self.drafts_button.setText(tr("scenes.detached-drafts-button", count=draft_count))
        self.drafts_button.setVisible(draft_count > 0)

    def _open_scene(self, index: int) -> None:
        """Open the scene at `index`. The current scene is not reset, since the click may start a double click."""
        lecture = self.store.lecture
        if index >= len(lecture.scenes):  # An undo removed the scene after the list was drawn.
            return
        if index != lecture.current:
            self.store.go_to_scene(index)
        elif lecture.stage.workspace != (workspace := lecture.scenes[index].stage.workspace):
            self.store.update_view_state(workspace=workspace, enlarged_panel="")

    def _run_command(self, command: str) -> None:
        index = self.scene_list.currentIndex().row()
        if 0 <= index < len(self.store.lecture.scenes):
            create_scene_commands(self.store, self.window())[command](index)
            self.refresh()
            self.scene_list.set_cursor_row(index + _CURSOR_OFFSETS.get(command, 0))

    def _show_context_menu(self, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        index = self.scene_list.currentIndex().row()
        status = self.scene_list.get_status(index) if 0 <= index < len(self.store.lecture.scenes) else None
        for command in create_scene_commands(self.store, self):
            if command != "update-scene" or status is None:
                menu.addAction(tr(f"scenes.{command}"), partial(self._run_command, command))
                continue
            if status == "draft":
                menu.addAction(tr("scenes.store-draft"), partial(self._run_command, command))
            menu.addAction(tr("scenes.reset-scene"), partial(self.store.reset_scene, index))
        menu.popup(self.scene_list.viewport().mapToGlobal(point))
