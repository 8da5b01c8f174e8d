"""Reads conditions into the records that the trigger kernel tests."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from navcore.errors import suggest, warn
from openscenario.kernels.conditions.trigger_tables import Condition, Edge, Rule, Test
from openscenario.kernels.records import NOBODY, Axis, Frame
from openscenario.reading.nodes import Node
from openscenario.reading.positions import Position, read_position
from openscenario.reading.script import Script

RULES = {
    "equalTo": Rule.EQUAL,
    "notEqualTo": Rule.NOT_EQUAL,
    "greaterThan": Rule.GREATER,
    "greaterOrEqual": Rule.GREATER_OR_EQUAL,
    "lessThan": Rule.LESS,
    "lessOrEqual": Rule.LESS_OR_EQUAL,
}
FRAMES = {frame.name.lower(): frame for frame in Frame}
TIME_OF_DAY = "time of day"
"""The key of its two slots in `Values`."""

_EDGES = {
    "none": Edge.NONE,
    "rising": Edge.RISING,
    "falling": Edge.FALLING,
    "risingOrFalling": Edge.EITHER,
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
    subjects: list[int] = field(default_factory=list)
    others: list[int] = field(default_factory=list)
    lane_ranges: list[int] = field(default_factory=list)
    position: Position | None = None
    watched: Node | None = None
    """A <StoryboardElementStateCondition>, whose element may not have been read yet."""

    def ask(self, test: Test, rule: Rule, value: float, slot: int = 0) -> None:
        record = self.record
        record["test"], record["rule"], record["value"], record["slot"] = test, rule, value, slot


def read_groups(trigger: Node | None, script: Script) -> list[ConditionSpec]:
    """The conditions of all groups in a row, the last of each being marked."""
    specs: list[ConditionSpec] = []
    for group in trigger.all("ConditionGroup") if trigger else []:
        specs += [_condition(node, script) for node in group.all("Condition")]
        if specs:
            specs[-1].record["ends_group"] = True
    return specs


def _condition(node: Node, script: Script) -> ConditionSpec:
    record = Condition.one(edge=node.choice("conditionEdge", _EDGES, Edge.NONE), other=NOBODY)
    spec = ConditionSpec(node, record, node.magnitude("delay", 0.0))
    kind = node.one("ByValueCondition", "ByEntityCondition")
    if kind.tag == "ByValueCondition":
        test = kind.one(*_BY_VALUE)
        _BY_VALUE[test.tag](spec, test, script)
        return spec
    subjects = kind.one("TriggeringEntities")
    spec.subjects = script.roster.listed(subjects)
    record["every_subject"] = (
        subjects.keyword("triggeringEntitiesRule", ("any", "all"), "any") == "all"
    )
    test = kind.one("EntityCondition").one(*_BY_ENTITY)
    _BY_ENTITY[test.tag](spec, test, script)
    return spec


def _rule(node: Node) -> Rule:
    return node.choice("rule", RULES)


def value_slot(node: Node, script: Script) -> int:
    """Where the parameter or variable that an element names is kept."""
    values = script.values
    if node.has("variableRef"):
        name = node.element.get("variableRef", "").strip().removeprefix("$")
        slot = values.known(("variable", name))
        if slot is None:
            remedy = suggest(name, values.named) if values.named else "declare it"
            raise node.error(f"there is no variable '{name}'; {remedy}")
        return slot
    name = node.element.get("parameterRef", "").strip().removeprefix("$")
    parameter = node.scope.find(name, node.element)
    return values.slot(parameter, values.encode(parameter.text or ""))


def _stored_value(spec: ConditionSpec, node: Node, script: Script) -> None:
    values, value = script.values, script.values.encode(node.text("value"))
    name = node.element.get("parameterRef", "").strip().removeprefix("$")
    if node.tag == "ParameterCondition" and not node.scope.declares(name):
        # CARLA's files ask for its own pass criteria in this way.
        warn(f"{node.where}: there is no parameter '{name}', so the condition never holds")
        spec.ask(Test.TIME, Rule.EQUAL, math.nan)
        return
    if node.tag == "UserDefinedValueCondition":
        name = node.text("name")
        slot = values.named.setdefault(name, values.slot(("user", name), math.nan))
    else:
        slot = value_slot(node, script)
    if values.is_text(value) and _rule(node) not in (Rule.EQUAL, Rule.NOT_EQUAL):
        raise node.error(f"'{node.text('value')}' is not a number; use equalTo or notEqualTo")
    spec.ask(Test.VALUE, _rule(node), value, slot)


def _time(spec: ConditionSpec, node: Node, script: Script) -> None:
    spec.ask(Test.TIME, _rule(node), node.number("value"))


def _time_of_day(spec: ConditionSpec, node: Node, script: Script) -> None:
    slot = script.values.slot(TIME_OF_DAY, math.nan, 0.0)
    spec.ask(Test.TIME_OF_DAY, _rule(node), node.moment_s("dateTime"), slot)


def _signal(spec: ConditionSpec, node: Node, script: Script) -> None:
    plan = script.signals
    is_light = node.tag == "TrafficSignalCondition"
    question = tuple(plan.states_meant(node).items()) if is_light else plan.phase_meant(node)
    slot = script.values.slot((node.tag, question), 0.0)
    (plan.light_questions if is_light else plan.phase_questions)[slot] = question
    script.values.changing.add(slot)
    spec.ask(Test.VALUE, Rule.EQUAL, 1.0, slot)


def _element_state(spec: ConditionSpec, node: Node, script: Script) -> None:
    spec.record["test"], spec.watched = Test.STAGE, node


def _motion(test: Test) -> "_Reader":
    def read(spec: ConditionSpec, node: Node, script: Script) -> None:
        spec.ask(test, _rule(node), node.number("value"))
        spec.record["metric"]["axis"] = node.choice("direction", _DIRECTIONS, Axis.DIRECT)
        if test == Test.RELATIVE_SPEED:
            spec.record["other"] = script.roster.one(node)

    return read


def _lasting(test: Test) -> "_Reader":
    def read(spec: ConditionSpec, node: Node, script: Script) -> None:
        spec.ask(test, Rule.GREATER_OR_EQUAL, node.magnitude("duration"))
        script.needs.add(test.name.lower())

    return read


def _travelled(spec: ConditionSpec, node: Node, script: Script) -> None:
    spec.ask(Test.TRAVELLED, Rule.GREATER_OR_EQUAL, node.number("value"))


def _angle(spec: ConditionSpec, node: Node, script: Script) -> None:
    spec.ask(Test.ANGLE, Rule.LESS_OR_EQUAL, node.magnitude("angleTolerance"))
    record = spec.record
    record["angle_rad"], record["other"] = node.number("angle"), script.optional_entity(node)
    frame = node.choice("coordinateSystem", FRAMES, Frame.WORLD)
    record["metric"] = (frame, node.choice("angleType", _ANGLES), False)


def _aim_at(spec: ConditionSpec, holder: Node, script: Script) -> None:
    spec.position, spec.record["other"] = read_position(holder, script), script.new_mark()
    if spec.position.anchor is not None:
        spec.position.anchor["mark"] = spec.record["other"]
        script.moving_marks.append(spec.position.anchor)


def _reach(spec: ConditionSpec, node: Node, script: Script) -> None:
    spec.ask(Test.DISTANCE, Rule.LESS, node.magnitude("tolerance"))
    _aim_at(spec, node, script)


def _gap(test: Test) -> "_Reader":
    def read(spec: ConditionSpec, node: Node, script: Script) -> None:
        spec.ask(test, _rule(node), node.number("value"))
        node.warn_if_given("routingAlgorithm")
        along = node.flag("alongRoute", False) and not node.has("coordinateSystem")
        spec.record["metric"] = (
            node.choice("coordinateSystem", FRAMES, Frame.ROAD if along else Frame.ENTITY),
            node.choice(
                "relativeDistanceType", _DISTANCE_TYPES, Axis.LONGITUDINAL if along else Axis.DIRECT
            ),
            node.flag("freespace", False),
        )
        target = (
            node.one("TimeToCollisionConditionTarget") if test == Test.TIME_TO_COLLISION else node
        )
        if reference := (target if target.has("entityRef") else target.find("EntityRef")):
            spec.record["other"] = script.roster.one(reference)
        else:
            _aim_at(spec, target, script)

    return read


def _collision(spec: ConditionSpec, node: Node, script: Script) -> None:
    target, roster = node.one("EntityRef", "ByType"), script.roster
    spec.record["test"] = Test.COLLISION
    spec.others = roster.of_type(target) if target.tag == "ByType" else roster.several(target)


def _clearance(spec: ConditionSpec, node: Node, script: Script) -> None:
    spec.ask(Test.CLEARANCE, Rule.EQUAL, node.magnitude("distanceForward", 0.0))
    record = spec.record
    record["behind_m"] = node.magnitude("distanceBackward", 0.0)
    record["opposite_lanes"] = node.flag("oppositeLanes", False)
    record["metric"] = (Frame.ROAD, Axis.LONGITUDINAL, node.flag("freeSpace", False))
    spec.others = script.roster.listed(node) or list(range(len(script.roster.specs)))
    for lanes in node.all("RelativeLaneRange"):
        ends = (lanes.integer("from", -_ALL_LANES), lanes.integer("to", _ALL_LANES))
        spec.lane_ranges += sorted(ends)


_Reader = Callable[[ConditionSpec, Node, Script], None]
_BY_VALUE: dict[str, _Reader] = {
    "SimulationTimeCondition": _time,
    "StoryboardElementStateCondition": _element_state,
    "ParameterCondition": _stored_value,
    "VariableCondition": _stored_value,
    "UserDefinedValueCondition": _stored_value,
    "TimeOfDayCondition": _time_of_day,
    "TrafficSignalCondition": _signal,
    "TrafficSignalControllerCondition": _signal,
}
_BY_ENTITY: dict[str, _Reader] = {
    "SpeedCondition": _motion(Test.SPEED),
    "RelativeSpeedCondition": _motion(Test.RELATIVE_SPEED),
    "AccelerationCondition": _motion(Test.ACCELERATION),
    "StandStillCondition": _lasting(Test.STANDSTILL),
    "OffroadCondition": _lasting(Test.OFF_ROAD),
    "EndOfRoadCondition": _lasting(Test.END_OF_ROAD),
    "TraveledDistanceCondition": _travelled,
    "AngleCondition": _angle,
    "RelativeAngleCondition": _angle,
    "ReachPositionCondition": _reach,
    "DistanceCondition": _gap(Test.DISTANCE),
    "RelativeDistanceCondition": _gap(Test.DISTANCE),
    "TimeHeadwayCondition": _gap(Test.HEADWAY),
    "TimeToCollisionCondition": _gap(Test.TIME_TO_COLLISION),
    "CollisionCondition": _collision,
    "RelativeClearanceCondition": _clearance,
}
