"""Scene thumbnails with titles, in one row for the strip or in a grid for the overview."""

import math
from typing import cast

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from engine.analysis.prose import parse_prose
from engine.document.edits.drafts import DraftStatus, get_edit_status
from engine.document.lecture import Lecture, Scene
from engine.messages import Message, Prose
from gui.core import theme
from gui.core.theme import localize, px, tr
from gui.scenes.thumbnails import ThumbnailCache
from gui.widgets.typesetting.boxes import Paragraph
from gui.widgets.typesetting.layout import WidthCache, draw_outline, fill_rounded_rect

type Index = QModelIndex | QPersistentModelIndex
_MAX_TITLE_LENGTH = 200
_TITLE_LINE_HEIGHT = 1.37  # In ems.
_MIN_CELL_WIDTH, _PREFETCH_RADIUS = 200, 24
_CELL_PADDING = (16, 48)  # Horizontal and vertical, in a grid cell.


def get_scene_name(scene: Scene) -> Message | Prose:
    """Return the title of `scene`, or else the name of its exercise or workspace."""
    if title := " ".join(scene.title.get_text(theme.current.language)[:_MAX_TITLE_LENGTH].split()):
        return parse_prose(title)
    exercise = scene.stage.exercise
    return Message(f"exercises.{exercise.kind}" if exercise else f"window.{scene.stage.workspace}")


class SceneList(QListView):
    """Renders only visible scenes. A click or Enter emits `scene_activated`; a drag emits `scene_dragged`."""

    scene_activated = Signal(int)
    scene_dragged = Signal(int, int)
    drag_finished = Signal()

    def __init__(self, thumbnails: ThumbnailCache, *, grid: bool = False) -> None:
        super().__init__()
        self.scenes = _SceneListModel(self)
        self.current_scene_index: int | None = None
        self.marks_drafts = False
        self._stage_status: DraftStatus | None = None
        self.cell_size = QSize(px(200), px(152)) if grid else QSize(px(204), px(50))
        self._thumbnails = thumbnails
        self._pressed_index: int | None = None
        self._has_moved = False
        self.setModel(self.scenes)
        self.setItemDelegate(_ThumbnailDelegate(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(grid)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(tr("scenes.scenes"))
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        thumbnails.thumbnail_ready.connect(self.viewport().update)

    def show_scenes(self, lecture: Lecture) -> None:
        cursor_row = self.currentIndex().row()
        if len(lecture.scenes) != self.scenes.rowCount():
            self._pressed_index = None  # The index may now refer to another scene, or to none.
        self.scenes.set_scenes(lecture.scenes)
        if lecture.current != self.current_scene_index and lecture.current is not None:
            cursor_row = lecture.current
        self.current_scene_index = lecture.current
        self._stage_status = get_edit_status(lecture.stage, lecture.scene) if lecture.scene else None
        if self._pressed_index is None:
            self.set_cursor_row(cursor_row)
        self._update_cell_size()
        self.viewport().update()

    def get_status(self, index: int) -> DraftStatus | None:
        """Return the badge of the scene at `index`. There is none unless `marks_drafts` is set."""
        if not self.marks_drafts:
            return None
        scene = self.scenes.scenes[index]
        return (self._stage_status if index == self.current_scene_index else None) or get_edit_status(
            scene.draft, scene
        )

    @property
    def thumbnail_width(self) -> int:
        return self.cell_size.width() - px(_CELL_PADDING[0]) if self.isWrapping() else px(72)

    def get_thumbnail(self, row: int) -> QImage | None:
        return self._thumbnails.get_thumbnail(
            self.scenes.scenes[row], round(self.thumbnail_width * self.devicePixelRatio())
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        """Request the thumbnails nearest to the current scene first, since they are rendered in request order."""
        current_index, count = self.current_scene_index or 0, self.scenes.rowCount()
        for row in sorted(
            range(max(0, current_index - _PREFETCH_RADIUS), min(count, current_index + _PREFETCH_RADIUS)),
            key=lambda row: abs(row - current_index),
        ):
            if self.visualRect(self.scenes.index(row)).intersects(self.viewport().rect()) and not self.get_thumbnail(
                row
            ):
                break
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_cell_size()

    def _update_cell_size(self) -> None:
        """In grid mode, use the fewest columns at which every scene is visible."""
        if not self.isWrapping():
            return
        available_width = self.width() - self.verticalScrollBar().sizeHint().width() - px(4)
        max_column_count = max(1, available_width // px(_MIN_CELL_WIDTH))
        for column_count in range(min(3, max_column_count), max_column_count + 1):
            width = available_width // column_count
            cell = QSize(width, (width - px(_CELL_PADDING[0])) * 9 // 16 + px(_CELL_PADDING[1]))
            if math.ceil(self.scenes.rowCount() / column_count) * cell.height() <= self.height():
                break
        if cell != self.cell_size:
            self.cell_size = cell
            self.reset()  # The view caches its uniform item size.
            self.set_cursor_row(self.current_scene_index or 0)

    def set_cursor_row(self, row: int) -> None:
        self.setCurrentIndex(self.scenes.index(min(max(row, 0), self.scenes.rowCount() - 1)))
        if self._pressed_index is None:  # Keep the next scene visible too.
            self.scrollTo(self.scenes.index(min(self.currentIndex().row() + 1, self.scenes.rowCount() - 1)))
        self.scrollTo(self.currentIndex())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.currentIndex().isValid():
            self.scene_activated.emit(self.currentIndex().row())
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self.indexAt(event.position().toPoint())).isValid():
            self.selectionModel().setCurrentIndex(index, self.selectionModel().SelectionFlag.NoUpdate)
            if event.button() == Qt.MouseButton.LeftButton:
                self._pressed_index, self._has_moved = index.row(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_index is None or self.isWrapping():
            return
        content_x = event.position().x() + self.horizontalOffset()
        target = min(max(int(content_x // self.cell_size.width()), 0), self.scenes.rowCount() - 1)
        if target != self._pressed_index:
            self.scene_dragged.emit(self._pressed_index, target)
            self._pressed_index, self._has_moved = target, True
            self.set_cursor_row(target)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed_index, self._pressed_index = self._pressed_index, None
        if pressed_index is not None and self._has_moved:
            self.drag_finished.emit()
        elif pressed_index is not None:
            self.scene_activated.emit(pressed_index)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pressed_index = None
        if (index := self.indexAt(event.position().toPoint())).isValid():
            self.doubleClicked.emit(index)

    def wheelEvent(self, event: QWheelEvent) -> None:
        bar = self.verticalScrollBar() if self.isWrapping() else self.horizontalScrollBar()
        bar.setValue(bar.value() - px(event.angleDelta().y() or event.angleDelta().x()))


class _SceneListModel(QAbstractListModel):
    scenes: tuple[Scene, ...] = ()

    def set_scenes(self, scenes: tuple[Scene, ...]) -> None:
        if len(scenes) == len(self.scenes):
            self.scenes = scenes
        else:
            self.beginResetModel()
            self.scenes = scenes
            self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.scenes)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return localize(
                Message("scenes.numbered", number=index.row() + 1, title=get_scene_name(self.scenes[index.row()]))
            )
        if role == Qt.ItemDataRole.AccessibleDescriptionRole:
            status = cast(SceneList, self.parent()).get_status(index.row())
            return status and tr(f"scenes.status-{status}")
        return None


class _ThumbnailDelegate(QStyledItemDelegate):
    def __init__(self, view: SceneList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.cell_size

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        scene, is_current = self._view.scenes.scenes[index.row()], index.row() == self._view.current_scene_index
        cell = QRectF(option.rect).adjusted(px(2), px(1), -px(2), -px(1))
        width = self._view.thumbnail_width
        frame = QRect(round(cell.left()) + px(6), round(cell.top()) + px(4), width, width * 9 // 16)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if is_current or option.state & QStyle.StateFlag.State_MouseOver:
            fill_rounded_rect(painter, cell, "fit" if is_current else "ink", 0.13 if is_current else 0.05)
        if option.state & QStyle.StateFlag.State_HasFocus:
            draw_outline(painter, cell.adjusted(1, 1, -1, -1), "fit")
        painter.fillRect(frame, theme.get_colour("page"))
        if image := self._view.get_thumbnail(index.row()):
            painter.drawImage(frame, image)
        painter.setPen(theme.create_pen("fit" if is_current else "rule", 1.6 if is_current else 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(frame)
        if status := self._view.get_status(index.row()):
            _draw_badge(painter, status, frame)
        left, top = (px(6), frame.height() + px(6)) if self._view.isWrapping() else (width + px(13), 0)
        name = Message("scenes.numbered", number=index.row() + 1, title=get_scene_name(scene))
        _draw_title(painter, Paragraph(name, "fit" if is_current else "ink"), cell.adjusted(left, top, -px(2), 0))
        painter.restore()


def _draw_badge(painter: QPainter, status: DraftStatus, frame: QRect) -> None:
    text = tr(f"scenes.status-{status}")
    painter.setFont(theme.get_font(px(11)))
    badge = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + px(10), px(16))
    badge.moveBottomRight(QRectF(frame).bottomRight())
    fill_rounded_rect(painter, badge, "mine" if status == "draft" else "fit", 1)
    painter.setPen(theme.get_colour("card"))
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)


def _draw_title(painter: QPainter, title: Paragraph, rect: QRectF) -> None:
    """Draw at most two lines of `title`, with an ellipsis if it is longer."""
    em = px(12)
    (_, _, wrapped), *_ = title.compute_layout(em, rect.width() - em, WidthCache()).children
    lines = [line for _, _, line in wrapped.children]
    baseline = rect.center().y() + em * (0.35 - (min(len(lines), 2) - 1) * _TITLE_LINE_HEIGHT / 2)
    painter.setClipRect(rect)
    for number, line in enumerate(lines[:2]):
        line.draw(painter, rect.left(), round(baseline + number * _TITLE_LINE_HEIGHT * em))
    if lines[2:]:
        ellipsis = Paragraph("…", title.colour).compute_layout(em, em, WidthCache())
        ellipsis.draw(painter, rect.left() + lines[1].width, round(baseline + _TITLE_LINE_HEIGHT * em))
