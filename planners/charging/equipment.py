"""Batteries and chargers, and the charge curve that a pair of them gives."""

import math
from dataclasses import dataclass

from navcore.errors import InputError

Steps = tuple[tuple[float, float], ...]
"""(charge, value) pairs: each value holds up to its charge, and the last charge is 1."""
MOST_STEPS = 12


@dataclass(frozen=True)
class Battery:
    """Also a fuel tank, which has no `curve_kw`. Charges are shares of the capacity."""

    capacity_kj: float
    charge: float = 1.0
    reserve: float = 0.0
    curve_kw: Steps = ()
    """The most power that it takes in, at the day's temperature."""
    efficiency: float = 1.0
    """The share of a charger's or a depot's power that reaches it."""
    ac_kw: float = math.inf
    """The most that its on-board charger draws from an AC socket."""

    def __post_init__(self) -> None:
        if not 0 < self.capacity_kj < math.inf:
            raise InputError(f"a battery holds {self.capacity_kj:g} kJ; give a positive capacity")
        if not (0 <= self.charge <= 1 and 0 <= self.reserve <= 1 and 0 < self.efficiency <= 1):
            raise InputError("a battery's charge, reserve and efficiency are shares; give 0 to 1")
        if not self.ac_kw >= 0:
            raise InputError(f"a battery's ac_kw is {self.ac_kw:g}; give a power from 0")
        _check_steps("a battery's curve_kw", self.curve_kw)


@dataclass(frozen=True)
class Charger:
    name: str
    place: int
    power_kw: float
    plugs: int | None = None
    """None: as many as are needed."""
    setup_s: float = 0.0
    """What each stop takes besides charging; the plug is held meanwhile."""
    taper: Steps = ()
    """The share of `power_kw` that it gives, if that depends on the charge."""
    is_ac: bool = False

    def __post_init__(self) -> None:
        where = f"charger '{self.name}'"
        if not 0 < self.power_kw < math.inf:
            raise InputError(f"{where} gives {self.power_kw:g} kW; give a positive power")
        if self.plugs is not None and self.plugs < 1:
            raise InputError(f"{where} has {self.plugs} plugs; give 1 or more, or leave it out")
        if not 0 <= self.setup_s < math.inf:
            raise InputError(f"{where} has a setup_s of {self.setup_s:g}; give a time from 0")
        _check_steps(f"{where}: taper", self.taper)


def charge_curve(
    battery: Battery, charger: Charger, standing_kw: float = 0.0
) -> tuple[list[float], list[float]] | None:
    """The corners of the piecewise-linear curve from empty: energies in kJ, and times in s.

    The charger also supplies `standing_kw`. None if that leaves nothing for the battery.
    """
    taper = charger.taper or ((1.0, 1.0),)
    energies_kj, times_s, last_kw = [0.0], [0.0], math.nan
    for charge in sorted({charge for charge, _ in (*battery.curve_kw, *taper)}):
        offered_kw = charger.power_kw * _value_below(taper, charge)
        drawn_kw = min(offered_kw, battery.ac_kw) if charger.is_ac else offered_kw
        spare_kw = drawn_kw * battery.efficiency - standing_kw
        power_kw = min(spare_kw, _value_below(battery.curve_kw, charge))
        if power_kw <= 0:
            return None
        if power_kw == last_kw:
            del energies_kj[-1], times_s[-1]
        times_s.append(times_s[-1] + (charge * battery.capacity_kj - energies_kj[-1]) / power_kw)
        energies_kj.append(charge * battery.capacity_kj)
        last_kw = power_kw
    return energies_kj, times_s


def _value_below(steps: Steps, charge: float) -> float:
    return next(value for up_to, value in steps if up_to >= charge)


def _check_steps(where: str, steps: Steps) -> None:
    charges = [0.0, *(charge for charge, _ in steps)]
    rising = sorted(set(charges)) == charges and charges[-1] == 1
    if steps and not (rising and len(steps) <= MOST_STEPS and all(v > 0 for _, v in steps)):
        raise InputError(
            f"{where} is {steps}; give up to {MOST_STEPS} pairs of a charge and a positive value, "
            "with charges that rise to 1"
        )
