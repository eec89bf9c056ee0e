"""The JSON keys of release 0.1.0. A later release may add keys, but must not drop any of these."""

import pytest

from engine.paths import RESOURCE_DIRECTORY

CHECK_KEYS = "verdict grounds conditions counterexample sizes indices hints explanations line"
FIT_KEYS = (
    "y terms coefficients std_errors r_squared residual_sd rank least_norm condition_number arithmetic rows_used"
    " rows_skipped skipped_row_numbers notes"
)
GRAD_KEYS = "gradient latex steps steps.text steps.rule value"
WORKSHEET_KEYS = f"{CHECK_KEYS} lines lines.line lines.verdict"
ERROR_KEYS = "error error.kind error.message"
POSITION_KEYS = "error.line error.column"
WORKSHEETS = {"true.txt": "tr(A B)\n= tr(B A)", "false.txt": "A B\n= B A", "unreadable.txt": "tr(A B)\n= tr(B A))"}


def collect_key_paths(value):
    """Collect dotted key paths. For a list, collect those that every item has."""
    if isinstance(value, dict):
        return {*value, *(f"{key}.{path}" for key, item in value.items() for path in collect_key_paths(item))}
    return set.intersection(*map(collect_key_paths, value)) if isinstance(value, list) and value else set()


@pytest.mark.parametrize(
    ("arguments", "expected_exit_code", "expected_keys"),
    [
        (["eval", "inv([1 2; 3 4])"], 0, "text latex value exact"),
        (["eval", "sqrt(2)"], 0, "text latex value exact"),
        (["grad", "x' A x", "--wrt", "x"], 0, GRAD_KEYS),
        (["grad", "abs(a)", "--wrt", "a", "--let", "a := 0"], 0, f"{GRAD_KEYS} undefined"),
        (["check", "tr(A B) = tr(B A)"], 0, CHECK_KEYS),
        (["check", "A B = B A"], 1, f"{CHECK_KEYS} counterexample.A counterexample.B"),
        (["check", "--file", "true.txt"], 0, WORKSHEET_KEYS),
        (["check", "--file", "false.txt"], 1, WORKSHEET_KEYS),
        (["check", "--file", "unreadable.txt"], 2, f"{ERROR_KEYS} {POSITION_KEYS} line"),
        (["fit", RESOURCE_DIRECTORY / "datasets" / "three-points.csv"], 0, FIT_KEYS),
        (["lessons"], 0, "id title scenes exercises"),
        (["export", "trace", "--scene", "1", "-o", "out.tex"], 0, "path format scenes"),
        (["export", "trace", "-o", "out.nablab"], 0, "path format scenes"),
        (["eval", "[1 2] * [3 4]"], 2, f"{ERROR_KEYS} {POSITION_KEYS}"),
        (["fit", "missing.csv"], 2, ERROR_KEYS),
        (["grad", "tr(A)"], 2, ERROR_KEYS),
    ],
)
def test_released_keys_are_present(nablab, tmp_path, monkeypatch, arguments, expected_exit_code, expected_keys):
    monkeypatch.chdir(tmp_path)
    for name, text in WORKSHEETS.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    exit_code, result = nablab(*arguments)
    assert exit_code == expected_exit_code
    assert set(expected_keys.split()) <= collect_key_paths(result)
