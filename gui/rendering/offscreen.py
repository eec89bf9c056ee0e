"""Renders the audience's view of a scene offscreen, for thumbnails, the presenter console and export."""

from PySide6.QtCore import QEventLoop, QSize, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.document.lecture import Lecture, Scene
from gui.core import theme
from gui.core.store import Store
from gui.panels.base import View
from gui.panels.caption import SceneCaption
from gui.rendering.page_stack import PageStack
from gui.widgets.chrome import hide_chrome
from gui.widgets.controls import EnlargeButton
from gui.widgets.typesetting.layout import flush_layout_requests

DESIGN_SIZE = (1280, 720)
PRESENTING_ZOOM = 1.2  # The space freed by hiding the chrome is used for larger text.
_POLL_INTERVAL_MS = 5


class OffscreenRenderer(QWidget):
    """The caption and the stage without chrome, in the current appearance. It has its own store and stays offscreen.

    Reusing one renderer for many scenes is much faster than creating one for each.
    """

    def __init__(self, style: str = "") -> None:
        """`style` is appended to the style sheet, since Qt ignores later changes until the first show."""
        super().__init__()
        self.store = Store(Lecture(), self)
        self.store.is_chrome_visible = False
        self.caption, self.pages = SceneCaption(self.store), PageStack(self.store)
        self.target_size = QSize(*DESIGN_SIZE)
        self.setStyleSheet(theme.build_style_sheet() + style)
        self.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.caption)
        layout.addWidget(self.pages, 1)
        hide_chrome(self)

    def load_scene(self, scene: Scene, size: QSize) -> None:
        """Lay out `scene` for the aspect ratio of `size`. Background results arrive later; see `update_views`."""
        self.target_size = size
        self.store.load_lecture(Lecture(stage=scene.stage, scenes=(scene,), current=0))
        for button in self.pages.get_page(scene.stage).findChildren(EnlargeButton):
            button.hide()
        self.update_size()
        self.show()

    def update_views(self) -> bool:
        """Update the views, and return whether all their background results have arrived."""
        self.store.changed.emit()
        flush_layout_requests()
        self.update_size()
        return not self.store.jobs.is_busy

    def wait_until_idle(self) -> None:
        """Process events, except user input, until `update_views` returns True."""
        loop = QEventLoop()
        while True:
            QTimer.singleShot(_POLL_INTERVAL_MS, loop.quit)
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            if self.update_views():
                return

    def render_image(self) -> QImage:
        """Return the current contents, scaled to `target_size`."""
        pixel_ratio = max(1.0, self.target_size.width() / self.width())
        image = QImage(self.size() * pixel_ratio, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(pixel_ratio)
        image.fill(theme.get_colour("page"))
        self.render(image)
        image.setDevicePixelRatio(1)
        return image.scaled(self.target_size, mode=Qt.TransformationMode.SmoothTransformation)

    def dispose(self) -> None:
        for view in self.findChildren(View):
            view.dispose()
        self.store.jobs.cancel_all()
        self.hide()
        self.deleteLater()

    def update_size(self) -> None:
        """Resize at the aspect ratio of `target_size`, growing so that a dense scene is scaled down, not clipped."""
        base_size = QSize(*DESIGN_SIZE) * (theme.current.scale / PRESENTING_ZOOM)
        minimum_size = base_size.expandedTo(self.minimumSizeHint())
        self.resize(self.target_size.scaled(minimum_size, Qt.AspectRatioMode.KeepAspectRatioByExpanding))
