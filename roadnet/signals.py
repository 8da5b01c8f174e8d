"""Traffic signals and their programs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

ADAPTIVE_DEFAULTS = {
    "max-gap": 3.0,
    "detector-gap": 2.0,
    "passing-time": 1.9,
    "detectorRange": 100.0,
}
"""The parameters of adaptive programs, under SUMO's names."""


@dataclass(frozen=True)
class Phase:
    state: str
    """One `LinkState` letter per `signal_index`."""
    duration_s: float
    min_duration_s: float
    max_duration_s: float
    """Both bounds equal the duration unless the file sets them."""
    next: tuple[int, ...] = ()
    """The phases that may follow; if empty, the next one in order."""
    name: str = ""


@dataclass(frozen=True)
class SignalProgram:
    id: str
    phases: tuple[Phase, ...]
    kind: str = "static"
    """Or another of SUMO's types, such as "actuated" or "delay_based"."""
    offset_s: float = 0.0
    """The time at which the first phase begins."""
    params: Mapping[str, str] = field(default_factory=dict)

    @property
    def cycle_s(self) -> float:
        return sum(phase.duration_s for phase in self.phases)

    def phase_at(self, time_s: float) -> tuple[int, float]:
        """The phase at a time, and how long it has run, if all phases take their durations."""
        elapsed_s = (time_s - self.offset_s) % self.cycle_s
        for index, phase in enumerate(self.phases[:-1]):
            if elapsed_s < phase.duration_s:
                return index, elapsed_s
            elapsed_s -= phase.duration_s
        return len(self.phases) - 1, elapsed_s


@dataclass(frozen=True)
class Signal:
    """One controller, which may span several junctions."""

    id: str
    programs: tuple[SignalProgram, ...] = ()
    """In the order of loading. Railway signals and level crossings have none."""

    @property
    def program(self) -> SignalProgram | None:
        """The program that runs: the last one loaded. None if the lights are off."""
        return self.programs[-1] if self.programs and self.programs[-1].phases else None

    def with_program(self, program: SignalProgram) -> "Signal":
        """The same signal running `program`, which replaces any other of its id."""
        others = (other for other in self.programs if other.id != program.id)
        return replace(self, programs=(*others, program))
