"""The layout of the Least squares workspace depends only on its visible content."""

from engine.data.table import build_table_from_rows
from engine.document.edits.regression import set_shown
from engine.document.lecture import Lecture, SceneState
from engine.document.regression import Regression
from gui.workspaces.regression.equations.panel import EquationsPanel


def test_deleted_rows_do_not_affect_layout(app):
    rows = [(str(index), str(index**2)) for index in range(8)]
    edited_table = build_table_from_rows("xy", rows).replace_rows(dict.fromkeys(range(4, 8)))
    heights = []
    for table in (build_table_from_rows("xy", rows[:4]), edited_table, build_table_from_rows("xy", rows)):
        app.store.load_lecture(
            Lecture(stage=SceneState("least-squares", regression=set_shown(Regression(table), "cost-only", True)))
        )
        app.wait_until_idle()
        heights.append(app.find_widget(EquationsPanel).height())
    assert heights[0] == heights[1] > heights[2]
