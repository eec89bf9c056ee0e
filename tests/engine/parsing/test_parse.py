from random import Random

import pytest

from engine.algebra import operations as op
from engine.errors import NablabError
from engine.evaluation.adaptive import AdaptiveEvaluator
from engine.messages import LANGUAGES, translate
from engine.parsing.parse import parse_claim, parse_expression, parse_gradient, parse_worksheet
from engine.printing.plain import to_plain_text
from engine.printing.typeset import to_latex, to_typst, to_unicode
from tests.support.oracle import CASE_DIRECTORY, load_cases

SPELLINGS = {
    "tr(A)*tr(B)": ["tr A tr B", "trAtrB", r"\mathrm{Tr}\,A\cdot\mathrm{Tr}\,B", "tr[A] tr{B}"],
    "tr(A)*B": ["tr(A) B", "tr (A) B"],
    "tr(A*B) + tr(C)": ["tr AB + tr C", "tr A*B + tr C", "np.trace(A @ B) + C.trace()"],
    "grad(tr(A*B), A')": [r"\bigtriangledown_{A^T} tr AB", "∇_{Aᵀ} tr AB", r"\nabla_{A^\top}\operatorname{tr}AB"],
    "grad(1/2*x'*A*x, x)": ["∇_x ½ xᵀAx", r"\frac{\partial}{\partial \mathbf{x}} \tfrac12 x^TAx", "∂(1/2 x'Ax)/∂x"],
    "grad(det(A), A)": [r"\nabla_A |A|", r"&\nabla_{A}\left|A\right| \tag{4}", r"\nabla_A \lvert A\rvert."],
    "det(A)*det(B)": ["|A||B|", "det A det B", "det A · det B"],
    "det(A)*inv(A)'": ["det A · (A⁻¹)ᵀ", "|A| A⁻ᵀ", r"\det(A)\,A^{-\top}", "np.linalg.det(A) * np.linalg.inv(A).T"],
    "abs(det(A) - det(B))": ["||A| - |B||", "| |A| - |B| |"],
    "norm(x)*norm(y)": [
        "||x|| ||y||",
        "||x||||y||",
        "‖x‖‖y‖",
        r"\left\|x\right\|_2\lVert y\rVert",
        "norm(x, 2) norm(y)",
    ],
    "norm(A)^2": [r"\|A\|_F^2", "np.linalg.norm(A, 'fro')**2", "‖𝐀‖²", r"{\left\Vert A \right\Vert}^{2}"],
    "X'*r": ["X^Tr", "X^{T} r", "X.T@r", "X’r", "X^⊤r", r"X^\mathsf{T}r", "X.T.dot(r)", r"X^{\prime}r"],
    "W1*x + b1": ["W1x + b1", "W₁x + b₁", "W_1 x + b_{1}", r"\mathbf{W}_1\mathbf{x}+\boldsymbol{b}_1"],
    "Sigma*mu": ["Σμ", r"\Sigma\mu", "Sigmamu", r"\boldsymbol{\Sigma}\bm{\mu}"],
    "A.*B": ["A∘B", "A ⊙ B", r"A \odot B", r"A\circ B"],
    "y_hat - y": ["ŷ − y", r"\hat{y} - y", r"\hat y-y"],
    "sum(A[i,k]*B[k,i], i, k)": [r"\sum_{i,k} a_{ik} b_{ki}", "∑_{i,k} aᵢₖbₖᵢ", "sum(A[i, k] B[k, i], i, k)"],
    "[1 -2; 1/2 1e-9]": [
        "[1, -2; ½, 1e-9]",
        "[[1 -2]\n [0.5 1E-9]]",
        r"\begin{pmatrix}1&-2\\\frac12&1e-9\\\end{pmatrix}",
    ],
    "[a + b, c]": ["[a + b c]", "[a+b c]", "【a＋b，c】"],
    "[a*b c]": ["[a b, c]", "[ab c]"],
    "det([a b; c d])": [r"\begin{vmatrix}a&b\\c&d\end{vmatrix}", "det[a b; c d]", "|[a b; c d]|"],
    "norm([3; 4])": [r"\begin{Vmatrix}3\\4\end{Vmatrix}"],
    "-alpha^2": ["−α²", "-(alpha^2)"],
    "(A^2)^3": ["A^2^3"],
    "1/2*alpha": ["1/2 alpha", "1/2α", r"\frac{1}{2}\alpha"],
    "grad(x'*x, x)": ["d/dx x'x", "d/dx(x'x)", "d(x'x)/dx", "d x'x / dx"],
    "grad(d'*theta, theta)": ["d/dtheta (d'θ)", "d(d'θ)/dθ"],
    "grad(x'*A*x, x)": ["∇ₓ xᵀAx", "∇x x⊤Ax", r"\frac{d x^TAx}{dx}", r"{\partial x^TAx \over \partial x}"],
    "grad(tr(A*B), A)": ["∇AtrAB", r"\frac{\mathrm{d}}{\mathrm{d}A} tr AB"],
    "1/2*norm(x)^2": [r"{1 \over 2}\|x\|^2_2", r"1⁄2 \left|\left|x\right|\right|^{2}_{2}"],
    "sum(x.^2)": ["np.sum(x**2)", "np.square(x).sum()"],
    "inv(A)*b": ["np.linalg.solve(A, b)", "np.matmul(np.linalg.inv(A), b)", "A**-1 b"],
    "sum(A[i,i], i)": ["Σᵢ aᵢᵢ", "Σ_i a_ii"],
    "Sigma[i,j]*alpha": ["Σᵢⱼ α"],
    "X[i,j]*y[i]": ["x_j^{(i)} y^{(i)}"],
    "eye(2)": [r"I_{2\times 2}"],
    "[1 2; 3 4]": ["np.array([[1, 2], [3, 4]], dtype=np.float64)", r"\begin{bmatrix}1&2\\[2pt]3&4\end{bmatrix}"],
    "nthroot(alpha, 3)": [r"\sqrt[3]{\alpha}"],
    "alpha.^(1/4)": [r"\sqrt[4]{\alpha}"],
    "sigmoid(X*w)": ["σ(Xw)", r"\sigma\left(Xw\right)"],
    "sigma*(x - y) + sigma": ["σ(x − y) + σ"],
    "norm(A) + norm(x)": ["""np.linalg.norm(A, ord="fro") + np.linalg.norm(x, ord=2)"""],
    "A^3.*(x*y')": ["np.multiply(np.linalg.matrix_power(A, 3), np.outer(x, y))"],
    "A'*[1 2; 3 4]": [r"\textcolor{red}{A^T} \boxed{\begin{smallmatrix}1&2\cr3&4\end{smallmatrix}}"],
    "exp(-x)": ["e^{-x}", r"\exp\left(-x\right)"],
}


def infer_shapes(text, **options):
    worksheet = parse_worksheet(text, **options)
    assert not worksheet.error
    return {name: node.shape for name, node in worksheet.symbols.items()}


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [*((case["plain"], case["spellings"]) for case in load_cases("spellings")), *SPELLINGS.items()],
)
def test_spellings_parse_to_same_expression(expected, spellings):
    assert [to_plain_text(parse_expression(text)) for text in [expected, *spellings]] == [expected] * (
        1 + len(spellings)
    )


def test_letter_sequence_splits_at_declared_names():
    assert to_plain_text(parse_expression("Xbest", ["best: p x 1"])) == "X*best"
    assert to_plain_text(parse_expression("X_trainw", ["X_train: 3 x 2"])) == "X_train*w"
    assert to_plain_text(parse_expression("x_1", ["x: 3 x 1"])) == "x[1]"


def test_infers_most_general_shapes():
    assert infer_shapes("tr AB = tr BA") == {"A": ("m", "n"), "B": ("n", "m")}
    assert infer_shapes("∇_A tr AB = B") == {"A": ("n", "n"), "B": ("n", "n")}
    assert infer_shapes("alpha [1 2; 3 4] x + y") == {"alpha": (1, 1), "x": (2, 1), "y": (2, 1)}
    assert infer_shapes("[a b] x") == {"a": (1, 1), "b": (1, 1), "x": (2, 1)}
    assert infer_shapes("X: m x n\nX theta", shapes={"X": (5, 2)}) == {"X": (5, 2), "theta": (2, 1)}
    assert infer_shapes("X: m x n\ny: m x 1\nX := [1 2; 3 4; 5 6]\nX'y") == {"y": (3, 1)}


def test_infers_identity_size_from_context():
    assert parse_expression("theta I theta'").args[1].shape == (1, 1)
    assert parse_expression("X'X + I", ["X: 5 x 2"]).args[1].shape == (2, 2)
    assert parse_expression("x'x + I").shape == (1, 1)


@pytest.mark.parametrize(
    ("text", "kind", "expected_message", "column", "length"),
    [
        ("tr(y X theta)", "shape", "y is 3×1 and X is 3×2", 4, 3),
        ("inv(X) y", "shape", "X is 3×2 and has no inverse", 1, 6),
        ("X'y = y", "shape", "Xᵀy is 2×1 and y is 3×1", 7, 1),
        ("X'X = 1", "shape", "cannot be equal", 7, 1),
        ("X + y", "shape", "cannot be added", 1, 5),
        ("X[4,1]", "shape", "outside", 1, 6),
        ("y[i] theta[i]", "shape", "different size", 6, 8),
        ("2 + mode(X)", "syntax", "“mode” is an unknown function", 5, 4),
        ("2 + rank(X)", "syntax", "Type det(X' X)", 5, 4),
        ("rank X", "syntax", "Type det(X' X)", 1, 4),
        ("np.linalg.pinv(X) y", "syntax", "type inv(X' X) X'", 11, 4),
        ("eig(A)", "syntax", "no eigenvalues", 1, 3),
        ("tr(X'X", "syntax", "never closed", 3, 1),
        ("X +", "syntax", "missing after “+”", 3, 1),
        ("X ? y", "syntax", "“?”", 3, 1),
        ("[1 2; 3]", "syntax", "row 2", 7, 1),
        ("grad(y'y, 2y)", "syntax", "with respect to a name", 11, 2),
        ("(X'X)^1001", "limit", "1,000", 1, 10),
        ("1e1001", "limit", "1e1000", 1, 6),
        ("ones(1001, 1)", "limit", "1,000 rows", 6, 4),
        ("(" * 101 + "1" + ")" * 101, "limit", "100 deep", 102, 1),
        ("1+" * 5000 + "1", "limit", "10,000 characters", 10_001, 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_error_has_kind_message_and_position(text, kind, expected_message, column, length):
    error = parse_claim(text, ["X: 3 x 2", "y: 3 x 1", "theta: 2 x 1"]).error
    assert (error.kind, error.line, error.column, error.length) == (kind, 1, column, length)
    assert expected_message in str(error)


@pytest.mark.parametrize("text", ["(" * 100 + "1" + ")" * 100, "1+" * 4999 + "1", "2^1000", "1e1000"], ids=len)
def test_accepts_input_at_limit(text):
    assert AdaptiveEvaluator({}).evaluate(parse_expression(text)).is_exact


def test_inference_does_not_bind_size_to_1():
    assert parse_claim("theta' X' y = y X theta").error.kind == "shape"


def test_invalid_line_is_printable_and_isolated():
    worksheet = parse_worksheet("A B\n= tr(A) x y  # why\n= (A B)''\n\n?\nB")
    assert [bool(line.error) for line in worksheet.lines] == [False, True, False, False, True, False]
    assert (to_unicode(*worksheet.lines[1].sides), worksheet.lines[1].comment) == ("tr(A)xy", "why")
    assert worksheet.lines[2].previous_side is worksheet.lines[0].sides[0]
    assert len(set(worksheet.symbols["A"].shape)) == 2


@pytest.mark.parametrize("path", sorted((CASE_DIRECTORY / "derivations").iterdir()), ids=lambda path: path.stem)
def test_parses_sample_worksheet(path):
    error_line_numbers = [line.number for line in parse_worksheet(path.read_text(encoding="utf-8")).lines if line.error]
    assert error_line_numbers == ([7] if path.stem == "slip-lost-transpose" else [])


def test_external_definitions_keep_names_in_any_order():
    tree = parse_expression("2 J(A)", ["J(A) := tr(A)", "A := [1 2; 3 4]"])
    assert (to_plain_text(tree), AdaptiveEvaluator({}).evaluate(tree).entries.item()) == ("2*J", 10)


def test_definition_must_match_declared_shape_and_properties():
    assert parse_expression("S", ["S: 2 x 2 positive-definite", "S := [2 1; 1 2]"]).properties >= {"symmetric"}
    for declaration, expected_message in [
        ("3 x 3", "should be 3×3"),
        ("symmetric", "declared symmetric"),
        ("big", "shape"),
    ]:
        with pytest.raises(NablabError, match=expected_message):
            parse_expression("S", [f"S: {declaration}", "S := [1 2; 3 4]"])


def test_parses_gradient_with_separate_variable():
    assert parse_gradient("tr AB", "Aᵀ").args[1].op is op.transpose
    assert to_plain_text(parse_gradient("norm(Xbest)", "best")) == "grad(norm(X*best), best)"


def test_arbitrary_text_gives_result_or_error():
    fragments = [
        *"ABxyIiαe12()[]{}|‖+-*/^'_=,;:. \n#$&∇∂∑√²ᵀᵢ½⟨⟩汉\\\0",
        ":=",
        "||",
        ".*",
        ".^",
        ".T",
        "1e9",
        "x 2",
        "𝟏",
    ]
    fragments += [
        "tr",
        "det",
        "inv",
        "sum",
        "grad(",
        "diff(",
        "diag",
        "ones(",
        "eye(",
        "unit(",
        "norm(",
        "const",
        "[i,j]",
    ]
    fragments += ["\\frac", "\\left(", "\\right)", "\\left|", "\\hat", "\\begin{bmatrix}", "\\end{bmatrix}", "\\\\"]
    valid_texts = [text for texts in SPELLINGS.values() for text in texts] + ["S: n x n symmetric", "J(A) := tr A\n= J"]
    rng, valid_count = Random(1), 0
    for _ in range(4000):
        text = rng.choice([rng.choice(valid_texts), ""])
        for _ in range(rng.randint(1, 4)):
            index = rng.randint(0, len(text))
            text = text[:index] + rng.choice(fragments) + text[index + rng.randint(0, 2) :]
        worksheet = rng.choice([parse_worksheet, parse_claim])(
            text, rng.choice([[], ["A := [1 2; 3 4]", "x := [1; 0]"]])
        )
        for line in worksheet.lines:
            assert (
                all(printer(*line.sides) for printer in (to_plain_text, to_latex, to_typst, to_unicode))
                or not line.sides
            )
            outcomes = [line.error] if line.error else [AdaptiveEvaluator({}).try_evaluate(side) for side in line.sides]
            for error in (outcome for outcome in outcomes if isinstance(outcome, NablabError)):
                assert all(translate(error.message, language) for language in LANGUAGES)
        valid_count += not worksheet.error
    assert 200 < valid_count < 3800


def test_scalar_sigma_is_not_sigmoid_on_next_line():
    assert to_plain_text(*parse_worksheet("grad(σ² x'x, σ)\n= 2σ(x'x)").lines[1].sides) == "2*sigma*(x'*x)"
