"""The files that make up a map."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from navcore.errors import collect_warnings
from navcore.io.bundles import Bundle
from navcore.io.inputs import named_path, track_inputs
from navcore.io.output.files import PathLike
from navcore.knobs import Settings, knob
from roadnet.formats import network_format
from terrain.options import SEA_HELP, Sea, TerrainOptions
from terrain.surfaces.soils import soil_name
from terrain.surfaces.worldcover import WORLDCOVER


class MapLayers(Settings):
    """What lies under or on a map, in the same words wherever a map is described."""

    dem: tuple[str, ...] = knob((), "", "Height rasters to drape a road network on.")
    terrain: TerrainOptions = TerrainOptions()
    landcover: str | None = knob(None, "", "A raster of land-cover classes.")
    landcover_table: str | None = knob(None, "", "What each class is like, or 'worldcover'.")
    surfaces: tuple[str, ...] = knob((), "", "GIS files of areas that set grip and the like.")
    no_go: tuple[str, ...] = knob((), "", "GIS files of shapes that no route may touch.")
    tracks: tuple[str, ...] = knob((), "", "Lines of firm ground, which bridge water.")
    soil: str | None = knob(None, "", "A built-in soil, such as 'dry-sand'.")
    sea: Sea = knob("auto", "", SEA_HELP)

    @field_validator(
        "paths", "map", "dem", "surfaces", "no_go", "tracks", mode="before", check_fields=False
    )
    @classmethod
    def _several(cls, value: Any) -> Any:
        paths = [value] if isinstance(value, str | os.PathLike) else value or ()
        return [cls._one(path) for path in paths] if isinstance(paths, Iterable) else paths

    @field_validator("landcover", "landcover_table", mode="before")
    @classmethod
    def _one(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("soil")
    @classmethod
    def _known_soil(cls, soil: str | None) -> str | None:
        return None if soil is None else soil_name(soil)


class MapSpec(MapLayers):
    paths: tuple[str, ...] = knob(
        ..., "", "Height rasters or folders of them, read as one mosaic; or one road network."
    )

    @classmethod
    def of(cls, source: "MapSource", **fields: Any) -> "MapSpec":
        data = source.model_dump() if isinstance(source, MapSpec) else {"paths": source}
        return cls.checked({**data, **fields}, "the map")

    def relative_to(self, folder: Path) -> "MapSpec":
        """For a spec that a file in `folder` gave."""
        return self._renamed(lambda name: str(named_path(folder, name)))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.paths:
            raise ValueError("no file is named; give a height raster or a road network")
        if self.is_network and len(self.paths) > 1:
            raise ValueError("give one road network alone, and its heights with --dem")
        if self.dem and not self.is_network:
            raise ValueError("--dem is for road networks; a raster is its own DEM")
        has_classes = self.landcover or ((self.surfaces or self.tracks) and self.landcover_table)
        if bool(has_classes) != bool(self.landcover_table):
            raise ValueError("--landcover and --landcover-table go together; give both")
        if self.landcover and not self.rasters:
            raise ValueError("land cover lies on a terrain; add --dem")
        if (self.tracks or self.soil or self.sea != "auto") and not self.rasters:
            raise ValueError("tracks, a soil and the sea lie on a terrain; add --dem")
        return self

    @property
    def is_network(self) -> bool:
        return any(map(network_format, self.paths))

    @property
    def rasters(self) -> tuple[str, ...]:
        return self.dem if self.is_network else self.paths

    @property
    def named_files(self) -> list[str]:
        named = self._files.values()
        return [name for value in named for name in ([value] if isinstance(value, str) else value)]

    @property
    def _files(self) -> dict[str, str | tuple[str, ...]]:
        """The fields that name files."""
        keys = ["paths", "dem", "landcover", "surfaces", "no_go", "tracks"]
        keys += ["landcover_table"] * (self.landcover_table != WORLDCOVER)
        return {key: value for key in keys if (value := getattr(self, key))}

    def map_id(self, files_digest: str) -> str:
        """The id under which a server keeps these files, read in this way."""
        spec = json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True)
        return hashlib.sha256((spec + files_digest).encode()).hexdigest()

    def bundled(self) -> tuple["MapSpec", dict[str, Path]]:
        """The spec by names in a bundle, and that bundle's files. Only headers are read."""
        from terrain.raster.deliveries import read_delivery
        from terrain.raster.reader import open_tiles
        from terrain.raster.sea import water_mask
        from terrain.raster.side_files import stated_height_unit
        from terrain.raster.source import open_raster
        from terrain.raster.zipped import file_of
        from terrain.vector.unpacking import input_files

        tiles, is_listed = read_delivery(self.rasters) if self.rasters else ([], True)
        if not is_listed:  # the server is given the files, and cannot tell that they were found
            with collect_warnings():
                open_tiles(self.rasters, self.terrain)
        names = list(dict.fromkeys(str(file_of(tile)) for tile in tiles))
        spec = MapSpec.of(self, **{"dem" if self.is_network else "paths": names})
        with track_inputs() as files:
            for path in spec.named_files:
                input_files(path)
            masks = list(map(water_mask, tiles))
            for tile in tiles:
                stated_height_unit(tile)
            for raster in filter(None, [*tiles, *masks, self.landcover]):
                with open_raster(raster):  # which notes its side files
                    pass
        bundle = Bundle(files)
        return spec._renamed(bundle.relocation.name_of), bundle

    def _renamed(self, rename: Callable[[str], str]) -> "MapSpec":
        changes = {
            key: rename(value) if isinstance(value, str) else list(map(rename, value))
            for key, value in self._files.items()
        }
        return MapSpec.of(self, **changes)


MapSource = MapSpec | PathLike | Sequence[PathLike]
