"""Builds the lane graph of an OpenStreetMap extract, a whole table at a time.

Junctions have no extent: lanes run up to the node, and have the length of their way's centre line.
"""

import numpy as np

from navcore.arrays import Floats, Ints, Records
from navcore.io.output.files import PathLike
from navcore.jobs import current_job
from navcore.memory import release_freed_memory
from roadnet.building import wiring
from roadnet.building.assembly import MAX_LANES, set_lane_runs
from roadnet.building.right_of_way import with_guessed_programs, with_right_of_way
from roadnet.classes import ALL_CLASSES
from roadnet.graph import ForbiddenPath, LaneGraph
from roadnet.osm.controls import place_controls
from roadnet.osm.extract import read_extract
from roadnet.osm.ids import edge_id, lane_id
from roadnet.osm.lines import place_lines
from roadnet.osm.pieces import Corners, cut_lines, lay_lanes
from roadnet.osm.restrictions import Street, Streets, conditional_paths, forbidden_sequences
from roadnet.osm.traits import Traits
from roadnet.osm.transcript import SMALLER
from roadnet.osm.turns import EdgeSource, make_links, set_controls
from roadnet.osm.values.modes import VEHICLES
from roadnet.runs import run_rows, run_starts
from roadnet.signals import Signal
from roadnet.tables import DEFAULT_LANE_WIDTH_M, NONE, Conflict, Edge, Junction, Lane, LaneTables
from roadnet.texts import FormattedTexts, Labels


def read_osm(path: PathLike) -> LaneGraph:
    """Read the roads of an `.osm`, `.osm.gz`, `.osm.bz2` or `.osm.pbf` file."""
    graph = _OsmReader(path).graph()
    release_freed_memory()
    current_job().progress("Joining roads (steps)", 2, 3)
    return with_guessed_programs(with_right_of_way(graph))


class _OsmReader:
    def __init__(self, path: PathLike) -> None:
        self.source, extract = str(path), read_extract(path)
        self.traits, self.texts = Traits(extract.tag_sets), extract.texts
        self.restrictions = extract.restrictions
        self.lines = lines = place_lines(extract, self.traits, self.source)
        self.controls, nodes = place_controls(lines), lines.node_traits
        is_stop = (nodes["passing"] != VEHICLES) | nodes["may_turn"]
        is_stop = (is_stop | (nodes["local"] != 0) | (nodes["rule"] != 0))[lines.node_trait]
        is_stop[lines.node[np.nonzero(self.controls)[0]]] = True
        self.pieces = pieces = cut_lines(lines, is_stop)

        ends = lines.node[np.stack([pieces.first, pieces.last])]
        self.junction_nodes = np.unique(ends)
        self.piece_ends = np.searchsorted(self.junction_nodes, ends)
        self.nodes = nodes[lines.node_trait[self.junction_nodes]]
        # An edge is a piece in one of the directions in which it may be driven.
        self.is_driven = (lines.directions["allowed"] != 0)[pieces.line]
        self.piece, self.backward = np.nonzero(self.is_driven)
        self.line = pieces.line[self.piece]
        self.directions = lines.directions[self.line, self.backward]

    def graph(self) -> LaneGraph:
        sources, edges = self.sources(), self.edges()
        release_freed_memory()
        lanes, points = self.lanes(edges, sources)
        current_job().progress("Joining roads (steps)", 0, 3)
        banned, forbidden_paths = self.forbidden(edges, sources)
        links = make_links(edges, sources, self.nodes, banned)
        junctions, incoming = self.junctions(edges["to_junction"][lanes["edge"]])
        is_fork = self.lines.arms[self.junction_nodes] > 2
        link_edge = lanes["edge"][links["from_lane"]]
        lit = set_controls(junctions, edges, sources, links, link_edge, is_fork)
        current_job().progress("Joining roads (steps)", 1, 3)
        tables = LaneTables(junctions, edges, lanes, points, links, Conflict.zeros(0), incoming)
        wiring.follow_chains(tables)
        wiring.complete_links(tables)
        self.traits.reader.warn_of_unused(self.source)

        junction_ids = FormattedTexts(str, self.lines.node_ids[self.junction_nodes])
        number = self.pieces.number[self.piece].astype(np.int32)
        id_parts = sources["way"], number, sources["is_backward"]
        lane_parts = *(part[lanes["edge"]] for part in id_parts), lanes["index"].astype(np.int8)
        return LaneGraph(
            self.source,
            "osm",
            self.lines.frame,
            bool(sources["length_m"] @ np.where(sources["keeps_left"], 1, -1) > 0),
            False,
            *tables,
            junction_ids=junction_ids,
            edge_ids=FormattedTexts(edge_id, *id_parts),
            lane_ids=FormattedTexts(lane_id, *lane_parts),
            edge_names=self.labels("name"),
            edge_refs=self.labels("ref"),
            edge_types=Labels(self.directions["type"], self.traits.types),
            signals=[Signal(junction_ids[junction]) for junction in lit],
            forbidden_paths=forbidden_paths,
            rules=tuple(self.traits.rules),
            twins=self.twins(),
        )

    def sources(self) -> Records:
        lines, sources = self.lines, EdgeSource.zeros(len(self.piece))
        ends = np.stack([self.pieces.first, self.pieces.last])
        start, end = ends[self.backward, self.piece], ends[1 - self.backward, self.piece]
        sense, side = 1 - 2 * self.backward, self.directions["side"]
        sources["way"], sources["allowed"] = lines.ways["id"][self.line], self.directions["allowed"]
        sources["piece"], sources["is_backward"] = self.piece, self.backward
        sources["length_m"] = np.abs(lines.along_m[end] - lines.along_m[start])
        sources["start_rad"] = self.headings_rad(start, start + sense)
        sources["end_rad"] = self.headings_rad(end - sense, end)
        sources["control"] = self.controls[end, self.backward]
        sources["keeps_left"] = np.where(side == 0, self.roundabouts_run_clockwise(), side > 0)
        return sources

    def headings_rad(self, start: Ints, end: Ints) -> Floats:
        lines = self.lines
        east_m, north_m = (lines.xy_m[lines.node[end]] - lines.xy_m[lines.node[start]]).T
        return np.arctan2(north_m, east_m)

    def roundabouts_run_clockwise(self) -> bool:
        """The last sign of which side traffic keeps to, where the country is not known."""
        piece = self.piece[ring := self.directions["roundabout"]]
        if not len(piece):
            return False
        corners = Corners.of(self.lines, self.pieces.first[piece], self.pieces.last[piece])
        turned_rad = np.add.reduceat(corners.turn_rad, corners.first)
        return bool(turned_rad @ (1 - 2 * self.backward[ring]) < 0)

    def edges(self) -> Records:
        edges, own = Edge.zeros(len(self.piece)), self.directions
        for name in (
            "destination_only",
            "rule",
            "priority",
            "lane_count",
            "structure",
            "roundabout",
        ):
            edges[name] = own[name]
        edges["max_climb"], edges["max_descent"] = own["incline"].clip(0), (-own["incline"]).clip(0)
        edges["first_lane"] = run_starts(edges["lane_count"])
        edges["from_junction"] = start = self.piece_ends[self.backward, self.piece]
        edges["to_junction"] = end = self.piece_ends[1 - self.backward, self.piece]
        # A gate that lets only visitors pass guards the least of the roads that meet at it.
        least = np.full(len(self.nodes), np.iinfo(np.int32).max, np.int32)
        np.minimum.at(least, np.append(start, end), np.tile(edges["priority"], 2))
        for junction in (start, end):
            is_least = edges["priority"] == least[junction]
            edges["destination_only"] |= self.nodes["local"][junction] * is_least
        return edges

    def lanes(self, edges: Records, sources: Records) -> tuple[Records, Records]:
        """The lanes and their points."""
        MAX_LANES.check(edges["lane_count"].sum(), self.source, SMALLER)
        edge, index = run_rows(count := edges["lane_count"])
        lanes = Lane.zeros(len(edge))
        lanes["edge"], lanes["index"], lanes["width_m"] = edge, index, DEFAULT_LANE_WIDTH_M
        lanes["length_m"], lanes["allowed"] = sources["length_m"][edge], sources["allowed"][edge]
        lanes["speed_mps"] = self.directions["speed_mps"][edge]
        lanes["change_left"] = lanes["change_right"] = ALL_CLASSES
        # A two-way road's lanes lie on their own side, and a one-way road's about the middle.
        outermost = np.where(self.is_driven.all(axis=1)[self.piece], count - 0.5, (count - 1) / 2)
        kerb_side = np.where(sources["keeps_left"] != sources["is_backward"], 1, -1)
        left_m = kerb_side[edge] * (outermost[edge] - index) * DEFAULT_LANE_WIDTH_M
        piece, backward = self.piece[edge], sources["is_backward"][edge]
        return lanes, lay_lanes(self.lines, self.pieces, lanes, piece, backward, left_m)

    def junctions(self, lane_ends: Ints) -> tuple[Records, Records]:
        """The junctions, as yet of no kind, and the lanes that come into them."""
        junctions = Junction.zeros(len(self.nodes))
        junctions["x_m"], junctions["y_m"] = self.lines.xy_m[self.junction_nodes].T
        junctions["rule"] = self.nodes["rule"]
        junctions["incoming_count"] = np.bincount(lane_ends, minlength=len(junctions))
        set_lane_runs(junctions)
        return junctions, np.argsort(lane_ends, kind="stable").astype(np.int32)

    def forbidden(
        self, edges: Records, sources: Records
    ) -> tuple[dict[tuple[int, ...], int], list[ForbiddenPath]]:
        """The classes that single turns are always forbidden to, and all other restrictions."""
        usage = self.traits.reader.usage
        track = usage.part("restriction").track
        restrictions = [each._replace(tags=track(each.tags)) for each in self.restrictions]
        streets = self.streets_near_restrictions(edges, sources)
        forbidden = sorted(forbidden_sequences(restrictions, streets, usage.skipped).items())
        paths = [ForbiddenPath(path, classes) for path, classes in forbidden if len(path) > 2]
        paths += conditional_paths(restrictions, streets, usage.skipped, self.traits.zone)
        return {path: classes for path, classes in forbidden if len(path) == 2}, paths

    def streets_near_restrictions(self, edges: Records, sources: Records) -> Streets:
        ways = [id for each in self.restrictions for _, kind, id in each.members if kind == "w"]
        is_member = np.isin(sources["way"], ways)
        follows = np.isin(edges["from_junction"], edges["to_junction"][is_member])
        near, ids = np.flatnonzero(is_member | follows), self.lines.node_ids[self.junction_nodes]
        ends = (ids[edges[end][near]] for end in ("from_junction", "to_junction"))
        streets = Streets()
        for row in np.column_stack([near, sources["way"][near], self.piece[near], *ends]).tolist():
            streets.add(Street(*row))
        return streets

    def labels(self, column: str) -> Labels:
        used, codes = np.unique(self.lines.ways[column], return_inverse=True)
        return Labels(codes[self.line], (self.texts[text] for text in used.tolist()))

    def twins(self) -> Ints:
        other = np.arange(len(self.piece)) + 1 - 2 * self.backward
        return np.where(self.is_driven.all(axis=1)[self.piece], other, NONE)
