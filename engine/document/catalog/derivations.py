"""The built-in worksheets in `resources/derivations/`. Each is named `N-id.txt`, and its first line is its title."""

from functools import cache
from typing import NamedTuple

from ...paths import RESOURCE_DIRECTORY


class DerivationPreset(NamedTuple):
    text: str
    has_error: bool


@cache
def load_derivations() -> dict[str, DerivationPreset]:
    """Map each id to its derivation, in menu order."""
    directory = RESOURCE_DIRECTORY / "derivations"
    return {
        path.stem.partition("-")[2]: DerivationPreset(path.read_text(encoding="utf-8"), path.parent != directory)
        for path in (*sorted(directory.glob("*.txt")), *sorted(directory.glob("slips/*.txt")))
    }


def get_default_derivation_text() -> str:
    return next(iter(load_derivations().values())).text
