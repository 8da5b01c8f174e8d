"""What SUMO reports after every step."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import traci.constants as tc

from navcore.arrays import Records
from roadnet.graph import LaneGraph
from sumo_import.cosim.connection import wire
from sumo_import.cosim.connection.session import Session

_OF_SIMULATION = (
    tc.VAR_ARRIVED_VEHICLES_IDS,
    tc.VAR_MIN_EXPECTED_VEHICLES,
    tc.VAR_TELEPORT_STARTING_VEHICLES_IDS,
    tc.VAR_COLLIDING_VEHICLES_NUMBER,
)
_OF_SIGNALS = (tc.TL_RED_YELLOW_GREEN_STATE, tc.TL_NEXT_SWITCH)
# Each variable slows SUMO's step, so the place on the lane is worked out here.
_OF_VEHICLES = (tc.VAR_POSITION, tc.VAR_ANGLE, tc.VAR_SPEED, tc.VAR_LANE_ID)
# Three bytes precede each value. The lane's id follows, of which only the length is fixed.
MOTION = np.dtype(
    {
        "names": ["x_m", "y_m", "angle_deg", "speed_mps"],
        "formats": [">f8"] * 4,
        "offsets": [3, 11, 22, 33],
        "itemsize": 44,
    }
)
_LENGTH = struct.Struct("!I")


@dataclass
class StepReport:
    """One step. Names and lanes stay bytes, since they serve as keys only."""

    simulation: dict[int, Any] = field(default_factory=dict)
    signals: dict[str, dict[int, Any]] = field(default_factory=dict)
    names: list[bytes] = field(default_factory=list)
    lanes: list[bytes] = field(default_factory=list)
    motions: Records = field(default_factory=lambda: np.zeros(0, MOTION))


def subscriptions(signal_ids: Iterable[str]) -> list[bytes]:
    return [
        wire.subscribe(tc.CMD_SUBSCRIBE_SIM_VARIABLE, "", _OF_SIMULATION),
        wire.subscribe(tc.CMD_SUBSCRIBE_SIM_CONTEXT, "", _OF_VEHICLES, tc.CMD_GET_VEHICLE_VARIABLE),
        *(wire.subscribe(tc.CMD_SUBSCRIBE_TL_VARIABLE, id, _OF_SIGNALS) for id in signal_ids),
    ]


def read_report(reply: bytes) -> StepReport:
    cursor, report = wire.Cursor(reply), StepReport()
    if (error := cursor.status()[1]) is not None:
        raise ValueError(error)
    for _ in range(cursor.integer()):
        kind, end = cursor.header()
        name = cursor.text()
        if kind == tc.RESPONSE_SUBSCRIBE_SIM_CONTEXT:
            _read_vehicles(cursor, report)
        elif kind == tc.RESPONSE_SUBSCRIBE_SIM_VARIABLE:
            report.simulation = _read_variables(cursor)
        elif kind == tc.RESPONSE_SUBSCRIBE_TL_VARIABLE:
            report.signals[name] = _read_variables(cursor)
        if cursor.at != end:
            raise ValueError("a subscription's reply has another form than was asked for")
    if len(report.simulation) != len(_OF_SIMULATION):
        raise ValueError("the simulation's subscription was not answered")
    return report


def poll_vehicles(session: Session, report: StepReport, graph: LaneGraph) -> None:
    """Fill in a mesoscopic step. Its vehicles are on no lane, so no context holds them."""
    (names,) = session.values([wire.get(tc.CMD_GET_VEHICLE_VARIABLE, tc.TRACI_ID_LIST)])
    variables = (*_OF_VEHICLES[:-1], tc.VAR_ROAD_ID)
    values = session.values(
        [wire.get(tc.CMD_GET_VEHICLE_VARIABLE, v, name) for name in names for v in variables]
    )
    places, angles_deg, speeds_mps, roads = (values[first::4] for first in range(4))
    rows = zip(places, angles_deg, speeds_mps, strict=True)
    report.motions = np.array([(*place, *rest) for place, *rest in rows], MOTION)
    report.names = [name.encode() for name in names]
    edges = [graph.edge_index.get(road) for road in roads]
    report.lanes = [
        b"" if edge is None else graph.lane_ids[graph.edge_lanes(edge)[0]].encode()
        for edge in edges
    ]


def edges_left(session: Session, names: Sequence[str]) -> list[list[str] | None]:
    """Of vehicles' routes, from the one that each is on or has just left."""
    variables = tc.VAR_EDGES, tc.VAR_ROUTE_INDEX
    values = session.values(
        [wire.get(tc.CMD_GET_VEHICLE_VARIABLE, v, name) for name in names for v in variables], True
    )
    pairs = zip(values[::2], values[1::2], strict=True)
    return [edges and edges[max(index, 0) :] for edges, index in pairs]


def _read_variables(cursor: wire.Cursor) -> dict[int, Any]:
    values = {}
    for _ in range(cursor.byte()):
        variable, status, value = cursor.byte(), cursor.byte(), cursor.value()
        if status != tc.RTYPE_OK:
            raise ValueError(value)
        values[variable] = value
    return values


def _read_vehicles(cursor: wire.Cursor, report: StepReport) -> None:
    cursor.byte(), cursor.byte()  # the domain, and how many variables
    count, data, blocks = cursor.integer(), cursor.data, []
    at, length_at, size = cursor.at, _LENGTH.unpack_from, MOTION.itemsize
    for _ in range(count):
        start = at + 4 + length_at(data, at)[0]
        report.names.append(data[at + 4 : start])
        blocks.append(data[start : start + size])
        at = start + size + 4 + length_at(data, start + size)[0]
        report.lanes.append(data[start + size + 4 : at])
    cursor.at, report.motions = at, np.frombuffer(b"".join(blocks), MOTION)
