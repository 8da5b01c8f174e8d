"""The arrays of a running crowd, and the order in which the kernels work on them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from navcore.arrays import Ints, Records
from navcore.kernels.threads import run_ranges
from navsim.crowd.avoidance.contacts import count_contacts, list_watchers
from navsim.crowd.avoidance.deadlocks import list_blocked
from navsim.crowd.avoidance.records import (
    NearbyVehicles,
    Reservation,
    ReservationTable,
    VehicleList,
)
from navsim.crowd.avoidance.requests import request_reservations
from navsim.crowd.avoidance.reservations import bid, grant
from navsim.crowd.avoidance.spatial_hash import BoundingBox, filled, new_hash
from navsim.crowd.kernels.records import (
    CLEARANCE_RANGE_M,
    CONTROLLED,
    LEAVING,
    NOBODY,
    UNROUTED,
    WAITING,
    Agent,
    AgentType,
    Clock,
    Maps,
    Tuning,
    VehicleStats,
    World,
)
from navsim.crowd.kernels.tick import command_plants, count_step, pack_shown, show_all
from navsim.crowd.maps.costmaps import Costmaps
from navsim.crowd.maps.forces import update_forces
from navsim.crowd.paths.adoption import adopt
from navsim.crowd.paths.fitting import comfort_limits, find_walls, fit_ground, fit_speeds
from navsim.crowd.setup.coefficient_net import CoefficientNet
from navsim.crowd.setup.knobs import CrowdSettings
from navsim.entities import EntityState
from planners.offroad.shaping.scene import PlanningScene
from plant.constants import OFF_ROAD_GRIP
from plant.plants import Plants
from plant.records import Fleet, grown
from plant.tracking.knots import Knot

LONGEST_STEP_S = 0.1
"""A longer tick is split, as no driver could steer with it."""
CELL_LENGTHS = 4.0
"""The side of a cell of the neighbour grid, in mean vehicle lengths."""
LEAST_CELL_M = 8.0
ROUND_GRAIN = 256
LIMIT_KNOTS_AHEAD = 8
"""A knot's limit of speed depends on the next few."""


class Simulation:
    def __init__(
        self, costmaps: Costmaps, plants: Plants, net: CoefficientNet | None, dt_s: float
    ) -> None:
        self.costmaps, self.plants, self._net = costmaps, plants, net
        self.steps_per_tick = math.ceil(dt_s / LONGEST_STEP_S - 1e-9)
        clock = Clock.one(step_s=dt_s / self.steps_per_tick)
        self.world = World(
            Tuning.one(),
            clock,
            AgentType.zeros(0),
            Agent.zeros(0),
            VehicleStats.zeros(0),
            Knot.zeros(2),
        )
        self._knots_used = 2  # the path of those that have none
        self.unfinished = 0
        self._set_table(
            Reservation.zeros(0),
            VehicleList.zeros((2, 0)),
            NearbyVehicles.zeros(0),
            BoundingBox.zeros(0),
        )

    @property
    def fleet(self) -> Fleet:
        return self.plants.fleet

    @property
    def maps(self) -> Maps:
        return self.costmaps.maps

    @property
    def tuning(self) -> Any:
        return self.world.tuning

    @property
    def clock(self) -> Any:
        return self.world.clock

    @property
    def time_s(self) -> float:
        return float(self.clock["time_s"])

    def configure(self, settings: CrowdSettings) -> None:
        """Take up the settings, for the vehicle types that the plants have now."""
        tuning, clock = self.tuning, self.clock
        for section in (settings.navigator, settings.avoidance, settings.modulators):
            for name in section.model_dump().keys() & set(Tuning.dtype.names or ()):
                tuning[name] = getattr(section, name)
        tuning["surface_soft_gain"] = settings.surface.soft_gain
        tuning["surface_hard_gain"] = settings.surface.hard_gain
        tuning["avoid"] = settings.avoidance.enabled
        tuning["avoid_unseen"] = settings.sensing.enabled and settings.sensing.unknown == "blocked"
        shape = self.costmaps.terrain.grid.shape if tuning["avoid_unseen"] else (0, 0)
        if self.maps.seen.shape != shape:
            self.costmaps.maps = self.maps._replace(seen=np.zeros(shape, np.uint8))
        clock["round_steps"] = max(round(settings.avoidance.period_s / clock["step_s"]), 1)
        clock["round_s"] = clock["round_steps"] * clock["step_s"]
        self.fleet.models["default_grip"] = settings.terrain.grip or OFF_ROAD_GRIP
        self.world = self.world._replace(
            agent_types=self.costmaps.agent_types(settings, self.plants.vehicles)
        )

    def retune(self, vehicles: slice = slice(None)) -> None:
        """Drop what these vehicles worked out under earlier settings."""
        for name in ("goal_gain", "damping", "barrier_gain"):
            self.world.agents[name][vehicles] = self.tuning[name]
        self.table.reservations["has_horizon"][vehicles] = False
        self.hasten_round()

    def hasten_round(self) -> None:
        self.clock["next_round"] = self.clock["step"]

    def add_agents(self) -> slice:
        """Make rows for the plants' new slots. They are unrouted until given a path."""
        world, table = self.world, self.table
        count, new = len(self.plants), slice(len(world.agents), len(self.plants))
        agents, vehicle_stats = grown(world.agents, count), grown(world.vehicle_stats, count)
        self.world = world._replace(agents=agents, vehicle_stats=vehicle_stats)
        obstructed = VehicleList.zeros((2, count))
        obstructed[:, : new.start] = table.obstructed
        reservations, watches = grown(table.reservations, count), grown(table.watches, count)
        self._set_table(reservations, obstructed, watches, grown(table.grid.bounds, count))

        self.plants.states["active"][new] = False
        agents["phase"][new], agents["last"][new], agents["wall_m"][new] = UNROUTED, 1, math.inf
        reservations["least_left_m"][new], reservations["waits_for"][new] = math.inf, NOBODY
        for name in ("tire_use", "load_transfer", "start_s", "end_s"):
            vehicle_stats[name][new] = math.nan
        vehicle_stats["least_clearance_m"][new], vehicle_stats["infeasible_at"][new] = (
            CLEARANCE_RANGE_M,
            -1,
        )
        vehicle_stats["z_m"][new] = self.plants.states["z_m"][new]
        self.retune(new)
        return new

    def _set_table(
        self, reservations: Records, obstructed: Records, watches: Records, bounds: Records
    ) -> None:
        count, lengths_m = len(reservations), self.fleet.models["length_m"]
        cell_m = CELL_LENGTHS * lengths_m[self.fleet.states["vehicle"]].mean() if count else 1.0
        self.table = ReservationTable(
            reservations,
            obstructed,
            watches,
            new_hash(bounds, max(float(cell_m), LEAST_CELL_M), 2 * count + 64),
        )
        self.found = np.zeros(count + 1, np.int32)
        self._visits = np.zeros(2 * count, np.int32)
        self._blocked = np.zeros(count + 1, np.int32)
        self._watchers = np.flatnonzero(watches["count"] + watches["touching"]).astype(np.int32)
        self._view, self._packed = EntityState.zeros(count), EntityState.zeros(count)
        self._shown = 0

    def fit(self, i: int, knots: Records, own_speeds: int = 0) -> None:
        """Fit a path to the ground, and work out the speeds of its first `own_speeds` knots."""
        vehicle, tuning = self.fleet.states["vehicle"][i], self.world.tuning
        agent_type, model = self.world.agent_types[vehicle], self.fleet.models[vehicle]
        fit_ground(self.maps, tuning, agent_type, model, knots)
        if own_speeds:
            ahead = knots[: own_speeds + LIMIT_KNOTS_AHEAD]
            limits_mps = comfort_limits(self.scene(i), ahead, float(agent_type["cruise_mps"]))
            own_mps, speed_mps = limits_mps[:own_speeds], abs(self.fleet.states["speed_mps"][i])
            fit_speeds(self.maps, tuning, agent_type, model, knots, own_mps, speed_mps)

    def scene(self, i: int) -> PlanningScene:
        return self.costmaps.type_routers[self.fleet.states["vehicle"][i]].scene

    def set_path(
        self, i: int, knots: Records, route_from_m: float, held_m: float = -math.inf
    ) -> None:
        self.reserve(len(knots))
        first, self._knots_used = self._knots_used, self._knots_used + len(knots)
        self.world.knots[first : self._knots_used] = knots
        self.world.agents["route_from_m"][i] = route_from_m
        self.world.agents["top_mps"][i] = knots["speed_mps"].max()
        adopt(
            self.world,
            self.fleet,
            self.table.reservations,
            i,
            first,
            self._knots_used - 1,
            held_m,
        )
        find_walls(self.world, self.fleet, self.maps, i, i + 1)

    def path(self, i: int) -> Records:
        """What is left of a vehicle's path, from the piece that it is on."""
        agent = self.world.agents[i]
        return self.world.knots[agent["follower"]["piece"] : agent["last"] + 1]

    def reserve(self, knots: int) -> None:
        """Make room for more knots, by dropping those that no path uses any more."""
        if self._knots_used + knots <= len(self.world.knots):
            return
        agents, reservations = self.world.agents, self.table.reservations
        followers = agents["follower"]
        firsts = np.minimum(followers["first"], reservations["from_piece"])
        counts = agents["last"] + 1 - firsts
        shifts, used = 2 + np.cumsum(counts) - counts - firsts, 2 + int(counts.sum())
        pool = Knot.zeros(2 * used + knots)
        pool[2:used] = self.world.knots[np.arange(2, used) - np.repeat(shifts, counts)]
        for rows, names in (
            (followers, ("first", "last", "piece")),
            (agents, ("halt", "last")),
            (reservations, ("from_piece", "held_piece", "last")),
        ):
            for name in names:
                rows[name] += shifts
        self.world, self._knots_used = self.world._replace(knots=pool), used

    def check_maps(self) -> None:
        """After the maps have changed: look for walls on every path, and measure afresh."""
        world, fleet, maps = self.world, self.fleet, self.maps
        world.vehicle_stats["clear_until_m"] = world.vehicle_stats["unforced_until_m"] = -math.inf
        run_ranges(
            lambda first, stop: find_walls(world, fleet, maps, first, stop), len(world.agents)
        )

    def renew_reservations(self) -> Ints:
        """One round. Gives the vehicles that need a search."""
        world, fleet, maps, clock = self.world, self.fleet, self.maps, self.clock
        clock["round"] += 1
        clock["next_round"] = clock["step"] + clock["round_steps"]
        count = len(world.agents)

        def look(first: int, stop: int) -> None:
            request_reservations(world, fleet, maps, self.table, first, stop)
            if self._net:
                self._net.set_gains(world, fleet, maps, first, stop)
            update_forces(world, fleet, maps, first, stop)

        run_ranges(look, count, ROUND_GRAIN)
        table = self.table = self.table._replace(grid=filled(self.table.grid, count))
        run_ranges(
            lambda first, stop: bid(world, table, np.empty_like(self.found), first, stop),
            count,
            ROUND_GRAIN,
        )
        grant(world, fleet, table, self.found, self._visits)
        self._watchers = self.found[: list_watchers(table.watches, self.found)].copy()
        return np.sort(self._blocked[: list_blocked(world, fleet, table, self._blocked)])

    def begin(self, resolve: Callable[[Sequence[int]], None]) -> None:
        """Let those enter that are due at the start, so that the first state shows them."""
        resolve(self.renew_reservations().tolist())
        count_contacts(self.world, self.fleet, self.table, self._watchers)
        self.recount()

    def step(self, resolve: Callable[[Sequence[int]], None]) -> int:
        """Gives how many vehicles were under way."""
        clock = self.clock
        if clock["step"] >= clock["next_round"]:
            resolve(self.renew_reservations().tolist())
        world, fleet, maps, step_s = self.world, self.fleet, self.maps, float(clock["step_s"])
        counts: list[tuple[int, int, int]] = []

        def move(first: int, stop: int) -> None:
            command_plants(world, fleet, self.table.reservations, first, stop)
            self.plants.step_range(step_s, first, stop)
            counts.append(count_step(world, fleet, maps, self._view, first, stop))

        run_ranges(move, len(world.agents), self.plants.grain)
        if len(self._watchers):
            count_contacts(world, fleet, self.table, self._watchers)
        clock["step"] += 1
        clock["time_s"] = round(int(clock["step"]) * step_s, 9)
        under_way, self._shown, self.unfinished = map(sum, zip(*counts, strict=True))
        return under_way

    def recount(self) -> None:
        """After phases were changed from outside a step."""
        phases = self.world.agents["phase"]
        self._shown = int(np.count_nonzero(phases <= LEAVING))
        self.unfinished = int(np.count_nonzero((phases <= CONTROLLED) | (phases == WAITING)))
        show_all(self.world, self.fleet, self._view)

    def shown(self) -> Records:
        """`EntityState` of those in the scene."""
        if self._shown == len(self._view):
            return self._view
        return self._packed[: pack_shown(self._view, self._packed)]

    def save(self) -> dict[str, np.ndarray]:
        world, table = self.world, self.table
        arrays = {
            "clock": np.array(world.clock),
            "agents": world.agents,
            "vehicle_stats": world.vehicle_stats,
            "knots": world.knots[: self._knots_used],
            "reservations": table.reservations,
            "obstructed": table.obstructed,
            "watches": table.watches,
            "bounds": table.grid.bounds,
            "seen": self.maps.seen,
        }
        return {name: array.copy() for name, array in arrays.items()}

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        """The inverse of `save`, once the plants are restored and the settings taken up."""

        def rows(name: str, like: Records) -> Records:
            return np.array(arrays[name], like.dtype)

        world, table = self.world, self.table
        self.world = world._replace(
            clock=rows("clock", np.array(world.clock)).reshape(1)[0],
            agents=rows("agents", world.agents),
            vehicle_stats=rows("vehicle_stats", world.vehicle_stats),
            knots=rows("knots", world.knots),
        )
        self._knots_used = len(self.world.knots)
        self._set_table(
            rows("reservations", table.reservations),
            rows("obstructed", table.obstructed),
            rows("watches", table.watches),
            rows("bounds", table.grid.bounds),
        )
        self.costmaps.maps = self.maps._replace(seen=rows("seen", self.maps.seen))
        self.recount()
