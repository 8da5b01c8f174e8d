"""Draws trips between places on the roads that a vehicle may use, evenly by length."""

from dataclasses import replace

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.errors import InputError
from navsim.fleet.reading import ScheduledTrip
from navsim.fleet.schema import LEAST_SHARE_OF_EXTENT
from navsim.fleet.stops.visits import day_of
from navsim.traffic.fleet.plans.legs import LegRouter
from planners.requests.trips import Point, Trip
from roadnet.classes import class_mask
from roadnet.tables import Structure

MOST_DRAWS = 50


def drawn_trips(router: LegRouter, random: np.random.Generator) -> list[ScheduledTrip]:
    """The group's trips, with ends that have a route between them."""
    graph, settings, blanks = router.graph, router.group.settings, router.group.trips
    asked, frame, coordinates = settings.random, graph.frame, settings.coordinates
    assert asked is not None
    lanes, middles_m = _lanes_in_area(router)
    lengths_m = graph.lanes["length_m"][lanes]

    def draw(fixed: Point | None, count: int) -> Floats:
        if fixed:
            return np.tile(
                np.ravel(frame.to_world(*frame.from_written([fixed], coordinates))), (count, 1)
            )
        rows = random.choice(len(lanes), count, p=lengths_m / lengths_m.sum())
        return graph.poses(lanes[rows], random.random(count) * lengths_m[rows])[:, :2]

    def written(xy_m: Floats) -> Point:
        return frame.as_written(xy_m[0], xy_m[1], coordinates)

    least_m = asked.least_distance_m
    if least_m is None:
        extent_m = np.ptp(middles_m, axis=0).max()
        least_m = 0.0 if asked.start and asked.to else LEAST_SHARE_OF_EXTENT * extent_m
    found: list[Trip] = []
    for _ in range(MOST_DRAWS):
        count = max(2 * (asked.count - len(found)), 16)
        starts, goals = draw(asked.start, count), draw(asked.to, count)
        is_far = np.hypot(*(starts - goals).T) >= least_m
        pairs = zip(starts[is_far], goals[is_far], strict=True)
        trips = [Trip(written(a), written(b), coordinates=coordinates) for a, b in pairs]
        routes = router.router.routes(trips, advise=False)
        found += [trip for trip, route in zip(trips, routes, strict=True) if route.ok]
        if len(found) >= asked.count:
            return [
                replace(b, trip=replace(trip, name=b.trip.name), visits=day_of((), trip.goal))
                for b, trip in zip(blanks, found, strict=False)
            ]
        if routes and not found and all(route.status == "invalid" for route in routes):
            routes[0].check()
    raise InputError(
        f"random trips: too few places that are {least_m:g} m apart have a route between them; "
        "lower least_distance_m or widen the area"
    )


def _lanes_in_area(router: LegRouter) -> tuple[Ints, Floats]:
    """Those in the open whose middles lie in it, and those middles."""
    graph, settings = router.graph, router.group.settings
    is_open = graph.edges["structure"][graph.lanes["edge"]] == Structure.GROUND
    lanes = np.flatnonzero(graph.usable_lanes(class_mask(router.vehicle.road_class)) & is_open)
    middles_m = graph.poses(lanes, graph.lanes["length_m"][lanes] / 2)[:, :2]
    if settings.random and (area := settings.random.area):
        xs, ys = graph.frame.from_written([area[:2], area[2:]], settings.coordinates)
        x, y = graph.frame.to_map(*middles_m.T)
        is_inside = (xs[0] <= x) & (x <= xs[1]) & (ys[0] <= y) & (y <= ys[1])
        lanes, middles_m = lanes[is_inside], middles_m[is_inside]
    if not len(lanes):
        raise InputError(
            f"random trips: the area has no road that '{router.vehicle.name}' may use; the roads "
            "span west, south, east, north {:.10g}, {:.10g}, {:.10g}, {:.10g}".format(
                *graph.map_bounds(0.0)
            )
        )
    return lanes, middles_m
