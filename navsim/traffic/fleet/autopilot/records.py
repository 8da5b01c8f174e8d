"""What the autopilots keep."""

from typing import NamedTuple

from navcore.arrays import Bools, Int32, Record, Records
from navsim.traffic.fleet.plans.route_plans import RoutePlans
from plant.records import Command, State
from plant.tracking.path_follower import (
    Follower,
)
from plant.tracking.records import DrivingStyle
from roadnet.nearest import LaneGrid

COMMAND_PERIOD_S = 0.1
CRAWL_MPS = 1.5
"""Neither straying nor a lane change that is under way slows a vehicle below this."""
SIDEWAYS_MPS, SIDEWAYS_PER_M = 1.2, 0.35
"""A lane change is no quicker, and no steeper, than this."""


class Autopilot(Record):
    """One for each slot of the plants."""

    front_m: float  # from the rear axle to the front bumper
    style: DrivingStyle  # for when it has left its plan
    odometer_m: float  # of the front bumper, running ahead of the car's own within a tick
    located_m: float  # the plant's own distance, when that was last moved on
    offset_m: float  # of the rear axle, to the left of the path
    shift_m: float  # the offset aimed for, which shrinks to 0 during a lane change
    follower: Follower  # on the planned speeds
    line: Follower  # on the planned line of a tight turn
    turn: int  # the row of the next one, or of the one that it is in
    in_turn: bool
    route_m: float  # added to the odometer, it gives the rear axle's distance along that route
    leg_row: int  # added to the car's leg, it gives the row in `RoutePlans.legs`
    on_route: bool  # the rest of the car's route is the planned one
    car: Int32


class Ghost(Record):
    """A copy of a vehicle, which drives ahead to show where the real one will be."""

    state: State
    command: Command
    step_m: float


class Autopilots(NamedTuple):
    rows: Records
    plans: RoutePlans
    points: Records
    grid: LaneGrid
    usable: Bools
    """By lane of the graph: those that give a steered vehicle its ground."""
