"""Turns what the kernels have counted into events."""

from collections.abc import Container, Iterator, Sequence

import numpy as np

from navsim.crowd.kernels.records import BREAKDOWNS
from navsim.crowd.kernels.tick import has_unreported
from navsim.crowd.navigation.roster import VehicleInfo
from navsim.crowd.simulation import Simulation
from navsim.events import Event, EventKind
from plant.records import EMPTY, OK, ROLLED_OVER


def new_incidents(
    sim: Simulation, members: Sequence[VehicleInfo], with_stops: Container[int]
) -> Iterator[Event]:
    """Since the last call. That a vehicle `with_stops` has finished is for the keeper to say."""
    stats = sim.world.vehicle_stats
    if not has_unreported(stats):
        return
    contacts = stats["contacts"] + stats["obstacle_contacts"]
    for i in np.flatnonzero(contacts != stats["reported_contacts"]).tolist():
        stats["reported_contacts"][i] = contacts[i]
        yield Event(sim.time_s, "collided", members[i].name)
    has_ended = ~np.isnan(stats["end_s"])
    for i in np.flatnonzero(has_ended & ~stats["reported_end"]).tolist():
        stats["reported_end"][i] = True
        kind, detail = _ending(sim, members[i], i)
        if kind != "finished" or i not in with_stops:
            yield Event(round(float(stats["end_s"][i]), 9), kind, members[i].name, detail=detail)


def _ending(sim: Simulation, member: VehicleInfo, i: int) -> tuple[EventKind, str]:
    status = int(sim.fleet.states["status"][i])
    if sim.world.vehicle_stats["arrived"][i]:
        return "finished", ""
    if status == OK:
        return "stuck", member.reason
    kinds: dict[int, EventKind] = {ROLLED_OVER: "rolled_over", EMPTY: "empty"}
    return kinds.get(status, "broken_down"), BREAKDOWNS[status]
