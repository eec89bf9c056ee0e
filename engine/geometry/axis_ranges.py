"""Axis ranges for the data, and snapping of dragged values to round numbers."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from ..fitting.float_conversion import FloatArray
from ..fitting.samples import Samples, UneditedRows

type Interval = tuple[float, float]
_EMPTY_INTERVAL = (math.inf, -math.inf)
_MAX_MAGNITUDE = 1e200
_MARGIN = 0.07


def compute_data_ranges(samples: Samples) -> tuple[Interval, Interval]:
    """Return the ranges of the first feature and y. They are the source's ranges while the edited data fit them."""
    count = len(samples.table.source)
    margin = 0.3 if count <= 5 else 0.12 if count <= 30 else _MARGIN
    edited = samples.edited_batch
    ranges = []
    for (source_bounds, unedited), values in zip(
        _compute_bounds(samples.unedited_rows), (edited.features[0], edited.y), strict=True
    ):
        low, high = _merge_intervals(unedited, compute_extent(values))
        start, end = pad_range(*source_bounds, margin=margin)
        inset = (end - start) / 50
        fits_range = (
            start + inset < low
            and high < end - inset
            and (low == high or 8 * (high - low) > source_bounds[1] - source_bounds[0])
        )
        ranges.append((start, end) if fits_range or low > high else pad_range(low, high, margin=margin))
    return ranges[0], ranges[1]


def compute_extent(values: FloatArray) -> Interval:
    """Return the minimum and maximum, ignoring NaN. Without values, return the empty interval (∞, −∞)."""
    return float(np.fmin.reduce(values, initial=math.inf)), float(np.fmax.reduce(values, initial=-math.inf))


def pad_range(low: float, high: float, margin: float = _MARGIN) -> Interval:
    """Add the relative `margin`, and include 0 if it is near."""
    if low > high:
        return -0.5, 5.0
    low, high = (min(max(end, -_MAX_MAGNITUDE), _MAX_MAGNITUDE) for end in (low, high))
    fallback_span = 2 * abs(low) if abs(low) > 1 / _MAX_MAGNITUDE else 4.0
    span = high - low if high - low > 1e-11 * abs(low) + 1 / _MAX_MAGNITUDE else fallback_span
    zero_threshold = 0.6 * (high - low)
    return (0 if 0 < low < zero_threshold else low) - margin * span, (
        0 if 0 < -high < zero_threshold else high
    ) + margin * span


def choose_round_step(min_step: float) -> Fraction:
    """Return the smallest of 1, 2 and 5 times a power of ten that is at least `min_step`."""
    exponent = math.floor(math.log10(min_step))
    return _create_decimal(
        next(digit for digit in (1, 2, 5, 10, 20) if float(f"{digit}e{exponent}") >= min_step), exponent
    )


@lru_cache(maxsize=256)
def _create_decimal(digit: int, exponent: int) -> Fraction:
    return digit * Fraction(10) ** exponent


def snap_value(value: float, pixel_size: float) -> Fraction:
    """Round `value` to the resolution `pixel_size`, or to a coarser grid if that is within 4 pixels."""
    coarse_step = _create_decimal(1, math.ceil(math.log10(30 * pixel_size)))
    step = coarse_step if abs(math.remainder(value, coarse_step)) < 4 * pixel_size else choose_round_step(pixel_size)
    return round(Fraction(value) / step) * step


def _merge_intervals(first: Interval, second: Interval) -> Interval:
    return min(first[0], second[0]), max(first[1], second[1])


@lru_cache(maxsize=2)
def _compute_bounds(unedited: UneditedRows) -> list[tuple[Interval, Interval]]:
    """Return the extents of the whole column and of the unedited rows, for the first feature and for y."""
    x, y = _EMPTY_INTERVAL, _EMPTY_INTERVAL
    for batch in unedited.iterate_batches(65536):
        x, y = _merge_intervals(x, compute_extent(batch.features[0])), _merge_intervals(y, compute_extent(batch.y))
    patched = unedited.excluded_rows[
        ~np.isin(unedited.excluded_rows, np.concatenate(list(unedited.skipped_rows.values())), assume_unique=True)
    ]
    columns = (unedited.source.columns[column][patched] for column in (unedited.spec.features[0], unedited.spec.y))
    return [
        (_merge_intervals(bounds, compute_extent(values)), bounds)
        for bounds, values in zip((x, y), columns, strict=True)
    ]
