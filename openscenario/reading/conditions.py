"""Reads conditions into the records that the trigger kernel tests."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from navcore.errors import suggest, warn
from openscenario.kernels.conditions.trigger_tables import (
    Condition,
    ConditionEdge,
    ConditionKind,
    Rule,
)
from openscenario.kernels.records import NOBODY, Axis, CoordinateSystem
from openscenario.positions.base import Position
from openscenario.positions.reader import read_position
from openscenario.reading.context import Context
from openscenario.reading.documents.nodes import Node

RULES = {
    "equalTo": Rule.EQUAL,
    "notEqualTo": Rule.NOT_EQUAL,
    "greaterThan": Rule.GREATER,
    "greaterOrEqual": Rule.GREATER_OR_EQUAL,
    "lessThan": Rule.LESS,
    "lessOrEqual": Rule.LESS_OR_EQUAL,
}
COORDINATE_SYSTEMS = {frame.name.lower(): frame for frame in CoordinateSystem}
TIME_OF_DAY = "time of day"
"""The key of its two slots in `Values`."""

_EDGES = {
    "none": ConditionEdge.NONE,
    "rising": ConditionEdge.RISING,
    "falling": ConditionEdge.FALLING,
    "risingOrFalling": ConditionEdge.EITHER,
}
_DIRECTIONS = {axis.name.lower(): axis for axis in Axis if axis != Axis.DIRECT}
_DISTANCE_TYPES = {
    "longitudinal": Axis.LONGITUDINAL,
    "lateral": Axis.LATERAL,
    **dict.fromkeys(("euclidianDistance", "euclideanDistance", "cartesianDistance"), Axis.DIRECT),
}
_ANGLES = {"heading": Axis.VERTICAL, "pitch": Axis.LATERAL, "roll": Axis.LONGITUDINAL}
_ALL_LANES = 1000


@dataclass(eq=False)
class ConditionSpec:
    node: Node
    """The <Condition>."""
    record: Any
    delay_s: float
    triggering: list[int] = field(default_factory=list)
    others: list[int] = field(default_factory=list)
    lane_ranges: list[int] = field(default_factory=list)
    position: Position | None = None
    watched: Node | None = None
    """A <StoryboardElementStateCondition>, whose element may not have been read yet."""

    def set_comparison(self, kind: ConditionKind, rule: Rule, value: float, slot: int = 0) -> None:
        record = self.record
        record["kind"], record["rule"], record["value"], record["slot"] = kind, rule, value, slot


def read_groups(trigger: Node | None, context: Context) -> list[ConditionSpec]:
    """The conditions of all groups in a row, the last of each being marked."""
    specs: list[ConditionSpec] = []
    for group in trigger.all("ConditionGroup") if trigger else []:
        specs += [_condition(node, context) for node in group.all("Condition")]
        if specs:
            specs[-1].record["ends_group"] = True
    return specs


def _condition(node: Node, context: Context) -> ConditionSpec:
    record = Condition.one(
        edge=node.choice("conditionEdge", _EDGES, ConditionEdge.NONE), other=NOBODY
    )
    spec = ConditionSpec(node, record, node.magnitude("delay", 0.0))
    kind = node.one("ByValueCondition", "ByEntityCondition")
    if kind.tag == "ByValueCondition":
        inner = kind.one(*_BY_VALUE)
        _BY_VALUE[inner.tag](spec, inner, context)
        return spec
    triggering = kind.one("TriggeringEntities")
    spec.triggering = context.entities.listed(triggering)
    record["all_triggering"] = (
        triggering.keyword("triggeringEntitiesRule", ("any", "all"), "any") == "all"
    )
    inner = kind.one("EntityCondition").one(*_BY_ENTITY)
    _BY_ENTITY[inner.tag](spec, inner, context)
    return spec


def _rule(node: Node) -> Rule:
    return node.choice("rule", RULES)


def value_slot(node: Node, context: Context) -> int:
    """Where the parameter or variable that an element names is kept."""
    values = context.values
    if node.has("variableRef"):
        name = node.name("variableRef")
        slot = values.known(("variable", name))
        if slot is None:
            remedy = suggest(name, values.named) if values.named else "declare it"
            raise node.error(f"there is no variable '{name}'; {remedy}")
        return slot
    name = node.name("parameterRef")
    parameter = node.scope.find(name, node.element)
    return values.slot(parameter, values.encode(parameter.text or ""))


def _parameter_or_variable(spec: ConditionSpec, node: Node, context: Context) -> None:
    values, value = context.values, context.values.encode(node.text("value"))
    name = node.name("parameterRef")
    if node.tag == "ParameterCondition" and not node.scope.declares(name):
        # CARLA's files ask for its own pass criteria in this way.
        warn(f"{node.where}: there is no parameter '{name}', so the condition never holds")
        node.written("rule")  # counts as read
        spec.set_comparison(ConditionKind.TIME, Rule.EQUAL, math.nan)
        return
    if node.tag == "UserDefinedValueCondition":
        name = node.text("name")
        slot = values.named.setdefault(name, values.slot(("user", name), math.nan))
    else:
        slot = value_slot(node, context)
    if values.is_text(value) and _rule(node) not in (Rule.EQUAL, Rule.NOT_EQUAL):
        raise node.error(f"'{node.text('value')}' is not a number; use equalTo or notEqualTo")
    spec.set_comparison(ConditionKind.VALUE, _rule(node), value, slot)


def _time(spec: ConditionSpec, node: Node, context: Context) -> None:
    spec.set_comparison(ConditionKind.TIME, _rule(node), node.number("value"))


def _time_of_day(spec: ConditionSpec, node: Node, context: Context) -> None:
    slot = context.values.slot(TIME_OF_DAY, math.nan, 0.0)
    spec.set_comparison(ConditionKind.TIME_OF_DAY, _rule(node), node.moment_s("dateTime"), slot)


def _signal(spec: ConditionSpec, node: Node, context: Context) -> None:
    plan = context.signals
    is_light = node.tag == "TrafficSignalCondition"
    wanted = tuple(plan.read_states(node).items()) if is_light else plan.read_phase(node)
    slot = context.values.slot((node.tag, wanted), 0.0)
    (plan.signal_conditions if is_light else plan.phase_conditions)[slot] = wanted
    context.values.changing.add(slot)
    spec.set_comparison(ConditionKind.VALUE, Rule.EQUAL, 1.0, slot)


def _element_state(spec: ConditionSpec, node: Node, context: Context) -> None:
    spec.record["kind"], spec.watched = ConditionKind.ELEMENT_STATE, node


def _motion(kind: ConditionKind) -> "_Reader":
    def read(spec: ConditionSpec, node: Node, context: Context) -> None:
        spec.set_comparison(kind, _rule(node), node.number("value"))
        spec.record["metric"]["axis"] = node.choice("direction", _DIRECTIONS, Axis.DIRECT)
        if kind == ConditionKind.RELATIVE_SPEED:
            spec.record["other"] = context.entities.one(node)

    return read


def _duration(kind: ConditionKind) -> "_Reader":
    def read(spec: ConditionSpec, node: Node, context: Context) -> None:
        spec.set_comparison(kind, Rule.GREATER_OR_EQUAL, node.magnitude("duration"))
        context.needs.add(kind.name.lower())

    return read


def _travelled(spec: ConditionSpec, node: Node, context: Context) -> None:
    spec.set_comparison(ConditionKind.TRAVELLED, Rule.GREATER_OR_EQUAL, node.number("value"))


def _angle(spec: ConditionSpec, node: Node, context: Context) -> None:
    spec.set_comparison(ConditionKind.ANGLE, Rule.LESS_OR_EQUAL, node.magnitude("angleTolerance"))
    record = spec.record
    record["angle_rad"], record["other"] = node.number("angle"), context.optional_entity(node)
    frame = node.choice("coordinateSystem", COORDINATE_SYSTEMS, CoordinateSystem.WORLD)
    record["metric"] = (frame, node.choice("angleType", _ANGLES), False)


def _read_target_position(spec: ConditionSpec, holder: Node, context: Context) -> None:
    spec.position, spec.record["other"] = read_position(holder, context), context.new_marker()
    if spec.position.relative is not None:
        spec.position.relative["marker"] = spec.record["other"]
        context.moving_markers.append(spec.position.relative)


def _reach(spec: ConditionSpec, node: Node, context: Context) -> None:
    spec.set_comparison(ConditionKind.DISTANCE, Rule.LESS, node.magnitude("tolerance"))
    _read_target_position(spec, node, context)


def _distance(kind: ConditionKind) -> "_Reader":
    def read(spec: ConditionSpec, node: Node, context: Context) -> None:
        spec.set_comparison(kind, _rule(node), node.number("value"))
        along = node.flag("alongRoute", False) and not node.has("coordinateSystem")
        spec.record["metric"] = (
            node.choice(
                "coordinateSystem",
                COORDINATE_SYSTEMS,
                CoordinateSystem.ROAD if along else CoordinateSystem.ENTITY,
            ),
            node.choice(
                "relativeDistanceType", _DISTANCE_TYPES, Axis.LONGITUDINAL if along else Axis.DIRECT
            ),
            node.flag("freespace", False),
        )
        target = (
            node.one("TimeToCollisionConditionTarget")
            if kind == ConditionKind.TIME_TO_COLLISION
            else node
        )
        if reference := (target if target.has("entityRef") else target.find("EntityRef")):
            spec.record["other"] = context.entities.one(reference)
        else:
            _read_target_position(spec, target, context)

    return read


def _collision(spec: ConditionSpec, node: Node, context: Context) -> None:
    target, entities = node.one("EntityRef", "ByType"), context.entities
    spec.record["kind"] = ConditionKind.COLLISION
    spec.others = entities.of_type(target) if target.tag == "ByType" else entities.several(target)


def _clearance(spec: ConditionSpec, node: Node, context: Context) -> None:
    spec.set_comparison(ConditionKind.CLEARANCE, Rule.EQUAL, node.magnitude("distanceForward", 0.0))
    record = spec.record
    record["behind_m"] = node.magnitude("distanceBackward", 0.0)
    record["opposite_lanes"] = node.flag("oppositeLanes", False)
    record["metric"] = (CoordinateSystem.ROAD, Axis.LONGITUDINAL, node.flag("freeSpace", False))
    spec.others = context.entities.listed(node) or list(range(len(context.entities.specs)))
    for lanes in node.all("RelativeLaneRange"):
        ends = (lanes.integer("from", -_ALL_LANES), lanes.integer("to", _ALL_LANES))
        spec.lane_ranges += sorted(ends)


_Reader = Callable[[ConditionSpec, Node, Context], None]
_BY_VALUE: dict[str, _Reader] = {
    "SimulationTimeCondition": _time,
    "StoryboardElementStateCondition": _element_state,
    "ParameterCondition": _parameter_or_variable,
    "VariableCondition": _parameter_or_variable,
    "UserDefinedValueCondition": _parameter_or_variable,
    "TimeOfDayCondition": _time_of_day,
    "TrafficSignalCondition": _signal,
    "TrafficSignalControllerCondition": _signal,
}
_BY_ENTITY: dict[str, _Reader] = {
    "SpeedCondition": _motion(ConditionKind.SPEED),
    "RelativeSpeedCondition": _motion(ConditionKind.RELATIVE_SPEED),
    "AccelerationCondition": _motion(ConditionKind.ACCELERATION),
    "StandStillCondition": _duration(ConditionKind.STANDSTILL),
    "OffroadCondition": _duration(ConditionKind.OFF_ROAD),
    "EndOfRoadCondition": _duration(ConditionKind.END_OF_ROAD),
    "TraveledDistanceCondition": _travelled,
    "AngleCondition": _angle,
    "RelativeAngleCondition": _angle,
    "ReachPositionCondition": _reach,
    "DistanceCondition": _distance(ConditionKind.DISTANCE),
    "RelativeDistanceCondition": _distance(ConditionKind.DISTANCE),
    "TimeHeadwayCondition": _distance(ConditionKind.HEADWAY),
    "TimeToCollisionCondition": _distance(ConditionKind.TIME_TO_COLLISION),
    "CollisionCondition": _collision,
    "RelativeClearanceCondition": _clearance,
}
