"""The hierarchy on plain directed graphs, against SciPy's Dijkstra."""

import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from navcore.errors import CancelledError
from navcore.jobs import Job
from planners.road.hierarchy import contraction
from planners.road.hierarchy import many_to_many as buckets
from planners.road.hierarchy.contraction import contracted
from planners.road.hierarchy.customization import customized
from planners.road.hierarchy.many_to_many import Seeds, many_to_many, shortcut_sums


def random_graph(random, nodes):
    """With loops, parallel arcs, islands, ties, and weights of 0 and infinity."""
    arcs = random.integers(0, 4 * nodes)
    tails = random.integers(0, nodes, arcs, np.int32)
    heads = ((tails + random.integers(-6, 7, arcs)) % nodes).astype(np.int32)
    weights = random.choice([0.0, 1.0, 1.0, 2.0, 0.1, 1e4, math.inf], arcs)
    return tails, heads, np.where(random.random(arcs) < 0.3, random.uniform(0, 5, arcs), weights)


def distances(nodes, tails, heads, weights):
    dense = np.full((nodes, nodes), math.inf)
    np.minimum.at(dense, (tails, heads), weights)
    return dijkstra(sparse.csgraph.csgraph_from_dense(dense, null_value=math.inf))


def random_seeds(random, nodes, places):
    counts = random.integers(0, 4, places)
    costs = random.uniform(-3, 3, counts.sum())
    first = np.append(0, counts.cumsum())
    values = np.column_stack([costs, np.ones_like(costs)])
    return Seeds(first, random.integers(0, nodes, len(costs)), costs, values)


@given(st.integers(0, 10_000), st.integers(1, 150))
def test_many_to_many_equals_dijkstra_and_sums_along_its_paths(seed, nodes):
    random = np.random.default_rng(seed)
    tails, heads, weights = random_graph(random, nodes)
    shortcuts = customized(contracted(nodes, tails, heads), tails, heads, weights)
    values = np.column_stack([weights, np.zeros_like(weights)])
    sums = shortcut_sums(shortcuts, values)
    sources, targets = random_seeds(random, nodes, 9), random_seeds(random, nodes, 12)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(buckets, "_COLUMNS_AT_ONCE", 5)
        costs, (summed, seeds) = many_to_many(shortcuts, sums, sources, targets)

    between = distances(nodes, tails, heads, weights)[np.ix_(sources.nodes, targets.nodes)]
    between += sources.costs[:, None] + targets.costs
    expected = np.full(costs.shape, math.inf)
    owners = (np.repeat(np.arange(len(s.first) - 1), np.diff(s.first)) for s in (sources, targets))
    np.minimum.at(expected, np.ix_(*owners), between)
    np.testing.assert_allclose(costs, expected, atol=1e-7)
    found = np.isfinite(expected)
    np.testing.assert_allclose(summed[found], expected[found], atol=1e-7)
    assert (seeds[found] == 2).all()


def test_a_child_process_gives_the_same_order_and_ends_with_its_job(monkeypatch):
    tails, heads, _ = random_graph(np.random.default_rng(0), 300)
    rank = contracted(300, tails, heads).rank
    monkeypatch.setattr(contraction, "_NODES_WORTH_A_PROCESS", 0)
    assert (contracted(300, tails, heads).rank == rank).all()
    (job := Job()).cancel()
    with job.active(), pytest.raises(CancelledError):
        contracted(300, tails, heads)


def test_sigterm_still_ends_a_wait_after_ordering():
    """A server's main thread waits like this."""
    script = """
import os, signal, threading, numpy as np
from planners.road.hierarchy.contraction import _dissection_ranks
stop = threading.Event()
signal.signal(signal.SIGTERM, lambda *details: stop.set())
_dissection_ranks(9, np.arange(8), np.arange(1, 9))
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGTERM)).start()
stop.wait()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
