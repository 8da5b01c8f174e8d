"""Vehicle classes, under SUMO's names, and sets of them as bit masks."""

from typing import Any

from navcore.errors import InputError, suggest
from navcore.kernels.jit import formula

CLASS_NAMES = (
    "private", "emergency", "authority", "army", "vip", "pedestrian", "passenger", "hov", "taxi",
    "bus", "coach", "delivery", "truck", "trailer", "motorcycle", "moped", "bicycle", "evehicle",
    "tram", "rail_urban", "rail", "rail_electric", "rail_fast", "ship", "container", "cable_car",
    "subway", "aircraft", "wheelchair", "scooter", "drone", "custom1", "custom2",
)  # fmt: skip
ALL_CLASSES = (1 << len(CLASS_NAMES)) - 1
IGNORING = 0
"""The class that every lane admits."""

_FORMER_NAMES = {
    "public_emergency": "emergency",
    "public_authority": "authority",
    "public_army": "army",
    "public_transport": "bus",
    "transport": "truck",
    "lightrail": "tram",
    "cityrail": "rail_urban",
    "rail_slow": "rail",
}
CLASS_BITS = {name: 1 << bit for bit, name in enumerate(CLASS_NAMES)}
CLASS_BITS |= {old: CLASS_BITS[new] for old, new in _FORMER_NAMES.items()}
CLASS_BITS |= {"ignoring": IGNORING, "all": ALL_CLASSES}


def class_mask(names: str) -> int:
    """The mask of one class, or of several with spaces between them."""
    mask = 0
    for name in names.split():
        if name not in CLASS_BITS:
            raise InputError(f"'{name}' is not a vehicle class; {suggest(name, CLASS_NAMES)}")
        mask |= CLASS_BITS[name]
    return mask


def class_names(mask: int) -> list[str]:
    return [name for name in CLASS_NAMES if mask & CLASS_BITS[name]]


@formula
def admits(allowed: Any, vehicle_class: int) -> Any:
    """Whether a lane's or link's `allowed` admits the class. NumPy arrays work too."""
    return (allowed & vehicle_class) == vehicle_class


MOTOR_VEHICLES = class_mask(
    "private emergency authority army vip passenger hov taxi bus coach delivery truck trailer "
    "motorcycle moped evehicle custom1 custom2"
)
