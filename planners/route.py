"""A planned route: its figures, and its path when that is asked for."""

import math
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import InputError, NoRouteError, Reason
from plant.energy.fuels import Carrier
from plant.tracking.records import PathPoint
from terrain.frames.frame import Frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from planners.output.pictures import PlottedRoute
    from planners.stretches import Course
    from terrain.heights import Terrain

Status = Literal["ok", "unreachable", "invalid"]


class Request(NamedTuple):
    """What a route was planned for."""

    vehicle: str = ""
    payload_kg: float = 0.0
    objective: str = ""
    carrier: Carrier = Carrier()


class RouteDetail(Protocol):
    """The bulky parts of a route, which `Route` describes. They may be made when first read."""

    @property
    def path(self) -> Records: ...
    @property
    def ways(self) -> tuple[str, ...]: ...
    @property
    def via_distances_m(self) -> tuple[float, ...]: ...
    @property
    def ledger_kj(self) -> dict[str, float]: ...


@dataclass(frozen=True, eq=False)
class StoredDetail:
    path: Records = field(default_factory=lambda: PathPoint.zeros(0))
    ledger_kj: dict[str, float] = field(default_factory=dict)
    ways: tuple[str, ...] = ()
    via_distances_m: tuple[float, ...] = ()
    legs: list[dict[str, float]] = field(default_factory=list)
    geometry: Floats | None = None
    """Without these two, they are read off the path."""
    steps: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Route:
    """Unless `status` is "ok", `reason` says why, the figures are NaN and the path is empty.

    A checked line that is blocked keeps both.
    """

    status: Status = "ok"
    reason: str = ""
    name: str = ""
    cost: float = math.nan
    """The search's optimum before shaping, in the objective's unit."""
    length_m: float = math.nan
    climb_m: float = math.nan
    descent_m: float = math.nan
    max_grade: float = math.nan
    """The steepest rise over run along the path, up or down."""
    max_side_slope: float = math.nan
    """The steepest across it. A road's banking is left out."""
    time_s: float = math.nan
    energy_kj: float = math.nan
    """What leaves the battery or tank, net of recovery."""
    recovered_kj: float = math.nan
    lowest_charge: float = math.nan
    final_charge: float = math.nan
    start_snap_m: float = math.nan
    """How far the route's start lies from the one asked for."""
    goal_snap_m: float = math.nan
    approximate: bool = False
    """Whether `cost` may be above the optimum."""
    notes: tuple[str, ...] = ()
    """What was assumed or changed to find this route."""
    shortest: dict[str, float] = field(default_factory=dict, repr=False)
    """With the option `compare`: the shortest route's figures, and what this one saves."""
    driven: dict[str, Any] = field(default_factory=dict, repr=False)
    """What happened when a plant drove it, if one did."""
    frame: Frame = field(default=Frame(), repr=False)
    detail: RouteDetail = field(default_factory=StoredDetail, repr=False)
    reason_code: Reason | Literal[""] = field(default="", repr=False)
    """`reason` for programs, such as "LOW_CHARGE"."""
    request: Request = field(default=Request(), repr=False)
    shortest_route: "Route | None" = field(default=None, repr=False)
    """With the option `compare`: the route that `shortest` speaks of."""
    alternatives: "tuple[Route, ...]" = field(default=(), repr=False)
    """With that option: other good routes, the cheapest first."""
    verified: bool | None = field(default=None, repr=False)
    """With `verify`, if it was driven: whether it arrives on the `full` plant."""
    problems: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    """Of a checked line: each stretch that blocks, with its `cause`, `from_m`, `to_m`, `x`, `y` and
    `reason`, and where it can be measured, the `value` and the `limit`."""

    @staticmethod
    def refused(
        error: InputError | NoRouteError, name: str, frame: Frame, request: Request
    ) -> "Route":
        status: Status = "invalid" if isinstance(error, InputError) else "unreachable"
        return Route(
            status, str(error), name, frame=frame, reason_code=error.reason, request=request
        )

    @property
    def path(self) -> Records:
        """`PathPoint`; `frame.to_map` and `frame.to_lonlat` georeference it."""
        return self.detail.path

    @property
    def geometry(self) -> Floats:
        """[points, 3] in map coordinates, with heights. On roads it is the vertices of the lanes
        driven, and far quicker to get than the path; elsewhere it is the path's points."""
        found = getattr(self.detail, "geometry", None)
        return self.map_points() if found is None else found

    @property
    def ways(self) -> tuple[str, ...]:
        """On roads, the ids of the edges driven."""
        return self.detail.ways

    @property
    def via_distances_m(self) -> tuple[float, ...]:
        """The `distance_m` of the path at which it passes each via point."""
        return self.detail.via_distances_m

    @property
    def legs(self) -> list[dict[str, float]]:
        """With via points: each leg's `length_m`, `time_s` and `energy_kj`. They sum to ours."""
        if not self.via_distances_m:
            return []
        # Roads and servers have them without the path.
        legs = getattr(self.detail, "legs", None) or self.course().legs()
        return [leg | self.request.carrier.amounts(leg["energy_kj"]) for leg in legs]

    @property
    def steps(self) -> list[dict[str, Any]]:
        """On roads, its directions: each with a `name`, an `instruction` and a `length_m`."""
        steps = getattr(self.detail, "steps", ())
        return [step | self.request.carrier.amounts(step["energy_kj"]) for step in steps]

    @property
    def stretches(self) -> list[dict[str, Any]]:
        """Short pieces of it, each with its `grade`, `side_slope`, `speed_mps` and `charge`."""
        return self.course().stretches() if self.has_path else []

    def course(self) -> "Course":
        from planners.stretches import Course

        totals = self.length_m, self.time_s, self.energy_kj
        return Course(self._with_path().path, self.via_distances_m, totals, self.problems)

    @property
    def ledger_kj(self) -> dict[str, float]:
        return self.detail.ledger_kj

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def has_path(self) -> bool:
        return self.ok or bool(self.problems)

    def _with_path(self) -> "Route":
        return self if self.has_path else self.check()

    @property
    def energy_kj_per_km(self) -> float:
        return self.energy_kj * 1000 / self.length_m if self.length_m else 0.0

    @property
    def energy_kwh(self) -> float:
        return self.amounts()["energy_kwh"]

    @property
    def fuel_l(self) -> float:
        """NaN for an electric vehicle."""
        return self.amounts().get("fuel_l", math.nan)

    @property
    def co2_kg(self) -> float:
        """From the exhaust."""
        return self.amounts()["co2_kg"]

    def amounts(self) -> dict[str, Any]:
        return self.request.carrier.amounts(self.energy_kj)

    def check(self) -> "Route":
        """The route itself, or the error that its status stands for."""
        if not self.ok:
            kind = InputError if self.status == "invalid" else NoRouteError
            raise kind(self.reason, self.reason_code or None)
        return self

    def map_points(self) -> Floats:
        """[points, 3]: the path in map coordinates, with heights."""
        path = self.path
        return np.column_stack([*self.frame.to_map(path["x_m"], path["y_m"]), path["z_m"]])

    @property
    def x(self) -> Floats:
        """Along the path, in map coordinates."""
        return self.map_points()[:, 0]

    @property
    def y(self) -> Floats:
        return self.map_points()[:, 1]

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """A GeoJSON feature, so in longitude and latitude if the map has them."""
        from terrain.frames.geojson import feature, line_string

        return feature(self.frame, line_string(self.map_points()), self.properties())

    def properties(self) -> dict[str, Any]:
        """The request and the summary as flat fields, such as `driven_time_s`."""
        from terrain.frames.geojson import flattened

        request = {**self.request._asdict(), **self.summary()}
        del request["carrier"]
        request.pop("alternatives", None)  # they are features of their own
        if self.problems:
            request["problems"] = [problem["reason"] for problem in self.problems]
        return flattened(request)

    def plot(self, ax: "Axes | None" = None, terrain: "Terrain | None" = None) -> "Axes":
        """Draw it in map coordinates: on `ax`, or on a new figure above its height profile."""
        from planners.output.pictures import plot_lines

        return plot_lines(self._with_path().lines(), self.frame, terrain, ax)

    def lines(self, number: int = 1) -> "list[PlottedRoute]":
        """What a picture shows of it, as the trip with this number."""
        from planners.output.pictures import PlottedRoute, caption

        name = self.name or f"trip {number}"
        shown = [(self, name, False), (self.shortest_route, "shortest", True)]
        shown += [(r, f"alternative {n}", True) for n, r in enumerate(self.alternatives, start=1)]
        return [
            PlottedRoute(
                caption(label, route.figures()), route.map_points(), route.path["distance_m"], dash
            )
            for route, label, dash in shown
            if route and route.has_path
        ]

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the route alone, and not the router or the connection behind it."""
        rest = self.ways, self.via_distances_m, self.legs, getattr(self.detail, "geometry", None)
        stored = StoredDetail(self.path, self.ledger_kj, *rest, self.steps)
        return {**vars(self), "detail": stored}

    def figures(self) -> dict[str, float]:
        own = {name: getattr(self, name) for name in (*FIGURES, "energy_kj_per_km")}
        return own | self.amounts()

    def summary(self) -> dict[str, Any]:
        """Everything but the path, ready for JSON."""
        figures = {k: v if math.isfinite(v) else None for k, v in self.figures().items()}
        optional = {
            "name": self.name,
            "reason": self.reason,
            "reason_code": self.reason_code,
            "approximate": self.approximate,
            "notes": list(self.notes),
            "problems": list(self.problems),
            "legs": self.legs,
            "ledger": self.ledger_kj,
            "shortest": self.shortest,
            "driven": self.driven,
            "alternatives": [route.summary() for route in self.alternatives],
        }
        given = {name: value for name, value in optional.items() if value}
        verified = {} if self.verified is None else {"verified": self.verified}
        return {"status": self.status, **figures, **verified, **given}


FIGURES = tuple(item.name for item in fields(Route) if item.type is float)
"""The numbers of a route, in the order in which `Route` takes them after the name."""
