"""A tick of a running episode, with what its vehicles carry."""

from dataclasses import dataclass

from navcore.arrays import Float32s
from navsim.entities import EpisodeFrame


@dataclass(frozen=True, kw_only=True)
class LiveFrame(EpisodeFrame):
    """The arrays have a value for each of `states`, which is NaN where no plant moves it."""

    charge: Float32s
    """Of the battery or tank; 1 is full."""
    payload_kg: Float32s
