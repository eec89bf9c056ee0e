import csv

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from engine.data.csv_writer import export_csv
from engine.data.readers import delimited
from engine.data.readers.bulk import BulkReader

ROWS = "".join(f"{row}.5,{row}\n" for row in range(1000))


@pytest.fixture(autouse=True)
def lower_bulk_thresholds(monkeypatch):
    monkeypatch.setattr(delimited, "_MIN_BULK_LENGTH", 2000)
    monkeypatch.setattr(delimited, "_BLOCK_LENGTH", 2000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n\r\n"])
@pytest.mark.parametrize(
    "preamble", ["", "面积,租金\n", "a,b,c,d\n\nx,y\n", "x,y\n\n", "x,y\n# a, b, c\n", "x,y\n# a\n", '"x\nm",y\n']
)
def test_reads_regular_file_in_one_call(read_content, monkeypatch, preamble, ending, encoding):
    monkeypatch.delattr(BulkReader, "read_blocks")
    source = read_content(preamble + ROWS + ending, encoding).table.source
    assert_array_equal(source.columns, [np.arange(1000) + 0.5, np.arange(1000)])
    assert source.row_numbers[0] == preamble.count("\n") + ('"' not in preamble)


def test_reads_all_rows_with_cr_line_endings(read_content):
    assert read_content(("x,y\n\n" + ROWS).replace("\n", "\r")).table.source.columns[1].tolist() == list(range(1000))


def test_reads_text_column_that_pandas_parses_as_numbers(read_content):
    assert read_content("code,y\n" + "1e00001,2.5\n" * 1000).table.source.columns[-1].tolist() == [2.5] * 1000


def test_long_first_row_does_not_shift_cells(read_content):
    columns = read_content("x,y\n7,8,\n" + ROWS).table.source.columns
    assert_array_equal(columns[:, :3], [[7, 0.5, 1.5], [8, 0, 1]])


@pytest.mark.parametrize(("last_cell", "expected"), [("2", 2), ("inf", np.nan)])
def test_threaded_read_shares_one_contiguous_array(read_content, last_cell, expected):
    numbers = np.random.default_rng(0).normal(size=(200_000, 3))
    with pd.option_context("mode.max_threads", 2):
        result = read_content(
            "a,b,c\n" + "".join(f"{a},{b},{c}\n" for a, b, c in numbers.tolist()) + f"1,{last_cell},3\n"
        )
    columns = result.table.source.columns
    assert_array_equal(columns.T, [*numbers, [1, expected, 3]])
    assert columns.flags.c_contiguous
    assert np.shares_memory(columns, result.columns[0].values)


CODES = {
    "few": ["DE", "NA", "", "None", "-", "#N/A", "null"] * 300,
    "many": [code for row in range(1000) for code in (f"c{row}", "NA")],
    "first": ["NA"] * 1000 + ["NZ"] * 1000,
    "last": ["MZ"] * 400 + ["NA"] * 1600,
    "after numbers": ["7"] * 310 + ["DE", "NA"] * 1000,
    "booleans and NA": ["True", "FALSE", "NA", "true"] * 500,
    "booleans": ["True", "FALSE"] * 1000,
}


@pytest.mark.parametrize("name", CODES)
@pytest.mark.parametrize(("min_bulk_length", "comment"), [(10**9, ""), (2000, ""), (2000, "# end\n")])
def test_exports_text_unchanged_at_any_size(read_content, monkeypatch, tmp_path, name, min_bulk_length, comment):
    monkeypatch.setattr(delimited, "_MIN_BULK_LENGTH", min_bulk_length)
    rows = [[code, f"{row}.5", "2" if row % 9 else "NA"] for row, code in enumerate(CODES[name])]
    table = read_content("code,x,y\n" + "".join(",".join(row) + "\n" for row in rows) + comment).table
    export_csv(table, {}, path := tmp_path / "out.csv")
    expected = [["'-" if code == "-" else code, x, y.replace("NA", "")] for code, x, y in rows]
    assert list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1:] == expected
