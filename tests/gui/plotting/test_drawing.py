import numpy as np
import pytest
from PySide6.QtCore import QRectF

from gui.plotting.camera import Orbit, OrthographicProjection
from gui.plotting.clipping import clip_polygon_to_rect, clip_segments_to_rect
from gui.plotting.ticks import compute_ticks
from gui.widgets.numbers import format_compact, get_float_step

CLIP_RECT = QRectF(0, 0, 10, 10)


@np.errstate(all="ignore")
def test_segments_are_clipped_to_rect():
    starts, ends = clip_segments_to_rect(
        CLIP_RECT, np.array([-1e6 + 5j, 2 + 2j, -5, np.nan]), np.array([1e6 + 5j, 3 + 4j, -9j, 1])
    )
    assert starts == pytest.approx([5j, 2 + 2j])
    assert ends == pytest.approx([10 + 5j, 3 + 4j])


@np.errstate(all="ignore")
def test_polygon_is_clipped_to_rect():
    vertices = clip_polygon_to_rect(CLIP_RECT, np.array([-10 - 10j, 25 - 10j, -10 + 25j]))
    assert abs((vertices.conj() * np.roll(vertices, -1)).imag.sum()) / 2 == pytest.approx(100 - 12.5)


def test_camera_is_rotation_and_unproject_inverts_projection():
    axes = Orbit(37, 22).get_axes()
    assert axes @ axes.T == pytest.approx(np.eye(3)) and np.linalg.det(axes) == pytest.approx(1)
    projection = OrthographicProjection(axes, (axes[0] - 1j * axes[1]) * 50, 0, 50)
    assert projection.unproject_offset(
        np.eye(3)[:2], projection.project_point(np.array([0.3, -2, 0]))
    ) == pytest.approx((0.3, -2))


def test_steps_ticks_and_compact_numbers_are_rounded():
    assert [get_float_step(value) for value in (0.03, 1, 1.1, 700)] == [0.05, 1, 2, 1000]
    assert [text for _, text in compute_ticks((-0.25, 0.31), 6)] == ["−0.2", "−0.1", "0", "0.1", "0.2", "0.3"]
    assert compute_ticks((1, np.nan), 5) == []
    assert (format_compact(71270.49), format_compact(-193_464_477_601.0)) == ("71,270", "−1.935×10¹¹")
