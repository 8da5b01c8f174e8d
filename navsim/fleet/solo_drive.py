"""Drives each route as if it were alone, to see whether the vehicle keeps the plan's promise."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from navcore.arrays import Records
from navcore.jobs import current_job
from navcore.kernels.threads import map_items
from navsim.crowd.kernels.records import BREAKDOWNS
from navsim.crowd.maps.costmaps import heading_limits
from navsim.crowd.setup.knobs import ARRIVE_M
from navsim.fleet.solo_kernel import LOST_M, Hazards, SoloDrive, SoloResult, drive_alone
from navsim.fleet.speeds import check_cruise_speed
from planners.offroad.passability.limits import SlopeLimits
from planners.offroad.router import TerrainRouter
from planners.requests.trips import written
from planners.route import Route
from planners.router import Router
from plant.constants import ROAD_GRIP
from plant.energy.setup import ledger_kj
from plant.plants import Plants, plant_kind
from plant.records import BICYCLE, EMPTY, FULL, OK, PLANAR, ROLLED_OVER
from plant.tracking.path_follower import SPEED_GAIN_PER_S, SpeedControl
from plant.tracking.route_knots import route_knots

STEP_S = 0.05
TIME_ALLOWED, SPARE_TIME_S = 4.0, 120.0
"""A vehicle gets this many times its planned time, and this much more."""


@dataclass(frozen=True)
class Driven:
    """How one drive went. Where it did not arrive, `reason` says why and where."""

    arrived: bool
    reason: str
    energy_kj: float
    energy_kwh: float
    co2_kg: float
    time_s: float
    distance_m: float
    rollovers: int
    infeasible_ticks: int
    worst_offset_m: float
    """The farthest that the rear axle was from the route."""
    left_m: float
    """Of the route, where the drive ended."""
    ledger: dict[str, float] = field(repr=False)
    fuel_l: float | None = None
    """For an engine."""

    @property
    def ran_empty(self) -> bool:
        return self.reason.startswith(BREAKDOWNS[EMPTY])

    def summary(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {name: value for name, value in asdict(self).items() if value not in ("", None)}


def drive_routes(
    router: Router, routes: Sequence[Route], plant: str = "kinematic"
) -> list[Driven | None]:
    """Drive the router's vehicle along each of its routes; None for one without a path.

    Off road it drives on the router's terrain. A road route is driven on its own heights, so
    that tunnels and bridges count as they were planned.
    """
    check_cruise_speed(router.vehicle)
    kind, job = plant_kind(plant), current_job()
    hazards = _hazards(router)
    driving = router.vehicle.driving
    control = SpeedControl(
        driving.max_accel_mps2, driving.max_decel_mps2, SPEED_GAIN_PER_S, SPEED_GAIN_PER_S
    )
    plants = _plants(router, on_raster=hazards.room.size > 0)
    plants.add(router.vehicle, plant, np.zeros(len(routes)))
    planar = plants.dynamics if kind in (BICYCLE, PLANAR) and routes else None
    full = plants.dynamics if kind == FULL and routes else None

    def drive(slot: int) -> Driven | None:
        route = routes[slot]
        if not route.has_path:
            return None
        path = route.path if hazards.room.size else _unrolled(route.path)
        solo = SoloDrive(
            route_knots(path, driving), path, control, STEP_S,
            TIME_ALLOWED * route.time_s + SPARE_TIME_S, router.options.grip or math.nan,
        )  # fmt: skip
        result = SoloResult.one()
        drive_alone(
            solo, hazards, plants.fleet, planar, full, plants.ground, slot, result, job.flag
        )
        return _report(plants, slot, route, solo, result)

    with job.active():
        return map_items(drive, range(len(routes)), "Driving routes")


def _hazards(router: Router) -> Hazards:
    if not isinstance(router, TerrainRouter):
        return Hazards(np.zeros((0, 0), np.uint8), SlopeLimits.zeros(0))
    return Hazards((~router.blocked).view(np.uint8), heading_limits(router))


def _plants(router: Any, on_raster: bool) -> Plants:
    if on_raster:
        return Plants(router.terrain.ground(router.surface), grip=router.grip)
    return Plants(planes=True, grip=router.options.grip or ROAD_GRIP)


def _unrolled(path: Records) -> Records:
    """The path with each stretch as long as it is stated to be, which on roads may differ from
    its drawing. Only its shape matters there, and not where it lies."""
    path = path.copy()
    steps = np.diff(path["x_m"] + 1j * path["y_m"])
    directions = np.where(abs(steps) > 1e-3, np.angle(steps), path["heading_rad"][1:])
    places = np.cumsum(np.r_[0, np.diff(path["distance_m"]) * np.exp(1j * directions)])
    path["x_m"], path["y_m"] = places.real, places.imag
    return path


def _report(plants: Plants, slot: int, route: Route, solo: SoloDrive, result: Any) -> Driven:
    state, ledger, goal = plants.states[slot], ledger_kj(plants.ledgers[slot]), solo.path[-1]
    short_m = math.hypot(state["x_m"] - goal["x_m"], state["y_m"] - goal["y_m"])
    arrived = state["status"] == OK and max(short_m, result["left_m"]) <= ARRIVE_M
    return Driven(
        arrived=bool(arrived),
        reason="" if arrived else _why_short(route, solo, state, result),
        energy_kj=ledger["source_kj"],
        **plants.vehicles[state["vehicle"]].amounts(ledger["source_kj"]),
        time_s=round(int(result["ticks"]) * STEP_S, 9),
        distance_m=float(state["distance_m"]),
        rollovers=int(state["status"] == ROLLED_OVER),
        infeasible_ticks=int(result["infeasible_ticks"]),
        worst_offset_m=float(result["worst_offset_m"]),
        left_m=0.0 if arrived else max(float(result["left_m"]), 0.0),
        ledger=ledger,
    )


def _why_short(route: Route, solo: SoloDrive, state: Any, result: Any) -> str:
    """The place is the route's, as on roads the vehicle drives on an unrolled copy of it."""
    cause = "it got stuck"
    if result["worst_offset_m"] > LOST_M:
        cause = "it left its route"
    elif result["ticks"] * STEP_S > solo.longest_s:
        cause = "it ran out of time"
    elif result["left_m"] <= ARRIVE_M:
        cause = "it missed its goal"
    path, along_m = route.path, route.length_m - result["left_m"]
    x_m, y_m = (np.interp(along_m, path["distance_m"], path[axis]) for axis in ("x_m", "y_m"))
    text = (
        f"{BREAKDOWNS[state['status']] or cause} after {state['distance_m']:.0f} m, "
        f"at {written(route.frame, x_m, y_m)}"
    )
    if state["status"] not in (OK, ROLLED_OVER):
        return text
    return (
        f"{text}, on a grade of {round(100 * state['slope_along'])}% with a side slope of "
        f"{abs(state['slope_left']):.0%} and a grip of {state['grip']:.2f}"
    )
