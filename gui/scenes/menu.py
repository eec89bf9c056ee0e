"""The Scenes menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from engine.document.edits.drafts import discard_scene_drafts
from gui.core.action_enabler import ActionEnabler
from gui.core.actions import add_action
from gui.core.app_context import AppContext
from gui.scenes.commands import add_scene, create_scene_commands, edit_lecture_title
from gui.scenes.draft_menu import create_draft_menu

_SHORTCUTS = {
    "edit-scene": ["Ctrl+Shift+K"],
    "update-scene": ["Ctrl+Shift+R"],
    "duplicate-scene": ["Ctrl+Shift+D"],
    "move-earlier": ["Ctrl+Shift+PgUp"],
    "move-later": ["Ctrl+Shift+PgDown"],
}


def fill_scenes_menu(menu: QMenu, context: AppContext) -> None:
    store, window, enabler = context.store, context.main_window, ActionEnabler(context.store, menu)

    def run_on_current_scene(command: Callable[[int], None]) -> None:
        if store.lecture.current is not None:
            command(store.lecture.current)

    def reset_all_scenes() -> None:
        store.commit_input()
        store.edit_lecture(discard_scene_drafts(store.lecture))

    add_scene_action = add_action(menu, "scenes.keep-scene", partial(add_scene, store, window), "Ctrl+K")
    enabler.enable_when(add_scene_action, lambda: store.stage.workspace != "lessons")
    for name, command in create_scene_commands(store, window).items():
        action = add_action(menu, f"scenes.{name}", partial(run_on_current_scene, command), *_SHORTCUTS.get(name, ()))
        enabler.enable_when(action, lambda: store.lecture.current is not None)
    menu.addSeparator()
    reset_all = add_action(menu, "scenes.reset-all-scenes", reset_all_scenes)
    enabler.enable_when(reset_all, lambda: bool(store.lecture.scenes))
    enabler.enable_when(menu.addMenu(create_draft_menu(store, menu)), lambda: bool(store.lecture.detached_drafts))
    menu.addSeparator()
    add_action(menu, "scenes.name-lecture", partial(edit_lecture_title, store, window))
    strip_action = add_action(menu, "scenes.show-strip", store.toggle_strip, "F4", checked=not store.is_strip_collapsed)
    enabler.enable_when(strip_action, lambda: bool(store.lecture.scenes))
