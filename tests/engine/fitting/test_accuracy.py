import json
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from engine.errors import NablabError
from engine.fitting.design import DesignSpec
from engine.fitting.solve import fit_table
from engine.fitting.solvers import exact, r_factor
from engine.fitting.solvers.textbook import compare_solvers, count_correct_digits
from tests.engine.fitting.helpers import THREE_POINTS, create_table, fit_rows, solve_with_mpmath


def generate_ill_conditioned_data(kind, rows, seed=0):
    """Return the features, y and the polynomial degree."""
    rng = np.random.default_rng(seed)
    noise, (a, b, c) = rng.normal(size=rows), rng.normal(size=(3, rows))
    time, year, x = 1767225600.0 + 60 * np.arange(rows), rng.integers(1990, 2026, rows) * 1.0, (10 + 3 * a).round(3)
    features, y, degree = {
        "plain": ([a.round(4), b.round(4)], 1 + 2 * a - b + noise, 1),
        "noise": ([a.round(4), b.round(4)], noise, 1),
        "timestamps": ([time], 18 + 1e-6 * (time - time[0]) + noise, 1),
        "timestamps-cubic": ([time], np.sin(np.arange(rows) / rows * 4) + noise / 9, 3),
        "years-quintic": ([year], np.exp((year - 1990) / 9) + noise, 5),
        "mixed-scales": ([(a * 1e9).round(), b.round(4) / 2**30], 3 + a + b + noise, 1),
        "offset": ([(1e6 + a).round(3), (5e4 + b).round(3)], a - b + noise, 1),
        "correlated": ([a.round(7), (a + 1e-5 * b).round(7), c.round(3)], 1 + a + c + noise, 1),
        "high-degree": ([x], np.sin(x) + noise / 9, 9),
    }[kind]
    return features, y.round(4), degree


KINDS = ["plain", "noise", "timestamps", "timestamps-cubic", "years-quintic", "mixed-scales", "offset", "correlated"]
KINDS += ["high-degree"]


def solve_by_scaled_qr(features, y, degree):
    design = np.column_stack([np.ones(len(y))] + [x**k for x in features for k in range(1, degree + 1)])
    scale = np.linalg.norm(design, axis=0)
    q, r = np.linalg.qr(design / scale)
    return (np.linalg.solve(r, q.T @ y) / scale).tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_small_table_fit_is_correctly_rounded(kind):
    features, y, degree = generate_ill_conditioned_data(kind, 40)
    fit = fit_table(create_table(*features, y), DesignSpec(len(features), tuple(range(len(features))), degree=degree))
    assert fit.is_exact
    assert count_correct_digits(solve_with_mpmath(features, y, degree).tolist(), fit.theta) > 15.9


@pytest.mark.parametrize(
    ("kind", "rows", "seed"), [*((kind, 25_000, 0) for kind in KINDS), ("mixed-scales", 21_000, 6)]
)
def test_large_table_fit_is_as_accurate_as_scaled_qr(monkeypatch, kind, rows, seed):
    features, y, degree = generate_ill_conditioned_data(kind, rows, seed)
    table, model = create_table(*features, y), DesignSpec(len(features), tuple(range(len(features))), degree=degree)
    fit = fit_table(table, model)
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    expected = fit_table(table, model)
    assert (fit.is_exact, expected.is_exact, fit.rank) == (False, True, model.parameter_count)
    qr_digits = count_correct_digits(solve_by_scaled_qr(features, y, degree), expected.theta)
    print(f"{kind}: {count_correct_digits(fit.theta, expected.theta):.1f} digits, scaled QR {qr_digits:.1f}")
    assert count_correct_digits(fit.theta, expected.theta) >= qr_digits
    assert fit.std_errors == pytest.approx(expected.std_errors, rel=1e-9)
    assert fit.r_squared == pytest.approx(expected.r_squared, rel=1e-9)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("options", [{}, {"intercept": False}, {"weights": 4}, {"degree": 2}])
def test_refinement_recovers_digits_of_collinear_columns(monkeypatch, seed, options):
    features, y, _ = generate_ill_conditioned_data("correlated", 5000, seed)
    table, model = create_table(*features, y, np.arange(5000) % 7 / 10), DesignSpec(3, (0, 1, 2), **options)
    expected = fit_table(table, model)
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 0)
    fit = fit_table(table, model)
    assert (fit.is_exact, expected.is_exact) == (False, True)
    assert count_correct_digits(fit.theta, expected.theta) > 13


@pytest.mark.parametrize("mean", [0, 0.8, 2])
@pytest.mark.parametrize(
    "model", [DesignSpec(3, (0, 1, 2)), DesignSpec(0, (3, 1)), DesignSpec(3, (0, 1, 2), intercept=False)]
)
def test_well_conditioned_fit_matches_exact_fit(monkeypatch, mean, model):
    rng = np.random.default_rng(8)
    features = (rng.normal(size=(3, 25_001)) + np.array([[mean], [0], [0]])).round(5)
    columns = np.vstack([features, (1 + [2, -1, 3] @ features + rng.normal(size=25_001)).round(4)])
    fit = fit_table(table := create_table(*columns), model)
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    expected = fit_table(table, model)
    assert not fit.is_exact
    assert expected.is_exact
    assert count_correct_digits(fit.theta, expected.theta) > 14.5
    assert fit.std_errors == pytest.approx(expected.std_errors, rel=1e-13)
    assert fit.r_squared == pytest.approx(expected.r_squared, rel=1e-13)
    assert fit.compute_residuals() == pytest.approx(expected.compute_residuals(), abs=1e-12)
    assert fit.augmented_r_factor == pytest.approx(expected.augmented_r_factor, rel=1e-11)


@pytest.mark.parametrize("cell", [np.nan, 1e305, 1e12])
@pytest.mark.parametrize("column", [0, 2])
def test_anomalous_cell_outside_subsample_is_handled(monkeypatch, cell, column):
    columns = np.random.default_rng(9).normal(size=(3, 25_000)).round(4)
    columns[2] = (columns.sum(axis=0) + 1).round(4)
    columns[column, 12_347] = cell
    fit = fit_table(table := create_table(*columns), DesignSpec(2, (0, 1)))
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    expected = fit_table(table, fit.spec)
    assert fit.samples.count == expected.samples.count == 25_000 - (cell != 1e12)
    assert count_correct_digits(fit.theta, expected.theta) > 13


def test_wide_table_allocates_no_square_matrix():
    columns = np.random.default_rng(5).normal(size=(2001, 30))
    table, model = create_table(*columns), DesignSpec(2000, tuple(range(2000)), intercept=False)
    tracemalloc.start()
    fit = fit_table(table, model)
    assert fit.is_drawable
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 2000 * 8 / 3
    assert fit.theta == pytest.approx(np.linalg.lstsq(columns[:-1].T, columns[-1])[0], abs=1e-13)
    with pytest.raises(NablabError, match="parameter"):
        fit_table(table, model, live=True)


def test_theta_is_continuous_at_exact_solver_limit():
    (x,), y, _ = generate_ill_conditioned_data("timestamps", exact.MAX_CELL_COUNT // 3 + 1)
    table, model = create_table(x, y), DesignSpec(1, (0,))
    exact_fit, floating_fit = fit_table(table.replace_rows({0: None}), model), fit_table(table, model)
    assert (exact_fit.is_exact, floating_fit.is_exact) == (True, False)
    assert floating_fit.theta == pytest.approx(exact_fit.theta, rel=1e-3)


def test_large_table_detects_dependent_columns(monkeypatch):
    rng = np.random.default_rng(3)
    celsius, other = rng.normal(15, 4, 20_000).round(1), rng.integers(0, 10**9, 20_000) * 1.0
    y = (celsius + rng.normal(size=20_000)).round(2)
    table = create_table(celsius, other, (celsius + 273.15).round(2), np.full(20_000, 0.1), y)
    fit = fit_table(table, DesignSpec(4, (0, 1, 2, 3)))
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    expected = fit_table(table, fit.spec)
    assert (fit.is_exact, fit.independent_columns, expected.independent_columns) == (False, (0, 1, 2), (0, 1, 2))
    assert count_correct_digits(fit.theta, expected.theta) > 11


@pytest.mark.parametrize("seed", range(8))
def test_one_hot_columns_depend_on_intercept(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, 25_000, p=rng.dirichlet([2, 2, 2]))
    table = create_table(*(group == number for number in range(3)), (group + rng.normal(size=25_000)).round(3))
    fit = fit_table(table, DesignSpec(3, (0, 1, 2)))
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    assert (fit.is_exact, fit.independent_columns) == (False, (0, 1, 2))
    assert count_correct_digits(fit.theta, fit_table(table, fit.spec).theta) > 11


def test_constant_y_has_no_r_squared_with_collinear_columns():
    features, _, _ = generate_ill_conditioned_data("correlated", 25_000)
    fit = fit_table(create_table(*features, np.full(25_000, 2.7)), DesignSpec(3, (0, 1, 2)))
    assert (fit.is_exact, fit.r_squared, fit.theta) == (False, None, (2.7, 0, 0, 0))


def test_residuals_match_corrected_theta(monkeypatch):
    x = np.resize([0.1, 0.7, 0.7], 40_000)
    table, model = create_table(x, np.full(40_000, 2.7)), DesignSpec(1, (0,), intercept=False)
    fit = fit_table(table, model)
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    assert not fit.is_exact
    assert fit.compute_residuals() == pytest.approx(fit_table(table, model).compute_residuals(), abs=3e-15)


@pytest.mark.parametrize("seed", range(6))
def test_low_cardinality_columns_are_accurate(monkeypatch, seed):
    a, b, noise = np.random.default_rng(seed).choice([-0.7, 0.3, 1.1], (3, 25_000))
    fit = fit_table(
        table := create_table(a, b, (0.9 + 1.3 * a - 0.6 * b + 0.3 * noise).round(3)), DesignSpec(2, (0, 1))
    )
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    assert not fit.is_exact
    assert count_correct_digits(fit.theta, fit_table(table, fit.spec).theta) > 15


def test_small_coefficient_is_accurate(monkeypatch):
    a, b, noise = np.random.default_rng(1).normal(size=(3, 25_000)).round(4)
    fit = fit_table(table := create_table(a, b, (1 + a + 1e-6 * (b + noise)).round(10)), DesignSpec(2, (0, 1)))
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    assert count_correct_digits(fit.theta, fit_table(table, fit.spec).theta) > 14.5


@pytest.mark.parametrize("seed", range(4))
def test_edited_fit_to_noise_is_accurate(monkeypatch, seed):
    features, y, _ = generate_ill_conditioned_data("noise", 25_000, seed)
    fit = fit_table(table := create_table(*features, y).replace_rows({5: ("1.5", "1.5", "1.5")}), DesignSpec(2, (0, 1)))
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    assert count_correct_digits(fit.theta, fit_table(table, fit.spec).theta) > 14.8


def test_rare_value_outside_subsample_is_fitted():
    x, rare = np.arange(50_000.0), np.zeros(50_000)
    rare[12_345] = 1
    fit = fit_table(create_table(x, rare, 3 + 2 * x + 7 * rare), DesignSpec(2, (0, 1)))
    assert fit.theta == pytest.approx((3, 2, 7), rel=1e-9)


def test_drag_factorizes_once_and_accumulates_no_error(monkeypatch):
    (x,), y, _ = generate_ill_conditioned_data("timestamps", 50_000)
    table, model = create_table(x, y), DesignSpec(1, (0,))
    original_fit = fit_table(table, model)
    r_factor.factorize_rows.cache_clear()
    moved_table = table.replace_rows({7: ("1e15", "1e9")})
    moved_fit, restored_fit = (
        fit_table(moved_table, model),
        fit_table(moved_table.replace_rows({7: table.get_cells(7)}), model),
    )
    assert r_factor.factorize_rows.cache_info().misses == 1
    assert count_correct_digits(restored_fit.theta, original_fit.theta) > 14
    monkeypatch.setattr(exact, "MAX_CELL_COUNT", 10**9)
    assert count_correct_digits(moved_fit.theta, fit_table(moved_table, model).theta) > 13


def test_live_fit_has_smaller_exact_budget():
    x, noise = np.random.default_rng(6).uniform(size=(2, 100))
    table, model = create_table(x, np.sin(9 * x) + noise), DesignSpec(1, (0,), degree=14)
    offline, live = fit_table(table, model), fit_table(table, model, live=True)
    assert (offline.is_exact, live.is_exact) == (True, False)
    assert live.compute_residuals() == pytest.approx(offline.compute_residuals(), abs=1e-9)


def test_peak_memory_is_below_design_matrix_size():
    table = create_table(*np.random.default_rng(4).normal(size=(2, 300_000)))
    tracemalloc.start()
    fit_table(table, DesignSpec(1, (0,), degree=5)).compute_residuals()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300_000 * 6 * 8


def test_nist_datasets_have_14_correct_digits(public):
    for name, certified in json.loads((public / "nist" / "certified.json").read_text()).items():
        rows = [line.split(",") for line in (public / "nist" / f"{name}.csv").read_text().split()[1:]]
        fit = fit_rows(rows, degree=certified["degree"], intercept=certified["intercept"])
        digits = count_correct_digits(list(map(float, fit.theta)), list(map(Fraction, certified["coefficients"])))
        print(f"{name}: {digits:.1f} digits")
        assert digits >= 14, name
        assert fit.std_errors == pytest.approx(list(map(float, certified["std_errors"])), rel=1e-13), name


def test_normal_equations_are_least_accurate():
    three_point_fit = fit_rows(THREE_POINTS)
    assert all(result.digits > 14 for result in compare_solvers(three_point_fit))
    features, y, _ = generate_ill_conditioned_data("correlated", 50)
    normal, qr, svd = compare_solvers(fit_table(create_table(*features, y), DesignSpec(3, (0, 1, 2))))
    assert normal.digits + 3 < min(qr.digits, svd.digits)


def test_failed_solver_returns_no_theta():
    normal, _, svd = compare_solvers(fit_rows([(1, 1), (1, 3), (1, 2)]))
    assert (normal.theta, svd.theta) == (None, pytest.approx((1, 1)))
