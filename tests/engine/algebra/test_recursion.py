"""The documented limits hold under the interpreter's default recursion limit."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import pytest

from engine.algebra.recursion import allow_deep_recursion
from engine.calculus.closed_form import derive_gradient
from engine.calculus.numpy_source import generate_numpy_source
from engine.checker.claims import check_equation
from engine.evaluation.adaptive import AdaptiveEvaluator
from engine.parsing.parse import parse_claim, parse_expression
from engine.printing.plain import to_plain_text
from engine.printing.typeset import to_latex

TIMEOUT_SECONDS = 60


def test_import_keeps_recursion_limit():
    code = "import sys; n = sys.getrecursionlimit(); import engine.parsing.parse; assert sys.getrecursionlimit() == n"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[3])


@pytest.mark.parametrize(
    "text", ["(" * 99 + "tr(A)" + " + 0)" * 99, "tr(A" + "/1" * 496 + ")"], ids=["brackets", "stack"]
)
def test_deepest_formula_works_on_worker_thread(text):
    def process_formula():
        function = parse_expression(text, ["A: 2 x 2"])
        assert parse_expression(to_plain_text(function), ["A: 2 x 2"]) is function
        assert to_latex(function).count("A") == repr(function).count("A") == 1
        gradient = derive_gradient(function, function.free_symbols[0])
        assert to_plain_text(gradient.steps[-1].expr) == to_plain_text(gradient.terms[0][1]) == "I"
        assert "np.eye(2)" in generate_numpy_source(gradient)
        assert AdaptiveEvaluator({"A": np.ones((2, 2))}).evaluate(gradient.unevaluated_expr).floats.tolist() == [
            [1, 0],
            [0, 1],
        ]
        return check_equation(parse_claim(f"{text} = 2 tr(A)").lines[0].sides).outcome

    initial_limit = sys.getrecursionlimit()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(process_formula).result() == "fails"
    assert sys.getrecursionlimit() == initial_limit


def test_limit_stays_raised_until_last_thread_returns():
    entered, released = Event(), Event()

    def count_frames(depth):
        return depth and 1 + count_frames(depth - 1)

    @allow_deep_recursion
    def recurse_after_release():
        entered.set()
        assert released.wait(TIMEOUT_SECONDS)
        return count_frames(5_000)

    @allow_deep_recursion
    def start_worker(pool):
        future = pool.submit(recurse_after_release)
        assert entered.wait(TIMEOUT_SECONDS)
        return future

    with ThreadPoolExecutor(1) as pool:
        future = start_worker(pool)
        released.set()
        assert future.result() == 5_000
    with pytest.raises(RecursionError):
        count_frames(5_000)
