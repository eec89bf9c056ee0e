"""The built-in list of identities."""

import tomllib
from functools import cache
from typing import NamedTuple

from ...messages import Language
from ...paths import RESOURCE_DIRECTORY


class IdentityPreset(NamedTuple):
    group: str
    claim: str
    note: dict[Language, str]


@cache
def load_identities() -> dict[str, IdentityPreset]:
    """Map each claim text to its identity, in menu order."""
    groups = tomllib.loads((RESOURCE_DIRECTORY / "identities.toml").read_text(encoding="utf-8"))
    return {
        entry["claim"]: IdentityPreset(group, entry["claim"], entry.get("note", {}))
        for group, entries in groups.items()
        for entry in entries
    }
