"""Cuts ways at junctions, and lays lanes beside their centre lines."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, warn
from roadnet.osm.extract import Extract, Way
from roadnet.runs import distances_along, run_starts
from terrain.frame import Frame
from terrain.geodesy import WGS84

_MAX_DISTORTION = 0.02
_MAX_CORNER_CUT = 0.45
"""How much of a segment a lane's offset may cut off in a corner, so that it never runs back."""
_MAX_MITRE = 2.0


class WaySegment(NamedTuple):
    """A way between two junctions."""

    id: str
    way: Way
    nodes: list[int]


def cut_ways(extract: Extract, stops: set[int], source: str) -> list[WaySegment]:
    """Ways are cut where they meet, at `stops`, and where the file lacks their nodes."""
    runs = list(_placed_runs(extract, source))
    uses = Counter(node for _, nodes in runs for node in nodes)
    pieces: list[WaySegment] = []
    for way, own_runs in itertools.groupby(runs, key=lambda run: run[0]):
        parts: list[list[int]] = []
        for _, nodes in own_runs:
            inner = [i for i in range(1, len(nodes) - 1) if uses[nodes[i]] > 1 or nodes[i] in stops]
            for start, end in itertools.pairwise([0, *inner, len(nodes) - 1]):
                if nodes[start] == nodes[end]:  # an edge may not end where it began
                    middle = (start + end) // 2
                    parts.append(nodes[start : middle + 1])
                    start = middle
                parts.append(nodes[start : end + 1])
        stem = str(way.id).replace("-", "n")  # a leading minus marks the backward direction
        for number, nodes in enumerate(parts):
            pieces.append(WaySegment(f"{stem}#{number}" if len(parts) > 1 else stem, way, nodes))
    if not pieces:
        raise InputError(f"{source}: holds no roads that vehicles may drive; check the extract")
    return pieces


def _placed_runs(extract: Extract, source: str) -> Iterator[tuple[Way, list[int]]]:
    dangling, placed = [], 0
    for way in extract.ways.values():
        if not (way.road.forward or way.road.backward):
            continue
        nodes = [node for node, _ in itertools.groupby(way.nodes)]
        for known, group in itertools.groupby(nodes, key=extract.lonlat.__contains__):
            run = list(group)
            if not known:
                dangling.append(f"way {way.id} names node {run[0]}, which the file lacks")
            elif len(run) > 1:
                placed += 1
                yield way, run
    if dangling and not placed:
        raise InputError(f"{source}: {dangling[0]}; export the ways together with their nodes")
    if dangling:  # as any extract that was clipped to a box has
        warn(f"{source}: {len(dangling)} stretches of road are left out; {dangling[0]}")


class CentreLines:
    """All pieces' vertices in a world frame that is fitted to them."""

    def __init__(self, pieces: list[WaySegment], extract: Extract, source: str) -> None:
        lon, lat = np.array([extract.lonlat[node] for piece in pieces for node in piece.nodes]).T
        if np.ptp(lon) > 180:  # across the date line
            lon = lon % 360
        self.frame = Frame.fitted(WGS84, (lon.min(), lat.min(), lon.max(), lat.max()))
        if self.frame.distortion > _MAX_DISTORTION:
            raise InputError(f"{source}: covers too much of the globe; cut out a smaller area")
        x_m, y_m = self.frame.to_world(lon, lat)
        counts = np.array([len(piece.nodes) for piece in pieces])
        self.first = run_starts(counts)
        self.last = self.first + counts - 1
        self.along_m = distances_along(x_m, y_m, counts)
        self.xyz_m = np.column_stack([x_m, y_m, np.zeros(len(x_m))])

        after = np.diff(x_m + 1j * y_m, append=0.0)
        after[self.last] = 0.0
        before = np.roll(after, 1)
        before, after = np.where(before == 0, after, before), np.where(after == 0, before, after)
        self.turn_rad = np.angle(after * before.conj())
        mitre = np.minimum(1 / np.cos(self.turn_rad / 2), _MAX_MITRE)
        left = 1j * np.exp(1j * (np.angle(before) + self.turn_rad / 2)) * mitre
        self._left = np.column_stack([left.real, left.imag, np.zeros(len(left))])
        leg_m = _MAX_CORNER_CUT * np.minimum(abs(before), abs(after))
        room_m = leg_m / np.maximum(np.tan(abs(self.turn_rad) / 2), 1e-9)
        self._most_left_m = np.where(self.turn_rad > 0, room_m, np.inf)
        self._most_right_m = np.where(self.turn_rad < 0, room_m, np.inf)

    def rows(self, piece: int) -> slice:
        return slice(self.first[piece], self.last[piece] + 1)

    def beside(self, piece: int, left_m: float) -> Floats:
        """The line at a distance to the left of a piece's centre line."""
        rows = self.rows(piece)
        offset_m = np.maximum(
            np.minimum(left_m, self._most_left_m[rows]), -self._most_right_m[rows]
        )
        return self.xyz_m[rows] + offset_m[:, None] * self._left[rows]
