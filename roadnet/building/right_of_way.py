"""Derives right of way and signal programs for formats that do not spell them out."""

import math
from dataclasses import replace

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs, run_starts
from roadnet.signals import Phase, Signal, SignalProgram
from roadnet.streets import lane_ends
from roadnet.tables import NONE, JunctionKind, LinkState, Turn

_ARM_M = 20.0
"""Lanes are ordered round a junction by where they would be this far from their ends."""
_SAME_AXIS_RAD = math.radians(40)
_SIGNED = (LinkState.MINOR, LinkState.STOP, LinkState.ALLWAY_STOP)
_GREEN_S, _YELLOW_S, _ALL_RED_S = 30.0, 4.0, 2.0


def with_right_of_way(graph: LaneGraph) -> LaneGraph:
    """The graph with conflicts and link states judged from its geometry.

    Signs come first (links that are already MINOR or STOP), then roundabouts, then the edges'
    priority; among equals, a turn across oncoming traffic gives way. Where three or more equal
    roads meet without signs or lights, traffic from the kerb side goes first.
    """
    links, junctions = graph.links.copy(), graph.junctions.copy()
    entry = np.flatnonzero(links["request"] != NONE)
    entry = entry[np.argsort(links["junction"][entry], kind="stable")]
    junction = links["junction"][entry]
    count = np.bincount(junction, minlength=len(junctions))
    one, other = gather_runs(run_starts(count)[junction], count[junction])
    edge = graph.lanes["edge"][links["from_lane"][entry]]
    come_rad, go_rad = _arm_angles_rad(graph, entry)

    def is_between(angle_rad: Floats) -> Bools:
        return (angle_rad[other] - come_rad[one]) % math.tau < (go_rad - come_rad)[one] % math.tau

    target = links["to_lane"][entry]
    conflict = (target[one] == target[other]) | (is_between(come_rad) != is_between(go_rad))
    conflict &= edge[one] != edge[other]
    one, other = one[conflict], other[conflict]

    unsigned = ~np.isin(links["state"][entry], _SIGNED)
    ranks = np.column_stack(
        [unsigned, graph.edges["roundabout"][edge], graph.edges["priority"][edge]]
    )
    rank = np.unique(ranks, axis=0, return_inverse=True)[1].ravel()
    equal = _meeting_of_equals(graph, junction, edge, rank)
    junctions["kind"][equal] = (
        JunctionKind.LEFT_BEFORE_RIGHT if graph.left_hand else JunctionKind.RIGHT_BEFORE_LEFT
    )

    across = (Turn.RIGHT, Turn.SLIGHT_RIGHT) if graph.left_hand else (Turn.LEFT, Turn.SLIGHT_LEFT)
    turn = links["turn"][entry]
    standing = 4 * rank + (turn == Turn.STRAIGHT) + 2 * ~np.isin(turn, (*across, Turn.U_TURN))
    yields = (standing[one] < standing[other]) | (
        (standing[one] == standing[other]) & (one > other)
    )
    side = np.sin(come_rad[other] - come_rad[one]) * (-1 if graph.left_hand else 1)
    by_side = (
        equal[junction[one]] & (rank[one] == rank[other]) & (abs(side) > math.sin(_SAME_AXIS_RAD))
    )
    yields = np.where(by_side, side > 0, yields)

    waits = np.bincount(one, yields, len(entry)) > 0
    lit = links["signal"][entry] != NONE
    links["state"][entry] = np.select(
        [lit & waits, lit, ~unsigned, waits & equal[junction], waits],
        [
            LinkState.OFF_BLINKING,
            LinkState.OFF_MAJOR,
            links["state"][entry],
            LinkState.EQUAL,
            LinkState.MINOR,
        ],
        LinkState.MAJOR,
    )
    graph = replace(graph, links=links, junctions=junctions)
    return graph.with_conflicts(entry[one], entry[other], np.ones(len(one), np.bool_), yields)


def _arm_angles_rad(graph: LaneGraph, entry: Ints) -> tuple[Floats, Floats]:
    """Seen from the junction's centre: where each link comes from, and where it goes."""
    links, (first, last) = graph.links[entry], lane_ends(graph)
    centre = graph.junctions[links["junction"]]

    def angle_rad(row: Ints, ahead_m: float) -> Floats:
        point = graph.points[row]
        east_m = point["x_m"] + ahead_m * np.cos(point["heading_rad"]) - centre["x_m"]
        north_m = point["y_m"] + ahead_m * np.sin(point["heading_rad"]) - centre["y_m"]
        return np.arctan2(north_m, east_m)

    return angle_rad(last[links["from_lane"]], -_ARM_M), angle_rad(first[links["to_lane"]], _ARM_M)


def _meeting_of_equals(graph: LaneGraph, junction: Ints, edge: Ints, rank: Ints) -> Bools:
    top = np.zeros(len(graph.junctions), np.int64)
    np.maximum.at(top, junction, rank)
    leading = graph.edges["to_junction"][np.unique(edge[rank == top[junction]])]
    plain = graph.junctions["kind"] == JunctionKind.PRIORITY
    stated = np.isin(
        graph.junctions["kind"], (JunctionKind.RIGHT_BEFORE_LEFT, JunctionKind.LEFT_BEFORE_RIGHT)
    )
    return stated | (plain & (np.bincount(leading, minlength=len(top)) >= 3))


def with_guessed_programs(graph: LaneGraph) -> LaneGraph:
    """Give each signal without a program a fixed one: the main road's axis, then all the rest."""
    order = np.lexsort((graph.links["signal_index"], graph.links["signal"]))
    starts = np.searchsorted(graph.links["signal"][order], np.arange(len(graph.signals) + 1))
    heading_rad = graph.points["heading_rad"][lane_ends(graph)[1]]
    signals: list[Signal] = []
    for index, signal in enumerate(graph.signals):
        link = order[starts[index] : starts[index + 1]]
        if len(link) and not signal.programs:
            signal = signal.with_program(_two_stages(graph, link, heading_rad))
        signals.append(signal)
    return replace(graph, signals=signals)


def _two_stages(graph: LaneGraph, link: Ints, heading_rad: Floats) -> SignalProgram:
    lane = graph.links["from_lane"][link]
    main = lane[graph.edges["priority"][graph.lanes["edge"][lane]].argmax()]
    on_axis = np.abs(np.sin(heading_rad[lane] - heading_rad[main])) < math.sin(_SAME_AXIS_RAD)
    stages = []
    for green in (on_axis, ~on_axis) if not on_axis.all() else (on_axis,):
        lights = ""
        for row, is_green in zip(graph.links[link], green, strict=True):
            conflicts = graph.conflicts[row["first_conflict"] :][: row["conflict_count"]]
            waits = np.isin(conflicts["link"][conflicts["yields"]], link[green]).any()
            lights += "r" if not is_green else "g" if waits else "G"
        stages += [(lights, _GREEN_S), (lights.lower().replace("g", "y"), _YELLOW_S)]
        # A signal on a plain road is there for people to cross.
        stages.append(("r" * len(link), _GREEN_S / 2 if green.all() else _ALL_RED_S))
    return SignalProgram(
        "0", tuple(Phase(state, time_s, time_s, time_s) for state, time_s in stages)
    )
