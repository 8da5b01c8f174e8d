"""What the traffic signals show while a scenario runs."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np

from navcore.arrays import Floats
from openscenario.kernels.records import TOLERANCE
from openscenario.reading.signals import SignalPlan, colour, lights_of
from roadnet.signals import Signal


class SignalListener(Protocol):
    """Background traffic, which must see what the scenario does to the network's signals."""

    def hold_signal(self, name: str, state: str) -> None: ...
    def resume_signal(self, name: str, phase: int) -> None: ...


class Lights:
    def __init__(self, plan: SignalPlan, values: Floats) -> None:
        self._plan, self._values = plan, values
        self.rows = {name: row for row, name in enumerate(sorted(plan.lights))}
        self.stops = np.zeros(len(self.rows), np.bool_)
        """By row: whether a light is red or yellow."""
        self._states: dict[str, str] = {}
        self._phases: dict[str, int] = {}
        self._programs = {name: each.program for name, each in plan.controllers.items()}
        self._changes_s = dict.fromkeys(plan.controllers, -math.inf)
        self._next_change_s = -math.inf
        self._held: set[str] = set()
        """The network's signals whose programs an action has stopped."""
        self._traffic: SignalListener | None = None

    def hand_over(self, traffic: SignalListener) -> None:
        """Leave the network's own programs to the traffic, whose detectors may drive them."""
        self._traffic = traffic
        for name in self._plan.from_network:
            del self._changes_s[name]

    def advance(self, time_s: float) -> None:
        if time_s + TOLERANCE < self._next_change_s:
            return
        for name, change_s in self._changes_s.items():
            if change_s <= time_s + TOLERANCE and name not in self._held:
                program = self._programs[name]
                phase, elapsed_s = program.phase_at(time_s + TOLERANCE)
                self._changes_s[name] = (
                    time_s + TOLERANCE - elapsed_s + program.phases[phase].duration_s
                )
                self._phases[name] = phase
                self._show(self._plan.controllers[name].states[phase], tell_traffic=True)
        running = (change_s for name, change_s in self._changes_s.items() if name not in self._held)
        self._next_change_s = min(running, default=math.inf)
        self._update_conditions()

    def observe(self, name: str, phase: int, state: str) -> None:
        """Take over what one of the traffic's signals shows."""
        if name in self._plan.from_network:
            self._phases[name] = phase
            self._show(lights_of(name, state), tell_traffic=False)
            self._update_conditions()

    def begin_phase(self, name: str, phase: int, time_s: float) -> None:
        program = self._programs[name]
        before_s = sum(each.duration_s for each in program.phases[:phase])
        self._programs[name] = replace(program, offset_s=time_s - before_s)
        self._held.discard(name)
        if name in self._changes_s:
            self._changes_s[name] = self._next_change_s = -math.inf
            self.advance(time_s)
        elif self._traffic:
            self._traffic.resume_signal(name, phase)
            self.observe(name, phase, program.phases[phase].state)

    def set_states(self, states: Mapping[str, str]) -> None:
        self._held |= {light.rpartition(":")[0] for light in states} & self._plan.from_network
        self._show(states, tell_traffic=True)
        self._update_conditions()

    def shown_by(self, signal: Signal) -> str:
        """The state of one of the lane graph's signals, as SUMO writes it."""
        program = signal.program
        if signal.id in self._plan.links or program is None:
            return self._letters(signal.id)
        lights = (program.params.get(f"light:{n}", "") for n in range(len(program.phases[0].state)))
        return "".join(letter(self.state(light)) for light in lights)

    def _letters(self, name: str) -> str:
        count = self._plan.links.get(name, 0)
        return "".join(letter(self._states.get(f"{name}:{n}", "O")) for n in range(count))

    def state(self, light: str) -> str:
        return self._states.get(light, "off")

    def _show(self, states: Mapping[str, str], tell_traffic: bool) -> None:
        self._states.update(states)
        for light, state in states.items():
            if light in self.rows:
                self.stops[self.rows[light]] = colour(state) in ("red", "yellow")
        if tell_traffic and self._traffic:
            for name in {light.rpartition(":")[0] for light in states} & self._plan.links.keys():
                self._traffic.hold_signal(name, self._letters(name))

    def _update_conditions(self) -> None:
        for slot, wanted in self._plan.signal_conditions.items():
            shown = (colour(self.state(light)) == colour(state) for light, state in wanted)
            self._values[slot] = all(shown)
        for slot, (name, phase) in self._plan.phase_conditions.items():
            self._values[slot] = self._phases.get(name) == phase


def letter(state: str) -> str:
    if len(state) == 1 and state in "GgyYrusoO":
        return state
    return {"red": "r", "yellow": "y", "green": "g"}.get(colour(state), "O")
