import subprocess
import sys
from functools import partial

from tests.bench.measure import report_ratio, report_speedup, time_interleaved


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def measure_first_paint(program, *options):
    """Return the resident memory in MB."""
    return int(run_python("tests/bench/first_paint.py", program, *options)) / 1024


def run_benchmarks(large):
    launch_times = time_interleaved(
        partial(measure_first_paint, "nablab"), partial(measure_first_paint, "bare"), rounds=11
    )
    yield report_ratio("launch to the first painted window / bare pyqtgraph", *launch_times, 1.5)

    def run_check():
        assert "Proved" in run_python("main.py", "check", "tr(A B) = tr(B A)")

    yield report_speedup(
        "nablab check / import sympy",
        *time_interleaved(run_check, partial(run_python, "-c", "import sympy"), rounds=11),
        1,
    )
