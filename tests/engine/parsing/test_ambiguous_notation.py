"""Common notation gets the correct verdict, or an error that names what is unsupported or ambiguous."""

import json
import tomllib

import numpy as np
import pytest

from engine.analysis.claim_evaluation import get_parsed_claim
from engine.checker.worksheets import check_lines
from engine.document.edits.worksheet import split_line
from engine.document.worksheet import find_step_line_numbers
from engine.errors import NablabError
from engine.evaluation.adaptive import AdaptiveEvaluator
from engine.messages import LANGUAGES, translate
from engine.parsing.parse import parse_expression, parse_worksheet
from tests.support.oracle import CASE_DIRECTORY, load_cases

TEXTS_BY_ANSWER = tomllib.loads((CASE_DIRECTORY / "readings.toml").read_text(encoding="utf-8"))
REGRESSION_CASES = json.loads((CASE_DIRECTORY / "faults" / "formulas.json").read_text(encoding="utf-8"))
UNSUPPORTED_LATEX = {
    "differential-29": "no-differential",
    "differential-31": "no-differential",
    "hessian-39": "no-hessian",
    "jacobian-41": "no-jacobian",
    "dots-45": "no-dots",
    "matrix-exponential-47": "no-function",
    "implication-55": "no-implication",
    "argmin-57": "no-optimization",
}


def get_answer(text, declarations=()):
    """Return "true", "false", "shape", or the message key of the first line that is not verified."""
    findings = [finding for _, finding in check_lines(parse_worksheet(text, declarations))]
    assert findings
    for finding in findings:
        message = finding.message if isinstance(finding, NablabError) else finding.grounds
        assert all(translate(message, language) for language in LANGUAGES)
        if isinstance(finding, NablabError) and finding.kind == "shape":
            return "shape"
        if isinstance(finding, NablabError) or finding.outcome == "undecided":
            return message.key.partition(".")[2]
        if finding.outcome == "fails":
            return "false"
    return "true"


@pytest.mark.parametrize(
    ("expected", "text"), [(key, text) for key, texts in TEXTS_BY_ANSWER.items() for text in texts]
)
def test_text_gets_expected_answer(expected, text):
    assert get_answer(text) == expected


@pytest.mark.parametrize("case", load_cases("latex"), ids=lambda case: case["id"])
def test_display_block_gets_expected_answer(case, nablab):
    expected = UNSUPPORTED_LATEX.get(case["id"], case["expect"])
    assert get_answer(case["text"]) == expected
    assert nablab("check", case["text"])[0] == {"true": 0, "false": 1}.get(expected, 2)


@pytest.mark.parametrize("case", REGRESSION_CASES, ids=lambda case: case["id"])
def test_regression_case_gets_correct_result(case):
    if "value" in case:
        assert (
            AdaptiveEvaluator({}).evaluate(parse_expression(case["text"], case["let"])).entries.item() == case["value"]
        )
    else:
        assert (
            get_answer(case["text"], case["let"]) not in {"true": ["true"], "false": ["false", "shape"]}[case["never"]]
        )


@pytest.mark.parametrize(
    ("text", "compute_expected"),
    [
        ("np.sum(A * B / (A + 1))", lambda a, b: np.sum(a * b / (a + 1))),
        ("A @ B * A", lambda a, b: a @ b * a),
        ("A.dot(B)**2", lambda a, b: a.dot(b) ** 2),
        ("np.trace(2**A.T @ B)", lambda a, b: np.trace(2**a.T @ b)),
        ("np.sum(A**-1)", lambda a, b: np.sum(a**-1)),
        ("np.sum(A)**2**0.5", lambda a, b: np.sum(a) ** 2**0.5),
        ("(A @ B)[0,1]", lambda a, b: (a @ b)[0, 1]),
        ("A @ np.ones(2)", lambda a, b: a @ np.ones(2)),
        ("np.outer(np.array([1, 2]), np.array([3, 4])) * A", lambda a, b: np.outer([1, 2], [3, 4]) * a),
    ],
)
def test_numpy_text_has_numpy_value(text, compute_expected):
    actual = AdaptiveEvaluator({}).evaluate(parse_expression(text, ["A := [1 2; 3 4]", "B := [0 1; 5 2]"])).floats
    expected = compute_expected(np.array([[1.0, 2], [3, 4]]), np.array([[0.0, 1], [5, 2]]))
    np.testing.assert_allclose(actual, np.reshape(expected, actual.shape))


def test_integer_dtype_is_rejected():
    with pytest.raises(NablabError):
        parse_expression("np.array([[1.5]], dtype=int)")


def test_later_line_narrows_symbol_shape_but_not_earlier_claim():
    worksheet = parse_worksheet("X inv(X'X) X' y\n= y\ntr(X)")
    assert len(set(worksheet.symbols["X"].shape)) == 1
    assert [len(set(name.shape)) for name in worksheet.lines[1].claim[0].free_symbols if name.name == "X"] == [2]


def test_error_in_wrapped_line_has_its_own_position():
    error = parse_worksheet("A = A\nA B = A B  # first\n   + B ? A").error
    assert (error.line, error.column) == (3, 8)


def test_wrapped_line_is_one_step_and_is_edited_whole():
    text = "A\n= A + B  # reason\n  - B\n= A"
    assert find_step_line_numbers(text) == (1, 2, 4)
    assert split_line(text, 2) == ("A\n", "= A + B\n  - B", "  # reason\n= A")


@pytest.mark.parametrize("text", ["A B = B A\nA = A", r"A B = B A \\ A = A", "tr(X)\nX inv(X'X) X' y = y"])
def test_identities_workspace_rejects_formulas_that_its_verdict_would_omit(text):
    assert get_parsed_claim(text).error.message.key == "notation.several-formulas"


def test_one_line_identities_of_public_notes_are_true(public):
    line_numbers = {
        "cs229-notes-02.txt": (5, 6, 11, 21, 29, 39, 50),
        "derivatives-and-traces.txt": (17, 21, 25, 29, 31, 33, 61, 65, 71, 75),
    }
    for file_name, numbers in line_numbers.items():
        lines = (public / "notes" / file_name).read_text(encoding="utf-8").split("\n")
        for text in (lines[number - 1] for number in numbers):
            assert (get_answer(text), get_parsed_claim(text).error) == ("true", None), text
