"""Highlighted samples and column labels, shared by the views of the Least squares workspace."""

import re
from functools import lru_cache

from engine.analysis.regression_results import get_descent_row, get_fit
from engine.document.catalog.datasets import get_column_names
from engine.document.regression import Regression
from gui.core import theme
from gui.core.store import Store
from gui.widgets.typesetting.boxes import LEFT, MathBox, Paragraph, Row, Scaled, Stack
from gui.widgets.typesetting.layout import Box
lazy from engine.data.readers.column_types import (
    describe_unit,  # It loads the table reader, which launch does not need.
)

_MAX_NAME_LENGTH = 18
_MAX_UNIT_LENGTH = 30


def get_sample_row(tag: object) -> int | None:
    """Return the row of a ("sample", row) `tag`, or None for any other tag."""
    return tag[1] if isinstance(tag, tuple) and tag[0] == "sample" else None


def get_highlighted_rows(store: Store) -> tuple[int, ...]:
    """Return the hovered row, the row of the current stochastic descent step, and the selected row, in order."""
    rows = (get_sample_row(store.hover), get_descent_row(store.stage.regression), get_sample_row(store.selection))
    return tuple(dict.fromkeys(row for row in rows if row is not None))


def get_highlighted_samples(store: Store) -> list[int]:
    """Return the highlighted rows that are included in the fit."""
    samples = get_fit(store.stage.regression).samples
    return [row for row in get_highlighted_rows(store) if samples.get_sample_index(row) is not None]


@lru_cache(maxsize=256)
def create_column_label(name: str, power: int = 1, colour: str = "ink") -> Box:
    """Typeset a column `name` as math if it is a variable such as x or x1, and otherwise as plain text."""
    exponent = f"^{power}" if power > 1 else ""
    if match := re.fullmatch(r"([A-Za-z])([0-9]{0,3})", name):
        return MathBox(match[1] + (f"_{match[2]}" if match[2] else "") + exponent, colour, name + exponent)
    truncated_name = name if len(name) <= _MAX_NAME_LENGTH else name[: _MAX_NAME_LENGTH - 1] + "…"
    text = Scaled(Paragraph(re.sub(r"\s", "\u00a0", truncated_name), colour), 0.88)
    return Row([text, MathBox(f'""{exponent}', colour, exponent)], 0.03) if exponent else text


def create_axis_label(regression: Regression, column: int, align: float = LEFT) -> Box:
    """Return the name of `column`, above its unit if it was parsed as dates, times or currency."""
    name, unit = (
        create_column_label(get_column_names(regression, theme.current.language)[column]),
        regression.table.source.units[column],
    )
    if not unit:
        return name
    return Stack(
        (name, Scaled(Paragraph(describe_unit(unit[:_MAX_UNIT_LENGTH]), "quiet"), 0.75)), gap=0.05, align=align
    )
