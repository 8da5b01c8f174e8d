"""Finds the approaches that signs and signals bind.

Mappers put one either on the junction's node or at the stop line before it. The second kind is
moved up to its junction, so that both ways of mapping give the same roads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Floats, Ints
from roadnet.osm.lines import Lines
from roadnet.osm.traits import ALL_WAY_STOP, GIVE_WAY, SIGNAL, STOP
from roadnet.tables import NONE

_STOP_LINE_M = 40.0
"""How far before its junction a stop line may lie."""
_FACING_M = 100.0
"""A sign that does not say whom it faces is meant for the nearer junction within this."""
_MOST_STEPS = 200


class _Approaches(NamedTuple):
    """Arrivals at vertices."""

    vertex: Ints
    sense: Ints
    """1 for traffic that runs with the line, and -1 against it."""

    def only(self, rows: Bools) -> "_Approaches":
        return _Approaches(self.vertex[rows], self.sense[rows])


def place_controls(lines: Lines) -> NDArray[np.int8]:
    """[vertices, 2]: the control that traffic meets on arriving there, forwards and backwards."""
    controls = np.zeros((len(lines.node), 2), np.int8)
    vertex = np.flatnonzero(lines.node_traits["control"][lines.node_trait][lines.node])
    line = lines.line_of(vertex)
    is_arm = np.column_stack([vertex > lines.first[line], vertex < lines.last[line]])
    row, column = np.nonzero(is_arm)
    arms = _Approaches(vertex[row], 1 - 2 * column)
    is_driven = lines.directions["allowed"][line[row], column] != 0
    at_junction = lines.arms[lines.node[arms.vertex]] > 2

    found = (
        _at_junctions(lines, arms.only(at_junction)),
        _on_roads(lines, arms.only(~at_junction & is_driven)),
    )
    for bound, control in found:
        np.maximum.at(controls, (bound.vertex, (1 - bound.sense) // 2), control)
    return controls


def _at_junctions(lines: Lines, arms: _Approaches) -> tuple[_Approaches, NDArray[np.int8]]:
    """All arms are bound, or only those that rank below the two of the main road."""
    node, line = lines.node[arms.vertex], lines.line_of(arms.vertex)
    traits = lines.node_traits[lines.node_trait[node]]
    goes_through = (arms.vertex > lines.first[line]) & (arms.vertex < lines.last[line])
    rank = 2 * lines.directions["priority"][line].max(axis=1).astype(np.int64) + goes_through
    order = np.lexsort((-rank, node))
    second = rank[order][np.searchsorted(node[order], node) + 1]
    for_lesser = traits["minor_only"] | (traits["control"] == GIVE_WAY)
    control = np.where((traits["control"] == STOP) & ~for_lesser, ALL_WAY_STOP, traits["control"])
    bound = ~for_lesser | (rank < second)
    return arms.only(bound), control[bound].astype(np.int8)


def _on_roads(lines: Lines, arms: _Approaches) -> tuple[_Approaches, NDArray[np.int8]]:
    traits = lines.node_traits[lines.node_trait[lines.node[arms.vertex]]]
    control, is_unsaid = traits["control"], traits["facing"] == 0
    ahead, ahead_m = _next_junctions(lines, arms)
    node = np.unique(lines.node[arms.vertex], return_inverse=True)[1]
    nearest_m = np.full(len(node), np.inf)
    np.minimum.at(nearest_m, node, ahead_m)
    is_two_way = np.bincount(node)[node] > 1
    # Where two ways meet head on, "forward" fits both directions or neither.
    is_unsaid |= is_two_way & (np.bincount(node, arms.sense)[node] != 0)
    faces = np.where(is_unsaid, ahead_m == nearest_m[node], arms.sense == traits["facing"])
    moves = faces & (ahead_m < _STOP_LINE_M)

    # A signal that is alone at its junction, or far from any, is for people to cross the road.
    junction = lines.node[ahead.vertex]
    signals = np.bincount(junction[moves & (control == SIGNAL)], minlength=len(lines.node_ids))
    is_stop_line = np.bincount(node, moves & (signals[junction] > 1))[node] > 0
    is_crossing = (control == SIGNAL) & is_unsaid & is_two_way & ~is_stop_line
    faces, moves = faces | is_crossing, moves & ~is_crossing
    faces &= moves | (control != GIVE_WAY) | ~is_unsaid | ~is_two_way | np.isfinite(ahead_m)
    bound = _Approaches(*np.where(moves, ahead, arms))
    return bound.only(faces), control[faces]


def _next_junctions(lines: Lines, start: _Approaches) -> tuple[_Approaches, Floats]:
    """Going on from each approach: the arrival at the next junction, and its distance or inf."""
    ends = np.append(lines.first, lines.last)
    sum_of_ends = np.bincount(lines.node[ends], ends, len(lines.node_ids)).astype(np.int64)
    vertex, sense = start.vertex.copy(), start.sense.copy()
    distance_m, found = np.zeros(len(vertex)), np.full(len(vertex), NONE)
    going = np.flatnonzero(lines.arms[lines.node[vertex]] == 2)
    for _ in range(_MOST_STEPS):
        if not len(going):
            break
        here, line = vertex[going], lines.line_of(vertex[going])
        is_end = here == np.where(sense[going] > 0, lines.last[line], lines.first[line])
        here[is_end] = sum_of_ends[lines.node[here[is_end]]] - here[is_end]  # the other line's end
        sense[going[is_end]] = np.where(
            lines.first[lines.line_of(here[is_end])] == here[is_end], 1, -1
        )
        vertex[going] = here + sense[going]
        distance_m[going] += np.abs(lines.along_m[vertex[going]] - lines.along_m[here])
        going = going[distance_m[going] < _FACING_M]
        found[going] = lines.arms[lines.node[vertex[going]]]
        going = going[found[going] == 2]
    return _Approaches(vertex, sense), np.where(found > 2, distance_m, np.inf)
