"""Draws the single vehicles of a demand: their times, types, itineraries and speed factors."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from navcore.arrays import Floats
from navcore.limits import Limit
from navsim.traffic.demand import (
    Demand,
    Flow,
    Itinerary,
    Journey,
    LaneStop,
    Mix,
    Spread,
    VehicleType,
)
from navsim.traffic.rules.records import TOLERANCE_S

T = TypeVar("T")

MAX_VEHICLES = Limit("traffic_vehicles", 5_000_000, "vehicles in a traffic demand")
_REMEDY = "give the flows an earlier end or the run a duration"
_DRAWS_AT_ONCE = 1024
_MAX_REDRAWS = 100
_SCALE_STEPS = 1000


class Departure(NamedTuple):
    name: str
    due_s: float
    type: VehicleType
    itinerary: Itinerary
    speed_factor: float
    journey: Journey

    @property
    def stops(self) -> list[LaneStop]:
        """All of them, with times by the clock."""
        flow = self.journey.flow
        later_s = (self.due_s - self.journey.depart_s) * (flow.crowding if flow else 1.0)
        return [
            *(stop.later(self.due_s) for stop in self.itinerary.stops),
            *(stop.later(later_s) for stop in self.journey.stops),
        ]

    @property
    def where(self) -> str:
        return f"{self.journey.origin}: vehicle '{self.name}'"


def draw_departures(
    demand: Demand, seed: int, begin_s: float, end_s: float, scale: float
) -> list[Departure]:
    """Those from `begin_s` to `end_s`, by time. A shorter run has the first of a longer one's."""
    scaled = [_scaled(journey, scale) for journey in demand.journeys]
    if expected := [_expected(journey, end_s) * max(copies, 1.0) for journey, copies in scaled]:
        MAX_VEHICLES.check(sum(expected), scaled[int(np.argmax(expected))][0].origin, _REMEDY)
    due = [
        (time_s, order, name, journey, copies)
        for order, (journey, copies) in enumerate(scaled)
        for name, time_s in _times(journey, (seed, order), end_s)
        if begin_s - TOLERANCE_S <= time_s <= end_s
    ]
    due.sort(key=lambda item: item[:2])
    picker, departures, loaded = Picker(np.random.default_rng(seed)), [], 0
    for time_s, _, name, journey, copies in due:
        count = 1 if copies == 1 else _quota(copies, loaded)
        loaded += max(count, 1) if copies != 1 or not journey.flow else 0
        for copy in range(count):
            kind, itinerary = picker.pick(journey.types), picker.pick(journey.itineraries)
            factor = journey.speed_factor or _factor(kind.speed_factor, picker.random)
            copy_name, due_s = f"{name}.{copy}" if copy else name, time_s
            if demand.depart_spread_s and not journey.plant:
                due_s += demand.depart_spread_s * picker.random.random()
            departures.append(Departure(copy_name, due_s, kind, itinerary, factor, journey))
    return sorted(departures, key=lambda item: item.due_s) if demand.depart_spread_s else departures


def _scaled(journey: Journey, scale: float) -> tuple[Journey, float]:
    """The journey, and how many to make of each of its vehicles. A flow gets denser instead."""
    types, flow = journey.types, journey.flow
    if journey.plant:
        return journey, 1.0
    if any(kind.scale != 1 for kind in types.items):
        weights = tuple(w * kind.scale for kind, w in zip(types.items, types.weights, strict=True))
        scale *= sum(weights) / sum(types.weights)
        journey = journey._replace(types=types._replace(weights=weights))
    if scale == 1 or flow is None or flow.probability:
        return journey, scale
    number = math.floor(flow.number * scale + 0.5) if flow.number < math.inf else math.inf
    if scale > 0:
        rates = flow.period_s / scale, 0.0, flow.rate_per_s * scale
        flow = Flow(flow.end_s, number, *rates, crowding=scale if flow.period_s else 1.0)
    return journey._replace(flow=flow if scale > 0 else Flow(flow.end_s, 0)), 1.0


def _quota(scale: float, loaded: int) -> int:
    """How many vehicles one becomes, after `loaded` others. The fractions fall where SUMO's do."""
    whole, steps = int(scale), round(scale % 1 * _SCALE_STEPS)
    place = int((loaded + 1) / scale) if scale > 1 else loaded
    return whole + (place * steps % _SCALE_STEPS < steps)


def _expected(journey: Journey, end_s: float) -> float:
    flow = journey.flow
    if flow is None:
        return 1.0
    span_s = max(min(flow.end_s, end_s) - journey.depart_s, 0.0)
    rate_per_s = 1 / flow.period_s if flow.period_s else flow.probability + flow.rate_per_s
    return min(flow.number, span_s * rate_per_s) if rate_per_s else flow.number


def _times(journey: Journey, seed: tuple[int, int], end_s: float) -> Iterator[tuple[str, float]]:
    flow = journey.flow
    if flow is None:
        yield journey.name, journey.depart_s
        return
    random, time_s, count = np.random.default_rng(seed), journey.depart_s, 0
    if flow.probability or flow.rate_per_s:
        time_s += float(_gaps_s(flow, random)[0]) - bool(flow.probability)
    while True:
        for gap_s in _gaps_s(flow, random).tolist():
            is_over = time_s >= flow.end_s - TOLERANCE_S and gap_s > 0
            if count >= flow.number or is_over or time_s > end_s:
                return
            yield f"{journey.name}.{count}", round(time_s, 6)
            time_s, count = time_s + gap_s, count + 1


def _gaps_s(flow: Flow, random: np.random.Generator) -> Floats:
    if flow.probability:
        return random.geometric(flow.probability, _DRAWS_AT_ONCE).astype(float)
    if flow.rate_per_s:
        return random.exponential(1 / flow.rate_per_s, _DRAWS_AT_ONCE)
    return np.full(_DRAWS_AT_ONCE, flow.period_s)


class Picker:
    """Draws from mixes."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self._owed: defaultdict[int, dict[int, float]] = defaultdict(dict)

    def pick(self, mix: Mix[T]) -> T:
        if len(mix.items) == 1:
            return mix.items[0]
        if mix.in_turn:
            return mix.items[self._next_in_turn(mix)]
        left = self.random.random() * math.fsum(mix.weights)
        for item, weight in zip(mix.items, mix.weights, strict=True):
            left -= weight
            if left < 0:
                return item
        return mix.items[mix.weights.index(max(mix.weights))]

    def _next_in_turn(self, mix: Mix[T]) -> int:
        owed = self._owed[id(mix.items)]
        for place, weight in enumerate(mix.weights):
            owed[place] = owed.get(place, 0.0) + weight
        place = max(owed, key=owed.__getitem__)
        owed[place] -= math.fsum(mix.weights)
        return place


def _factor(spread: Spread, random: np.random.Generator) -> float:
    if spread.deviation > 0:
        for _ in range(_MAX_REDRAWS):
            value = spread.mean + spread.deviation * random.standard_normal()
            if spread.low <= value <= spread.high:
                return value
        return min(max(spread.mean, spread.low), spread.high)
    return spread.mean
