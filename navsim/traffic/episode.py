"""Traffic as an episode."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Floats, Ints, Records
from navcore.errors import warn
from navcore.io.tables.writer import Columns, write_table
from navsim.entities import Entity
from navsim.episode import Episode, Scene
from navsim.events import Event
from navsim.traffic import results
from navsim.traffic.commands import TrafficCommands
from navsim.traffic.demand import Demand
from navsim.traffic.markings import TrafficMarkings
from navsim.traffic.options import TrafficOptions
from navsim.traffic.simulation import Traffic
from roadnet.graph import LaneGraph

if TYPE_CHECKING:
    from navsim.traffic.fleet.description import RoadFleet
    from navsim.traffic.fleet.driving import FleetDriver
    from navsim.traffic.fleet.plans.planning import PlannedDay
    from navsim.traffic.fleet.tours import Tours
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
        fleet: "RoadFleet | None" = None,
        terrain: "Terrain | None" = None,
    ) -> None:
        super().__init__(graph.frame, dt_s, duration_s, seed, begin_s)
        self.graph, self.demand, self.options = graph, demand, options or TrafficOptions()
        self.traffic: Traffic
        self.tours: Tours | None = None
        self._fleet, self._terrain = fleet, terrain
        self._days: list[PlannedDay] | None = None
        self._handlers: TrafficCommands
        self._has_run_empty = False

    @property
    def fleet(self) -> "FleetDriver | None":
        return self.tours.driver if self.tours else None

    def scene(self) -> Scene:
        entities = self._entities() if self._started and self._days else []
        routes = {day.journey.name: day.routes for day in self._days or ()}
        paths = {
            index: np.concatenate(
                [np.column_stack([r.path[name] for name in ("x_m", "y_m", "z_m")]) for r in own]
            )
            for index, entity in enumerate(entities)
            if (own := routes.get(entity.name))
        }
        return Scene(self._terrain, self.graph, paths)

    def _markings(self) -> TrafficMarkings:
        no_go = self._fleet.map.obstacles if self._fleet else ()
        return TrafficMarkings(self.traffic, self.tours, no_go)

    def _loads(self, ids: Ints) -> Floats:
        return super()._loads(ids) if self.fleet else np.full((2, len(ids)), np.nan)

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
        if self._fleet and self._days:
            from navsim.traffic.fleet.tours import Tours

            self.tours = Tours(self.traffic, self._days, self._fleet.stations, self.events.append)
        self._handlers = TrafficCommands(self.traffic, self.tours)

    def _plan_fleet(self) -> None:
        if self._fleet and self._days is None:
            from navsim.traffic.fleet.plans.planning import EpisodeTimes, plan_fleet

            clock = EpisodeTimes(self.begin_s, self.dt_s, self.duration_s)
            days = plan_fleet(self._fleet, self.graph, self.options, clock, self.seed)
            if self.demand.speed_signs or self.demand.rerouters:
                warn(
                    f"{self.graph.source}: fleet vehicles keep to their plans, and heed no "
                    "<variableSpeedSign> or <rerouter>; close a road for them with close_road"
                )
            self.demand = self.demand.with_journeys([day.journey for day in days])
            self._days = days

    def _advance(self) -> int:
        under_way = len(self.traffic.state.active)
        if self.tours:
            self.tours.step()
        else:
            self.traffic.closures.reopen(self.traffic.time_s)
            self.traffic.step()
        if self.traffic.audit.onsets:
            self._report_collisions()
        return under_way

    def _report_collisions(self) -> None:
        """Those of the fleet are told with its other events."""
        traffic = self.traffic
        for pair in traffic.audit.onsets:
            if min(pair) >= 0 and not (self.fleet and np.isin(pair, self.fleet.cars).any()):
                one, other = (traffic.departures[car].name for car in pair)
                self.events.append(Event(traffic.time_s, "collided", one, "", f"with '{other}'"))
                self.events.append(Event(traffic.time_s, "collided", other, "", f"with '{one}'"))

    def _finished(self) -> bool:
        return (self.tours or self.traffic).finished

    def _states(self) -> Records:
        return (self.fleet or self.traffic).states()

    def _entities(self) -> list[Entity]:
        return self.traffic.entities()

    def _totals(self) -> dict[str, Any]:
        return self._traffic_totals() | self._fleet_totals()

    def _traffic_totals(self) -> dict[str, Any]:
        totals = results.totals(self.traffic)
        if totals["ran_empty"] and not self._has_run_empty:
            self._has_run_empty = True
            warn(
                f"{self.graph.source}: vehicles have used more than their battery or tank held, "
                "and drove on as they do in SUMO; ran_empty counts them"
            )
        return totals

    def _fleet_totals(self) -> dict[str, Any]:
        if self.tours is None:
            return {}
        from navsim.traffic.fleet.results import totals

        return totals(self.tours, self.done)

    def _vehicles(self) -> Columns:
        table = results.trip_table(self.traffic)
        if self.tours:
            from navsim.traffic.fleet.results import vehicle_columns

            cars = results.departed_cars(self.traffic)
            return {**table, **vehicle_columns(self.tours, cars, self.done)}
        return table

    def _legs(self) -> Columns | None:
        if self.tours is None:
            return None
        from navsim.fleet.stops.stop_results import leg_table

        return leg_table(self.tours.keeper, self.time_s)

    def _commands(self) -> Mapping[str, Callable[..., None]]:
        return self._handlers.by_name()

    def _reports(self) -> Mapping[str, Callable[[Path], None]]:
        return {"edges": lambda path: write_table(path, results.edge_table(self.traffic))}
