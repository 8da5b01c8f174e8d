"""What a caller may change about an episode without editing its file."""

from typing import Any

from navcore.knobs import Settings, knob
from terrain.options import TerrainOptions


class EpisodeOptions(Settings):
    """Each one that is left out keeps the file's own value."""

    seed: int | None = knob(None, "", "The seed of everything random.", ge=0, lt=2**63)
    dt_s: float | None = knob(None, "s", "The length of a tick.", ge=1e-3, le=10)
    duration_s: float | None = knob(None, "s", "Stop after this long.", ge=0, le=1e8)
    plant: str | None = knob(None, "", "The plant of every vehicle that has one.")
    dem: str | None = knob(None, "", "A height raster, or a folder of them, to drape roads on.")
    dem_options: TerrainOptions = TerrainOptions()
    controllers: bool = knob(True, "", "Whether a scenario's controllers take part.")
    values: dict[str, Any] = knob(
        {}, "", "Knobs by dotted key, and a scenario's parameters by name, as text or as numbers."
    )
