"""The one lane graph, which SUMO, OpenStreetMap and OpenDRIVE networks are all read into."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Bools, Floats, Int32s, Ints, Records
from navcore.errors import InputError
from roadnet.building.shapes import make_points, orient_pointlike_lanes
from roadnet.classes import IGNORING, admits
from roadnet.geometry import LanePlace, LanePose, fill_poses
from roadnet.heights.report import HeightReport
from roadnet.nearest import LaneGrid, build_grid, fill_nearest
from roadnet.rules import ALWAYS, Condition, Rule
from roadnet.runs import Counts, run_starts
from roadnet.signals import Signal
from roadnet.tables import NONE, Conflict, EdgeKind, LaneTables
from roadnet.texts import Labels

if TYPE_CHECKING:
    from terrain.frames.frame import Frame


class ForbiddenPath(NamedTuple):
    """Edges that may not be driven in a row, though the links allow each turn alone."""

    edges: tuple[int, ...]
    classes: int
    when: Condition = ALWAYS


@dataclass(frozen=True, eq=False, repr=False)
class LaneGraph:
    """A road network. Make one with `GraphBuilder`; `roadnet.tables` describes the tables."""

    source: str
    """The file that it was read from."""
    format: str
    """"sumo", "osm" or "opendrive"."""
    frame: "Frame"
    left_hand: bool
    has_heights: bool

    junctions: Records
    edges: Records
    lanes: Records
    points: Records
    links: Records
    conflicts: Records
    junction_lanes: Int32s

    junction_ids: Sequence[str]
    edge_ids: Sequence[str]
    lane_ids: Sequence[str]
    edge_names: Labels
    edge_refs: Labels
    """Road numbers, such as "A 8"."""
    edge_types: Labels
    """Such as "highway.primary"."""
    signals: Sequence[Signal]
    class_speeds_mps: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    """By edge type and vehicle class: limits that stand in for the lanes' own."""
    forbidden_paths: Sequence[ForbiddenPath] = ()
    rules: Sequence[Rule | None] = (None,)
    """The distinct sets of limits and the like that edges and junctions name. The first is none."""
    twins: Ints | None = None
    """What `roadnet.streets.twin_edges` gives, where that is known already."""
    height_report: HeightReport | None = None
    """Set by draping and smoothing."""

    def __repr__(self) -> str:
        return f"<LaneGraph {self.source}: {len(self.edges)} edges, {len(self.lanes)} lanes>"

    @property
    def tables(self) -> LaneTables:
        return LaneTables(*(getattr(self, name) for name in LaneTables._fields))

    @cached_property
    def digest(self) -> str:
        """Stands for all that a route can depend on, in the keys of caches."""
        rest = self.signals, self.class_speeds_mps, self.forbidden_paths, self.rules
        digest = hashlib.sha256(repr((self.format, self.frame, self.left_hand, rest)).encode())
        for table in (self.junctions, self.edges, self.lanes, self.points, self.links):
            for name in table.dtype.names or ():  # the padding between fields is arbitrary
                digest.update(table[name].tobytes())
        for labels in (self.edge_names, self.edge_refs, self.edge_types):
            digest.update(labels.codes.tobytes() + repr(list(labels.values)).encode())
        return digest.hexdigest()

    @cached_property
    def junction_index(self) -> dict[str, int]:
        return _index(self.junction_ids)

    @cached_property
    def edge_index(self) -> dict[str, int]:
        return _index(self.edge_ids)

    @cached_property
    def lane_index(self) -> dict[str, int]:
        return _index(self.lane_ids)

    @cached_property
    def signal_index(self) -> dict[str, int]:
        return _index([signal.id for signal in self.signals])

    @cached_property
    def grid(self) -> LaneGrid:
        """What `roadnet.nearest.nearest_lane` searches."""
        return build_grid(self.lanes, self.points)

    @cached_property
    def lane_kinds(self) -> Ints:
        """Each lane's `EdgeKind`."""
        return self.edges["kind"][self.lanes["edge"]].astype(np.int64)

    @cached_property
    def bounds_m(self) -> tuple[float, float, float, float]:
        """West, south, east and north, in the world frame."""
        x_m, y_m = self.points["x_m"], self.points["y_m"]
        return float(x_m.min()), float(y_m.min()), float(x_m.max()), float(y_m.max())

    def map_bounds(self, margin_m: float, frame: "Frame | None" = None) -> tuple[float, ...]:
        """`bounds_m` with a margin, in the map coordinates of its frame, or of a raster's."""
        low_m, high_m = np.reshape(self.bounds_m, (2, 2)) + np.array([[-1], [1]]) * margin_m
        x, y = (frame or self.frame).to_map(*np.meshgrid(*np.linspace(low_m, high_m, 3).T))
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    def edge_lanes(self, edge: int) -> range:
        return _run(self.edges[edge], "first_lane", "lane_count")

    def lane_links(self, lane: int) -> range:
        return _run(self.lanes[lane], "first_link", "link_count")

    def via_lanes(self, link: int) -> list[int]:
        """The internal lanes that a link leads over, in order."""
        chain = []
        while link != NONE and (lane := int(self.links["via_lane"][link])) != NONE:
            chain.append(lane)
            link = next(iter(self.lane_links(lane)), NONE)
        return chain

    def lane_shape(self, lane: int) -> Floats:
        """The centre line, as rows of x, y, z."""
        rows = _run(self.lanes[lane], "first_point", "point_count")
        points = self.points[rows.start : rows.stop]
        return np.column_stack([points["x_m"], points["y_m"], points["z_m"]])

    def lane_speeds_mps(self, vehicle_class: int) -> Floats:
        """Each lane's speed limit for one class."""
        speeds = self.lanes["speed_mps"].copy()
        own = {kind: by.get(vehicle_class, math.nan) for kind, by in self.class_speeds_mps.items()}
        if not own:
            return speeds
        by_lane = self.edge_types.mapped(lambda kind: own.get(kind, math.nan))[self.lanes["edge"]]
        return np.where(np.isnan(by_lane), speeds, by_lane)

    def green_shares(self, links: Records) -> Floats:
        """For rows of `links`: the share of the cycle that is green; NaN where no program runs."""
        shares = np.full(len(links), math.nan)
        for row in np.flatnonzero(links["signal"] != NONE).tolist():
            if program := self.signals[links["signal"][row]].program:
                light = links["signal_index"][row]
                green_s = sum(p.duration_s for p in program.phases if p.state[light] in "GgOo")
                shares[row] = green_s / program.cycle_s
        return shares

    def usable_lanes(self, vehicle_class: int = IGNORING, internal: bool = False) -> Bools:
        """Marks the lanes of roads, and optionally of junctions, that admit the class."""
        kinds = [EdgeKind.NORMAL, EdgeKind.INTERNAL] if internal else [EdgeKind.NORMAL]
        return np.isin(self.lane_kinds, kinds) & admits(self.lanes["allowed"], vehicle_class)

    def poses(self, lanes: ArrayLike, s_m: ArrayLike) -> Floats:
        """One row of `LanePose` for each lane and distance along it."""
        lanes, s_m = np.broadcast_arrays(np.atleast_1d(lanes), s_m)
        if ((lanes < 0) | (lanes >= len(self.lanes))).any():
            raise InputError(f"{self.source}: lanes are numbered from 0 to {len(self.lanes) - 1}")
        poses = np.empty((len(lanes), len(LanePose._fields)))
        fill_poses(self.lanes, self.points, lanes.astype(np.int64), s_m.astype(np.float64), poses)
        return poses

    def pose(self, lane: int, s_m: float) -> LanePose:
        return LanePose(*self.poses(lane, s_m)[0].tolist())

    def nearest_lanes(
        self, xy_m: ArrayLike, usable: Bools | None = None, within_m: float = math.inf
    ) -> Floats:
        """One row of `LanePlace` for each world point; its lane is NONE if none is in reach."""
        xy_m = np.array(xy_m, np.float64, order="C").reshape(-1, 2)
        if not np.isfinite(xy_m).all():
            raise InputError("a point to look up is not finite; give two numbers")
        usable = self.usable_lanes() if usable is None else usable
        places = np.empty((len(xy_m), len(LanePlace._fields)))
        fill_nearest(self.grid, self.points, usable, xy_m, float(within_m), places)
        return places

    def nearest_lane(
        self, x_m: float, y_m: float, usable: Bools | None = None, within_m: float = math.inf
    ) -> LanePlace | None:
        """The nearest place on a lane that `usable` marks; by default, on any road."""
        lane, *place = self.nearest_lanes([x_m, y_m], usable, within_m)[0].tolist()
        return None if lane == NONE else LanePlace(int(lane), *place)

    def with_shapes(self, xyz_m: Floats, counts: Counts, junction_z_m: Floats) -> "LaneGraph":
        """A copy with new centre lines, laid end to end. Lane lengths stay, and banks go."""
        lanes, junctions = self.lanes.copy(), self.junctions.copy()
        junctions["z_m"] = junction_z_m
        points = make_points(lanes, xyz_m, counts)
        orient_pointlike_lanes(lanes, points, self.links)
        has_heights = bool(xyz_m[:, 2].any())
        return replace(
            self, lanes=lanes, points=points, junctions=junctions, has_heights=has_heights
        )

    def flattened(self) -> "LaneGraph":
        """A copy with all heights 0."""
        xyz_m = np.column_stack(
            [self.points["x_m"], self.points["y_m"], np.zeros(len(self.points))]
        )
        return self.with_shapes(xyz_m, self.lanes["point_count"], np.zeros(len(self.junctions)))

    def with_conflicts(self, link: Ints, other: Ints, crosses: Bools, yields: Bools) -> "LaneGraph":
        """A copy with this right of way: one item per ordered pair of entry links."""
        order = np.argsort(link << 32 | other, kind="stable")
        conflicts = Conflict.zeros(len(order))
        conflicts["link"] = other[order]
        conflicts["crosses"], conflicts["yields"] = crosses[order], yields[order]
        links = self.links.copy()
        links["conflict_count"] = np.bincount(link, minlength=len(links))
        links["first_conflict"] = run_starts(links["conflict_count"])
        return replace(self, links=links, conflicts=conflicts)


def _index(ids: Sequence[str]) -> dict[str, int]:
    return dict(zip(ids, range(len(ids)), strict=True))


def _run(row: Any, first: str, count: str) -> range:
    return range(row[first], row[first] + row[count])
