"""The speeds that a driver can be asked for."""

from navcore.errors import InputError
from plant.tracking.path_follower import CREEP_MPS
from plant.vehicle import Vehicle


def check_cruise_speed(vehicle: Vehicle) -> None:
    """The driver creeps up to a stop at `CREEP_MPS`, and so goes no slower anywhere."""
    if (speed_mps := min(vehicle.driving.cruise_speed_mps, vehicle.max_speed_mps)) < CREEP_MPS:
        raise InputError(
            f"{vehicle.name} cannot be driven at {speed_mps:g} m/s; "
            f"give a cruise speed of {CREEP_MPS:g} m/s or more"
        )
