import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QAbstractButton

from engine.data.table import build_table_from_rows
from engine.document.regression import Regression


class PlotDriver:
    """Sends input to one plot panel of the main window."""

    def __init__(self, app, panel_type):
        self.app, self.panel = app, app.find_widget(panel_type)
        self.canvas = self.panel.canvas

    @property
    def regression(self):
        return self.app.stage.regression

    @property
    def labels(self):
        return [box.get_accessible_text() for box, _ in self.canvas.context.labels]

    def get_handle_position(self, name):
        position = self.canvas.get_handles()[name].position
        return QPointF(position.real, position.imag)

    def drag_handle(self, name, dx, dy):
        start, offset = self.get_handle_position(name), QPointF(dx, dy)
        self.app.drag(self.canvas, start, start + offset / 2, start + offset)

    def click_button(self, text):
        self.app.click(next(button for button in self.panel.findChildren(QAbstractButton) if button.text() == text))

    def focus_handle(self, name):
        self.panel.enlarge_button.setFocus()
        for _ in range(20):
            self.app.press("Tab")
            if self.canvas.hasFocus() and name in self.canvas.context.active_handles[1:]:
                return
        raise AssertionError(f"handle {name!r} did not get the focus after 20 Tab presses")


@pytest.fixture
def show_plot(app):
    def show_plot(panel_type, regression):
        app.store.edit(workspace="least-squares", regression=regression)
        app.wait_until_idle()
        return PlotDriver(app, panel_type)

    return show_plot


@pytest.fixture
def create_regression():
    """A factory for a `Regression` on `rows`, whose last column is y."""

    def create_regression(rows, **model_options):
        column_count = len(rows[0]) if rows else 2
        table = build_table_from_rows(
            [f"c{i}" for i in range(column_count)], [[str(cell) for cell in row] for row in rows]
        )
        return Regression(table, y=column_count - 1, features=tuple(range(column_count - 1)), **model_options)

    return create_regression
