"""The question, the answer controls and the navigation buttons. An answer is graded only once it is submitted."""

from dataclasses import replace
from functools import partial
from typing import cast

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QVBoxLayout

from engine.analysis import exercises
from engine.analysis.exercises import Grade
from engine.document.edits.scenes import get_next_scene_index
from engine.document.lecture import Exercise
from engine.document.lessons import find_next_lesson
from engine.document.questions import Question, explore_exercise, get_question
from engine.errors import NablabError
from engine.messages import Message
from gui.core import theme
from gui.core.app_context import AppContext
from gui.core.async_query import AsyncQuery
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import View
from gui.panels.exercise.boxes import create_feedback_box, create_question_box
from gui.widgets.controls import create_button
from gui.widgets.formula_input import FormulaInput
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import CENTRE, Paragraph, Scaled

_MAX_EXPLANATION_LENGTH = 900  # characters


class AnswerInput(FormulaInput):
    submitted = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.submitted.emit()
        else:
            super().keyPressEvent(event)


class ExerciseView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._query = AsyncQuery(self, store.jobs)
        self.setObjectName("card")
        self.grade: Grade | None = None
        self.task_label = Label(size=16, align=CENTRE)
        self.question = FormulaView(max_font_size=36, min_font_size=14)
        self.question.setAccessibleName(tr("exercises.question"))
        self.question.hovered.connect(lambda tag: self.question.set_highlights([tag], self.question.outlined_tags))
        self.question.activated.connect(lambda number: self._submit_answer(str(number)))
        self.feedback = FormulaView(max_font_size=19, min_font_size=12, align=(CENTRE, 0.4))
        self.feedback.setAccessibleName(tr("exercises.feedback"))
        self.input = AnswerInput()
        self.input.setFixedWidth(px(420))
        self.input.setAccessibleName(tr("exercises.answer"))
        self.input.setPlaceholderText(tr("exercises.answer-example"))
        self.input.edited.connect(self._on_answer_edited)
        self.input.finished.connect(store.end_gesture)
        self.input.submitted.connect(self._submit_formula)
        self.check_button = create_button(tr("exercises.check"), self._submit_formula, role="primary")
        self.choice_buttons = {
            choice: create_button(tr(f"exercises.{choice}"), partial(self._submit_answer, choice), role="choice")
            for choice in ("true", "false")
        }
        for button in self.choice_buttons.values():
            button.setCheckable(True)
        self.solve_button = create_button(tr("exercises.solve"), self._request_solution)
        self.explore_button = create_button(tr("exercises.explore"), self._open_in_workspace)
        self.next_button = create_button("", self._go_to_next, role="primary")

        answer_row, action_row, answer_column = QHBoxLayout(), QHBoxLayout(), QVBoxLayout()
        for row, widgets in (
            (answer_row, (self.input, self.check_button, *self.choice_buttons.values())),
            (action_row, (self.solve_button, self.explore_button, self.next_button)),
        ):
            row.setSpacing(px(10))
            row.addStretch()
            for widget in widgets:
                row.addWidget(widget)
            row.addStretch()
        action_row.addStrut(px(30))
        answer_column.addLayout(answer_row)
        answer_column.addWidget(self.feedback, 1)
        answer_column.addLayout(action_row)
        self._split_layout = QBoxLayout(QBoxLayout.Direction.TopToBottom)
        self._split_layout.addWidget(self.question)
        self._split_layout.addLayout(answer_column)
        column = QVBoxLayout(self)
        column.setContentsMargins(px(20), px(14), px(20), px(12))
        column.addWidget(self.task_label)
        column.addLayout(self._split_layout, 1)

    def get_inputs(self) -> object:
        stage, lecture = self.store.stage, self.store.lecture
        scene_position = lecture.current, len(lecture.scenes)
        return stage.exercise, stage.claim.text, stage.worksheet.text, scene_position, self._get_explanation()

    def refresh(self) -> None:
        super().refresh()
        if self.input.isVisible():
            QTimer.singleShot(0, self, self._take_focus)  # Deferred: a rebuilt window sets its focus last.

    def draw(self) -> None:
        if not (exercise := self.store.stage.exercise):
            return
        self._query.cancel()
        self._show_grade(None)
        self._configure_controls(exercise)
        try:
            question = get_question(self.store.stage)
        except NablabError as error:
            self.question.show_box(Paragraph(error.message, "fault", CENTRE))
            self.setEnabled(False)
            return
        self.setEnabled(True)
        self.question.show_box(create_question_box(question, exercise.answer))
        self.question.set_highlights(
            (), [line.number for line in question.lines if str(line.number) == exercise.answer]
        )
        if exercise.is_submitted:
            self._query.submit(partial(_grade_answer, question, exercise.answer), self._show_grade, self._show_error)

    def _configure_controls(self, exercise: Exercise) -> None:
        kind = exercise.kind
        self.task_label.show_box(Paragraph(Message(f"exercises.{kind}-task"), "quiet", CENTRE))
        self.setAccessibleName(tr(f"exercises.{kind}"))
        self._split_layout.setDirection(
            QBoxLayout.Direction.LeftToRight if kind == "slip" else QBoxLayout.Direction.TopToBottom
        )
        for index, stretch in enumerate((4, 3) if kind == "slip" else (3, 6)):
            self._split_layout.setStretch(index, stretch)
        self.question.setCursor(Qt.CursorShape.PointingHandCursor if kind == "slip" else Qt.CursorShape.ArrowCursor)
        self.input.setVisible(kind == "gradient")
        self.check_button.setVisible(kind == "gradient")
        self.input.show_text(exercise.answer if kind == "gradient" else "")
        for choice, button in self.choice_buttons.items():
            button.setVisible(kind == "true-or-false")
            button.setChecked(choice == exercise.answer)

    def _take_focus(self) -> None:
        if self.input.isVisible() and self.window().focusWidget() in (None, self.window()):
            self.input.setFocus()

    def _show_grade(self, grade: Grade | None) -> None:
        self.grade, exercise = grade, self.store.stage.exercise
        if exercise:
            is_graded = grade is not None and grade.is_correct is not None
            is_correct = grade is not None and bool(grade.is_correct)
            advice = Message("exercises.slip-advice") if exercise.kind == "slip" and not exercise.answer else ""
            is_complete = is_correct or (is_graded and exercise.kind == "true-or-false")
            feedback_box = (
                create_feedback_box(exercise, grade, self._get_explanation() if is_complete else "") if grade else None
            )
            self.feedback.show_box(feedback_box or Scaled(Paragraph(advice, "quiet"), 0.85))
            error = grade.finding if grade and isinstance(grade.finding, NablabError) else None
            self.input.underline_error(error if exercise.kind == "gradient" else None)
            self.solve_button.setVisible(is_graded and not is_correct and exercise.kind != "true-or-false")
            self.explore_button.setVisible(is_graded)
            next_key = self._get_next_button_key() if is_complete else ""
            self.next_button.setText(tr(next_key) if next_key else "")
            self.next_button.setVisible(bool(next_key))

    def _get_next_button_key(self) -> str:
        """Return the translation key of the Next button, or "" if no scene or lesson follows."""
        lecture = self.store.lecture
        if lecture.current is not None and get_next_scene_index(lecture) is not None:
            return "scenes.step-forward-button"
        return "lessons.next" if self.store.is_chrome_visible and find_next_lesson(lecture) else ""

    def _go_to_next(self) -> None:
        if get_next_scene_index(self.store.lecture) is not None:
            self.trigger_action("step-forward")
        elif lesson := find_next_lesson(self.store.lecture):
            cast(AppContext, self.window()).open_lecture_copy(lesson)

    def _get_explanation(self) -> str:
        scene = self.store.lecture.scene
        return scene.explanation.get_text(theme.current.language)[:_MAX_EXPLANATION_LENGTH] if scene else ""

    def _show_error(self, error: NablabError) -> None:
        self._show_grade(Grade(None, error))

    def _on_answer_edited(self, text: str) -> None:
        self.store.edit("answer", exercise=Exercise("gradient", text))

    def _submit_formula(self) -> None:
        self._submit_answer(self.input.toPlainText())

    def _submit_answer(self, answer: str) -> None:
        if exercise := self.store.stage.exercise:
            self.store.edit(exercise=replace(exercise, answer=answer, is_submitted=True))
            for choice, button in self.choice_buttons.items():
                button.setChecked(choice == answer)

    def _request_solution(self) -> None:
        question = get_question(self.store.stage)
        self._query.submit(
            lambda _: exercises.solve_exercise(question), partial(self._submit_solution, question), self._show_error
        )

    def _submit_solution(self, question: Question, solution: str) -> None:
        if self.store.stage.is_exercise_shown and get_question(self.store.stage) is question:
            self._submit_answer(solution)

    def _open_in_workspace(self) -> None:
        self.store.edit_lecture(replace(self.store.lecture, stage=explore_exercise(self.store.stage)))


def _grade_answer(question: Question, answer: str, _: object) -> Grade:
    return exercises.grade_answer(question, answer)
