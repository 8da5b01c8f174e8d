"""Users' points as candidates on the network, or the reason why they have none."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Records
from navcore.errors import InputError, NoRouteError
from planners.nearest import OnRoad
from planners.requests.trips import Coordinates, Point, check_point
from planners.road.search.pathfinder import PathFinder
from planners.road.snapping.candidates import Candidate, CandidateSets
from planners.road.snapping.nearest import LaneKind
from plant.vehicle import Vehicle
from roadnet.geometry import LanePose
from roadnet.tables import NONE
from terrain.frames.frame import Frame

if TYPE_CHECKING:
    from planners.road.path.off_road import OffRoad

SNAP_M = 250.0
"""How far a point may lie from a road, by default."""
ROADSIDE_M = 30.0
"""Beyond this, by default, a vehicle that may leave the road drives to the point itself."""
_MEANT_ROAD_M = 5.0
"""A point this near a road means that road, even if the road leads nowhere."""
_SHORT_WALK_M = 60.0
"""Unless one that leads somewhere is this near: OpenStreetMap has many stubs that join nothing."""
_NEAR_THE_MAP_M = 1000.0
"""A point that misses the roads by less is not called off the map."""
_WORTH_A_NOTE_M = 25.0
"""How much nearer a road must be than the one that is taken, for the route to speak of it."""
_PASSED_OVER = {
    LaneKind.CLOSED: "is closed to this trip",
    LaneKind.ASIDE: "is private or on a bridge",
    LaneKind.MOTORWAY: "is a motorway",
    LaneKind.TUNNEL: "is in a tunnel",
}
_HEADING = LanePose._fields.index("heading_rad")


class SnapRule(Enum):
    """Tried in this order until there is a route. The value is the note that it then carries."""

    NEAREST_LANE = ""
    EITHER_WAY = "a point's own lane gives no route, so the other side of its street was taken"
    CONNECTED_ROAD = "the road nearest to a point is cut off, so a connected one was taken"


@dataclass(frozen=True, eq=False)
class Locations:
    """Many points, by column."""

    label: Callable[[int], str]
    """The words by which a message names a point."""
    xy_m: Floats
    headings_rad: Floats
    """NaN where any will do."""
    snaps: Records
    """Each point's `Snap`, whose lane is NONE unless the point snaps to a road."""
    is_away: Bools
    """Whether it is reached across the terrain."""
    errors: dict[int, InputError | NoRouteError] = field(default_factory=dict)
    """Why a point has no candidates."""
    joins: dict[tuple[int, bool], Records] = field(default_factory=dict)
    """The candidates of points away from the roads, as starts or not, which are slow to find."""

    def notes(self) -> dict[int, str]:
        """By point: why it was not taken to the road nearest to it."""
        snaps = self.snaps
        is_moved = snaps["distance_m"] > snaps["nearest_m"] + _WORTH_A_NOTE_M
        return {
            row: f"the road nearest to {self.label(row)} {_PASSED_OVER[snaps['nearest_kind'][row]]}"
            f", so one {snaps['distance_m'][row]:,.0f} m from it was taken"
            for row in np.flatnonzero(is_moved & (snaps["lane"] != NONE)).tolist()
        }


class Locator:
    """Snaps for one request. `off_road` is given if the vehicle may leave the roads."""

    def __init__(
        self,
        finder: PathFinder,
        vehicle: Vehicle,
        snap_m: float | None,
        off_road: "Callable[[], OffRoad] | None",
    ) -> None:
        self.finder, self.vehicle, self._off_road = finder, vehicle, off_road
        self._graph, self._snapper = finder.topology.graph, finder.snapper
        # A hair more, so that a distance of 0 still finds a point on a lane.
        self._snap_m = SNAP_M if snap_m is None else snap_m + 1e-3
        self._roadside_m = ROADSIDE_M if snap_m is None else self._snap_m

    @property
    def off_road(self) -> "OffRoad":
        assert self._off_road
        return self._off_road()

    def locate(
        self,
        points: Sequence[Point],
        coordinates: Sequence[Coordinates],
        label: Callable[[int], str],
        headings_rad: Floats | None = None,
    ) -> Locations:
        """Each point has its own kind of coordinates. A heading is NaN where any will do."""
        headings_rad = np.full(len(points), np.nan) if headings_rad is None else headings_rad
        given, xy_m = _as_array(points), np.full((len(points), 2), np.nan)
        for kind in (kinds := set(coordinates)):
            rows = np.array(coordinates) == kind if len(kinds) > 1 else slice(None)
            with suppress(InputError):  # `_refuse` gives each point the reason
                xy_m[rows] = _world_points(self._graph.frame, given[rows], kind)
        is_exact = ~np.isnan(headings_rad)
        if OnRoad in map(type, points):
            own = {row: p.heading_rad for row, p in enumerate(points) if isinstance(p, OnRoad)}
            headings_rad = headings_rad.copy()
            headings_rad[list(own)], is_exact[list(own)] = list(own.values()), True
        snaps = self._snapper.nearest(xy_m, self._snap_m, is_moving=is_exact)
        is_away = np.zeros(len(points), bool)
        if self._off_road:
            is_far = (snaps["lane"] == NONE) | (snaps["distance_m"] >= self._roadside_m)
            if len(far := np.flatnonzero(is_far & np.isfinite(xy_m).all(axis=1))):
                is_away[far] = self.off_road.covers(xy_m[far])
                # A raster's shore is rough, so a quay beside a road may well lie in its sea.
                near = np.flatnonzero(is_away & (snaps["lane"] != NONE))
                is_away[near] = ~self.off_road.is_at_sea(xy_m[near])
        found = Locations(label, xy_m, headings_rad, snaps, is_away)
        for row in np.flatnonzero((snaps["lane"] == NONE) & ~is_away).tolist():
            try:
                self._refuse(label(row), points[row], coordinates[row], xy_m[row])
            except InputError as error:
                found.errors[row] = error.with_traceback(None)
        snaps["lane"][is_away] = NONE
        return found

    def candidates(
        self, found: Locations, rows: Ints, is_start: bool, rule: SnapRule = SnapRule.NEAREST_LANE
    ) -> CandidateSets:
        """For some of the points. If one turns out to have none, `found.errors` says why."""
        xy_m, snaps, headings_rad = found.xy_m[rows], found.snaps[rows], found.headings_rad[rows]
        if rule == SnapRule.CONNECTED_ROAD:
            snaps = self._connected(xy_m, snaps)
        has_heading = ~np.isnan(headings_rad)
        either_way = has_heading | (rule != SnapRule.NEAREST_LANE)
        candidates = self.finder.candidates(xy_m, snaps, is_start, either_way)
        if has_heading.any():
            candidates = self._facing(found, rows, candidates)
        if len(away := np.flatnonzero(found.is_away[rows]).tolist()):
            joins = [self._joins(found, int(rows[point]), is_start, point) for point in away]
            candidates = np.concatenate([candidates, *joins], dtype=candidates.dtype)
            candidates = candidates[np.argsort(candidates["point"], kind="stable")]
        return CandidateSets.of(candidates, len(rows))

    def stranded(self, found: Locations) -> Ints:
        """The points on roads that are cut off from most others, one way or the other."""
        lanes = found.snaps["lane"]
        is_cut_off = self.finder.connected_kinds[lanes] == LaneKind.NO_ROAD
        return np.flatnonzero(is_cut_off & (lanes != NONE))

    def _connected(self, xy_m: Floats, snaps: Records) -> Records:
        snaps, is_on_road = snaps.copy(), snaps["distance_m"] < _MEANT_ROAD_M
        is_drawn = self._graph.format != "osm"
        rows = np.flatnonzero((snaps["lane"] != NONE) & ~(is_on_road & is_drawn))
        if len(rows):
            others = self._snapper.nearest(xy_m[rows], self._snap_m, self.finder.connected_kinds)
            moves = ~is_on_road[rows] | (others["distance_m"] < _SHORT_WALK_M)
            moves &= others["lane"] != NONE
            snaps[rows[moves]] = others[moves]
        return snaps

    def _facing(self, found: Locations, rows: Ints, candidates: Records) -> Records:
        """Those that run within a right angle of their point's heading, if it has one."""
        owners, lanes = rows[candidates["point"]], self.finder.topology.turns.edge_lane
        own_rad = self._graph.poses(lanes[candidates["edge"]], candidates["s_m"])[:, _HEADING]
        keep = ~(np.cos(own_rad - found.headings_rad[owners]) <= 0)
        for row in np.setdiff1d(owners, owners[keep]).tolist():
            found.errors[row] = InputError(
                f"the road at {found.label(row)} does not run in the heading asked for; turn it "
                "round, or leave the heading out"
            )
        return candidates[keep]

    def _joins(self, found: Locations, row: int, is_start: bool, point: int) -> Records:
        if (row, is_start) not in found.joins:
            try:
                joins = self.off_road.candidates(found.xy_m[row], is_start, found.label(row))
            except (InputError, NoRouteError) as error:
                found.errors[row], joins = error.with_traceback(None), Candidate.zeros(0)
            found.joins[row, is_start] = joins
        found.joins[row, is_start]["point"] = point
        return found.joins[row, is_start]

    def _refuse(self, label: str, point: Point, coordinates: Coordinates, xy_m: Floats) -> NoReturn:
        """Say why a point snaps to no road."""
        check_point(point, label)
        west, south, east, north = self._graph.map_bounds(self._snap_m + _NEAR_THE_MAP_M)
        try:
            self._graph.frame.locate(point, coordinates, (west, south, east, north))
        except InputError as error:
            raise error.within(label) from None
        snap = self._snapper.nearest(xy_m[None], math.inf)[0]
        road_m = snap["distance_m"]
        closed = ", as the one beside it is closed" * bool(snap["nearest_m"] < self._snap_m)
        leave = ", or give a DEM that covers it" if self.vehicle.off_road else ""
        raise InputError(
            f"{label} is {road_m:,.0f} m from the nearest road that '{self.vehicle.name}' may use"
            f"{closed}; move it, or raise the snapping distance of {self._snap_m:.0f} m{leave}",
            "END_BLOCKED",
        )


def _as_array(points: Sequence[Point]) -> Floats:
    """A row for each point; NaN for one that is not a pair of numbers."""
    with suppress(ValueError):
        array = np.array(points)
        if array.shape[1:] == (2,) and array.dtype.kind in "fiu":
            return array.astype(float)
    array = np.full((len(points), 2), np.nan)
    for row, point in enumerate(points):
        with suppress(InputError):
            check_point(point, "")
            array[row] = tuple(point)
    return array


def _world_points(frame: Frame, points: Floats, coordinates: Coordinates) -> Floats:
    # Going by longitude also brings one that is written from the other side to the map's own.
    kind = "lonlat" if coordinates == "map" and frame.in_degrees else coordinates
    with np.errstate(all="ignore"):
        return np.column_stack(frame.to_world(*frame.from_written(points, kind)))
