"""What each edge and turn costs one vehicle.

Every piece is driven once with the speed profile and the energy ledger, between the speeds that
its best neighbours allow. A turn also pays for slowing from the edge before it and for regaining
the speed of the edge after it.

Recovery makes energy costs negative. The search therefore runs on losses: what leaves the source,
less the potential and kinetic energy gained. Losses are never negative, and from one place to
another they differ from the energy by m g Δz alone, so both have the same best route.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32, Ints, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from navcore.kernels.threads import map_items
from planners.options import RouteOptions
from planners.profile import Profiler
from planners.road.costing.traversal import Driver, drive_laid, highest_entry_mps, new_driver
from planners.road.graph.sections import Roads, Span, lay, whole
from planners.road.graph.turns import TurnGraph
from plant.energy import max_accel_mps2, spend
from plant.tracking.speed_profile import CRAWL_MPS, held_speed_mps
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph
from roadnet.streets import lane_ends, via_chains

_PIECES_PER_TASK = 4096
_NEIGHBOURS_AHEAD = 4
_LEAST_ACCEL_MPS2 = 0.1
_SHORTEST_GRADED_M = 1e-3


class Effort(Record):
    loss_j: float
    time_s: float


class Ends(Record):
    """An edge's speeds at its ends: first the most that its turns allow, then as driven."""

    entry_mps: float
    exit_mps: float


class Tally(Record):
    """At a point of a lane, counted from the lane's start."""

    cost: float
    steep: Int32
    """How many segments are beyond the vehicle's grade limits."""


class Efforts(NamedTuple):
    points: Records
    """Per point of the graph, from its lane's start."""
    turns: Records


@dataclass(frozen=True)
class RoadCosts:
    """In the objective's unit, without the potential. Infinite where the way is too steep."""

    tallies: Records
    edges: Floats
    turns: Floats
    potential_per_m: float
    """What each metre of height gained adds to a route's cost."""


def measure_efforts(roads: Roads, turns: TurnGraph, profiler: Profiler) -> Efforts:
    """Drive every piece. Also fills in the pieces' limits on entering them."""

    def for_all(work: object, items: Ints, *arguments: object) -> None:
        def run(start: int) -> None:
            driver = new_driver(roads, profiler.model, profiler.style, remember=False)
            work(roads, driver, items[start : start + _PIECES_PER_TASK], *arguments)  # type: ignore[operator]

        map_items(run, range(0, len(items), _PIECES_PER_TASK))

    edge, turn = np.flatnonzero(roads.edges["lane_count"]), np.arange(len(roads.turns))
    for_all(_limit_pieces, edge, roads.edges)
    for_all(_limit_pieces, turn, roads.turns)

    ends = _best_end_speeds(roads, turns, profiler.style["accel_mps2"])
    efforts = Efforts(Effort.zeros(len(roads.points)), Effort.zeros(len(turn)))
    for_all(_drive_edges, edge, ends, efforts.points)
    for_all(_drive_turns, turn, ends, efforts.turns)
    return efforts


def _best_end_speeds(roads: Roads, turns: TurnGraph, accel_mps2: float) -> Records:
    """Each edge's `Ends` after its fastest way in, and before its fastest way out."""
    edges, top_mps2 = roads.edges, roads.speeds_mps[turns.edge_lane] ** 2
    leaving_mps2, entering_mps2 = top_mps2, edges["entry_mps2"]
    for _ in range(_NEIGHBOURS_AHEAD):
        entry_mps2, exit_mps2 = np.zeros((2, len(edges)))
        coming_mps2 = leaving_mps2[turns.turn_from] + 2 * accel_mps2 * roads.turns["length_m"]
        going_mps2 = entering_mps2[turns.turn_to] + roads.turns["braking_mps2"]
        np.maximum.at(entry_mps2, turns.turn_to, np.minimum(roads.turns["entry_mps2"], coming_mps2))
        np.maximum.at(exit_mps2, turns.turn_from, np.minimum(roads.turns["entry_mps2"], going_mps2))
        leaving_mps2 = np.minimum(top_mps2, entry_mps2 + 2 * accel_mps2 * edges["length_m"])
        entering_mps2 = np.minimum(edges["entry_mps2"], exit_mps2 + edges["braking_mps2"])
    ends = Ends.zeros(len(edges))
    ends["entry_mps"], ends["exit_mps"] = np.sqrt(entry_mps2), np.sqrt(exit_mps2)
    return ends


def price(
    graph: LaneGraph,
    turns: TurnGraph,
    efforts: Efforts,
    vehicle: Vehicle,
    options: RouteOptions,
    grip: float,
) -> RoadCosts:
    points, (first, last) = graph.points, lane_ends(graph)
    counts = graph.lanes["point_count"]

    def from_lane_start(per_segment: np.ndarray) -> np.ndarray:
        before = np.cumsum(per_segment) - per_segment
        return before - np.repeat(before[first], counts)

    tallies = Tally.zeros(len(points))
    if options.limits != "none":
        steep = (points["grade"] > vehicle.max_climb_grade(grip)) | (
            -points["grade"] > vehicle.max_descent_grade(grip)
        )
        steep &= np.diff(points["s_m"], append=0.0) > _SHORTEST_GRADED_M
        tallies["steep"] = from_lane_start(steep.astype(np.int64))
    owner, via = via_chains(graph, turns.turn_link)
    if options.objective in ("energy", "time"):
        per_j, per_s = (
            (1e-3, options.time_weight_kw) if options.objective == "energy" else (0.0, 1.0)
        )
        tallies["cost"], turn_costs = (per_j * e["loss_j"] + per_s * e["time_s"] for e in efforts)
    else:
        tallies["cost"] = points["s_m"]
        if options.objective == "climb":
            rise_m = np.maximum(np.diff(points["z_m"], append=0.0), 0.0)
            tallies["cost"] += from_lane_start(rise_m) / vehicle.rolling_coefficient
        turn_costs = np.bincount(owner, tallies["cost"][last[via]], len(turns.turn_link))
    too_steep = tallies["steep"][last] > 0
    return RoadCosts(
        tallies,
        np.where(too_steep, math.inf, tallies["cost"][last])[turns.edge_lane],
        np.where(np.bincount(owner, too_steep[via], len(turn_costs)), math.inf, turn_costs),
        vehicle.weight_n / 1000 if options.objective == "energy" else 0.0,
    )


@kernel
def _limit_pieces(roads: Roads, driver: Driver, rows: Ints, pieces: Records) -> None:
    for row in rows:
        piece = pieces[row]
        count = lay(roads, piece, whole(piece), driver.points)
        piece.entry_mps2 = highest_entry_mps(driver, count, math.inf) ** 2
        # If this is capped by another limit, it is at least `entry_mps2`, and so does no harm.
        piece.braking_mps2 = highest_entry_mps(driver, count, 0.0) ** 2
        piece.approach_mps2 = math.inf
        if piece.swing_m > 0.0:
            edge = roads.edges[piece.before]
            count = lay(roads, edge, Span(0.0, edge.length_m, 0.0, piece.swing_m), driver.points)
            piece.approach_mps2 = highest_entry_mps(driver, count, math.inf) ** 2


@kernel
def _drive_edges(
    roads: Roads, driver: Driver, edges: Ints, ends: Records, efforts: Records
) -> None:
    model, grip = driver.models[0], driver.styles[0].grip
    for edge in edges:
        piece, speeds = roads.edges[edge], ends[edge]
        lane = roads.lanes[roads.piece_lanes[piece.first_lane]]
        top_mps = min(speeds.entry_mps, math.sqrt(piece.entry_mps2))
        entry_mps = held_speed_mps(
            model, top_mps, roads.points[lane.first_point].grade, model.rolling, grip
        )
        count = lay(roads, piece, whole(piece), driver.points)
        drive_laid(driver, count, entry_mps, speeds.exit_mps, 0.0)
        speeds.entry_mps, speeds.exit_mps = (
            driver.path[0].speed_mps,
            driver.path[count - 1].speed_mps,
        )
        at = 0
        for point in range(lane.first_point + 1, lane.first_point + lane.point_count):
            while at < count - 1 and driver.path[at].distance_m < roads.points[point].s_m - 1e-6:
                at += 1
            efforts[point].loss_j = max(_loss_j(driver, at), efforts[point - 1].loss_j)
            efforts[point].time_s = driver.path[at].time_s


@kernel
def _drive_turns(
    roads: Roads, driver: Driver, turns: Ints, ends: Records, efforts: Records
) -> None:
    for turn in turns:
        piece = roads.turns[turn]
        coming_mps, going_mps = ends[piece.before].exit_mps, ends[piece.after].entry_mps
        count = lay(roads, piece, whole(piece), driver.points)
        drive_laid(driver, count, coming_mps, going_mps, 0.0)
        start, end = driver.path[0], driver.path[count - 1]
        before = roads.lanes[roads.piece_lanes[piece.before]]
        after = roads.lanes[roads.piece_lanes[piece.after]]
        last_grade = roads.points[before.first_point + before.point_count - 1].grade
        slowing = _change_of_speed(driver, coming_mps, start.speed_mps, last_grade)
        regaining = _change_of_speed(
            driver, end.speed_mps, going_mps, roads.points[after.first_point].grade
        )
        efforts[turn].loss_j = max(_loss_j(driver, count - 1), 0.0) + max(
            slowing[0] + regaining[0], 0.0
        )
        efforts[turn].time_s = end.time_s + slowing[1] + regaining[1]


@inline
def _loss_j(driver: Driver, at: int) -> float:
    model, start, end = driver.models[0], driver.path[0], driver.path[at]
    kinetic_j = 0.5 * model.inertial_mass_kg * (end.speed_mps**2 - start.speed_mps**2)
    return 1000.0 * end.energy_kj - model.weight_n * (end.z_m - start.z_m) - kinetic_j


@stage
def _change_of_speed(
    driver: Driver, from_mps: float, to_mps: float, grade: float
) -> tuple[float, float]:
    """The loss and time that it adds to keeping the higher speed over the same distance."""
    model, style, ledger = driver.models[0], driver.styles[0], driver.ledgers[0]
    top_mps, mean_mps = max(from_mps, to_mps), 0.5 * (from_mps + to_mps)
    if from_mps == to_mps or top_mps < CRAWL_MPS:
        return 0.0, 0.0
    pull_mps2 = min(
        style.accel_mps2, max_accel_mps2(model, mean_mps, grade, model.rolling, style.grip)
    )
    rate_mps2 = max(pull_mps2, _LEAST_ACCEL_MPS2) if to_mps > from_mps else style.decel_mps2
    time_s = abs(to_mps - from_mps) / rate_mps2
    steady_s = time_s * mean_mps / top_mps
    run_m = time_s * mean_mps / math.sqrt(1.0 + grade**2)
    ledger.source_j = ledger.kinetic_j = ledger.stored_j = 0.0
    spend(model, ledger, steady_s, run_m, run_m * grade, top_mps, top_mps)
    ledger.source_j = -ledger.source_j
    spend(model, ledger, time_s, run_m, run_m * grade, from_mps, to_mps)
    return ledger.source_j - ledger.kinetic_j, time_s - steady_s
