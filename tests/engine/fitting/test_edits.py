"""An edited table is fitted by subtracting the edited rows from the whole table's sums."""

import numpy as np
import pytest

from engine.fitting import solve
from engine.fitting.design import DesignSpec
from engine.fitting.samples import UneditedRows
from engine.fitting.solve import fit_table
from engine.fitting.solvers import exact
from engine.fitting.solvers.textbook import count_correct_digits
from tests.engine.fitting.helpers import create_table

ROW_COUNT, OUTLIER_ROW = 4000, 77
EDITS = {3: ("1.5", "-2", "0.25", "1"), OUTLIER_ROW: None, 900: None, ROW_COUNT: ("1/3", "1", "2", "3")}
SPECS = [
    DesignSpec(2, (0, 1)),
    DesignSpec(2, (0, 1), intercept=False),
    DesignSpec(2, (0, 1), weights=3),
    DesignSpec(2, (0,), degree=3),
]


def generate_columns(kind):
    a, b, noise = np.random.default_rng(4).normal(size=(3, ROW_COUNT)).round(3)
    a = (a + 1e6 * (kind == "offset")).round(3)
    b = 1.0 * (np.arange(ROW_COUNT) == OUTLIER_ROW) if kind == "indicator" else b
    b = (1 - a).round(3) if kind == "dependent" else b
    y = np.full(ROW_COUNT, 2.7) if kind == "constant-y" else (1 + 2 * a - b + noise * (kind != "perfect")).round(3)
    columns = np.array([a, b, y, np.arange(ROW_COUNT) % 5 / 2])
    for outlier_kind, column, cell in (
        ("x-outlier", 0, 1e9),
        ("y-outlier", 2, 1e12),
        ("huge", 2, 1e299),
        ("missing", 0, np.nan),
    ):
        if kind == outlier_kind:
            columns[column, OUTLIER_ROW] = cell
    return columns


@pytest.fixture(params=["exact", "floating"])
def arithmetic(request, monkeypatch):
    if request.param == "floating":
        monkeypatch.setattr(exact, "MAX_CELL_COUNT", 0)
        monkeypatch.setattr(solve, "_MAX_LIVE_REFINED_CELL_COUNT", 0)
    return request.param


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize(
    "kind",
    ["plain", "offset", "perfect", "constant-y", "indicator", "dependent", "x-outlier", "y-outlier", "huge", "missing"],
)
def test_edited_table_fit_equals_fit_of_equivalent_source(monkeypatch, arithmetic, kind, spec):
    columns = generate_columns(kind)
    edits = {row: cells for row, cells in EDITS.items() if not (cells and kind in ("offset", "indicator"))}
    fit = fit_table(create_table(*columns).replace_rows(edits), spec, live=True)
    monkeypatch.undo()
    remaining_table = create_table(*np.delete(columns, [row for row in edits if row < ROW_COUNT], axis=1))
    expected = fit_table(
        remaining_table.replace_rows(dict(enumerate(filter(None, edits.values()), remaining_table.end_index))), spec
    )
    assert (fit.is_exact, expected.is_exact) == (arithmetic == "exact", True)
    assert (fit.rank, fit.samples.count) == (expected.rank, expected.samples.count)
    assert fit.theta == expected.theta if fit.is_exact else count_correct_digits(fit.theta, expected.theta) > 8
    assert fit.residual_norm == pytest.approx(expected.residual_norm, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("kind", ["plain", "offset", "dependent"])
def test_editing_rows_does_not_rescan_table(monkeypatch, arithmetic, kind):
    table, spec = create_table(*generate_columns(kind)), SPECS[0]
    fit_table(table, spec, live=True)
    get_subsample = UneditedRows.get_subsample
    monkeypatch.delattr(UneditedRows, UneditedRows.iterate_batches.__name__)
    monkeypatch.setattr(
        UneditedRows,
        get_subsample.__name__,
        lambda unedited, limit: get_subsample(unedited, limit) if limit < 200 else pytest.fail(),
    )
    assert fit_table(table.replace_rows(EDITS), spec, live=True).samples.count == ROW_COUNT - 1


def test_deleting_outlier_preserves_accuracy(monkeypatch):
    columns = generate_columns("plain")
    columns[2, OUTLIER_ROW] = 3e4
    table = create_table(*columns).replace_rows({OUTLIER_ROW: None})
    expected = fit_table(table, SPECS[0])
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 0)
    monkeypatch.setattr(solve, "_MAX_LIVE_REFINED_CELL_COUNT", 0)
    assert fit_table(table, SPECS[0], live=True).residual_norm == pytest.approx(
        expected.residual_norm, rel=1e-14, abs=0
    )


def test_rounded_hat_matrix_is_correctly_rounded():
    fit, rows = fit_table(create_table(*generate_columns("plain")), SPECS[2]), np.array([1, 2, 3, 4, 6])
    assert fit.compute_hat_matrix(rows, rounded=True) == tuple(
        tuple(map(float, row)) for row in fit.compute_hat_matrix(rows)
    )
