"""A true verdict must not rest on a size, a sign, a property or a convention that it does not name."""

import random
from fractions import Fraction
from math import prod

import numpy as np
import pytest

from engine.checker.bounds import get_bounds
from engine.checker.comparison import compare_sides
from engine.errors import NablabError
from engine.evaluation.arithmetic import FloatArithmetic
from engine.evaluation.evaluator import Evaluator
from engine.messages import translate
from tests.support.verdicts import check_text, parse_sides


def build_newton_identity(degree):
    """The elementary symmetric polynomial of the eigenvalues, which is 0 exactly at the sizes below `degree`."""
    definitions = ["c1 := tr(A)"]
    for order in range(2, degree + 1):
        terms = [f"{'+-'[k % 2 == 0]} {f'c{order - k}' if k < order else ''} tr(A^{k})" for k in range(1, order + 1)]
        definitions.append(f"c{order} := (0 {' '.join(terms)})/{order}")
    return " | ".join([f"c{degree} = 0", "A: n x n", *definitions])


@pytest.mark.parametrize(
    "claim",
    [
        "X inv(X'X) X' y = y | X: m x 7",
        "X inv(X'X) X' y = y | X: m x 11",
        "X inv(X'X) X' y = y | X: m x 25",
        "X' inv(X X') X w = w | X: 7 x n",
        "det(X'X) = 0 | X: m x 39",
        "det(X'X) = 0 | X: m x 60",
        "det(X'X) = 0 | X: m x 100",
        "adj(X'X) = 0 | X: m x 15",
        "det(X'X) det(Y Y') = 0 | X, Y: m x 13",
        "det(X'X) det(Y Y') det(Z'Z) det(W W') = 0 | X, Y: m x 8 | Z, W: p x 12",
        "det(A B) = 0 | A: 20 x n | B: n x 20",
        "det(X'X + C) = 0 | C := diag([0 0 0 0 0 0 0 0 0 0 0 1])",
        "det(X X') X[15,1] = 0 | X: m x n",
        "abs(n - 50) x = (50 - n) x | x: n x 1",
        "sum(abs(i - 30) x[i], i) = sum((30 - i) x[i], i)",
        "log(n - 50) = 0 | x: n x 1",
        "abs(tr(I) - 20) = 20 - tr(I) | I: n x n",
        "sqrt(n^2 - 100 n + 2500) = 50 - n | x: n x 1",
        "abs(sum(sigmoid(x)) - 50) = 50 - sum(sigmoid(x))",
        "(n-2)(n-3)(n-4)(n-5)(n-7)(n-9)(n-10) x = 0 | x: n x 1",
        "tr(A)^4 - 6 tr(A)^2 tr(A^2) + 3 tr(A^2)^2 + 8 tr(A) tr(A^3) - 6 tr(A^4) = 0",
        *map(build_newton_identity, (8, 10, 13, 20)),
    ],
    ids=lambda claim: claim[:60],
)
def test_failure_at_large_size_is_found(claim):
    assert check_text(claim).outcome == "fails"


@pytest.mark.parametrize(
    ("claim", "expected_text"),
    [
        ("X inv(X'X) X' y = y | X: m x 100", "m = 101"),
        ("det(X'X) = 0 | X: m x 500", "m = 501"),
        ("X inv(X'X) X' y = X X' inv(X X') y | X: m x p", "only where m = p"),
        ("X inv(X'X) X' y = X X' inv(X X') y | X: m x 12", "only where m = 12"),
        ("inv(A B) A = A inv(B A)", "only where m = n"),
        ("abs(exp(t) - t) = exp(t) - t | t: scalar", "is negative"),
        ("abs(sum(sigmoid(x)) - 5000) = 5000 - sum(sigmoid(x))", "is positive"),
    ],
)
def test_untried_case_is_undecided_and_named(claim, expected_text):
    verdict = check_text(claim)
    assert verdict.outcome == "undecided"
    assert expected_text in translate(verdict.grounds)


@pytest.mark.parametrize(
    "claim",
    [
        "abs((t-13)(t-14)) = (t-13)(t-14)",
        "abs(t^2 - 27 t + 182) = t^2 - 27 t + 182",
        "abs((t-13)(t-13.000000001)) = (t-13)(t-13.000000001)",
        "abs((t-1e9)(t-1e9-1)) = (t-1e9)(t-1e9-1)",
        "abs((t-777)^2 - 1e-40) = (t-777)^2 - 1e-40",
        "sqrt(((t-13)(t-14))^2) = (t-13)(t-14)",
        "sqrt(t^4 - 54 t^3 + 1093 t^2 - 9828 t + 33124) = t^2 - 27 t + 182",
        "((t^2 - 27 t + 182)^2)^(3/2) = (t^2 - 27 t + 182)^3",
        "abs(t^3 - 27 t^2 + 182 t) = abs(t) (t^2 - 27 t + 182)",
        "norm((t-13)(t-14) x) = (t-13)(t-14) norm(x)",
        "norm([3 (t^2 - 27 t + 182); 4 (t^2 - 27 t + 182)]) = 5 (t^2 - 27 t + 182)",
        "abs([t^2, (t-13)(t-14); 1, 2]) = [t^2, (t-13)(t-14); 1, 2]",
        "abs((t-13)^2 + (s-40)^2 - 0.01) = (t-13)^2 + (s-40)^2 - 0.01",
        "(abs((t-13)(t-14)) - (t-13)(t-14)) (abs((s-55)(s-56)) - (s-55)(s-56)) = 0",
        "abs(norm(x - 37)^2 - 0.01) = norm(x - 37)^2 - 0.01",
        "abs(norm(S - 37 I) - 0.1) = norm(S - 37 I) - 0.1 | S: n x n positive-definite",
        "abs((A - 13) .* (A - 13.001)) = (A - 13) .* (A - 13.001)",
        "sum(abs((x[i] - 13)^2 - 1e-6), i) = sum((x[i] - 13)^2 - 1e-6, i)",
        "grad(abs((t-13)(t-14)), t) = 2 t - 27",
        "abs(abs(t - 321) - 0.001) = abs(t - 321) - 0.001",
        "abs(abs(abs(t) - 500) - 0.01) = abs(abs(t) - 500) - 0.01",
        "abs((exp(t) - 500)(exp(t) - 501)) = (exp(t) - 500)(exp(t) - 501)",
        "abs(sin(t) + 0.9999999) = sin(t) + 0.9999999",
        "abs(0.5 - exp(-(t - 100)^2)) = 0.5 - exp(-(t - 100)^2)",
        "abs(log(t)^2 - 14 log(t) + 48.9999) = log(t)^2 - 14 log(t) + 48.9999",
        "exp(log(((t-13)(t-14))^2)/2) = (t-13)(t-14)",
        "exp(log((t^2 - 27 t + 182)(t - 13)(t - 14))/2) = (t-13)(t-14)",
        "sqrt(t^2 + s^2 + 2 t s + 2e9 (t + s) + 1e18) = t + s + 1e9",
        "norm(x (t-13)(t-14) - y (t-13)(t-14)) = (t-13)(t-14) norm(x - y)",
        "(abs(t-1000) + t - 1000)(abs(t-1000.001) - t + 1000.001) = 0",
        "(abs(x[1]-100) + x[1] - 100)(abs(x[2]+100) - x[2] - 100)(abs(x[3]-7000) + x[3] - 7000) = 0",
        "log(t) abs((t+5)(t^2 - 27 t + 182)) = log(t) (t+5)(t^2 - 27 t + 182)",
    ],
)
def test_failure_beyond_nondifferentiable_point_is_found(claim):
    text = f"{claim} | t, s: scalar"
    verdict = check_text(text)
    assert verdict.outcome == "fails"
    example = verdict.counterexample
    assert compare_sides(parse_sides(text), example.values, example.sizes) == "unequal"


@pytest.mark.parametrize(
    "claim",
    [
        "abs(norm(x - 37)^2 - 0.01) = norm(x - 37)^2 - 0.01",
        "norm((x'x - 1e-9) y) = (x'x - 1e-9) norm(y)",
        "abs(det(A) + det(A)^2 + 0.2499) = det(A) + det(A)^2 + 0.2499",
    ],
)
def test_narrow_failure_is_not_attributed_to_size_or_symmetry(claim):
    assert check_text(claim).hints == ()


def test_counterexample_lies_in_random_narrow_interval():
    rng = random.Random(3)
    for _ in range(10):
        low = Fraction(rng.randrange(-(10**7), 10**7), 10 ** rng.randrange(6))
        high = low + Fraction(1, 10 ** rng.randrange(12))
        polynomial = f"t^2 - ({low + high}) t + ({low * high})"
        example = check_text(f"abs({polynomial}) = {polynomial} | t: scalar").counterexample
        assert low < example.values["t"].item() < high


@pytest.mark.parametrize(
    "claim",
    [
        "x' A' = (A x)' | A: m x 500",
        "X' (X inv(X' X) X' y - y) = 0 | X: m x 7",
        "X X' inv(X X') y = y | X: m x p",
        "inv(A) A B = B | B: n x 200",
        "A^50 A^50 = A^100",
        "abs(t^2 - 2 t + 2) = t^2 - 2 t + 2",
        "abs(t^2 - 2 t s + 2 s^2) = t^2 - 2 t s + 2 s^2",
        "abs(t^4 - t + 1) = t^4 - t + 1",
        "abs(sin(t) + 1) = sin(t) + 1",
        "abs(sigmoid(x) - 1) = 1 - sigmoid(x)",
        "abs(x'x + 1000) = x'x + 1000",
        "abs(det(X'X + I)) = det(X'X + I)",
        "abs(tr(A'A)) = tr(A'A)",
        "abs(2 A'A) = 2 abs(A'A)",
        "abs(2 S) = 2 abs(S) | S: n x n positive-definite",
        "abs(2 D) = 2 abs(D) | D: n x n diagonal",
        "abs(det(Q)) = 1 | Q: n x n orthogonal",
        "abs(x .* y) = abs(x) .* abs(y)",
        "abs(2 X w - 2 y) = 2 abs(X w - y)",
        "sqrt(t^2) = abs(t)",
        "sqrt(4 x'A'A x) = 2 norm(A x) | A: 100 x 100",
        "sqrt(t) abs(t) = t^(3/2)",
        "norm(t x) = abs(t) norm(x)",
        "abs((t-13)(t-14)) = abs(t-13) abs(t-14)",
        "abs(n - 1) x = (n - 1) x | x: n x 1",
    ],
)
def test_true_claim_keeps_its_verdict(claim):
    assert check_text(f"{claim} | t, s: scalar").outcome in ("proved", "holds")


@pytest.mark.parametrize(
    ("claim", "expected_condition"),
    [
        ("sqrt(t)^2 = abs(t)", "t ≥ 0"),
        ("exp(log(t)) = abs(t)", "t > 0"),
        ("(t^(1/2))^2 = abs(t)", "t ≥ 0"),
        ("log(t^2) = 2 log(t)", "t > 0"),
        ("sqrt(x).^2 = abs(x)", "no entry of x negative"),
        ("sqrt(n - 5)^2 = abs(n - 5) | x: n x 1", "n − 5 ≥ 0"),
    ],
)
def test_restricted_domain_is_named(claim, expected_condition):
    verdict = check_text(f"{claim} | t: scalar")
    assert verdict.outcome in ("proved", "holds")
    assert expected_condition in map(translate, verdict.conditions)


@pytest.mark.parametrize(
    ("claim", "expected_assumption"),
    [
        ("grad(x' S x, x) = 2 S x | S: n x n symmetric", "S is symmetric"),
        ("abs(x' S x) = x' S x | S: n x n positive-definite", "S is positive-definite"),
        ("D E = E D | D, E: n x n diagonal", "E is diagonal"),
        ("x' x = x' x = x' Q' Q x | Q: n x n orthogonal", "Q is orthogonal"),
        ("exp(tr(A)) exp(tr(A)) = exp(2 tr(A))", "A is square"),
    ],
)
def test_grounds_list_assumptions(claim, expected_assumption):
    verdict = check_text(claim)
    assert expected_assumption in map(translate, verdict.assumptions)
    assert expected_assumption in translate(verdict.grounds)


@pytest.mark.parametrize(
    ("claim", "is_true", "expected_text"),
    [
        ("det(e^A) = e^(tr(A))", False, "entry by entry"),
        ("e^A e^(-A) = I", False, "entry by entry"),
        ("sin(X)^2 + cos(X)^2 = I", False, "entry by entry"),
        ("grad(tr(sin(X)), X) = cos(X)'", False, "entry by entry"),
        ("grad(tr(e^X), X) = (e^X)'", False, "entry by entry"),
        ("log(det(A)) = tr(log(A))", False, "entry by entry"),
        ("sqrt(A) sqrt(A) = A", False, "entry by entry"),
        ("e^N = I + N | N := [0 1; 0 0]", False, "entry by entry"),
        ("e^(A+B) = e^A .* e^B", True, "entry by entry"),
        ("grad(sum(sin(X)), X) = cos(X) | X: n x n", True, "entry by entry"),
        ("grad(tr(A S), S) = A + A' - diag(diag(A)) | S: n x n symmetric", False, "independent"),
        ("grad(logdet(S), S) = 2 inv(S) - diag(diag(inv(S))) | S: n x n positive-definite", False, "independent"),
        ("grad(logdet(S), S) = inv(S) | S: n x n positive-definite", True, "independent"),
        ("diff(tr(A S), S[1,2]) = A[2,1] | S: n x n symmetric", True, "independent"),
    ],
)
def test_deciding_convention_is_named(claim, is_true, expected_text):
    verdict = check_text(claim)
    assert (verdict.outcome in ("proved", "holds")) == is_true
    text = translate(verdict.grounds if is_true else verdict.hints[0].message)
    assert expected_text in text
    assert ("the claim is false" if is_true else "the sides agree in") in text


@pytest.mark.parametrize(
    "claim",
    [
        "(e^A)' = e^(A') | A: n x n",
        "e^(A + B) = e^A e^B | A, B: n x n",
        "exp(x + y) = exp(x) .* exp(y)",
        "sin(-X) = -sin(X) | X: n x n",
        "grad(tr(S), S) = I | S: n x n symmetric",
        "grad(tr(A S), S) = 3 A | S: n x n symmetric",
    ],
)
def test_irrelevant_convention_is_not_named(claim):
    assert not any("Here" in translate(assumption) for assumption in check_text(claim).assumptions)


def build_random_scalar(rng, depth):
    if not depth:
        return rng.choice(["t", "s", "2", "0.5", "(-3)", "(x'x)", "(x'y)", "tr(A'A)", "sum(exp(x))", "det(A'A)"])
    left, right = (build_random_scalar(rng, depth - 1) for _ in range(2))
    function = rng.choice(["abs", "sqrt", "exp", "log", "sin", "sigmoid", "tanh"])
    binary = f"({left} {rng.choice('+-*/')} {right})"
    return rng.choice([binary, binary, f"{function}({left})", f"({left})^({rng.choice(['2', '3', '-1', '1/2'])})"])


def test_bounds_contain_floating_point_values():
    rng, numpy_rng, bounded_count = random.Random(5), np.random.default_rng(5), 0
    for _ in range(300):
        (expr,) = parse_sides(f"{build_random_scalar(rng, 3)} | t, s: scalar | A: 3 x 2 | x, y: 2 x 1")
        low, high = get_bounds(expr)
        for _ in range(5):
            values = {
                name.name: numpy_rng.normal(size=prod(name.shape)).reshape(name.shape) for name in expr.free_symbols
            }
            try:
                value = Evaluator(FloatArithmetic(), values).evaluate(expr).item()
            except NablabError:
                continue
            if np.isfinite(value):
                margin = 1e-9 * max(1, abs(value))
                assert low - margin <= value <= high + margin, expr
                bounded_count += low > -np.inf or high < np.inf
    assert bounded_count > 300
