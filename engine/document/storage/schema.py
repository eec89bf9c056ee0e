"""The keys of a lecture file. They are public, so they stay the same when a field of the document is renamed."""

import re
from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING

from ...data.table import Table
from ..claim import Claim
from ..lecture import Exercise, Lecture, LocalizedText, Scene, SceneState
from ..matrices import InputMatrix
from ..regression import Camera, DescentSettings, Regression
from ..worksheet import Worksheet

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


class RecordSchema:
    """Maps the file keys of one JSON object to the fields of `record_type`.

    Each keyword is a file key. Its value is the field name, paired with the schema of the objects that the field holds
    if it holds any, directly or within lists.
    """

    def __init__(self, record_type: type[DataclassInstance], /, **keys: str | tuple[str, RecordSchema]) -> None:
        entries = {key: (entry, None) if isinstance(entry, str) else entry for key, entry in keys.items()}
        self._by_key: Mapping[str, tuple[str, RecordSchema | None]] = entries
        self._by_field = {field_name: (key, schema) for key, (field_name, schema) in entries.items()}
        if mismatched_names := self._by_field.keys() ^ {field.name for field in fields(record_type)}:
            raise TypeError(f"the schema and the fields of {record_type.__name__} differ in {sorted(mismatched_names)}")

    def to_file_keys(self, value: object) -> object:
        return self._rename_keys(value, is_saving=True)

    def to_field_names(self, value: object) -> object:
        """Unknown keys are dropped. Values of the wrong type are kept, for validation to report."""
        return self._rename_keys(value, is_saving=False)

    def to_file_path(self, field_path: str) -> str:
        """Translate a path such as `scenes[0].stage.claim` from field names to file keys."""
        match = re.fullmatch(r"(\w+)([^.]*\.?)(.*)", field_path)
        if not match or match[1] not in self._by_field:
            return field_path
        key, schema = self._by_field[match[1]]
        return key + match[2] + (schema.to_file_path(match[3]) if schema else match[3])

    def _rename_keys(self, value: object, *, is_saving: bool) -> object:
        if isinstance(value, list | tuple):
            return [self._rename_keys(item, is_saving=is_saving) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            new_name: schema._rename_keys(value[name], is_saving=is_saving) if schema else value[name]
            for name, (new_name, schema) in (self._by_field if is_saving else self._by_key).items()
            if name in value
        }


_TEXT = RecordSchema(LocalizedText, en="en", zh="zh")
_MATRIX = RecordSchema(InputMatrix, name="name", cells="cells", shape="shape")
_CLAIM = RecordSchema(
    Claim, text="text", entry="entry", step_exponent="step_exponent", veiled="is_hidden", aspect="gradient_view"
)
_WORKSHEET = RecordSchema(
    Worksheet,
    text="text",
    revealed="revealed_count",
    current="current",
    indices="indices",
    veiled="is_hidden",
    linked="is_linked",
    shown="shown",
)
_REGRESSION = RecordSchema(
    Regression,
    table=("table", RecordSchema(Table, source="source", patches="patches")),
    y="y",
    features="features",
    weights="weights",
    degree="degree",
    intercept="intercept",
    dataset="dataset",
    label="label",
    theta="theta",
    shown="shown",
    descent=(
        "descent",
        RecordSchema(
            DescentSettings, rate="learning_rate", method="method", standardised="standardised", steps="steps"
        ),
    ),
    pair="parameter_pair",
    slice_column="slice_column",
    centred="centred",
    cameras=("cameras", RecordSchema(Camera, azimuth="azimuth", elevation="elevation", zoom="zoom")),
    ranges="ranges",
)
_EXERCISE = RecordSchema(Exercise, kind="kind", answer="answer", submitted="is_submitted", exploring="is_exploring")
_STAGE = RecordSchema(
    SceneState,
    workspace="workspace",
    enlarged="enlarged_panel",
    matrices=("matrices", _MATRIX),
    claim=("claim", _CLAIM),
    worksheet=("worksheet", _WORKSHEET),
    regression=("regression", _REGRESSION),
    exercise=("exercise", _EXERCISE),
)
_SCENE = RecordSchema(
    Scene,
    stage=("stage", _STAGE),
    title=("title", _TEXT),
    caption=("caption", _TEXT),
    notes=("notes", _TEXT),
    reveals_fit="reveals_fit",
    descent_stops="descent_stops",
    explanation=("explanation", _TEXT),
    draft=("draft", _STAGE),
)
LECTURE_SCHEMA = RecordSchema(
    Lecture,
    title=("title", _TEXT),
    stage=("stage", _STAGE),
    scenes=("scenes", _SCENE),
    current="current",
    summary=("summary", _TEXT),
    emblem="cover_formula",
    detached_drafts=("detached_drafts", _STAGE),
)
