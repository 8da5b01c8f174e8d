"""Tracks, soils, WorldCover and the sea through every front door."""

import json

import numpy as np
import pytest
import rasterio
from affine import Affine

from navsim import MapSpec, Query, open_map
from planners import Trip
from terrain import read_terrain

TILE = "Copernicus_DSM_COG_10_N52_00_E004_00"
DEM, START, GOAL = f"{TILE}_DEM.tif", (4.001, 52.995), (4.010, 52.995)
ROUTE = "route", DEM, "--from", "4.001,52.995", "--to", "4.010,52.995"
COVER = "--landcover", "cover.tif", "--landcover-table", "worldcover"
CAUSEWAY = [[4.003, 52.997], [4.008, 52.997]]


@pytest.fixture(autouse=True)
def islands(tmp_path, monkeypatch):
    """Grass on both sides of a strait, which only the water mask tells from the land."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "AUXFILES").mkdir()
    sea = np.zeros((40, 40), np.uint8)
    sea[:, 17:23] = 1
    place = {"crs": "EPSG:4326", "transform": Affine(1 / 3600, 0, 4, 0, -1 / 3600, 53)}
    rasters = {DEM: 0 * sea, f"AUXFILES/{TILE}_WBM.tif": sea, "cover.tif": 30 + 50 * sea}
    for name, cells in rasters.items():
        with rasterio.open(name, "w", "GTiff", 40, 40, 1, dtype="uint8", **place) as file:
            file.write(cells, 1)
    (tmp_path / "t.geojson").write_text(json.dumps({"type": "LineString", "coordinates": CAUSEWAY}))
    (tmp_path / "trips.csv").write_text("from_x,from_y,to_x,to_y\n4.001,52.995,4.010,52.995\n")


@pytest.mark.parametrize(
    "flags",
    [
        ("--sea", "open", "--soil", "loam"),
        ("--tracks", "t.geojson"),
        ("--tracks", "t.geojson", *COVER, "--soil", "dry-sand"),
    ],
)
def test_a_server_gives_the_same_route(navsim, server, flags):
    [local] = navsim(*ROUTE, *flags, "--json")["routes"]
    [remote] = navsim(*ROUTE, *flags, "--json", "--server", server.address)["routes"]
    assert remote["energy_kj"] == pytest.approx(local["energy_kj"])
    assert (local["length_m"] > 700) == ("--tracks" in flags)


def test_refusals_name_the_sea_and_the_soils(navsim, server):
    for remote in ((), ("--server", server.address)):
        assert "the sea lies between" in navsim(*ROUTE, *remote, status=3).stderr
    assert "did you mean 'dry-sand'" in navsim(*ROUTE, "--soil", "sand", status=2).stderr


def test_a_terrain_keeps_its_sea_on_a_server(client):
    [route] = client.open_map(read_terrain(DEM)).routes(Query(), [Trip(START, GOAL)])
    assert "the sea" in route.reason


def test_a_soil_replaces_the_estimates_of_worldcover():
    def rolling(**more):
        map_ = open_map(DEM, landcover="cover.tif", landcover_table="worldcover", **more)
        return map_.router(Query()).waypoints(Trip(START, (4.003, 52.995)))["rolling"].mean()

    assert rolling() == pytest.approx(0.06)
    assert rolling(soil="dry-sand") > 0.15


def test_an_episode_and_a_study_cross_on_the_causeway(navsim, tmp_path):
    ground = "landcover: cover.tif, tracks: t.geojson, soil: loam"
    (tmp_path / "e.yaml").write_text(
        f"terrain: {DEM}\nsurface: {{{ground}, classes: worldcover}}\nfleet: {{trips: trips.csv}}"
    )
    (tmp_path / "s.yaml").write_text(
        f"base: {{map: {DEM}, trips: trips.csv, vehicle: hmmwv, {ground},\n"
        "  landcover_table: worldcover}\n"
        "grid: {soil: [loam, dry-sand]}"
    )
    planned = navsim(*ROUTE, *COVER, "--tracks", "t.geojson", "--soil", "loam", "--json")
    energy_kj = planned["routes"][0]["energy_kj"]
    result = navsim("run", "e.yaml", "--record", "e.navrec", "--json")
    assert (result["arrived"], result["infeasible_ticks"]) == (1, 0)
    assert result["energy_kj"] == pytest.approx(energy_kj, rel=0.05)
    assert navsim("replay", "e.navrec", "--json")["matches"]
    navsim("study", "s.yaml", "--jobs", "1", "--out", "study")
    loam, sand = np.genfromtxt("study/results.csv", delimiter=",", names=True)["energy_kj"]
    assert sand > loam == pytest.approx(energy_kj, rel=1e-3)


def test_a_road_crosses_the_closed_sea(tmp_path):
    pytest.importorskip("osmium")
    (tmp_path / "a.osm").write_text(
        '<osm version="0.6"><node id="1" lat="52.995" lon="4.001"/>'
        '<node id="2" lat="52.995" lon="4.010"/><way id="9"><nd ref="1"/><nd ref="2"/>'
        '<tag k="highway" v="secondary"/></way></osm>'
    )
    map_ = open_map("a.osm", dem=DEM)
    for goal in (GOAL, (4.0055, 52.995), (4.0055, 52.994), (4.009, 52.992)):
        assert map_.route(Query("hmmwv"), Trip(START, goal)).ok


def test_the_new_keys_leave_a_map_id_as_it_was():
    assert MapSpec.of("a.tif").model_dump(exclude_defaults=True) == {"paths": ("a.tif",)}
