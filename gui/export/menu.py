"""The Export submenu. Its actions are imported on first use, for a quick start."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from gui.core.action_enabler import ActionEnabler
from gui.core.actions import add_action
from gui.core.app_context import AppContext
from gui.core.theme import tr
from gui.files.controller import FileController
from gui.panels.base import Panel
from gui.widgets.escaping import escape_label
lazy from gui.export.actions import ExportActions


def add_export_menu(parent: QMenu, context: AppContext, files: FileController) -> None:
    def get_exports() -> ExportActions:
        context.store.commit_input()
        return context.main_window.findChild(ExportActions) or ExportActions(context, files)

    menu = parent.addMenu(tr("export.menu"))
    add_action(menu, "export.handout", lambda: get_exports().export_handout(), "Ctrl+P")
    add_action(menu, "export.latex", lambda: get_exports().export_latex())
    add_action(menu, "export.for-students", lambda: get_exports().export_student_copy())
    menu.addSeparator()
    stage_actions = [
        add_action(menu, "export.export-scene", lambda: get_exports().export_image(), "Ctrl+Shift+E"),
        _add_panel_menu(menu, "export-panel", context, lambda panel: get_exports().export_image(panel)).menuAction(),
        menu.addSeparator(),
        add_action(menu, "export.copy-scene", lambda: get_exports().copy_image(), "Ctrl+Shift+C"),
        _add_panel_menu(menu, "copy-panel", context, lambda panel: get_exports().copy_image(panel)).menuAction(),
        add_action(menu, "export.copy-latex", lambda: get_exports().copy_latex()),
    ]
    enabler = ActionEnabler(context.store, menu)
    for action in stage_actions:
        enabler.enable_when(action, lambda: context.store.stage.workspace != "lessons")


def _add_panel_menu(parent: QMenu, name: str, context: AppContext, on_select: Callable[[str], None]) -> QMenu:
    menu = parent.addMenu(tr(f"export.{name}"))
    menu.setObjectName(name)

    def fill_menu() -> None:
        menu.clear()
        for card in context.pages.findChildren(Panel):
            if card.isVisible():
                menu.addAction(escape_label(card.accessibleName()), partial(on_select, card.name))

    menu.aboutToShow.connect(fill_menu)
    return menu
