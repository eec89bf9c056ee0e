from PySide6.QtCore import QCoreApplication, QEvent

from gui.widgets.row_list import RowList
from gui.widgets.typesetting.layout import LayoutNode


class FixedSizeBox:
    def __init__(self, width):
        self.width = width

    def compute_layout(self, em, max_width, width_cache):
        return LayoutNode(self.width, 50, 0)


def test_scroll_bars_do_not_oscillate_when_wide_row_becomes_visible(app):
    row_list, range_changes = RowList(), []
    boxes = [FixedSizeBox(2000 if row == 3 else 100) for row in range(30)]
    row_list.setParent(app.window)
    row_list.show()
    row_list.show_rows(len(boxes), boxes.__getitem__, len(boxes))
    row_list.horizontalScrollBar().rangeChanged.connect(lambda *_: range_changes.append(row_list.height()))
    for height in range(140, 170):
        row_list.resize(400, height)
        for _ in range(30):
            QCoreApplication.sendPostedEvents(row_list, QEvent.Type.MetaCall)
        assert range_changes.count(height) < 3
    assert row_list.horizontalScrollBar().maximum() > 0
