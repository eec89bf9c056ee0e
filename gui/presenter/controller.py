"""Presenter mode: the main window and its store, full screen and without chrome."""

import time
from functools import cached_property

from PySide6.QtCore import QByteArray, QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QWidget

from engine.messages import Message
from gui.core.app_context import AppContext
from gui.core.preferences import open_settings
from gui.scenes.thumbnails import ThumbnailCache
from gui.widgets.notification import Notification
lazy from gui.presenter.console import PresenterConsole
lazy from gui.presenter.key_handler import PresenterKeyHandler
lazy from gui.presenter.overlays import BlankOverlay, OverviewOverlay, PointerOverlay

_HINT_DELAY_MS = 300
_HAS_PRESENTED_KEY = "has-presented"


class PresenterController(QObject):
    def __init__(self, context: AppContext, thumbnails: ThumbnailCache) -> None:
        super().__init__(context.main_window)
        self._context, self._thumbnails = context, thumbnails
        self.window, self.store = context.main_window, context.store
        self.is_active = False
        self.console: PresenterConsole | None = None
        self._overlays: dict[str, QWidget] = {}
        self._saved_geometry = QByteArray()
        self._are_screens_swapped = False
        self._start_time = 0.0
        self._arrange_timer = QTimer(self, singleShot=True, interval=0)
        self._arrange_timer.timeout.connect(self._arrange_screens)
        context.views_rebuilt.connect(self._handle_rebuild)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.screenAdded.connect(self._schedule_arrangement)
        application.screenRemoved.connect(self._schedule_arrangement)

    @cached_property
    def key_handler(self) -> PresenterKeyHandler:
        return PresenterKeyHandler(self._context, self.step, self.go_to_scene)

    def start(self, from_first: bool = False) -> None:
        """Start at the current scene, as stored. A lecture that was just opened starts at its first scene."""
        store = self.store
        from_first = from_first or store.is_newly_opened or store.lecture.current is None
        if not self.is_active:
            store.start_presenting()
        if store.lecture.scenes and from_first:
            self.go_to_scene(0)
        elif store.stage.workspace == "lessons" and store.lecture.scene:
            store.update_view_state(workspace=store.lecture.scene.stage.workspace)
        if self.is_active:
            return
        self.is_active, self._saved_geometry = True, self.window.saveGeometry()
        self._start_time = time.monotonic()
        self._set_chrome_visible(False)
        self._arrange_screens()
        self.key_handler.attach_to(self.window)
        if not open_settings().contains(_HAS_PRESENTED_KEY):
            open_settings().setValue(_HAS_PRESENTED_KEY, True)
            QTimer.singleShot(_HINT_DELAY_MS, self, lambda: store.notify(Message("presenter.hint")))

    def stop(self) -> None:
        if self.is_active:
            self.is_active = False
            self.key_handler.detach_from(self.window)
            self.close_console()
            for kind in list(self._overlays):
                self._close_overlay(kind)
            self.window.showNormal()
            self.window.restoreGeometry(self._saved_geometry)
            self._set_chrome_visible(True)
            self.store.stop_presenting()

    def handle_escape(self) -> None:
        """Close the blank screen or the overview, or else restore an enlarged panel, or else stop presenting."""
        scene = self.store.lecture.scene
        if self._close_overlay("blank") or self._close_overlay("overview"):
            return
        if self.store.stage.enlarged_panel and not (
            scene and scene.stage.enlarged_panel == self.store.stage.enlarged_panel
        ):
            self.store.update_view_state(enlarged_panel="")
        else:
            self.stop()

    def step(self, forward: bool) -> None:
        """Step forward or back. If the screen is blank, only close that overlay."""
        if not self._close_overlay("blank"):
            self._prepare_navigation()
            self.store.step_presentation(forward)

    def go_to_scene(self, index: int) -> None:
        if 0 <= index < len(self.store.lecture.scenes):
            self._close_overlay("blank")
            self._prepare_navigation()
            self.store.go_to_scene(index)

    def reset_scene(self) -> None:
        if self.store.lecture.current is not None:
            self._close_overlay("blank")
            self._prepare_navigation()
            self.store.reset_scene(self.store.lecture.current)

    def toggle_controls(self) -> None:
        self._set_chrome_visible(not self.store.is_chrome_visible)

    def toggle_blank(self) -> None:
        if not self._close_overlay("blank"):
            self._prepare_navigation()
            self._overlays["blank"] = BlankOverlay(self.window, self.toggle_blank)

    def toggle_pointer(self) -> None:
        if not self._close_overlay("pointer"):
            self._overlays["pointer"] = PointerOverlay(self.window)

    def toggle_overview(self) -> None:
        if not self._close_overlay("overview"):
            self._overlays["overview"] = OverviewOverlay(
                self._context, self._thumbnails, self.go_to_scene, self.toggle_overview
            )

    def toggle_console(self) -> None:
        """With one screen, the console opens as a normal window for rehearsal."""
        if self.console and self.console.isVisible():
            self.close_console()
        else:
            self._open_console()

    def swap_screens(self) -> None:
        self._are_screens_swapped = not self._are_screens_swapped
        self._arrange_timer.start()

    def close_console(self) -> None:
        if self.console:
            self.console.dispose()
            self.console.hide()
            self.console.deleteLater()
            self.console = None

    def _prepare_navigation(self) -> None:
        """Close the overview and notifications, and commit any open editor before the scene changes."""
        self._close_overlay("overview")
        for notice in self.window.findChildren(Notification):
            notice.close()
        if (focus := self.window.focusWidget()) and self._context.pages.isAncestorOf(focus):
            self.window.setFocus()
            self.store.request_frame()  # Lets an exercise regain the focus even if the scene does not change.

    def _close_overlay(self, kind: str) -> bool:
        if overlay := self._overlays.pop(kind, None):
            if overlay.isAncestorOf(self.window.focusWidget()):
                self.window.setFocus()
            overlay.hide()
            overlay.deleteLater()
        return overlay is not None

    def _set_chrome_visible(self, is_visible: bool) -> None:
        self.window.setFocus()
        self.store.is_chrome_visible = is_visible
        self._context.request_rebuild()

    def _select_screens(self) -> tuple[QScreen, QScreen | None]:
        """Return the audience's screen and the lecturer's, which is the primary one unless swapped."""
        primary = QGuiApplication.primaryScreen()
        others = [
            screen for screen in QGuiApplication.screens() if not screen.geometry().intersects(primary.geometry())
        ]
        if not others:
            return primary, None
        return (primary, others[-1]) if self._are_screens_swapped else (others[-1], primary)

    def _schedule_arrangement(self) -> None:
        self._arrange_timer.start()

    def _arrange_screens(self) -> None:
        if self.is_active:
            audience, lecturer = self._select_screens()
            self.close_console()
            _show_full_screen(audience, self.window)
            if lecturer:
                self._open_console()
            self.window.activateWindow()

    def _open_console(self) -> None:
        self.close_console()
        self.console = PresenterConsole(self._context, self._thumbnails, self.go_to_scene, self._start_time)
        if lecturer := self._select_screens()[1]:
            _show_full_screen(lecturer, self.console)
        else:
            self.console.show()
        self.key_handler.attach_to(self.console)

    def _handle_rebuild(self) -> None:
        self._close_overlay("overview")
        for overlay in self._overlays.values():
            overlay.raise_()
        if self.console and self.console.isVisible():
            self._open_console()


def _show_full_screen(screen: QScreen, window: QWidget) -> None:
    if window.screen() is not screen or not window.isVisible():
        window.setWindowState(Qt.WindowState.WindowNoState)
        window.setScreen(screen)
        window.setGeometry(screen.geometry())
    window.showFullScreen()
