import json
import random
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest

from engine.algebra import operations as op
from engine.checker.claims import check_equation
from engine.checker.comparison import compare_sides
from engine.checker.sampling import GENERAL_DISTRIBUTIONS, SMALL_INTEGER_DISTRIBUTIONS, sample_matrix
from engine.errors import NablabError
from engine.messages import translate
from tests.support.verdicts import check_text, parse_sides

CASES = json.loads((Path(__file__).parents[2] / "cases" / "identities.json").read_text(encoding="utf-8"))


def to_fraction_array(rows):
    return np.array([[Fraction(str(entry)) for entry in row] for row in rows], dtype=object)


def format_case(case):
    return " | ".join(
        [case["claim"], *(f"{name}: {rows} x {columns}" for name, (rows, columns) in case["shapes"].items())]
    )


@pytest.mark.parametrize("case", [case for case in CASES if "error" not in case], ids=lambda case: case["id"])
def test_reference_identities(case):
    sides, verdict = parse_sides(format_case(case)), check_text(format_case(case))
    agreement = compare_sides(sides, {name: to_fraction_array(rows) for name, rows in case["values"].items()})
    if case["holds"]:
        assert verdict.outcome == "proved"
        assert agreement in ("equal", "overlap")
    else:
        assert (verdict.outcome, agreement) == ("fails", "unequal")
        assert compare_sides(sides, verdict.counterexample.values) == "unequal"
        assert {entry for value in verdict.counterexample.values.values() for entry in value.flat} <= {-1, 0, 1}


@pytest.mark.parametrize(
    "claim",
    [
        "tr(A B C) = tr(C A B) = tr(B C A)",
        "det(I + A B) = det(I + B A) | A: m x n | B: n x m",
        "inv(A + u v') = inv(A) - inv(A) u v' inv(A)/(1 + v' inv(A) u)",
        "adj(A B) = adj(B) adj(A)",
        "A^2 - tr(A) A + det(A) I = 0 | A: 2 x 2",
        "inv(A) A = I | A := [1 1/2 1/3; 1/2 1/3 1/4; 1/3 1/4 1/5]",
        "(A B)[i,j] = sum(A[i,k] B[k,j], k)",
        "A[9,9] = A'[9,9]",
        "tr(I) = n | I: n x n",
        r"\sum_{i=1}^m (\theta^T x^{(i)} - y^{(i)})^2 = norm(X theta - y)^2",
        "tr(I) = n | A: n x n",
        "grad(x' S x, x) = 2 S x | S: n x n symmetric",
        "D E = E D | D, E: n x n diagonal",
        "norm(Q x) = norm(x) | Q: n x n orthogonal",
        "grad(norm(x), x) = x/norm(x)",
        "grad(sum(tanh(x)), x) = 1 - tanh(x).^2",
        "grad(sum(sigmoid(x)), x) = sigmoid(x) .* (1 - sigmoid(x))",
        "grad(log(sum(exp(x))), x) = exp(x)/sum(exp(x))",
    ],
)
def test_rational_identity_is_proved(claim):
    assert check_text(claim).outcome == "proved"


@pytest.mark.parametrize(
    "claim",
    [
        "exp(x + y) = exp(x) .* exp(y)",
        "sin(1)^2 + cos(1)^2 = 1",
        "log(alpha - 1000) + log(2) = log(2 alpha - 2000)",
        "abs(x' S x) = x' S x | S: n x n positive-definite",
        "logdet(S T) = logdet(S) + logdet(T) | S, T: n x n positive-definite",
        "X' (X inv(X' X) X' y - y) = 0 | X: m x 10",
        "Q Q = I | Q: n x n orthogonal symmetric",
        "det(A B) = det(A) det(B) | A, B: 14 x 14",
    ],
)
def test_trials_alone_give_outcome_holds(claim):
    assert check_text(claim).outcome == "holds"


@pytest.mark.parametrize(
    "claim",
    [
        "1.000000001 tr(B A) = tr(A B)",
        "alpha = alpha + 1e-1000",
        "exp(x) = exp(x) + 1e-500",
        "tanh(1000) = 1",
        "sin(1e-200) = 1e-200",
        "pi = 3.14159265358979323846264338327950288419716939937510582097494459230781640628620899862803482534211706798",
        "abs(alpha + 1000) = alpha + 1000",
        "sqrt(alpha^2) = alpha",
        "abs((alpha - 3) (alpha - 4)) = (alpha - 3) (alpha - 4)",
        "abs(tr(A' A) + tr(A)) = tr(A' A) + tr(A)",
        "det(X' X) = 0 | X: n x 12",
        "det(Q) = 1 | Q: n x n orthogonal",
        "abs(x' S x) = x' S x | S: n x n symmetric",
        "det(A B) det(B A) = 0 | A: m x n | B: n x m",
        "det(A B) = 0 | A: m x n | B: n x m",
        "((9^1000)^1000)^1000 = 1",
    ],
)
def test_tiny_or_size_dependent_difference_fails(claim):
    assert check_text(claim).outcome == "fails"


@pytest.mark.parametrize(
    "claim",
    [
        "sigmoid(1000000) = 1",
        "tr(A B) = tr(B A) | A, B: 1000 x 1000",
        "(alpha^1000)^1000 + alpha^3 = (alpha^1000)^1000 + alpha",
    ],
)
def test_claim_over_budget_is_undecided(claim):
    assert check_text(claim).outcome == "undecided"


@pytest.mark.parametrize(
    ("claim", "kind", "expected_text"),
    [
        ("grad(tr(A B), A) = B", "transposed", "B should be Bᵀ"),
        ("grad(x' A y, A) = y x'", "transposed", "yxᵀ should be xyᵀ"),
        ("grad(log(det(A)), A) = inv(A)", "transposed", "A⁻¹ should be (A⁻¹)ᵀ"),
        ("grad(tr(A B A' C), A) = C A B + C' A B", "transposed", "in CᵀAB, B should be Bᵀ"),
        ("grad(1/2 norm(X theta - y)^2, theta) = X' (y - X theta)", "sign", "negative"),
        ("grad(1/2 norm(X theta - y)^2, theta) = X' X theta + X' y", "sign", "Xᵀy has the wrong sign"),
        ("grad(norm(X theta - y)^2, theta) = X' (X theta - y)", "factor", "left side is 2 times"),
        ("grad(norm(x), x) = 3 x/norm(x)", "factor", "right side is 3 times"),
        ("grad(det(A), A) = inv(A)'", "factor", "|A| times"),
        ("grad(tr(A B A' C), A) = C' A B'", "missing-term", "is CAB"),
        ("grad(1/2 norm(X theta - y)^2, theta) = X' X theta", "missing-term", "is −Xᵀy"),
        ("(A + B)^2 = A^2 + B^2", "missing-term", "is AB + BA"),
        ("grad(x' A x, x) = A x", "missing-term", "is Aᵀx"),
        ("(A B)' = A' B'", "order", "should be BᵀAᵀ"),
        ("inv(A B) = inv(A) inv(B)", "order", "should be B⁻¹A⁻¹"),
        ("tr(A B C) = tr(A C B) | A := [1 2; 3 4] | B := [5 6; 7 8] | C := [1 2; 0 1]", "order", "ACB should"),
        ("grad(x' A x, x) = 2 A x", "symmetric-only", "A is symmetric"),
        ("grad(x' A x, x) = 2 A x | A := [1 2; 3 4] | x := [1; 1]", "symmetric-only", "A is symmetric"),
        ("tr(A B C) = tr(A C B)", "order", "ACB should be ABC"),
        ("det(alpha A) = alpha det(A) | A: 3 x 3", "factor", "α² times"),
        ("det(2 A) = 2 det(A)", "factor", "2^{n − 1} times"),
        ("tr(X inv(X' X) X') = m | X: m x n", "size-only", "square X"),
        ("A x + A' x = 2 A x", "symmetric-only", "A is symmetric"),
        ("B = grad(tr(A B), A)", "transposed", "should be"),
        ("X inv(X' X) X' = I", "size-only", "square X"),
        ("inv(A) = (tr(A) I - A)/det(A) | A: 3 x 3", "size-only", "A (2×2)"),
        ("tr(A B) = tr(A) tr(B)", "size-only", "true of scalars"),
    ],
)
def test_first_hint_identifies_error(claim, kind, expected_text):
    hint = check_text(claim).hints[0]
    assert hint.kind == kind
    assert expected_text in translate(hint.message)


@pytest.mark.parametrize("claim", ["inv(A + 1e-9 I) = inv(A)", "det(Q) = 1 | Q: n x n orthogonal", "exp(x) = x"])
def test_undiagnosed_failure_has_no_hints(claim):
    assert check_text(claim).hints == ()


def test_counterexample_is_minimal_and_confirmed_by_mpmath():
    example = check_text("tr(A B C) = tr(C A B) = tr(A C B)").counterexample
    a, b, c = (mpmath.matrix(example.values[name].astype(int).tolist()) for name in "ABC")
    left, right = (sum(product[k, k] for k in range(2)) for product in (c * a * b, a * c * b))
    assert (left, right) == (example.left.entries.item(), example.right.entries.item())
    assert left != right
    assert [abs(value).sum() for value in example.values.values()] == [1, 1, 1]
    assert set(example.sizes.values()) == {2}


@pytest.mark.parametrize("claim", ["grad(tr(A B), A) = B", "tr(A + I) = tr(A) + 1", "exp(alpha x) = alpha exp(x)"])
def test_counterexample_has_no_zero_matrix(claim):
    assert all(value.any() for value in check_text(claim).counterexample.values.values())


@pytest.mark.parametrize(
    ("claim", "expected_text"),
    [
        ("det(x y') = 0", "But it fails where n = 1."),
        ("exp(x + y) = exp(x) .* exp(y)", "at sizes from 2 to 9."),
        ("det(A') = det(A)", "at n = 2, 3, 4, 5."),
    ],
)
def test_true_verdict_lists_covered_sizes(claim, expected_text):
    grounds = translate(check_text(claim).grounds)
    assert expected_text in grounds
    assert ("fails" in grounds) == ("fails" in expected_text)


def test_hints_for_missing_identity_inner_sign_and_missing_constant():
    assert [hint.kind for hint in check_text("A x + lambda x = (A + lambda) x").hints] == ["factor"]
    assert [hint.kind for hint in check_text("grad(sum(log(1 + exp(x))), x) = sigmoid(-x)").hints] == ["sign"]
    assert [hint.kind for hint in check_text("grad(x' log(x), x) = log(x)").hints] == ["missing-term"]


def test_chain_reports_index_of_failing_pair():
    assert check_text("tr(A B C) = tr(C A B) = tr(A C B)").pair_index == 1


def test_counterexample_reports_free_indices():
    example = check_text("A[i,j] = A[j,i]").counterexample
    i, j = example.indices["i"] - 1, example.indices["j"] - 1
    assert example.values["A"][i, j] != example.values["A"][j, i]


def test_defined_symbols_are_not_sampled():
    assert check_text("A B = B A | A := [2 0; 0 2]").outcome == "proved"
    assert list(check_text("A B = B A | A := [2 0; 0 3]").counterexample.values) == ["B"]


def test_counterexample_preserves_declared_properties():
    value = check_text("inv(S) = S | S: n x n positive-definite").counterexample.values["S"].astype(float)
    assert (value == value.T).all()
    assert np.linalg.eigvalsh(value).min() > 0


@pytest.mark.parametrize("distribution", GENERAL_DISTRIBUTIONS + SMALL_INTEGER_DISTRIBUTIONS)
def test_properties_are_sampled_exactly(distribution):
    rng = random.Random(1)
    orthogonal, definite = (
        sample_matrix((4, 4), [name], distribution, rng) for name in ("orthogonal", "positive-definite")
    )
    assert (orthogonal @ orthogonal.T == np.eye(4)).all()
    assert (definite == definite.T).all()
    assert np.linalg.eigvalsh(definite.astype(float)).min() > 0


def test_verdict_lists_sizes_and_conditions():
    verdict = check_text("X' (y - X inv(X' X) X' y) = 0 | X: m x p")
    assert "(m, p) = (3, 2)" in translate(verdict.grounds)
    assert "(2, 3)" not in translate(verdict.grounds)
    assert [translate(condition) for condition in verdict.conditions] == ["XᵀX invertible"]


@pytest.mark.parametrize("claim", ["inv(x y') = inv(y x')", "log(-1 - alpha^2) = 0", "1/0 = 1"])
def test_nowhere_defined_claim_raises(claim):
    with pytest.raises(NablabError) as error:
        check_text(claim)
    assert error.value.kind == "undefined"


@pytest.mark.parametrize(
    ("claim", "value", "agreement"),
    [
        ("A = A'", [[1, 2], [2, 1]], "equal"),
        ("A = A' = 2 A", [[1, 2], [2, 1]], "unequal"),
        ("inv(A) A = I", [[1, 2], [2, 4]], "undefined"),
        ("exp(A) .* exp(A) = exp(2 A)", [[1, 2], [3, 4]], "overlap"),
        ("grad(sqrt(2) + log(tr(A)), A) = 0", [[-1, 0], [0, -1]], "undefined"),
    ],
)
def test_sides_are_compared_at_given_values(claim, value, agreement):
    assert compare_sides(parse_sides(claim), {"A": to_fraction_array(value)}) == agreement


def test_progress_callback_cancels_check():
    calls = []

    def report_progress(fraction):
        calls.append(fraction)
        if len(calls) == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check_equation(parse_sides("det(A B) = det(A) det(B) | A, B: 8 x 8"), report_progress)
    assert all(0 <= fraction < 1 for fraction in calls)


def test_injected_wrong_pullback_is_refuted():
    original_pullback = op.inverse.pullback
    claim = "grad(tr(inv({0}) B), {0}) = -(inv({0}) B inv({0}))'"
    assert check_text(claim.format("A")).outcome == "proved"
    object.__setattr__(op.inverse, "pullback", lambda node, gradient, k: op.neg(op.mul(node, gradient, node)))
    try:
        assert check_text(claim.format("W9")).outcome == "fails"
    finally:
        object.__setattr__(op.inverse, "pullback", original_pullback)


def build_random_formula(rng, depth):
    """Return the source of a random formula and a function that evaluates it in floating point."""
    if not depth:
        name = rng.choice("AB")
        return name, lambda values: values[name]
    (first, evaluate_first), (second, evaluate_second) = (build_random_formula(rng, depth - 1) for _ in range(2))
    return rng.choice(
        [
            (f"({first} {second})", lambda values: evaluate_first(values) @ evaluate_second(values)),
            (f"({first} + {second})", lambda values: evaluate_first(values) + evaluate_second(values)),
            (f"({first})'", lambda values: evaluate_first(values).T),
            (f"inv({first})", lambda values: np.linalg.inv(evaluate_first(values))),
        ]
    )


def test_verdicts_on_random_claims_agree_with_floating_point():
    rng, outcomes = random.Random(7), set()
    values = dict(zip("AB", np.random.default_rng(7).normal(size=(2, 3, 3)), strict=True))
    for _ in range(60):
        (first, evaluate_first), (second, evaluate_second) = (
            build_random_formula(rng, rng.choice((1, 2))) for _ in range(2)
        )
        function_name, numpy_function = rng.choice([("tr", np.trace), ("det", np.linalg.det)])
        outcome = check_equation(
            parse_sides(f"{function_name}({first}) = {function_name}({second}) | A, B: 3 x 3")
        ).outcome
        assert (outcome != "fails") == np.isclose(
            numpy_function(evaluate_first(values)), numpy_function(evaluate_second(values)), rtol=1e-9
        ), (first, second)
        outcomes.add(outcome)
    assert {"proved", "fails"} <= outcomes


def test_narrow_failure_has_no_size_hint():
    verdict = check_text("abs(tr(A' A) + tr(A)) = tr(A' A) + tr(A)")
    assert (verdict.counterexample.sizes, verdict.hints) == ({"n": 2}, ())
