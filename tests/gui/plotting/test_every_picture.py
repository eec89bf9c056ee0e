from dataclasses import replace
from itertools import product

import pytest
from PySide6.QtCore import QBuffer, QPoint
from PySide6.QtGui import QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from engine.document.edits.regression import set_theta, update_descent
from engine.document.lecture import Lecture, SceneState
from gui.core import theme
from gui.core.store import Store
from gui.panels.parameters import ParametersPanel
from gui.workspaces.regression.data_plot_3d import DataPlot3DPanel
from gui.workspaces.regression.descent import DescentPanel
from gui.workspaces.regression.projection import ProjectionPanel

PANEL_TYPES = (ProjectionPanel, ParametersPanel, DescentPanel, DataPlot3DPanel)
DEGENERATE_TABLES = [
    [],
    [(2, 5)],
    [(0, 0), (0, 0), (0, 0)],
    [(0, 2), (1, 2), (2, 2)],
    [(1_700_000_000, 1), (1_700_000_001, 3), (1_700_000_002, 2)],
    [("1e-170", "1e-200"), ("2e-170", "3e-200"), ("4e-170", "2e-200")],
    [("1e90", "1e-90"), ("2e90", "3e90"), (0, 0)],
    [("1e200", "1e250"), ("2e200", 1)],
    [(1, 2, 3), (2, 4, 1), (3, 6, 2), (4, 8, 7)],
    [(1, 1, 1)],
]


@pytest.fixture
def create_panel(qtbot):
    def create(panel_type, regression):
        theme.apply_appearance(theme.Appearance())
        panel = panel_type(Store(Lecture(stage=SceneState(regression=regression))))
        qtbot.addWidget(panel)
        panel.setFixedSize(330, 400)
        panel.draw()
        return panel

    return create


@pytest.mark.parametrize("rows", DEGENERATE_TABLES)
def test_degenerate_data_shows_plot_or_message(create_panel, create_regression, rows):
    panels = [create_panel(panel_type, create_regression(rows)) for panel_type in PANEL_TYPES]
    for intercept, overlays, theta in product(
        (True, False), ({"fit", "residuals"}, {"fit", "bowl"}, set()), ("1", "1e299")
    ):
        regression = create_regression(rows, intercept=intercept)
        regression = update_descent(
            set_theta(regression, [theta] * regression.model.parameter_count), steps=20, learning_rate="3"
        )
        for panel in panels:
            panel.store.edit(regression=replace(regression, shown=frozenset({"descent", *overlays})))
            panel.store.set_hover(("sample", 0))
            panel.canvas.context = None
            panel.draw()
            panel.grab()
            assert panel.canvas.context.described_boxes or panel.canvas.context.labels
            assert "nan" not in panel.canvas.get_accessible_text() and "inf" not in panel.canvas.get_accessible_text()


@pytest.mark.parametrize("panel_type", PANEL_TYPES)
@pytest.mark.parametrize(
    ("file_format", "raster_marker", "vector_marker"),
    [("svg", b"<image", b"<polyline"), ("pdf", b"/Subtype /Image", b"/Font")],
)
def test_export_is_vector_after_sprites_are_cached(
    create_panel, create_regression, panel_type, file_format, raster_marker, vector_marker
):
    rows = [(i, i * i % 7, 2 * i + i % 3) for i in range(12)]
    panel = create_panel(panel_type, update_descent(set_theta(create_regression(rows), ["1", "1", "1"]), steps=9))
    for _ in range(4):
        panel.grab()
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if file_format == "svg":
        device = QSvgGenerator()
        device.setOutputDevice(buffer)
    else:
        device = QPdfWriter(buffer)
    with QPainter(device) as painter:
        panel.canvas.viewport().render(painter, QPoint())
    output = bytes(buffer.data())
    assert vector_marker in output and raster_marker not in output
