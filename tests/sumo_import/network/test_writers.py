import re
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

from navcore import InputError, NavsimWarning, NoRouteError
from planners import RoadRouter, Trip
from roadnet.tables import Structure
from sumo_import import open_network, write_network, write_sumo_routes
from sumo_import.network.reader import read_network
from terrain import Terrain
from tests.planners.road.trips import random_trips
from tests.roadnet.towns import ground, osm_text, run_sumo_tool

TEE = Path(__file__).parent / "data" / "tee.net.xml"
VILLAGE = """
    A  B  C  H
             I
    D  E  F  J K
       G
"""
VILLAGE_WAYS = {
    "ABCH": {"highway": "primary", "lanes": "4", "name": 'The "A&B" <Road>'},
    "BEG": {},
    "DE": {"tunnel": "yes"},
    "EFJ": {},
    "CF": {"oneway": "yes", "oneway:bus": "no"},
    "HI": {},
    "IJKI": {"junction": "roundabout"},
}


@pytest.fixture
def village(tmp_path):
    rule = {"from": 4, "via": "E", "to": 3}, {"restriction": "no_straight_on", "except": "psv"}
    text = osm_text(VILLAGE, VILLAGE_WAYS, {"B": {"highway": "traffic_signals"}}, [rule])
    (tmp_path / "village.osm").write_text(text)
    heights = np.tile(np.linspace(100, 200, 200), (200, 1))
    dem = Terrain.from_array(heights, 1e-4, (9.998, 44.995), crs="EPSG:4326")
    return open_network(tmp_path / "village.osm", dem)


def arrivals_in_sumo(sumo_home, folder, graph, vehicle, trips):
    router = RoadRouter(graph, vehicle)
    routes = router.routes(trips)
    write_network(graph, folder / "out.net.xml.gz")
    write_sumo_routes(routes, folder / "out.rou.xml", graph, router.vehicle)
    said = run_sumo_tool(
        sumo_home, "sumo", "-n", folder / "out.net.xml.gz", "-r", folder / "out.rou.xml",
        "--xml-validation.net", "never", "--no-step-log", "--tripinfo-output", folder / "trips.xml",
    )  # fmt: skip
    assert not re.search("Warning: (?!Vehicle '\\S+' performs emergency)", said), said
    driven = {
        trip.get("id"): float(trip.get("routeLength"))
        for trip in etree.parse(folder / "trips.xml").getroot()
    }
    return routes, driven


def test_a_sumo_network_changes_only_in_its_heights(tmp_path):
    graph = open_network(TEE, ground(lambda x, y: 300 + 0.04 * y))
    write_network(graph, tmp_path / "draped.net.xml")
    again = read_network(tmp_path / "draped.net.xml")
    for name in ("x_m", "y_m", "z_m"):
        assert again.points[name] == pytest.approx(graph.points[name], abs=1e-3)
    assert again.junctions["z_m"][:4] == pytest.approx([304, 304, 300, 304], abs=0.1)

    def without_heights(path):
        return [
            (element.tag, {k: v for k, v in element.attrib.items() if k not in ("shape", "z")})
            for element in etree.parse(path).iter()
        ]

    assert without_heights(tmp_path / "draped.net.xml") == without_heights(TEE)


def test_netconvert_keeps_the_profile(tmp_path, sumo_home):
    def hump(x, y):
        return 4 * np.exp(-(((x - 50) / 25) ** 2))

    write_network(
        open_network(TEE, ground(hump, size_m=500, cell_m=2)), tmp_path / "draped.net.xml"
    )
    run_sumo_tool(
        sumo_home, "netconvert", "-s", tmp_path / "draped.net.xml", "-o", tmp_path / "b.net.xml"
    )
    rebuilt = read_network(tmp_path / "b.net.xml")
    shape = rebuilt.lane_shape(rebuilt.lane_index["WC_0"])
    assert shape[:, 2].max() == pytest.approx(4, abs=0.2)
    assert shape[shape[:, 2].argmax(), 0] == pytest.approx(50, abs=5)


def test_openstreetmap_survives_the_round_trip(tmp_path, village):
    write_network(village, tmp_path / "village.net.xml")
    again = read_network(tmp_path / "village.net.xml")
    assert (again.edge_ids, again.edge_names, again.signals) == (
        village.edge_ids,
        village.edge_names,
        village.signals,
    )
    for table, names in {
        "links": ["from_lane", "to_lane", "allowed", "turn", "state", "signal_index"],
        "edges": ["structure", "roundabout", "priority"],
        "conflicts": ["link", "crosses", "yields"],
    }.items():
        assert getattr(again, table)[names].tolist() == getattr(village, table)[names].tolist()
    assert Structure.TUNNEL in again.edges["structure"]
    places = (
        np.array(g.frame.to_lonlat(g.points["x_m"], g.points["y_m"])) for g in (again, village)
    )
    assert next(places) == pytest.approx(next(places), abs=1e-7)
    assert again.points["z_m"] == pytest.approx(village.points["z_m"], abs=1e-3)


def test_sumo_drives_routes_from_openstreetmap(tmp_path, sumo_home, village):
    trips = random_trips(RoadRouter(village, "ev-van"), 12)
    trips[0] = Trip(trips[0].start, trips[0].goal, name='van "1" & <co>')
    routes, driven = arrivals_in_sumo(sumo_home, tmp_path, village, "ev-van", trips)
    ids = ["van__1_____co_", *map(str, range(2, 13))]
    assert [driven[id] for id in ids] == pytest.approx([r.length_m for r in routes], abs=0.5)


def test_sumo_drives_routes_on_its_own_network(tmp_path, sumo_home):
    trips = [Trip((10, 98.4), (190, 98.4)), Trip((180, 101.6), (98.4, 20))]
    routes, driven = arrivals_in_sumo(sumo_home, tmp_path, open_network(TEE), "truck", trips)
    assert [driven["1"], driven["2"]] == pytest.approx([r.length_m for r in routes], abs=0.1)


def test_trips_without_a_route_are_left_out(tmp_path):
    graph = open_network(TEE)
    router = RoadRouter(graph)
    routes = router.routes([Trip((9000, 0), (10, 98.4)), Trip((10, 98.4), (190, 98.4))])
    with pytest.warns(NavsimWarning, match="1 of 2 trips"):
        write_sumo_routes(routes, tmp_path / "a.rou.xml", graph, router.vehicle)
    assert etree.parse(tmp_path / "a.rou.xml").find("vehicle/route").get("edges") == "WC CE"
    with pytest.raises(NoRouteError):
        write_sumo_routes(routes[:1], tmp_path / "b.rou.xml", graph, router.vehicle)
    assert not (tmp_path / "b.rou.xml").exists()


def test_a_changed_source_leaves_no_file(tmp_path):
    source = tmp_path / "in.net.xml"
    source.write_text(TEE.read_text())
    graph = read_network(source)
    source.write_text(TEE.read_text().replace("WC", "XX"))
    with pytest.raises(InputError, match="has changed"):
        write_network(graph, tmp_path / "out.net.xml")
    with pytest.raises(InputError, match="names no format"):
        write_network(graph, tmp_path / "out.shp")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.validate
@pytest.mark.parametrize(
    ("network", "dem"),
    [
        ("terrain/andorra.osm.pbf", "terrain/N42E001.hgt"),
        ("sumo/monaco_most_z/monaco_most.net.xml.gz", None),
    ],
)
def test_sumo_drives_real_exports(tmp_path, sumo_home, shared_data, network, dem):
    graph = open_network(shared_data / network, dem and shared_data / dem)
    trips = random_trips(RoadRouter(graph, "ev-van"), 100)
    routes, driven = arrivals_in_sumo(sumo_home, tmp_path, graph, "ev-van", trips)
    errors = [abs(driven[str(n)] / route.length_m - 1) for n, route in enumerate(routes, start=1)]
    print(f"{network}: {len(driven)} of 100 arrive; lengths within {max(errors):.3%}")
    assert max(errors) < 0.005
