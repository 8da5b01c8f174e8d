import re
import string
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyproj
import pytest

from navcore import InputError, NavsimWarning
from roadnet.heights import stations
from roadnet.heights.draping import drape, smooth_heights
from roadnet.streets import lane_ends
from roadnet.tables import Structure
from sumo_import import open_network
from terrain import Frame, Terrain, read_terrain
from tests.roadnet.towns import ground, town

LINE = "A   B   C   D"
GRID = """
    A   B   C

    D   E   F

    G   H   I
"""
GRID_STREETS = "AB BC DE EF GH HI AD DG BE EH CF FI"


def slope(x, y):
    return 500 + 0.06 * x


def worst_step_m(graph):
    """From the end of any lane to the start of the next."""
    first, last = lane_ends(graph)
    z_m = graph.points["z_m"]
    return np.abs(z_m[last[graph.links["from_lane"]]] - z_m[first[graph.links["next_lane"]]]).max()


def error_m(graph, height):
    return graph.points["z_m"] - height(graph.points["x_m"], graph.points["y_m"])


@pytest.mark.parametrize("grade", [0.06, 0.5])
def test_an_even_grade_is_kept(grade):
    graph = drape(town(GRID, GRID_STREETS), ground(lambda x, y: grade * x))
    off_m = np.abs(error_m(graph, lambda x, y: grade * x))
    assert np.median(off_m) < 0.001
    assert off_m.max() < 4 * grade  # where a road turns a corner, its change of grade is eased
    report = graph.height_report
    assert report.covered_fraction == pytest.approx(1)
    assert report.steepest[0].grade == pytest.approx(grade, rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_noise_goes_and_junctions_stay_whole(seed):
    random = np.random.default_rng(seed)
    noisy = ground(lambda x, y: slope(x, y) + random.normal(0, 6, x.shape), size_m=1500, cell_m=30)
    flat = town(GRID, GRID_STREETS)
    raw = noisy.heights_at(*flat.lane_shape(0)[:, :2].T)
    assert np.abs(np.diff(raw)).max() / 10 > 0.2
    graph = drape(flat, noisy)
    assert np.abs(graph.points["grade"]).max() < 0.2
    assert np.sqrt(np.mean(error_m(graph, slope) ** 2)) < 6 / 2
    assert worst_step_m(graph) < 1e-6
    there, back = (graph.lane_shape(graph.lane_index[id]) for id in ("AB_0", "BA_0"))
    assert there == pytest.approx(back[::-1])
    assert np.array_equal(graph.lanes["length_m"], flat.lanes["length_m"])


@pytest.mark.parametrize(
    ("structure", "relief_m"), [(Structure.TUNNEL, 900), (Structure.BRIDGE, -80)]
)
def test_tunnels_and_bridges_run_straight(structure, relief_m):
    def land(x, y):
        return slope(x, y) + relief_m * np.clip(1 - abs(x - 600) / 180, 0, 1)

    streets = {"AB": {}, "BC": {"structure": structure}, "CD": {}}
    graph = drape(town(LINE, streets), ground(land))
    assert np.abs(error_m(graph, slope)).max() < 0.05
    assert graph.height_report.structure_fraction == pytest.approx(1 / 3)


def test_a_void_is_bridged_and_reported():
    holed = ground(lambda x, y: np.where(abs(x - 600) < 100, np.nan, slope(x, y)))
    with pytest.warns(NavsimWarning, match=r"1\d\.\d% in voids"):
        graph = drape(town(LINE, "AB BC CD"), holed)
    assert np.abs(error_m(graph, slope)).max() < 0.05


def test_partial_cover_is_reported_and_is_no_cliff():
    picture = f"{LINE}\n\n          X Y"
    with pytest.warns(NavsimWarning, match="outside it"):
        graph = drape(town(picture, "AB BC CD XY"), ground(slope, size_m=800))
    assert np.abs(graph.points["grade"]).max() < 0.061
    for beyond in ("CD_0", "XY_0"):
        assert graph.lane_shape(graph.lane_index[beyond])[:, 2] == pytest.approx(536, abs=0.5)
    assert graph.height_report.outside_fraction == pytest.approx(800 / 1400, abs=0.01)


def test_a_raster_of_another_place_is_refused():
    with pytest.raises(InputError, match=r"covers no part of town.*x 5000 to 6600.*x 0 to 1200"):
        drape(town(LINE, "AB BC CD"), ground(slope, west=5000))
    with pytest.raises(InputError, match="only voids"):
        drape(town(LINE, "AB"), ground(lambda x, y: np.where(y > 500, 1.0, np.nan)))


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:32632"])
def test_the_raster_may_be_in_any_system(crs):
    utm, offset = "+proj=utm +zone=32 +datum=WGS84", (-600_000.0, -5_000_000.0)
    graph = replace(town(GRID, "DE EF BE EH"), frame=Frame(utm, offset))
    to_raster = pyproj.Transformer.from_crs(utm, crs, always_xy=True)
    x, y = to_raster.transform([599_700, 601_100], [4_999_700, 5_000_700])
    shares = (np.arange(100) + 0.5) / 100
    centres = np.meshgrid(x[0] + shares * (x[1] - x[0]), (y[0] + shares * (y[1] - y[0]))[::-1])
    east, north = to_raster.transform(*centres, direction="INVERSE")
    cell = (x[1] - x[0]) / 100, (y[1] - y[0]) / 100
    terrain = Terrain.from_array(slope(east - 600_000, north), cell, (x[0], y[0]), crs=crs)
    assert np.abs(error_m(drape(graph, terrain), slope)).max() < 0.01


def test_a_raster_without_a_system_may_be_in_the_original_coordinates():
    graph = replace(town(LINE, "AB BC CD"), frame=Frame(None, (-600_000.0, 0.0)))
    terrain = ground(lambda x, y: slope(x - 600_000, y), west=599_800)
    assert np.abs(error_m(drape(graph, terrain), slope)).max() < 0.01


def test_own_heights_lose_their_spikes():
    graph = town(LINE, "AB BC CD", lambda x, y: slope(x, y) + 60 * (abs(x - 610) < 1))
    assert graph.points["grade"].max() > 5
    smooth = smooth_heights(graph)
    assert np.abs(smooth.points["grade"]).max() < 0.12
    assert np.abs(error_m(smooth, slope)).max() < 2


def test_own_heights_of_zero_beside_a_cliff_are_unknown():
    with pytest.warns(NavsimWarning, match="no heights for 3"):
        graph = smooth_heights(town(LINE, "AB BC CD", lambda x, y: slope(x, y) * (x < 800)))
    assert graph.points["z_m"].min() > 499


def test_junctions_without_heights_take_their_roads(tmp_path):
    tee = Path(__file__).parents[1] / "sumo_import" / "network" / "data" / "tee.net.xml"
    (tmp_path / "tee.net.xml").write_text(re.sub(r' z="[^"]*"', "", tee.read_text()))
    graph = open_network(tmp_path / "tee.net.xml")
    assert graph.junctions["z_m"] == pytest.approx([10, 15, 10, 5, 10], abs=0.1)


def test_a_designed_steep_ramp_stays():
    graph = smooth_heights(town(LINE, "AB BC CD", lambda x, y: 0.6 * np.clip(x - 500, 0, 200)))
    assert graph.pose(graph.lane_index["BC_0"], 200.0).grade == pytest.approx(0.6, abs=0.01)


def rough(height, seed=1, noise_m=1.0, cell_m=25):
    random = np.random.default_rng(seed)
    return ground(lambda x, y: height(x, y) + random.normal(0, noise_m, x.shape), cell_m=cell_m)


def hill(x, y):
    return 0.3 * np.clip(x - 500, 0, 210)


def steepest(graph, id):
    """The climb and the descent that close an edge."""
    edge, points = graph.edges[graph.edge_index[id]], graph.lanes[graph.lane_index[f"{id}_0"]]
    grade = graph.points["grade"][points["first_point"] :][: points["point_count"]]
    return max(edge["max_climb"], grade.max()), max(edge["max_descent"], -grade.min())


TERTIARY = {street: {"type": "highway.tertiary"} for street in ("AB", "BC", "CD")}


@pytest.mark.parametrize("smoothing_m", [None, 200])
@pytest.mark.parametrize("seed", range(3))
def test_smoothing_does_not_hide_a_real_hill(seed, smoothing_m):
    graph = drape(town(LINE, TERTIARY), rough(hill, seed), smoothing_m)
    assert 0.24 < steepest(graph, "BC")[0] == pytest.approx(steepest(graph, "CB")[1])
    assert steepest(graph, "BC")[0] < 0.35
    assert max(*steepest(graph, "AB"), steepest(graph, "BC")[1]) < 0.1


@pytest.mark.parametrize(
    "land",
    [
        lambda x, y: 25.0 * (x > 600),
        lambda x, y: 0.8 * y + hill(x, y),
    ],
    ids=["the edge of a forest", "a valley's side"],
)
def test_what_a_raster_makes_up_is_no_hill(land):
    assert steepest(drape(town(LINE, TERTIARY), rough(land)), "BC")[0] < 0.2


def test_a_posted_incline_is_not_spread_out():
    flat = town(LINE, TERTIARY)
    flat.edges["max_climb"][flat.edge_index["BC"]] = 0.3
    graph = drape(flat, rough(lambda x, y: 0.8 * y + hill(x, y)))
    assert graph.points["grade"].max() > 0.25


def test_a_ferry_is_not_draped():
    streets = {"AB": {}, "BC": {"structure": Structure.FERRY}, "CD": {}}
    banks = ground(lambda x, y: np.select([x < 420, x < 780], [5.0, np.nan], 205.0))
    graph = drape(town(LINE, streets), banks)
    assert np.abs(graph.points["grade"]).max() < 1e-3
    assert graph.junctions["z_m"] == pytest.approx([5, 5, 205, 205], abs=0.05)
    assert graph.height_report.covered_fraction == pytest.approx(1)


@pytest.mark.parametrize("seed", range(2))
def test_tiles_leave_no_seams(monkeypatch, seed):
    """Against one fit of the whole, on a grid that is much larger than a tile's margin."""
    letters = np.array(list(string.ascii_letters[:49])).reshape(7, 7)
    picture = "\n\n".join(" ".join(row) for row in letters)
    pairs = [a + b for rows in (letters, letters.T) for row in rows for a, b in pairwise(row)]
    streets = {pair: {"structure": Structure.TUNNEL} if pair in "opqrst" else {} for pair in pairs}
    land = rough(lambda x, y: np.where(np.hypot(x - 900, y - 200) < 330, np.nan, slope(x, y)), seed)
    with pytest.warns(NavsimWarning, match="in voids"):
        whole = drape(town(picture, streets), land, 20)
    monkeypatch.setattr(stations, "TILE_STATIONS", 150)
    monkeypatch.setattr(stations, "_MARGIN_M", 250.0)
    with pytest.warns(NavsimWarning, match="in voids"):
        tiled = drape(town(picture, streets), land, 20)
    assert tiled.points["z_m"] == pytest.approx(whole.points["z_m"], abs=0.02)


def test_points_are_added_only_where_the_profile_bends():
    flat = town(LINE, "AB BC CD")
    ends_m = np.vstack([flat.lane_shape(lane)[[0, -1]] for lane in range(6)])
    flat = flat.with_shapes(ends_m, np.full(6, 2), np.zeros(4))

    def land(x, y):
        return slope(x, y) + 5 * np.sin(np.pi * np.clip(x - 450, 0, 300) / 300) ** 2

    graph = drape(flat, ground(land))
    assert (graph.lanes["point_count"] > 2).tolist() == [False, False, True, True, False, False]
    x_m, y_m, z_m = graph.poses(graph.lane_index["CB_0"], np.arange(400.0))[:, :3].T
    assert z_m == pytest.approx(land(x_m, y_m), abs=0.05)
    assert len(flat.points) == 12


def segments(graph):
    """Each segment's edge, length and grade."""
    lane = np.repeat(np.arange(len(graph.lanes)), graph.lanes["point_count"])
    length_m = np.diff(graph.points["s_m"], append=0).clip(min=0)
    return graph.lanes["edge"][lane], length_m, np.abs(graph.points["grade"])


def test_andorra_on_srtm(shared_data):
    terrain = read_terrain(shared_data / "terrain" / "N42E001.hgt")
    graph = open_network(shared_data / "terrain" / "andorra.osm.pbf", terrain)
    edge, length_m, grade = segments(graph)
    primary = np.array(graph.edge_types)[edge] == "highway.primary"
    steep = length_m[primary & (grade > 0.15)].sum() / length_m[primary].sum()
    land_m = terrain.heights_at(*graph.frame.to_map(graph.points["x_m"], graph.points["y_m"]))
    above_m, structure = graph.points["z_m"] - land_m, graph.edges["structure"][edge]
    on_ground = (structure == Structure.GROUND) & np.isfinite(above_m)
    rms_m = np.sqrt(np.average(above_m[on_ground] ** 2, weights=length_m[on_ground]))
    deep = (structure == Structure.TUNNEL) & (above_m < -100)
    print(
        f"primary roads over 15%: {steep:.2%}, steepest {grade[primary].max():.1%}; "
        f"RMS {rms_m:.1f} m; tunnels up to {-above_m[deep].min():.0f} m deep, "
        f"at up to {grade[deep].max():.1%}"
    )
    assert steep < 0.01
    is_steep = np.maximum(graph.edges["max_climb"][edge], grade) > 0.24
    assert {graph.edge_types[e] for e in edge[is_steep]} <= {"highway.track", "highway.service"}
    assert length_m[is_steep].sum() < 0.005 * length_m.sum()
    assert rms_m < 15
    for tunnel in np.unique(edge[deep]):
        assert np.ptp(graph.points["grade"][edge == tunnel]) < 0.02
    assert worst_step_m(graph) < 1e-6


def test_monaco_s_srtm_heights_become_believable(shared_data):
    graph = open_network(shared_data / "sumo" / "monaco_srtm_z" / "monaco_srtm.net.xml.gz")
    assert segments(graph)[2].max() < 0.3
    assert worst_step_m(graph) < 1e-6
