"""Orders nodes by nested dissection (METIS), and adds the shortcuts that contracting them needs.

The shortcuts are the fill of a symbolic Cholesky factorisation, so they suit any weights.
"""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from navcore.arrays import Int32s, Ints
from navcore.io.output.files import explaining_write_errors
from navcore.jobs import current_job
from navcore.kernels.jit import kernel
from planners.road.hierarchy import dissection

ROOT = -1
_NODES_WORTH_A_PROCESS = 20_000
"""Fewer are ordered in about the time that it takes to start one."""
_POLL_S = 0.1


class Hierarchy(NamedTuple):
    """But for `rank`, it speaks of nodes by their ranks."""

    rank: Int32s
    parent: Int32s
    """In the elimination tree, or ROOT. Every arc leads from a node to one of its ancestors."""
    first: Ints
    """Where each node's arcs begin, and one more."""
    heads: Int32s
    """Ascending for each node. An arc stands for both directions."""


def contracted(nodes: int, tails: Int32s, heads: Int32s) -> Hierarchy:
    """For a graph with these arcs."""
    rank = _dissection_ranks(nodes, tails, heads)
    current_job().check()
    upper, lower = np.maximum(rank[tails], rank[heads]), np.minimum(rank[tails], rank[heads])
    lower = lower[np.argsort(upper)]
    first_lower = np.append(0, np.bincount(upper, minlength=len(rank)).cumsum())
    parent, seen = np.full((2, len(rank)), ROOT, np.int32)
    counts = np.zeros(len(rank), np.int64)
    _add_arcs(first_lower, lower, parent, seen, counts, np.empty(0, np.int32))
    first = np.append(0, counts.cumsum())
    filled = np.empty(first[-1], np.int32)
    _add_arcs(first_lower, lower, parent, seen, first[:-1].copy(), filled)
    return Hierarchy(rank, parent.copy(), first, filled)


def _dissection_ranks(nodes: int, tails: Int32s, heads: Int32s) -> Int32s:
    from scipy import sparse

    apart = tails != heads  # METIS allows no loop
    arcs = np.ones(apart.sum(), bool), (tails[apart], heads[apart])
    joined = (one_way := sparse.csr_array(arcs, (nodes, nodes))) + one_way.T
    if nodes >= _NODES_WORTH_A_PROCESS:
        return _ranks_from_child(joined.indptr, joined.indices)
    ranks = dissection.dissection_ranks(joined.indptr, joined.indices)
    if os.name == "posix":  # METIS puts the handler back such that no wait is ended by it
        signal.siginterrupt(signal.SIGTERM, True)
    return ranks


def _ranks_from_child(first: np.ndarray, neighbours: np.ndarray) -> Int32s:
    job, command = current_job(), [sys.executable, "-P", dissection.__file__]
    with tempfile.TemporaryFile() as graph, tempfile.TemporaryFile() as ranks:
        with explaining_write_errors(tempfile.gettempdir()):
            np.savez(graph, first=first, neighbours=neighbours)
            graph.seek(0)
        with subprocess.Popen(command, stdin=graph, stdout=ranks) as child:
            try:
                while child.returncode is None:
                    job.check()
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_POLL_S)
            finally:
                child.kill()
        if child.returncode:
            raise MemoryError(f"ordering the roads ended with status {child.returncode}")
        ranks.seek(0)
        return np.fromfile(ranks, np.int32)


@kernel
def _add_arcs(
    first_lower: Ints, lower: Int32s, parent: Int32s, seen: Int32s, next_arc: Ints, heads: Int32s
) -> None:
    """A node is a neighbour of all on the tree's paths to it from its lower neighbours.

    Without room in `heads`, it only finds the parents and counts in `next_arc`.
    """
    for upper in range(len(parent)):
        seen[upper] = upper
        for node in lower[first_lower[upper] : first_lower[upper + 1]]:
            while seen[node] != upper:
                if parent[node] == ROOT:
                    parent[node] = upper
                if len(heads):
                    heads[next_arc[node]] = upper
                next_arc[node] += 1
                seen[node], node = upper, parent[node]
