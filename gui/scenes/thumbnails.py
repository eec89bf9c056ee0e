"""Scene thumbnails, rendered on demand, one at a time, while the application is idle."""

from collections import OrderedDict

from PySide6.QtCore import QObject, QSize, QTimer, Signal
from PySide6.QtGui import QImage

from engine.document.lecture import LocalizedText, Scene
from gui.core import theme
from gui.core.store import Store
from gui.rendering.offscreen import DESIGN_SIZE, OffscreenRenderer

_IDLE_DELAY_MS, _POLL_INTERVAL_MS = 250, 10
_MAX_CACHE_BYTES = 48 << 20
type _CacheKey = tuple[int, int, LocalizedText, LocalizedText, str, str]


class ThumbnailCache(QObject):
    thumbnail_ready = Signal()

    def __init__(self, store: Store, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._renderer: OffscreenRenderer | None = None
        self._is_scene_loaded = False
        self._request: tuple[_CacheKey, Scene] | None = None
        # Keyed by the stored stage's id, since hashing it would read all its cells. Holding the scene reserves the id.
        self._images: OrderedDict[_CacheKey, tuple[Scene, QImage]] = OrderedDict()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._advance_rendering)
        store.changed.connect(self._postpone_rendering)

    @property
    def is_busy(self) -> bool:
        return self._timer.isActive()

    def get_thumbnail(self, scene: Scene, width: int) -> QImage | None:
        """Return the cached image, or None. Only one request is queued, so call again on `thumbnail_ready`."""
        key = (id(scene.stage), width, scene.title, scene.caption, theme.current.theme, theme.current.language)
        if key in self._images:
            self._images.move_to_end(key)
            return self._images[key][1]
        self._request = self._request or (key, scene)
        if not self.is_busy:
            self._timer.start(_IDLE_DELAY_MS)
        return None

    def stop(self) -> None:
        """Cancel the request and dispose of the renderer, which is bound to the current appearance."""
        self._timer.stop()
        self._request, self._is_scene_loaded = None, False
        if self._renderer:
            self._renderer.dispose()
            self._renderer = None

    def _postpone_rendering(self) -> None:
        if self.is_busy:
            self._timer.start(_IDLE_DELAY_MS)

    def _advance_rendering(self) -> None:
        if not self._store.is_idle:
            self._timer.start(_IDLE_DELAY_MS)
            return
        if not self._request:
            return
        (key, scene), renderer = self._request, self._renderer or OffscreenRenderer()
        self._renderer = renderer
        if not self._is_scene_loaded:
            self._is_scene_loaded = True
            renderer.load_scene(scene, QSize(key[1], key[1] * DESIGN_SIZE[1] // DESIGN_SIZE[0]))
        elif renderer.update_views():
            self._request, self._is_scene_loaded = None, False
            self._images[key] = scene, renderer.render_image()
            while sum(image.sizeInBytes() for _, image in self._images.values()) > _MAX_CACHE_BYTES:
                self._images.popitem(last=False)
            self.thumbnail_ready.emit()
        self._timer.start(_POLL_INTERVAL_MS)
