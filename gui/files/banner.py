"""A non-modal message with buttons, and a background task that shows its progress in one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QWidget

from engine.errors import NablabError
from engine.messages import Message
from gui.core import theme
from gui.core.jobs import Progress, Work
from gui.core.store import Store
from gui.core.theme import px, tr
from gui.files.dialogs import ButtonCallbacks
from gui.widgets.controls import create_button
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph
from gui.widgets.typesetting.layout import fill_rounded_rect

_BANNER_DELAY_MS = 200


class Banner(QWidget):
    """Floats over the window until one of its buttons is pressed."""

    def __init__(self, parent: QWidget, store: Store, message: Message, answers: ButtonCallbacks) -> None:
        super().__init__(parent)
        self.message, self._answers = message, answers
        self._window, self._fraction = parent, 0.0
        self._appearance: theme.Appearance | None = None
        self._layout = QHBoxLayout(self)
        self.setObjectName("notice")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        parent.installEventFilter(self)
        store.changed.connect(self._rebuild_if_stale)
        self._rebuild_if_stale()
        self.show()

    def show_progress(self, fraction: float) -> None:
        self._fraction = fraction
        self.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._update_geometry()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            progress_rect = QRectF(px(16), self.height() - px(9), (self.width() - px(32)) * self._fraction, px(3))
            fill_rounded_rect(painter, progress_rect, "fit", 1 if self._fraction else 0)

    def _rebuild_if_stale(self) -> None:
        if theme.current is self._appearance:
            return
        self._appearance = theme.current
        while (item := self._layout.takeAt(0)) and (widget := item.widget()):
            widget.hide()
            widget.deleteLater()
        self._layout.setContentsMargins(px(16), px(12), px(14), px(12))
        self._layout.setSpacing(px(8))
        self._layout.addWidget(Label(Paragraph(self.message), size=15), 1)
        for number, (name, callback) in enumerate(self._answers.items(), 1):
            role = "primary" if number == len(self._answers) > 1 else ""
            self._layout.addWidget(
                create_button(tr(f"files.{name}"), partial(self._close_and_call, callback), role=role)
            )
        for child in self.findChildren(QWidget)[-self._layout.count() :]:
            child.show()
        self._update_geometry()

    def _update_geometry(self) -> None:
        """Position the banner below the header and any earlier banners."""
        width = min(max(px(360), self._layout.sizeHint().width() + px(16)), round(self._window.width() * 0.8))
        banners = self._window.findChildren(Banner, options=Qt.FindChildOption.FindDirectChildrenOnly)
        top = max(
            (other.geometry().bottom() for other in banners if other.isVisible() and other is not self), default=0
        )
        if self.isVisible() and top > self.y():
            top = 0
        self.setGeometry(
            (self._window.width() - width) // 2, max(top + px(8), px(76)), width, self._layout.heightForWidth(width)
        )
        self.raise_()

    def _close_and_call(self, callback: Callable[[], object] | None) -> None:
        self.close()
        if callback:
            callback()


class BackgroundTask(QObject):
    """Runs one job at a time. After `_BANNER_DELAY_MS`, a banner shows its progress and a Cancel button.

    `on_success` may be set while the job runs. It is called once, after `on_result`, unless the job fails or is
    cancelled.
    """

    def __init__(self, window: QWidget, store: Store) -> None:
        super().__init__(window)
        self.is_running = False
        self.on_success: Callable[[], object] | None = None
        self._window, self._store = window, store
        self._banner: Banner | None = None
        self._message = Message("files.working")
        self._banner_timer = QTimer(self, singleShot=True, interval=_BANNER_DELAY_MS)
        self._banner_timer.timeout.connect(self._show_banner)

    def run[Result](
        self,
        message: Message,
        work: Work[Result],
        on_result: Callable[[Result], object],
        on_error: Callable[[NablabError], object],
    ) -> None:
        def handle_outcome(outcome: Result | Exception) -> None:
            on_success = self.on_success
            self.cancel()
            if isinstance(outcome, NablabError):
                on_error(outcome)
            elif isinstance(outcome, Exception):
                raise outcome
            else:
                on_result(outcome)
                if on_success:
                    on_success()

        self.cancel()
        self.is_running, self._message = True, message
        self._store.jobs.submit(
            id(self), lambda report: capture_outcome(work, report), handle_outcome, on_progress=self._show_progress
        )
        self._banner_timer.start()

    def cancel(self) -> None:
        self.is_running, self.on_success = False, None
        self._store.jobs.cancel(id(self))
        self._banner_timer.stop()
        if self._banner:
            self._banner.close()
            self._banner = None

    def _show_banner(self) -> None:
        self._banner = Banner(self._window, self._store, self._message, {"cancel": self.cancel})
        QShortcut(Qt.Key.Key_Escape, self._banner, self.cancel)

    def _show_progress(self, fraction: float) -> None:
        if self._banner:
            self._banner.show_progress(fraction)


def capture_outcome[Result](work: Work[Result], progress: Progress) -> Result | Exception:
    """Return the result of `work`, or the exception that it raised, so that the caller can always clean up."""
    try:
        return work(progress)
    except Exception as error:
        return error
