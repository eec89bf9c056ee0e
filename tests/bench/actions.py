"""The longest time for which each other user action blocks the event loop."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog

from engine.analysis.regression_results import get_fit
from engine.data.table import Table, create_table_source
from engine.document.edits.regression import set_cells
from engine.document.lecture import Lecture
from engine.document.lessons import get_lesson_paths, load_lesson
from engine.document.regression import Regression
from engine.document.worksheet import Worksheet
from gui.core import theme
from gui.files.banner import Banner
from gui.panels.matrices import MatricesPanel
from tests.bench.harness import WindowHarness, create_noisy_line
from tests.bench.measure import report_ratio

MAX_STALL_SECONDS = 0.1


def run_benchmarks(large):
    harness = WindowHarness()

    def measure_action(name, action, min_duration=0.4):
        return report_ratio(
            f"{name}: longest stall / 0.1 s",
            _measure_longest_stall(harness, action, min_duration),
            MAX_STALL_SECONDS,
            1,
        )

    def create_key_press(shortcut):
        keys = QKeySequence(shortcut)[0]
        return lambda: QTest.keyClick(harness.window.windowHandle(), keys.key(), keys.keyboardModifiers())

    # Pages are preloaded on the GUI thread, which also blocks it.
    yield measure_action("the pause after the launch", lambda: None, min_duration=3)
    for number, name in ((2, "Derivation"), (3, "Least squares"), (4, "Lessons")):
        yield measure_action(f"first visit to {name}", create_key_press(f"Ctrl+{number}"))
        assert harness.store.stage.workspace == name.lower().replace(" ", "-")
    yield measure_action("back to Identities", create_key_press("Ctrl+1"))
    yield measure_action("switching language", create_key_press("Ctrl+L"))
    assert theme.current.language == "zh"
    yield measure_action("the pause after that", lambda: None, min_duration=1.5)
    yield measure_action("switching theme", lambda: harness.window.update_preferences(theme="dark"))
    assert theme.current.theme == "dark"
    yield measure_action("presenting", create_key_press("F5"))
    assert harness.window.presenter.is_active
    harness.window.presenter.stop()
    harness.window.update_preferences(theme="light", language="en")
    harness.wait_until_idle(1500)

    for size in (100, *[1000] * large):
        harness.load()
        values = np.random.default_rng(size).integers(-9, 10, (size, size))
        QApplication.clipboard().setText("\n".join("\t".join(map(str, row)) for row in values))
        harness.find_widget(MatricesPanel).editors["A"].cells.setFocus()
        yield measure_action(f"pasting a {size}×{size} matrix", create_key_press("Ctrl+V"))
        assert harness.store.stage.matrices[0].shape == (size, size)
        pasted = harness.store.stage.matrices
        yield measure_action("changing one of its cells", create_key_press("Alt+Up"))
        assert harness.store.stage.matrices != pasted
        yield measure_action("undoing that", create_key_press("Ctrl+Z"))
        assert harness.store.stage.matrices == pasted

    for line_count in (200, *[2000] * large):
        harness.load(workspace="derivation")
        text = "tr(A B)" + "".join(f"\n= tr(B A) + {k} tr(A) - {k} tr(A')  # step {k}" for k in range(line_count))
        yield measure_action(
            f"a {line_count}-line worksheet", lambda text=text: harness.store.edit(worksheet=Worksheet(text=text))
        )

    harness.load(workspace="least-squares")
    large_regression = create_noisy_line(10**6)
    yield measure_action("showing a million points", lambda: harness.store.edit(regression=large_regression))

    for count, feature_count in ((20_000, 1), (10**6, 49)):
        regression = _create_unrounded_regression(count, feature_count)
        get_fit(regression)  # Opening a file does this in the background.
        harness.load(workspace="least-squares", regression=regression)
        edited = set_cells(regression, {7: {0: "1.5"}})
        yield measure_action(
            f"editing a row of {count:,} × {feature_count + 1}", partial(harness.store.edit, regression=edited)
        )

    course = [scene for lesson in get_lesson_paths() for scene in load_lesson(lesson).scenes]
    for count in (100, *[1000] * large):
        scenes = tuple(replace(course[number % len(course)]) for number in range(count))
        lecture = Lecture(stage=scenes[0].stage, scenes=scenes, current=0)
        yield measure_action(
            f"a {count}-scene lecture and its thumbnails", lambda lecture=lecture: harness.store.load_lecture(lecture)
        )
        for action_id, name in (("save-as", "saved.nablab"), ("handout", "handout.pdf"), ("latex", "source.tex")):
            harness.window.findChild(QAction, action_id).trigger()
            dialog = harness.find_widget(QFileDialog)
            dialog.setFocus()
            dialog.selectFile(str(path := Path.home() / f"{count}-{name}"))
            yield measure_action(f"writing it as {path.suffix}", dialog.accept)
            assert path.exists() or harness.store.jobs.is_busy
            _cancel_tasks(harness)


def _create_unrounded_regression(count, feature_count):
    columns = np.random.default_rng(count).normal(size=(feature_count + 1, count))
    columns[-1] += columns[0]
    return Regression(
        Table(create_table_source([f"x{k}" for k in range(feature_count + 1)], columns)),
        feature_count,
        (*range(feature_count),),
    )


def _cancel_tasks(harness: WindowHarness):
    for banner in harness.window.findChildren(Banner):
        banner.findChild(QAbstractButton).click()
    harness.wait_until_idle()


def _measure_longest_stall(harness: WindowHarness, action, min_duration):
    """Measure for `min_duration` seconds, and then until the background jobs finish, for at most 3 seconds."""
    started = last = time.perf_counter()
    action()
    max_stall = 0
    while last - started < min_duration or (
        (harness.store.jobs.is_busy or harness.window.thumbnails.is_busy) and last - started < 3
    ):
        QApplication.processEvents()
        now = time.perf_counter()
        max_stall = max(max_stall, now - last)
        time.sleep(0.001)
        last = time.perf_counter()
    return max_stall
