"""Printed formulas parse to the same expression."""

from random import Random

import numpy as np
import pytest

from engine.algebra import operations as op
from engine.algebra.expression import substitute
from engine.calculus.closed_form import derive_gradient
from engine.errors import NablabError
from engine.evaluation.adaptive import AdaptiveEvaluator
from engine.parsing.parse import parse_claim, parse_expression, parse_gradient
from engine.printing.plain import to_plain_text
from engine.printing.typeset import to_latex, to_unicode
from tests.support.oracle import load_cases
from tests.support.random_trees import SYMBOLS, generate_gradient_problem, generate_values

# Names that collide with functions, constants, differentials, transposes, entries and labels.
MATRIX_NAMES = ["T", "W1", "W2", "W^{(1)}", "W^{[2]}", "Sigma", "X_train", "Theta_hat", "J", "Delta", "E", "Var"]
VECTOR_NAMES = ["d", "f", "a", "theta", "theta1_hat", "best", "x_new", "b^{(t-1)}", "r", "c", "beta"]
SCALAR_NAMES = ["t", "sigma", "lambda", "delta", "h", "n", "rate", "b0"]


def rename_symbols(tree, rng):
    """Return the tree with ambiguous names, its declarations, and the new name of each old one."""
    new_names = dict(zip("ABCDS", rng.sample(MATRIX_NAMES, 5), strict=True))
    new_names |= dict(zip("xy", rng.sample(VECTOR_NAMES, 2), strict=True)) | {"alpha": rng.choice(SCALAR_NAMES)}
    if rng.random() < 0.4:
        new_names = {name: name for name in SYMBOLS}
    symbols = {old: op.create_symbol(new_names[name], old.shape, old.properties) for name, old in SYMBOLS.items()}
    declarations = [
        f"{new.name}: {new.shape[0]} x {new.shape[1]} {' '.join(new.properties)}" for new in symbols.values()
    ]
    return substitute(tree, symbols), declarations, new_names


def evaluate(tree, point):
    value = AdaptiveEvaluator(point, budget=0).try_evaluate(tree)
    return None if isinstance(value, NablabError) else value.floats


def assert_same_value(actual, expected, point, text):
    assert actual.shape == expected.shape, text
    if (expected_value := evaluate(expected, point)) is not None:
        np.testing.assert_allclose(evaluate(actual, point), expected_value, rtol=1e-6, atol=1e-9, err_msg=text)


@pytest.mark.parametrize("first_seed", range(0, 600, 100))
def test_random_trees_round_trip(first_seed):
    for seed in range(first_seed, first_seed + 100):
        tree, declarations, new_names = rename_symbols(
            generate_gradient_problem(seed, depth=3 + seed % 2)[0], Random(seed)
        )
        point = {new_names[name]: value for name, value in generate_values(seed).items()}
        assert parse_expression(to_plain_text(tree), declarations) is tree, to_plain_text(tree)
        # LaTeX has one spelling for some pairs of equal trees, such as x.^2 and x^2 of a scalar.
        line = parse_claim(to_latex(tree), declarations).lines[0]
        assert not line.error, (to_latex(tree), str(line.error))
        assert_same_value(line.sides[0], tree, point, to_latex(tree))
        # The Unicode form omits sizes, so parsing may fail, but it must not change the value.
        line = parse_claim(to_unicode(tree), declarations).lines[0]
        if not line.error and not any(sign in to_unicode(tree) for sign in ("𝟏", "𝐞")):
            assert_same_value(line.sides[0], tree, point, to_unicode(tree))


@pytest.mark.parametrize("case", load_cases("gradients"), ids=lambda case: case["id"])
def test_gradient_steps_round_trip(case):
    declarations = [f"{name}: {rows} x {columns}" for name, (rows, columns) in case["shapes"].items()]
    point = {name: np.array(value, float) for name, value in case["values"].items()}
    for step in derive_gradient(*parse_gradient(case["f"], case["wrt"], declarations).args).steps:
        for text in (to_plain_text(step.expr), to_latex(step.expr)):
            line = parse_claim(text, declarations).lines[0]
            assert not line.error, (text, str(line.error))
            assert_same_value(line.sides[0], step.expr, point, text)


@pytest.mark.parametrize(
    "text",
    [
        r"\sum_{i=1}^n i x_1",
        r"\sum_{i,j=1}^n i j",
        "W^{(2)}' W^{[1]} x",
        r"\sum_i \mathbf{x}_i \mathbf{x}_i^T",
        r"\frac1m \sum_{i=1}^m (\theta^T x^{(i)} - y^{(i)})^2",
        r"\sqrt[3]{t^2} \mathbf{1}_n",
        r"\hat\theta_1^T A_{LS} x_{new}",
        r"\sum_p a_{pi} b_{pj}",
        "tr(A B)^2 + tr(A + B) tr(A)",
        "det(A + B) A + tr(A + B) A",
    ],
)
def test_text_without_declarations_round_trips(text):
    tree = parse_expression(text)
    assert [to_latex(parse_expression(printed)) for printed in (to_plain_text(tree), to_latex(tree))] == [
        to_latex(tree)
    ] * 2
