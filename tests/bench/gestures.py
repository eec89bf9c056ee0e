"""Each function loads a scene, performs one gesture, and returns the duration of each frame in seconds."""

from dataclasses import replace

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from engine.analysis.worksheet_values import apply_derivation
from engine.document.catalog.derivations import load_derivations
from engine.document.edits.regression import set_shown, set_theta, update_descent
from engine.document.lecture import Lecture, SceneState
from engine.document.lessons import get_lesson_paths, load_lesson
from engine.document.regression import Regression, get_default_regression
from gui.panels.data_plots import DataPanel
from gui.panels.matrices import MatricesPanel
from gui.panels.parameters import ParametersPanel
from gui.workspaces.identities.claim import ClaimPanel
from gui.workspaces.regression.descent import DescentPanel
from gui.workspaces.regression.projection import ProjectionPanel
from tests.bench.harness import LEFT_BUTTON, NO_MODIFIER, OUTLIER, WindowHarness, create_noisy_line, map_to_window


def drag_point(harness: WindowHarness, regression: Regression, frame_count, enlarged_panel=""):
    harness.load(workspace="least-squares", regression=regression, enlarged_panel=enlarged_panel)
    plot = harness.find_widget(DataPanel).plot
    return harness.drag(plot, plot.map_from_data(*OUTLIER), frame_count)


def scrub_cell(harness: WindowHarness, frame_count):
    """Scrub a cell of B, which changes every value and the perturbation curve."""
    harness.load()
    cells = harness.find_widget(MatricesPanel).editors["B"].cells
    return harness.drag(cells, cells.get_cell_rect((0, 1)).center(), frame_count, max_radius=100)


def orbit_camera(harness: WindowHarness, frame_count):
    harness.load(workspace="least-squares", regression=create_noisy_line(50))
    canvas = harness.find_widget(ProjectionPanel).canvas
    return harness.drag(canvas, QPointF(70, 70), frame_count)


def drag_theta(harness: WindowHarness, frame_count):
    harness.load(workspace="least-squares", regression=set_theta(get_default_regression(), (0, 1)))
    canvas = harness.find_widget(ParametersPanel).canvas
    (handle,) = canvas.get_handles().values()
    return harness.drag(canvas, QPointF(handle.position.real, handle.position.imag), frame_count)


def step_descent(harness: WindowHarness, frame_count):
    regression = update_descent(set_shown(get_default_regression(), "descent", True), learning_rate="0.1")
    harness.load(workspace="least-squares", regression=regression)
    button = next(
        child for child in harness.find_widget(DescentPanel).findChildren(QAbstractButton) if child.text() == "Step"
    )
    position = map_to_window(button, button.rect().center())
    times = [
        harness.time_frame(lambda: QTest.mouseClick(harness.window.windowHandle(), LEFT_BUTTON, NO_MODIFIER, position))
        for _ in range(frame_count)
    ]
    assert harness.store.stage.regression.descent.steps == frame_count
    return times


def drag_in_derivation(harness: WindowHarness, frame_count):
    stage = apply_derivation(SceneState(workspace="derivation"), load_derivations()["normal-equations-by-traces"])
    harness.load(Lecture(stage=stage))
    plot = harness.find_widget(DataPanel).plot
    return harness.drag(plot, plot.map_from_data(1, 3), frame_count, max_radius=40)


def zoom_plot(harness: WindowHarness, regression: Regression, frame_count):
    harness.load(workspace="least-squares", regression=regression)
    plot = harness.find_widget(DataPanel).plot
    position, handle = QPointF(map_to_window(plot, plot.map_from_data(5, 5.5))), harness.window.windowHandle()
    wheel_deltas = [QPoint(0, 120 if step % 12 < 7 else -120) for step in range(frame_count)]
    times = [
        harness.time_frame(lambda delta=delta: QTest.wheelEvent(handle, position, delta)) for delta in wheel_deltas
    ]
    assert harness.store.stage.regression.get_ranges("data")
    return times


def type_formula(harness: WindowHarness, text):
    """A frame ends with the paint. It excludes the verdict, which is computed in the background."""
    harness.load(claim=replace(SceneState().claim, text=""))
    harness.find_widget(ClaimPanel).input.setFocus()
    times = []
    for key in text:
        times.append(harness.time_frame(lambda key=key: QTest.keyClick(harness.window.windowHandle(), key), wait=False))
        harness.wait_until_idle(1)
    assert harness.store.stage.claim.text == text
    return times


def advance_scenes(harness: WindowHarness, frame_count):
    """Step through the course in presenter mode, with a pause on each scene."""
    scenes = tuple(scene for lesson in get_lesson_paths() for scene in load_lesson(lesson).scenes[1::3])
    harness.load(Lecture(stage=scenes[0].stage, scenes=scenes, current=0))
    QTest.keyClick(harness.window.windowHandle(), Qt.Key.Key_F5)
    harness.wait_until_idle(1000)
    times = []
    while len(times) < min(frame_count, len(scenes) - 1):
        before = harness.store.lecture.current
        duration = harness.time_frame(
            lambda: QTest.keyClick(harness.window.windowHandle(), Qt.Key.Key_PageDown), wait=False
        )
        if harness.store.lecture.current != before:
            times.append(duration)
            harness.wait_until_idle(150)
    harness.window.presenter.stop()
    harness.wait_until_idle(300)
    return times
