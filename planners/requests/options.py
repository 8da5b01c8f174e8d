"""What a route is asked for."""

from datetime import datetime, time
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import field_validator, model_validator

from navcore.knobs import knob
from plant.environment import EnvironmentKeys
from roadnet.hours import parse_period

if TYPE_CHECKING:
    from plant.vehicle import Vehicle

Objective = Literal["energy", "time", "distance", "climb"]
COST_UNITS = {"energy": "kJ", "time": "s", "distance": "m", "climb": "m"}
ROAD_OPTIONS = ("avoid", "depart", "turn_round", "alternatives")
"""These mean nothing on a raster."""
REQUEST_OPTIONS = {*ROAD_OPTIONS, "charge", "reserve", "snap_m", "compare"}
"""No cost depends on these, so routers that differ only in them share all that they build."""


class RouteOptions(EnvironmentKeys):
    """The same for every trip of a router. A value left out is the vehicle's own."""

    objective: Objective = knob("energy", "", "What the route has least of.")
    time_weight_kw: float = knob(
        0.0, "kJ/s", "Blends time into `energy`: the kJ that one second is worth.", ge=0, le=1e6
    )
    limits: Literal["slope", "heading", "none"] = knob(
        "slope", "", "What blocks: steep ground, ground too steep for the heading, or only voids."
    )
    grid_path: bool = knob(
        False, "", "The plain optimal path between cell centres, with no snapping or shaping."
    )
    coarse: bool = knob(
        False, "", "Search from coarse to fine: much faster on a large raster, but approximate."
    )
    compare: bool = knob(False, "", "Also say what the route saves against the shortest one.")

    speed_mps: float | None = knob(None, "m/s", "The cruise speed.", ge=0.1, le=120)
    driver: Literal["calm", "normal", "brisk"] | None = knob(
        None, "", "How the vehicle is driven: calm, normal (the default) or brisk."
    )
    c_rr: float | None = knob(None, "", "The rolling coefficient.", ge=0.0005, le=0.5)
    payload_kg: float | None = knob(None, "kg", "The load carried.", ge=0, le=2e5)
    charge: float | None = knob(
        None, "", "How full the battery or tank is at the start; 1 is full.", ge=0, le=1
    )
    reserve: float = knob(0.0, "", "The charge that must be left all along the route.", ge=0, le=1)

    grip: float | None = knob(
        None, "", "The dry friction coefficient: 0.7 off road and 0.9 on roads.", ge=0.05, le=2
    )
    tip_margin: float = knob(
        0.8, "", "The share of the static stability factor that a slope may use.", ge=0.05, le=1
    )
    max_grade: float | None = knob(
        None, "", "Your own limit on the grade, up and down, as rise over run.", ge=0.001, le=2
    )
    max_side_slope: float | None = knob(
        None, "", "Your own limit on the slope across the route, likewise.", ge=0.001, le=2
    )
    min_radius_m: float | None = knob(
        None, "m", "Your own limit on the radius of bends, off road.", ge=0.1, le=1000
    )
    risk_weight: float = knob(
        4.0, "", "A metre at risk r costs as much as weight · r more level metres.", ge=0, le=1000
    )
    clearance_m: float = knob(
        0.4, "m", "The gap kept between the vehicle's body and blocked cells.", ge=0, le=20
    )
    snap_m: float | None = knob(
        None,
        "m",
        "How far an end may move to usable ground (20 by default), or to a road.",
        ge=0,
        le=1e5,
    )
    avoid: tuple[str, ...] = knob(
        (),
        "",
        "Close a road by its name, number or id, or a kind: toll, ferry, motorway or unpaved.",
        max_length=10_000,
    )
    depart: str | None = knob(
        None,
        "",
        "When the trip starts, for roads with hours: 08:30, 2026-03-02T08:30 or 08:00/17:00. "
        "Without it the stricter sign counts.",
    )
    turn_round: bool | None = knob(
        None, "", "Whether it may turn round at a via point: by default yes on OpenStreetMap."
    )
    alternatives: int | None = knob(
        None, "", "On roads, also offer up to this many other good routes.", ge=0, le=10
    )

    @field_validator("avoid", mode="before")
    @classmethod
    def _several(cls, value: Any) -> Any:
        given = [value] if isinstance(value, str | int) else () if value is None else value
        if not isinstance(given, list | tuple | set):
            return given
        return [str(item).strip() if isinstance(item, str | int) else item for item in given]

    @field_validator("depart", mode="before")
    @classmethod
    def _a_time(cls, value: Any) -> Any:
        text = value.isoformat() if isinstance(value, datetime | time) else value
        if isinstance(text, str):
            parse_period(text)
        return text

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.time_weight_kw and self.objective != "energy":
            raise ValueError("time_weight_kw blends time into energy; use the objective 'energy'")
        if self.min_radius_m and self.grid_path:
            raise ValueError("a grid path has corners, so it cannot keep min_radius_m; drop one")
        return self

    @property
    def limits_slopes(self) -> bool:
        """Whether the user has a limit of their own on the grade or the side slope."""
        return self.max_grade is not None or self.max_side_slope is not None

    @property
    def cost_unit(self) -> str:
        return COST_UNITS[self.objective]


def costs_key(vehicle: "Vehicle", options: RouteOptions, with_load: bool = True) -> str:
    """Equal for requests whose routers build the same things. On roads the load is not in it."""
    unused = REQUEST_OPTIONS if with_load else {*REQUEST_OPTIONS, "payload_kg"}
    return vehicle_key(vehicle, with_load) + options.model_dump_json(exclude=unused)


def vehicle_key(vehicle: "Vehicle", with_load: bool = True) -> str:
    """All of a vehicle that a cost can depend on."""
    return vehicle.model_dump_json(exclude={"charge"} if with_load else {"charge", "payload_kg"})
