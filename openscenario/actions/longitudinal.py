"""Actions that rule an entity's speed."""

import math
from typing import TYPE_CHECKING, Any

from openscenario.actions.base import UNTIL_DONE, Action, read_dynamics, read_gap, read_limits
from openscenario.actions.speed_profiles import Entry, speed_profile
from openscenario.kernels.actions.transitions import span_at_rate
from openscenario.kernels.records import NOBODY, TOLERANCE, Axis, Longitudinal, Pace
from openscenario.reading.nodes import Node
from openscenario.reading.positions import read_position
from openscenario.reading.script import Script

if TYPE_CHECKING:
    from openscenario.playing.state import ScenarioState


class _Pacing(Action):
    longitudinal = True
    _slot: Any
    """The `Longitudinal` that it starts from."""


def _read_target(slot: Any, node: Node, type_attribute: str) -> None:
    """An absolute speed or, if the element has that attribute, one relative to another's."""
    if not node.tag.startswith("Relative"):
        slot["delta_mps"] = node.number("value")
    elif node.keyword(type_attribute, ("delta", "factor")) == "delta":
        slot["factor"], slot["delta_mps"] = 1.0, node.number("value")
    else:
        slot["factor"] = node.number("value")


class ChangeSpeed(_Pacing):
    def __init__(self, node: Node, script: Script) -> None:
        super().__init__(node, script)
        self._dynamics = read_dynamics(node.one("SpeedActionDynamics"))
        target = node.one("SpeedActionTarget").one("AbsoluteTargetSpeed", "RelativeTargetSpeed")
        other = script.roster.one(target) if target.tag == "RelativeTargetSpeed" else NOBODY
        self._slot = Longitudinal.one(
            kind=Pace.CHANGE, other=other, continuous=target.flag("continuous", False)
        )
        _read_target(self._slot, target, "speedTargetValueType")

    def start(self, state: "ScenarioState", entity: int, task: int) -> float:
        slot, actor = state.take_pace(entity, task, self._slot), state.actors[entity]
        top_mps, accel, decel, *_ = actor["limits"].item()
        start, target = float(actor["speed_mps"]), float(slot["delta_mps"])
        if slot["other"] != NOBODY:
            target += slot["factor"] * state.actors[slot["other"]]["speed_mps"]
        shape, dimension, span = self._dynamics
        if dimension == "distance":
            span = _time_over(span, start, target)
        target = min(max(target, -top_mps), top_mps)
        steepest, rate = accel if target > start else decel, math.nan
        if dimension == "rate":
            rate = min(span, steepest)
            span = span_at_rate(shape, target - start, rate)
        elif span > TOLERANCE:
            span = max(span, span_at_rate(shape, target - start, steepest))
        slot["transition"] = (start, target, span, 0.0, rate, shape)
        if span < TOLERANCE:
            state.set_speed(entity, target)
        return UNTIL_DONE


def _time_over(distance_m: float, start_mps: float, end_mps: float) -> float:
    """Of a steady change of speed over a distance, which may go there and back."""
    if abs(end_mps - start_mps) < TOLERANCE:
        return 0.0
    if start_mps * end_mps >= 0:
        return 2 * distance_m / abs(start_mps + end_mps)
    return 2 * distance_m * abs(end_mps - start_mps) / (start_mps**2 + end_mps**2)


class FollowSpeedProfile(_Pacing):
    def __init__(self, node: Node, script: Script) -> None:
        super().__init__(node, script)
        self._smooth = node.keyword("followingMode", ("follow", "position")) == "follow"
        self._limits = read_limits(node)
        reference = node.find("EntityRef")
        self._other = script.optional_entity(reference or node)
        entries = node.all("SpeedProfileEntry") or [node.one("SpeedProfileEntry")]
        self._entries = [Entry(e.magnitude("time", math.nan), e.number("speed")) for e in entries]
        self._slot = Longitudinal.one(kind=Pace.PROFILE, other=NOBODY)

    def start(self, state: "ScenarioState", entity: int, task: int) -> float:
        slot, actor = state.take_pace(entity, task, self._slot), state.actors[entity]
        base_mps = 0.0 if self._other == NOBODY else state.actors[self._other]["speed_mps"]
        entries = [Entry(time_s, speed + base_mps) for time_s, speed in self._entries]
        limits = list(map(min, self._limits, actor["limits"].item()))
        now = (float(actor["speed_mps"]), float(actor["accel_mps2"]))
        pieces = speed_profile(entries, *now, limits, self._smooth)
        pieces[:, 0] += state.time_s
        slot["profile"], slot["profile_end_s"] = state.store_profile(task, pieces), pieces[-1, 0]
        return UNTIL_DONE


class KeepDistance(_Pacing):
    def __init__(self, node: Node, script: Script) -> None:
        super().__init__(node, script)
        sides = {"trailingReferencedEntity": 1.0, "leadingReferencedEntity": -1.0}
        self._slot = Longitudinal.one(
            kind=Pace.GAP,
            other=script.roster.one(node),
            continuous=node.flag("continuous", False),
            gap=read_gap(node, Axis.LONGITUDINAL, sides, 1.0),
        )
        script.needs.add("gaps")

    def start(self, state: "ScenarioState", entity: int, task: int) -> float:
        state.take_pace(entity, task, self._slot)
        return UNTIL_DONE


class Synchronize(_Pacing):
    def __init__(self, node: Node, script: Script) -> None:
        super().__init__(node, script)
        self._slot = Longitudinal.one(
            kind=Pace.MEET, other=script.roster.one(node, "masterEntityRef")
        )
        meeting = self._slot["meeting"]
        self._marks = {}
        for side, tag, tolerance in (
            ("", "TargetPosition", "targetTolerance"),
            ("other_", "TargetPositionMaster", "targetToleranceMaster"),
        ):
            meeting[f"{side}mark"] = mark = script.new_mark()
            meeting[f"{side}tolerance_m"] = node.magnitude(tolerance, 0.0)
            meeting[f"{side}left_m"] = math.inf
            self._marks[mark] = read_position(node.one(tag), script)
        if final := node.find("FinalSpeed"):
            speed = final.one("AbsoluteSpeed", "RelativeSpeedToMaster")
            _read_target(self._slot, speed, "speedTargetValueType")
            meeting["has_final_speed"] = True
            if steady := speed.find("TargetDistanceSteadyState"):
                meeting["steady_m"] = steady.magnitude("distance")
            elif steady := speed.find("TargetTimeSteadyState"):
                meeting["steady_s"] = steady.magnitude("time")
        script.needs.add("meetings")

    def start(self, state: "ScenarioState", entity: int, task: int) -> float:
        for mark, position in self._marks.items():
            state.set_mark(mark, position)
        state.take_pace(entity, task, self._slot)
        return UNTIL_DONE
