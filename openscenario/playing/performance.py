"""One run of a scenario: the order of a tick."""

import math
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Records
from navsim.entities import EntityState
from openscenario.kernels import accounts, upkeep
from openscenario.kernels.actions import gaps, meetings, motion, speeds, trajectories
from openscenario.kernels.records import NOBODY
from openscenario.playing.director import Director
from openscenario.playing.drivers import Drivers
from openscenario.playing.monitor import Monitor
from openscenario.playing.stage import Stage
from openscenario.scenario import Scenario
from plant.energy import Ledger
from plant.energy_setup import energy_models

if TYPE_CHECKING:
    from openscenario.playing.background import Background


class Performance:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        script, self._dt_s, self._needs = scenario.script, scenario.dt_s, scenario.script.needs
        self.background: Background | None = None
        spare_rows = 0
        if scenario.demand is not None:
            from openscenario.playing import background

            spare_rows = background.NEARBY_ROWS
        self.stage = stage = Stage(script, seed, spare_rows)
        if scenario.demand is not None:
            self.background = background.Background(scenario, stage, seed)
        self._set_up_energy(scenario)
        self.drivers = stage.drivers = Drivers(
            stage, scenario.vehicles, scenario.plants, scenario.controllers, self.ledgers
        )
        self.director = Director(scenario.storyboard, scenario.board, stage)
        self.monitor = Monitor(stage)
        self._states = EntityState.zeros(len(self.ledgers))
        self._begin(scenario)

    def _set_up_energy(self, scenario: Scenario) -> None:
        distinct = {id(vehicle): vehicle for vehicle in scenario.vehicles if vehicle}
        rows = {key: row for row, key in enumerate(distinct)}
        self._models = energy_models(list(distinct.values()))
        self._model_rows = np.array([rows.get(id(v), NOBODY) for v in scenario.vehicles], np.int32)
        self.ledgers = Ledger.zeros(len(scenario.vehicles))
        self.ledgers["damper_j"] = math.nan
        metered = self._model_rows != NOBODY
        self.ledgers["stored_j"][metered] = self._models["start_j"][self._model_rows[metered]]

    def _begin(self, scenario: Scenario) -> None:
        """Apply Init, and whatever the triggers start at time 0, in a step that takes no time."""
        stage = self.stage
        for entity in scenario.storyboard.in_scene:
            stage.actors[entity]["present"] = True
        for entity in scenario.storyboard.unplaced:
            stage.put_at_origin(entity)
        stage.lights.advance(0.0)
        self.director.begin()
        self.director.fire_triggers()
        self._step(0.0)
        self.drivers.begin()
        stage.clock["dt_s"] = self._dt_s
        self._look()

    def advance(self) -> None:
        self._step(self._dt_s)
        self._look()

    def _step(self, dt_s: float) -> None:
        stage, needs = self.stage, self._needs
        world, cast = stage.world, stage.cast
        speeds.change_speeds(cast, stage.profiles.rows)
        if "gaps" in needs:
            gaps.keep_gaps(world, cast)
        if "meetings" in needs:
            meetings.synchronize(world, cast)
        self.drivers.govern()
        motion.move(world, cast)
        if "trajectories" in needs:
            trajectories.follow_trajectories(world, cast)
        self.drivers.drive(dt_s)
        if "trailers" in needs:
            upkeep.pull_trailers(world, cast)
        if dt_s:
            accounts.book_energy(cast, self._model_rows, self._models, self.ledgers)
        upkeep.close_tick(world, cast, "off_road" in needs)
        stage.time_s = round(float(stage.clock["time_s"]), 9)
        self.director.end_tasks()

    def _look(self) -> None:
        """Take in the state that the step has led to. What that starts moves in the next one."""
        if self.background:
            self.background.advance()
        self.stage.lights.advance(self.stage.time_s)
        self.monitor.look()
        count = accounts.fill_states(self.stage.cast, self.ledgers, self._states)
        self.states: Records = self._states[:count]
        if self.drivers.physics:
            self.drivers.physics.fill_channels(self.states)
        if self.background:
            self.states = self.background.beside(self.states)
        self.director.fire_triggers()
