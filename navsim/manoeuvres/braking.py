"""A straight stop with the steering held, on even grip (ISO 21994) or split (ISO 14512)."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from affine import Affine

from navcore.errors import InputError
from navsim.episode import Scene
from navsim.manoeuvres.charts import draw_channels
from navsim.manoeuvres.options import ManoeuvreOptions
from navsim.manoeuvres.procedure import (
    KMH,
    Car,
    Figures,
    Log,
    Procedure,
    crossing,
    peak,
    peak_deg,
)
from navsim.recording.dynamics import WHEEL_NAMES
from plant.vehicle import Vehicle
from terrain.frames.frame import Frame
from terrain.grid import Grid
from terrain.surfaces.surface import Surface, plain_classes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STANDARD_MPS, SPLIT_MPS = 100 * KMH, 80 * KMH
BRAKE_AT_S, LONGEST_S, STOPPED_MPS = 0.5, 600.0, 0.05
DEVELOPED = (0.8, 0.1)
"""UN Regulation 13 takes the mean deceleration between these shares of the initial speed."""
LOCKED_SLIP, LOCKED_ABOVE_MPS = -0.9, 15 * KMH
"""That regulation lets wheels lock below this speed."""
GROUND_M = 1e5


class Braking(Procedure):
    title = "Braking"

    def __init__(self, vehicle: Vehicle, plant: str, options: ManoeuvreOptions) -> None:
        super().__init__(vehicle, plant, options)
        self.speed_mps = self.entry_speed_mps(SPLIT_MPS if options.split_grip else STANDARD_MPS)
        self.start_x_m = -BRAKE_AT_S * self.speed_mps
        if options.split_grip and plant in ("kinematic", "bicycle"):
            raise InputError(f"the {plant} plant has no left and right wheels; use planar or full")

    def drive(self, car: Car) -> Iterator[None]:
        while car.time_s < BRAKE_AT_S:
            car.hold_speed(self.speed_mps)
            yield
        car.command["pedals"], car.command["brake"] = True, self.options.pedal or 1.0
        self._stopped = False
        while not self._stopped and car.time_s < LONGEST_S:
            yield
            speeds = (car.state[name] for name in ("speed_mps", "side_speed_mps", "yaw_rate_rps"))
            self._stopped = math.hypot(*speeds) < STOPPED_MPS

    def figures(self, log: Log) -> Figures:
        log = {name: column[log["time_s"] >= BRAKE_AT_S] for name, column in log.items()}
        ahead_m = (1 - self.vehicle.rear_load_share) * self.vehicle.wheelbase_m
        centres = log["x_m"] + 1j * log["y_m"] + ahead_m * np.exp(1j * log["heading_rad"])
        steps_m = abs(np.diff(centres))
        along_m, speeds_mps = steps_m.cumsum() - steps_m / 2, steps_m / self.dt_s
        fast_mps, slow_mps = self.speed_mps * np.array(DEVELOPED)
        begun_m, ended_m = (crossing(along_m, -speeds_mps, -at) for at in (fast_mps, slow_mps))
        slips = np.array([log[f"{wheel}_slip_ratio"] for wheel in WHEEL_NAMES])
        locked = (slips < LOCKED_SLIP) & (log["speed_mps"] > LOCKED_ABOVE_MPS)
        stopped = self._stopped and log["load_transfer"][-1] != 1
        return {
            "speed_mps": self.speed_mps,
            "stopping_distance_m": steps_m.sum() if stopped else None,
            "stopping_time_s": log["time_s"][-1] - BRAKE_AT_S if stopped else None,
            "mean_deceleration_mps2": (fast_mps**2 - slow_mps**2) / (2 * (ended_m - begun_m)),
            "peak_deceleration_mps2": -log["accel_x_mps2"].min(),
            "lateral_deviation_m": peak(centres.imag),
            "peak_yaw_deg": peak_deg(np.unwrap(log["heading_rad"])),
            "peak_yaw_rate_deg_per_s": peak_deg(log["yaw_rate_rps"]),
            "locked_wheels": None if np.isnan(slips).all() else int(locked.any(axis=1).sum()),
        }

    def scene(self) -> Scene:
        """Split grip is drawn as two cells, which meet along the x axis."""
        if not self.options.split_grip:
            return Scene()
        classes = plain_classes(2)
        classes["grip"][1] = self.options.split_grip
        transform = Affine(2 * GROUND_M, 0, -GROUND_M, 0, -GROUND_M, GROUND_M)
        cells = np.array([[0], [1]], np.uint8)
        return Scene(surface=Surface(Grid(cells.shape, transform, Frame()), cells, classes))

    def draw(self, figure: "Figure", log: Log) -> None:
        charts: Any = figure.subplots(2, 2)
        last = "heading_rad" if self.options.split_grip else "load_n"
        draw_channels(charts, log, ("speed_mps", "accel_x_mps2", "slip_ratio", last))
