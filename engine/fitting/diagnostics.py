"""Messages about a fit: the cause of a degeneracy, and the skipped rows."""

from ..data.table import Table
from ..messages import Message
from ..numerals import format_number
from .fit import Fit
from .float_conversion import get_magnitude
from .samples import SKIP_REASONS, Samples

_MAX_LISTED_COUNT = 8


def describe_degeneracy(fit: Fit) -> tuple[Message, ...]:
    spec, count = fit.spec, fit.samples.count
    if not count:
        return (Message("fitting.no-points"),)
    if not spec.parameter_count:
        return (Message("fitting.no-terms"),)
    notes = []
    if fit.rank < spec.parameter_count:
        notes.append(_describe_rank_deficiency(fit))
    elif count == spec.parameter_count:
        notes.append(Message("fitting.no-freedom"))
    if fit.r_squared is None and count > 1:
        notes.append(Message("fitting.constant-y" if spec.intercept else "fitting.zero-y"))
    return tuple(notes)


def describe_skipped_rows(samples: Samples) -> tuple[Message, ...]:
    notes = []
    for reason in SKIP_REASONS:
        rows = samples.get_skipped_rows(reason)
        listed = tuple(get_row_number(samples.table, row) for row in rows[:_MAX_LISTED_COUNT].tolist())
        cause = Message(f"fitting.{reason}")
        if len(rows) == 1:
            notes.append(Message("fitting.row-skipped", row=listed[0], why=cause))
        elif len(rows):
            truncated = (*listed, "…") if len(rows) > _MAX_LISTED_COUNT else listed
            notes.append(Message("fitting.rows-skipped", count=f"{len(rows):,}", rows=truncated, why=cause))
    return tuple(notes)


def get_row_number(table: Table, row: int) -> int:
    """Return the number of `row` in the source file. Added rows continue the numbering."""
    numbers = table.source.row_numbers
    return int(numbers[row]) if row < len(numbers) else int(numbers[-1] if len(numbers) else 0) + row - len(numbers) + 1


def _describe_rank_deficiency(fit: Fit) -> Message:
    spec, samples = fit.spec, fit.samples
    if not fit.rank:
        return Message("fitting.zero-design")
    if spec.parameter_count == 2 and spec.intercept:
        return Message(
            "fitting.one-point" if samples.count == 1 else "fitting.equal-x", line=_format_solution_equation(fit)
        )
    if samples.count < spec.parameter_count:
        return Message("fitting.too-few-rows", rows=samples.count, size=spec.parameter_count)
    names = spec.format_term_names(samples.table.names)
    dependent = [name for column, name in enumerate(names) if column not in fit.independent_columns]
    listed = (*dependent[:_MAX_LISTED_COUNT], "…") if len(dependent) > _MAX_LISTED_COUNT else tuple(dependent)
    key = "fitting.dependent-column" if len(dependent) == 1 else "fitting.dependent-columns"
    qualifier = "" if fit.is_exact else Message("fitting.to-rounding")
    return Message(key, names=listed, rank=fit.rank, size=spec.parameter_count, how=qualifier)


def _format_solution_equation(fit: Fit) -> str:
    """Return the equation θ₀ + x·θ₁ = ȳ that every least-squares line satisfies."""
    count, total = fit.gram[0]
    x, mean = total / count, fit.moments[0] / count
    slope = (
        f" {'−' if x < 0 else '+'} {'' if get_magnitude(x) == 1 else format_number(get_magnitude(x)) + '·'}θ₁"
        if x
        else ""
    )
    return f"θ₀{slope} = {format_number(mean)}"
