"""The presenter console: notes, the next scene and a clock. It holds no state, so closing it loses nothing."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, QSize, Qt, QTime, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.analysis.prose import parse_prose
from engine.document.edits.reveals import reveal_next
from engine.document.edits.scenes import get_next_scene_index
from engine.document.lecture import Scene
from engine.messages import Message
from gui.core import theme
from gui.core.app_context import AppContext
from gui.core.theme import px, tr
from gui.panels.base import View
from gui.rendering.offscreen import DESIGN_SIZE
from gui.scenes.scene_list import SceneList, get_scene_name
from gui.scenes.thumbnails import ThumbnailCache
from gui.widgets.controls import create_button, create_plain_label, create_scroll_area
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import LEFT, Paragraph, Row, Scaled

_PREVIEW_WIDTH = 720
_BUTTON_ACTIONS = ("step-back", "step-forward", "blank", "reset-scene", "swap-screens", "stop")


class PresenterConsole(View):
    def __init__(
        self, context: AppContext, thumbnails: ThumbnailCache, go_to: Callable[[int], None], start_time: float
    ) -> None:
        super().__init__(context.store)
        self.setStyleSheet(theme.build_style_sheet())
        self._window, self._start_time = context.main_window, start_time
        self.setObjectName("page")
        self.setWindowTitle(tr("presenter.console"))
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.addActions(self._window.actions())
        self.resize(px(860), px(480))
        self.title, self.clock, self.next_title = Label(size=19), Label(size=24, wraps=False), Label()
        self.notes = FormulaView(max_font_size=20, min_font_size=13, align=(LEFT, 0))
        self.notes.setAccessibleName(tr("scenes.notes"))
        self.next_preview = _ScenePreview(thumbnails)
        self.scene_list = SceneList(thumbnails)
        self.scene_list.setFixedHeight(self.scene_list.cell_size.height() + px(8))
        self.scene_list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.scene_list.scene_activated.connect(go_to)

        top, middle, buttons = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        top.addWidget(self.title, 1)
        top.addWidget(self.clock)
        middle.addWidget(_create_panel("scenes.notes", self.notes), 6)
        middle.addWidget(_create_panel("presenter.next", self.next_preview, self.next_title), 5)
        for action in _BUTTON_ACTIONS:
            role = "primary" if action == "step-forward" else ""
            buttons.addWidget(
                create_button(tr(f"presenter.{action}-button"), partial(self.trigger_action, action), role=role)
            )
        buttons.insertStretch(len(_BUTTON_ACTIONS) - 2)
        content, outer_layout = QWidget(), QVBoxLayout(self)
        layout = QVBoxLayout(content)
        layout.setContentsMargins(px(14), px(10), px(14), px(10))
        layout.setSpacing(px(8))
        layout.addLayout(top)
        layout.addLayout(middle, 1)
        layout.addWidget(self.scene_list)
        layout.addLayout(buttons)
        outer_layout.setContentsMargins(0, 0, 0, 0)
        outer_layout.addWidget(create_scroll_area(content))
        clock_timer = QTimer(self, interval=500)
        clock_timer.timeout.connect(self._update_clock)
        clock_timer.start()
        self._update_clock()
        self.setFocus()

    def get_inputs(self) -> object:
        lecture = self.store.lecture
        return id(lecture.scenes), lecture.current, reveal_next(lecture.stage, lecture.scene) is None

    def draw(self) -> None:
        lecture, index = self.store.lecture, get_next_scene_index(self.store.lecture)
        scene, next_scene = lecture.scene, None if index is None else lecture.scenes[index]
        position = f"{(lecture.current or 0) + 1} / {len(lecture.scenes)}"
        self.title.show_box(
            Paragraph(Message("presenter.now", place=position, title=get_scene_name(scene)) if scene else "")
        )
        texts = (scene.notes, scene.explanation) if scene else ()
        notes = "\n".join(filter(None, (text.get_text(theme.current.language) for text in texts)))
        self.notes.show_box(
            Paragraph(parse_prose(notes)) if notes else Paragraph(Message("presenter.no-notes"), "quiet")
        )
        name = get_scene_name(next_scene) if next_scene else Message("presenter.the-end")
        has_pending_reveal = reveal_next(lecture.stage, scene) is not None
        self.next_title.show_box(
            Paragraph(Message("presenter.reveal-first", title=name), "fit") if has_pending_reveal else Paragraph(name)
        )
        self.next_preview.scene = next_scene
        self.next_preview.update()
        self.scene_list.show_scenes(lecture)

    def trigger_action(self, action: str) -> None:
        if window_action := self._window.findChild(QAction, action):
            window_action.trigger()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._window.keyPressEvent(event)

    def _update_clock(self) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._start_time), 60)
        elapsed = Paragraph(Message("presenter.elapsed", time=f"{minutes}:{seconds:02}"), "quiet")
        self.clock.show_box(Row([Scaled(elapsed, 0.65), Paragraph(QTime.currentTime().toString("HH:mm"))], gap=0.8))


class _ScenePreview(QWidget):
    def __init__(self, thumbnails: ThumbnailCache) -> None:
        super().__init__()
        self._thumbnails = thumbnails
        self.scene: Scene | None = None
        thumbnails.thumbnail_ready.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.scene and (image := self._thumbnails.get_thumbnail(self.scene, _PREVIEW_WIDTH)):
            size = QSize(*DESIGN_SIZE).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(QRect(self.rect().topLeft(), size), image)


def _create_panel(heading: str, body: QWidget, note: QWidget | None = None) -> QWidget:
    panel = QWidget()
    panel.setObjectName("card")
    layout = QVBoxLayout(panel)
    layout.setContentsMargins(px(14), px(10), px(14), px(10))
    layout.addWidget(create_plain_label(tr(heading), "heading"))
    if note:
        layout.addWidget(note)
    layout.addWidget(body, 1)
    return panel
