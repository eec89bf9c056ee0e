"""These tests run in subprocesses, so that a crash or a hang fails only one test."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


def run_python(home_directory, *arguments):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    overrides = {"HOME": str(home_directory), "TMPDIR": str(home_directory), "QT_QPA_PLATFORM": "offscreen"}
    command = [sys.executable, "-X", "faulthandler", *arguments]
    return subprocess.run(
        command, cwd=ROOT, env=inherited | overrides, capture_output=True, encoding="utf-8", timeout=300
    )


def test_short_random_walk_passes(tmp_path):
    result = run_python(tmp_path, "-m", "tests.support.random_walk.runner", "--actions", "800", "--seed", "1")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="HOME isolates the settings only on Linux")
@pytest.mark.parametrize(
    ("task_name", "delay_ms"),
    [("open_large_table", 50), ("check_large_claim", 50), ("run_endless_job", 50), ("copy_scene_image", 400)],
)
def test_quit_during_background_task_exits_cleanly(tmp_path, task_name, delay_ms):
    result = run_python(tmp_path, "-m", "tests.gui.app.quit_while_busy", task_name, str(delay_ms))
    error_lines = [line for line in result.stderr.splitlines() if "This plugin does not support" not in line]
    assert (result.returncode, result.stdout, error_lines) == (0, "busy\n", [])
    assert not list(tmp_path.glob("nablab-*"))
