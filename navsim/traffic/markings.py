"""A road fleet's routes and stops, and the roads that are closed, as they are now."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Floats, Records
from navsim.markings import MarkingSource
from navsim.traffic.simulation import Traffic
from terrain.frames.frame import Coordinates

if TYPE_CHECKING:
    from navsim.traffic.fleet.tours import Tour, Tours
    from terrain.surfaces.polygons import Area


class TrafficMarkings(MarkingSource):
    def __init__(self, traffic: Traffic, tours: "Tours | None", no_go: "Sequence[Area]") -> None:
        super().__init__(traffic.graph.frame, tours.keeper if tours else None)
        self._traffic, self._no_go = traffic, no_go
        self._tours = tours.tours if tours else []
        entities = traffic.sim.cars["entity"][tours.driver.cars].tolist() if tours else []
        self._begun: dict[int, Tour] = {
            entity: tour for entity, tour in zip(entities, self._tours, strict=True) if entity >= 0
        }

    def route_keys(self) -> Floats:
        keys = np.zeros(max(self._begun, default=-1) + 1)
        keys[list(self._begun)] = [
            1 + tour.from_m + tour.leg.route.length_m for tour in self._begun.values()
        ]
        return keys

    def route(self, entity: int) -> Records:
        return self._begun[entity].leg.route.path

    def obstacles_key(self) -> float:
        return len(self._no_go) + float(np.sqrt(2.0 + self._closed_edges()).sum())

    def obstacles(self) -> list[Floats]:
        graph = self._traffic.graph
        lanes = (lane for edge in self._closed_edges() for lane in graph.edge_lanes(edge))
        return [
            *self.outlines(area.geometry for area in self._no_go),
            *map(graph.lane_shape, lanes),
        ]

    def coordinates(self, vehicle: int) -> Coordinates:
        return self._tours[vehicle].day.router.group.settings.coordinates

    def _closed_edges(self) -> np.ndarray:
        return np.flatnonzero(self._traffic.closures.is_closed)
