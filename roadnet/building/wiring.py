"""Derives what a finished graph knows about its links: chains, junctions, turns and requests."""

import math

import numpy as np

from navcore.arrays import Floats, Ints, Records
from navcore.kernels.geometry import turn_between
from roadnet.runs import Counts, gather_runs, run_starts
from roadnet.tables import NONE, EdgeKind, JunctionKind, LaneTables, Turn

UNKNOWN_TURN = 0
MAX_CHAIN_LANES = 64

_STRAIGHT_RAD = math.radians(25)
_SLIGHT_RAD = math.radians(50)
_U_TURN_RAD = math.radians(160)


def follow_chains(tables: LaneTables) -> Ints:
    """Tie each chain of internal lanes to its entry link. Returns the entries of endless chains."""
    edges, lanes, links = tables.edges, tables.lanes, tables.links
    lanes["link_count"] = np.bincount(links["from_lane"], minlength=len(lanes))
    lanes["first_link"] = run_starts(lanes["link_count"])
    lanes["entry_link"] = NONE
    links["next_lane"] = np.where(links["via_lane"] == NONE, links["to_lane"], links["via_lane"])
    links["entry_link"] = np.arange(len(links))
    for end in ("from_lane", "next_lane", "to_lane"):
        links["allowed"] &= lanes["allowed"][links[end]]

    from_edge = lanes["edge"][links["from_lane"]]
    entry = link = np.flatnonzero(edges["kind"][from_edge] != EdgeKind.INTERNAL)
    for _ in range(MAX_CHAIN_LANES):
        goes_on = links["via_lane"][link] != NONE
        entry, lane = entry[goes_on], links["via_lane"][link[goes_on]]
        lanes["entry_link"][lane] = entry
        links["allowed"][entry] &= lanes["allowed"][lane]
        junction = edges["to_junction"][from_edge[entry]]
        edges["from_junction"][lanes["edge"][lane]] = junction
        edges["to_junction"][lanes["edge"][lane]] = junction
        linked = lanes["link_count"][lane] > 0
        entry, link = entry[linked], lanes["first_link"][lane[linked]]
        links["entry_link"][link] = entry
        if len(entry) == 0:
            break
    links["junction"] = edges["to_junction"][from_edge]
    return entry


def complete_links(tables: LaneTables) -> None:
    """Fill in what is left once the chains have been followed."""
    _name_unknown_turns(tables)
    _mark_waiting_points(tables)
    _number_requests(tables)


def _mark_waiting_points(tables: LaneTables) -> None:
    junctions, lanes, links = tables.junctions, tables.lanes, tables.links
    is_waiting = (junctions["kind"] == JunctionKind.INTERNAL) & (junctions["incoming_count"] > 0)
    waiting = np.flatnonzero(is_waiting)
    lane = tables.junction_lanes[junctions["first_incoming"][waiting]]
    linked = lanes["link_count"][lane] > 0
    link = lanes["first_link"][lane[linked]]
    links["waiting_point"] = NONE
    links["waiting_point"][link] = waiting[linked]
    links["cont"][links["entry_link"][link]] = True


def _number_requests(tables: LaneTables) -> None:
    """Number each junction's entry links as SUMO does: by incoming lane, then in file order."""
    junctions, lanes, links = tables.junctions, tables.lanes, tables.links
    counts = np.where(junctions["kind"] == JunctionKind.INTERNAL, 0, junctions["incoming_count"])
    junction, row = gather_runs(junctions["first_incoming"], counts)
    lane = tables.junction_lanes[row]
    owner, link = gather_runs(lanes["first_link"][lane], lanes["link_count"][lane])
    kinds = tables.edges["kind"][lanes["edge"]]
    source, target = kinds[links["from_lane"][link]], kinds[links["to_lane"][link]]
    # Pedestrians ask for the right of way only where they step onto a crossing.
    on_foot = (target == EdgeKind.WALKINGAREA) | (
        (source == EdgeKind.WALKINGAREA) & (target != EdgeKind.CROSSING)
    )
    junction, link = junction[owner[~on_foot]], link[~on_foot]
    first = run_starts(np.bincount(junction, minlength=len(junctions)))
    links["request"] = NONE
    links["request"][link] = np.arange(len(link)) - first[junction]
    links["junction"][link] = junction


def turn_angles_rad(lanes: Records, points: Records, source: Counts, target: Counts) -> Floats:
    """The change of heading from some lanes' ends to others' starts, positive to the left."""
    before = points["heading_rad"][lanes["first_point"][source] + lanes["point_count"][source] - 1]
    after = points["heading_rad"][lanes["first_point"][target]]
    return turn_between(before, after)


def _name_unknown_turns(tables: LaneTables) -> None:
    unknown = np.flatnonzero(tables.links["turn"] == UNKNOWN_TURN)
    if not len(unknown):
        return
    source, target = (tables.links[end][unknown] for end in ("from_lane", "to_lane"))
    angle = turn_angles_rad(tables.lanes, tables.points, source, target)
    size, left = np.abs(angle), angle > 0
    tables.links["turn"][unknown] = np.select(
        [size < _STRAIGHT_RAD, size < _SLIGHT_RAD, size < _U_TURN_RAD],
        [
            Turn.STRAIGHT,
            np.where(left, Turn.SLIGHT_LEFT, Turn.SLIGHT_RIGHT),
            np.where(left, Turn.LEFT, Turn.RIGHT),
        ],
        Turn.U_TURN,
    )
