"""Language-independent messages and their translation."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, singledispatch
from string import Formatter
from typing import Literal, NamedTuple
from unicodedata import normalize

from .paths import RESOURCE_DIRECTORY

Language = Literal["en", "zh"]
LANGUAGES: tuple[Language, ...] = ("en", "zh")
_UNICODE_SYMBOLS = {
    "alpha": "α",
    "theta": "θ",
    "lambda": "λ",
    "nabla": "∇",
    "dot": "·",
    "dots.c": "⋯",
    "angle": "∠",
    "quad": "",
}
_PLAIN_TEXT_REPLACEMENTS = (
    (r'#text\(fill: rgb\("#\w+"\), \$(.*?)\$\)', r"\1"),
    (r"stretch\(\\?(.), size: [^)]*\)", r"\1"),
    (r"\b(?:bold|lr)\((.*?)\)", r"\1"),
    (r"hat\((\w+)\)", "\\1\u0302"),
    (r"\^top", "ᵀ"),
    (r"\^2\b", "²"),
    ("!=", "≠"),
    (r'["\\]', ""),
)


class Math(NamedTuple):
    """A formula inside a sentence: `text` for a terminal, `typst` (trusted math markup) for the window."""

    text: str
    typst: str


@dataclass(frozen=True)
class Prose:
    """An author's own text and formulas, in reading order."""

    parts: tuple[str | Math, ...]


@dataclass(frozen=True, init=False)
class Message:
    """An untranslated message. The key `area.name` refers to `name` in `translations/area.toml`.

    A value is a `Math`, another `Message`, a tuple of values (formatted as a list), or input for `format_value`.
    """

    key: str
    values: tuple[tuple[str, object], ...]

    def __init__(self, key: str, /, **values: object) -> None:
        object.__setattr__(self, "key", key)
        object.__setattr__(self, "values", tuple(values.items()))


@cache
def load_catalog(area: str) -> dict[str, dict[Language, str]]:
    return tomllib.loads((RESOURCE_DIRECTORY / "translations" / f"{area}.toml").read_text(encoding="utf-8"))


@singledispatch
def format_value(value: object) -> str | Math:
    """Format a value of a message. The formula printer registers the types that it typesets."""
    return str(value)


def iter_segments(value: object, language: Language) -> Iterator[str | Math]:
    """Yield the text and formulas of `value` in reading order. Only `$…$` in a template becomes a formula."""
    match value:
        case Math():
            yield value
        case Prose():
            yield from value.parts
        case Message():
            area, name = value.key.split(".", 1)
            values = dict(value.values)
            for index, fragment in enumerate(load_catalog(area)[name][language].split("$")):
                if index % 2:
                    yield Math(typst_to_plain_text(fragment), fragment)
                    continue
                for literal, field, _, _ in Formatter().parse(fragment):
                    yield literal
                    if field:
                        yield from iter_segments(values[field], language)
        case tuple():
            for index, item in enumerate(value):
                if index:
                    yield "、" if language == "zh" else ", "
                yield from iter_segments(item, language)
        case _:
            yield format_value(value)


@lru_cache(maxsize=512)
def typst_to_plain_text(markup: str) -> str:
    """Convert the short Typst `markup` of a label or template to plain text, for a tooltip or a screen reader."""
    for pattern, replacement in _PLAIN_TEXT_REPLACEMENTS:
        markup = re.sub(pattern, replacement, markup)
    return normalize("NFC", re.sub(r"[A-Za-z]+(?:\.c)?", lambda word: _UNICODE_SYMBOLS.get(word[0], word[0]), markup))


def translate(message: Message | Prose | str, language: Language = "en") -> str:
    """Return `message` as plain text in `language`. A string is user text and is returned unchanged."""
    return "".join(
        segment.text if isinstance(segment, Math) else segment for segment in iter_segments(message, language)
    )
