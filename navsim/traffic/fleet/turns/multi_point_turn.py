"""The turn in the road: arcs at full lock, forwards and backwards by turns, from lane to lane.

It is worked out with the rear axle at 0, facing along x, and the other lane towards y. Points are
complex numbers. Each move goes on until the body reaches the verge's edge.
"""

import math
from functools import lru_cache
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from plant.energy.model import EnergyModel, spend
from plant.energy.setup import new_ledger, warmed_up
from plant.vehicle import Vehicle
from roadnet.tables import DEFAULT_LANE_WIDTH_M

VERGE_M = 1.5
"""How far past a lane's edge the body may reach."""
MOST_MOVES, WIDENING_M = 7, 0.5
"""A vehicle that would need more moves is given more of the verge, in steps of this much."""
LOCK = 0.97
SPEED_MPS, ACCEL_MPS2 = 1.8, 1.0
"""Estimates: a brisk walk, reached in under two seconds."""
OPPOSITE = -0.7
"""The cosine below which a lane runs against a vehicle."""
ACROSS_M, ALONG_M = 20.0, 12.0
"""A lane that is farther away than this is no part of the same stretch of road."""
SAME_PLACE_M = 1.0
"""A shorter leg is not driven, and so nobody turns round for it."""
_STEP_RAD = math.radians(1.0)
_ROUNDED_M = 0.1


class AxlePose(NamedTuple):
    """Of the rear axle."""

    place: complex
    heading_rad: float


class _Body(NamedTuple):
    front_m: float
    rear_m: float
    half_width_m: float
    radius_m: float


class MultiPointTurn(NamedTuple):
    ends_rad: tuple[float, ...]
    """How far it has turned after each move. The first is forwards."""
    radius_m: float
    low: complex
    high: complex
    """Opposite corners of the ground that the body covers."""
    side: float = 1.0
    """1 for a turn to the left, and -1 for one to the right."""

    @property
    def moves_m(self) -> list[float]:
        return [self.radius_m * (end - start) for start, end in pairwise((0.0, *self.ends_rad))]

    def steer_rad(self, vehicle: Vehicle) -> float:
        return math.atan(vehicle.wheelbase_m / self.radius_m)

    def phases(self, vehicle: Vehicle) -> list[tuple[float, float, float]]:
        """Each a time, with the speeds at its ends. The wheels are turned at rest."""
        steered_rad = (2 * len(self.ends_rad) - 1) * self.steer_rad(vehicle)
        phases = [(steered_rad / vehicle.max_steer_rate_rps, 0.0, 0.0)]
        for move_m in self.moves_m:
            top = min(SPEED_MPS, math.sqrt(ACCEL_MPS2 * move_m))
            ramp_s, steady_s = top / ACCEL_MPS2, (move_m - top**2 / ACCEL_MPS2) / SPEED_MPS
            phases += [(ramp_s, 0.0, top), (steady_s, top, top), (ramp_s, top, 0.0)]
        return phases

    def time_s(self, vehicle: Vehicle) -> float:
        return float(sum(phase[0] for phase in self.phases(vehicle)))


def turn_between(
    vehicle: Vehicle, start: AxlePose, end: AxlePose, left_hand: bool
) -> MultiPointTurn | None:
    """None unless `end` faces the other way, on the same stretch of road."""
    seen = (end.place - start.place) * np.exp(-1j * start.heading_rad)
    is_near = abs(seen.real) < ALONG_M and abs(seen.imag) < ACROSS_M
    if not is_near or math.cos(end.heading_rad - start.heading_rad) > OPPOSITE:
        return None
    side = math.copysign(1.0, seen.imag) if abs(seen.imag) > 1.0 else -1.0 if left_hand else 1.0
    radius_m = vehicle.wheelbase_m / math.tan(LOCK * vehicle.max_steer_rad)
    rear_m = vehicle.rear_overhang_m
    body = _Body(vehicle.length_m - rear_m, rear_m, vehicle.width_m / 2, radius_m)
    across_m = _ROUNDED_M * round(max(side * seen.imag, 0.0) / _ROUNDED_M)
    return _fewest_moves(body, across_m)._replace(side=side)


def turn_figures(
    turn: MultiPointTurn, vehicle: Vehicle, model: EnergyModel
) -> tuple[float, float, float]:
    """Its time, its length, and its energy in kJ on the level and without warming up."""
    model = warmed_up(model)
    ledger = new_ledger(model)
    ledger.stored_j = 0.5 * model.train.capacity_j
    for time_s, from_mps, to_mps in turn.phases(vehicle):
        if time_s > 1e-6:
            spend(model, ledger, time_s, 0.5 * (from_mps + to_mps) * time_s, 0.0, from_mps, to_mps)
    return turn.time_s(vehicle), sum(turn.moves_m), float(ledger.source_j) / 1000


@lru_cache(maxsize=256)
def _fewest_moves(body: _Body, across_m: float) -> MultiPointTurn:
    verges_m = count(0.5 * DEFAULT_LANE_WIDTH_M + VERGE_M, WIDENING_M)
    return next(filter(None, (_within(body, across_m, beside_m) for beside_m in verges_m)))


def _within(body: _Body, across_m: float, beside_m: float) -> MultiPointTurn | None:
    """With no more than `beside_m` beyond the middle of either lane.

    An arc from heading a to b takes the axle R (cos a - cos b) across, or as far back in reverse.
    Half a circle has 2 R of that, and the two shares must differ by the way across.
    """
    radius_m = max(body.radius_m, across_m / 2)
    left = [1.0 + across_m / (2 * radius_m), 1.0 - across_m / (2 * radius_m)]
    corners = np.add.outer([body.front_m, -body.rear_m], [1j, -1j] * np.array(body.half_width_m))
    place, ends_rad, covered = 0j, [0.0], []
    for move in range(MOST_MOVES):
        back, from_rad = move % 2, ends_rad[-1]
        to_rad = math.acos(max(math.cos(from_rad) - left[back], -1.0))
        facing = np.exp(1j * np.append(np.arange(from_rad, to_rad, _STEP_RAD), to_rad))
        axle = place + (1j if back else -1j) * radius_m * (facing - facing[0])
        outlines = axle[:, None] + facing[:, None] * corners.ravel()
        is_out = outlines.imag < -beside_m if back else outlines.imag > across_m + beside_m
        is_out = is_out.any(axis=1) & (left[1 - back] > 1e-9)
        last = max(int(is_out.argmax()) - 1, 0) if is_out.any() else len(facing) - 1
        left[back] -= facing[0].real - facing[last].real
        place = axle[last]
        ends_rad.append(abs(float(np.angle(facing[last]))))
        covered.append(outlines[: last + 1].ravel())
        if sum(left) < 1e-6:
            ground = np.concatenate(covered)
            low, high = (complex(f(ground.real), f(ground.imag)) for f in (np.min, np.max))
            return MultiPointTurn((*ends_rad[1:-1], math.pi), radius_m, low, high)
    return None
