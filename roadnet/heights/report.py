"""What draping or smoothing did to a network."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class SteepEdge:
    id: str
    name: str
    grade: float
    x: float
    y: float
    """The steepest place, in the map's coordinates."""


@dataclass(frozen=True)
class HeightReport:
    """Fractions are of the roads' length, and add up to 1."""

    source: str
    covered_fraction: float
    void_fraction: float
    outside_fraction: float
    structure_fraction: float
    """In tunnels and on bridges, where the source's heights are not used."""
    smoothing_m: float
    rms_change_m: float
    """From the source's heights, over the covered part."""
    steepest: tuple[SteepEdge, ...]

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "steepest": [asdict(edge) for edge in self.steepest]}

    def __str__(self) -> str:
        steepest = ", ".join(
            f"{edge.name or edge.id} {edge.grade:.0%}" for edge in self.steepest[:3]
        )
        return (
            f"heights from {self.source}: {self.covered_fraction:.1%} of road length covered, "
            f"{self.void_fraction:.1%} over voids, {self.outside_fraction:.1%} outside, "
            f"{self.structure_fraction:.1%} in tunnels and on bridges; smoothed over "
            f"{self.smoothing_m:.0f} m, by {self.rms_change_m:.1f} m RMS; steepest: {steepest}"
        )
