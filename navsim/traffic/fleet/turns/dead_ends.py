"""Finds where a route turns round at the end of a road, which has no room for a loop."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Ints
from roadnet.classes import admits
from roadnet.graph import LaneGraph
from roadnet.tables import Turn


class DeadEnd(NamedTuple):
    place: int
    """In the route, of the edge that leads in."""
    lane_in: int
    lane_out: int


def dead_ends(graph: LaneGraph, edges: Ints, vehicle_class: int) -> list[DeadEnd]:
    goes_back = graph.edges["to_junction"][edges[1:]] == graph.edges["from_junction"][edges[:-1]]
    found = []
    for place in np.flatnonzero(goes_back).tolist():
        lanes = graph.edge_lanes(edges[place])
        links = graph.links[[link for lane in lanes for link in graph.lane_links(lane)]]
        links = links[admits(links["allowed"], vehicle_class)]
        if len(links) and (links["turn"] == Turn.U_TURN).all():
            found.append(DeadEnd(place, int(links["from_lane"][0]), int(links["to_lane"][0])))
    return found
