"""How a controller is coupled to a live episode, and what it gets back."""

from dataclasses import dataclass

from navcore.knobs import Settings, knob
from navsim.control.observations import Observation, Sensors


class ControlOptions(Settings):
    pace: float = knob(
        0.0, "", "Simulated seconds in a real one; 0 waits for the controller.", ge=0, le=1e4
    )
    patience_s: float = knob(
        0.25, "s", "When paced, vehicles brake once the last orders are this old.", gt=0, le=3600
    )
    ticks_per_step: int = knob(1, "", "In lock-step, the ticks between replies.", ge=1, le=1000)
    sensors: Sensors = Sensors()


@dataclass(frozen=True)
class Feedback:
    tick: int
    time_s: float
    done: bool
    observations: dict[str, Observation]
    """By name, of the attached entities that are in the scene."""
    late_ticks: int = 0
    """The ticks so far on which vehicles braked because orders were late."""
