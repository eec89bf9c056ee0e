"""The panel with the sample table and the data set dropdown."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu

from engine.analysis.regression_results import ensure_initial_theta, get_current_theta, get_fit
from engine.document.catalog.datasets import get_dataset_credit, get_dataset_title, list_dataset_ids, load_dataset
from engine.document.edits.regression import delete_rows, replace_data, set_cells
from engine.document.regression import is_number
from engine.messages import Message
from gui.core.store import Store
from gui.core.theme import localize, px, tr
from gui.panels.base import Panel
from gui.panels.samples import get_highlighted_rows, get_sample_row
from gui.widgets.chrome import mark_as_chrome
from gui.widgets.controls import create_button
from gui.widgets.dropdown import Dropdown
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph
from gui.workspaces.regression.table.model import SampleTableModel
from gui.workspaces.regression.table.view import SampleTableView

# Each edited row is stored as text and added to the fit separately, which does not scale to thousands.
_MAX_PASTED_ROW_COUNT = 300
_MAX_DELETED_ROW_COUNT = 2000
_MIN_HEIGHT_FOR_CREDIT = 270


class TablePanel(Panel):
    name = "table"

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("regression.table-title"))
        is_enlarged = store.stage.enlarged_panel == self.name
        self.dataset_dropdown = Dropdown(tr("regression.data-set"), self._populate_dataset_menu)
        self.credit_label = Label(size=11)
        self.table_model = SampleTableModel(self.regression, shows_all_columns=is_enlarged)
        self.table_view = SampleTableView(self.table_model, font_size=22 if is_enlarged else 15)
        self.table_view.measure_columns()
        self._scroll_target: tuple[int, ...] = ()
        row = QHBoxLayout()
        row.setSpacing(px(6))
        row.addWidget(self.dataset_dropdown, 1)
        row.addWidget(mark_as_chrome(create_button(tr("regression.open"), lambda: self.trigger_action("open-table"))))
        self.body.addLayout(row)
        self.body.addWidget(self.table_view, 1)
        self.body.addWidget(self.credit_label)

        self.table_model.cell_edited.connect(self._on_cell_edited)
        self.table_view.hovered.connect(lambda row: store.set_hover(None if row is None else ("sample", row)))
        self.table_view.row_selected.connect(lambda row: store.set_selection(None if row is None else ("sample", row)))
        self.table_view.delete_requested.connect(self._delete_rows)
        self.table_view.failed.connect(store.notify)
        self.table_view.paste_requested.connect(self._paste_text)

    def get_inputs(self) -> object:
        regression = self.regression
        residuals = "fit" in regression.shown or get_current_theta(regression)
        return (
            get_fit(regression),
            regression.table,
            regression.dataset,
            regression.label,
            residuals,
            get_highlighted_rows(self.store),
        )

    def draw(self) -> None:
        regression, colour = self.regression, self.table_model.residual_colour
        is_built_in = regression.dataset in list_dataset_ids()
        title = localize(get_dataset_title(regression.dataset)) if is_built_in else regression.label
        self.dataset_dropdown.show_text(title or tr("regression.own-data"))
        self._update_credit_visibility()
        self.dataset_dropdown.setToolTip(localize(get_dataset_credit(regression.dataset)) if is_built_in else "")
        if is_built_in:
            self.credit_label.show_box(Paragraph(get_dataset_credit(regression.dataset), "quiet"))
        if self.table_model.set_regression(regression):
            self.table_view.measure_columns()
        if colour != self.table_model.residual_colour:
            self.table_view.horizontalHeader().viewport().update()
        highlighted_rows = get_highlighted_rows(self.store)
        self._scroll_to_rows(highlighted_rows[:1])
        self.table_view.show_cells(highlighted_rows)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_credit_visibility()

    def _update_credit_visibility(self) -> None:
        """Hide the credit in a short panel, to leave its height to the rows."""
        self.credit_label.setVisible(
            self.regression.dataset in list_dataset_ids() and self.height() >= px(_MIN_HEIGHT_FOR_CREDIT)
        )

    def _scroll_to_rows(self, rows: tuple[int, ...]) -> None:
        """Scroll to the first of `rows` if another panel highlighted it."""
        if (
            rows
            and rows != self._scroll_target
            and not self.table_view.underMouse()
            and rows[0] < self.regression.table.end_index
        ):
            self.table_view.scrollTo(
                self.table_model.index(self.table_model.to_view_row(rows[0]), max(self.table_view.columnAt(0), 0))
            )
        self._scroll_target = rows

    def _populate_dataset_menu(self, menu: QMenu) -> None:
        for dataset in list_dataset_ids():
            Dropdown.add_choice(
                menu,
                localize(get_dataset_title(dataset)),
                partial(self._open_dataset, dataset),
                dataset == self.regression.dataset,
            )

    def _open_dataset(self, dataset: str) -> None:
        self.store.edit(regression=ensure_initial_theta(replace_data(self.regression, load_dataset(dataset))))
        self.store.set_selection(None)

    def _on_cell_edited(self, row: int, column: int, text: str) -> None:
        self.store.edit(regression=set_cells(self.regression, {row: {column: text}}))
        # Refresh now, so that the cursor can move into a row that this edit appends.
        self.refresh()

    def _delete_rows(self, view_ranges: list[range]) -> None:
        if sum(map(len, view_ranges)) > _MAX_DELETED_ROW_COUNT:
            self.store.notify(Message("regression.too-many-deleted", limit=f"{_MAX_DELETED_ROW_COUNT:,}"))
            return
        rows = [self.table_model.to_table_row(view_row) for view_rows in view_ranges for view_row in view_rows]
        self.store.edit(regression=delete_rows(self.regression, rows))
        if get_sample_row(self.store.selection) in rows:
            self.store.set_selection(None)

    def _paste_text(self, text: str) -> None:
        """Paste a small block of numbers at the cursor. Import any other `text` as a new table."""
        lines = text.rstrip("\r\n").split("\n", _MAX_PASTED_ROW_COUNT)
        start = self.table_view.currentIndex()
        columns = self.table_model.columns[start.column() :] if start.isValid() else ()
        block = [[cell.strip() for cell in line.split("\t", len(columns))] for line in lines]
        fits = len(block) <= _MAX_PASTED_ROW_COUNT and all(len(cells) <= len(columns) for cells in block)
        if not fits or not (all(is_number(cell) for cell in block[0] if cell) or block == [block[0][:1]]):
            self.trigger_action("paste-table")
            return
        rows = (self.table_model.to_table_row(start.row() + row_offset) for row_offset in range(len(block)))
        edits = {row: dict(zip(columns, cells, strict=False)) for row, cells in zip(rows, block, strict=True)}
        self.store.edit(regression=set_cells(self.regression, edits))
