from engine.analysis.regression_dragging import drag_theta
from engine.document.edits.regression import update_model
from engine.document.regression import get_default_regression


def test_drag_is_ignored_after_model_change():
    assert drag_theta(get_default_regression(), (1, 2)).theta == ("1", "2")
    through_origin = update_model(get_default_regression(), intercept=False)
    assert drag_theta(through_origin, (1, 2)) == through_origin
