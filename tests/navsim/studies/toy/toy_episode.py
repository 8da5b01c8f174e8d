"""A kind of episode that starts at once, and that fails in any way that it is asked to."""

import math
import os
import time
from typing import Literal

import numpy as np

from navcore.errors import InputError
from navcore.io.inputs import input_path
from navcore.knobs import Settings, knob
from navcore.reuse import reusable
from navsim.entities import Entity, EntityState
from navsim.episode import Episode
from terrain.frames.frame import Frame

NAMES = ["=cmd()", "<b>two</b>", "three"]


class Knobs(Settings):
    force_n: float = knob(1000.0, "N", "What each vehicle pulls.", gt=0)
    fault: Literal["none", "crash", "raise", "hang", "diverge", "disk", "memory"] = "none"
    pause_s: float = 0.0
    note: str = ""


@reusable
def read_grade(path):
    """Stands for a map. Each reading is noted in the file that TOY_LOG names."""
    found = input_path(path)
    with open(os.environ["TOY_LOG"], "a") as log:  # noqa: PTH123
        print(os.getpid(), found, file=log)
    return float(found.read_text())


def load(path, options):
    return Toy(read_grade(path), Knobs().with_values(options.values), options.seed)


class Toy(Episode):
    kind = "toy"

    def __init__(self, grade, knobs, seed):
        super().__init__(Frame(), 1.0, 5.0, seed)
        self.grade, self.knobs = grade, knobs

    def _reset(self):
        print("libraries may write to standard output")
        time.sleep(1e4 if self.knobs.fault == "hang" else self.knobs.pause_s)
        if self.knobs.fault == "crash":
            os._exit(3)
        if self.knobs.fault == "raise":
            raise ZeroDivisionError("a bug")
        if self.knobs.fault == "disk" and os.environ.get("TOY_DISK_IS_FULL"):
            raise InputError("the disk is full", "DISK_FULL")
        if self.knobs.fault == "memory":
            self.rows = np.ones(60_000_000)
            time.sleep(1e4)
        self.rows = EntityState.zeros(3)
        self.rows["id"] = self.rows["y_m"] = range(3)
        self.rows["speed_mps"] = np.random.default_rng(self.seed).uniform(5, 15, 3)

    def _advance(self):
        self.rows["x_m"] += math.nan if self.knobs.fault == "diverge" else self.rows["speed_mps"]
        self.rows["z_m"] = self.grade * self.rows["x_m"]
        self.rows["energy_kj"] = self.knobs.force_n * self.rows["x_m"] / 1000
        return 3

    def _finished(self):
        return False

    def _states(self):
        return self.rows

    def _entities(self):
        return [Entity(name, "toy", "scripted", 4, 2, 1.5, 1) for name in NAMES]

    def _totals(self):
        energy_kj = self.rows["energy_kj"].sum()
        return {
            "collisions": 0,
            "distance_km": self.rows["x_m"].sum() / 1000,
            "energy_kj": energy_kj,
            "ledger": {"source_kj": energy_kj, "rolling_kj": energy_kj},
        }

    def _vehicles(self):
        return {"name": NAMES, "distance_m": self.rows["x_m"], "energy_kj": self.rows["energy_kj"]}
