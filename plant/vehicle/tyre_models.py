"""The tyre models that a vehicle may switch on. Their defaults are estimates for a car's tyre."""

import math
from typing import Any

from pydantic import BeforeValidator

from navcore.knobs import Settings, knob

PATCH_RADII = 0.55
BELT_RADII = (0.5, 1.7)
"""Along the wheel, and across it."""
TRAIL_RADII = 0.09
"""The `.tir` files of cars and trucks have 0.06 to 0.14."""
CAMBER_STIFFNESS = 0.9
"""Side force over load, for each radian of lean."""
PEAK_SLIDING_MPS, PEAK_SATURATION = 6.0, 0.8
"""Where the generic tyre's side force peaks, about 17° at 20 m/s, the contact slides this fast, and
a patch of bristles gives this share of their friction."""

_SWITCHES: dict[str, Any] = {
    **{word: {} for word in ("true", "yes", "on", "1")},
    **dict.fromkeys(("false", "no", "off", "0")),
}


def _switched(value: Any) -> Any:
    """`true` stands for a section with its defaults, and `false` for none."""
    if isinstance(value, bool | str):
        return _SWITCHES.get(str(value).strip().lower(), value)
    return value


Switch = BeforeValidator(_switched)


class LuGre(Settings):
    """Bristles that stick and slide. The tyre's two stiffnesses set theirs, and the ground's grip
    sets their friction."""

    patch_m: float | None = knob(
        None, "m", "The contact patch's length; by default 0.55 of the radius.", ge=0.005, le=2
    )
    static_ratio: float | None = knob(
        None,
        "",
        "Static friction over the ground's grip; by default such that side force peaks at it.",
        ge=0.5,
        le=7,
    )
    sliding_share: float = knob(0.4, "", "Coulomb friction over static friction.", ge=0.2, le=1)
    stribeck_mps: float = knob(
        4.0, "m/s", "The sliding speed over which friction falls to that.", ge=0.01, le=100
    )
    stribeck_exponent: float = knob(0.6, "", "The shape of that fall.", ge=0.2, le=2)
    damping_spm: float = knob(0.5, "s/m", "The bristles' damping, over the load.", ge=0, le=10)
    viscous_spm: float = knob(0.0, "s/m", "Viscous friction, over the load.", ge=0, le=0.02)

    @property
    def usual_ratio(self) -> float:
        """The `static_ratio` with which it corners as hard as the generic tyre, and so as routes
        assume. The bristles at the front of a rolling patch carry little, so it is well over 1."""
        stribeck = math.exp(-((PEAK_SLIDING_MPS / self.stribeck_mps) ** self.stribeck_exponent))
        return 1 / (PEAK_SATURATION * (self.sliding_share + (1 - self.sliding_share) * stribeck))


class Belt(Settings):
    """The carcass as a spring under the belt. Its lengths hold at the static load, and grow in
    proportion to the load."""

    longitudinal_m: float | None = knob(
        None, "m", "Relaxation length along the wheel; by default half the radius.", ge=0.005, le=5
    )
    lateral_m: float | None = knob(
        None, "m", "Relaxation length across it; by default 1.7 radii.", ge=0.005, le=5
    )


class Aligning(Settings):
    """The side force acts behind the patch's centre, by a trail that shrinks as the tyre slides."""

    trail_m: float | None = knob(
        None,
        "m",
        "Pneumatic trail at the static load and small slip; by default the .tir file's, or 0.09 "
        "of the radius.",
        ge=0.0001,
        le=0.5,
    )
