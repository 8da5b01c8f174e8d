import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

from navsim.maps.map import Map
from navsim.pictures.lines import Lines
from navsim.pictures.roads import LANE_COLOURS, Ribbons
from service import Query
from service.http.viewer.ground import MESH_SIDE, Focus, Ground, samples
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
    points = Ground(terrain, None).mesh(ORIGIN, Focus(3000, 700, 20))["points"]
    assert max(points.shape) <= MESH_SIDE
    assert points[..., 2] == pytest.approx(terrain.heights_at(points[..., 0], points[..., 1]))
    near = (abs(points[..., :2] - (3000, 700)) < 30).all(axis=-1)
    assert near.sum() == 30 * 30


def texture(terrain, overlay=None):
    made = Ground(terrain, None).texture(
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


@pytest.mark.parametrize(("style", "is_cut"), [("road", True), ("tunnel", False)])
def test_ground_is_cut_down_to_a_road_but_not_to_a_tunnel(style, is_cut):
    line = Lines.of([np.array([[0, 50, 4.0], [200, 50, 4.0]])])
    styles = np.array([list(LANE_COLOURS).index(style)])
    ground = Ground(
        Terrain.from_array(np.full((50, 100), 10), 2),
        Ribbons(line, np.zeros(2), np.ones(1), styles),
    )
    points = ground.mesh(ORIGIN, None)["points"]
    offsets_m = abs(points[..., 1] - 50)
    assert (points[offsets_m < 4, 2] < 4).all() == is_cut
    assert (points[offsets_m > 15, 2] == 10).all()
