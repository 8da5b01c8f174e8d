"""Builds the lane graph of an OpenStreetMap extract.

Junctions have no extent: lanes run up to the node, and have the length of their way's centre line.
"""

import math

import numpy as np

from navcore.io.files import PathLike
from roadnet.building.builder import GraphBuilder
from roadnet.building.right_of_way import with_guessed_programs, with_right_of_way
from roadnet.building.wiring import UNKNOWN_TURN
from roadnet.graph import ForbiddenPath, LaneGraph
from roadnet.osm.extract import read_extract
from roadnet.osm.pieces import CentreLines, WaySegment, cut_ways
from roadnet.osm.restrictions import Street, Streets, forbidden_sequences
from roadnet.osm.tags import Direction
from roadnet.osm.values.modes import VEHICLES
from roadnet.tables import DEFAULT_LANE_WIDTH_M, NONE, JunctionKind, LinkState, Turn

_SIGNS = {"stop": LinkState.STOP, "give_way": LinkState.MINOR}
_SIGN_REACH_M = 40.0
_PLACES_TO_TURN = ("turning_circle", "turning_loop", "mini_roundabout")
_STRAIGHT_RAD = math.radians(45)


def read_osm(path: PathLike) -> LaneGraph:
    """Read the roads of an `.osm`, `.osm.gz`, `.osm.bz2` or `.osm.pbf` file."""
    return _OsmReader(path).read()


class _OsmReader:
    def __init__(self, path: PathLike) -> None:
        self.extract = extract = read_extract(path)
        self.builder = GraphBuilder(str(path), "osm")
        self.streets = Streets()
        self.passing = {
            node: extract.reader.node(tags).passing for node, tags in extract.node_tags.items()
        }
        stops = {
            node
            for node, classes in self.passing.items()
            if classes != VEHICLES or self.feature(node) in ("traffic_signals", *_PLACES_TO_TURN)
        }
        self.pieces = cut_ways(extract, stops, str(path))
        self.lines = CentreLines(self.pieces, extract, str(path))
        self.left_hand = self.roundabouts_run_clockwise()
        self.places_m: dict[int, list[float]] = {}

    def read(self) -> LaneGraph:
        for index, piece in enumerate(self.pieces):
            for direction, sense in ((piece.way.road.forward, 1), (piece.way.road.backward, -1)):
                if direction:
                    self.add_street(index, direction, sense)
        skipped = self.extract.reader.usage.skipped
        forbidden = forbidden_sequences(self.extract.restrictions, self.streets, skipped)
        self.builder.forbidden_paths += (
            ForbiddenPath(edges, classes)
            for edges, classes in sorted(forbidden.items())
            if len(edges) > 2
        )
        for node in self.places_m:
            self.add_junction(node, forbidden)
        graph = self.builder.build(self.lines.frame, self.left_hand)
        self.extract.reader.warn_of_unused(graph.source)
        return with_guessed_programs(with_right_of_way(graph))

    def feature(self, node: int) -> str:
        return self.extract.node_tags.get(node, {}).get("highway", "")

    def roundabouts_run_clockwise(self) -> bool:
        """The data has no other sign of which side a country drives on."""
        turned_rad = sum(
            self.lines.turn_rad[self.lines.rows(index)].sum()
            * (1 if piece.way.road.forward else -1)
            for index, piece in enumerate(self.pieces)
            if piece.way.road.roundabout
        )
        return bool(turned_rad < 0)

    def add_street(self, index: int, direction: Direction, sense: int) -> None:
        piece, builder, rows = self.pieces[index], self.builder, self.lines.rows(index)
        road, id = piece.way.road, piece.id if sense > 0 else f"-{piece.id}"
        start, end = piece.nodes[::sense][0], piece.nodes[::sense][-1]
        edge = builder.add_edge(
            id,
            str(start),
            str(end),
            priority=road.priority,
            name=piece.way.name,
            type=f"highway.{road.kind}",
            structure=road.structure,
            roundabout=road.roundabout,
            destination_only=direction.destination_only,
            rule=direction.rule,
        )
        # A two-way road's lanes lie on their own side, and a one-way road's about the middle.
        outermost = (
            direction.lanes - 0.5 if road.forward and road.backward else (direction.lanes - 1) / 2
        )
        kerb_side = sense if self.left_hand else -sense
        lanes = []
        for lane in range(direction.lanes):
            shape_m = self.lines.beside(
                index, kerb_side * (outermost - lane) * DEFAULT_LANE_WIDTH_M
            )
            lanes.append(
                builder.add_lane(
                    f"{id}_{lane}",
                    shape_m[::sense],
                    direction.speed_mps,
                    allowed=direction.allowed,
                    length_m=self.lines.along_m[rows.stop - 1],
                )
            )
        centre_m = self.lines.xyz_m[rows][::sense, :2].tolist()
        self.places_m[start], self.places_m[end] = centre_m[0], centre_m[-1]
        headings = (math.atan2(b[1] - a[1], b[0] - a[0]) for a, b in (centre_m[:2], centre_m[-2:]))
        start_rad, end_rad = headings
        sign = self.sign_before_end(piece, self.lines.along_m[rows], sense)
        self.streets.add(
            Street(
                edge, piece.way.id, index, start, end, lanes, direction, start_rad, end_rad, sign
            )
        )

    def sign_before_end(self, piece: WaySegment, along_m: np.ndarray, sense: int) -> str:
        """A sign within a way faces the nearer end, unless it says which way it faces."""
        for place in range(1, len(piece.nodes) - 1):
            if (sign := self.feature(piece.nodes[place])) in _SIGNS:
                ahead_m = along_m[-1] - along_m[place] if sense > 0 else along_m[place]
                facing = self.extract.node_tags[piece.nodes[place]].get("direction")
                faces_us = {"forward": sense > 0, "backward": sense < 0}.get(
                    facing or "", ahead_m <= along_m[-1] / 2
                )
                if faces_us and ahead_m < _SIGN_REACH_M:
                    return sign
        return ""

    def add_junction(self, node: int, forbidden: dict[tuple[int, ...], int]) -> None:
        feature, links = self.feature(node), []
        for street in self.streets.arriving[node]:
            exits = self.exits(street, forbidden)
            state = (
                LinkState.ALLWAY_STOP
                if feature == "stop"
                else _SIGNS.get(street.sign, LinkState.MAJOR)
            )
            for onward, allowed in exits:
                turn = Turn.U_TURN if onward.piece == street.piece else UNKNOWN_TURN
                for lanes in self.lane_pairs(street, onward, len(exits) == 1):
                    links.append((lanes, turn, state, allowed))
        kinds = {"traffic_signals": JunctionKind.TRAFFIC_LIGHT, "stop": JunctionKind.ALLWAY_STOP}
        kind = kinds.get(feature, JunctionKind.PRIORITY) if links else JunctionKind.DEAD_END
        x_m, y_m = self.places_m[node]
        self.builder.add_junction(str(node), x_m, y_m, kind=kind)
        is_lit = kind == JunctionKind.TRAFFIC_LIGHT
        signal = self.builder.add_signal(str(node)) if is_lit else NONE
        for index, ((source, target), turn, state, allowed) in enumerate(links):
            light = index if is_lit else NONE
            self.builder.add_link(source, target, NONE, turn, state, signal, light, allowed)

    def exits(
        self, street: Street, forbidden: dict[tuple[int, ...], int]
    ) -> list[tuple[Street, int]]:
        """The streets that may follow, with the classes. Only who has no way on may turn round."""
        found, going_on = [], 0
        passing = self.passing.get(street.end, VEHICLES)
        onwards = sorted(
            self.streets.leaving[street.end], key=lambda other: other.piece == street.piece
        )
        for onward in onwards:
            allowed = street.direction.allowed & onward.direction.allowed
            allowed &= ~forbidden.get((street.edge, onward.edge), 0)
            if onward.piece != street.piece:
                allowed &= passing
                entering = onward.direction.destination_only & ~street.direction.destination_only
                going_on |= allowed & ~entering
            elif self.feature(street.end) not in _PLACES_TO_TURN:
                allowed &= ~going_on
            if allowed:
                found.append((onward, allowed))
        return found

    def lane_pairs(self, street: Street, onward: Street, is_only: bool) -> list[tuple[int, int]]:
        """Turns keep to their side of the road; straight on, every lane continues."""
        ours, theirs = street.lanes, onward.lanes
        left_rad = math.remainder(onward.start_rad - street.end_rad, math.tau)
        if onward.piece == street.piece:
            return [(ours[-1], theirs[-1])]
        if is_only or abs(left_rad) < _STRAIGHT_RAD:
            return [(lane, theirs[min(index, len(theirs) - 1)]) for index, lane in enumerate(ours)]
        side = 0 if (left_rad > 0) == self.left_hand else -1
        return [(ours[side], theirs[side])]
