"""Cuts lines into pieces between junctions, and lays lanes beside their centre lines."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Floats, Ints, Records
from navcore.jobs import current_job
from roadnet.building.shapes import fill_points
from roadnet.osm.lines import Lines
from roadnet.runs import gather_runs, run_batches, run_starts
from roadnet.tables import NONE, Point

_MAX_CORNER_CUT = 0.45
"""How much of a segment a lane's offset may cut off in a corner, so that it never runs back."""
_MAX_MITRE = 2.0


class Pieces(NamedTuple):
    line: Ints
    first: Ints
    last: Ints
    """Vertices."""
    number: Ints
    """Among the pieces of its way; NONE if it is the only one."""


def cut_lines(lines: Lines, is_stop: Bools) -> Pieces:
    """Lines are cut where they meet, and at the nodes that `is_stop` marks."""
    is_cut = (is_stop | (lines.arms > 2))[lines.node]
    is_cut[lines.first] = is_cut[lines.last] = True
    first, last = _between_cuts(lines, is_cut)
    is_loop = lines.node[first] == lines.node[last]  # an edge may not end where it began
    is_cut[(first[is_loop] + last[is_loop]) // 2] = True
    first, last = _between_cuts(lines, is_cut)

    line = lines.line_of(first)
    way = np.cumsum(np.append(0, np.diff(lines.ways["id"][line]) != 0))
    counts = np.bincount(way)
    number = np.where(counts[way] > 1, np.arange(len(way)) - run_starts(counts)[way], NONE)
    return Pieces(line, first, last, number)


def _between_cuts(lines: Lines, is_cut: Bools) -> tuple[Ints, Ints]:
    starts, ends = is_cut.copy(), is_cut.copy()
    starts[lines.last] = ends[lines.first] = False
    return np.flatnonzero(starts), np.flatnonzero(ends)


class Corners(NamedTuple):
    """The vertices of some pieces. Places and directions are complex numbers, east + i north."""

    first: Ints
    """Per piece."""
    place_m: NDArray[np.complex128]
    before_m: NDArray[np.complex128]
    after_m: NDArray[np.complex128]
    """The segments to either side; at an end, both are the one that there is."""
    turn_rad: Floats

    @classmethod
    def of(cls, lines: Lines, first: Ints, last: Ints) -> "Corners":
        counts = last - first + 1
        place_m = lines.xy_m.view(np.complex128)[lines.node[gather_runs(first, counts)[1]], 0]
        after = np.diff(place_m, append=0.0)
        after[counts.cumsum() - 1] = 0.0
        before = np.roll(after, 1)
        before, after = np.where(before == 0, after, before), np.where(after == 0, before, after)
        return cls(run_starts(counts), place_m, before, after, np.angle(after * before.conj()))

    def beside(self, row: Ints, left_m: Floats) -> NDArray[np.complex128]:
        """Places at distances to the left of some of the vertices, with mitred corners."""
        half_rad = self.turn_rad / 2
        mitre = np.minimum(1 / np.cos(half_rad), _MAX_MITRE)
        left = 1j * np.exp(1j * (np.angle(self.before_m) + half_rad)) * mitre
        leg_m = _MAX_CORNER_CUT * np.minimum(abs(self.before_m), abs(self.after_m))
        room_m = (leg_m / np.maximum(np.tan(abs(half_rad)), 1e-9))[row]
        is_inside = half_rad[row] * left_m > 0
        return (
            self.place_m[row]
            + np.where(is_inside, left_m.clip(-room_m, room_m), left_m) * left[row]
        )


def lay_lanes(
    lines: Lines, pieces: Pieces, lanes: Records, piece: Ints, backward: Bools, left_m: Floats
) -> Records:
    """The points of `lanes`. Each runs along its `piece`, `left_m` from the line as it is drawn."""
    counts = (pieces.last - pieces.first + 1)[piece]
    # Draping grows this table. NumPy asks for huge pages for a new array, which the system
    # could then grow only by copying it.
    points = Point.zeros(1)
    points.resize(int(counts.sum()), refcheck=False)
    for batch, rows in run_batches(counts):
        current_job().progress("Laying lanes (%)", 100 * rows.start / len(points), 100)
        own = slice(piece[batch.start], piece[batch.stop - 1] + 1)
        corners = Corners.of(lines, pieces.first[own], pieces.last[own])
        first = corners.first[piece[batch] - own.start]
        lane, row = gather_runs(first, counts[batch])
        row = np.where(backward[batch][lane], (2 * first + counts[batch] - 1)[lane] - row, row)
        place_m = corners.beside(row, left_m[batch][lane])
        xyz_m = np.column_stack([place_m.real, place_m.imag, np.zeros(len(row))])
        fill_points(lanes[batch], xyz_m, counts[batch], points, rows.start)
    return points
