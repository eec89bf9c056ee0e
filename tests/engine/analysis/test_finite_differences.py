import pytest

from engine.analysis.finite_differences import choose_axis_range


@pytest.mark.parametrize("position", [5e-324, -3e-310, 1e-140, 0, 0.004, 7, -1e149])
def test_axis_range_contains_entry_and_is_drawable(position):
    low, high = choose_axis_range(position, None)
    assert low < position < high and high - low > 1e-200
