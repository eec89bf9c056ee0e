"""The Present menu. Its shortcuts are global; `key_handler` has the unmodified keys of presenter mode."""

from functools import partial

from PySide6.QtWidgets import QMenu

from gui.core.action_enabler import ActionEnabler
from gui.core.actions import add_action
from gui.presenter.controller import PresenterController


def fill_present_menu(menu: QMenu, presenter: PresenterController) -> None:
    store, enabler = presenter.store, ActionEnabler(presenter.store, menu)

    def has_scenes() -> bool:
        return bool(store.lecture.scenes)

    add_action(menu, "presenter.present", presenter.start, "F5")
    add_action(menu, "presenter.present-all", partial(presenter.start, from_first=True), "Shift+F5")
    menu.addSeparator()
    for name, forward, keys in (("step-forward", True, "PgDown"), ("step-back", False, "PgUp")):
        step_action = add_action(menu, f"scenes.{name}", partial(presenter.step, forward), keys)
        enabler.enable_when(
            step_action, lambda: has_scenes() or presenter.is_active or store.stage.worksheet.revealed_count is not None
        )
    enabler.enable_when(add_action(menu, "presenter.overview", presenter.toggle_overview, "Ctrl+G"), has_scenes)
    reset_action = add_action(menu, "scenes.reset-scene", presenter.reset_scene, "Ctrl+R")
    enabler.enable_when(reset_action, lambda: store.lecture.current is not None)
    menu.addSeparator()
    for name, callback, shortcuts in (
        ("controls", presenter.toggle_controls, ["F6"]),
        ("blank", presenter.toggle_blank, ["F7"]),
        ("pointer", presenter.toggle_pointer, ["F8"]),
        ("console", presenter.toggle_console, ["F9"]),
        ("swap-screens", presenter.swap_screens, ["Shift+F9"]),
        ("stop", presenter.stop, []),
    ):
        enabler.enable_when(add_action(menu, f"presenter.{name}", callback, *shortcuts), lambda: presenter.is_active)
