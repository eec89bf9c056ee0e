import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

import main

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("nablab", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("nablab")


@pytest.fixture
def public():
    """The directory of third-party data sets, which is not part of the project."""
    directory = Path(__file__).resolve().parents[2] / "shared" / "public"
    if not directory.is_dir():
        pytest.skip("the public data sets are absent")
    return directory


@pytest.fixture
def nablab(capsys):
    """Run a command with --json, and return its exit code and parsed output."""

    def run_command(*arguments):
        exit_code = main.main([*map(str, arguments), "--json"])
        return exit_code, json.loads(capsys.readouterr().out)

    return run_command
