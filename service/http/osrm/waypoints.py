"""Snaps a request's coordinates within their radiuses, bearings and approaches."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from navcore.errors import InputError
from navsim.maps.map import Query
from planners.nearest import Approach, NearPlace, OnRoad, Sector
from planners.requests.trips import Point
from service.http.osrm.errors import UNSNAPPED, no_segment
from service.http.osrm.geometry import ahead, distance_m, location
from service.http.osrm.queries import Queries
from service.http.osrm.request import Asked

WIDEST_ON_ROADS_M, WIDEST_ON_RASTERS_M = 100_000.0, 250.0
"""What "unlimited" comes to."""


class SnappedPoint(NamedTuple):
    point: Point
    name: str
    junctions: tuple[str, str] = ("", "")
    heading_rad: float = math.nan


class Waypoints:
    """Reads the options that all services share."""

    def __init__(self, asked: Asked, queries: Queries, profile: str) -> None:
        self._asked, self._queries, self._profile = asked, queries, profile
        self._map, self._radii_m = queries.map, asked.radii_m
        self._hint = {"hint": ""} if asked.flag("generate_hints", True) else {}
        self.are_skipped = asked.flag("skip_waypoints")
        self._widest_m = WIDEST_ON_ROADS_M if self._map.roads else WIDEST_ON_RASTERS_M
        self._approaches = [
            Approach(self.sector(index), side, asked.snaps_to_any)
            for index, side in enumerate(asked.kerb_sides)
        ]

    def points(self, options: dict[str, Any]) -> list[Point]:
        """The coordinates. One that asks for more than any road is put on a road that suits it.
        On a raster a vehicle drives to the point itself, so there is nothing to choose."""
        points = list(self._asked.points)
        for index, approach in enumerate(self._approaches if self._map.roads else ()):
            if approach != Approach():
                (found,) = self.nearest(options, index)
                points[index] = OnRoad.of(found.point, found.heading_rad)
        return points

    def widening(self, options: dict[str, Any]) -> Iterator[Query]:
        """The queries to try in turn. The first snaps as every other front door does, so that
        they all give one answer wherever they give any."""
        yield self._queries.get(self._profile, options)
        yield self._within(options, max(self._radii_m))

    def _within(self, options: dict[str, Any], radius_m: float) -> Query:
        snap_m = min(radius_m, self._widest_m)
        return self._queries.get(self._profile, options | {"snap_m": snap_m})

    def sector(self, index: int) -> Sector | None:
        """A bearing counts from true north, which a map's y axis need not point to."""
        if (bearing := self._asked.bearings[index]) is None:
            return None
        point, frame = self._asked.points[index], self._map.frame
        x_m, y_m = frame.to_world(*frame.from_written([point, ahead(point, bearing[0])], "lonlat"))
        return Sector(math.atan2(y_m[1] - y_m[0], x_m[1] - x_m[0]), math.radians(bearing[1]))

    def nearest(self, options: dict[str, Any], index: int, count: int = 1) -> list[SnappedPoint]:
        """One at the least."""
        point, approach = self._asked.points[index], self._approaches[index]
        query = self._within(options, self._radii_m[index])
        try:
            places = self._map.nearest(query, point, "lonlat", count, approach)
        except InputError as error:
            raise no_segment(index, error) if error.reason in UNSNAPPED else error from None
        return self._on_earth(places)

    def snapped(
        self, options: dict[str, Any], points: Sequence[Point]
    ) -> tuple[Query, list[SnappedPoint]]:
        """The first query under which all the `points` snap, and where to."""
        for query in self.widening(options):
            found = self._map.snap(query, points, "lonlat")
            places = [place for place in found if isinstance(place, NearPlace)]
            if len(places) == len(found):
                return query, self._on_earth(places)
        index, error = next(each for each in enumerate(found) if isinstance(each[1], InputError))
        raise no_segment(index, error)

    def _on_earth(self, places: Sequence[NearPlace]) -> list[SnappedPoint]:
        lon, lat = self._map.frame.to_lonlat([p.x_m for p in places], [p.y_m for p in places])
        points = zip(lon.tolist(), lat.tolist(), strict=True)
        return [
            SnappedPoint(xy, p.name, p.junctions, p.heading_rad)
            for xy, p in zip(points, places, strict=True)
        ]

    def describe(self, index: int, waypoint: SnappedPoint) -> dict[str, Any]:
        moved_m = distance_m(self._asked.points[index], waypoint.point)
        return {
            **self._hint,
            "location": location(waypoint.point),
            "name": waypoint.name,
            "distance": round(moved_m, 3),
        }

    def checked(self, waypoints: Sequence[SnappedPoint]) -> list[dict[str, Any]]:
        """One for each coordinate, described, if all are within their radiuses."""
        described = [self.describe(*each) for each in enumerate(waypoints)]
        for index, (each, radius_m) in enumerate(zip(described, self._radii_m, strict=True)):
            if each["distance"] > radius_m:
                cause = f"the vehicle gets within {each['distance']:,.0f} m; widen its radius"
                raise no_segment(index, cause)
        return described
