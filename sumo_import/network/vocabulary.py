"""The words of SUMO's networks, old and new. Each function raises ValueError for an unknown one."""

import math
from collections import Counter
from collections.abc import Callable, Mapping

from roadnet.building.wiring import UNKNOWN_TURN
from roadnet.classes import ALL_CLASSES, CLASS_BITS
from roadnet.tables import EdgeKind, JunctionKind, LinkState, Structure, Turn

STRUCTURES = {"bridge": Structure.BRIDGE, "tunnel": Structure.TUNNEL, "ferry": Structure.FERRY}
"""Parameters that netconvert copies from OpenStreetMap when asked to."""


def _one_of(attribute: str, choices: Mapping[str, int]) -> Callable[[str], int]:
    def choose(text: str) -> int:
        found = choices.get(text, choices.get(text.lower()))
        if found is None:
            raise ValueError(f"its {attribute} '{text[:40]}' is none that SUMO knows")
        return int(found)

    return choose


edge_kind = _one_of(
    "function",
    {kind.name.lower(): kind for kind in EdgeKind}
    | dict.fromkeys(("", "source", "sink"), EdgeKind.NORMAL),
)
junction_kind = _one_of(
    "type",
    {kind.name.lower(): kind for kind in JunctionKind}
    | {"none": JunctionKind.UNREGULATED, "unknown": JunctionKind.PRIORITY},
)
turn = _one_of(
    "dir", {**{chr(turn): turn for turn in Turn}, "invalid": UNKNOWN_TURN, "": UNKNOWN_TURN}
)
link_state = _one_of(
    "state", {chr(state): state for state in LinkState} | {"t": LinkState.OFF_BLINKING}
)


def is_true(text: str) -> bool:
    return text.lower() in ("1", "true", "yes", "on", "x")


def size(text: str) -> float:
    if not 0 <= (value := float(text)) < math.inf:
        raise ValueError(f"{text[:40]} is negative or not finite")
    return value


def half_of_pair(text: str, place: int) -> int:
    """One lane index of "0:1"."""
    halves = text.split(":")
    if len(halves) != 2 or max(map(len, halves)) > 6:
        raise ValueError(f"its lane '{text[:40]}' is not two indices, as in 0:1")
    return int(halves[place])


class Permissions:
    """Makes masks from `allow` and `disallow`, and counts the classes that it does not know."""

    def __init__(self, skipped: Counter[str]) -> None:
        self.skipped = skipped
        self.masks: dict[tuple[str | None, str | None], int] = {}

    def __call__(self, lists: tuple[str | None, str | None]) -> int:
        if lists not in self.masks:
            allow, disallow = lists
            self.masks[lists] = (
                self._mask(allow) if allow else ALL_CLASSES & ~self._mask(disallow or "")
            )
        return self.masks[lists]

    def _mask(self, names: str) -> int:
        mask = 0
        for name in names.split():
            if name not in CLASS_BITS:
                self.skipped[f"lists with the vehicle class '{name[:40]}'"] += 1
            mask |= CLASS_BITS.get(name, 0)
        return mask
