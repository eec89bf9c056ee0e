"""Selects the solver: exact within a work budget, floating-point beyond it."""

from functools import lru_cache

from ..data.table import Table
from .design import DesignSpec, check_limits
from .fit import Fit
from .samples import UneditedRows, find_samples
from .solvers.exact import WORK_PER_FRAME, WORK_PER_SECOND, fit_exactly
from .solvers.floating import FloatingFit
from .solvers.r_factor import (
    Factorization,
    downdate_factorization,
    factorize_rows,
    factorize_with_refinement,
)

_MAX_LIVE_REFINED_CELL_COUNT = 300_000
_MAX_DOWNDATE_ROW_COUNT = 20_000  # These rows are copied.


def fit_table(table: Table, spec: DesignSpec, *, live: bool = False) -> Fit:
    """Fit `spec` to the usable rows of `table`. Raises `NablabError` only if a limit is exceeded.

    The unedited rows are factorized once, so the cost of a drag is independent of the row count. A `live` fit must
    finish within a frame: it has a smaller budget for exact arithmetic, and skips iterative refinement on a large
    table, since no view shows those digits.
    """
    row_count = len(table.source)
    check_limits(spec, row_count, live=live)
    work_budget, skips_refinement = (
        WORK_PER_FRAME if live else WORK_PER_SECOND,
        live and row_count * spec.parameter_count > _MAX_LIVE_REFINED_CELL_COUNT,
    )
    samples = find_samples(table, spec)
    if exact_fit := fit_exactly(samples, work_budget):
        return exact_fit
    return FloatingFit(
        samples,
        _factorize_incrementally(samples.unedited_rows)
        if skips_refinement
        else factorize_with_refinement(samples.unedited_rows),
    )


@lru_cache(maxsize=4)
def _factorize_incrementally(unedited: UneditedRows) -> Factorization:
    """Downdate the whole table's factorization by the edited rows if possible, to avoid a pass over the data."""
    is_edited = 0 < unedited.original_rows.count - unedited.count <= _MAX_DOWNDATE_ROW_COUNT
    if is_edited and (
        downdated := downdate_factorization(factorize_rows(unedited.original_rows), unedited.get_patched_originals())
    ):
        return downdated
    return factorize_rows(unedited)
