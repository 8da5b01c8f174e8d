"""The path that a fleet vehicle steers along: the centre lines of its car's lanes, rounded.

Places are readings of the car's odometer.
"""

import math

from navcore.arrays import Records
from navcore.kernels.jit import inline, stage
from navsim.traffic.rules.records import NONE, Car, Sim, as_int
from roadnet.geometry import LanePose, lane_pose

SHORTEST_CHORD = 0.7
"""As a share of the way that it spans: that across a right angle. Any shorter one is at a kink."""
KINK_WIDENING = 2.0


@stage
def path_pose(sim: Sim, points: Records, car: Car, odometer_m: float) -> LanePose:
    """The pose on the centre line. Beyond what is known, the line goes straight on."""
    track, s_m = path_place(sim, car, odometer_m)
    return lane_pose(sim.tracks, points, track, s_m)


@stage
def path_place(sim: Sim, car: Car, odometer_m: float) -> tuple[int, float]:
    """The track, and how far along it."""
    track, s_m = as_int(car.track), car.pos_m + odometer_m - car.odometer_m
    index = car.visit if s_m > sim.tracks[track].length_m else NONE
    leg = as_int(car.leg)
    while s_m < 0.0:
        before = as_int(sim.tracks[track].from_lane)
        if before == NONE:
            before, leg = _passage_onto(sim, car, track, leg), leg - 1
        if before == NONE:
            break
        track, s_m = before, s_m + sim.tracks[before].length_m
    while index != NONE:
        visit = sim.visits[index]
        passage, s_m = sim.tracks[visit.passage], odometer_m - visit.line_m
        if s_m < 0.0:
            track = as_int(passage.from_lane)
            s_m += sim.tracks[track].length_m
            break
        if s_m < passage.length_m:
            track = as_int(passage.index)
            break
        track, s_m, index = as_int(passage.to_lane), s_m - passage.length_m, visit.next
    return track, s_m


@inline
def _passage_onto(sim: Sim, car: Car, lane: int, leg: int) -> int:
    """The passage by which the car came onto a lane of a leg, or would have had it kept to it."""
    index = car.oldest_visit
    while index != car.visit and index != NONE:
        if sim.tracks[sim.visits[index].passage].to_lane == lane:
            return as_int(sim.visits[index].passage)
        index = sim.visits[index].next
    if leg <= 0 or sim.legs[leg - 1].last:  # the row before belongs to another route
        return NONE
    feeder = sim.tracks[lane].first_feeder
    while feeder != NONE and sim.tracks[feeder].edge != sim.legs[leg - 1].edge:
        feeder = sim.tracks[feeder].next_feeder
    return as_int(feeder)


@stage
def path_chord(
    sim: Sim, points: Records, car: Car, odometer_m: float, half_m: float
) -> tuple[float, float, float, float]:
    """The middle and the direction of the chord from `half_m` before a place to `half_m` after.

    It rounds the corners, and runs inside a curve, as the rear axle of a long vehicle must. Where
    lanes double back, as those drawn beside a way's sharp corner do, it spans the whole kink.
    """
    for _ in range(2):
        before = path_pose(sim, points, car, odometer_m - half_m)
        after = path_pose(sim, points, car, odometer_m + half_m)
        east_m, north_m = after.x_m - before.x_m, after.y_m - before.y_m
        length_m = max(math.hypot(east_m, north_m), 1e-9)
        lost_m = 2.0 * half_m * SHORTEST_CHORD - length_m
        if lost_m <= 0.0:
            break
        half_m += KINK_WIDENING * lost_m
    x_m, y_m = before.x_m + 0.5 * east_m, before.y_m + 0.5 * north_m
    return x_m, y_m, east_m / length_m, north_m / length_m


@stage
def path_curvature(sim: Sim, points: Records, car: Car, odometer_m: float, half_m: float) -> float:
    """How fast the direction of that chord changes."""
    _, _, cos, sin = path_chord(sim, points, car, odometer_m - 0.5 * half_m, half_m)
    _, _, next_cos, next_sin = path_chord(sim, points, car, odometer_m + 0.5 * half_m, half_m)
    return math.atan2(cos * next_sin - sin * next_cos, cos * next_cos + sin * next_sin) / half_m
