"""Lays a guide path onto the tracks that it runs along, which are finer than its cells."""

import itertools
from collections.abc import Callable

import numpy as np

from navcore.arrays import Bools, Floats
from planners.offroad.passability.access import Access
from planners.offroad.search.graph import CellPath
from planners.offroad.search.rates import BINS_PER_GRADE, Rates
from terrain.surfaces.tracks import onto_lines

LEAST_RUN_CELLS = 4
"""A path with fewer of a track's cells in a row only crosses it."""
CLOSED_FACTOR = 20.0
"""To the smoothing, closed ground beside a track costs this many more level metres a metre."""
MOST_HALVINGS = 6


def shunning_closed(access: Access, rates: Rates) -> Rates:
    """Rates by class, which draw a line away from the closed ground in a track's cells."""
    if not access.tracks:
        return rates
    closed = access.limits["cell"] < 0
    return Rates(rates.per_metre + CLOSED_FACTOR * rates.level * closed[:, None])


def followed(access: Access, path: CellPath, rates: Rates) -> Bools:
    """For each cell of the path, whether the route keeps to a track there."""
    follows = access.on_track[path.rows, path.cols]
    needs = access.needs_track(*path, rates.per_metre[:, BINS_PER_GRADE])
    must = access.blocked_off_track[path.rows, path.cols]
    for run in _runs(follows):
        follows[run] &= must[run].any() or (needs[run].any() and len(needs[run]) >= LEAST_RUN_CELLS)
    follows[[0, -1]] = False  # the ends stay where they are
    return follows


def along_tracks(
    access: Access,
    line: Floats,
    follows: Bools,
    spacing_m: float,
    across_country: Callable[[Floats], Floats],
) -> Floats:
    """`line` has a point for each cell. `across_country` shapes the stretches between tracks."""

    def projected(points: Floats) -> Floats:
        return onto_lines(points, access.centre_lines, access.terrain.grid)

    line, pieces = line.copy(), []
    line[follows] = projected(line[follows])
    for run in _runs(follows):
        if not follows[run.start]:
            piece = line[max(run.start - 1, 0) : run.stop + 1]
            pieces.append(across_country(piece) if len(piece) > 2 else piece)
            continue
        piece = line[run]
        for _ in range(MOST_HALVINGS):  # to find the bends between two cells
            gaps = np.flatnonzero(np.hypot(*np.diff(piece, axis=0).T) > spacing_m)
            if len(gaps):
                middles = projected((piece[gaps] + piece[gaps + 1]) / 2)
                piece = np.insert(piece, gaps + 1, middles, axis=0)
        pieces.append(piece)
    return np.vstack(pieces)


def _runs(values: Bools) -> list[slice]:
    edges = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]
    return list(itertools.starmap(slice, itertools.pairwise(edges)))
