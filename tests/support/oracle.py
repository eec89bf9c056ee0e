"""Reference values in mpmath, with finite-difference gradients. It shares no logic with the engine."""

import json
from fractions import Fraction
from itertools import product
from pathlib import Path

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 90
STEP = mp.mpf(10) ** -20
CASE_DIRECTORY = Path(__file__).resolve().parents[1] / "cases"
FUNCTIONS = {"abs": abs, "sigmoid": lambda x: 1 / (1 + mp.exp(-x)), "neg": lambda x: -x}
FUNCTIONS |= {name: getattr(mp, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tanh")}
BINARY_FUNCTIONS = {"add": lambda a, b: a + b, "hadamard": lambda a, b: a * b, "entry_power": lambda a, b: a**b}
BINARY_FUNCTIONS |= dict.fromkeys(("divide", "entry_divide"), lambda a, b: a / b)


def load_cases(name):
    return json.loads((CASE_DIRECTORY / f"{name}.json").read_text(encoding="utf-8"))


def to_fraction_array(rows):
    return np.array([[Fraction(str(entry)) for entry in row] for row in rows], object)


def compute_reference_value(expr, values, indices=None):
    """Return the value of `expr` as a float array. Raise ArithmeticError if it has no real value."""
    point = {
        name: build_matrix(value.shape, lambda i, j, value=value: to_mpf(value[i, j])) for name, value in values.items()
    }
    return np.array(evaluate(expr, point, point, indices or {}).tolist(), float)


def to_mpf(fraction):
    return mp.mpf(fraction.numerator) / fraction.denominator


def build_matrix(shape, entry):
    entries = [[entry(i, j) for j in range(shape[1])] for i in range(shape[0])]
    if any(isinstance(value, mp.mpc) or not abs(value) < 1e30 for row in entries for value in row):
        raise ArithmeticError
    return mp.matrix(entries)


def compute_determinant(matrix):
    if matrix.rows == 1:
        return matrix[0, 0]
    return sum(matrix[0, j] * compute_cofactor(matrix, 0, j) for j in range(matrix.rows))


def compute_cofactor(matrix, row, column):
    if matrix.rows == 1:
        return 1
    minor = build_matrix((matrix.rows - 1, matrix.rows - 1), lambda i, j: matrix[i + (i >= row), j + (j >= column)])
    return (-1) ** (row + column) * compute_determinant(minor)


def compute_inverse(matrix):
    det = compute_determinant(matrix)
    if abs(det) < 1e-12:
        raise ArithmeticError
    return build_matrix((matrix.rows, matrix.rows), lambda i, j: compute_cofactor(matrix, j, i) / det)


def evaluate(expr, point, unperturbed_point, indices):
    kind, shape = expr.op.name, expr.shape

    def evaluate_subtree(node, values=point, **bound_indices):
        return evaluate(node, values, unperturbed_point, indices | bound_indices)

    def evaluate_index(index):
        return int(evaluate_subtree(index)[0, 0]) - 1

    def compute_central_difference(name, i, j):
        perturbed = [point[name].copy(), point[name].copy()]
        perturbed[0][i, j] += STEP
        perturbed[1][i, j] -= STEP
        return (
            evaluate_subtree(expr.args[0], point | {name: perturbed[0]})
            - evaluate_subtree(expr.args[0], point | {name: perturbed[1]})
        ) / (2 * STEP)

    if kind in ("grad", "diff"):
        variable = expr.args[1]
        if variable.op.name == "transpose":
            return build_matrix(shape, lambda i, j: compute_central_difference(variable.args[0].name, j, i)[0, 0])
        if variable.op.name == "entry":
            return compute_central_difference(variable.args[0].name, *get_entry_position(variable, evaluate_index))
        return (
            compute_central_difference(variable.name, 0, 0)
            if kind == "diff"
            else build_matrix(shape, lambda i, j: compute_central_difference(variable.name, i, j)[0, 0])
        )
    if kind == "const":
        return evaluate_subtree(expr.args[0], unperturbed_point)
    if kind == "index_sum":
        names = [index.name for index in expr.args[1:]]
        choices = product(*(range(1, index.data[1] + 1) for index in expr.args[1:]))
        return sum(
            (evaluate_subtree(expr.args[0], **dict(zip(names, choice, strict=True))) for choice in choices),
            mp.zeros(*shape),
        )

    args = [evaluate_subtree(arg) for arg in expr.args]
    left = args[0] if args else None
    if kind in FUNCTIONS:
        return build_matrix(shape, lambda i, j: FUNCTIONS[kind](left[i, j]))
    if kind in BINARY_FUNCTIONS or (kind == "power" and shape == (1, 1)):
        combine = BINARY_FUNCTIONS.get(kind, BINARY_FUNCTIONS["entry_power"])
        for right in args[1:]:
            if "divide" in kind and min(map(abs, right)) < 1e-12:
                raise ArithmeticError
            left = build_matrix(
                shape,
                lambda i, j, left=left, right=right: combine(
                    left[i % left.rows, j % left.cols], right[i % right.rows, j % right.cols]
                ),
            )
        return left
    if kind == "mul":
        for right in args[1:]:
            left = (
                left[0, 0] * right
                if left.rows == left.cols == 1
                else left * right[0, 0]
                if right.rows == right.cols == 1
                else left * right
            )
        return left
    if kind == "power":
        return (left if args[1][0, 0] >= 0 else compute_inverse(left)) ** abs(int(args[1][0, 0]))
    if kind == "inverse":
        return compute_inverse(left)
    entry_rules = {
        "number": lambda i, j: to_mpf(expr.data),
        "symbol": lambda i, j: point[expr.name][i, j],
        "defined": lambda i, j: left[i, j],
        "pi": lambda i, j: +mp.pi,
        "size": lambda i, j: expr.data[1],
        "index": lambda i, j: indices[expr.name],
        "ones": lambda i, j: 1,
        "zeros": lambda i, j: 0,
        "identity": lambda i, j: int(i == j),
        "unit": lambda i, j: int(i + 1 == left[0, 0]),
        "matrix": lambda i, j: args[i * shape[1] + j][0, 0],
        "transpose": lambda i, j: left[j, i],
        "entry": lambda i, j: left[get_entry_position(expr, evaluate_index)],
        "trace": lambda i, j: sum(left[k, k] for k in range(left.rows)),
        "det": lambda i, j: compute_determinant(left),
        "logdet": lambda i, j: mp.log(compute_determinant(left)) if compute_determinant(left) > 1e-12 else mp.inf,
        "adjugate": lambda i, j: compute_cofactor(left, j, i),
        "norm": lambda i, j: mp.sqrt(sum(entry**2 for entry in left)),
        "root": lambda i, j: mp.sign(left[i, j]) * mp.root(abs(left[i, j]), int(args[1][0, 0])),
        "total": lambda i, j: sum(left),
        "diag": lambda i, j: left[i, i] if min(left.rows, left.cols) > 1 else left[i] * (i == j),
    }
    return build_matrix(shape, entry_rules[kind])


def get_entry_position(entry, evaluate_index):
    base, *indices = entry.args
    if len(indices) == 2:
        return evaluate_index(indices[0]), evaluate_index(indices[1])
    return (evaluate_index(indices[0]), 0) if base.shape[1] == 1 else (0, evaluate_index(indices[0]))
