"""What a road route's notes say about the way that it takes."""

from collections import defaultdict

import numpy as np

from planners.road.access.terms import AccessTerms
from planners.road.graph.turn_paths import TurnPaths
from planners.road.graph.turns import TurnGraph
from roadnet.graph import LaneGraph
from roadnet.tables import Structure

LEVEL_NOTE = (
    "the map has no heights, so its roads are taken as level; "
    "give them with --dem, or in a file as dem"
)
_FERRY_NOTE = "it takes a ferry, and no time is allowed to wait for one; --avoid ferry keeps off it"
_PRIVATE_NOTE = "it uses a private road or gate to reach a stop, which needs the owner's leave"


def is_taken_as_level(graph: LaneGraph) -> bool:
    return not graph.has_heights and graph.height_report is None


def path_notes(terms: AccessTerms, turns: TurnGraph, paths: TurnPaths) -> dict[int, list[str]]:
    """By path, for those that have any."""
    notes: defaultdict[int, list[str]] = defaultdict(list)
    if len(paths.halts) > len(paths.costs):  # there are via points
        for hop in np.setdiff1d(np.flatnonzero(paths.halts), paths.first_hop - 1).tolist():
            row = int(paths.first_hop.searchsorted(hop, "right")) - 1
            notes[row].append(f"it turns round at via point {hop - paths.first_hop[row] + 1}")
    if not (terms.has_ferries or terms.is_private.any()):
        return notes
    graph, onto = terms.graph, turns.turn_to[paths.turns]
    edges = graph.edges[["rule", "structure", "from_junction"]][onto]
    is_gated = terms.is_private[graph.junctions["rule"][edges["from_junction"]]]
    starts = np.flatnonzero(terms.is_private[graph.edges["rule"][paths.starts["edge"]]])

    def hops(is_marked: np.ndarray) -> np.ndarray:
        return paths.first_turn.searchsorted(np.flatnonzero(is_marked), "right") - 1

    for note, marked in (
        (_FERRY_NOTE, hops(edges["structure"] == Structure.FERRY)),
        (_PRIVATE_NOTE, np.append(starts, hops(terms.is_private[edges["rule"]] | is_gated))),
    ):
        for row in set((paths.first_hop.searchsorted(marked, "right") - 1).tolist()):
            notes[row].append(note)
    return notes
