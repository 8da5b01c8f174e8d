"""What would open the way off road: looser options, a lighter load, or another end."""

from collections.abc import Iterator
from dataclasses import replace

from planners.offroad.ends import End, Ends
from planners.offroad.passability.access import Access
from planners.remedies import Trial, flags, nearest_opening, rounded
from planners.requests.trips import Trip

BEST_GRIP = 1.0
"""Of dry rock or pavement: no more is suggested."""
FARTHER_SNAPS = (1.0, 1.5, 3.0)
"""Of the distance to the nearest usable ground, which may lead nowhere."""


def off_road_remedies(
    access: Access, ends: Ends, trip: Trip, is_blocked: bool, trial: Trial
) -> Iterator[str]:
    """The smallest changes first. `is_blocked` says that an end found no usable ground."""
    stops = [ends.asked(label, point, trip.coordinates) for label, point in trip.stops()]
    moves, options = _moved_ends(ends, stops, trip, trial), _looser_options(access, trip, trial)
    if is_blocked:
        yield from _wider_snap(ends, stops, trip, trial)
    if trip.start_heading_rad is not None or trip.goal_heading_rad is not None:
        free = replace(trip, start_heading_rad=None, goal_heading_rad=None)
        if trial(free, {}).ok:
            yield "leave its headings free"
    yield from moves if is_blocked else options
    yield from options if is_blocked else moves


def _wider_snap(ends: Ends, stops: list[End], trip: Trip, trial: Trial) -> Iterator[str]:
    away_m = max(ends.usable_within_m(stop) for stop in stops)
    for factor in FARTHER_SNAPS if ends.snaps else ():
        changes = {"snap_m": rounded(min(factor * away_m, 1e5), upwards=True)}
        if changes["snap_m"] > ends.snap_m and trial(trip, changes).ok:
            yield f"pass {flags(changes)}"
            return


def _moved_ends(ends: Ends, stops: list[End], trip: Trip, trial: Trial) -> Iterator[str]:
    for moved in ends.brought_together(stops):
        points, words = [point for _, point in trip.stops()], []
        for index, end in moved.items():
            points[index] = ends.as_typed(end.x_m, end.y_m, trip.coordinates)
            where = ",".join(f"{value:.12g}" for value in points[index])
            words.append(f"{end.label} to {where} ({end.moved_m:.0f} m away)")
        other = replace(trip, start=points[0], vias=tuple(points[1:-1]), goal=points[-1])
        if trial(other, {}).ok:
            yield f"move {' and '.join(words)}"
            return


def _looser_options(access: Access, trip: Trip, trial: Trial) -> Iterator[str]:
    options, vehicle = access.options, access.vehicle
    ranges = {} if options.grid_path else {"clearance_m": (options.clearance_m, 0.0)}
    if options.limits != "none":
        is_margin = vehicle.tip_limit(options.tip_margin) < min(vehicle.tip_limit(1.0), access.grip)
        ranges = {
            "tip_margin": (options.tip_margin, 1.0 if is_margin else options.tip_margin),
            "payload_kg": (vehicle.payload_kg, 0.0),
            **ranges,
            "c_rr": (options.c_rr or 0.0, min(options.c_rr or 0.0, 0.01)),
            "grip": (access.grip, max(access.grip, BEST_GRIP)),
        }
    if options.limits == "slope" and trial(trip, {"limits": "heading"}).ok:
        yield "pass --limits heading"
    for name, (now, loosest) in ranges.items():
        if now != loosest and (
            opening := nearest_opening({name: now}, {name: loosest}, trip, trial)
        ):
            is_ground = name in ("c_rr", "grip")
            yield f"pass {flags(opening)}{' if the ground is that good' * is_ground}"
