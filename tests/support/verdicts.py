"""Parses and checks claims written as `claim | declaration | …`."""

from engine.checker.claims import check_equation
from engine.messages import LANGUAGES, translate
from engine.parsing.parse import parse_claim


def parse_sides(text):
    claim, *declarations = text.split(" | ")
    worksheet = parse_claim(claim, declarations)
    if worksheet.error:
        raise worksheet.error
    return worksheet.lines[0].sides


def check_text(text):
    """Return the verdict on `text`, after asserting that its messages have text in every language."""
    verdict = check_equation(parse_sides(text))
    hint_messages = (hint.message for hint in verdict.hints)
    for message in (verdict.headline, verdict.grounds, *verdict.conditions, *verdict.assumptions, *hint_messages):
        for language in LANGUAGES:
            assert translate(message, language)
    return verdict
