"""The data sets that ship with Nablab."""

import csv
import tomllib
from functools import cache, lru_cache
from typing import TypedDict

from ...data.table import build_table_from_rows
from ...messages import Language, Message, translate
from ...paths import RESOURCE_DIRECTORY
from ..regression import Regression

_DATASET_DIRECTORY = RESOURCE_DIRECTORY / "datasets"


class _CatalogEntry(TypedDict, total=False):
    features: list[int]
    degree: int
    worded: bool  # The column names have translations.


def list_dataset_ids() -> tuple[str, ...]:
    return tuple(_load_catalog())


def get_dataset_title(dataset: str) -> Message:
    return Message(f"datasets.{dataset}")


def get_dataset_credit(dataset: str) -> Message:
    """Return the source of the data, or a note that it is synthetic."""
    return Message(f"datasets.{dataset}-credit")


def get_column_names(regression: Regression, language: Language) -> tuple[str, ...]:
    """Translate the column names of a built-in data set. The user's own names are returned unchanged."""
    return _translate_column_names(regression.dataset, regression.table.names, language)


@lru_cache(maxsize=16)
def _translate_column_names(dataset: str, names: tuple[str, ...], language: Language) -> tuple[str, ...]:
    is_translated = _load_catalog().get(dataset, {}).get("worded") and names == load_dataset(dataset).table.names
    return tuple(translate(Message(f"datasets.column-{name}"), language) for name in names) if is_translated else names


@cache
def load_dataset(dataset: str) -> Regression:
    entry = _load_catalog()[dataset]
    names, *rows = csv.reader((_DATASET_DIRECTORY / f"{dataset}.csv").read_text(encoding="utf-8").splitlines())
    table, features = build_table_from_rows(names, rows), tuple(entry["features"])
    return Regression(table, y=len(names) - 1, features=features, degree=entry.get("degree", 1), dataset=dataset)


@cache
def _load_catalog() -> dict[str, _CatalogEntry]:
    return tomllib.loads((_DATASET_DIRECTORY / "index.toml").read_text(encoding="utf-8"))
