"""The handles of the user's curve, one per parameter, and the θ that interpolates them."""

import math
from collections.abc import Sequence
from fractions import Fraction

from ..fitting.design import DesignSpec
from ..fitting.solvers.exact import to_fraction, to_matrix
from ..numerals import Number
from .axis_ranges import Interval, choose_round_step

_MAX_HANDLE_COUNT = 8


def choose_handle_positions(spec: DesignSpec, x_range: Interval) -> list[Fraction]:
    """Return round x values across `x_range`, or none if `spec` has more than `_MAX_HANDLE_COUNT` parameters."""
    (low, high), count = x_range, spec.parameter_count
    if not 0 < count <= _MAX_HANDLE_COUNT:
        return []
    step = choose_round_step((high - low) / (5 * count))
    offsets = [0.75] if count == 1 else [0.22 + 0.6 * index / (count - 1) for index in range(count)]
    # Halfway between round numbers, a handle rarely covers a data point.
    return [(math.floor((low + offset * (high - low)) / step) + Fraction(1, 2)) * step for offset in offsets]


def evaluate_curve(spec: DesignSpec, theta: Sequence[Number], x: Fraction) -> Fraction:
    return sum(
        (term * Fraction(value) for term, value in zip(spec.build_design_row([x]), theta, strict=True)), Fraction(0)
    )


def interpolate_theta(
    spec: DesignSpec, xs: Sequence[Fraction], ys: Sequence[Fraction], pixel_size: float
) -> list[Fraction]:
    """Return the θ that interpolates `xs` and `ys`, rounded so that the curve moves by less than `pixel_size`."""
    exact = to_matrix([spec.build_design_row([x]) for x in xs]).solve(to_matrix([ys]).transpose()).entries()
    max_x = max(map(abs, xs))
    steps = (math.log10(pixel_size / spec.parameter_count) - power * math.log10(max_x) for _, power in spec.terms)
    return [round(to_fraction(value), -math.floor(step)) for value, step in zip(exact, steps, strict=True)]
