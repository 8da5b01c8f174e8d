"""A surface as it is read from files, with what a plane of classes cannot hold."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from navcore.arrays import Bools
from terrain.surfaces.surface import Surface
from terrain.surfaces.tracks import Tracks


class SurfaceArea(NamedTuple):
    """A value is None where the area leaves it to the ground below."""

    geometry: Any
    rolling_coefficient: float | None
    grip: float | None
    speed_limit_mps: float | None
    risk: float | None


@dataclass(frozen=True, eq=False)
class LayeredSurface(Surface):
    """The terrain's sea is among its classes."""

    tracks: Tracks | None
    soil: str | None
    left_to_soil: Bools
    """[classes, 2]: whether the soil gives the rolling coefficient, and the grip."""
    areas: tuple[SurfaceArea, ...] = ()
    """As they were drawn, the topmost last: roads are too narrow for the cells."""
    is_areas_alone: bool = False
    """Whether it was made without land cover, tracks and a soil."""
