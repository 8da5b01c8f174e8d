"""What all actions have in common."""

import math
from typing import Any, NamedTuple

from navcore.errors import warn
from openscenario.kernels.records import Axis, CoordinateSystem, DynamicsShape, Gap
from openscenario.playing.state import ScenarioState
from openscenario.reading.conditions import COORDINATE_SYSTEMS
from openscenario.reading.context import Context
from openscenario.reading.documents.nodes import Node

AT_ONCE = 0.0
UNTIL_DONE = math.inf
"""The kernel that runs the action says when it ends."""
DYNAMICS_SHAPES = {shape.name.lower(): shape for shape in DynamicsShape}


class Action:
    """An action never changes once it is read: its progress is kept in the `ScenarioState`."""

    longitudinal = lateral = False
    """The domains that it controls. Starting it stops the action that was running in them."""
    needs_entities = False
    """In Init it waits until the entities have been placed."""

    def __init__(self, node: Node, context: Context) -> None:
        self.name, self.where = node.tag, node.where

    def start(self, state: ScenarioState, entity: int, task: int) -> float:
        """Returns how many seconds it lasts."""
        return AT_ONCE

    def _warn(self, state: ScenarioState, entity: int, problem: str) -> None:
        warn(f"{self.where}: for '{state.context.entities.specs[entity].name}', {problem}")


class DynamicsSpec(NamedTuple):
    shape: DynamicsShape
    dimension: str
    value: float


def read_dynamics(node: Node) -> DynamicsSpec:
    shape = node.choice("dynamicsShape", DYNAMICS_SHAPES)
    if shape == DynamicsShape.STEP:
        return DynamicsSpec(shape, "time", 0.0)
    dimension = node.keyword("dynamicsDimension", ("time", "distance", "rate"))
    return DynamicsSpec(shape, dimension, abs(node.number("value")))


def read_limits(parent: Node) -> tuple[float, ...]:
    """The fields of `DynamicConstraints`, from an element's <DynamicConstraints>."""
    names = ("Speed", "Acceleration", "Deceleration", "AccelerationRate", "DecelerationRate")
    node = parent.find("DynamicConstraints")
    return tuple((node.bound(f"max{name}") if node else 0.0) or math.inf for name in names)


def read_gap(node: Node, axis: Axis, sides: dict[str, float], usual_side: float) -> Any:
    """The `Gap` of a longitudinal or lateral distance action."""
    frame = node.choice("coordinateSystem", COORDINATE_SYSTEMS, CoordinateSystem.ENTITY)
    timed, limits = node.has("timeGap"), read_limits(node)
    return Gap.one(
        metric=(frame, axis, node.flag("freespace")),
        limits=limits,
        size=node.number("timeGap") if timed else node.number("distance", 0.0),
        side=node.choice("displacement", {**sides, "any": 0.0}, usual_side),
        timed=timed,
        rigid=all(map(math.isinf, limits[axis == Axis.LONGITUDINAL : 3])),
    )
