"""The storyboard's triggers as tables."""

from enum import IntEnum
from typing import NamedTuple

from navcore.arrays import Bools, Floats, Int8, Int32, Int32s, Record, Records
from openscenario.kernels.records import Metric
from roadnet.opendrive.kernels.tables import Span


class ConditionKind(IntEnum):
    """Those before SPEED are a <ByValueCondition>, and the others a <ByEntityCondition>."""

    TIME = 0
    VALUE = 1
    TIME_OF_DAY = 2
    ELEMENT_STATE = 3
    SPEED = 4
    RELATIVE_SPEED = 5
    ACCELERATION = 6
    TRAVELLED = 7
    STANDSTILL = 8
    OFF_ROAD = 9
    END_OF_ROAD = 10
    ANGLE = 11
    DISTANCE = 12
    HEADWAY = 13
    TIME_TO_COLLISION = 14
    COLLISION = 15
    CLEARANCE = 16


class Rule(IntEnum):
    EQUAL = 0
    NOT_EQUAL = 1
    GREATER = 2
    GREATER_OR_EQUAL = 3
    LESS = 4
    LESS_OR_EQUAL = 5


class ConditionEdge(IntEnum):
    NONE = 0
    RISING = 1
    FALLING = 2
    EITHER = 3


class Condition(Record):
    kind: Int8
    rule: Int8
    edge: Int8
    ends_group: bool
    value: float
    slot: Int32
    """Its index in `values`. Two kinds use the next slot as well. ELEMENT_STATE: how often the
    state has been entered, and whether it holds now. TIME_OF_DAY: its value at 0 s, and its rate.
    """
    triggering: Span
    """The triggering entities, in `members`."""
    all_triggering: bool
    other: Int32
    """The entity or the marker that it refers to."""
    others: Span
    metric: Metric
    angle_rad: float
    behind_m: float
    lane_ranges: Span
    """Pairs in `members`."""
    opposite_lanes: bool
    delay_ticks: Int32
    history: int
    """Where its last `delay_ticks` + 1 results begin in `history`."""

    seen: float
    """For ELEMENT_STATE, the count of entries at the last test."""
    tested: bool
    held: bool
    held_from_first: bool
    """It has been true at every test, and so has had no rising edge."""


class Trigger(Record):
    """Fires if all conditions of any group hold, or if it has none."""

    conditions: Span
    armed: bool
    armed_tick: int


class TriggerTables(NamedTuple):
    triggers: Records
    """Parents first, in file order; an element's stop trigger before its start trigger."""
    conditions: Records
    members: Int32s
    values: Floats
    history: Bools
