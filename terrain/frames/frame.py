"""How a map's own coordinates relate to the world frame and to longitude and latitude.

The world frame is east, north and up in true ground metres. Where a projection's scale is within
0.1% of 1 it is the map's own frame, in metres. Elsewhere (degrees, Web Mercator) it is centred on
the map and tied to it by a quadratic, which a kernel evaluates in a dozen multiplications.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats
from navcore.errors import InputError
from terrain.frames.geodesy import WGS84, Ellipsoid, Pair, parse_crs, transformer, unit_size

Bounds = tuple[float, float, float, float]
"""West, south, east, north."""
Coordinates = Literal["map", "lonlat", "latlon"]
Quadratic = tuple[float, ...]
"""Coefficients of 1, x, y, x², xy and y²."""

NOMINAL_SCALE_TOLERANCE = 1e-3
MAX_DISTORTION = 0.02
"""A map whose lengths are off by a larger share in one flat frame is refused."""
NEWTON_STEPS = 5


@dataclass(frozen=True)
class Frame:
    """`Frame()` is plain metres with no georeference, and `Frame(crs, offset)` takes the map's
    coordinates as metres as they stand. `Frame.fitted` corrects for units and scale."""

    crs: str | None = None
    offset: tuple[float, float] = (0.0, 0.0)
    """Map coordinates less those of the CRS, as SUMO's `netOffset`."""
    map_x: Quadratic = (0.0, 1.0, 0.0, 0.0, 0.0, 0.0)
    map_y: Quadratic = (0.0, 0.0, 1.0, 0.0, 0.0, 0.0)
    nominal: bool = True
    """Whether the map's units are taken at face value."""
    distortion: float = 0.0
    """The largest relative error of a short distance in the world frame, within the map."""
    centre_m: tuple[float, float] = (0.0, 0.0)
    """The world point about which the quadratics were fitted."""

    @classmethod
    def fitted(cls, crs: str | None, bounds: Bounds) -> "Frame":
        """The frame in true ground metres for a map that covers `bounds`."""
        if crs is None:
            return cls()
        parsed, unit = parse_crs(crs), unit_size(crs)
        nominal = cls(crs, map_x=(0, 1 / unit, 0, 0, 0, 0), map_y=(0, 0, 1 / unit, 0, 0, 0))
        if parsed.geodetic_crs is None:  # a site's own grid
            return nominal
        points = _ControlPoints(crs, bounds)
        if not parsed.is_geographic and points.distortion(nominal) <= NOMINAL_SCALE_TOLERANCE:
            return nominal
        map_x, map_y = points.fit()
        distortion = points.distortion(cls(crs, map_x=map_x, map_y=map_y, nominal=False))
        return cls(crs, map_x=map_x, map_y=map_y, nominal=False, distortion=distortion)

    def through(self, world_m: Pair, on_map: Pair) -> "Frame":
        """The same map under another world frame, in which these points lie at `world_m`."""
        x0, y0 = float(world_m[0].mean()), float(world_m[1].mean())
        x, y = world_m[0] - x0, world_m[1] - y0
        fitted = _least_squares([np.ones_like(x), x, y, x * x, x * y, y * y], on_map)
        map_x, map_y = (_moved(coefficients, x0, y0) for coefficients in fitted)
        return replace(self, map_x=map_x, map_y=map_y, nominal=False, centre_m=(x0, y0))

    @property
    def is_identity(self) -> bool:
        """Whether world coordinates are the map's."""
        return (self.map_x, self.map_y) == (Frame.map_x, Frame.map_y)

    @property
    def in_degrees(self) -> bool:
        return self.crs is not None and parse_crs(self.crs).is_geographic

    @property
    def crs_name(self) -> str | None:
        return None if self.crs is None else parse_crs(self.crs).name

    def to_map(self, x_m: ArrayLike, y_m: ArrayLike) -> Pair:
        x, y = np.asarray(x_m, float), np.asarray(y_m, float)
        return _evaluate(self.map_x, x, y), _evaluate(self.map_y, x, y)

    def to_world(self, map_x: ArrayLike, map_y: ArrayLike) -> Pair:
        """The inverse of `to_map`, for points on or near the map."""
        # Unwrapping a lone point makes its arithmetic several times as fast.
        u, v = np.asarray(map_x, float)[()], np.asarray(map_y, float)[()]
        x, y = (np.asarray(at, float)[()] for at in self.centre_m)
        for _ in range(1 if self.nominal else NEWTON_STEPS):
            du, dv = u - _evaluate(self.map_x, x, y), v - _evaluate(self.map_y, x, y)
            (ux, uy), (vx, vy) = _gradient(self.map_x, x, y), _gradient(self.map_y, x, y)
            determinant = ux * vy - uy * vx
            x, y = x + (du * vy - dv * uy) / determinant, y + (dv * ux - du * vx) / determinant
        return x, y

    def map_to_crs(self, map_x: ArrayLike, map_y: ArrayLike, crs: str = WGS84) -> Pair:
        """Map coordinates in another system; longitude and latitude by default."""
        x, y = np.subtract(map_x, self.offset[0]), np.subtract(map_y, self.offset[1])
        x, y = transformer(self._known_crs(), crs).transform(x, y)
        return np.asarray(x), np.asarray(y)

    def crs_to_map(self, x: ArrayLike, y: ArrayLike, crs: str = WGS84) -> Pair:
        own = self._known_crs()
        x, y = transformer(crs, own).transform(np.asarray(x, float), np.asarray(y, float))
        if self.in_degrees and not self.nominal:  # the map may run 0 to 360, or across 180
            turn = math.tau / unit_size(own)
            with np.errstate(invalid="ignore"):
                x = x - turn * np.round(np.subtract(x, self.to_map(*self.centre_m)[0]) / turn)
        return np.add(x, self.offset[0]), np.add(y, self.offset[1])

    def to_lonlat(self, x_m: ArrayLike, y_m: ArrayLike) -> Pair:
        """World coordinates as WGS 84 longitude and latitude."""
        return self.map_to_crs(*self.to_map(x_m, y_m))

    def as_written(self, x_m: float, y_m: float, coordinates: Coordinates) -> tuple[float, float]:
        """A world point as a user would write it."""
        x, y = map(float, (self.to_map if coordinates == "map" else self.to_lonlat)(x_m, y_m))
        return (y, x) if coordinates == "latlon" else (x, y)

    def from_written(self, points: ArrayLike, coordinates: Coordinates) -> Pair:
        """The map coordinates of users' points, one a row, on the map or off it."""
        x, y = np.asarray(points, float).T[:: -1 if coordinates == "latlon" else 1]
        return (x, y) if coordinates == "map" else self.crs_to_map(x, y)

    def locate(
        self,
        point: tuple[float, float],
        coordinates: Coordinates,
        bounds: Bounds,
        on_map: Callable[[float, float], bool] | None = None,
    ) -> tuple[float, float]:
        """A user's point in map coordinates, or an error that says why it is off the map.

        `on_map` refines `bounds`; both are in map coordinates.
        """
        west, south, east, north = bounds

        def read(a: float, b: float, kind: Coordinates) -> tuple[float, float] | None:
            a, b = (b, a) if kind == "latlon" else (a, b)
            x, y = (a, b) if kind == "map" else map(float, self.crs_to_map(a, b))
            inside = west <= x <= east and south <= y <= north and (not on_map or on_map(x, y))
            return (x, y) if inside else None

        a, b = point
        if not (math.isfinite(a) and math.isfinite(b)):
            raise InputError(f"the point {a},{b} is not a pair of finite numbers")
        if found := read(a, b, coordinates):
            return found
        remedy = "choose a point within it"
        if read(b, a, coordinates):
            names = "x and y" if coordinates == "map" and not self.in_degrees else _DEGREES
            remedy = f"{names} look swapped: try {b:.10g},{a:.10g}"
        elif coordinates == "map" and self.is_on_earth:
            kinds: tuple[Coordinates, ...] = ("lonlat", "latlon")
            remedy = next((f"for {_DEGREES} add --{k}" for k in kinds if read(a, b, k)), remedy)
        raise InputError(
            f"the point {a:.10g},{b:.10g} is off the map, which spans x {west:.10g} to "
            f"{east:.10g} and y {south:.10g} to {north:.10g}; {remedy}",
            "OFF_MAP",
        )

    @property
    def is_on_earth(self) -> bool:
        """Whether it has longitudes and latitudes, unlike a site grid or a map of Mars."""
        try:
            return bool(transformer(WGS84, self._known_crs()))
        except InputError:
            return False

    def _known_crs(self) -> str:
        if self.crs is None:
            raise InputError(
                "the map has no coordinate system, so it has no longitude and latitude; "
                "use its own coordinates, or name its system with --crs"
            )
        return self.crs


_DEGREES = "latitude and longitude"


def _evaluate(c: Quadratic, x: Floats, y: Floats) -> Floats:
    return c[0] + x * (c[1] + c[3] * x + c[4] * y) + y * (c[2] + c[5] * y)


def _gradient(c: Quadratic, x: Floats, y: Floats) -> Pair:
    return c[1] + 2 * c[3] * x + c[4] * y, c[2] + c[4] * x + 2 * c[5] * y


def _moved(c: Quadratic, x0: float, y0: float) -> Quadratic:
    """The quadratic of x and y that equals `c` of x - x0 and y - y0."""
    origin = np.array(-x0), np.array(-y0)
    return float(_evaluate(c, *origin)), *map(float, _gradient(c, *origin)), *c[3:]


def _least_squares(terms: list[Floats], values: Pair) -> list[tuple[float, ...]]:
    """The weights of the terms, for each of two values. Terms are scaled alike for accuracy."""
    columns = np.column_stack(terms)
    norms = np.linalg.norm(columns, axis=0)
    fitted = np.linalg.lstsq(columns / norms, np.column_stack(values))[0]
    return [tuple(weights) for weights in (fitted.T / norms).tolist()]


class _ControlPoints:
    """True distances among a lattice of points across a map."""

    _LATTICE = np.linspace(-0.45, 0.45, 7)
    _LEAST_SPAN_M = 100.0
    _EARTH_RADIUS_M = 6.4e6

    def __init__(self, crs: str, bounds: Bounds) -> None:
        west, south, east, north = bounds
        unit_m = unit_size(crs) * (self._EARTH_RADIUS_M if parse_crs(crs).is_geographic else 1)
        span_x, span_y = np.maximum([east - west, north - south], self._LEAST_SPAN_M / unit_m)
        self.ellipsoid = Ellipsoid(crs)
        self.step = 10.0 / unit_m
        self.centre = (west + east) / 2, (south + north) / 2
        across, up = (axis.ravel() for axis in np.meshgrid(self._LATTICE, self._LATTICE))
        self.x, self.y = self.centre[0] + across * span_x, self.centre[1] + up * span_y
        self.east_m, self.north_m = self.ellipsoid.offsets(*self.centre, self.x, self.y)
        if not np.isfinite(self.east_m + self.north_m).all():
            raise InputError(
                f"x {west:.10g} to {east:.10g} and y {south:.10g} to {north:.10g} is not a place "
                f"in '{parse_crs(crs).name}'; give the right system with --crs"
            )

    def fit(self) -> tuple[Quadratic, Quadratic]:
        """World to map, with the world's y axis along the map's at the centre."""
        x0, y0 = self.centre
        turn = math.atan2(*map(float, self.ellipsoid.offsets(x0, y0, x0, y0 + self.step)))
        x = self.east_m * math.cos(turn) - self.north_m * math.sin(turn)
        y = self.east_m * math.sin(turn) + self.north_m * math.cos(turn)
        map_x, map_y = _least_squares([x, y, x * x, x * y, y * y], (self.x - x0, self.y - y0))
        return (x0, *map_x), (y0, *map_y)

    def distortion(self, frame: Frame) -> float:
        errors = []
        for dx, dy in ((self.step, 0.0), (0.0, self.step)):
            true_m = np.hypot(*self.ellipsoid.offsets(self.x, self.y, self.x + dx, self.y + dy))
            moved = np.subtract(
                frame.to_world(self.x + dx, self.y + dy), frame.to_world(self.x, self.y)
            )
            errors.append(np.abs(np.hypot(*moved) / true_m - 1))
        return float(np.nan_to_num(errors, nan=np.inf).max())
