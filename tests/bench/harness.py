"""The main window at 1920×1080, and timed gestures on it."""

import time
from dataclasses import replace
from itertools import count

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QWidget

from engine.data.table import Table, create_table_source
from engine.document.lecture import Lecture, SceneState
from engine.document.regression import Regression
from gui.app.launch import start_qt, tune_interpreter
from gui.core.preferences import Preferences
lazy from gui.app.main_window import MainWindow

LEFT_BUTTON, NO_MODIFIER = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
SCREEN_GEOMETRY = (0, 0, 1920, 1080)


class WindowHarness:
    def __init__(self):
        self.application = start_qt("en")
        self.window = MainWindow(Preferences())
        self.store = self.window.store
        self.window.setGeometry(*SCREEN_GEOMETRY)
        self.window.show()
        self.window.activateWindow()
        QTest.qWaitForWindowExposed(self.window)
        tune_interpreter()

    def load(self, lecture=None, **stage):
        self.window.raise_()
        self.store.load_lecture(lecture or Lecture(stage=SceneState(**stage)))
        self.wait_until_idle()

    def wait_until_idle(self, milliseconds=30):
        """Runs an event loop, since `QTest.qWait` holds the GIL and starves the background jobs."""
        while milliseconds:
            QTimer.singleShot(milliseconds, (loop := QEventLoop()).quit)
            loop.exec()
            milliseconds = 5 * self.store.jobs.is_busy
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def find_widget[W: QWidget](self, widget_type: type[W]) -> W:
        return next(widget for widget in self.window.findChildren(widget_type) if widget.isVisible())

    def time_frame(self, send_event, wait=True):
        """Return the seconds from the event to the end of the paint. With `wait`, background jobs are included."""
        start = time.perf_counter()
        send_event()
        process_frame_events()
        while wait and self.store.jobs.is_busy:
            time.sleep(0.0002)
            process_frame_events()
        return time.perf_counter() - start

    def drag(self, widget, start, frame_count, max_radius=60):
        """Drag in circles around `start`. Only moves that change the state are timed, and most must do so."""
        handle, origin, times = self.window.windowHandle(), map_to_window(widget, start), []
        QTest.mouseMove(handle, origin)
        QTest.mousePress(handle, LEFT_BUTTON, NO_MODIFIER, origin)
        for point, _ in zip(iterate_spiral_points(origin, max_radius), range(frame_count), strict=False):
            before = self.store.stage
            duration = self.time_frame(lambda point=point: QTest.mouseMove(handle, point))
            times += [duration] if self.store.stage != before else []
        QTest.mouseRelease(handle, LEFT_BUTTON, NO_MODIFIER, point)
        self.wait_until_idle(1)
        assert len(times) > frame_count / 2, f"only {len(times)} of {frame_count} moves changed the state"
        return times


def process_frame_events():
    """One pass delivers the event, one fires the frame timer, and one paints."""
    for _ in range(3):
        QApplication.processEvents()


def map_to_window(widget, point):
    surface = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
    return surface.mapTo(widget.window(), QPointF(point).toPoint())


def iterate_spiral_points(origin, max_radius):
    for step in count():
        angle, radius = 0.5 * step, max_radius * (0.6 + 0.4 * np.sin(0.13 * step))
        yield origin + QPointF(radius * np.cos(angle), radius * np.sin(angle)).toPoint()


def create_noisy_line(point_count, **changes) -> Regression:
    """The first point is an outlier, so that a press hits only that point."""
    rng = np.random.default_rng(point_count)
    x = rng.uniform(0, 10, point_count).round(3)
    y = (2 + 0.7 * x + rng.normal(0, 0.6, point_count)).round(3)
    x[0], y[0] = OUTLIER
    return replace(Regression(Table(create_table_source(("x", "y"), (x, y)))), **changes)


OUTLIER = (2.5, 8.0)
