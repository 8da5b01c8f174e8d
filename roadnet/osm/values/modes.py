"""OpenStreetMap's transport modes as vehicle classes, and what its access values grant them."""

from roadnet.classes import MOTOR_VEHICLES, class_mask
from roadnet.rules import Access

BICYCLE = class_mask("bicycle")
VEHICLES = MOTOR_VEHICLES | BICYCLE
MODES = {
    "access": VEHICLES,
    "vehicle": VEHICLES,
    "motor_vehicle": MOTOR_VEHICLES,
    "motorcar": MOTOR_VEHICLES & ~class_mask("motorcycle moped"),
    "goods": class_mask("delivery"),
    "hgv": class_mask("truck trailer"),
    "hgv_articulated": class_mask("trailer"),
    "trailer": class_mask("trailer"),
    "psv": class_mask("bus taxi"),
    "bus": class_mask("bus"),
    "tourist_bus": class_mask("coach"),
    "coach": class_mask("coach"),
    "taxi": class_mask("taxi"),
    "emergency": class_mask("emergency authority"),
    "motorcycle": class_mask("motorcycle"),
    "moped": class_mask("moped"),
    "bicycle": BICYCLE,
}
"""From the general to the particular, which overrides it."""

_OPEN = ("yes", "permissive", "designated", "official", "public", "unknown", "discouraged")
_CLOSED = (
    "no", "permit", "agricultural", "forestry", "military", "restricted", "use_sidepath",
    "dismount", "unsuitable",
)  # fmt: skip
_LOCAL = ("destination", "customers", "customer", "residents", "local", "visitors", "guests")
_GRANTS = {
    **dict.fromkeys(_OPEN, (VEHICLES, Access.OPEN)),
    **dict.fromkeys(_LOCAL, (VEHICLES, Access.LOCAL)),
    **dict.fromkeys(_CLOSED, (0, Access.CLOSED)),
    **{mode: (classes, Access.OPEN) for mode, classes in MODES.items()},
    **dict.fromkeys(("private", "employees", "staff", "members"), (VEHICLES, Access.PRIVATE)),
    "delivery": (MODES["goods"] | MODES["hgv"], Access.LOCAL),
}


def grants(text: str) -> list[tuple[int, Access]] | None:
    """The classes that a value such as "delivery;psv" admits, and how far, the freest last."""
    known = [_GRANTS[word] for part in text.lower().split(";") if (word := part.strip()) in _GRANTS]
    return (
        [(VEHICLES, Access.CLOSED), *sorted(known, key=lambda grant: grant[1])] if known else None
    )
