"""Where a trip's points meet the graph, and the words for why they do not."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from navcore.arrays import Bools, Floats, Int32s, Ints
from navcore.errors import InputError, NoRouteError
from planners.offroad.passability.access import Access
from planners.offroad.passability.limits import binding_limit, stalls
from planners.offroad.passability.obstacles import edge_between, obstacle_at
from planners.offroad.search.masks import label_regions, open_moves
from planners.offroad.search.records import RowCol
from planners.remedies import rounded
from planners.requests.trips import Coordinates, Point, check_point, written
from terrain.coast import sea_of
from terrain.surfaces.obstacle_shapes import Obstacle

DEFAULT_SNAP_M = 20.0
FIRST_LOOK_CELLS = 16


class End(NamedTuple):
    """A stop of a trip, in the world frame."""

    label: str
    x_m: float
    y_m: float
    place: RowCol
    asked_m: tuple[float, float]
    """Where it lay before it snapped."""

    @property
    def moved_m(self) -> float:
        return math.dist(self.asked_m, (self.x_m, self.y_m))


class Candidates(NamedTuple):
    """Cells near a point, nearest first, each with its nearest spot that holds the vehicle."""

    rows: Ints
    cols: Ints
    x_m: Floats
    y_m: Floats
    distance_m: Floats

    def end(self, asked: End, index: int) -> End:
        row, col, x_m, y_m, _ = (column[index].item() for column in self)
        return asked._replace(x_m=x_m, y_m=y_m, place=(row, col))


class Ends:
    """Finds ends among the `usable` cells, which `regions` labels by what is joined."""

    def __init__(self, access: Access, usable: Bools, regions: Int32s, snaps: bool) -> None:
        self._access, self._usable, self._regions = access, usable, regions
        self._grid = access.terrain.grid
        asked_m = access.options.snap_m
        self.snap_m = (DEFAULT_SNAP_M if asked_m is None else asked_m) if snaps else 0.0
        self.snaps = snaps

    def asked(self, label: str, point: Point, coordinates: Coordinates) -> End:
        """The point as it was given, if it is on the map."""
        check_point(point, label)
        try:
            map_x, map_y = self._grid.locate(point, coordinates)
        except InputError as error:
            raise error.within(label) from None
        x_m, y_m = map(float, self._grid.frame.to_world(map_x, map_y))
        return End(label, x_m, y_m, self._grid.cell_holding(map_x, map_y), (x_m, y_m))

    def nearest(self, end: End) -> End:
        """The end itself, or the usable spot to which it snaps."""
        if self._usable[end.place]:
            return end
        try:
            return self._candidates(end).end(end, 0)
        except InputError as error:
            if error.reason != "END_BLOCKED":
                raise
            snap_m = rounded(self.usable_within_m(end), upwards=True)
            remedy = f", or pass --snap {snap_m:g}" if self.snaps and snap_m < math.inf else ""
            raise InputError(f"{error}; move it there{remedy}", error.reason) from None

    def usable_within_m(self, end: End) -> float:
        """How far it must be allowed to snap; infinite if no distance would do."""
        near = self._nearest_cells(end, stay_joined=not self._access.blocked[end.place])
        return float(near.distance_m.min(initial=math.inf))

    def brought_together(self, stops: list[End]) -> Iterator[dict[int, End]]:
        """For the region nearest to each stop, the stops that must move to lie in it, by their
        index, however far that is. The least movement comes first."""
        nearest = [self._nearest_cells(stop) for stop in stops]
        regions = {self._regions[near.rows[0], near.cols[0]] for near in nearest if len(near.rows)}
        choices = []
        for region in sorted(regions):
            moved = (self._nearest_cells(stop, region=region).end(stop, 0) for stop in stops)
            choices.append({index: end for index, end in enumerate(moved) if end.moved_m > 0})
        yield from sorted(filter(None, choices), key=lambda c: sum(e.moved_m for e in c.values()))

    def as_typed(self, x_m: float, y_m: float, coordinates: Coordinates) -> Point:
        """A point as a trip with these coordinates has it, to about a centimetre."""
        frame = self._grid.frame
        x, y = (frame.to_map if coordinates == "map" else frame.to_lonlat)(x_m, y_m)
        digits = 2 if coordinates == "map" and not frame.in_degrees else 7
        point = round(float(x), digits), round(float(y), digits)
        return point[::-1] if coordinates == "latlon" else point

    def joined(self, stops: list[End]) -> list[End]:
        """The stops, moved as little as possible so that all lie in one region."""
        regions = {self._regions[stop.place] for stop in stops}
        if len(regions) == 1 and all(self._usable[stop.place] for stop in stops):
            return stops
        candidates = [self._candidates(stop) for stop in stops]
        nearest = []  # for each stop: the first candidate of each region
        for near in candidates:
            labels, first = np.unique(self._regions[near.rows, near.cols], return_index=True)
            nearest.append(dict(zip(labels.tolist(), first.tolist(), strict=True)))
        shared = set(nearest[0])
        for index, options in enumerate(nearest):
            if not (shared := shared & options.keys()):
                before, after = (candidates[i].end(stops[i], 0) for i in (0, index))
                raise self.unreachable(before, after)
        choices = (
            [
                near.end(stop, first[region])
                for stop, near, first in zip(stops, candidates, nearest, strict=True)
            ]
            for region in sorted(shared)
        )
        for ends in sorted(choices, key=lambda ends: sum(end.moved_m for end in ends)):
            if not any(map(self._jumps_obstacle, stops, ends)):
                return ends
        start, *others = (near.end(stop, 0) for stop, near in zip(stops, candidates, strict=True))
        apart = (end for end in others if self._regions[end.place] != self._regions[start.place])
        raise self.unreachable(start, next(apart))

    def _jumps_obstacle(self, asked: End, moved: End) -> bool:
        """A crack in a step or a ditch, too narrow to drive through, makes it no less a barrier."""
        spots_m = (asked.x_m, asked.y_m), (moved.x_m, moved.y_m)
        return bool(self._usable[asked.place] and edge_between(self._access, *spots_m))

    def unreachable(self, start: End, goal: End) -> NoRouteError:
        """Says what lies between two ends."""
        opening = f"{goal.label} cannot be reached from {start.label}"
        if self._regions[start.place] == self._regions[goal.place]:
            return NoRouteError(
                f"{opening}: every way there is too steep for the vehicle in its direction of "
                "travel",
                "TOO_STEEP",
            )
        if obstacle := self._obstacle_between(start.place, goal.place):
            return NoRouteError(
                f"{opening}: on the direct way, {self.placed(obstacle)}, and no way leads round",
                "OBSTACLE",
            )
        if self.snaps and self._access.regions[start.place] == self._access.regions[goal.place]:
            return NoRouteError(
                f"{opening}: every way there has a gap narrower than the "
                f"{2 * self._access.half_width_m:.1f} m that the vehicle and its clearance need",
                "TOO_NARROW",
            )
        if self._is_parted_by_sea(start.place, goal.place):
            return NoRouteError(
                f"{opening}: the sea lies between them, which is closed unless --tracks gives a "
                "bridge or you pass --sea open"
            )
        barrier = self._barrier(start.place, goal.place)
        return NoRouteError(
            f"{opening}: on the direct way, at {self.named(*self._grid.to_world(*barrier))}, lies "
            f"{self.cause(barrier)}, and no way leads round"
        )

    def named(self, x_m: Floats | float, y_m: Floats | float) -> str:
        return written(self._grid.frame, x_m, y_m)

    def placed(self, obstacle: Obstacle) -> str:
        return f"at {self.named(*self._grid.to_world(*obstacle.place))}, lies {obstacle.text}"

    def _obstacle_between(self, start: RowCol, goal: RowCol) -> Obstacle | None:
        onward = goal[0] - start[0], goal[1] - start[1]
        return self._access.clearances and obstacle_at(
            self._access, self._barrier(start, goal), onward
        )

    def _is_parted_by_sea(self, start: RowCol, goal: RowCol) -> bool:
        if (sea := sea_of(self._access.terrain)) is None:
            return False
        lands = label_regions(open_moves(~(sea & self._access.blocked)))
        return bool(lands[start] != lands[goal])

    def _barrier(self, start: RowCol, goal: RowCol) -> RowCol:
        """The first blocked cell on the straight line after it last leaves the start's region."""
        count = 2 * max(abs(goal[0] - start[0]), abs(goal[1] - start[1])) + 1
        rows, cols = np.round(np.linspace(start, goal, count)).astype(int).T
        last = np.flatnonzero(self._regions[rows, cols] == self._regions[start])[-1]
        # A diagonal step is also barred by the cells beside it.
        beside = zip(rows[last + 1 :].tolist(), cols[last:].tolist(), strict=False)
        line = zip(rows[last + 1 :].tolist(), cols[last + 1 :].tolist(), strict=True)
        places = [place for pair in zip(line, beside, strict=True) for place in pair]
        return next((place for place in places if self._access.blocked[place]), places[0])

    def cause(self, place: RowCol) -> str:
        access = self._access
        limit = access.limits["cell"][access.strictest_classes[place]]
        if math.isnan(access.terrain.heights_m[place]):
            return "a void in the heights"
        if access.obstacles is not None and access.obstacles[place]:
            return "an obstacle or a no-go area"
        if (sea := sea_of(access.terrain)) is not None and sea[place] and access.blocked[place]:
            return "the sea (closed unless you pass --sea open)"
        if self._bogs[access.strictest_classes[place]]:
            rolling, grip, *_ = access.classes[access.strictest_classes[place]].item()
            soil = f"{access.soil}: " if access.soil else ""
            return (
                f"ground where the vehicle bogs down ({soil}a rolling coefficient of "
                f"{rolling:.2f} against a grip of {grip:.2f})"
            )
        if limit < 0:
            return "closed ground"
        if access.blocked[place] and (obstacle := obstacle_at(access, place, (0, 0))):
            return obstacle.text
        slope = access.planes.slope_at(place)
        if access.blocked[place]:
            ground = access.classes[access.strictest_classes[place]]
            cause = binding_limit(access.vehicle, ground, access.options)
            digits = ".3f" if f"{slope:.2f}" == f"{limit:.2f}" else ".2f"
            past = f"past the vehicle's limit of {limit:{digits}} ({cause})"
            return f"ground of slope {slope:{digits}}, {past}"
        if self._usable[place]:
            return f"ground of slope {slope:.2f}, too steep for that direction of travel"
        return "ground too close to blocked cells for the vehicle's width"

    @property
    def _bogs(self) -> Bools:
        access = self._access
        return stalls(access.vehicle, access.classes) & (access.options.limits != "none")

    def _candidates(self, end: End) -> Candidates:
        reach = math.ceil(self.snap_m / min(self._grid.cell_size_m)) + 1 if self.snap_m else 0
        near = self._around(end, reach, stay_joined=not self._access.blocked[end.place])
        count = int(np.searchsorted(near.distance_m, self.snap_m, side="right"))
        if count:
            return Candidates(*(column[:count] for column in near))  # type: ignore[arg-type]
        near = self._nearest_cells(end)
        opening = f"{end.label} {self.named(end.x_m, end.y_m)} is on {self.cause(end.place)}"
        if not len(near.rows):
            opening += ", and no cell of the map is usable"
            if self._bogs.all():
                raise NoRouteError(f"{opening}; take another vehicle")
            lighter = "a lighter load or " * bool(self._access.vehicle.payload_kg)
            raise InputError(f"{opening}; take {lighter}another vehicle, or check the height unit")
        spot = near.end(end, 0)
        beyond = ", beyond a barrier" if spot.moved_m <= self.snap_m else ""
        raise InputError(
            f"{opening}; the nearest feasible point is {self.named(spot.x_m, spot.y_m)}, "
            f"{spot.moved_m:.1f} m away{beyond}",
            "END_BLOCKED",
        )

    def _nearest_cells(
        self, end: End, stay_joined: bool = False, region: int | None = None
    ) -> Candidates:
        """Among them is the nearest on the whole map."""
        reach = FIRST_LOOK_CELLS
        while not len((near := self._around(end, reach, stay_joined, region)).rows):
            if reach > max(self._grid.shape):
                return near
            reach *= 4
        reach = math.ceil(near.distance_m[0] / min(self._grid.cell_size_m)) + 1
        return self._around(end, reach, stay_joined, region)

    def _around(
        self, end: End, reach: int, stay_joined: bool, region: int | None = None
    ) -> Candidates:
        """Usable cells within `reach` cells. A point on free ground snaps across no barrier, but
        from a patch too small for the vehicle it does cross ground that is only steep."""
        top, left = max(end.place[0] - reach, 0), max(end.place[1] - reach, 0)
        window = slice(top, end.place[0] + reach + 1), slice(left, end.place[1] + reach + 1)
        usable = self._usable[window]
        if region is not None:
            usable = usable & (self._regions[window] == region)
        if stay_joined:
            for walls in (self._access.blocked[window], self._access.closed(window)):
                local = label_regions(open_moves(~walls))
                joined = usable & (local == local[end.place[0] - top, end.place[1] - left])
                if joined.any():
                    break
            usable = joined
        rows, cols = np.nonzero(usable)
        rows, cols = rows + top, cols + left
        body_m = self._access.vehicle.length_m + self._access.options.clearance_m
        spot = [
            centres + np.clip(at - centres, -play, play)
            for centres, at, size_m in zip(
                (rows, cols),
                self._grid.to_cell(end.x_m, end.y_m),
                self._grid.cell_size_m,
                strict=True,
            )
            for play in [max(0.5 - body_m / size_m, 0.0)]
        ]
        x_m, y_m = self._grid.to_world(*spot)
        own = (rows == end.place[0]) & (cols == end.place[1])
        x_m[own], y_m[own] = end.x_m, end.y_m
        distance_m = np.hypot(x_m - end.x_m, y_m - end.y_m)
        order = np.argsort(distance_m, kind="stable")
        return Candidates(rows[order], cols[order], x_m[order], y_m[order], distance_m[order])
