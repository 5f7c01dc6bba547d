import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonarseg_ros.survey.grid import CoverageGrid
from sonarseg_ros.survey.overview import MOST_CELLS, Overview


def strip(x, y, length, width, heading=0.0, time=0.0):
    """Quads of a metre each, one a second."""
    along = np.arange(length)[:, None]
    corners = complex(x, y) + (along + np.array([0, 1j * width, 1 + 1j * width, 1])) * np.exp(1j * heading)
    return np.column_stack([time + along, np.dstack([corners.real, corners.imag]).reshape(-1, 8)])


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.floats(-5e6, 5e6), st.floats(-300, 300), st.floats(0, 6.3))
def test_a_strip_has_its_own_area_and_each_pass_counts_once(x, y, heading):
    grid = CoverageGrid()
    for time, passes in (0, 1), (8, 1), (600, 2):
        grid.add(strip(x, y, 100, 40, heading, time))
        assert grid.area == pytest.approx(4000, rel=0.02)
        assert {int(value) for key in grid for value in np.unique(grid.passes(key))} == {0, passes}


def test_wild_quads_are_passed_over():
    grid = CoverageGrid()
    grid.add(np.array([[0, 0, 0, wild, 0, 5, 5, 0, 5] for wild in (np.nan, np.inf, 1e7, -1e300)]))
    assert not grid.area


def test_a_long_dive_keeps_its_map_small_and_its_gaps_visible():
    overview = Overview()
    for leg in range(20):
        for y in 2, -72:  # With 4 m unsearched below the vehicle.
            overview.add(strip(0, 144 * leg + y, 3000, 70, time=4000 * leg))
    picture = overview.draw()
    assert picture.passes.size <= MOST_CELLS and overview.grid.area == pytest.approx(20 * 140 * 3000)
    column = picture.passes[:, int((1500 - picture.west) / picture.cell)]
    for y, passes in (0, 0), (36, 1), (144 * 19, 0), (144 * 19 - 36, 1):
        assert column[int((y - picture.south) / picture.cell)] == passes
    overview.add(strip(9e5, 0, 100, 70))
    assert overview.draw().passes.size <= MOST_CELLS and overview.draw().west > 8e5
