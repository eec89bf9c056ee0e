import pytest
import typst as compiler

from engine.algebra import operations as op
from engine.algebra.expression import find_occurrences, walk
from engine.parsing.parse import parse_claim, parse_expression
from engine.printing.plain import to_plain_text
from engine.printing.typeset import to_latex, to_math, to_typst, to_unicode
from tests.support.random_trees import DECLARATIONS, SYMBOLS, generate_gradient_problem

TREES = [generate_gradient_problem(seed)[0] for seed in range(250)]
OTHER_TEXTS = ("J/m", "zeros(m, 2)", "const(X + X)'", "const(X) y", "nthroot(X, 3)", "W^{(2)}' X")
OTHER_TREES = [parse_expression(text, ["X: m x n", "J := tr(X'X)"]) for text in OTHER_TEXTS]


def compile_svg(*formulas):
    return compiler.compile(
        "\n".join(f"$ {text} $" for text in formulas).encode(), format="svg", ignore_system_fonts=True
    )


def test_trees_cover_all_operations():
    assert {node.op for tree in TREES + OTHER_TREES for node in walk(tree)} == set(op.PUBLIC_OPERATIONS.values())


def test_plain_text_round_trips():
    assert [tree for tree in TREES if parse_expression(to_plain_text(tree), DECLARATIONS) is not tree] == []
    assert [
        tree for tree in OTHER_TREES if parse_expression(to_plain_text(tree), ["X: m x n", "J := tr(X'X)"]) is not tree
    ] == []


@pytest.mark.parametrize(
    "text",
    [
        "∇_A tr ABAᵀC = CAB + CᵀABᵀ",
        "∇_A |A| = |A|(A⁻¹)ᵀ",
        "tr AB = tr A tr B",
        "tr(A)B = tr(A + B)A",
        "½‖Xθ − y‖² = (tr A)²",
        "∑ᵢ aᵢⱼδᵢₖ = (AB)ⱼₖ",
        "tr((PQ)R)",
        "abs(|A|)",
        "W₁x − ŷ",
    ],
)
def test_unicode_matches_textbook_notation(text):
    sides = parse_claim(text).lines[0].sides
    assert to_unicode(*sides) == text
    assert parse_claim(to_latex(*sides)).lines[0].sides == sides


def test_typst_compiles_with_every_occurrence_colored():
    assert compile_svg(*(to_typst(tree) for tree in OTHER_TREES))
    colored = [
        to_typst(tree, colors={path: "#0072B2" for node in walk(tree) for path in find_occurrences(tree, node)})
        for tree in TREES[:80]
    ]
    assert compile_svg(*colored, *(to_typst(tree) for tree in TREES))


def test_color_applies_only_to_its_subtree():
    tree = op.mul(SYMBOLS["A"], SYMBOLS["B"])
    assert compile_svg(to_typst(tree, colors={(1,): "#c4500a"})).count(b"#c4500a") == 1
    with pytest.raises(ValueError, match="red"):
        to_typst(tree, colors={(1,): "red"})


@pytest.mark.parametrize("name", ['a")#panic("x', "$#panic()$", "a_b_c", "\\", "pi2", "价格", "x_\\input{y}", "a\nb"])
def test_symbol_names_are_escaped(name):
    tree = op.transpose(op.create_symbol(name, (2, 2)))
    assert compile_svg(to_typst(tree), to_math(op.add(*[tree] * 60)).typst)
    assert "\\input" not in to_latex(tree)
    assert "$" not in to_latex(tree)
