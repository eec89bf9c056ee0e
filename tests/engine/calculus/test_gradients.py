from dataclasses import replace
from random import Random

import numpy as np
import pytest
import typst

from engine.algebra import operations as op
from engine.algebra.expression import get_subtree, walk
from engine.algebra.shapes import infer_sizes
from engine.calculus import rules
from engine.calculus.closed_form import derive_gradient
from engine.calculus.laws import LAWS, parse_law
from engine.calculus.numpy_source import generate_numpy_source
from engine.calculus.steps import create_step
from engine.errors import NablabError
from engine.evaluation.adaptive import AdaptiveEvaluator, MatrixValue
from engine.messages import LANGUAGES, translate
from engine.parsing.parse import parse_claim, parse_expression, parse_gradient, parse_worksheet
from engine.printing.plain import to_plain_text
from engine.simplifier.simplify import Simplifier
from tests.support import random_trees
from tests.support.oracle import CASE_DIRECTORY, compute_reference_value, load_cases, to_fraction_array

EXTRA_CASES = [
    (*line.split(" | "), "")[:4]
    for line in (CASE_DIRECTORY / "more-gradients.txt").read_text(encoding="utf-8").splitlines()[1:]
]


def derive_from_text(function, variable, *declarations):
    return derive_gradient(*parse_gradient(function, variable, declarations).args)


def get_declarations(case):
    symmetric = case.get("symmetric", ())
    return [f"{name}: {m} x {n}" + " symmetric" * (name in symmetric) for name, (m, n) in case["shapes"].items()]


def assert_gradient_correct(gradient, values, expected_value):
    """Compare the closed form, reparsed steps, occurrence terms and numpy function with `expected_value`."""
    evaluation = AdaptiveEvaluator(values, infer_sizes(gradient.unevaluated_expr.free_symbols, values, {}))
    approximation = pytest.approx(np.array(expected_value), rel=1e-7, abs=1e-9)
    assert evaluation.evaluate(gradient.expr).floats == approximation
    assert (gradient.steps[0].expr, gradient.steps[-1].expr) == (gradient.unevaluated_expr, gradient.expr)
    worksheet = parse_worksheet(gradient.to_worksheet(), shapes={name: value.shape for name, value in values.items()})
    assert not worksheet.error
    for line in (line for line in worksheet.lines if line.kind == "formula"):
        assert evaluation.evaluate(line.sides[0]).floats == approximation, line.text
    for previous, current in zip(gradient.steps, gradient.steps[1:], strict=False):
        assert get_subtree(previous.expr, current.source_path)
        assert all(get_subtree(current.expr, path) for path in current.changed_paths)
        assert all(translate(current.rule, language) for language in LANGUAGES)
    assert (
        sum((evaluation.evaluate(term).floats for _, term in gradient.terms), np.zeros(np.shape(expected_value)))
        == approximation
    )
    for path, _ in gradient.terms:
        occurrence = get_subtree(gradient.function, path)
        assert occurrence in walk(gradient.variable) or occurrence.op in (op.grad, op.diff)
    namespace = {}
    exec(generate_numpy_source(gradient), namespace)  # noqa: S102
    arguments = [values[name.name].astype(float) for name in gradient.unevaluated_expr.free_symbols]
    assert np.atleast_2d(namespace["gradient"](*arguments)) == approximation


def sample_matrix(name, sizes, rng):
    """Small positive entries keep logarithms and roots real; a dominant diagonal keeps inverses well-conditioned."""
    rows, columns = (
        sizes.setdefault(size, 4 - len(sizes) % 3) if isinstance(size, str) else size for size in name.shape
    )
    value = to_fraction_array([[rng.randint(5, 25) / 100 for _ in range(columns)] for _ in range(rows)])
    if "orthogonal" in name.properties:
        return np.roll(np.eye(rows, dtype=int), 1, axis=0).astype(object)
    value = value + np.eye(rows, columns, dtype=int) * (columns > 1) + 2 * (name.name == "b")
    return value + value.T if "symmetric" in name.properties else value


@pytest.mark.parametrize("case", load_cases("gradients"), ids=lambda case: case["id"])
def test_reference_gradients(case):
    values = {name: to_fraction_array(rows) for name, rows in case["values"].items()}
    assert_gradient_correct(
        derive_from_text(case["f"], case["wrt"], *get_declarations(case)), values, case["gradient_value"]
    )


@pytest.mark.parametrize(
    ("function", "variable", "textbook_form", "declarations"), EXTRA_CASES, ids=[case[0] for case in EXTRA_CASES]
)
def test_extra_gradients(function, variable, textbook_form, declarations):
    declarations = declarations.split(";") if declarations else []
    gradient, sizes, rng = derive_from_text(function, variable, *declarations), {}, Random(2)
    values = {name.name: sample_matrix(name, sizes, rng) for name in gradient.unevaluated_expr.free_symbols}
    shapes = {name: value.shape for name, value in values.items()}
    question, answer = (
        parse_claim(f"grad({function}, {variable}) = {textbook_form}", declarations, shapes).lines[0].sides
    )
    expected_value = compute_reference_value(question, values)
    assert AdaptiveEvaluator(values).evaluate(answer).floats == pytest.approx(expected_value)
    assert_gradient_correct(gradient, values, expected_value)


def test_closed_form_length_is_near_textbook_length():
    pairs = [
        (derive_from_text(case["f"], case["wrt"], *get_declarations(case)), case["gradient"])
        for case in load_cases("gradients")
    ]
    pairs += [
        (derive_from_text(f, x, *filter(None, rest.split(";"))), textbook_form)
        for f, x, textbook_form, rest in EXTRA_CASES
    ]
    long_forms = [
        gradient.expr
        for gradient, textbook_form in pairs
        if len(to_plain_text(gradient.expr)) > 1.5 * len(textbook_form)
    ]
    assert len(long_forms) <= 2, long_forms


def test_random_gradients_match_oracle():
    compared_count = 0
    for seed in range(1000, 1100):
        values, gradient = (
            random_trees.generate_values(seed),
            derive_gradient(*random_trees.generate_gradient_problem(seed, 3)),
        )
        try:
            compute_reference_value(gradient.function, values)
            expected_value = compute_reference_value(gradient.unevaluated_expr, values)
        except ArithmeticError:
            continue
        if isinstance(AdaptiveEvaluator(values).try_evaluate(gradient.expr), MatrixValue):  # Excludes singular points.
            assert_gradient_correct(gradient, values, expected_value)
            compared_count += 1
    assert compared_count > 85


def test_injected_wrong_rule_is_detected(monkeypatch):
    monkeypatch.setitem(rules.SCALAR_DERIVATIVES, op.cos, lambda u, y: op.sin(u))
    gradient, values = derive_from_text("sum(cos(x))", "x", "x: 2 x 1"), {"x": to_fraction_array([[1], [2]])}
    with pytest.raises(AssertionError):
        assert_gradient_correct(gradient, values, compute_reference_value(gradient.unevaluated_expr, values))


def test_simplification_preserves_value():
    compared_count = 0
    for seed in range(200):
        tree, evaluation = (
            random_trees.generate_tree(Random(seed), (2, 2), 3),
            AdaptiveEvaluator(random_trees.generate_values(seed)),
        )
        if isinstance(before := evaluation.try_evaluate(tree), MatrixValue):
            after = evaluation.evaluate(Simplifier(use_properties=True).simplify(tree))
            assert after.floats == pytest.approx(before.floats), tree
            compared_count += 1
    assert compared_count > 150


@pytest.mark.parametrize(
    ("function", "variable", "declaration", "textbook_form"),
    [
        ("tr ABA'C", "A", "A: m x n", "C*A*B + C'*A*B'"),
        ("1/2 (theta'X'X theta - 2 y'X theta + y'y)", "theta", "X: m x n", "X'*(X*theta - y)"),
        ("x'Ax", "x", "A: n x n", "(A + A')*x"),
        ("x'Ax", "x", "A: n x n symmetric", "2*A*x"),
        ("x'Ax", "x", "A := [1 2; 2 1]", "(A + A')*x"),
        ("r'r", "w", "r := y - X w", "-2*X'*r"),
        ("tr(A B)", "A", "A := [a b; c d]", "B'"),
        ("a*d - b*c", "A", "A := [a b; c d]", "[d -c; -b a]"),
        ("A[i,j]^2", "A", "A: m x n", "2*A[i,j]*unit(i, m)*unit(j, n)'"),
    ],
)
def test_closed_form_matches_textbook_form(function, variable, declaration, textbook_form):
    assert to_plain_text(derive_from_text(function, variable, declaration).expr) == textbook_form


def test_occurrence_terms_and_step_bindings():
    gradient = derive_from_text("tr ABA'C", "A")
    assert [(path, to_plain_text(term)) for path, term in gradient.terms] == [((0, 0), "C'*A*B'"), ((0, 2, 0), "C*A*B")]
    product, cycle, linear = gradient.steps[1:4]
    assert (product.rule.key, product.source_path, product.changed_paths) == ("gradient.product", (), ((0,), (1,)))
    assert [to_plain_text(value) for _, value in product.bindings] == ["A", "B*A'*C"]
    assert (cycle.law.text, cycle.source_path, cycle.changed_paths) == ("tr KUR = tr RKU", (0,), ((0,),))
    assert [(symbol.text, to_plain_text(value)) for symbol, value in linear.bindings] == [("K", "B*A'*C")]


@pytest.mark.parametrize("rule", LAWS)
def test_every_law_is_true(rule):
    definitions = ["U := A A + K", "V := A' R", "f := tr(A K A)", "g := det(A)", "c := tr(K)", "u := diag(U)"]
    definitions += ["h := sin(f)", "d := cos(f)", "F := sin(U)", "D := cos(U)"]
    worksheet = parse_claim(LAWS[rule], ["A, K, R, M, G: 3 x 3", "k: 3 x 1", *definitions])
    rng = Random(3)
    evaluation = AdaptiveEvaluator({text: sample_matrix(name, {}, rng) for text, name in worksheet.symbols.items()})
    left, right = (evaluation.evaluate(side).floats for side in worksheet.lines[0].sides)
    assert left == pytest.approx(right + 0 * left)
    assert len(parse_law(rule)) == 2
    assert typst.compile(f"$ {create_step(op.ONE, rule).law.typst} $".encode(), format="svg", ignore_system_fonts=True)


def test_numpy_function_accepts_keyword_names_and_1d_arrays():
    namespace = {}
    exec(generate_numpy_source(derive_from_text("lambda r'r", "w", "r := w - v", "v := [1; 2]")), namespace)  # noqa: S102
    assert namespace["gradient"](lambda_=3, w=[2, 2], v=[1, 2]).tolist() == [[6], [0]]


def test_long_derivation_is_truncated_and_exponential_one_raises():
    gradient = derive_from_text(" + ".join(["tr(A B)"] * 200), "A")
    assert to_plain_text(gradient.expr) == "200*B'"
    assert len(gradient.steps) < 130
    doubling = [f"A{k + 1} := A{k} A{k}" for k in range(30)]
    with pytest.raises(NablabError) as error:
        derive_gradient(parse_expression("tr(A30)", ["A0: 2 x 2", *doubling]), op.create_symbol("A0", (2, 2)))
    assert error.value.kind == "limit"


@pytest.mark.parametrize("rewrites", [(), (lambda node: op.transpose(*node.args),)])
def test_operation_without_rule_uses_rewrite_or_pullback(rewrites):
    custom_transpose = replace(op.transpose, name="mirrored", spellings=("mirrored",), rewrites=rewrites)
    a, b = op.create_symbol("A", (2, 3)), op.create_symbol("B", (2, 3))
    gradient = derive_gradient(op.trace(op.mul(custom_transpose(a), b)), a)
    assert gradient.expr is gradient.steps[-1].expr is gradient.terms[0][1] is b
