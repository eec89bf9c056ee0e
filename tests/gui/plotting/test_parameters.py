from fractions import Fraction

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from engine.analysis.regression_results import get_initial_theta
from engine.document.edits.regression import set_shown, set_theta
from engine.document.regression import get_default_regression
from gui.panels.parameters import ParametersPanel
from gui.panels.parameters.cost_surface import CostSurface

USER_THETA_STATE = set_theta(get_default_regression(), ["0", "1"])


def test_readout_shows_cost_and_gradient(show_plot):
    accessible_text = show_plot(ParametersPanel, USER_THETA_STATE).canvas.get_accessible_text()
    assert "J = 5/2" in accessible_text and "(−3, −2)" in accessible_text


def test_arrow_points_along_negative_gradient(show_plot):
    driver = show_plot(ParametersPanel, USER_THETA_STATE)
    position = driver.canvas.get_handles()["theta"].position
    (direction,) = [
        end - start for start, end in driver.canvas.context.obstacle_segments if abs(start - position) < 1e-6
    ]
    assert np.angle(direction) == pytest.approx(np.angle(3 - 2j))


@pytest.mark.parametrize("is_3d", [False, True])
def test_theta_drag_is_one_undo_step(app, show_plot, is_3d):
    before = set_shown(USER_THETA_STATE, "bowl", is_3d)
    driver = show_plot(ParametersPanel, before)
    name = "foot" if is_3d else "theta"
    start = driver.get_handle_position(name)
    driver.drag_handle(name, 12, -8)
    assert (driver.get_handle_position(name) - start - QPointF(12, -8)).manhattanLength() < 2
    app.press("Ctrl+Z")
    assert driver.regression == before


def test_drag_snaps_to_optimum(app, show_plot):
    driver = show_plot(ParametersPanel, set_theta(USER_THETA_STATE, ["3/2", "1/2"]))
    optimum_position = driver.get_handle_position("theta")
    show_plot(ParametersPanel, USER_THETA_STATE)
    app.drag(driver.canvas, driver.get_handle_position("theta"), optimum_position + QPointF(2, 2))
    assert get_initial_theta(driver.regression) == (Fraction(3, 2), Fraction(1, 2))


def test_click_sets_theta_and_arrow_keys_move_it(app, show_plot):
    driver = show_plot(ParametersPanel, get_default_regression())
    app.click(driver.canvas, QPointF(100, 60))
    assert (driver.get_handle_position("theta") - QPointF(100, 60)).manhattanLength() < 15
    first, second = get_initial_theta(driver.regression)
    driver.focus_handle("theta")
    app.press("Right", "Right", "Down")
    theta_change = np.array(get_initial_theta(driver.regression), dtype=float) - (float(first), float(second))
    assert theta_change == pytest.approx((0.2, -0.1), abs=0.051)


def test_panning_is_saved_and_can_be_reset(app, show_plot):
    driver = show_plot(ParametersPanel, USER_THETA_STATE)
    start = driver.get_handle_position("theta")
    app.drag(driver.canvas, QPointF(200, 30), QPointF(230, 40))
    assert (driver.get_handle_position("theta") - start - QPointF(30, 10)).manhattanLength() < 3
    driver.click_button("Reset view")
    assert driver.regression.ranges == ()


def test_constant_feature_shows_rank_deficiency_caption(show_plot, create_regression):
    accessible_text = show_plot(
        ParametersPanel, create_regression([(1, 1), (1, 3), (1, 2)])
    ).canvas.get_accessible_text()
    assert "trough" in accessible_text and "(1, 1)" in accessible_text


def test_drag_in_slice_changes_only_selected_pair(show_plot, create_regression):
    regression = create_regression([(0, 1), (1, 3), (2, 2), (3, 9)], degree=2, parameter_pair=(2, 0))
    driver = show_plot(ParametersPanel, set_theta(regression, ["1", "1/3", "1"]))
    assert "A slice" in driver.canvas.get_accessible_text()
    driver.drag_handle("theta", -20, 0)
    first, second, third = get_initial_theta(driver.regression)
    assert (first, second) == (1, Fraction(1, 3)) and third < 1


def test_sample_line_has_design_row_as_normal():
    normal, offset = CostSurface(USER_THETA_STATE).get_sample_line(2)
    assert (*normal, offset) == (1, 2, 2)


def test_hidden_fits_render_identically(show_plot, create_regression):
    images = []
    for rows in ([(0, 1), (1, 3), (2, 2)], [(0, 3), (1, 2), (2, 1)]):
        driver = show_plot(ParametersPanel, set_shown(set_shown(create_regression(rows), "fit", False), "bowl", True))
        for _ in range(3):
            image = driver.canvas.grab().toImage()
        images.append(image)
    assert images[0] == images[1]


def test_surface_stays_finite_while_animating_to_much_larger_bounds(app, show_plot):
    driver = show_plot(ParametersPanel, set_shown(USER_THETA_STATE, "bowl", True))
    app.store.edit("typing", regression=set_theta(driver.regression, ["0", "1e20"]))
    app.wait_until_idle()
    app.store.end_gesture()
    app.wait_until_idle()
    assert np.isfinite(driver.canvas.get_handles()["theta"].position)
