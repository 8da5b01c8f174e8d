"""What each edge and turn costs one vehicle.

Every section is driven once with the speed profile and the energy ledger, between the speeds that
its best neighbours allow. A turn also pays for slowing from the edge before it and for regaining
the speed of the edge after it.

Recovery makes energy costs negative. Johnson reweighting removes that, with the potential energy
m g z as the potential: the search runs on losses, which are what leaves the source less the
potential and kinetic energy gained. Losses are never negative, and from one place to another they
differ from the energy by m g Δz alone, so both have the same best route.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Int32, Ints, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from navcore.kernels.threads import map_items
from planners.options import RouteOptions
from planners.profile import Profiler
from planners.road.costing.traversal import (
    Ahead,
    ProfileWorkspace,
    highest_entry,
    new_profile_workspace,
    profile_points,
)
from planners.road.graph.sections import RoadTables, Span, sample_section, whole
from planners.road.graph.turns import TurnGraph
from plant.energy import max_accel_mps2, spend
from plant.tracking.speed_profile import CRAWL_MPS, held_speed_mps, usual_accel
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph
from roadnet.streets import lane_ends, via_chains

DRIVEN_OBJECTIVES = ("energy", "time")
_SECTIONS_PER_TASK = 4096
_NEIGHBOURS_AHEAD = 4
"""How many edges before and after an edge may limit the speeds at its ends."""
_LEAST_ACCEL_MPS2 = 0.1
_SHORTEST_GRADED_M = 1e-3


class LossAndTime(Record):
    loss_j: float
    time_s: float


class EndSpeeds(Record):
    """An edge's speeds at its ends: first the most that its turns allow, then as driven."""

    entry_mps: float
    exit_mps: float
    wanted_entry_mps: float
    wanted_exit_mps: float


class CumulativeCost(Record):
    """At a point of a lane, counted from the lane's start."""

    cost: float
    steep: Int32
    """How many segments are beyond the vehicle's grade limits."""


class Losses(NamedTuple):
    points: Records
    """Per point of the graph, from its lane's start."""
    turns: Records


@dataclass(frozen=True)
class RoadCosts:
    """In the objective's unit, without the potential. Infinite where the way is too steep."""

    cumulative: Records
    edges: Floats
    turns: Floats
    potential_per_m: float
    """What each metre of height gained adds to a route's cost."""


def set_entry_limits(roads: RoadTables, profiler: Profiler) -> None:
    """Fill in how fast each section may be entered, which depends on the driving style alone."""
    for sections in (roads.edges, roads.turns):
        _for_sections(_limit_sections, roads, profiler, sections, sections)


def measure_losses(roads: RoadTables, turns: TurnGraph, profiler: Profiler) -> Losses:
    """Drive every section once."""
    ends = _best_end_speeds(roads, turns, profiler.style["usual_accel_mps2"])
    losses = Losses(LossAndTime.zeros(len(roads.points)), LossAndTime.zeros(len(roads.turns)))
    _for_sections(_drive_edges, roads, profiler, roads.edges, ends, losses.points)
    _for_sections(_drive_turns, roads, profiler, roads.turns, ends, losses.turns)
    return losses


def _for_sections(
    run: Callable[..., None],
    roads: RoadTables,
    profiler: Profiler,
    sections: Records,
    *arguments: Records,
) -> None:
    """Spread a kernel over the open sections, on all threads."""
    rows = np.flatnonzero(sections["lane_count"])

    def task(first: int) -> None:
        work = new_profile_workspace(roads, profiler.model, profiler.style, remember=False)
        run(roads, work, rows[first : first + _SECTIONS_PER_TASK], *arguments)

    map_items(task, range(0, len(rows), _SECTIONS_PER_TASK))


def _best_end_speeds(roads: RoadTables, turns: TurnGraph, accel_mps2: float) -> Records:
    """Each edge's `EndSpeeds` after its fastest way in, and before its fastest way out."""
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
    ends, wanted_mps2 = EndSpeeds.zeros(len(edges)), edges["wanted_entry_mps2"]
    for _ in range(_NEIGHBOURS_AHEAD):
        beyond_mps2 = np.zeros(len(edges))
        going_mps2 = wanted_mps2[turns.turn_to] + roads.turns["coasting_mps2"]
        through_mps2 = np.minimum(roads.turns["wanted_entry_mps2"], going_mps2)
        np.maximum.at(beyond_mps2, turns.turn_from, through_mps2)
        wanted_mps2 = np.minimum(edges["wanted_entry_mps2"], beyond_mps2 + edges["coasting_mps2"])
    ends["wanted_entry_mps"], ends["wanted_exit_mps"] = np.sqrt(wanted_mps2), np.sqrt(beyond_mps2)
    ends["entry_mps"], ends["exit_mps"] = np.sqrt(entry_mps2), np.sqrt(exit_mps2)
    return ends


def price(
    graph: LaneGraph,
    turns: TurnGraph,
    losses: Losses | None,
    vehicle: Vehicle,
    options: RouteOptions,
    grip: float,
) -> RoadCosts:
    """`losses` are needed for the objectives in `DRIVEN_OBJECTIVES`, and None for the others."""
    points, (first, last) = graph.points, lane_ends(graph)
    counts = graph.lanes["point_count"]

    def from_lane_start(per_segment: np.ndarray) -> np.ndarray:
        before = np.cumsum(per_segment) - per_segment
        return before - np.repeat(before[first], counts)

    cumulative = CumulativeCost.zeros(len(points))
    climb = descent = options.max_grade or math.inf
    if options.limits != "none":
        climb = min(climb, vehicle.max_climb_grade(grip))
        descent = min(descent, vehicle.max_descent_grade(grip))
    if climb < math.inf:
        steep = (points["grade"] > climb) | (-points["grade"] > descent)
        steep &= np.diff(points["s_m"], append=0.0) > _SHORTEST_GRADED_M
        cumulative["steep"] = from_lane_start(steep.astype(np.int64))
    owner, via = via_chains(graph, turns.turn_link)
    if losses is not None:
        per_j, per_s = (
            (1e-3, options.time_weight_kw) if options.objective == "energy" else (0.0, 1.0)
        )
        cumulative["cost"], turn_costs = (per_j * e["loss_j"] + per_s * e["time_s"] for e in losses)
    else:
        cumulative["cost"] = points["s_m"]
        if options.objective == "climb":
            rise_m = np.maximum(np.diff(points["z_m"], append=0.0), 0.0)
            cumulative["cost"] += from_lane_start(rise_m) / vehicle.rolling_coefficient
        turn_costs = np.bincount(owner, cumulative["cost"][last[via]], len(turns.turn_link))
    too_steep = cumulative["steep"][last] > 0
    return RoadCosts(
        cumulative,
        np.where(too_steep, math.inf, cumulative["cost"][last])[turns.edge_lane],
        np.where(np.bincount(owner, too_steep[via], len(turn_costs)), math.inf, turn_costs),
        vehicle.weight_n / 1000 if options.objective == "energy" else 0.0,
    )


@kernel
def _limit_sections(
    roads: RoadTables, work: ProfileWorkspace, rows: Ints, sections: Records
) -> None:
    for row in rows:
        section = sections[row]
        count = sample_section(roads, section, whole(section), work.points)
        free = highest_entry(work, count, math.inf)
        section.entry_mps2, section.wanted_entry_mps2 = free.limit_mps**2, free.wanted_mps**2
        # Another limit may cap this, but never below `entry_mps2`, with which it is always used.
        halt = highest_entry(work, count, 0.0)
        section.braking_mps2, section.coasting_mps2 = halt.limit_mps**2, halt.wanted_mps**2
        section.approach_mps2 = section.wanted_approach_mps2 = math.inf
        if section.swing_m > 0.0:
            edge = roads.edges[section.before]
            count = sample_section(
                roads, edge, Span(0.0, edge.length_m, 0.0, section.swing_m), work.points
            )
            swung = highest_entry(work, count, math.inf)
            section.approach_mps2 = swung.limit_mps**2
            section.wanted_approach_mps2 = swung.wanted_mps**2


@kernel
def _drive_edges(
    roads: RoadTables, work: ProfileWorkspace, edges: Ints, ends: Records, losses: Records
) -> None:
    model, grip = work.models[0], work.styles[0].grip
    for edge in edges:
        section, speeds = roads.edges[edge], ends[edge]
        lane = roads.lanes[roads.section_lanes[section.first_lane]]
        top_mps = min(speeds.entry_mps, math.sqrt(section.entry_mps2))
        entry_mps = held_speed_mps(
            model, top_mps, roads.points[lane.first_point].grade, model.rolling, grip
        )
        count = sample_section(roads, section, whole(section), work.points)
        profile_points(work, count, entry_mps, Ahead(speeds.exit_mps, speeds.wanted_exit_mps), 0.0)
        speeds.entry_mps, speeds.exit_mps = (
            work.path[0].speed_mps,
            work.path[count - 1].speed_mps,
        )
        at = 0
        for point in range(lane.first_point + 1, lane.first_point + lane.point_count):
            while at < count - 1 and work.path[at].distance_m < roads.points[point].s_m - 1e-6:
                at += 1
            losses[point].loss_j = max(_loss_j(work, at), losses[point - 1].loss_j)
            losses[point].time_s = work.path[at].time_s


@kernel
def _drive_turns(
    roads: RoadTables, work: ProfileWorkspace, turns: Ints, ends: Records, losses: Records
) -> None:
    for turn in turns:
        section = roads.turns[turn]
        coming_mps, going_mps = ends[section.before].exit_mps, ends[section.after].entry_mps
        count = sample_section(roads, section, whole(section), work.points)
        profile_points(
            work, count, coming_mps, Ahead(going_mps, ends[section.after].wanted_entry_mps), 0.0
        )
        start, end = work.path[0], work.path[count - 1]
        before = roads.lanes[roads.section_lanes[section.before]]
        after = roads.lanes[roads.section_lanes[section.after]]
        last_grade = roads.points[before.first_point + before.point_count - 1].grade
        slowing = _change_of_speed(work, coming_mps, start.speed_mps, last_grade)
        regaining = _change_of_speed(
            work, end.speed_mps, going_mps, roads.points[after.first_point].grade
        )
        losses[turn].loss_j = max(_loss_j(work, count - 1), 0.0) + max(
            slowing[0] + regaining[0], 0.0
        )
        losses[turn].time_s = end.time_s + slowing[1] + regaining[1]


@inline
def _loss_j(work: ProfileWorkspace, at: int) -> float:
    model, start, end = work.models[0], work.path[0], work.path[at]
    kinetic_j = 0.5 * model.inertial_mass_kg * (end.speed_mps**2 - start.speed_mps**2)
    return 1000.0 * end.energy_kj - model.weight_n * (end.z_m - start.z_m) - kinetic_j


@stage
def _change_of_speed(
    work: ProfileWorkspace, from_mps: float, to_mps: float, grade: float
) -> tuple[float, float]:
    """The loss and time that it adds to keeping the higher speed over the same distance."""
    model, style, ledger = work.models[0], work.styles[0], work.ledgers[0]
    top_mps, mean_mps = max(from_mps, to_mps), 0.5 * (from_mps + to_mps)
    if from_mps == to_mps or top_mps < CRAWL_MPS:
        return 0.0, 0.0
    pull_mps2 = min(
        usual_accel(style, mean_mps),
        max_accel_mps2(model, mean_mps, grade, model.rolling, style.grip),
    )
    rate_mps2 = max(pull_mps2, _LEAST_ACCEL_MPS2) if to_mps > from_mps else style.usual_decel_mps2
    time_s = abs(to_mps - from_mps) / rate_mps2
    steady_s = time_s * mean_mps / top_mps
    run_m = time_s * mean_mps / math.sqrt(1.0 + grade**2)
    ledger.source_j = ledger.kinetic_j = ledger.stored_j = 0.0
    spend(model, ledger, steady_s, run_m, run_m * grade, top_mps, top_mps)
    ledger.source_j = -ledger.source_j
    spend(model, ledger, time_s, run_m, run_m * grade, from_mps, to_mps)
    return ledger.source_j - ledger.kinetic_j, time_s - steady_s
