"""The chargers that are worth trying between two stops."""

import math

from navcore.kernels.jit import inline, stage
from planners.charging.lookup import find_leg, leg_cost, leg_key, need_before, store, stored
from planners.charging.records import (
    NONE,
    SHORTLIST,
    SHORTLISTS,
    ChargingWorkspace,
    Hop,
    Shortlist,
    VehicleModel,
)

_NEAREST = 16
"""A shortlist is drawn from this many chargers of least detour."""
_RIVALS = 3
"""A charger is dropped once this many better ones exist, or one that is never taken."""


@inline
def choose_legs(work: ChargingWorkspace, vehicle: VehicleModel, count: int, reach: int) -> bool:
    """Mark the legs on which to try chargers, besides those marked; False if there are none.

    They are those whose detour is within the budget, and the least within `reach` legs.
    """
    waypoints, found = work.waypoints, False
    spare = work.control[0].budget - waypoints[0].remaining_cost
    for stop in range(count - 1):
        row = _shortlist(work, vehicle, stop)
        waypoints[stop].detour = -math.inf if row == NONE else work.shortlists[row].detour
    for stop in range(count - 1):
        here, least = waypoints[stop], True
        for other in range(max(stop - reach, 0), min(stop + reach + 1, count - 1)):
            least &= here.detour <= waypoints[other].detour
        here.charging |= least and here.detour <= spare
        found |= here.charging
    return found


@inline
def list_hops(work: ChargingWorkspace, vehicle: VehicleModel, stop: int) -> int:
    """Fill `work.hops`, and count them."""
    row = _shortlist(work, vehicle, stop)
    shortlist = work.shortlists[max(row, 0)]
    count = len(work.stations) if row == NONE else shortlist.count
    for index in range(count):
        work.hops[index].station = index if row == NONE else shortlist.stations[index]
    _describe_hops(work, vehicle, stop, count, work.waypoints[stop].load_kg)
    return count


@stage
def _describe_hops(
    work: ChargingWorkspace, vehicle: VehicleModel, stop: int, count: int, load_kg: float
) -> None:
    here, there = work.waypoints[stop], work.waypoints[stop + 1]
    for index in range(count):
        hop = work.hops[index]
        hop.curve, hop.first_label = work.curve_of[vehicle.group, hop.station], NONE
        place = work.stations[hop.station].place
        store(hop.inward, find_leg(work, vehicle, here.place, place, load_kg))
        store(hop.onward, find_leg(work, vehicle, place, there.place, load_kg))
        if work.curves[hop.curve].top_kw == 0:
            hop.inward.time_s = math.inf
        hop.need_kj = need_before(vehicle, hop.onward, there.need_kj)
        hop.cost = leg_cost(vehicle, stored(hop.inward)) + leg_cost(vehicle, stored(hop.onward))


@inline
def _shortlist(work: ChargingWorkspace, vehicle: VehicleModel, stop: int) -> int:
    """Its row in the cache, or NONE if every charger is to be tried."""
    here, there = work.waypoints[stop], work.waypoints[stop + 1]
    if work.control[0].exact or need_before(vehicle, here.onward, vehicle.reserve_kj) == math.inf:
        return NONE
    key = 1 + leg_key(vehicle.group, vehicle.places, here.place, there.place)
    row = key % SHORTLISTS
    if work.shortlists[row].key != key:
        work.shortlists[row].key = key
        _draw_up(work, vehicle, stop, work.shortlists[row])
    return row


@stage
def _draw_up(
    work: ChargingWorkspace, vehicle: VehicleModel, stop: int, shortlist: Shortlist
) -> None:
    """Without load, so that it does not depend on who asked first."""
    hops, count, spare = work.hops, len(work.stations), len(work.stations)
    for index in range(count):
        hops[index].station = index
    _describe_hops(work, vehicle, stop, count, 0.0)
    shortlist.count, shortlist.detour = 0, math.inf
    for rank in range(min(count, _NEAREST)):
        nearest = rank
        for other in range(rank + 1, count):
            nearest = other if _time_by(hops[other]) < _time_by(hops[nearest]) else nearest
        hops[spare] = hops[nearest]
        hops[nearest] = hops[rank]
        hops[rank] = hops[spare]
        rivals = 0
        for other in range(rank):
            if _is_better(work, hops[other], hops[rank]):
                rivals += 1 if work.stations[hops[other].station].plugs else _RIVALS
        if rivals < _RIVALS and shortlist.count < SHORTLIST and _time_by(hops[rank]) < math.inf:
            shortlist.stations[shortlist.count] = hops[rank].station
            shortlist.count += 1
            shortlist.detour = min(shortlist.detour, hops[rank].cost)
    origin, destination = work.waypoints[stop].place, work.waypoints[stop + 1].place
    shortlist.detour -= leg_cost(vehicle, find_leg(work, vehicle, origin, destination, 0.0))


@inline
def _time_by(hop: Hop) -> float:
    return hop.inward.time_s + hop.onward.time_s


@inline
def _is_better(work: ChargingWorkspace, one: Hop, other: Hop) -> bool:
    """`one` is known to be no slower to pass by."""
    return (
        one.cost <= other.cost
        and one.inward.dip_kj <= other.inward.dip_kj
        and one.onward.dip_kj <= other.onward.dip_kj
        and one.onward.energy_kj <= other.onward.energy_kj
        and work.curves[one.curve].top_kw >= work.curves[other.curve].top_kw
        and work.stations[one.station].setup_s <= work.stations[other.station].setup_s
    )
