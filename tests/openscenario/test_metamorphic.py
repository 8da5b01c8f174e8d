"""The same world, written in another way, gives the same trajectories."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.openscenario.writing import (
    change_lane,
    event,
    group,
    longitudinal,
    of,
    on_lane,
    run_file,
    save,
    scenario,
    speed,
    teleport,
    world,
)
from tests.roadnet.opendrive import maps
from tests.roadnet.opendrive.maps import X

RADIUS_M, LENGTH_M = 300.0, 600.0
STARTS = {"A": (20, -2, 22), "B": (90, -2, 12), "C": (560, 1, 18), "D": (590, 1, 15)}
"""The station and the lane of each entity on the uncut bend, and its speed."""


def point(s, t=0.0):
    """x, y and heading on a bend to the left."""
    angle = s / RADIUS_M
    return (RADIUS_M - t) * math.sin(angle), RADIUS_M - (RADIUS_M - t) * math.cos(angle), angle


def centre(lane):
    return math.copysign(maps.WIDTH_M * (abs(lane) - 0.5), lane)


class Bend:
    """One bend, cut into roads of which some are drawn backwards."""

    def __init__(self, cuts=(), backwards=(False,)):
        self.spans, self.backwards = list(pairwise([0, *sorted(cuts), LENGTH_M])), backwards

    def text(self):
        roads = []
        for n, (start, end) in enumerate(self.spans):
            back = self.backwards[n]
            ends = self._contact(n - 1, True), self._contact(n + 1, False)
            x, y, heading = point(end if back else start)
            place = {"x": x, "y": y, "hdg": heading + math.pi * back}
            arc = X.arc(curvature=(-1 if back else 1) / RADIUS_M)
            links = maps.link(*(ends[::-1] if back else ends))
            roads.append(
                maps.road(n, end - start, links, shape=arc, lanes=maps.both_ways(2), **place)
            )
        return maps.document(*roads)

    def _contact(self, n, far_end):
        if 0 <= n < len(self.spans):
            return n, "end" if far_end != self.backwards[n] else "start"
        return None

    def own(self, s, lane):
        """The s, the lane and the road in this way of writing."""
        n = next(n for n, (_, end) in enumerate(self.spans) if s <= end)
        start, end = self.spans[n]
        return (end - s, -lane, n) if self.backwards[n] else (s - start, lane, n)


def in_world(bend, s, lane):
    x, y, heading = point(s, centre(lane))
    return world(x, y, h=heading + math.pi * (lane > 0))


def in_lane(bend, s, lane):
    return on_lane(*bend.own(s, lane))


def on_road(bend, s, lane):
    s, lane, road = bend.own(s, lane)
    turned = X.Orientation(type="relative", h=math.pi * (lane > 0))
    return X.Position(X.RoadPosition(turned, roadId=road, s=s, t=centre(lane)))


def on_route(bend, s, lane):
    ends = (X.Waypoint(in_lane(bend, station, -1)) for station in (1, LENGTH_M - 1))
    within = X.FromLaneCoordinates(pathS=s - 1, laneId=bend.own(s, lane)[1])
    route = X.RouteRef(X.Route(*ends, name="r"))
    return X.Position(X.RoutePosition(route, X.InRoutePosition(within)))


def on_trajectory(bend, s, lane):
    arc = X.Clothoid(world(0, 0, h=0), curvature=1 / RADIUS_M, length=LENGTH_M)
    path = X.TrajectoryRef(X.Trajectory(X.Shape(arc), name="t"))
    turned = X.Orientation(type="relative", h=math.pi * (lane > 0))
    return X.Position(X.TrajectoryPosition(path, turned, s=s, t=centre(lane)))


def from_an_object(bend, s, lane):
    x, y, heading = point(s, centre(lane))
    turned = X.Orientation(type="relative", h=heading + math.pi * (lane > 0))
    return X.Position(X.RelativeObjectPosition(turned, entityRef="Origin", dx=x, dy=y))


def trajectories(folder, bend, form, system):
    def nearer(other, metres):
        measure = {"relativeDistanceType": "longitudinal", "coordinateSystem": system}
        return X.RelativeDistanceCondition(
            entityRef=other, value=metres, rule="lessThan", freespace=True, **measure
        )

    init = {n: teleport(form(bend, s, lane)) + speed(v) for n, (s, lane, v) in STARTS.items()}
    init["Origin"] = teleport(world(0, 0, h=0))
    keep = X.LongitudinalDistanceAction(
        X.DynamicConstraints(maxAcceleration=2, maxDeceleration=2, maxSpeed=30),
        entityRef="C", distance=20, freespace=True, continuous=True, coordinateSystem=system,
    )  # fmt: skip
    story = (
        group(event(of("A", nearer("B", 30.2)), change_lane(1), name="overtake")),
        group(
            event(of("C", nearer("A", 150.2)), change_lane(-1, of="C"), name="yield"), actors="C"
        ),
        group(event(1, longitudinal(keep)), actors="D"),
    )
    run = run_file(save(folder, scenario(init, *story, stop=20), bend.text()))
    assert len(run.times("overtake", "end")) == len(run.times("yield", "end")) == 1
    return np.array([[run.track(name)[axis] for axis in ("x_m", "y_m")] for name in STARTS])


@settings(max_examples=30, derandomize=True)
@given(
    st.sets(st.integers(1, 58).map(lambda n: 10 * n + 3.3), max_size=4),
    st.lists(st.booleans(), min_size=5, max_size=5),
    st.sampled_from([in_world, in_lane, on_road, on_route, on_trajectory, from_an_object]),
    st.sampled_from(["entity", "road", "lane"]),
)
def test_cut_and_reversed_roads_and_every_form_of_position(
    tmp_path_factory, cuts, backwards, form, system
):
    folder = tmp_path_factory.mktemp("bend")
    plain = trajectories(folder, Bend(), in_lane, system)
    assert trajectories(folder, Bend(cuts, backwards), form, system) == pytest.approx(
        plain, abs=0.01
    )
