import re
from itertools import permutations
from pathlib import Path

import pytest

import main

WORKSHEETS = sorted((Path(__file__).parents[2] / "cases" / "derivations").glob("*.txt"))


@pytest.mark.parametrize("path", WORKSHEETS, ids=lambda path: path.stem)
def test_sample_worksheet_has_expected_verdict(nablab, path):
    exit_code, result = nablab("check", "--file", path)
    expected_fault = re.match(r"# line (\d+) (fails|is a shape error)", path.read_text(encoding="utf-8"))
    if not expected_fault:
        assert (exit_code, result["verdict"], result["line"]) == (0, "proved", None)
    elif expected_fault[2] == "fails":
        assert (exit_code, result["verdict"], result["line"], result["hints"][0]) == (
            1,
            "fails",
            int(expected_fault[1]),
            "order",
        )
    else:
        assert (exit_code, result["error"]["kind"], result["error"]["line"]) == (2, "shape", int(expected_fault[1]))


def test_counterexample_has_exact_strings_and_includes_constants(nablab):
    exit_code, result = nablab("check", "A B = B A", "--let", "A := [1/2 0; 0 3]")
    assert exit_code == 1
    assert result["counterexample"]["A"] == [["1/2", "0"], ["0", "3"]]
    assert result["counterexample"]["B"] in ([["0", "1"], ["0", "0"]], [["0", "0"], ["1", "0"]])


@pytest.mark.parametrize(
    ("claim", "exit_code", "key", "value"),
    [
        ("tr AB = tr BA", 0, "verdict", "proved"),
        ("exp(alpha)^2 = exp(2 alpha)", 0, "verdict", "holds"),
        ("sigmoid(1e6) = 1", 3, "verdict", "undecided"),
        ("theta' X' y = y X theta", 2, "kind", "shape"),
        ("tr AB", 2, "kind", "syntax"),
        ("inv(x x') = I", 2, "kind", "undefined"),
    ],
)
def test_exit_codes(nablab, claim, exit_code, key, value):
    actual_exit_code, result = nablab("check", claim)
    assert (actual_exit_code, result.get("error", result)[key]) == (exit_code, value)


def test_first_fault_is_reported(nablab, tmp_path):
    (path := tmp_path / "sheet.txt").write_text("\ufefftr(A B)\r\n= tr(B A)\r\n= tr(A B')\r\n= tr(", encoding="utf-8")
    exit_code, result = nablab("check", "--file", path)
    assert (exit_code, result["line"]) == (1, 3)


@pytest.mark.parametrize(("content", "kind"), [(None, "file"), (b"PK\3\4\0\0\0\x81", "file"), (b"A: 2 x 2", "syntax")])
def test_file_without_claims_is_rejected(nablab, tmp_path, content, kind):
    path = tmp_path / "sheet.txt"
    if content:
        path.write_bytes(content)
    exit_code, result = nablab("check", "--file", path)
    assert (exit_code, result["error"]["kind"]) == (2, kind)


@pytest.mark.parametrize(
    ("language", "expected_text"), [("en", "The missing term is CAB."), ("zh", "漏掉的项是 CAB。")]
)
def test_text_output_is_translated(capsys, language, expected_text):
    assert main.main(["check", "grad(tr(A B A' C), A) = C' A B'", "--lang", language]) == 1
    assert expected_text in capsys.readouterr().out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_worksheet_encoding_is_detected(nablab, tmp_path, encoding):
    text = "# 正规方程的推导\r\ngrad(norm(Xθ-y)^2,θ)\r\n= 2X'Xθ-2X'y  # 求梯度\r\n＝2X'（y-Xθ）\r\n"
    (path := tmp_path / "sheet.txt").write_bytes(text.encode(encoding))
    exit_code, result = nablab("check", "--file", path)
    assert (exit_code, result["line"], result["hints"]) == (1, 4, ["sign"])


def test_let_options_are_order_independent(nablab):
    for order in permutations(["J := 1/(2m) r'r", "r := X theta - y", "X: m x n"]):
        let_arguments = [argument for declaration in order for argument in ("--let", declaration)]
        assert nablab("check", "grad(J, theta) = X' r/m", *let_arguments)[1]["verdict"] == "proved"


def test_counterexample_supports_large_integers(nablab):
    exit_code, result = nablab("check", "abs(alpha + 1e50) = alpha + 1e50")
    assert exit_code == 1
    assert int(result["counterexample"]["alpha"][0][0]) < -(10**50)


def test_assumptions_are_listed(nablab):
    _, result = nablab("check", "tr(A S) = tr(S A')", "--let", "S: n x n symmetric")
    assert result["assumptions"] == ["S is symmetric", "A is square"]
    assert nablab("check", "x' y = y' x")[1]["assumptions"] == []


def test_worksheet_lists_assumptions_and_conditions_of_all_lines(nablab, tmp_path):
    path = tmp_path / "sheet.txt"
    path.write_text("S: n x n symmetric\nx' y = y' x\nS' = S\nalpha/alpha = 1\n", encoding="utf-8")
    _, result = nablab("check", "--file", path)
    assert (result["assumptions"], result["conditions"]) == (["S is symmetric"], ["α ≠ 0"])
