"""`nablab fit`: a table's least-squares coefficients, with their standard errors."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from ..data.readers.column_selection import select_columns
from ..data.readers.table_reader import ReadOptions, read_table
from ..errors import UndefinedValueError
from ..fitting.design import DesignSpec, check_limits
from ..fitting.diagnostics import describe_degeneracy, describe_skipped_rows, get_row_number
from ..fitting.fit import Fit
from ..fitting.float_conversion import get_magnitude
from ..fitting.samples import SKIP_REASONS
from ..fitting.solve import fit_table
from ..messages import Language, Message, translate
from ..numerals import Number, format_number, to_float
from .result import Result, list_strings
from .values import format_latex_matrix

_MAX_LISTED_ROW_COUNT = 1000


class ReadKeywords(TypedDict, total=False):
    """The fields of `ReadOptions`."""

    sheet: str | None
    encoding: str | None
    header: int | None
    decimal: Literal["point", "comma"] | None
    dates: Literal["dmy", "mdy", "ymd"] | None
    century: int | None
    after_month: Literal["year", "day"] | None
    summary_rows: Literal["skip", "keep"] | None
    comment_rows: Literal["skip", "keep"] | None


@dataclass(frozen=True, kw_only=True)
class FitResult(Result):
    y: str
    terms: list[str]
    coefficients: list[float | None]
    std_errors: list[float | None] | None
    r_squared: float | None
    residual_sd: float | None
    rank: int
    least_norm: bool
    condition_number: float | None
    arithmetic: Literal["exact", "floating"]
    rows_used: int
    rows_skipped: int
    skipped_row_numbers: list[int]
    notes: list[str]


def fit_file(
    path: str | PathLike[str],
    *,
    y: str | None = None,
    x: str | Sequence[str] = (),
    degree: int = 1,
    intercept: bool = True,
    weights: str | None = None,
    language: Language = "en",
    **read_options: Unpack[ReadKeywords],
) -> FitResult:
    """Fit the table in a text file or a workbook by least squares."""
    check_limits(DesignSpec(0, (), degree=degree), row_count=0)
    read_result = read_table(Path(path), ReadOptions(**read_options))
    table, selection = read_result.table, select_columns(read_result, y, list_strings(x), weights)
    fit = fit_table(
        table, DesignSpec(selection.y_index, selection.x_indices, selection.weights_index, degree, intercept)
    )
    negative_rows = fit.samples.get_skipped_rows("negative-weight")
    if selection.weights_index is not None and len(negative_rows):
        row = get_row_number(table, int(negative_rows[0]))
        raise UndefinedValueError(Message("fitting.weight-refused", row=row, name=table.names[selection.weights_index]))
    notes = [
        translate(note, language)
        for note in (*selection.notes, *describe_skipped_rows(fit.samples), *describe_degeneracy(fit))
    ]
    skipped = [fit.samples.get_skipped_rows(reason) for reason in SKIP_REASONS]
    first_skipped = sorted(row for rows in skipped for row in rows[:_MAX_LISTED_ROW_COUNT].tolist())
    theta_cells = [[format_number(value, 8, allow_fractions=False)] for value in fit.theta]
    return FitResult(
        y=table.names[fit.spec.y],
        terms=list(fit.spec.format_term_names(table.names)),
        coefficients=list(map(_to_finite_float, fit.theta)),
        std_errors=None if fit.std_errors is None else list(map(_to_finite_float, fit.std_errors)),
        r_squared=_to_finite_float(fit.r_squared),
        residual_sd=_to_finite_float(fit.residual_sd),
        rank=fit.rank,
        least_norm=fit.rank < fit.spec.parameter_count,
        condition_number=_to_finite_float(fit.condition_number),
        arithmetic="exact" if fit.is_exact else "floating",
        rows_used=fit.samples.count,
        rows_skipped=sum(map(len, skipped)),
        skipped_row_numbers=[get_row_number(table, row) for row in first_skipped[:_MAX_LISTED_ROW_COUNT]],
        notes=notes,
        display_text="\n\n".join(filter(None, [*_format_report(fit, language), "\n".join(notes)])),
        display_latex=r"\hat\theta \approx " + format_latex_matrix(theta_cells, (len(theta_cells), 1)),
    )


def _to_finite_float(value: Number | None) -> float | None:
    return None if value is None or not math.isfinite(nearest := to_float(value)) else nearest


def _format_report(fit: Fit, language: Language) -> list[str]:
    def translate_key(name: str, **values: object) -> str:
        return translate(Message(f"fitting.{name}", **values), language)

    spec, names = fit.spec, fit.samples.table.names
    terms = spec.format_term_names(names)
    parts = [
        f"{'−' if value < 0 else '+'} {format_number(get_magnitude(value), 6, allow_fractions=False)}"
        f"{f'·{name}' if power else ''}"
        for value, name, (_, power) in zip(fit.theta, terms, spec.terms, strict=True)
    ]
    equation = f"{names[spec.y]} = {' '.join(parts).removeprefix('+ ') or '0'}".replace("= − ", "= −")
    labels = (translate_key("intercept"), *terms[1:]) if spec.intercept else terms
    errors = fit.std_errors or (None,) * spec.parameter_count
    coefficients = [(translate_key("term"), translate_key("coefficient"), translate_key("std-error"))] + [
        (label, format_number(value, 15, allow_fractions=False), format_number(error, 6))
        for label, value, error in zip(labels, fit.theta, errors, strict=True)
    ]
    statistics = [
        (
            translate_key("r-squared" if spec.intercept else "r-squared-uncentred"),
            format_number(fit.r_squared, 8, allow_fractions=False),
        ),
        (translate_key("residual-sd"), format_number(fit.residual_sd, 6)),
        (translate_key("rank"), translate_key("rank-of", rank=fit.rank, size=spec.parameter_count)),
        (translate_key("condition"), format_number(fit.condition_number, 3)),
        (translate_key("rows-used"), f"{fit.samples.count:,}"),
        (translate_key("arithmetic"), translate_key("exact" if fit.is_exact else "floating")),
    ]
    return [equation, _format_table(coefficients), _format_table(statistics)]


def _format_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(_get_display_width, column)) + 3 for column in zip(*rows, strict=True)]
    padded = (
        [cell + " " * (width - _get_display_width(cell)) for cell, width in zip(row, widths, strict=True)]
        for row in rows
    )
    return "\n".join("".join(row).rstrip() for row in padded)


def _get_display_width(text: str) -> int:
    """An East Asian wide character takes two terminal cells."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
