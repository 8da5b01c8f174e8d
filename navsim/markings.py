"""What is marked on an episode's map and changes as it runs: routes, obstacles and stops."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from navcore.arrays import Floats, Records
from terrain.frames.frame import Coordinates, Frame

if TYPE_CHECKING:
    from navsim.fleet.stops.stop_keeper import StopKeeper

TOLERANCE_M = 0.2
"""How far a route that is kept for drawing may lie from the true one."""
MOST_POINTS = 100_000
"""Of routes in one answer, which a message must hold. The next answer has the rest."""
_FIRST_ROUTE = 2
"""Among the keys, after that of the obstacles and that of the sites."""


@dataclass(frozen=True)
class Site:
    """A place where vehicles halt, in the world frame."""

    name: str
    kind: Literal["stop", "station", "charger"]
    x_m: float
    y_m: float
    bays: int = 0
    """Of a station."""
    power_kw: float = 0.0
    calls: list[list[str]] = field(default_factory=list)
    """The `vehicle` and the `place` by which each `Event` there names it."""


@dataclass(frozen=True)
class Markings:
    """What has changed by `time_s`. Lines are [points, 3] in the world frame, and a height of NaN
    means on the ground."""

    time_s: float
    routes: Mapping[int, Floats] = field(default_factory=dict)
    """By entity: the way to its next stop, for those that have a new one."""
    obstacles: Sequence[Floats] | None = None
    """All outlines and closed roads, or None if they are as they were; likewise `sites`."""
    sites: Sequence[Site] | None = None
    keys: Floats = field(default_factory=lambda: np.zeros(0))
    """For `Episode.markings`, to ask what changes after this."""

    def __bool__(self) -> bool:
        return bool(self.routes) or self.obstacles is not None or self.sites is not None

    def packed(self) -> tuple[dict[str, Any], Floats]:
        """As JSON values, and the points of all lines. The keys are left out."""
        fields = {
            "time_s": self.time_s,
            "routes": [(entity, len(points)) for entity, points in self.routes.items()],
            "obstacles": None if self.obstacles is None else list(map(len, self.obstacles)),
            "sites": None if self.sites is None else list(map(vars, self.sites)),
        }
        lines = [np.zeros((0, 3)), *self.routes.values(), *(self.obstacles or ())]
        return fields, np.concatenate(lines)

    @classmethod
    def unpacked(cls, fields: Mapping[str, Any], points: Floats) -> Self:
        routes, outlines, sites = dict(fields["routes"]), fields["obstacles"], fields["sites"]
        ends = np.cumsum([*routes.values(), *(outlines or ())], dtype=int)
        lines = np.split(points.reshape(-1, 3), ends)[:-1]
        return cls(
            float(fields["time_s"]),
            dict(zip(routes, lines, strict=False)),
            None if outlines is None else lines[len(routes) :],
            None if sites is None else [Site(**site) for site in sites],
        )


class MarkingSource:
    """A kind of episode says here what it has. A key is a number that changes when its thing does,
    so that asking at every frame costs little. A key of 0 means that there is no such thing."""

    def __init__(self, frame: Frame, keeper: "StopKeeper | None" = None) -> None:
        self.frame, self._keeper = frame, keeper

    def route_keys(self) -> Floats:
        """By entity."""
        return np.zeros(0)

    def route(self, entity: int) -> Records:
        """With `x_m`, `y_m` and `z_m`."""
        raise NotImplementedError

    def obstacles_key(self) -> float:
        return 0.0

    def obstacles(self) -> list[Floats]:
        return []

    def coordinates(self, vehicle: int) -> Coordinates:
        """Of the visits of one of the keeper's vehicles."""
        return "map"

    def since(self, time_s: float, known: Floats, is_start: bool) -> Markings:
        days = self._keeper.days.values() if self._keeper else ()
        sites_key = sum(1 + len(day.visits) for day in days)
        keys = np.append([self.obstacles_key(), sites_key], self.route_keys())
        before = np.zeros(len(keys))
        before[: len(known)] = known[: len(keys)]
        if is_start and not sites_key:  # the routes are still those of the scene
            before[_FIRST_ROUTE:] = keys[_FIRST_ROUTE:]
        is_new, routes, room = keys != before, {}, MOST_POINTS
        for entity in np.flatnonzero((is_new & (keys != 0))[_FIRST_ROUTE:]).tolist():
            if room > 0:
                routes[entity] = simplified(_points(self.route(entity)))
                room -= len(routes[entity])
            else:
                keys[_FIRST_ROUTE + entity] = before[_FIRST_ROUTE + entity]
        return Markings(
            time_s,
            routes,
            self.obstacles() if is_new[0] else None,
            _sites(self._keeper, self.frame, self.coordinates) if is_new[1] else None,
            keys,
        )

    def outlines(self, geometries: Iterable[Any]) -> list[Floats]:
        """Of shapely geometries in map coordinates."""
        return [
            np.c_[line, np.full(len(line), np.nan)] for line in outlines(self.frame, geometries)
        ]


def outlines(frame: Frame, geometries: Iterable[Any]) -> list[Floats]:
    """[points, 2] in the world frame, for each ring, line and point of shapes on the map."""
    import shapely

    shapes = shapely.get_parts(shapely.get_parts(list(geometries)))
    lines = [*shapely.get_rings(shapes), *shapes[shapely.get_dimensions(shapes) < 2]]
    return [np.column_stack(frame.to_world(*shapely.get_coordinates(x).T)) for x in lines]


def simplified(points: Floats) -> Floats:
    """By Douglas and Peucker's method, both from above and in profile."""
    import shapely

    if len(points) < 3:
        return points
    x_m, y_m, z_m = points.T
    along_m = np.append(0.0, np.hypot(np.diff(x_m), np.diff(y_m)).cumsum())
    rows = np.arange(len(points), dtype=float)  # carried through as the third coordinate
    views = shapely.linestrings([np.c_[x_m, y_m, rows], np.c_[along_m, z_m, rows]])
    kept = shapely.simplify(views, TOLERANCE_M, preserve_topology=False)
    return points[np.unique(shapely.get_coordinates(kept, include_z=True)[:, 2]).astype(int)]


def _points(path: Records) -> Floats:
    return np.column_stack([path["x_m"], path["y_m"], path["z_m"]]).astype(float)


def _sites(
    keeper: "StopKeeper | None", frame: Frame, coordinates: Callable[[int], Coordinates]
) -> list[Site]:
    if keeper is None:
        return []

    def in_world(point: tuple[float, float], kind: Coordinates) -> tuple[float, float]:
        x_m, y_m = frame.to_world(*frame.from_written([point], kind))
        return float(x_m[0]), float(y_m[0])

    sites: dict[object, Site] = {}
    for name, station in keeper.stations.by_name.items():
        x_m, y_m = in_world(station.at, station.coordinates)
        power_kw = station.power_kw or 0.0
        sites[name] = Site(
            name, "charger" if power_kw else "station", x_m, y_m, station.bays, power_kw
        )
    for vehicle, day in keeper.days.items():
        for visit in {(v.name, v.station, v.point): v for v in day.visits}.values():
            if visit.is_goal:
                continue
            key = visit.station if visit.station in sites else (visit.name, visit.point)
            if key not in sites:
                x_m, y_m = in_world(visit.point, coordinates(vehicle))
                kind: Literal["charger", "stop"] = "charger" if visit.power_kw else "stop"
                sites[key] = Site(visit.name, kind, x_m, y_m, power_kw=visit.power_kw)
            sites[key].calls.append([day.name, visit.name])
    return list(sites.values())
