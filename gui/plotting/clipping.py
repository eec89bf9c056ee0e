"""Geometric clipping. Without it, Qt would dash and export the whole invisible length of a shape."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF

from engine.fitting.float_conversion import FloatArray

type Positions = NDArray[np.complex128]
_HULL_DIRECTIONS = np.exp(2j * np.pi * np.arange(60) / 60).view(np.float64).reshape(-1, 2)


def get_centre(rect: QRectF) -> complex:
    return complex(rect.center().x(), rect.center().y())


def clamp_position(rect: QRectF, position: complex) -> complex:
    """Move `position` toward the centre of `rect` until it is inside."""
    offset = position - get_centre(rect)
    excess = max(1, abs(offset.real) / max(rect.width() / 2, 1), abs(offset.imag) / max(rect.height() / 2, 1))
    return get_centre(rect) + offset / excess


def clip_segments[T: np.inexact](
    starts: NDArray[T], ends: NDArray[T], start_distances: FloatArray, end_distances: FloatArray
) -> tuple[NDArray[T], NDArray[T]]:
    """Clip segments to a half-space, given the signed distances of their end points (positive inside)."""
    is_visible = (start_distances > 0) | (end_distances > 0)
    starts, ends, start_distance, end_distance = (
        starts[is_visible].T,
        ends[is_visible].T,
        start_distances[is_visible],
        end_distances[is_visible],
    )
    crossings = (starts * end_distance - ends * start_distance) / (end_distance - start_distance)
    return np.where(start_distance < 0, crossings, starts).T, np.where(end_distance < 0, crossings, ends).T


def clip_polygon[T: np.inexact](vertices: NDArray[T], distances: FloatArray) -> NDArray[T]:
    """Clip a polygon to a half-space, given the signed `distances` of its vertices (positive inside)."""
    is_inside = distances >= 0
    if is_inside.all():
        return vertices
    successors = np.arange(1 - len(vertices), 1)
    next_distances = distances[successors]
    crossings = ((vertices.T * next_distances - vertices[successors].T * distances) / (next_distances - distances)).T
    candidates: NDArray[T] = np.stack([vertices, crossings], axis=1)
    return candidates[np.stack([is_inside, is_inside != is_inside[successors]], axis=1)]


def clip_segments_to_rect(rect: QRectF, starts: Positions, ends: Positions) -> tuple[Positions, Positions]:
    for rotation, edge in _get_half_planes(rect):
        start_distance, end_distance = (starts * rotation).real - edge, (ends * rotation).real - edge
        if not np.minimum(start_distance, end_distance).min(initial=0) >= 0:
            starts, ends = clip_segments(starts, ends, start_distance, end_distance)
    is_finite = np.isfinite(starts + ends)
    return starts[is_finite], ends[is_finite]


def clip_polygon_to_rect(rect: QRectF, vertices: Positions) -> Positions:
    for rotation, edge in _get_half_planes(rect):
        vertices = clip_polygon(vertices, (vertices * rotation).real - edge)
    return vertices[np.isfinite(vertices)]


def approximate_convex_hull(positions: Positions) -> Positions:
    indices: NDArray[np.intp] = (_HULL_DIRECTIONS @ np.array([positions.real, positions.imag])).argmax(axis=1)
    return positions[indices]


def _get_half_planes(rect: QRectF) -> tuple[tuple[complex, float], ...]:
    return (1, rect.left()), (-1, -rect.right()), (-1j, rect.top()), (1j, -rect.bottom())
