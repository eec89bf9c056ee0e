import gc
import tracemalloc
import weakref
from dataclasses import replace

import numpy as np

from engine.data.table import Table, create_table_source
from engine.document import history
from engine.document.history import History, Snapshot, record_edit, undo
from engine.document.lecture import Lecture, Scene, SceneState
from engine.document.regression import Regression


def create_large_table(row_count=1_000_000):
    return Table(create_table_source("xy", np.zeros((2, row_count))))


def create_lecture(table, lecture=None):
    return replace(lecture or Lecture(), stage=SceneState(regression=Regression(table)))


def record_edits(table, edit_count):
    """Return the history after `edit_count` edits, and the bytes that it retains."""
    state = History(Snapshot(create_lecture(table)))
    tracemalloc.start()
    for step in range(edit_count):
        table = table.replace_rows({step * 1001: (str(step), "1")})
        state = record_edit(state, create_lecture(table))
    retained_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return state, retained_bytes


def test_edits_of_million_rows_use_less_memory_than_one_column():
    state, retained_bytes = record_edits(create_large_table(), 300)
    assert len(state.past) == 300
    assert retained_bytes < 4_000_000


def test_large_undo_steps_are_evicted(monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 1_000_000)
    state, retained_bytes = record_edits(create_large_table().replace_rows(dict.fromkeys(range(5000))), 100)
    assert history.MIN_UNDO_STEPS < len(state.past) < 100
    assert retained_bytes < 1_500_000


def test_old_tables_are_released_and_recent_ones_are_restorable(monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 1_000_000)
    state, sources = History(Snapshot(Lecture())), []
    for _ in range(10):
        state = record_edit(state, create_lecture(create_large_table(100_000)))
        sources.append(weakref.ref(state.present.lecture.stage.regression.table.source))
    gc.collect()
    assert sum(source() is not None for source in sources) == 1 + history.MIN_UNDO_STEPS
    assert undo(state).present.lecture.stage.regression.table.source is sources[-2]()


def test_table_stored_by_scene_does_not_count_toward_limit(monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 1_000_000)
    tables = create_large_table(100_000), create_large_table(100_000)
    lecture = Lecture(scenes=tuple(Scene(create_lecture(table).stage) for table in tables))
    state = History(Snapshot(lecture))
    for step in range(20):
        state = record_edit(state, create_lecture(tables[step % 2], lecture))
    assert len(state.past) == 20
