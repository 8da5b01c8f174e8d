"""The best charging and breaks along a fixed order of stops, for one vehicle."""

import math
from collections.abc import Sequence
from functools import partial

from navcore.errors import InputError
from navcore.kernels.threads import map_items
from navcore.limits import Limit
from planners.charging.equipment import Battery, Charger
from planners.charging.labelling import search_labels
from planners.charging.legs import Legs, Pricer
from planners.charging.pricing import LegPrices
from planners.charging.timetable import bound_tour, lay_out
from planners.charging.tour import Break, Rates, ServiceVisit, StopKind, Tour, check_breaks
from planners.charging.unpacking import read_tour
from planners.charging.workspace import Sizes, VehicleKind, pack, window_of

LABELS = Limit("charging_labels", 4_000_000, "partial plans in a search for charging stops")
_QUICKEST = Rates(per_s=1)


def plan_charging(
    legs: Legs,
    battery: Battery | None,
    chargers: Sequence[Charger],
    visits: Sequence[ServiceVisit],
    rates: Rates = _QUICKEST,
    breaks: Sequence[Break] = (),
    price: Pricer | None = None,
    standing_kw: float = 0.0,
    warm_up_kj: float = 0.0,
) -> Tour | None:
    """The tour of least cost through `visits`, or None if none keeps the reserve and the windows.

    It may charge any amount, at any number of chargers between two visits. It is exact for a
    start at the first visit's earliest time, but may miss the best way to charge during a break,
    or to spend a wait in which `standing_kw` is used. A job's `index` counts visits.
    """
    if len(visits) < 2:
        raise InputError("a tour needs two visits or more")
    places = [visit.place for visit in visits] + [charger.place for charger in chargers]
    if not 0 <= min(places) <= max(places) < legs.places:
        raise InputError(f"a visit or a charger is at no place; give 0 to {legs.places - 1}")
    check_breaks("the tour", breaks)
    kind = VehicleKind(legs, battery, breaks, rates, standing_kw, warm_up_kj)
    prices = LegPrices(price, legs.places) if price else None
    distrust: float | None = 0.5  # the usual error, until that leaves no tour
    search = partial(_best_tour, kind, chargers, visits, prices)
    while True:
        tour = map_items(search, [distrust])[0]
        if prices and prices.legs and not tour and distrust:
            distrust = None
        elif not (prices and tour and prices.add([tour])):
            return tour


def _best_tour(
    kind: VehicleKind,
    chargers: Sequence[Charger],
    visits: Sequence[ServiceVisit],
    prices: LegPrices | None,
    distrust: float | None,
) -> Tour | None:
    count, labels = len(visits), 4096 + 64 * len(chargers)
    while True:
        LABELS.check(labels, "chargers", "give fewer of them")
        sizes = Sizes(count, labels // 64, labels // 16, queue=labels, trail=4 * labels)
        work, (vehicle,) = pack([kind], chargers, sizes)
        work = prices.applied(work, distrust) if prices else work
        waypoints, control = work.waypoints, work.control[0]
        waypoints["place"] = [visit.place for visit in visits]
        waypoints["window"] = [window_of(visit) for visit in visits]
        control["exact"] = True
        control["untimed"] = not kind.breaks and all(
            visit.earliest_s <= visits[0].earliest_s and visit.latest_s == math.inf
            for visit in visits
        )
        if bound_tour(work, vehicle, count, math.inf) == math.inf:
            return None
        found = control["direct"] or search_labels(work, vehicle, count, 0)
        if work.cancelled[0] or not (found or control["overflowed"]):
            return None
        if not control["overflowed"]:
            break
        labels *= 4
    if lay_out(work, vehicle, count) == math.inf:
        return None
    jobs: list[tuple[StopKind, int | None]] = [("job", index) for index in range(1, count - 1)]
    return read_tour(
        work, "", 0, kind, [("start", None), *jobs, ("end", None)], prices.legs if prices else {}
    )
