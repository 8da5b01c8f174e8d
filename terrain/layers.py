"""A surface as it is read from files, with what a plane of classes cannot hold."""

from dataclasses import dataclass

from navcore.arrays import Bools
from terrain.surface import Surface
from terrain.tracks import Tracks


@dataclass(frozen=True, eq=False)
class LayeredSurface(Surface):
    """The terrain's sea is among its classes."""

    tracks: Tracks | None
    soil: str | None
    left_to_soil: Bools
    """[classes, 2]: whether the soil gives the rolling coefficient, and the grip."""
