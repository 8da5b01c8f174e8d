"""New routes for vehicles that are under way: to a new goal, round a wall or round a jam."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from navcore.arrays import Records
from navcore.errors import NoRouteError
from navsim.crowd.avoidance.bottlenecks.jams import Jam, jams_ahead
from navsim.crowd.avoidance.bottlenecks.metering import BottleneckMeter
from navsim.crowd.avoidance.manoeuvring.planner import ManoeuvrePlanner
from navsim.crowd.avoidance.resolver import DeadlockResolver
from navsim.crowd.kernels.records import CONTROLLED, DRIVING, STRANDED, UNROUTED, WAITING
from navsim.crowd.maps.occupancy_grid import OccupancyGrid
from navsim.crowd.navigation.departures import Departure, first_knots, line_up
from navsim.crowd.navigation.planning import PlannedTrip, at_charge, leg_knots, plan_journeys
from navsim.crowd.navigation.roster import Roster
from navsim.crowd.simulation import Simulation
from navsim.fleet.stops.servicing import Forecast, Servicing
from navsim.fleet.stops.visits import Visit
from planners.offroad.router import TerrainRouter
from planners.requests.trips import Coordinates, Point, Trip
from plant.tracking.knots import STOP
from terrain.surfaces.polygons import touched_cells

REPLAN_PAUSE_S = 1.0
MOST_DIVERSIONS = 3
"""After this many new routes a vehicle sits a jam out."""
JAM_ROUTERS = 6


class Rerouter:
    def __init__(
        self,
        simulation: Simulation,
        roster: Roster,
        occupancy: OccupancyGrid,
        bottlenecks: BottleneckMeter,
    ) -> None:
        self._sim, self._roster, self._occupancy = simulation, roster, occupancy
        self.bottlenecks = bottlenecks
        self._round_jam = lru_cache(JAM_ROUTERS)(_avoiding_disc)
        self._manoeuvres = ManoeuvrePlanner(simulation, roster.scene_of)

    def plan_on(
        self, i: int, visits: Sequence[Visit], coordinates: Coordinates, at: Visit | None
    ) -> PlannedTrip:
        """From where it can change its course, after the stop that it is `at`; or raise."""
        sim, member = self._sim, self._roster.members[i]
        agent, frame = sim.world.agents[i], sim.costmaps.terrain.frame
        start = sim.path(i)[0] if agent["phase"] == WAITING else self._kept(i)[-1]
        x_m, y_m = frame.to_world(*self._on_map(start))
        trip = Trip(frame.as_written(float(x_m), float(y_m), coordinates), visits[-1].point)
        forecast = Forecast(
            Servicing.of(self._roster.vehicle(i), member.at_stops),
            max(sim.time_s, float(agent["resume_s"]) if agent["phase"] == WAITING else 0.0),
            float(sim.fleet.ledgers["stored_j"][i]) / 1000,
        )
        if at:
            left_s = max(float(agent["resume_s"]) - sim.time_s, 0.0)
            forecast.drive(0.0, 0.0, replace(at, dwell_s=left_s))
        journey = PlannedTrip(replace(trip, coordinates=coordinates), visits, forecast)
        plan_journeys([(journey, self._roster.planners(member))])
        journey.check()
        return journey

    def take_leg(self, i: int, journey: PlannedTrip) -> None:
        """Put a vehicle on the first leg of what `plan_on` gave, or raise."""
        sim, member = self._sim, self._roster.members[i]
        agent, stats = sim.world.agents[i], sim.world.vehicle_stats[i]
        if agent["phase"] == WAITING:
            line_up(sim, self.bottlenecks, [Departure(i, journey)])
            return
        if not self._switch(i, self._kept(i), first_knots(self._roster.vehicle(i), journey)):
            raise NoRouteError(
                f"{member.name} has no room to turn onto a route to that goal", "NO_ROOM_TO_TURN"
            )
        if agent["phase"] != CONTROLLED:
            agent["phase"], sim.plants.states["active"][i] = DRIVING, True
        stats["arrived"], stats["end_s"], stats["reported_end"] = False, math.nan, False
        sim.table.reservations["gained_s"][i], member.reason = sim.time_s, ""

    def begin_leg(self, i: int, knots: Records, starts_here: bool) -> bool:
        """From a stop: straight away, or else by a manoeuvre, such as backing out."""
        sim = self._sim
        reservation = sim.table.reservations[i]
        reservation["least_left_m"], reservation["retry_s"] = math.inf, sim.time_s
        if not starts_here:
            return self._switch(i, self._kept(i), knots)
        sim.set_path(i, knots, 0.0)
        self.bottlenecks.mark(i)
        return True

    def end_leg_at(self, i: int, point_m: Point) -> bool:
        """At another bay, whose point is in the world frame."""
        if (kept := self._manoeuvres.kept(i)) is None:
            return False
        goal = self._sim.costmaps.terrain.frame.as_written(*point_m, "map")
        journey = PlannedTrip.between(self._on_map(kept[-1]), goal)
        plan_journeys([(journey, self._roster.planners_of(i))])
        return not journey.reason and self._switch(i, kept, self._same_end(i, journey))

    def _kept(self, i: int) -> Records:
        kept = self._manoeuvres.kept(i, anywhere=True)
        assert kept is not None
        return kept

    def _replan(self, i: int, standing: Sequence[int]) -> bool:
        member = self._roster.members[i]
        kept = self._manoeuvres.kept(i)
        if kept is None or not self._roster.settings.navigator.replan:
            return kept is None
        router = self._roster.informed_router(self._roster.vehicle(i), member.route)
        if standing:
            router = router.avoiding(
                touched_cells(router.terrain.grid, map(self._outline, standing))
            )
        journey = self._journey_on(i, kept, router)
        member.reason = journey.reason
        if journey.reason:
            self._give_up_if_walled_in(i)
            return False
        return self._take_new_route(i, kept, journey)

    def resolve(self, blocked: Sequence[int]) -> None:
        """The end of a round: resolve blockages, and lead queues round their jams."""
        if blocked:  # not kept: it holds this object's methods, which would make a reference cycle
            resolver = DeadlockResolver(self._sim, self._manoeuvres, self._replan, self.give_up)
            resolver.resolve(blocked)
        if not self._roster.settings.avoidance.enabled:
            return
        for i, jam in self.bottlenecks.meter():
            if not self._divert(i, jam):
                self.bottlenecks.note_only_way(i)
        for i, jam in jams_ahead(self._sim):
            self._sim.world.agents["has_sought_way_round"][i] = True
            self._divert(i, jam)

    def _divert(self, i: int, jam: Jam) -> bool:
        """Take the way round if that is quicker. False if there is none."""
        sim, kept = self._sim, self._manoeuvres.kept(i)
        is_patient = sim.world.vehicle_stats["replans"][i] >= MOST_DIVERSIONS
        if kept is None or is_patient or not self._roster.settings.navigator.replan:
            return True
        router = self._roster.informed_router(
            self._roster.vehicle(i), self._roster.members[i].route
        )
        journey = self._journey_on(i, kept, self._round_jam(router, *jam[:3]))
        if journey.reason or any(leg.goal_snap_m for leg in journey.legs):
            return False  # the jam is where it has to go
        left_m = sim.world.agents["end_m"][i] - kept["s_m"][0]
        extra_m = sum(leg.length_m for leg in journey.legs) - left_m
        is_quicker = extra_m < jam.wait_s * router.vehicle.driving.cruise_speed_mps
        if is_quicker and self._take_new_route(i, kept, journey):
            sim.world.agents["has_sought_way_round"][i] = False
        return True

    def _journey_on(self, i: int, kept: Records, router: TerrainRouter) -> PlannedTrip:
        """From where the vehicle can change its course to the end of its leg."""
        journey = PlannedTrip.between(self._on_map(kept[-1]), self._on_map(self._sim.path(i)[-1]))
        planner = partial(at_charge(router, self._roster.charge(i)).routes, advise=False)
        plan_journeys([(journey, lambda *_: planner)])
        # A goal that is covered would be moved, and the vehicle would arrive somewhere else.
        reach_m = max(self._roster.settings.navigator.arrive_m, router.options.clearance_m)
        if any(leg.goal_snap_m > reach_m for leg in journey.legs):
            journey.reason = "its goal is blocked"
        return journey

    def _take_new_route(self, i: int, kept: Records, journey: PlannedTrip) -> bool:
        sim = self._sim
        knots = self._same_end(i, journey)
        if not self._switch(i, kept, knots):
            return False
        if (end := knots[-1])["halt"] != STOP:
            agent = sim.world.agents[i]
            agent["goal_x_m"], agent["goal_y_m"] = end["x_m"], end["y_m"]
        sim.world.vehicle_stats["replans"][i] += 1
        return True

    def _same_end(self, i: int, journey: PlannedTrip) -> Records:
        """Its knots, which end at a stop if the vehicle's path does."""
        ends_at_stop = self._sim.path(i)["halt"][-1] == STOP
        return leg_knots(journey.legs[0], self._roster.vehicle(i).driving, ends_at_stop)

    def _switch(self, i: int, kept: Records, knots: Records) -> bool:
        manoeuvres, reservation = self._manoeuvres, self._sim.table.reservations[i]
        found = manoeuvres.onto(i, kept, knots)
        if found:
            manoeuvres.carry_out(found)
            self.bottlenecks.mark(i)
            reservation["least_left_m"], reservation["moved_s"] = math.inf, self._sim.time_s
            reservation["retry_s"] = self._sim.time_s + REPLAN_PAUSE_S
        return found is not None

    def _give_up_if_walled_in(self, i: int) -> None:
        """There is no sense in waiting at a wall that will never go."""
        sim, reservation = self._sim, self._sim.table.reservations[i]
        at_wall = sim.world.agents["wall_m"][i] - reservation["from_m"] < sim.tuning["gap_m"]
        if at_wall and reservation["moved_s"] < sim.time_s and not self._occupancy.may_clear:
            self.give_up(i)

    def give_up(self, i: int, cause: str = "it is stuck") -> None:
        sim, member = self._sim, self._roster.members[i]
        agent, blocker = sim.world.agents[i], sim.table.reservations["waits_for"][i]
        if agent["phase"] == WAITING:
            cause = f"its start is taken by {self._roster.members[blocker].name}"
        elif agent["wall_m"] < math.inf:
            cause = "its way is blocked" + (f" ({member.reason})" if member.reason else "")
        elif agent["lost"]:
            cause = "it found no way back to its route"
        elif blocker >= 0:
            cause = f"{self._roster.members[blocker].name} is in its way"
        member.reason = f"it gave up at {sim.time_s:g} s: {cause}"
        agent["phase"] = UNROUTED if agent["phase"] == WAITING else STRANDED
        sim.world.vehicle_stats["end_s"][i] = sim.time_s

    def _on_map(self, knot: Records) -> Point:
        """Moved onto the raster, if it is just off."""
        grid = self._sim.costmaps.terrain.grid
        row, col = np.clip(
            grid.to_cell(knot["x_m"], knot["y_m"]), -0.5, np.subtract(grid.shape, 0.5)
        )
        x, y = grid.cell_to_map(row, col)
        return float(x), float(y)

    def _outline(self, i: int) -> object:
        """A vehicle's footprint and its margins, in map coordinates."""
        import shapely

        x_m, y_m, cos, sin, *halves_m = self._sim.table.reservations["body"][i]
        long_m, wide_m = np.add(halves_m, 2 * self._roster.settings.avoidance.margin_m)
        corners = complex(x_m, y_m) + complex(cos, sin) * (
            long_m * np.array([1, 1, -1, -1]) + wide_m * np.array([1j, -1j, -1j, 1j])
        )
        frame = self._sim.costmaps.terrain.frame
        return shapely.Polygon(np.column_stack(frame.to_map(corners.real, corners.imag)))


def _avoiding_disc(router: TerrainRouter, x_m: float, y_m: float, radius_m: float) -> TerrainRouter:
    import shapely

    disc = shapely.Point(x_m, y_m).buffer(radius_m)
    return router.avoiding([shapely.transform(disc, router.frame.to_map, interleaved=False)])
