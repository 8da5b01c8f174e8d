"""Builds a lane graph row by row."""

import math
from array import array
from dataclasses import replace
from typing import Any

import numpy as np

from navcore.arrays import Floats, Record, Records
from navcore.errors import InputError
from roadnet.building.assembly import Draft, set_lane_runs
from roadnet.building.wiring import UNKNOWN_TURN
from roadnet.classes import ALL_CLASSES
from roadnet.graph import ForbiddenPath, LaneGraph
from roadnet.rules import Rule
from roadnet.signals import Signal, SignalProgram
from roadnet.tables import (
    DEFAULT_LANE_WIDTH_M,
    NONE,
    Edge,
    EdgeKind,
    Junction,
    JunctionKind,
    Lane,
    Link,
    LinkState,
    Structure,
)
from terrain.frames.frame import Frame


class GraphBuilder:
    """The `add_` methods return the new row's index. Positions are in the world frame."""

    def __init__(self, source: str, format: str) -> None:
        self.source, self.format = source, format
        self.junction_index: dict[str, int] = {}
        self.edge_index: dict[str, int] = {}
        self.lane_index: dict[str, int] = {}
        self.forbidden_paths: list[ForbiddenPath] = []
        self._junctions: list[tuple[Any, ...]] = []
        self._edges: list[tuple[Any, ...]] = []
        self._edge_texts: list[tuple[str, str, str, str]] = []
        self._lanes: list[tuple[Any, ...]] = []
        self._xyz_m = array("d")
        self._banks: dict[int, Floats] = {}
        self._links: list[tuple[Any, ...]] = []
        self._rules: dict[Rule | None, int] = {None: 0}
        self._signals: list[Signal] = []
        self._signal_index: dict[str, int] = {}

    def add_junction(
        self, id: str, x_m: float, y_m: float, z_m: float = 0.0, kind: int = JunctionKind.PRIORITY
    ) -> int:
        self._junctions.append((x_m, y_m, z_m, kind))
        return self._register(self.junction_index, id, "junction")

    def add_edge(
        self,
        id: str,
        from_junction: str,
        to_junction: str,
        kind: int = EdgeKind.NORMAL,
        priority: int = 0,
        name: str = "",
        type: str = "",
        structure: int = Structure.GROUND,
        roundabout: bool = False,
        destination_only: int = 0,
        rule: Rule | None = None,
    ) -> int:
        """Its lanes must be added next. Its junctions may be added before or after it."""
        row = self._rules.setdefault(rule, len(self._rules))
        self._edges.append((structure, kind, priority, roundabout, destination_only, row))
        self._edge_texts.append((from_junction, to_junction, name, type))
        return self._register(self.edge_index, id, "edge")

    def set_structure(self, structure: Structure) -> None:
        """Put the latest edge in a tunnel or on a bridge."""
        self._edges[-1] = (structure, *self._edges[-1][1:])

    def add_lane(
        self,
        id: str,
        shape_m: Floats,
        speed_mps: float,
        width_m: float = DEFAULT_LANE_WIDTH_M,
        allowed: int = ALL_CLASSES,
        length_m: float = math.nan,
        change_left: int = ALL_CLASSES,
        change_right: int = ALL_CLASSES,
        bank: Floats | None = None,
    ) -> int:
        """Add a lane to the latest edge, from the kerb side inwards.

        `shape_m` is the centre line in the direction of travel, in rows of x, y and optionally z.
        The length is by default the shape's. `bank` is per vertex.
        """
        if len(shape_m) < 2:
            raise InputError(f"{self.source}: lane '{id}' needs a shape of two points or more")
        if shape_m.shape[1] == 2:
            shape_m = np.insert(shape_m, 2, 0.0, axis=1)
        if bank is not None:
            self._banks[len(self._lanes)] = bank
        self._xyz_m.frombytes(np.asarray(shape_m, np.float64).tobytes())
        sizes = (len(self._edges) - 1, len(shape_m), speed_mps, width_m, length_m)
        self._lanes.append((*sizes, allowed, change_left, change_right))
        return self._register(self.lane_index, id, "lane")

    def add_link(
        self,
        from_lane: int,
        to_lane: int,
        via_lane: int = NONE,
        state: int = LinkState.MAJOR,
        signal: int = NONE,
        signal_index: int = NONE,
    ) -> None:
        """An internal `via_lane` needs a link of its own to `to_lane`. The turn is judged from
        the headings."""
        self._links.append(
            (from_lane, to_lane, via_lane, UNKNOWN_TURN, state, signal, signal_index, ALL_CLASSES)
        )

    def add_signal(self, id: str, program: SignalProgram | None = None) -> int:
        """Add a signal unless it is known, and optionally a program for it to run."""
        signal = self._signal_index.setdefault(id, len(self._signals))
        if signal == len(self._signals):
            self._signals.append(Signal(id))
        if program is not None:
            self._signals[signal] = self._signals[signal].with_program(program)
        return signal

    def build(self, frame: Frame, left_hand: bool = False) -> LaneGraph:
        """The graph, as yet without conflicts: see `roadnet.building.right_of_way`."""
        junctions = _pack(Junction, "x_m y_m z_m kind", self._junctions)
        fields = "structure kind priority roundabout destination_only rule"
        edges = _pack(Edge, fields, self._edges)
        fields = "edge point_count speed_mps width_m length_m allowed change_left change_right"
        lanes = _pack(Lane, fields, self._lanes)
        fields = "from_lane to_lane via_lane turn state signal signal_index allowed"
        links = _pack(Link, fields, self._links)
        links["keep_clear"], links["cont_pos_m"], links["visibility_m"] = True, math.nan, math.nan
        edges["lane_count"] = np.bincount(lanes["edge"], minlength=len(edges))
        starts, ends, names, types = (
            [texts[column] for texts in self._edge_texts] for column in range(4)
        )

        end = np.array([self.junction_index.get(id, NONE) for id in ends], np.int64)[lanes["edge"]]
        incoming = np.flatnonzero((edges["kind"][lanes["edge"]] == EdgeKind.NORMAL) & (end != NONE))
        junctions["incoming_count"] = np.bincount(end[incoming], minlength=len(junctions))
        set_lane_runs(junctions)
        graph = Draft(
            self.source,
            self.format,
            junctions,
            incoming[np.argsort(end[incoming], kind="stable")].astype(np.int32),
            edges,
            lanes,
            np.array(self._xyz_m).reshape(-1, 3),
            links,
            self.junction_index,
            list(self.edge_index),
            list(self.lane_index),
            (starts, ends),
            names,
            types,
            self._signals,
            forbidden_paths=self.forbidden_paths,
        ).finish(frame, left_hand)
        for lane, bank in self._banks.items():
            graph.points["bank"][lanes["first_point"][lane] :][: len(bank)] = bank
        return replace(graph, rules=tuple(self._rules))

    def _register(self, index: dict[str, int], id: str, what: str) -> int:
        if id in index:
            raise InputError(
                f"{self.source}: a second {what} is called '{id}'; give each its own id"
            )
        index[id] = row = len(index)
        return row


def _pack(record: type[Record], fields: str, rows: list[tuple[Any, ...]]) -> Records:
    """A table whose named fields are filled from tuples."""
    table = record.zeros(len(rows))
    table[fields.split()] = np.array(rows, [(name, record.dtype[name]) for name in fields.split()])
    return table
