"""What a metre costs by objective, grade and kind of ground."""

import math

import numpy as np

from navcore.arrays import Floats
from navcore.kernels.jit import inline, kernel
from planners.offroad.search.rates import GRADES
from planners.profile import Profiler
from planners.requests.options import RouteOptions
from plant.constants import GRAVITY_MPS2
from plant.energy.model import (
    STILL_AIR,
    Air,
    EnergyModel,
    MoveCost,
    air_towards,
    cornering_drag_n,
    drag_force_n,
    move_energy_j,
)
from plant.energy.setup import move_cost
from plant.tracking.records import DrivingStyle
from plant.tracking.speed_profile import descent_speed_mps, held_speed_mps
from terrain.records import SurfaceClass

TYPICAL_SIDE_GRIP = 0.35
"""The share of the grip at which the drag on a side slope is sampled."""
TYPICAL_DESCENT, WEAVING_GRADE = 0.1, 0.003
"""The grade at which a heavy vehicle's descent is priced exactly, and what is added to each grade
so that of two ways down the shorter is the cheaper."""
HEADINGS_RAD = np.linspace(-math.pi, math.pi, 36, endpoint=False)


def cost_per_metre(profiler: Profiler, options: RouteOptions, ground: SurfaceClass) -> Floats:
    """The cost of a horizontal metre at each of `GRADES`, on ground whose values are all given."""
    if options.objective == "distance":
        costs = np.ones_like(GRADES)
    elif options.objective == "climb":
        costs = 1 + np.maximum(GRADES, 0) / ground.rolling_coefficient
    else:
        energy_kj, time_s = steady_driving(profiler, ground)
        is_time = options.objective == "time"
        costs = time_s if is_time else energy_kj + options.time_weight_kw * time_s
    return costs + options.risk_weight * ground.risk * costs[len(GRADES) // 2]


def steady_driving(
    profiler: Profiler, ground: SurfaceClass, air: Air | None = None
) -> tuple[Floats, Floats]:
    """The kJ and the seconds of a horizontal metre at each of `GRADES`.

    By default in the wind's mean over all headings. The rest of the wind's work is nearly a
    potential, the same on any path between two places, so a search can leave it out.
    """
    energy_j, time_s = np.empty((2, len(GRADES)))
    model, mean_air = profiler.model, _mean_air(profiler)
    efficiencies = move_cost(model, profiler.cruise_mps, profiler.style["grip"], mean_air)
    _steady_driving(
        model, profiler.style, efficiencies, air or mean_air, ground, GRADES, energy_j, time_s
    )
    return energy_j / 1000, time_s


def _drags_n(profiler: Profiler) -> Floats:
    model = profiler.model
    airs = (air_towards(model, 0.0, heading_rad) for heading_rad in HEADINGS_RAD)
    return np.array([drag_force_n(model, profiler.cruise_mps, air) for air in airs])


def _mean_air(profiler: Profiler) -> Air:
    """Still air, as much denser as the wind adds to the drag over all headings."""
    model, speed_mps = profiler.model, profiler.cruise_mps
    if not (model.windy and model.drag_n_per_mps2):
        return STILL_AIR
    added_n = _drags_n(profiler).mean() - drag_force_n(model, speed_mps)
    return Air(float(1 + added_n / (model.drag_n_per_mps2 * speed_mps**2)), 0.0, 0.0)


def side_drag_kj(profiler: Profiler) -> float:
    """What the tyres' slip takes on a metre across a slope, over the square of that slope."""
    model, grip = profiler.model, profiler.style["grip"]
    side = TYPICAL_SIDE_GRIP * grip
    drag_n = cornering_drag_n(model, GRAVITY_MPS2 * side, model.weight_n, grip)
    return drag_n / side**2 / move_cost(model, profiler.cruise_mps, grip).drive_efficiency / 1000


@inline
def _descending_mps(style: DrivingStyle, grade: float, rolling: float) -> float:
    """The retarder's speed, with the tyres taking a fixed share of the descent. As they take the
    same on any metre, weaving down a slope would look quicker to a search that sees no bends."""
    taken = min(rolling / TYPICAL_DESCENT, 1.0) * (abs(grade) + WEAVING_GRADE) - WEAVING_GRADE
    return style.wanted_share * descent_speed_mps(style, grade, taken)


@kernel
def _steady_driving(
    model: EnergyModel,
    style: DrivingStyle,
    cost: MoveCost,
    air: Air,
    ground: SurfaceClass,
    grades: Floats,
    energy_j: Floats,
    time_s: Floats,
) -> None:
    """At the cruise speed, or what the vehicle can hold, with the cruise speed's efficiencies."""
    top_mps, rolling = min(cost.speed_mps, ground.speed_limit_mps), ground.rolling_coefficient
    for i, grade in enumerate(grades):
        steady_mps = min(top_mps, _descending_mps(style, grade, rolling))
        cost.speed_mps = held_speed_mps(model, steady_mps, grade, rolling, ground.grip)
        cost.drag_n = drag_force_n(model, cost.speed_mps, air)
        energy_j[i] = move_energy_j(cost, 1.0, grade, rolling)
        time_s[i] = math.sqrt(1.0 + grade**2) / cost.speed_mps
