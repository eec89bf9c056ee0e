"""The base class of sample plots: hovering, selection, deletion, panning and zooming."""

from collections.abc import Callable

import numpy as np

from engine.analysis.regression_results import get_current_theta, get_fit
from engine.document.edits.regression import delete_rows, set_ranges
from engine.document.regression import AxisRanges
from engine.messages import Message
from gui.core.store import Store
from gui.core.theme import tr
from gui.panels.base import Panel
from gui.panels.samples import get_highlighted_rows, get_sample_row
from gui.plotting.scatter import ScatterPlot
from gui.widgets.controls import create_button
from gui.widgets.label import Label
from gui.widgets.typesetting.boxes import Paragraph


class SamplesPanel(Panel):
    def __init__(self, store: Store, title: Message, *, draggable: bool = False) -> None:
        super().__init__(store, title)
        self.plot = ScatterPlot(draggable=draggable)
        self.plot.setAccessibleName(self.accessibleName())
        self.plot.setAccessibleDescription(tr("regression.plot-keys"))
        self.caption = Label(size=11.5)
        self.caption.setToolTip(tr("regression.plot-keys"))
        self.reset_button = create_button(tr("regression.reset-view"), lambda: self._save_ranges(None), role="quiet")
        self.toolbar.addWidget(self.reset_button)
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.caption)
        self.plot.hovered.connect(store.set_hover)
        self.plot.selected.connect(store.set_selection)
        self.plot.stepped.connect(self.step_selection)
        self.plot.nudged.connect(self.nudge_selection)
        self.plot.removed.connect(self._remove_sample)
        self.plot.navigated.connect(self._save_ranges)
        self.plot.resized.connect(self.refresh)

    def get_inputs(self) -> object:
        regression, store = self.regression, self.store
        overlay_state = (
            regression.shown,
            get_current_theta(regression),
            get_highlighted_rows(store),
            store.hover,
            store.selection,
        )
        return (
            get_fit(regression),
            overlay_state,
            regression.get_ranges(self.name),
            self.plot.size(),
            self.plot.is_dragging,
        )

    def update_ranges(self, get_default_ranges: Callable[[], AxisRanges]) -> None:
        """Show the saved ranges, or else the default ones. The default ranges are not updated during a drag."""
        saved_ranges = self.regression.get_ranges(self.name)
        self.reset_button.setVisible(saved_ranges is not None)
        if saved_ranges or not self.plot.is_dragging:
            self.plot.ranges = saved_ranges or get_default_ranges()

    def set_caption(self, message: Message | None) -> None:
        self.caption.setVisible(message is not None)
        if message:
            self.caption.show_box(Paragraph(message, "quiet"))

    def step_selection(self, delta: int) -> None:
        """Move the selection by `delta` through the samples and then the handles, wrapping around."""
        samples, selection = get_fit(self.regression).samples, self.store.selection
        handles = [("handle", index) for index in range(len(self.plot.figure.handles))]
        if not samples.count and not handles:
            return
        row = get_sample_row(selection)
        target_index = samples.count + handles.index(selection) if selection in handles else None
        target_index = target_index if row is None else samples.get_sample_index(row)
        target_index = (min(delta, 0) if target_index is None else target_index + delta) % (
            samples.count + len(handles)
        )
        if target_index < samples.count:
            self.store.set_selection(("sample", int(samples.get_table_rows(np.array([target_index]))[0])))
        else:
            self.store.set_selection(handles[target_index - samples.count])

    def nudge_selection(self, right: int, up: int, is_large_step: bool) -> None:
        self.step_selection(right or -up)

    def _remove_sample(self, tag: object) -> None:
        row = get_sample_row(tag or self.store.selection)
        if row is not None and get_fit(self.regression).samples.get_sample_index(row) is not None:
            self.store.edit(regression=delete_rows(self.regression, [row]))
            self.store.set_selection(None)
            self.store.set_hover(None)

    def _save_ranges(self, ranges: AxisRanges | None) -> None:
        self.store.update_view_state(regression=set_ranges(self.regression, self.name, ranges))
