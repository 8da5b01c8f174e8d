"""Draws drivers who pass an exit of a roundabout onto its inner lane, as SUMO does."""

from navcore.kernels.linked_jit import stage
from navsim.traffic.rules.records import NONE, QUEUED_M, Car, Sim, as_int
from navsim.traffic.rules.ways import choice_of

PULL = 9.0
"""The inner lane counts as longer by this many times the way round. SUMO's figure."""


@stage
def inner_lane_bonus_m(sim: Sim, car: Car, inner: int, outer: int) -> float:
    """For two lanes of the car's leg. It shrinks as the inner lane fills, and ends at the exit."""
    leg, is_inside = as_int(car.leg), car.track == inner and sim.tracks[inner].roundabout
    share = 1.0 - car.pos_m / sim.tracks[car.track].length_m
    inner_m, outer_m, ring_m, spare_m = 0.0, 0.0, 0.0, 0.0
    while True:
        inner_m += share * QUEUED_M * sim.tracks[inner].count
        outer_m += share * QUEUED_M * sim.tracks[outer].count
        if sim.tracks[inner].roundabout:
            ring_m, spare_m = ring_m + sim.tracks[inner].length_m, spare_m + QUEUED_M
        row = sim.legs[leg]
        if row.ring_edges == sim.tracks[inner].roundabout:
            break
        inward = choice_of(sim.choices, row, inner).passage
        outward = choice_of(sim.choices, row, outer).passage
        if inward == NONE:
            return 0.0
        outward = inward if outward == NONE else outward
        inner_m += QUEUED_M * sim.tracks[inward].count
        outer_m += QUEUED_M * sim.tracks[outward].count
        inner, outer = as_int(sim.tracks[inward].to_lane), as_int(sim.tracks[outward].to_lane)
        ring_m += sim.tracks[inward].length_m * sim.tracks[inner].roundabout
        leg, share = leg + 1, 1.0
    emptier = max(outer_m - inner_m + spare_m, 0.0) / (max(inner_m, outer_m) + spare_m)
    return PULL * sim.drivers[car.driver].cooperative * ring_m * (1.0 if is_inside else emptier)
