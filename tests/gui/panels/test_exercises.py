from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.document.claim import Claim
from engine.document.edits.scenes import reset_to_scene
from engine.document.lecture import Exercise, Scene, SceneState
from engine.document.lessons import load_lesson
from engine.document.worksheet import Worksheet
from engine.export.student_copy import build_student_copy
from gui.panels.base import Panel
from gui.panels.exercise import ExerciseView
from tests.support.lectures import SCENES, load_scenes

GRADIENT_SCENE = Scene(SceneState(claim=Claim("grad(tr(A B), A) = B'"), exercise=Exercise("gradient")))
TRUE_OR_FALSE_SCENE = Scene(SceneState(claim=Claim("tr(A B C) = tr(A C B)"), exercise=Exercise("true-or-false")))
FIND_ERROR_TEXT = "# the slip is below\nX: m x p\ntr(theta' X' y)\n= tr(y X theta)\n= tr(y' X theta)"
FIND_ERROR_SCENE = Scene(SceneState("derivation", worksheet=Worksheet(FIND_ERROR_TEXT), exercise=Exercise("slip")))


def get_visible_text(app):
    return " ".join(
        f"{widget.accessibleName()} {widget.accessibleDescription()}" for widget in app.find_widgets(QWidget)
    )


def get_feedback_text(app):
    return app.find_widget(ExerciseView).feedback.accessibleDescription()


def test_unanswered_exercise_hides_solution(app):
    load_scenes(app, (GRADIENT_SCENE, TRUE_OR_FALSE_SCENE, FIND_ERROR_SCENE))
    for hidden_text in ("Bᵀ", "counterexample", "slip is below"):
        assert not app.find_widgets(Panel)
        assert app.find_widget(ExerciseView).grade is None
        assert hidden_text not in get_visible_text(app)
        app.press("PgDown")


def test_gradient_answer_is_graded_and_can_be_resubmitted(app):
    load_scenes(app, (GRADIENT_SCENE, SCENES[0]))
    app.click(app.find_widget(ExerciseView).input)
    app.type("B")
    assert not get_feedback_text(app)
    app.press("Return")
    assert "You have the transpose" in get_feedback_text(app)
    assert "your answer" in get_feedback_text(app)
    app.press("Ctrl+A")
    app.type("grad(tr(B A), A)")
    app.press("Return")
    assert "may not contain grad" in get_feedback_text(app)
    app.press("Ctrl+A")
    app.type("2 B' - B^T")
    app.click(app.find_button("Check"))
    assert "That is the gradient" in get_feedback_text(app)
    app.press("Ctrl+L", "Ctrl+L")
    assert "That is the gradient" in get_feedback_text(app)


def test_solution_can_be_shown_and_explored_after_incorrect_answer(app):
    load_scenes(app, (GRADIENT_SCENE,)).click(app.find_widget(ExerciseView).input)
    app.type("A")
    app.press("Return")
    app.click(app.find_button("Show the answer"))
    assert app.find_widget(ExerciseView).input.toPlainText() == "B'"
    app.click(app.find_button("Explore it with live numbers"))
    assert app.find_widgets(Panel)
    app.press("Ctrl+R")
    assert app.stage == GRADIENT_SCENE.stage


def test_true_or_false_answer_is_graded_and_undoable(app):
    load_scenes(app, (TRUE_OR_FALSE_SCENE,)).click(app.find_button("True"))
    assert "Incorrect" in get_feedback_text(app)
    assert "counterexample" in get_feedback_text(app)
    app.click(app.find_button("False"))
    assert "Correct" in get_feedback_text(app)
    app.press("Ctrl+Z", "Ctrl+Z")
    assert not get_feedback_text(app)


def test_incorrect_line_is_selected_by_mouse_or_keyboard(app):
    question_view = load_scenes(app, (FIND_ERROR_SCENE,)).find_widget(ExerciseView).question
    app.click(question_view, dict(question_view.get_tagged_rects())[5].center())
    assert "step is valid" in get_feedback_text(app) and "earlier error" in get_feedback_text(app)
    app.click(question_view, dict(question_view.get_tagged_rects())[3].center())
    assert "step is valid" in get_feedback_text(app) and "earlier error" not in get_feedback_text(app)
    app.click(question_view, dict(question_view.get_tagged_rects())[5].center())
    for _ in range(30):
        if not question_view.hasFocus():
            app.press("Tab")
    app.press("Up", "Return")
    assert "That is the error" in get_feedback_text(app)


def test_student_copy_shows_explanation_and_next_button_after_incorrect_answer(app):
    app.store.load_lecture(reset_to_scene(build_student_copy(load_lesson("trace")), 17))
    app.wait_until_idle()
    app.click(app.find_button("True"))
    assert "letters alternate" in get_feedback_text(app) and "wrong order" not in get_feedback_text(app)
    app.click(app.find_widget(ExerciseView).next_button)
    assert app.store.lecture.current == 18


def test_last_exercise_opens_next_lesson(app):
    app.window.files.open_copy(reset_to_scene(load_lesson("trace"), 19))
    app.wait_until_idle()
    question_view = app.find_widget(ExerciseView).question
    app.click(question_view, dict(question_view.get_tagged_rects())[5].center())
    app.click(app.find_button("Next lesson ›"))
    assert app.stage.exercise.answer == "5"
    app.qtbot.mouseClick(app.find_button("Don’t save"), Qt.MouseButton.LeftButton)
    assert app.store.lecture == load_lesson("gradient")


def test_presentation_focuses_answer_input_and_keeps_navigation_keys(app):
    load_scenes(app, (SCENES[0], GRADIENT_SCENE)).press("F5", "PgDown", "PgDown")
    app.type("2 B' - B'")
    app.press("Return")
    assert "That is the gradient" in get_feedback_text(app)
    app.press("PgUp")
    assert app.store.lecture.current == 0
    app.press("Space")
    assert app.store.lecture.current == 1 and not app.stage.exercise.answer
