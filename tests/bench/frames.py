from functools import partial

import numpy as np

from engine.analysis.regression_results import get_fit
from gui.panels.data_plots import DataPanel
from tests.bench import gestures
from tests.bench.harness import WindowHarness, create_noisy_line
from tests.bench.matplotlib_fit import MatplotlibFit
from tests.bench.measure import report_ratio, report_speedup

FRAME_COUNT, ROUND_COUNT = 30, 3


def run_benchmarks(large):
    harness = WindowHarness()
    tables = {
        point_count: create_noisy_line(point_count) for point_count in (50, 10**3, 10**5, 10**6, *[10**7] * large)
    }
    for point_count, regression in tables.items():
        drag_in_nablab = partial(gestures.drag_point, harness, regression, FRAME_COUNT, enlarged_panel="data")
        drag_in_nablab()
        peer = MatplotlibFit(regression, len(harness.find_widget(DataPanel).plot.figure.residuals[0].x), blit=True)
        times = _collect_frame_times({"nablab": drag_in_nablab, "peer": partial(peer.drag, FRAME_COUNT)}, rounds=2)
        _assert_same_line(harness, peer)
        peer.close()
        yield report_speedup(
            f"drag, fit panel alone, {point_count:,} points / blitted matplotlib", *map(np.median, times.values()), 2
        )

    unblitted_peer = MatplotlibFit(tables[50], 50, blit=False)
    gestures_by_name = {
        **{
            f"drag, all views live, {n:,} points": partial(gestures.drag_point, harness, tables[n], FRAME_COUNT)
            for n in (50, 10**3, 10**6)
        },
        "scrubbing a matrix cell": partial(gestures.scrub_cell, harness, FRAME_COUNT),
        "orbiting": partial(gestures.orbit_camera, harness, FRAME_COUNT),
        "dragging θ": partial(gestures.drag_theta, harness, FRAME_COUNT),
        "a descent step": partial(gestures.step_descent, harness, FRAME_COUNT),
        "a drag with the derivation live": partial(gestures.drag_in_derivation, harness, FRAME_COUNT),
    }
    times = _collect_frame_times({"budget": partial(unblitted_peer.drag, FRAME_COUNT), **gestures_by_name}, ROUND_COUNT)
    budget = np.median(times["budget"])
    for name in gestures_by_name:
        yield report_ratio(f"{name}, 95th percentile / plain matplotlib", np.percentile(times[name], 95), budget, 1)
    large_drag, small_drag = (np.median(times[f"drag, all views live, {n:,} points"]) for n in (10**6, 10**3))
    yield report_ratio("that drag at 1e6 points / at 1e3", large_drag, small_drag, 1.5)

    unblitted_peer.close()
    for name, frames, target in (
        ("zooming at 1e6 points", gestures.zoom_plot(harness, tables[10**6], 40), 2),
        (
            "a keystroke in a formula",
            gestures.type_formula(harness, "grad(tr(B X' C X) + y' X z, X) = C X B + C' X B' + y z'"),
            2,
        ),
        ("turning a scene", gestures.advance_scenes(harness, 24), 6),
    ):
        yield report_ratio(f"{name}, 95th percentile / plain matplotlib", np.percentile(frames, 95), budget, target)


def _collect_frame_times(functions, rounds):
    times = {name: [] for name in functions}
    for _ in range(rounds):
        for name, function in functions.items():
            times[name] += function()
    return times


def _assert_same_line(harness: WindowHarness, peer: MatplotlibFit):
    """Assert that each plot shows the line that numpy fits to that plot's points."""
    curve = harness.find_widget(DataPanel).plot.figure.curves[0]
    for regression, (x, y) in ((harness.store.stage.regression, curve[:2]), (peer.regression, peer.line.get_data())):
        samples = get_fit(regression).samples
        (sample_x,), sample_y, _ = samples.get_batch(samples.subsample_rows(samples.count))
        np.testing.assert_allclose(y, np.polyval(np.polyfit(sample_x, sample_y, 1), x), rtol=1e-9)
