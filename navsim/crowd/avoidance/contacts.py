"""Counts contacts between the vehicles' true footprints, whatever their reservations say."""

from navcore.arrays import Int32s, Records
from navcore.kernels.geometry import separation_m
from navcore.kernels.jit import kernel
from navsim.crowd.avoidance.records import ReservationTable
from navsim.crowd.kernels.boxes import footprint
from navsim.crowd.kernels.records import LEAVING, World
from plant.records import Fleet


@kernel
def list_watchers(watches: Records, watchers: Int32s) -> int:
    """The vehicles that `count_contacts` must look at in this round; gives their number."""
    count = 0
    for i in range(len(watches)):
        watchers[count] = i
        count += watches[i].count + watches[i].touching > 0
    return count


@kernel
def count_contacts(world: World, fleet: Fleet, table: ReservationTable, watchers: Int32s) -> None:
    """A contact counts once for each of the two, when it begins."""
    for i in watchers:
        watch, state, stats = table.watches[i], fleet.states[i], world.vehicle_stats[i]
        body, before, touching = footprint(fleet.models[state.vehicle], state), watch.touching, 0
        for j in watch.ids[: watch.count if world.agents[i].phase <= LEAVING else 0]:
            if world.agents[j].phase > LEAVING:
                continue
            other, theirs = fleet.states[j], world.vehicle_stats[j]
            apart_m = separation_m(body, footprint(fleet.models[other.vehicle], other))
            stats.least_clearance_m = min(stats.least_clearance_m, max(apart_m, 0.0))
            theirs.least_clearance_m = min(theirs.least_clearance_m, max(apart_m, 0.0))
            if apart_m < 0.0:
                begins = True
                for k in watch.touched[:before]:
                    begins &= k != j
                stats.contacts += begins
                theirs.contacts += begins
                watch.newly_touched[touching] = j
                touching += 1
        watch.touching = touching
        for place in range(touching):
            watch.touched[place] = watch.newly_touched[place]
