"""Which parts of a directed graph can be reached, with and without roads for local traffic."""

from typing import Any, NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints


class Enclaves(NamedTuple):
    """Marks for each node. The *core* is the largest strong component of public roads, and each
    island has its own."""

    is_outlying: Bools
    """Public, and not of the core."""
    is_trapped: Bools
    is_hidden: Bools
    """No public road leads from it to the core; none leads to it from there."""
    is_approach: Bools
    """Local, among roads that join public ones of different strong components."""


def find_enclaves(tails: Ints, heads: Ints, is_local: Bools) -> Enclaves:
    """Such as the streets of an estate behind a private gate."""
    nodes, is_public = len(is_local), ~(is_local[tails] | is_local[heads])
    public = _matrix(nodes, tails[is_public], heads[is_public])
    part, island = _components(public, "strong"), _components(_matrix(nodes, tails, heads), "weak")
    size = np.bincount(part)[part]
    largest = np.zeros(island.max() + 1, np.int64)
    np.maximum.at(largest, island, size * nodes + part)
    is_core = (size * nodes + part == largest[island]) & (size > 1)
    is_outlying = ~is_core & ~is_local & (largest[island] >= 2 * nodes)

    is_inner = is_local[tails] & is_local[heads]
    zone = _components(_matrix(nodes, tails[is_inner], heads[is_inner]), "weak")
    ends = np.stack([tails, heads])[:, ~is_public & ~is_inner]
    inside, outside = np.where(is_local[ends[0]], ends, ends[::-1])
    touched = np.unique(zone[inside].astype(np.int64) * nodes + part[outside]) // nodes
    is_approach = np.bincount(touched, minlength=nodes)[zone] > 1
    cut_off = (is_outlying & ~reached(way, is_core) for way in (public.T, public))
    return Enclaves(is_outlying, next(cut_off), next(cut_off), is_approach)


def largest_component(matrix: Any) -> Bools:
    part = _components(matrix, "strong")
    return np.equal(part, np.bincount(part).argmax())


def reached(matrix: Any, sources: Bools) -> Bools:
    """From any of the sources. Every stored entry of the sparse matrix is an arc."""
    from scipy.sparse.csgraph import breadth_first_order

    root, arcs, seeds = len(sources), matrix.tocoo(), np.flatnonzero(sources)
    rooted = _matrix(
        root + 1, np.append(arcs.row, np.full(len(seeds), root)), np.append(arcs.col, seeds)
    )
    found = np.zeros(root + 1, np.bool_)
    found[breadth_first_order(rooted, root, return_predecessors=False)] = True
    return found[:root]


def _matrix(nodes: int, tails: Ints, heads: Ints) -> Any:
    from scipy import sparse

    ends = tails.astype(np.int32), heads.astype(np.int32)
    return sparse.csr_array((np.ones(len(tails), np.bool_), ends), (nodes, nodes))


def _components(matrix: Any, connection: str) -> Ints:
    from scipy.sparse.csgraph import connected_components

    return connected_components(matrix, connection=connection)[1]
