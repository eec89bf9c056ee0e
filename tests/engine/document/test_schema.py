from dataclasses import dataclass

import numpy as np
import pytest

from engine.data.table import Table, create_table_source
from engine.document.lecture import Lecture, SceneState
from engine.document.regression import Regression
from engine.document.storage import lecture_file, load_lecture, migrations, save_lecture
from engine.document.storage.schema import RecordSchema


@dataclass
class Child:
    new_name: int = 0


@dataclass
class Parent:
    children: tuple[Child, ...] = ()


SCHEMA = RecordSchema(Parent, items=("children", RecordSchema(Child, old_name="new_name")))


def test_file_keys_are_independent_of_field_names():
    assert SCHEMA.to_file_keys({"children": [{"new_name": 1}]}) == {"items": [{"old_name": 1}]}
    assert SCHEMA.to_field_names({"items": [{"old_name": 1, "new_name": 2}]}) == {"children": [{"new_name": 1}]}
    assert SCHEMA.to_file_path("children[3].new_name") == "items[3].old_name"


def test_schema_rejects_renamed_field():
    with pytest.raises(TypeError, match="new_name"):
        RecordSchema(Child, old_name="old_name")


def test_every_older_version_has_migration():
    assert sorted(migrations.MIGRATIONS) == list(range(1, migrations.FORMAT_VERSION))


def test_older_file_is_migrated_on_loading(tmp_path, monkeypatch):
    path = tmp_path / "old.nablab"
    save_lecture(Lecture(cover_formula="A"), path)
    version = migrations.FORMAT_VERSION
    for module in (migrations, lecture_file):
        monkeypatch.setattr(module, "FORMAT_VERSION", version + 1)
    monkeypatch.setitem(migrations.MIGRATIONS, version, lambda lecture: lecture | {"emblem": lecture["emblem"] + "'"})
    assert load_lecture(path).cover_formula == "A'"
    save_lecture(load_lecture(path), path)
    assert load_lecture(path).cover_formula == "A'"


def test_rounded_columns_are_saved(tmp_path):
    table = Table(create_table_source(("x", "y"), np.eye(2), rounded_columns=[1]))
    save_lecture(Lecture(stage=SceneState(regression=Regression(table))), tmp_path / "rounded.nablab")
    assert load_lecture(tmp_path / "rounded.nablab").stage.regression.table.source.rounded_columns == {1}
