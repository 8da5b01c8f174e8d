"""The kinds of <LateralAction>, which move an entity across its road."""

import math

from openscenario.actions.base import (
    AT_ONCE,
    DYNAMICS_SHAPES,
    UNTIL_DONE,
    Action,
    read_dynamics,
    read_gap,
)
from openscenario.kernels.actions.transitions import span_at_rate
from openscenario.kernels.records import NOBODY, Axis, DynamicsShape, Lateral, LateralKind
from openscenario.kernels.relative_positions import lane_beside, set_reference_lane
from openscenario.playing.state import ScenarioState
from openscenario.reading.context import Context
from openscenario.reading.documents.nodes import Node
from roadnet.opendrive.kernels.coordinates import facing
from roadnet.opendrive.kernels.tables import NO_ROAD


class _LateralAction(Action):
    lateral = True

    def _has_road(self, state: ScenarioState, entity: int) -> bool:
        if state.actors[entity]["pose"]["road"] != NO_ROAD:
            return True
        self._warn(state, entity, "there is no road network, so it stays as it is")
        return False


class LaneChangeAction(_LateralAction):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context)
        self._dynamics = read_dynamics(node.one("LaneChangeActionDynamics"))
        self._offset_m = node.number("targetLaneOffset", 0.0)
        target = node.one("LaneChangeTarget").one("AbsoluteTargetLane", "RelativeTargetLane")
        self._other = context.entities.one(target) if target.tag == "RelativeTargetLane" else NOBODY
        self._lane = target.integer("value")
        by_distance = self._dynamics.dimension == "distance"
        self._slot = Lateral.one(
            kind=LateralKind.LANE_CHANGE, other=NOBODY, by_distance=by_distance
        )

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        if not self._has_road(state, entity):
            return AT_ONCE
        actor, lane = state.actors[entity], self._target(state, entity)
        state.stop_lateral(entity)
        state.call(set_reference_lane, state.world.roads, actor, lane)
        slot = state.start_lateral(entity, task, self._slot)
        start, target = slot["left_m"], facing(actor["pose"]["yaw_rad"]) * self._offset_m
        shape, dimension, span = self._dynamics
        if dimension == "rate":
            span = span_at_rate(shape, target - start, span)
        slot["transition"] = (start, target, span, 0.0, math.nan, shape)
        return UNTIL_DONE

    def _target(self, state: ScenarioState, entity: int) -> int:
        road_manager, pose = state.context.road_manager, state.actors[entity]["pose"]
        roads, row = road_manager.tables, int(pose["road"])
        lane_id = road_manager.lane_id(row, self._lane)
        if self._other != NOBODY:
            other = state.actors[self._other]
            own_id = int(roads.lanes[state.call(lane_beside, roads, other, 0)]["id"])
            # Count as if there were no lane 0.
            number = own_id - (own_id > 0) + self._lane * int(facing(other["pose"]["yaw_rad"]))
            lane_id = number + (number >= 0)
        road = road_manager.roads[row]
        number = road.section_holding(pose["s_m"])
        if lane_id not in road.sections[number].lanes:
            self._warn(state, entity, f"there is no lane {lane_id} there, so it keeps its own")
            return lane_beside(roads, state.actors[entity], 0)
        return road_manager.section_lane_row(row, number, lane_id) or 0


class LaneOffsetAction(_LateralAction):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context)
        dynamics = node.one("LaneOffsetActionDynamics")
        self._shape = dynamics.choice("dynamicsShape", DYNAMICS_SHAPES)
        self._accel_mps2 = dynamics.bound("maxLateralAcc") or math.inf
        target = node.one("LaneOffsetTarget").one(
            "AbsoluteTargetLaneOffset", "RelativeTargetLaneOffset"
        )
        self._other = context.entities.one(target) if target.tag.startswith("Relative") else NOBODY
        self._offset_m = target.number("value")
        # An entity keeps its offset anyway, so only a relative action needs to go on running.
        continuous = node.flag("continuous", False) and self._other != NOBODY
        self._slot = Lateral.one(
            kind=LateralKind.LANE_OFFSET, other=self._other, continuous=continuous
        )
        self._slot["gap"]["size"] = self._offset_m

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        if not self._has_road(state, entity):
            return AT_ONCE
        slot, pose = state.start_lateral(entity, task, self._slot), state.actors[entity]["pose"]
        offset_m = self._offset_m
        if self._other != NOBODY:
            other = state.actors[self._other]["pose"]
            wanted_t = other["t_m"] + facing(other["yaw_rad"]) * offset_m
            offset_m = wanted_t - pose["t_m"] + pose["offset_m"]
        start, target = slot["left_m"], facing(pose["yaw_rad"]) * offset_m
        # A linear change has no finite acceleration, and takes as long as a cubic one.
        peak = {DynamicsShape.STEP: 0.0, DynamicsShape.SINUSOIDAL: math.pi**2 / 2}.get(
            self._shape, 6.0
        )
        span = math.sqrt(peak * abs(target - start) / self._accel_mps2)
        slot["transition"] = (start, target, span, 0.0, math.nan, self._shape)
        return UNTIL_DONE


class LateralDistanceAction(_LateralAction):
    def __init__(self, node: Node, context: Context) -> None:
        super().__init__(node, context)
        sides = {"leftToReferencedEntity": -1.0, "rightToReferencedEntity": 1.0}
        self._slot = Lateral.one(
            kind=LateralKind.DISTANCE,
            other=context.entities.one(node),
            continuous=node.flag("continuous", False),
            gap=read_gap(node, Axis.LATERAL, sides, 0.0),
        )
        context.needs.add("distances")

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        if not self._has_road(state, entity):
            return AT_ONCE
        slot, actors = state.start_lateral(entity, task, self._slot), state.actors
        actors[entity]["between_lanes"] = True
        gap = slot["gap"]
        if gap["metric"]["freespace"]:
            # Widths, not boxes: a box that slants as the entity moves over would push it back.
            widths = actors["box"]["width_m"][[entity, slot["other"]]]
            gap["metric"]["freespace"], gap["size"] = False, abs(gap["size"]) + widths.mean()
        return UNTIL_DONE
