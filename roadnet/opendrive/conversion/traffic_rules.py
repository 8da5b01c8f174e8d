"""Who may use a lane and how fast, and who goes first at a junction."""

from collections.abc import Sequence
from typing import NamedTuple

from roadnet.classes import MOTOR_VEHICLES, class_mask
from roadnet.opendrive.model import DRIVING_TYPES, Junction, Lane, Road, RoadMap, Signal
from roadnet.signals import Phase, SignalProgram
from roadnet.tables import JunctionKind, LinkState

_TOWN_MPS = 50 / 3.6
_ROAD_TYPE_MPS = {"motorway": 120 / 3.6, "rural": 80 / 3.6, "townexpressway": 80 / 3.6}
_ROAD_TYPE_MPS |= dict.fromkeys(("lowspeed", "townplaystreet", "townprivate", "bicycle"), 30 / 3.6)
_BICYCLES = class_mask("bicycle")
_LANE_USERS = {
    "biking": _BICYCLES,
    "bus": class_mask("bus coach emergency"),
    "taxi": class_mask("taxi emergency"),
    "hov": class_mask("hov bus coach emergency"),
}
_ROAD_USERS = {
    "passengercar": class_mask("passenger private evehicle"),
    "bus": class_mask("bus coach"),
    "delivery": class_mask("delivery"),
    "emergency": class_mask("emergency"),
    "taxi": class_mask("taxi"),
    "truck": class_mask("truck trailer"),
    "trucks": class_mask("truck trailer"),
    "bicycle": _BICYCLES,
    "motorcycle": class_mask("motorcycle moped"),
    "hov": class_mask("hov"),
}
_SIGNS = {"205": LinkState.MINOR, "r1-2": LinkState.MINOR}
_SIGNS |= {"206": LinkState.STOP, "r1-1": LinkState.STOP}
_PRIORITY_SIGNS = frozenset({"301", "306"})
_SIGN_REACH_M = 30.0
"""A sign or light this near the end of a road is taken to govern the junction there."""
GREEN_S, YELLOW_S, ALL_RED_S = 25.0, 3.0, 2.0


class DirectedLane(NamedTuple):
    """One lane of one section, driven one way."""

    road: Road
    number: int
    lane: Lane
    with_s: bool


def _road_type(road: Road, s_m: float) -> tuple[str, float | None]:
    stated = [(kind, limit) for start_m, kind, limit in road.types if start_m <= s_m]
    return stated[-1] if stated else ("", None)


def road_type(driven: DirectedLane) -> tuple[str, float]:
    """The kind of road, and the lane's speed limit."""
    section = driven.road.sections[driven.number]
    kind, limit = _road_type(driven.road, (section.start_m + section.end_m) / 2)
    return kind, driven.lane.speed_limit_mps or limit or _ROAD_TYPE_MPS.get(kind, _TOWN_MPS)


def allowed_classes(driven: DirectedLane) -> int:
    """The vehicle classes that a lane admits; 0 if it is not for vehicles."""
    lane, allowed = driven.lane, 0
    if lane.type in _LANE_USERS:
        allowed = _LANE_USERS[lane.type]
    elif lane.type in DRIVING_TYPES:
        allowed = MOTOR_VEHICLES | (0 if road_type(driven)[0] == "motorway" else _BICYCLES)
    named = {True: 0, False: 0}
    for allows, user in lane.access:
        named[allows] |= _ROAD_USERS.get(user, 0)
    return (named[True] or allowed) & ~named[False] if allowed else 0


def signals_on(movement: Sequence[DirectedLane]) -> list[Signal]:
    """Those that govern a movement through a junction, which begins with the lane before it."""
    found = []
    for position, (road, _, lane, with_s) in enumerate(movement[:-1]):
        for signal in road.signals:
            to_end_m = road.length_m - signal.s_m if with_s else signal.s_m
            if signal.governs(lane, with_s) and (position > 0 or to_end_m < _SIGN_REACH_M):
                found.append(signal)
    return found


def right_of_way(junction: Junction | None, movement: Sequence[DirectedLane]) -> LinkState | None:
    """What signs and the junction's own priorities say of a movement through it, if anything."""
    signs = [signal.type for signal in signals_on(movement)]
    for sign in signs:
        if sign in _SIGNS:
            return _SIGNS[sign]
    crossed = {driven.road.id for driven in movement[1:-1]}
    priorities = junction.priorities if junction else []
    if any(low in crossed for _, low in priorities):
        return LinkState.MINOR
    if _PRIORITY_SIGNS.intersection(signs) or any(high in crossed for high, _ in priorities):
        return LinkState.MAJOR
    return None


def junction_kind(states: Sequence[LinkState | None], left_hand: bool) -> JunctionKind:
    if all(state is None for state in states):
        return JunctionKind.LEFT_BEFORE_RIGHT if left_hand else JunctionKind.RIGHT_BEFORE_LEFT
    if all(state == LinkState.STOP for state in states):
        return JunctionKind.ALLWAY_STOP
    return JunctionKind.PRIORITY_STOP if LinkState.STOP in states else JunctionKind.PRIORITY


def signal_program(
    road_map: RoadMap, junction: Junction | None, movements: Sequence[Sequence[DirectedLane]]
) -> SignalProgram | None:
    """OpenDRIVE groups lights but does not time them, so each group gets green in turn.

    The state has a letter for each movement, and the parameter `light:n` names the map's signal
    that shows letter n. None if the junction has no lights.
    """
    owners = {signal: name for name, group in road_map.controllers.items() for signal in group}
    groups, shown = [], {}
    for index, movement in enumerate(movements):
        lights = [signal.id for signal in signals_on(movement) if signal.is_traffic_light]
        groups.append(owners.get(lights[0], f"road {movement[0].road.id}") if lights else None)
        shown.update({f"light:{index}": light for light in lights[:1]})
    listed = [name for name in (junction.controllers if junction else []) if name in groups]
    order = list(dict.fromkeys(listed + [group for group in groups if group]))
    phases = [
        Phase("".join(_letter(own, group, letter) for own in groups), time_s, time_s, time_s)
        for group in order
        for letter, time_s in (("g", GREEN_S), ("y", YELLOW_S), ("r", ALL_RED_S))
    ]
    return SignalProgram("0", tuple(phases), params=shown) if phases else None


def _letter(own: str | None, served: str, letter: str) -> str:
    if own is None:
        return "g"
    return letter if own == served else "r"
