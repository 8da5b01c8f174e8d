"""Soft soils, and what a tyre meets on them by the method of Bekker and Wong."""

import math
import re
from typing import NamedTuple

from navcore.errors import InputError, suggest


class Soil(NamedTuple):
    """A plate of width b that is z deep bears the pressure (kc / b + kphi) z^n, in kPa and m."""

    n: float
    kc: float
    kphi: float
    cohesion_kpa: float
    friction_deg: float


# Bevameter measurements from J. Y. Wong, Theory of Ground Vehicles (2008), read at second hand.
# Each comment gives the sample and its moisture.
SOILS = {
    "dry-sand": Soil(1.1, 0.99, 1528.43, 1.04, 28),  # Land Locomotion Laboratory
    "lete-sand": Soil(0.79, 102, 5301, 1.3, 31.1),  # a firm sand
    "sandy-loam": Soil(0.7, 5.27, 1515.04, 1.72, 29),  # Land Locomotion Laboratory, 15%
    "wet-sandy-loam": Soil(0.2, 2.56, 43.12, 1.38, 38),  # the same, 22%
    "loam": Soil(1.01, 0.06, 5880, 3.1, 29.8),  # Grenville, 24%
    "clayey-loam": Soil(0.73, 41.6, 2471, 6.1, 26.6),  # North Gower, 46%
    "clayey-soil": Soil(0.5, 13.19, 692.15, 4.14, 13),  # Thailand, 38%
    "lean-clay": Soil(0.2, 16.43, 1724.69, 68.95, 20),  # Waterways Experiment Station, 22%
    "wet-lean-clay": Soil(0.15, 1.52, 119.61, 13.79, 11),  # the same, 32%
    "heavy-clay": Soil(0.13, 12.7, 1555.95, 68.95, 34),  # 25%
    "wet-heavy-clay": Soil(0.11, 1.84, 103.27, 20.69, 6),  # 40%
    "snow": Soil(1.6, 4.37, 196.72, 1.03, 19.7),  # United States
}


def soil_name(text: str) -> str:
    """The key in `SOILS` that a user means."""
    name = re.sub(r"[\s_]+", "-", text.strip().lower())
    if name not in SOILS:
        raise InputError(f"there is no soil '{text[:40]}'; {suggest(name, SOILS)}")
    return name


class TyreSize(NamedTuple):
    diameter_m: float
    width_m: float
    pressure_kpa: float
    """What it exerts on hard ground."""


class Rut(NamedTuple):
    depth_m: float
    resistance_kn: float
    """The work of pressing the rut, for each metre rolled."""
    thrust_kn: float
    """At which the soil under the tyre shears (Mohr and Coulomb)."""


def rut(soil: Soil, tyre: TyreSize, load_kn: float) -> Rut:
    """Of one wheel in fresh soil. It sinks as a rigid wheel does, unless the tyre flattens first,
    which it does where the soil would press on it harder than its own pressure (Wong)."""
    n, stiffness = soil.n, soil.kc / tyre.width_m + soil.kphi
    # The integral of (1 - t²)^n from 0 to 1, of which Bekker's (3 - n) / 3 is the first two terms.
    fullness = math.sqrt(math.pi) / 2 * math.gamma(n + 1) / math.gamma(n + 1.5)
    bearing = tyre.width_m * stiffness * math.sqrt(tyre.diameter_m) * fullness
    rigid_m = (load_kn / bearing) ** (1 / (n + 0.5))
    depth_m = min(rigid_m, (tyre.pressure_kpa / stiffness) ** (1 / n))
    area_m2 = max(load_kn / tyre.pressure_kpa, tyre.width_m * math.sqrt(tyre.diameter_m * depth_m))
    return Rut(
        depth_m,
        tyre.width_m * stiffness * depth_m ** (n + 1) / (n + 1),
        soil.cohesion_kpa * area_m2 + load_kn * math.tan(math.radians(soil.friction_deg)),
    )
