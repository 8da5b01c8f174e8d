"""The arrays of a running crowd, and the order in which the kernels work on them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from navcore.arrays import Int32s, Ints, Records
from navcore.kernels.pinning import PinnedCalls
from navcore.kernels.threads import run_ranges
from navsim.crowd.avoidance.contacts import count_contacts
from navsim.crowd.avoidance.records import (
    NearbyVehicles,
    Reservation,
    ReservationTable,
    VehicleList,
)
from navsim.crowd.avoidance.rounds import RoundLists, begin_round, settle_round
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
from navsim.crowd.kernels.tick import (
    Counts,
    StepOutput,
    command_plants,
    count_step,
    pack_shown,
    show_all,
    step_kinematic_crowd,
)
from navsim.crowd.maps.costmaps import Costmaps
from navsim.crowd.paths.adoption import NewPath, adopt_paths
from navsim.crowd.paths.fitting import comfort_limits, find_walls, fit_speeds, refit_ground
from navsim.crowd.setup.coefficient_net import CoefficientNet
from navsim.crowd.setup.knobs import CrowdSettings
from navsim.entities import EntityState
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
_KNOT_BYTES = np.dtype((np.void, Knot.dtype.itemsize))
"""NumPy copies records a field at a time, which takes several times as long."""


class Simulation:
    def __init__(
        self, costmaps: Costmaps, plants: Plants, net: CoefficientNet | None, dt_s: float
    ) -> None:
        self.costmaps, self.plants, self._net = costmaps, plants, net
        self.steps_per_tick = math.ceil(dt_s / LONGEST_STEP_S - 1e-9)
        self._step_s = float(dt_s / self.steps_per_tick)
        clock = Clock.one(step_s=self._step_s)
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
        self._call = PinnedCalls().call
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
        tuning, clock, self._call = self.tuning, self.clock, PinnedCalls().call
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
        self._lists = RoundLists(self.found, np.zeros(2 * count, np.int32), self.found.copy())
        self._output = StepOutput(EntityState.zeros(count), np.zeros(count, np.int32))
        self._packed = EntityState.zeros(count)
        self._shown = 0

    def fit_speeds(self, i: int, knots: Records, count: int) -> None:
        """Work out the speeds of the first `count` knots of a path."""
        if not count:
            return
        vehicle, speed_mps = self.fleet.states[["vehicle", "speed_mps"]][i].item()
        agent_type, model = self.world.agent_types[vehicle], self.fleet.models[vehicle]
        router, ahead = self.costmaps.type_routers[vehicle], knots[: count + LIMIT_KNOTS_AHEAD]
        own = router.scene, router.planes, router.vehicle
        limits_mps = comfort_limits(*own, ahead, float(agent_type["cruise_mps"]))[:count]
        fit_speeds(self.maps, self.tuning, agent_type, model, knots, limits_mps, abs(speed_mps))

    def refit(self, i: int) -> None:
        """Fit what is left of its path to a changed vehicle, or to changed ground."""
        path = self.path(i)
        refit_ground(self.world, self.fleet, self.maps, i, path)
        self.fit_speeds(i, path, len(path))

    def set_path(
        self, i: int, knots: Records, route_from_m: float, held_m: float = -math.inf
    ) -> None:
        self.set_paths(np.array([i]), [knots], route_from_m, held_m)

    def set_paths(
        self,
        ids: Ints,
        paths: Sequence[Records],
        route_from_m: float = 0.0,
        held_m: float = -math.inf,
    ) -> None:
        counts, new = np.array([len(knots) for knots in paths]), NewPath.zeros(len(ids))
        self.reserve(int(counts.sum()))
        stops = self._knots_used + np.cumsum(counts)
        new["vehicle"], new["first"], new["last"] = ids, stops - counts, stops - 1
        new["route_from_m"], new["held_m"] = route_from_m, held_m
        pool = self.world.knots.view(_KNOT_BYTES)
        for knots in paths:
            first, self._knots_used = self._knots_used, self._knots_used + len(knots)
            pool[first : self._knots_used] = knots.view(_KNOT_BYTES)
        adopt_paths(self.world, self.fleet, self.maps, self.table.reservations, new)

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

    def renew_reservations(self) -> list[int]:
        """One round. Gives the vehicles that need a search."""
        world, fleet, maps, clock = self.world, self.fleet, self.maps, self.clock
        clock["round"] += 1
        clock["next_round"] = clock["step"] + clock["round_steps"]
        count, call, lists = len(world.agents), self._call, self._lists

        def begin(first: int, stop: int) -> None:
            if self._net:
                self._net.set_gains(world, fleet, maps, first, stop)
            call(begin_round, world, fleet, maps, self.table, first, stop)

        def bid(first: int, stop: int) -> None:
            own = lists._replace(found=np.empty_like(lists.found)) if first else lists
            call(settle_round, world, fleet, self.table, own, first, stop)

        run_ranges(begin, count, ROUND_GRAIN)
        if (grid := filled(self.table.grid, count)) is not self.table.grid:
            self.table = self.table._replace(grid=grid)
        run_ranges(bid, count, ROUND_GRAIN)
        blocked = call(settle_round, world, fleet, self.table, lists, count, count)
        return sorted(lists.blocked[:blocked].tolist())

    def begin(self, resolve: Callable[[Sequence[int]], None]) -> None:
        """Let those enter that are due at the start, so that the first state shows them."""
        resolve(self.renew_reservations())
        if len(watchers := np.flatnonzero(self.table.watches["count"])):
            self._count_contacts(watchers.astype(np.int32))
        self.recount()

    def step(self, resolve: Callable[[Sequence[int]], None]) -> int:
        """Gives how many vehicles were under way."""
        clock = self.clock
        step = int(clock["step"])
        if step >= clock["next_round"]:
            resolve(self.renew_reservations())
        counts: dict[int, Counts] = {}

        def move(first: int, stop: int) -> None:
            counts[first] = self._move(first, stop)

        run_ranges(move, len(self.world.agents), self.plants.grain)
        under_way = self._shown = self.unfinished = 0
        for first, (moved, shown, unfinished, deferred) in counts.items():
            under_way, self._shown = under_way + moved, self._shown + shown
            self.unfinished += unfinished
            if deferred:
                self._count_contacts(self._output.deferred[first : first + deferred])
        clock["step"], clock["time_s"] = step + 1, round((step + 1) * self._step_s, 9)
        return under_way

    def _move(self, first: int, stop: int) -> Counts:
        world, fleet, maps, table = self.world, self.plants.fleet, self.costmaps.maps, self.table
        call, output = self._call, self._output
        if self.plants.is_kinematic:
            return call(step_kinematic_crowd, world, fleet, maps, table, output, first, stop)
        call(command_plants, world, fleet, maps, table.reservations, first, stop)
        self.plants.step_range(self._step_s, first, stop)
        return call(count_step, world, fleet, maps, table, output, first, stop)

    def _count_contacts(self, watchers: Int32s) -> None:
        self._call(count_contacts, self.world, self.fleet, self.table.watches, watchers)

    def recount(self) -> None:
        """After phases were changed from outside a step."""
        phases = self.world.agents["phase"]
        self._shown = int(np.count_nonzero(phases <= LEAVING))
        self.unfinished = int(np.count_nonzero((phases <= CONTROLLED) | (phases == WAITING)))
        show_all(self.world, self.fleet, self._output.view)

    def shown(self) -> Records:
        """`EntityState` of those in the scene."""
        if self._shown == len(self._output.view):
            return self._output.view
        return self._packed[: pack_shown(self._output.view, self._packed)]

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
