import re
from string import Formatter

import pytest

from engine.messages import LANGUAGES, Math, Message, iter_segments, load_catalog, translate
from engine.paths import RESOURCE_DIRECTORY

AREAS = sorted(path.stem for path in (RESOURCE_DIRECTORY / "translations").glob("*.toml"))


def get_template_fields(template):
    return {field for fragment in template.split("$")[::2] for _, field, _, _ in Formatter().parse(fragment) if field}


@pytest.mark.parametrize("area", AREAS)
def test_translations_are_complete_with_matching_fields(area):
    for name, translations in load_catalog(area).items():
        assert set(translations) == set(LANGUAGES), name
        assert get_template_fields(translations["en"]) == get_template_fields(translations["zh"]), name
        assert all(text.count("$") % 2 == 0 for text in translations.values()), name


def test_every_source_key_has_translation():
    sources = [path for package in ("engine", "gui") for path in (RESOURCE_DIRECTORY.parent / package).rglob("*.py")]
    key_pattern = re.compile(r'\b(?:Message|tr)\(\s*"([\w-]+)\.([\w-]+)"')
    keys = {key for path in sources for key in key_pattern.findall(path.read_text(encoding="utf-8"))}
    assert len(keys) > 50
    assert [key for key in keys if key[1] not in load_catalog(key[0])] == []


def test_values_are_not_interpreted_as_markup():
    message = Message("numerals.not-a-number", text="$x$ {text} #read")
    assert "“$x$ {text} #read”" in translate(message)
    assert not any(isinstance(segment, Math) for segment in iter_segments(message, "zh"))
