"""The editors for the matrices that occur in a formula."""

import random
from collections.abc import Callable, Collection
from functools import partial
from itertools import pairwise
from math import prod

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtWidgets import QApplication, QBoxLayout, QHBoxLayout, QWidget

from engine.algebra.expression import Expr
from engine.document.edits import operands as edits
from engine.document.edits.matrices import FILL_FUNCTIONS, fill_matrix
from engine.document.edits.matrix_clipboard import GRID_FORMATTERS, format_grid, parse_grid
from engine.document.edits.operands import Matrices, SymbolTable, get_operand, get_operands
from engine.document.matrices import InputMatrix
from engine.errors import NablabError
from engine.messages import Message
from engine.printing.typeset import name_to_math
from gui.core.async_query import AsyncQuery
from gui.core.store import Store
from gui.core.theme import px
from gui.panels.base import Panel
from gui.widgets.controls import create_scroll_area
from gui.widgets.label import Label
from gui.widgets.matrix_editor.editor import MENU_HEIGHT, MatrixEditor
from gui.widgets.matrix_editor.grid import MAX_FONT_SIZE, MIN_CELL_WIDTH, MIN_FONT_SIZE, ROW_HEIGHT, Cell
from gui.widgets.typesetting.boxes import Paragraph

_MAX_EDITOR_COUNT = 30
_MAX_HEIGHT, _MAX_HEIGHT_WITH_CAPTION = 128, 88  # of the cells, unless the panel is enlarged
_VERTICAL_MARGIN = MENU_HEIGHT + 17  # brackets, resize handle and menu button
_NAME_WIDTH, _HORIZONTAL_MARGIN = 2.8, 36  # in ems and in pixels
_MAX_INLINE_CELL_COUNT, _MAX_INLINE_PASTE_LENGTH = 2_500, 10_000  # Larger edits run in the background.
type _MatrixEdit = Callable[[Expr, InputMatrix], InputMatrix]


class MatricesPanel(Panel):
    """A workspace subclasses this and implements `get_symbols`. It may add widgets to `content_row`.

    An entry's tag is (name, row, column).
    """

    name = "matrices"
    is_vertical = False  # Stack the editors vertically, within the panel's given height.

    def __init__(self, store: Store) -> None:
        super().__init__(store, Message("matrix.title"))
        self._edit_query = AsyncQuery(self, store.jobs)
        self.editors: dict[str, MatrixEditor] = {}
        # The last valid result of `get_symbols`, for a subclass whose text may not parse.
        self._last_valid_symbols: SymbolTable = {}
        self._is_enlarged = store.stage.enlarged_panel == self.name
        self._layout_key: object = None
        content = QWidget()
        self._is_vertical_layout = self.is_vertical and not self._is_enlarged
        direction = QBoxLayout.Direction.TopToBottom if self._is_vertical_layout else QBoxLayout.Direction.LeftToRight
        self._editor_layout = QBoxLayout(direction, content)
        self._editor_layout.setContentsMargins(0, 0, 0, 0)
        self._editor_layout.setSpacing(px(8))
        self._scroll_area = create_scroll_area(content)
        if not self._is_vertical_layout:
            self._scroll_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll_area.viewport().installEventFilter(self)
        self.content_row = QHBoxLayout()
        self.content_row.setSpacing(px(12))
        self.content_row.addWidget(self._scroll_area, 1)
        self.body.addLayout(self.content_row, 1)
        self.body.setSpacing(0)
        self.body.setContentsMargins(px(14), px(8), px(10), px(2))

    def get_symbols(self) -> SymbolTable:
        """Return the free symbols that need an editor, with size variables in their shapes."""
        raise NotImplementedError

    def get_highlighted_tags(self) -> Collection[object]:
        """Return the tags of the entries to highlight."""
        return ()

    def get_outlined_cell(self) -> tuple[str, Cell] | None:
        return None

    def on_cell_selected(self, name: str, cell: Cell) -> None:
        """Called when the user makes `cell` of the matrix `name` current."""

    def get_inputs(self) -> object:
        return (
            tuple(self.get_symbols().values()),
            self.store.stage.matrices,
            self.get_highlighted_tags(),
            self.get_outlined_cell(),
            self._has_caption,
        )

    @property
    def _has_caption(self) -> bool:
        return self.store.lecture.scene is not None

    def draw(self) -> None:
        self._show_editors()

    def discard_last_good_state(self) -> None:
        super().discard_last_good_state()
        self._last_valid_symbols = {}

    def _show_editors(self) -> None:
        symbols = self.get_symbols()
        matrices = get_operands(symbols, self.store.stage.matrices)[:_MAX_EDITOR_COUNT]
        if list(self.editors) != [matrix.name for matrix in matrices] or not self._editor_layout.count():
            self._rebuild_editors([matrix.name for matrix in matrices], len(symbols) - len(matrices))
        em, available_size = self._compute_editor_metrics(matrices)
        if self._layout_key != (matrices, em, available_size):
            self._layout_key = matrices, em, available_size
            for matrix in matrices:
                self.editors[matrix.name].show_grid(matrix.grid, em, available_size)
        highlighted_tags, outlined = self.get_highlighted_tags(), self.get_outlined_cell()
        for name, editor in self.editors.items():
            can_resize_rows, can_resize_columns = (isinstance(size, str) for size in symbols[name].shape)
            editor.cells.resizable_axes, editor.cells.is_resizable = (
                (can_resize_rows, can_resize_columns),
                can_resize_rows or can_resize_columns,
            )
            editor.cells.set_highlights(
                _HighlightedCells(name, highlighted_tags) if highlighted_tags else (),
                outlined[1] if outlined and outlined[0] == name else None,
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._show_editors()
            self.invalidate()  # The store may be ahead of the last draw, and may revert before the next one.
        return False

    def _compute_editor_metrics(self, matrices: tuple[InputMatrix, ...]) -> tuple[int, QSize]:
        """Return the font size and each editor's size. The panel grows to a limit, then the font shrinks."""
        width = self._scroll_area.width()
        row_count = max([2, *(matrix.shape[0] for matrix in matrices)])
        if self._is_vertical_layout:
            editor_height = self._scroll_area.height() // max(1, len(matrices)) - 2 * self._editor_layout.spacing()
            width_ems = _NAME_WIDTH + MIN_CELL_WIDTH * max([1, *(matrix.shape[1] for matrix in matrices)])
            fitting_em = min(
                (editor_height - px(_VERTICAL_MARGIN)) / row_count / ROW_HEIGHT,
                (width - px(_HORIZONTAL_MARGIN)) / width_ems,
            )
            em = max(px(MIN_FONT_SIZE), min(px(MAX_FONT_SIZE), int(fitting_em)))
            return em, QSize(width - 4 * em, editor_height)
        width_ems = sum(_NAME_WIDTH + MIN_CELL_WIDTH * matrix.shape[1] for matrix in matrices) or 1
        default_height = _MAX_HEIGHT_WITH_CAPTION if self._has_caption and row_count <= 3 else _MAX_HEIGHT
        max_height = self.height() - px(_VERTICAL_MARGIN + 56) if self._is_enlarged else px(default_height)
        max_em = px(MAX_FONT_SIZE * (2 if self._is_enlarged else 1))
        fitting_em = min(
            max_height / row_count / ROW_HEIGHT, (width - len(matrices) * px(_HORIZONTAL_MARGIN)) / width_ems
        )
        em = max(px(MIN_FONT_SIZE), min(max_em, int(fitting_em)))
        height = min(max_height, row_count * round(ROW_HEIGHT * em)) + px(_VERTICAL_MARGIN)
        if not self._is_enlarged:
            self._scroll_area.setFixedHeight(height + px(8))
        editor_width = width // max(1, len(matrices)) - int(_NAME_WIDTH * em) - px(_HORIZONTAL_MARGIN)
        return em, QSize(editor_width, height + 2)

    def _rebuild_editors(self, names: list[str], omitted_count: int) -> None:
        for editor in self.editors.values():
            editor.cells.cancel_edit()
        while item := self._editor_layout.takeAt(0):
            if widget := item.widget():
                widget.hide()
                widget.deleteLater()
        self.editors = {name: self._create_editor(name) for name in names}
        self._layout_key = None
        for widget in (*self.editors.values(), *self._create_status_labels(names, omitted_count)):
            self._editor_layout.addStretch(1)
            self._editor_layout.addWidget(
                widget, 0, Qt.AlignmentFlag.AlignCenter if self._is_vertical_layout else Qt.AlignmentFlag.AlignVCenter
            )
        self._editor_layout.addStretch(1)
        tab_order = [self.enlarge_button, *(editor.cells for editor in self.editors.values())]
        for previous, following in pairwise(tab_order):
            self.setTabOrder(previous, following)

    def _create_status_labels(self, names: list[str], omitted_count: int) -> list[Label]:
        message = Message("matrix.more", count=omitted_count) if names else Message("matrix.none")
        return [Label(Paragraph(message, "quiet"), wraps=False)] if omitted_count or not names else []

    def _create_editor(self, name: str) -> MatrixEditor:
        editor = MatrixEditor(name_to_math(name), FILL_FUNCTIONS, GRID_FORMATTERS)
        cells, apply_edit = editor.cells, partial(self._apply_edit, name)
        cells.cell_edited.connect(
            lambda cell, text: apply_edit(partial(edits.set_cell, cell=tuple(cell), text=text), "cell")
        )
        cells.reshaped.connect(lambda shape: apply_edit(partial(edits.set_shape, shape=tuple(shape)), "shape"))
        cells.pasted.connect(lambda text: self._paste_cells(name, cells.current_cell, text))
        editor.filled.connect(partial(self._fill_matrix, name))
        editor.copied.connect(partial(self._copy_matrix, name))
        cells.finished.connect(self.store.end_gesture)
        cells.hovered.connect(lambda cell: self.store.set_hover(cell and (name, *cell)))
        cells.current_changed.connect(lambda cell: self._on_current_changed(name, tuple(cell)))
        return editor

    def _on_current_changed(self, name: str, cell: Cell) -> None:
        self.store.set_hover((name, *cell))
        self.on_cell_selected(name, cell)

    def _paste_cells(self, name: str, cell: Cell, text: str) -> None:
        in_background = len(text) > _MAX_INLINE_PASTE_LENGTH
        self._apply_edit(
            name,
            lambda symbol, matrix: edits.paste_grid(symbol, matrix, parse_grid(text), cell),
            in_background=in_background,
        )

    def _fill_matrix(self, name: str, fill: str) -> None:
        self._apply_edit(
            name, lambda _, matrix: fill_matrix(matrix, fill, random.Random()), in_background=self._is_large(name)
        )

    def _copy_matrix(self, name: str, style: str) -> None:
        compute = partial(format_grid, get_operand(self.get_symbols(), self.store.stage.matrices, name).grid, style)
        self._run_task(compute, QApplication.clipboard().setText, self._is_large(name))

    def _is_large(self, name: str) -> bool:
        return prod(self.editors[name].cells.shape) > _MAX_INLINE_CELL_COUNT

    def _apply_edit(self, name: str, edit: _MatrixEdit, gesture: str = "", in_background: bool = False) -> None:
        symbols, original = self.get_symbols(), self.store.stage.matrices

        def commit_result(updated: Matrices) -> None:
            if self.store.stage.matrices is not original:  # The matrices changed while the edit was computed.
                self._apply_edit(name, edit, gesture, in_background)
            elif updated is not original:
                self.store.edit((gesture, name) if gesture else None, matrices=updated)
                self.refresh()  # Immediately, since the next key event may precede the next frame.

        if name in symbols:
            self._run_task(partial(_edit_matrix, symbols, original, name, edit), commit_result, in_background)

    def _run_task[T](self, compute: Callable[[], T], on_result: Callable[[T], None], in_background: bool) -> None:
        def report_error(error: NablabError) -> None:
            self.store.notify(error.message)

        if in_background:
            self._edit_query.submit(lambda _: compute(), on_result, report_error)
            return
        try:
            on_result(compute())
        except NablabError as error:
            report_error(error)


def _edit_matrix(symbols: SymbolTable, matrices: Matrices, name: str, edit: _MatrixEdit) -> Matrices:
    original = get_operand(symbols, matrices, name)
    updated = edit(symbols[name], original)
    return matrices if updated == original else edits.set_matrix(symbols, matrices, updated)


class _HighlightedCells:
    """The cells of the matrix `name` whose tags are in `highlighted_tags`."""

    def __init__(self, name: str, highlighted_tags: Collection[object]) -> None:
        self._name, self._highlighted_tags = name, highlighted_tags

    def __contains__(self, cell: object) -> bool:
        return isinstance(cell, tuple) and (self._name, *cell) in self._highlighted_tags
