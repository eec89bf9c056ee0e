"""The main window. It owns the store and the menus, and rebuilds its views when the appearance changes."""

import math
from dataclasses import replace
from typing import Unpack

from PySide6.QtCore import QCoreApplication, QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QIcon, QKeyEvent, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QMainWindow, QSizePolicy, QVBoxLayout, QWidget

from engine.document.lecture import Lecture
from engine.messages import Message
from engine.paths import RESOURCE_DIRECTORY
from gui.app.header_bar import HeaderBar
from gui.app.menus import build_menu_bar
from gui.app.preloader import PagePreloader
from gui.core import theme
from gui.core.jobs import show_busy_cursor
from gui.core.preferences import PreferenceChanges, Preferences, save_preferences
from gui.core.store import Store
from gui.core.theme import Appearance
from gui.files.controller import FileController
from gui.panels.base import View
from gui.panels.caption import SceneCaption
from gui.presenter.controller import PresenterController
from gui.rendering.offscreen import DESIGN_SIZE, PRESENTING_ZOOM
from gui.rendering.page_stack import PageStack
from gui.scenes.strip import SceneStrip
from gui.scenes.thumbnails import ThumbnailCache
from gui.widgets.chrome import hide_chrome, mark_as_chrome
from gui.widgets.controls import create_scroll_area
from gui.widgets.notification import Notification
from gui.widgets.typesetting.layout import flush_layout_requests

_RESIZE_DEBOUNCE_MS = 120
_COMPACT_HEIGHT_THRESHOLD = 640


class MainWindow(QMainWindow):
    """Implements `AppContext`."""

    views_rebuilt = Signal()
    pages: PageStack

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self.preferences = preferences
        self.store = Store(Lecture(), self)
        # Connected before any view, so that no view is drawn just before its deletion.
        self.store.changed.connect(self._rebuild_if_requested)
        self.store.notice_posted.connect(self._show_notice)
        self.store.input_commit_requested.connect(self._commit_input)
        self.files = FileController(self, self.store)
        self.thumbnails = ThumbnailCache(self.store, self)
        self.presenter = PresenterController(self, self.thumbnails)
        PagePreloader(self, lambda stage: self.pages.get_page(stage))
        self._appearance: Appearance | None = None
        self._resize_timer = QTimer(self, singleShot=True)
        self._resize_timer.timeout.connect(self._rebuild_if_stale)
        self.setWindowIcon(QIcon(str(RESOURCE_DIRECTORY / "icons" / "nablab.svg")))
        self.resize(*DESIGN_SIZE)

    @property
    def main_window(self) -> QMainWindow:
        return self

    def open_lecture_copy(self, lecture: Lecture) -> None:
        self.files.open_copy(lecture)

    def update_preferences(self, **changes: Unpack[PreferenceChanges]) -> None:
        self.preferences = replace(self.preferences, **changes)
        save_preferences(self.preferences)
        self.request_rebuild()

    def request_rebuild(self) -> None:
        """Rebuild the views in the next frame. It is deferred because it deletes the calling button or menu."""
        self._appearance = None
        self.store.request_frame()

    def event(self, event: QEvent) -> bool:
        """Complete pending layouts before every paint except that of an expose event."""
        if event.type() == QEvent.Type.UpdateRequest:
            flush_layout_requests()
        return super().event(event)

    def showEvent(self, event: QShowEvent) -> None:
        self._rebuild_if_stale()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.store.jobs.is_paused = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._appearance:
            self._resize_timer.start(_RESIZE_DEBOUNCE_MS)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.presenter.is_active:
            self.presenter.handle_escape()
        elif event.key() == Qt.Key.Key_Escape:
            self.store.update_view_state(enlarged_panel="")

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.files.request_close())
        if event.isAccepted():
            self.presenter.close_console()
            self.thumbnails.stop()
            self._resize_timer.stop()
            self.store.jobs.cancel_all()

    def _commit_input(self) -> None:
        """Cell and field editors apply their text on losing the focus. It then returns to the editor or its grid."""
        editor = self.focusWidget()
        if not (isinstance(editor, QLineEdit) and editor.hasFocus()):
            return
        editor.clearFocus()
        widget: QWidget | None = editor
        while widget and not (widget.isVisible() and widget.focusPolicy() != Qt.FocusPolicy.NoFocus):
            widget = widget.parentWidget()
        (widget or self).setFocus()

    def _rebuild_if_requested(self) -> None:
        if not self._appearance and self.isVisible():
            self._rebuild_if_stale()

    def _rebuild_if_stale(self) -> None:
        appearance = Appearance(
            self.preferences.theme, self._compute_base_scale() * self.preferences.zoom, self.preferences.language
        )
        if appearance == self._appearance:
            return
        self._appearance = appearance
        with show_busy_cursor():
            self._build_views(appearance)

    def _build_views(self, appearance: Appearance) -> None:
        self._commit_input()
        self._delete_views()
        theme.apply_appearance(appearance)
        if self.styleSheet() != (style := theme.build_style_sheet()):
            self.setStyleSheet(style)
        self.store.set_compact(self.preferences.zoom > 1 and self.height() < theme.px(_COMPACT_HEIGHT_THRESHOLD))
        self.setMenuBar(build_menu_bar(self, self.files, self.presenter))
        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self.pages = PageStack(self.store)
        caption, strip = SceneCaption(self.store), SceneStrip(self.store, self.thumbnails)
        page_area = create_scroll_area(self.pages)
        page_area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        page_area.setMinimumHeight(theme.px(200))
        for widget in (mark_as_chrome(HeaderBar(self.store)), caption, page_area, strip):
            layout.addWidget(widget, int(widget is page_area))
        if not self.store.is_chrome_visible:
            hide_chrome(content)
        caption.refresh()
        strip.refresh()
        self.setCentralWidget(central_widget := create_scroll_area(content))
        self.menuBar().setVisible(self.store.is_chrome_visible)
        # The shortcuts of a hidden menu bar work only if its actions are also added to the window.
        self.addActions(self.menuBar().actions())
        central_widget.show()
        flush_layout_requests()
        self.setFocus()
        self.store.request_frame()
        self.views_rebuilt.emit()

    def _delete_views(self) -> None:
        """Delete the old views, so that they are not restyled and `findChild` does not return their actions."""
        self.thumbnails.stop()
        for action in self.actions():
            self.removeAction(action)
        for widget in (self.centralWidget(), self.menuWidget()):
            if widget:
                for view in widget.findChildren(View):
                    view.dispose()
                widget.deleteLater()
                QCoreApplication.sendPostedEvents(widget, QEvent.Type.DeferredDelete)

    def _compute_base_scale(self) -> float:
        """Return the scale for the window size: 75% of its growth over `DESIGN_SIZE`, in steps of 1/8.

        Without chrome the scale is proportional to the size, so that every projector shows the same layout.
        """
        size = self.screen().size() if self.isFullScreen() else self.size()
        growth = min(size.width() / DESIGN_SIZE[0], size.height() / DESIGN_SIZE[1]) - 1
        if not self.store.is_chrome_visible:
            return max(1, (1 + growth) * PRESENTING_ZOOM)
        return 1 + max(0, math.floor(8 * 0.75 * growth + 0.4)) / 8

    def _show_notice(self, message: Message) -> None:
        for widget in self.findChildren(Notification):
            widget.close()
        Notification(message, self)
