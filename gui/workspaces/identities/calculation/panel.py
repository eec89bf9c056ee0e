"""The panel that evaluates the claim on the user's matrices. A gradient has one tab for each view."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QHBoxLayout, QSlider, QWidget

from engine.analysis.claim_evaluation import ClaimEvaluation, find_gradient, get_parsed_claim, orient_entry
from engine.analysis.gradient_terms import FINITE_DIFFERENCES_KEY, GradientClaim, analyze_gradient_claim
from engine.calculus.closed_form import Gradient
from engine.document.claim import MIN_STEP_EXPONENT, Claim, GradientView
from engine.document.worksheet import Worksheet
from engine.errors import NablabError
from engine.messages import Message
from engine.printing.plain import to_plain_text
from engine.printing.typeset import to_latex
from gui.core import theme
from gui.core.jobs import Progress
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import Panel
from gui.widgets.chrome import mark_as_chrome
from gui.widgets.controls import create_button
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.widgets.popup_menu import show_popup_menu
from gui.widgets.typesetting.boxes import CENTRE, Paragraph, Scaled
from gui.widgets.typesetting.layout import Box
from gui.workspaces.identities.calculation.gradient import (
    build_methods_view,
    build_occurrences_view,
    build_sides_view,
    build_step_size_label,
)
from gui.workspaces.identities.calculation.products import build_products_view
from gui.workspaces.identities.calculation.steps import build_steps_view
from gui.workspaces.identities.controller import ClaimQuery, get_highlighted_tags, get_operands
lazy from engine.calculus.numpy_source import generate_numpy_source

_VIEW_BUILDERS: Mapping[GradientView, Callable[[ClaimEvaluation, GradientClaim, Claim, Progress], Box]] = {
    "sides": lambda evaluation, analysis, claim, _: build_sides_view(evaluation, analysis, claim),
    "products": lambda evaluation, analysis, *_: build_products_view(evaluation, analysis.sides),
    "places": lambda evaluation, analysis, claim, _: build_occurrences_view(evaluation, analysis, claim),
    "ways": lambda evaluation, analysis, claim, _: build_methods_view(evaluation, analysis, claim),
    "steps": lambda _, analysis, __, report: build_steps_view(analysis, report),
}


class CalculationPanel(Panel):
    name = "working"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("claim.working-title"))
        self.gradient_claim: GradientClaim | None = None
        self._content_key: object = None
        self.tabs = {
            name: create_button(tr(f"claim.{name}"), partial(self._set_aspect, name), role="quiet")
            for name in _VIEW_BUILDERS
        }
        for tab in self.tabs.values():
            tab.setCheckable(True)
            tab.setAutoExclusive(True)
            self.toolbar.addWidget(tab)
        self.formula_view = FormulaView(max_font_size=40 if store.stage.enlarged_panel == self.name else 24)
        self.formula_view.hovered.connect(store.set_hover)
        self.formula_view.activated.connect(self._select_entry)
        self.body.addWidget(self.formula_view, 1)

        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, -MIN_STEP_EXPONENT)
        self.slider.setPageStep(1)
        self.slider.setAccessibleName(tr("claim.step"))
        self.slider.setMaximumWidth(px(260))
        self.slider.valueChanged.connect(self._set_step_size)
        self.slider.sliderReleased.connect(store.end_gesture)
        self._step_label = Label(size=15, wraps=False)
        self._step_label.setFixedWidth(px(130))
        self._step_controls = QWidget()
        step_layout = QHBoxLayout(self._step_controls)
        step_layout.setContentsMargins(0, 0, 0, 0)
        step_layout.addWidget(self._step_label)
        step_layout.addWidget(self.slider, 1)
        step_layout.addStretch()
        self.copy_button = mark_as_chrome(create_button(tr("claim.copy"), self._show_copy_menu, role="quiet"))
        self.worksheet_button = mark_as_chrome(
            create_button(tr("claim.open-worksheet"), self._open_worksheet, role="quiet")
        )
        footer = QHBoxLayout()
        footer.addWidget(self._step_controls, 2)
        footer.addStretch(1)
        footer.addWidget(self.worksheet_button)
        footer.addWidget(self.copy_button)
        self.body.addLayout(footer)
        self._query = ClaimQuery(
            self,
            self._show_content,
            lambda _: self.formula_view.set_dimmed(True),
            lambda: self.formula_view.set_dimmed(True),
        )

    def get_inputs(self) -> object:
        return self.store.stage.claim, get_operands(self.store), self.store.hover

    def draw(self) -> None:
        claim = self.store.stage.claim
        if self._content_key != (key := (claim, get_operands(self.store))):
            self._content_key = key
            self._update_controls(claim)
            if claim.is_hidden:
                self._query.cancel()
                self._show_content((None, Scaled(Paragraph(Message("claim.veiled"), "quiet", CENTRE), 0.7)))
            else:
                self._query.evaluate(partial(_build_content, claim))
        self._update_highlights()

    def discard_last_good_state(self) -> None:
        super().discard_last_good_state()
        self.gradient_claim = self._content_key = None
        self.invalidate()

    def _update_controls(self, claim: Claim) -> None:
        parsed = get_parsed_claim(claim.text)
        if parsed.error and self.gradient_claim:
            return  # The last valid content stays, with its controls.
        is_gradient = bool(find_gradient(parsed.sides)) and not claim.is_hidden
        self.set_title(Message("claim.gradient-title" if is_gradient else "claim.working-title"))
        for widget in (*self.tabs.values(), self.copy_button):
            widget.setVisible(is_gradient)
        self.tabs[claim.gradient_view].setChecked(True)
        self.worksheet_button.setVisible(is_gradient and claim.gradient_view == "steps")
        self._step_controls.setVisible(is_gradient and claim.gradient_view in ("sides", "ways"))
        self.slider.setValue(-claim.step_exponent)
        self._step_label.show_box(build_step_size_label(claim))

    def _show_content(self, content: tuple[GradientClaim | None, Box]) -> None:
        self.gradient_claim = content[0]
        self.formula_view.show_box(content[1])
        self._update_highlights()

    def _update_highlights(self) -> None:
        analysis, claim = self.gradient_claim, self.store.stage.claim
        self.formula_view.set_highlights(
            get_highlighted_tags(self.store), analysis.get_selected_tags(claim.entry) if analysis else ()
        )

    def _select_entry(self, tag: tuple[object, int, int]) -> None:
        expr, row, column = tag
        if self.gradient_claim and expr in (*self.gradient_claim.derivative_nodes, FINITE_DIFFERENCES_KEY):
            entry = orient_entry(self.gradient_claim.gradient, (row, column))
            self.store.update_view_state(claim=replace(self.store.stage.claim, entry=entry))

    def _set_aspect(self, aspect: GradientView) -> None:
        self.store.update_view_state(claim=replace(self.store.stage.claim, gradient_view=aspect))

    def _set_step_size(self, position: int) -> None:
        self.store.edit("step", claim=replace(self.store.stage.claim, step_exponent=-position))

    def _get_closed_form(self) -> Gradient | None:
        """Derive at symbolic sizes, so that the result does not depend on the matrices in the editors."""
        analysis = analyze_gradient_claim(get_parsed_claim(self.store.stage.claim.text).sides)
        if analysis and isinstance(analysis.closed_form, NablabError):
            self.store.notify(analysis.closed_form.message)
        return analysis.closed_form if analysis and isinstance(analysis.closed_form, Gradient) else None

    def _open_worksheet(self) -> None:
        if gradient := self._get_closed_form():
            worksheet = Worksheet(text=gradient.to_worksheet(theme.current.language))
            self.store.edit(worksheet=worksheet, workspace="derivation", enlarged_panel="")

    def _show_copy_menu(self) -> None:
        if not (gradient := self._get_closed_form()):
            return
        formatters: dict[str, Callable[[], str]] = {
            "latex": lambda: to_latex(gradient.unevaluated_expr, gradient.expr),
            "text": lambda: to_plain_text(gradient.expr),
            "numpy": lambda: generate_numpy_source(gradient),
        }
        show_popup_menu(
            self.copy_button,
            {tr(f"claim.copy-{name}"): partial(self._copy_text, formatter) for name, formatter in formatters.items()},
        )

    def _copy_text(self, formatter: Callable[[], str]) -> None:
        try:
            QApplication.clipboard().setText(formatter())
        except NablabError as error:
            self.store.notify(error.message)


def _build_content(claim: Claim, evaluation: ClaimEvaluation, report: Progress) -> tuple[GradientClaim | None, Box]:
    analysis = analyze_gradient_claim(evaluation.sides)
    return analysis, _VIEW_BUILDERS[claim.gradient_view](
        evaluation, analysis, claim, report
    ) if analysis else build_products_view(evaluation, evaluation.sides)
