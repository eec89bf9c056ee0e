"""The geometry of the projection, and its default camera."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from engine.fitting.fit import Fit
from engine.fitting.float_conversion import FloatArray
from engine.geometry.projection import ProjectionCoordinates, compute_projection
from gui.plotting.camera import FLOOR_CORNERS, Orbit, lift_points
from gui.widgets.numbers import get_float_step

MIRROR = np.diag([1.0, -1.0, 1.0])  # The engine's coordinate system is left-handed.
SAMPLE_AXES_ORBIT = Orbit(128, 13)
_MAX_COLUMN_COUNT = 4
# In order of preference: the rotation of ŷ away from the viewer, and the elevation.
_OBLIQUE_CANDIDATES = [
    (rotation, elevation) for rotation in (35, 25, 45, -30, -40, 15, -20) for elevation in (34, 26, 42, 18)
]
_MIN_SEPARATION_DEGREES = 6.5  # The screen angle at which two arrows are distinguishable.
_PLANE_SKEW_DEGREES = 16  # Between the screen's x axis and the plane's edge. At 0 the plane would lack depth.


@dataclass(frozen=True, eq=False)
class ScaledColumn:
    """A column of X, multiplied by a round `scale` if its length differs greatly from that of y."""

    index: int
    scale: float
    tip: FloatArray


@dataclass(frozen=True, eq=False)
class FigureGeometry:
    fit: Fit
    projection: ProjectionCoordinates

    @cached_property
    def size(self) -> float:
        length = math.hypot(*self.projection.y)
        return length if length > 1e-200 else max(float(abs(self.projection.columns).max(initial=0)), 1.0)

    @cached_property
    def columns(self) -> list[ScaledColumn]:
        columns = []
        for index in self.projection.in_plane_columns[:_MAX_COLUMN_COUNT]:
            column = self.projection.columns[:, index]
            if length := math.hypot(*column):
                relative_length = length / self.size
                scale = 1.0 if 0.25 <= relative_length <= 1.2 else get_float_step(0.33 * self.size / length)
                if scale * relative_length <= 1.2:
                    columns.append(ScaledColumn(index, scale, column * scale))
        return columns

    @cached_property
    def fitted_azimuth(self) -> float:
        """The azimuth at which ŷ points to the right."""
        x, y, _ = self.projection.y if self.projection.dimension == 2 else (1, 0, 0)
        return -math.degrees(math.atan2(y, x)) if x or y else 0.0

    @cached_property
    def oblique_orbit(self) -> Orbit:
        """The first candidate orbit that separates all arrows, or else the one that separates them most."""
        if self.projection.dimension < 2:
            return Orbit(0, 0) if self.projection.is_centred else Orbit(-25, 22)
        rotations, elevations = np.array(_OBLIQUE_CANDIDATES).T
        azimuths = 5 * round(self.fitted_azimuth / 5) - rotations
        tips = np.array([self.projection.y, self.projection.fitted, *(column.tip for column in self.columns)])
        rotated = (tips[:, 0] - 1j * tips[:, 1]) * np.exp(-1j * np.radians(azimuths))[:, None]
        elevation_radians = np.radians(elevations)[:, None]
        screen_angles = np.degrees(
            np.arctan2(rotated.imag * np.sin(elevation_radians) + tips[:, 2] * np.cos(elevation_radians), rotated.real)
        )
        gaps = np.diff(np.sort(screen_angles))
        # Ignore pairs of arrows that no candidate separates.
        best_index = int(np.minimum(gaps, _MIN_SEPARATION_DEGREES).prod(axis=1, where=gaps.max(axis=0) > 1).argmax())
        return Orbit(float(azimuths[best_index]), float(elevations[best_index]))

    def get_plane_corners(self, azimuth: float, extra_points: list[FloatArray]) -> FloatArray:
        """Return the corners of a patch of col(X), aligned to `azimuth`, covering the vectors and `extra_points`."""
        points = np.array([(0, 0, 0), self.projection.fitted, *(column.tip for column in self.columns), *extra_points])[
            :, :2
        ]
        if self.projection.dimension < 2:
            ends = points[:, 0].min() - 0.15 * self.size, points[:, 0].max() + 0.15 * self.size
            return np.array([(end * self.projection.dimension, 0, 0) for end in ends])
        edges = Orbit(azimuth - _PLANE_SKEW_DEGREES, 90).get_axes()[:2, :2] @ MIRROR[:2, :2]
        coordinates = points @ edges.T
        low, high = coordinates.min(axis=0), coordinates.max(axis=0)
        half_extent = np.maximum((high - low) / 2 + (0.07 * self.size, 0.17 * self.size), 0.36 * self.size)
        return lift_points(((low + high) / 2 + FLOOR_CORNERS * half_extent) @ edges, 0)

    @cached_property
    def sample_axes(self) -> FloatArray:
        """The endpoints of the three sample axes."""
        axes = self.projection.axes
        coordinates = np.array([(0, 0, 0), self.projection.y, *(column.tip for column in self.columns)]) @ axes.T
        low, high = coordinates.min(axis=0), np.maximum(coordinates.max(axis=0), 0.3 * self.size) + 0.13 * self.size
        return np.stack([axes * low[:, None], axes * high[:, None]], axis=1)


@lru_cache(maxsize=2)
def build_geometry(fit: Fit, centred: bool, slice_column: int) -> FigureGeometry:
    return FigureGeometry(fit, compute_projection(fit, centred=centred, slice_column=slice_column))
