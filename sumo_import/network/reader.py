"""Streams a SUMO `.net.xml[.gz]` into the lane graph."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from navcore.arrays import Ints, Record, Records
from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navcore.io.usage import Usage
from navcore.reuse import reusable
from roadnet.building.assembly import (
    MAX_COORDINATE_M,
    MAX_LANES,
    Draft,
    set_lane_runs,
)
from roadnet.classes import CLASS_BITS
from roadnet.graph import LaneGraph
from roadnet.runs import run_starts
from roadnet.signals import Signal
from roadnet.tables import (
    DEFAULT_LANE_WIDTH_M,
    NONE,
    Edge,
    EdgeKind,
    Junction,
    JunctionKind,
    Lane,
    Link,
)
from sumo_import.network import vocabulary
from sumo_import.network.elements import ITEM_SIZE, Items, Rows, batches, place_of
from sumo_import.network.location import read_location
from sumo_import.network.programs import (
    HARMLESS_IN_PROGRAMS,
    Attributes,
    ProgramText,
    with_additional_programs,
)
from sumo_import.network.requests import Requests

Params = dict[int, Attributes]
"""By the `order` of the top-level element that they stand in."""

_PARENTS = ("type", "edge", "tlLogic", "junction", "connection", "roundabout")
_HARMLESS = f"""
    xmlns* xsi:* net/version net/junction* net/internal* net/limitTurnSpeed net/walkingareas
    net/checkLaneFoes* net/rectangularLaneCut net/avoidOverlap location/*Boundary spreadType type/id
    type/priority type/numLanes type/speed type/*llow type/oneway type/*idth type/discard edge/shape
    edge/length edge/distance edge/crossingEdges lane/index lane/type lane/endOffset customShape
    outlineShape junction/shape junction/radius junction/name junction/fringe junction/rightOfWay
    request/cont roundabout/nodes connection/uncontrolled connection/speed connection/shape
    connection/length connection/type connection/change* param/orig* param/ref param/name
    param/railway:* param/buffer_stop <prohibition> <meso> <lanes> <cedge> {HARMLESS_IN_PROGRAMS}
"""
"""Drawing details, and inputs of netconvert that it has worked into lanes, links and requests."""
_NORMAL = EdgeKind.NORMAL.value
_RAILWAY = (JunctionKind.RAIL_SIGNAL, JunctionKind.RAIL_CROSSING)


@reusable
def read_network(
    path: PathLike, additional: Iterable[PathLike] = (), begin_s: float = 0.0
) -> LaneGraph:
    """Read a SUMO network as it is written, with the signal programs of `additional` files.

    `begin_s` is the simulation's start, for programs whose offset is "begin".
    """
    reader = _NetworkReader(str(path), begin_s)
    for batch in batches(path, _PARENTS):
        reader.read(batch)
    return with_additional_programs(reader.finish(), additional, begin_s)


class _NetworkReader:
    def __init__(self, source: str, begin_s: float) -> None:
        self.source, self.begin_s = source, begin_s
        self.header: dict[str, Attributes] = {}
        self.usage = Usage()
        self.permitted = vocabulary.Permissions(self.usage.skipped)
        self.index: dict[str, dict[str, int]] = {"edge": {}, "lane": {}, "junction": {}}
        self.lists: dict[str, list[Any]] = defaultdict(list)
        """Columns, and parts of tables, as they grow."""
        self.signals: dict[str, Signal] = {}
        self.signal_uses: dict[str, int] = {}
        """The signals that a connection named before any program, with that connection's order."""
        self.class_speeds_mps: dict[str, dict[int, float]] = {}
        self.requests = Requests()

    def read(self, batch: dict[str, Items]) -> None:
        taken: list[Rows] = []

        def rows(tag: str) -> Rows:
            taken.append(Rows(self.source, tag, batch.pop(tag, []), self.usage.part(tag)))
            return taken[-1]

        self.read_header(batch)
        params, edges, programs = rows("param"), rows("edge"), rows("tlLogic")
        types, junctions, links = rows("type"), rows("junction"), rows("connection")
        owned = _params_by_parent(params, [edges, programs, types, junctions, links])
        self.read_types(types, rows("restriction"))
        self.read_edges(edges, rows("lane"), rows("stopOffset"), owned)
        self.read_programs(programs, rows("phase"), owned)
        self.read_junctions(junctions, rows("request"))
        if links:
            self.read_links(links)
        if roundabouts := rows("roundabout"):
            self.lists["roundabout"] += self.listed(roundabouts, "edges", "edge")[0].tolist()
        for read in filter(None, taken):
            read.count_unread(_HARMLESS)
        for tag, items in batch.items():
            if items:
                self.usage.parts[tag].held[()] += len(items) // ITEM_SIZE

    def read_header(self, batch: dict[str, Items]) -> None:
        if not self.header:
            root = next(iter(batch), "net")
            if root != "net":
                raise InputError(
                    f"{self.source}: begins with <{root}>, not <net>; name a SUMO network"
                )
        if batch.get("succ"):
            raise InputError(f"{self.source}: is older than SUMO 0.13; convert it with netconvert")
        for tag in ("net", "location"):
            for attributes in batch.pop(tag, [])[::ITEM_SIZE]:
                self.header[tag] = self.usage.part(tag).track(attributes)

    def read_types(self, types: Rows, restrictions: Rows) -> None:
        if restrictions:
            ids, speeds_mps = (
                types.texts("id"),
                restrictions.converted(restrictions.texts("speed"), vocabulary.size),
            )
            owners = _owners(restrictions, types)
            for owner, name, speed_mps in zip(
                owners, restrictions.texts("vClass"), speeds_mps, strict=True
            ):
                self.class_speeds_mps.setdefault(ids[owner], {})[self.permitted((name, None))] = (
                    speed_mps
                )

    def read_edges(self, rows: Rows, lane_rows: Rows, offsets: Rows, params: Params) -> None:
        if not (rows or lane_rows):
            return
        edges, ids = self.add_table(Edge, rows)
        edges["kind"] = rows.coded(rows.texts("function", ""), vocabulary.edge_kind)
        edges["priority"] = rows.wholes("priority", "0")
        # As in SUMO, a lane's place in its edge counts: real files have wrong `index` attributes.
        owner = _owners(lane_rows, rows)
        edges["lane_count"] = np.bincount(owner, minlength=len(rows))
        self.lists["first_lane"].append(len(self.index["lane"]) + run_starts(edges["lane_count"]))
        for row, order in enumerate(rows.order if params else ()):
            for key, structure in vocabulary.STRUCTURES.items() if order in params else ():
                if params[order].get(key, "no") != "no":
                    edges["structure"][row] = structure
        starts, ends = rows.texts("from", None), rows.texts("to", None)
        for row, kind in enumerate(edges["kind"].tolist()):
            if starts[row] is None or ends[row] is None:
                if kind == _NORMAL:
                    raise rows.error(row, "lacks the attribute 'from' or 'to'; add it")
                starts[row] = ends[row] = ids[row][1:].rpartition("_")[0]
        self.lists["from"] += starts
        self.lists["to"] += ends
        self.lists["edge_name"] += rows.texts("name", "")
        self.lists["edge_type"] += map(sys.intern, rows.texts("type", ""))
        if lane_rows:
            lanes = self.read_lanes(lane_rows)
            self.read_stop_offsets(offsets, rows, lane_rows, owner, lanes)

    def read_lanes(self, rows: Rows) -> Records:
        lanes, _ = self.add_table(Lane, rows)
        MAX_LANES.check(len(self.index["lane"]), self.source, "cut out the area that you need")
        xyz_m, lanes["point_count"] = rows.shapes("shape")
        lanes["speed_mps"] = rows.numbers("maxspeed" if "maxspeed" in rows.keys else "speed")
        lanes["length_m"], width_m = rows.numbers("length", math.nan), rows.numbers("width", -1.0)
        lanes["width_m"] = np.where(width_m == -1.0, DEFAULT_LANE_WIDTH_M, width_m)
        lanes["allowed"] = self.classes(rows, "allow", "disallow")
        lanes["change_left"] = self.classes(rows, "changeLeft")
        lanes["change_right"] = self.classes(rows, "changeRight")
        lanes["acceleration"] = _flags(rows, "acceleration", False)
        self.lists["xyz"].append(xyz_m)
        return lanes

    def read_stop_offsets(
        self, rows: Rows, edges: Rows, lane_rows: Rows, lane_edge: Ints, lanes: Records
    ) -> None:
        if not rows:
            return
        affected = np.broadcast_to(self.classes(rows, "vClasses", "exceptions"), len(rows))
        affects_cars = affected & CLASS_BITS["passenger"]
        offsets_m = rows.converted(rows.texts("value"), vocabulary.size)
        places = zip(
            _owners(rows, edges), rows.owners(lane_rows), offsets_m, affects_cars, strict=True
        )
        for edge, lane, offset_m, applies in places:
            if applies:
                is_lanes_own = lane != NONE and lane_edge[lane] == edge
                lanes["stop_offset_m"][lane if is_lanes_own else lane_edge == edge] = offset_m
            else:
                self.usage.skipped["<stopOffset> that cars are exempt from"] += 1

    def read_programs(self, rows: Rows, phases: Rows, params: Params) -> None:
        if not (rows or phases):
            return
        texts = [
            ProgramText(a, params=params.get(o, {}))
            for a, o in zip(rows.tracked(), rows.order, strict=True)
        ]
        owners = (texts[owner] for owner in _owners(phases, rows))
        phases.each(lambda attributes: next(owners).add_phase(attributes))
        programs = rows.converted(texts, partial(ProgramText.program, begin_s=self.begin_s))
        for id, program in zip(rows.texts("id"), programs, strict=True):
            self.signals[id] = self.signals.get(id, Signal(id)).with_program(program)

    def read_junctions(self, rows: Rows, requests: Rows) -> None:
        if not (rows or requests):
            return
        owner = len(self.index["junction"]) + _owners(requests, rows)
        self.requests.add(requests, owner)
        junctions, _ = self.add_table(Junction, rows)
        place = rows.numbers("x"), rows.numbers("y"), rows.numbers("z", 0.0)
        for row in (~(np.abs(place).max(axis=0) < MAX_COORDINATE_M)).nonzero()[0][:1]:
            raise rows.error(row, "has an impossible position; correct it")
        junctions["x_m"], junctions["y_m"], junctions["z_m"] = place
        junctions["kind"] = rows.coded(rows.texts("type", "unknown"), vocabulary.junction_kind)
        for key, count in (("incLanes", "incoming_count"), ("intLanes", "internal_count")):
            lanes, junctions[count] = self.listed(rows, key, "lane")
            self.lists[key].append(lanes)

    def read_links(self, rows: Rows) -> None:
        links = Link.zeros(len(rows))
        self.lists["connection"].append(links)
        for key in ("first_lane", "edge"):  # joined once, rather than for every batch
            if len(self.lists[key]) != 1:
                self.lists[key] = [self.joined(key, Edge.dtype if key == "edge" else np.int64)]
        for place, end in enumerate(("from", "to")):
            edge = rows.references(rows.texts(end), self.index["edge"], "edge")
            if "lane" in rows.keys:  # before SUMO 0.14
                index = rows.coded(
                    rows.texts("lane"), partial(vocabulary.half_of_pair, place=place)
                )
            else:
                index = rows.wholes(f"{end}Lane")
            count = self.lists["edge"][0]["lane_count"][edge]
            for row in ((index < 0) | (index >= count)).nonzero()[0][:1]:
                lane = f"lane {index[row]} of edge '{rows.attributes[row][end]}'"
                raise rows.error(row, f"names {lane}, which has {count[row]}; correct it")
            links[f"{end}_lane"] = self.lists["first_lane"][0][edge] + index
        self.index["lane"][""] = NONE
        links["via_lane"] = rows.references(rows.texts("via", ""), self.index["lane"], "lane")
        del self.index["lane"][""]
        links["turn"] = rows.coded(rows.texts("dir", ""), vocabulary.turn)
        links["state"] = rows.coded(rows.texts("state", "M"), vocabulary.link_state)
        links["allowed"] = self.classes(rows, "allow", "disallow")
        links["keep_clear"], links["always_pass"] = (
            _flags(rows, "keepClear", True),
            _flags(rows, "pass", False),
        )
        links["cont_pos_m"] = rows.numbers("contPos", math.nan)
        links["visibility_m"] = rows.numbers("visibility", math.nan)
        self.read_lights(rows, links)

    def read_lights(self, rows: Rows, links: Records) -> None:
        links["signal"] = links["signal_index"] = NONE
        if "tl" not in rows.keys:
            return
        names, lights = rows.texts("tl", ""), rows.wholes("linkIndex", "-1")
        for name in dict.fromkeys(names):
            if name and name not in self.signals:
                self.signals[name] = Signal(name)
                self.signal_uses[name] = rows.order[names.index(name)]
        numbers = dict(zip(self.signals, range(len(self.signals)), strict=True)) | {"": NONE}
        signal = np.where(lights >= 0, rows.references(names, numbers, "signal"), NONE)
        links["signal"], links["signal_index"] = signal, np.where(signal == NONE, NONE, lights)

    def add_table(self, record: type[Record], rows: Rows) -> tuple[Records, list[str]]:
        """Zeroed rows for these elements, and their ids, which can be referred to from now on."""
        index, ids = self.index[rows.tag], rows.texts("id")
        before = len(index)
        index.update(zip(ids, range(before, before + len(ids)), strict=True))
        if len(index) < before + len(ids) or "" in index:
            seen = {"", *list(index)[:before]}
            row = next(row for row, id in enumerate(ids) if id in seen or seen.add(id))  # type: ignore[func-returns-value]
            raise rows.error(row, "has no id of its own; give it one")
        self.lists[f"{rows.tag}_order"] += rows.order
        self.lists[rows.tag].append(record.zeros(len(rows)))
        return self.lists[rows.tag][-1], ids

    def listed(self, rows: Rows, key: str, what: str) -> tuple[Ints, list[int]]:
        """The rows that an attribute's ids stand for, and how many each element names."""
        lists = list(map(str.split, rows.texts(key, "")))
        counts = list(map(len, lists))
        return rows.references(
            list(chain.from_iterable(lists)), self.index[what], what, counts
        ), counts

    def classes(self, rows: Rows, allow: str, disallow: str = "") -> Ints | int:
        if allow not in rows.keys and disallow not in rows.keys:
            return self.permitted((None, None))
        return rows.coded(
            list(zip(rows.texts(allow, None), rows.texts(disallow, None), strict=True)),
            self.permitted,
        )

    def joined(self, key: str, dtype: Any) -> Any:
        parts = self.lists[key]
        return (
            parts[0]
            if len(parts) == 1
            else np.concatenate([np.zeros(0, dtype), *parts], dtype=dtype)
        )

    def check_signals_exist(self, junctions: Records) -> None:
        """A railway's signals need no program, and take their junction's name."""
        for id, order in self.signal_uses.items():
            junction = self.index["junction"].get(id)
            is_railway = junction is not None and junctions["kind"][junction] in _RAILWAY
            if not (is_railway or self.signals[id].programs):
                raise InputError(
                    f"{place_of(self.source, order)}: <connection> names signal '{id}', which has "
                    "no <tlLogic>; add one"
                )

    def finish(self) -> LaneGraph:
        lists, junctions = self.lists, self.joined("junction", Junction.dtype)
        edges = self.joined("edge", Edge.dtype)
        set_lane_runs(junctions)
        edges["roundabout"][lists["roundabout"]] = True
        self.check_signals_exist(junctions)
        junction_lanes = [self.joined(key, np.int64) for key in ("incLanes", "intLanes")]
        frame = read_location(self.header.get("location", {}), self.source)
        left_hand = vocabulary.is_true(self.header["net"].get("lefthand", ""))
        graph = Draft(
            self.source,
            "sumo",
            junctions,
            np.concatenate(junction_lanes).astype(np.int32),
            edges,
            self.joined("lane", Lane.dtype),
            np.concatenate([np.zeros((0, 3)), *lists.pop("xyz", ())]),
            self.joined("connection", Link.dtype),
            self.index["junction"],
            list(self.index["edge"]),
            list(self.index["lane"]),
            (lists["from"], lists["to"]),
            lists["edge_name"],
            lists["edge_type"],
            list(self.signals.values()),
            lambda tag, row: place_of(self.source, lists[f"{tag}_order"][row]),
            self.class_speeds_mps,
        ).finish(frame, left_hand)
        graph = self.requests.apply(graph)
        self.usage.warn_of_unused(self.source, _HARMLESS, "not read")
        return graph


def _params_by_parent(params: Rows, parents: list[Rows]) -> Params:
    owned: dict[int, dict[str, str]] = defaultdict(dict)
    if params:
        order = np.sort([0, *chain.from_iterable(rows.order for rows in parents)])
        owners = order[np.searchsorted(order, params.order) - 1].tolist()
        for owner, key, value in zip(
            owners, params.texts("key", ""), params.texts("value", ""), strict=True
        ):
            owned[owner][key] = value
    return {order: params.usage.track(values) for order, values in owned.items()}


def _owners(children: Rows, parents: Rows) -> Ints:
    owners = children.owners(parents)
    if len(owners) and owners[0] == NONE:
        raise children.error(0, f"belongs inside a <{parents.tag}>; move it there")
    return owners


def _flags(rows: Rows, key: str, default: bool) -> Ints | bool:
    if key not in rows.keys:
        return default
    return rows.coded(rows.texts(key, str(default)), vocabulary.is_true)
