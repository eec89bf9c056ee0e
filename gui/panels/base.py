"""The base classes of views, panels and workspace pages."""

import sys
from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.document.regression import Regression
from engine.messages import Message
from gui.core.async_query import AsyncQuery
from gui.core.store import Store
from gui.core.theme import localize, px
from gui.widgets.controls import EnlargeButton
from gui.widgets.formula_view import FormulaView
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph

_NEVER_DRAWN = object()


class View(QWidget):
    """Calls `draw` when it is visible and the result of `get_inputs` has changed."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self._drawn_inputs: object = _NEVER_DRAWN
        self._stage_origin = store.stage_origin
        self.has_stale_content = False  # True from a stage origin change until `redraw_if_changed` returns.
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        store.changed.connect(self.refresh)

    @property
    def regression(self) -> Regression:
        return self.store.stage.regression

    def get_inputs(self) -> object:
        """Return the minimal part of the store's state that the view depends on."""
        return None

    def draw(self) -> None:
        """Update the widgets from the store. This must not edit the store."""

    def discard_last_good_state(self) -> None:
        """Drop the state kept for invalid or pending input, since it belongs to another lecture or scene.

        A subclass that keeps such state outside a `FormulaView` extends this, and calls `invalidate` to redraw.
        """
        for formula_view in self.findChildren(FormulaView):
            if _find_view(formula_view) is self:
                formula_view.expire_content()

    def invalidate(self) -> None:
        """Make the next `redraw_if_changed` draw even if the inputs are unchanged."""
        self._drawn_inputs = _NEVER_DRAWN

    def refresh(self) -> None:
        self._track_stage_origin()
        if self.isVisible():
            self.redraw_if_changed()

    def redraw_if_changed(self) -> None:
        self._track_stage_origin()
        if self.has_stale_content:
            self.discard_last_good_state()
        try:
            if (inputs := self.get_inputs()) != self._drawn_inputs:
                self._drawn_inputs = inputs
                self.draw()
        finally:
            self.has_stale_content = False

    def showEvent(self, event: QShowEvent) -> None:
        try:
            self.refresh()
        except Exception as error:  # PySide crashes if, say, ZeroDivisionError propagates to a Python `show` call.
            sys.excepthook(type(error), error, error.__traceback__)

    def dispose(self) -> None:
        """Disconnect from the store and cancel the queries. Call this before deleting the view."""
        self.store.changed.disconnect(self.refresh)
        for query in self.findChildren(AsyncQuery, options=Qt.FindChildOption.FindDirectChildrenOnly):
            query.cancel()

    def trigger_action(self, action_name: str) -> None:
        """Trigger the window's `QAction` whose object name is `action_name`."""
        if action := self.window().findChild(QAction, action_name):
            action.trigger()

    def _track_stage_origin(self) -> None:
        if (origin := self.store.stage_origin) != self._stage_origin:
            self._stage_origin, self.has_stale_content = origin, True


def _find_view(widget: QWidget) -> View | None:
    """Find the nearest ancestor of `widget` that is a view."""
    parent = widget.parentWidget()
    return parent if parent is None or isinstance(parent, View) else _find_view(parent)


class Panel(View):
    """A titled view that can fill the window. A subclass sets `name`, takes only the store, and fills `body`.

    `toolbar` is the layout for small controls beside the title.
    """

    name: ClassVar[str]

    def __init__(self, store: Store, title: Message) -> None:
        super().__init__(store)
        self.setObjectName("card")
        self.title = Label()
        self.set_title(title)
        self.toolbar = QHBoxLayout()
        self.toolbar.setSpacing(px(4))
        self.enlarge_button = EnlargeButton(enlarged=store.stage.enlarged_panel == self.name)
        self.enlarge_button.clicked.connect(self.toggle_enlarged)

        header = QHBoxLayout()
        header.addWidget(self.title, 1)
        header.addLayout(self.toolbar)
        header.addWidget(self.enlarge_button, 0, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(px(14), px(8), px(10), px(8))
        self.body.setSpacing(px(4))
        self.body.addLayout(header)

    def set_title(self, title: Message) -> None:
        self.title.show_box(Paragraph(title, "quiet"))
        self.setAccessibleName(localize(title))

    def toggle_enlarged(self) -> None:
        self.store.update_view_state(enlarged_panel="" if self.store.stage.enlarged_panel == self.name else self.name)


# Maps a panel's id to a loader of its class. Calling the loader resolves the class's lazy import.
type PanelRegistry = Mapping[str, Callable[[], Callable[[Store], Panel]]]


class WorkspacePage(View):
    """Arranges the views of one workspace. `panels` lists those that can fill the window."""

    panels: ClassVar[PanelRegistry] = {}

    @classmethod
    def preload(cls) -> Iterator[object]:
        """Load what the first visit needs, yielding a value other than None after each short step."""
        return iter(())
