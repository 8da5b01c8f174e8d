"""For rules that ask the processor for what a car will need, some cars before its turn.

Cars come in the order of their departure, so each reads tracks, legs and other cars from all over
memory. A rule asks in steps, each naming rows by what the step before has brought: the car's own
row `FAR` places ahead, what that names at `SOON`, and so on.
"""

from navcore.kernels.linked_jit import inline
from navsim.traffic.rules.records import Sim

FAR, SOON, NEAR, NEXT = 16, 10, 6, 3
_CARS_IN_CACHE = 1000
"""What fewer cars read stays in the processor's cache, and asking for it only costs time."""


@inline
def should_prefetch(sim: Sim, row: int) -> bool:
    """At this row of `active`. If so, the next `FAR` rows exist."""
    count = sim.run[0].active_count
    return count > _CARS_IN_CACHE and row + FAR < count
