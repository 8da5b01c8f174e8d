"""Vehicle descriptions: the schema, the presets and the files that users write."""

from plant.vehicle.description import Vehicle as Vehicle
from plant.vehicle.files import PRESETS as PRESETS
from plant.vehicle.loading import VehicleLike as VehicleLike
from plant.vehicle.loading import load_vehicle as load_vehicle
