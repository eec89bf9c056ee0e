from fractions import Fraction

import numpy as np
import pytest

from engine.fitting.design import DesignSpec
from engine.fitting.optimizers.gradient_descent import GradientDescent
from engine.fitting.solve import fit_table
from engine.geometry.axis_ranges import pad_range
from engine.geometry.contours import build_quadratic_cost
from engine.geometry.projection import compute_projection, is_mean_dominant, measure_residual
from tests.engine.fitting.helpers import THREE_POINTS, create_table, fit_rows

ROWS = np.random.default_rng(5).integers(0, 20, (12, 4))


def test_projection_preserves_inner_products():
    augmented = np.column_stack([np.ones(12), ROWS[:, :2]])
    fit = fit_rows(ROWS[:, :2].tolist())
    for centred, vectors in ((False, augmented), (True, augmented - augmented.mean(axis=0))):
        geometry = compute_projection(fit, centred=centred)
        coordinates = np.column_stack([geometry.columns, geometry.y])
        assert coordinates.T @ coordinates == pytest.approx(vectors.T @ vectors)
        assert geometry.project_theta(fit.theta) == pytest.approx(geometry.fitted)
    assert measure_residual(fit, fit.theta) == (fit.residual_norm, 90)


def test_overflowing_residual_has_no_angle():
    fit = fit_rows([[1e20, -1e20, 1], [2e20, -3e20, 3], [4e20, -3e20, 2], [5e20, -9e20, 2]])
    assert measure_residual(fit, (0, 1e299, 1e299))[1] is None


def test_slice_contains_selected_column_and_fitted_values():
    geometry = compute_projection(fit_rows(ROWS.tolist()), slice_column=2)
    column, y = geometry.columns[:, 2], ROWS[:, 3]
    assert (geometry.is_slice, geometry.in_plane_columns) == (True, (2,))
    assert (column @ column, column @ geometry.y) == pytest.approx((ROWS[:, 1] @ ROWS[:, 1], ROWS[:, 1] @ y))
    assert geometry.y @ geometry.y == pytest.approx(y @ y)


@pytest.mark.parametrize("x", [(0, 1, 2), (1, 1, 1), (0, 0, 0)])
@pytest.mark.parametrize("y", [(1, 3, 2), (1, -3, 2), (2, 2, 2)])
@pytest.mark.parametrize("intercept", [True, False])
def test_three_samples_have_orthonormal_axes(x, y, intercept):
    geometry = compute_projection(fit_rows(list(zip(x, y, strict=True)), intercept=intercept))
    assert geometry.axes @ geometry.axes.T == pytest.approx(np.eye(3))
    assert geometry.axes @ geometry.y == pytest.approx(y)
    assert geometry.axes @ geometry.columns[:, -1] == pytest.approx(x)


def test_dominant_mean_is_detected():
    three_point_fit = fit_rows(THREE_POINTS)
    assert is_mean_dominant(fit_rows([(0, 101), (1, 103), (2, 102)]))
    assert not is_mean_dominant(three_point_fit)


@pytest.mark.parametrize(
    ("rows", "pair"), [(ROWS[:, :2].tolist(), (0, 1)), (ROWS.tolist(), (3, 1)), ([(2, 1), (2, 4)], (0, 1))]
)
@pytest.mark.parametrize("standardised", [False, True])
def test_cost_is_constant_along_contour(rows, pair, standardised):
    fit = fit_rows(rows)
    descent, working = GradientDescent(fit, standardised=standardised), np.ones(fit.spec.parameter_count)
    quadratic = build_quadratic_cost(fit, pair, working, descent)
    vertices = quadratic.compute_contour(4.0, half_length=3)
    assert len(vertices) >= 4
    for point in vertices:
        working[list(pair)] = point
        cost = fit.compute_cost(descent.to_theta(working).tolist())
        assert cost.value == pytest.approx(quadratic.minimum + 8) == quadratic.compute_cost(point)
        if not standardised:
            assert quadratic.compute_gradient(point) == pytest.approx(np.array(cost.gradient)[list(pair)])


@pytest.mark.parametrize("degree", [20, 25, 30])
def test_cost_at_small_theta_is_accurate_when_optimum_is_huge(degree):
    rng = np.random.default_rng(degree)
    rows = [(x, int(rng.integers(100, 700))) for x in range(850, 4500, 80)]
    fit, theta = fit_rows(rows, degree=degree), (90.0, 0.125, *[0.0] * (degree - 1))
    errors = [90 + Fraction(x, 8) - y for x, y in rows]
    cost = float(sum(error**2 for error in errors) / 2)
    assert fit.compute_cost(theta).value == pytest.approx(cost, rel=1e-4)
    assert fit.compute_cost(theta).gradient[0] == pytest.approx(float(sum(errors)), rel=1e-4)
    assert measure_residual(fit, theta)[0] ** 2 / 2 == pytest.approx(cost, rel=1e-4)
    assert build_quadratic_cost(fit, (0, 1), np.array(theta)).compute_cost(np.array(theta[:2])) == pytest.approx(
        cost, rel=1e-4
    )


@pytest.mark.parametrize("standardised", [False, True])
def test_theta_snapped_to_huge_optimum_has_minimum_cost(standardised):
    x = np.linspace(850, 4500, 4000)
    fit = fit_table(
        create_table(x, np.random.default_rng(0).normal(400, 100, 4000)), DesignSpec(y=1, features=(0,), degree=25)
    )
    theta, min_cost = [Fraction(repr(value)) for value in fit.theta], fit.residual_norm**2 / 2
    assert fit.predict([x], theta) == pytest.approx(fit.predict([x]))
    assert fit.compute_cost(theta).value == pytest.approx(min_cost)
    assert GradientDescent(fit, theta, standardised=standardised).compute_trajectory(3).costs == pytest.approx(
        [min_cost] * 4
    )


def test_theta_change_produces_requested_displacement():
    three_point_fit = fit_rows(THREE_POINTS)
    geometry = compute_projection(three_point_fit)
    assert geometry.project_theta(geometry.solve_theta_change(np.eye(2), np.array([0.3, -2]))) == pytest.approx(
        (0.3, -2, 0)
    )
    assert measure_residual(three_point_fit, (0, 1)) == pytest.approx((5**0.5, np.degrees(np.arcsin((1.5 / 5) ** 0.5))))


@pytest.mark.parametrize(
    ("rate", "steps", "expected_status"),
    [(0.1, 5, "converges"), (0.1, 500, "arrived"), (0.27, 5, "zigzags"), (0.29, 0, "diverges"), (1e-3, 5, "crawls")],
)
def test_convergence_status_depends_on_rate(rate, steps, expected_status):
    three_point_fit = fit_rows(THREE_POINTS)
    descent = GradientDescent(three_point_fit, rate=rate)
    assert descent.classify_convergence(descent.compute_trajectory(steps)) == expected_status


def test_descent_converges_only_below_stability_limit():
    three_point_fit = fit_rows(THREE_POINTS)
    assert GradientDescent(three_point_fit).stability_limit == pytest.approx(0.279, abs=5e-4)
    assert GradientDescent(three_point_fit, rate=0.1).compute_trajectory(1).thetas[1] == pytest.approx((0.6, 0.7))
    assert GradientDescent(three_point_fit, rate=0.27).compute_trajectory(500).thetas[-1] == pytest.approx((1.5, 0.5))
    divergent = GradientDescent(three_point_fit, rate=0.29)
    assert divergent.is_divergent
    assert divergent.compute_trajectory(10_000).has_diverged
    assert np.isfinite(divergent.compute_trajectory(10_000).costs).all()


def test_stochastic_step_uses_one_sample():
    three_point_fit = fit_rows(THREE_POINTS)
    descent = GradientDescent(three_point_fit, rate=0.1, stochastic=True)
    assert descent.compute_trajectory(2).thetas == pytest.approx(np.array([(0, 0), (0.1, 0), (0.39, 0.29)]))
    assert [descent.get_step_row(step) for step in range(5)] == [None, 0, 1, 2, 0]


def test_standardising_accelerates_convergence():
    area, price = 1000 + 100 * ROWS[:, 0], 200 + 30 * ROWS[:, 0] + ROWS[:, 1]
    fit = fit_rows(list(zip(area, price, strict=True)))
    optimum = np.array(fit.theta, dtype=float)
    assert GradientDescent(fit).compute_trajectory(100).thetas[-1] != pytest.approx(optimum, rel=0.5)
    trajectory = GradientDescent(fit, standardised=True).compute_trajectory(5)
    assert trajectory.thetas[-1] == pytest.approx(optimum)
    assert trajectory.working_thetas[-1] == pytest.approx((price.mean(), optimum[1] * area.std()))


def test_subnormal_value_is_padded_like_zero():
    assert pad_range(5e-324, 5e-324) == pad_range(0, 0)
