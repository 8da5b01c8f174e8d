"""The episode file, and the arguments of the commands that add to a running episode."""

import math
import re
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, field_validator, model_validator

from navcore.errors import InputError
from navcore.knobs import Knob, Settings, knob
from navsim.control.plugins import ControllerEntry
from navsim.crowd.setup.knobs import CrowdSettings, RouteKnobs, SurfaceKnobs, TerrainKnobs
from navsim.crowd.setup.missions import LONGEST_S, Mission, Obstacle
from planners.trips import Coordinates, Point, Trip
from plant.records import PLANT_KINDS
from plant.vehicle import Vehicle
from terrain.frame import Bounds
from terrain.grid import Grid
from terrain.options import TerrainOptions

POINT = "map units"


class Stop(Settings):
    at: Point = knob(..., POINT, "Where it is.")
    dwell_s: float | None = knob(
        None,
        "s",
        "How long to stay, in place of the group's; 0 drives through.",
        ge=0,
        le=LONGEST_S,
    )

    @model_validator(mode="before")
    @classmethod
    def _bare_point(cls, data: Any) -> Any:
        return {"at": data} if isinstance(data, list | tuple) else data


class TripEntry(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    start: Point = Field(alias="from", description="The start.", json_schema_extra={"unit": POINT})
    to: Point = knob(..., POINT, "The goal.")
    stops: list[Stop] = knob([], "", "On the way, in order.")
    name: str = knob("", "", "The vehicle's name.", max_length=200)
    depart_s: float | None = knob(None, "s", "In place of the group's.", ge=0, le=LONGEST_S)
    heading_rad: float | None = knob(None, "rad", "At the start; by default the route's own.")
    speed_mps: float = knob(0.0, "m/s", "At the start.", ge=0, le=120)


class RandomEntry(Settings):
    count: int = knob(..., "", "How many vehicles.", ge=1)
    area: Bounds | None = knob(None, POINT, "West, south, east, north; by default the whole map.")
    least_distance_m: float | None = knob(
        None, "m", "Between a trip's ends; by default a fifth of the area's extent.", ge=0
    )
    start: Point | None = Field(
        None, alias="from", description="One start for all.", json_schema_extra={"unit": POINT}
    )
    to: Point | None = knob(None, POINT, "One goal for all, such as a depot.")


class Orders(Settings):
    """What the vehicles of a group have in common."""

    vehicle: str | Vehicle = knob("hmmwv", "", "A preset, a vehicle file, or that file's keys.")
    payload_kg: float | None = knob(None, "kg", "In place of the vehicle's.", ge=0, le=2e5)
    plant: Literal["kinematic", "bicycle", "planar", "full"] = knob(
        PLANT_KINDS[0], "", "What moves it."
    )
    coordinates: Coordinates = knob("map", "", "How the group's points are written.")
    dwell_s: float = knob(0.0, "s", "At each stop; 0 drives through.", ge=0, le=LONGEST_S)
    direct: bool = knob(False, "", "Plan no route: let the forces steer to the goal.")
    stays: bool = knob(False, "", "Whether a vehicle stays in the scene once it has arrived.")
    route: RouteKnobs | None = knob(None, "", "Keys of `route`, for this group alone.")

    @field_validator("plant", "coordinates", mode="before")
    @classmethod
    def _any_case(cls, name: Any) -> Any:
        return name.strip().lower() if isinstance(name, str) else name

    def mission(self, vehicle: Vehicle, trip: Any, **details: Any) -> Mission:
        shared = {"plant": self.plant, "direct": self.direct, "stays": self.stays}
        return Mission(trip, vehicle, route=self.route, **{**shared, **details})

    def mission_for(self, vehicle: Vehicle, entry: TripEntry, depart_s: float) -> Mission:
        vias = tuple(stop.at for stop in entry.stops)
        return self.mission(
            vehicle,
            Trip(
                entry.start, entry.to, vias, entry.heading_rad, None, entry.name, self.coordinates
            ),
            depart_s=depart_s if entry.depart_s is None else entry.depart_s,
            dwell_s=[
                self.dwell_s if stop.dwell_s is None else stop.dwell_s for stop in entry.stops
            ],
            speed_mps=entry.speed_mps,
        )


class Group(Orders):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = knob("", "", "Vehicles without a name get this one and a number.", max_length=200)
    trips: str | list[TripEntry] | None = knob(None, "", "A trips table, or a list of trips.")
    random: RandomEntry | None = None
    depart_s: float = knob(0.0, "s", "When the first vehicle departs.", ge=0, le=LONGEST_S)
    interval_s: float = knob(0.0, "s", "Between one departure and the next.", ge=0, le=1e6)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (not self.trips) == (self.random is None):
            raise ValueError("give either 'trips' or 'random'")
        return self


class NewVehicle(Orders, TripEntry):
    """The arguments of the command `add_vehicle`."""


class Shape(Settings):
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
        frame, points = grid.frame, np.array(self.points)
        if self.coordinates != "map":
            points = np.column_stack(
                frame.crs_to_map(*points.T[:: -1 if self.coordinates == "latlon" else 1])
            )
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


class ObstacleEntry(Shape):
    file: str | None = knob(
        None, "", "GeoJSON, in place of points. A feature may have its own from_s and until_s."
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
    classes: str | None = knob(None, "", "The table of what each class is like.")
    areas: str | None = knob(None, "", "GeoJSON areas with their own grip, rolling and risk.")


class EpisodeFile(CrowdSettings):
    version: Literal[1] = knob(1, "", "The version of this format.")
    seed: int = knob(0, "", "The seed of everything random.", ge=0, lt=2**63)
    dt: float = knob(0.05, "s", "The length of a tick.", ge=1e-3, le=10)
    duration: float | None = knob(
        None, "s", "It ends then, or when no vehicle has more to do.", ge=0, le=LONGEST_S
    )
    terrain: TerrainEntry
    surface: SurfaceEntry = SurfaceEntry()
    net: str | None = knob(None, "", "The file of a coefficient net.")
    obstacles: list[ObstacleEntry] = knob([], "", "What blocks the way, for ever or for a time.")
    fleet: list[Group] = knob(..., "", "Groups of vehicles.")
    controllers: list[ControllerEntry] = knob([], "", "Python controllers for some vehicles.")

    @field_validator("obstacles", "fleet", "controllers", mode="before")
    @classmethod
    def _one_is_a_list(cls, data: Any) -> Any:
        return [data] if isinstance(data, str | dict) else data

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
    lists = re.compile(r"\b(fleet|obstacles|controllers|trips|stops)\.")
    return [replace(row, key=lists.sub(r"\1.N.", row.key)) for row in rows]


def _group_knob(name: str) -> Knob:
    field = Group.model_fields[name]
    return Knob(f"fleet.{name}", field.description or "", "", "", field.default)
