import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

from navsim.maps.map import Map
from service import Query
from service.http.viewer.ground import MESH_SIDE, Focus, GroundMesh, samples
from terrain import Terrain
from tests.navsim.pictures.parade import ramp

ORIGIN = np.zeros(3)


@given(st.integers(2, 20_000), st.floats(0, 1), st.floats(1, 1e5), st.integers(1, 16))
def test_samples_span_the_axis_within_their_budget(count, centre, radius, splits):
    places = samples(count, 64, centre * (count - 1), radius, splits)
    assert len(places) <= 64
    assert (places[0], places[-1]) == (0, count - 1)
    assert (np.diff(places) > 0).all()


def test_a_large_terrain_keeps_its_own_cells_around_the_focus():
    heights = np.random.default_rng(0).uniform(0, 9, (1500, 2000))
    terrain = Terrain.from_array(heights, 2.0)
    points = GroundMesh(terrain).mesh(ORIGIN, Focus(3000, 700, 20))["points"]
    assert max(points.shape) <= MESH_SIDE
    assert points[..., 2] == pytest.approx(terrain.heights_at(points[..., 0], points[..., 1]))
    near = (abs(points[..., :2] - (3000, 700)) < 30).all(axis=-1)
    assert near.sum() == 30 * 30


def texture(terrain, overlay=None):
    made = GroundMesh(terrain).texture(
        None, overlay, lambda name: Map(terrain).read_planes(Query(), [name])[name]
    )
    return made["pixels"].astype(int)


def test_a_south_up_raster_is_lit_like_a_north_up_one():
    heights = np.random.default_rng(1).uniform(0, 3, (20, 30))
    south_up = Terrain.from_array(heights[::-1], transform=Affine(5, 0, 0, 0, 5, 0))
    assert abs(texture(south_up)[::-1] - texture(Terrain.from_array(heights, 5))).max() <= 1


def test_voids_are_clear():
    heights = np.zeros((9, 9))
    heights[2, 6] = np.nan
    assert np.argwhere(texture(Terrain.from_array(heights))[..., 3] == 0).tolist() == [[2, 6]]


def test_the_infeasible_overlay_marks_the_wall_alone():
    changed = (texture(ramp(), "infeasible") != texture(ramp())).any(axis=(1, 2))
    assert np.flatnonzero(changed).tolist() == [9, 10]


def test_under_roads_a_void_is_grey():
    heights = np.zeros((9, 9))
    heights[2, 6] = np.nan
    pixels = GroundMesh(Terrain.from_array(heights), has_roads=True).texture(None, None, None)[
        "pixels"
    ]
    assert (pixels[..., 3] == 255).all()
    assert np.argwhere(np.ptp(pixels[..., :3], axis=-1) == 0).tolist() == [[2, 6]]
