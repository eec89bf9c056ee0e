import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from importlib import import_module

from tests.bench.measure import ROOT

GROUPS = ("start", "frames", "calculus", "fit", "files", "memory", "actions")
GUI_GROUPS = ("start", "frames", "memory", "actions")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description="Time Nablab beside its peers.")
    parser.add_argument("group", nargs="?", choices=GROUPS, help="one group (default: all)")
    parser.add_argument("--json", action="store_true", help="print the rows as JSON")
    parser.add_argument("--large", action="store_true", help="add the sizes that take minutes")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        print(json.dumps(list(import_module(f"tests.bench.{options.group}").run_benchmarks(options.large))), flush=True)
        os._exit(0)  # Closing a window with unsaved changes would prompt.
    rows = []
    for group in [options.group] if options.group else GROUPS:
        rows += (group_rows := run_group(group, options.large))
        for row in () if options.json else group_rows:
            verdict = "met" if row["met"] else "MISSED"
            print(f"{row['name']:<66}{row['ratio']:>8.2f} {row['goal']} {row['target']:<5g}{verdict:<7}{row['detail']}")
    if options.json:
        print(json.dumps(rows, indent=1))


def run_group(group, large):
    """Run `group` in a subprocess with one BLAS thread, an empty home directory and compiled bytecode."""
    subprocess.run([sys.executable, "-m", "compileall", "-q", "engine", "gui", "main.py"], cwd=ROOT, check=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS_", "XDG_"))}
    environment |= dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    with tempfile.TemporaryDirectory() as home, start_virtual_display(group in GUI_GROUPS) as display:
        command = [sys.executable, "-m", "tests.bench", group, "--worker", *["--large"] * large]
        environment |= {"HOME": home, "TMPDIR": home, **display}
        output = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return [{"group": group, **row} for row in json.loads(output.stdout.splitlines()[-1])]


@contextmanager
def start_virtual_display(is_required):
    if not is_required:
        yield {}
        return
    if not shutil.which("Xvfb"):
        sys.exit("This group draws on a virtual screen. Install it with: sudo apt install xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}
        finally:
            server.terminate()


main()
