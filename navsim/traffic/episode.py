"""Traffic as an episode."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Records
from navcore.io.table_output import Columns, write_table
from navsim.entities import Entity
from navsim.episode import Episode, Scene
from navsim.traffic import results
from navsim.traffic.commands import Commands
from navsim.traffic.demand import Demand
from navsim.traffic.options import TrafficOptions
from navsim.traffic.simulation import Traffic
from roadnet.graph import LaneGraph

if TYPE_CHECKING:
    from navsim.traffic.fleet.description import FleetGroup
    from navsim.traffic.fleet.driving import FleetDriver
    from planners.route import Route
    from plant.plants import Plants
    from terrain.heights import Terrain


class TrafficEpisode(Episode):
    """A demand, and perhaps a fleet, on a lane graph. It ends when all have arrived."""

    kind = "traffic"

    def __init__(
        self,
        graph: LaneGraph,
        demand: Demand,
        options: TrafficOptions | None = None,
        *,
        dt_s: float = 1.0,
        duration_s: float = float("inf"),
        seed: int = 0,
        begin_s: float = 0.0,
        fleet: Sequence["FleetGroup"] = (),
        terrain: "Terrain | None" = None,
    ) -> None:
        super().__init__(graph.frame, dt_s, duration_s, seed, begin_s)
        self.graph, self.demand, self.options = graph, demand, options or TrafficOptions()
        self.traffic: Traffic
        self.fleet: FleetDriver | None = None
        self._groups: Sequence[FleetGroup] = [
            replace(group, vehicle=group.vehicle.with_environment(self.options)) for group in fleet
        ]
        self._terrain = terrain
        self._planned: dict[str, Route] = {}
        self._handlers: Commands

    def scene(self) -> Scene:
        entities = self._entities() if self._started and self._planned else []
        paths = {
            index: np.column_stack([route.path[name] for name in ("x_m", "y_m", "z_m")])
            for index, entity in enumerate(entities)
            if (route := self._planned.get(entity.name))
        }
        return Scene(self._terrain, self.graph, paths)

    def plant_of(self, entity: int) -> "tuple[Plants, int] | None":
        self._start()
        if self.fleet is None or entity < 0:
            return None
        slots = np.flatnonzero(self.traffic.sim.cars["entity"][self.fleet.cars] == entity)
        return (self.fleet.plants, int(slots[0])) if len(slots) else None

    def signals(self) -> list[str]:
        self._start()
        return [self.traffic.lights.state(signal) for signal in range(len(self.graph.signals))]

    def _reset(self) -> None:
        self._plan_fleet()
        self.traffic = Traffic(
            self.graph,
            self.demand,
            self.options,
            dt_s=self.dt_s,
            seed=self.seed,
            begin_s=self.begin_s,
            end_s=self.begin_s + self.duration_s,
        )
        if self._planned:
            from navsim.traffic.fleet.driving import FleetDriver

            self.fleet = FleetDriver(self.traffic, self._planned)
        self._handlers = Commands(self.traffic, self.fleet)

    def _plan_fleet(self) -> None:
        if self._groups:
            from navsim.traffic.fleet.description import plan_fleet

            forgives = self.options.ignore_route_errors
            journeys, self._planned = plan_fleet(
                self._groups, self.graph, self.begin_s, self.dt_s, forgives
            )
            self.demand, self._groups = self.demand.with_journeys(journeys), ()

    def _advance(self) -> int:
        under_way = len(self.traffic.state.active)
        (self.fleet or self.traffic).step()
        return under_way

    def _finished(self) -> bool:
        return self.traffic.finished

    def _states(self) -> Records:
        return (self.fleet or self.traffic).states()

    def _entities(self) -> list[Entity]:
        return self.traffic.entities()

    def _totals(self) -> dict[str, Any]:
        totals = results.totals(self.traffic)
        if self.fleet:
            planned_kj = sum(route.energy_kj for route in self._planned.values())
            totals |= {**self.fleet.totals(), "planned_energy_kj": planned_kj}
        return totals

    def _vehicles(self) -> Columns:
        return results.trip_table(self.traffic)

    def _commands(self) -> Mapping[str, Callable[..., None]]:
        return self._handlers.by_name()

    def _reports(self) -> Mapping[str, Callable[[Path], None]]:
        return {"edges": lambda path: write_table(path, results.edge_table(self.traffic))}
