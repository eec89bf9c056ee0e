from fractions import Fraction as F

import numpy as np
import pytest

from engine.errors import NablabError
from engine.fitting.design import DesignSpec
from engine.fitting.diagnostics import describe_degeneracy, describe_skipped_rows
from engine.fitting.solve import fit_table
from engine.fitting.solvers import exact
from engine.messages import LANGUAGES, translate
from tests.engine.fitting.helpers import THREE_POINTS, create_table, fit_rows


@pytest.fixture(params=["exact", "floating"])
def arithmetic(request, monkeypatch):
    if request.param == "floating":
        monkeypatch.setattr(exact, "MAX_CELL_COUNT", -1)


def to_array(values):
    return np.array(values, dtype=float)


def test_three_point_fit_is_exact():
    three_point_fit = fit_rows(THREE_POINTS)
    assert (three_point_fit.gram, three_point_fit.moments, three_point_fit.theta) == (
        ((3, 3), (3, 5)),
        (6, 7),
        (F(3, 2), F(1, 2)),
    )
    assert [three_point_fit.compute_residual(row) for row in range(3)] == [F(-1, 2), 1, F(-1, 2)]
    assert (three_point_fit.y_sum_of_squares, three_point_fit.residual_sum_of_squares, three_point_fit.r_squared) == (
        14,
        F(3, 2),
        F(1, 4),
    )
    assert three_point_fit.compute_cost((F(0), F(1))) == (F(5, 2), (-3, -2))
    assert three_point_fit.compute_hat_matrix(np.arange(3))[0] == (F(5, 6), F(1, 3), F(-1, 6))


@pytest.mark.parametrize("intercept", [True, False])
def test_derived_quantities_match_numpy(arithmetic, intercept):
    a, b, w, y = np.random.default_rng(1).uniform(0.5, 3, (4, 30)).round(2)
    table = create_table(a, b, w, y).replace_rows({4: None, 30: ("1/4", "2", "3", "1")})
    fit = fit_table(table, DesignSpec(3, (0, 1), 2, 2, intercept))
    a, b, w, y = (np.append(np.delete(v, 4), new) for v, new in zip((a, b, w, y), (0.25, 2, 3, 1), strict=True))
    unweighted = np.column_stack([a**0, a, a**2, b, b**2])[:, not intercept :]
    design, target = unweighted * np.sqrt(w)[:, None], y * np.sqrt(w)
    theta, (residual_sum,), *_ = np.linalg.lstsq(design, target)
    inverse, augmented = np.linalg.inv(design.T @ design), np.column_stack([design, target])
    centre = np.average(y, weights=w) * intercept
    assert to_array(fit.theta) == pytest.approx(theta)
    assert fit.std_errors == pytest.approx(np.sqrt(inverse.diagonal() * residual_sum / (30 - len(theta))))
    assert fit.r_squared == pytest.approx(1 - residual_sum / (w @ (y - centre) ** 2))
    assert fit.condition_number == pytest.approx(np.linalg.cond(design))
    assert fit.augmented_r_factor.T @ fit.augmented_r_factor == pytest.approx(augmented.T @ augmented)
    assert to_array(fit.gram) == pytest.approx(design.T @ design)
    assert fit.compute_residuals() == pytest.approx(y - unweighted @ theta)
    assert to_array(fit.compute_hat_matrix(fit.samples.subsample_rows(30))) == pytest.approx(
        unweighted @ inverse @ unweighted.T * w
    )
    trial_theta = np.ones(len(theta))
    assert fit.compute_cost(trial_theta.tolist()).value == pytest.approx(
        np.sum((design @ trial_theta - target) ** 2) / 2
    )
    assert fit.compute_cost(trial_theta.tolist()).gradient == pytest.approx(design.T @ (design @ trial_theta - target))
    assert fit.compute_residual(30, trial_theta.tolist()) == pytest.approx(1 - unweighted[-1] @ trial_theta)


@pytest.mark.parametrize(
    ("rows", "model", "theta", "rank", "note"),
    [
        ([], {}, (0, 0), 0, "no-points"),
        ([(2, 5)], {}, (1, 2), 1, "one-point"),
        ([(1, 1), (1, 3), (1, 2)], {}, (1, 1), 1, "equal-x"),
        ([(0, 1), (0, 3)], {"intercept": False}, (0,), 0, "zero-design"),
        ([(1, 1), (2, 3)], {"intercept": False, "degree": 0}, (), 0, "no-terms"),
        ([(0, 1), (1, 3)], {"degree": 2}, (1, 1, 1), 2, "too-few-rows"),
        ([(0, 1), (1, 3)], {}, (1, 2), 2, "no-freedom"),
        ([(0, 0.1), (1, 0.1), (5, 0.1)], {}, (0.1, 0), 2, "constant-y"),
        ([(1, 2, 5), (2, 4, 10), (3, 6, 15), (4, 8, 20)], {}, (0, 1, 2), 2, "dependent-column"),
    ],
)
def test_degenerate_table_has_fit_and_note(arithmetic, rows, model, theta, rank, note):
    fit = fit_rows(rows, **model)
    assert to_array(fit.theta) == pytest.approx(to_array(theta), abs=1e-13)
    assert fit.rank == rank
    assert fit.augmented_r_factor.shape == (rank + 1, len(theta) + 1)
    assert np.isfinite(fit.augmented_r_factor).all()
    (message,) = describe_degeneracy(fit)
    assert message.key == f"fitting.{note}"
    assert all(translate(message, language) for language in LANGUAGES)


def test_constant_x_note_states_solution_equation():
    assert "θ₀ + θ₁ = 2" in translate(describe_degeneracy(fit_rows([(1, 1), (1, 3), (1, 2)]))[0])


@pytest.mark.parametrize("unit", [1e-200, 1e-9, 1e9, 1e200])
def test_rank_does_not_depend_on_units(arithmetic, unit):
    a, b, y = np.random.default_rng(2).normal(size=(3, 40))
    unscaled, scaled = (fit_table(create_table(a, b * factor, y), DesignSpec(2, (0, 1))) for factor in (1, unit))
    assert scaled.rank == 3
    assert to_array(scaled.theta) * (1, 1, unit) == pytest.approx(to_array(unscaled.theta))
    assert to_array(scaled.std_errors) * (1, 1, unit) == pytest.approx(to_array(unscaled.std_errors))


def test_skipped_rows_are_counted_and_listed(arithmetic):
    rows = [(0, 1, 1), ("", 1, 9), (1, 1, 3), (5, 0, 9), (5, -1, 9), ("abc", 1, 9), (2, 1, 2), ("1e999", 1, 1)]
    fit = fit_rows(rows, features=(0,), weights=1)
    assert fit.theta == pytest.approx((1.5, 0.5))
    assert fit.samples.subsample_rows(9).tolist() == [0, 2, 6]
    assert [fit.samples.get_sample_index(row) for row in range(9)] == [0, None, 1, None, None, None, 2, None, None]
    unreadable, zero, negative = map(translate, describe_skipped_rows(fit.samples))
    assert "(2, 6, 8)" in unreadable
    assert "Row 4" in zero
    assert "Row 5" in negative


@pytest.mark.parametrize(
    "model", [DesignSpec(1, (0,), degree=31), DesignSpec(1, (0,), degree=-1), DesignSpec(1, (0,) * 10**6)]
)
def test_oversized_model_raises_limit_error(model):
    with pytest.raises(NablabError) as error_info:
        fit_table(create_table(np.zeros(200), np.zeros(200)), model)
    assert error_info.value.kind == "limit"
