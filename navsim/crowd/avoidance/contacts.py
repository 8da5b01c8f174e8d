"""Counts contacts between the vehicles' true footprints, whatever their claims say."""

from navcore.arrays import Int32s, Records
from navcore.jit import kernel
from navsim.crowd.avoidance.records import Traffic
from navsim.crowd.boxes import footprint, separation_m
from navsim.crowd.records import LEAVING, World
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
def count_contacts(world: World, fleet: Fleet, traffic: Traffic, watchers: Int32s) -> None:
    """A contact counts once for each of the two, when it begins."""
    for i in watchers:
        watch, state, tally = traffic.watches[i], fleet.states[i], world.tallies[i]
        body, before, touching = footprint(fleet.models[state.vehicle], state), watch.touching, 0
        for j in watch.ids[: watch.count if world.agents[i].phase <= LEAVING else 0]:
            if world.agents[j].phase > LEAVING:
                continue
            other, theirs = fleet.states[j], world.tallies[j]
            apart_m = separation_m(body, footprint(fleet.models[other.vehicle], other))
            tally.least_clearance_m = min(tally.least_clearance_m, max(apart_m, 0.0))
            theirs.least_clearance_m = min(theirs.least_clearance_m, max(apart_m, 0.0))
            if apart_m < 0.0:
                begins = True
                for k in watch.touched[:before]:
                    begins &= k != j
                tally.contacts += begins
                theirs.contacts += begins
                watch.newly_touched[touching] = j
                touching += 1
        watch.touching = touching
        for place in range(touching):
            watch.touched[place] = watch.newly_touched[place]
