"""Exports a regression's table, with fitted values and residuals, as CSV."""

from pathlib import Path

import numpy as np

from ..data.csv_writer import export_csv
from ..data.file_io import ProgressCallback, ignore_progress
from ..document.regression import Regression
from ..fitting.solve import fit_table
from ..messages import Language, Message, translate
from ..numerals import to_float

_MAX_EXACT_ROW_COUNT = 2000


def export_fit(
    regression: Regression,
    path: Path,
    progress: ProgressCallback = ignore_progress,
    language: Language = "en",
    decimal: str = ".",
) -> None:
    """Skipped rows are written too, with an empty fitted value and residual."""
    table = regression.table
    fit = fit_table(table, regression.model)
    rows = fit.samples.subsample_rows(fit.samples.count)
    fitted, residuals = np.full((2, table.end_index), np.nan)
    if fit.is_exact and len(rows) <= _MAX_EXACT_ROW_COUNT:
        # Exact arithmetic gives a point on the line the residual 0, not 4e-16.
        for row in rows.tolist():
            residual = fit.compute_residual(row) or 0
            fitted[row] = to_float((table.get_number(row, regression.y) or 0) - residual)
            residuals[row] = to_float(residual)
    elif len(rows):
        batch = fit.samples.get_batch(rows)
        fitted[rows] = fit.predict(batch.features or [batch.y])
        residuals[rows] = fit.compute_residuals()
    name = table.names[regression.y]
    headings = (translate(Message(f"storage.{heading}", name=name), language) for heading in ("fitted", "residual"))
    export_csv(table, dict(zip(headings, (fitted, residuals), strict=True)), path, progress, decimal=decimal)
