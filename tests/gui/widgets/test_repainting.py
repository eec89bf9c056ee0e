import pytest
from PySide6.QtGui import QImage

from engine.document.catalog.datasets import load_dataset
from engine.document.edits.regression import set_theta, update_model
from gui.panels.data_plots import DataPanel


@pytest.mark.parametrize(("dataset", "degree"), [("three-points", 1), ("houses", 1), ("houses", 3)])
def test_partial_repaint_during_drag_matches_full_repaint(app, dataset, degree):
    regression = update_model(load_dataset(dataset), features=(0,), degree=degree)
    app.store.edit(
        workspace="least-squares", regression=set_theta(regression, [1] * (degree + 1)), enlarged_panel="data"
    )
    app.wait_until_idle()
    plot = app.find_widget(DataPanel).plot
    start, chart_rect = plot.map_from_data(plot.figure.x[0], plot.figure.y[0]), plot.chart.rect
    image_pairs = []

    def grab_screen():
        return app.window.screen().grabWindow(app.window.winId()).toImage().convertToFormat(QImage.Format.Format_RGB32)

    def capture_image_pair():
        if plot.is_dragging:
            partial_image = grab_screen().copy()
            app.window.repaint()
            image_pairs.append((partial_image, grab_screen().copy()))

    original_wait, app.wait_until_idle = app.wait_until_idle, lambda: (original_wait(), capture_image_pair())
    app.drag(plot, start, chart_rect.center(), chart_rect.topRight() * 0.95, chart_rect.bottomLeft() * 0.5)
    assert image_pairs[0][1] != image_pairs[1][1]
    assert all(partial_image == full_image for partial_image, full_image in image_pairs)
