"""The kernels' geometry, against shapely and SciPy."""

import math

import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from navcore.kernels.jit import kernel
from navsim.crowd.avoidance.spatial_hash import BoundingBox, filled, new_hash, overlapping
from navsim.crowd.kernels.records import OBSTACLES
from navsim.crowd.maps.blocked import FARTHEST_CELLS, gap_within
from navsim.crowd.maps.costmaps import Costmaps, distance_field
from planners.profile import Profiler
from plant import load_vehicle
from plant.tracking.knots import LONGEST_PIECE_M, MOST_TURN_RAD
from plant.tracking.route_knots import route_knots
from plant.tracking.waypoints import waypoints
from terrain import Frame, Terrain
from tests.navcore.test_geometry import random_box

SEEDS = st.integers(0, 2**32)


@kernel
def gap_of(room, cells, box, within_m):
    return gap_within(room, cells, box, within_m).size_m


@kernel
def count_overlapping(index, west, south, east, north, found):
    return overlapping(index, west, south, east, north, found)


@given(SEEDS, st.sampled_from([(1, -1, 0), (0.5, 2, 0), (3, -1.5, 30)]))
def test_gaps_to_cells_that_are_oblong_south_up_or_rotated(seed, cells):
    random, (size_x, size_y, turn_deg) = np.random.default_rng(seed), cells
    transform = (
        Affine.rotation(turn_deg) @ Affine.scale(size_x, size_y) @ Affine.translation(-20, -20)
    )
    grid = Terrain.from_array(np.zeros((40, 40)), transform=transform).grid
    blocked = random.random(grid.shape) < 0.01
    squares = shapely.union_all([shapely.box(c, r, c + 1, r + 1) for r, c in np.argwhere(blocked)])
    walls = shapely.affinity.affine_transform(squares, transform.to_shapely())
    for _ in range(10):
        box, shape = random_box(random, -25, 25)
        gap_m, distance_m = (
            gap_of(distance_field(blocked), grid.cells, box, 4.0),
            shape.distance(walls),
        )
        assert (gap_m < 0) == shape.intersects(walls)
        assert min(distance_m / math.sqrt(2), 4) - 1e-9 <= max(gap_m, 0)
        assert gap_m <= min(distance_m, 4) + 1e-9


@given(SEEDS)
def test_room_stays_the_chessboard_distance_as_cells_change(seed):
    random, blocked = np.random.default_rng(seed), np.zeros((300, 330), bool)
    costmaps = Costmaps(Terrain.from_array(np.zeros(blocked.shape)), None)
    places = random.integers(0, 300, (4, 2))
    for row, col in [*places, *places[:3]]:
        blocked[row, col] ^= True
        assert costmaps.set_blocked(OBSTACLES, blocked)
    expected = np.minimum(ndimage.distance_transform_cdt(~blocked), FARTHEST_CELLS)
    assert np.array_equal(costmaps.maps.room[OBSTACLES], expected)


@given(SEEDS, st.sampled_from([0.0, -5e6]))
def test_the_index_finds_each_overlapping_rectangle_once(seed, origin_m):
    random, bounds = np.random.default_rng(seed), BoundingBox.zeros(200)
    corners = origin_m + random.uniform(-300, 300, (200, 2))
    rectangles = np.c_[corners, corners + random.uniform(0, 90, (200, 2))]
    bounds[:] = list(map(tuple, rectangles))
    index, found = filled(new_hash(bounds, 20.0, 16), 200), np.zeros(201, np.int32)
    tree = shapely.STRtree(shapely.box(*rectangles.T))
    for rectangle in rectangles[:10] + np.array([1, 2, 30, 40]):
        count = count_overlapping(index, *rectangle, found)
        assert sorted(found[:count]) == sorted(tree.query(shapely.box(*rectangle)))


def test_knots_follow_the_circle_that_sparse_points_lie_on():
    angles = np.arange(0, 9, 0.3)
    points, vehicle = waypoints(10 * np.cos(angles), 10 * np.sin(angles), 0.0), load_vehicle("ugv")
    knots = route_knots(Profiler(vehicle, 3.0, 0.7).route(points, Frame()).path, vehicle.driving)
    inner = knots[10:-10]
    assert np.hypot(inner["x_m"], inner["y_m"]) == pytest.approx(10, abs=1e-3)
    assert np.diff(inner["heading_rad"]) / np.diff(inner["s_m"]) == pytest.approx(0.1, rel=0.01)
    assert np.diff(knots["s_m"]).max() <= LONGEST_PIECE_M
    assert np.diff(inner["heading_rad"]).max() <= MOST_TURN_RAD * 1.01
