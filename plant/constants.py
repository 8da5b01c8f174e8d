"""Physical constants and defaults that every part of the package shares."""

import math

GRAVITY_MPS2 = 9.81
AIR_DENSITY_KGPM3 = 1.2
RPM = math.tau / 60
"""One revolution a minute, in rad/s."""

OFF_ROAD_GRIP = 0.7
ROAD_GRIP = 0.9
TIP_MARGIN = 0.8
"""The share of the static stability factor that a slope may use."""
