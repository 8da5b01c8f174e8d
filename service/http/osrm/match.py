"""The `match` service."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from navcore.arrays import Floats, Int32s, Ints, Records
from navcore.errors import InputError, warn
from navsim.maps.map import Map
from planners.matching.fixes import Fixes
from planners.matching.match import Match
from planners.matching.options import MatchOptions
from planners.road.guidance.passages import Passage, place_ends
from planners.road.guidance.steps import make_steps
from roadnet.graph import LaneGraph
from service.http.osrm.drawing import Drawing, figures
from service.http.osrm.errors import OsrmError
from service.http.osrm.geometry import Line
from service.http.osrm.queries import Queries
from service.http.osrm.request import Asked, whole
from service.http.osrm.steps import Mark, marked_legs, osrm_steps, summary
from service.http.osrm.waypoints import SnappedPoint, Waypoints

if TYPE_CHECKING:
    from planners.road.router import RoadRouter

GAP_S = 60
"""OSRM's: a longer wait for a fix splits a trace."""
_LEAST_NOISE_M, _MOST_NOISE_M = 1.0, 200.0
_CLOSE_NOISES = 2.0


@dataclass(frozen=True)
class _Matching:
    """A stretch that follows the roads without a break."""

    fixes: Ints
    """The indices of its coordinates."""
    vertices: Ints
    """Of each of those on the line."""
    line: Line
    totals: Floats
    """[2, vertices]: the length, and the time at the speed limits."""
    names: list[str]
    noise_m: float
    edges: Records
    """`MatchedEdge`s, whose `start_m` counts along the line."""


def match(asked: Asked, queries: Queries, profile: str) -> dict[str, Any]:
    stops, waypoints = set(asked.stops()), Waypoints(asked, queries, profile)
    drawing, times_s = Drawing(asked), _times_s(asked)
    splits = asked.choice("gaps", "split", "ignore") == "split"
    asked.flag("tidy")  # it allows a trace to be thinned, as the matcher does in any case
    with_steps = asked.flag("steps")
    if any(asked.bearings) or any(side is not None for side in asked.kerb_sides):
        raise asked.refuse("a bearing or an approach", "in a match, whose fixes tell the way")
    asked.check_all_used()  # and a match takes any road, whatever `snapping` says
    query = queries.get(profile, {"objective": "time"})

    matchings: list[dict[str, Any]] = []
    tracepoints: list[dict[str, Any] | None] = [None] * len(asked.points)
    for each in _matchings(queries.map, asked, times_s, splits):
        fixes = each.fixes.tolist()
        ends: list[int] = []
        for row, (fix, vertex) in enumerate(zip(fixes, each.vertices.tolist(), strict=True)):
            is_stop = fix in stops or row in (0, len(fixes) - 1)
            place = SnappedPoint(tuple(each.line.lonlat[vertex].tolist()), each.names[row])
            tracepoints[fix] = waypoints.describe(fix, place) | {
                "matchings_index": len(matchings),
                "waypoint_index": len(ends) if is_stop else None,
                "alternatives_count": 0,
            }
            ends += [vertex] * is_stop
        close_m = _CLOSE_NOISES * each.noise_m
        near = [bool(p and p["distance"] <= close_m) for p in tracepoints[fixes[0] : fixes[-1] + 1]]
        written = _written(each, ends, drawing)
        if with_steps:
            router = cast("RoadRouter", queries.map.router(query))
            for leg, marks in zip(written["legs"], _marks(each, ends, router), strict=True):
                steps = osrm_steps(
                    marks, each.line, drawing.style, "duration", router.graph.left_hand
                )
                leg |= {"summary": summary(marks), "steps": list(steps)}
        matchings.append({"confidence": sum(near) / len(near), **written})
    if not matchings:
        raise OsrmError("NoMatch", "no two coordinates follow a road of this map")
    return {"matchings": matchings} | (
        {} if waypoints.are_skipped else {"tracepoints": tracepoints}
    )


def _times_s(asked: Asked) -> Floats | None:
    times_s = np.array(asked.each("timestamps", whole, math.nan), float)
    if np.isnan(times_s).all():
        return None
    if not (np.diff(times_s) >= 0).all():
        raise OsrmError("InvalidValue", "give a timestamp for each coordinate, in rising order")
    return times_s


def _noise(asked: Asked) -> MatchOptions:
    """Here a radius is a fix's error. The matcher takes one for the whole trace."""
    given_m = [radius_m for radius_m in asked.radii_m if radius_m < math.inf]
    if not given_m:
        return MatchOptions()
    noise_m = float(np.clip(np.median(given_m), _LEAST_NOISE_M, _MOST_NOISE_M))
    if set(asked.radii_m) != {noise_m}:
        warn(f"radiuses: {noise_m:g} m is taken as the error of every coordinate")
    return MatchOptions(noise_m=noise_m)


def _matchings(
    map_: Map, asked: Asked, times_s: Floats | None, splits: bool
) -> Iterator[_Matching]:
    graph, options, points = map_.network(), _noise(asked), np.array(asked.points)
    waits_s = np.diff(times_s) if splits and times_s is not None else np.zeros(0)
    for rows in np.split(np.arange(len(points)), np.flatnonzero(waits_s > GAP_S) + 1):
        if len(rows) < 2:
            continue
        own_s = None if times_s is None else times_s[rows]
        try:
            found = map_.match(Fixes("the trace", points[rows], own_s, "lonlat"), options)
        except InputError as error:
            if error.reason != "OFF_MAP":
                raise
            continue
        for part in _on_roads(found):
            yield _matching(graph, found, rows[part], found.fix_distances_m[part])


def _on_roads(found: Match) -> Iterator[Ints]:
    """The fixes of each stretch between those that no road joins."""
    breaks = [each for each in found.interruptions if each.cause in ("off_road", "no_road")]
    ends_m = [end_m for each in breaks for end_m in (each.start_m, each.start_m + each.length_m)]
    bounds_m, along_m = [0.0, *ends_m, found.length_m], found.fix_distances_m
    for from_m, to_m in zip(bounds_m[::2], bounds_m[1::2], strict=True):
        rows = np.flatnonzero((along_m >= from_m - 1e-6) & (along_m <= to_m + 1e-6))
        if len(rows) > 1 and (to_m > from_m or not breaks):
            yield rows


def _matching(graph: LaneGraph, found: Match, fixes: Ints, fixes_m: Floats) -> _Matching:
    path_m = found.path["distance_m"]
    inner_m = path_m[(path_m > fixes_m[0]) & (path_m < fixes_m[-1])]
    # Each fix has a vertex of its own, so that a leg has a segment even if the vehicle stood.
    along_m = np.append(fixes_m, inner_m)
    order = along_m.argsort(kind="stable")
    along_m, vertices = along_m[order], order.argsort()[: len(fixes)]
    xy_m = np.column_stack([np.interp(along_m, path_m, found.path[n]) for n in ("x_m", "y_m")])
    driven = found.edges.copy()
    driven["start_m"] -= along_m[0]
    along_m -= along_m[0]
    edges = driven["edge"][_rows_at(driven, (along_m[:-1] + along_m[1:]) / 2)]
    speeds_mps = graph.lanes["speed_mps"][_last_lanes(graph, edges)]
    time_s = np.append(0.0, np.cumsum(np.diff(along_m) / speeds_mps))
    line = Line(np.column_stack(graph.frame.to_lonlat(*xy_m.T)), along_m[-1], along_m)
    names = [graph.edge_names[edge] for edge in edges[vertices.clip(max=len(edges) - 1)].tolist()]
    totals = np.array([along_m, time_s])
    return _Matching(fixes, vertices, line, totals, names, found.noise_m, driven)


def _rows_at(driven: Records, along_m: Floats) -> Ints:
    """Of the `MatchedEdge`s on which places lie. A junction counts with the edge before it."""
    return (driven["start_m"].searchsorted(along_m, "right") - 1).clip(0)


def _last_lanes(graph: LaneGraph, edges: Ints) -> Int32s:
    """The first may be a footway."""
    return graph.edges["first_lane"][edges] + graph.edges["lane_count"][edges] - 1


def _passages(graph: LaneGraph, driven: Records, from_m: float, to_m: float) -> Records:
    """Those of one leg."""
    first, last = _rows_at(driven, np.array([from_m + 1e-6, to_m - 1e-6])).tolist()
    own = driven[first : max(first, last) + 1]
    passages = Passage.zeros(len(own))
    starts_m, ends_m = (
        (own["from_m"] + along_m - own["start_m"]).clip(own["from_m"], own["to_m"])
        for along_m in (from_m, to_m)
    )
    passages["edge"], passages["end_m"] = own["edge"], own["start_m"] + ends_m - own["from_m"]
    passages["end_m"] = passages["end_m"].clip(from_m, to_m)
    passages["end_m"][-1], passages["ends_leg"][-1] = to_m, True
    place_ends(graph, passages, _last_lanes(graph, own["edge"]), starts_m, ends_m)
    return passages


def _marks(matching: _Matching, ends: list[int], router: "RoadRouter") -> Iterator[list[Mark]]:
    """Each leg's manoeuvres, as a route along the same roads would have them."""
    graph, (along_m, time_s) = router.graph, matching.totals
    legs = [_passages(graph, matching.edges, *along_m[list(pair)]) for pair in pairwise(ends)]
    passages = np.concatenate(legs, dtype=Passage.dtype)
    steps = make_steps(
        graph,
        router.turns,
        passages,
        lambda at_m: np.array([np.interp(at_m, along_m, time_s), 0 * at_m]),
    )
    marked = marked_legs(steps, graph.frame, matching.line)
    for marks, (first, last) in zip(marked, pairwise(ends), strict=True):
        vertices = [first, *(min(max(mark.vertex, first), last) for mark in marks[1:-1]), last]
        yield [
            replace(mark, vertex=vertex, totals=mark.totals[:2])
            for mark, vertex in zip(marks, vertices, strict=True)
        ]


def _written(matching: _Matching, ends: list[int], drawing: Drawing) -> dict[str, Any]:
    line, totals = matching.line, matching.totals
    legs = [
        {
            **figures(totals[:, last] - totals[:, first], "duration"),
            "summary": "",
            "steps": [],
            **drawing.leg(line, first, last, totals if drawing.annotations else None, "duration"),
        }
        for first, last in pairwise(ends)
    ]
    whole_line = figures(totals[:, -1], "duration") | drawing.overview(line)
    return {**whole_line, "weight_name": "duration", "legs": legs}
