"""Authors' sentences, in which `$…$` holds a formula in the notation."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ..algebra.expression import Expr
from ..errors import NablabError
from ..messages import Prose
from ..parsing.parse import ParsedLine, parse_claim
from ..printing.typeset import to_math

# As in Markdown, "$5 and $6" is money: a formula has no space just inside its dollars, and no digit after them.
_FORMULA = re.compile(r"(\$(?!\s)[^$\n]+(?<!\s)\$(?!\d))")


@lru_cache(maxsize=1024)
def parse_prose(text: str) -> Prose:
    """A formula that does not parse is kept verbatim, including its dollar signs."""
    return Prose(tuple(run if isinstance(run, str) else to_math(*run) for run in split_text_runs(text)))


def split_text_runs(text: str) -> Iterator[str | tuple[Expr, ...]]:
    """Yield plain text runs, and the sides of each formula between them."""
    for index, run in enumerate(_FORMULA.split(text)):
        if run:
            yield (get_display_sides(parse_claim(run[1:-1]).lines[0]) if index % 2 else ()) or run


def find_invalid_formulas(text: str) -> list[tuple[str, NablabError]]:
    """Return each formula that does not parse, with its error."""
    lines = (parse_claim(run[1:-1]).lines[0] for run in _FORMULA.findall(text))
    return [(line.text, line.error) for line in lines if line.error and not line.sides]


def get_display_sides(line: ParsedLine) -> tuple[Expr, ...]:
    """Return the sides to print. A definition's body follows its name."""
    return (
        (*line.sides[:1], *line.sides[0].args, *line.sides[1:])
        if line.kind == "definition" and line.sides
        else line.sides
    )
