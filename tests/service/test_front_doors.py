"""The command, Python, gRPC and HTTP take the same options and give the same figures.

gRPC is asked with bare messages, as a client in another language asks.
"""

from pathlib import Path

import grpc
import pytest

from navsim import (
    Query,
    Trip,
    attach_controller,
    load_vehicle,
    open_episode,
    open_map,
    route_with_charging,
)
from planners import RouteOptions
from planners.route import FIGURES
from service import Client, Server
from service.grpc.generated import fitting_pb2
from service.grpc.generated import routing_pb2 as pb
from service.grpc.generated.fitting_pb2_grpc import FittingStub
from service.grpc.generated.routing_pb2_grpc import RoutingStub
from service.names import short_name
from tests.service.http.asking import HIGH, MILL, YARD, ask, path

pytest.importorskip("osmium")

MAPS = Path(__file__).parent / "fixtures/maps-v1"
FILES = MAPS / "town.osm", "--dem", MAPS / "slope.asc", "--crs", "EPSG:4326"
ENDS = "--from", path(YARD), "--to", path(HIGH)
OSRM_WORDS = {"snap_m": "radiuses", "turn_round": "continue_straight"}


def point(lonlat):
    return {"x": lonlat[0], "y": lonlat[1]}


def query(vehicle="ev-van", **options):
    return {"map_id": "town", "vehicle": {"preset": vehicle}, "options": options}


TRIP = {"start": point(YARD), "goal": point(HIGH)}


@pytest.fixture(scope="module")
def server():
    with Server(maps=MAPS / "maps.yaml", http_port=0) as server:
        yield server


@pytest.fixture(scope="module")
def stub(server):
    with grpc.insecure_channel(server.address) as channel:
        yield RoutingStub(channel)


@pytest.fixture(scope="module")
def town():
    return open_map(MAPS / "town.osm", dem=MAPS / "slope.asc", terrain={"crs": "EPSG:4326"})


def room_kg(name):
    vehicle = load_vehicle(name)
    return vehicle.gross_mass_kg - vehicle.curb_mass_kg


@pytest.mark.parametrize(
    "options",
    [
        {"payload_share": 0.75},
        {"speed_mps": 6, "driver": "calm", "c_rr": 0.02},
        {"temperature_c": -10, "preconditioned": True, "air_density_kgpm3": 1.0},
        {"avoid": "Toll Gate", "max_grade": 0.1},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_route_is_the_same_through_every_door(navsim, server, stub, town, options):
    words = {short_name(key): value for key, value in options.items()}
    flags = [f"--{k.replace('_', '-')}" + f"={v}" * (v is not True) for k, v in words.items()]
    address = "&".join(f"{k}={'true' if v is True else v}" for k, v in words.items())
    listed = {key: [value] if key == "avoid" else value for key, value in options.items()}

    route = town.route(Query("ev-van", **options), Trip(YARD, HIGH))
    (printed,) = navsim("route", *FILES, *ENDS, "--vehicle=ev-van", *flags, "--json")["routes"]
    sent = stub.PlanRoute(pb.PlanRouteRequest(query=query(**listed), trip=TRIP))
    (served,) = ask(server, "route", [YARD, HIGH], f"objective=energy&{address}", "ev-van")[
        "routes"
    ]

    assert route.energy_kj != town.route(Query("ev-van"), Trip(YARD, HIGH)).energy_kj
    assert printed["ways"] == list(sent.ways) == list(route.ways)
    served |= {"length_m": served["distance"], "time_s": served["duration"]}
    assert set(FIGURES) - set(served) == {"cost", "start_snap_m", "goal_snap_m"}
    for name, figure in route.figures().items():
        assert printed[name] == getattr(sent, name) == figure
        assert served.get(name, figure) == pytest.approx(figure, abs=1e-3)


def test_http_knows_every_option_of_a_route(server):
    for key in RouteOptions.model_fields:
        answer = ask(server, "route", [YARD, HIGH], f"{OSRM_WORDS.get(key, short_name(key))}=@")
        assert "has no option" not in answer.get("message", "")
    assert "has no option" in ask(server, "route", [YARD, HIGH], "max_grad=0.1")["message"]


def test_http_keeps_to_a_limit_on_the_grade(server):
    assert ask(server, "route", [MILL, HIGH], "max_grade=0.01")["code"] in ("NoRoute", "NoSegment")
    (route,) = ask(server, "route", [MILL, HIGH], "max_grade=0.06&compare=true")["routes"]
    assert 0.01 < route["max_grade"] <= 0.06
    assert route["shortest"]["length_m"] <= route["distance"] + 1e-3


def test_a_share_is_of_each_trips_own_vehicle(stub, town):
    own = [{}, {"vehicle": {"preset": "ev-hatch"}}, {"payload_kg": 10, "charge": 0.5}]
    request = pb.PlanRoutesRequest(query=query(payload_share=1), trips=[TRIP | o for o in own])
    routes = list(stub.PlanRoutes(request))
    assert [r.payload_kg for r in routes] == [room_kg("ev-van"), room_kg("ev-hatch"), 10]
    alone = town.route(Query("ev-van", payload_kg=10, charge=0.5), Trip(YARD, HIGH))
    assert routes[2].final_charge == alone.final_charge


def test_the_vehicles_of_a_named_map_serve_both_protocols(server, stub):
    (served,) = ask(server, "route", [YARD, HIGH], "objective=energy", "courier")["routes"]
    own = TRIP | {"vehicle": {"preset": "courier"}}
    for request in ({"query": query("courier"), "trip": TRIP}, {"query": query(), "trip": own}):
        assert stub.PlanRoute(pb.PlanRouteRequest(**request)).energy_kwh == served["energy_kwh"]


def test_a_share_may_be_typed_as_a_percentage(navsim):
    route = "route", *FILES, *ENDS, "--vehicle=ev-van", "--json"
    shares = navsim(*route, "--payload-share=0.5", "--charge=0.8", "--max-grade=0.073")
    assert navsim(*route, "--payload-share=50%", "--charge=80 %", "--max-grade=7.3%") == shares
    assert "valid number" in navsim(*route, "--payload=50%", status=2).stderr


def test_a_traces_heights_are_climbed_as_a_logs_are(navsim, server, tmp_path):
    rows = {"time_s": range(300), "speed_mps": [10] * 300, "height_m": range(300)}
    lines = [rows, *zip(*rows.values(), strict=True)]
    (tmp_path / "log.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    printed = navsim("cycle", tmp_path / "log.csv", "--vehicle=ev-van", "--json")
    request = fitting_pb2.DriveTraceRequest(vehicle={"preset": "ev-van"}, trace=rows)
    with grpc.insecure_channel(server.address) as channel:
        sent = FittingStub(channel).DriveTrace(request)
    assert sent.height_m[-1] == pytest.approx(299, rel=0.01)
    assert sent.energy_j[-1] / 1000 == pytest.approx(printed["energy_kj"], rel=1e-3)


def test_the_command_attaches_a_controller_as_python_does(navsim, server, tmp_path):
    scenario = MAPS.parents[3] / "examples/scenarios/braking.xosc"
    (tmp_path / "own.py").write_text("def brake(seen):\n    return {'brake': 0.5}\n")
    flag = f"--controller=Ego={tmp_path / 'own.py'}:brake"
    episode = open_episode(scenario)
    attach_controller(episode, lambda: lambda seen: {"brake": 0.5}, ["Ego"])
    own = navsim("run", scenario, flag, "--json")
    assert own["hash"] == episode.run()["hash"]
    assert own["least_gap_m"] > 100  # as scripted, it stops 13 m short
    assert "no code" in navsim("run", scenario, flag, "--server", server.address, status=2).stderr
    assert "Ego=" in navsim("run", scenario, "--controller=own.py:brake", status=2).stderr
    navsim("run", scenario, flag, "--trajectory", tmp_path / "own.py", status=2)
    assert (tmp_path / "own.py").read_text().startswith("def brake")


def test_the_command_says_what_a_share_comes_to(navsim):
    route = "route", *FILES, *ENDS, "--vehicle=ev-van", "--payload-share=0.5"
    assert navsim(*route, "--json")["routes"][0]["payload_kg"] == room_kg("ev-van") / 2
    assert len(navsim(*route).stdout.splitlines()) == 2  # the table alone
    assert "keep one" in navsim(*route, "--payload=5", status=2).stderr
    cycle = "cycle", MAPS.parents[3] / "examples/cycle.csv", "--vehicle=truck", "--json"
    assert navsim(*cycle, "--payload-share=1") == navsim(*cycle, f"--payload={room_kg('truck')}")


def test_a_client_of_its_own_can_stop_to_charge(stub, town, tmp_path):
    low = {"charge": 0.102, "reserve": 0.1}
    (table := tmp_path / "chargers.csv").write_text(f"name,x,y,power_kw\nmill,{path(MILL)},50\n")
    (route,) = route_with_charging(town, Query("ev-van", **low), [Trip(YARD, HIGH)], table)
    charger = {"name": "mill", "point": point(MILL), "power_kw": 50}
    request = pb.PlanRouteRequest(query=query(**low), trip=TRIP, chargers=[charger])
    sent = stub.PlanRoute(request)
    assert [stop.kind for stop in sent.stops] == ["start", "charge", "end"]
    assert (sent.time_s, sent.charging_s) == (route.time_s, route.charging_s)
    request.chargers[0].power_kw = 0
    with pytest.raises(grpc.RpcError, match=r"charger mill: .* above 0"):
        stub.PlanRoute(request)


def test_litres_and_areas_need_no_client_of_ours(stub, town):
    places = [YARD, HIGH]
    request = pb.MatrixRequest(query=query("sedan"), origins=map(point, places), metrics=["energy"])
    litres = town.matrix(Query("sedan"), places, metrics=["energy"]).amounts["fuel_l"]
    assert [list(row.fuel_l) for row in stub.ComputeMatrix(request)] == litres.tolist()

    route = stub.PlanRoute(pb.PlanRouteRequest(query=query("sedan"), trip=TRIP))
    assert sum(step.fuel_l for step in route.steps) == pytest.approx(route.fuel_l)

    (part,) = stub.ComputeReach(pb.ReachRequest(query=query(), origin=point(YARD), budget=500))
    reach = town.reach(Query("ev-van"), YARD, 500).summary()
    assert (part.area.area_km2, part.area.road_km) == (reach["area_km2"], reach["road_km"])


def test_the_client_takes_the_keywords_of_open_episode(server, site):
    changes = {"duration_s": 2, "values": {"vehicle.payload_kg": 300}}
    local = open_episode(site / "episode.yaml", **changes).run()
    with Client(server.address) as client:
        assert (
            client.run_episode(site / "episode.yaml", **changes).result()["hash"] == local["hash"]
        )
        with client.create_episode(site / "episode.yaml", dt_s=0.2) as live:
            assert live.step(5).time_s == pytest.approx(1)
