"""A GUI test driver. It sends events through the window system instead of calling widget methods."""

from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractScrollArea, QApplication

LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.store, self.qtbot = window, window.store, qtbot
        window.show()
        window.activateWindow()
        QTest.qWaitForWindowActive(window)
        self.wait_until_idle()

    @property
    def stage(self):
        return self.store.stage

    def wait_until_idle(self):
        """Process events until pending frames and background jobs have finished."""
        for _ in range(3):
            QApplication.processEvents()
            if self.store.jobs.is_busy:
                self.qtbot.waitUntil(lambda: not self.store.jobs.is_busy, timeout=30_000)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def find_widgets(self, widget_type):
        return [widget for widget in self.window.findChildren(widget_type) if widget.isVisible()]

    def find_widget(self, widget_type):
        (widget,) = self.find_widgets(widget_type)
        return widget

    def find_button(self, text):
        return next(button for button in self.find_widgets(QAbstractButton) if button.text() == text)

    def map_to_window(self, widget, point=None):
        """Map `point` of `widget` or of its viewport, by default the centre, to window coordinates."""
        target = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        local_point = target.rect().center() if point is None else QPointF(point).toPoint()
        return target.mapTo(self.window, local_point)

    def hover(self, widget, point=None):
        QTest.mouseMove(self.window.windowHandle(), self.map_to_window(widget, point))
        self.wait_until_idle()

    def click(self, widget, point=None, button=LEFT_BUTTON, modifier=NO_MODIFIER):
        self.hover(widget, point)
        QTest.mouseClick(self.window.windowHandle(), button, modifier, self.map_to_window(widget, point))
        self.wait_until_idle()

    def double_click(self, widget, point=None):
        self.hover(widget, point)
        QTest.mouseDClick(self.window.windowHandle(), LEFT_BUTTON, NO_MODIFIER, self.map_to_window(widget, point))
        self.wait_until_idle()

    def drag(self, widget, start, *waypoints, modifier=NO_MODIFIER):
        window_handle, points = (
            self.window.windowHandle(),
            [self.map_to_window(widget, point) for point in (start, *waypoints)],
        )
        self.hover(widget, start)
        QTest.mousePress(window_handle, LEFT_BUTTON, modifier, points[0])
        for point in points[1:]:
            QTest.mouseMove(window_handle, point)
            self.wait_until_idle()
        QTest.mouseRelease(window_handle, LEFT_BUTTON, modifier, points[-1])
        self.wait_until_idle()

    def wheel(self, widget, point, notch_count):
        self.hover(widget, point)
        QTest.wheelEvent(
            self.window.windowHandle(), QPointF(self.map_to_window(widget, point)), QPoint(0, 120 * notch_count)
        )
        self.wait_until_idle()

    def press(self, *shortcuts):
        """Press each of `shortcuts`, given in QKeySequence notation such as "Ctrl+Z" or "Tab"."""
        for shortcut in shortcuts:
            combination = QKeySequence(shortcut)[0]
            QTest.keyClick(self.window.windowHandle(), combination.key(), combination.keyboardModifiers())
            self.wait_until_idle()

    def type(self, text):
        for character in text:
            if character.isascii():
                QTest.keyClick(self.window.windowHandle(), character)
            else:
                QApplication.sendEvent(
                    self.window.windowHandle(), QKeyEvent(QEvent.Type.KeyPress, 0, NO_MODIFIER, character)
                )
            QApplication.processEvents()
        self.wait_until_idle()

    def paste(self, text):
        QApplication.clipboard().setText(text)
        self.press("Ctrl+V")

    def dispose(self):
        self.store.jobs.cancel_all()
        self.wait_until_idle()
        self.window.hide()
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
