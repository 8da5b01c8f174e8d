"""Collects junctions, edges, lanes and links from any reader, and checks and packs them."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Floats, Int32s, Record, Records
from navcore.errors import InputError, warn
from navcore.limits import Limit
from roadnet import wiring
from roadnet.classes import ALL_CLASSES
from roadnet.graph import ForbiddenPath, LaneGraph
from roadnet.runs import run_rows, run_starts
from roadnet.shapes import make_points, orient_pointlike_lanes
from roadnet.signals import Signal, SignalProgram
from roadnet.tables import (
    NONE,
    Conflict,
    Edge,
    EdgeKind,
    Junction,
    JunctionKind,
    Lane,
    LaneTables,
    Link,
    LinkState,
    Structure,
)

if TYPE_CHECKING:
    from terrain.frame import Frame

MAX_LANES = Limit("lanes", 20_000_000, "lanes in a road network")
DEFAULT_LANE_WIDTH_M = 3.2
_MAX_KINDS_LISTED = 20
_MAX_COORDINATE_M = 1e8
"""Beyond any place on Earth in any projection."""


class GraphBuilder:
    """Each `add_` method returns the new row's index. Positions are in the world frame.

    A reader keeps `line` at the line of the file that it is on, for error messages.
    """

    def __init__(self, source: str, format: str) -> None:
        self.source, self.format = source, format
        self.line = 0
        self.junction_index: dict[str, int] = {}
        self.edge_index: dict[str, int] = {}
        self.lane_index: dict[str, int] = {}
        self.class_speeds_mps: dict[str, dict[int, float]] = {}
        self.forbidden_paths: list[ForbiddenPath] = []
        self._junctions: list[tuple[Any, ...]] = []
        self._junction_lanes: list[tuple[Sequence[int] | None, Sequence[int]]] = []
        self._edges: list[tuple[Any, ...]] = []
        self._edge_texts: list[tuple[str, str, str, str, int]] = []
        self._first_lanes: list[int] = []
        self._lanes: list[tuple[Any, ...]] = []
        self._lane_lines = array("q")
        self._xyz_m = array("d")
        self._banks: dict[int, Floats] = {}
        self._stop_offsets: list[tuple[int, int, float]] = []
        self._links: list[tuple[Any, ...]] = []
        self._roundabout_edges: list[int] = []
        self._signals: dict[str, int] = {}
        self._programs: list[tuple[int, SignalProgram]] = []

    def error(self, problem: str, line: int | None = None) -> InputError:
        line = self.line if line is None else line
        return InputError(f"{self.source}{f', line {line}' if line else ''}: {problem}")

    def add_junction(
        self,
        id: str,
        x_m: float,
        y_m: float,
        z_m: float = 0.0,
        kind: int = JunctionKind.PRIORITY,
        incoming: Sequence[int] | None = None,
        internal: Sequence[int] = (),
    ) -> int:
        """`incoming` orders the junction's requests; by default it is every lane that ends here."""
        if not abs(x_m) + abs(y_m) + abs(z_m) < _MAX_COORDINATE_M:
            raise self.error(f"junction '{id}' has an impossible position; correct it")
        self._junctions.append((x_m, y_m, z_m, kind))
        self._junction_lanes.append((incoming, internal))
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
        destination_only: int = 0,
        max_mass_kg: float = math.inf,
        max_height_m: float = math.inf,
    ) -> int:
        """Its lanes must be added next. Its junctions may be added before or after it."""
        self._edges.append((structure, kind, priority, destination_only, max_mass_kg, max_height_m))
        self._edge_texts.append((from_junction, to_junction, name, type, self.line))
        self._first_lanes.append(len(self._lanes))
        return self._register(self.edge_index, id, "edge")

    def set_structure(self, structure: Structure) -> None:
        """Put the latest edge in a tunnel or on a bridge."""
        self._edges[-1] = (structure, *self._edges[-1][1:])

    def add_lane(
        self,
        id: str,
        shape_m: Floats | list[float],
        speed_mps: float,
        width_m: float = DEFAULT_LANE_WIDTH_M,
        allowed: int = ALL_CLASSES,
        length_m: float = math.nan,
        change_left: int = ALL_CLASSES,
        change_right: int = ALL_CLASSES,
        acceleration: bool = False,
        bank: Floats | None = None,
    ) -> int:
        """Add a lane to the latest edge, from the kerb side inwards.

        `shape_m` is the centre line in the direction of travel: rows of x, y and optionally z, or
        a flat list x, y, z, x, y, z. The length is by default the shape's. `bank` is per vertex.
        """
        if not isinstance(shape_m, list):
            shape_m = np.pad(shape_m, ((0, 0), (0, 3 - shape_m.shape[1]))).ravel().tolist()
        if len(shape_m) < 6:
            if not shape_m:
                raise self.error(f"lane '{id}' has no shape; give it two points or more")
            shape_m = shape_m * 2
        if bank is not None:
            self._banks[len(self._lanes)] = bank
        self._xyz_m.fromlist(shape_m)
        self._lane_lines.append(self.line)
        self._lanes.append(
            (len(shape_m) // 3, speed_mps, width_m, allowed, length_m, change_left, change_right,
             acceleration)
        )  # fmt: skip
        return self._register(self.lane_index, id, "lane")

    def set_stop_offset(self, offset_m: float) -> None:
        """Draw back the stop line of the latest lane, or of all lanes of an edge just added."""
        edge, lane = len(self._edges) - 1, len(self._lanes) - 1
        self._stop_offsets.append(
            (edge, lane if lane >= self._first_lanes[edge] else NONE, offset_m)
        )

    def add_link(
        self,
        from_lane: int,
        to_lane: int,
        via_lane: int = NONE,
        turn: int = wiring.UNKNOWN_TURN,
        state: int = LinkState.MAJOR,
        signal: int = NONE,
        signal_index: int = NONE,
        allowed: int = ALL_CLASSES,
        keep_clear: bool = True,
        always_pass: bool = False,
        cont_pos_m: float = math.nan,
        visibility_m: float = math.nan,
    ) -> None:
        """An internal `via_lane` needs a link of its own to `to_lane`. The turn is by default
        judged from the headings."""
        self._links.append(
            (from_lane, to_lane, via_lane, turn, state, signal, signal_index, allowed, keep_clear,
             always_pass, cont_pos_m, visibility_m)
        )  # fmt: skip

    def add_signal(self, id: str, program: SignalProgram | None = None) -> int:
        """Add a signal unless it is known, and optionally a program for it to run."""
        signal = self._signals.setdefault(id, len(self._signals))
        if program is not None:
            self._programs.append((signal, program))
        return signal

    def mark_roundabout(self, edge: int) -> None:
        self._roundabout_edges.append(edge)

    def build(self, frame: "Frame", left_hand: bool = False) -> LaneGraph:
        """The graph, as yet without conflicts: see `roadnet.right_of_way`."""
        if not self._lanes:
            raise self.error("holds no roads; check that it is the right file", line=0)
        MAX_LANES.check(len(self._lanes), self.source, "cut out the area that you need")
        edges = self._pack_edges()
        lanes, points = self._pack_lanes(edges)
        junctions, junction_lanes = self._pack_junctions(edges, lanes)
        links = self._pack_links()
        tables = LaneTables(
            junctions, edges, lanes, points, links, Conflict.zeros(0), junction_lanes
        )
        self._wire(tables)
        signals = [Signal(id) for id in self._signals]
        for signal, program in self._programs:
            signals[signal] = signals[signal].with_program(program)
        return LaneGraph(
            self.source,
            self.format,
            frame,
            left_hand,
            bool(points["z_m"].any()),
            *tables,
            junction_ids=list(self.junction_index),
            edge_ids=list(self.edge_index),
            lane_ids=list(self.lane_index),
            edge_names=[texts[2] for texts in self._edge_texts],
            edge_types=[texts[3] for texts in self._edge_texts],
            signals=signals,
            class_speeds_mps=self.class_speeds_mps,
            forbidden_paths=self.forbidden_paths,
        )

    def _register(self, index: dict[str, int], id: str, what: str) -> int:
        if id in index:
            raise self.error(f"a second {what} is called '{id}'; give each its own id")
        index[id] = row = len(index)
        return row

    def _pack_edges(self) -> Records:
        fields = "structure kind priority destination_only max_mass_kg max_height_m"
        edges = _pack(Edge, fields, self._edges)
        edges["first_lane"] = self._first_lanes
        edges["lane_count"] = np.diff(self._first_lanes, append=len(self._lanes))
        edges["roundabout"][self._roundabout_edges] = True
        for edge in np.flatnonzero(edges["lane_count"] == 0)[:1]:
            raise self._edge_error(edge, "has no lanes; give it one")
        known = self.junction_index.get
        for column, end in enumerate(("from_junction", "to_junction")):
            edges[end] = [known(str(texts[column]), NONE) for texts in self._edge_texts]
            for edge in np.flatnonzero((edges[end] == NONE) & (edges["kind"] == EdgeKind.NORMAL))[
                :1
            ]:
                missing = self._edge_texts[edge][column]
                raise self._edge_error(edge, f"names junction '{missing}', which is not defined")
        return edges

    def _edge_error(self, edge: int, problem: str) -> InputError:
        line = self._edge_texts[edge][-1]
        return self.error(f"edge '{list(self.edge_index)[edge]}' {problem}", line)

    def _lane_error(self, lane: int, problem: str) -> InputError:
        return self.error(f"lane '{list(self.lane_index)[lane]}' {problem}", self._lane_lines[lane])

    def _pack_lanes(self, edges: Records) -> tuple[Records, Records]:
        fields = (
            "point_count speed_mps width_m allowed length_m change_left change_right acceleration"
        )
        lanes = _pack(Lane, fields, self._lanes)
        lanes["edge"], lanes["index"] = run_rows(edges["lane_count"])
        counts = lanes["point_count"].copy()
        xyz_m = np.frombuffer(self._xyz_m).reshape(-1, 3)
        for value in np.flatnonzero(~(np.abs(xyz_m) < _MAX_COORDINATE_M))[:1]:
            lane = int(np.searchsorted(np.cumsum(counts), value // 3, "right"))
            raise self._lane_error(lane, "has an impossible coordinate; correct its shape")
        length_m = np.where(np.isnan(lanes["length_m"]), 0.0, lanes["length_m"])
        sizes = {"speed": lanes["speed_mps"], "width": lanes["width_m"], "length": length_m}
        for what, values in sizes.items():
            for lane in np.flatnonzero(~((values >= 0) & (values < _MAX_COORDINATE_M)))[:1]:
                raise self._lane_error(lane, f"has a {what} of {values[lane]:g}; correct it")
        points = make_points(lanes, xyz_m, counts)
        for lane, bank in self._banks.items():
            points["bank"][lanes["first_point"][lane] :][: counts[lane]] = bank
        for edge, lane, offset_m in self._stop_offsets:
            first, count = edges["first_lane"][edge], edges["lane_count"][edge]
            lanes["stop_offset_m"][slice(first, first + count) if lane == NONE else lane] = offset_m
        return lanes, points

    def _pack_junctions(self, edges: Records, lanes: Records) -> tuple[Records, Int32s]:
        junctions = _pack(Junction, "x_m y_m z_m kind", self._junctions)
        ending: list[list[int]] = [[] for _ in self._junctions]
        if any(incoming is None for incoming, _ in self._junction_lanes):
            roads = np.flatnonzero(edges["kind"][lanes["edge"]] == EdgeKind.NORMAL)
            ends = edges["to_junction"][lanes["edge"][roads]]
            for lane, junction in zip(roads.tolist(), ends.tolist(), strict=True):
                ending[junction].append(lane)
        runs: list[Sequence[int]] = []
        for (incoming, internal), default in zip(self._junction_lanes, ending, strict=True):
            runs += (default if incoming is None else incoming, internal)
        counts = np.array([len(run) for run in runs], np.int64)
        junctions["incoming_count"], junctions["internal_count"] = counts.reshape(-1, 2).T
        junctions["first_incoming"], junctions["first_internal"] = (
            run_starts(counts).reshape(-1, 2).T
        )
        return junctions, np.array([lane for run in runs for lane in run], np.int32)

    def _pack_links(self) -> Records:
        fields = (
            "from_lane to_lane via_lane turn state signal signal_index allowed keep_clear "
            "always_pass cont_pos_m visibility_m"
        )
        links = _pack(Link, fields, self._links)
        return links.take(np.argsort(links["from_lane"], kind="stable"))

    def _wire(self, tables: LaneTables) -> None:
        for link in wiring.follow_chains(tables)[:1]:
            lane = tables.links["via_lane"][link]
            raise self._lane_error(lane, "begins internal lanes that lead round in a circle")
        orient_pointlike_lanes(tables.lanes, tables.points, tables.links)
        wiring.name_unknown_turns(tables)
        wiring.mark_waiting_points(tables)
        wiring.number_requests(tables)


def warn_of_skipped(source: str, skipped: Counter[str]) -> None:
    """One warning for all that a reader did not understand, with how often each came."""
    if skipped:
        listed = [f"{what} ({count})" for what, count in skipped.most_common()]
        if len(listed) > _MAX_KINDS_LISTED:
            listed[_MAX_KINDS_LISTED:] = [f"and {len(listed) - _MAX_KINDS_LISTED} rarer kinds"]
        warn(f"{source}: not understood, and left out: {', '.join(listed)}")


def _pack(record: type[Record], fields: str, rows: list[tuple[Any, ...]]) -> Records:
    """A table whose named fields are filled from tuples."""
    table = record.zeros(len(rows))
    table[fields.split()] = np.array(rows, [(name, record.dtype[name]) for name in fields.split()])
    return table
