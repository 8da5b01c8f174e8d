"""Reads when and how vehicles depart and arrive."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache

from navcore.io.xml_files import Element
from navsim.traffic.demand import Flow, JourneyEnds
from navsim.traffic.rules.departure_modes import LaneRule, PlaceRule, SpeedRule
from navsim.traffic.rules.records import NONE
from sumo_import.demand.attributes import number, parse_float, seconds

DAY_S = 86400.0
_LANES = {rule.name.lower(): rule for rule in LaneRule if rule != LaneRule.GIVEN}
_PLACES = {rule.name.lower(): rule for rule in PlaceRule if rule != PlaceRule.GIVEN}
_PLACES |= {"random_location": PlaceRule.RANDOM, "splitFront": PlaceRule.BASE}
_SPEEDS = {rule.name.lower(): rule for rule in SpeedRule if rule != SpeedRule.GIVEN}
_SPEEDS |= {"speedLimit": _SPEEDS.pop("limit")}
_ARRIVALS = {"max": math.inf, "random": math.nan, "center": math.inf}
_ARRIVAL_LANES = {"current": LaneRule.GIVEN, "random": LaneRule.RANDOM, "first": LaneRule.FIRST}
_POISSON = re.compile(r"\s*exp\((.*)\)\s*")


@lru_cache(maxsize=1024)
def parse_ends(
    lane: str, place: str, speed: str, arrival_lane: str, arrival_place: str, arrival_speed: str
) -> JourneyEnds:
    return JourneyEnds(
        _LANES.get(lane, LaneRule.GIVEN),
        0 if lane in _LANES else int(_given("departLane", lane, _LANES, 0)),
        _PLACES.get(place, PlaceRule.GIVEN),
        0.0 if place in _PLACES else _given("departPos", place, _PLACES, -math.inf),
        _SPEEDS.get(speed, SpeedRule.GIVEN),
        0.0 if speed in _SPEEDS else _given("departSpeed", speed, _SPEEDS, 0),
        NONE
        if arrival_lane in _ARRIVAL_LANES
        else int(_given("arrivalLane", arrival_lane, _ARRIVAL_LANES, 0)),
        _ARRIVALS[arrival_place]
        if arrival_place in _ARRIVALS
        else _given("arrivalPos", arrival_place, _ARRIVALS, -math.inf),
        _ARRIVAL_LANES.get(arrival_lane, LaneRule.GIVEN),
        arrival_place == "center",
        math.inf
        if arrival_speed == "current"
        else _given("arrivalSpeed", arrival_speed, ["current"], 0),
    )


def _given(name: str, text: str, words: Iterable[str], low: float) -> float:
    try:
        if (value := parse_float(text)) >= low:
            return value
    except ValueError:
        pass
    choices = ", ".join(words)
    raise ValueError(f"its {name} '{text[:40]}' is neither a usable number nor one of {choices}")


def read_flow(element: Element, begin_s: float, default_end_s: float) -> Flow:
    """Without an end of its own or of the simulation, a flow lasts a day or until its number."""
    rates = [k for k in ("period", "vehsPerHour", "perHour", "probability") if k in element.attrib]
    count = math.floor(number(element, "number", 0, 0)) if "number" in element.attrib else math.inf
    if len(rates) > 1 or (not rates and count == math.inf):
        raise ValueError("it needs a number, or exactly one of period, vehsPerHour and probability")
    if rates and count < math.inf:
        default_end_s = math.inf
    elif default_end_s == math.inf:
        default_end_s = begin_s + DAY_S
    end_s = seconds(element, "end", max(default_end_s, begin_s))
    if end_s < begin_s:
        raise ValueError("it ends before it begins")
    if not rates:
        return Flow(end_s, count, period_s=(end_s - begin_s) / max(count, 1))
    if match := _POISSON.fullmatch(element.get("period", "")):
        flow = Flow(end_s, count, rate_per_s=parse_float(match[1]))
    elif rates == ["probability"]:
        flow = Flow(end_s, count, probability=number(element, "probability", 0.0, 0, 1))
    elif rates == ["period"]:
        flow = Flow(end_s, count, period_s=seconds(element, "period", 0.0))
    else:
        per_hour = number(element, rates[0], 0.0, 0)
        flow = Flow(end_s, count, period_s=3600 / per_hour if per_hour else 0.0)
    rate = flow.period_s + flow.probability + flow.rate_per_s
    if rate < 0 or (rate == 0 and rates == ["period"]):
        raise ValueError("its period is not above 0")
    return flow if rate > 0 else Flow(end_s, 0)
