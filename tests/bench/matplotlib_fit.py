"""The fit plot in matplotlib, drawn from Nablab's own incremental fit."""

import time

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from engine.analysis.regression_results import get_fit
from engine.document.edits.regression import set_cells
from engine.document.regression import Regression
from tests.bench.harness import OUTLIER, SCREEN_GEOMETRY, iterate_spiral_points, process_frame_events


class MatplotlibFit(FigureCanvasQTAgg):
    """With `blit`, the axes and unedited points are a cached background, so the point count does not matter."""

    def __init__(self, regression: Regression, residual_count, blit):
        super().__init__(Figure())
        self.regression, self.residual_count, self.uses_blit, self.background = regression, residual_count, blit, None
        self.axes = axes = self.figure.add_subplot(xlim=(-1, 11), ylim=(-1, 12), xlabel="x", ylabel="y")
        axes.grid()
        axes.plot(*(column[1:2000] for column in regression.table.source.columns), "ko")
        self.squares = axes.add_collection(PolyCollection([], alpha=0.12, linewidths=0, animated=blit))
        self.bars = axes.add_collection(LineCollection([], animated=blit))
        (self.line,) = axes.plot([], [], linewidth=3, animated=blit)
        (self.point,) = axes.plot([], [], "ko", markeredgecolor="gold", markeredgewidth=6, animated=blit)
        self.mpl_connect("motion_notify_event", self._handle_mouse_move)
        self.setGeometry(*SCREEN_GEOMETRY)
        self.show()
        QTest.qWaitForWindowExposed(self)
        process_frame_events()
        self.background = self.copy_from_bbox(axes.bbox)

    def drag(self, frame_count):
        self.raise_()
        QTest.qWait(30)
        x, y = self.axes.transData.transform(OUTLIER)
        times = []
        for point, _ in zip(
            iterate_spiral_points(QPoint(round(x), self.height() - round(y)), 60), range(frame_count), strict=False
        ):
            before, start = self.regression, time.perf_counter()
            QTest.mouseMove(self.windowHandle(), point)
            process_frame_events()
            times.append(time.perf_counter() - start)
            assert self.regression != before
        self.lower()
        return times

    def _handle_mouse_move(self, event):
        if not event.inaxes or self.background is None:
            return
        self.regression = set_cells(self.regression, {0: {0: f"{event.xdata:.2f}", 1: f"{event.ydata:.2f}"}})
        fit = get_fit(self.regression)
        (x,), y, _ = fit.samples.get_batch(fit.samples.subsample_rows(self.residual_count))
        fitted = fit.predict([x])
        right = x + abs(y - fitted) * self.axes.bbox.height / 13 * 12 / self.axes.bbox.width
        self.bars.set_segments(np.array([[x, y], [x, fitted]]).transpose(2, 0, 1))
        self.squares.set_verts(np.array([[x, y], [right, y], [right, fitted], [x, fitted]]).transpose(2, 0, 1))
        self.line.set_data([-1, 11], fit.predict([np.array([-1.0, 11.0])]))
        self.point.set_data([event.xdata], [event.ydata])
        if not self.uses_blit:
            self.draw()
            return
        self.restore_region(self.background)
        for artist in (self.squares, self.bars, self.line, self.point):
            self.axes.draw_artist(artist)
        self.blit(self.axes.bbox)
