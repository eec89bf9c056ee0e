"""Dialogs for a scene's texts and exercise and for a lecture's title, with a column for each language."""

import re
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QRegularExpression, Qt
from PySide6.QtGui import QKeySequence, QRegularExpressionValidator, QShortcut
from PySide6.QtWidgets import QComboBox, QDialog, QGridLayout, QHBoxLayout, QLineEdit, QPlainTextEdit, QWidget

from engine.analysis.exercises import solve_exercise
from engine.analysis.prose import find_invalid_formulas, parse_prose
from engine.document.lecture import EXERCISE_WORKSPACES, Exercise, Lecture, LocalizedText, Scene
from engine.document.questions import get_question
from engine.document.regression import MAX_DESCENT_STEPS
from engine.errors import NablabError
from engine.messages import LANGUAGES, Message
from gui.core import theme
from gui.core.jobs import JobRunner
from gui.core.theme import px, tr
from gui.files.dialogs import PromptDialog
from gui.widgets.controls import ColourCheckBox, create_button, create_plain_label
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import LEFT, Paragraph, Scaled, Stack

type Field = QLineEdit | QPlainTextEdit
_MAX_PREVIEW_LENGTH = 2000
_STOPS_PATTERN = r"([0-9]{0,5}[ ,，、])*[0-9]{0,5}"


class LocalizedTextDialog(QDialog):
    """Edits the `LocalizedText` fields `names` of `owner`. The first is single-line; the last edited is previewed."""

    def __init__(self, owner: Scene | Lecture, names: tuple[str, ...], parent: QWidget) -> None:
        super().__init__(parent)
        self.fields: dict[tuple[str, str], Field] = {}
        self.preview = FormulaView(max_font_size=16, min_font_size=13, align=(LEFT, 0))
        self.preview.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.preview.setAccessibleName(tr("scenes.preview"))
        self.preview.setFixedHeight(px(72))
        self._names = names
        self.setObjectName("form")
        self.form = QGridLayout(self)
        self.form.setContentsMargins(px(18), px(12), px(18), px(14))
        self.form.setSpacing(px(8))
        languages = sorted(LANGUAGES, key=lambda language: language != theme.current.language)
        for column, language in enumerate(languages, 1):
            self.form.addWidget(create_plain_label(tr(f"scenes.in-{language}"), "heading"), 0, column)
            self.form.setColumnMinimumWidth(column, px(330))
            self.form.setColumnStretch(column, 1)
            for row, name in enumerate(names, 1):
                field = self._create_field(getattr(getattr(owner, name), language), is_single_line=row == 1)
                field.setAccessibleName(f"{tr(f'scenes.{name}')} ({tr(f'scenes.in-{language}')})")
                self.fields[name, language] = field
                self.form.addWidget(field, row, column)
        for row, name in enumerate(names, 1):
            self.form.addWidget(create_plain_label(tr(f"scenes.{name}"), "quiet"), row, 0, Qt.AlignmentFlag.AlignTop)
        self.add_row("preview", self.preview)
        self._show_preview(self.fields[names[1], theme.current.language])
        self.fields[names[0], theme.current.language].setFocus()

    def add_row(self, name: str, widget: QWidget) -> None:
        row = self.form.rowCount()
        self.form.addWidget(create_plain_label(tr(f"scenes.{name}"), "quiet"), row, 0, Qt.AlignmentFlag.AlignTop)
        self.form.addWidget(widget, row, 1, 1, 2)

    def add_buttons(self, title_key: str, confirm_key: str) -> None:
        self.setWindowTitle(tr(title_key).rstrip("…"))
        self.confirm_button = create_button(tr(confirm_key), self.accept, role="primary", tooltip="Ctrl+Enter")
        buttons = QHBoxLayout()
        buttons.addStretch()
        buttons.addWidget(create_button(tr("scenes.cancel"), self.reject))
        buttons.addWidget(self.confirm_button)
        self.form.addLayout(buttons, self.form.rowCount(), 0, 1, 3)
        self.confirm_button.setDefault(True)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.confirm_button.click)
        self._initial_values = self.get_values()

    def get_values(self) -> object:
        """Return the contents of all inputs, for comparison with their initial values."""
        return self.get_texts()

    def reject(self) -> None:
        """Handle Esc, Cancel and the close button: ask first if any input has changed."""
        if self.get_values() == self._initial_values:
            super().reject()
        else:
            answers = {"discard": super().reject, "continue-editing": None}
            PromptDialog(self, Message("scenes.ask-discard"), Message("scenes.discard-why"), answers)

    def get_texts(self) -> dict[str, Any]:
        return {
            name: LocalizedText(*(_get_field_text(self.fields[name, language]) for language in LANGUAGES))
            for name in self._names
        }

    def _create_field(self, text: str, is_single_line: bool) -> Field:
        field = QLineEdit(text) if is_single_line else QPlainTextEdit(text, tabChangesFocus=True)
        if isinstance(field, QPlainTextEdit):  # As in FormulaInput, two scroll bars could toggle each other forever.
            field.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if not is_single_line:
            field.setFixedHeight(px(84))
        field.textChanged.connect(lambda *_: self._show_preview(field))
        return field

    def _show_preview(self, field: Field) -> None:
        text = _get_field_text(field)[:_MAX_PREVIEW_LENGTH]
        errors = [
            Scaled(Paragraph(Message("scenes.unread", text=source, cause=error.message), "fault"), 0.9)
            for source, error in find_invalid_formulas(text)[:1]
        ]
        paragraph = (
            Paragraph(parse_prose(text)) if text else Paragraph(Message("scenes.dollars", sample="$tr(A B)$"), "quiet")
        )
        self.preview.show_box(Stack([paragraph, *errors], align=LEFT))


class LectureDialog(LocalizedTextDialog):
    def __init__(self, lecture: Lecture, parent: QWidget) -> None:
        super().__init__(lecture, ("title", "summary"), parent)
        self.add_buttons("scenes.name-lecture", "scenes.change")


class SceneDialog(LocalizedTextDialog):
    """`purpose` is "keep" or "change"."""

    def __init__(self, scene: Scene, purpose: str, parent: QWidget) -> None:
        super().__init__(scene, ("title", "caption", "notes", "explanation"), parent)
        self._scene, self._jobs = scene, JobRunner(self)
        stage = scene.stage
        self.reveals_fit_toggle = ColourCheckBox(tr("scenes.reveals-fit"), "fit")
        self.reveals_fit_toggle.setChecked(scene.reveals_fit)
        if stage.workspace == "least-squares" and "fit" not in stage.regression.shown:
            self.add_row("clicker", self.reveals_fit_toggle)
        self.stops_input = QLineEdit(placeholderText=tr("scenes.stops-example"))
        if stage.workspace == "least-squares" and "descent" in stage.regression.shown:
            self._add_stops_row(scene.descent_stops)

        self.exercise_combo = QComboBox()
        self.exercise_combo.setAccessibleName(tr("scenes.exercise"))
        self.exercise_combo.addItem(tr("scenes.no-exercise"), None)
        for kind in (kind for kind, workspace in EXERCISE_WORKSPACES.items() if workspace == stage.workspace):
            self.exercise_combo.addItem(tr(f"exercises.{kind}"), kind)
        self.exercise_combo.setCurrentIndex(
            max(0, self.exercise_combo.findData(stage.exercise and stage.exercise.kind))
        )
        self.error_label = Label(size=13)
        if self.exercise_combo.count() > 1:
            self.add_row("exercise", _create_row(self.exercise_combo, self.error_label))
            self.error_label.setMinimumHeight(px(36))
        self.add_buttons(f"scenes.{'keep' if purpose == 'keep' else 'edit'}-scene", f"scenes.{purpose}")
        self.exercise_combo.currentIndexChanged.connect(self._validate_exercise)
        self.finished.connect(self._jobs.cancel_all)
        self._validate_exercise()

    def build_scene(self) -> Scene:
        kind = self.exercise_combo.currentData()
        stage = replace(self._scene.stage, exercise=Exercise(kind) if kind else None)
        stops = sorted(
            {min(int(digits), MAX_DESCENT_STEPS) for digits in re.findall(r"\d+", self.stops_input.text())} - {0}
        )
        reveals_fit = self.reveals_fit_toggle.isChecked()
        return replace(
            self._scene, stage=stage, **self.get_texts(), reveals_fit=reveals_fit, descent_stops=tuple(stops)
        )

    def get_values(self) -> object:
        return self.build_scene()

    def _add_stops_row(self, stops: tuple[int, ...]) -> None:
        self.stops_input.setText(", ".join(map(str, stops)))
        self.stops_input.setValidator(QRegularExpressionValidator(QRegularExpression(_STOPS_PATTERN), self))
        self.stops_input.setAccessibleName(tr("scenes.stops"))
        self.add_row("clicker", _create_row(create_plain_label(tr("scenes.stops")), self.stops_input))

    def _validate_exercise(self) -> None:
        """Enable the confirm button only once the checker has solved the selected exercise."""
        stage = self.build_scene().stage
        self.confirm_button.setEnabled(stage.exercise is None)
        self.error_label.show_box(Paragraph(""))
        self._jobs.cancel_all()
        if stage.exercise:
            self._jobs.submit(
                "try",
                lambda _: solve_exercise(get_question(stage)),
                lambda _: self.confirm_button.setEnabled(True),
                self._show_error,
            )

    def _show_error(self, error: NablabError) -> None:
        self.error_label.show_box(Paragraph(error.message, "fault"))


def _create_row(first: QWidget, second: QWidget) -> QWidget:
    container = QWidget()
    row = QHBoxLayout(container)
    row.setContentsMargins(0, 0, 0, 0)
    row.addWidget(first)
    row.addWidget(second, 1)
    return container


def _get_field_text(field: Field) -> str:
    return (field.text() if isinstance(field, QLineEdit) else field.toPlainText()).strip()
