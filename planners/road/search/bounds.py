"""The hierarchy of a turn graph, and the bounds that it gives for one set of weights."""

from planners.road.graph.turns import Arcs
from planners.road.hierarchy.contraction import Hierarchy, contracted
from planners.road.hierarchy.customization import customized
from planners.road.search.network import Weights, arc_costs

SEARCHES_WORTH_BOUNDS = 400
"""From this many searches on, building the hierarchy first is quicker: measured on towns."""
NODES_PER_SEARCH = 300
"""A pass over the whole hierarchy takes as long as one search for each this many nodes. Measured on
a region of 1,000,000 nodes."""


def contracted_turns(arcs: Arcs) -> Hierarchy:
    return contracted(len(arcs.node_edge), arcs.tails, arcs.heads)


def with_bounds(hierarchy: Hierarchy, arcs: Arcs, weights: Weights) -> Weights:
    costs = arc_costs(arcs, weights.edges, weights.turns)
    return weights._replace(bounds=customized(hierarchy, arcs.tails, arcs.heads, costs))
