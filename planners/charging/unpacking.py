"""Makes a `Tour` of the kernels' timetable."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from planners.charging.equipment import Battery
from planners.charging.legs import Leg, LegRequest
from planners.charging.records import CHARGE, REST_BEFORE, STOP, ChargingWorkspace
from planners.charging.tour import Rest, StopKind, TimedStop, Tour
from planners.charging.workspace import VehicleKind


def read_tour(
    work: ChargingWorkspace,
    name: str,
    group: int,
    kind: VehicleKind,
    waypoints: Sequence[tuple[StopKind, int | None]],
    priced: Mapping[LegRequest, Leg | None],
) -> Tour:
    """`waypoints` gives each one's kind and index."""
    stops: list[TimedStop] = []
    rests: list[Rest] = []
    for steps in _steps_by_stop(work):
        main = next(step for step in steps if step["kind"] in (STOP, CHARGE))
        stop = _stop(work, waypoints, steps, main)
        if not stops:
            stop = _as_start(stop, float(work.control[0]["depart_s"]), kind.warm_up_kj)
        else:
            request = LegRequest(group, stops[-1].place, stop.place, stops[-1].load_kg)
            leg = stop.leg._replace(drop_kj=(priced.get(request) or stop.leg).drop_kj)
            standing_s = 0.0 if stop.kind == "end" else stop.depart_s - stop.arrive_s
            stop = replace(stop, leg=leg, standing_kj=kind.standing_kw * standing_s)
            rests += [Rest(len(stops), *_span(step)) for step in steps if step is not main]
        stops.append(_with_charges(stop, kind.battery, steps) if kind.battery else stop)
    return Tour(name, group, tuple(stops), tuple(rests))


def _steps_by_stop(work: ChargingWorkspace) -> list[list[Any]]:
    """A stop's own step, with the rests before and after it."""
    groups: list[list[Any]] = []
    for step in work.steps[: work.control[0]["step_count"]]:
        begins = step["kind"] in (STOP, CHARGE, REST_BEFORE)
        if not groups or (begins and groups[-1][-1]["kind"] != REST_BEFORE):
            groups.append([])
        groups[-1].append(step)
    return groups


def _span(step: Any) -> tuple[float, float]:
    return float(step["start_s"]), float(step["start_s"] + step["window"]["duration_s"])


def _stop(
    work: ChargingWorkspace,
    waypoints: Sequence[tuple[StopKind, int | None]],
    steps: list[Any],
    main: Any,
) -> TimedStop:
    """As that of a vehicle whose range has no limit."""
    if main["kind"] == STOP:
        (kind, index), place = waypoints[main["index"]], work.waypoints[main["index"]]["place"]
    else:
        kind, index = "charge", int(work.events[main["index"]]["index"])
        place = work.stations[index]["place"]
    (start_s, finish_s), leg = _span(main), Leg(*steps[0]["inward"].item())
    return TimedStop(
        kind,
        int(place),
        index,
        arrive_s=float(steps[0]["arrive_s"]),
        start_s=start_s,
        finish_s=finish_s,
        depart_s=max(finish_s, _span(steps[-1])[1]),
        load_kg=round(float(main["load_kg"]), 6) + 0.0,
        arrive_charge=1.0,
        depart_charge=1.0,
        leg=leg,
        energy_kj=leg.energy_kj + float(steps[0]["spilt_kj"]),
        lowest_charge=1.0,
    )


def _as_start(stop: TimedStop, depart_s: float, warm_up_kj: float) -> TimedStop:
    begin_s = depart_s - (stop.finish_s - stop.start_s)
    stop = replace(stop, arrive_s=begin_s, start_s=begin_s, finish_s=depart_s, depart_s=depart_s)
    return replace(stop, standing_kj=warm_up_kj)


def _with_charges(stop: TimedStop, battery: Battery, steps: list[Any]) -> TimedStop:
    leg, full_kj, arrive_kj = stop.leg, battery.capacity_kj, float(steps[0]["arrive_kj"])
    drop_kj = min(leg.drop_kj, leg.dip_kj + leg.rise_kj)
    lowest_kj = min(arrive_kj + stop.energy_kj - leg.dip_kj, full_kj - drop_kj)
    return replace(
        stop,
        arrive_charge=battery.charge if stop.kind == "start" else arrive_kj / full_kj,
        depart_charge=float(steps[-1]["depart_kj"]) / full_kj,
        lowest_charge=min(lowest_kj, float(steps[0]["lowest_kj"])) / full_kj,
    )
