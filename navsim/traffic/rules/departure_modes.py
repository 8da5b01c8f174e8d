"""How a departing vehicle's lane, place and speed are chosen."""

from enum import IntEnum


class LaneRule(IntEnum):
    """How the lane to depart on is chosen: SUMO's `departLane`."""

    GIVEN = 0
    FIRST = 1
    RANDOM = 2
    FREE = 3
    ALLOWED = 4
    BEST = 5
    BEST_PROB = 6


class PlaceRule(IntEnum):
    """SUMO's `departPos`."""

    GIVEN = 0
    BASE = 1
    RANDOM = 2
    FREE = 3
    RANDOM_FREE = 4
    LAST = 5
    STOP = 6


class SpeedRule(IntEnum):
    """SUMO's `departSpeed`."""

    GIVEN = 0
    RANDOM = 1
    MAX = 2
    DESIRED = 3
    LIMIT = 4
    LAST = 5
    AVG = 6
