"""What is to drive: types of vehicle, their itineraries and when they depart.

Edges and lanes are indices into a `LaneGraph`. The defaults are those of SUMO's passenger car.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from navcore.errors import InputError
from navsim.traffic.rules.records import NONE, LaneRule, PlaceRule, SpeedRule
from plant.vehicle import Vehicle
from roadnet.classes import CLASS_BITS

T = TypeVar("T")


class Spread(NamedTuple):
    """A normal distribution, cut off at `low` and `high`."""

    mean: float
    deviation: float = 0.0
    low: float = 0.2
    high: float = 2.0


class Mix(NamedTuple, Generic[T]):
    """Alternatives, drawn in proportion to their weights."""

    items: tuple[T, ...]
    weights: tuple[float, ...] = (1.0,)


@dataclass(frozen=True, eq=False)
class VehicleType:
    name: str
    vehicle: Vehicle
    """Gives the energy model, and the power on a grade."""
    vehicle_class: int = CLASS_BITS["passenger"]
    length_m: float = 5.0
    width_m: float = 1.8
    height_m: float = 1.5
    min_gap_m: float = 2.5
    accel_mps2: float = 2.6
    decel_mps2: float = 4.5
    emergency_mps2: float = 9.0
    max_speed_mps: float = 200 / 3.6
    desired_speed_mps: float = math.inf
    speed_factor: Spread = field(default=Spread(1.0, 0.1))
    """The driver's speed over the limit."""
    headway_s: float = 1.0
    reaction_s: float = 0.0
    """What a plant needs beyond a tick before it brakes."""
    dawdle: float = 0.5
    """Krauss's sigma."""
    intelligent: bool = False
    """Follows by the Intelligent Driver Model (IDM) rather than by Krauss's."""
    time_gap_s: float = 1.0
    """Left to a vehicle that has the right of way."""
    impatience: float = 0.0
    strategic: float = 1.0
    speed_gain: float = 1.0
    keep_kerbside: float = 1.0
    """These three scale the eagerness for each kind of lane change."""
    assertive: float = 1.0


class Stop(NamedTuple):
    lane: int
    start_m: float
    end_m: float
    duration_s: float = 0.0
    until_s: float = -math.inf
    parking: bool = False
    """Off the road, so that others pass."""


class Itinerary(NamedTuple):
    """Either every edge of a route, or `waypoints` that are joined by the fastest way."""

    edges: tuple[int, ...] = ()
    waypoints: tuple[tuple[int, ...], ...] = ()
    """Each is a set of edges, any of which will do."""
    stops: tuple[Stop, ...] = ()
    """Their `until_s` counts from the departure."""
    stop_places: tuple[int, ...] = ()
    """Each stop's index in `edges`. If empty, a stop is made the first time that it can be."""


class Ends(NamedTuple):
    """How a journey begins and ends. Lanes count from the kerb, negative places from the end."""

    lane_rule: LaneRule = LaneRule.BEST_PROB
    lane: int = 0
    place_rule: PlaceRule = PlaceRule.BASE
    place_m: float = 0.0
    speed_rule: SpeedRule = SpeedRule.AVG
    speed_mps: float = 0.0
    arrival_lane: int = NONE
    arrival_m: float = math.inf
    """NaN for a random place."""


class Flow(NamedTuple):
    """Repeated departures, until `end_s` or until there have been `number`."""

    end_s: float
    number: float = math.inf
    period_s: float = 0.0
    """Evenly spaced, if above 0."""
    probability: float = 0.0
    """Or else the chance of one in each second."""
    rate_per_s: float = 0.0
    """Or else a Poisson process."""


class Journey(NamedTuple):
    """One vehicle, or a flow whose vehicles are named `name.0`, `name.1` and so on."""

    name: str
    depart_s: float
    types: Mix[VehicleType]
    itineraries: Mix[Itinerary]
    ends: Ends = Ends()
    stops: tuple[Stop, ...] = ()
    """Their `until_s` is that of the first vehicle, and moves on with each later one."""
    flow: Flow | None = None
    speed_factor: float | None = None
    origin: str = "the demand"
    """The file and line, for messages."""
    plant: str | None = None
    """Of a fleet vehicle."""


@dataclass(frozen=True)
class Demand:
    journeys: Sequence[Journey] = ()

    def with_journeys(self, more: Sequence[Journey]) -> "Demand":
        taken = {journey.name for journey in self.journeys}
        for journey in more:
            if journey.name in taken:
                raise InputError(f"{journey.origin}: the name '{journey.name}' is taken; rename it")
        return Demand([*self.journeys, *more])
