"""Why a call failed, as a program sees it."""

import pickle
from pathlib import Path
from typing import get_args

import grpc
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

from navcore import InputError, NavsimError, NoRouteError
from navcore.errors import Reason, warn
from navsim.maps.map import Map
from planners import Trip
from service import Query
from service.grpc.generated import routing_pb2, routing_pb2_grpc
from service.grpc.server import warming

WEST, EAST, PEN = (500_020, 4_000_080), (500_180, 4_000_080), (500_170, 4_000_170)
WALL = (500_151, 4_000_170)


def reason_of(call, *arguments):
    with pytest.raises(NavsimError) as error:
        call(*arguments)
    return error.value.reason


@pytest.mark.parametrize(
    ("fields", "goal", "reason"),
    [
        ({}, PEN, "OBSTACLE"),
        ({"options": {"charge": 0.1, "reserve": 0.2}}, EAST, "LOW_CHARGE"),
        ({"options": {"charge": 0.2, "reserve": 0.1999999}}, EAST, "LOW_CHARGE"),
        ({}, (0, 0), "OFF_MAP"),
        ({"options": {"snap_m": 0}}, WALL, "END_BLOCKED"),
        ({"vehicle": {"preset": "hmmv"}}, EAST, "UNKNOWN_VEHICLE"),
        ({"map_id": "0" * 64}, EAST, "MAP_NOT_FOUND"),
        ({"options": {"objective": "speed"}}, EAST, "INVALID_INPUT"),
        ({"vehicle": {"description": "x" * (2 << 20)}}, EAST, "LIMIT_EXCEEDED"),
    ],
)
def test_any_client_gets_an_error_info(server, client, site, fields, goal, reason):
    request = routing_pb2.PlanRouteRequest(
        query={"map_id": client.open_map(site / "hill.tif").id, **fields},
        trip={"start": {"x": WEST[0], "y": WEST[1]}, "goal": {"x": goal[0], "y": goal[1]}},
    )
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as error:
        routing_pb2_grpc.RoutingStub(channel).PlanRoute(request)
    [detail], info = rpc_status.from_call(error.value).details, ErrorInfo()
    assert detail.Unpack(info)
    assert (info.domain, info.reason) == ("navsim", reason)


def test_the_python_client_gives_the_reason_back(client, site, tmp_path):
    map_, empty = client.open_map(site / "hill.tif"), Query(charge=0.1, reserve=0.2)
    assert reason_of(map_.route, empty, Trip(WEST, EAST)) == "LOW_CHARGE"
    assert map_.routes(empty, [Trip(WEST, EAST)])[0].reason_code == "LOW_CHARGE"
    one_way = client.open_map(warming.SAMPLES / "road.net.xml")
    assert reason_of(one_way.route, Query("sedan"), Trip((70, 40), (10, 40))) == "NO_ROAD"
    assert reason_of(client.get_episode, "none") == "EPISODE_NOT_FOUND"
    assert reason_of(client.delete_stored, "none") == "ITEM_NOT_FOUND"
    assert reason_of(client.fetch_recording, "none", tmp_path / "r") == "RECORDING_NOT_FOUND"
    with client.create_episode(site / "episode.yaml") as live:
        assert reason_of(live.restore, 1) == "SNAPSHOT_NOT_FOUND"


@pytest.mark.filterwarnings("ignore::navcore.NavsimWarning")
@pytest.mark.parametrize("letter", ["a", "ж"])
def test_a_long_error_with_many_warnings_keeps_its_reason(client, site, monkeypatch, letter):
    def fail(*arguments):
        for number in range(50):
            warn(f"{number}{letter * 900}")
        raise InputError(letter * 9000, "OFF_MAP")

    monkeypatch.setattr(Map, "describe", fail)
    map_ = client.open_map(site / "hill.tif")
    assert {reason_of(map_.describe, Query()) for _ in range(20)} == {"OFF_MAP"}


def test_a_reason_survives_a_prefix_and_another_process():
    error = pickle.loads(pickle.dumps(NoRouteError("flat", "LOW_CHARGE").within("van")))
    assert (type(error), str(error), error.reason) == (NoRouteError, "van: flat", "LOW_CHARGE")


def test_the_manual_lists_every_reason():
    manual = (Path(__file__).parents[2] / "docs/service.md").read_text()
    assert [reason for reason in get_args(Reason) if f"`{reason}`" not in manual] == []
