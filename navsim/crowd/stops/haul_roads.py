"""Finds the legs that a fleet drives again and again, and has lanes laid for them."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise

from navsim.crowd.navigation.planning import PlannedTrip
from navsim.crowd.stops.lanes import Lanes
from planners.offroad.router import TerrainRouter
from planners.route import Route

RouterOf = Callable[[Route], TerrainRouter]
"""The router that planned one of a vehicle's legs."""


def lay_lanes(journeys: Sequence[tuple[PlannedTrip, RouterOf]], margin_m: float) -> Lanes | None:
    """Move the legs of these journeys into lanes, if at least two of them go to and fro."""
    cycles = [legs for journey, _ in journeys if (legs := _cycle_legs(journey))]
    if len(cycles) < 2:
        return None
    routers = {leg: of(leg) for journey, of in journeys for leg in journey.distinct_legs}
    in_cycles = {leg for legs in cycles for leg in legs}
    keys = {leg: _key(router, leg) for leg, router in routers.items()}
    roads = {keys[leg]: (router, leg) for leg, router in routers.items() if leg in in_cycles}
    lanes, routes = Lanes.laid(list(roads.values()), margin_m)
    moved = dict(zip(roads, routes, strict=True))
    for leg, router in routers.items():
        if keys[leg] not in moved:
            moved[keys[leg]] = lanes.beside(router, leg)
    for journey, _ in journeys:
        journey.legs = [moved[keys[leg]] for leg in journey.legs]
    return lanes


def _cycle_legs(journey: PlannedTrip) -> list[Route]:
    """If it drives any leg twice: those between the stops that it comes back to. Each is as in the
    last round, since the first comes from elsewhere, and so may turn round the other way."""
    points = [visit.point for visit in journey.visits]
    legs, visits = dict(zip(pairwise(points), journey.legs[1:], strict=True)), Counter(points)
    if len(legs) == len(points) - 1:
        return []
    return [leg for ends, leg in legs.items() if min(visits[end] for end in ends) > 1]


def _key(router: TerrainRouter, leg: Route) -> Hashable:
    """Like vehicles have planned like legs, each for itself."""
    return id(router), leg.path["x_m"].tobytes(), leg.path["y_m"].tobytes()
