"""Measured stations, and their division into tiles that are fitted one after another.

The tiles are the leaves of a k-d tree. Each is fitted together with a margin of the roads round
it, in which the heights of earlier tiles are held fixed: one sweep of Schwarz's alternating
method. So profiles have no seams, and time and memory grow in proportion to the network.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from navcore.arrays import Bools, Floats, Int32s
from roadnet.heights.centrelines import Centrelines

TILE_STATIONS = 50_000
_MARGIN_M = 1500.0
"""Along the roads: twice as far as the longest usual smoothing spreads a steep stretch."""
_FREE_M = 1e-9
"""What a step without heights adds to the margin, which thus takes in all of a tunnel or void."""


class Stations(NamedTuple):
    """All of a network's stations or some of them. `Centrelines` explains the steps and so on."""

    rows: Int32s
    """Each station's number in the whole network."""
    xy_m: Floats
    target_m: Floats
    weights_m: Floats
    """How much the target counts: the length of road that it stands for."""
    is_measured: Bools
    step_rows: Int32s
    step_ends: Int32s
    step_m: Floats
    on_structure: Bools
    bends: Int32s
    bend_signs: NDArray[np.int8]
    link_ends: Int32s
    link_m: Floats

    @classmethod
    def of(cls, lines: Centrelines, measured_m: Floats, on_structure: Bools) -> "Stations":
        """`measured_m` is per station, NaN where unknown; `on_structure` is per step."""
        weights_m = station_lengths_m(lines, ~on_structure) * np.isfinite(measured_m)
        stations = cls(
            np.arange(len(measured_m), dtype=np.int32),
            lines.xyz_m[:, :2],
            np.nan_to_num(measured_m),
            weights_m,
            weights_m > 0,
            np.arange(len(lines.step_m), dtype=np.int32),
            lines.step_ends,
            lines.step_m,
            on_structure,
            lines.bends,
            lines.bend_signs,
            lines.link_ends,
            lines.link_m,
        )
        stations._anchor(np.flatnonzero(np.isfinite(measured_m)))
        return stations

    def measured_steps(self) -> Bools:
        return _both(self.is_measured, self.step_ends)

    def tiles(
        self, fitted_m: Floats, own: Bools | None = None
    ) -> Iterator[tuple["Stations", Bools]]:
        """Each tile with its margin, and which of those stations are its own.

        The caller writes the heights of these into `fitted_m`, which starts as NaN throughout.
        """
        own = np.ones(len(self.rows), np.bool_) if own is None else own
        if np.count_nonzero(own) <= TILE_STATIONS:
            yield self, self._within(own, fitted_m, _MARGIN_M / 1e3)
            return
        for half in self._halves(own):
            if np.isnan(fitted_m[self.rows[half]]).any():
                near = self._within(half, fitted_m, _MARGIN_M)
                yield from self._part(near).tiles(fitted_m, half[near])

    def _halves(self, own: Bools) -> Iterator[Bools]:
        rows = np.flatnonzero(own)
        along_m = max((self.xy_m[rows, axis] for axis in (0, 1)), key=np.ptp)
        lower = np.zeros(len(own), np.bool_)
        lower[rows[np.argpartition(along_m, len(rows) // 2)[: len(rows) // 2]]] = True
        return iter((lower, own & ~lower))

    def _within(self, own: Bools, fitted_m: Floats, reach_m: float) -> Bools:
        """`own`, and the stations up to a distance from it along the roads."""
        outer = np.flatnonzero(~_both(own, self.step_ends))
        ends = self.step_ends[outer]
        if not len(starts := ends[own[ends]]):
            return own
        is_unknown = ~self.is_measured[ends] & np.isnan(fitted_m[self.rows[ends]])
        # A long step counts as shorter, so that a margin is never less than a few steps.
        step_m = np.minimum(self.step_m[outer], _MARGIN_M / 4)
        roads = self._matrix(ends, np.where(is_unknown.any(axis=1), _FREE_M, step_m))
        return own | np.isfinite(dijkstra(roads, False, starts, limit=reach_m, min_only=True))

    def _part(self, kept: Bools) -> "Stations":
        steps, links = _both(kept, self.step_ends), _both(kept, self.link_ends)
        bends = _both(steps, self.bends)
        station, step = (np.cumsum(mask, dtype=np.int32) - 1 for mask in (kept, steps))

        def only(mask: Bools, *columns: NDArray) -> list[NDArray]:
            return [column.compress(mask, axis=0) for column in columns]

        own = only(kept, self.rows, self.xy_m, self.target_m, self.weights_m, self.is_measured)
        return Stations(
            *own,
            *only(steps, self.step_rows, station[self.step_ends], self.step_m, self.on_structure),
            *only(bends, step[self.bends], self.bend_signs),
            *only(links, station[self.link_ends], self.link_m),
        )

    def _anchor(self, known: NDArray[np.intp]) -> None:
        """Hold each part of the network that has no height at the nearest known one."""
        count, part = connected_components(self._matrix(self.step_ends, self.step_m), False)
        first = np.empty(count, np.int64)
        first[part[::-1]] = self.rows[::-1]
        if len(lost := first[np.bincount(part, self.weights_m) == 0]):
            tree = KDTree(self.xy_m[known], balanced_tree=False, compact_nodes=False)
            self.target_m[lost] = self.target_m[known[tree.query(self.xy_m[lost])[1]]]
            self.weights_m[lost] = 1.0

    def _matrix(self, ends: Int32s, lengths_m: Floats) -> sparse.csr_array:
        return sparse.csr_array((lengths_m, tuple(ends.T)), (len(self.rows),) * 2)


def station_lengths_m(lines: Centrelines, counted: Bools) -> Floats:
    """The length of road that each station stands for, over the counted steps."""
    halves_m = lines.step_m * counted / 2
    lengths_m = (np.bincount(end, halves_m, len(lines.xyz_m)) for end in lines.step_ends.T)
    return np.add(*lengths_m, dtype=np.float64)


def _both(mask: Bools, pairs: Int32s) -> Bools:
    return mask[pairs[:, 0]] & mask[pairs[:, 1]]
