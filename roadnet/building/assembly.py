"""Checks the tables that a reader has filled, and completes them into a lane graph."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np

from navcore.arrays import Floats, Int32s, Records
from navcore.errors import InputError
from navcore.limits import Limit
from roadnet.building import wiring
from roadnet.building.shapes import make_points, orient_pointlike_lanes
from roadnet.building.strays import stray_vertices
from roadnet.graph import ForbiddenPath, LaneGraph
from roadnet.runs import run_rows, run_starts
from roadnet.signals import Signal
from roadnet.tables import NONE, Conflict, EdgeKind, LaneTables
from roadnet.texts import Labels, PackedTexts
from terrain.frames.frame import Frame

MAX_LANES = Limit("lanes", 20_000_000, "lanes in a road network")
MAX_COORDINATE_M = 1e8
"""Beyond any place on Earth in any projection."""


@dataclass
class Draft:
    """Tables with their counts (`lane_count`, `point_count`), and nothing that follows from them.

    Links may be in any order, and a lane's `length_m` may be NaN for that of its shape.
    """

    source: str
    format: str
    junctions: Records
    junction_lanes: Int32s
    edges: Records
    lanes: Records
    xyz_m: Floats
    links: Records
    junction_index: Mapping[str, int]
    edge_ids: Sequence[str]
    lane_ids: Sequence[str]
    edge_ends: tuple[Sequence[str], Sequence[str]]
    """The ids of each edge's two junctions."""
    edge_names: Sequence[str]
    edge_types: Sequence[str]
    signals: Sequence[Signal]
    place_of: Callable[[str, int], str] | None = None
    """For messages: the file and line of an "edge" or a "lane", by its row."""
    class_speeds_mps: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    forbidden_paths: Sequence[ForbiddenPath] = ()

    def finish(self, frame: Frame, left_hand: bool) -> LaneGraph:
        if not len(self.lanes):
            raise InputError(f"{self.source}: holds no roads; check that it is the right file")
        MAX_LANES.check(len(self.lanes), self.source, "cut out the area that you need")
        self._join_edges()
        self._check_lanes()
        points = make_points(self.lanes, self.xyz_m, self.lanes["point_count"].copy())
        links = self.links.take(np.argsort(self.links["from_lane"], kind="stable"))
        tables = LaneTables(
            self.junctions,
            self.edges,
            self.lanes,
            points,
            links,
            Conflict.zeros(0),
            self.junction_lanes,
        )
        for link in wiring.follow_chains(tables)[:1]:
            raise self._lane_error(
                links["via_lane"][link], "begins internal lanes that lead round in a circle"
            )
        orient_pointlike_lanes(self.lanes, points, links)
        wiring.complete_links(tables)
        return LaneGraph(
            self.source,
            self.format,
            frame,
            left_hand,
            bool(self.xyz_m[:, 2].any()),
            *tables,
            junction_ids=PackedTexts(self.junction_index),
            edge_ids=PackedTexts(self.edge_ids),
            lane_ids=PackedTexts(self.lane_ids),
            edge_names=Labels.of(self.edge_names),
            edge_refs=Labels(np.zeros(len(self.edges)), [""]),
            edge_types=Labels.of(self.edge_types),
            signals=self.signals,
            class_speeds_mps=self.class_speeds_mps,
            forbidden_paths=self.forbidden_paths,
        )

    def _join_edges(self) -> None:
        edges, known = self.edges, self.junction_index.get
        for edge in (edges["lane_count"] == 0).nonzero()[0][:1]:
            raise self._edge_error(edge, "has no lanes; give it one")
        edges["first_lane"] = run_starts(edges["lane_count"])
        self.lanes["edge"], self.lanes["index"] = run_rows(edges["lane_count"])
        for end, ids in zip(("from_junction", "to_junction"), self.edge_ends, strict=True):
            edges[end] = list(map(known, ids, repeat(NONE)))
            for edge in ((edges[end] == NONE) & (edges["kind"] == EdgeKind.NORMAL)).nonzero()[0][
                :1
            ]:
                raise self._edge_error(
                    edge, f"names junction '{ids[edge]}', which is not defined; add it"
                )

    def _check_lanes(self) -> None:
        lanes = self.lanes

        def lane_of(vertex: int) -> int:
            return int(np.searchsorted(np.cumsum(lanes["point_count"]), vertex, "right"))

        for vertex in (~(np.abs(self.xyz_m) < MAX_COORDINATE_M)).nonzero()[0][:1]:
            problem = "has an impossible coordinate; correct its shape"
            raise self._lane_error(lane_of(vertex), problem)
        for vertex in stray_vertices(self.xyz_m[:, 0], self.xyz_m[:, 1], lanes["point_count"])[:1]:
            x_m, y_m, _ = self.xyz_m[vertex]
            problem = f"has a stray point at {x_m:.10g},{y_m:.10g}, far from the rest; correct it"
            raise self._lane_error(lane_of(vertex), problem)
        length_m = np.where(np.isnan(lanes["length_m"]), 0.0, lanes["length_m"])
        sizes = {"speed": lanes["speed_mps"], "width": lanes["width_m"], "length": length_m}
        for what, values in sizes.items():
            for lane in (~((values >= 0) & (values < MAX_COORDINATE_M))).nonzero()[0][:1]:
                raise self._lane_error(lane, f"has a {what} of {values[lane]:g}; correct it")

    def _edge_error(self, edge: int, problem: str) -> InputError:
        place = self.place_of("edge", edge) if self.place_of else self.source
        return InputError(f"{place}: edge '{self.edge_ids[edge]}' {problem}")

    def _lane_error(self, lane: int, problem: str) -> InputError:
        place = self.place_of("lane", lane) if self.place_of else self.source
        return InputError(f"{place}: lane '{self.lane_ids[lane]}' {problem}")


def set_lane_runs(junctions: Records) -> None:
    """Point junctions into `junction_lanes` that holds all incoming lanes, then all internal."""
    junctions["first_incoming"] = run_starts(junctions["incoming_count"])
    junctions["first_internal"] = (
        run_starts(junctions["internal_count"]) + junctions["incoming_count"].sum()
    )
