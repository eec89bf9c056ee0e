"""Upgrades the `lecture` object of an older file to the current format version."""

from collections.abc import Callable

type JsonObject = dict[str, object]

FORMAT_VERSION = 1

# Each function upgrades a lecture from the version that is its key to the next version.
MIGRATIONS: dict[int, Callable[[JsonObject], JsonObject]] = {}


def migrate_lecture(lecture: JsonObject, version: int) -> JsonObject:
    for source_version in range(version, FORMAT_VERSION):
        lecture = MIGRATIONS[source_version](lecture)
    return lecture
