import dataclasses
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine.analysis.exercises import solve_exercise
from engine.analysis.regression_results import get_fit
from engine.data.table import Table, TextColumn, create_table_source
from engine.document.claim import Claim
from engine.document.lecture import Exercise, Lecture, LocalizedText, Scene, SceneState
from engine.document.matrices import InputMatrix
from engine.document.questions import get_question
from engine.document.regression import DescentSettings, Regression
from engine.document.storage import load_lecture, save_lecture
from engine.document.worksheet import Worksheet
from engine.export.student_copy import build_student_copy, list_optional_columns
from engine.fitting.diagnostics import describe_skipped_rows, get_row_number

GRADES = Path(__file__).parents[2] / "cases" / "faults" / "grades.nablab"
SECRET = "987654"
LINKED_WORKSHEET = Worksheet("X: m x n\nnorm(X theta - y)^2", is_linked=True)


def create_lecture(*states):
    return Lecture(scenes=tuple(map(Scene, states)))


def create_regression(rows, patches=(), **fields):
    source = create_table_source("xy", np.array(rows, dtype=float).T, np.arange(len(rows)) + 101)
    return Regression(Table(source, patches), **fields)


def list_rows(table, columns=None):
    columns = range(len(table.names)) if columns is None else columns
    return [[cells[column] for column in columns] for cells in map(table.get_cells, range(table.end_index)) if cells]


@pytest.fixture
def export_copy(tmp_path):
    def export(lecture, extra_columns=()):
        save_lecture(build_student_copy(lecture, extra_columns), path := tmp_path / "copy.nablab", is_trusted=True)
        return load_lecture(path), path.read_text(encoding="utf-8")

    return export


def test_grades_keep_only_hours_and_grade(nablab, tmp_path):
    output = tmp_path / "copy.nablab"
    assert nablab("export", GRADES, "-o", output)[0] == 0
    for secret in ("9023", "7770", "12.345", "44.444", "Student ID", "locker", "private"):
        assert secret not in output.read_text(encoding="utf-8")
    table = load_lecture(output).stage.regression.table
    assert (table.names, table.patches) == (("hours", "grade"), ())
    assert table.source.columns.tolist() == [[1, 2, 3, 5], [50, 60, 65, 70]]
    assert table.source.row_numbers.tolist() == [1, 2, 3, 4]


def test_keep_column_option_keeps_only_visible_rows(nablab, tmp_path):
    assert list_optional_columns(load_lecture(GRADES)) == ("Student ID", "locker")
    output = tmp_path / "copy.nablab"
    assert nablab("export", GRADES, "-o", output, "--keep-column", "locker")[0] == 0
    table = load_lecture(output).stage.regression.table
    assert table.names == ("hours", "grade", "locker")
    assert table.source.columns[2].tolist() == [777001, 777002, 777003, 0]


@pytest.mark.parametrize(("output_name", "column"), [("copy.nablab", "lokcer"), ("copy.tex", "locker")])
def test_invalid_keep_column_is_rejected(nablab, tmp_path, output_name, column):
    assert nablab("export", GRADES, "-o", tmp_path / output_name, "--keep-column", column)[0] == 2
    assert not (tmp_path / output_name).exists()


def test_text_columns_and_units_are_kept_only_with_their_column(export_copy):
    texts = [TextColumn.from_cells("name", 1, ["Ada", "Bo", "Cy"])]
    source = create_table_source(
        ["born", "x", "y"], np.eye(3), units=[f"days since {SECRET}", "h", "$"], text_columns=texts
    )
    regression = Regression(Table(source, ((1, None),)), y=2, features=(1,))
    lecture = create_lecture(SceneState("least-squares", regression=regression))
    copy, text = export_copy(lecture)
    assert "Ada" not in text and SECRET not in text
    assert copy.stage.regression.table.source.units == ("h", "$")
    (column,) = export_copy(lecture, ["name"])[0].stage.regression.table.source.text_columns
    assert (column.insert_index, column.decode_cells()) == (0, ["Ada", "Cy"])


def test_rounded_columns_follow_their_column():
    source = create_table_source("abxy", np.eye(4), rounded_columns=[0, 3])
    state = SceneState("least-squares", regression=Regression(Table(source), y=3, features=(2,)))
    assert build_student_copy(create_lecture(state), ()).stage.regression.table.source.rounded_columns == {1}


SECRET_MATRIX = InputMatrix("A", (("1", "2", SECRET), ("3", "4", SECRET), (SECRET,) * 3))
SECRET_REGRESSION = create_regression([[1, 2], [2, SECRET]])
HIDDEN_CONTENT = {
    "cropped cells": SceneState(matrices=(replace(SECRET_MATRIX, shape=(2, 2)),)),
    "cells beyond a declared shape": SceneState(claim=Claim("A: 2 x 2\ntr(A)"), matrices=(SECRET_MATRIX,)),
    "unused matrix": SceneState(claim=Claim("tr(B)"), matrices=(SECRET_MATRIX,)),
    "matrix of an unreadable claim": SceneState(claim=Claim("tr(A)\n= )"), matrices=(SECRET_MATRIX,)),
    "matrix in least squares": SceneState("least-squares", matrices=(SECRET_MATRIX,)),
    "matrix that a link overrides": SceneState(
        "derivation", worksheet=LINKED_WORKSHEET, matrices=(replace(SECRET_MATRIX, name="X"),)
    ),
    "claim": SceneState("derivation", claim=Claim(SECRET)),
    "worksheet": SceneState(worksheet=Worksheet(SECRET)),
    "table behind a claim": SceneState(regression=SECRET_REGRESSION),
    "table behind a worksheet": SceneState("derivation", regression=SECRET_REGRESSION),
    "table that the link does not use": SceneState(
        "derivation", worksheet=Worksheet("tr(A)", is_linked=True), regression=SECRET_REGRESSION
    ),
    "row that a linked worksheet skips": SceneState(
        "derivation", worksheet=LINKED_WORKSHEET, regression=create_regression([[1, 2], ["nan", SECRET]])
    ),
    "hidden theta": SceneState("least-squares", regression=create_regression([[1, 2]], theta=("0", SECRET))),
    "file name": SceneState("least-squares", regression=create_regression([[1, 2]], label=SECRET, dataset=SECRET)),
    "false built-in data set": SceneState(
        "least-squares", regression=create_regression([[1, 2], [2, SECRET]], ((1, None),), dataset="three-points")
    ),
    "lessons tab": SceneState(
        "lessons", claim=Claim(SECRET), worksheet=Worksheet(SECRET), regression=SECRET_REGRESSION
    ),
    "typed answer": SceneState(exercise=Exercise("gradient", SECRET, is_submitted=True)),
    "solution of an exercise": SceneState(
        claim=Claim(f"grad(tr(A B), A) = {SECRET} B' # {SECRET}"), exercise=Exercise("gradient")
    ),
    "comment on a definition in an exercise": SceneState(
        claim=Claim(f"f := tr(A B) # {SECRET}\ngrad(f, A)"), exercise=Exercise("gradient")
    ),
    "exercise with a syntax error": SceneState(
        claim=Claim(f"grad(tr(A B, A) = {SECRET}"), exercise=Exercise("gradient")
    ),
    "comments in a true-or-false exercise": SceneState(
        claim=Claim(f"# {SECRET}\nA: n x n ＃ {SECRET}\nA = A' # {SECRET}"), exercise=Exercise("true-or-false")
    ),
    "formula above a true-or-false exercise": SceneState(
        claim=Claim(f"tr(A) = {SECRET}\nA = A'"), exercise=Exercise("true-or-false")
    ),
}


@pytest.mark.parametrize("name", HIDDEN_CONTENT)
def test_hidden_content_is_not_copied(export_copy, tmp_path, name):
    for lecture in (create_lecture(HIDDEN_CONTENT[name]), Lecture(stage=HIDDEN_CONTENT[name])):
        save_lecture(lecture, original := tmp_path / "original.nablab")
        assert SECRET in original.read_text(encoding="utf-8")
        assert SECRET not in export_copy(lecture)[1]


@pytest.mark.parametrize("kind", ["gradient", "true-or-false"])
@pytest.mark.parametrize(
    "preamble",
    [
        r"f := tr(A B) \quad \text{SECRET}",
        r"\text{Answer SECRET:} f := tr(A B)",
        "Answer SECRET: f := tr(A B)",
        r"f := tr(A B) \tag{SECRET}",
        r"f := \underbrace{tr(A B)}_{\text{SECRET}}",
        r"f(A) := \operatorname{tr}(A B) # SECRET",
        "f := tr(A # SECRET\n B)",
        "A: 2 x 3 \\quad \\text{SECRET}\nf := tr(A B)",
        "A \\in \\mathbb{R}^{m \\times n} \\tag{SECRET}\nf := tr(A B)",
        "\\text{Answer SECRET:} A: symmetric\nf := tr(A B)",
    ],
)
def test_exercise_annotations_are_not_copied(export_copy, kind, preamble):
    state = SceneState(claim=Claim(preamble.replace("SECRET", SECRET) + "\ngrad(f, A) = B'"), exercise=Exercise(kind))
    copy, text = export_copy(create_lecture(state))
    assert SECRET not in text
    assert get_question(copy.stage).sides == get_question(state).sides


def test_live_state_drafts_and_notes_are_not_copied(export_copy):
    draft = SceneState(claim=Claim(SECRET))
    scene = Scene(SceneState(), notes=LocalizedText(SECRET), draft=draft)
    lecture = Lecture(stage=draft, scenes=(scene, scene), current=0, detached_drafts=(draft,))
    assert SECRET not in export_copy(lecture)[1]


@pytest.mark.parametrize("record_type", [Lecture, Scene, SceneState, Claim, Worksheet, Regression, DescentSettings])
def test_field_added_later_is_not_copied(export_copy, record_type):
    extended_type = dataclasses.make_dataclass("Extended", [("added", str, SECRET)], bases=(record_type,), frozen=True)

    def extend(value):
        if isinstance(value, tuple):
            return tuple(map(extend, value))
        if not dataclasses.is_dataclass(value):
            return value
        fields = {field.name: extend(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return (extended_type if type(value) is record_type else type(value))(**fields)

    lecture = extend(create_lecture(SceneState(), SceneState("derivation"), SceneState("least-squares")))
    assert SECRET in repr(lecture)
    assert SECRET not in export_copy(lecture)[1]


@pytest.mark.parametrize(
    "text",
    [
        "grad(tr(A B), A) = B'",
        "grad(tr(A B), A) = B' + A - A'",
        "S: n x n symmetric\ngrad(x' S x, x) = 2 S x",
        "B: m x n\ngrad(tr(A B), A) = C",
        "X: m x n\nJ := norm(X theta - y)^2\ngrad(J, theta) = 2 X'(X theta - y)",
    ],
)
def test_gradient_exercise_keeps_question(text):
    state = SceneState(claim=Claim(text), exercise=Exercise("gradient"))
    copy = build_student_copy(create_lecture(state)).stage
    assert get_question(copy).sides == get_question(state).sides
    assert "=" not in copy.claim.text.replace(":=", "")


@pytest.mark.parametrize(
    ("text", "expected_answer"),
    [
        ("S: n x n symmetric # Hint\nS = S'", "true"),
        ("A: 2 x 3\nB: 3 x 2\nA B = B A", "false"),
        ("tr(A B C)\n= tr(C A B) # Cyclic\n= tr(B A C)", "false"),
        ("X: m x n\nP := X inv(X'X) X' # Hat\nP P = P", "true"),
    ],
)
def test_true_or_false_exercise_keeps_answer(text, expected_answer):
    state = SceneState(claim=Claim(text), exercise=Exercise("true-or-false"))
    question = get_question(build_student_copy(create_lecture(state)).stage)
    assert (question.sides, solve_exercise(question)) == (get_question(state).sides, expected_answer)


@pytest.mark.parametrize("seed", range(60))
def test_random_scenes_keep_exactly_visible_cells(export_copy, seed):
    """Every cell has a unique value, so the set of values in the file identifies the cells that it holds."""
    rng, unique_values = random.Random(seed), iter(range(700_000, 800_000))

    def create_row():
        return [str(next(unique_values)) if rng.random() < 0.9 else "" for _ in range(4)]

    row_count = rng.randint(1, 6)
    values = np.array([[float(cell or "nan") for cell in create_row()] for _ in range(row_count)])
    source = create_table_source("abcd", values.T, np.arange(row_count) * 2 + 5)
    states = []
    for _ in range(rng.randint(1, 3)):
        rows = [row for row in range(row_count) if rng.random() < 0.4]
        rows += range(row_count, row_count + rng.randint(0, 2))
        patches = tuple((row, tuple(create_row()) if rng.random() < 0.5 else None) for row in rows)
        y, feature, weights = rng.sample(range(4), 3)
        regression = Regression(Table(source, patches), y, (feature,), rng.choice([None, weights]))
        workspace = rng.choice(["least-squares", "least-squares", "derivation"])
        states.append(
            SceneState(workspace, rng.choice(["", "", "table"]), worksheet=LINKED_WORKSHEET, regression=regression)
        )

    copy, text = export_copy(create_lecture(*states))
    visible_values = set()
    for state, scene in zip(states, copy.scenes, strict=True):
        original, copied = state.regression, scene.stage.regression
        shows_table = state.workspace == "least-squares"
        shows_all_columns = shows_table and state.enlarged_panel == "table"
        expected, actual = (
            [
                row
                for row in list_rows(regression.table, None if shows_all_columns else regression.model.columns)
                if shows_table or all(row)
            ]
            for regression in (original, copied)
        )
        assert actual == expected
        assert get_fit(copied).theta == get_fit(original).theta
        if shows_table:
            assert describe_skipped_rows(get_fit(copied).samples) == describe_skipped_rows(get_fit(original).samples)
        visible_values.update(cell for row in expected for cell in row if cell)
    assert {str(value) for value in range(700_000, next(unique_values)) if str(value) in text} == visible_values


@pytest.mark.parametrize(("method", "expected"), [("batch", [1, 2, 3]), ("stochastic", [101, 102, 104])])
def test_row_numbers_are_kept_only_where_they_are_printed(export_copy, method, expected):
    patches = ((2, None), (3, ("7", "8")))
    regression = create_regression([[1, 2], [2, 3], [3, 5]], patches, shown=frozenset({"descent"}))
    state = SceneState("least-squares", regression=replace(regression, descent=DescentSettings(method=method)))
    table = export_copy(create_lecture(state))[0].stage.regression.table
    assert [get_row_number(table, row) for row in range(table.end_index) if table.get_cells(row)] == expected
