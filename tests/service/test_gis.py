"""What a GIS gets of routes, off road and on roads, here and from a server."""

import contextlib
import json
import pickle
import sqlite3
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import shapely
from lxml import etree
from matplotlib.figure import Figure
from pyproj import Transformer

from navsim import Recorder, open_episode, replay
from planners import TerrainRouter, Trip
from planners.output.export import write_routes
from service import Query, open_map
from terrain import Terrain
from terrain.frames.frame import Frame
from terrain.vector.geopackage import write_geopackage

raw = pytest.importorskip("pyogrio.raw")

TOWN = Path(__file__).parents[2] / "examples/town/town.net.xml"
ON_ROADS = Trip((30, 195), (640, -2), ((300, 200), (498, 100)))
OFF_ROAD = Trip((500020, 4000080), (500100, 4000180), ((500180, 4000080), (500100, 4000130)))
TO_LONLAT = Transformer.from_crs(32611, 4326, always_xy=True).transform
TOTALS = ("length_m", "time_s", "energy_kj")


def flags(trip):
    vias = [f"--via={x},{y}" for x, y in trip.vias]
    return ["--from={},{}".format(*trip.start), "--to={},{}".format(*trip.goal), *vias]


def layer(path, name):
    """Read without GDAL: a geometry is a header, an envelope of a stated size, and WKB."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        rows = [dict(row) for row in database.execute(f"SELECT * FROM {name}")]
    for row in rows:
        if blob := row.get("geom"):
            row["geom"] = shapely.from_wkb(blob[8 + (0, 32, 48, 48, 64)[blob[3] >> 1 & 7] :])
    return rows


@pytest.mark.parametrize("on_roads", [False, True])
def test_the_commands_outputs_here_and_from_a_server(navsim, site, server, tmp_path, on_roads):
    source, trip = (TOWN, ON_ROADS) if on_roads else (site / "hill.tif", OFF_ROAD)
    command = "route", source, *flags(trip), "--compare", "--payload", 250, "--json"
    for name, remote in (("here", ()), ("there", ("--server", server.address))):
        outs = [f"--out={tmp_path / name}.{suffix}" for suffix in ("gpkg", "geojson")]
        [route] = navsim(*command, *outs, f"--stretches={tmp_path / name}.json", *remote)["routes"]
        assert navsim(*command, *remote)["routes"] == [route]
    for suffix in ("geojson", "json"):
        assert (tmp_path / f"here.{suffix}").read_text() == (
            tmp_path / f"there.{suffix}"
        ).read_text()

    features = json.loads((tmp_path / "there.geojson").read_text())["features"]
    planned, shortest = (feature["properties"] for feature in features)
    assert not any(isinstance(value, dict | list) for value in planned.values())
    request = "line", "vehicle", "payload_kg", "objective"
    assert [planned[key] for key in request] == ["planned", "hmmwv", 250, "energy"]
    assert [shortest[key] for key in request] == ["shortest", "hmmwv", 250, "distance"]
    assert planned["shortest_length_m"] == shortest["length_m"] == route["shortest"]["length_m"]
    assert planned["legs_3_time_s"] == route["legs"][2]["time_s"]

    names = "routes", "legs", "stretches", "waypoints"
    lines, legs, stretches, stops = (layer(tmp_path / "there.gpkg", name) for name in names)
    assert [line["geom"].length for line in lines] == pytest.approx(
        [planned["length_m"], shortest["length_m"]], rel=0.02
    )
    for key in TOTALS:
        assert sum(leg[key] for leg in route["legs"]) == pytest.approx(route[key], rel=1e-12)
        by_leg = [sum(s[key] for s in stretches if s["leg"] == number) for number in (1, 2, 3)]
        assert by_leg == pytest.approx([leg[key] for leg in route["legs"]])
        assert by_leg == pytest.approx([leg[key] for leg in legs])
    for stop, asked in zip(stops, (trip.start, *trip.vias, trip.goal), strict=True):
        assert stop["geom"].distance(shapely.Point(asked)) < (10 if on_roads else 0.05)
    assert stretches[-1]["charge"] == pytest.approx(route["final_charge"], abs=1e-5)
    assert len(json.loads((tmp_path / "there.json").read_text())["features"]) == len(stretches)


@pytest.mark.parametrize("grid_path", [False, True])
def test_legs_and_stretches_on_a_tilted_plane(grid_path):
    rows, cols = np.indices((40, 60))
    plane = Terrain.from_array(cols * 0.5 + rows[::-1] * 0.25, 5.0)
    trip = Trip((22.5, 102.5), (272.5, 102.5), ((122.5, 102.5),))
    route = TerrainRouter(plane).with_options(grid_path=grid_path, objective="distance").route(trip)
    assert [leg["length_m"] for leg in route.legs] == pytest.approx([100, 150], abs=0.01)
    assert route.legs[1]["energy_kj"] > route.legs[0]["energy_kj"] > 0
    for stretch in route.stretches:
        assert stretch["grade"] == pytest.approx(0.1, abs=1e-3)
        assert grid_path or stretch["side_slope"] == pytest.approx(0.05, abs=1e-3)
    fastest = max(stretch["speed_mps"] for stretch in route.stretches)
    assert fastest == pytest.approx(route.path["speed_mps"].max(), rel=1e-3)
    assert pickle.loads(pickle.dumps(route)).properties() == route.properties()


def test_gpx_has_times_waypoints_and_both_lines(site, tmp_path):
    route = open_map(site / "hill.tif").route(Query(compare=True), OFF_ROAD)
    write_routes([route], tmp_path / "r.gpx")
    root = etree.parse(tmp_path / "r.gpx").getroot()
    assert [etree.QName(child).localname for child in root] == ["wpt"] * 4 + ["trk"] * 2

    def seconds(points):
        times = [datetime.fromisoformat(point.findtext("{*}time")) for point in points]
        return [(time - times[0]).total_seconds() for time in times]

    assert seconds(root[4].iter("{*}trkpt")) == pytest.approx(route.path["time_s"], abs=1e-3)
    legs_s = [leg["time_s"] for leg in route.legs]
    assert np.diff(seconds(root[:4])) == pytest.approx(legs_s, abs=2e-3)
    via = float(root[1].get("lon")), float(root[1].get("lat"))
    assert via == pytest.approx(TO_LONLAT(*OFF_ROAD.vias[0]), abs=1e-6)


def test_a_route_is_a_feature_and_draws_itself(site):
    map_ = open_map(site / "hill.tif")
    route, refused = map_.routes(Query(compare=True), [OFF_ROAD, Trip((0, 0), (1, 1))])
    line = shapely.from_geojson(json.dumps(route.__geo_interface__))
    assert line.coords[-1][:2] == pytest.approx(TO_LONLAT(*OFF_ROAD.goal))
    assert shapely.geometry.shape(route).equals(line)
    assert (refused.__geo_interface__["geometry"], refused.legs, refused.stretches) == (
        None,
        [],
        [],
    )
    assert (route.x[0], route.y[0]) == pytest.approx(OFF_ROAD.start)
    axes = route.plot(Figure().subplots(), map_.terrain)
    assert (axes.lines[0].get_xdata() == route.x).all()
    assert (len(axes.get_legend().get_texts()), len(axes.images)) == (2, 1)
    assert len(route.plot().figure.axes) == 2
    sys.modules["matplotlib.pyplot"].close()


def test_the_shortest_routes_path_is_fetched_when_it_is_read(client):
    served, local = (
        map_.route(Query(compare=True, objective="time"), ON_ROADS)
        for map_ in (client.open_map(TOWN), open_map(TOWN))
    )
    assert served.shortest_route.__geo_interface__ == local.shortest_route.__geo_interface__


def test_a_geopackage_holds_trips_without_a_route_or_a_length(site, tmp_path):
    start, path = OFF_ROAD.start, tmp_path / "a!b.gpkg"
    trips = [Trip((0, 0), (1, 1), name="é'; --"), Trip(start, start, (start,))]
    routes = open_map(site / "hill.tif").routes(Query(), trips)
    for some in (routes[:1], routes):  # the second replaces the first
        write_routes(some, path)
    refused, standing = layer(path, "routes")
    assert [refused[key] for key in ("name", "geom", "length_m")] == ["é'; --", None, None]
    assert (standing["length_m"], standing["reason"], layer(path, "stretches")) == (0, None, [])
    assert {row["srs_id"] for row in layer(path, "gpkg_contents")} == {32611}
    assert list(tmp_path.iterdir()) == [path]


def test_a_networks_offset_is_taken_off(tmp_path):
    point = {"type": "Point", "coordinates": np.array([1.0, 2.0, 3.0])}
    write_geopackage(tmp_path / "a.gpkg", Frame("EPSG:32611", (-500, -40)), {"a": [(point, {})]})
    assert layer(tmp_path / "a.gpkg", "a")[0]["geom"].coords[0] == (501, 42, 3)


def test_a_missing_extra_is_named_before_any_work(navsim, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    result = navsim("route", "no.tif", *flags(OFF_ROAD), "--out", tmp_path / "a.gpkg", status=2)
    assert '".[gis]"' in result.output


def test_a_shapefile_travels_whole_to_a_server_and_into_a_recording(navsim, site, server, tmp_path):
    mast = shapely.Point(Transformer.from_crs(32611, 3857).transform(500100, 4000040))
    style = {"geometry_type": "Point", "crs": "EPSG:3857"}
    raw.write(tmp_path / "a.shp", shapely.to_wkb([mast]), [np.array([20])], ["radius_m"], **style)
    trip = Trip((500060, 4000040), (500140, 4000040))
    command = "route", site / "hill.tif", *flags(trip), "--no-go", tmp_path / "a.shp", "--json"
    [route] = navsim(*command, "--server", server.address)["routes"]
    assert [route] == navsim(*command)["routes"]
    assert route["length_m"] > 90

    (tmp_path / "e.yaml").write_text(
        f"terrain: {site}/hill.tif\nduration: 1\nobstacles: [{{file: a.shp}}]\n"
        f"fleet: [{{vehicle: hmmwv, trips: {site}/trips.csv}}]\n"
    )
    Recorder(open_episode(tmp_path / "e.yaml"), tmp_path / "run.navrec").close()
    for file in tmp_path.glob("a.*"):
        file.unlink()
    assert replay(tmp_path / "run.navrec").matches
