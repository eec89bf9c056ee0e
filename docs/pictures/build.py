"""Takes the manual's pictures from the real window, with real mouse events.

It needs Pillow and no display. From the root of the checkout: python -m docs.pictures.build
"""

import math
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QEventLoop, QPoint, QPointF, QSettings, QStandardPaths, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPolygonF
from PySide6.QtTest import QTest

from engine.document.edits.regression import set_theta
from engine.document.lecture import Lecture, SceneState
from engine.document.regression import get_default_regression
from engine.messages import Language
from gui.app.launch import start_qt
from gui.app.main_window import MainWindow
from gui.core.preferences import Preferences
from gui.panels.data_plots import DataPanel

OUTPUT_DIRECTORY = Path(__file__).resolve().parent
WINDOW_SIZE = (1440, 810)
ANIMATION_SIZE = (960, 540)
FRAME_COUNT, FRAME_DURATION_MS, PALETTE_SIZE = 24, 110, 96
CURSOR_POLYGON = ((0, 0), (0, 24), (6, 19), (10, 28), (14, 26), (10, 17), (17, 17))
LEFT_BUTTON, NO_MODIFIER = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def build_pictures() -> None:
    regression_stage = SceneState(workspace="least-squares", regression=set_theta(get_default_regression(), (0, 1)))
    gradient_stage = SceneState(claim=replace(SceneState().claim, text="grad(tr(A B A' C), A) = C A B + C' A B'"))
    for name, stage, language in (
        ("least-squares", regression_stage, "en"),
        ("identities", gradient_stage, "en"),
        ("least-squares-zh", regression_stage, "zh"),
    ):
        window = open_window(stage, language)
        grab_window(window).save(OUTPUT_DIRECTORY / f"{name}.png", optimize=True)
        window.hide()
    save_animation(
        record_drag_frames(open_window(SceneState(workspace="least-squares"), "en")), OUTPUT_DIRECTORY / "drag.gif"
    )


def open_window(stage: SceneState, language: Language) -> MainWindow:
    window = MainWindow(Preferences(language=language))
    window.resize(*WINDOW_SIZE)
    window.show()
    window.store.load_lecture(Lecture(stage=stage))
    wait_until_idle(window, 500)
    return window


def wait_until_idle(window: MainWindow, milliseconds: int = 40) -> None:
    """Run an event loop, since QTest's wait holds the GIL and starves background jobs."""
    QTimer.singleShot(milliseconds, (loop := QEventLoop()).quit)
    loop.exec()
    if window.store.jobs.is_busy:
        wait_until_idle(window)


def grab_window(window: MainWindow, pointer: QPoint | None = None) -> Image.Image:
    """`QWidget.grab` omits the mouse cursor, so one is drawn at `pointer`."""
    image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
    if pointer:
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(QPolygonF([QPointF(*vertex) + QPointF(pointer) for vertex in CURSOR_POLYGON]))
    return Image.frombytes("RGB", image.size().toTuple(), bytes(image.constBits()), "raw", "RGB", image.bytesPerLine())


def record_drag_frames(window: MainWindow) -> list[Image.Image]:
    """Drag the middle point along a closed path, so that the animation loops seamlessly."""
    plot, handle = window.findChild(DataPanel).plot, window.windowHandle()
    angles = [2 * math.pi * frame / FRAME_COUNT for frame in range(FRAME_COUNT)]
    positions = [plot.map_from_data(1 + 0.5 * math.sin(angle), 2.4 + 0.6 * math.cos(angle)) for angle in angles]
    path = [plot.viewport().mapTo(window, QPointF(position).toPoint()) for position in positions]
    original_table, frames = window.store.stage.regression.table, []
    QTest.mouseMove(handle, path[0])
    QTest.mousePress(handle, LEFT_BUTTON, NO_MODIFIER, path[0])
    for point in path:
        QTest.mouseMove(handle, point)
        wait_until_idle(window)
        frames.append(grab_window(window, point).resize(ANIMATION_SIZE, Image.Resampling.LANCZOS))
    QTest.mouseRelease(handle, LEFT_BUTTON, NO_MODIFIER, path[-1])
    if window.store.stage.regression.table == original_table:
        sys.exit("The drag moved no point.")
    return frames


def save_animation(frames: list[Image.Image], path: Path) -> None:
    """With a shared palette and no dithering, each frame stores only the changed pixels."""
    palette = frames[0].quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=FRAME_DURATION_MS, loop=0, optimize=True)


if __name__ == "__main__":
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    # The user's own preferences and recovery files are neither read nor written.
    with tempfile.TemporaryDirectory() as home:
        os.environ["HOME"] = home
        QStandardPaths.setTestModeEnabled(True)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        application = start_qt("en")
        build_pictures()
