"""Makes a `Tour` of the kernels' timetable, and has its legs priced."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from navcore.errors import InputError
from planners.charging.equipment import Battery
from planners.charging.legs import Leg, LegRequest, Pricer
from planners.charging.records import CHARGE, REST_BEFORE, STOP, Workspace
from planners.charging.tour import Rest, Stop, StopKind, Tour

Priced = dict[LegRequest, Leg | None]


def read_tour(
    work: Workspace,
    name: str,
    group: int,
    battery: Battery | None,
    waypoints: Sequence[tuple[StopKind, int | None]],
    priced: Mapping[LegRequest, Leg | None],
) -> Tour:
    """`waypoints` gives each one's kind and index."""
    stops: list[Stop] = []
    rests: list[Rest] = []
    arrival = None  # the step that drove here: a rest, if one comes before the service
    for step in work.steps[: work.control[0]["step_count"]]:
        if step["kind"] in (STOP, CHARGE):
            stop = _stop(work, waypoints, step if arrival is None else arrival, step)
            if stops:
                request = LegRequest(group, stops[-1].place, stop.place, stops[-1].load_kg)
                leg = stop.leg._replace(drop_kj=(priced.get(request) or stop.leg).drop_kj)
                stop = replace(stop, leg=leg)
            stops.append(_with_charges(stop, battery, step) if battery else stop)
            arrival = None
        elif step["kind"] == REST_BEFORE:
            arrival = step if arrival is None else arrival
            rests.append(Rest(len(stops), *_span(step)))
        else:
            rests.append(Rest(len(stops) - 1, *_span(step)))
            stops[-1] = replace(stops[-1], depart_s=max(stops[-1].depart_s, rests[-1].finish_s))
    depart_s = float(work.control[0]["depart_s"])
    begin_s = depart_s - (stops[0].finish_s - stops[0].start_s)
    stops[0] = replace(
        stops[0], arrive_s=begin_s, start_s=begin_s, finish_s=depart_s, depart_s=depart_s
    )
    return Tour(name, group, tuple(stops), tuple(rest for rest in rests if rest.stop > 0))


def _span(step: Any) -> tuple[float, float]:
    return float(step["start_s"]), float(step["start_s"] + step["window"]["duration_s"])


def _stop(
    work: Workspace, waypoints: Sequence[tuple[StopKind, int | None]], arrival: Any, step: Any
) -> Stop:
    """As that of a vehicle whose range has no limit."""
    if step["kind"] == STOP:
        (kind, index), place = waypoints[step["index"]], work.waypoints[step["index"]]["place"]
    else:
        kind, index = "charge", int(work.events[step["index"]]["index"])
        place = work.stations[index]["place"]
    (start_s, finish_s), leg = _span(step), Leg(*arrival["inward"].item())
    return Stop(
        kind,
        int(place),
        index,
        arrive_s=float(arrival["arrive_s"]),
        start_s=start_s,
        finish_s=finish_s,
        depart_s=finish_s,
        load_kg=round(float(step["load_kg"]), 6) + 0.0,
        arrive_charge=1.0,
        depart_charge=1.0,
        leg=leg,
        energy_kj=leg.energy_kj + float(arrival["spilt_kj"]),
        lowest_charge=1.0,
    )


def _with_charges(stop: Stop, battery: Battery, step: Any) -> Stop:
    leg, full_kj, arrive_kj = stop.leg, battery.capacity_kj, float(step["arrive_kj"])
    drop_kj = min(leg.drop_kj, leg.dip_kj + leg.rise_kj)
    return replace(
        stop,
        arrive_charge=arrive_kj / full_kj,
        depart_charge=float(step["depart_kj"]) / full_kj,
        lowest_charge=min(arrive_kj + stop.energy_kj - leg.dip_kj, full_kj - drop_kj) / full_kj,
    )


def price_new_legs(
    tours: Iterable[Tour], price: Pricer, priced: Priced
) -> list[tuple[Leg, Leg]] | None:
    """Add the tours' legs to `priced`. None if all were there; else what each new one was
    expected to be, and what it is."""
    expected = {
        LegRequest(tour.group, before.place, stop.place, before.load_kg): stop.leg
        for tour in tours
        for before, stop in pairwise(tour.stops)
        if before.place != stop.place
    }
    requests = [request for request in expected if request not in priced]
    if not requests:
        return None
    for request, leg in zip(requests, price(requests), strict=True):
        if leg and not (all(map(math.isfinite, leg[:5])) and min(leg[:2]) >= 0):
            raise InputError(f"{request} was priced as {leg}; give finite numbers, or None")
        priced[request] = leg
    return [(expected[request], leg) for request in requests if (leg := priced[request])]
