"""Table builders and the high-precision oracle for the fitting tests."""

import mpmath
import numpy as np

from engine.data.table import Table, build_table_from_rows, create_table_source
from engine.fitting.design import DesignSpec
from engine.fitting.fit import Fit
from engine.fitting.solve import fit_table

THREE_POINTS = [(0, 1), (1, 3), (2, 2)]


def fit_rows(rows, **spec_fields) -> Fit:
    """Fit `rows` as text cells. By default the last column is y and the others are features."""
    column_count = len(rows[0]) if rows else 2
    table = build_table_from_rows([f"c{i}" for i in range(column_count)], [[str(cell) for cell in row] for row in rows])
    return fit_table(
        table, DesignSpec(**{"y": column_count - 1, "features": tuple(range(column_count - 1)), **spec_fields})
    )


def create_table(*columns) -> Table:
    return Table(create_table_source([f"c{i}" for i in range(len(columns))], columns))


def solve_with_mpmath(features, y, degree):
    """Return θ̂ from mpmath's QR at 120 digits, on the decimal values of the cells."""
    with mpmath.workdps(120):
        values = [[mpmath.mpf(repr(value)) for value in column.tolist()] for column in (*features, y)]
        columns = [[1] * len(y)] + [[v**k for v in column] for column in values[:-1] for k in range(1, degree + 1)]
        theta = mpmath.qr_solve(mpmath.matrix(columns).T, mpmath.matrix(values[-1]))[0]
        return np.array([float(value) for value in theta])
