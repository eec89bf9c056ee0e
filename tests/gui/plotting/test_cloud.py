import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from gui.plotting.chart import Chart
from gui.plotting.cloud import PointCloud


def render_points(x, y):
    image = QImage(200, 100, QImage.Format.Format_RGB32)
    image.fill("white")
    with QPainter(image) as painter:
        PointCloud(lambda: [(x, y)], len(x), Chart(QRectF(image.rect()), (0, 10), (0, 10), [], [])).draw(painter)
    return image


def test_first_and_last_outliers_are_visible_among_millions():
    x, y = np.full((2, 2_500_000), 5.05)
    x[0], x[-1] = 1.05, 9.05
    image = render_points(x, y)
    first, empty, dense, last = (image.pixelColor(column, 49).lightness() for column in (21, 60, 101, 181))
    assert dense < first == last < empty == 255
