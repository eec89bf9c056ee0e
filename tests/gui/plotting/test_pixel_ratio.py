"""Line widths, measured in rendered pixels, scale with the device pixel ratio."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage, QPainter

from gui.core import theme
from gui.plotting.canvas import Canvas
from gui.plotting.figure import Curve, ScatterFigure
from gui.plotting.painter import Stroke
from gui.plotting.scatter import ScatterPlot


def create_canvas(width):
    return Canvas(lambda context: context.draw_line(10 + 100j, 290 + 100j, Stroke("ink", width)))


def create_widget_pen_canvas():
    def compose(context):
        context.painter.setPen(theme.create_pen("ink", 2))
        context.painter.drawLine(10, 100, 290, 100)

    return Canvas(compose)


def create_scatter_plot(point_count):
    plot = ScatterPlot()
    plot.ranges = (0.2, 0.8), (0.2, 0.8)
    plot.show_figure(ScatterFigure(curves=[Curve(np.linspace(0, 1, point_count), np.full(point_count, 0.5), "ink")]))
    return plot


def measure_line_width(canvas, pixel_ratio):
    """Return the ink coverage, in device pixels, of a vertical section through the horizontal line."""
    image = QImage(canvas.size() * pixel_ratio, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(pixel_ratio)
    with QPainter(image) as painter:
        canvas.viewport().render(painter, QPoint())
    rows = range(85 * pixel_ratio, 110 * pixel_ratio)
    reds = np.array([image.pixelColor(130 * pixel_ratio, row).red() for row in rows])
    return (255 - reds).sum() / (255 - theme.get_colour("ink").red())


@pytest.mark.parametrize("pixel_ratio", [1, 2, 3])
@pytest.mark.parametrize(
    ("create", "expected_width"),
    [
        (lambda: create_canvas(0), 1),
        (lambda: create_canvas(3), 3),
        (create_widget_pen_canvas, 2),
        (lambda: create_scatter_plot(2), 2.8),
        (lambda: create_scatter_plot(50), 2.8),
    ],
)
def test_line_width_scales_with_pixel_ratio(qtbot, create, expected_width, pixel_ratio):
    theme.apply_appearance(theme.Appearance())
    qtbot.addWidget(canvas := create())
    canvas.resize(300, 200)
    canvas.show()
    assert measure_line_width(canvas, pixel_ratio) == pytest.approx(expected_width * pixel_ratio, rel=0.12)
