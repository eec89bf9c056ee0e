"""The Derivation workspace: a worksheet, with its matrices below it and, if it is linked, the data beside it."""

from collections.abc import Collection, Iterator
from typing import ClassVar

from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from engine.analysis.worksheet_outline import build_outline
from engine.analysis.worksheet_values import find_line_highlights, get_editable_symbols
from engine.document.edits.operands import SymbolTable
from engine.document.worksheet import Worksheet
from gui.core.store import Store
from gui.core.theme import px
from gui.panels.base import Panel, PanelRegistry, WorkspacePage
from gui.panels.matrices import MatricesPanel
from gui.workspaces.derivation.controller import get_controller
from gui.workspaces.derivation.derivation_list import DerivationList
from gui.workspaces.derivation.worksheet.panel import WorksheetPanel
lazy from gui.panels.data_plots import DataPanel
lazy from gui.panels.parameters import ParametersPanel
lazy from gui.workspaces.derivation.linked_values import LinkedValuesPanel

_SPACING, _SIDE_WIDTH, _SIDE_MATRICES_WIDTH = 10, 320, 250
_MAX_VERTICAL_MATRIX_COUNT = 3


class DerivationWorkspace(WorkspacePage):
    panels: ClassVar[PanelRegistry] = {
        "worksheet": lambda: WorksheetPanel,
        "matrices": lambda: WorksheetMatricesPanel,
        "data": lambda: DataPanel,
        "parameters": lambda: ParametersPanel,
        "linked-values": lambda: LinkedValuesPanel,
    }

    @classmethod
    def preload(cls) -> Iterator[object]:
        yield build_outline(Worksheet().text)

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._matrices_panel = WorksheetMatricesPanel(store)
        self._side_panels: dict[str, Panel] = {}
        centre_layout = QVBoxLayout()
        centre_layout.addWidget(WorksheetPanel(store), 1)
        centre_layout.addWidget(self._matrices_panel)
        self._side_widget = QWidget()
        self._side_layout = QVBoxLayout(self._side_widget)
        root_layout = QHBoxLayout(self)
        root_layout.addWidget(DerivationList(store))
        root_layout.addLayout(centre_layout, 1)
        root_layout.addWidget(self._side_widget)
        for layout in (root_layout, centre_layout, self._side_layout):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(px(_SPACING))

    def get_inputs(self) -> tuple[bool, tuple[str, ...]]:
        """Return whether the matrices are below the worksheet, and the ids of the side panels.

        In presentation mode a few matrices move to the side, which leaves the worksheet height for a larger font.
        """
        worksheet, current_outline = self.store.stage.worksheet, get_controller(self.store).outline
        side_panel_ids = ("data", "parameters" if "parameters" in worksheet.shown else "linked-values")
        matrix_count = (
            len(get_editable_symbols(self.store.stage, current_outline)) if "matrices" in worksheet.shown else 0
        )
        if worksheet.is_linked and current_outline.is_linkable:
            return bool(matrix_count), side_panel_ids
        return (
            (False, ("matrices",))
            if 0 < matrix_count <= _MAX_VERTICAL_MATRIX_COUNT and not self.store.is_chrome_visible
            else (bool(matrix_count), ())
        )

    def draw(self) -> None:
        has_matrices, side_panel_ids = self.get_inputs()
        self._matrices_panel.setVisible(has_matrices)
        for panel_id in side_panel_ids:
            if panel_id not in self._side_panels:
                panel_class = _VerticalMatricesPanel if panel_id == "matrices" else self.panels[panel_id]()
                self._side_panels[panel_id] = panel = panel_class(self.store)
                if panel_id != "linked-values":
                    panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
                self._side_layout.addWidget(panel, panel_id != "linked-values")
        for panel_id, panel in self._side_panels.items():
            panel.setVisible(panel_id in side_panel_ids)
        self._side_widget.setFixedWidth(px(_SIDE_MATRICES_WIDTH if "matrices" in side_panel_ids else _SIDE_WIDTH))
        self._side_widget.setVisible(bool(side_panel_ids))


class WorksheetMatricesPanel(MatricesPanel):
    """Highlights the entries that the current line of an index proof uses."""

    def get_symbols(self) -> SymbolTable:
        return get_editable_symbols(self.store.stage, get_controller(self.store).outline)

    def get_highlighted_tags(self) -> Collection[object]:
        return find_line_highlights(get_controller(self.store).values.inputs, self.store.stage.worksheet)


class _VerticalMatricesPanel(WorksheetMatricesPanel):
    is_vertical = True
