"""Seeded random trees that use every operation, over a few small symbols."""

from fractions import Fraction
from random import Random

import numpy as np

from engine.algebra import operations as op
from engine.algebra.expression import walk

SHAPES = {"A": (3, 2), "B": (2, 3), "C": (2, 2), "D": (3, 3), "S": (2, 2), "x": (2, 1), "y": (3, 1), "alpha": (1, 1)}
SYMBOLS = {text: op.create_symbol(text, shape, ["symmetric"] * (text == "S")) for text, shape in SHAPES.items()}
DECLARATIONS = [f"{text}: {m} x {n}" + " symmetric" * (text == "S") for text, (m, n) in SHAPES.items()]
SCALAR = (1, 1)


def generate_values(seed):
    rng = Random(seed)
    arrays = {
        text: np.array([[Fraction(rng.randint(-400, 900), 601) for _ in range(n)] for _ in range(m)], object)
        for text, (m, n) in SHAPES.items()
    }
    return arrays | {"S": arrays["S"] + arrays["S"].T}


def generate_gradient_problem(seed, depth=4):
    """Return a scalar function and a variable that occurs in it."""
    rng = Random(seed)
    while not (function := generate_tree(rng, SCALAR, depth)).free_symbols:
        pass
    variable = rng.choice(function.free_symbols)
    return function, op.transpose(variable) if rng.random() < 0.1 else variable


def generate_tree(rng, shape, depth, indices=()):
    if depth <= 0 or rng.random() < 0.08:
        return generate_leaf(rng, shape, indices)
    rows, columns = shape
    size = rng.choice((1, 2, 2, 3))

    def generate_subtree(shape=shape, indices=indices):
        return generate_tree(rng, shape, depth - rng.choice((1, 1, 2)), indices)

    def generate_broadcast(operation, count=2):
        operands = [generate_subtree()] + [
            generate_subtree(SCALAR if rng.random() < 0.25 else shape) for _ in range(count - 1)
        ]
        return operation(*rng.sample(operands, count))

    def generate_index_sum():
        new_indices = [op.index(data=(name, 2 + (name in "jl"))) for name in rng.sample("ijkl", rng.choice((1, 2)))]
        inner_indices = (*indices, *new_indices)
        entries = [op.entry(generate_subtree((index.data[1], 1), indices), index) for index in new_indices]
        body = rng.choice((op.mul, op.add))(*entries, generate_subtree(shape, inner_indices))
        return op.index_sum(body, *new_indices)

    def generate_derivative(operation, function, variable):
        is_nested = any(node.op in (op.grad, op.diff) for node in walk(function))
        return generate_subtree() if is_nested else operation(function, variable)

    generators = [
        lambda: generate_broadcast(op.add, rng.choice((2, 3))),
        lambda: op.add(generate_subtree(), op.neg(generate_subtree())),
        lambda: op.neg(generate_subtree()),
        *[lambda: op.mul(generate_subtree((rows, size)), generate_subtree((size, columns)))] * 3,
        lambda: op.mul(generate_subtree((rows, size)), generate_subtree((size, 2)), generate_subtree((2, columns))),
        lambda: op.mul(*rng.sample([generate_subtree(SCALAR), generate_subtree()], 2)),
        lambda: op.mul(generate_subtree((1, 2)), generate_subtree((2, 1)), generate_subtree()),
        lambda: op.divide(generate_subtree(), op.add(SYMBOLS["alpha"], generate_subtree(SCALAR))),
        lambda: generate_broadcast(op.hadamard, rng.choice((2, 3))),
        lambda: generate_broadcast(op.entry_divide),
        lambda: op.entry_power(generate_subtree(), op.create_scalar(rng.choice((2, 2, 3, -1, 0, Fraction(1, 2))))),
        lambda: op.entry_power(op.exp(op.sin(generate_subtree())), generate_subtree(rng.choice((shape, SCALAR)))),
        lambda: op.transpose(generate_subtree((columns, rows))),
        *[lambda: rng.choice([operation for operation in op.FUNCTIONS if operation.is_entrywise])(generate_subtree())]
        * 2,
        lambda: op.entry_divide(op.ONE, op.add(op.ONE, op.exp(generate_subtree()))),
    ]
    if rng.random() < 0.3:
        generators += [generate_index_sum, lambda: generate_derivative(op.diff, generate_subtree(), SYMBOLS["alpha"])]
        generators += [
            lambda name=name: generate_derivative(op.grad, generate_subtree(SCALAR), name)
            for name in SYMBOLS.values()
            if name.shape == shape
        ]
    if rows == columns:
        generators += [
            lambda: op.inverse(generate_subtree()),
            lambda: op.power(generate_subtree(), op.create_scalar(rng.choice((0, 2, 2, 3, -2)))),
        ]
        generators += [
            lambda: op.adjugate(generate_subtree()),
            lambda: op.diag(generate_subtree(rng.choice(((rows, 1), (1, rows))))),
        ]
    if columns == 1 < rows:
        generators += [lambda: op.diag(generate_subtree((rows, rows)))]
    if 1 < rows * columns <= 4:
        generators += [lambda: op.matrix(*[generate_subtree(SCALAR) for _ in range(rows * columns)], data=shape)]
    if shape == SCALAR:
        generators += [
            lambda operation=operation: operation(generate_subtree((size, size)))
            for operation in (op.trace, op.trace, op.trace, op.det, op.logdet)
        ]
        generators += [
            lambda operation=operation: operation(generate_subtree((size, 2))) for operation in (op.norm, op.total)
        ] * 2
        generators += [
            lambda: op.power(op.norm(generate_subtree((2, size))), op.create_scalar(2)),
            generate_index_sum,
            generate_index_sum,
        ]
        generators += [lambda: generate_entry(rng, generate_subtree, indices)] * (2 + 4 * len(indices))
    return rng.choice(generators)()


def generate_entry(rng, generate_base, indices):
    subscripts = [rng.choice([*indices, *indices, *indices, op.create_scalar(2)]) for _ in range(rng.choice((1, 2, 2)))]
    sizes = [subscript.data[1] if subscript.indices else 2 for subscript in subscripts]
    return op.entry(generate_base((*sizes, 1)[:2]), *subscripts)


def generate_leaf(rng, shape, indices):
    rows, columns = shape
    if shape == SCALAR and indices and rng.random() < 0.8:
        return generate_entry(rng, lambda shape: generate_leaf(rng, shape, ()), indices)
    choices = [name for name in SYMBOLS.values() if name.shape == shape] * 8
    choices += [op.transpose(name) for name in SYMBOLS.values() if name.shape == (columns, rows) != SCALAR] * 4
    if shape == SCALAR:
        choices += [op.create_scalar(value) for value in (1, 2, 3, Fraction(1, 2), Fraction(3, 10), Fraction(2, 3))] + [
            op.pi()
        ]
    else:
        choices += [op.ones(data=shape)] + [op.identity(data=(rows, True))] * (rows == columns)
        choices += [op.unit(op.create_scalar(rows), data=rows)] * (columns == 1)
    return rng.choice(choices)
