"""Draws the single vehicles of a demand: their times, types, itineraries and speed factors."""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from navcore.arrays import Floats
from navcore.limits import Limit
from navsim.traffic.demand import Demand, Flow, Itinerary, Journey, Mix, Spread, Stop, VehicleType

T = TypeVar("T")

MAX_VEHICLES = Limit("traffic_vehicles", 5_000_000, "vehicles in a traffic demand")
_REMEDY = "give the flows an earlier end or the run a duration"
_DRAWS_AT_ONCE = 1024
_MAX_REDRAWS = 100
_TOLERANCE_S = 1e-6


class Departure(NamedTuple):
    name: str
    due_s: float
    type: VehicleType
    itinerary: Itinerary
    speed_factor: float
    journey: Journey

    @property
    def stops(self) -> list[Stop]:
        """All of them, with times by the clock."""
        later_s = self.due_s - self.journey.depart_s
        return [
            *(stop._replace(until_s=stop.until_s + self.due_s) for stop in self.itinerary.stops),
            *(stop._replace(until_s=stop.until_s + later_s) for stop in self.journey.stops),
        ]

    @property
    def where(self) -> str:
        return f"{self.journey.origin}: vehicle '{self.name}'"


def draw_departures(
    demand: Demand, seed: int, begin_s: float, end_s: float, scale: float
) -> list[Departure]:
    """Those from `begin_s` to `end_s`, by time. A shorter run has the first of a longer one's."""
    expected = sum(_expected(journey, end_s) for journey in demand.journeys) * max(scale, 1.0)
    if demand.journeys:
        most = max(demand.journeys, key=lambda journey: _expected(journey, end_s))
        MAX_VEHICLES.check(expected, most.origin, _REMEDY)
    due = [
        (time_s, order, name, journey)
        for order, journey in enumerate(demand.journeys)
        for name, time_s in _times(journey, (seed, order), end_s)
        if begin_s - _TOLERANCE_S <= time_s <= end_s
    ]
    due.sort(key=lambda item: item[:2])
    random, departures, owed = np.random.default_rng(seed), [], 0.5
    for time_s, _, name, journey in due:
        owed += 1.0 if journey.plant else scale
        for copy in range(int(owed)):
            kind, itinerary = _pick(journey.types, random), _pick(journey.itineraries, random)
            factor = journey.speed_factor or _factor(kind.speed_factor, random)
            copy_name = f"{name}.{copy}" if copy else name
            departures.append(Departure(copy_name, time_s, kind, itinerary, factor, journey))
        owed %= 1.0
    return departures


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
            is_over = time_s >= flow.end_s - _TOLERANCE_S and gap_s > 0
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


def _pick(mix: Mix[T], random: np.random.Generator) -> T:
    if len(mix.items) == 1:
        return mix.items[0]
    left = random.random() * math.fsum(mix.weights)
    for item, weight in zip(mix.items, mix.weights, strict=True):
        left -= weight
        if left < 0:
            return item
    return mix.items[mix.weights.index(max(mix.weights))]


def _factor(spread: Spread, random: np.random.Generator) -> float:
    if spread.deviation > 0:
        for _ in range(_MAX_REDRAWS):
            value = spread.mean + spread.deviation * random.standard_normal()
            if spread.low <= value <= spread.high:
                return value
        return min(max(spread.mean, spread.low), spread.high)
    return spread.mean
