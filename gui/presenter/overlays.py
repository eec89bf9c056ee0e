"""The overlays of presenter mode: a blank screen, a pointer highlight and the scene overview."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, Qt
from PySide6.QtGui import QCursor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.messages import Message
from gui.core import theme
from gui.core.app_context import AppContext
from gui.core.theme import px, tr
from gui.scenes.scene_list import SceneList
from gui.scenes.thumbnails import ThumbnailCache
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph


class _FullWindowOverlay(QWidget):
    """An overlay that tracks the size of `window`."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.resize(window.size())
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.resize(self.window().size())
        return False


class BlankOverlay(_FullWindowOverlay):
    def __init__(self, window: QWidget, on_dismiss: Callable[[], None]) -> None:
        super().__init__(window)
        self._on_dismiss = on_dismiss
        self.setAccessibleName(tr("presenter.blank"))
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.show()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._on_dismiss()


class OverviewOverlay(_FullWindowOverlay):
    def __init__(
        self,
        context: AppContext,
        thumbnails: ThumbnailCache,
        go_to: Callable[[int], None],
        on_dismiss: Callable[[], None],
    ) -> None:
        super().__init__(context.main_window)
        self._on_dismiss = on_dismiss
        self.setObjectName("overview")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.scene_list = SceneList(thumbnails, grid=True)
        self.scene_list.scene_activated.connect(go_to)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(px(22), px(14), px(10), px(10))
        layout.addWidget(Label(Paragraph(Message("presenter.overview-hint"), "quiet"), size=15))
        layout.addWidget(self.scene_list, 1)
        self.show()
        self.scene_list.show_scenes(context.store.lecture)
        self.scene_list.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._on_dismiss()


class PointerOverlay(QWidget):
    """A circle that follows the mouse pointer and is transparent to mouse events."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(px(64), px(64))
        self._centre_on(window.mapFromGlobal(QCursor.pos()))
        window.windowHandle().installEventFilter(self)
        self.show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            self._centre_on(event.position().toPoint())
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.create_pen("fault", 2.5))
            painter.setBrush(theme.get_colour("selection", 0.3))
            painter.drawEllipse(QRectF(self.rect()).adjusted(px(3), px(3), -px(3), -px(3)))

    def _centre_on(self, point: QPoint) -> None:
        self.move(point - self.rect().center())
