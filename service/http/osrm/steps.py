"""A route's directions as OSRM's steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from navcore.arrays import Floats
from planners.requests.trips import Point
from planners.route import Route
from planners.stretches import TOTALS
from service.http.osrm.drawing import figures
from service.http.osrm.geometry import Line, bearing_deg, distance_m, location, written
from terrain.frames.frame import Frame

_OFF_ROAD = {"name": "", "ref": "", "modifier": "", "exit": 0, "mode": "off road"}
_SUMMARY_NAMES = 2
_SIDE_TOLD_M = 5.0, 300.0
"""OSRM's: between these distances from the road, a step tells on which side a point lies."""
_AHEAD_DEG = 20


@dataclass(frozen=True)
class Mark:
    """A manoeuvre's place on the line."""

    step: dict[str, Any]
    """As in `Route.steps`."""
    vertex: int
    totals: Floats
    """The length, time and energy up to it."""

    @property
    def name(self) -> str:
        """Ours falls back on the road's number, which OSRM keeps apart."""
        return "" if self.step["name"] == self.step["ref"] else self.step["name"]


def marked_legs(steps: Sequence[dict[str, Any]], frame: Frame, line: Line) -> list[list[Mark]]:
    """For each leg, its manoeuvres from the departure to the arrival."""
    totals = np.cumsum([(0, 0, 0), *([step[name] for name in TOTALS] for step in steps)], axis=0)
    lon, lat = frame.map_to_crs([s["x"] for s in steps], [s["y"] for s in steps])
    legs: list[list[Mark]] = []
    vertex = 0
    for index, step in enumerate(steps):
        if step["type"] == "depart":
            legs.append([])
        elif index == len(steps) - 1:
            vertex = len(line.lonlat) - 1
        else:
            vertex = line.vertex(step["from_m"], (lon[index], lat[index]), vertex)
        legs[-1].append(Mark(step, vertex, totals[index]))
    return legs


def off_road_legs(route: Route, line: Line) -> Iterator[list[Mark]]:
    legs = route.legs or [{name: getattr(route, name) for name in TOTALS}]
    totals = np.cumsum([(0, 0, 0), *([leg[name] for name in TOTALS] for leg in legs)], axis=0)
    vertices = [0, *map(line.vertex, route.via_distances_m), len(line.lonlat) - 1]
    bearings = ((90 - np.degrees(route.path["heading_rad"][vertices])).round() % 360).astype(int)

    def mark(kind: str, stop: int) -> Mark:
        facing = "bearing_after_deg" if kind == "depart" else "bearing_before_deg"
        step = {"type": kind, "bearing_before_deg": 0, "bearing_after_deg": 0, **_OFF_ROAD}
        return Mark(step | {facing: bearings[stop].item()}, vertices[stop], totals[stop])

    for stop in range(len(legs)):
        yield [mark("depart", stop), mark("arrive", stop + 1)]


def joined(legs: Sequence[list[Mark]]) -> list[Mark]:
    """As one leg, which tells of a point between them only if it turns round there."""
    marks = list(legs[0])
    for departure, *rest in legs[1:]:
        arrival = marks.pop()
        if departure.step["modifier"] == "uturn":
            turn = {"type": "continue", "bearing_before_deg": arrival.step["bearing_before_deg"]}
            marks.append(replace(departure, step=departure.step | turn))
        marks += rest
    return marks


def summary(marks: Sequence[Mark]) -> str:
    """The two roads that most of a leg runs along, in the order driven."""
    lengths_m: dict[str, float] = {}
    for mark, after in pairwise(marks):
        if name := mark.step["name"]:
            lengths_m[name] = lengths_m.get(name, 0.0) + after.totals[0] - mark.totals[0]
    longest = sorted(lengths_m, key=lengths_m.__getitem__)[-_SUMMARY_NAMES:]
    return ", ".join(name for name in lengths_m if name in longest)


def osrm_steps(
    marks: Sequence[Mark], line: Line, style: str, weight_name: str, left_hand: bool
) -> Iterator[dict[str, Any]]:
    for mark, after in zip(marks, [*marks[1:], marks[-1]], strict=True):
        step, place = mark.step, location(line.lonlat[mark.vertex])
        manoeuvre = {
            "type": step["type"],
            "location": place,
            "bearing_before": step["bearing_before_deg"],
            "bearing_after": step["bearing_after_deg"],
            **{key: step[key] for key in ("modifier", "exit") if step[key]},
        }
        if step["type"] == "depart":  # there OSRM's modifier is that of `tell_sides`
            manoeuvre.pop("modifier", None)
        yield {
            **figures(after.totals - mark.totals, weight_name),
            "geometry": written(line.between(mark.vertex, after.vertex), style),
            "name": mark.name,
            **({"ref": step["ref"]} if step["ref"] else {}),
            "mode": "ferry" if step["mode"] == "ferry" else "driving",
            "driving_side": "left" if left_hand else "right",
            "maneuver": manoeuvre,
            "intersections": [_intersection(step, place)],
        }


def tell_sides(legs: Sequence[dict[str, Any]], points: Sequence[Point]) -> None:
    """Give each leg's departure and arrival the side on which its coordinate lies."""
    for leg, ends in zip(legs, pairwise(points), strict=True):
        for row, facing, point in zip((0, -1), ("after", "before"), ends, strict=True):
            manoeuvre, (least_m, most_m) = leg["steps"][row]["maneuver"], _SIDE_TOLD_M
            if least_m <= distance_m(manoeuvre["location"], point) <= most_m:
                turn_deg = (
                    bearing_deg(manoeuvre["location"], point) - manoeuvre[f"bearing_{facing}"]
                )
                turn_deg = (turn_deg + 180) % 360 - 180
                side = "right" if turn_deg > 0 else "left"
                manoeuvre["modifier"] = (
                    side if _AHEAD_DEG < abs(turn_deg) < 180 - _AHEAD_DEG else "straight"
                )


def _intersection(step: dict[str, Any], place: list[float]) -> dict[str, Any]:
    """That of the manoeuvre, with the two arms that are driven."""
    arms = {"in": (step["bearing_before_deg"] + 180) % 360, "out": step["bearing_after_deg"]}
    arms.pop({"depart": "in", "arrive": "out"}.get(step["type"], ""), None)
    order = sorted(arms, key=arms.__getitem__)
    return {
        "location": place,
        "bearings": [arms[arm] for arm in order],
        "entry": [arm == "out" or len(order) == 1 for arm in order],
        **{arm: index for index, arm in enumerate(order)},
    }
