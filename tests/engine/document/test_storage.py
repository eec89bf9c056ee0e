import base64
import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import tracemalloc
import zlib
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from engine.analysis.regression_results import get_fit
from engine.data.table import Table, build_table_from_rows, create_table_source
from engine.document.lecture import MAX_SCENES, Lecture, LocalizedText, Scene, SceneState
from engine.document.regression import Camera, Regression
from engine.document.storage import FORMAT_VERSION, load_lecture, save_lecture
from engine.errors import NablabError
from engine.messages import LANGUAGES, translate

ROOT = Path(__file__).parents[3]
SAMPLES_DIRECTORY = Path(__file__).parent / "samples"


def create_lecture(table, scene_count=2):
    stage = SceneState(regression=Regression(table, theta=("1/3", "0.1"), cameras=(("bowl", Camera(0.1 + 0.2, 1e-7)),)))
    return Lecture(title=LocalizedText('A "title"\n', "标题"), stage=stage, scenes=(Scene(stage),) * scene_count)


def create_random_table(row_count):
    numbers = np.random.default_rng(row_count).normal(size=(2, row_count)) * [[1e-200], [1e17]]
    numbers[0, :1] = np.nan
    return Table(create_table_source(["x", "y"], numbers, np.arange(row_count) * 2 + 5, ["", "$"]))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lecture.nablab"


@pytest.mark.parametrize("row_count", [0, 3, 300_000])
def test_lecture_round_trips_and_scenes_share_source(path, row_count):
    table = create_random_table(row_count).replace_rows({row_count: ("1/3", "typed"), row_count + 1: None})
    save_lecture(create_lecture(table, scene_count=20), path)
    loaded = load_lecture(path)
    source = loaded.stage.regression.table.source
    assert loaded == create_lecture(replace(table, source=source), scene_count=20)
    assert_array_equal(source.columns, table.source.columns)
    assert_array_equal(source.row_numbers, table.source.row_numbers)
    assert (source.names, source.units) == (table.source.names, table.source.units)
    assert len(json.loads(path.read_bytes())["sources"]) == 1


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_sample_of_every_format_version_loads(version):
    lecture = load_lecture(SAMPLES_DIRECTORY / f"version-{version}.nablab")
    small, packed = (scene.stage.regression for scene in lecture.scenes)
    assert lecture.title == LocalizedText("Sample", "示例")
    assert get_fit(small).theta == (Fraction(3, 2), Fraction(1, 2))
    assert packed.table.source.columns[1].tolist() == [0.25 * (row % 4) for row in range(5001)]
    assert packed.table.get_cells(7) == ("1/3", "2")


def test_manual_example_loads(path):
    path.write_text(
        (ROOT / "docs" / "file-format.md").read_text("utf-8").split("```json")[1].split("```")[0], "utf-8-sig"
    )
    assert get_fit(load_lecture(path).stage.regression).theta == (Fraction(3, 2), Fraction(1, 2))


def build_file_text(regression=None, source=None, **overrides):
    lecture = {"stage": {"regression": {"table": {"source": "s"}, **(regression or {})}}}
    sources = {"s": {"names": ["x", "y"], **(source or {"rows": [[1, 2]]})}}
    return json.dumps({"format": "nablab", "version": 1, "lecture": lecture, "sources": sources, **overrides})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,2", "not a Nablab lecture"),
        ('{"a": 1}', "not a Nablab lecture"),
        (build_file_text()[:-9], "ends too soon"),
        (build_file_text(version=FORMAT_VERSION + 1, lecture=[], sources=3), "newer Nablab"),
        (build_file_text(version="1"), "version"),
        (build_file_text({"degree": "two"}), r"damaged.*regression\.degree"),
        (build_file_text().replace('"version"', '\n\n,"version"'), "line 3 is not valid JSON"),
        (build_file_text(lecture={"stage": {"claim": {"text": "A+" * 20_000}}}), "longer than 30,000"),
        (build_file_text({"y": 7}), "damaged.*columns"),
        (build_file_text({"table": {"source": "/etc/hostname"}}), "no such source"),
        (build_file_text({"table": {"source": "s", "patches": [[10**12, ["1", "2"]]]}}), "patch"),
        (build_file_text({"table": {"source": "s", "patches": [[0, ["1"]]]}}), "patch"),
        (build_file_text(source={"rows": [[1]]}), "rows do not match"),
        (build_file_text(source={"packed": {"length": 10**8, "row_steps": [], "columns": []}}), "at most"),
        (build_file_text(lecture={"scenes": [{"stage": {}}] * (MAX_SCENES + 1)}), "1,001 scenes"),
        ('{"format": "nablab", "version": 1, "lecture": ' + "[" * 100_000, "damaged"),
    ],
    ids=lambda text: text[-30:],
)
def test_invalid_file_is_reported_and_not_overwritten(path, text, cause):
    path.write_text(text)
    with pytest.raises(NablabError, match=cause) as error_info:
        load_lecture(path)
    assert not re.search("[a-z] [a-z]", translate(error_info.value.message, "zh"))
    with pytest.raises(NablabError, match="never replaces"):
        save_lecture(Lecture(), path)
    assert path.read_text() == text


def test_decompression_stops_at_declared_length(path):
    oversized_chunk = base64.b64encode(zlib.compress(bytes(50_000_000))).decode()
    path.write_text(
        build_file_text(
            source={
                "packed": {
                    "length": 1,
                    "row_steps": [oversized_chunk],
                    "columns": [[oversized_chunk], [oversized_chunk]],
                }
            }
        )
    )
    tracemalloc.start()
    with pytest.raises(NablabError, match="wrong length"):
        load_lecture(path)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 5_000_000


def try_load_lecture(path):
    try:
        return load_lecture(path)
    except NablabError as error:
        assert all(translate(error.message, language) for language in LANGUAGES)
        return None


def test_truncated_or_mutated_file_loads_or_raises_nablab_error(path):
    rng, original = random.Random(0), (SAMPLES_DIRECTORY / "version-1.nablab").read_bytes()
    for length in rng.sample(range(len(original) - 2), 100):
        path.write_bytes(original[:length])
        assert try_load_lecture(path) is None
    for _ in range(400):
        data = bytearray(original)
        data[rng.randrange(len(data))] = rng.choice([*b'0129-e"[]{},', rng.randrange(256)])
        path.write_bytes(data)
        if lecture := try_load_lecture(path):
            get_fit(lecture.stage.regression)


def test_any_json_value_loads_or_raises_nablab_error(path):
    def iter_json_slots(node):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield node, key
            if isinstance(child, dict | list):
                yield from iter_json_slots(child)

    save_lecture(create_lecture(build_table_from_rows("xy", [("0", "1/3"), ("1", "2")]), scene_count=0), path)
    tree = json.loads(path.read_bytes())
    for node, key in iter_json_slots(tree):
        original_value = node[key]
        for node[key] in (None, -1, 10**9, 10**30, 1e308, "", "1e999999999", [], [[]], {}):
            path.write_text(json.dumps(tree))
            if lecture := try_load_lecture(path):
                get_fit(lecture.stage.regression)
        node[key] = original_value


def test_file_size_limit_keeps_old_file_and_removes_temporary_file(path):
    save_lecture(Lecture(), path)
    original_bytes, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(NablabError, match="larger than"):
            save_lecture(create_lecture(create_random_table(50_000)), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (original_bytes, [path])


def save_in_subprocess(path, setup_code="", progress="lambda done: None"):
    script = f"""
import os, pathlib, signal
from engine.document.storage import save_lecture
from engine.errors import NablabError
from engine.messages import Message, translate
from tests.engine.document.test_storage import create_lecture, create_random_table
lecture = create_lecture(create_random_table(50_000))
translate(Message("disk.read-only", path=""))
os.chdir({str(path.parent)!r})
{setup_code}
try:
    save_lecture(lecture, pathlib.Path({path.name!r}), {progress})
except NablabError as error:
    print(error)
"""
    return subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=False)


def test_kill_during_save_keeps_old_file(path):
    save_lecture(Lecture(), path)
    original_bytes = path.read_bytes()
    process = save_in_subprocess(path, progress="lambda done: os.kill(os.getpid(), signal.SIGKILL)")
    assert process.returncode == -signal.SIGKILL
    assert next(path.parent.glob(".*.tmp")).stat().st_size > 100_000
    assert path.read_bytes() == original_bytes


def test_read_only_directory_keeps_old_file(path):
    save_lecture(Lecture(), path)
    original_bytes = path.read_bytes()
    path.chmod(0o666)
    path.parent.chmod(0o555)
    process = save_in_subprocess(path, "os.setuid(65534)" if os.getuid() == 0 else "")  # root ignores modes
    path.parent.chmod(0o755)
    assert "read-only" in process.stdout
    assert path.read_bytes() == original_bytes


def test_saving_preserves_symlink_and_permissions(path, tmp_path):
    save_lecture(Lecture(), path)
    path.chmod(0o640)
    (link := tmp_path / "link.nablab").symlink_to(path)
    save_lecture(Lecture(title=LocalizedText("New")), link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777, load_lecture(path).title.en) == (True, 0o640, "New")
