"""What the commands return."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import ClassVar


@dataclass(frozen=True, kw_only=True)
class Result:
    """The fields of a subclass are the keys of its command's JSON. `str()` gives the text that the command prints."""

    OPTIONAL_KEYS: ClassVar[tuple[str, ...]] = ()  # These are left out of the JSON if they are None.

    display_text: str = field(repr=False)
    display_latex: str = field(default="", repr=False)
    exit_code: int = field(default=0, repr=False)

    def to_json(self) -> dict[str, object]:
        """Return the object that `--json` prints."""
        items = (
            (result_field.name, getattr(self, result_field.name))
            for result_field in fields(self)[len(fields(Result)) :]
        )
        return {key: value for key, value in items if value is not None or key not in self.OPTIONAL_KEYS}

    def __str__(self) -> str:
        return self.display_text

    def _repr_latex_(self) -> str | None:
        """Return the form that Jupyter displays, or None to display the `repr`."""
        return f"$${self.display_latex}$$" if self.display_latex else None


def list_strings(value: str | Sequence[str]) -> list[str]:
    """Accept one string for an option that may be repeated."""
    return [value] if isinstance(value, str) else list(value)
