"""What a caller may change about an episode without editing its file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from navcore.io.usage import Usage
from navcore.io.yaml_files import parse_value
from navcore.knobs import Settings, knob
from navsim.maps.spec import MapLayers
from terrain.options import TerrainOptions


class EpisodeOptions(Settings):
    """Each one that is left out keeps the file's own value."""

    seed: int | None = knob(None, "", "The seed of everything random.", ge=0, lt=2**63)
    dt_s: float | None = knob(None, "s", "The length of a tick.", ge=1e-3, le=10)
    duration_s: float | None = knob(None, "s", "Stop after this long.", ge=0, le=1e8)
    plant: str | None = knob(None, "", "The plant of every vehicle that has one, or an FMU.")
    dem: str | None = knob(None, "", "A height raster, or a folder of them, to drape roads on.")
    dem_options: TerrainOptions = TerrainOptions()
    controllers: bool = knob(True, "", "Whether a scenario's controllers take part.")
    values: dict[str, Any] = knob(
        {},
        "",
        "Settings by dotted key, and a scenario's parameters by name, as text or as numbers.",
    )


def map_layers(options: EpisodeOptions) -> MapLayers:
    """For an episode on roads."""
    return MapLayers(dem=(options.dem,) if options.dem else (), terrain=options.dem_options)


def file_values(options: EpisodeOptions, raster_key: str, groups: int) -> dict[str, Any]:
    """What the options change in an episode file with so many fleet groups, by dotted key."""
    values = {
        key: parse_value(value, key) if isinstance(value, str) else value
        for key, value in options.values.items()
    }
    given: dict[str, Any] = {"seed": options.seed, "dt": options.dt_s}
    given["duration"] = options.duration_s
    given |= {f"{raster_key}.{key}": value for key, value in options.dem_options}
    given |= {f"fleet.{number}.plant": options.plant for number in range(groups)}
    return values | {key: value for key, value in given.items() if value is not None}


@contextmanager
def naming_unused(options: EpisodeOptions, source: object) -> Iterator[EpisodeOptions]:
    """Yield the options for a loader, and then name those that were given and that it left."""
    usage = Usage()
    given = usage.track(options.model_dump(exclude_defaults=True))

    class Tracked:
        def __getattr__(self, name: str) -> Any:
            given.get(name)
            return getattr(options, name)

    yield cast(EpisodeOptions, Tracked())
    usage.warn_of_unused(source, harmless="controllers", what="has no use for the options")
