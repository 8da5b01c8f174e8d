"""The files that make up a map."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from navcore.io.bundles import Bundle
from navcore.io.files import PathLike
from navcore.io.inputs import input_path, named_path, track_inputs
from navcore.knobs import Settings, knob
from roadnet.formats import network_format
from terrain.options import TerrainOptions


class MapLayers(Settings):
    """What lies under or on a map, in the same words wherever a map is described."""

    dem: tuple[str, ...] = knob((), "", "Height rasters to drape a road network on.")
    terrain: TerrainOptions = TerrainOptions()
    landcover: str | None = knob(None, "", "A raster of land-cover classes.")
    landcover_table: str | None = knob(None, "", "What each land-cover class is like.")
    surfaces: tuple[str, ...] = knob((), "", "GeoJSON polygons that set grip and the like.")
    no_go: tuple[str, ...] = knob((), "", "GeoJSON shapes that no route may touch.")

    @field_validator("paths", "map", "dem", "surfaces", "no_go", mode="before", check_fields=False)
    @classmethod
    def _several(cls, value: Any) -> Any:
        paths = [value] if isinstance(value, str | os.PathLike) else value or ()
        return [cls._one(path) for path in paths] if isinstance(paths, Iterable) else paths

    @field_validator("landcover", "landcover_table", mode="before")
    @classmethod
    def _one(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value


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
        has_classes = self.landcover or (self.surfaces and self.landcover_table)
        if bool(has_classes) != bool(self.landcover_table):
            raise ValueError("--landcover and --landcover-table go together; give both")
        if (self.landcover or self.surfaces or self.no_go) and not self.rasters:
            raise ValueError("land cover, surfaces and no-go shapes lie on a terrain; add --dem")
        return self

    @property
    def is_network(self) -> bool:
        return any(map(network_format, self.paths))

    @property
    def rasters(self) -> tuple[str, ...]:
        return self.dem if self.is_network else self.paths

    @property
    def named_files(self) -> list[str]:
        layers = (self.landcover, self.landcover_table, *self.surfaces, *self.no_go)
        return [*self.paths, *self.dem, *filter(None, layers)]

    def map_id(self, files_digest: str) -> str:
        """The id under which a server keeps these files, read in this way."""
        spec = json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True)
        return hashlib.sha256((spec + files_digest).encode()).hexdigest()

    def bundled(self) -> tuple["MapSpec", dict[str, Path]]:
        """The spec by names in a bundle, and that bundle's files. Only headers are read."""
        from terrain.raster.reader import tile_paths
        from terrain.raster.source import open_raster

        tiles = [str(path) for path in tile_paths(self.rasters)] if self.rasters else []
        spec = MapSpec.of(self, **{"dem" if self.is_network else "paths": tiles})
        with track_inputs() as files:
            for path in spec.named_files:
                input_path(path)
            for path in filter(None, [*tiles, self.landcover]):
                with open_raster(path):  # which notes its side files
                    pass
        bundle = Bundle(files)
        return spec._renamed(bundle.relocation.name_of), bundle

    def _renamed(self, rename: Callable[[str], str]) -> "MapSpec":
        changes = {
            key: rename(value) if isinstance(value, str) else list(map(rename, value))
            for key, value in self
            if isinstance(value, str | tuple)
        }
        return MapSpec.of(self, **changes)


MapSource = MapSpec | PathLike | Sequence[PathLike]
