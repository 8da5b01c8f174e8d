"""Streams a SUMO `.net.xml[.gz]` into the lane graph."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from xml.parsers import expat

from navcore.errors import InputError
from navcore.files import PathLike
from navcore.xml_files import xml_chunks
from roadnet.builder import DEFAULT_LANE_WIDTH_M, GraphBuilder, warn_of_skipped
from roadnet.classes import ALL_CLASSES, CLASS_BITS
from roadnet.graph import LaneGraph
from roadnet.tables import NONE, EdgeKind, JunctionKind, LinkState, Structure, Turn
from roadnet.wiring import UNKNOWN_TURN
from sumo_import.network.location import read_location
from sumo_import.network.programs import (
    Attributes,
    ProgramText,
    check_signal_links,
    describe,
    with_additional_programs,
)
from sumo_import.network.requests import Requests

_EDGE_KINDS = {kind.name.lower(): kind.value for kind in EdgeKind}
_EDGE_KINDS |= dict.fromkeys(("", "source", "sink"), EdgeKind.NORMAL.value)
_JUNCTION_KINDS = {kind.name.lower(): kind.value for kind in JunctionKind}
_JUNCTION_KINDS |= {"none": JunctionKind.UNREGULATED, "unknown": JunctionKind.PRIORITY}
_TURNS = {chr(turn): turn.value for turn in Turn}
_TURNS |= {"T": Turn.U_TURN.value, "invalid": UNKNOWN_TURN, "": UNKNOWN_TURN}
_STATES = {chr(state): state.value for state in LinkState} | {"t": LinkState.OFF_BLINKING.value}
_TRUE = frozenset(("1", "true", "True", "TRUE", "yes", "on", "x"))
_STRUCTURES = {"tunnel": Structure.TUNNEL, "bridge": Structure.BRIDGE}
_MAX_INDEX = 1 << 30

# Prohibitions are already part of the junctions' requests.
_HARMLESS = ("prohibition", "meso", "lanes", "cedge")


def read_network(
    path: PathLike, additional: Iterable[PathLike] = (), begin_s: float = 0.0
) -> LaneGraph:
    """Read a SUMO network as it is written, with the signal programs of `additional` files.

    `begin_s` is the simulation's start, for programs whose offset is "begin".
    """
    graph = _NetworkReader(path, begin_s).read()
    check_signal_links(graph)
    return with_additional_programs(graph, additional, begin_s)


def parse_shape(text: str) -> list[float]:
    """A SUMO shape as x, y, z, x, y, z. A point whose height is 0 is written without it."""
    points = text.split()
    commas = text.count(",")
    if commas == len(points):
        parts = ",0,".join([*points, ""]).split(",")[:-1]
    elif commas == 2 * len(points):
        parts = ",".join(points).split(",")
    else:
        parts = ",".join(p if p.count(",") == 2 else p + ",0" for p in points).split(",")
    if len(parts) != 3 * len(points):
        raise ValueError("its shape is not a list of x,y or x,y,z points")
    return list(map(float, parts))


class _NetworkReader:
    """One method per element. They raise KeyError for a missing attribute, and ValueError."""

    def __init__(self, path: PathLike, begin_s: float) -> None:
        self.path, self.begin_s = path, begin_s
        self.builder = GraphBuilder(str(path), "sumo")
        self.requests = Requests()
        self.skipped: Counter[str] = Counter()
        self.location: Attributes = {}
        self.left_hand = False
        self.permissions: dict[tuple[str | None, str | None], int] = {}
        self.edge_lanes: dict[str, list[int]] = {}
        self.programs: list[tuple[int, ProgramText]] = []
        self.signal_lines: dict[str, int] = {}
        self.parent = ""
        """The latest top-level element, which owns any children that follow."""
        self.parent_id = ""
        self.handlers: dict[str, Callable[[Attributes], object]] = {"net": self.net}
        # Expat's callbacks take half the time of building elements, and keep nothing.
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self.start
        self.parser.EntityDeclHandler = self.refuse_entity

    def read(self) -> LaneGraph:
        try:
            for chunk in xml_chunks(self.path):
                self.parser.Parse(chunk)
            self.parser.Parse(b"", True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            problem = f"not well-formed XML ({cause}); the file may be cut short"
            raise self.builder.error(problem, error.lineno) from None
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise self.builder.error(f"cannot be decoded ({error}); save it as UTF-8") from None
        self.add_programs()
        frame = read_location(self.location, str(self.path))
        graph = self.requests.apply(self.builder.build(frame, self.left_hand))
        self.check_signals_exist(graph)
        warn_of_skipped(graph.source, self.skipped)
        return graph

    def refuse_entity(self, *_: object) -> None:
        raise InputError(f"{self.path}: declares XML entities, which are not expanded")

    def start(self, tag: str, attributes: Attributes) -> None:
        self.builder.line = self.parser.CurrentLineNumber
        handler = self.handlers.get(tag)
        if handler is None:
            self.skip(tag)
            return
        try:
            handler(attributes)
        except InputError:
            raise
        except (KeyError, ValueError) as error:
            name = f" '{attributes['id']}'" if "id" in attributes else ""
            raise self.builder.error(f"<{tag}>{name}: {describe(error)}") from None

    def skip(self, tag: str) -> None:
        if "net" in self.handlers:
            raise self.builder.error(f"begins with <{tag}>, not <net>; name a SUMO network")
        if tag == "succ":
            raise self.builder.error("is older than SUMO 0.13; convert it with netconvert")
        if tag not in _HARMLESS:
            self.skipped[f"<{tag}>"] += 1

    def net(self, attributes: Attributes) -> None:
        self.left_hand = attributes.get("lefthand") in _TRUE
        self.handlers = {
            "location": lambda attributes: setattr(self, "location", attributes),
            "type": self.type,
            "restriction": self.restriction,
            "edge": self.edge,
            "lane": self.lane,
            "stopOffset": self.stop_offset,
            "param": self.param,
            "tlLogic": self.program,
            "phase": self.phase,
            "junction": self.junction,
            "request": self.request,
            "connection": self.connection,
            "roundabout": self.roundabout,
        }

    def require_parent(self, parent: str) -> None:
        if self.parent != parent:
            raise ValueError(f"it belongs inside a <{parent}>")

    def type(self, attributes: Attributes) -> None:
        self.parent, self.parent_id = "type", attributes["id"]

    def restriction(self, attributes: Attributes) -> None:
        self.require_parent("type")
        speed_mps = float(attributes["speed"])
        if not 0 <= speed_mps < math.inf:
            raise ValueError(f"its speed is {speed_mps}")
        speeds = self.builder.class_speeds_mps.setdefault(self.parent_id, {})
        speeds[self.classes(attributes["vClass"])] = speed_mps

    def edge(self, attributes: Attributes) -> None:
        get = attributes.get
        self.parent = "edge"
        self.parent_id = id = attributes["id"]
        self.edge_lanes[id] = []
        kind = _choice(_EDGE_KINDS, get("function", ""), "function")
        if kind == EdgeKind.NORMAL or "from" in attributes:
            ends = attributes["from"], attributes["to"]
            priority = _index(get("priority", "0"))
            self.builder.add_edge(id, *ends, kind, priority, get("name", ""), get("type", ""))
        else:
            junction = id[1 : id.rfind("_")]
            self.builder.add_edge(id, junction, junction, kind)

    def lane(self, attributes: Attributes) -> None:
        get = attributes.get
        self.require_parent("edge")
        # As in SUMO, a lane's place in its edge counts: real files have wrong `index` attributes.
        lanes = self.edge_lanes[self.parent_id]
        width_m = float(get("width", -1.0))
        lanes.append(
            self.builder.add_lane(
                attributes["id"],
                parse_shape(attributes["shape"]),
                float(get("maxspeed") or attributes["speed"]),
                DEFAULT_LANE_WIDTH_M if width_m == -1.0 else width_m,
                self.permitted(get("allow"), get("disallow")),
                float(get("length", math.nan)),
                self.permitted(get("changeLeft"), None),
                self.permitted(get("changeRight"), None),
                get("acceleration") in _TRUE,
            )
        )

    def stop_offset(self, attributes: Attributes) -> None:
        self.require_parent("edge")
        offset_m = float(attributes["value"])
        if not 0 <= offset_m < math.inf:
            raise ValueError(f"its value is {offset_m}")
        affected = self.permitted(attributes.get("vClasses"), attributes.get("exceptions"))
        if affected & CLASS_BITS["passenger"]:
            self.builder.set_stop_offset(offset_m)
        else:
            self.skipped["<stopOffset> that cars are exempt from"] += 1

    def param(self, attributes: Attributes) -> None:
        key = attributes.get("key", "")
        if self.parent == "tlLogic":
            self.programs[-1][1].params[key] = attributes.get("value", "")
        elif key in _STRUCTURES and self.parent == "edge" and attributes.get("value") != "no":
            self.builder.set_structure(_STRUCTURES[key])

    def program(self, attributes: Attributes) -> None:
        self.parent, self.parent_id = "tlLogic", attributes["id"]
        self.programs.append((self.builder.line, ProgramText(attributes)))

    def phase(self, attributes: Attributes) -> None:
        self.require_parent("tlLogic")
        self.programs[-1][1].add_phase(attributes)

    def junction(self, attributes: Attributes) -> None:
        get = attributes.get
        self.parent = "junction"
        self.builder.add_junction(
            attributes["id"],
            float(attributes["x"]),
            float(attributes["y"]),
            float(get("z", 0.0)),
            _choice(_JUNCTION_KINDS, get("type", "unknown").lower(), "type"),
            self.lanes_named(attributes["incLanes"]) if "incLanes" in attributes else None,
            self.lanes_named(get("intLanes", "")),
        )

    def request(self, attributes: Attributes) -> None:
        self.require_parent("junction")
        response, foes = attributes["response"], attributes["foes"]
        if len(response) != len(foes):
            raise ValueError("its response and its foes differ in length")
        self.requests.junction.append(len(self.builder.junction_index) - 1)
        self.requests.index.append(_index(attributes["index"]))
        self.requests.response.append(response)
        self.requests.foes.append(foes)

    def connection(self, attributes: Attributes) -> None:
        get = attributes.get
        self.parent = "connection"
        if "lane" in attributes:  # before SUMO 0.14
            from_index, to_index = attributes["lane"].split(":")
        else:
            from_index, to_index = attributes["fromLane"], attributes["toLane"]
        signal = signal_index = NONE
        if (name := get("tl")) and (signal_index := _index(attributes["linkIndex"])) >= 0:
            signal = self.builder.add_signal(name)
            self.signal_lines.setdefault(name, self.builder.line)
        self.builder.add_link(
            self.lane_of(attributes["from"], from_index),
            self.lane_of(attributes["to"], to_index),
            self.lanes_named(via)[0] if (via := get("via", "").strip()) else NONE,
            _choice(_TURNS, get("dir", ""), "dir"),
            _choice(_STATES, get("state", "M"), "state"),
            signal,
            signal_index,
            self.permitted(get("allow"), get("disallow")),
            get("keepClear", "1") in _TRUE,
            get("pass") in _TRUE,
            float(get("contPos", math.nan)),
            float(get("visibility", math.nan)),
        )

    def roundabout(self, attributes: Attributes) -> None:
        self.parent = "roundabout"
        for id in attributes.get("edges", "").split():
            self.lane_of(id, "0")
            self.builder.mark_roundabout(self.builder.edge_index[id])

    def lane_of(self, edge: str, index: str) -> int:
        lanes = self.edge_lanes.get(edge)
        if lanes is None:
            raise ValueError(f"it names edge '{edge}', which is not defined before it")
        if not 0 <= (place := int(index)) < len(lanes):
            raise ValueError(f"it names lane {index} of edge '{edge}', which has {len(lanes)}")
        return lanes[place]

    def lanes_named(self, ids: str) -> list[int]:
        try:
            return list(map(self.builder.lane_index.__getitem__, ids.split()))
        except KeyError as missing:
            raise ValueError(f"it names lane {missing}, which is not defined before it") from None

    def permitted(self, allow: str | None, disallow: str | None) -> int:
        mask = self.permissions.get((allow, disallow))
        if mask is None:
            mask = self.classes(allow) if allow else ALL_CLASSES & ~self.classes(disallow or "")
            self.permissions[allow, disallow] = mask
        return mask

    def classes(self, names: str) -> int:
        mask = 0
        for name in names.split():
            if name not in CLASS_BITS:
                self.skipped[f"vehicle class '{name[:40]}'"] += 1
            mask |= CLASS_BITS.get(name, 0)
        return mask

    def add_programs(self) -> None:
        for line, text in self.programs:
            try:
                self.builder.add_signal(text.attributes["id"], text.program(self.begin_s))
            except ValueError as error:
                raise self.builder.error(f"<tlLogic>: {describe(error)}", line) from None

    def check_signals_exist(self, graph: LaneGraph) -> None:
        """A railway's signals need no program, and take their junction's name."""
        railway = (JunctionKind.RAIL_SIGNAL, JunctionKind.RAIL_CROSSING)
        for signal in graph.signals:
            junction = self.builder.junction_index.get(signal.id)
            if signal.programs or (
                junction is not None and graph.junctions["kind"][junction] in railway
            ):
                continue
            problem = f"<connection> names signal '{signal.id}', which has no <tlLogic>; add one"
            raise self.builder.error(problem, self.signal_lines[signal.id])


def _choice(choices: dict[str, int], text: str, attribute: str) -> int:
    if text not in choices:
        raise ValueError(f"its {attribute} '{text[:40]}' is none that SUMO knows")
    return choices[text]


def _index(text: str) -> int:
    if abs(value := int(text)) > _MAX_INDEX:
        raise ValueError(f"{text[:40]} is too large")
    return value
