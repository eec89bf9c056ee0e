import gc
from pathlib import Path

import numpy as np

from engine.data.table import Table, create_table_source
from engine.document.lessons import load_lesson
from engine.document.regression import Regression
from tests.bench import gestures
from tests.bench.harness import WindowHarness, create_noisy_line
from tests.bench.measure import read_resident_mb, report_ratio
from tests.bench.start import measure_first_paint

MAX_GROWTH_RATIO = 1.05


def run_benchmarks(large):
    yield report_ratio(
        "at rest / bare pyqtgraph",
        measure_first_paint("nablab", "--idle"),
        measure_first_paint("bare", "--idle"),
        1.6,
        "MB",
    )
    harness = WindowHarness()
    regression, frame_count = create_noisy_line(50), 20_000 if large else 1_000
    gestures.drag_point(harness, regression, 300)
    before = _measure_idle_memory(harness)
    gestures.drag_point(harness, regression, frame_count)
    yield report_ratio(
        f"after {frame_count:,} drag frames / before", _measure_idle_memory(harness), before, MAX_GROWTH_RATIO, "MB"
    )

    for feature_count in (1, 9):
        yield _benchmark_large_table(harness, 10**6, feature_count)

    harness.load(lecture := load_lesson("normal-equations"))
    change_count = 500 if large else 150
    _change_scenes(harness, 12 * len(lecture.scenes))  # Warms the page, thumbnail and formula caches.
    before = _measure_idle_memory(harness)
    _change_scenes(harness, change_count)
    yield report_ratio(
        f"after {change_count} scene changes / before", _measure_idle_memory(harness), before, MAX_GROWTH_RATIO, "MB"
    )


def _benchmark_large_table(harness: WindowHarness, row_count, feature_count):
    """The peak includes the table itself."""
    harness.load(workspace="least-squares")
    before = _measure_idle_memory(harness)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    columns = np.random.default_rng(0).normal(size=(feature_count + 1, row_count))
    table = Table(create_table_source([f"c{number}" for number in range(feature_count + 1)], columns))
    harness.load(workspace="least-squares", regression=Regression(table, feature_count, tuple(range(feature_count))))
    name = f"peak growth for {row_count:,} × {feature_count + 1} / the design matrix"
    return report_ratio(name, read_resident_mb("VmHWM") - before, columns.nbytes / 2**20, 4, "MB")


def _change_scenes(harness: WindowHarness, change_count):
    for index in range(change_count):
        harness.time_frame(lambda index=index: harness.store.go_to_scene(index % len(harness.store.lecture.scenes)))


def _measure_idle_memory(harness: WindowHarness):
    harness.wait_until_idle(300)
    gc.collect()
    return read_resident_mb()
