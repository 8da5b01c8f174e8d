"""Ties a vehicle that another model moves to our ground and to the energy model."""

from navcore.arrays import Records
from navcore.kernels.jit import kernel
from plant.contact import air_around, patch_at, stand, turn_to
from plant.energy.model import spend_on_ground
from plant.records import WHEELS, Fleet
from terrain.records import Ground


@kernel
def read_ground(fleet: Fleet, ground: Ground, slot: int, planes: Records) -> None:
    """Fill in the `Plane` under each wheel."""
    state = fleet.states[slot]
    model = fleet.models[state.vehicle]
    if state.placed:  # planes may have been given since
        stand(fleet, ground, slot)
    for wheel in range(WHEELS):
        ahead_m = model.wheelbase_m if wheel < 2 else 0.0
        left_m = (0.5 - wheel % 2) * model.track_m
        plane = planes[wheel]
        plane.x_m = state.x_m + ahead_m * state.cos_heading - left_m * state.sin_heading
        plane.y_m = state.y_m + ahead_m * state.sin_heading + left_m * state.cos_heading
        patch = patch_at(fleet, ground, model, slot, wheel, plane.x_m, plane.y_m)
        plane.z_m, plane.slope_x, plane.slope_y, plane.grip, plane.rolling = patch


@kernel
def follow(fleet: Fleet, ground: Ground, slot: int, before_mps: float, dt_s: float) -> None:
    """Stand a vehicle where its state now says, and book the way there."""
    state = fleet.states[slot]
    energy = fleet.models[state.vehicle].energy
    turn_to(state, state.heading_rad)
    stand(fleet, ground, slot)
    spend_on_ground(
        energy, fleet.ledgers[slot], dt_s, state.run_m, state.rise_m, before_mps, state.speed_mps,
        state.rolling, state.grip, state.side_accel_mps2 + state.g_cross_mps2,
        air_around(energy, state),
    )  # fmt: skip
