"""The study file."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from navcore.knobs import Settings, knob
from navcore.limits import Limit
from navsim.logs.options import Conditions, TraceOptions
from navsim.manoeuvres.options import ManoeuvreOptions
from navsim.maps.spec import MapLayers
from planners.requests.options import RouteOptions
from plant.environment import EnvironmentKeys
from plant.vehicle import Vehicle
from terrain.options import TerrainOptions

MAX_RUNS = Limit("study_runs", 100_000, "runs in a study")

KEYS_OF_KIND = {
    "trips": ("trips", "map", *MapLayers.model_fields, "coordinates", "vehicle", "route", "drive"),
    "cycle": ("cycle", "map", "dem", "terrain", "vehicle", "trace", "conditions"),
    "episode": (
        "episode", "loader", "dem", "dem_options", "dt_s", "duration_s", "plant", "controllers",
    ),
    "day": ("day", "iterations", "time_limit_s"),
    "manoeuvre": ("manoeuvre", "vehicle", "plant", "procedure"),
}  # fmt: skip
KINDS_WITH_FILES = ("episode", "day")
"""Their own files take the keys that the base does not have."""
CASE_NAME = "name"


class Base(MapLayers):
    """What every run starts from: `trips`, a `cycle`, an `episode`, a `day` or a `manoeuvre`."""

    trips: str | None = knob(None, "", "A table of trips to plan on `map`.")
    cycle: str | None = knob(None, "", "A speed trace or a logged trip.")
    episode: str | None = knob(None, "", "An episode .yaml, a .sumocfg or an .xosc.")
    day: str | None = knob(None, "", "A fleet's day to plan.")
    manoeuvre: str | None = knob(None, "", "A handling or braking test, such as step-steer.")
    values: dict[str, Any] = knob({}, "", "By dotted key, what every run sets.")

    map: tuple[str, ...] = knob((), "", "Height rasters, or a road network.")
    coordinates: Literal["map", "lonlat", "latlon"] = knob(
        "map", "", "How the trips' points are written."
    )
    vehicle: str | Vehicle | None = knob(None, "", "A preset, a vehicle file, or its keys.")
    route: RouteOptions = RouteOptions()
    drive: str | None = knob(None, "", "A plant on which each route is also driven.")

    trace: TraceOptions = TraceOptions()
    conditions: Conditions = Conditions()
    procedure: ManoeuvreOptions = ManoeuvreOptions()

    loader: str | None = knob(None, "", "'cosim' runs a .sumocfg in a real SUMO.")
    dem_options: TerrainOptions = TerrainOptions()
    dt_s: float | None = knob(None, "s", "The length of a tick.", gt=0)
    duration_s: float | None = knob(None, "s", "Stop after this long.", ge=0)
    plant: str | None = knob(None, "", "The plant of every vehicle that has one, or an FMU.")
    controllers: bool = knob(True, "", "Whether a scenario's controllers take part.")

    iterations: int | None = knob(
        None, "", "Of the search for a day's plan; 30,000 by default.", ge=1
    )
    time_limit_s: float | None = knob(None, "s", "Search this long instead.", gt=0)

    @model_validator(mode="before")
    @classmethod
    def _bare_keys_as_values(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(values := data.get("values", {}), dict)):
            return data
        bare = ManoeuvreOptions if "manoeuvre" in data else EnvironmentKeys
        moved = {key: data[key] for key in bare.model_fields if key in data}
        rest = {key: value for key, value in data.items() if key not in moved}
        return rest | {"values": moved | values} if moved else data

    @model_validator(mode="after")
    def _of_one_kind(self) -> Self:
        kinds = [kind for kind in KEYS_OF_KIND if kind in self.model_fields_set]
        if len(kinds) != 1:
            raise ValueError(
                "give one of 'trips' (with 'map'), 'cycle', 'day', 'manoeuvre' and 'episode', "
                "which also takes a .sumocfg or an .xosc"
            )
        for key in sorted(self.model_fields_set - {"values", *KEYS_OF_KIND[self.kind]}):
            raise ValueError(
                f"'{key}' does not go with '{self.kind}'; remove it"
                + f", or put it under 'values' if the {self.kind} has it"
                * (self.kind in KINDS_WITH_FILES)
            )
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KEYS_OF_KIND if kind in self.model_fields_set)


class Study(Settings):
    version: Literal[1] = knob(1, "", "The version of this format.")
    name: str = knob("", "", "The report's title.", max_length=200)
    base: Base
    grid: dict[str, list[Any]] = knob({}, "", "Values by dotted key; every combination is run.")
    cases: list[dict[str, Any]] = knob([], "", "Combinations by hand, each with the whole grid.")
    baseline: dict[str, Any] = knob({}, "", "The values that others are compared with.")
    repeats: int = knob(1, "", "Runs of each case.", ge=1)
    seed: int = knob(0, "", "The root of every run's seed.", ge=0, lt=2**63)
    common_seeds: bool = knob(False, "", "Whether all cases share the seed of each repeat.")
    confidence: float = knob(0.95, "", "Of the savings' intervals.", ge=0.5, le=0.999)
    timeout_s: float = knob(3600.0, "s", "A run is stopped after this long.", gt=0, le=1e6)

    @model_validator(mode="before")
    @classmethod
    def _kind_of_the_sweep(cls, data: Any) -> Any:
        """The base need not name a file that every case replaces."""
        base = data.get("base", {}) if isinstance(data, dict) else None
        if not isinstance(base, dict) or base.keys() & KEYS_OF_KIND:
            return data
        parts = [data.get("grid"), *(data["cases"] if isinstance(data.get("cases"), list) else [])]
        swept = {key for part in parts if isinstance(part, dict) for key in part}
        kinds = dict.fromkeys(swept & KEYS_OF_KIND.keys())
        return {**data, "base": base | kinds} if kinds else data

    @field_validator("name", mode="before")
    @classmethod
    def _as_text(cls, name: Any) -> Any:
        return str(name) if isinstance(name, int | float) else name

    @field_validator("base", mode="before")
    @classmethod
    def _bare_episode(cls, base: Any) -> Any:
        return {"episode": base} if isinstance(base, str) else base

    @field_validator("baseline", mode="before")
    @classmethod
    def _named_case(cls, baseline: Any) -> Any:
        return {CASE_NAME: baseline} if isinstance(baseline, str | int) else baseline

    @field_validator("grid", mode="before")
    @classmethod
    def _spelt_out(cls, grid: Any) -> Any:
        if not isinstance(grid, dict):
            return grid
        axes = list(_axes(grid, ""))
        if len(dict(axes)) < len(axes):
            raise ValueError("a key is given twice; keep one")
        return dict(axes)


class GridRange(Settings):
    """`{from: 0, to: 1000, step: 250}`; the end is included."""

    start: Decimal = Field(alias="from")
    to: Decimal = knob(..., "", "The last value.")
    step: Decimal = knob(..., "", "Between two values.", gt=0)

    def values(self, key: str) -> list[float]:
        count = (self.to - self.start) / self.step + 1
        MAX_RUNS.check(float(count), key, "take a longer step")
        exact = (self.start + index * self.step for index in range(int(count)))
        return [int(value) if value == int(value) else float(value) for value in exact]


def _axes(grid: dict[Any, Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for name, given in grid.items():
        key = f"{prefix}{name}".strip()
        if isinstance(given, dict) and {"from", "step"} & given.keys():
            given = GridRange.checked(given, key).values(key)
        if isinstance(given, dict) and given:
            yield from _axes(given, f"{key}.")
        elif given in ([], {}, None):
            raise ValueError(f"{key} has no values; list some, as in [1, 2]")
        else:
            yield key, given if isinstance(given, list) else [given]
