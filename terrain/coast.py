"""A terrain that knows its sea, which `terrain.raster.sea` finds."""

from dataclasses import dataclass, field

from navcore.arrays import Bools
from terrain.heights import Terrain


@dataclass(frozen=True, eq=False)
class Coast(Terrain):
    """A terrain with a closed sea. Its heights are the file's, there too."""

    sea: Bools = field(repr=False, kw_only=True)


def sea_of(terrain: Terrain) -> Bools | None:
    return terrain.sea if isinstance(terrain, Coast) else None
