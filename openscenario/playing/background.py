"""SUMO demand as background traffic: it reacts to the entities, and may collide with them."""

import weakref
from typing import Any

import numpy as np

from navcore.arrays import Records
from navsim.entities import Entity
from navsim.traffic import results
from navsim.traffic.external_vehicles import ExternalVehicle
from navsim.traffic.options import TrafficOptions
from navsim.traffic.simulation import Traffic
from openscenario.kernels.safety import HORIZON_M
from openscenario.playing.state import ScenarioState
from openscenario.scenario import Scenario

NEARBY_ROWS = 512
"""The most background vehicles that safety figures and drivers see at once: the nearest."""


class Background:
    def __init__(self, scenario: Scenario, state: ScenarioState, seed: int) -> None:
        self._scenario, self._state, self._seed = scenario, state, seed
        self._count = len(state.lateral)
        self._traffic: Traffic | None = None
        self._entities: list[Entity] = []
        self._sizes = np.zeros((0, 3))
        self._shown: dict[str, tuple[int, str]] = {}
        self._signal_commands: list[tuple[str, str | int]] = []
        state.lights.hand_over(weakref.proxy(self))

    def hold_signal(self, name: str, state: str) -> None:
        self._signal_commands.append((name, state))

    def resume_signal(self, name: str, phase: int) -> None:
        self._signal_commands.append((name, phase))

    def advance(self) -> None:
        """Bring the traffic to the scenario's time. The first call starts it."""
        is_new = self._traffic is None
        traffic = self._traffic = self._traffic or self._start()
        for name, command in self._signal_commands:
            signal = traffic.graph.signal_index[name]
            self._shown.pop(name, None)
            if isinstance(command, str):
                traffic.lights.set_state(signal, command)
            else:
                traffic.lights.set_phase(signal, command)
        self._signal_commands.clear()
        if not is_new:
            traffic.step(self._externals())
        for name in self._state.context.signals.from_network:
            signal = traffic.graph.signal_index[name]
            shown = (traffic.lights.phase(signal), traffic.lights.state(signal))
            if self._shown.get(name) != shown:
                self._shown[name] = shown
                self._state.lights.observe(name, *shown)
        self._states = traffic.states()
        self._copy_nearby(traffic.entities())

    def appended_to(self, states: Records) -> Records:
        """The entities' states followed by the traffic's."""
        joined = np.concatenate([states, self._states], dtype=states.dtype)
        joined["id"][len(states) :] += self._count
        return joined

    def entities(self, own: list[Entity]) -> list[Entity]:
        assert self._traffic
        self._entities = self._entities or list(own)
        self._entities += self._traffic.entities()[len(self._entities) - self._count :]
        return self._entities

    def totals(self) -> dict[str, Any]:
        assert self._traffic
        return results.totals(self._traffic)

    def _start(self) -> Traffic:
        scenario, network = self._scenario, self._scenario.network
        assert network.sumo
        assert scenario.demand
        options = network.config.options if network.config else TrafficOptions()
        return Traffic(
            network.sumo,
            scenario.demand,
            options.with_values(scenario.environment.environment_values()),
            dt_s=scenario.dt_s,
            seed=self._seed,
            begin_s=network.begin_s,
            end_s=network.begin_s + scenario.duration_s,
            externals=self._externals(),
        )

    def _present(self) -> Records:
        own = self._state.actors[: self._count]
        return own[own["present"]]

    def _externals(self) -> Records:
        actors = self._present()
        pose, body, externals = actors["pose"], actors["box"], ExternalVehicle.zeros(len(actors))
        centre = (body["ahead_m"] + 1j * body["left_m"]) * np.exp(1j * pose["heading_rad"])
        externals["x_m"], externals["y_m"] = pose["x_m"] + centre.real, pose["y_m"] + centre.imag
        externals["z_m"], externals["heading_rad"] = (
            pose["z_m"] + actors["lift_m"],
            pose["heading_rad"],
        )
        externals["length_m"], externals["width_m"] = body["length_m"], body["width_m"]
        externals["speed_mps"], externals["key"] = actors["speed_mps"], actors["id"]
        return externals

    def _copy_nearby(self, departed: list[Entity]) -> None:
        """Put the vehicles that are near any entity in the spare rows of the actors."""
        if fresh := [(e.length_m, e.width_m, e.height_m) for e in departed[len(self._sizes) :]]:
            self._sizes = np.concatenate([self._sizes, fresh])
        own, places = self._present()["pose"], self._states["x_m"] + 1j * self._states["y_m"]
        apart_m = np.full(len(places), np.inf)
        for place in own["x_m"] + 1j * own["y_m"]:
            np.minimum(apart_m, np.abs(places - place), out=apart_m)
        near = np.flatnonzero(apart_m < HORIZON_M)
        states = self._states[near[np.argsort(apart_m[near], kind="stable")[:NEARBY_ROWS]]]
        spare = self._state.actors[-NEARBY_ROWS:]
        spare["present"] = np.arange(NEARBY_ROWS) < len(states)
        actors, (length_m, width_m, height_m) = spare[: len(states)], self._sizes[states["id"]].T
        for name in ("x_m", "y_m", "z_m", "heading_rad"):
            actors["pose"][name] = states[name]
        body = actors["box"]
        body["length_m"], body["width_m"], body["top_m"] = length_m, width_m, height_m
        body["ahead_m"], actors["id"] = -length_m / 2, states["id"] + self._count
        actors["east_mps"] = states["speed_mps"] * np.cos(states["heading_rad"])
        actors["north_mps"] = states["speed_mps"] * np.sin(states["heading_rad"])
