"""Lays out a scene for print: without controls, and large enough that nothing scrolls."""

from dataclasses import replace

from PySide6.QtCore import QMargins, QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QScrollArea,
    QScrollBar,
    QTableView,
    QWidget,
)

from engine.document.lecture import Lecture, Scene, SceneState
from engine.errors import UndefinedValueError
from engine.export.student_copy import build_student_copy
from engine.messages import Message
from gui.panels.base import Panel
from gui.panels.exercise import ExerciseView
from gui.rendering.offscreen import OffscreenRenderer
from gui.rendering.svg_recorder import SvgRecorder
from gui.widgets.button_row import ButtonRow
from gui.widgets.chrome import mark_as_chrome
from gui.widgets.formula_input import FormulaInput
from gui.widgets.formula_view import FormulaView
from gui.widgets.matrix_editor.grid import MatrixGrid
from gui.widgets.row_list import RowList
from gui.workspaces.derivation.worksheet.panel import WorksheetPanel
from gui.workspaces.regression.display_controls import DisplayControls
from gui.workspaces.regression.model_controls import ModelControls
from gui.workspaces.regression.table import TablePanel

_SCENE_SIZE, _WORKSHEET_SIZE, _PANEL_SIZE = QSize(1072, 603), QSize(1280, 720), QSize(840, 540)
_CONTROL_TYPES = (QAbstractButton, QAbstractSlider, FormulaInput, ButtonRow, ModelControls, DisplayControls)
_PRINT_STYLE = "#page { background: white; } QLineEdit { background: transparent; border-color: transparent; }"
_MAX_RESIZE_COUNT = 12
_MAX_WIDTH = 3000
_MAX_UNSPLIT_HEIGHT, _MIN_SLICE_HEIGHT = 800, 150
_MIN_ROW_LIST_HEIGHT, _SIDE_CARD_HEIGHT = 450, 560
_MAX_TABLE_ROW_COUNT = 100


class PrintLayout(OffscreenRenderer):
    """`content_rect` is the region to export."""

    def __init__(self) -> None:
        super().__init__(_PRINT_STYLE)
        self.content_rect = QRect()
        self.setObjectName("page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setUpdatesEnabled(False)  # Otherwise Qt keeps a backing store, gigabytes for a long worksheet.

    def show_scene(self, scene: Scene) -> None:
        """Lay out `scene` with its caption, if it has any text."""
        self._lay_out_scene(scene, _get_initial_size(scene.stage))
        self.content_rect = self.rect()

    def show_stage(self, scene: Scene) -> None:
        self._lay_out_scene(Scene(scene.stage), _get_initial_size(scene.stage))
        self.content_rect = self._get_stage_rect()

    def show_panel(self, scene: Scene, name: str) -> None:
        self.show_stage(scene)
        page = self.pages.get_page(scene.stage)
        all_cards = [page] if isinstance(page, Panel) else page.findChildren(Panel)
        cards = {card.name: card for card in all_cards if not card.isHidden()}
        if name not in cards:
            raise UndefinedValueError(Message("export.no-panel", name=name, known=tuple(cards) or "—"))
        size = QSize(_PANEL_SIZE.width(), min(_PANEL_SIZE.height(), round(1.6 * cards[name].height())))
        size = {WorksheetPanel.name: _WORKSHEET_SIZE, "table": QSize(_PANEL_SIZE.width(), 0)}.get(name, size)
        # An enlarged table lists every column, so those that the scene does not show are removed first.
        stage = build_student_copy(Lecture(stage=scene.stage)).stage if name == TablePanel.name else scene.stage
        self._lay_out_scene(Scene(replace(stage, enlarged_panel=name)), size)
        self.content_rect = self._get_stage_rect()

    def record_svg(self, *, selectable_text: bool) -> SvgRecorder:
        self.setUpdatesEnabled(True)
        recording = SvgRecorder(self, selectable_text=selectable_text)
        self.setUpdatesEnabled(False)
        return recording

    def split_at_page_breaks(self) -> list[QRect]:
        """Split `content_rect` between the rows of a long worksheet, at the positions where a page may break."""
        breaks, cards = [self.content_rect.top()], self._find_visible(Panel)
        for rows in self._find_visible(RowList) if self.content_rect.height() > _MAX_UNSPLIT_HEIGHT else ():
            other_rects = [self._get_widget_rect(card) for card in cards if not card.isAncestorOf(rows)]
            for row in rows.get_visible_boxes():
                y = self._get_widget_rect(rows).top() + round(rows.get_row_rect(row).top())
                is_tall_enough = breaks[-1] + _MIN_SLICE_HEIGHT <= y <= self.content_rect.bottom() - _MIN_SLICE_HEIGHT
                if is_tall_enough and not any(other.top() < y < other.bottom() for other in other_rects):
                    breaks.append(y)
        ends = [*breaks[1:], self.content_rect.bottom() + 1]
        return [
            QRect(self.content_rect.x(), top, self.content_rect.width(), end - top)
            for top, end in zip(breaks, ends, strict=True)
        ]

    def update_size(self) -> None:
        self.resize(self.target_size.expandedTo(self.minimumSizeHint()))

    def _lay_out_scene(self, scene: Scene, size: QSize) -> None:
        """Lay out `scene` and enlarge it until nothing scrolls. This iterates, since font sizes grow with the space."""
        self.load_scene(scene, size)
        if scene == Scene(scene.stage):
            self.store.load_lecture(replace(self.store.lecture, current=None))
        self.wait_until_idle()
        self._hide_controls()
        for rows in self._find_visible(RowList):
            rows.disable_shrinking()
        self._fix_side_card_height()
        for table in self._find_visible(QTableView):
            _fit_table_to_rows(table)
        self.wait_until_idle()
        overflow = self._measure_overflow()
        for _ in range(_MAX_RESIZE_COUNT):
            previous_size = self.size()
            if overflow.isNull():
                break
            self._resize_and_wait((previous_size + overflow).boundedTo(QSize(_MAX_WIDTH, self.maximumHeight())))
            if overflow == (overflow := self._measure_overflow()):
                self._resize_and_wait(previous_size)
                break
        self._trim_worksheet()
        for grid in self._find_visible(MatrixGrid):
            grid.is_resizable = False
        self.wait_until_idle()

    def _resize_and_wait(self, size: QSize) -> None:
        self.target_size = size
        self.update_size()
        self.wait_until_idle()

    def _hide_controls(self) -> None:
        """Hide the controls, the whole regression sidebar, and the hints that refer to clicking."""
        widgets = self.pages.findChildren(QWidget)
        controls: list[QWidget] = []
        controls += [
            widget for widget in widgets if isinstance(widget, _CONTROL_TYPES) and not isinstance(widget, QScrollBar)
        ]
        controls += [widget for widget in widgets if isinstance(widget, QScrollArea) and widget.findChild(TablePanel)]
        controls += [card.status for card in self.pages.findChildren(WorksheetPanel)]
        controls += [view.feedback for view in self._find_visible(ExerciseView) if not view.grade]
        for control in controls:
            mark_as_chrome(control).hide()

    def _fix_side_card_height(self) -> None:
        """Fix the height of the cards beside a worksheet, so that they do not grow with it."""
        for worksheet in self._find_visible(WorksheetPanel):
            page = worksheet.parentWidget()
            for column in {card.parentWidget() for card in self._find_visible(Panel)} - {page}:
                if column and page and (layout := page.layout()):
                    column.setFixedHeight(_SIDE_CARD_HEIGHT)
                    layout.setAlignment(column, Qt.AlignmentFlag.AlignTop)

    def _measure_overflow(self) -> QSize:
        """Return the largest scrolled-out width and height of any visible scroll area."""
        overflow = QSize(0, 0)
        for area in (*self._find_visible(FormulaView), *self._find_visible(RowList), *self._find_visible(QScrollArea)):
            overflow = overflow.expandedTo(
                QSize(_get_scroll_overflow(area.horizontalScrollBar()), _get_scroll_overflow(area.verticalScrollBar()))
            )
        return overflow

    def _trim_worksheet(self) -> None:
        """Remove the space below a worksheet's last row, down to the height that preserves its font size."""
        for rows in self._find_visible(RowList):
            used_height = rows.get_row_rect(max(boxes)).bottom() if (boxes := rows.get_visible_boxes()) else 0
            if (unused_height := rows.height() - max(round(used_height) + 12, _MIN_ROW_LIST_HEIGHT)) > 0:
                self._resize_and_wait(self.size() - QSize(0, unused_height))

    def _find_visible[Widget: QWidget](self, widget_type: type[Widget]) -> list[Widget]:
        return [widget for widget in self.pages.findChildren(widget_type) if widget.isVisible()]

    def _get_stage_rect(self) -> QRect:
        return self.pages.geometry() - self.pages.contentsMargins() + QMargins(1, 1, 1, 1)

    def _get_widget_rect(self, widget: QWidget) -> QRect:
        return QRect(widget.mapTo(self, QPoint()), widget.size())


def _get_initial_size(stage: SceneState) -> QSize:
    """A worksheet uses a large font, so it is laid out wider and printed smaller."""
    return _WORKSHEET_SIZE if stage.workspace == "derivation" and not stage.is_exercise_shown else _SCENE_SIZE


def _fit_table_to_rows(table: QTableView) -> None:
    """Size `table` for all rows but the final blank one. Above `_MAX_TABLE_ROW_COUNT`, it keeps its scroll bar."""
    rows = table.model().rowCount() - 1
    table.setFixedHeight(table.horizontalHeader().height() + min(rows, _MAX_TABLE_ROW_COUNT) * table.rowHeight(0))
    table.setMinimumWidth(min(table.horizontalHeader().length(), _MAX_WIDTH))
    if rows <= _MAX_TABLE_ROW_COUNT:
        table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


def _get_scroll_overflow(bar: QScrollBar) -> int:
    """Return the range of `bar` plus a margin, since a card receives only part of any added space."""
    return round(1.3 * (bar.maximum() - bar.minimum())) + 20 if bar.isVisible() else 0
