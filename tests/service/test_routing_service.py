import subprocess
import sys
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_tools import protoc

from navcore import InputError, NavsimWarning, NoRouteError, NotFoundError
from navsim.options import EpisodeOptions
from planners import RouteOptions, Trip
from plant import load_vehicle
from service import Client, MapSpec, Query, Server, ServerError, open_map
from service.grpc.generated import common_pb2, episodes_pb2, routing_pb2, routing_pb2_grpc
from terrain import Terrain
from terrain.options import TerrainOptions

WEST, EAST, PEN = (500_020, 4_000_080), (500_180, 4_000_080), (500_170, 4_000_170)


def assert_same_routes(served, local):
    assert [route.summary() for route in served] == [route.summary() for route in local]
    for ours, theirs in zip(served, local, strict=True):
        assert np.array_equal(ours.path, theirs.path)
        assert ours.frame == theirs.frame


def test_a_hundred_routes_on_lidar_are_planned_and_driven_as_in_process(client, shared_data):
    path = shared_data / "terrain/slovenia_lidar_1m.tif"
    ends = np.random.default_rng(0).uniform(50, 950, (100, 2, 2)) + np.array([564_000, 146_000])
    trips = [Trip(tuple(start), tuple(goal)) for start, goal in ends.tolist()]
    served = client.open_map(path).routes(Query(), trips, drive="kinematic")
    assert_same_routes(served, open_map(path).routes(Query(), trips, drive="kinematic"))
    assert sum(route.driven.get("arrived", False) for route in served) >= 90


def test_every_question_gets_the_local_answer(client, site):
    served, local = client.open_map(site / "hill.tif"), open_map(site / "hill.tif")
    query = Query(load_vehicle("ev-van").with_payload(300), compare=True, speed_mps=4)
    trips = [
        Trip(WEST, EAST, vias=((500_100, 4_000_030),), goal_heading_rad=0.0, name="=via"),
        Trip(WEST, PEN),
        Trip(WEST, (0, 0)),
    ]
    routes = served.routes(query, trips, "kinematic")
    assert [route.status for route in routes] == ["ok", "unreachable", "invalid"]
    assert [route.reason_code for route in routes] == ["", "OBSTACLE", "OFF_MAP"]
    assert_same_routes(routes, local.routes(query, trips, "kinematic"))
    assert served.describe(query) == local.describe(query)
    np.testing.assert_equal(served.read_planes(query), local.read_planes(query))
    points = [WEST, EAST, PEN, (0, 0)]
    assert served.matrix(query, points).summary() == local.matrix(query, points).summary()
    ours, theirs = (map_.reach(query, WEST, 80.0, round_trip=True) for map_ in (served, local))
    assert ours.summary() == theirs.summary()
    np.testing.assert_allclose(ours.cost, theirs.cost, rtol=1e-6)


def test_a_terrain_in_degrees_is_sent_from_memory(client):
    terrain = Terrain.from_array(np.eye(30), 0.001, (1, 42), crs="EPSG:4326")
    route = client.open_map(terrain).route(Query(), Trip((1.005, 42.005), (1.025, 42.01)))
    end = route.path[-1]
    assert route.frame.to_lonlat(end["x_m"], end["y_m"]) == pytest.approx((1.025, 42.01))


def test_errors_and_warnings_arrive_as_themselves(client, site, tmp_path):
    map_ = client.open_map(site / "hill.tif")
    with pytest.raises(InputError, match="off the map"):
        map_.route(Query(), Trip(WEST, (0, 0)))
    with pytest.raises(NoRouteError):
        map_.route(Query(), Trip(WEST, PEN))
    with pytest.raises(NotFoundError):
        client.get_map("../" * 21 + "x")
    (tmp_path / "cut.tif").write_bytes((site / "hill.tif").read_bytes()[:3000])
    with pytest.raises(InputError, match=r"cut\.tif: .*cut short"):
        client.open_map(tmp_path / "cut.tif")
    grid = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 5\n1 2\n3 4\n"
    (tmp_path / "plain.asc").write_text(grid)
    for _ in range(2):  # the second time, the server already has it
        with pytest.warns(NavsimWarning, match=r"^plain\.asc: has no coordinate system"):
            client.open_map(tmp_path / "plain.asc")


@pytest.mark.parametrize(
    ("query", "goal", "code"),
    [
        ({}, (np.nan, 0), "INVALID_ARGUMENT"),
        ({}, PEN, "FAILED_PRECONDITION"),
        ({"map_id": "0" * 64}, EAST, "NOT_FOUND"),
        ({"options": {"objective": "speed"}}, EAST, "INVALID_ARGUMENT"),
        ({"vehicle": {"description": "extends: hmmwv\nmas: 1"}}, EAST, "INVALID_ARGUMENT"),
        ({"vehicle": {"description": "x" * (2 << 20)}}, EAST, "RESOURCE_EXHAUSTED"),
    ],
)
def test_statuses_as_another_language_sees_them(server, client, site, query, goal, code):
    request = routing_pb2.PlanRouteRequest(
        query={"map_id": client.open_map(site / "hill.tif").id, **query},
        trip={"start": {"x": WEST[0], "y": WEST[1]}, "goal": {"x": goal[0], "y": goal[1]}},
    )
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as error:
        routing_pb2_grpc.RoutingStub(channel).PlanRoute(request)
    assert error.value.code().name == code


def test_health_and_reflection(server):
    with grpc.insecure_channel(server.address) as channel:
        services = ProtoReflectionDescriptorDatabase(channel).get_services()
        assert {"navsim.v1.Routing", "navsim.v1.Episodes"} <= set(services)
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert reply.status == reply.NOT_SERVING  # this server was not warmed up


def test_a_server_that_has_gone_is_named():
    with Server() as gone:
        pass
    with Client(gone.address) as client, pytest.raises(ServerError, match="no server answers"):
        client.list_stored()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (RouteOptions, routing_pb2.RouteOptions),
        (MapSpec, routing_pb2.MapSpec),
        (TerrainOptions, common_pb2.TerrainOptions),
        (EpisodeOptions, episodes_pb2.EpisodeOptions),
    ],
)
def test_every_option_is_on_the_wire(settings, message):
    names = {name.removesuffix("_json") for name in message.DESCRIPTOR.fields_by_name}
    of_the_query = {"payload_share"} if settings is RouteOptions else set()
    assert names == set(settings.model_fields) | of_the_query


OUTSIDE_CLIENT = """
import sys, grpc
from navsim.v1 import routing_pb2 as pb, routing_pb2_grpc
stub = routing_pb2_grpc.RoutingStub(grpc.insecure_channel(sys.argv[1]))
piece = {"name": "hill.tif", "data": open(sys.argv[2], "rb").read()}
info = stub.UploadMap(iter([pb.UploadMapRequest(file=piece)]))
trip = {"start": {"x": 500020, "y": 4000080}, "goal": {"x": 500180, "y": 4000080}}
route = stub.PlanRoute(pb.PlanRouteRequest(query={"map_id": info.map_id}, trip=trip))
assert "service" not in sys.modules
print(route.energy_kj)
"""


def test_a_client_built_from_the_proto_files_alone_plans_a_route(server, site, tmp_path):
    sources = Path(__file__).parents[2] / "proto"
    outputs = [f"--python_out={tmp_path}", f"--grpc_python_out={tmp_path}"]
    assert (
        protoc.main(["protoc", f"-I{sources}", *outputs, *map(str, sources.rglob("*.proto"))]) == 0
    )
    (tmp_path / "navsim/__init__.py").touch()
    command = [sys.executable, "-c", OUTSIDE_CLIENT, server.address, site / "hill.tif"]
    expected = open_map(site / "hill.tif").route(Query(), Trip(WEST, EAST))
    assert float(subprocess.check_output(command, cwd=tmp_path)) == expected.energy_kj
