"""What SUMO's drivers are told before a step: to leave the fleet its room, and of closed roads."""

import math

import numpy as np
import traci.constants as tc

from navcore.arrays import Records
from navsim.traffic.fleet.room.outsiders import MOST_TRACKS, Outsiders, way_along
from navsim.traffic.routing.trip_router import CLOSED_S
from navsim.traffic.rules.records import NONE
from navsim.traffic.simulation import Traffic
from sumo_import.cosim.connection import wire
from sumo_import.cosim.connection.session import Session
from sumo_import.cosim.connection.subscriptions import edges_left
from sumo_import.cosim.mirror import OURS, Mirror

OWN_CHOICE = -1.0
"""As a speed, hands it back to SUMO's driver."""


class Instructions:
    def __init__(self, session: Session, traffic: Traffic, mirror: Mirror) -> None:
        self._session, self._traffic, self._mirror = session, traffic, mirror
        self.ordered_mps: dict[str, float] = {}
        """By name, the speeds that the user has set."""
        self._slowed: set[str] = set()
        self._ways: dict[tuple[int, int], list[int]] = {}
        """By entity and track."""
        self._routes: dict[str, str] = {}
        """By name, the id of the route that was last held against the closed roads."""
        self._closed = np.zeros(0, np.int64)

    def outsiders(self, bodies: Records) -> Outsiders:
        """For some of SUMO's vehicles. A route is asked for anew on each lane."""
        traffic, vehicles = self._traffic, self._mirror.tables.vehicles[bodies["key"]]
        tracks = traffic.roads.lane_track[vehicles["lane"]]
        bodies, vehicles, tracks = (rows[tracks != NONE] for rows in (bodies, vehicles, tracks))
        places = list(zip(bodies["key"].tolist(), tracks.tolist(), strict=True))
        new = [place for place in places if place not in self._ways]
        names = [self._mirror.entities[entity].name for entity, _ in new]
        for place, edges in zip(new, self._edges_left(names), strict=True):
            self._ways[place] = way_along(traffic, place[1], edges[1:])
        self._ways = {place: self._ways[place] for place in places}
        ways = np.full((len(places), MOST_TRACKS), NONE, np.int32)
        for row, way in zip(ways, self._ways.values(), strict=True):
            row[: len(way)] = way
        return Outsiders(bodies, ways, vehicles["distance_m"].copy(), vehicles["decel_mps2"].copy())

    def slow_down(self, limits_mps: dict[int, float]) -> None:
        """By entity. Those that were slowed in the last step, and no longer are, drive on."""
        slowed = {
            (name := self._mirror.entities[entity].name): min(
                limit_mps, self.ordered_mps.get(name, math.inf)
            )
            for entity, limit_mps in limits_mps.items()
        }
        freed = [name for name in sorted(self._slowed) if name.encode() in self._mirror.ids]
        speeds_mps = {name: self.ordered_mps.get(name, OWN_CHOICE) for name in freed} | slowed
        self._send(
            [wire.change_vehicle(tc.VAR_SPEED, name, speed) for name, speed in speeds_mps.items()]
        )
        self._slowed = set(slowed)

    def avoid_closures(self) -> None:
        """Reroute those whose routes enter a closed road. SUMO may give them others at any time."""
        closures, closed = self._traffic.closures, np.flatnonzero(self._traffic.closures.is_closed)
        if not np.array_equal(closed, self._closed):
            self._closed, self._routes = closed, {}
        if not len(closed):
            return
        routes = self._route_ids([n.decode() for n, e in self._mirror.ids.items() if e != OURS])
        changed = [name for name, route in routes.items() if route != self._routes.get(name)]
        barred = [
            name
            for name, edges in zip(changed, self._edges_left(changed), strict=True)
            if closures.bars(edges)
        ]
        ids = [self._traffic.graph.edge_ids[edge] for edge in closed.tolist()]
        for name in barred:
            self._send(
                [
                    *(
                        wire.change_vehicle(tc.VAR_EDGE_TRAVELTIME, name, (id, CLOSED_S))
                        for id in ids
                    ),
                    wire.change_vehicle(tc.CMD_REROUTE_TRAVELTIME, name, ()),
                    *(wire.change_vehicle(tc.VAR_EDGE_TRAVELTIME, name, (id,)) for id in ids),
                ]
            )
        self._routes = routes | self._route_ids(barred)

    def _route_ids(self, names: list[str]) -> dict[str, str]:
        questions = [wire.get(tc.CMD_GET_VEHICLE_VARIABLE, tc.VAR_ROUTE_ID, name) for name in names]
        return dict(zip(names, self._session.values(questions, may_fail=True), strict=True))

    def _edges_left(self, names: list[str]) -> list[list[int]]:
        index = self._traffic.graph.edge_index
        return [
            [index[id] for id in ids or () if id in index]
            for ids in edges_left(self._session, names)
        ]

    def _send(self, commands: list[bytes]) -> None:
        if commands:
            self._session.send(b"".join(commands), wire.answers)
