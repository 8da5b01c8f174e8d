"""Derives right of way and signal programs for formats that do not spell them out."""

import math
from dataclasses import replace

import numpy as np

from navcore.arrays import Bools, Floats, Int8, Int32, Ints, Record, Records
from navcore.kernels.jit import inline, kernel
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs, run_starts
from roadnet.signals import Phase, Signal, SignalProgram
from roadnet.streets import lane_ends
from roadnet.tables import NONE, Conflict, JunctionKind, LinkState, Turn

_ARM_M = 20.0
"""Lanes are ordered round a junction by where they would be this far from their ends."""
_SAME_AXIS_RAD = math.radians(40)
_SIGNED = (LinkState.MINOR, LinkState.STOP, LinkState.ALLWAY_STOP)
_GREEN_S, _YELLOW_S, _ALL_RED_S = 30.0, 4.0, 2.0


class Movement(Record):
    """An entry link, in a table that is sorted by junction."""

    come_rad: float
    go_rad: float
    """Seen from the junction's centre: where it comes from, and where it goes."""
    link: Int32
    junction: Int32
    edge: Int32
    to_lane: Int32
    rank: Int32
    """Of its road."""
    turn_rank: Int8
    side: Int8
    """Where equal roads meet: 1 if traffic from the right goes first, -1 from the left; else 0."""
    waits: bool


def with_right_of_way(graph: LaneGraph) -> LaneGraph:
    """The graph with conflicts and link states judged from its geometry.

    Signs come first (links that are already MINOR or STOP), then roundabouts, then the edges'
    priority; among equals, a turn across oncoming traffic gives way. Where three or more equal
    roads meet without signs or lights, traffic from the kerb side goes first.
    """
    links, junctions = graph.links.copy(), graph.junctions.copy()
    movements = _movements(graph)
    entry, junction = movements["link"], movements["junction"]
    equal = _meeting_of_equals(graph, junction, movements["edge"], movements["rank"])
    junctions["kind"][equal] = (
        JunctionKind.LEFT_BEFORE_RIGHT if graph.left_hand else JunctionKind.RIGHT_BEFORE_LEFT
    )
    movements["side"] = equal[junction] * (-1 if graph.left_hand else 1)

    _list_conflicts(movements, links, Conflict.zeros(0))
    links["first_conflict"] = run_starts(links["conflict_count"])
    conflicts = Conflict.zeros(int(links["conflict_count"].sum()))
    _list_conflicts(movements, links, conflicts)

    state, waits, lit = links["state"][entry], movements["waits"], links["signal"][entry] != NONE
    links["state"][entry] = np.select(
        [lit & waits, lit, np.isin(state, _SIGNED), waits & equal[junction], waits],
        [LinkState.OFF_BLINKING, LinkState.OFF_MAJOR, state, LinkState.EQUAL, LinkState.MINOR],
        LinkState.MAJOR,
    )
    return replace(graph, links=links, junctions=junctions, conflicts=conflicts)


def _movements(graph: LaneGraph) -> Records:
    links, edges, (first, last) = graph.links, graph.edges, lane_ends(graph)
    entry = np.flatnonzero(links["request"] != NONE)
    entry = entry[np.argsort(links["junction"][entry], kind="stable")]
    movements = Movement.zeros(len(entry))
    movements["link"], movements["junction"] = entry, links["junction"][entry]
    source, movements["to_lane"] = links["from_lane"][entry], links["to_lane"][entry]
    movements["edge"] = graph.lanes["edge"][source]
    movements["come_rad"] = _arm_angles_rad(graph, "to_junction", last, -_ARM_M)[source]
    movements["go_rad"] = _arm_angles_rad(graph, "from_junction", first, _ARM_M)[
        movements["to_lane"]
    ]

    priority = (
        np.unique(edges["priority"], return_inverse=True)[1] + len(edges) * edges["roundabout"]
    )
    unsigned = ~np.isin(links["state"][entry], _SIGNED)
    movements["rank"] = priority[movements["edge"]] + 2 * len(edges) * unsigned
    across = (Turn.RIGHT, Turn.SLIGHT_RIGHT) if graph.left_hand else (Turn.LEFT, Turn.SLIGHT_LEFT)
    turn = links["turn"][entry]
    movements["turn_rank"] = (turn == Turn.STRAIGHT) + 2 * ~np.isin(turn, (*across, Turn.U_TURN))
    return movements


def _arm_angles_rad(graph: LaneGraph, end: str, row: Ints, ahead_m: float) -> Floats:
    """Per lane: the bearing from the junction at one of its ends to a place along the lane."""
    junction, heading_rad = graph.edges[end][graph.lanes["edge"]], graph.points["heading_rad"][row]
    east_m, north_m = (graph.points[c][row] - graph.junctions[c][junction] for c in ("x_m", "y_m"))
    return np.arctan2(
        north_m + ahead_m * np.sin(heading_rad), east_m + ahead_m * np.cos(heading_rad)
    )


@kernel
def _list_conflicts(movements: Records, links: Records, conflicts: Records) -> None:
    """Counts each link's conflicts, and writes them too unless their table is empty."""
    first = 0
    for row in range(len(movements)):
        one, count = movements[row], 0
        first = first if movements[first].junction == one.junction else row
        for other_row in range(first, len(movements)):
            other = movements[other_row]
            if other.junction != one.junction:
                break
            crosses = _is_between(one, other.come_rad) != _is_between(one, other.go_rad)
            if other.edge == one.edge or not (crosses or other.to_lane == one.to_lane):
                continue
            if len(conflicts):
                conflict = conflicts[links[one.link].first_conflict + count]
                conflict.link, conflict.crosses = other.link, True
                conflict.yields = _yields(one, other)
                one.waits = one.waits or conflict.yields
            count += 1
        links[one.link].conflict_count = count


@inline
def _is_between(movement: Movement, angle_rad: float) -> bool:
    sweep_rad = (movement.go_rad - movement.come_rad) % math.tau
    return (angle_rad - movement.come_rad) % math.tau < sweep_rad


@inline
def _yields(one: Movement, other: Movement) -> bool:
    if one.rank != other.rank:
        return one.rank < other.rank
    side = one.side * math.sin(other.come_rad - one.come_rad)
    if abs(side) > math.sin(_SAME_AXIS_RAD):
        return side > 0
    if one.turn_rank != other.turn_rank:
        return one.turn_rank < other.turn_rank
    return one.link > other.link


def _meeting_of_equals(graph: LaneGraph, junction: Ints, edge: Ints, rank: Ints) -> Bools:
    top = np.zeros(len(graph.junctions), rank.dtype)
    np.maximum.at(top, junction, rank)
    is_leading = np.zeros(len(graph.edges), np.bool_)
    is_leading[edge[rank == top[junction]]] = True
    leading = graph.edges["to_junction"][is_leading]
    plain = graph.junctions["kind"] == JunctionKind.PRIORITY
    stated = np.isin(
        graph.junctions["kind"], (JunctionKind.RIGHT_BEFORE_LEFT, JunctionKind.LEFT_BEFORE_RIGHT)
    )
    return stated | (plain & (np.bincount(leading, minlength=len(top)) >= 3))


def with_guessed_programs(graph: LaneGraph) -> LaneGraph:
    """Give each signal a fixed program: the main road's axis, then all the rest."""
    link = np.flatnonzero(graph.links["signal"] != NONE)
    link = link[np.lexsort((graph.links["signal_index"][link], graph.links["signal"][link]))]
    lit = graph.links[link]
    counts, lane = np.bincount(lit["signal"], minlength=len(graph.signals)), lit["from_lane"]
    heading_rad = graph.points["heading_rad"][lane_ends(graph)[1][lane]]
    by_priority = np.lexsort((-graph.edges["priority"][graph.lanes["edge"][lane]], lit["signal"]))
    main = by_priority[run_starts(counts)[lit["signal"]]]
    on_axis = np.abs(np.sin(heading_rad - heading_rad[main])) < math.sin(_SAME_AXIS_RAD)

    stage = np.full(len(graph.links), NONE, np.int8)
    stage[link] = on_axis
    owner, row = gather_runs(lit["first_conflict"], lit["conflict_count"])
    conflicts = graph.conflicts[row]
    is_red = stage[conflicts["link"]] == 1 - on_axis[owner]
    green = np.where(np.bincount(owner, conflicts["yields"] & ~is_red, len(link)) > 0, b"g", b"G")
    stages = [np.where(go, green, b"r").tobytes().decode() for go in (on_axis, ~on_axis)]
    signals = [
        Signal(signal.id, (_program([lights[first : first + count] for lights in stages]),))
        for signal, first, count in zip(graph.signals, run_starts(counts), counts, strict=True)
    ]
    return replace(graph, signals=signals)


def _program(stages: list[str]) -> SignalProgram:
    phases = []
    for lights in (lights for lights in stages if lights.strip("r")):
        phases += [(lights, _GREEN_S), (lights.lower().replace("g", "y"), _YELLOW_S)]
        # A signal on a plain road is there for people to cross.
        phases.append(("r" * len(lights), _ALL_RED_S if "r" in lights else _GREEN_S / 2))
    return SignalProgram(
        "0", tuple(Phase(state, time_s, time_s, time_s) for state, time_s in phases)
    )
