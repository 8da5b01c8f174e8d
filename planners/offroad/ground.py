"""What the sea, a soil and tracks add to where a vehicle may go."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from navcore.arrays import Bools, Bytes, Floats, Ints, Records
from planners.offroad.access import TIGHT, Access
from planners.offroad.search.masks import open_moves
from planners.parts import Key
from terrain.coast import sea_of
from terrain.layers import LayeredSurface
from terrain.polygons import touched_cells
from terrain.tracks import Tracks


class GroundAccess(Access):
    """A cell counts as the worst ground in it, unless a track that is wide enough for the vehicle
    runs through it: then it counts as the track, and shaping keeps the route on that."""

    @property
    def soil(self) -> str | None:
        return self.surface.soil if isinstance(self.surface, LayeredSurface) else None

    @cached_property
    def tracks(self) -> Tracks | None:
        tracks = self.surface.tracks if isinstance(self.surface, LayeredSurface) else None
        return tracks and tracks.at_least(self.vehicle.width_m)

    @property
    def tracks_key(self) -> Hashable:
        return self.tracks and len(self.tracks.lines)

    @cached_property
    def bogs(self) -> Bools:
        """By class: whether the vehicle cannot move on it even on the level."""
        stalls = [
            self.vehicle.max_climb_grade(grip, c) <= 0 for c, grip, *_ in self.classes.tolist()
        ]
        return np.array(stalls) & (self.soil is not None and self.options.limits != "none")

    @cached_property
    def limits(self) -> Records:
        limits = super().limits
        limits["cell"][self.bogs] = -1.0
        if self.tracks:  # closed ground now lies in free cells too, and no pose on it may pass
            limits["side"][limits["cell"] < 0] = -1.0
        return limits

    @cached_property
    def blocked_key(self) -> Key:
        return *super().blocked_key, self.tracks_key

    def last_classes(self, order: tuple[int, ...]) -> Bytes:
        tracks, worst = self.tracks, super().last_classes(order)
        if tracks is None:
            return worst

        def build() -> Bytes:
            ranks = np.argsort(order).astype(np.uint8)
            highest = ranks[worst].ravel()
            highest[tracks.cells] = 0
            np.maximum.at(highest, tracks.cells, ranks[tracks.classes])
            return np.array(order, np.uint8)[highest].reshape(worst.shape)

        return self.parts.get(("classes on tracks", order, self.tracks_key), build)

    def _find_impassable(self) -> Bools:
        impassable, sea = super()._find_impassable(), sea_of(self.terrain)
        if sea is not None and not isinstance(self.surface, LayeredSurface):
            impassable |= sea
        return impassable

    def _measure_room(self) -> Bytes:
        """Room is measured from a cell's centre, but on a track the vehicle drives on the line."""
        room = super()._measure_room()
        if self.tracks:
            centres = touched_cells(self.terrain.grid, [line.centre for line in self.tracks.lines])
            np.maximum(room, TIGHT, out=room, where=centres & ~self.blocked)
        return room

    @property
    def on_track(self) -> Bools:
        def build() -> Bools:
            cells = np.zeros(self.terrain.grid.shape, bool)
            if self.tracks:
                cells.ravel()[self.tracks.cells] = True
            return cells

        return self.parts.get(("on track", self.tracks_key), build)

    @property
    def blocked_off_track(self) -> Bools:
        """The cells that would be blocked but for their tracks."""

        def build() -> Bools:
            worst = Access.last_classes(self, self._strictness)
            return self.blocked | (self.limits["cell"] < 0)[worst]

        return self.parts.get(("blocked off track", *self.blocked_key), build)

    def moves(self, free: Bools) -> Bytes:
        """A cell with both a track and closed ground is passed only along the track, so that a
        road on a river's bank is no bridge."""
        moves = super().moves(free)
        if self.tracks:
            moves &= open_moves(free & ~self.blocked_off_track) | open_moves(free & self.on_track)
        return moves

    def needs_track(self, rows: Ints, cols: Ints, level_costs: Floats) -> Bools:
        """Whether each cell has ground that is dearer or less passable than its track."""
        needs = np.zeros(len(rows), bool)
        by_cost = tuple(np.argsort(level_costs, kind="stable").tolist())
        for order, badness in ((by_cost, level_costs), (self._strictness, -self.limits["cell"])):
            worst, own = Access.last_classes(self, order), self.last_classes(order)
            needs |= badness[worst[rows, cols]] > badness[own[rows, cols]]
        return needs

    @property
    def centre_lines(self) -> Any:
        """An `STRtree` of the tracks' centres."""
        import shapely

        lines = self.tracks.lines if self.tracks else []
        key = "centre lines", self.tracks_key
        return self.parts.get(key, lambda: shapely.STRtree([line.centre for line in lines]))
