"""The panel in which a claim is typed, with its verdict and follow-up actions."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from engine.algebra import operations as op
from engine.analysis.claim_evaluation import find_gradient, get_parsed_claim
from engine.checker.verdict import Verdict
from engine.document.catalog.identities import load_identities
from engine.document.edits.operands import Matrices, conform_matrices, set_matrix_values
from engine.errors import NablabError
from engine.messages import Message
from engine.printing.plain import to_plain_text
from engine.printing.typeset import to_unicode
from gui.core import theme
from gui.core.async_query import AsyncQuery
from gui.core.mouse import is_dragging
from gui.core.store import Store
from gui.core.theme import localize, px, tr
from gui.panels.base import Panel
from gui.widgets.chrome import mark_as_chrome
from gui.widgets.controls import create_button
from gui.widgets.escaping import escape_tooltip
from gui.widgets.formula_input import FormulaInput
from gui.widgets.formula_view import FormulaView
from gui.widgets.popup_menu import show_popup_menu
from gui.widgets.typesetting.boxes import Row
from gui.widgets.typesetting.equation_chain import create_chain_box
from gui.widgets.typesetting.layout import WidthCache
from gui.workspaces.identities.claim.results import (
    NumericClaimResult,
    build_counterexample_section,
    build_status_box,
    check_general_claim,
    check_numeric_claim,
)
from gui.workspaces.identities.controller import ClaimQuery, get_operands, select_identity

_FORMULA_FONT_SIZE, _STATUS_FONT_SIZE = 27, 14.5  # Used to measure the minimum heights.
_MAX_FORMULA_HEIGHT, _MAX_STATUS_HEIGHT = 72, 100
_NARROW_WIDTH, _FULL_WIDTH = 480, 800  # Approximate text widths, with and without a counterexample.


class ClaimPanel(Panel):
    name = "claim"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("claim.title"))
        self.verdict: Verdict | NablabError | None = None
        self.numeric_result: NumericClaimResult | NablabError | None = None
        self._checked_text: str | None = None
        self._claim = store.stage.claim  # As last drawn: a result can arrive while the panel is hidden.
        self._is_enlarged = store.stage.enlarged_panel == self.name
        self._measured_key: object = None
        self.input = FormulaInput()
        self.input.setAccessibleName(tr("claim.title"))
        self.input.setPlaceholderText(tr("claim.placeholder"))
        self.input.edited.connect(self._on_text_edited)
        self.input.finished.connect(store.end_gesture)
        self.examples_button = mark_as_chrome(
            create_button(tr("claim.examples"), self._show_examples_menu, role="quiet")
        )
        self.title.hide()
        self.toolbar.addWidget(self.input, 1)
        self.toolbar.addWidget(self.examples_button)

        font_scale = 2 if self._is_enlarged else 1
        self.formula = FormulaView(max_font_size=36 * font_scale, min_font_size=16)
        self.formula.viewport().installEventFilter(self)
        self.formula.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        self.status = FormulaView(max_font_size=15 * font_scale, min_font_size=11)
        self.counterexample_view = FormulaView(max_font_size=17 * font_scale, min_font_size=11)
        self.counterexample_view.hide()
        self.buttons = {
            name: create_button(tr(f"claim.{name}"), on_click, role=role)
            for name, on_click, role in (
                ("reveal", partial(self._set_hidden, False), "primary"),
                ("load", self._load_counterexample, "primary"),
                ("conform", self._conform_matrices, "primary"),
                ("differentiate", self._show_variables_menu, ""),
                ("derive", self._show_steps, ""),
                ("notation", partial(self.trigger_action, "notation"), ""),
                ("veil", partial(self._set_hidden, True), "quiet"),
            )
        }
        mark_as_chrome(self.buttons["veil"])
        button_layout = QVBoxLayout()
        button_layout.setSpacing(px(3))
        button_layout.addStretch()
        for button in self.buttons.values():
            button_layout.addWidget(button)
            button.hide()
        button_layout.addStretch()
        self._view_layout = QVBoxLayout()
        self._view_layout.setSpacing(px(2))
        self._view_layout.addWidget(self.formula, 4)
        self._view_layout.addWidget(self.status, 6)
        content_layout = QHBoxLayout()
        content_layout.addLayout(self._view_layout, 8)
        (self._view_layout if self._is_enlarged else content_layout).addWidget(self.counterexample_view, 5)
        content_layout.addLayout(button_layout)
        if not store.is_chrome_visible:
            # The input is hidden, and takes no space, until the formula is clicked.
            self.input.hide()
            self.input.installEventFilter(self)
            content_layout.addWidget(self.enlarge_button, 0, Qt.AlignmentFlag.AlignTop)
        self.body.addLayout(content_layout, 1)
        self._verdict_query = AsyncQuery(self, store.jobs)
        self._query = ClaimQuery[NumericClaimResult](
            self, self._set_numeric_result, self._set_numeric_result, self._show_pending
        )

    def get_inputs(self) -> object:
        claim = self.store.stage.claim
        return claim.text, claim.is_hidden, get_operands(self.store)

    def draw(self) -> None:
        claim = self._claim = self.store.stage.claim
        parsed = get_parsed_claim(claim.text)
        self.input.show_text(claim.text)
        if claim.text != self._checked_text:
            self._checked_text, self.verdict, self.numeric_result = claim.text, None, None
            self._verdict_query.cancel()
            if len(parsed.sides) > 1 and not parsed.error:
                self._verdict_query.submit(
                    partial(check_general_claim, parsed.sides), self._set_verdict, self._set_verdict
                )
            if parsed.sides:
                self.formula.show_box(create_chain_box(parsed.sides, {}))
            self._show_status()
        self._query.evaluate(partial(check_numeric_claim, claim.is_hidden))

    def discard_last_good_state(self) -> None:
        super().discard_last_good_state()
        self.numeric_result = None
        self.formula.show_box(
            create_chain_box(sides, {}) if (sides := get_parsed_claim(self.store.stage.claim.text).sides) else Row(())
        )
        self.invalidate()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not self.input:
            if event.type() == QEvent.Type.MouseButtonRelease:
                self.input.show()
                self.input.setFocus()
                self.input.selectAll()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and _is_closing_key(event):
            self.window().setFocus()
            self.input.hide()
            return True
        elif event.type() == QEvent.Type.FocusOut and self.window().focusWidget() is self.window():
            self.input.hide()
        return False

    def _set_verdict(self, verdict: Verdict | NablabError) -> None:
        self.verdict = verdict
        self._show_results()

    def _set_numeric_result(self, result: NumericClaimResult | NablabError) -> None:
        self.numeric_result = result
        self._show_results()

    def _show_results(self) -> None:
        if isinstance(self.numeric_result, NumericClaimResult):
            self.formula.show_box(self.numeric_result.heading)
        self._show_status()

    def _show_pending(self) -> None:
        parsed = get_parsed_claim(self._claim.text)
        self._set_numeric_result(
            NumericClaimResult(self.formula.box, "waiting", None, bool(find_gradient(parsed.sides)))
        )

    def _show_status(self) -> None:
        claim, numeric_result, verdict = self._claim, self.numeric_result, self.verdict
        parsed = get_parsed_claim(claim.text)
        error = numeric_result if isinstance(numeric_result, NablabError) else None
        self.input.underline_error(error)
        self.formula.set_dimmed(not parsed.sides)
        counterexample = verdict.counterexample if isinstance(verdict, Verdict) else None
        has_shape_error = bool(error and error.kind == "shape" and not parsed.error)
        is_gradient, is_revealed = (
            isinstance(numeric_result, NumericClaimResult) and numeric_result.is_gradient,
            not claim.is_hidden,
        )
        is_single_expression = len(parsed.sides) == 1 and not parsed.error
        button_visibility = {
            "conform": has_shape_error,
            "reveal": claim.is_hidden,
            "load": is_revealed
            and bool(counterexample and counterexample.values)
            and not self._is_counterexample_loaded(),
            "differentiate": is_single_expression
            and parsed.sides[0].is_scalar
            and bool(parsed.sheet.symbols)
            and not is_gradient,
            "derive": is_revealed and is_gradient and not self._is_enlarged,
            "notation": bool(parsed.error) and self.store.is_chrome_visible,
            "veil": is_revealed and not parsed.error,
        }
        for name, button in self.buttons.items():
            button.setVisible(button_visibility[name])
        self.status.show_box(status := build_status_box(claim, numeric_result, verdict, self._is_enlarged))
        # A single expression has no verdict, so its gradient can use the space.
        self.status.setVisible(not is_single_expression or bool(status.get_accessible_text().strip()))
        self.status.setToolTip(
            escape_tooltip(localize(verdict.grounds)) if is_revealed and isinstance(verdict, Verdict) else ""
        )
        counterexample_view = (
            build_counterexample_section(counterexample)
            if counterexample and is_revealed and not error and (counterexample.values or counterexample.indices)
            else None
        )
        self.counterexample_view.show_box(counterexample_view or Row(()))
        self.counterexample_view.setVisible(counterexample_view is not None)
        self._update_minimum_heights(px(_NARROW_WIDTH if counterexample_view else _FULL_WIDTH))

    def _update_minimum_heights(self, width: int) -> None:
        """Fit the views to their contents at `width`. Skipped during a drag, since it would move the matrices."""
        key = self.formula.box, self.status.box, width
        if self._is_enlarged or is_dragging() or self._measured_key == key:
            return
        self._measured_key = key
        for index, (view, font_size, min_height, max_height) in enumerate(
            (
                (self.formula, _FORMULA_FONT_SIZE, 40, _MAX_FORMULA_HEIGHT),
                (self.status, _STATUS_FONT_SIZE, 52, _MAX_STATUS_HEIGHT),
            )
        ):
            height = min(
                max(round(view.box.compute_layout(px(font_size), width, WidthCache()).height) + 2, px(min_height)),
                px(max_height),
            )
            view.setMinimumHeight(height)
            self._view_layout.setStretch(index, height)

    def _on_text_edited(self, text: str) -> None:
        """Editing a catalogue vote reveals the result. A result that the user hid stays hidden."""
        claim = self.store.stage.claim
        identity = load_identities().get(claim.text)
        is_hidden = claim.is_hidden and not (identity and identity.group == "vote")
        self.store.edit("typing", claim=replace(claim, text=text, is_hidden=is_hidden))

    def _set_hidden(self, is_hidden: bool) -> None:
        self.store.edit(claim=replace(self.store.stage.claim, is_hidden=is_hidden))

    def _set_text(self, text: str) -> None:
        self.store.edit(claim=replace(self.store.stage.claim, text=text))

    def _get_counterexample_matrices(self) -> Matrices:
        counterexample = self.verdict.counterexample if isinstance(self.verdict, Verdict) else None
        return set_matrix_values(self.store.stage.matrices, counterexample.values if counterexample else {})

    def _is_counterexample_loaded(self) -> bool:
        return self._get_counterexample_matrices() == self.store.stage.matrices

    def _load_counterexample(self) -> None:
        self.store.edit(matrices=self._get_counterexample_matrices())

    def _conform_matrices(self) -> None:
        state = self.store.stage
        self.store.edit(matrices=conform_matrices(get_parsed_claim(state.claim.text).sheet.symbols, state.matrices))

    def _show_steps(self) -> None:
        self.store.update_view_state(
            claim=replace(self.store.stage.claim, gradient_view="steps"), enlarged_panel="working"
        )

    def _show_examples_menu(self) -> None:
        examples = (identity for identity in load_identities().values() if identity.group == "example")
        choices = {
            example.note[theme.current.language]: partial(select_identity, self.store, example.claim)
            for example in examples
        }
        show_popup_menu(self.examples_button, choices)

    def _show_variables_menu(self) -> None:
        parsed = get_parsed_claim(self.store.stage.claim.text)
        preamble = [line.text for line in parsed.sheet.lines if line.kind in ("declaration", "definition")]
        gradients = {
            to_unicode(name): to_plain_text(op.grad(parsed.sides[0], name)) for name in parsed.sheet.symbols.values()
        }
        texts = {tr("claim.by-name", name=name): "\n".join([*preamble, text]) for name, text in gradients.items()}
        choices = {label: partial(self._set_text, text) for label, text in texts.items()}
        show_popup_menu(self.buttons["differentiate"], choices)


def _is_closing_key(event: QKeyEvent) -> bool:
    """Return True for Enter and Esc without Shift. Shift+Enter inserts a line break."""
    is_closing = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)
    return is_closing and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
