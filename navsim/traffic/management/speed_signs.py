"""Variable speed signs, which change the limits of lanes at given times."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from navsim.traffic.demand import SpeedSign
from navsim.traffic.rules.records import NONE, TOLERANCE_S
from navsim.traffic.state import TrafficState


class SpeedSigns:
    def __init__(self, state: TrafficState, signs: Sequence[SpeedSign]) -> None:
        self._state = state
        steps = [(*step, sign.lanes) for sign in signs for step in sign.steps]
        self._steps = deque(sorted(steps, key=lambda step: step[0]))
        if steps:
            self._own_mps = state.sim.tracks["speed_mps"].copy()
            self._own_class_mps = state.sim.class_speeds_mps.copy()

    def switch(self, time_s: float) -> None:
        while self._steps and self._steps[0][0] <= time_s + TOLERANCE_S:
            _, limit_mps, lanes = self._steps.popleft()
            self._show(limit_mps, lanes)

    def _show(self, limit_mps: float, lanes: Sequence[int]) -> None:
        """A class with a lower limit of its own keeps to that."""
        sim = self._state.sim
        rows = self._state.roads.lane_track[list(lanes)]
        rows = rows[rows != NONE]
        # A junction without lanes of its own has the limit of the lane beyond.
        is_bare = np.isin(sim.tracks["to_lane"], rows) & (sim.tracks["length_m"] == 0)
        rows = np.r_[rows, np.flatnonzero(is_bare)]
        own_mps, class_mps = self._own_mps[rows], self._own_class_mps[:, rows]
        if limit_mps >= 0:
            class_mps = np.minimum(np.where(class_mps == own_mps, math.inf, class_mps), limit_mps)
        sim.tracks["speed_mps"][rows] = limit_mps if limit_mps >= 0 else own_mps
        sim.class_speeds_mps[:, rows] = class_mps
