"""Label placement that avoids the plot's lines and other labels."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF

from gui.plotting.painter import ClippingPainter
from gui.plotting.sprites import TextSprite
from gui.widgets.typesetting.layout import Box

_ROTATIONS = [cmath.rect(1, math.radians(30 * step)) for step in (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6)]
# (extra gap, rotation from the preferred direction), best first.
_CANDIDATES = sorted(
    ((gap, rotation) for gap in (0, 6, 13, 22) for rotation in _ROTATIONS),
    key=lambda candidate: candidate[0] + 4 * abs(cmath.phase(candidate[1])),
)
_OPTIONAL_CANDIDATES = _CANDIDATES[:12]
_LINE_COST, _LABEL_COST = 1, 8  # for each grid cell that a label covers


class LabelRequest(NamedTuple):
    """A label for `position`, preferably `gap` pixels away in `direction`. An `optional` one may be omitted."""

    box: Box
    sprite: TextSprite
    position: complex
    direction: complex
    gap: float
    optional: bool


def place_labels(requests: list[LabelRequest], painter: ClippingPainter) -> Iterator[tuple[LabelRequest, QRectF]]:
    """Earlier `requests` have priority."""
    rect, unit, cell_size = painter.available_rect, painter.unit, 3 * painter.unit
    left, top, right, bottom = rect.left(), rect.top(), rect.right(), rect.bottom()
    costs = np.zeros((int(max(bottom, 0) / cell_size) + 2, int(max(right, 0) / cell_size) + 2), dtype=np.uint8)

    def get_cells(x: float, y: float, width: float, height: float) -> NDArray[np.uint8]:
        rows = slice(int(y / cell_size) if y > 0 else 0, int((y + height) / cell_size) + 1)
        return costs[rows, int(x / cell_size) if x > 0 else 0 : int((x + width) / cell_size) + 1]

    if painter.obstacle_segments:
        starts, ends = np.array(painter.obstacle_segments).T / cell_size
        step_count = int(abs(ends - starts).max()) // 2 + 2
        samples = starts + np.arange(step_count + 1)[:, None] * ((ends - starts) / step_count)
        costs.put(samples.imag.astype(int) * costs.shape[1] + samples.real.astype(int), _LINE_COST, mode="clip")
    for obstacle in painter.obstacle_rects:
        get_cells(obstacle.x(), obstacle.y(), obstacle.width(), obstacle.height()).fill(_LABEL_COST)

    for request in requests:
        width, height, blocked = request.sprite.width, request.sprite.height, []
        for extra_gap, rotation in _OPTIONAL_CANDIDATES if request.optional else _CANDIDATES:
            direction = request.direction * rotation
            edge = direction / max(abs(direction.real), abs(direction.imag))
            anchor = request.position + direction * (request.gap + extra_gap * unit)
            x = max(left, min(anchor.real + (edge.real - 1) * width / 2, right - width))
            y = max(top, min(anchor.imag + (edge.imag - 1) * height / 2, bottom - height))
            if not np.count_nonzero(cells := get_cells(x, y, width, height)):
                break
            blocked.append((cells, x, y))
        else:
            if request.optional:
                continue
            cells, x, y = min(blocked, key=lambda candidate: candidate[0].sum())
        cells.fill(_LABEL_COST)
        yield request, QRectF(x, y, width, height)
