"""Timing, and the rows of the report."""

import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def measure_seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def time_interleaved(*functions, rounds):
    """Return the median seconds of each function. Calls are interleaved, so that system load affects all equally."""
    return np.median([[measure_seconds(function) for function in functions] for _ in range(rounds)], axis=0).tolist()


def report_speedup(name, nablab_value, peer_value, target):
    """Return a row for `peer_value` / `nablab_value`, which should be at least `target`."""
    return _create_row(
        name,
        peer_value / nablab_value,
        "≥",
        target,
        f"{_format_duration(nablab_value)} against {_format_duration(peer_value)}",
    )


def report_ratio(name, nablab_value, reference, target, unit=None):
    """Return a row for `nablab_value` / `reference`, which should be at most `target`."""
    format_value = (lambda amount: f"{amount:.0f} {unit}") if unit else _format_duration
    return _create_row(
        name, nablab_value / reference, "≤", target, f"{format_value(nablab_value)} against {format_value(reference)}"
    )


def read_resident_mb(field="VmRSS"):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024


def _create_row(name, ratio, goal, target, detail):
    is_met = bool(ratio >= target if goal == "≥" else ratio <= target)
    return {"name": name, "ratio": float(ratio), "goal": goal, "target": target, "met": is_met, "detail": detail}


def _format_duration(duration):
    return f"{duration * 1e3:.3g} ms" if duration < 0.999 else f"{duration:.3g} s"
