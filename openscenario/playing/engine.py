"""One run of a scenario: the order of a tick."""

import math
import weakref
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Records
from navsim.entities import EntityState
from openscenario.kernels import end_of_tick, outputs
from openscenario.kernels.actions import distances, motion, speeds, synchronize, trajectories
from openscenario.kernels.records import NOBODY
from openscenario.playing.drivers import Drivers
from openscenario.playing.monitor import Monitor
from openscenario.playing.state import ScenarioState
from openscenario.playing.storyboard_runner import StoryboardRunner
from openscenario.playing.vehicles import towing
from openscenario.scenario import Scenario
from plant.energy.model import Ledger
from plant.energy.setup import energy_models

if TYPE_CHECKING:
    from openscenario.playing.background import Background


class Engine:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        context, self._dt_s, self._needs = scenario.context, scenario.dt_s, scenario.context.needs
        self.background: Background | None = None
        spare_rows = 0
        if scenario.demand is not None:
            from openscenario.playing import background

            spare_rows = background.NEARBY_ROWS
        self.state = state = ScenarioState(context, seed, spare_rows)
        if scenario.demand is not None:
            self.background = background.Background(scenario, state, seed)
        self._unladen, self._vehicles = scenario.vehicles, list(scenario.vehicles)
        self._towed_kg = np.zeros(len(self._vehicles))
        self._set_up_energy()
        self.drivers = Drivers(
            state, self._vehicles, scenario.plants, scenario.controllers, self.ledgers
        )
        # Weak, like all that leads back from the state, so that a run is freed when it is dropped.
        state.drivers = weakref.proxy(self.drivers)
        self.runner = StoryboardRunner(scenario.storyboard, scenario.trigger_tables, state)
        self.monitor = Monitor(state)
        self._states = EntityState.zeros(len(self.ledgers))
        self._begin(scenario)

    def _pack_models(self) -> None:
        distinct = {id(vehicle): vehicle for vehicle in self._vehicles if vehicle}
        rows = {key: row for row, key in enumerate(distinct)}
        self._models = energy_models(list(distinct.values()))
        self._model_rows = np.array([rows.get(id(v), NOBODY) for v in self._vehicles], np.int32)

    def _set_up_energy(self) -> None:
        self._pack_models()
        self.ledgers = Ledger.zeros(len(self._vehicles))
        self.ledgers["damper_j"] = math.nan
        metered = self._model_rows != NOBODY
        self.ledgers["stored_j"][metered] = self._models["start_j"][self._model_rows[metered]]

    def _load_tows(self) -> None:
        """Give the first vehicle of each train the mass of the trailers that it now pulls."""
        actors, specs = self.state.actors, self.state.context.entities.specs
        self.state.hitches_changed = False
        for row, vehicle in enumerate(self._unladen):
            towed_kg, last = 0.0, row
            while actors["tow"][row] == NOBODY and (last := actors["trailer"][last]) != NOBODY:
                towed_kg += specs[last].mass_kg or 0.0
            if vehicle and towed_kg != self._towed_kg[row]:
                self._towed_kg[row] = towed_kg
                self._vehicles[row] = laden = towing(vehicle, towed_kg, specs[row].where)
                self._pack_models()
                if self.drivers.physics:
                    self.drivers.physics.change_vehicle(row, laden)

    def _begin(self, scenario: Scenario) -> None:
        """Apply Init, and whatever the triggers start at time 0, in a step that takes no time."""
        state = self.state
        for entity in scenario.storyboard.in_scene:
            state.actors[entity]["present"] = True
        for entity in scenario.storyboard.unplaced:
            state.teleport_to_origin(entity)
        state.lights.advance(0.0)
        self.runner.begin()
        if "trailers" in self._needs:  # so that the first triggers find them behind their tows
            end_of_tick.pull_trailers(state.world, state.entities)
        self.runner.fire_triggers()
        self._step(0.0)
        self.drivers.begin()
        state.clock["dt_s"] = self._dt_s
        self._observe()

    def advance(self) -> None:
        self._step(self._dt_s)
        self._observe()

    def _step(self, dt_s: float) -> None:
        state, needs = self.state, self._needs
        if "trailers" in needs and state.hitches_changed:
            self._load_tows()
        if state.traffic or state.generated:
            state.advance_traffic()
        call, world, entities = state.call, state.world, state.entities
        call(speeds.change_speeds, entities, state.profiles.rows)
        if "distances" in needs:
            call(distances.keep_distances, world, entities)
        if "synchronize" in needs:
            call(synchronize.synchronize, world, entities)
        self.drivers.govern()
        call(motion.move, world, entities)
        if "trajectories" in needs:
            call(trajectories.follow_trajectories, world, entities)
        self.drivers.drive(dt_s)
        if "trailers" in needs:
            call(end_of_tick.pull_trailers, world, entities)
        if dt_s:
            call(outputs.spend_energy, entities, self._model_rows, self._models, self.ledgers)
        call(end_of_tick.close_tick, world, entities, "off_road" in needs)
        state.time_s = round(float(state.clock["time_s"]), 9)
        self.runner.end_tasks()

    def _observe(self) -> None:
        """Measure the new state and test the triggers. What they start moves in the next step."""
        state = self.state
        if self.background:
            self.background.advance()
        state.lights.advance(state.time_s)
        self.monitor.update()
        count = state.call(outputs.fill_states, state.entities, self.ledgers, self._states)
        self.states: Records = self._states[:count]
        if self.drivers.physics:
            self.drivers.physics.fill_channels(self.states)
        if self.background:
            self.states = self.background.appended_to(self.states)
        self.runner.fire_triggers()
