"""Pins format 1. The files in `tests/cases/format-1` never change; after a rename, only attribute names here do.

`all-fields.nablab` has a non-default value in every field. `defaults.nablab`, written by the first release, has the
default in every field.
"""

import json
from pathlib import Path

import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from engine.document.lecture import Lecture, SceneState
from engine.document.storage import load_lecture, save_lecture

CASES_DIRECTORY = Path(__file__).parents[2] / "cases" / "format-1"
SOURCE_FIELD_PATHS = {
    *("names", "units", "rows", "row_numbers", "packed.length", "packed.row_steps", "packed.columns"),
    *("texts.name", "texts.place", "texts.cells", "texts.length", "texts.chunks"),
}


def read_json(path):
    return json.loads(path.read_bytes())


def read_normalized_lecture(path):
    """Return the `lecture` object without what saving may change: source keys are inlined, and sets are sorted."""
    sources = read_json(path)["sources"]

    def normalize_object(node):
        if "shown" in node:
            return node | {"shown": sorted(node["shown"])}
        return node | {"source": sources[node["source"]]} if "source" in node else node

    return json.loads(path.read_bytes(), object_hook=normalize_object)["lecture"]


def collect_fields(node, path=""):
    """Map each dotted path of JSON keys to its value. An array of objects adds no path segment."""
    if isinstance(node, dict):
        children = [collect_fields(value, f"{path}.{key}".lstrip(".")) for key, value in node.items()]
    elif isinstance(node, list) and "{" in json.dumps(node):
        children = [collect_fields(item, path) for item in node if isinstance(item, dict | list)]
    else:
        return {path: node}
    return {key: value for child in children for key, value in child.items()}


def assert_json_subset(expected, actual, path="$"):
    """Assert that `actual` equals `expected`, apart from additional object keys."""
    if isinstance(expected, dict):
        assert expected.keys() <= actual.keys(), path
        for key, value in expected.items():
            assert_json_subset(value, actual[key], f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for index, (expected_item, actual_item) in enumerate(zip(expected, actual, strict=True)):
            assert_json_subset(expected_item, actual_item, f"{path}[{index}]")
    else:
        assert actual == expected, path


@pytest.fixture(params=["released", "resaved"])
def lecture(request, tmp_path):
    path = CASES_DIRECTORY / "all-fields.nablab"
    if request.param == "resaved":
        save_lecture(load_lecture(path), tmp_path / path.name)
        path = tmp_path / path.name
    return load_lecture(path)


def test_lecture_and_scene_fields_load(lecture: Lecture):
    assert lecture.title.en == "Every field"
    assert lecture.title.zh == "全部字段"
    assert lecture.summary.en == "Summary"
    assert lecture.summary.zh == "简介"
    assert lecture.current == 0
    assert lecture.cover_formula == "M' M"
    (scene,) = lecture.scenes
    assert scene.title.en == "Title"
    assert scene.title.zh == "标题"
    assert scene.caption.en == "Caption $M'$"
    assert scene.caption.zh == "说明"
    assert scene.notes.en == "Notes"
    assert scene.notes.zh == "备注"
    assert scene.explanation.en == "Explanation"
    assert scene.explanation.zh == "讲解"
    assert scene.reveals_fit is True
    assert scene.descent_stops == (8, 20)


def assert_common_stage_fields(stage: SceneState):
    assert stage.enlarged_panel == "bowl"
    assert stage.claim.entry == (1, 2)
    assert stage.claim.step_exponent == -5
    assert stage.claim.is_hidden is True
    assert stage.claim.gradient_view == "steps"
    assert stage.worksheet.text == "tr(M M')\n= tr(M' M)  # cycle || 轮换"
    assert stage.worksheet.revealed_count == 1
    assert stage.worksheet.current == 2
    assert stage.worksheet.indices == (("k", 3),)
    assert stage.worksheet.is_hidden is True
    assert stage.worksheet.is_linked is True
    assert stage.worksheet.shown == {"editor", "parameters"}
    assert stage.regression.table.patches == ((0, ("1/3", "2", "3", "4")), (1, None), (3, ("9", "8", "7", "6")))
    assert stage.regression.y == 3
    assert stage.regression.features == (2,)
    assert stage.regression.weights == 1
    assert stage.regression.degree == 3
    assert stage.regression.intercept is False
    assert stage.regression.dataset == "houses"
    assert stage.regression.label == "week 2.csv"
    assert stage.regression.theta == ("1/2", "-3", "0.25")
    assert stage.regression.shown == {"bowl", "descent", "mine"}
    assert stage.regression.descent.learning_rate == "0.05"
    assert stage.regression.descent.method == "stochastic"
    assert stage.regression.descent.standardised is True
    assert stage.regression.descent.steps == 7
    assert stage.regression.parameter_pair == (2, 0)
    assert stage.regression.slice_column == 2
    assert stage.regression.centred is True
    assert stage.regression.ranges == (("data", ((-1, 4), (0.5, 9))),)
    assert stage.exercise.answer == "2"
    assert stage.exercise.is_submitted is True
    (matrix,) = stage.matrices
    assert matrix.name == "M"
    assert matrix.cells == (("1/3", "2", "7"), ("-4", "0.5", "8"))
    assert matrix.shape == (1, 2)
    ((view_name, camera),) = stage.regression.cameras
    assert view_name == "bowl"
    assert camera.azimuth == 12.5
    assert camera.elevation == -40
    assert camera.zoom == 1.5


def test_stage_fields_load(lecture: Lecture):
    for stage, workspace, claim_text, exercise_kind in (
        (lecture.stage, "least-squares", "tr(M M') = 1", "slip"),
        (lecture.scenes[0].stage, "derivation", "grad(tr(M M'), M) = 2 M", "true-or-false"),
    ):
        assert_common_stage_fields(stage)
        assert (stage.workspace, stage.claim.text, stage.exercise.kind) == (workspace, claim_text, exercise_kind)


def test_source_with_rows_loads(lecture: Lecture):
    source = lecture.stage.regression.table.source
    assert source.names == ("day", "weight", "hours", "price")
    assert source.units == ("days since 2025-01-03", "", "h", "$")
    assert_array_equal(source.columns, [[0, 1, 2], [1, 2, 3], [2.5, nan, 4.5], [10, 20, 35]])
    assert source.row_numbers.tolist() == [2, 4, 7]
    assert [(text.name, text.insert_index, text.decode_cells()) for text in source.text_columns] == [
        ("city", 1, ["Bern", "北京", ""])
    ]


def test_packed_source_loads(lecture: Lecture):
    source = lecture.scenes[0].stage.regression.table.source
    assert (source.names, source.units) == (("a", "b", "c", "d"), ("", "", "", "€"))
    assert_array_equal(source.columns, [[1, 2, 3], [0.5, 0.25, 4], [-1, nan, 1e300], [7, 8, 9.125]])
    assert source.row_numbers.tolist() == [3, 4, 9]
    assert [(text.name, text.insert_index, text.decode_cells()) for text in source.text_columns] == [
        ("label", 4, ["one", "二", "xy"])
    ]


def test_sample_has_non_default_value_in_every_field():
    sample = read_json(CASES_DIRECTORY / "all-fields.nablab")
    sample_fields = collect_fields(sample["lecture"])
    default_fields = collect_fields(read_json(CASES_DIRECTORY / "defaults.nablab")["lecture"])
    assert sample_fields.keys() == default_fields.keys()
    assert [path for path, default in default_fields.items() if sample_fields[path] == default] == []
    assert collect_fields(list(sample["sources"].values())).keys() == SOURCE_FIELD_PATHS


@pytest.mark.parametrize("name", ["lecture", "week-two", "defaults"])
def test_released_lecture_opens_without_loss(name, tmp_path):
    original_path, saved_path = CASES_DIRECTORY / f"{name}.nablab", tmp_path / "saved.nablab"
    save_lecture(load_lecture(original_path), saved_path)
    original = read_normalized_lecture(original_path)
    assert original["scenes"]
    assert_json_subset(original, read_normalized_lecture(saved_path))
