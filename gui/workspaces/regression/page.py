"""The Least squares workspace: a sidebar with the table and controls, a row of plots, and the equations below.

In presentation mode the controls form a footer, and the table is visible only with at most one plot.
"""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from engine.analysis.regression_results import get_fit
from engine.document.regression import MAIN_PANEL_IDS, OVERLAY_IDS
from gui.core.store import Store
from gui.core.theme import px
from gui.panels.base import Panel, PanelRegistry, WorkspacePage
from gui.widgets.controls import create_scroll_area
from gui.workspaces.regression.display_controls import DisplayControls
from gui.workspaces.regression.model_controls import ModelControls
from gui.workspaces.regression.table import TablePanel
lazy from gui.panels.data_plots import DataPanel, FittedValuesPanel, ResidualsPanel
lazy from gui.panels.parameters import ParametersPanel
lazy from gui.workspaces.regression.coefficients import CoefficientsPanel
lazy from gui.workspaces.regression.data_plot_3d import DataPlot3DPanel
lazy from gui.workspaces.regression.descent import DescentPanel
lazy from gui.workspaces.regression.equations import EquationsPanel
lazy from gui.workspaces.regression.hat_matrix import HatMatrixPanel
lazy from gui.workspaces.regression.projection import ProjectionPanel
lazy from gui.workspaces.regression.solver_comparison import SolverComparisonPanel

# Lecture files and `--panel` use these ids, so they must not change.
# An entry here gets an item in the Panels menu, labelled `regression.show-ID`, and the slot beside the equations.
EXTRA_PANELS: PanelRegistry = {
    "descent": lambda: DescentPanel,
    "coefficients": lambda: CoefficientsPanel,
    "residual-plot": lambda: ResidualsPanel,
    "hat": lambda: HatMatrixPanel,
    "solvers": lambda: SolverComparisonPanel,
}
PANELS: PanelRegistry = {
    "data": lambda: DataPanel,
    "data-space": lambda: DataPlot3DPanel,
    "fitted": lambda: FittedValuesPanel,
    "parameters": lambda: ParametersPanel,
    "projection": lambda: ProjectionPanel,
    "equations": lambda: EquationsPanel,
    "table": lambda: TablePanel,
    **EXTRA_PANELS,
}
_SIDEBAR_WIDTH = 236
_SPACING = 10
_MAX_UNABRIDGED_SAMPLE_COUNT = 5  # The equations panel prints every row of X up to this count.
_MIN_PANEL_WIDTH, _MIN_ROW_HEIGHTS = 220, (250, 130)  # At a large zoom the page scrolls instead of shrinking.
_PLOT_PANEL_IDS = ("data", "data-space", "fitted", "parameters", "projection")
_BOTTOM_PANEL_IDS = ("equations", *EXTRA_PANELS)


class LeastSquaresWorkspace(WorkspacePage):
    panels = PANELS

    @classmethod
    def preload(cls) -> Iterator[object]:
        return (load_panel() for load_panel in PANELS.values())

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._panels_by_id: dict[str, Panel] = {}
        self._rows = [_PanelRow(px(height)) for height in _MIN_ROW_HEIGHTS]
        self._sidebar = _create_sidebar(store)
        self._row_layout = QVBoxLayout()
        self._row_layout.setSpacing(px(_SPACING))
        for row in self._rows:
            self._row_layout.addWidget(row)
        content_layout = QHBoxLayout()
        content_layout.setSpacing(px(_SPACING))
        content_layout.addWidget(self._sidebar, 0, Qt.AlignmentFlag.AlignLeft)
        content_layout.addLayout(self._row_layout, 1)
        root_layout = QVBoxLayout(self)
        root_layout.setContentsMargins(0, 0, 0, 0)
        root_layout.setSpacing(px(5))
        root_layout.addLayout(content_layout, 1)
        if not store.is_chrome_visible:
            footer = QHBoxLayout()
            footer.setContentsMargins(px(8), 0, 0, 0)
            footer.addWidget(DisplayControls(store, tuple(EXTRA_PANELS)))
            footer.addStretch()
            footer.addWidget(ModelControls(store))
            root_layout.addLayout(footer)
        self.draw()

    def get_inputs(self) -> frozenset[str]:
        """Return the ids of the visible items. The number of features determines which data plot is used."""
        regression = self.store.stage.regression
        data_panel_id = {1: "data", 2: "data-space"}.get(len(regression.features), "fitted")
        # The cost-only view is shorter only if it omits its matrices.
        visible_ids = regression.shown & {*OVERLAY_IDS, *MAIN_PANEL_IDS, *EXTRA_PANELS}
        if "cost-only" in visible_ids and get_fit(regression).samples.count <= _MAX_UNABRIDGED_SAMPLE_COUNT:
            visible_ids -= {"cost-only"}
        return frozenset(data_panel_id if panel_id == "data" else panel_id for panel_id in visible_ids)

    def draw(self) -> None:
        visible_ids = self.get_inputs()
        plot_count = len(visible_ids.intersection(_PLOT_PANEL_IDS))
        # In the top row, the descent panel leaves the plots enough height for the descent path.
        is_descent_on_top = plot_count <= 2
        # The coefficients also join a single 3-D plot, which cannot use the full width.
        extra_top_ids = ["descent"] * is_descent_on_top + ["coefficients"] * (
            plot_count == 1 and "data-space" in visible_ids
        )
        top_ids = [panel_id for panel_id in (*_PLOT_PANEL_IDS, *extra_top_ids) if panel_id in visible_ids]
        bottom_ids = [panel_id for panel_id in _BOTTOM_PANEL_IDS if panel_id in visible_ids and panel_id not in top_ids]
        for panel_id, panel in self._panels_by_id.items():
            if panel_id not in visible_ids:
                panel.hide()
        for row, panel_ids in zip(self._rows, (top_ids, bottom_ids), strict=True):
            row.show_panels(list(map(self._get_panel, panel_ids)))
        self._sidebar.setVisible(self.store.is_chrome_visible or plot_count + ("descent" in visible_ids) <= 1)
        self._row_layout.setStretch(0, 62)
        stretch = 20 if "cost-only" in visible_ids else 35
        self._row_layout.setStretch(1, stretch if set(bottom_ids).isdisjoint(EXTRA_PANELS) else 44)

    def _get_panel(self, panel_id: str) -> Panel:
        if panel_id not in self._panels_by_id:
            self._panels_by_id[panel_id] = PANELS[panel_id]()(self.store)
        return self._panels_by_id[panel_id]


class _PanelRow(QWidget):
    """Gives its panels equal widths regardless of content, so that changing numbers do not shift them."""

    def __init__(self, min_height: int) -> None:
        super().__init__()
        self._min_height = min_height
        self.setMinimumHeight(min_height)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(px(_SPACING))

    def show_panels(self, panels: list[Panel]) -> None:
        for index, panel in enumerate(panels):
            if self._layout.indexOf(panel) != index:
                panel.setSizePolicy(self.sizePolicy())
                self._layout.removeWidget(panel)
                self._layout.insertWidget(index, panel, 1)
            panel.show()
        self.setMinimumWidth(len(panels) * px(_MIN_PANEL_WIDTH))
        self.setVisible(bool(panels))

    def hasHeightForWidth(self) -> bool:
        """Otherwise Qt enforces the panels' preferred height, and the rows overlap in a short window."""
        return False

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            required_height = self._layout.minimumHeightForWidth(max(self.width(), self.minimumWidth()))
            self.setMinimumHeight(max(self._min_height, required_height))
        return super().event(event)


def _create_controls(store: Store) -> QWidget:
    controls = QWidget()
    controls.setObjectName("card")
    controls.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    layout = QVBoxLayout(controls)
    layout.setContentsMargins(px(14), px(10), px(10), px(8))
    layout.setSpacing(px(8))
    layout.addWidget(ModelControls(store))
    layout.addWidget(DisplayControls(store, tuple(EXTRA_PANELS)))
    return controls


def _create_sidebar(store: Store) -> QWidget:
    sidebar = QWidget()
    layout = QVBoxLayout(sidebar)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(px(_SPACING))
    layout.addWidget(TablePanel(store), 1)
    if store.is_chrome_visible:
        layout.addWidget(_create_controls(store))
    scroll_area = create_scroll_area(sidebar)
    scroll_area.setFixedWidth(px(_SIDEBAR_WIDTH))
    return scroll_area
