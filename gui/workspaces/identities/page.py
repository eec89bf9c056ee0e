"""The Identities workspace: a claim, its matrices, and the calculation."""

from collections.abc import Collection
from dataclasses import replace
from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from engine.analysis.claim_evaluation import (
    ClaimEvaluation,
    clamp_entry,
    find_gradient,
    get_concrete_sides,
    get_gradient_variable,
    get_parsed_claim,
)
from engine.analysis.trace_terms import find_trace_factors
from engine.document.edits.operands import SymbolTable
from engine.printing.typeset import to_unicode
from gui.core.store import Store
from gui.core.theme import px
from gui.panels.base import PanelRegistry, WorkspacePage
from gui.panels.matrices import MatricesPanel
from gui.widgets.formula_view import FormulaView
from gui.widgets.matrix_editor.grid import Cell
from gui.widgets.typesetting.boxes import CENTRE, LEFT, MathBox, Row, Stack
from gui.widgets.typesetting.layout import Box
from gui.workspaces.identities.calculation.panel import CalculationPanel
from gui.workspaces.identities.calculation.products import build_evaluated_box
from gui.workspaces.identities.claim import ClaimPanel
from gui.workspaces.identities.controller import ClaimQuery, build_formula_label, get_highlighted_tags, get_operands
from gui.workspaces.identities.finite_difference import FiniteDifferencePanel
from gui.workspaces.identities.identity_list import IdentityList
from gui.workspaces.identities.trace_terms import TraceTermsPanel

_MAX_FUNCTION_LENGTH = 18  # Characters that fit beside the editors.
_MIN_CALCULATION_HEIGHT = 170  # At a large zoom the page scrolls instead of shrinking.


class IdentitiesWorkspace(WorkspacePage):
    panels: ClassVar[PanelRegistry] = {
        "claim": lambda: ClaimPanel,
        "matrices": lambda: ClaimMatricesPanel,
        "working": lambda: CalculationPanel,
        "nudge": lambda: FiniteDifferencePanel,
        "trace-terms": lambda: TraceTermsPanel,
    }

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.finite_difference_panel, self.trace_terms_panel = FiniteDifferencePanel(store), TraceTermsPanel(store)
        bottom_layout = QHBoxLayout()
        if store.is_compact:
            bottom_layout.addStrut(px(_MIN_CALCULATION_HEIGHT))
        bottom_layout.addWidget(CalculationPanel(store), 13)
        for panel in (self.finite_difference_panel, self.trace_terms_panel):
            bottom_layout.addWidget(panel, 7)
            panel.hide()
        content_layout = QVBoxLayout()
        content_layout.addWidget(ClaimPanel(store), 7)
        content_layout.addWidget(ClaimMatricesPanel(store))
        content_layout.addLayout(bottom_layout, 11)
        root_layout = QHBoxLayout(self)
        root_layout.setContentsMargins(0, 0, 0, 0)
        root_layout.setSpacing(px(10))
        root_layout.addWidget(IdentityList(store))
        root_layout.addLayout(content_layout, 1)

    def get_inputs(self) -> object:
        return self.store.stage.claim.text, self.store.stage.claim.is_hidden

    def draw(self) -> None:
        claim = self.store.stage.claim
        if not (parsed := get_parsed_claim(claim.text)).error:
            is_gradient = bool(find_gradient(parsed.sides))
            self.finite_difference_panel.setVisible(is_gradient and not claim.is_hidden)
            self.trace_terms_panel.setVisible(
                bool(find_trace_factors(parsed.sides)) and not (is_gradient or claim.is_hidden)
            )

    def discard_last_good_state(self) -> None:
        super().discard_last_good_state()
        if get_parsed_claim(self.store.stage.claim.text).error:
            self.finite_difference_panel.hide()
            self.trace_terms_panel.hide()


class ClaimMatricesPanel(MatricesPanel):
    """The claim's matrices, beside the value of the function if the claim is about a gradient."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._last_valid_symbols: SymbolTable = {}
        # The fixed width stops the editors from shifting when the value changes.
        self.value_view = value_view = FormulaView(max_font_size=19, min_font_size=11, align=(LEFT, CENTRE))
        value_view.setFixedWidth(px(170))
        value_view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.content_row.addWidget(value_view)
        self._query = ClaimQuery(
            self, value_view.show_box, lambda _: value_view.set_dimmed(True), lambda: value_view.set_dimmed(True)
        )
        self._value_key: object = None

    def get_symbols(self) -> SymbolTable:
        """Return the symbols of the last claim that could be parsed."""
        parsed = get_parsed_claim(self.store.stage.claim.text)
        if not parsed.error or (parsed.sides and parsed.error.kind == "shape"):
            self._last_valid_symbols = parsed.sheet.symbols
        return self._last_valid_symbols

    def get_highlighted_tags(self) -> Collection[object]:
        return get_highlighted_tags(self.store)

    def get_outlined_cell(self) -> tuple[str, Cell] | None:
        claim = self.store.stage.claim
        gradient = find_gradient(get_concrete_sides(claim.text, get_operands(self.store)))
        return (get_gradient_variable(gradient).name, clamp_entry(gradient, claim.entry)) if gradient else None

    def on_cell_selected(self, name: str, cell: Cell) -> None:
        if (selected := self.get_outlined_cell()) and selected[0] == name:
            self.store.update_view_state(claim=replace(self.store.stage.claim, entry=cell))

    def get_inputs(self) -> object:
        return super().get_inputs(), self.store.stage.claim.text

    def draw(self) -> None:
        super().draw()
        text = self.store.stage.claim.text
        if not (parsed := get_parsed_claim(text)).error:
            self.value_view.setVisible(bool(find_gradient(parsed.sides)))
        if self._value_key != (key := (text, get_operands(self.store))):
            self._value_key = key
            self._query.evaluate(lambda evaluation, _: _build_function_value(evaluation))


def _build_function_value(evaluation: ClaimEvaluation) -> Box:
    if not evaluation.gradient:
        return Row(())
    function = evaluation.gradient.args[0]
    function = function.args[0] if function.op.name == "defined" else function
    definition = [build_formula_label(function)] if len(to_unicode(function)) <= _MAX_FUNCTION_LENGTH else []
    lines = [Row([MathBox("="), box]) for box in (*definition, build_evaluated_box(evaluation, function))]
    return Row([MathBox("f"), Stack(lines, gap=0.4, align=LEFT)])
