"""Searches for a manoeuvre, and splices it into a vehicle's path."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from navcore.arrays import Records
from navcore.kernels.geometry import wrapped
from navsim.crowd.avoidance.manoeuvring.hybrid_astar import new_workspace, search
from navsim.crowd.avoidance.manoeuvring.motion_primitives import SearchProblem
from navsim.crowd.avoidance.manoeuvring.surroundings import (
    ManoeuvreRequest,
    PatchMap,
    Target,
    TrafficPatch,
    gather,
    pick_targets,
)
from navsim.crowd.avoidance.spatial_hash import BoundingBox, filled, new_hash
from navsim.crowd.kernels.boxes import Shape
from navsim.crowd.kernels.records import DRIVING, NOBODY
from navsim.crowd.paths.fitting import poses_of
from navsim.crowd.simulation import Simulation
from planners.offroad.shaping.clearing import clearing_speeds
from planners.offroad.shaping.scene import PlanningScene
from plant.tracking.knots import ONWARD, REFUGE, SHORTEST_PIECE_M, Knot, joined, refined
from plant.tracking.path_follower import STANDING_MPS

QUICK, THOROUGH = 1500, 20_000
"""Budgets of a search, in poses."""
MOST_PATCHES, MOST_TARGETS = 8192, 10
RANGE_RADII = 30.0
"""How far along its path a manoeuvre may lead, in turning radii."""
PATCH_CELL_M, PATCH_BUCKETS = 6.0, 4096
PIECE_WHEELBASES = 0.35
"""A manoeuvre's knots are this close, so that its speeds do not miss a ditch."""
STOPPING_COST_S = 10.0
"""For each m/s given up at a refuge, in metres: one that stands already should make way."""


Found = tuple[Records, int, float]
"""Coarse knots up to the last pose before the target, that target, and the cost."""


@dataclass(frozen=True)
class PlannedManoeuvre:
    vehicle: int
    kept: Records
    """What the vehicle holds of its path. The last knot is where the manoeuvre begins."""
    poses: Records
    """From that knot to the first of `tail`, or to the refuge if there is no tail yet."""
    tail: Records
    cost_m: float


class ManoeuvrePlanner:
    def __init__(self, simulation: Simulation, scene_of: Callable[[int], PlanningScene]) -> None:
        self._sim, self._scene_of = simulation, scene_of
        self._patches = TrafficPatch.zeros(MOST_PATCHES)
        self._grid = new_hash(BoundingBox.zeros(MOST_PATCHES), PATCH_CELL_M, PATCH_BUCKETS)
        self._workspace = cache(new_workspace)

    def kept(self, i: int, anywhere: bool = False) -> Records | None:
        """The part of its path that a vehicle must still drive, or None if that leads to a stop
        of its trip or into a wall, unless it may lead `anywhere`."""
        sim = self._sim
        agent, state = sim.world.agents[i], sim.fleet.states[i]
        reservation = sim.table.reservations[i]
        if abs(state["speed_mps"]) < STANDING_MPS or agent["phase"] != DRIVING or agent["lost"]:
            here = Knot.zeros(1)
            for name in ("x_m", "y_m", "z_m", "heading_rad"):
                here[name] = state[name]
            here["s_m"] = agent["follower"]["s_m"]
            return here
        path, held_m, halt = sim.path(i), reservation["held_m"], sim.world.knots[agent["halt"]]
        at_stop = held_m >= halt["s_m"] and halt["halt"] != REFUGE
        if (held_m > agent["wall_m"] or at_stop) and not anywhere:
            return None
        end = min(
            max(int(np.searchsorted(path["s_m"], held_m - SHORTEST_PIECE_M)), 1), len(path) - 1
        )
        kept = path[: end + 1].copy()
        share = min((held_m - kept[-2]["s_m"]) / (kept[-1]["s_m"] - kept[-2]["s_m"]), 1.0)
        for name in ("x_m", "y_m", "z_m", "s_m", "heading_rad"):
            kept[name][-1] = kept[name][-2] + max(share, 0.01) * (kept[name][-1] - kept[name][-2])
        kept["halt"], kept["reverse"][-1] = ONWARD, kept["reverse"][-2]
        return kept

    def route_ahead(self, i: int, from_m: float) -> Records:
        """The vehicle's path from `from_m` on, less what is left of earlier manoeuvres."""
        path = self._sim.path(i)
        from_m = max(from_m, self._sim.world.agents["route_from_m"][i])
        first = min(max(int(np.searchsorted(path["s_m"], from_m)), 1), len(path) - 1)
        return path[first:]

    def detour(
        self, i: int, budget: int, rival: int = NOBODY, *, beyond_m: float = -math.inf, **how: Any
    ) -> PlannedManoeuvre | None:
        """Round whatever stands on the way, and back onto the path at `beyond_m` or later."""
        if (kept := self.kept(i)) is None:
            return None
        route = self.route_ahead(i, max(kept["s_m"][-1], beyond_m))
        past_m = self._sim.table.reservations["horizon_m"][i]
        request = self._request(i, kept, budget, rival, **how)
        found = self.join(i, kept, route, request, past_m, self._place_in_queue_m(i))
        return found and self._unless_scraping(found, budget)

    def onto(self, i: int, kept: Records, route: Records) -> PlannedManoeuvre | None:
        """Onto the start of a route; through other vehicles' places if there is no way round."""
        for range_m in (None, 0.0):
            request = self._request(i, kept, THOROUGH, NOBODY)
            request["range_m"] = request["range_m"] if range_m is None else range_m
            if found := self.join(i, kept, route, request, -math.inf):
                return found
        return None

    def refuge(
        self, i: int, rival: int, budget: int, pushing: bool = False
    ) -> PlannedManoeuvre | None:
        """Out of the rival's way, and from there back onto the path."""
        if (kept := self.kept(i)) is None:
            return None
        request = self._request(i, kept, budget, rival, refuge=True, pushing=pushing)
        request["rival_way_m"] = request["range_m"]
        out = self._search(request, self._surroundings(request), Target.zeros(0))
        if out is None:
            return None
        poses, _, cost_m = out
        request = self._request(i, poses[-1:], THOROUGH, NOBODY, range_m=0.0)
        route = self.route_ahead(i, kept["s_m"][-1])
        back = self.join(i, kept, route, request, -math.inf, self._place_in_queue_m(i))
        if back is None:
            return None
        back.poses["halt"][0] = REFUGE
        cost_m += STOPPING_COST_S * abs(self._sim.fleet.states["speed_mps"][i])
        found = PlannedManoeuvre(i, kept, joined([poses[:-1], back.poses]), back.tail, cost_m)
        return self._unless_scraping(found, budget)

    def join(
        self,
        i: int,
        kept: Records,
        route: Records,
        request: Any,
        past_m: float,
        until_m: float = math.inf,
    ) -> PlannedManoeuvre | None:
        """Onto the route, beyond all that blocks it up to `past_m`, and no later than `until_m`."""
        radius_m, around = self._agent_type(i)["turning_radius_m"], self._surroundings(request)
        near = route[: np.searchsorted(route["s_m"], route["s_m"][0] + RANGE_RADII * radius_m) + 1]
        near = near[: max(np.searchsorted(near["s_m"], until_m, "right"), 1)]
        targets = Target.zeros(MOST_TARGETS)
        targets = targets[: pick_targets(near, self._shape(i), radius_m, around, past_m, targets)]
        if not len(targets):
            return None
        targets["heading_rad"][targets["knot"] == len(route) - 1] = math.nan
        found = self._search_at_speed_first(request, around, targets)
        if found is None:
            return None
        poses, target, cost_m = found
        tail = route[targets["knot"][target] :].copy()
        if len(tail) == 1:  # any heading will do at the goal, so it arrives along an arc
            chord_rad = math.atan2(*(tail[name][0] - poses[name][-1] for name in ("y_m", "x_m")))
            tail["heading_rad"] = chord_rad + wrapped(chord_rad - float(poses["heading_rad"][-1]))
        return PlannedManoeuvre(i, kept, joined([poses, tail[:1]]), tail, cost_m)

    def carry_out(self, manoeuvre: PlannedManoeuvre) -> None:
        i, kept = manoeuvre.vehicle, manoeuvre.kept
        curve = self._curve(manoeuvre)
        knots = joined([kept[:-1], curve[:-1], manoeuvre.tail], kept["s_m"][0])
        own = len(kept) + len(curve) - 2
        self._sim.fit_speeds(i, knots, own)
        self._sim.set_path(i, knots, knots["s_m"][own], knots["s_m"][len(kept) - 1])

    def _curve(self, manoeuvre: PlannedManoeuvre) -> Records:
        wheelbase_m = self._agent_type(manoeuvre.vehicle)["wheelbase_m"]
        return refined(manoeuvre.poses, PIECE_WHEELBASES * wheelbase_m)

    def _unless_scraping(self, found: PlannedManoeuvre, budget: int) -> PlannedManoeuvre | None:
        """Ground that takes all the clearance is crossed only as a last resort, and at a crawl."""
        if budget == THOROUGH:
            return found
        router = self._sim.costmaps.type_routers[self._sim.fleet.states["vehicle"][found.vehicle]]
        speeds_mps = clearing_speeds(router.planes, router.vehicle, poses_of(self._curve(found)))
        is_clear = speeds_mps > 0
        return found if is_clear[np.argmax(is_clear) :].all() else None  # it may leave such ground

    def _place_in_queue_m(self, i: int) -> float:
        """No manoeuvre may jump a queue."""
        agent = self._sim.world.agents[i]
        return float(agent["end_m"] - agent["hold_m"]) if agent["hold_m"] else math.inf

    def _agent_type(self, i: int) -> Any:
        return self._sim.world.agent_types[self._sim.fleet.states["vehicle"][i]]

    def _shape(self, i: int) -> Shape:
        model = self._sim.fleet.models[self._sim.fleet.states["vehicle"][i]]
        return Shape(model["centre_ahead_m"], model["length_m"] / 2, model["width_m"] / 2)

    def _request(self, i: int, kept: Records, budget: int, rival: int, **how: Any) -> Any:
        start = kept[-1]
        return ManoeuvreRequest.one(
            vehicle=i,
            rival=rival,
            budget=budget,
            speed_mps=abs(self._sim.fleet.states["speed_mps"][i]) * (len(kept) > 1),
            **{name: start[name] for name in ("x_m", "y_m", "heading_rad", "reverse")},
            **{"range_m": RANGE_RADII * self._agent_type(i)["turning_radius_m"], **how},
        )

    def _surroundings(self, request: Any) -> PatchMap:
        sim, count = self._sim, 0
        if request["range_m"] and sim.tuning["avoid"]:
            around = PatchMap(self._patches, self._grid)
            count = gather(
                sim.world, sim.table, request, self._shape(request["vehicle"]), around, sim.found
            )
        self._grid = filled(self._grid, count)
        return PatchMap(self._patches, self._grid)

    def _search_at_speed_first(
        self, request: Any, around: PatchMap, targets: Records
    ) -> Found | None:
        """A quick look for a way that keeps the vehicle's speed, and then for any."""
        budget = int(request["budget"])
        if request["speed_mps"] > STANDING_MPS:
            request["budget"] = QUICK
            if found := self._search(request, around, targets):
                return found
            request["budget"], request["speed_mps"] = budget, STANDING_MPS
        return self._search(request, around, targets)

    def _search(self, request: Any, around: PatchMap, targets: Records) -> Found | None:
        sim, i, work = self._sim, request["vehicle"], self._workspace(int(request["budget"]))
        problem = SearchProblem(
            sim.maps,
            self._scene_of(i),
            sim.world.tuning,
            self._agent_type(i),
            self._shape(i),
            request,
            around,
            targets,
        )
        node, target, cost_m = search(problem, work)
        chain = []
        while node >= 0:
            chain.append(node)
            node = work.nodes["parent"][node]
        if not chain:
            return None
        nodes, poses = work.nodes[chain[::-1]], Knot.zeros(len(chain))
        for name in ("x_m", "y_m", "heading_rad"):
            poses[name] = nodes[name]
        poses["reverse"][:-1] = nodes["reverse"][1:]
        return poses, target, cost_m
