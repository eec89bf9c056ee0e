"""The worksheet panel: its rows, and the controls for stepping, hiding results and editing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QHBoxLayout, QPushButton, QSizePolicy

from engine.analysis.prose import parse_prose
from engine.analysis.worksheet_outline import OutlineRow as OutlineRow
from engine.analysis.worksheet_values import apply_counterexample
from engine.checker.verdict import Counterexample, Verdict
from engine.checker.worksheets import is_failure
from engine.document.edits.worksheet import set_index_value, set_panel_shown
from engine.document.worksheet import extract_title, localize_comment
from engine.errors import NablabError
from engine.export.worksheet_latex import format_worksheet_latex
from engine.messages import Message
from engine.parsing.parse import ParsedLine
from engine.printing.typeset import name_to_math
from gui.core import theme
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.panels.base import Panel
from gui.widgets.chrome import mark_as_chrome
from gui.widgets.controls import create_button
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.widgets.row_list import RowList
from gui.widgets.stepper import Stepper
from gui.widgets.typesetting.boxes import CENTRE, LEFT, MathBox, Paragraph, Row, create_math_box
from gui.workspaces.derivation.controller import WorksheetController, apply_state_edit, get_controller
from gui.workspaces.derivation.worksheet.editors import LineEditor, TextEditor
from gui.workspaces.derivation.worksheet.rows import RowBuilder

_MAX_INDEX_COUNT = 3
_MIN_SIDE_BY_SIDE_WIDTH = 900


class WorksheetPanel(Panel):
    name = "worksheet"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("window.derivation"))
        self.rows = RowList()
        self.rows.setAccessibleName(tr("window.derivation"))
        self.rows.clicked.connect(lambda row: self._set_current_line(self._visible_rows[row].line))
        self.rows.move_requested.connect(self._move_current_line)
        self.rows.activated.connect(self._edit_line)
        self.editor, self.line_editor = mark_as_chrome(TextEditor(store)), LineEditor(store)
        self.line_editor.closed.connect(self.rows.setFocus)
        self.status = FormulaView(max_font_size=14, min_font_size=11, align=(LEFT, CENTRE))
        self.status.setFixedHeight(px(34))
        self.status.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._visible_rows: tuple[OutlineRow, ...] = ()
        self._counterexample: Counterexample | None = None
        self._scroll_target: tuple[object, ...] = ()

        self._index_names: list[str] = []
        self.index_spinners = [self._add_index_spinner(index) for index in range(_MAX_INDEX_COUNT)]
        self._hide_button = mark_as_chrome(
            create_button(tr("claim.veil"), self._toggle_hidden, tooltip=tr("derivation.veil-tip"))
        )
        self._edit_button = self._create_button("edit", self._toggle_editor)
        self._edit_button.setCheckable(True)
        for button in (self._hide_button, self._edit_button, self._create_button("latex", self.copy)):
            self.toolbar.addWidget(button)
        self._step_button = self._create_button("step", self._toggle_stepping)
        self._back_button, self._next_button = (
            self._create_button("back", partial(self._move_current_line, -1)),
            self._create_button("next", partial(self._move_current_line, 1)),
        )
        self._load_button = create_button(tr("claim.load"), self._load_counterexample, role="invitation")
        footer = QHBoxLayout()
        footer.setSpacing(px(6))
        footer.addWidget(self.status, 1)
        for button in (self._load_button, self._back_button, self._next_button, self._step_button):
            footer.addWidget(button)
        self._pane_layout = QBoxLayout(QBoxLayout.Direction.TopToBottom)
        self._pane_layout.setSpacing(px(8))
        for pane, stretch in ((self.rows, 5), (self.editor, 4)):
            pane.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._pane_layout.addWidget(pane, stretch)
        self.rows.setMinimumSize(self.rows.minimumSizeHint())
        self.body.addLayout(self._pane_layout, 1)
        self.body.addWidget(self.line_editor)
        self.body.addLayout(footer)

    def get_inputs(self) -> object:
        return self.store.stage.worksheet, get_controller(self.store).revision

    def draw(self) -> None:
        worksheet, controller = self.store.stage.worksheet, get_controller(self.store)
        visible_rows, current_line = (
            controller.outline.get_visible_rows(worksheet),
            controller.outline.get_current_line(worksheet),
        )
        steps = [row.line for row in visible_rows if row.kind == "step"]
        first_faulty_line = (
            None
            if worksheet.is_hidden
            else next((line for line in steps if is_failure(controller.get_finding(line))), None)
        )
        self._visible_rows = visible_rows
        self._update_title(controller.outline.text)
        self._update_controls(controller, current_line, first_faulty_line)
        self._update_index_spinners(controller)
        self._update_editors(controller, current_line)
        status = _get_status_message(controller, steps, current_line, first_faulty_line, worksheet.is_hidden)
        is_tip = status == Message("derivation.all-none")
        self.status.show_box(Paragraph("" if is_tip and not self.store.is_chrome_visible else status, "quiet"))
        self._scroll_to_line(extract_title(controller.outline.text), current_line or first_faulty_line)
        row_builder = RowBuilder(controller, controller.current_values, worksheet, current_line, first_faulty_line)
        self.rows.show_rows(
            len(visible_rows), lambda row: row_builder.build_box(visible_rows[row]), len(controller.outline.rows)
        )
        if current_line and (box := self.rows.get_visible_boxes().get(self._get_row_index(current_line))):
            self.rows.setAccessibleDescription(box.get_accessible_text())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Put the editor beside the rows if the panel is wide enough, so that the rows keep their height."""
        is_side_by_side = self.width() >= px(_MIN_SIDE_BY_SIDE_WIDTH)
        self._pane_layout.setDirection(
            QBoxLayout.Direction.RightToLeft if is_side_by_side else QBoxLayout.Direction.TopToBottom
        )

    def copy(self) -> None:
        QApplication.clipboard().setText(
            format_worksheet_latex(get_controller(self.store).outline, theme.current.language)
        )
        self.store.notify(Message("derivation.copied"))

    def _update_title(self, text: str) -> None:
        title = localize_comment(extract_title(text), theme.current.language)[:120]
        self.title.show_box(Paragraph(parse_prose(title) if title else Message("derivation.own"), "quiet"))

    def _update_controls(
        self, controller: WorksheetController, current_line: ParsedLine | None, first_faulty_line: ParsedLine | None
    ) -> None:
        worksheet = self.store.stage.worksheet
        is_stepping = worksheet.revealed_count is not None
        self._hide_button.setText(tr("claim.reveal" if worksheet.is_hidden else "claim.veil"))
        self._edit_button.setChecked("editor" in worksheet.shown)
        self._step_button.setText(tr("derivation.show-all" if is_stepping else "derivation.step"))
        self._step_button.setEnabled(bool(controller.outline.steps) or is_stepping)
        for button, boundary_lines in (
            (self._back_button, controller.outline.steps[:1]),
            (self._next_button, controller.outline.steps[-1:]),
        ):
            button.setVisible(is_stepping and self.store.is_chrome_visible)
            button.setEnabled(all(line is not current_line for line in boundary_lines))
        findings = (
            []
            if worksheet.is_hidden
            else [controller.get_finding(line) for line in (current_line, first_faulty_line) if line]
        )
        counterexamples = [
            finding.counterexample for finding in findings if isinstance(finding, Verdict) and finding.counterexample
        ]
        self._counterexample = counterexamples[0] if counterexamples and counterexamples[0].values else None
        self._load_button.setVisible(self._counterexample is not None)

    def _update_index_spinners(self, controller: WorksheetController) -> None:
        setting, index_values = controller.values.inputs, dict(self.store.stage.worksheet.indices)
        self._index_names = list(setting.outline.indices)[:_MAX_INDEX_COUNT]
        for index, (label, spinner) in enumerate(self.index_spinners):
            for widget in (label, spinner):
                widget.setVisible(index < len(self._index_names))
        for name, (label, spinner) in zip(self._index_names, self.index_spinners, strict=False):
            label.show_box(Row((create_math_box(name_to_math(name)), MathBox("="))))
            spinner.setAccessibleName(name)
            spinner.show_value(index_values.get(name, 1), max(map(setting.resolve_size, setting.outline.indices[name])))

    def _update_editors(self, controller: WorksheetController, current_line: ParsedLine | None) -> None:
        worksheet = self.store.stage.worksheet
        is_editing = "editor" in worksheet.shown and self.store.is_chrome_visible
        if (self.line_editor.isVisible() and self.line_editor.is_stale()) or (
            self.editor.hasFocus() and not is_editing
        ):
            self.rows.setFocus()
            self.line_editor.hide()
        self.editor.setVisible(is_editing)
        if is_editing and not worksheet.text:
            self.editor.setFocus()
        if self.editor.isVisible():
            self.editor.show_worksheet(worksheet.text, current_line.number if current_line else None)
        shows_errors = controller.outline.text == worksheet.text and not worksheet.is_hidden
        error = ((current_line and current_line.error) or controller.outline.sheet.error) if shows_errors else None
        if is_editing:
            self.editor.underline_error(error)
        if self.line_editor.isVisible():
            self.line_editor.underline_own_error(error)

    def _scroll_to_line(self, title: str, line: ParsedLine | None) -> None:
        """Scroll to the top when `title` changes, and to `line` when it changes."""
        target = (title, line and line.number, line and line.text)
        if target != self._scroll_target:
            if self._scroll_target[:1] != (title,) or not (line or self.store.stage.worksheet.current):
                self.rows.reset_layout()
            self._scroll_target = target
            self.rows.track_row(self._get_row_index(line) if line else None)

    def _get_row_index(self, line: ParsedLine) -> int:
        return next(index for index, row in enumerate(self._visible_rows) if row.line is line)

    def _create_button(self, name: str, on_click: Callable[[], None]) -> QPushButton:
        return mark_as_chrome(create_button(tr(f"derivation.{name}"), on_click, tooltip=tr(f"derivation.{name}-tip")))

    def _add_index_spinner(self, index: int) -> tuple[Label, Stepper]:
        label, spinner = Label(size=18, wraps=False), Stepper()
        spinner.changed.connect(partial(self._set_index_value, index))
        self.toolbar.addWidget(label)
        self.toolbar.addWidget(spinner)
        return label, spinner

    def _set_index_value(self, index: int, value: int) -> None:
        self.store.edit(worksheet=set_index_value(self.store.stage.worksheet, self._index_names[index], value))

    def _toggle_hidden(self) -> None:
        worksheet = self.store.stage.worksheet
        self.store.edit(worksheet=replace(worksheet, is_hidden=not worksheet.is_hidden))

    def _toggle_stepping(self) -> None:
        """Start or end stepping, preserving the current line."""
        worksheet, outline = self.store.stage.worksheet, get_controller(self.store).outline
        current_line = outline.get_current_line(worksheet)
        if worksheet.revealed_count is None:
            worksheet = replace(worksheet, revealed_count=outline.steps.index(current_line) + 1 if current_line else 1)
        else:
            worksheet = replace(worksheet, revealed_count=None, current=current_line.number if current_line else None)
        self.store.edit(worksheet=worksheet)
        self.rows.setFocus()

    def _toggle_editor(self) -> None:
        worksheet = self.store.stage.worksheet
        self.store.update_view_state(worksheet=set_panel_shown(worksheet, "editor", "editor" not in worksheet.shown))
        self.refresh()
        if self.editor.isVisible():
            self.editor.setFocus()

    def _move_current_line(self, offset: int) -> None:
        worksheet, outline = self.store.stage.worksheet, get_controller(self.store).outline
        current_line = outline.get_current_line(worksheet)
        if outline.steps:
            step_index = (
                min(max(outline.steps.index(current_line) + offset, 0), len(outline.steps) - 1) if current_line else 0
            )
            if worksheet.revealed_count is None:
                self._set_current_line(outline.steps[step_index])
            else:
                self.store.edit(worksheet=replace(worksheet, revealed_count=step_index + 1))

    def _set_current_line(self, line: ParsedLine) -> None:
        self.store.update_view_state(worksheet=replace(self.store.stage.worksheet, current=line.number))

    def _edit_line(self) -> None:
        worksheet, outline = self.store.stage.worksheet, get_controller(self.store).outline
        if self.editor.isVisible():
            self.editor.setFocus()
        elif outline.text == worksheet.text and (line := outline.get_current_line(worksheet)):
            self.line_editor.open_line(line.number)
            self.draw()

    def _load_counterexample(self) -> None:
        if self._counterexample:
            try:
                apply_state_edit(
                    self.store,
                    apply_counterexample(self.store.stage, get_controller(self.store).outline, self._counterexample),
                )
            except NablabError as error:
                self.store.notify(error.message)


def _get_status_message(
    controller: WorksheetController,
    steps: list[ParsedLine],
    current_line: ParsedLine | None,
    first_faulty_line: ParsedLine | None,
    is_hidden: bool,
) -> Message:
    if is_hidden:
        return Message("derivation.hunt")
    if controller.values.error:
        return controller.values.error.message
    verdict = current_line and controller.get_finding(current_line)
    if isinstance(verdict, Verdict) and verdict.outcome != "fails":
        summary = Message("verdict.summary", headline=verdict.headline, grounds=verdict.grounds)
        return Message("derivation.both", first=summary, second=verdict.conditions_message or "")
    if first_faulty_line:
        return Message("derivation.faulty")
    findings = [controller.get_finding(line) for line in steps if line.claim]
    outcomes = {finding.outcome if isinstance(finding, Verdict) else "waiting" for finding in findings}
    weakest_outcome = next(
        (outcome for outcome in ("waiting", "undecided", "holds", "proved") if outcome in outcomes), "none"
    )
    return Message(f"derivation.all-{weakest_outcome}")
