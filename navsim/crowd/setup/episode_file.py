"""The episode file, and the arguments of the commands that add to a running episode."""

import math
import re
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import field_validator, model_validator

from navcore.errors import InputError
from navcore.knobs import Knob, Settings, knob
from navsim.control.outside_plants import PLANTS_HELP, PlantEntry
from navsim.control.plugins import ControllerEntry
from navsim.crowd.setup.knobs import CrowdSettings, SurfaceKnobs, TerrainKnobs
from navsim.crowd.setup.missions import Obstacle
from navsim.fleet.schema import (
    LONGEST_S,
    POINT,
    STATIONS_HELP,
    Group,
    GroupSettings,
    StationList,
    TripEntry,
)
from navsim.maps.spec import MapSpec
from planners.requests.trips import Coordinates, Point
from plant.vehicle import Vehicle
from terrain.grid import Grid
from terrain.options import SEA_HELP, Sea, TerrainOptions


class NewVehicle(GroupSettings, TripEntry):
    """The arguments of the command `add_vehicle`."""


class ObstacleShape(Settings):
    """The arguments of the command `add_obstacle`."""

    points: list[Point] = knob(
        [], POINT, "A polygon's corners, or one or two points with a radius.", max_length=100_000
    )
    radius_m: float = knob(0.0, "m", "Widens the shape.", ge=0, le=1e6)
    coordinates: Coordinates = knob("map", "", "How the points are written.")
    from_s: float = knob(0.0, "s", "When it appears.", ge=0, le=LONGEST_S)
    until_s: float | None = knob(None, "s", "When it expires; by default never.", gt=0)
    known: bool = knob(False, "", "With sensing on: whether it is known without being seen.")

    def obstacle(self, geometry: Any) -> Obstacle:
        return Obstacle(geometry, self.from_s, self.until_s or math.inf, self.known)

    def geometry(self, grid: Grid) -> Any:
        """In map coordinates. Unlike a trip's points, these may lie off the map."""
        import shapely

        if not self.points:
            raise InputError("the obstacle has no points; give a polygon's corners")
        points = np.column_stack(grid.frame.from_written(self.points, self.coordinates))
        if not (
            np.isfinite(points).all()
            and shapely.box(*grid.bounds).intersects(shapely.envelope(shapely.multipoints(points)))
        ):
            grid.locate(self.points[0], self.coordinates)
        shape = [shapely.Point, shapely.LineString, shapely.Polygon][min(len(points), 3) - 1](
            points.squeeze()
        )
        return self.widened(shape, grid)

    def widened(self, shape: Any, grid: Grid) -> Any:
        import shapely

        if not self.radius_m:
            return shape
        frame = grid.frame
        widened = shapely.transform(shape, frame.to_world, interleaved=False).buffer(self.radius_m)
        return shapely.transform(widened, frame.to_map, interleaved=False)


class ObstacleEntry(ObstacleShape):
    file: str | None = knob(
        None, "", "A GIS file, in place of points. A feature may have its own from_s and until_s."
    )

    @model_validator(mode="before")
    @classmethod
    def _bare_file(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.points) == bool(self.file):
            raise ValueError("give either 'points' or 'file'")
        if self.until_s is not None and self.until_s <= self.from_s:
            raise ValueError("until_s must be later than from_s")
        return self


class TerrainEntry(TerrainKnobs, TerrainOptions):
    file: str | list[str] = knob(..., "", "A height raster, several tiles, or a folder of them.")

    @model_validator(mode="before")
    @classmethod
    def _bare_file(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str | list) else data


class SurfaceEntry(SurfaceKnobs):
    landcover: str | None = knob(None, "", "A raster of land-cover classes.")
    classes: str | None = knob(None, "", "The table of what each class is like, or 'worldcover'.")
    areas: str | list[str] | None = knob(
        None, "", "GIS files of areas with their own grip, rolling and risk."
    )
    tracks: str | list[str] | None = knob(None, "", "Lines of firm ground, which bridge water.")
    soil: str | None = knob(None, "", "A built-in soil, such as 'dry-sand'.")
    sea: Sea = knob("auto", "", SEA_HELP)

    @model_validator(mode="after")
    def _classes_are_used(self) -> Self:
        if self.landcover and not self.classes:
            raise ValueError("land cover needs a table of its classes; name one under 'classes'")
        if self.classes and not (self.landcover or self.areas or self.tracks):
            raise ValueError("'classes' describes 'landcover' or 'areas'; give one of them")
        return self


class EpisodeFile(CrowdSettings):
    version: Literal[1] = knob(1, "", "The version of this format.")
    seed: int = knob(0, "", "The seed of everything random.", ge=0, lt=2**63)
    dt: float = knob(0.05, "s", "The length of a tick.", ge=1e-3, le=10)
    duration: float | None = knob(
        None, "s", "It ends then, or when no vehicle has more to do.", ge=0, le=LONGEST_S
    )
    terrain: TerrainEntry
    surface: SurfaceEntry = SurfaceEntry()
    net: str | None = knob(None, "", "A neural network that adjusts the navigator's gains.")
    obstacles: list[ObstacleEntry] = knob([], "", "What blocks the way, for ever or for a time.")
    stations: StationList = knob([], "", STATIONS_HELP)
    fleet: list[Group] = knob(..., "", "Groups of vehicles.")
    controllers: list[ControllerEntry] = knob([], "", "Python or FMU controllers of some vehicles.")
    plants: list[PlantEntry] = knob([], "", PLANTS_HELP)

    @field_validator("obstacles", "fleet", "controllers", "plants", mode="before")
    @classmethod
    def _one_is_a_list(cls, data: Any) -> Any:
        return [data] if isinstance(data, str | dict) else data

    def map_spec(self) -> MapSpec:
        reading = self.terrain.model_dump(include=set(TerrainOptions.model_fields))
        surface = self.surface
        layers = surface.model_dump(include={"landcover", "tracks", "soil", "sea"})
        layers["landcover_table"] = surface.classes
        return MapSpec.of(self.terrain.file, terrain=reading, surfaces=surface.areas, **layers)

    def settings(self) -> CrowdSettings:
        """The part that may also change while the episode runs."""
        keys: dict[str, Any] = dict.fromkeys(CrowdSettings.model_fields, True)
        keys.update(terrain=set(TerrainKnobs.model_fields), surface=set(SurfaceKnobs.model_fields))
        return CrowdSettings.checked(self.model_dump(include=keys, exclude_unset=True), "episode")


def all_knobs() -> list[Knob]:
    """Every key of an episode file. `N` stands for a position in a list, from 0."""
    rows: list[Knob] = []
    for row in EpisodeFile.knobs():
        if row.key == "vehicle":
            rows += Vehicle.knobs("vehicle.")
        elif row.key == "fleet.payload_kg":
            rows += [_group_knob("vehicle"), _group_knob("trips"), _group_knob("route"), row]
        elif not row.key.startswith(("fleet.vehicle.", "fleet.route.")):
            rows.append(row)
    lists = re.compile(r"\b(fleet|obstacles|controllers|plants|trips|stops|stations)\.")
    return [replace(row, key=lists.sub(r"\1.N.", row.key)) for row in rows]


def _group_knob(name: str) -> Knob:
    field = Group.model_fields[name]
    return Knob(f"fleet.{name}", field.description or "", "", "", field.default)
