"""The built-in course agrees with the engine, is complete in both languages, and renders."""

import re
import tomllib
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from PySide6.QtCore import QSize

from engine.analysis import exercises
from engine.analysis.claim_evaluation import evaluate_claim, get_claim_operands, get_parsed_claim
from engine.analysis.prose import find_invalid_formulas, parse_prose
from engine.analysis.regression_results import get_descent, get_fit, get_initial_theta
from engine.analysis.worksheet_outline import build_outline
from engine.analysis.worksheet_values import WorksheetValues, get_linked_data, get_worksheet_inputs
from engine.checker.claims import check_equation
from engine.checker.worksheets import check_lines, is_failure
from engine.document.catalog.datasets import load_dataset
from engine.document.catalog.derivations import load_derivations
from engine.document.edits.reveals import reveal_everything
from engine.document.lecture import LocalizedText
from engine.document.lessons import get_lesson_paths, load_lesson
from engine.document.questions import explore_exercise, get_question
from engine.document.worksheet import localize_comment
from engine.errors import NablabError
from engine.evaluation.adaptive import AdaptiveEvaluator
from engine.export.student_copy import build_student_copy
from engine.messages import LANGUAGES
from engine.parsing.parse import parse_worksheet
from engine.paths import RESOURCE_DIRECTORY
from engine.printing.plain import to_plain_text
from gui.core import theme
from gui.rendering.offscreen import DESIGN_SIZE, PRESENTING_ZOOM, OffscreenRenderer
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.widgets.row_list import RowList
from gui.widgets.typesetting.boxes import Paragraph

LECTURES = {lesson: load_lesson(lesson) for lesson in get_lesson_paths()}
LESSONS = {lesson: lecture for lesson, lecture in LECTURES.items() if lesson != "lecture"}
SCENES = {f"{lesson}: {scene.title.en}": scene for lesson, lecture in LECTURES.items() for scene in lecture.scenes}
NON_EXERCISE_STAGES = [
    scene.stage for lecture in LESSONS.values() for scene in lecture.scenes if not scene.stage.is_exercise_shown
]

IDENTITIES = (
    "tr(A) = sum(A[i,i], i)",
    "tr(a) = a",
    "tr(A) = tr(A')",
    "tr(A B) = tr(B A)",
    "tr(A B C) = tr(C A B) = tr(B C A)",
    "tr(A + B) = tr(A) + tr(B)",
    "tr(alpha A) = alpha tr(A)",
    "grad(tr(A B), A) = B'",
    "grad(f, A') = grad(f, A)'",
    "grad(tr(A B A' C), A) = C A B + C' A B'",
    "grad(tr(A B A' C), A') = B' A' C' + B A' C",
    "grad(det(A), A) = det(A) inv(A)'",
    "grad(x' A x, x) = (A + A') x",
)
FALSE_CLAIMS = (
    "tr(A B C) = tr(A C B)",
    "tr(A B) = tr(A) tr(B)",
    "grad(tr(A B), A) = B",
    "grad(tr(A B A' C), A) = C' A B'",
    "grad(x' A x, x) = 2 A x",
    "(A B)' = A' B'",
    "det(A + B) = det(A) + det(B)",
    "X inv(X' X) X' = I",
)
# The faulty lines of each worksheet that has any.
FAULTY_LINES = {
    "trace: Exercise: one incorrect step": ["= tr(C' A' B')"],
    "gradient: Exercise: three factors": ["= grad(tr(A B C), A)"],
    "trace-gradients: May the column be a matrix?": ["grad(X' A X, X) = (A + A') X"],
    "trace-gradients: Exercise: a quadratic form": ["= 2 A x"],
    "cost: Check the shapes": ["= y X theta + y' X theta"],
    "cost: Exercise: multiplying out": ["= theta' X' X theta - theta' X' y - y' X theta - y' y"],
    "normal-equations: What size is $I$?": ["tr(theta theta' X' X) = tr(theta eye(2) theta' X' X)"],
    "normal-equations: A right answer proves nothing": ["= X' y'"],
    "normal-equations: Why not just $inv(X) y$?": ["= inv(X) inv(X') X' y", "= inv(X) y"],
    "normal-equations: Exercise: check each term": ["= 1/2 (X' X theta - 2 X' y)"],
    "projection: Exercise: the residual of a residual": ["= I - 2 H + I"],
    "descent: Exercise: the update rule": ["= theta - alpha X' X theta - alpha X' y"],
    "rank: Exercise: equal curvature?": ["= (norm(X)^2 + lambda) norm(d)^2"],
    "lecture: Find the error": ["= grad(tr(y X theta), theta)"],
    "lecture: The normal equations": ["theta_hat = inv(X) y"],
}

OPTIMAL_THETA = "inv(X' X) X' y"
RESIDUAL = f"y - X {OPTIMAL_THETA}"
COST = "1/2 norm(X theta - y)^2"
COST_GRADIENT = f"grad({COST}, theta)"
COST_TERMS = ("theta' X' X theta", "y' X theta", "theta' X' y", "y' y")
PYTHAGORAS = ("y' y", f"norm(X {OPTIMAL_THETA})^2", f"norm({RESIDUAL})^2")
TWO_TERMS = ("C' A B'", "grad(tr(A B A' C), A)")


def get_learning_rate_limit(regression):
    return get_descent(regression).stability_limit


def get_condition_number(regression):
    return get_fit(regression).condition_number


def get_least_norm_theta(regression):
    return get_fit(regression).theta


def get_fitted_values(regression):
    return get_linked_data(get_fit(regression))[0] @ get_least_norm_theta(regression)


def get_eigenvalues(regression):
    return np.linalg.eigvalsh(np.array(get_fit(regression).gram, dtype=float))[::-1]


def get_first_iterate(regression):
    return get_descent(regression).compute_trajectory(1).thetas[-1]


def get_slope_without_inches(regression):
    return get_fit(replace(regression, features=(0,))).theta[1]


# The values that a scene's texts quote: formulas evaluated on its stage, or functions of its regression.
QUOTED_VALUES = {
    "trace: Add up the diagonal": ["diag(A)", "tr(A)"],
    "trace: The diagonal is unchanged": ["tr(A')"],
    "trace: A first proof by indices": ["tr(C')"],
    "trace: The trace of a sum": ["tr(A + B)", "tr(A)", "tr(B)"],
    "trace: Factoring out a scalar": ["tr(alpha A)"],
    "trace: Two products, one trace": ["tr(A B)"],
    "trace: Even when the sizes differ": ["tr(A B)"],
    "trace: The proof is a swap of two sums": ["tr(A B)"],
    "trace: Is any order valid?": ["tr(A B C)", "tr(A C B)"],
    "trace: The cyclic property": ["tr(C A B)", "tr(C B A)"],
    "trace: Does a product split?": ["tr(A B)", "tr(A) tr(B)"],
    "trace: Why may we insert a trace?": ["x' y", "diag(y x')"],
    "gradient: Move one entry": ["grad(tr(A' A), A)[1,2]"],
    "gradient: Which entry of $B$ is the slope?": ["tr([0 0.1; 0 0] B)", "B[2,1]"],
    "gradient: The same with symbols": ["tr([a b; c d] [e f; g h])"],
    "trace-gradients: A proof for every size": ["B[2,1]"],
    "trace-gradients: Is this shortcut valid?": TWO_TERMS,
    "trace-gradients: Why are there two terms?": ["(C A B)[1,2]", "(C' A B')[1,2]", "(C A B + C' A B')[1,2]"],
    "trace-gradients: Two terms, by indices": ["grad(tr(A B A' C), A)[1,2]"],
    "trace-gradients: Just like a square?": ["grad(x' A x, x)", "2 A x"],
    "trace-gradients: The determinant": ["grad(det(A), A)"],
    "trace-gradients: No inverse, but still a gradient": ["grad(det(A), A)"],
    "trace-gradients: The determinant of a product": ["det(A B)"],
    "trace-gradients: Is the determinant linear too?": ["det(A + B)", "det(A) + det(B)"],
    "cost: Draw your own line": ["(X' X)[1,1]", OPTIMAL_THETA],
    "cost: The residuals": [RESIDUAL],
    "cost: The cost, by hand": ["theta", "X theta - y", COST, f"1/2 norm({RESIDUAL})^2"],
    "cost: A sum, a length, a product": [COST, *COST_TERMS],
    "cost: Why do the cross terms merge?": ["y' X theta"],
    "normal-equations: Find a zero gradient": [COST_GRADIENT],
    "normal-equations: Four terms to differentiate": COST_TERMS,
    "normal-equations: One cross term": ["X' y"],
    "normal-equations: The other cross term": ["X' y"],
    "normal-equations: Where did $y' y$ go?": [COST_GRADIENT],
    "normal-equations: Set the gradient to zero": [OPTIMAL_THETA],
    "normal-equations: Why is it a minimum?": ["norm(X d)^2"],
    "normal-equations: Forty houses, two equations": ["(X' X)[1,1]", OPTIMAL_THETA],
    "projection: The data as one vector": ["y"],
    "projection: The residual is orthogonal": [RESIDUAL],
    "projection: No other line comes closer": [*PYTHAGORAS, f"2 ({COST})", f"norm(X ({OPTIMAL_THETA} - theta))^2"],
    "descent: One descent step": [COST_GRADIENT, get_first_iterate],
    "descent: The same answer, slowly": [OPTIMAL_THETA],
    "descent: Why does it diverge?": [get_learning_rate_limit],
    "descent: Where the limit comes from": [get_eigenvalues, get_learning_rate_limit],
    "descent: Standardise the feature": [OPTIMAL_THETA, get_first_iterate],
    "rank: Many solutions, one prediction": [get_fitted_values, COST, get_least_norm_theta],
    "rank: Nearly dependent columns": [f"({OPTIMAL_THETA})[2]", get_condition_number],
    "rank: One height, measured twice": [f"({OPTIMAL_THETA})[2]", f"({OPTIMAL_THETA})[3]", get_slope_without_inches],
    "lecture: What is a house worth?": ["(X' X)[1,1]", OPTIMAL_THETA],
    "lecture: A line is a point on a surface": ["theta", "X theta - y", COST],
    "lecture: Two products, one trace": ["tr(A B)"],
    "lecture: Even when the sizes differ": ["tr(A B)"],
    "lecture: Is any order valid?": ["tr(A B C)", "tr(A C B)"],
    "lecture: A gradient is a table of slopes": ["tr([0 0.1; 0 0] B)"],
    "lecture: The proof, by indices": ["B[2,1]"],
    "lecture: When $A$ appears twice": TWO_TERMS,
    "lecture: Back to the cost": COST_TERMS,
    "lecture: The gradient of the cost": [COST_GRADIENT],
    "lecture: The normal equations": [OPTIMAL_THETA],
    "lecture: Nearest means perpendicular": [RESIDUAL, *PYTHAGORAS],
    "lecture: Gradient descent": [get_learning_rate_limit],
    "lecture: One more column, the same formula": [f"abs({OPTIMAL_THETA})"],
}

FORMULA = re.compile(r"\$([^$]+)\$")
NUMBER = re.compile(r"−?\d+(?:,\d{3})*(?:[./]\d+)?")
CHINESE = re.compile("[\u4e00-\u9fff]")


def find_scene_names(predicate):
    return [name for name, scene in SCENES.items() if predicate(scene.stage)]


def find_exercise_names(kind):
    return find_scene_names(lambda stage: stage.is_exercise_shown and stage.exercise.kind == kind)


def get_last_claim_line(stage):
    return stage.claim.text.splitlines()[-1]


def iter_text_pairs(lecture):
    """Yield every text of `lecture` as (English, Chinese)."""
    texts = [lecture.title, lecture.summary]
    for scene in lecture.scenes:
        texts += [scene.title, scene.caption]
        texts += [item for item in (scene.notes, scene.explanation) if item != LocalizedText()]
        if scene.stage.workspace == "derivation":
            reasons = [line.comment for line in parse_worksheet(scene.stage.worksheet.text).lines if line.comment]
            yield from ((localize_comment(reason, "en"), localize_comment(reason, "zh")) for reason in reasons)
    yield from ((text.en, text.zh) for text in texts)


def collect_steps(text):
    return {(line.is_continuation, to_plain_text(*line.sides)) for line in build_outline(text).steps}


def evaluate_quoted_value(stage, quotation):
    if callable(quotation):
        return np.ravel(quotation(stage.regression))
    if stage.workspace == "least-squares" or stage.worksheet.is_linked:
        design, y = get_linked_data(get_fit(stage.regression))
        values = {"X": design, "y": y, "theta": np.array(get_initial_theta(stage.regression))[:, None]}
    else:
        values = {matrix.name: matrix.parse_result[0] for matrix in stage.matrices}
    parsed = parse_worksheet(
        quotation, shapes={name: value.shape for name, value in values.items() if name in quotation}
    )
    return (
        AdaptiveEvaluator(values, parsed.resolve_sizes(values)).try_evaluate(parsed.lines[0].sides[0]).entries.ravel()
    )


def matches_rounded(number_text, value):
    """Return whether `number_text` equals `value` to its last digit."""
    number = Fraction(number_text.replace("−", "-").replace(",", ""))
    is_exact = "/" in number_text or (abs(number) < 10 and "." not in number_text)
    return abs(number - value) <= (1e-9 if is_exact else 0.5 / 10 ** len(number_text.partition(".")[2]))


def test_course_has_eight_lessons_and_lecture():
    assert len(LESSONS) >= 8
    assert "lecture" in LECTURES
    assert len(SCENES) == sum(len(lecture.scenes) for lecture in LECTURES.values())


@pytest.mark.parametrize("lesson", LECTURES)
def test_both_languages_are_complete_with_same_formulas(lesson):
    for english, chinese in iter_text_pairs(LECTURES[lesson]):
        assert english and not CHINESE.search(english)
        assert CHINESE.search(chinese) or FORMULA.fullmatch(chinese), english
        assert {item for item in FORMULA.findall(english) if "=" in item} == {
            item for item in FORMULA.findall(chinese) if "=" in item
        }


@pytest.mark.parametrize("lesson", LECTURES)
def test_every_formula_in_texts_is_typeset(lesson):
    lecture = LECTURES[lesson]
    for text in (f"${lecture.cover_formula}$", *(text for pair in iter_text_pairs(lecture) for text in pair)):
        assert not find_invalid_formulas(text)
        assert not any("$" in part for part in parse_prose(text).parts if isinstance(part, str)), text


@pytest.mark.parametrize("language", LANGUAGES)
def test_buttons_quoted_in_captions_exist(language):
    files = (
        tomllib.loads(path.read_text(encoding="utf-8")) for path in (RESOURCE_DIRECTORY / "translations").glob("*.toml")
    )
    labels = {entry[language].rstrip("…› ") for entries in files for entry in entries.values()}
    quotation = {word for scene in SCENES.values() for word in re.findall("“(.+?)”", scene.caption.get_text(language))}
    assert quotation and quotation <= labels


@pytest.mark.parametrize(
    "name", find_scene_names(lambda stage: stage.workspace == "identities" and not stage.is_exercise_shown)
)
def test_claim_holds_unless_listed_as_false(name):
    stage = SCENES[name].stage
    evaluation = evaluate_claim(stage.claim.text, get_claim_operands(stage.claim.text, stage.matrices))
    if get_last_claim_line(stage) in FALSE_CLAIMS:
        assert stage.claim.is_hidden
        assert check_equation(get_parsed_claim(stage.claim.text).sides).outcome == "fails"
        assert not np.array_equal(*map(evaluation.evaluate_as_matrix, evaluation.sides)), (
            "the scene's matrices must be a counterexample"
        )
    elif len(evaluation.sides) > 1:
        assert check_equation(get_parsed_claim(stage.claim.text).sides).outcome in ("proved", "holds")


@pytest.mark.parametrize("name", find_scene_names(lambda stage: stage.workspace == "derivation"))
def test_worksheet_fails_only_at_intended_lines(name):
    stage = SCENES[name].stage
    worksheet_outline = build_outline(stage.worksheet.text)
    findings = list(check_lines(worksheet_outline.sheet))
    faulty_lines = [line for line, finding in findings if is_failure(finding)]
    assert [line.text.partition("#")[0].strip() for line in faulty_lines] == FAULTY_LINES.get(name, [])
    assert all(line.sides for line in faulty_lines), "a faulty line must still parse"
    assert all(is_failure(finding) or finding.outcome in ("proved", "holds") for _, finding in findings)
    values = WorksheetValues(get_worksheet_inputs(stage, worksheet_outline))
    for line in worksheet_outline.steps:
        assert line.error or not any(isinstance(values.evaluate_node(side, line), NablabError) for side in line.claim)


@pytest.mark.parametrize("name", find_exercise_names("gradient"))
def test_gradient_in_explanation_is_graded_correct(name):
    scene = SCENES[name]
    question, answer = get_question(scene.stage), re.search(r"answer is \$(.+?)\$", scene.explanation.en)[1]
    assert f"答案是 ${answer}$" in scene.explanation.zh
    assert exercises.grade_answer(question, answer).is_correct
    assert exercises.grade_answer(question, exercises.solve_exercise(question)).is_correct
    assert exercises.grade_answer(question, f"2 ({answer})").is_correct is False


@pytest.mark.parametrize("name", find_exercise_names("true-or-false"))
def test_explanation_matches_checker_verdict(name):
    scene = SCENES[name]
    verdict = exercises.solve_exercise(get_question(scene.stage))
    assert scene.explanation.en.lower().startswith(verdict)
    assert scene.explanation.zh.startswith({"true": "成立", "false": "不成立"}[verdict])


@pytest.mark.parametrize("name", find_exercise_names("slip"))
def test_find_error_exercise_has_one_correct_answer(name):
    question = get_question(SCENES[name].stage)
    assert sum(bool(exercises.grade_answer(question, str(line.number)).is_correct) for line in question.lines) == 1


@pytest.mark.parametrize(
    "name", find_scene_names(lambda stage: stage.is_exercise_shown and stage.workspace == "identities")
)
def test_explored_exercise_evaluates(name):
    stage = explore_exercise(SCENES[name].stage)
    evaluation = evaluate_claim(stage.claim.text, get_claim_operands(stage.claim.text, stage.matrices))
    assert not any(isinstance(evaluation.evaluate_as_matrix(side), NablabError) for side in evaluation.sides)


@pytest.mark.parametrize("lesson", LESSONS)
def test_lesson_ends_with_every_exercise_kind(lesson):
    stages = [scene.stage for scene in LESSONS[lesson].scenes]
    exercise_stages = [stage for stage in stages if stage.is_exercise_shown]
    assert stages[-len(exercise_stages) :] == exercise_stages
    kinds = {"true-or-false", "slip"} if lesson == "trace" else {"gradient", "true-or-false", "slip"}
    assert {stage.exercise.kind for stage in exercise_stages} == kinds
    questions = (get_question(stage) for stage in exercise_stages if stage.exercise.kind == "true-or-false")
    assert set(map(exercises.solve_exercise, questions)) == {"true", "false"}


@pytest.mark.parametrize("lesson", LESSONS)
def test_student_copy_has_explanation_for_every_scene(lesson):
    assert all(scene.explanation.en for scene in build_student_copy(LESSONS[lesson]).scenes)


@pytest.mark.parametrize("name", QUOTED_VALUES)
def test_quoted_numbers_match_engine(name):
    scene = SCENES[name]
    for language in LANGUAGES:
        scene_text = " ".join(item.get_text(language) for item in (scene.caption, scene.notes, scene.explanation))
        number_texts = NUMBER.findall(FORMULA.sub("", scene_text))
        for quotation in QUOTED_VALUES[name]:
            values = evaluate_quoted_value(scene.stage, quotation)
            windows = zip(*(number_texts[start:] for start in range(len(values))), strict=False)
            assert any(all(map(matches_rounded, window, values, strict=False)) for window in windows), (
                language,
                quotation,
                values,
            )


@pytest.mark.parametrize(
    ("title", "expected_behavior"),
    [
        ("The same answer, slowly", "converges"),
        ("Long steps oscillate", "zigzags"),
        ("Why does it diverge?", "diverges"),
        ("One sample at a time", "wanders"),
        ("Mixed scales: slow convergence", "crawls"),
    ],
)
def test_descent_behavior_matches_caption(title, expected_behavior):
    regression = SCENES[f"descent: {title}"].stage.regression
    descent = get_descent(regression)
    assert descent.classify_convergence(descent.compute_trajectory(regression.descent.steps)) == expected_behavior


def test_every_identity_and_false_claim_has_scene():
    assert {*IDENTITIES, *FALSE_CLAIMS} <= {
        get_last_claim_line(stage) for stage in NON_EXERCISE_STAGES if stage.workspace == "identities"
    }


@pytest.mark.parametrize("derivation", [name for name, item in load_derivations().items() if not item.has_error])
def test_every_derivation_line_appears_in_lesson(derivation):
    texts = [
        stage.worksheet.text if stage.workspace == "derivation" else stage.claim.text for stage in NON_EXERCISE_STAGES
    ]
    assert collect_steps(load_derivations()[derivation].text) <= set().union(*map(collect_steps, texts))


def test_tables_match_named_datasets():
    for scene in SCENES.values():
        regression = scene.stage.regression
        source, dataset_source = regression.table.source, load_dataset(regression.dataset).table.source
        assert source.names == dataset_source.names
        assert np.array_equal(source.columns, dataset_source.columns)


@pytest.fixture(params=LANGUAGES)
def renderer(request, qapp):
    """An offscreen renderer of the audience's view at 1280×720."""
    original_appearance = theme.current
    theme.apply_appearance(theme.Appearance("light", PRESENTING_ZOOM, request.param))
    renderer = OffscreenRenderer()
    yield renderer
    renderer.dispose()
    theme.apply_appearance(original_appearance)


@pytest.mark.parametrize("lesson", LECTURES)
def test_every_scene_fits_with_caption_of_at_most_two_lines(renderer, lesson):
    size = QSize(*DESIGN_SIZE)
    three_line_height = Label(Paragraph("1\n2\n3"), size=15).sizeHint().height()
    for scene in LECTURES[lesson].scenes:
        initial_stages = (
            [scene.stage] if theme.current.language == "en" else []
        )  # One language suffices before reveals.
        for stage in dict.fromkeys([*initial_stages, reveal_everything(scene.stage, scene)]):
            renderer.load_scene(replace(scene, stage=stage), size)
            renderer.wait_until_idle()
            assert renderer.render_image().size() == size
        assert renderer.size() == size, f"{scene.title.en} does not fit"
        scroll_areas = (
            area for kind in (FormulaView, RowList) for area in renderer.findChildren(kind) if area.isVisible()
        )
        overflows = [area.verticalScrollBar().maximum() + area.horizontalScrollBar().maximum() for area in scroll_areas]
        assert not any(overflows), f"{scene.title.en} scrolls"
        assert renderer.caption.caption.height() < three_line_height, scene.title.en
