"""The `route` service."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import warn
from navsim.maps.map import Map
from planners.requests.trips import Trip
from planners.route import Route
from planners.stretches import TOTALS
from service.http.osrm.drawing import WEIGHT_NAMES, Drawing, figures
from service.http.osrm.errors import UNSNAPPED, OsrmError
from service.http.osrm.geometry import Line
from service.http.osrm.queries import Queries, read_options
from service.http.osrm.request import Asked, number, whole
from service.http.osrm.steps import (
    Mark,
    joined,
    marked_legs,
    off_road_legs,
    osrm_steps,
    summary,
    tell_sides,
)
from service.http.osrm.waypoints import SnappedPoint, Waypoints

_MOST_ALTERNATIVES = 10
_FIGURES = (
    *("climb_m", "descent_m", "max_grade", "max_side_slope", "energy_kj_per_km"),
    *("recovered_kj", "lowest_charge", "final_charge"),
)
"""Those of `navsim route` for which OSRM has no word."""
_IF_ANY = ("approximate", "shortest", "verified")


def route(asked: Asked, queries: Queries, profile: str) -> dict[str, Any]:
    stops, waypoints = asked.stops(), Waypoints(asked, queries, profile)
    drawing, with_steps = Drawing(asked, ("energy_kj",)), asked.flag("steps")
    options = read_options(asked, queries.named) | _own_options(asked, queries.map)
    if any(asked.bearings[1:-1]) and not queries.map.roads:
        raise asked.refuse("a bearing", "at a via point on a raster")
    asked.check_all_used()
    best = _planned(_trip(waypoints, options, queries.map), waypoints, options, queries.map)
    for note in best.notes:
        warn(note)
    routes = [_Drawn(each, queries.map) for each in (best, *best.alternatives)]
    described = waypoints.checked(routes[0].waypoints(len(asked.points)))
    answer = {"routes": [each.written(stops, drawing, with_steps) for each in routes]}
    for each in answer["routes"] if with_steps else ():
        tell_sides(each["legs"], [asked.points[stop] for stop in stops])
    return (
        answer if waypoints.are_skipped else answer | {"waypoints": [described[i] for i in stops]}
    )


def _own_options(asked: Asked, map_: Map) -> dict[str, Any]:
    words = {"false": 0, "true": 1}
    count = asked.value(
        "alternatives", lambda text: words[text] if text in words else whole(text), 0
    )
    if count > _MOST_ALTERNATIVES:
        raise OsrmError("TooBig", f"ask for up to {_MOST_ALTERNATIVES} alternatives")
    straight = asked.choice("continue_straight", "default", "true", "false")
    # On a raster no route turns on the spot, so both values are kept to.
    turn_round = None if straight == "default" or not map_.roads else straight == "false"
    return {
        "alternatives": count or None,
        "turn_round": turn_round,
        "reserve": asked.value("reserve", number, None),
        **{name: asked.flag(name) or None for name in ("compare", "verify")},
    }


def _trip(waypoints: Waypoints, options: dict[str, Any], map_: Map) -> Trip:
    start, *vias, goal = waypoints.points(options)
    sectors = (None if map_.roads else waypoints.sector(index) for index in (0, -1))
    start_rad, goal_rad = (sector.heading_rad if sector else None for sector in sectors)
    return Trip(start, goal, tuple(vias), start_rad, goal_rad, "", "lonlat")


def _planned(trip: Trip, waypoints: Waypoints, options: dict[str, Any], map_: Map) -> Route:
    for query in waypoints.widening(options):
        (found,) = map_.routes(query, [trip])
        if found.reason_code not in UNSNAPPED:
            return found.check()
    waypoints.snapped(options, [point for _, point in trip.stops()])  # which says which it is
    raise OsrmError("NoSegment", found.reason)


class _Drawn:
    """A route in longitude and latitude. Its steps and its path are made only if needed."""

    def __init__(self, route: Route, map_: Map) -> None:
        self._route, self._roads = route, map_.roads
        self._weight_name = WEIGHT_NAMES[route.request.objective]
        lonlat = np.column_stack(route.frame.map_to_crs(*route.geometry.T[:2]))
        along_m = None if map_.roads else route.path["distance_m"]
        self._line = Line(lonlat, route.length_m, along_m)
        self._totals = np.array([getattr(route, name) for name in TOTALS])

    @cached_property
    def _legs(self) -> list[list[Mark]]:
        route, line = self._route, self._line
        steps = route.steps
        return marked_legs(steps, route.frame, line) if steps else list(off_road_legs(route, line))

    def waypoints(self, count: int) -> list[SnappedPoint]:
        edges = getattr(self._route.detail, "edges", None) if count == 2 else None
        if self._roads and edges is not None:
            named = [(end, self._roads.edge_names[int(edges[end])]) for end in (0, -1)]
        else:
            marks = [*(leg[0] for leg in self._legs), self._legs[-1][-1]]
            named = [(mark.vertex, mark.name) for mark in marks]
        return [SnappedPoint(tuple(self._line.lonlat[at].tolist()), name) for at, name in named]

    def written(self, stops: list[int], drawing: Drawing, with_steps: bool) -> dict[str, Any]:
        route, line, weight_name = self._route, self._line, self._weight_name
        whole_route = figures(self._totals, weight_name)
        totals = self._totals_along() if drawing.annotations else None
        if stops == [0, 1] and not with_steps:
            drawn = drawing.leg(line, 0, len(line.lonlat) - 1, totals, weight_name)
            legs = [{**whole_route, "summary": "", "steps": [], **drawn}]
        else:
            parts = (joined(self._legs[first:last]) for first, last in pairwise(stops))
            legs = [self._leg(marks, drawing, totals, with_steps) for marks in parts]
        return {
            **whole_route,
            "weight_name": weight_name,
            **drawing.overview(line),
            "legs": legs,
            **route.amounts(),
            **{name: getattr(route, name) for name in _FIGURES},
            **{name: value for name in _IF_ANY if (value := getattr(route, name))},
        }

    def _leg(
        self, marks: list[Mark], drawing: Drawing, totals: Floats | None, with_steps: bool
    ) -> dict[str, Any]:
        line, weight_name, first, last = self._line, self._weight_name, marks[0], marks[-1]
        left_hand = bool(self._roads and self._roads.left_hand)
        steps = osrm_steps(marks, line, drawing.style, weight_name, left_hand)
        return {
            **figures(last.totals - first.totals, weight_name),
            "summary": summary(marks) if with_steps else "",
            "steps": list(steps) if with_steps else [],
            **drawing.leg(line, first.vertex, last.vertex, totals, weight_name),
        }

    def _totals_along(self) -> Floats:
        """[3, vertices]: the path's, made to meet those of the legs."""
        columns, along_m = self._route.course().columns, self._line.along_m
        totals = np.array([np.interp(along_m, columns["length_m"], columns[n]) for n in TOTALS])
        known = {mark.vertex: mark.totals for leg in self._legs for mark in (leg[0], leg[-1])}
        misses = np.array(list(known.values())).T - totals[:, list(known)]
        return totals + [np.interp(along_m, along_m[list(known)], miss) for miss in misses]
