"""The edges that a router is to join, for a trip that has places to pass in order."""

import math
from collections.abc import Sequence

from navsim.traffic.demand import JourneyEnds, LaneStop
from navsim.traffic.rules.departure_modes import PlaceRule
from roadnet.graph import LaneGraph

Edges = tuple[int, ...]
JUMP: Edges = ()


def waypoints_through(
    graph: LaneGraph,
    start: Edges,
    marks: Sequence[LaneStop | Edges],
    goal: Edges,
    start_m: float = 0.0,
    goal_m: float = math.inf,
) -> tuple[Edges, ...]:
    """To reach a place behind it on its own edge, a vehicle goes round the block.

    Either end may be empty, if the first or last of the marks stands in for it.
    """
    found, at_m, is_first = [start] if start else [], start_m, True
    for mark in marks:
        edges = (int(graph.lanes["edge"][mark.lane]),) if isinstance(mark, LaneStop) else mark
        is_same = len(edges) == 1 and found[-1:] == [edges]
        if isinstance(mark, LaneStop):
            found += [_successors(graph, edges[0])] * (is_same and is_behind(mark, at_m, is_first))
            # From any later edge SUMO routes on, and the jump ends on the next edge of that way.
            skips_way = mark.jump_s >= 0 and is_first and {*found} <= {edges}
            found += [edges, JUMP] if skips_way else [edges]
            at_m, is_first = left_at_m(mark), False
        elif not is_same:
            found.append(edges)
            at_m = 0.0
    if len(goal) == 1 and found[-1:] == [goal] and goal_m < at_m:
        found.append(_successors(graph, goal[0]))
    if goal:
        return (*found, goal)
    return tuple(found[:-1] if found[-1:] == [JUMP] else found)


def is_behind(stop: LaneStop, at_m: float, is_first: bool) -> bool:
    """Whether a vehicle this far along the stop's edge must come by again to make it."""
    return stop.end_m < at_m or (stop.begins_lap and not is_first)


def left_at_m(stop: LaneStop) -> float:
    """The first place for a further stop. One may lie within a waypoint."""
    return stop.start_m if stop.speed_mps > 0 else stop.end_m


def start_m(graph: LaneGraph, ends: JourneyEnds, edge: int) -> float:
    """Where on its first edge a vehicle departs, as far as that is known beforehand."""
    return along(graph, edge, ends.place_m) if ends.place_rule == PlaceRule.GIVEN else 0.0


def along(graph: LaneGraph, edge: int, place_m: float) -> float:
    """A place on an edge, which counts from the end if it is negative."""
    length_m = float(graph.lanes["length_m"][graph.edges["first_lane"][edge]])
    return min(max(place_m + length_m * (place_m < 0), 0.0), length_m)


def _successors(graph: LaneGraph, edge: int) -> Edges:
    """At a dead end, the edge itself: a stop behind is then reported as not on the route."""
    links = [link for lane in graph.edge_lanes(edge) for link in graph.lane_links(lane)]
    return tuple(sorted({*graph.lanes["edge"][graph.links["to_lane"][links]].tolist()})) or (edge,)
