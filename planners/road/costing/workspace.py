"""Scratch space for driving one section with the speed profile, and the two passes over it."""

from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Records
from navcore.kernels.jit import inline, stage
from planners.profile import Profiler
from planners.road.graph.sections import DrivenSpan, RoadTables, Section, sample_section
from plant.energy.model import EnergyModel, Ledger
from plant.governors import cornering_speed
from plant.tracking.records import ClimbTotals, DrivingStyle, PathPoint, Waypoint
from plant.tracking.speed_profile import drive_points, limit_speeds


class Ahead(NamedTuple):
    """All that a section needs to know of the road after it: two speeds at its end."""

    limit_mps: float
    wanted_mps: float


class Driver(NamedTuple):
    """Who drives: one vehicle at one load, and warm, as warming up is booked on the totals."""

    models: Records
    styles: Records
    """One `EnergyModel` and one `DrivingStyle`."""
    swing_mps: float
    """The speed at which it swings wide for a turn that is too tight."""

    @classmethod
    def of(cls, profiler: Profiler, roads: RoadTables) -> "Driver":
        models, styles = EnergyModel.zeros(1), DrivingStyle.zeros(1)
        models[0], styles[0] = profiler.model, profiler.style
        models["train"]["warm_up_j"] = 0.0
        lateral_mps2 = float(styles["lateral_mps2"][0])
        return cls(models, styles, cornering_speed(1 / roads.bends.least_radius_m, lateral_mps2))


class ProfileWorkspace(NamedTuple):
    """One thread's."""

    points: Records
    path: Records
    reliefs: Records
    ledgers: Records
    ledger_values: Floats
    """The same memory as `ledgers`."""


def new_profile_workspace(waypoints: int) -> ProfileWorkspace:
    ledgers, lines = Ledger.zeros(1), (Waypoint.zeros(waypoints), PathPoint.zeros(waypoints))
    return ProfileWorkspace(*lines, ClimbTotals.zeros(1), ledgers, ledgers.view(np.float64))


@stage
def limit_section(
    roads: RoadTables,
    driver: Driver,
    work: ProfileWorkspace,
    first: int,
    section: Section,
    span: DrivenSpan,
    ahead: Ahead,
) -> int:
    """Sample a section into the rows from `first` on, and run the backward pass. Returns the row
    after its last."""
    end = first + sample_section(roads, section, span, driver.swing_mps, work.points[first:])
    limit_again(driver, work, first, end, ahead)
    return end


@stage
def limit_again(driver: Driver, work: ProfileWorkspace, first: int, end: int, ahead: Ahead) -> None:
    """The backward pass alone, on rows that were sampled, for an end that is no faster."""
    last = work.points[end - 1]
    last.point_limit_mps = min(last.point_limit_mps, ahead.limit_mps)
    limit_speeds(driver.styles[0], work.points[first:end], work.path[first:end], ahead.wanted_mps)


@inline
def entry_speeds(work: ProfileWorkspace, first: int) -> Ahead:
    """After the backward pass: what the section before has ahead of it."""
    return Ahead(work.path[first].speed_mps, work.points[first].wanted_mps)


@stage
def drive_section(
    driver: Driver, work: ProfileWorkspace, first: int, end: int, entry_mps: float, stored_j: float
) -> None:
    """The forward pass, into `work.path`, the ledger and the relief. It uses up the limits."""
    path, relief = work.path[first:end], work.reliefs[0]
    path[0].speed_mps = min(path[0].speed_mps, entry_mps)
    for entry in range(len(work.ledger_values)):
        work.ledger_values[entry] = 0.0
    work.ledgers[0].stored_j = stored_j
    relief.climb_m = relief.descent_m = relief.max_grade = 0.0
    model, style = driver.models[0], driver.styles[0]
    drive_points(model, style, work.points[first:end], path, work.ledgers[0], relief)
