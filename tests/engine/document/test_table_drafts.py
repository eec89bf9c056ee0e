import gc
import weakref
from dataclasses import replace

import numpy as np

from engine.data.table import Table, create_table_source
from engine.document import history
from engine.document.catalog.datasets import load_dataset
from engine.document.edits import drafts
from engine.document.history import History, Snapshot, record_edit, undo
from engine.document.lecture import Lecture, Scene, SceneState
from engine.document.regression import Regression


def create_imported_stage(row_count=3):
    return SceneState(regression=Regression(Table(create_table_source("xy", np.zeros((2, row_count))))))


def test_replacing_unedited_imported_table_keeps_draft():
    imported = create_imported_stage()
    lecture = drafts.replace_stage(Lecture(stage=imported), SceneState())
    assert (lecture.stage, lecture.detached_drafts) == (SceneState(), (imported,))


def test_no_draft_for_built_in_stored_or_retained_table():
    imported = create_imported_stage()
    for lecture, new_stage in (
        (Lecture(stage=SceneState(regression=load_dataset("houses"))), imported),
        (Lecture(stage=imported, scenes=(Scene(SceneState()), Scene(imported)), current=0), SceneState()),
        (Lecture(stage=imported), replace(imported, workspace="derivation")),
    ):
        assert drafts.replace_stage(lecture, new_stage).detached_drafts == ()


def test_large_tables_use_bounded_memory_and_small_table_still_gets_draft(monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 1_000_000)
    monkeypatch.setattr(drafts, "MAX_SMALL_TABLE_BYTES", 1000)
    monkeypatch.setattr(drafts, "MAX_DRAFT_TABLE_BYTES", 3_200_000)  # Exactly two large tables.
    state, source_references = History(Snapshot(Lecture())), []
    for _ in range(12):
        stage = create_imported_stage(100_000)
        source_references.append(weakref.ref(stage.regression.table.source))
        state = record_edit(state, drafts.replace_stage(state.present.lecture, stage))
    gc.collect()
    assert len(state.present.lecture.detached_drafts) == 2
    assert sum(reference() is not None for reference in source_references) == 2 + history.MIN_UNDO_STEPS + 1
    assert undo(state).present.lecture.stage.regression.table.source is source_references[-2]()

    small = create_imported_stage()
    lecture = drafts.replace_stage(drafts.replace_stage(state.present.lecture, small), SceneState())
    assert lecture.detached_drafts[2:] == (small,)
