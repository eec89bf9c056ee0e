import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from engine.data.readers.table_reader import read_pasted_table, read_table
from engine.data.table import Table, build_table_from_rows, create_table_source
from engine.document.lecture import Lecture, Scene, SceneState
from engine.document.regression import Regression
from engine.document.storage import load_lecture, save_lecture
from engine.errors import NablabError
from engine.export.fit_csv import export_fit
from engine.export.student_copy import build_student_copy


def test_formulas_are_escaped_and_skipped_rows_have_no_fit(tmp_path):
    rows = [("0", "-1"), ("1/4", "-0.5"), ("=1+1", "@A1"), ("9", "9"), ("1", "")]
    table = build_table_from_rows(['=HYPERLINK("a","b")', "租金"], rows).replace_rows({3: None, 5: ("10", "19")})
    export_fit(Regression(table), path := tmp_path / "fit.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(path.read_text("utf-8-sig").splitlines())) == [
        ['\'=HYPERLINK("a","b")', "租金", "fitted 租金", "residual"],
        ["0", "-1", "-1", "0"],
        ["0.25", "-0.5", "-0.5", "0"],
        ["'=1+1", "'@A1", "", ""],
        ["1", "", "", ""],
        ["10", "19", "19", "0"],
    ]


@pytest.mark.parametrize("decimal", ".,")
def test_large_export_round_trips_and_matches_numpy(tmp_path, decimal):
    x, y = np.random.default_rng(0).normal(size=(2, 30_000)) * [[1e-5], [100]]
    export_fit(Regression(Table(create_table_source("xy", [x, y]))), path := tmp_path / "fit.csv", decimal=decimal)
    *data, fitted, residuals = read_table(path).table.source.columns
    assert_array_equal(data, [x, y])
    assert_allclose(fitted, np.polyval(np.polyfit(x, y, 1), x), atol=1e-9)
    assert_allclose(residuals, y - fitted, atol=1e-12)


@pytest.mark.parametrize("row_count", [3, 40_000])
def test_text_columns_keep_their_order_after_saving(tmp_path, row_count):
    rows = [[f"flat {row} 李, é", str(row), ("=A1", "b", "")[row % 3], str(2 * row + 1)] for row in range(row_count)]
    with open(path := tmp_path / "flats.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["flat", "x", "kind", "y"], *rows])
    table = read_table(path).table.replace_rows({1: None, row_count: ("-1", "-1")})
    save_lecture(Lecture(stage=SceneState(regression=Regression(table))), lecture_path := tmp_path / "flats.nablab")
    export_fit(load_lecture(lecture_path).stage.regression, path)
    written = [row[:4] for row in csv.reader(path.read_text("utf-8-sig").splitlines())]
    escaped = [[cell.replace("=", "'=") for cell in row] for row in rows]
    assert written == [["flat", "x", "kind", "y"], escaped[0], *escaped[2:], ["", "-1", "", "-1"]]


def create_roster_lecture():
    stage = SceneState(regression=Regression(read_pasted_table("name,x,y\nAda,1,2\nBo,2,5\n").table))
    return Lecture(stage=stage, scenes=(Scene(stage), Scene(stage)))


def test_student_copy_omits_names_and_shares_source(tmp_path):
    save_lecture(build_student_copy(create_roster_lecture()), path := tmp_path / "copy.nablab")
    text = path.read_text("utf-8")
    assert "Ada" not in text
    assert text.count('"names"') == 1


def test_text_column_of_wrong_length_is_rejected(tmp_path):
    save_lecture(create_roster_lecture(), path := tmp_path / "own.nablab")
    path.write_text(path.read_text("utf-8").replace('"Ada", ', ""), "utf-8")
    with pytest.raises(NablabError, match="damaged"):
        load_lecture(path)
