"""An axle's camber, toe and roll centre against its wheels' travel, from tables or hardpoints."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, model_validator

from navcore.arrays import Floats
from navcore.knobs import Settings, knob
from plant.vehicle.suspension.hardpoints import DoubleWishbone, Hardpoints, MacPherson
from plant.vehicle.suspension.linkage import UP, Linkage, UprightPose

TRAVEL_POINTS = 65
"""From one stop to the other; odd, so that rest is among them."""
MAX_TABLE_POINTS = 200
MOST_TRAVEL_M = 1.0
MOST_ANGLE_DEG = 30.0
MOST_SCRUB_SLOPE = 1.0
"""Sideways for each metre of travel: a roll centre half the track above or below the ground."""

Pairs = tuple[tuple[float, float], ...]


def _as_pairs(value: Any) -> Any:
    return ((0.0, value),) if isinstance(value, int | float | str) else value


def _checked_table(pairs: Pairs) -> Pairs:
    if not 1 <= len(pairs) <= MAX_TABLE_POINTS:
        raise ValueError(f"give a number, or from 1 to {MAX_TABLE_POINTS} pairs [travel, value]")
    if any(abs(travel_m) > MOST_TRAVEL_M for travel_m, _ in pairs):
        raise ValueError(f"a travel is past {MOST_TRAVEL_M:g} m; give [travel, value], in metres")
    if any(abs(value) > MOST_ANGLE_DEG for _, value in pairs):
        raise ValueError(f"a value is past ±{MOST_ANGLE_DEG:g}; give degrees, or metres of height")
    pairs = tuple(sorted(pairs))
    if any(before[0] == after[0] for before, after in pairwise(pairs)):
        raise ValueError("two pairs have the same travel; keep one")
    return pairs


Table = Annotated[Pairs, BeforeValidator(_as_pairs), AfterValidator(_checked_table)]


class Geometry(Settings):
    """Of one axle. A table is a list of [travel in m, value], with travel up from rest."""

    camber_deg: Table | None = knob(
        None, "°", "Positive with the top outwards: a number, or a table by travel."
    )
    toe_deg: Table | None = knob(None, "°", "Of each wheel, positive for toe-in; likewise.")
    roll_centre_m: Table | None = knob(None, "m", "Its height above the ground; likewise.")
    double_wishbone: DoubleWishbone | None = None
    macpherson: MacPherson | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.double_wishbone and self.macpherson:
            raise ValueError("give either double_wishbone or macpherson; remove one")
        if self.hardpoints and self.roll_centre_m:
            raise ValueError("the hardpoints set roll_centre_m, which is also given; remove it")
        for name in ("camber_deg", "toe_deg"):
            if self.hardpoints and len(getattr(self, name) or ()) > 1:
                raise ValueError(f"with hardpoints, {name} is the angle at rest; give one number")
        return self

    @property
    def hardpoints(self) -> Hardpoints | None:
        return self.double_wishbone or self.macpherson


class Curves(NamedTuple):
    """At `TRAVEL_POINTS` even steps from stop to stop, with both wheels moving together."""

    travel_m: Floats
    camber_deg: Floats
    toe_deg: Floats
    roll_centre_m: Floats
    scrub_m: Floats
    """How far the contact point has moved outwards."""


@lru_cache(maxsize=64)
def axle_curves(geometry: Geometry, travel_m: float, track_m: float, radius_m: float) -> Curves:
    """A `ValueError` begins with the key at fault, below the geometry's own."""
    travels_m = np.linspace(-travel_m, travel_m, TRAVEL_POINTS)
    key = next((n for n in ("double_wishbone", "macpherson") if getattr(geometry, n)), None)
    try:
        if geometry.hardpoints:
            _check_size(geometry.hardpoints, track_m)
            curves = _of_linkage(
                geometry, Linkage(geometry.hardpoints), travels_m, track_m, radius_m
            )
        else:
            curves = _of_tables(geometry, travels_m, track_m)
        _check_range(curves, track_m)
    except ValueError as error:
        raise ValueError(f"{key or 'roll_centre_m'}: {error}") from None
    return curves


def _check_size(hardpoints: Hardpoints, track_m: float) -> None:
    for name, point in hardpoints:
        if point is not None and (away_m := math.dist(point, hardpoints.wheel_centre)) > track_m:
            raise ValueError(
                f"{name} is {away_m:.4g} m from wheel_centre, which is more than the track; "
                "give all points in metres, and on one side"
            )


def _check_range(curves: Curves, track_m: float) -> None:
    highest_m = MOST_SCRUB_SLOPE * (track_m / 2 + curves.scrub_m)
    for name, values, most, unit in (
        ("camber", curves.camber_deg, MOST_ANGLE_DEG, "°"),
        ("toe", curves.toe_deg, MOST_ANGLE_DEG, "°"),
        ("roll centre", curves.roll_centre_m, highest_m, " m"),
    ):
        for at in np.flatnonzero(~(np.abs(values) <= most))[:1]:
            raise ValueError(
                f"the {name} comes to {values[at]:.3g}{unit} at a travel of "
                f"{curves.travel_m[at]:.3g} m, which no suspension has; check the numbers and "
                "their units, or lower suspension.travel_m"
            )


def _at(table: Pairs | None, travels_m: Floats) -> Floats:
    known_m, values = np.array(table or ((0.0, 0.0),)).T
    return np.asarray(np.interp(travels_m, known_m, values))


def _of_tables(geometry: Geometry, travels_m: Floats, track_m: float) -> Curves:
    """The contact point moves at right angles to its line to the roll centre: y dy = height dz."""
    heights_m = _at(geometry.roll_centre_m, travels_m)
    swept_m2 = np.r_[0.0, np.cumsum((heights_m[1:] + heights_m[:-1]) * np.diff(travels_m))]
    squared_m2 = (track_m / 2) ** 2 + swept_m2 - swept_m2[TRAVEL_POINTS // 2]
    scrubs_m = np.sqrt(np.maximum(squared_m2, 0.0)) - track_m / 2
    angles = (_at(table, travels_m) for table in (geometry.camber_deg, geometry.toe_deg))
    return Curves(travels_m, next(angles), next(angles), heights_m, scrubs_m)


def _of_linkage(
    geometry: Geometry, linkage: Linkage, travels_m: Floats, track_m: float, radius_m: float
) -> Curves:
    rest = TRAVEL_POINTS // 2
    poses = linkage.poses(travels_m[rest::-1])[:0:-1] + linkage.poses(travels_m[rest:])
    camber, toe = (
        math.radians(table[0][1]) if table else 0.0
        for table in (geometry.camber_deg, geometry.toe_deg)
    )
    level = math.cos(camber)
    axle = np.array([level * math.sin(toe), level * math.cos(toe), -math.sin(camber)])
    cambers, toes, outwards_m, upwards_m = np.array([_wheel(p, axle, radius_m) for p in poses]).T
    scrubs_m = outwards_m - outwards_m[rest]
    heights_m = np.gradient(outwards_m, upwards_m, edge_order=2) * (track_m / 2 + scrubs_m)
    return Curves(travels_m, np.degrees(cambers), np.degrees(toes), heights_m, scrubs_m)


def _wheel(pose: UprightPose, axle: Floats, radius_m: float) -> tuple[float, float, float, float]:
    """Its camber and toe, and how far out and up its lowest point is.

    `axle` points outwards along the wheel's own axis, at rest.
    """
    axle = pose.rotation @ axle
    down = axle[2] * axle - UP
    _, outwards_m, upwards_m = pose.centre_m + radius_m * down / np.linalg.norm(down)
    camber, toe = -math.asin(axle[2]), math.atan2(axle[0], axle[1])
    return camber, toe, outwards_m, upwards_m
