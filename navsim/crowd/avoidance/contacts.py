"""Counts contacts between the vehicles' true footprints, whatever their reservations say."""

from navcore.arrays import Int32s, Records
from navcore.kernels.geometry import separation_m
from navcore.kernels.jit import inline, kernel
from navsim.crowd.avoidance.records import NearbyVehicles
from navsim.crowd.kernels.boxes import footprint
from navsim.crowd.kernels.records import LEAVING, World
from plant.records import Fleet


@kernel
def count_contacts(world: World, fleet: Fleet, watches: Records, watchers: Int32s) -> None:
    for index in range(len(watchers)):
        count_own_contacts(world, fleet, watches[watchers[index]], watchers[index] + 0)


@inline
def watches_below(watch: NearbyVehicles, first: int) -> bool:
    """Whether it watches a vehicle that comes before `first`."""
    is_below = False
    for place in range(watch.count if first else 0):
        is_below |= watch.ids[place] < first
    return is_below


@inline
def count_own_contacts(world: World, fleet: Fleet, watch: NearbyVehicles, i: int) -> None:
    """With those that it watches. A contact counts once for each of the two, when it begins."""
    state, stats = fleet.states[i], world.vehicle_stats[i]
    body, before, touching = footprint(fleet.models[state.vehicle], state), watch.touching, 0
    for place in range(watch.count if world.agents[i].phase <= LEAVING else 0):
        j = max(watch.ids[place], 0)
        if world.agents[j].phase > LEAVING:
            continue
        other, theirs = fleet.states[j], world.vehicle_stats[j]
        apart_m = separation_m(body, footprint(fleet.models[other.vehicle], other))
        stats.least_clearance_m = min(stats.least_clearance_m, max(apart_m, 0.0))
        theirs.least_clearance_m = min(theirs.least_clearance_m, max(apart_m, 0.0))
        if apart_m < 0.0:
            begins = True
            for earlier in range(before):
                begins &= watch.touched[earlier] != j
            stats.contacts += begins
            theirs.contacts += begins
            watch.newly_touched[touching] = j
            touching += 1
    watch.touching = touching
    for place in range(touching):
        watch.touched[place] = watch.newly_touched[place]
