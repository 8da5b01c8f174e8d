"""An episode whose every state is known in closed form."""

import numpy as np

from navcore.errors import NavsimError
from navsim.entities import Entity, EntityState
from navsim.episode import Episode, Scene
from navsim.recording.recorder import Recorder
from terrain import Frame, Terrain

EAST, NORTH = 500_000.0, 4_000_000.0
SPEED_MPS, POWER_KW, ROW_GAP_M, PITCH_RAD = 10.0, 3.0, 20.0, -0.1


def ramp():
    """300 m by 200 m, rising by 1 in 10 to the east, with a wall along its northern end."""
    heights = np.tile(0.1 * np.arange(1, 300, 2.0), (100, 1))
    heights[:10] += 30
    return Terrain.from_array(heights, 2, (EAST, NORTH), crs="EPSG:32611")


class Parade(Episode):
    """Vehicle i drives east along y = 20 (i + 1) m from x = 20 m, and leaves after `stays_s[i]`."""

    kind = "parade"

    def __init__(self, names=("a", "b"), stays_s=None, terrain=None, frame=None, **changes):
        self.names, self.terrain = names, terrain
        self.stays_s = np.array(stays_s or [np.inf] * len(names))
        self.speed_mps = changes.pop("speed_mps", SPEED_MPS)
        self.fails_at = changes.pop("fails_at", None)
        frame = frame or (terrain.frame if terrain else Frame())
        super().__init__(frame, **{"dt_s": 0.1, "duration_s": 20.0, "seed": 0, **changes})

    def scene(self):
        route = np.add([[20, ROW_GAP_M, 2], [220, ROW_GAP_M, 22]], (EAST, NORTH, 0))
        return Scene(self.terrain, routes={0: route} if self.names else {})

    def _reset(self):
        self._roster = [Entity(n, "sedan", "scripted", 4.5, 1.8, 1.5, 1.4) for n in self.names]

    def _advance(self):
        if self.tick == self.fails_at:
            raise NavsimError("the axle broke")
        return len(self.names)

    def _finished(self):
        return False

    def _states(self):
        elapsed_s = self.tick * self.dt_s
        ids = np.flatnonzero(elapsed_s <= self.stays_s + 1e-9)
        states = EntityState.zeros(len(ids))
        along_m = 20 + self.speed_mps * elapsed_s
        states["id"], states["speed_mps"] = ids, self.speed_mps
        states["x_m"] = EAST + along_m
        states["y_m"] = NORTH + ROW_GAP_M * (ids + 1)
        states["z_m"], states["pitch_rad"] = 0.1 * along_m, PITCH_RAD
        states["energy_kj"] = POWER_KW * elapsed_s
        states["steer_rad"] = states["tire_use"] = states["load_transfer"] = np.nan
        return states

    def _entities(self):
        return self._roster

    def _totals(self):
        driven_s = np.minimum(self.stays_s, self.tick * self.dt_s).sum()
        distance_km = self.speed_mps * driven_s / 1000
        return {"collisions": 0, "distance_km": distance_km, "energy_kj": POWER_KW * driven_s}

    def _vehicles(self):
        return {"name": list(self.names)}


def record(episode, path, frame_interval_s=0.5):
    with Recorder(episode, path, frame_interval_s) as recorder:
        episode.run([recorder])
    return path
