"""Checks the value of a definition against its declared properties."""

from collections.abc import Callable

import numpy as np

from ..algebra.expression import Expr
from .adaptive import AdaptiveEvaluator, MatrixValue


def find_violated_property(definition: Expr) -> str | None:
    """Return a declared property that the value of `definition` clearly violates. None if it has no value."""
    value = None if definition.free_symbols or definition.indices else AdaptiveEvaluator({}).try_evaluate(definition)
    if not isinstance(value, MatrixValue) or not np.isfinite(value.floats).all():
        return None
    largest = np.abs(value.floats).max()
    matrix = value.floats / (largest or 1)

    def is_close(left: np.ndarray, right: np.ndarray, tolerance: float = 1e-12) -> bool:
        return bool(np.abs(left - right).max() <= tolerance)

    checks: dict[str, Callable[[], bool]] = {
        "symmetric": lambda: is_close(matrix, matrix.T),
        "diagonal": lambda: is_close(matrix, np.diag(matrix.diagonal())),
        "positive-definite": lambda: np.linalg.eigvalsh(matrix)[0] > -1e-12,
        # A rotation matrix is usually entered with rounded entries.
        "orthogonal": lambda: largest < 2 and is_close(value.floats.T @ value.floats, np.eye(len(matrix)), 1e-3),
    }
    return next((name for name, check in checks.items() if name in definition.properties and not check()), None)
