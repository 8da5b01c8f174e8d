"""The settings of a crowd. Each may be set in the file, with `--set`, and between ticks."""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any, Literal

from navcore.errors import InputError
from navcore.knobs import Settings, knob
from planners.requests.options import Objective, RouteOptions
from planners.router import check_top_speed
from plant.environment import EnvironmentKeys
from plant.tracking.path_follower import LOOK_AHEAD_S, SPEED_GAIN_PER_S
from plant.vehicle import Vehicle

ARRIVE_M = 2.0


class Navigator(Settings):
    look_ahead_s: float = knob(
        LOOK_AHEAD_S, "s", "The look-ahead time of pure pursuit.", ge=0.1, le=5
    )
    goal_gain: float = knob(
        SPEED_GAIN_PER_S,
        "1/s",
        "Acceleration for each m/s of planned speed.",
        ge=0.1,
        le=20,
    )
    damping: float = knob(
        SPEED_GAIN_PER_S,
        "1/s",
        "Deceleration for each m/s of speed. Above goal_gain, vehicles drive slower than planned.",
        ge=0.1,
        le=100,
    )
    barrier_gain: float = knob(0.5, "1/s²", "How strongly blocked cells repel.", ge=0, le=1e3)
    barrier_range_m: float = knob(7.0, "m", "How far from the body they repel.", ge=0.5, le=50)
    grade_gain: float = knob(
        800.0,
        "m²/s²",
        "How strongly slopes repel, for each unit of grade cost gained in a metre.",
        ge=0,
        le=1e5,
    )
    hard_gain: float = knob(20.0, "m/s²", "The push away from infeasible cells.", ge=0, le=1e4)
    hard_range_m: float = knob(2.0, "m", "From the body: where that push ends.", ge=0.1, le=50)
    steer_share: float = knob(1.0, "", "The share of the sideways force that steers.", ge=0, le=1)
    block_infeasible: bool = knob(True, "", "Whether vehicles take infeasible cells for walls.")
    wall_gap_m: float = knob(2.0, "m", "How far short of a wall a vehicle stops.", ge=0, le=50)
    arrive_m: float = knob(ARRIVE_M, "m", "Within this of its goal it has arrived.", ge=0, le=100)
    stray_m: float = knob(
        1.5, "m", "Farther off its path than this, it stops and finds a way back.", ge=0.3, le=100
    )
    reverse_mps: float = knob(2.0, "m/s", "The most speed in reverse.", ge=0.3, le=10)
    replan: bool = knob(True, "", "Whether a vehicle whose route is blocked plans a new one.")
    give_up_s: float = knob(
        300.0,
        "s",
        "It gives up after this long without progress, its own or its queue's.",
        ge=1,
        le=1e8,
    )


class Avoidance(Settings):
    enabled: bool = knob(True, "", "Whether vehicles avoid one another. Contacts count either way.")
    margin_m: float = knob(0.35, "m", "Kept clear around each body.", ge=0.15, le=5)
    gap_m: float = knob(1.0, "m", "A vehicle stops this much farther from another.", ge=0.1, le=20)
    period_s: float = knob(0.4, "s", "How often reservations are renewed.", ge=0.01, le=1)
    horizon_s: float = knob(
        5.0, "s", "How far a vehicle looks past its reservation, at cruise speed.", ge=1, le=30
    )
    patience_s: float = knob(2.0, "s", "How long a jam lasts before it is broken.", ge=0.5, le=600)
    pass_below: float = knob(
        0.8, "", "It overtakes one whose cruise speed is below this share of its own.", ge=0, le=1
    )


class Modulators(Settings):
    tire_onset: float = knob(0.7, "", "The tire_use past which damping rises.", ge=0, le=0.99)
    tire_gain: float = knob(0.0, "", "The share by which it has risen at a use of 1.", ge=0, le=100)
    tip_onset: float = knob(
        0.4, "", "The load transfer past which damping and the hard barrier rise.", ge=0, le=0.99
    )
    tip_gain: float = knob(0.0, "", "The share by which they have risen at 1.", ge=0, le=100)


class Sensing(Settings):
    enabled: bool = knob(False, "", "Whether obstacles must be discovered by rays.")
    rays: int = knob(64, "", "Rays in a scan.", ge=1, le=4096)
    field_of_view_deg: float = knob(360.0, "°", "About the heading.", gt=0, le=360)
    range_m: float = knob(40.0, "m", "The length of a ray.", ge=1, le=2000)
    period_ticks: int = knob(5, "", "Ticks between scans.", ge=1, le=10_000)
    hit_odds: float = knob(2.0, "", "Log-odds gained by a cell that stops a ray.", gt=0, le=100)
    miss_odds: float = knob(1.0, "", "Log-odds lost by one that lets a ray by.", ge=0, le=100)
    most_odds: float = knob(4.0, "", "The most log-odds that a cell can gain.", gt=0, le=1e3)
    blocked_odds: float = knob(1.0, "", "From these log-odds on a cell is blocked.", gt=0, le=1e3)
    memory_s: float | None = knob(
        None, "s", "A cell is forgotten this long after its last hit; by default never.", gt=0
    )
    unknown: Literal["free", "blocked"] = knob(
        "free", "", "With 'blocked', vehicles drive only on cells that a ray has passed."
    )


class SurfaceKnobs(Settings):
    soft_gain: float = knob(
        400.0,
        "m²/s²",
        "The surface's force, for each unit of risk gained in a metre.",
        ge=0,
        le=1e5,
    )
    hard_gain: float = knob(20.0, "m/s²", "The push away from a risk near 1.", ge=0, le=1e4)


def _as_routers_have(name: str) -> Any:
    return copy(RouteOptions.model_fields[name])


class TerrainKnobs(Settings):
    limits: Literal["slope", "heading", "none"] = _as_routers_have("limits")
    grip: float | None = _as_routers_have("grip")
    tip_margin: float = _as_routers_have("tip_margin")


class RouteKnobs(Settings):
    objective: Objective = _as_routers_have("objective")
    time_weight_kw: float = _as_routers_have("time_weight_kw")
    coarse: bool = _as_routers_have("coarse")
    reserve: float = _as_routers_have("reserve")
    risk_weight: float = _as_routers_have("risk_weight")
    clearance_m: float = _as_routers_have("clearance_m")
    snap_m: float | None = _as_routers_have("snap_m")
    max_grade: float | None = _as_routers_have("max_grade")
    max_side_slope: float | None = _as_routers_have("max_side_slope")
    min_radius_m: float | None = _as_routers_have("min_radius_m")

    @classmethod
    def for_group(cls, options: RouteOptions) -> "RouteKnobs":
        """The vehicles of a crowd share their planes, so a group may set only these."""
        given = {name: getattr(options, name) for name in options.model_fields_set}
        given.pop("driver", None)  # it has gone into the group's vehicle
        for name in sorted(given.keys() - cls.model_fields.keys()):
            raise InputError(
                f"route.{name} cannot be set for a group on terrain, which takes "
                f"{', '.join(cls.model_fields)}; see the keys under 'terrain' and 'vehicle'"
            )
        return cls(**given)


class CrowdSettings(EnvironmentKeys):
    navigator: Navigator = Navigator()
    avoidance: Avoidance = Avoidance()
    modulators: Modulators = Modulators()
    sensing: Sensing = Sensing()
    surface: SurfaceKnobs = SurfaceKnobs()
    terrain: TerrainKnobs = TerrainKnobs()
    route: RouteKnobs = RouteKnobs()
    vehicle: dict[str, Any] = knob({}, "", "Changes to every vehicle, under a vehicle file's keys.")

    def route_options(self, own: RouteKnobs | None = None) -> RouteOptions:
        """With the knobs that `own` sets in place of these."""
        values = {**self.terrain.model_dump(), **self.route.model_dump()}
        values.update(own.model_dump(exclude_unset=True) if own else {})
        return RouteOptions.checked(values, "route")

    def applied_to(self, vehicle: Vehicle) -> Vehicle:
        changes = dict(dotted(self.vehicle))
        vehicle = vehicle.with_values(changes, "vehicle") if changes else vehicle
        if any("cruise_speed" in key.lower() for key in changes):  # a vehicle's own is a default
            check_top_speed(vehicle, vehicle.driving.cruise_speed_mps)
        return vehicle.with_environment(self)


def dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
