from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from engine.analysis.regression_results import get_initial_theta
from engine.document.catalog.datasets import load_dataset
from engine.document.edits.regression import set_camera, set_shown, set_theta
from engine.document.regression import Camera, get_default_regression
from gui.workspaces.regression.projection import ProjectionPanel

USER_THETA_STATE = set_theta(get_default_regression(), ["0", "1"])


def get_y_values(regression):
    return [regression.table.get_number(row, 1) for row in range(3)]


def test_readout_shows_residual_and_pythagorean_identity(show_plot):
    accessible_text = show_plot(ProjectionPanel, USER_THETA_STATE).canvas.get_accessible_text()
    assert "14 = 12.5 + 1.5" in accessible_text
    assert "( −1/2 ,  1 ,  −1/2 )" in accessible_text
    assert "2.236" in accessible_text  # √5


def test_prediction_drag_follows_mouse_and_is_one_undo_step(app, show_plot):
    driver = show_plot(ProjectionPanel, USER_THETA_STATE)
    start = driver.get_handle_position("guess")
    driver.drag_handle("guess", -40, -10)
    assert (driver.get_handle_position("guess") - start - QPointF(-40, -10)).manhattanLength() < 4
    app.press("Ctrl+Z")
    assert driver.regression == USER_THETA_STATE


def test_slider_and_arrow_key_each_change_one_parameter(app, show_plot):
    driver = show_plot(ProjectionPanel, USER_THETA_STATE)
    driver.drag_handle("theta0", 20, 0)
    first = get_initial_theta(driver.regression)
    assert first[0] > 0 and first[1] == 1
    driver.focus_handle("guess")
    app.press("Up")
    second = get_initial_theta(driver.regression)
    assert second[0] == first[0] and second[1] > 1


def test_snap_to_optimum_gives_right_angle(app, show_plot):
    driver = show_plot(ProjectionPanel, USER_THETA_STATE)
    driver.focus_handle("guess")
    app.press("Return")
    assert get_initial_theta(driver.regression) == (Fraction(3, 2), Fraction(1, 2))
    assert "90°" in driver.canvas.get_accessible_text()


def test_y_drag_follows_sample_axes(app, show_plot):
    driver = show_plot(ProjectionPanel, set_camera(get_default_regression(), "projection-axes", Camera(90, 0)))
    driver.drag_handle("y", 0, -30)
    first, second, third = get_y_values(driver.regression)
    assert (first, second) == (1, 3) and third > 2
    app.press("Right", "Down")
    assert get_y_values(driver.regression)[1] < 3 and app.store.selection == ("sample", 1)


def test_axes_mode_shows_residual_components(app, show_plot):
    driver = show_plot(ProjectionPanel, get_default_regression())
    driver.click_button("Axes")
    assert {"r_1", "r_2", "r_3", "y_1"} <= set(driver.labels)
    position = driver.canvas.context.hit_targets[0][0][1]
    app.hover(driver.canvas, QPointF(position.real, position.imag))
    assert app.store.hover == ("sample", 1)


def test_camera_is_saved_without_undo_step(app, show_plot, qtbot):
    driver = show_plot(ProjectionPanel, get_default_regression())
    undo_step_count = len(app.store.history.past)
    app.drag(driver.canvas, QPointF(20, 20), QPointF(60, 40))
    camera_after_drag = driver.regression.get_camera("projection")
    app.press("Left")
    assert driver.regression.get_camera("projection").azimuth != camera_after_drag.azimuth
    driver.click_button("Edge on")
    qtbot.waitUntil(lambda: driver.regression.get_camera("projection").elevation == 0)
    app.press("Home")
    assert driver.regression.get_camera("projection") is None
    assert len(app.store.history.past) == undo_step_count


def test_edge_on_view_preserves_angle(show_plot, create_regression):
    rows = np.random.default_rng(1).integers(0, 9, (40, 2))
    design = np.column_stack([np.ones(40), rows[:, 0]])
    fitted = design @ np.linalg.lstsq(design, rows[:, 1])[0]
    driver = show_plot(ProjectionPanel, create_regression(rows.tolist()))
    driver = show_plot(
        ProjectionPanel,
        set_camera(driver.regression, "projection", Camera(driver.panel.projection_geometry.fitted_azimuth, 0)),
    )
    angles = [np.angle(end - start) for start, end in driver.canvas.context.obstacle_segments]
    expected_angle = np.arccos(np.linalg.norm(fitted) / np.linalg.norm(rows[:, 1]))
    assert pytest.approx(-expected_angle) in angles


def test_centring_is_suggested_for_large_mean_and_shows_r_squared(show_plot, create_regression):
    driver = show_plot(ProjectionPanel, create_regression([(0, 101), (1, 103), (2, 102)]))
    assert "mean dominates" in driver.canvas.get_accessible_text()
    driver.click_button("Centred")
    assert "60° = 1/4" in driver.canvas.get_accessible_text()


@pytest.mark.parametrize(
    ("rows", "model", "expected_text"),
    [
        ([(1, 1), (1, 3), (1, 2)], {}, "Rank 1"),
        ([(1, 1), (1, 3), (1, 2)], {}, "ŷ = (2, 2, 2)"),
        ([(0, 1), (0, 3)], {"intercept": False}, "Rank 0"),
        ([(0, 1), (1, 3), (2, 2), (3, 9)], {"degree": 2}, "A slice"),
    ],
)
def test_column_space_of_other_rank_has_caption(show_plot, create_regression, rows, model, expected_text):
    assert expected_text in show_plot(ProjectionPanel, create_regression(rows, **model)).canvas.get_accessible_text()


@pytest.mark.parametrize("azimuth", range(0, 360, 60))
def test_labels_do_not_overlap(show_plot, azimuth):
    labels = show_plot(
        ProjectionPanel, set_camera(USER_THETA_STATE, "projection", Camera(azimuth, 25))
    ).canvas.context.labels
    assert len(labels) >= 7
    assert not any(first.intersects(second) for (_, first), (_, second) in combinations(labels, 2))


def test_hidden_fit_is_not_revealed(app, show_plot):
    driver = show_plot(ProjectionPanel, set_shown(USER_THETA_STATE, "fit", False))
    driver.focus_handle("guess")
    app.press("Return")
    assert get_initial_theta(driver.regression) == (0, 1)
    assert not {"hat(y)", "r"} & set(driver.labels)
    assert "12.5" not in driver.canvas.get_accessible_text()


def test_slice_suggests_centring(show_plot):
    driver = show_plot(ProjectionPanel, load_dataset("longley"))
    assert "slice" in driver.canvas.get_accessible_text()
    assert "mean dominates" in driver.canvas.get_accessible_text()
