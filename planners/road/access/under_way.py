"""Finds the routes that are still under way when one of their roads may close."""

import math
from collections.abc import Sequence

import numpy as np

from navcore.arrays import Ints
from planners.road.access.terms import Rulebook
from planners.route import Route
from roadnet.graph import LaneGraph
from roadnet.hours import Period
from roadnet.rules import Traits

_STEP_S = 60
"""Hours are posted to the minute, so routes that end within the same one share their verdicts."""


def outlasting(
    rulebook: Rulebook, traits: Traits, period: Period, routes: Sequence[Route]
) -> dict[int, Period]:
    """By route: the longer period that it must be planned for instead."""
    graph, planned, found = rulebook.graph, rulebook.verdicts(traits, period), {}
    for index, first in enumerate(routes):
        for route in (first, *first.alternatives) if first.ok else ():
            longer = period.lasting(_STEP_S * math.ceil(route.time_s / _STEP_S))
            later = rulebook.verdicts(traits, longer)
            is_stricter = later.access < planned.access
            paths = [
                graph.forbidden_paths[row] for row in {*later.forbidden} - {*planned.forbidden}
            ]
            if not (paths or is_stricter.any()):
                continue
            edges = _edges(graph, route)
            rules = (
                graph.edges["rule"][edges],
                graph.junctions["rule"][graph.edges["to_junction"][edges[:-1]]],
            )
            if is_stricter[np.append(*rules)].any() or any(
                np.isin(p.edges, edges).all() for p in paths
            ):
                found[index] = longer
    return found


def _edges(graph: LaneGraph, route: Route) -> Ints:
    edges = getattr(route.detail, "edges", None)
    return np.array([graph.edge_index[id] for id in route.ways], int) if edges is None else edges
