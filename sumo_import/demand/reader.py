"""Streams SUMO's route files and additional files into a `Demand`."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from navcore.errors import InputError, LimitError, warn
from navcore.io.output.files import PathLike
from navcore.io.usage import Usage
from navcore.io.xml_files import Element, attributes_of, mark_used, usage_of
from navsim.traffic.demand import (
    Demand,
    Itinerary,
    Journey,
    JourneyEnds,
    LaneStop,
    Mix,
    Rerouter,
    SpeedSign,
    VehicleType,
)
from navsim.traffic.setup.departures import MAX_VEHICLES
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph
from sumo_import.config import Config
from sumo_import.coverage import NO_EFFECT_IN_FILES
from sumo_import.demand.attributes import (
    UnknownNameError,
    flag,
    number,
    params_of,
    parse_flag,
    required,
    seconds,
    skip,
)
from sumo_import.demand.controls import read_rerouter, read_speed_sign
from sumo_import.demand.departing import parse_ends, read_flow
from sumo_import.demand.places import PlaceReader
from sumo_import.demand.roads import BadRouteError
from sumo_import.demand.stops import STOPPING_PLACES
from sumo_import.demand.types import DEFAULT_TYPE, Types
from sumo_import.files import Includes, beside, elements_of
from sumo_import.network.programs import describe, parse_time

_TRIGGERS = ("triggered", "containerTriggered", "split")
_JOURNEYS = ("vehicle", "trip", "flow")
_CONTROLS = ("rerouter", "variableSpeedSign")
_READ_WITH_THE_NETWORK = " <tlLogic> <WAUT> <wautJunction>"
_DEVICES = ("battery", "rerouting")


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
    spread_s = max(config.get("random-depart-offset", parse_time, 0.0), 0.0)
    return Demand(reader.journeys, reader.speed_signs, reader.rerouters, spread_s)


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
        self.speed_signs: list[SpeedSign] = []
        self.rerouters: list[Rerouter] = []
        self._span_s, self._vehicles = (begin_s, config.end_s), vehicles
        self._ignores_route_errors = ignores_route_errors
        try:
            self._types = Types(config.values, vehicles)
        except ValueError as error:
            raise InputError(f"{config.path}: {describe(error)}") from None
        self._equipped = {
            device: {*re.split(r"[,;\s]+", config.values.get(f"device.{device}.explicit", ""))}
            - {""}
            for device in _DEVICES
        }
        """The vehicles that the options name, until they are found."""
        self._places = PlaceReader(graph)
        self._lane = config.values.get("default.departlane", "best_prob")
        self._speed = config.values.get("default.departspeed", "avg")
        self._names: set[tuple[str, bool]] = set()
        self._postponed: list[tuple[Element, Path, tuple[float, float]]] | None = []
        self._includes = Includes()
        self._files: list[tuple[Path, Usage]] = []

    def read(self, path: Path) -> None:
        for element in self._elements(path):
            self._take(element, path, self._span_s)
        MAX_VEHICLES.check(len(self.journeys), path)

    def finish(self, source: Path) -> None:
        postponed, self._postponed = self._postponed or [], None
        postponed.sort(key=lambda item: (item[0].tag in _JOURNEYS, item[0].tag == "rerouter"))
        for item in postponed:
            self._take(*item)
        for path, usage in self._files:
            usage.warn_of_unused(path, NO_EFFECT_IN_FILES + _READ_WITH_THE_NETWORK, "not simulated")
        for key in sorted(self._vehicles.keys() - self._types.used_vehicles):
            warn(f"{source}: vehicles.{key} names no vehicle type or class of this scenario")
        for device, names in self._equipped.items():
            if names:
                name = min(names)[:80]
                warn(f"{source}: device.{device}.explicit: no <vehicle> or <trip> is '{name}'")

    def _elements(self, path: Path) -> Iterator[Element]:
        with self._includes.reading(path):
            self._files.append((path, usage := Usage()))
            yield from elements_of(path, usage)

    def _children(self, element: Element, path: Path) -> Iterator[Element]:
        """Its own, and those in the files that it names."""
        if element.tag == "variableSpeedSign" and (name := element.get("file")):
            yield from self._included(beside(path, name))
        for child in element:
            if child.tag == "include":
                yield from self._included(beside(path, required(child, "href")))
            else:
                yield child

    def _included(self, path: Path) -> Iterator[Element]:
        for element in self._elements(path):
            if element.tag in _CONTROLS:
                yield from self._children(mark_used(element), path)
            elif element.tag == "include":
                yield from self._included(beside(path, required(element, "href")))
            else:
                yield element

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
        if tag in _JOURNEYS:
            self._add_journey(element, path, span_s)
        elif tag in ("route", "routeDistribution"):
            self._places.add_route(element)
        elif tag == "vType":
            self._types.add_type(element, path.parent)
        elif tag == "vTypeDistribution":
            self._types.add_distribution(element, path.parent)
        elif tag in STOPPING_PLACES:
            self._places.stops.add_place(element)
        elif tag == "taz":
            self._places.add_zone(element)
        elif tag in _CONTROLS:
            self._add_control(element, path)
        elif tag == "interval":
            inner_s = seconds(element, "begin", span_s[0]), seconds(element, "end", span_s[1])
            for child in element:
                self._take(child, path, inner_s)
        elif tag == "include":
            self.read(beside(path, required(element, "href")))

    def _add_control(self, element: Element, path: Path) -> None:
        children = self._children(element, path)
        if element.tag == "variableSpeedSign":
            self.speed_signs.append(read_speed_sign(element, children, self._places.roads))
        elif self._postponed is None:
            self.rerouters.append(read_rerouter(element, children, self._places, self._types))
        else:  # it may name what comes later
            self._postponed.append((element, path, self._span_s))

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
        backwards: Any = element[::-1]  # type: ignore[index]
        children = {child.tag: child for child in backwards}  # the first of each kind
        types = self._types_of(element, attributes, name, "param" in children)
        ends = parse_ends(
            get("departLane", self._lane).strip(),
            get("departPos", "base").strip(),
            get("departSpeed", self._speed).strip(),
            get("arrivalLane", "current").strip(),
            get("arrivalPos", "max").strip(),
            get("arrivalSpeed", "current").strip(),
        )
        vehicle_class = types.items[0].vehicle_class
        itineraries, stops = self._itineraries(element, attributes, children, ends, vehicle_class)
        flow = read_flow(element, depart_s, span_s[1]) if is_flow else None
        factor = number(attributes, "speedFactor", 0.0, 0) or None
        origin = f"{path}, line {element.sourceline}"
        self._names.add((name, is_flow))
        for names in self._equipped.values():
            names.discard(name)
        self.journeys.append(
            Journey(name, depart_s, types, itineraries, ends, stops, flow, factor, origin)
        )

    def _types_of(
        self, element: Element, attributes: Mapping[str, str], name: str, has_params: bool
    ) -> Mix[VehicleType]:
        """With the devices and parameters that are this vehicle's own."""
        kind = attributes.get("type", DEFAULT_TYPE).strip()
        if not (has_params or "reroute" in attributes or any(self._equipped.values())):
            return self._types.get(kind)
        added = {f"has.{d}.device": "true" for d in _DEVICES if name in self._equipped[d]}
        if flag(attributes, "reroute", False):
            added["has.rerouting.device"] = "true"
        params = [(child.get("key"), child.get("value")) for child in element.iterchildren("param")]
        if not (params or added):
            return self._types.get(kind)
        own: Any = ChainMap(params_of(element), added)  # type: ignore[arg-type]
        return self._types.get(kind, own, (usage_of(element), *added, *params))

    def _itineraries(
        self,
        element: Element,
        attributes: Mapping[str, str],
        children: Mapping[str, Element],
        ends: JourneyEnds,
        vehicle_class: int,
    ) -> tuple[Mix[Itinerary], tuple[LaneStop, ...]]:
        places = self._places
        stops: tuple[LaneStop, ...] = ()
        if (inner := children.get("route", children.get("routeDistribution"))) is not None:
            # Stops in a vehicle's own route are its own: by the clock, and made on one lap only.
            is_own = inner.tag == "route" and "refId" not in inner.attrib
            mix = places.read_routes(inner, not is_own)
            stops = places.stops.read(inner, mix.items[0].edges) if is_own and len(inner) else ()
        elif name := attributes.get("route"):
            mix = places.route(name.strip())
        else:
            stops = places.stops.read(element) if "stop" in children else ()
            return Mix((places.trip(attributes, stops, ends, vehicle_class),)), stops
        if "stop" in children:
            stops += places.stops.read(element, mix.items[0].edges)
        if "departEdge" in attributes or "arrivalEdge" in attributes:
            mix = mix._replace(items=tuple(places.cut(element, item) for item in mix.items))
        return mix, stops
