"""Launches the application, starts the background task named by argv[1], and quits after argv[2] milliseconds."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engine.document.lessons import load_lesson
from engine.document.matrices import InputMatrix
from gui.app import launch
from gui.app.main_window import MainWindow


def open_large_table(window: MainWindow):
    path = Path.home() / "long.csv"
    path.write_text("x,y\n" + "1.5,2.25\n3.5,1\n" * 1_500_000)
    window.files.open_path(path)


def check_large_claim(window: MainWindow):
    cells = tuple(map(tuple, np.random.default_rng(1).integers(-99, 99, (300, 300)).astype(str).tolist()))
    claim = replace(window.store.stage.claim, text="grad(det(A), A) = det(A) inv(A)'")
    window.store.update_view_state(claim=claim, matrices=(InputMatrix("A", cells),))


def run_endless_job(window: MainWindow):
    def run_job(report_progress):
        while True:
            np.linalg.svd(np.ones((60, 60)))

    window.store.jobs.submit("never reports", run_job, print)


def copy_scene_image(window: MainWindow):
    window.files.open_copy(load_lesson("lecture"))
    window.pages.trigger_action("copy-scene")


TASKS = {task.__name__: task for task in (open_large_table, check_large_claim, run_endless_job, copy_scene_image)}


def start_task():
    (window,) = (widget for widget in QApplication.topLevelWidgets() if isinstance(widget, MainWindow))

    def quit_application():
        print("busy" if window.store.jobs.is_busy else "idle")
        window.pages.trigger_action("quit")

    TASKS[sys.argv[1]](window)
    QTimer.singleShot(int(sys.argv[2]), quit_application)


if __name__ == "__main__":
    original_setup = launch.tune_interpreter
    launch.tune_interpreter = lambda: (original_setup(), QTimer.singleShot(0, start_task))
    sys.exit(launch.launch_app(None, "en", "0"))
