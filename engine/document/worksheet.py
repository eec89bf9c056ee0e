"""The state of the Derivation workspace."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from ..messages import Language
from ..parsing.pipeline import split_statements
from .catalog.derivations import get_default_derivation_text

WORKSHEET_PANEL_IDS = ("matrices", "parameters", "editor")
MAX_REASON_LENGTH = 400  # Characters; a longer reason is truncated for display.
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_FORMULA_OR_DIVIDER = re.compile(r"\$[^$]*\$|(?<!\S)(\|\|)(?!\S)")


@dataclass(frozen=True)
class Worksheet:
    """A *step* is a line with a formula or a definition. `revealed_count` steps are visible, or all if it is None.

    `current` is the 1-based number of the selected line, and `indices` are the values of free indices. `is_hidden`
    hides the verdicts and the values. If `is_linked`, X, y and θ come from the Least squares workspace.
    """

    text: str = field(default_factory=get_default_derivation_text)
    revealed_count: int | None = None
    current: int | None = None
    indices: tuple[tuple[str, int], ...] = (("i", 1), ("j", 2))
    is_hidden: bool = False
    is_linked: bool = False
    shown: frozenset[str] = frozenset({"matrices"})

    def __post_init__(self) -> None:
        counts = (self.revealed_count or 0, self.current or 0, *(value - 1 for _, value in self.indices))
        if min(counts) < 0:
            raise ValueError(f"step count, line number and 0-based index values must be non-negative, got {counts}")
        if not self.shown <= set(WORKSHEET_PANEL_IDS):
            raise ValueError(f"shown must be a subset of {WORKSHEET_PANEL_IDS}, got {sorted(self.shown)}")


def split_lines(text: str) -> list[str]:
    return _LINE_BREAK.split(text)


@lru_cache(maxsize=16)
def find_step_line_numbers(text: str) -> tuple[int, ...]:
    statements = split_statements(split_lines(text))
    return tuple(
        statement.segment.first_line for statement in statements if statement.kind in ("formula", "definition")
    )


def localize_comment(comment: str, language: Language) -> str:
    """Return the half of "English || 中文" for `language`. Double bars inside a formula are a norm."""
    for match in _FORMULA_OR_DIVIDER.finditer(comment):
        if match[1]:
            english, chinese = comment[: match.start()].strip(), comment[match.end() :].strip()
            return (chinese if language == "zh" else english) or english or chinese
    return comment.strip()


def extract_title(text: str) -> str:
    """Return the comment on the first line of `text`, or ""."""
    first_line = _LINE_BREAK.split(text, maxsplit=1)[0].strip()
    return first_line[1:].strip() if first_line[:1] in ("#", "＃") else ""
