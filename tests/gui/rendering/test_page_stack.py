from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from engine.analysis.worksheet_values import apply_derivation
from engine.data.table import Table, create_table_source
from engine.document.catalog.derivations import load_derivations
from engine.document.edits.regression import set_shown
from engine.document.lecture import Lecture, LocalizedText, Scene, SceneState
from engine.document.regression import Regression
from engine.document.worksheet import Worksheet
from gui.panels.base import Panel
from gui.panels.data_plots import DataPanel
from gui.plotting.scatter import ScatterPlot
from gui.widgets.typesetting.layout import flush_layout_requests
from gui.workspaces.derivation.worksheet.panel import WorksheetPanel
from gui.workspaces.identities.calculation.panel import CalculationPanel
from gui.workspaces.identities.finite_difference import FiniteDifferencePanel
from gui.workspaces.identities.page import IdentitiesWorkspace
from gui.workspaces.lessons.page import LessonsWorkspace
from gui.workspaces.regression.hat_matrix import HatMatrixPanel
from gui.workspaces.regression.page import LeastSquaresWorkspace
from tests.support.lectures import load_scenes, resize_to_projector


def test_preloaded_card_is_in_enlarged_state(app):
    app.window.pages.get_page(SceneState(enlarged_panel="working"))
    app.click(app.find_widget(CalculationPanel).enlarge_button)
    assert app.find_widget(CalculationPanel).enlarge_button.text().startswith("Back to all panels")


def test_card_loaded_enlarged_returns_to_normal_state(app):
    app.store.load_lecture(Lecture(stage=SceneState(enlarged_panel="working")))
    app.press("Ctrl+L", "Ctrl+L", "Esc")
    assert app.find_widget(CalculationPanel).enlarge_button.text().startswith("Fill the window")


def test_other_workspaces_are_preloaded_hidden_when_idle(app):
    assert not app.window.findChildren(LessonsWorkspace)
    app.qtbot.waitUntil(lambda: bool(app.window.findChildren(LessonsWorkspace)), timeout=20_000)
    preloaded = app.window.findChild(LeastSquaresWorkspace)
    assert not preloaded.isVisible()
    app.press("Ctrl+3")
    assert app.find_widget(LeastSquaresWorkspace) is preloaded


class _ResizeRecorder(QObject):
    """Records the cards and plots that are resized after `window` was painted."""

    def __init__(self, window):
        super().__init__()
        self.window, self.was_painted, self.resized_types = window, False, []

    def eventFilter(self, watched, event):
        self.was_painted |= watched is self.window and event.type() == QEvent.Type.Paint
        if self.was_painted and event.type() == QEvent.Type.Resize and isinstance(watched, Panel | ScatterPlot):
            self.resized_types.append(type(watched).__name__)
        return False


def record_late_resizes(app, action):
    QApplication.instance().installEventFilter(recorder := _ResizeRecorder(app.window))
    action()
    app.wait_until_idle()
    QApplication.instance().removeEventFilter(recorder)
    assert recorder.was_painted
    return recorder.resized_types


@pytest.mark.parametrize("workspace", ["identities", "least-squares"])
def test_no_resize_after_first_paint_in_new_language(app, workspace):
    app.store.update_view_state(workspace=workspace)
    app.wait_until_idle()
    assert record_late_resizes(app, lambda: app.press("Ctrl+L")) == []


@pytest.mark.parametrize("workspace", ["identities", "least-squares"])
def test_no_resize_after_first_paint_of_workspace(app, workspace):
    app.press("Ctrl+4", "Ctrl+L")
    assert record_late_resizes(app, lambda: app.store.update_view_state(workspace=workspace)) == []


def test_page_width_is_unchanged_by_scroll_bar(app):
    page = app.find_widget(IdentitiesWorkspace)
    width = page.width()
    app.find_widget(CalculationPanel).setMinimumHeight(1500)
    app.wait_until_idle()
    assert app.window.pages.width() < app.window.width()
    assert page.width() == width


@pytest.mark.parametrize("zoom", [1.25, 1.5, 2.0])
@pytest.mark.parametrize("workspace", ["identities", "least-squares"])
def test_cards_keep_minimum_size_at_large_zoom(app, workspace, zoom):
    app.window.update_preferences(zoom=zoom)
    app.store.edit(workspace=workspace, regression=set_shown(app.stage.regression, "descent", True))
    app.wait_until_idle()
    rects = [QRect(card.mapTo(app.window, QPoint()), card.size()) for card in app.find_widgets(Panel)]
    assert len(rects) >= 4
    assert not any(first.intersects(second) for first, second in combinations(rects, 2))
    assert all(card.height() >= card.body.minimumHeightForWidth(card.width()) for card in app.find_widgets(Panel))


def test_dense_scene_is_presented_without_scrolling(app):
    regression = set_shown(set_shown(app.stage.regression, "descent", True), "coefficients", True)
    load_scenes(
        app,
        (
            Scene(
                SceneState("least-squares", regression=regression),
                LocalizedText("Descent"),
                LocalizedText("Watch J fall."),
            ),
        ),
    )
    app.window.presenter.start()
    resize_to_projector(app)
    assert app.window.pages.height() == app.window.pages.parentWidget().height()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_labels_fit_narrow_cards(app, language):
    app.window.update_preferences(zoom=1.5, language=language)
    app.wait_until_idle()
    title, canvas = app.find_widget(CalculationPanel).title, app.find_widget(FiniteDifferencePanel).canvas
    assert title.heightForWidth(title.width()) <= title.sizeHint().height()
    ((_, label_rect),) = canvas.context.labels
    assert 0 < label_rect.left() < label_rect.right() < canvas.width()


def test_plot_margin_fits_labels_before_paint(app):
    app.qtbot.addWidget(plot := ScatterPlot())
    plot.resize(400, 300)
    plot.show()
    flush_layout_requests()
    initial_margin = plot.chart.rect.left()
    plot.ranges = (0, 1), (0, 900_000)
    flush_layout_requests()
    assert plot.chart.rect.left() > initial_margin + 20


def test_initial_worksheet_editor_is_beside_rows(app):
    app.store.load_lecture(
        Lecture(stage=SceneState(workspace="derivation", worksheet=Worksheet(shown=frozenset({"editor"}))))
    )
    app.wait_until_idle()
    card = app.find_widget(WorksheetPanel)
    assert card.editor.y() == card.rows.y()
    assert card.editor.geometry().right() < card.rows.x()


def test_panel_is_built_on_first_show(app):
    app.press("Ctrl+3")
    assert not app.window.findChildren(HatMatrixPanel)
    app.store.edit(regression=set_shown(app.stage.regression, "hat", True))
    app.wait_until_idle()
    assert app.find_widget(HatMatrixPanel).width() > 200


def test_enlarged_worksheet_plot_survives_language_change(app):
    stage = apply_derivation(
        SceneState(workspace="derivation", enlarged_panel="data"), load_derivations()["normal-equations-by-traces"]
    )
    app.store.load_lecture(Lecture(stage=stage))
    app.press("Ctrl+L")
    assert app.find_widgets(Panel) == app.find_widgets(DataPanel) != []


def test_wait_cursor_shows_only_during_first_fit_of_large_table(app):
    shapes = []
    app.store.changed.connect(lambda: shapes.append((cursor := QGuiApplication.overrideCursor()) and cursor.shape()))
    large = Regression(Table(create_table_source("xy", np.random.default_rng(0).normal(size=(2, 2_100_000)))))
    app.store.edit(regression=large)
    app.wait_until_idle()
    assert shapes.pop(0) == Qt.CursorShape.WaitCursor
    app.store.set_hover(("sample", 0))
    app.wait_until_idle()
    assert shapes and not any(shapes) and not QGuiApplication.overrideCursor()
