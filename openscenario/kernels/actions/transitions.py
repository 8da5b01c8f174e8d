"""TransitionDynamics (step, linear, sinusoidal, cubic), and helpers of all running actions."""

import math

from navcore.kernels.jit import formula, inline, stage
from openscenario.kernels.records import (
    TOLERANCE,
    Actor,
    DynamicsShape,
    Entities,
    TransitionDynamics,
)


@formula
def peak_slope(shape: int) -> float:
    """Of the shape that goes from 0 to 1 in unit time."""
    if shape == DynamicsShape.SINUSOIDAL:
        return math.pi / 2
    return 1.5 if shape == DynamicsShape.CUBIC else 1.0


@formula
def span_at_rate(shape: int, change: float, rate: float) -> float:
    """How long a change takes whose peak slope is `rate`."""
    return (
        0.0 if shape == DynamicsShape.STEP else peak_slope(shape) * abs(change) / max(rate, 1e-12)
    )


@stage
def evaluate(transition: TransitionDynamics) -> tuple[float, float, float]:
    """The present value, and its first two derivatives by progress."""
    if transition.span < TOLERANCE:
        return transition.target, 0.0, 0.0
    u = 1.0 if is_over(transition) else transition.progress / transition.span
    share, slope, bend = u, 1.0, 0.0
    if transition.shape == DynamicsShape.SINUSOIDAL:
        cosine = math.cos(math.pi * u)
        share, slope = (1 - cosine) / 2, math.pi / 2 * math.sin(math.pi * u)
        bend = math.pi * math.pi / 2 * cosine
    elif transition.shape == DynamicsShape.CUBIC:
        share, slope, bend = u * u * (3 - 2 * u), 6 * u * (1 - u), 6 - 12 * u
    change, span = transition.target - transition.start, transition.span
    return transition.start + change * share, change * slope / span, change * bend / (span * span)


@inline
def is_over(transition: TransitionDynamics) -> bool:
    return transition.progress > transition.span - TOLERANCE


@inline
def report_end(entities: Entities, task: int) -> None:
    entities.ended[entities.clock.ended_count] = task
    entities.clock.ended_count += 1


@inline
def speed_seen_by(actor: Actor, task: int) -> float:
    """Actions run in file order, so a task does not see what a later one does in this tick."""
    return actor.prior_speed_mps if actor.speed_set_by > task else actor.speed_mps
