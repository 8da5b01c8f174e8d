"""A scenario as an episode."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Records
from navcore.errors import InputError, suggest, warn
from navcore.io.tables.writer import Columns
from navsim.control.orders import Order
from navsim.entities import Entity
from navsim.episode import Episode, Scene
from navsim.events import Event
from openscenario import report
from openscenario.kernels.conditions.trigger_tables import ConditionEdge
from openscenario.playing.drivers import SCRIPTED
from openscenario.playing.engine import Engine
from openscenario.reading.conditions import ConditionSpec
from openscenario.reading.documents.expressions import as_text
from openscenario.scenario import Scenario
from plant.energy.fuels import amount_totals
from plant.energy.setup import ledger_kj
from plant.records import DIVERGED, ROLLED_OVER

if TYPE_CHECKING:
    from plant.plants import Plants

_ABSENT_CHANNELS = {
    SCRIPTED: ("steer_rad", "tire_use", "load_transfer"),
    "kinematic": ("tire_use", "load_transfer"),
    "bicycle": ("load_transfer",),
}


class ScenarioEpisode(Episode):
    """Besides the usual interface it has `report()`, and the commands `control` and `release`."""

    kind = "scenario"

    def __init__(
        self, scenario: Scenario, seed: int, is_capped: bool, dead_edges: set[ConditionSpec]
    ) -> None:
        super().__init__(scenario.network.frame, scenario.dt_s, scenario.duration_s, seed)
        self.scenario = scenario
        self._is_capped, self._dead_edges = is_capped, dead_edges
        self._own = [
            Entity(
                spec.name,
                vehicle.name if vehicle else spec.category or spec.kind,
                plant,
                *spec.box[2:4],
                spec.height_m,
                spec.box[0],
                _ABSENT_CHANNELS.get(plant, ()),
            )
            for spec, vehicle, plant in zip(
                scenario.context.entities.specs, scenario.vehicles, scenario.plants, strict=True
            )
        ]
        self._engine: Engine

    def scene(self) -> Scene:
        return Scene(self.scenario.network.terrain, self.scenario.network.graph)

    def signals(self) -> list[str]:
        self._start()
        graph, lights = self.scenario.network.graph, self._engine.state.lights
        return [lights.shown_by(signal) for signal in graph.signals] if graph else []

    def plant_of(self, entity: int) -> "tuple[Plants, int] | None":
        self._start()
        physics = self._engine.drivers.physics
        return physics.plant_of(entity) if physics else None

    def report(self) -> dict[str, Any]:
        """The timeline, the collisions, and each entity's safety and energy figures."""
        self._start()
        return report.build(self.scenario, self._engine, self.entities, self.stats())

    def _reset(self) -> None:
        self._engine = Engine(self.scenario, self.seed)
        self._note_collisions(0)

    def _advance(self) -> int:
        under_way, known = len(self._engine.states), len(self._engine.monitor.collisions)
        self._engine.advance()
        self._note_collisions(known)
        ended = self._finished()
        if ended or (self.tick + 1 + 1e-6) * self.dt_s >= self.duration_s:
            self._warn_at_end(ended)
        return under_way

    def _note_collisions(self, known: int) -> None:
        for collision in self._engine.monitor.collisions[known:]:
            entities = self._entities()
            pair = (entities[collision.first].name, entities[collision.second].name)
            for name, other in (pair, pair[::-1]):
                self.events.append(Event(collision.time_s, "collided", name, "", f"with '{other}'"))

    def _finished(self) -> bool:
        return self._engine.runner.finished

    def _states(self) -> Records:
        return self._engine.states

    def _entities(self) -> list[Entity]:
        return self._engine.background.entities(self._own) if self._engine.background else self._own

    def _totals(self) -> dict[str, Any]:
        engine, count = self._engine, len(self._own)
        declared = self.scenario.context.entities.declared
        physics, metrics = engine.drivers.physics, engine.monitor.metrics[:declared]
        statuses = physics.plants.states["status"] if physics else np.zeros(0)
        ending = "time_cap" if self._is_capped else "duration"
        totals = {
            "entities": len(report.shown_rows(engine)),
            "ended_by": "stop_trigger" if self._finished() else ending if self.done else None,
            "collisions": len(engine.monitor.collisions),
            "least_gap_m": report.finite(metrics["gap"]["value"].min(initial=math.inf)),
            **report.verdict(engine, self._names()),
            "shortfalls": len(physics.shortfalls()) if physics else 0,
            "rollovers": int((statuses == ROLLED_OVER).sum()),
            "diverged": int((statuses == DIVERGED).sum()),
            "distance_km": float(engine.state.actors["odometer_m"][:count].sum()) / 1000,
            "energy_kj": float(engine.ledgers["source_j"].sum()) / 1000,
            **amount_totals(report.amounts(self.scenario, engine)),
            "ledger": ledger_kj(engine.ledgers),
        }
        return totals | ({"background": engine.background.totals()} if engine.background else {})

    def _vehicles(self) -> Columns:
        return report.entity_table(self.scenario, self._engine, self._names())

    def _names(self) -> list[str]:
        return [entity.name for entity in self._entities()]

    def _reports(self) -> Mapping[str, Callable[[Path], None]]:
        return {
            "report": lambda path: report.write_json(path, self.report()),
            "junit": lambda path: report.write_junit([self.report()], path),
        }

    def _commands(self) -> Mapping[str, Callable[..., None]]:
        return {"control": self._control, "release": self._release, "set": self._set}

    def _control(self, entity: str, **order: Any) -> None:
        """Takes the fields of an `Order`."""
        row = self._row(entity)
        self._engine.drivers.control(row, Order.checked(order, f"control of '{entity}'"))

    def _release(self, entity: str) -> None:
        self._engine.drivers.release(self._row(entity))

    def _set(self, values: Mapping[str, Any]) -> None:
        """Change variables, parameters and user-defined values, as conditions see them."""
        known = self.scenario.context.values
        for name, value in values.items():
            if name not in known.named:
                remedy = suggest(name, known.named) if known.named else "it has none"
                raise InputError(f"the scenario has no variable or parameter '{name}'; {remedy}")
            if not isinstance(value, str | int | float):
                raise InputError(f"'{name}' must be given a number or a text")
        for name, value in values.items():
            self._engine.state.values[known.named[name]] = known.encode(as_text(value))

    def _row(self, name: str) -> int:
        row = self.scenario.context.entities.row(name) if isinstance(name, str) else None
        if row is None:
            remedy = suggest(str(name), (entity.name for entity in self._own))
            raise InputError(f"the scenario has no entity '{name}'; {remedy}")
        return row

    def _warn_at_end(self, stopped: bool) -> None:
        storyboard, runner = self.scenario.storyboard, self._engine.runner
        if self._is_capped and not stopped:
            cause = "has no stop trigger" if storyboard.root.stop is None else "had not stopped"
            warn(
                f"{self.scenario.path}: {cause}, and was ended at {self.duration_s:g} s; "
                "give a duration for another length"
            )
        waiting = ((element, spec) for element, specs in storyboard.triggers for spec in specs)
        conditions = runner.trigger_tables.conditions
        stuck = conditions["held_from_first"] & (conditions["edge"] == ConditionEdge.RISING)
        for (element, spec), never_rose in zip(waiting, stuck.tolist(), strict=True):
            is_late = not stopped if element is storyboard.root else element not in runner.started
            if never_rose and is_late and spec not in self._dead_edges:
                warn(
                    f"{spec.node.where}: held from its first test on, so its rising edge never "
                    "fired; use conditionEdge='none'"
                )
