import json
import re
from pathlib import Path

import pytest

from engine.analysis.exercises import grade_answer, solve_exercise
from engine.document.claim import Claim
from engine.document.lecture import Exercise, SceneState
from engine.document.questions import explore_exercise, get_question
from engine.document.worksheet import Worksheet
from engine.errors import NablabError

CASES_DIRECTORY = Path(__file__).parents[2] / "cases"


def create_exercise_stage(kind, text, answer=""):
    if kind == "slip":
        return SceneState("derivation", worksheet=Worksheet(text), exercise=Exercise(kind, answer))
    return SceneState(claim=Claim(text), exercise=Exercise(kind, answer))


def grade_exercise(kind, text, answer):
    return grade_answer(get_question(create_exercise_stage(kind, text)), answer)


@pytest.mark.parametrize("answer", ["(A + A') x", "A'x + Ax", "(x'(A' + A))'", "2 A x + (A' - A) x  # why not"])
def test_equivalent_closed_form_is_correct(answer):
    assert grade_exercise("gradient", "grad(x' A x, x)", answer).is_correct is True


def test_incorrect_gradient_has_hint_and_counterexample():
    grade = grade_exercise("gradient", "grad(tr(A B), A) = B'", "B")
    assert grade.is_correct is False
    assert grade.finding.hints[0].kind == "transposed"
    matrix_b = grade.finding.counterexample.values["B"]
    assert (matrix_b != matrix_b.T).any()


def test_answer_cannot_constrain_question_shapes():
    grade = grade_exercise("gradient", "grad(1/2 norm(X theta - y)^2, theta)", "X' X (theta - inv(X) y)")
    assert grade.is_correct is False and grade.finding.message.key == "algebra.no-inverse"


def test_declarations_apply_to_answer():
    assert grade_exercise("gradient", "grad(x' S x, x)", "2 S x").is_correct is False
    assert grade_exercise("gradient", "S: n x n symmetric\ngrad(x' S x, x)", "2 S x").is_correct is True
    assert grade_exercise("gradient", "A: m x n\ngrad(tr(A B), A)", "B").finding.kind == "shape"
    assert (
        grade_exercise("gradient", "J := norm(X theta - y)^2\ngrad(J, theta)", "2 X'(X theta - y)").is_correct is True
    )


@pytest.mark.parametrize(
    "answer", ["grad(tr(A B), A)", "∇_A tr BA", "G", "B' + 0 diff(tr(A), A[1,1])", "", "B' +", "# B'"]
)
def test_restated_question_or_incomplete_answer_is_not_graded(answer):
    grade = grade_exercise("gradient", "A: n x n\nG := grad(tr(A B), A)\ngrad(tr(A B), A)", answer)
    assert grade.is_correct is None
    assert isinstance(grade.finding, NablabError)


def test_true_or_false_matches_cases():
    for case in json.loads((CASES_DIRECTORY / "identities.json").read_text(encoding="utf-8")):
        if case.keys() >= {"holds", "shapes"} and "error" not in case and not case.get("symmetric"):
            shapes = [f"{name}: {rows} x {columns}" for name, (rows, columns) in case["shapes"].items()]
            text = "\n".join([*shapes, case["claim"]])
            correctness = [grade_exercise("true-or-false", text, answer).is_correct for answer in ("true", "false")]
            assert correctness == [case["holds"], not case["holds"]], text


@pytest.mark.parametrize(
    "path", sorted((CASES_DIRECTORY / "derivations").glob("slip-*.txt")), ids=lambda path: path.stem
)
def test_faulty_line_matches_case(path):
    text = path.read_text(encoding="utf-8")
    question, faulty_line_number = get_question(create_exercise_stage("slip", text)), re.search(r"\d+", text)[0]
    assert solve_exercise(question) == faulty_line_number
    assert [grade_answer(question, str(line)).is_correct for line in (5, 6, faulty_line_number)] == [False, False, True]
    assert not any("line 7" in line.comment for line in question.lines)


@pytest.mark.parametrize(
    ("kind", "text"),
    [("gradient", "tr(A) = tr(A')"), ("true-or-false", "tr(A)"), ("slip", "tr(A B)\n= tr(B A)"), ("slip", "tr(")],
)
def test_stage_without_question_raises_error(kind, text):
    with pytest.raises(NablabError):
        solve_exercise(get_question(create_exercise_stage(kind, text)))


def test_exploring_copies_answer_to_claim():
    stage = explore_exercise(create_exercise_stage("gradient", "B: n x n\ngrad(tr(A B), A) = B'", "B"))
    assert (stage.is_exercise_shown, stage.exercise.answer, stage.claim.text) == (
        False,
        "B",
        "B: n x n\ngrad(tr(A*B), A) = B",
    )
