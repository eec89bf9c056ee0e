"""The menu of detached drafts, shared by the Scenes menu and the scene strip."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from engine.document.lecture import SceneState
from engine.document.worksheet import find_step_line_numbers, split_lines
from gui.core.store import Store
from gui.core.theme import tr
from gui.widgets.escaping import escape_label

_MAX_SUMMARY_LENGTH = 60


def create_draft_menu(store: Store, parent: QWidget) -> QMenu:
    menu = QMenu(tr("scenes.detached-drafts"), parent)
    menu.aboutToShow.connect(partial(_fill_draft_menu, menu, store))
    return menu


def _fill_draft_menu(menu: QMenu, store: Store) -> None:
    menu.clear()
    for index, draft in reversed(list(enumerate(store.lecture.detached_drafts))):
        menu.addAction(f"{index + 1}. {_describe_draft(draft)}", partial(store.go_to_detached_draft, index))
    menu.addSeparator()
    menu.addAction(
        tr("scenes.discard-detached-drafts"), lambda: store.edit_lecture(replace(store.lecture, detached_drafts=()))
    )


def _describe_draft(draft: SceneState) -> str:
    """Return menu text: the workspace of `draft`, and its claim, last derivation step or column names."""
    if draft.workspace == "derivation":
        line_numbers = find_step_line_numbers(draft.worksheet.text)
        content = split_lines(draft.worksheet.text)[line_numbers[-1] - 1] if line_numbers else draft.worksheet.text
    elif draft.workspace == "least-squares":
        content = draft.regression.label or ", ".join(draft.regression.table.names)
    else:
        content = draft.claim.text
    summary = " ".join(content.split())
    if len(summary) > _MAX_SUMMARY_LENGTH:
        summary = summary[:_MAX_SUMMARY_LENGTH] + "…"
    return escape_label(f"{tr(f'window.{draft.workspace}')} · {summary}")
