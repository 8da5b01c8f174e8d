"""The landmark table of ALT (A*, landmarks, triangle inequality), by farthest-first selection."""

import hashlib

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from navcore.arrays import Ints
from navcore.jobs import current_job
from planners.index_cache import LandmarkTable, cached_landmarks
from planners.road.search.astar import BOUND_STEPS, LANDMARKS, NO_WAY, Network

_CACHE_VERSION = 1


def arc_matrix(network: Network) -> sparse.csr_array:
    """The open arcs' costs. A cost of 0 is stored, and so stays an arc."""
    nodes, arcs = len(network.bounds), network.arcs
    is_open = np.isfinite(arcs["cost"])
    first = np.append(0, np.cumsum(is_open))[network.first_arc].astype(np.int32)
    return sparse.csr_array((arcs["cost"][is_open], arcs["head"][is_open], first), (nodes, nodes))


def core_nodes(matrix: sparse.csr_array) -> Ints:
    """The largest set of nodes that all reach each other, or if there is no loop, any node."""
    part = connected_components(matrix, connection="strong")[1]
    return np.flatnonzero(part == np.bincount(part).argmax())


def with_cached_landmarks(network: Network) -> Network:
    """As `with_landmarks`, through a file in the cache folder that is named after the costs."""
    digest = hashlib.sha256(f"{_CACHE_VERSION} {LANDMARKS}".encode())
    for array in (network.first_arc, network.arcs["head"], network.arcs["cost"]):
        digest.update(array.tobytes())

    def build() -> LandmarkTable:
        indexed = with_landmarks(network)
        return indexed.bounds, indexed.bound_step

    bounds, step = cached_landmarks(f"roads-{digest.hexdigest()[:32]}", build)
    return network._replace(bounds=bounds, bound_step=step)


def with_landmarks(network: Network) -> Network:
    """The network with its table of bounds. Each landmark is the farthest from those before it."""
    forward = arc_matrix(network)
    if not forward.nnz:
        return network
    backward, core = forward.T.tocsr(), core_nodes(forward)
    # No shortest way costs more than all arcs together.
    step = max(forward.data.sum() / BOUND_STEPS, np.finfo(float).tiny)
    bounds = np.empty((forward.shape[0], 2 * LANDMARKS), np.int32)
    apart = dijkstra(forward, indices=core[0])[core]
    for count in range(LANDMARKS):
        current_job().check()
        landmark = core[apart.argmax()]
        there, back = dijkstra(backward, indices=landmark), dijkstra(forward, indices=landmark)
        bounds[:, 2 * count] = np.minimum(there / step, NO_WAY)
        bounds[:, 2 * count + 1] = -np.minimum(back / step, NO_WAY)
        round_trip = (there + back)[core]
        apart = np.minimum(apart, round_trip) if count else round_trip
    return network._replace(bounds=bounds, bound_step=float(step))
