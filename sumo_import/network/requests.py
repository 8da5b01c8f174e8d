"""Turns junctions' `<request>` rows, which are strings of bits, into the graph's conflicts."""

from dataclasses import dataclass, field

import numpy as np

from navcore.arrays import Bools, Ints
from navcore.errors import InputError
from roadnet.graph import LaneGraph
from roadnet.runs import run_starts
from roadnet.tables import NONE
from sumo_import.network.elements import Rows


@dataclass
class Requests:
    junction: list[int] = field(default_factory=list)
    index: list[int] = field(default_factory=list)
    response: list[str] = field(default_factory=list)
    foes: list[str] = field(default_factory=list)

    def add(self, rows: Rows, junction: Ints) -> None:
        response, foes = rows.texts("response"), rows.texts("foes")
        if list(map(len, response)) != list(map(len, foes)):
            row = next(row for row, bits in enumerate(foes) if len(bits) != len(response[row]))
            raise rows.error(row, "has a response and foes of different lengths; correct it")
        self.junction += junction.tolist()
        self.index += rows.wholes("index").tolist()
        self.response += response
        self.foes += foes

    def apply(self, graph: LaneGraph) -> LaneGraph:
        links = graph.links
        entry = np.flatnonzero(links["request"] != NONE)
        entry = entry[np.lexsort((links["request"][entry], links["junction"][entry]))]
        link_count = np.bincount(links["junction"][entry], minlength=len(graph.junctions))
        junction, index = np.array(self.junction, np.int64), np.array(self.index, np.int64)
        width = np.fromiter(map(len, self.foes), np.int64, len(self.foes))
        count = link_count[junction]
        for row in np.flatnonzero(width < count)[:1]:
            raise self._error(graph, row, f"has {count[row]} links but {width[row]} bits in a row")

        crosses, yields = self._bits(graph, self.foes), self._bits(graph, self.response)
        bit = np.flatnonzero(crosses | yields)
        ends = np.cumsum(width)
        row = np.searchsorted(ends, bit, "right")
        other = ends[row] - 1 - bit  # the last character stands for link 0
        # Like SUMO, tolerate rows and bits for links that have since been deleted.
        kept = (index[row] >= 0) & (index[row] < count[row]) & (other < count[row])
        bit, row, other = bit[kept], row[kept], other[kept]
        first: Ints = run_starts(link_count)[junction[row]]
        link, foe = entry[first + index[row]], entry[first + other]
        return graph.with_conflicts(link, foe, crosses[bit], yields[bit])

    def _bits(self, graph: LaneGraph, rows: list[str]) -> Bools:
        digits = np.frombuffer("".join(rows).encode(), np.uint8) - np.uint8(ord("0"))
        if (digits > 1).any():
            row = next(row for row, text in enumerate(rows) if text.strip("01"))
            raise self._error(graph, row, "has a request with more than 0 and 1 in it")
        return digits.view(np.bool_)

    def _error(self, graph: LaneGraph, row: int, problem: str) -> InputError:
        return InputError(
            f"{graph.source}: junction '{graph.junction_ids[self.junction[row]]}' {problem}; "
            "rebuild the network with netconvert"
        )
