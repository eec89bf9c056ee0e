import re
from dataclasses import replace

import numpy as np
import pytest

from engine.analysis.prose import find_invalid_formulas
from engine.analysis.worksheet_outline import build_outline, find_cited_bindings
from engine.analysis.worksheet_values import WorksheetValues, apply_derivation, get_worksheet_inputs
from engine.checker.worksheets import check_lines, is_failure
from engine.data.table import build_table_from_rows
from engine.document.catalog.derivations import load_derivations
from engine.document.edits.regression import set_theta
from engine.document.edits.worksheet import reveal_next_step, split_line
from engine.document.lecture import Lecture, SceneState
from engine.document.regression import Regression
from engine.document.storage import load_lecture, save_lecture
from engine.document.worksheet import Worksheet, find_step_line_numbers, localize_comment
from engine.export.worksheet_latex import format_worksheet_latex
from engine.printing.plain import to_plain_text

FAULTY_LINE_NUMBERS = {"cross-term": 7, "three-factors": 5, "quadratic-form": 8, "solving": 6}


@pytest.mark.parametrize("name", load_derivations())
def test_built_in_derivations_are_proved_before_faulty_line(name):
    findings = list(check_lines(build_outline(load_derivations()[name].text).sheet))
    assert next((line.number for line, finding in findings if is_failure(finding)), None) == FAULTY_LINE_NUMBERS.get(
        name
    )
    assert all(
        finding.outcome == "proved" for line, finding in findings if line.number < FAULTY_LINE_NUMBERS.get(name, 1000)
    )


@pytest.mark.parametrize("name", load_derivations())
def test_built_in_derivations_have_values_and_both_languages(name):
    worksheet_outline = build_outline(load_derivations()[name].text)
    values = WorksheetValues(
        get_worksheet_inputs(apply_derivation(SceneState(), load_derivations()[name]), worksheet_outline)
    )
    assert all(
        values.evaluate_node(line.sides[-1], line).is_exact for line in worksheet_outline.steps if not line.error
    )
    for comment in (line.comment for line in worksheet_outline.sheet.lines if line.comment):
        assert not find_invalid_formulas(comment)
        assert not re.search("[a-z]{3}", re.sub(r"\$.*?\$", "", localize_comment(comment, "zh")))


def test_stepping_reveals_formula_lines_then_verdicts():
    worksheet = Worksheet("# Title\nA: n x n\n\nB := A'\ntr(B)\n# aside\n= tr(A)", revealed_count=1, is_hidden=True)
    assert find_step_line_numbers(worksheet.text) == (4, 5, 7)
    visited = []
    while worksheet := reveal_next_step(worksheet):
        visited.append((build_outline(worksheet.text).get_visible_rows(worksheet)[-1].line.number, worksheet.is_hidden))
    assert visited == [(5, True), (7, True), (7, False)]


@pytest.mark.parametrize(
    ("comment", "english", "chinese"),
    [
        ("a || 甲", "a", "甲"),
        ("only", "only", "only"),
        ("$|| x || = 1$ a || 甲", "$|| x || = 1$ a", "甲"),
        ("|| 甲", "甲", "甲"),
    ],
)
def test_reason_is_localized(comment, english, chinese):
    assert (localize_comment(comment, "en"), localize_comment(comment, "zh")) == (english, chinese)


def test_split_line_is_lossless():
    text = "A\n= B  # why\n= C"
    assert split_line(text, 2) == ("A\n", "= B", "  # why\n= C")


@pytest.mark.parametrize(
    ("text", "expected_bindings"),
    [
        ("tr(P Q R)\n= tr(R P Q)  # $tr(A B) = tr(B A)$", {"A": "P*Q", "B": "R"}),
        ("tr(P Q R)\n= tr(Q R P)  # $tr(A B) = tr(B A)$", {"A": "P", "B": "Q*R"}),
        ("1 + Q' P'\n= 1 + (P Q)'  # backwards: $(A B)' = B' A'$", {"A": "P", "B": "Q"}),
        ("tr(P Q R)\n= tr(P R Q)  # $tr(A B) = tr(B A)$", {}),
    ],
)
def test_cited_rule_is_bound_only_if_line_applies_it(text, expected_bindings):
    bindings = find_cited_bindings(build_outline(text).steps[-1])
    assert {
        to_plain_text(symbol): to_plain_text(expression) for symbol, expression in bindings.items()
    } == expected_bindings


@pytest.mark.parametrize(("row_count", "weights"), [(5, None), (500, None), (5, 2)])
def test_linked_values_match_regression(row_count, weights):
    data = np.random.default_rng(3).integers(1, 30, size=(row_count, 3))
    table = build_table_from_rows(("x", "y", "w"), [tuple(map(str, row)) for row in data])
    regression = set_theta(Regression(table, weights=weights, degree=2), ("1", "2", "-1"))
    worksheet_outline = build_outline("1/2 norm(X theta - y)^2")
    stage = SceneState(worksheet=Worksheet(worksheet_outline.text, is_linked=True), regression=regression)
    x, y, w = data.T
    expected_cost = ((w if weights else 1) * (1 + 2 * x - x**2 - y) ** 2).sum() / 2
    (line,) = worksheet_outline.steps
    assert WorksheetValues(get_worksheet_inputs(stage, worksheet_outline)).evaluate_node(
        line.sides[0], line
    ).floats.item() == pytest.approx(expected_cost, rel=1e-12)


def test_latex_is_aligned_and_escapes_text():
    text = "tr(A B)\n= tr(B A)  # 100% \\input{x} of $A'$ || 中文\nH := A B"
    assert format_worksheet_latex(build_outline(text), "en").splitlines() == [
        r"\begin{align*}",
        r"  &\operatorname{tr} A B \\",
        r"  &= \operatorname{tr} B A && \text{100\% \textbackslash{}input\{x\} of $A^{\top}$} \\",
        r"  H &:= A B",
        r"\end{align*}",
    ]


def test_worksheet_round_trips_through_file(tmp_path):
    worksheet = Worksheet("A\n= A", 1, 2, (("k", 3),), is_hidden=True, is_linked=True, shown=frozenset({"editor"}))
    save_lecture(Lecture(stage=replace(SceneState(), worksheet=worksheet)), tmp_path / "one.nablab")
    assert load_lecture(tmp_path / "one.nablab").stage.worksheet == worksheet
