"""What is to drive: types of vehicle, their itineraries, when they depart and what diverts them.

Edges and lanes are indices into a `LaneGraph`. The defaults are those of SUMO's passenger car.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

from navcore.errors import InputError
from navsim.traffic.rules.departure_modes import LaneRule, PlaceRule, SpeedRule
from navsim.traffic.rules.records import NONE
from plant.vehicle import Vehicle
from roadnet.classes import CLASS_BITS

T = TypeVar("T")

KEEP_GOAL, END_HERE = -1, -2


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
    in_turn: bool = False
    """Not by chance: each time, the one that is furthest behind its share."""

    @staticmethod
    def of(members: Sequence[tuple[T, float]], in_turn: bool = False) -> "Mix[T]":
        return Mix(tuple(item for item, _ in members), tuple(w for _, w in members), in_turn)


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
    apparent_decel_mps2: float | None = None
    """How hard those behind expect it to brake, if not as it does."""
    accel_profile: tuple[tuple[float, float], ...] = ()
    """Rising speeds, each with the most acceleration at it."""
    startup_delay_s: float = 0.0
    max_speed_mps: float = 200 / 3.6
    desired_speed_mps: float = math.inf
    speed_factor: Spread = field(default=Spread(1.0, 0.1))
    """The driver's speed over the limit."""
    headway_s: float = 1.0
    reaction_s: float = 0.0
    """What a plant needs beyond a tick before it brakes."""
    dawdle: float = 0.5
    """Krauss's sigma."""
    dawdle_period_s: float = 0.0
    """How often the driver lapses, if less than in every tick."""
    intelligent: bool = False
    """Follows by the Intelligent Driver Model (IDM) rather than by Krauss's."""
    idm_exponent: float = 4.0
    idm_step_s: float = 0.25
    time_gap_s: float = 1.0
    """Left to a vehicle that has the right of way."""
    impatience: float = 0.0
    strategic: float = 1.0
    speed_gain: float = 1.0
    keep_kerbside: float = 1.0
    """These three scale the eagerness for each kind of lane change."""
    assertive: float = 1.0
    cooperative: float = 1.0
    """From 0 to 1: how far the driver goes along with others' lane changes."""
    keeps_clear_s: float = math.inf
    """After standing for this long, the driver enters a junction without room beyond it."""
    scale: float = 1.0
    """Multiplies the demand of this type."""
    teleport_after_s: float = 0.0
    """0 for the run's own, and infinite for never."""
    replan_share: float | None = None
    replan_period_s: float | None = None
    """These two stand in for the run's `rerouting` settings."""
    stored_j: float | None = None
    """In the battery at departure, if not as the vehicle has it."""
    max_charge_w: float = math.inf


class ParkingArea(NamedTuple):
    name: str
    spaces_m: tuple[float, ...]
    """Where each space ends along the lane, in that order. A space takes a vehicle of any size.

    At a shared stop all end together, and the vehicles park in a row behind that place.
    """


class LaneStop(NamedTuple):
    lane: int
    start_m: float
    end_m: float
    duration_s: float = 0.0
    until_s: float = -math.inf
    parking: bool = False
    """Off the road, so that others pass."""
    is_shared: bool = False
    """A vehicle may make it behind another, as at a long bus stop."""
    on_demand: bool = False
    """It is made only by a vehicle that comes before `until_s`."""
    speed_mps: float = 0.0
    """Above 0 for a waypoint: it is driven through no faster, and left no sooner than `until_s`."""
    jump_s: float = -1.0
    """From 0 up: the vehicle vanishes, and this much later is on the next edge of its route."""
    jump_until_s: float = -math.inf
    charge_w: float = 0.0
    charge_delay_s: float = 0.0
    area: ParkingArea | None = None
    begins_lap: bool = False
    """It is not made together with the stop before, even if that is at the same place."""
    skips: int = 0
    """How often it is driven by first, on a route that comes back to it."""

    def later(self, by_s: float) -> "LaneStop":
        return self._replace(until_s=self.until_s + by_s, jump_until_s=self.jump_until_s + by_s)


class Itinerary(NamedTuple):
    """Either every edge of a route, or `waypoints` that are joined by the fastest way."""

    edges: tuple[int, ...] = ()
    waypoints: tuple[tuple[int, ...], ...] = ()
    """Each is a set of edges, any of which will do. An empty one stands for a jump."""
    stops: tuple[LaneStop, ...] = ()
    """Their `until_s` counts from the departure."""
    stop_places: tuple[int, ...] = ()
    """Each stop's index in `edges`. If empty, a stop is made the first time that it can be."""
    vias: tuple[int, ...] = ()
    """Edges that it keeps to when it looks for another route."""


class JourneyEnds(NamedTuple):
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
    arrival_rule: LaneRule = LaneRule.GIVEN
    """FIRST or RANDOM, in place of `arrival_lane`."""
    arrives_midway: bool = False
    """In place of `arrival_m`."""
    arrival_mps: float = math.inf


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
    crowding: float = 1.0
    """By how much scaling has shortened its period. Its stops' times keep their old spacing."""


class Journey(NamedTuple):
    """One vehicle, or a flow whose vehicles are named `name.0`, `name.1` and so on."""

    name: str
    depart_s: float
    types: Mix[VehicleType]
    itineraries: Mix[Itinerary]
    ends: JourneyEnds = JourneyEnds()
    stops: tuple[LaneStop, ...] = ()
    """Their `until_s` is that of the first vehicle, and moves on with each later one."""
    flow: Flow | None = None
    speed_factor: float | None = None
    origin: str = "the demand"
    """The file and line, for messages."""
    plant: str | None = None
    """Of a fleet vehicle."""


class SpeedSign(NamedTuple):
    lanes: tuple[int, ...]
    steps: tuple[tuple[float, float], ...]
    """Each is a time, and the limit from then on; a negative one is the lane's own."""


class Diversion(NamedTuple):
    """What a rerouter does for a time."""

    begin_s: float
    end_s: float
    closed_edges: tuple[tuple[int, int], ...] = ()
    """Each with the classes that may still enter. Those who pass the rerouter go round it."""
    closed_lanes: tuple[tuple[int, int], ...] = ()
    """Likewise."""
    goals: Mix[int] | None = None
    """New last edges, KEEP_GOAL or END_HERE."""
    routes: Mix[Itinerary] | None = None
    parking: tuple[tuple[LaneStop, bool], ...] = ()
    """Areas that stand in for each other, and whether one sees from afar that they are full."""


class Rerouter(NamedTuple):
    """Diverts the vehicles that drive on its edges."""

    edges: tuple[int, ...]
    diversions: tuple[Diversion, ...]
    probability: float = 1.0
    types: frozenset[str] = frozenset()
    """Empty for all."""
    waited_s: float = 0.0
    """Only those who have stood for this long."""


@dataclass(frozen=True)
class Demand:
    journeys: Sequence[Journey] = ()
    speed_signs: Sequence[SpeedSign] = ()
    rerouters: Sequence[Rerouter] = ()
    depart_spread_s: float = 0.0
    """Each departure is put off by a random time up to this."""

    def with_journeys(self, more: Sequence[Journey]) -> "Demand":
        taken = {journey.name for journey in self.journeys}
        for journey in more:
            if journey.name in taken:
                raise InputError(f"{journey.origin}: the name '{journey.name}' is taken; rename it")
        return replace(self, journeys=[*self.journeys, *more])
