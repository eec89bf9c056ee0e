"""The evaluators' memory, and flint's precision under concurrent threads."""

import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx

from engine.algebra import operations as op
from engine.evaluation import value_cache
from engine.evaluation.adaptive import AdaptiveEvaluator
from engine.evaluation.arithmetic import FloatArithmetic
from engine.evaluation.evaluator import Evaluator, evaluate_floats
from engine.evaluation.exact import ExactArithmetic
from engine.evaluation.interval import IntervalArithmetic
from engine.parsing.parse import parse_expression

MATRIX = np.random.default_rng(0).random((150, 150))
FACTORS = range(2, 151)
LONG_SUM = " + ".join(f"sin({factor} A)" for factor in FACTORS)
SUM_VALUE = sum(np.sin(factor * MATRIX) for factor in FACTORS)
SUM_DERIVATIVE = sum(factor * np.cos(factor * MATRIX) for factor in FACTORS)
TIMEOUT_SECONDS = 30


def evaluate_adaptively(expression):
    return AdaptiveEvaluator({"A": MATRIX}, budget=0).evaluate(expression).floats


def evaluate_in_floats(expression):
    return evaluate_floats(expression, {"A": MATRIX})


@pytest.mark.parametrize("evaluate", [evaluate_adaptively, evaluate_in_floats])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LONG_SUM, SUM_VALUE),
        (f"grad(sum({LONG_SUM}), A)", SUM_DERIVATIVE),
        (f"grad(norm({LONG_SUM})^2, A)", 2 * SUM_VALUE * SUM_DERIVATIVE),
    ],
    ids=["sum", "gradient", "gradient-with-shared-sum"],
)
def test_long_sum_does_not_hold_every_term(monkeypatch, evaluate, text, expected):
    monkeypatch.setattr(value_cache, "MAX_EVICTABLE_ENTRY_COUNT", 12 * MATRIX.size)
    expression = parse_expression(text, ["A: 150 x 150"])
    tracemalloc.start()
    try:
        actual = evaluate(expression)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    np.testing.assert_allclose(actual, expected, atol=1e-6)
    assert peak_bytes < 60 * MATRIX.nbytes


def test_recomputation_of_shared_values_is_not_exponential(monkeypatch):
    class CountingArithmetic(FloatArithmetic):
        operation_count = 0

        def charge_entries(self, entry_count):
            self.operation_count += 1
            assert self.operation_count < 5_000

    monkeypatch.setattr(value_cache, "MAX_EVICTABLE_ENTRY_COUNT", 0)
    expression, expected = op.create_symbol("A", MATRIX.shape), MATRIX
    for _ in range(40):
        expression, expected = op.add(op.sin(expression), op.cos(expression)), np.sin(expected) + np.cos(expected)
    np.testing.assert_allclose(Evaluator(CountingArithmetic(), {"A": MATRIX}).evaluate(expression), expected)


def test_concurrent_threads_keep_their_own_precision():
    expression = parse_expression("exp(sin(A)) + sqrt(A)", ["A: 6 x 6"])
    values = {"A": np.array([Fraction(index, 7) for index in range(1, 37)]).reshape(6, 6)}

    def measure_accuracy(bits):
        balls = Evaluator(IntervalArithmetic(bits), values).evaluate(expression)
        return [ball.rel_accuracy_bits() for ball in balls.flat]

    precisions, initial_precision = [64, 2048, 256, 1024] * 50, ctx.prec
    expected = list(map(measure_accuracy, precisions[:4])) * 50
    switch_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            actual = list(pool.map(measure_accuracy, precisions))
    finally:
        sys.setswitchinterval(switch_interval)
    assert actual == expected
    assert ctx.prec == initial_precision


@pytest.mark.parametrize("pauses_in_exact", [False, True])
def test_paused_evaluation_blocks_no_thread_and_resumes_at_its_precision(pauses_in_exact):
    paused, resumed = threading.Event(), threading.Event()

    def pause(cost):
        paused.set()
        assert resumed.wait(TIMEOUT_SECONDS)

    def evaluate_with_pause():
        interval, exact = IntervalArithmetic(1024), ExactArithmetic()
        (exact if pauses_in_exact else interval).charge_cost = pause
        with interval.enter_context():
            return (
                Evaluator(interval, {}, exact_evaluator=Evaluator(exact, {}))
                .evaluate(parse_expression("exp(1/3)"))
                .item()
            )

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(evaluate_with_pause)
        assert paused.wait(TIMEOUT_SECONDS)
        coarse_ball = Evaluator(IntervalArithmetic(64), {}).evaluate(parse_expression("exp(1/3)")).item()
        resumed.set()
        assert coarse_ball.rel_accuracy_bits() <= 64 < 1000 < future.result().rel_accuracy_bits()
