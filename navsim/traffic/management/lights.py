"""The traffic lights of a simulation: their programs as tables, and control from outside."""

from collections import Counter, defaultdict

import numpy as np

from navcore.arrays import Records
from navcore.errors import InputError, warn
from navcore.kernels.pinning import PinnedCalls
from navsim.traffic.management.detectors import Detectors, parameter
from navsim.traffic.rules.junctions.signals import (
    SignalController,
    SignalPhase,
    Signals,
    switch_signals,
)
from navsim.traffic.rules.records import NONE
from navsim.traffic.setup.tracks import TrackNetwork
from roadnet.graph import LaneGraph
from roadnet.signals import SignalProgram

LETTERS = "GgYyruOos"
ADAPTIVE_KINDS = ("actuated", "delay_based")


class TrafficLights:
    """Signals are numbered as in the graph. A change takes effect in the next tick."""

    def __init__(
        self, graph: LaneGraph, roads: TrackNetwork, begin_s: float, dt_s: float, is_off: bool
    ) -> None:
        self._roads, tracks = roads, roads.tracks
        self._graph, self._tracks, self._dt_s, self._time_s = graph, tracks, dt_s, begin_s
        self._call = PinnedCalls().call
        self._phases: list[tuple[float, ...]] = []
        self._letters, self._shown = bytearray(), bytearray()
        self._rows: list[int] = []
        self._first_phases: list[int] = []
        passages = defaultdict(list)
        for index in np.flatnonzero(tracks["signal"] != NONE).tolist():
            passages[int(tracks["signal"][index])].append(index)
        controllers = SignalController.zeros(len(graph.signals))
        for index, signal in enumerate(graph.signals):
            self._add(controllers[index], None if is_off else signal.program, passages[index])
        self.tables = Signals(
            controllers,
            np.array(self._phases, SignalPhase.dtype),
            np.array(self._letters, np.uint8),
            np.array(self._shown, np.uint8),
            np.array(self._rows, np.int32),
        )
        kinds = Counter(signal.program.kind for signal in graph.signals if signal.program)
        for kind in sorted(kinds.keys() - {"static", *ADAPTIVE_KINDS}):
            warn(f"{graph.source}: {kinds[kind]} signals of type '{kind}' run on fixed times")

    def switch(self, time_s: float) -> None:
        self._time_s = time_s
        self._call(switch_signals, self.tables, self._tracks, time_s, self._dt_s)

    def state(self, signal: int) -> str:
        """One letter for each of the signal's lights."""
        controller = self.tables.controllers[signal]
        first = controller["first_light"]
        return self.tables.shown[first : first + controller["light_count"]].tobytes().decode()

    def phase(self, signal: int) -> int:
        """The phase of its program, or NONE if it has none."""
        phase = int(self.tables.controllers["phase"][signal])
        return NONE if phase == NONE else phase - self._first_phases[signal]

    def check_state(self, signal: int, state: str) -> None:
        count = self.tables.controllers["light_count"][signal]
        if len(state) < count or set(state) - set(LETTERS):
            raise InputError(
                f"signal '{self._graph.signals[signal].id}' cannot show '{state[:80]}'; "
                f"give {count} letters out of {LETTERS}"
            )

    def set_state(self, signal: int, state: str, until_s: float = np.inf) -> None:
        """Show these lights until `set_phase`. Drivers expect a yellow to end at `until_s`."""
        self.check_state(signal, state)
        controller = self.tables.controllers[signal]
        first, count = controller["first_light"], controller["light_count"]
        self.tables.shown[first : first + count] = list(state[:count].encode())
        controller["is_held"], controller["is_changed"] = True, True
        controller["held_until_s"] = until_s

    def set_phase(self, signal: int, phase: int) -> None:
        """Run the program on from the start of a phase."""
        program = self._graph.signals[signal].program
        count = len(program.phases) if program and self.phase(signal) != NONE else 0
        if not 0 <= phase < count:
            name = self._graph.signals[signal].id
            raise InputError(f"signal '{name}' has {count} phases, so none is number {phase}")
        controller = self.tables.controllers[signal]
        controller["phase"] = self._first_phases[signal] + phase
        controller["since_s"] = self._time_s
        controller["is_held"], controller["is_changed"] = False, True
        self.switch(self._time_s)

    def _add(self, controller: Records, program: SignalProgram | None, passages: list[int]) -> None:
        indices = self._tracks["signal_index"][passages].tolist()
        count = len(program.phases[0].state) if program else max(indices, default=-1) + 1
        controller["first_light"], controller["light_count"] = len(self._shown), count
        controller["first_passage"], controller["passage_count"] = len(self._rows), len(passages)
        controller["phase"] = NONE
        self._first_phases.append(len(self._phases))
        self._rows += passages
        unlit = bytearray(b"O" * count)
        for index, light in zip(indices, self._tracks["light"][passages].tolist(), strict=True):
            unlit[index] = light
        self._shown += unlit
        if program is None:
            return
        phase, elapsed_s = program.phase_at(self._time_s)
        controller["phase"], controller["is_changed"] = len(self._phases) + phase, True
        controller["since_s"] = self._time_s - elapsed_s
        controller["is_delay_based"] = program.kind == "delay_based"
        detectors = None
        if program.kind in ADAPTIVE_KINDS:
            controller["max_gap_s"] = parameter(program, "max-gap")
            detectors = Detectors(self._graph, self._roads, program, passages)
        for place in range(len(program.phases)):
            self._add_phase(program, place, detectors)

    def _add_phase(self, program: SignalProgram, place: int, detectors: Detectors | None) -> None:
        phase, first_next = program.phases[place], len(self._rows)
        following = phase.next or ((place + 1) % len(program.phases),)
        self._rows += [self._first_phases[-1] + index for index in following]
        least_s = most_s = phase.min_duration_s if detectors else phase.duration_s
        served: list[int] = []
        rivals: list[int] = []
        if detectors and detectors.can_prolong(phase):
            most_s, served, rivals = phase.max_duration_s, *detectors.of_phase(phase)
        rows = first_next, len(following), len(self._rows), len(served), len(rivals)
        self._phases.append((least_s, most_s, len(self._letters), *rows))
        self._rows += served + rivals
        self._letters += phase.state.encode()
