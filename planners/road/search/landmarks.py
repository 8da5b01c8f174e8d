"""Bounds on the remaining cost, from the costs to and from a few far-flung nodes."""

import hashlib
import zipfile
from contextlib import suppress

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from navcore.arrays import Floats, Ints
from navcore.errors import InputError, warn
from navcore.files import atomic_write, cache_folder
from navcore.jobs import current_job
from planners.road.search.astar import FAR, Network

LANDMARKS = 16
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


def cached_bounds(network: Network) -> Floats:
    """As `landmark_bounds`, through a file in the cache folder that is named after the costs."""
    digest = hashlib.sha256(f"{_CACHE_VERSION} {LANDMARKS}".encode())
    for array in (network.first_arc, network.arcs["head"], network.arcs["cost"]):
        digest.update(array.tobytes())
    path = cache_folder("road-landmarks") / f"{digest.hexdigest()}.npz"
    with (
        suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        np.load(path) as file,
    ):
        return file["bounds"]  # the archive's checksum has vouched for it
    bounds = landmark_bounds(network)
    try:
        with atomic_write(path, durable=False) as scratch:
            np.savez(scratch, bounds=bounds)
    except InputError as error:
        warn(f"the index is not kept for next time: {error}")
    return bounds


def landmark_bounds(network: Network) -> Floats:
    """The table for `Network.bounds`. Each landmark is the farthest from those before it."""
    forward = arc_matrix(network)
    bounds = np.empty((forward.shape[0], 2 * LANDMARKS))
    if not len(bounds):
        return bounds
    backward, core = forward.T.tocsr(), core_nodes(forward)
    apart = dijkstra(forward, indices=core[0])[core]
    for count in range(LANDMARKS):
        current_job().check()
        landmark = core[apart.argmax()]
        there, back = dijkstra(backward, indices=landmark), dijkstra(forward, indices=landmark)
        bounds[:, 2 * count], bounds[:, 2 * count + 1] = there, -back
        round_trip = (there + back)[core]
        apart = np.minimum(apart, round_trip) if count else round_trip
    return bounds.clip(-FAR, FAR)
