import json
from datetime import date
from pathlib import Path

import pytest

import main

FITS = Path(__file__).parents[2] / "cases" / "fits"
FAULTS = FITS.parent / "faults"


@pytest.mark.parametrize("case", json.loads((FITS / "cases.json").read_text()), ids=lambda case: case["file"])
def test_ill_conditioned_table_matches_reference(nablab, case):
    arguments = [
        "--y",
        case["y"],
        "--degree",
        case["degree"],
        *(argument for x in case["x"] for argument in ("--x", x)),
    ]
    arguments += ["--no-intercept"] * (not case["intercept"]) + (
        ["--weights", case["weights"]] if "weights" in case else []
    )
    exit_code, result = nablab("fit", FITS / case["file"], *arguments)
    assert (exit_code, result["rank"], result["rows_used"]) == (0, case["rank"], case["rows_used"])
    assert result["r_squared"] == float(case["r_squared"])
    assert result["least_norm"] == (case["coefficients"] is None)
    if case["coefficients"]:
        assert result["coefficients"] == list(map(float, case["coefficients"]))
    expected_errors = case["std_errors"] and pytest.approx(list(map(float, case["std_errors"])), rel=1e-15, abs=0)
    assert result["std_errors"] == expected_errors


@pytest.mark.parametrize("case", json.loads((FAULTS / "tables.json").read_text("utf-8")), ids=lambda case: case["file"])
def test_ambiguous_table_is_parsed_correctly(nablab, case):
    exit_code, result = nablab("fit", FAULTS / case["file"])
    if case["file"] == "ditto-marks.csv":
        assert exit_code == 2
        assert "ditto mark" in result["error"]["message"]
        return
    if case["file"] == "month-and-day.csv":
        assert exit_code == 2
        assert "--after-month day" in result["error"]["message"]
        exit_code, result = nablab("fit", FAULTS / case["file"], "--after-month", "day")
    assert (exit_code, result["rows_used"], result["arithmetic"]) == (0, case["rows_used"], "exact")
    assert result["coefficients"] == pytest.approx(case["coefficients"], rel=1e-9, abs=1e-11)
    assert result["y"] == case.get("y", result["y"])


def test_passes_read_options_to_reader(nablab, tmp_path):
    text = "a,b\n\n品名,月,價格\nu,Jan-30,1\nv,Jan-85,2\n# w,Jan-50,9\nTotal,Jan-60,7\n"
    (path := tmp_path / "table.csv").write_bytes(text.encode("big5"))
    options = [
        "--encoding",
        "big5",
        "--header",
        3,
        "--century",
        1900,
        "--summary-rows",
        "skip",
        "--comment-rows",
        "skip",
    ]
    exit_code, result = nablab("fit", path, *options)
    assert (exit_code, result["y"], result["rows_used"]) == (0, "價格", 2)
    assert result["coefficients"] == pytest.approx([1, 1 / (date(1985, 1, 1) - date(1930, 1, 1)).days])


def test_skipped_rows_have_file_row_numbers(nablab):
    _, result = nablab("fit", FITS / "missing-values.csv")
    assert (result["rows_skipped"], result["skipped_row_numbers"]) == (3, [3, 5, 8])


def test_negative_weight_error_names_row(nablab, tmp_path):
    (tmp_path / "t.csv").write_text("x,w,y\n0,1,1\n1,-2,3\n2,1,2\n")
    exit_code, result = nablab("fit", tmp_path / "t.csv", "--weights", "w")
    assert exit_code == 2
    assert "row 3" in result["error"]["message"]


def test_degree_above_limit_is_rejected(nablab):
    exit_code, result = nablab("fit", FITS / "two-points.csv", "--degree", 31)
    assert (exit_code, result["error"]["kind"]) == (2, "limit")


def test_text_output_has_equation_and_rank_note(capsys):
    assert main.main(["fit", str(FITS / "two-points.csv")]) == 0
    assert capsys.readouterr().out.startswith("y = −1.1 + 2.2·x\n")
    assert main.main(["fit", str(FITS / "celsius-kelvin.csv"), "--lang", "zh"]) == 0
    assert "kelvin 是它前面各列的线性组合" in capsys.readouterr().out


def test_portland_housing_coefficients(nablab, public):
    _, result = nablab("fit", public / "portland_housing.csv")
    assert result["coefficients"] == pytest.approx([89_598, 139.2, -8_738], rel=1e-4)
