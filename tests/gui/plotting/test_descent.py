import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QAbstractButton

from engine.analysis.regression_results import get_current_theta
from engine.document.catalog.datasets import load_dataset
from engine.document.edits.regression import set_shown, update_descent
from engine.document.regression import get_default_regression
from gui.panels.parameters import ParametersPanel
from gui.workspaces.regression.descent import DescentPanel

DESCENT = set_shown(get_default_regression(), "descent", True)


def type_rate(driver, text):
    driver.app.click(driver.panel.rate)
    driver.app.press("Ctrl+A")
    driver.app.type(text)
    driver.app.press("Return")


def test_step_forward_and_back(show_plot):
    driver = show_plot(DescentPanel, DESCENT)
    type_rate(driver, "0.1")
    for text in ("Step", "Step", "Back"):
        driver.click_button(text)
    assert get_current_theta(driver.regression) == pytest.approx((0.6, 0.7))


def test_stability_limit_and_convergence_captions(show_plot):
    driver = show_plot(DescentPanel, DESCENT)
    assert "0.279" in driver.panel.slider.get_accessible_text()
    for rate, expected_text in (("0.1", "converges"), ("0.27", "oscillates"), ("0.29", "diverges")):
        type_rate(driver, rate)
        assert expected_text in driver.canvas.get_accessible_text()


@pytest.mark.parametrize(("text", "expected_text"), [("-1", "positive"), ("0", "positive"), ("fast", "fast")])
def test_invalid_rate_shows_error_and_preserves_state(show_plot, text, expected_text):
    driver = show_plot(DescentPanel, DESCENT)
    type_rate(driver, text)
    assert expected_text in driver.canvas.get_accessible_text()
    assert (driver.regression, driver.panel.rate.text()) == (DESCENT, text)


def test_rate_slider_supports_drag_undo_and_keyboard(app, show_plot):
    driver = show_plot(DescentPanel, update_descent(DESCENT, learning_rate="0.1"))
    position = driver.panel.slider.get_handles()["rate"].position
    start = QPointF(position.real, position.imag)
    app.drag(driver.panel.slider, start, start + QPointF(20, 0), start + QPointF(50, 0))
    assert float(driver.panel.rate.text()) > 0.1
    app.press("Ctrl+Z", "Right")
    assert driver.panel.rate.text() == "0.11"


def test_run_stops_at_convergence_and_is_one_undo_step(app, show_plot, create_regression, qtbot):
    area = np.array([1000, 1500, 2100, 3000])
    rows = np.column_stack([area, [200, 260, 390, 450]])
    driver = show_plot(
        DescentPanel, update_descent(set_shown(create_regression(rows.tolist()), "descent", True), steps=50)
    )
    assert "Slow convergence" in driver.canvas.get_accessible_text()
    driver.click_button("Standardise")
    before = driver.regression
    driver.click_button("Run")
    qtbot.waitUntil(lambda: not driver.panel.is_gesture_active)
    app.wait_until_idle()
    assert get_current_theta(driver.regression) == pytest.approx(np.polyfit(*rows.T, 1)[::-1])
    assert "θ' = (325, " in driver.canvas.get_accessible_text()
    app.press("Ctrl+Z")
    assert driver.regression == before


def test_undo_stops_run(app, show_plot, qtbot):
    driver = show_plot(DescentPanel, DESCENT)
    driver.click_button("Run")
    app.press("Ctrl+Z")
    qtbot.waitUntil(lambda: any(button.text() == "Run" for button in app.find_widgets(QAbstractButton)))
    assert driver.regression == DESCENT


def test_stochastic_step_highlights_sample_in_other_views(app, show_plot):
    driver = show_plot(DescentPanel, DESCENT)
    for text in ("Stochastic", "Step", "Step"):
        driver.click_button(text)
    assert "sample 2" in driver.canvas.get_accessible_text()
    assert app.find_widget(ParametersPanel).canvas.highlighted_tags == [("sample", 1)]


def test_button_positions_are_stable_during_run(show_plot):
    app = show_plot(DescentPanel, DESCENT).app
    step_button = app.find_button("Step")
    before = app.map_to_window(step_button)
    app.click(app.find_button("Run"))
    assert app.map_to_window(step_button) == before
    app.click(app.find_button("Pause"))
    app.click(step_button)
    assert app.map_to_window(step_button) == before


def test_parameter_subscripts_start_at_one_without_intercept(show_plot, create_regression):
    driver = show_plot(
        ParametersPanel, create_regression([(1, 0, 2, 1), (0, 1, 1, 3), (2, 2, 0, 2), (1, 5, 1, 1)], intercept=False)
    )
    assert {"↔ θ₁", "↕ θ₂"} <= {button.text() for button in driver.panel.findChildren(QAbstractButton)}


def test_small_rate_uses_scientific_notation(show_plot):
    assert show_plot(DescentPanel, set_shown(load_dataset("collinear"), "descent", True)).panel.rate.text() == "1.5e-6"
