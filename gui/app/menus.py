"""The menu bar."""

from functools import partial
from typing import Protocol, runtime_checkable

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMenuBar, QMessageBox, QWidget

from engine.messages import LANGUAGES, Message
from gui.core.actions import add_action
from gui.core.app_context import AppContext
from gui.core.preferences import ZOOM_LEVELS
from gui.core.theme import THEMES, tr
from gui.export.menu import add_export_menu
from gui.files.controller import FileController
from gui.panels.base import Panel
from gui.presenter.controller import PresenterController
from gui.presenter.menu import fill_present_menu
from gui.scenes.menu import fill_scenes_menu
from gui.workspaces.registry import WORKSPACES
lazy from gui.help.dialog import show_help

Key = QKeySequence.StandardKey


def build_menu_bar(context: AppContext, files: FileController, presenter: PresenterController) -> QMenuBar:
    menu_bar = QMenuBar(context.main_window)

    def add_menu(title_key: str) -> QMenu:
        menu_bar.addMenu(menu := QMenu(tr(title_key), menu_bar))
        return menu

    _fill_file_menu(add_menu("window.file-menu"), context, files)
    _fill_edit_menu(add_menu("window.edit-menu"), context, files)
    _fill_view_menu(add_menu("window.view-menu"), context)
    fill_scenes_menu(add_menu("window.scenes-menu"), context)
    fill_present_menu(add_menu("window.present-menu"), presenter)
    _fill_help_menu(add_menu("window.help-menu"), context)
    return menu_bar


def _fill_file_menu(menu: QMenu, context: AppContext, files: FileController) -> None:
    files.fill_menu(menu)
    add_export_menu(menu, context, files)
    menu.addSeparator()
    add_action(menu, "window.quit", context.main_window.close, "Ctrl+Q")


def _fill_edit_menu(menu: QMenu, context: AppContext, files: FileController) -> None:
    add_action(menu, "window.undo", context.store.undo, Key.Undo)
    add_action(menu, "window.redo", context.store.redo, Key.Redo, "Ctrl+Shift+Z", "Ctrl+Y")
    menu.addSeparator()
    add_action(menu, "window.copy", partial(_copy_selection, context.main_window), Key.Copy)
    add_action(menu, "window.paste", partial(_paste_clipboard, context, files), Key.Paste)


def _fill_view_menu(menu: QMenu, context: AppContext) -> None:
    preferences = context.preferences
    for number, workspace in enumerate(WORKSPACES, start=1):
        show_workspace = partial(context.store.update_view_state, workspace=workspace, enlarged_panel="")
        add_action(menu, f"window.{workspace}", show_workspace, f"Ctrl+{number}")
    menu.addSeparator()
    add_action(menu, "window.enlarge-focused", partial(_toggle_enlarged, context.main_window), "Ctrl+E")
    zoom_index = ZOOM_LEVELS.index(preferences.zoom)
    for name, zoom, shortcuts in (
        ("zoom-in", ZOOM_LEVELS[min(zoom_index + 1, len(ZOOM_LEVELS) - 1)], ("Ctrl++", "Ctrl+=")),
        ("zoom-out", ZOOM_LEVELS[max(zoom_index - 1, 0)], ("Ctrl+-",)),
        ("zoom-reset", 1.0, ("Ctrl+0",)),
    ):
        add_action(menu, f"window.{name}", partial(context.update_preferences, zoom=zoom), *shortcuts)
    menu.addSeparator()
    for theme in THEMES:
        add_action(
            menu,
            f"window.theme-{theme}",
            partial(context.update_preferences, theme=theme),
            checked=theme == preferences.theme,
        )
    menu.addSeparator()
    other_language = next(language for language in LANGUAGES if language != preferences.language)
    add_action(menu, "window.switch-language", partial(context.update_preferences, language=other_language), "Ctrl+L")


def _fill_help_menu(menu: QMenu, context: AppContext) -> None:
    add_action(menu, "help.shortcuts", lambda: show_help("shortcuts", context), "F1")
    add_action(menu, "help.notation", lambda: show_help("notation", context), "Shift+F1")
    menu.addSeparator()
    about_text = tr("window.about-text", version=QApplication.applicationVersion())
    add_action(menu, "window.about", partial(QMessageBox.about, context.main_window, tr("window.about"), about_text))


@runtime_checkable
class _SupportsCopy(Protocol):
    def copy(self) -> object: ...


@runtime_checkable
class _SupportsPaste(Protocol):
    def paste(self) -> object: ...


def _copy_selection(window: QWidget) -> None:
    if isinstance(focus := window.focusWidget(), _SupportsCopy):
        focus.copy()


def _paste_clipboard(context: AppContext, files: FileController) -> None:
    """Paste into the focused widget if it supports that. Otherwise paste a table, except in a matrix workspace."""
    if isinstance(focus := context.main_window.focusWidget(), _SupportsPaste):
        focus.paste()
    elif context.store.stage.workspace in ("identities", "derivation"):
        context.store.notify(Message("derivation.paste-where"))
    else:
        files.paste_table()


def _toggle_enlarged(window: QWidget) -> None:
    cards = [card for card in window.findChildren(Panel) if card.isVisible()]
    focus = window.focusWidget()
    cards.sort(key=lambda card: (not card.underMouse(), not (focus and card.isAncestorOf(focus))))
    if cards:
        cards[0].toggle_enlarged()
