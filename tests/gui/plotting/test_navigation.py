"""Every 2-D chart pans, zooms and resets in the same way."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF

from engine.document.edits.regression import set_shown, update_descent, update_model
from engine.document.lecture import Lecture, SceneState
from engine.document.regression import Regression, get_default_regression
from gui.panels.data_plots import DataPanel, ResidualsPanel
from gui.panels.parameters import ParametersPanel
from gui.plotting.canvas import Canvas
from gui.workspaces.identities.finite_difference import FiniteDifferencePanel
from gui.workspaces.regression.descent import DescentPanel


def create_stage(regression: Regression, enlarged=""):
    return SceneState(workspace="least-squares", regression=regression, enlarged_panel=enlarged)


DESCENT = set_shown(get_default_regression(), "descent", True)
CHARTS = {
    "data": (DataPanel, create_stage(get_default_regression())),
    "residuals": (ResidualsPanel, create_stage(get_default_regression(), "residual-plot")),
    "contours": (ParametersPanel, create_stage(get_default_regression())),
    "parabola": (ParametersPanel, create_stage(update_model(get_default_regression(), intercept=False))),
    "descent": (DescentPanel, create_stage(update_descent(DESCENT, steps=5, learning_rate="0.1"))),
    "descent-log": (DescentPanel, create_stage(update_descent(DESCENT, steps=9, learning_rate="0.5"))),
    "nudge": (FiniteDifferencePanel, SceneState()),
}


@pytest.mark.parametrize("name", CHARTS)
def test_chart_pans_zooms_and_resets_with_mouse_and_keyboard(app, name):
    panel_type, stage = CHARTS[name]
    app.store.load_lecture(Lecture(stage=stage))
    app.wait_until_idle()
    canvas = max(app.find_widget(panel_type).findChildren(Canvas), key=Canvas.height)
    view_box = canvas.view_box

    def get_limits():
        return np.array(view_box.viewRange())

    initial = get_limits()
    spans, rect = np.diff(initial).ravel(), view_box.geometry()
    start = QPointF(round(rect.left() + 0.3 * rect.width()), round(rect.top() + 20))
    app.drag(canvas, start, start + QPointF(20, 10))
    expected_shift = np.array([-20 / rect.width(), 10 / rect.height()])
    assert (get_limits() - initial).mean(axis=1) / spans == pytest.approx(expected_shift, abs=0.01)
    app.press("Home")
    assert get_limits() == pytest.approx(initial)

    for zoom_in in (lambda: app.wheel(canvas, start, 1), lambda: app.press("+")):
        zoom_in()
        assert np.diff(get_limits()).ravel() == pytest.approx(spans / 1.2, rel=0.05)
        app.press("0")
        assert get_limits() == pytest.approx(initial)

    app.press("Alt+Right", "Alt+Up")
    assert (get_limits().mean(axis=1) > initial.mean(axis=1)).all()
    assert not app.store.history.past


def test_finite_difference_entry_moves_by_click_and_arrow_key(app):
    panel = app.find_widget(FiniteDifferencePanel)
    x, y = panel.plot_data.current_point
    app.click(panel.canvas, panel.canvas.view_box.mapViewToScene(QPointF(x + 2, y)))
    clicked_x = panel.plot_data.current_point[0]
    assert clicked_x == pytest.approx(x + 2, abs=0.11)
    app.press("Left")
    assert panel.plot_data.current_point[0] == pytest.approx(clicked_x - 0.1)
