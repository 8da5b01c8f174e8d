"""The kinds of <LongitudinalAction>, and SynchronizeAction: they set an entity's speed."""

import math
from typing import Any

from openscenario.actions.base import UNTIL_DONE, Action, read_dynamics, read_gap, read_limits
from openscenario.actions.speed_profiles import ProfileEntry, speed_profile
from openscenario.kernels.actions.transitions import span_at_rate
from openscenario.kernels.records import NOBODY, TOLERANCE, Axis, Longitudinal, LongitudinalKind
from openscenario.playing.state import ScenarioState
from openscenario.positions.reader import read_position
from openscenario.reading.context import Context
from openscenario.reading.documents.nodes import Node


class _LongitudinalAction(Action):
    longitudinal = True
    _slot: Any
    """The `Longitudinal` record that each start copies."""


def _read_target(slot: Any, node: Node) -> None:
    """An absolute target speed, or one relative to another entity's."""
    if not node.tag.startswith("Relative"):
        slot["delta_mps"] = node.number("value")
    elif node.keyword("speedTargetValueType", ("delta", "factor"), "delta") == "delta":
        slot["factor"], slot["delta_mps"] = 1.0, node.number("value")
    else:
        slot["factor"] = node.number("value")


class SpeedAction(_LongitudinalAction):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context)
        self._dynamics = read_dynamics(node.one("SpeedActionDynamics"))
        target = node.one("SpeedActionTarget").one("AbsoluteTargetSpeed", "RelativeTargetSpeed")
        other = context.entities.one(target) if target.tag == "RelativeTargetSpeed" else NOBODY
        self._slot = Longitudinal.one(
            kind=LongitudinalKind.SPEED, other=other, continuous=target.flag("continuous", False)
        )
        _read_target(self._slot, target)

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        slot, actor = state.start_longitudinal(entity, task, self._slot), state.actors[entity]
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
    """The time of a constant acceleration over a distance; if it reverses, both ways count."""
    if abs(end_mps - start_mps) < TOLERANCE:
        return 0.0
    if start_mps * end_mps >= 0:
        return 2 * distance_m / abs(start_mps + end_mps)
    return 2 * distance_m * abs(end_mps - start_mps) / (start_mps**2 + end_mps**2)


class SpeedProfileAction(_LongitudinalAction):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context)
        self._smooth = node.keyword("followingMode", ("follow", "position")) == "follow"
        self._limits = read_limits(node)
        reference = node.find("EntityRef")
        self._other = context.optional_entity(reference or node)
        entries = node.some("SpeedProfileEntry")
        self._entries = [
            ProfileEntry(e.magnitude("time", math.nan), e.number("speed")) for e in entries
        ]
        self._slot = Longitudinal.one(kind=LongitudinalKind.SPEED_PROFILE, other=NOBODY)

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        slot, actor = state.start_longitudinal(entity, task, self._slot), state.actors[entity]
        base_mps = 0.0 if self._other == NOBODY else state.actors[self._other]["speed_mps"]
        entries = [ProfileEntry(time_s, speed + base_mps) for time_s, speed in self._entries]
        limits = list(map(min, self._limits, actor["limits"].item()))
        now = (float(actor["speed_mps"]), float(actor["accel_mps2"]))
        pieces = speed_profile(entries, *now, limits, self._smooth)
        pieces[:, 0] += state.time_s
        slot["profile"], slot["profile_end_s"] = state.store_profile(task, pieces), pieces[-1, 0]
        return UNTIL_DONE


class LongitudinalDistanceAction(_LongitudinalAction):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context)
        sides = {"trailingReferencedEntity": 1.0, "leadingReferencedEntity": -1.0}
        self._slot = Longitudinal.one(
            kind=LongitudinalKind.DISTANCE,
            other=context.entities.one(node),
            continuous=node.flag("continuous", False),
            gap=read_gap(node, Axis.LONGITUDINAL, sides, 1.0),
        )
        if context.version < (1, 1) and self._slot["gap"]["size"] < 0:  # it had no `displacement`
            self._slot["gap"]["side"] = -1.0
        self._is_constrained = node.find("DynamicConstraints") is not None
        context.needs.add("distances")

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        gap = state.start_longitudinal(entity, task, self._slot)["gap"]
        if self._is_constrained:  # then the vehicle's <Performance> holds too
            limits = tuple(map(min, gap["limits"].item(), state.actors[entity]["limits"].item()))
            gap["limits"], gap["rigid"] = limits, all(map(math.isinf, limits[1:3]))
        return UNTIL_DONE


class SynchronizeAction(_LongitudinalAction):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context)
        self._slot = Longitudinal.one(
            kind=LongitudinalKind.SYNCHRONIZE, other=context.entities.one(node, "masterEntityRef")
        )
        sync = self._slot["sync"]
        self._markers = {}
        for side, tag, tolerance in (
            ("", "TargetPosition", "targetTolerance"),
            ("master_", "TargetPositionMaster", "targetToleranceMaster"),
        ):
            sync[f"{side}marker"] = marker = context.new_marker()
            sync[f"{side}tolerance_m"] = node.magnitude(tolerance, 0.0)
            sync[f"{side}remaining_m"] = math.inf
            self._markers[marker] = read_position(node.one(tag), context)
        if final := node.find("FinalSpeed"):
            speed = final.one("AbsoluteSpeed", "RelativeSpeedToMaster")
            _read_target(self._slot, speed)
            sync["has_final_speed"] = True
            if steady := speed.find("TargetDistanceSteadyState"):
                sync["steady_m"] = steady.magnitude("distance")
            elif steady := speed.find("TargetTimeSteadyState"):
                sync["steady_s"] = steady.magnitude("time")
        context.needs.add("synchronize")

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        for marker, position in self._markers.items():
            state.set_marker(marker, position)
        slot = state.start_longitudinal(entity, task, self._slot)
        slot["sync"]["scripted"] = state.drivers.is_scripted(entity)
        return UNTIL_DONE
