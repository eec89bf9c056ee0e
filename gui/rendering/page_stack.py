"""Displays the stage: the current workspace, an enlarged card, or an exercise."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QRect, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea

from engine.document.lecture import SceneState
from gui.core.store import Store
from gui.core.theme import px
from gui.panels.base import Panel, View
from gui.workspaces.registry import load_workspace
lazy from gui.panels.exercise import ExerciseView

_EXERCISE_KEY = ("exercise", "")


class PageStack(View):
    """Positions the page manually, since a layout would request the size of the largest page, even a hidden one."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.setObjectName("page")
        self.setContentsMargins(px(10), px(10), px(10), px(10))
        self._current_page: View | None = None
        self._pages: dict[tuple[str, str], View] = {}

    def get_inputs(self) -> tuple[str, str]:
        return _get_page_key(self.store.stage)

    def draw(self) -> None:
        previous_page, self._current_page = self._current_page, self.get_page(self.store.stage)
        if previous_page and previous_page is not self._current_page:
            if previous_page.isAncestorOf(self.window().focusWidget()):
                self.window().setFocus()
            previous_page.hide()
        if not (self.store.stage.is_exercise_shown or isinstance(self._current_page, Panel)):
            # Qt shows the cards first, so they would be drawn at a geometry that the workspace then changes.
            self._current_page.redraw_if_changed()
        self._current_page.setGeometry(self._get_available_rect())
        self._current_page.show()
        self.updateGeometry()

    def minimumSizeHint(self) -> QSize:
        """Include the height of wrapped titles and buttons at the current width, so that cards do not overlap."""
        size = self._current_page.minimumSizeHint() if self._current_page else QSize(0, 0)
        if self._current_page and (layout := self._current_page.layout()):
            size.setHeight(max(size.height(), layout.minimumHeightForWidth(self._get_available_rect().width())))
        return size.grownBy(self.contentsMargins())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().event(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._current_page:
            self._current_page.setGeometry(self._get_available_rect())
            self.updateGeometry()

    def get_page(self, stage: SceneState) -> View:
        """Return the page for `stage`, building it on the first request, which may precede its display."""
        key = _get_page_key(stage)
        if key not in self._pages:
            # A card reads from the store whether it is enlarged when it is constructed.
            with self.store.override_state(enlarged_panel=stage.enlarged_panel):
                page = self._build_page(stage)
            if page.parent() is not self:
                page.setParent(self)
            self._pages[key] = page
        return self._pages[key]

    def _get_available_rect(self) -> QRect:
        """Return the page's rectangle. A scroll bar overlaps the margin, or it could appear and vanish in a loop."""
        rect, viewport = self.contentsRect(), self.parentWidget()
        if viewport and isinstance(area := viewport.parentWidget(), QScrollArea):
            rect.setSize(rect.size().expandedTo(area.size().shrunkBy(self.contentsMargins())))
        return rect

    def _build_page(self, stage: SceneState) -> View:
        if stage.is_exercise_shown:
            return ExerciseView(self.store)
        page_class = load_workspace(stage.workspace)
        if not stage.enlarged_panel:
            return page_class(self.store)
        load_panel = page_class.panels.get(stage.enlarged_panel)
        return load_panel()(self.store) if load_panel else self.get_page(replace(stage, enlarged_panel=""))


def _get_page_key(stage: SceneState) -> tuple[str, str]:
    return _EXERCISE_KEY if stage.is_exercise_shown else (stage.workspace, stage.enlarged_panel)
