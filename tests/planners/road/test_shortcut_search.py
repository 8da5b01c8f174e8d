"""Paths that are taken straight from the hierarchy, against Dijkstra's search without one."""

import itertools
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planners import RoadRouter, RouteOptions
from planners.road.search.bounds import contracted_turns, with_bounds
from planners.road.search.network import Barriers, Network, Weights
from planners.road.search.pathfinder import new_hops
from tests.roadnet.towns import town

SIDE = 5
TIES = [1.0], [0.1, 0.2, 0.3, 0.1 + 0.2], [0.5, 1.0, 1.0 + 1e-12, math.inf]
"""None is 0: among ways that cost nothing at all, a search takes the one that it meets first."""


@cache
def grid():
    letters = [[chr(65 + SIDE * row + col) for col in range(SIDE)] for row in range(SIDE)]
    lines = (*letters, *zip(*letters, strict=True))
    streets = " ".join(a + b for line in lines for a, b in itertools.pairwise(line))
    graph = town("\n".join(" ".join(row) for row in letters), streets)
    finder = RoadRouter(graph, "sedan", RouteOptions(objective="distance"))._preparation.finder()
    return graph, finder, contracted_turns(finder.network.arcs)


def searched(seed, tied_share, closed_share, ties=TIES[0]):
    """The hops and turns with and without the hierarchy, and the share that needed no A*."""
    (graph, finder, hierarchy), random = grid(), np.random.default_rng(seed)

    def drawn(like):
        plain = random.uniform(0, 500, len(like))
        return np.where(
            random.random(len(like)) < tied_share, random.choice(ties, len(like)), plain
        )

    arcs, light = finder.network[:2]
    weights = Weights(drawn(light.edges), drawn(light.turns))
    closed = Barriers(random.random(len(light.edges)) < closed_share)
    corners = graph.points[random.integers(0, len(graph.points), 60)]
    xy_m = np.column_stack([corners["x_m"], corners["y_m"]]) + random.uniform(-40, 40, (60, 2))
    snaps, either_way = finder.snapper.nearest(xy_m, 250.0), random.random(60) < 0.5
    starts, goals = (finder.candidates(xy_m, snaps, start, either_way) for start in (True, False))
    candidates = np.concatenate([starts, goals], dtype=starts.dtype)
    first = np.searchsorted(starts["point"], np.arange(31))
    last = len(starts) + np.searchsorted(goals["point"], np.arange(30, 61))
    found = []
    for each in (weights, with_bounds(hierarchy, arcs, weights)):
        own = replace(finder, network=Network(arcs, each, each, 0.0, closed))
        hops = new_hops(first[:-1], first[1:], last[:-1], last[1:])
        with own.workspace() as space:
            before = space.searches[0]
            turns = own.search_in(space, candidates, hops)
            found.append((hops[np.isfinite(hops["cost"])].tolist(), turns.tolist()))
            direct_share = 1 - (space.searches[0] - before) / len(hops)
    return *found, direct_share


@pytest.mark.parametrize("ties", TIES)
@given(st.integers(0, 10_000), st.sampled_from([0, 0.8, 1]), st.sampled_from([0, 0.1]))
def test_paths_and_costs_are_dijkstras_to_the_bit(ties, seed, tied_share, closed_share):
    plain, quick, _ = searched(seed, tied_share, closed_share, ties)
    assert quick == plain


def test_only_ties_and_closures_need_a_star():
    assert searched(1, 0, 0)[2] > 0.9
    assert 0.1 < searched(1, 0, 0.3)[2] < 0.9
    assert searched(1, 1, 0)[2] < 0.9
