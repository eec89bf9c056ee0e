"""The list of built-in derivations, and the toggles for the panels around the worksheet."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QVBoxLayout

from engine.analysis.prose import parse_prose
from engine.analysis.worksheet_values import apply_derivation, conform_worksheet_matrices
from engine.document.catalog.derivations import load_derivations
from engine.document.edits.worksheet import set_panel_shown
from engine.document.worksheet import Worksheet, extract_title, localize_comment
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import View
from gui.widgets.choice_list import ChoiceList
from gui.widgets.chrome import mark_as_chrome
from gui.widgets.controls import ColourCheckBox, create_plain_label
from gui.widgets.typesetting.boxes import Paragraph
from gui.widgets.typesetting.layout import Box
from gui.workspaces.derivation.controller import apply_state_edit, get_controller

CUSTOM_ID = "own"


class DerivationList(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        mark_as_chrome(self)
        self.setObjectName("card")
        self.setFixedWidth(px(236))
        self.choice_list = ChoiceList(13)
        self.choice_list.setAccessibleName(tr("derivation.derivations"))
        self.choice_list.activated.connect(self._select_derivation)
        self.switches = {
            "linked": ColourCheckBox(tr("derivation.linked"), "design"),
            "parameters": ColourCheckBox(tr("derivation.parameters"), "mine"),
            "matrices": ColourCheckBox(tr("derivation.matrices"), "fit"),
        }
        switch_layout = QVBoxLayout()
        switch_layout.setContentsMargins(px(6), 0, px(4), px(4))
        switch_layout.setSpacing(px(3))
        switch_layout.addWidget(create_plain_label(tr("derivation.show"), "heading"))
        for name, switch in self.switches.items():
            switch.clicked.connect(partial(self._toggle_option, name))
            switch_layout.addWidget(switch)
        self.switches["linked"].setToolTip(tr("derivation.linked-tip"))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(px(8), px(6), px(2), px(6))
        layout.addWidget(self.choice_list, 1)
        layout.addLayout(switch_layout)

    def get_inputs(self) -> object:
        worksheet = self.store.stage.worksheet
        return (
            extract_title(worksheet.text),
            worksheet.is_linked,
            worksheet.shown,
            get_controller(self.store).outline.is_linkable,
        )

    def draw(self) -> None:
        worksheet, is_linkable = self.store.stage.worksheet, get_controller(self.store).outline.is_linkable
        is_linked = worksheet.is_linked and is_linkable
        switch_states = {
            "linked": (is_linkable, is_linked),
            "parameters": (is_linked, is_linked and "parameters" in worksheet.shown),
        }
        for name, switch in self.switches.items():
            is_enabled, is_checked = switch_states.get(name, (True, name in worksheet.shown))
            switch.setEnabled(is_enabled)
            switch.setChecked(is_checked)
        self._update_list()

    def _update_list(self) -> None:
        correct_items: dict[str, Box] = {}
        error_items: dict[str, Box] = {}
        for name, derivation in load_derivations().items():
            title = localize_comment(extract_title(derivation.text), theme.current.language)
            (error_items if derivation.has_error else correct_items)[name] = Paragraph(parse_prose(title))
        correct_items[CUSTOM_ID] = Paragraph(tr("derivation.write"))
        current_id, is_editing = self._get_current_id(), "editor" in self.store.stage.worksheet.shown
        groups = {tr("derivation.derivations"): correct_items, tr("derivation.slips"): error_items}
        self.choice_list.show_choices(groups, current_id if current_id != CUSTOM_ID or is_editing else None)

    def _get_current_id(self) -> str:
        title = extract_title(self.store.stage.worksheet.text)
        return next(
            (name for name, derivation in load_derivations().items() if extract_title(derivation.text) == title),
            CUSTOM_ID,
        )

    def _select_derivation(self, name: str) -> None:
        state, is_custom = self.store.stage, self._get_current_id() == CUSTOM_ID
        if name != CUSTOM_ID:
            apply_state_edit(self.store, apply_derivation(state, load_derivations()[name]))
        elif is_custom:
            self.store.update_view_state(worksheet=set_panel_shown(state.worksheet, "editor", True))
        else:
            self.store.edit(worksheet=Worksheet("", shown=frozenset({"editor", "matrices"})))

    def _toggle_option(self, name: str) -> None:
        state, is_checked = self.store.stage, self.switches[name].isChecked()
        if name == "linked":
            worksheet = set_panel_shown(replace(state.worksheet, is_linked=is_checked), "matrices", not is_checked)
            outline = get_controller(self.store).outline
            apply_state_edit(self.store, conform_worksheet_matrices(replace(state, worksheet=worksheet), outline))
        else:
            self.store.edit(worksheet=set_panel_shown(state.worksheet, name, is_checked))
