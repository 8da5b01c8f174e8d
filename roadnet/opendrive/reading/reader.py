"""Reads an OpenDRIVE file, versions 1.4 to 1.8, into a `RoadMap`."""

import cmath
from collections import defaultdict
from itertools import pairwise

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError, warn
from navcore.io.output.files import PathLike
from navcore.io.usage import Usage
from navcore.io.xml_files import Element, mark_used, place, read_xml
from navcore.jobs import current_job
from navcore.limits import Limit
from roadnet.opendrive import cubics, curves
from roadnet.opendrive.model import (
    END,
    START,
    Connection,
    Junction,
    Road,
    RoadLink,
    RoadMap,
    Signal,
)
from roadnet.opendrive.reading.attributes import (
    children,
    number,
    profile,
    speed_mps,
    strip_namespaces,
    text,
    whole,
    word,
)
from roadnet.opendrive.reading.sections import cut, read_sections
from roadnet.opendrive.reading.unused import warn_of_unused

MAX_ROAD_M = Limit("opendrive_road_m", 1_000_000, "metres in one road")
MAX_MAP_KM = Limit("opendrive_map_km", 20_000, "kilometres of road")
MAX_PIECES = Limit("opendrive_pieces", 20_000_000, "pieces of reference line")

_SHORTEST_M = 1e-6
_ENDS = {"start": START, "end": END}
_SHAPES = ("line", "arc", "spiral", "poly3", "paramPoly3")


def read_road_map(path: PathLike) -> RoadMap:
    usage = Usage()
    root = strip_namespaces(read_xml(path, usage))
    if root.tag != "OpenDRIVE":
        raise InputError(f"{place(root)}: is not an OpenDRIVE map; name an .xodr file")
    for included in root.iter("include"):
        if not any(included.iterancestors("userData")):
            raise InputError(f"{place(included)}: is not supported; export the map as one file")
    road_map = RoadMap(str(path), controllers=_controllers(root))
    _read_header(root, road_map)
    _read_roads(root, road_map)
    for element in root.findall("junction"):
        junction = _junction(element, usage)
        road_map.junctions[junction.id] = junction
    warn_of_unused(path, root, usage)
    return road_map


def _read_header(root: Element, road_map: RoadMap) -> None:
    root.find("header")  # counts as read even if it holds only metadata
    road_map.projection = (root.findtext("header/geoReference") or "").strip()
    offset = root.find("header/offset")
    if offset is not None:
        x, y, heading = (number(offset, key, 0.0) for key in ("x", "y", "hdg"))
        road_map.offset = (x, y, heading)


def _read_roads(root: Element, road_map: RoadMap) -> None:
    elements = root.findall("road")
    if not elements:
        raise InputError(f"{place(root)}: has no <road>; check the export")
    signals = {text(each, "id"): each for each in root.findall("road/signals/signal[@id]")}
    total_m, pieces = 0.0, 0
    for element in elements:
        current_job().check()
        road = _road(element, signals)
        if road_map.roads.setdefault(road.id, road) is not road:
            raise InputError(f"{place(element)}: the id '{road.id}' is used twice; change one")
        total_m, pieces = total_m + road.length_m, pieces + len(road.x)
        MAX_MAP_KM.check(total_m / 1000, place(element))
        MAX_PIECES.check(pieces, place(element))
    road_map.left_hand = 2 * sum(map(_is_left_hand, elements)) > len(elements)


def _is_left_hand(road: Element) -> bool:
    return word(road, "rule") == "lht"


def _road(element: Element, signals: dict[str, Element]) -> Road:
    length_m = number(element, "length")
    if length_m < 0:
        raise InputError(f"{place(element)}: the length is negative; correct it")
    MAX_ROAD_M.check(length_m, place(element))
    junction = (element.get("junction") or "-1").strip()
    road = Road(
        text(element, "id"),
        length_m,
        *_reference_line(element),
        read_sections(element, length_m, _is_left_hand(element)),
        name=element.get("name", ""),
        junction=None if junction == "-1" else junction,
        elevation=profile(children(element, "elevationProfile", "elevation")),
        superelevation=profile(children(element, "lateralProfile", "superelevation")),
        crossfall=(_crossfall(element, "right"), _crossfall(element, "left")),
        shapes=_shapes(element),
        links=(_link(element, "predecessor"), _link(element, "successor")),
        types=[
            (number(each, "s", 0.0), word(each, "type"), speed_mps(each.findall("speed")))
            for each in element.findall("type")
        ],
        signals=_signals(element, signals),
        structures=[
            (tag, number(each, "s"), number(each, "s") + number(each, "length"))
            for tag in ("tunnel", "bridge")
            for each in children(element, "objects", tag)
        ],
    )
    changes = [s for s, _, _ in road.types] + [s for _, *ends in road.structures for s in ends]
    road.sections = cut(road.sections, changes)
    return road


def _crossfall(road: Element, side: str) -> Floats:
    stated = children(road, "lateralProfile", "crossfall")
    return profile(each for each in stated if word(each, "side", "both") in (side, "both"))


def _shapes(road: Element) -> list[tuple[float, Floats]]:
    by_station = defaultdict(list)
    for element in children(road, "lateralProfile", "shape"):
        by_station[number(element, "s", 0.0)].append(element)
    return [(s_m, profile(by_station[s_m], "t")) for s_m in sorted(by_station)]


def _reference_line(road: Element) -> tuple[Floats, Floats]:
    geometries = sorted(children(road, "planView", "geometry"), key=lambda each: number(each, "s"))
    if not geometries:
        raise InputError(f"{place(road)}: has no <geometry>; add its reference line")
    xs, ys = [], []
    starts = [number(each, "s") for each in geometries]
    for geometry, (start_m, next_m) in zip(geometries, pairwise([*starts, np.inf]), strict=True):
        with np.errstate(all="ignore"):
            knots = _knots(geometry)
            turn = cmath.exp(1j * number(geometry, "hdg"))
            point = complex(number(geometry, "x"), number(geometry, "y")) + turn * knots.point
            s, tangent = start_m + knots.s_m, turn * knots.tangent
            x = cubics.through(s, point.real, tangent.real)
            y = cubics.through(s, point.imag, tangent.imag)
        if not (np.isfinite(x + y).all()):
            raise InputError(f"{place(geometry)}: is not a curve; check its coefficients")
        kept = x[:, 0] < next_m
        xs.append(x[kept])
        ys.append(y[kept])
    return np.concatenate(xs), np.concatenate(ys)


def _knots(geometry: Element) -> curves.Knots:
    where, length_m = place(geometry), number(geometry, "length")
    MAX_ROAD_M.check(length_m, where)
    shape = next((child for child in geometry if child.tag in _SHAPES), None)
    if shape is None:
        raise InputError(f"{where}: has no known shape; give one of {', '.join(_SHAPES)}")
    mark_used(shape, whole=length_m < _SHORTEST_M)
    if shape.tag == "line" or length_m < _SHORTEST_M:
        return curves.clothoid(max(length_m, _SHORTEST_M), 0.0, 0.0, where)
    if shape.tag == "arc":
        curvature = number(shape, "curvature")
        return curves.clothoid(length_m, curvature, curvature, where)
    if shape.tag == "spiral":
        return curves.clothoid(
            length_m, number(shape, "curvStart"), number(shape, "curvEnd"), where
        )
    if shape.tag == "poly3":
        return curves.explicit_cubic(np.array([number(shape, k) for k in "abcd"]), length_m, where)
    cubic = np.array([complex(number(shape, f"{k}U"), number(shape, f"{k}V")) for k in "abcd"])
    end = length_m if word(shape, "pRange") == "arclength" else 1.0
    return curves.parametric_cubic(cubic, end, length_m, where)


def _link(road: Element, tag: str) -> RoadLink | None:
    element = next(iter(children(road, "link", tag)), None)
    if element is None or not element.get("elementId"):
        return None
    if element.get("elementS") is not None:
        warn(f"{place(element)}: a link to the middle of a road is not followed")
        return None
    is_junction = word(element, "elementType") == "junction"
    return RoadLink(
        is_junction, text(element, "elementId"), _ENDS.get(word(element, "contactPoint"))
    )


def _signals(road: Element, by_id: dict[str, Element]) -> list[Signal]:
    found = []
    for element in children(road, "signals", "signal") + children(
        road, "signals", "signalReference"
    ):
        signal_id = element.get("id", "").strip()
        original = element if element.tag == "signal" else by_id.get(signal_id)
        if original is None:
            warn(f"{place(element)}: there is no signal '{signal_id}'; it is left out")
            continue
        valid = [(whole(v, "fromLane"), whole(v, "toLane")) for v in element.findall("validity")]
        found.append(
            Signal(
                signal_id,
                number(element, "s", 0.0),
                word(original, "type"),
                word(original, "dynamic") in ("yes", "true"),
                {"+": True, "-": False}.get(word(element, "orientation")),
                tuple((min(pair), max(pair)) for pair in valid if pair != (0, 0)),
            )
        )
    return found


def _controllers(root: Element) -> dict[str, list[str]]:
    return {
        text(controller, "id"): [text(each, "signalId") for each in controller.findall("control")]
        for controller in root.findall("controller")
    }


def _junction(element: Element, usage: Usage) -> Junction:
    stated = element.findall("connection")
    real = [each for each in stated if word(each, "type") != "virtual"]
    usage.skipped["virtual <connection>"] += len(stated) - len(real)
    connections = [
        Connection(
            text(each, "incomingRoad"),
            text(each, "linkedRoad" if each.get("linkedRoad") else "connectingRoad"),
            _ENDS.get(word(each, "contactPoint")),
            [(whole(link, "from"), whole(link, "to")) for link in each.findall("laneLink")],
        )
        for each in real
        if each.get("incomingRoad", "-1") != "-1"
    ]
    controllers = sorted(element.findall("controller"), key=lambda c: number(c, "sequence", 0.0))
    return Junction(
        text(element, "id"),
        connections,
        [(each.get("high", ""), each.get("low", "")) for each in element.findall("priority")],
        [text(each, "id") for each in controllers],
    )
