"""The joints of a suspension at rest: x ahead, y sideways and z up, from any origin."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from navcore.knobs import Settings, knob


def _three_numbers(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 3:
        raise ValueError("give three numbers, as [x, y, z] in metres")
    return value


Coordinate = Annotated[float, Field(ge=-1e5, le=1e5)]
Point = Annotated[tuple[Coordinate, Coordinate, Coordinate], BeforeValidator(_three_numbers)]


class Hardpoints(Settings):
    """What both linkages have: a lower arm, a tie rod and the upright that carries the wheel."""

    wheel_centre: Point = knob(..., "m", "As [x, y, z], like the joints.")
    lower_front: Point = knob(..., "m", "The lower arm's front pivot on the body.")
    lower_rear: Point = knob(..., "m", "Its rear pivot.")
    lower_outer: Point = knob(..., "m", "Its ball joint on the upright.")
    tie_rod_inner: Point = knob(..., "m", "On the rack, or on the body for a toe link.")
    tie_rod_outer: Point = knob(..., "m", "On the upright.")


class DoubleWishbone(Hardpoints):
    upper_front: Point = knob(..., "m", "The upper arm's front pivot on the body.")
    upper_rear: Point = knob(..., "m", "Its rear pivot.")
    upper_outer: Point = knob(..., "m", "Its ball joint on the upright.")


class MacPherson(Hardpoints):
    strut_top: Point = knob(..., "m", "The strut's mount on the body.")
    strut_lower: Point | None = knob(
        None, "m", "A point of the strut's axis on the upright; by default `lower_outer`."
    )
