"""Reads stops and waypoints, and the places that they are made at."""

import math
from collections import defaultdict
from collections.abc import Sequence

from navcore.io.xml_files import Element
from navcore.limits import Limit
from navsim.traffic.demand import LaneStop, ParkingArea
from roadnet.classes import CLASS_BITS, MOTOR_VEHICLES
from roadnet.tables import EdgeKind
from sumo_import.demand.attributes import flag, named, number, parse_flag, required, seconds, skip
from sumo_import.demand.roads import DemandRoads

MAX_SPACES = Limit("parking_spaces", 100_000, "spaces in a SUMO parking area")
STOPPING_PLACES = ("busStop", "trainStop", "containerStop", "chargingStation", "parkingArea")
_SHORTEST_STOP_M = 0.2
_ANY_SPEED_MPS = 1e3
_CHARGER_W, _CHARGER_EFFICIENCY = 22_000.0, 0.95
"""SUMO's defaults."""
_SHORTEST_PARKED_M, _MOST_PARKED = 2.0, 100
"""These bound the vehicles that park in a row at one bus stop."""


class Stops:
    def __init__(self, roads: DemandRoads) -> None:
        self._roads, self._graph = roads, roads.graph
        self._places: dict[str, dict[str, LaneStop]] = {tag: {} for tag in STOPPING_PLACES}
        self._places["trainStop"] = self._places["busStop"]
        self._chargers: defaultdict[int, list[LaneStop]] = defaultdict(list)
        """By lane."""

    def place(self, tag: str, name: str) -> LaneStop:
        return self._with_charger(named(self._places[tag], name, tag))

    def add_place(self, element: Element) -> None:
        name, tag = required(element, "id"), str(element.tag)
        place = self._stretch(element, self._roads.lane(required(element, "lane")), True)
        if tag == "parkingArea":
            is_on_road = flag(element, "onRoad", False)
            area = ParkingArea(name, _spaces_m(element, place))
            place = place._replace(area=area, parking=not is_on_road, is_shared=is_on_road)
        else:
            count = min(int((place.end_m - place.start_m) / _SHORTEST_PARKED_M) + 1, _MOST_PARKED)
            area = ParkingArea(f"{tag} {name}", (place.end_m,) * count)
            place = place._replace(area=area, is_shared=True)
        if tag == "chargingStation":
            self._add_charger(element, place)
        self._places[tag][name] = place

    def read(self, owner: Element, edges: Sequence[int] = ()) -> tuple[LaneStop, ...]:
        """Those of a vehicle or a route, in the order in which they are made on these edges."""
        stops: list[LaneStop] = []
        for element in owner.iterchildren("stop"):
            if (stop := self._stop(element)) is None:
                continue
            index = element.get("index", "end").strip()
            if index == "fit" and edges:
                stops.append(stop)
                stops.sort(key=lambda stop: self._order(stop, edges))
            elif index in ("end", "fit"):
                stops.append(stop)
            else:  # an index past the end counts the times that the stop is driven by
                place = int(number(element, "index", 0, 0))
                stops.insert(place, stop._replace(skips=max(place - len(stops), 0)))
        return tuple(stops)

    def _order(self, stop: LaneStop, edges: Sequence[int]) -> tuple[float, float]:
        edge = self._roads.edge_of(stop)
        return edges.index(edge) if edge in edges else math.inf, stop.end_m

    def _add_charger(self, element: Element, place: LaneStop) -> None:
        if name := element.get("parkingArea"):
            place = named(self._places["parkingArea"], name, "parkingArea")
        if flag(element, "chargeInTransit", False):
            skip(element, "chargeInTransit")
        power_w = number(element, "power", _CHARGER_W, 0)
        power_w *= number(element, "efficiency", _CHARGER_EFFICIENCY, 0, 1)
        if element.get("chargeType", "normal") != "normal":
            skip(element, f"chargeType '{element.get('chargeType', '')[:40]}'")
        elif power_w > 0:
            delay_s = max(seconds(element, "chargeDelay", 0.0), 0.0)
            self._chargers[place.lane].append(
                place._replace(charge_w=power_w, charge_delay_s=delay_s)
            )

    def _with_charger(self, stop: LaneStop) -> LaneStop:
        """Whoever stops at a charging station charges, by whatever name the stop is given."""
        for station in self._chargers.get(stop.lane, ()):
            if station.start_m <= stop.end_m <= station.end_m:
                return stop._replace(
                    charge_w=station.charge_w, charge_delay_s=station.charge_delay_s
                )
        return stop

    def _stop(self, element: Element) -> LaneStop | None:
        stop = self._where(element)
        if self._graph.lane_kinds[stop.lane] != EdgeKind.NORMAL:
            skip(element, "stops inside junctions")
            return None
        for name in ("triggered", "containerTriggered"):
            if element.get(name, "false").strip().lower() not in ("false", "0", ""):
                skip(element, f"{name} of <stop>")
        duration_s, until_s = seconds(element, "duration", 0.0), seconds(element, "until", -1.0)
        speed_mps, jump_s = number(element, "speed", 0.0, 0), seconds(element, "jump", -1.0)
        jump_until_s = seconds(element, "jumpUntil", -1.0)
        parking = element.get("parking", str(stop.parking))
        if flag(element, "onDemand", False):  # there are no passengers to ask for it
            duration_s, stop = 0.0, stop._replace(on_demand=jump_s < 0)
            speed_mps = speed_mps or _ANY_SPEED_MPS * (jump_s < 0 and until_s < 0)
        until_s = until_s if until_s >= 0 else -math.inf
        if speed_mps > 0 and jump_s < 0:
            return LaneStop(
                stop.lane, stop.start_m, stop.end_m, until_s=until_s, speed_mps=speed_mps
            )
        if speed_mps > 0:
            skip(element, "the speed of waypoints that end in a jump")
        is_parking = parking == "opportunistic" or parse_flag(parking)
        if "parkingArea" in element.attrib:
            is_parking = stop.parking  # as the area has it
        elif not is_parking:
            is_shared = stop.is_shared and "chargingStation" not in element.attrib
            stop = stop._replace(area=None, is_shared=is_shared)
        return stop._replace(
            duration_s=max(duration_s, 0.0),
            until_s=until_s,
            parking=is_parking,
            jump_s=jump_s,
            jump_until_s=jump_until_s if jump_until_s >= 0 else -math.inf,
        )

    def _where(self, element: Element) -> LaneStop:
        if tag := next((tag for tag in reversed(STOPPING_PLACES) if tag in element.attrib), None):
            for other in ("lane", "edge", "startPos", "endPos", *STOPPING_PLACES):
                element.get(other)  # the place overrides them
            return self.place(tag, required(element, tag))
        if "lane" in element.attrib:
            lane = self._roads.lane(required(element, "lane"))
        elif any(key in element.attrib for key in ("x", "lon", "lat")):
            keys = ("x", "y") if "x" in element.attrib else ("lon", "lat")
            point = ",".join(required(element, key) for key in keys)
            (edge,) = self._roads.near(
                ",".join(keys), point, CLASS_BITS["passenger"], keys[0] != "x"
            )
            lane = self._kerb_lane(edge)
        elif "edge" in element.attrib:
            lane = self._kerb_lane(self._roads.edge(required(element, "edge")))
        else:
            raise ValueError("a stop needs a lane, an edge, a point or a stopping place")
        element.get("edge")
        return self._with_charger(self._stretch(element, lane, False))

    def _kerb_lane(self, edge: int) -> int:
        lanes, allowed = self._graph.edge_lanes(edge), self._graph.lanes["allowed"]
        for classes in (CLASS_BITS["passenger"], MOTOR_VEHICLES, ~CLASS_BITS["pedestrian"]):
            for lane in lanes:
                if allowed[lane] & classes:
                    return lane
        return lanes[0]

    def _stretch(self, element: Element, lane: int, from_start: bool) -> LaneStop:
        """Negative places count from the lane's end, and those beyond it are moved onto it."""
        length_m = float(self._graph.lanes["length_m"][lane])

        def place(name: str, default_m: float) -> float:
            place_m = number(element, name, default_m)
            return min(max(place_m + length_m * (place_m < 0), 0.0), length_m)

        end_m = place("endPos", length_m)
        start_m = place("startPos", 0.0 if from_start else max(end_m - _SHORTEST_STOP_M, 0.0))
        return LaneStop(lane, min(start_m, end_m), end_m)


def _spaces_m(element: Element, place: LaneStop) -> tuple[float, ...]:
    """Those by the road share its length. One that is drawn elsewhere is reached from the end."""
    drawn = len(element.findall("space"))
    count = int(number(element, "roadsideCapacity", 0 if drawn else 1, 0))
    MAX_SPACES.check(count + drawn, f"parkingArea '{element.get('id')}'")
    each_m = (place.end_m - place.start_m) / max(count, 1)
    return (*(place.start_m + each_m * (n + 1) for n in range(count)), *[place.end_m] * drawn)
