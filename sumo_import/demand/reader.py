"""Streams SUMO's route files and additional files into a `Demand`."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from navcore.errors import InputError, LimitError, warn
from navcore.io.files import PathLike
from navcore.io.inputs import input_path
from navcore.io.usage import Usage
from navcore.io.xml_files import Element, attributes_of, stream_xml
from navcore.limits import Limit
from navsim.traffic.demand import Demand, Itinerary, Journey, Mix, Stop
from navsim.traffic.setup.departures import MAX_VEHICLES
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph
from sumo_import.config import Config, beside
from sumo_import.demand.attributes import (
    UnknownNameError,
    number,
    params_of,
    parse_flag,
    required,
    seconds,
    skip,
)
from sumo_import.demand.departing import parse_ends, read_flow
from sumo_import.demand.places import STOPPING_PLACES, BadRouteError, Places
from sumo_import.demand.types import DEFAULT_TYPE, Types
from sumo_import.network.programs import describe, parse_time

MAX_INCLUDES = Limit("sumo_includes", 1000, "files included by a SUMO scenario")
_TRIGGERS = ("triggered", "containerTriggered", "split")
_HARMLESS = """
    color guiShape imgFile osgFile name param/name param/completeness line lines friendlyPos
    personCapacity containerCapacity actType tripId vType/probability route/id route/cost
    route/savings route/exitTimes route/routeLength routeDistribution/last fromTaz toTaz taz/shape
    taz/center <access> <poly> <poi> <location> <edgeData> <laneData> <timedEvent> <routeProbe>
    <vTypeProbe> <e?Detector> <*nductionLoop> <laneAreaDetector> <entryExitDetector>
"""
"""What only observes, decorates or concerns passengers, and what duarouter notes on its way."""
_READ_WITH_THE_NETWORK = " <tlLogic> <WAUT> <wautJunction>"
"""Except in included files."""


def read_demand(
    graph: LaneGraph,
    files: Iterable[PathLike],
    begin_s: float = 0.0,
    *,
    config: Config | None = None,
    vehicles: Mapping[str, Vehicle] | None = None,
    ignore_route_errors: bool | None = None,
) -> Demand:
    """Read additional files and route files, in that order.

    `config` gives the defaults and the end. `vehicles` gives the power and energy of some types or
    classes. What is not simulated is named in one warning for each file.
    """
    config = config or Config(Path(), {})
    if ignore_route_errors is None:
        ignore_route_errors = config.get("ignore-route-errors", parse_flag, False)
    reader = _Reader(graph, config, begin_s, vehicles or {}, ignore_route_errors)
    paths = [Path(path) for path in files]
    for path in paths:
        reader.read(path)
    reader.finish(config.path if config.values else next(iter(paths), Path()))
    return Demand(reader.journeys)


class _Reader:
    def __init__(
        self,
        graph: LaneGraph,
        config: Config,
        begin_s: float,
        vehicles: Mapping[str, Vehicle],
        ignores_route_errors: bool,
    ) -> None:
        self.journeys: list[Journey] = []
        self._span_s, self._vehicles = (begin_s, config.end_s), vehicles
        self._ignores_route_errors = ignores_route_errors
        self._types = Types(config.values, vehicles)
        self._places = Places(graph)
        self._lane = config.values.get("default.departlane", "best_prob")
        self._speed = config.values.get("default.departspeed", "avg")
        self._names: set[tuple[str, bool]] = set()
        self._postponed: list[tuple[Element, Path, tuple[float, float]]] | None = []
        self._open: list[Path] = []
        self._files: list[tuple[Path, Usage, str]] = []

    def read(self, path: Path) -> None:
        usage, harmless = Usage(), _HARMLESS + ("" if self._open else _READ_WITH_THE_NETWORK)
        self._files.append((path, usage, harmless))
        MAX_INCLUDES.check(len(self._files), path)
        if (real := input_path(path).resolve()) in self._open:
            raise InputError(f"{path}: includes itself; remove that <include>")
        self._open.append(real)
        elements = stream_xml(path, usage)
        if next(elements).tag == "net":
            raise InputError(f"{path}: is a network; list it as <net-file>")
        for element in elements:
            self._take(element, path, self._span_s)
        MAX_VEHICLES.check(len(self.journeys), path)
        self._open.pop()

    def finish(self, source: Path) -> None:
        postponed, self._postponed = self._postponed or [], None
        postponed.sort(key=lambda item: item[0].tag in ("vehicle", "trip", "flow"))
        for item in postponed:
            self._take(*item)
        for path, usage, harmless in self._files:
            usage.warn_of_unused(path, harmless, "not simulated")
        for key in sorted(self._vehicles.keys() - self._types.used_vehicles):
            warn(f"{source}: vehicles.{key} names no vehicle type or class of this scenario")

    def _take(self, element: Element, path: Path, span_s: tuple[float, float]) -> None:
        try:
            self._dispatch(element, path, span_s)
        except (KeyError, ValueError) as error:
            if isinstance(error, UnknownNameError) and self._postponed is not None:
                self._postponed.append((element, path, span_s))
                return
            if isinstance(error, BadRouteError) and self._ignores_route_errors:
                skip(element, f"<{element.tag}> with an unknown edge or lane")
                return
            if element.tag in ("include", "interval") and isinstance(error, InputError):
                raise
            name = f" '{element.get('id', '')[:80]}'" if "id" in element.attrib else ""
            cause = str(error) if isinstance(error, InputError) else describe(error)
            kind = LimitError if isinstance(error, LimitError) else InputError
            raise kind(f"{path}, line {element.sourceline}: {element.tag}{name}: {cause}") from None

    def _dispatch(self, element: Element, path: Path, span_s: tuple[float, float]) -> None:
        tag = str(element.tag)
        if tag in ("vehicle", "trip", "flow"):
            self._add_journey(element, path, span_s)
        elif tag in ("route", "routeDistribution"):
            self._places.add_route(element)
        elif tag == "vType":
            self._types.add_type(element, path.parent)
        elif tag == "vTypeDistribution":
            self._types.add_distribution(element, path.parent)
        elif tag in STOPPING_PLACES:
            self._places.add_stopping_place(element)
        elif tag == "taz":
            self._places.add_zone(element)
        elif tag == "interval":
            inner_s = seconds(element, "begin", span_s[0]), seconds(element, "end", span_s[1])
            for child in element:
                self._take(child, path, inner_s)
        elif tag == "include":
            self.read(beside(path, required(element, "href")))

    def _add_journey(self, element: Element, path: Path, span_s: tuple[float, float]) -> None:
        attributes, is_flow = attributes_of(element), element.tag == "flow"
        get, name = attributes.get, attributes["id"].strip()
        when = get("begin", "begin") if is_flow else attributes["depart"].strip()
        if when in _TRIGGERS:
            skip(element, "vehicles that wait for a passenger to depart")
            return
        if (name, is_flow) in self._names:
            raise ValueError("another has the same id")
        depart_s = span_s[0] if when in ("begin", "now") else parse_time(when)
        types = self._types.get(get("type", DEFAULT_TYPE).strip())
        itineraries, stops = self._itineraries(element, attributes, types.items[0].vehicle_class)
        ends = parse_ends(
            get("departLane", self._lane).strip(),
            get("departPos", "base").strip(),
            get("departSpeed", self._speed).strip(),
            get("arrivalLane", "current").strip(),
            get("arrivalPos", "max").strip(),
        )
        flow = read_flow(element, depart_s, span_s[1]) if is_flow else None
        factor = number(attributes, "speedFactor", 0.0, 0) or None
        origin = f"{path}, line {element.sourceline}"
        self._names.add((name, is_flow))
        self.journeys.append(
            Journey(name, depart_s, types, itineraries, ends, stops, flow, factor, origin)
        )

    def _itineraries(
        self, element: Element, attributes: Mapping[str, str], vehicle_class: int
    ) -> tuple[Mix[Itinerary], tuple[Stop, ...]]:
        places = self._places
        backwards: Any = element[::-1]  # type: ignore[index]
        children = {child.tag: child for child in backwards}  # the first of each kind
        stops = places.stops(element) if "stop" in children else ()
        if "param" in children:
            params_of(element)  # none applies, but each is then named by its key
        if (inner := children.get("route", children.get("routeDistribution"))) is not None:
            mix = places.read_routes(inner)
            if len(mix.items) == 1 and mix.items[0].stops and "refId" not in inner.attrib:
                # The times of a vehicle's own route are by the clock, like those of its stops.
                stops, mix = (*mix.items[0].stops, *stops), Mix((mix.items[0]._replace(stops=()),))
        elif name := attributes.get("route"):
            mix = places.route(name.strip())
        else:
            return Mix((places.waypoints(attributes, stops, vehicle_class),)), stops
        if "departEdge" in attributes or "arrivalEdge" in attributes:
            mix = mix._replace(items=tuple(self._cut(element, item) for item in mix.items))
        return mix, stops

    def _cut(self, element: Element, itinerary: Itinerary) -> Itinerary:
        """The part of a route from `departEdge` to `arrivalEdge`."""
        last = len(itinerary.edges) - 1
        if "random" in (element.get("departEdge"), element.get("arrivalEdge")):
            skip(element, "random departEdge or arrivalEdge")
            return itinerary
        first = math.floor(number(element, "departEdge", 0, 0, last))
        last = math.floor(number(element, "arrivalEdge", last, first, last))
        edges = itinerary.edges[first : last + 1]
        stops = tuple(stop for stop in itinerary.stops if self._places.edge_of(stop) in edges)
        return Itinerary(edges, stops=stops)
