"""The import dialog: previews a parsed table, and selects its sheet, response, features and interpretations."""

from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFrame,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from engine.data.readers.column_selection import check_precision, describe_columns, propose_columns
from engine.data.readers.column_types import ParsedColumn
from engine.data.readers.decoding import ENCODING_NAMES
from engine.data.readers.options import Ambiguity, OptionValue
from engine.data.readers.table_reader import ReadOptions, TableReadResult
from engine.document.regression import Regression
from engine.errors import NablabError
from engine.fitting.design import DesignSpec, check_limits
from engine.fitting.diagnostics import describe_skipped_rows
from engine.fitting.samples import find_samples
from engine.messages import Message
from gui.core.jobs import Progress
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.files.banner import BackgroundTask
from gui.files.import_ambiguities import AmbiguityPanel
from gui.files.import_grid import PreviewGrid
from gui.widgets.controls import create_button, create_plain_label
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import LEFT, Paragraph, Stack

type TableReader = Callable[[ReadOptions, Progress], TableReadResult]

_MAX_NOTE_COUNT = 5
_MAX_HEADER_ROW = 9999


class ImportDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        store: Store,
        label: str,
        result: TableReadResult,
        read_table: TableReader,
        on_accept: Callable[[Regression], None],
    ) -> None:
        super().__init__(parent)
        self._read_table, self._on_accept, self._options = read_table, on_accept, ReadOptions()
        self._task = BackgroundTask(self, store)
        self._result: TableReadResult | None = None
        self._error_message: Message | None = None
        self.setWindowTitle(tr("files.preview"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.finished.connect(self._task.cancel)

        self.sheet, self.y_column, self.weights, self.features = QComboBox(), QComboBox(), QComboBox(), QListWidget()
        self.grid, self.size_label, self.notes = PreviewGrid(), create_plain_label(role="quiet"), Label(size=13)
        self.ambiguities = AmbiguityPanel(self._reload_table)
        self.encoding, self.header = QComboBox(), QSpinBox(maximum=_MAX_HEADER_ROW)
        self.header.setKeyboardTracking(False)
        self.header.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.header.setSpecialValueText(tr("tables.header-none"))
        for encoding, name in ENCODING_NAMES.items():
            self.encoding.addItem(name, encoding)
        self.import_button = create_button(tr("files.use-table"), self._accept_table, role="primary")
        self.toggle_all_button = create_button("", self._toggle_all_features, role="quiet")
        self._build_layout(label, bool(result.sheet_names[1:]), result.encoding is not None)
        self.sheet.addItems(result.sheet_names)
        self.sheet.setCurrentText(result.sheet_name or "")
        self.sheet.textActivated.connect(lambda name: self._reload_table(**asdict(ReadOptions(sheet=name))))
        self.encoding.activated.connect(lambda: self._reload_table(encoding=self.encoding.currentData()))
        self.header.valueChanged.connect(lambda row: self._reload_table(header=row))
        self.y_column.activated.connect(self._handle_response_change)
        self.weights.activated.connect(self._refresh)
        self.features.itemChanged.connect(self._refresh)
        self.grid.horizontalHeader().sectionClicked.connect(self._toggle_column)
        self._show_result(result)
        self.resize(min(px(1020), parent.width() - px(40)), min(px(560), parent.height() - px(40)))
        self.import_button.setDefault(True)
        self.import_button.setFocus()
        self.open()

    def _build_layout(self, label: str, has_sheets: bool, has_encoding: bool) -> None:
        selection_card, grid_card = _create_card(), _create_card()
        selection_card.setFixedWidth(px(236))
        self.features.setFrameShape(QFrame.Shape.NoFrame)
        self.features.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.features.setUniformItemSizes(True)
        self.features.setStyleSheet(f"::indicator {{ width: {px(15)}px; height: {px(15)}px; }}")
        selection_layout = QVBoxLayout(selection_card)
        selection_layout.setContentsMargins(px(14), px(12), px(14), px(14))
        selection_layout.setSpacing(px(6))
        controls = {"sheet": self.sheet, "y": self.y_column, "features": self.features, "weights": self.weights}
        for name, control in list(controls.items())[not has_sheets :]:
            control.setAccessibleName(tr(f"files.choose-{name}"))
            heading = QHBoxLayout()
            heading.addWidget(create_plain_label(control.accessibleName(), "quiet"), 1)
            if control is self.features:
                heading.addWidget(self.toggle_all_button)
            selection_layout.addLayout(heading)
            selection_layout.addWidget(control)
            selection_layout.addSpacing(px(8) * (control is not self.weights))
        grid_layout = QVBoxLayout(grid_card)
        grid_layout.setContentsMargins(px(10), px(8), px(6), px(8))
        grid_layout.addWidget(self.grid)

        top, middle, bottom = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        top.addWidget(Label(Paragraph(label), size=18), 1)
        top.addWidget(self.size_label)
        for name, field in [("encoding", self.encoding)] * has_encoding + [("header", self.header)]:
            field.setAccessibleName(tr(f"tables.choose-{name}"))
            top.addSpacing(px(12))
            top.addWidget(create_plain_label(field.accessibleName(), "quiet"))
            top.addWidget(field)
        middle.addWidget(selection_card)
        middle.addWidget(grid_card, 1)
        bottom.addWidget(self.notes, 1)
        for button in (create_button(tr("files.cancel"), self.reject), self.import_button):
            bottom.addWidget(button, 0, Qt.AlignmentFlag.AlignBottom)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(px(18), px(14), px(18), px(16))
        layout.setSpacing(px(10))
        layout.addLayout(top)
        layout.addLayout(middle, 1)
        layout.addWidget(self.ambiguities)
        layout.addLayout(bottom)

    def _reload_table(self, **changes: OptionValue | None) -> None:
        def on_result(result: TableReadResult) -> None:
            self._options = options
            self._show_result(result)

        def on_error(error: NablabError) -> None:
            self._options, self._result, self._error_message = options, None, error.message
            self._populate_columns((), None, ())

        options = replace(self._options, **changes)  # type: ignore[arg-type]
        self._task.run(Message("files.working"), partial(self._read_table, options), on_result, on_error)

    def _show_result(self, result: TableReadResult) -> None:
        previous_result, self._result, self._error_message = self._result, result, None
        self.encoding.setCurrentIndex(self.encoding.findData(result.encoding))
        with QSignalBlocker(self.header):
            self.header.setValue(result.header_row)
        if previous_result and _get_columns_key(previous_result) == _get_columns_key(result):
            self._refresh()
            return
        try:
            selection = propose_columns(result)
            self._populate_columns(result.table.names, selection.y_index, selection.x_indices)
        except NablabError as error:
            self._error_message = error.message
            self._populate_columns(result.table.names, len(result.table.names) - 1, ())

    def _populate_columns(self, names: tuple[str, ...], y: int | None, features: tuple[int, ...]) -> None:
        for control in (self.y_column, self.weights, self.features):
            control.clear()
        self.y_column.addItems(names)
        self.y_column.setCurrentIndex(-1 if y is None else y)
        self.weights.addItems([tr("files.no-weights"), *names])
        checked = set(features)
        for index, name in enumerate(names):
            item = QListWidgetItem(name)
            item.setCheckState(Qt.CheckState.Checked if index in checked else Qt.CheckState.Unchecked)
            self.features.addItem(item)
        self._refresh()

    def _get_checked_indices(self) -> tuple[int, ...]:
        indices = range(self.features.count())
        return tuple(index for index in indices if self.features.item(index).checkState() == Qt.CheckState.Checked)

    def _build_design_spec(self) -> DesignSpec:
        y, weights = self.y_column.currentIndex(), self.weights.currentIndex() - 1
        features = tuple(index for index in self._get_checked_indices() if index not in (y, weights))
        return DesignSpec(y, features, None if weights < 0 else weights)

    def _handle_response_change(self) -> None:
        """If the only feature became the response, select the previous response as a feature."""
        if not self._build_design_spec().features:
            for index in range(self.features.count()):
                if self.features.item(index).isHidden():
                    self.features.item(index).setCheckState(Qt.CheckState.Checked)
                    break
        self._refresh()

    def _toggle_all_features(self) -> None:
        state = Qt.CheckState.Unchecked if self._build_design_spec().features else Qt.CheckState.Checked
        with QSignalBlocker(self.features):  # Refresh once, not once per column.
            for item in map(self.features.item, range(self.features.count())):
                item.setCheckState(Qt.CheckState.Unchecked if item.isHidden() else state)
        self._refresh()

    def _toggle_column(self, section: int) -> None:
        if self._result and (column := self._result.columns[section]).values is not None:
            item = self.features.item(self._result.table_columns.index(column))
            if not item.isHidden():
                checked = item.checkState() == Qt.CheckState.Checked
                item.setCheckState(Qt.CheckState.Unchecked if checked else Qt.CheckState.Checked)

    def _refresh(self) -> None:
        result, design = self._result, self._build_design_spec()
        for index in range(self.features.count()):
            self.features.item(index).setHidden(index in (design.y, design.weights))
        self.toggle_all_button.setText(tr("files.tick-none" if design.features else "files.tick-all"))
        roles: dict[ParsedColumn, str] = {}
        notes: list[Message] = []
        blocking_error = None if design.features else self._error_message or Message("files.tick-a-feature")
        if result:
            columns = result.table_columns
            roles = {columns[index]: "feature" for index in design.features}
            roles |= {columns[index]: "weights" for index in [design.weights] if index is not None}
            roles[columns[design.y]] = "y"
            try:
                check_limits(design, len(result.table.source))
                for column in roles:
                    check_precision(column)
            except NablabError as error:
                blocking_error = error.message
            notes = [
                *(
                    Message("tables.check-encoding")
                    for ambiguity in result.ambiguities
                    if ambiguity.option == "encoding" and ambiguity.selected
                ),
                *result.notes[len(result.sheet_names) > 1 :],
                *describe_columns([column for column in roles if not column.is_unresolved]),
            ]
        ambiguities = _list_ambiguities(result, roles) if result else []
        has_unresolved = any(is_used and ambiguity.selected is None for _, ambiguity, is_used in ambiguities)
        if result and not blocking_error and not has_unresolved:
            notes[:0] = describe_skipped_rows(find_samples(result.table, design))

        self.grid.show_result(result, roles)
        size = result and tr("files.size", rows=f"{len(result.table.source):,}", columns=f"{len(result.columns):,}")
        self.size_label.setText(size or "")
        self.ambiguities.show_ambiguities(ambiguities)
        lines = [Paragraph(blocking_error, "fault")] if blocking_error else [Paragraph(note, "quiet") for note in notes]
        self.notes.show_box(Stack(tuple(lines[:_MAX_NOTE_COUNT]) or (Paragraph(""),), gap=0.1, align=LEFT))
        self.import_button.setEnabled(not blocking_error and not has_unresolved)

    def _accept_table(self) -> None:
        if self._result and not self._task.is_running:
            design = self._build_design_spec()
            table, index_map = self._result.drop_unresolved_columns()
            weights = None if design.weights is None else index_map[design.weights]
            self._on_accept(
                Regression(table, index_map[design.y], tuple(index_map[index] for index in design.features), weights)
            )
            self.accept()


def _get_columns_key(result: TableReadResult) -> object:
    """Return a key that is equal for two results to which the same column selection applies."""
    return result.sheet_name, [(column.name, column.kind) for column in result.table_columns]


def _list_ambiguities(
    result: TableReadResult, used_columns: Collection[ParsedColumn]
) -> list[tuple[str, Ambiguity, bool]]:
    """Return each ambiguity with its column's name and whether it affects the fit."""
    # A selected encoding is shown in its own field.
    table_ambiguities = [
        ambiguity for ambiguity in result.ambiguities if ambiguity.option != "encoding" or ambiguity.selected is None
    ]
    return [("", ambiguity, True) for ambiguity in table_ambiguities] + [
        (column.name, ambiguity, column in used_columns)
        for column in result.columns
        for ambiguity in column.ambiguities
    ]


def _create_card() -> QFrame:
    card = QFrame()
    card.setObjectName("card")
    return card
