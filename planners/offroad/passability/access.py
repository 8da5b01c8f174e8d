"""Where a vehicle may go: blocked cells, allowed moves, and the room that its body needs."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from navcore.arrays import Bools, Bytes, Float32s, Floats, Int32s, Ints, Records
from planners.caching.parts import Key, Parts
from planners.offroad.passability.limits import (
    slope_limits,
    vehicle_planes,
)
from planners.offroad.passability.room import NO_ROOM, measure_room
from planners.offroad.passability.steep_moves import keep_allowed_headings, keep_asked
from planners.offroad.search.masks import label_regions, open_moves
from planners.requests.options import RouteOptions
from plant.constants import OFF_ROAD_GRIP
from plant.energy.model import available_force_n
from plant.energy.setup import energy_model
from plant.tracking.speed_profile import CRAWL_MPS
from plant.vehicle import Vehicle
from terrain.coast import sea_of
from terrain.heights import Terrain
from terrain.planes import Planes
from terrain.surfaces.cell_classes import highest_in_cells
from terrain.surfaces.layers import LayeredSurface
from terrain.surfaces.obstacles import Clearances, bridged, rolled_heights
from terrain.surfaces.surface import Surface
from terrain.surfaces.tracks import Tracks


@dataclass(frozen=True, eq=False)
class Access:
    """One request's view of the ground. Each plane is built when first asked for, and is shared
    by all requests whose limits give the same plane.

    A cell counts as the worst ground in it, unless a track that is wide enough for the vehicle
    runs through it: then it counts as the track, and shaping keeps the route on that.
    """

    terrain: Terrain
    vehicle: Vehicle
    options: RouteOptions
    surface: Surface
    obstacles: Bools | None = field(repr=False)
    parts: Parts = field(repr=False)
    obstacles_key: Hashable = None
    """None for the map's own obstacles."""

    @property
    def grip(self) -> float:
        return self.vehicle.environment.grip(self.options.grip or OFF_ROAD_GRIP)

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
    def planes(self) -> Planes:
        planes = vehicle_planes(self.terrain, self.vehicle, self.grip, self.options.tip_margin)
        key = "planes", planes.slope_limit, planes.footprint_m, planes.clearances
        return self.parts.get(key, lambda: planes)

    @property
    def clearances(self) -> Clearances | None:
        """None where no steps or ditches count: on coarse cells, and without limits."""
        return None if self.options.limits == "none" else self.planes.clearances

    @property
    def bridged_heights_m(self) -> Float32s:
        """The ground without the slots that the tyres do not sink into."""
        heights_m, clearances = self.terrain.filled_heights_m, self.planes.clearances
        if not (clearances and clearances.resolved_by(self.terrain)):
            return heights_m
        key = "bridged", clearances.wheel_radius_m, clearances.ditch_m
        sizes_m = self.terrain.grid.cell_size_m
        return self.parts.get(key, partial(bridged, heights_m, sizes_m, clearances))

    @property
    def rolled_heights_m(self) -> Float32s:
        """The ground as the tyres roll over it."""
        if not (clearances := self.planes.clearances):
            return self.terrain.filled_heights_m
        key = "rolled", clearances.wheel_radius_m, clearances.ditch_m
        return self.parts.get(key, partial(rolled_heights, self.terrain, clearances))

    @cached_property
    def classes(self) -> Records:
        """The surface's classes, with the vehicle's values where they give none."""
        classes = self.surface.classes.copy()
        own = {"grip": self.grip, "rolling_coefficient": self.vehicle.rolling}
        for name, value in own.items():
            classes[name][np.isnan(classes[name])] = value
        classes["grip"] = self.vehicle.environment.grip(classes["grip"])
        return classes

    @cached_property
    def limits(self) -> Records:
        """`SlopeLimits` by surface class."""
        vehicle = self.vehicle
        crawling_n = self.parts.get(
            ("crawling pull", vehicle.model_dump_json(exclude={"charge", "payload_kg"})),
            lambda: available_force_n(energy_model(vehicle), CRAWL_MPS),
        )
        limits = slope_limits(vehicle, self.classes, self.options, crawling_n)
        if self.tracks:  # closed ground now lies in free cells too, and no pose on it may pass
            limits["side"][limits["cell"] < 0] = -1.0
        return limits

    @property
    def by_heading(self) -> bool:
        """Whether a move between free cells may be too steep."""
        return self.options.limits == "heading" or self.options.limits_slopes

    @cached_property
    def blocked_key(self) -> Key:
        """All that `blocked` depends on. A load changes it only if it changes a slope limit."""
        return (
            self.obstacles_key,
            self.planes.stride,
            self._strictness,
            self.limits["cell"].tobytes(),
            self.tracks_key,
            self.clearances,
        )

    @property
    def room_key(self) -> Key:
        return *self.blocked_key, self.vehicle.width_m, self.options.clearance_m

    @property
    def moves_key(self) -> Key:
        """What `moves` depends on, besides its free cells."""
        return (self.limits.tobytes() if self.by_heading else None,)

    @property
    def awkwardness_key(self) -> Key:
        return *self.room_key, self.limits["total"].tobytes()

    @property
    def _strictness(self) -> tuple[int, ...]:
        """The surface classes, from the one that allows the most slope to the least."""
        return tuple(np.lexsort((-self.limits["climb"], -self.limits["cell"])).tolist())

    @property
    def strictest_classes(self) -> Bytes:
        """For each cell, the surface class in it that allows the least slope."""
        return self.last_classes(self._strictness)

    def last_classes(self, order: tuple[int, ...]) -> Bytes:
        """For each cell, the class that comes last in `order`, of its tracks if it has any."""
        tracks, worst = self.tracks, self._last_of_all(order)
        if tracks is None:
            return worst

        def build() -> Bytes:
            ranks = np.argsort(order).astype(np.uint8)
            highest = ranks[worst].ravel()
            highest[tracks.cells] = 0
            np.maximum.at(highest, tracks.cells, ranks[tracks.classes])
            return np.array(order, np.uint8)[highest].reshape(worst.shape)

        return self.parts.get(("classes on tracks", order, self.tracks_key), build)

    def _last_of_all(self, order: tuple[int, ...]) -> Bytes:
        build = partial(highest_in_cells, self.surface, self.terrain.grid, np.array(order))
        return self.parts.get(("classes", order), build)

    @property
    def impassable(self) -> Bools:
        """Voids, closed ground, steps and ditches, and cells that are too steep for any heading."""
        return self.parts.get(("impassable", *self.blocked_key[1:]), self._find_impassable)

    def _find_impassable(self) -> Bools:
        impassable, sea = self._too_steep(), sea_of(self.terrain)
        if self.clearances:
            impassable = self.planes.with_obstacles(impassable)
        if sea is not None and not isinstance(self.surface, LayeredSurface):
            impassable |= sea
        return impassable

    def _too_steep(self) -> Bools:
        limits = self.limits["cell"].astype(np.float32)
        if len(limits) == 1:
            return self.planes.build(lambda x, y: ~(np.sqrt(x * x + y * y) <= limits[0]), bool)
        slope = self.planes.build(lambda x, y: np.sqrt(x * x + y * y), np.float32)
        return ~(slope <= limits[self.strictest_classes])

    @property
    def blocked(self) -> Bools:
        """The cells that no part of the vehicle may touch."""
        impassable, obstacles = self.impassable, self.obstacles
        if obstacles is None:
            return impassable
        return self.parts.get(("blocked", *self.blocked_key), lambda: impassable | obstacles)

    def closed(self, window: tuple[slice, slice]) -> Bools:
        """The cells of a window that are blocked by more than their slope."""
        closed = np.isnan(self.terrain.heights_m[window])
        closed |= self.limits["cell"][self.strictest_classes[window]] < 0
        for plane in (self.obstacles, sea_of(self.terrain)):
            closed |= False if plane is None else plane[window]
        return closed & self.blocked[window]

    @property
    def free(self) -> Bools:
        return self.parts.get(("free", *self.blocked_key), lambda: ~self.blocked)

    @property
    def regions(self) -> Int32s:
        """Labels the cells that would be joined if the vehicle had no width."""
        key = "regions", *self.blocked_key, *self.moves_key
        return self.parts.get(key, lambda: label_regions(self.moves(~self.blocked)))

    @property
    def half_width_m(self) -> float:
        """Of the body and its clearance."""
        return self.vehicle.width_m / 2 + self.options.clearance_m

    @property
    def room(self) -> Bytes:
        """NO_ROOM, TIGHT or ROOMY for a vehicle that passes through the centre of each cell."""
        return self.parts.get(("room", *self.room_key), self._measure_room)

    @property
    def fitting(self) -> Bools:
        """The cells with room for the vehicle."""
        return self.parts.get(("fitting", *self.room_key), lambda: self.room != NO_ROOM)

    def _measure_room(self) -> Bytes:
        widths_m = self.vehicle.width_m, self.half_width_m
        return measure_room(self.terrain.grid, self.blocked, self.tracks, *widths_m)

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
            worst = self._last_of_all(self._strictness)
            return self.blocked | (self.limits["cell"] < 0)[worst]

        return self.parts.get(("blocked off track", *self.blocked_key), build)

    def needs_track(self, rows: Ints, cols: Ints, level_costs: Floats) -> Bools:
        """Whether each cell has ground that is dearer or less passable than its track."""
        needs = np.zeros(len(rows), bool)
        by_cost = tuple(np.argsort(level_costs, kind="stable").tolist())
        for order, badness in ((by_cost, level_costs), (self._strictness, -self.limits["cell"])):
            worst, own = self._last_of_all(order), self.last_classes(order)
            needs |= badness[worst[rows, cols]] > badness[own[rows, cols]]
        return needs

    @property
    def centre_lines(self) -> Any:
        """An `STRtree` of the tracks' centres."""
        import shapely

        lines = self.tracks.lines if self.tracks else []
        key = "centre lines", self.tracks_key
        return self.parts.get(key, lambda: shapely.STRtree([line.centre for line in lines]))

    def moves(self, free: Bools) -> Bytes:
        """The mask of moves among `free` cells that the limits allow."""
        moves = open_moves(free)
        if self.options.limits == "heading":
            classes = self.strictest_classes
            keep_allowed_headings(self.terrain, self.planes.stride, classes, self.limits, moves)
        if self.options.limits_slopes:
            grade, side = self.limits[["asked_grade", "asked_side"]][0].item()
            keep_asked(self.terrain.heights_m, self.terrain.grid.steps, grade, side, moves)
        # A cell with both a track and closed ground is passed only along the track, so that a
        # road on a river's bank is no bridge.
        if self.tracks:
            moves &= open_moves(free & ~self.blocked_off_track) | open_moves(free & self.on_track)
        return moves
