"""Imports and builds the likely next pages in short steps while the application is idle."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer

from engine.document.edits.scenes import get_next_scene_index
from engine.document.lecture import SceneState
from gui.core.app_context import AppContext
from gui.workspaces.registry import WORKSPACES, load_workspace

_IDLE_DELAY_MS, _STEP_INTERVAL_MS = 400, 20


class PagePreloader(QObject):
    def __init__(self, context: AppContext, build_page: Callable[[SceneState], object]) -> None:
        super().__init__(context.main_window)
        self._window, self._store, self._build_page = context.main_window, context.store, build_page
        self._steps: Iterator[object] = iter(())
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._run_next_step)
        self._store.changed.connect(self._restart)

    def _restart(self) -> None:
        """Restart from the first step. Completed steps are cached, so repeating them is cheap."""
        self._steps = self._generate_steps()
        self._timer.start(_IDLE_DELAY_MS)

    def _run_next_step(self) -> None:
        if not self._store.is_idle:
            self._timer.start(_IDLE_DELAY_MS)
        elif self._window.isVisible() and next(self._steps, None) is not None:
            self._timer.start(_STEP_INTERVAL_MS)

    def _generate_steps(self) -> Iterator[object]:
        store = self._store
        if (index := get_next_scene_index(store.lecture)) is not None:
            stage = store.lecture.scenes[index].stage
            yield load_workspace(stage.workspace)
            yield self._build_page(stage)
        for workspace in WORKSPACES if store.is_chrome_visible else ():
            yield (page_class := load_workspace(workspace))
            yield from page_class.preload()
            yield self._build_page(replace(store.stage, workspace=workspace, enlarged_panel="", exercise=None))
