import numpy as np
import pytest
from PySide6.QtCore import QPointF

from engine.document.edits.regression import set_theta
from gui.workspaces.regression.data_plot_3d import DataPlot3DPanel

ROWS = [(0, 0, 1), (4, 0, 6), (0, 4, 2), (4, 4, 9), (2, 1, 7)]


def test_point_hover_selection_and_drag(app, show_plot, create_regression):
    driver = show_plot(DataPlot3DPanel, before := create_regression(ROWS))
    position = driver.canvas.context.hit_targets[0][0][4]
    app.click(driver.canvas, QPointF(position.real, position.imag))
    assert app.store.hover == app.store.selection == ("sample", 4)
    driver.drag_handle("sample", 0, 30)
    assert driver.regression.table.get_number(4, 2) < 7
    app.press("Ctrl+Z")
    assert driver.regression == before


def test_keyboard_selects_and_moves_points(app, show_plot, create_regression):
    driver = show_plot(DataPlot3DPanel, create_regression(ROWS))
    driver.focus_handle("sample")
    app.press("Right", "Up")
    assert driver.regression.table.get_number(1, 2) > 6


def test_plane_handle_drag_keeps_other_handles_fixed(show_plot, create_regression):
    driver = show_plot(DataPlot3DPanel, set_theta(create_regression(ROWS), ["4", "0", "0"]))
    before = [driver.get_handle_position(f"grip{index}") for index in range(3)]
    driver.drag_handle("grip1", 0, -24)
    y_offsets = [(driver.get_handle_position(f"grip{index}") - position).y() for index, position in enumerate(before)]
    assert y_offsets == pytest.approx([0, -24, 0], abs=1.5)


def test_large_table_is_subsampled_with_caption(show_plot, create_regression):
    driver = show_plot(DataPlot3DPanel, create_regression(np.random.default_rng(0).integers(0, 99, (400, 3)).tolist()))
    assert "150 of 400" in driver.canvas.get_accessible_text()
    assert len(driver.canvas.context.hit_targets[0][0]) == 150
