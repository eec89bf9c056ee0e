import math

import pytest

import main

LET_ARGUMENTS = ["--let", "A := [1 2; 3 4]", "--let", "B := [5 6; 7 8]", "--let", "C := [1 2; 0 1]"]


def test_eval_is_exact_for_rational_results(nablab):
    assert nablab("eval", "A⁻¹", *LET_ARGUMENTS) == (
        0,
        {"text": "inv(A)", "latex": "A^{-1}", "value": [[-2, 1], [1.5, -0.5]], "exact": [["-2", "1"], ["3/2", "-1/2"]]},
    )
    result = nablab("eval", "sqrt(2)")[1]
    assert (result["value"], result["exact"]) == ([[2**0.5]], None)
    result = nablab("eval", "1e400")[1]
    assert (result["value"], result["exact"]) == ([[None]], [[str(10**400)]])


def test_eval_error_has_kind_and_column(nablab):
    exit_code, result = nablab("eval", "2 + inv([1 2 3])")
    assert (exit_code, result["error"]["kind"], result["error"]["column"]) == (2, "shape", 5)
    for text in ("inv([1 2; 2 4])", "D", "A[i,1]"):
        assert nablab("eval", text, *LET_ARGUMENTS)[1]["error"]["kind"] == "undefined"


def test_grad_steps_evaluate_to_gradient(nablab):
    exit_code, result = nablab("grad", "tr ABAᵀC", "--wrt", "A", *LET_ARGUMENTS)
    assert (exit_code, result["gradient"], result["value"]) == (0, "C*A*B + C'*A*B'", [[122, 145], [116, 149]])
    assert len(result["steps"]) > 4
    for step in result["steps"]:
        assert step["rule"]
        assert nablab("eval", step["text"], *LET_ARGUMENTS)[1]["value"] == result["value"]


def test_grad_has_no_value_if_unbound_or_nondifferentiable(nablab):
    assert nablab("grad", "x'x", "--wrt", "x")[1]["value"] is None
    result = nablab("grad", "norm(x)", "--wrt", "x", "--let", "x := [0; 0]")[1]
    assert result["value"] is None
    assert "no gradient" in result["undefined"]


def test_text_output_is_translated(capsys):
    main.main(["grad", "det A", "--wrt", "A", "--let", "A := [1 2; 2 4]", "--lang", "zh"])
    main.main(["eval", "exp(1)"])
    output = capsys.readouterr().out
    assert all(
        fragment in output for fragment in ("∇_A |A| = |A|(A⁻¹)ᵀ", "行列式", "[  4  −2 ]", "≈ 2.718", "floating point")
    )


@pytest.mark.parametrize(
    ("function", "point", "value"),
    [
        ("sum(abs([0; 2] .* x))", "[1; -1]", [[0], [-2]]),
        ("abs(x'x) + x[1]", "[0; 0]", [[1], [0]]),
        ("exp(1 + norm(x .* x) + x[2])", "[0; 0]", [[0], [pytest.approx(math.e)]]),
        ("sum(abs([1 -1; -1 1] x))", "[1; 1]", None),
        ("sum(abs([0; 1e-100] .* x)) + sum(x)", "[0; 0]", None),
        ("sum(log(1 - sigmoid(x)))", "[1e6; -1e6]", [[-1], [0]]),
    ],
)
def test_gradient_has_value_only_where_differentiable(nablab, function, point, value):
    assert nablab("grad", function, "--wrt", "x", "--let", f"x := {point}")[1]["value"] == value


def test_square_root_cancels_square(nablab):
    assert "^2" not in nablab("grad", "1/sqrt(det(A))", "--wrt", "A")[1]["gradient"]


def test_text_output_truncates_large_matrix(capsys):
    assert main.main(["eval", "ones(300, 2)"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert (len(lines), lines[-1]) == (102, "  … 300×2")


def test_huge_exponent_raises_limit_error(nablab):
    assert nablab("eval", "1e99999999999")[1]["error"]["kind"] == "limit"
