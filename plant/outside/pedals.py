"""Works the pedals of an outside model that takes no acceleration."""

from typing import Any

from plant.constants import AIR_DENSITY_KGPM3
from plant.dynamics.driver import STANDSTILL_MPS
from plant.vehicle import Vehicle

GAIN_PER_S, INTEGRAL_PER_S2 = 2.0, 1.0
"""Critically damped, and slow enough for an engine that answers within a few tenths."""
MOST_ERROR_MPS, MOST_BIAS_MPS2 = 1.0, 3.0


class PedalDriver:
    """Feeds forward what the vehicle's description predicts, and learns the rest from the speed."""

    def __init__(self) -> None:
        self._error_mps = self._bias_mps2 = 0.0

    def pedals(
        self, vehicle: Vehicle, energy: Any, state: Any, command: Any, dt_s: float
    ) -> tuple[float, float]:
        """The throttle and the brake for the command's acceleration."""
        direction, accel_mps2 = -1 if command["reverse"] else 1, float(command["accel_mps2"])
        speed_mps = direction * float(state["speed_mps"])
        if speed_mps < (STANDSTILL_MPS if accel_mps2 <= 0 else -MOST_ERROR_MPS):
            self._error_mps = 0.0
            return 0.0, 1.0
        gained_mps = (accel_mps2 - direction * state["accel_mps2"]) * dt_s
        self._error_mps = _within(self._error_mps + gained_mps, MOST_ERROR_MPS)
        learnt_mps2 = INTEGRAL_PER_S2 * self._error_mps * dt_s
        self._bias_mps2 = _within(self._bias_mps2 + learnt_mps2, MOST_BIAS_MPS2)
        accel_mps2 += GAIN_PER_S * self._error_mps + self._bias_mps2
        held_mps2 = direction * state["g_along_mps2"] + state["rolling"] * state["g_normal_mps2"]
        force_n = energy["inertial_mass_kg"] * accel_mps2 + energy["mass_kg"] * held_mps2
        drag_m2 = vehicle.drag_coefficient * vehicle.frontal_area_m2
        force_n += AIR_DENSITY_KGPM3 / 2 * drag_m2 * speed_mps**2
        if force_n < 0:
            return 0.0, min(-force_n / energy["brake_force_n"], 1.0)
        return min(force_n / max(_pull_n(energy, speed_mps), 1.0), 1.0), 0.0


def _pull_n(energy: Any, speed_mps: float) -> float:
    curve = energy["pull_n"]
    share = min(abs(speed_mps) / energy["max_speed_mps"], 1.0)
    return float(curve[round(share * (len(curve) - 1))])


def _within(value: float, most: float) -> float:
    return max(-most, min(float(value), most))
