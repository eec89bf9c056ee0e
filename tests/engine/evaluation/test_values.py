from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from engine.algebra import operations as op
from engine.errors import NablabError
from engine.evaluation.adaptive import AdaptiveEvaluator, MatrixValue, list_intermediates
from engine.evaluation.arithmetic import FloatArithmetic
from engine.evaluation.evaluator import Evaluator, evaluate_floats
from engine.evaluation.provenance import compute_provenance
from engine.parsing.parse import parse_claim, parse_expression
from engine.printing.plain import to_plain_text
from tests.support import random_trees
from tests.support.oracle import compute_reference_value, load_cases, to_fraction_array

MATRICES = {
    "A": to_fraction_array([[1, 2], [3, 4]]),
    "B": to_fraction_array([[5, 6], [7, 8]]),
    "C": to_fraction_array([[1, 2], [0, 1]]),
}


def parse_with_shapes(text, values):
    return parse_expression(text, shapes={name: value.shape for name, value in values.items()})


def try_evaluate_text(text, **rows):
    values = {name: to_fraction_array(value) for name, value in rows.items()}
    return AdaptiveEvaluator(values).try_evaluate(parse_with_shapes(text, values))


def test_random_values_and_gradients_match_oracle():
    comparison_count = 0
    for seed in range(150):
        values, (function, variable) = (
            random_trees.generate_values(seed),
            random_trees.generate_gradient_problem(seed, 3),
        )
        floats = {name: value.astype(float) for name, value in values.items()}
        for expr in (function, op.grad(function, variable)):
            try:
                expected_value = compute_reference_value(expr, values)
            except ArithmeticError:
                break
            actual = AdaptiveEvaluator(values).try_evaluate(expr)
            if isinstance(actual, NablabError):
                assert actual.message.key == "algebra.no-gradient"  # Finite differences miss nondifferentiable points.
                continue
            assert actual.floats == pytest.approx(expected_value, rel=1e-12, abs=1e-15), expr
            try:
                rounded = evaluate_floats(expr, floats)
            except NablabError as error:
                assert error.message.key == "algebra.no-gradient"  # Floats cannot detect removable singularities.
                continue
            assert rounded == pytest.approx(expected_value, rel=1e-6, abs=1e-8), expr
            comparison_count += 1
    assert comparison_count > 250


def test_oracle_detects_faulty_pullback():
    faulty_transpose = replace(op.transpose, pullback=lambda node, g, k: g)
    gradient = op.grad(
        op.trace(op.mul(faulty_transpose(parse_with_shapes("A", MATRICES)), parse_with_shapes("B", MATRICES))),
        parse_with_shapes("A", MATRICES),
    )
    assert AdaptiveEvaluator(MATRICES).evaluate(gradient).floats != pytest.approx(
        compute_reference_value(gradient, MATRICES)
    )


@pytest.mark.parametrize("case", load_cases("gradients") + load_cases("hard-gradients"), ids=lambda case: case["id"])
def test_reference_gradients(case):
    actual = try_evaluate_text(f"grad({case['f']}, {case['wrt']})", **case["values"])
    if case["gradient_value"] == "undefined":
        assert actual.kind == "undefined"
    else:
        assert actual.floats == pytest.approx(np.array(case["gradient_value"]), rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("function", "point", "expected_value"),
    [
        ("det(X)", [[1, 2], [2, 4]], [[4, -2], [-2, 1]]),
        ("det(X)", [[1, 2, 3], [2, 4, 6], [3, 6, 9]], np.zeros((3, 3))),
        ("tr(adj(X) [1 2; 3 4])", [[0, 0], [0, 0]], [[4, -3], [-2, 1]]),
        ("logdet(X)", [["1e200", 0], [0, "1e200"]], [[1e-200, 0], [0, 1e-200]]),
        ("norm(X)^3 + sqrt(X'X)^2 + norm(X) norm(X) + sum(abs(X).^3) + cos(norm(X))", [[0], [0]], [[0], [0]]),
        ("sum(X.^0 + X.^1)", [[0], [0]], [[1], [1]]),
        ("norm(X)", [["3e-200"], ["4e-200"]], [[0.6], [0.8]]),
        ("sum(log(sigmoid(X)))", [[-800], [50]], [[1], [1.9287498479639178e-22]]),
        ("sum(log(1 - sigmoid(X)))", [[800], [0]], [[-1], [-0.5]]),
        ("sum(log(1 + exp(X)))", [[1000], [-1000]], [[1], [0]]),
        ("log(sum(exp(X)))", [[1000], [1000]], [[0.5], [0.5]]),
        ("sum(tanh(X))", [[25], [0]], [[7.714999391855671e-22], [1]]),
        ("sum(abs(X))", [[1], [0]], None),
        ("sum(sqrt(X))", [[1], [0]], None),
        ("sum(exp(X) + log(X))", [[1], [-1]], None),
        ("logdet(X)", [[0, 1], [1, 0]], None),
        ("tr(inv(X))", [[1, 2], [2, 4]], None),
    ],
)
def test_gradients_at_singular_and_extreme_points(function, point, expected_value):
    actual = try_evaluate_text(f"grad({function}, X)", X=point)
    if expected_value is None:
        assert actual.kind == "undefined"
    else:
        assert actual.floats == pytest.approx(np.array(expected_value), rel=1e-14, abs=0)


def test_rational_values_are_exact():
    hilbert = np.array([[Fraction(1, i + j + 1) for j in range(12)] for i in range(12)])
    assert (
        AdaptiveEvaluator({"H": hilbert}).evaluate(parse_expression("inv(H) H")).entries == np.eye(12, dtype=int)
    ).all()
    assert try_evaluate_text("norm(x)^2 + norm([3; 4]) + 8^(1/3) + exp(0) + 0.1", x=[[1], [1]]).entries == Fraction(
        101, 10
    )
    assert not try_evaluate_text("norm(x)", x=[[1], [1]]).is_exact
    assert not AdaptiveEvaluator({"x": np.ones((2, 1))}).evaluate(parse_expression("x'x")).is_exact
    assert try_evaluate_text("exp(1e-30) - 1").entries.item() == 1e-30


def test_undefined_side_does_not_affect_other_side():
    left, right = parse_claim("∇_A |A| = |A| inv(A)'").lines[0].sides
    evaluator = AdaptiveEvaluator({"A": to_fraction_array([[1, 2], [2, 4]])})
    assert str(evaluator.try_evaluate(right)) == "A is singular and has no inverse."
    assert isinstance(evaluator.try_evaluate(left), MatrixValue)


@pytest.mark.parametrize("text", ["((A^1000)^1000)^1000", "9^9^9^9^9^9", "2^(2^20)", "exp(exp(exp(exp(10))))"])
def test_huge_values_exceed_limit(text):
    assert AdaptiveEvaluator(MATRICES).try_evaluate(parse_with_shapes(text, MATRICES)).kind == "limit"


def test_exhausted_budget_falls_back_to_floats():
    values = {"A": np.random.default_rng(0).integers(-9, 10, (30, 30)).astype(object)}
    exact, approximate = (
        AdaptiveEvaluator(values, budget=budget).evaluate(parse_expression("inv(A)")) for budget in (10**6, 100)
    )
    assert (exact.is_exact, approximate.is_exact) == (True, False)
    assert approximate.floats == pytest.approx(exact.floats)


def test_floats_distinguish_singular_from_badly_scaled_matrix():
    singular = np.arange(1, 10).reshape(3, 3) / 10
    with pytest.raises(NablabError, match="singular"):
        evaluate_floats(parse_expression("inv(A)"), {"A": singular})
    assert evaluate_floats(parse_expression("inv(A)"), {"A": np.diag([1e-30, 1.0])})[0, 0] == pytest.approx(1e30)
    adjugate = Evaluator(FloatArithmetic(), {"A": singular}).evaluate(parse_expression("adj(A)"))
    assert adjugate == pytest.approx(np.array([[-3, 6, -3], [6, -12, 6], [-3, 6, -3]]) / 100)


def test_summation_index_shadows_free_index():
    value = AdaptiveEvaluator(MATRICES).evaluate(parse_with_shapes("grad(A[i,j] sum(A[i,i], i), A)", MATRICES))
    assert value.indices == ("i", "j")
    assert value.select_indices({"i": 1, "j": 2}).entries.tolist() == [[2, 5], [0, 2]]


def test_intermediates_are_left_associative():
    assert list(map(to_plain_text, list_intermediates(parse_expression("tr ABC")))) == ["A*B", "A*B*C", "tr(A*B*C)"]


@pytest.mark.parametrize(
    ("text", "position", "expected_masks"),
    [
        ("A B", (0, 1), {"A": [[1, 1], [0, 0]], "B": [[0, 1], [0, 1]]}),
        ("tr(A)", (0, 0), {"A": [[1, 0], [0, 1]]}),
        ("∇_A tr AB", (0, 1), {"B": [[0, 0], [1, 0]]}),
        ("2 A' + B .* C", (0, 1), {"A": [[0, 0], [1, 0]], "B": [[0, 1], [0, 0]], "C": [[0, 1], [0, 0]]}),
        ("∇_A |A|", (0, 0), {"A": [[0, 0], [0, 1]]}),
        ("sum(A[i,k] B[k,1], k)", (0, 0), {"A": [[0, 0], [1, 1]], "B": [[1, 0], [1, 0]]}),
    ],
)
def test_provenance(text, position, expected_masks):
    masks = compute_provenance(parse_with_shapes(text, MATRICES), *position, index_values={"i": 2})
    assert {
        node.name: mask.astype(int).tolist() for node, mask in masks.items() if node.op is op.symbol
    } == expected_masks


def test_entries_outside_provenance_do_not_affect_value():
    perturbed_count = 0
    for seed in range(60):
        values, function = random_trees.generate_values(seed), random_trees.generate_gradient_problem(seed, 3)[0]
        masks, other_values = compute_provenance(function, 0, 0), random_trees.generate_values(seed + 1)
        symbol_masks = {name: masks.get(node, False) for name, node in random_trees.SYMBOLS.items()}
        changed = {name: np.where(symbol_masks[name], values[name], other_values[name]) for name in values}
        before, after = (AdaptiveEvaluator(point).try_evaluate(function) for point in (values, changed))
        if isinstance(before, MatrixValue) and isinstance(after, MatrixValue):
            assert before.floats == pytest.approx(after.floats), function
            perturbed_count += not all(np.all(symbol_masks[name.name]) for name in function.free_symbols)
    assert perturbed_count > 5


@pytest.mark.parametrize(
    ("gradient", "x", "y", "expected_value"),
    [
        ("grad(sum(x.^y), y)", [0, 2], [0.5, 3], [0, 8 * np.log(2)]),
        ("grad(sum(x.^y), y)", [0, 2], [0, 3], None),
        ("grad(sum(x.^y), x)", [0, 0], [0, 1], [0, 1]),
        ("grad(sum(x.^y), x)", [0, 0], [0, 0.5], None),
        ("grad(sum(sqrt(y.*x)), x)", [1, 4], [0, 1], [0, 0.25]),
        ("grad(sum(sqrt(y.*x.^2)), x)", [1, 0], [0, 1], None),
        ("grad(sum(sqrt(abs(x) - x)), x)", [-1, 0], [0, 0], None),
    ],
)
def test_power_of_zero_has_gradient_only_where_smooth(gradient, x, y, expected_value):
    actual = try_evaluate_text(gradient, x=[[entry] for entry in x], y=[[entry] for entry in y])
    assert (
        actual.kind == "undefined" if expected_value is None else actual.floats.ravel() == pytest.approx(expected_value)
    )
