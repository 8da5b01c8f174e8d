"""How to read a speed trace, and the conditions in which it is driven."""

from typing import Any, Literal

from pydantic import ValidationInfo, field_validator

from navcore.io.tables.units import SPEED
from navcore.knobs import Settings, knob
from navsim.logs.readers.units import GRADE, HEIGHT
from plant.constants import ROAD_GRIP
from plant.environment import EnvironmentKeys


class TraceOptions(Settings):
    time_column: str | None = knob(None, "", "The column of times.")
    speed_column: str | None = knob(None, "", "The column of speeds.")
    grade_column: str | None = knob(None, "", "The column of grades.")
    height_column: str | None = knob(None, "", "The column of heights.")
    track: str | None = knob(None, "", "The one to read, of several vehicles or tracks in a file.")
    track_column: str | None = knob(None, "", "The column that tells vehicles apart.")
    speed_unit: Literal["m/s", "km/h", "mph", "ft/s", "knots"] | None = knob(
        None, "", "The unit of the speeds, where the header has none."
    )
    grade_unit: Literal["ratio", "percent", "deg", "rad"] | None = knob(
        None, "", "The unit of the grades, where the header has none; by default rise over run."
    )
    height_unit: Literal["m", "ft"] | None = knob(
        None, "", "The unit of the heights, where the header has none; by default metres."
    )
    smoothing_m: float | None = knob(
        None, "m", "Smooth the heights: bumps up to six times this long are removed.", ge=0, le=5000
    )
    flat: bool = knob(False, "", "Drive on the level, whatever grades or heights there are.")

    @field_validator("track", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int) else value

    @field_validator("speed_unit", "grade_unit", "height_unit", mode="before")
    @classmethod
    def _any_spelling(cls, value: Any, info: ValidationInfo) -> Any:
        units = {"speed_unit": SPEED, "grade_unit": GRADE, "height_unit": HEIGHT}
        return units[str(info.field_name)].find(str(value)) or value


class FitConditions(EnvironmentKeys):
    """What held for all the trips of a fit. None of it becomes part of the fitted vehicle."""

    payload_kg: float | None = knob(None, "kg", "The load carried, people included.", ge=0, le=2e5)


class Conditions(EnvironmentKeys):
    grip: float = knob(ROAD_GRIP, "", "The dry road's friction coefficient.", ge=0.05, le=2)
    tolerance_mps: float = knob(
        0.5, "m/s", "How far the vehicle may be off the trace and still follow it.", gt=0, le=50
    )
