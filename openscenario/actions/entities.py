"""Actions on which entities there are, what they tow, and who drives them."""

import math
from typing import TYPE_CHECKING

import numpy as np

from openscenario.actions.base import AT_ONCE, Action
from openscenario.reading.entities import controller_name
from openscenario.reading.nodes import Node
from openscenario.reading.positions import read_position
from openscenario.reading.script import Script

if TYPE_CHECKING:
    from openscenario.playing.state import ScenarioState

_STEERING_RATIO = 15.0
"""Of the steering wheel's angle to that of the front wheels."""


class AddOrDelete(Action):
    needs_entities = True

    def __init__(self, node: Node, script: Script) -> None:
        kind = node.one("AddEntityAction", "DeleteEntityAction")
        super().__init__(kind, script)
        self._entities = script.roster.several(node)
        adds = kind.tag == "AddEntityAction"
        self._position = read_position(kind.one("Position"), script) if adds else None

    def start(self, state: "ScenarioState", entity: int, task: int) -> float:
        for row in self._entities:
            actor = state.actors[row]
            if self._position is None:
                state.remove(row)
            elif not actor["present"]:
                actor["present"] = True
                state.put(row, self._position.spot(state, bool(actor["any_lane"])))
        return AT_ONCE


class Hitch(Action):
    def __init__(self, node: Node, script: Script) -> None:
        kind = node.one("ConnectTrailerAction", "DisconnectTrailerAction")
        super().__init__(kind, script)
        connects = kind.tag == "ConnectTrailerAction"
        self._trailer = script.roster.one(kind, "trailerRef") if connects else None
        script.needs.add("trailers")

    def start(self, state: "ScenarioState", entity: int, task: int) -> float:
        if not state.hitch(entity, self._trailer):
            state.warn(self, entity, "the trailer pulls this entity, and so is not connected")
        return AT_ONCE


class Control(Action):
    """Assigns, activates or overrides an entity's controller; version 1.0 does several at once."""

    def __init__(self, node: Node, script: Script) -> None:
        super().__init__(node, script)
        self._assigns, self._activates = False, None
        self._overrides: dict[str, float] = {}
        if assign := node.find("AssignControllerAction"):
            controller_name(assign.find("ObjectController") or assign, script.catalogs)
            self._assigns = True
            if assign.has("activateLongitudinal"):
                self._activates = assign.flag("activateLongitudinal")
        activate = node.find("ActivateControllerAction") or node
        if activate.has("longitudinal"):
            self._activates = activate.flag("longitudinal")
        if override := node.find("OverrideControllerValueAction"):
            override.skip()
            self._overrides = _overrides(override)

    def start(self, state: "ScenarioState", entity: int, task: int) -> float:
        if self._assigns:
            state.drivers.assign(entity)
        if self._activates is not None:
            state.drivers.activate(entity, self._activates)
        if self._overrides:
            state.drivers.override(entity, self._overrides)
        return AT_ONCE


def _overrides(node: Node) -> dict[str, float]:
    """The pedals and the steering angle that are named, with NaN for each that is let go."""
    found: dict[str, float] = {}
    for tag, name in (
        ("Throttle", "throttle"),
        ("Brake", "brake"),
        ("ParkingBrake", "parking_brake"),
        ("SteeringWheel", "steer_rad"),
    ):
        if control := node.find(tag):
            if force := control.find("BrakeForce"):
                raise force.error("is not supported; give a <BrakePercent>")
            amount = control.find("BrakePercent") or control
            amount.warn_if_given("maxRate", "maxTorque")
            value = amount.number("value") if control.flag("active") else math.nan
            low, ratio = (-1, _STEERING_RATIO) if name == "steer_rad" else (0, 1)
            found[name] = float(np.clip(value / ratio, low, 1))
    return found
