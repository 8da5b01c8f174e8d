"""Drives planned routes on the `full` plant, and plans again those that do not arrive.

A planner judges poses one by one, and the plant has momentum, springs and a driver besides. Each
mend changes the request and never the path, so a mended route keeps the reserve and every limit.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple, cast

import numpy as np
import shapely

from navcore.arrays import Bools, Floats
from navcore.errors import InputError, NoRouteError
from navsim.fleet.solo_drive import Driven, drive_routes
from planners.offroad.checking.problems import blocked, problem
from planners.offroad.router import TerrainRouter
from planners.requests.trips import Trip
from planners.route import Route
from planners.router import Router
from terrain.grid import Grid
from terrain.surfaces.polygons import touched_cells

PLANT = "full"
MOST_DRIVES = 16
"""For one trip: this bounds the time spent on a hopeless one."""
NEAR_END_LENGTHS = 3.0
"""Within this many vehicle lengths of an end, another heading there is the smallest change."""
END_TURNS_RAD = tuple(math.radians(turn) for turn in (45, -45, 90, -90, 135, -135, 180))
SLOWING, SLOWEST_MPS = 0.6, 1.0
MORE_RESERVE = 0.02


class Attempt(NamedTuple):
    """A request, and the changes that led to it."""

    router: Router
    trip: Trip
    changes: tuple[str, ...] = ()


def verified_routes(
    router: Router, trips: Sequence[Trip]
) -> tuple[list[Route], list[Driven | None]]:
    """A route that arrives on `full` for each trip, or its refusal; and the drives of those."""
    if router.options.grid_path:
        raise InputError("a grid path is not for driving; leave out verify or grid_path")
    routes = router.routes(trips)
    drives = drive_routes(router, routes, PLANT)
    for index, (trip, route, driven) in enumerate(zip(trips, routes, drives, strict=True)):
        if driven and driven.arrived:
            routes[index] = replace(route, verified=True)
        elif driven:
            routes[index], drives[index] = _mended(router, trip, route, driven)
    return routes, drives


def verified_lines(router: Router, lines: Sequence[Route]) -> list[Route]:
    """Checked lines with `verified`. They are the user's, so one that fails is not mended."""

    def verified(line: Route) -> Route:
        driven = next(drives)
        assert driven
        if driven.arrived:
            return replace(line, verified=True)
        along_m = max(line.length_m - driven.left_m, 0.0)
        text = f"on the {PLANT} plant {driven.reason}"
        found = problem(
            "drive", (along_m, along_m), line.frame, _points_at(line, [along_m])[0], text
        )
        return replace(blocked(line, [found], "NOT_VERIFIED"), verified=False)

    drives = iter(drive_routes(router, [line for line in lines if line.ok], PLANT))
    return [verified(line) if line.ok else line for line in lines]


def _mended(router: Router, trip: Trip, route: Route, first: Driven) -> tuple[Route, Driven | None]:
    """Tries the mends in turn. A drive that gets nearer the goal has its own mends tried first."""
    mends: Iterator[Attempt] = _mends(Attempt(router, trip), route, first)
    best = first
    for _ in range(MOST_DRIVES):
        planned = ((mend, mend.router.routes([mend.trip], advise=False)[0]) for mend in mends)
        if not (found := next((pair for pair in planned if pair[1].ok), None)):
            break
        attempt, route = found
        driven = cast(Driven, drive_routes(router, [route], PLANT)[0])
        if driven.arrived:
            changes = ", ".join(dict.fromkeys(attempt.changes))
            note = f"on the first route {first.reason}, so this one {changes}"
            notes = (*route.notes, note)
            return replace(route, verified=True, approximate=True, notes=notes), driven
        further = _mends(attempt, route, driven)
        if driven.left_m < best.left_m - NEAR_END_LENGTHS * router.vehicle.length_m:
            mends, best = chain(further, mends), driven
        else:
            mends = chain(mends, further)
    remedy = "raise the charge" if first.ran_empty else "lighten the vehicle or move an end"
    error = NoRouteError(
        f"no route was found that arrives on the {PLANT} plant: on the best one {first.reason}; "
        f"{remedy}",
        "NOT_VERIFIED",
    )
    return replace(
        Route.refused(error, trip.name, router.frame, route.request), verified=False
    ), None


def _mends(attempt: Attempt, route: Route, driven: Driven) -> Iterator[Attempt]:
    """What may get past the place where a drive ended, the smallest change first."""
    router, trip, changes = attempt
    if driven.ran_empty:
        reserve = min(max(router.options.reserve, route.lowest_charge) + MORE_RESERVE, 1.0)
        yield Attempt(router.with_options(reserve=reserve), trip, (*changes, "keeps more charge"))
    else:
        turns = _other_headings(attempt, route, driven)
        yield from islice(turns, 2)
        if isinstance(router, TerrainRouter):
            for cells in _places_to_avoid(router, route, driven):
                yield Attempt(router.avoiding(cells), trip, (*changes, "goes round"))
        yield from turns
    speed_mps = SLOWING * float(route.path["speed_mps"].max())
    if speed_mps >= SLOWEST_MPS:
        yield Attempt(router.with_options(speed_mps=speed_mps), trip, (*changes, "is slower"))


def _other_headings(attempt: Attempt, route: Route, driven: Driven) -> Iterator[Attempt]:
    """At an end that is near the failure, and whose heading is free."""
    router, trip, changes = attempt
    if not isinstance(router, TerrainRouter):
        return
    near_m, headings = NEAR_END_LENGTHS * router.vehicle.length_m, route.path["heading_rad"]
    for turn_rad in END_TURNS_RAD:
        if trip.start_heading_rad is None and route.length_m - driven.left_m < near_m:
            turned = replace(trip, start_heading_rad=float(headings[0]) + turn_rad)
            yield Attempt(router, turned, (*changes, "sets off another way"))
        if trip.goal_heading_rad is None and driven.left_m < near_m:
            turned = replace(trip, goal_heading_rad=float(headings[-1]) + turn_rad)
            yield Attempt(router, turned, (*changes, "arrives another way"))


def _places_to_avoid(router: TerrainRouter, route: Route, driven: Driven) -> Iterator[Bools]:
    """The ground under the vehicle where it failed, and then a wider patch. The stops' own ground
    stays open, so that no end moves."""
    vehicle, grid = router.vehicle, router.terrain.grid
    stops_m = _points_at(route, [0.0, *route.via_distances_m, route.length_m])
    [failed_m] = _points_at(route, [route.length_m - driven.left_m + vehicle.wheelbase_m / 2])
    for radius_m in (vehicle.width_m / 2, 2 * vehicle.length_m):
        cells = _discs(grid, [failed_m], radius_m)
        cells &= ~_discs(grid, stops_m, vehicle.length_m + router.options.clearance_m)
        if (cells & ~router.blocked).any():
            yield cells


def _points_at(route: Route, distances_m: list[float]) -> Floats:
    path = route.path
    return np.column_stack(
        [np.interp(distances_m, path["distance_m"], path[axis]) for axis in ("x_m", "y_m")]
    )


def _discs(grid: Grid, centres_m: Any, radius_m: float) -> Bools:
    discs = shapely.buffer(shapely.points(centres_m), radius_m)
    return touched_cells(grid, shapely.transform(discs, grid.frame.to_map, interleaved=False))
