"""External vehicles: bodies that are moved from outside, and that the traffic reacts to.

Scenario entities, vehicles on plants and the vehicles of a live SUMO all come in this way. On each
track that one covers stands a *proxy*, a car that drivers follow, overtake and give way to.
"""

import math
from typing import NamedTuple

from navcore.arrays import Int32, Int32s, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from navsim.traffic.rules.following import braking_distance
from navsim.traffic.rules.places import HEADROOM_M
from navsim.traffic.rules.records import NONE, Car, Sim, Status, Track
from navsim.traffic.rules.ways import add_visit, draw_tickets, join, take_off
from roadnet.geometry import lane_pose, project_on_lane
from roadnet.nearest import LaneGrid

PROXIES_PER_EXTERNAL = 12
LANE_EDGE_M = 0.3
"""An external vehicle that reaches no further than this into a lane is not in its drivers' way."""
ALIGNED = 0.7
"""The cosine from which an external vehicle is taken to be driving along a track."""
NOTICE_S = 6.0


class ExternalVehicle(Record):
    """A box, by its centre on the ground."""

    x_m: float
    y_m: float
    z_m: float
    """NaN if it is not known."""
    heading_rad: float
    speed_mps: float
    length_m: float
    width_m: float
    key: Int32
    """Tells external vehicles apart from tick to tick, so that a lasting contact counts once."""
    car: Int32
    has_car: bool
    """Whether it is the body of `car`, a fleet vehicle."""


class Proxies(NamedTuple):
    grid: LaneGrid
    lane_track: Int32s
    points: Records
    cars: Int32s
    """The rows of `Sim.cars` that serve as proxies."""


@kernel
def lift_proxies(sim: Sim, rows: Int32s) -> None:
    for row in rows:
        take_off(sim, sim.cars[row])


@kernel
def lay_proxies(sim: Sim, proxies: Proxies, externals: Records) -> int:
    """Returns how many of the proxies are now in use."""
    grid, used = proxies.grid, 0
    for external in externals:
        first = used
        reach_m = 0.5 * (external.length_m + external.width_m + grid.cell_m)
        west, east = _cells(external.x_m - grid.west_m, reach_m, grid.cell_m, grid.columns)
        south, north = _cells(external.y_m - grid.south_m, reach_m, grid.cell_m, grid.rows)
        for row in range(south, north):
            start, stop = row * grid.columns + west, row * grid.columns + max(east, west)
            tried = NONE
            for entry in range(grid.first_entry[start], grid.first_entry[stop]):
                index = proxies.lane_track[grid.lane[entry]]
                if index in (NONE, tried) or used == len(proxies.cars):
                    continue
                tried = index
                if not _is_laid(sim, proxies.cars[first:used], index):
                    proxy = sim.cars[proxies.cars[used]]
                    used += _lay(sim, proxies.points, external, sim.tracks[index], proxy)
    return used


@inline
def _cells(centre_m: float, reach_m: float, cell_m: float, count: int) -> tuple[int, int]:
    low, high = (centre_m - reach_m) / cell_m, (centre_m + reach_m) / cell_m + 1.0
    return int(min(max(low, 0.0), count)), int(min(max(high, 0.0), count))


@inline
def _is_laid(sim: Sim, rows: Int32s, track: int) -> bool:
    for row in rows:  # noqa: SIM110 (kernels have no generators)
        if sim.cars[row].track == track:
            return True
    return False


@stage
def _lay(sim: Sim, points: Records, external: ExternalVehicle, track: Track, proxy: Car) -> bool:
    if external.has_car and sim.cars[external.car].status == Status.DRIVING:
        # Its own car stands for it, except in the lane that it is still leaving.
        own = sim.tracks[sim.cars[external.car].track]
        if track.edge != own.edge or track.index == own.index or track.to_lane != NONE:
            return False
        if own.to_lane != NONE:
            return False
    s_m = project_on_lane(sim.tracks, points, track.index, external.x_m, external.y_m).s_m
    foot = lane_pose(sim.tracks, points, track.index, s_m)
    east_m, north_m = external.x_m - foot.x_m, external.y_m - foot.y_m
    cos, sin = math.cos(foot.heading_rad), math.sin(foot.heading_rad)
    along = math.cos(external.heading_rad - foot.heading_rad)
    across = abs(math.sin(external.heading_rad - foot.heading_rad))
    length_m = external.length_m * abs(along) + external.width_m * across
    width_m = external.length_m * across + external.width_m * abs(along)
    front_m = s_m + east_m * cos + north_m * sin + 0.5 * length_m
    aside_m = abs(north_m * cos - east_m * sin) - 0.5 * width_m
    if aside_m > 0.5 * track.width_m - LANE_EDGE_M or abs(external.z_m - foot.z_m) > HEADROOM_M:
        return False
    if front_m <= 0.0 or front_m - length_m >= track.length_m:
        return False

    proxy.pos_m, proxy.length_m, proxy.odometer_m = front_m, length_m, 0.0
    proxy.speed_mps = max(external.speed_mps * along, 0.0)
    proxy.owner = external.car if external.has_car else NONE
    join(sim.cars, proxy, track)
    if front_m >= track.detector_from_m and front_m - length_m <= track.detector_to_m:
        track.detected_s = sim.run[0].time_s
    if along > ALIGNED and not (
        external.has_car and sim.cars[external.car].status == Status.DRIVING
    ):
        _announce(sim, proxy, track)
    return True


@inline
def _announce(sim: Sim, proxy: Car, track: Track) -> None:
    """Have the proxy visit the passage that it is on, or the one that it seems to be nearing."""
    line_m = -proxy.pos_m
    if track.to_lane == NONE:
        line_m += track.length_m
        if track.straight_exit == NONE or not 0.0 <= line_m < NOTICE_S * proxy.speed_mps:
            return
        track = sim.tracks[track.straight_exit]
    if sim.run[0].free_visit != NONE:
        add_visit(sim, proxy, track, line_m)
        proxy.reach_m = braking_distance(proxy.speed_mps, proxy.brake_mps2, sim.run[0].dt_s)
        draw_tickets(sim, proxy)
