"""Takes vehicles off the road, to a free place beside it."""

import math

import numpy as np

from navcore.arrays import Floats, Records
from navsim.traffic.rules.outside import lift_car
from navsim.traffic.rules.records import NONE, Status
from navsim.traffic.simulation import Traffic
from roadnet.tables import DEFAULT_LANE_WIDTH_M

KERB_GAP_M = 1.2
"""Between a lane's edge and a parked body. A lorry overhangs the edge in a bend."""
BETWEEN_M = 0.6
LEAST_ROWS = 6
_ALONG = np.array([0, -1, 1, -2, 2])
_NEAR_M = 150.0
_ON_LINE_M = 0.3
"""A sweep this near to the middle of its lane does not push a lay-by out."""


class LayBys:
    """A car in one is PARKED, and keeps its track and position for when it comes back."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._lanes = traffic.graph.usable_lanes(internal=True)
        self._places: dict[int, tuple[float, float, float]] = {}
        """By car: its front bumper's x and y, and its heading."""
        self.reserved: dict[int, Records] = {}
        """By car: the `ExternalVehicle` box in which it turns round."""

    def pull_in(self, car: int) -> None:
        """For a car that stands on the road. From a junction it goes back to the stop line."""
        sim = self._traffic.sim
        row, track = sim.cars[car], sim.tracks[sim.cars["track"][car]]
        lift_car(sim, car)
        if track["to_lane"] != NONE:
            row["track"] = track["from_lane"]
            row["pos_m"] = sim.tracks["length_m"][track["from_lane"]]
        self.park(car)

    def park(self, car: int) -> None:
        """For a car that is no longer on its track."""
        row = self._traffic.sim.cars[car]
        row["status"], row["speed_mps"], row["standing_s"] = Status.PARKED, 0.0, 0.0
        self.leave(car)
        pose = self._traffic.graph.pose(int(row["track"]), float(row["pos_m"]))
        row["x_m"], row["y_m"], row["z_m"] = pose[:3]
        front = self._free_place(car, complex(pose.x_m, pose.y_m), pose.heading_rad)
        self._places[car] = front.real, front.imag, pose.heading_rad

    def reserve(self, car: int, ground: Records) -> None:
        """The car leaves its lay-by, and those parked within this box move out of it."""
        self.leave(car)
        self.reserved[car] = ground
        for other, (x_m, y_m, heading_rad) in list(self._places.items()):
            (length_m, width_m), front = self._size_m(other), complex(x_m, y_m)
            spine = front - np.exp(1j * heading_rad) * length_m * np.linspace(0, 1, 4)
            if not _are_outside(spine[None], width_m, ground)[0]:
                self.leave(other)
                front = self._free_place(other, front, heading_rad)
                self._places[other] = front.real, front.imag, heading_rad

    def leave(self, car: int) -> None:
        self._places.pop(car, None)

    def forget_departed(self) -> None:
        status = self._traffic.sim.cars["status"]
        for car in [car for car in self._places if status[car] == Status.DRIVING]:
            del self._places[car]

    def show(self, states: Records) -> None:
        """Move these `EntityState`s, which are in the order of their ids, to their lay-bys."""
        if self._places:
            rows = states["id"].searchsorted(self._traffic.sim.cars["entity"][list(self._places)])
            places = np.array(list(self._places.values()))
            states["x_m"][rows], states["y_m"][rows], states["heading_rad"][rows] = places.T

    def _free_place(self, car: int, front: complex, heading_rad: float) -> complex:
        """The nearest, in rows on the kerb side, that is clear of lanes, sweeps and parked cars."""
        sim, ahead = self._traffic.sim, complex(math.cos(heading_rad), math.sin(heading_rad))
        length_m, width_m = self._size_m(car)
        near = [c for c, (x, y, _) in self._places.items() if abs(complex(x, y) - front) < _NEAR_M]
        clear_m = 0.5 * (DEFAULT_LANE_WIDTH_M + width_m) + KERB_GAP_M
        aside_m = clear_m + 0.01 + (width_m + BETWEEN_M) * np.arange(LEAST_ROWS + len(near) // 2)
        offsets = (
            1j * sim.run["kerb_side"][0] * aside_m[:, None] + (length_m + 1) * _ALONG
        ).ravel()
        fronts = front + ahead * offsets[np.argsort(abs(offsets), kind="stable")]
        centrelines = fronts[:, None] - ahead * length_m * np.linspace(0, 1, 4)
        points = np.column_stack([centrelines.real.ravel(), centrelines.imag.ravel()])
        lanes = self._traffic.graph.nearest_lanes(points, self._lanes, clear_m)[:, 0]
        is_free = (lanes == NONE).reshape(centrelines.shape).all(axis=1)
        for other in near:
            is_free &= self._are_clear(centrelines, width_m, other)
        for ground in self.reserved.values():
            is_free &= _are_outside(centrelines, width_m, ground)
        swept = sim.outlines[np.arange(sim.outlines.shape[1]) < sim.sweeps["count"][:, None]]
        middles = swept["x_m"] + 1j * swept["y_m"]
        if len(middles := middles[abs(middles - front) < aside_m[-1] + 4 * length_m]):
            is_free &= (
                abs(centrelines[..., None] - middles).min(axis=(1, 2)) >= clear_m - _ON_LINE_M
            )
        return complex(fronts[is_free.argmax() if is_free.any() else -1])

    def _are_clear(self, centrelines: np.ndarray, width_m: float, other: int) -> Floats:
        """By row of points along the middle of a body."""
        x_m, y_m, heading_rad = self._places[other]
        length_m, other_width_m = self._size_m(other)
        seen = (centrelines - complex(x_m, y_m)) * np.exp(-1j * heading_rad)
        apart_m = abs(seen - seen.real.clip(-length_m, 0.0))
        return apart_m.min(axis=1) >= 0.5 * (width_m + other_width_m + BETWEEN_M)

    def _size_m(self, car: int) -> tuple[float, float]:
        kind = self._traffic.departures[car].type
        return kind.length_m, kind.width_m


def _are_outside(centrelines: np.ndarray, width_m: float, ground: Records) -> Floats:
    seen = (centrelines - complex(ground["x_m"], ground["y_m"])) * np.exp(
        -1j * ground["heading_rad"]
    )
    apart_m = np.maximum(
        abs(seen.real) - ground["length_m"] / 2, abs(seen.imag) - ground["width_m"] / 2
    )
    return apart_m.min(axis=1) >= width_m / 2
