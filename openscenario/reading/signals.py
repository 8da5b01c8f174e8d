"""The traffic signals of a scenario: the map's lights and programs, and the file's controllers."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from navcore.errors import suggest, warn
from openscenario.reading.documents.nodes import Node
from roadnet.graph import LaneGraph
from roadnet.opendrive.model import RoadMap
from roadnet.signals import Phase, SignalProgram
from roadnet.tables import NONE, Turn

_SHORTEST_PHASE_S = 1e-3
_FOR_EVER_S = 1e12
_COLOURS = {
    "red": ("r", "u", "stop", "on;off;off", "on;on;off", "on;off"),
    "yellow": ("y", "amber", "attention", "off;on;off"),
    "green": ("g", "s", "go", "off;off;on", "off;on"),
    "off": ("o", "off;off;off", "off;off"),
}
_COLOUR_OF = {state: colour for colour, states in _COLOURS.items() for state in states}


def colour(state: str) -> str:
    """One name for the ways of writing a light's state: SUMO's letters, lamps, or words."""
    plain = state.lower().replace(" ", "").replace("true", "on").replace("false", "off")
    return _COLOUR_OF.get(plain, plain)


class TrafficSignalController(NamedTuple):
    program: SignalProgram
    states: list[dict[str, str]]
    """What each phase sets lights to."""


@dataclass
class SignalPlan:
    lights: set[str] = field(default_factory=set)
    controllers: dict[str, TrafficSignalController] = field(default_factory=dict)
    links: dict[str, int] = field(default_factory=dict)
    """How many lights each of a SUMO network's signals has."""
    aliases: dict[str, str] = field(default_factory=dict)
    from_network: set[str] = field(default_factory=set)
    """The controllers that the scenario has left as the network has them."""
    signal_conditions: dict[int, Any] = field(default_factory=dict)
    """By slot in `Values`: the pairs of light and state that a condition asks for."""
    phase_conditions: dict[int, Any] = field(default_factory=dict)
    """Likewise, a controller and a phase."""

    def read_states(self, node: Node, attribute: str = "name") -> dict[str, str]:
        """The lights that an element names, each with the state that it gives."""
        name, state = node.text(attribute), node.text("state")
        if name in self.links:
            if colour(state) in _COLOURS:
                return {f"{name}:{index}": state for index in range(self.links[name])}
            if len(state) != self.links[name]:
                raise node.error(
                    f"signal '{name}' has {self.links[name]} lights; give a letter for each, or "
                    f"name one of them as '{name}:0'"
                )
            return lights_of(name, state)
        name = self.aliases.get(name, name)
        if name not in self.lights:
            warn(f"{node.where}: the map has no signal '{name}', so only conditions will see it")
        return {name: state}

    def read_phase(self, node: Node) -> tuple[str, int]:
        name, phase = node.text("trafficSignalControllerRef"), node.text("phase")
        if name not in self.controllers:
            remedy = suggest(name, self.controllers) if self.controllers else "declare it"
            raise node.error(f"there is no signal controller '{name}'; {remedy}")
        phases = self.controllers[name].program.phases
        for labels in (
            [each.name for each in phases],
            list(map(str, range(len(phases)))),
            [each.state for each in phases],
        ):
            if phase in labels:
                return name, labels.index(phase)
        names = [each.name or str(index) for index, each in enumerate(phases)]
        raise node.error(f"'{name}' has no phase '{phase}'; {suggest(phase, names)}")


def read_signals(
    network: Node | None, road_map: RoadMap, graph: LaneGraph | None, begin_s: float
) -> SignalPlan:
    """`graph` is given for a SUMO network, whose programs then run from `begin_s`."""
    plan = SignalPlan({signal.id for road in road_map.roads.values() for signal in road.signals})
    if graph:
        _add_programs(plan, graph, begin_s)
    holder = network and network.find("TrafficSignals")
    nodes = (
        {node.text("name"): node for node in holder.all("TrafficSignalController")}
        if holder
        else {}
    )
    for name, node in nodes.items():
        phases, states = [], []
        for phase in node.all("Phase"):
            duration_s = min(max(phase.bound("duration"), _SHORTEST_PHASE_S), _FOR_EVER_S)
            phases.append(Phase("", duration_s, duration_s, duration_s, name=phase.text("name")))
            states.append(_phase_states(plan, phase, road_map.controllers.get(name, [])))
        if phases:
            program = SignalProgram(name, tuple(phases), offset_s=_delay_s(node, nodes))
            plan.controllers[name] = TrafficSignalController(program, states)
            plan.from_network.discard(name)
    return plan


def lights_of(name: str, state: str) -> dict[str, str]:
    return {f"{name}:{index}": letter for index, letter in enumerate(state)}


def _add_programs(plan: SignalPlan, graph: LaneGraph, begin_s: float) -> None:
    for signal in graph.signals:
        if program := signal.program:
            states = [lights_of(signal.id, phase.state) for phase in program.phases]
            shifted = replace(program, offset_s=program.offset_s - begin_s)
            plan.controllers[signal.id] = TrafficSignalController(shifted, states)
            plan.links[signal.id] = len(states[0])
            plan.lights.update(states[0])
            plan.from_network.add(signal.id)
    # A lane or an edge stands for its light, that for going straight on if it has several.
    lit = graph.links[graph.links["signal"] != NONE]
    for link in sorted(lit, key=lambda link: link["turn"] != Turn.STRAIGHT):
        signal_id, index = graph.signals[link["signal"]].id, link["signal_index"]
        edge = graph.edge_ids[graph.lanes[link["from_lane"]]["edge"]]
        for alias in (f"{signal_id}_{index}", graph.lane_ids[link["from_lane"]], edge):
            plan.aliases.setdefault(alias, f"{signal_id}:{index}")


def _phase_states(plan: SignalPlan, phase: Node, group: list[str]) -> dict[str, str]:
    states = {}
    for node in phase.all("TrafficSignalGroupState", "TrafficeSignalGroupState"):
        states.update(dict.fromkeys(group, node.text("state")))
    for node in phase.all("TrafficSignalState"):
        states.update(plan.read_states(node, "trafficSignalId"))
    return states


def _delay_s(node: Node, controllers: dict[str, Node]) -> float:
    """When a controller's first phase begins, counted through the controllers that it follows."""
    delays = []
    while True:
        delays.append(node.magnitude("delay", 0.0))
        reference = node.text("reference", "")
        if reference not in controllers or controllers[reference] is node:
            return math.fsum(delays)
        if len(delays) > len(controllers):
            raise node.error("signal controllers refer to each other; break the circle")
        node = controllers[reference]
