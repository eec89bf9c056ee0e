"""The Lessons workspace: the built-in course, one tile for each lesson."""

import math
from collections.abc import Iterator
from functools import partial
from typing import cast

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from engine.analysis.prose import parse_prose
from engine.document.lecture import Lecture
from engine.document.lessons import count_exercises, get_lesson_paths, load_lesson
from engine.messages import Message
from gui.core import theme
from gui.core.app_context import AppContext
from gui.core.store import Store
from gui.core.theme import localize, px, tr
from gui.panels.base import WorkspacePage
from gui.widgets.controls import create_button, create_scroll_area
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph

_MAX_COLUMN_COUNT = 5
_ACCENT_COLOURS = ("fit", "design", "residual", "mine")  # Each colour is used for two consecutive lessons.


class LessonsWorkspace(WorkspacePage):
    @classmethod
    def preload(cls) -> Iterator[Lecture]:
        return map(load_lesson, get_lesson_paths())

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.tiles = [LessonTile(number, load_lesson(lesson)) for number, lesson in enumerate(get_lesson_paths(), 1)]
        self.resume_button = create_button(tr("lessons.resume"), self._resume_lecture)
        self.start_button = create_button(tr("lessons.begin"), self.tiles[0].click, role="primary")

        intro_layout, header_layout, grid_layout = QVBoxLayout(), QHBoxLayout(), QGridLayout()
        intro_layout.setSpacing(px(2))
        intro_layout.addWidget(Label(Paragraph(Message("lessons.heading")), size=26))
        intro_layout.addWidget(Label(Paragraph(Message("lessons.introduction"), "quiet"), size=15))
        header_layout.addLayout(intro_layout, 1)
        header_layout.addWidget(self.resume_button)
        header_layout.addWidget(self.start_button)
        grid_layout.setSpacing(px(12))
        column_count = min(math.ceil(len(self.tiles) / 2), _MAX_COLUMN_COUNT)
        for index, tile in enumerate(self.tiles):
            tile.clicked.connect(partial(self._open_lesson, tile.lecture))
            grid_layout.addWidget(
                tile,
                *divmod(index, column_count),
                1,
                column_count - index % column_count if tile is self.tiles[-1] else 1,
            )
        for index in range(column_count):
            grid_layout.setColumnStretch(index, 1)
        content = QWidget()
        content_layout = QVBoxLayout(content)
        content_layout.setContentsMargins(px(14), px(6), px(14), 0)
        content_layout.setSpacing(px(12))
        content_layout.addLayout(header_layout)
        content_layout.addLayout(grid_layout, 100)
        content_layout.addWidget(Label(Paragraph(Message("lessons.copy"), "quiet"), size=13))
        content_layout.addStretch(1)
        root_layout = QVBoxLayout(self)
        root_layout.setContentsMargins(0, 0, 0, 0)
        root_layout.addWidget(create_scroll_area(content))

    def get_inputs(self) -> bool:
        return self.store.lecture.scene is not None

    def draw(self) -> None:
        self.resume_button.setVisible(self.get_inputs())

    def _open_lesson(self, lecture: Lecture, *_: object) -> None:
        cast(AppContext, self.window()).open_lecture_copy(lecture)

    def _resume_lecture(self) -> None:
        if scene := self.store.lecture.scene:
            self.store.update_view_state(workspace=scene.stage.workspace, enlarged_panel=scene.stage.enlarged_panel)


class LessonTile(QAbstractButton):
    """Shows a lesson's formula on a tinted banner, above its title and summary."""

    def __init__(self, number: int, lecture: Lecture) -> None:
        super().__init__()
        self.lecture, self._accent = lecture, _ACCENT_COLOURS[(number - 1) // 2 % len(_ACCENT_COLOURS)]
        title, summary = (
            parse_prose(localized.get_text(theme.current.language)) for localized in (lecture.title, lecture.summary)
        )
        exercise_count = count_exercises(lecture)
        # A lesson without exercises is a presentation for lecturers.
        category = Message("lessons.number", number=number) if exercise_count else Message("lessons.for-lecturers")
        scene_count = len(lecture.scenes)
        length_text = (
            Message("lessons.length", scenes=scene_count, exercises=exercise_count)
            if exercise_count
            else Message("lessons.scenes", scenes=scene_count)
        )
        self.setText(localize(title))
        self.setAccessibleDescription(localize(summary))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setMaximumHeight(px(290))

        self._banner = FormulaView(max_font_size=23, min_font_size=11)
        self._banner.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._banner.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._banner.show_box(
            Paragraph(parse_prose(f"${lecture.cover_formula}$") if lecture.cover_formula else "", self._accent)
        )
        text_layout = QVBoxLayout()
        text_layout.setSpacing(px(3))
        text_layout.addWidget(Label(Paragraph(category, self._accent), size=12))
        text_layout.addWidget(Label(Paragraph(title), size=17))
        text_layout.addWidget(Label(Paragraph(summary, "quiet"), size=13))
        text_layout.addStretch()
        text_layout.addWidget(Label(Paragraph(length_text, "quiet"), size=12))
        self._banner.setFixedHeight(px(76))
        content_layout = QVBoxLayout(self)
        content_layout.setContentsMargins(px(16), px(4), px(16), px(12))
        content_layout.setSpacing(px(14))
        content_layout.addWidget(self._banner)
        content_layout.addLayout(text_layout, 1)

    def sizeHint(self) -> QSize:
        return QSize(px(200), px(220))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        bounds, radius, is_active = (
            QRectF(self.rect()).adjusted(1, 1, -1, -1),
            px(10),
            self.hasFocus() or self.underMouse(),
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.get_colour("card"))
            painter.drawRoundedRect(bounds, radius, radius)
            painter.setClipRect(0, 0, self.width(), self._banner.geometry().bottom() + px(4))
            painter.setBrush(theme.blend_with_card(self._accent, 0.13 if is_active else 0.07))
            painter.drawRoundedRect(bounds, radius, radius)
            painter.setClipping(False)
            painter.setPen(theme.create_pen(self._accent, 1.8) if is_active else theme.create_pen("rule"))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(bounds, radius, radius)
