import itertools
import math

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore import InputError
from planners.road import edge_router
from planners.road.edge_router import EdgeRouter
from roadnet.classes import class_mask
from tests.roadnet.towns import town

PICTURE = """
    A B C D
    E F G H
    I J K L
"""
STREETS = "AB B>C CD EF G>F GH IJ JK K>L AE E>I BF FJ C>G GK H>D HL"


@given(st.integers(0, 10_000), st.booleans())
def test_paths_are_as_fast_as_networkx_s(seed, with_bounds):
    graph, random = town(PICTURE, STREETS), np.random.default_rng(seed)
    times_s = random.choice([0.0, 1.0, 1e-3, 7.5, 1e4, math.inf], len(graph.lanes))
    delays_s = random.uniform(0, 5, len(graph.links)).round()
    oracle = networkx.DiGraph()
    oracle.add_nodes_from(range(len(graph.edges)))
    for (a, b), delay_s in zip(
        graph.links[["from_lane", "to_lane"]].tolist(), delays_s, strict=True
    ):
        oracle.add_edge(a, b, delay=delay_s)
    pairs = np.array(list(itertools.permutations(oracle, 2)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(edge_router, "SEARCHES_WORTH_BOUNDS", 0 if with_bounds else math.inf)
        found = EdgeRouter(graph, class_mask("bus")).paths(*pairs.T, times_s, delays_s)

    for (start, goal), path in zip(pairs.tolist(), found, strict=True):

        def weight(a, b, data, start=start):
            cost = data["delay"] + (0.0 if a == start else times_s[a])
            return cost if cost < math.inf else None

        try:
            best = networkx.dijkstra_path_length(oracle, start, goal, weight)
        except networkx.NetworkXNoPath:
            assert path is None
        else:
            assert (path[0], path[-1]) == (start, goal)
            cost = sum(weight(a, b, oracle[a][b]) for a, b in itertools.pairwise(path.tolist()))
            assert cost == pytest.approx(best, rel=1e-12)


def test_a_trip_within_one_edge_and_bad_arguments():
    graph = town(PICTURE, STREETS)
    router = EdgeRouter(graph, class_mask("bus"))
    assert router.paths([3], [3])[0].tolist() == [3]
    with pytest.raises(InputError, match="no such edge"):
        router.paths([0], [99])
    with pytest.raises(InputError, match="negative"):
        router.paths([0], [1], np.full(len(graph.lanes), -1.0))
