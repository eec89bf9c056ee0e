import gc
import sys
from functools import partial

import autograd
import autograd.numpy as anp
import jax
import numpy as np
import sympy

from engine.calculus.closed_form import derive_gradient
from engine.evaluation.adaptive import AdaptiveEvaluator
from engine.evaluation.evaluator import evaluate_floats
from engine.parsing.parse import parse_gradient
from tests.bench.measure import measure_seconds, report_speedup, time_interleaved

jax.config.update("jax_enable_x64", True)

# The variable, then the formula for Nablab, for SymPy, and for the libraries that take numpy code.
CASES = [
    ("A", "tr(A*B)", "Trace(A*B)", lambda n, A, B, **_: n.trace(A @ B)),
    ("A", "tr(A*B*A'*C)", "Trace(A*B*A.T*C)", lambda n, A, B, C, **_: n.trace(A @ B @ A.T @ C)),
    ("x", "x'*A*x", "x.T*A*x", lambda n, A, x, **_: n.sum(x.T @ A @ x)),
    ("x", "(A*x - y)'*(A*x - y)", "(A*x - y).T*(A*x - y)", lambda n, A, x, y, **_: n.sum((A @ x - y) ** 2)),
    ("A", "x'*inv(A)*y", "x.T*A**-1*y", lambda n, A, x, y, **_: n.sum(x.T @ n.linalg.inv(A) @ y)),
    ("A", "tr(B*inv(A)*C)", "Trace(B*A**-1*C)", lambda n, A, B, C, **_: n.trace(B @ n.linalg.inv(A) @ C)),
    ("A", "det(A)", "Determinant(A)", lambda n, A, **_: n.linalg.det(A)),
    ("A", "tr(A^3)", "Trace(A**3)", lambda n, A, **_: n.trace(A @ A @ A)),
    ("A", "norm(A*B - C)^2", "Trace((A*B - C).T*(A*B - C))", lambda n, A, B, C, **_: n.sum((A @ B - C) ** 2)),
    ("A", "(A*x + y)'*C*(A*x + y)", "(A*x + y).T*C*(A*x + y)",
     lambda n, A, C, x, y, **_: n.sum((A @ x + y).T @ C @ (A @ x + y))),
    ("A", "tr(A*B*A*C)", "Trace(A*B*A*C)", lambda n, A, B, C, **_: n.trace(A @ B @ A @ C)),
]  # fmt: skip


def run_benchmarks(large):
    yield _benchmark_closed_forms()
    yield _benchmark_first_evaluation()
    for size in (3, 300):
        yield _benchmark_repeated_evaluation(size)


def _benchmark_closed_forms():
    values = _generate_values(3)
    symbols = {name: sympy.MatrixSymbol(name, *value.shape) for name, value in values.items()}
    times = []
    for variable, text, sympy_text, _ in CASES:

        def run_nablab(text=text, variable=variable):
            return derive_gradient(*parse_gradient(text, variable).args).expr

        def run_peer(text=sympy_text, variable=variable):
            return sympy.sympify(text, dict(symbols)).diff(symbols[variable])

        numbers = {symbols[name]: sympy.ImmutableMatrix(value) for name, value in values.items()}
        expected = np.array(run_peer().xreplace(numbers).doit().as_explicit(), dtype=float)
        np.testing.assert_allclose(AdaptiveEvaluator(values).evaluate(run_nablab()).floats, expected, atol=1e-9)
        times.append(
            np.median(
                [[_time_with_cold_caches(run_nablab), _time_with_cold_caches(run_peer)] for _ in range(3)], axis=0
            )
        )
    return report_speedup(
        f"text to closed form, caches cleared / SymPy {sympy.__version__}", *np.median(times, axis=0), 10
    )


def _benchmark_first_evaluation():
    values, times = _generate_values(3), []
    jax.jit(jax.grad(jax.numpy.sum))(values["A"])  # Excludes JAX's initialization.
    for variable, text, _, numpy_formula in CASES:
        results = {}

        def run_nablab(text=text, variable=variable, results=results):
            results["nablab"] = AdaptiveEvaluator(values).evaluate(parse_gradient(text, variable)).floats

        def run_peer(numpy_formula=numpy_formula, variable=variable, results=results):
            gradient = jax.jit(jax.grad(partial(_evaluate_at, numpy_formula, jax.numpy, variable)))
            results["peer"] = np.asarray(gradient(values[variable], values))

        times.append([_time_with_cold_caches(run_nablab), _time_with_cold_caches(run_peer)])
        np.testing.assert_allclose(results["nablab"], results["peer"], atol=1e-9)
    return report_speedup("a new formula to its first gradient value / JAX", *np.median(times, axis=0), 30)


def _benchmark_repeated_evaluation(size):
    values, times = _generate_values(size), []
    for variable, text, _, numpy_formula in CASES:
        run_nablab = partial(evaluate_floats, derive_gradient(*parse_gradient(text, variable).args).expr, values)
        run_peer = partial(autograd.grad(partial(_evaluate_at, numpy_formula, anp, variable)), values[variable], values)
        np.testing.assert_allclose(run_nablab(), run_peer(), atol=1e-9 * abs(run_peer()).max())
        times.append(time_interleaved(run_nablab, run_peer, rounds=7 if size > 100 else 101))
    median_times = sorted(times, key=lambda pair: pair[1] / pair[0])[len(times) // 2]
    return report_speedup(f"a gradient again at size {size}, median formula / autograd", *median_times, 2)


def _evaluate_at(numpy_formula, library, variable, value, values):
    return numpy_formula(library, **{**values, variable: value})


def _generate_values(size):
    rng = np.random.default_rng(size)
    squares = {name: np.eye(size) + rng.normal(size=(size, size)) / (3 * size**0.5) for name in "ABC"}
    return squares | {name: rng.normal(size=(size, 1)) for name in "xy"}


def _time_with_cold_caches(function):
    sympy.core.cache.clear_cache()
    for name, module in list(sys.modules.items()):
        for member in list(vars(module).values()) if name.startswith("engine.") else ():
            if hasattr(member, "cache_clear"):
                member.cache_clear()
    gc.collect(1)
    return measure_seconds(function)
