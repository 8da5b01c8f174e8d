"""The chargers that are worth trying between two stops."""

import math

from navcore.kernels.jit import inline, stage
from planners.charging.lookup import find_leg, leg_cost, leg_key, need_before, store, stored
from planners.charging.records import NONE, SHORTLIST, Hop, Shortlist, VehicleModel, Workspace

_NEAREST = 16
"""A shortlist is drawn from this many chargers of least detour."""
_RIVALS = 3
"""A charger is dropped once this many better ones exist, or one that is never taken."""


@stage
def list_hops(work: Workspace, vehicle: VehicleModel, stop: int) -> int:
    """Fill `work.hops`, and count them."""
    here, there = work.waypoints[stop], work.waypoints[stop + 1]
    count = len(work.stations)
    in_range = need_before(vehicle, here.onward, vehicle.reserve_kj) < math.inf
    shortened = in_range and not work.control[0].exact
    key = 1 + leg_key(vehicle.group, vehicle.places, here.place, there.place)
    shortlist = work.shortlists[key % len(work.shortlists)]
    known = shortened and shortlist.key == key
    while True:
        # A shortlist is made without load, so that it does not depend on who asked first.
        load_kg = 0.0 if shortened and not known else here.load_kg
        for index in range(shortlist.count if known else count):
            hop = work.hops[index]
            hop.station = shortlist.stations[index] if known else index
            hop.curve, hop.first_label = work.curve_of[vehicle.group, hop.station], NONE
            place = work.stations[hop.station].place
            store(hop.inward, find_leg(work, vehicle, here.place, place, load_kg))
            store(hop.onward, find_leg(work, vehicle, place, there.place, load_kg))
            hop.need_kj = need_before(vehicle, hop.onward, there.need_kj)
            hop.detour = leg_cost(vehicle, stored(hop.inward)) + leg_cost(
                vehicle, stored(hop.onward)
            )
            if work.curves[hop.curve].top_kw == 0:
                hop.inward.time_s = math.inf
        if known or not shortened:
            return shortlist.count if known else count
        _draw_up(work, shortlist)
        shortlist.key, known = key, True


@inline
def _draw_up(work: Workspace, shortlist: Shortlist) -> None:
    hops, count, spare = work.hops, len(work.stations), len(work.stations)
    shortlist.count = 0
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
        if rivals < _RIVALS and shortlist.count < SHORTLIST:
            shortlist.stations[shortlist.count] = hops[rank].station
            shortlist.count += 1


@inline
def _time_by(hop: Hop) -> float:
    return hop.inward.time_s + hop.onward.time_s


@inline
def _is_better(work: Workspace, one: Hop, other: Hop) -> bool:
    """`one` is known to be no slower to pass by."""
    return (
        one.detour <= other.detour
        and one.inward.dip_kj <= other.inward.dip_kj
        and one.onward.dip_kj <= other.onward.dip_kj
        and one.onward.energy_kj <= other.onward.energy_kj
        and work.curves[one.curve].top_kw >= work.curves[other.curve].top_kw
        and work.stations[one.station].setup_s <= work.stations[other.station].setup_s
    )
