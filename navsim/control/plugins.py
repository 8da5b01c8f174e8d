"""Controllers that run inside an episode, and may be named in its file: Python, or an FMU."""

import fnmatch
import functools
import importlib
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from navcore.errors import InputError, NavsimError, warn
from navcore.io.inputs import input_path, is_confined, named_path
from navcore.io.output.files import PathLike
from navcore.io.python_files import run_python_file
from navcore.knobs import Settings, knob
from navsim.control.observations import Observation, Sensors
from navsim.control.orders import Order, give_orders
from navsim.episode import Episode
from plant.outside.fmu import FmuSettings

Controller = Callable[[Observation], Order | Mapping[str, Any] | None]
"""Called each tick for one vehicle. None leaves that vehicle to the episode."""


class NamesEntities(Settings):
    entities: list[str] = knob(["*"], "", "The names of its vehicles; * and ? match any.")

    @field_validator("entities", mode="before")
    @classmethod
    def _one_is_a_list(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names


class ControllerEntry(NamesEntities):
    python: str = knob("", "", "FILE.py:NAME or MODULE:NAME, of a function or a class.")
    fmu: str = knob("", "", "An FMI 2.0 co-simulation FMU, in place of `python`.")
    parameters: dict[str, Any] = knob(
        {}, "", "Keywords for the class or the function, or the FMU's start values."
    )
    variables: dict[str, str] = knob({}, "", str(FmuSettings.model_fields["variables"].description))
    sensors: Sensors = Sensors()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.python) == bool(self.fmu):
            raise ValueError("give either 'python' or 'fmu'")
        if self.variables and not self.fmu:
            raise ValueError("'variables' are those of an FMU; remove them")
        return self


def is_named(name: str, patterns: Sequence[str]) -> bool:
    return any(name == pattern or fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def attach_controller(
    episode: Episode,
    make: Callable[[], Controller],
    entities: Sequence[str] = ("*",),
    sensors: Sensors | None = None,
) -> None:
    """Drive the matching entities from now on. `make` gives each its own controller."""
    episode.controllers.append(_Attachment(episode, make, entities, sensors))


def attach_fmu_controller(
    episode: Episode,
    path: PathLike,
    entities: Sequence[str] = ("*",),
    sensors: Sensors | None = None,
    **settings: Any,
) -> None:
    """Each of the matching entities gets an instance. Keywords are `FmuSettings`."""
    from navsim.control.fmu_controller import FmuController

    make = FmuController(path, FmuSettings(**settings), sensors or Sensors(), episode.dt_s)
    attach_controller(episode, make, entities, sensors)


def attach_named(episode: Episode, entry: ControllerEntry, folder: Path) -> None:
    """Nothing is imported before the first tick, which a replay takes from its commands."""
    if is_confined():
        episode.controllers.append(_refuse)
        return
    if entry.fmu:
        settings = entry.model_dump(include=set(FmuSettings.model_fields))
        fmu = named_path(folder, entry.fmu)
        attach_fmu_controller(episode, fmu, entry.entities, entry.sensors, **settings)
        return
    source, _, name = entry.python.rpartition(":")
    if not (source and name.isidentifier()):
        raise InputError(f"the controller '{entry.python[:80]}' is not FILE.py:NAME or MODULE:NAME")
    path = input_path(folder / source, "controller") if source.lower().endswith(".py") else None

    @functools.cache
    def load() -> Any:
        with _users_code(entry.python):
            names = run_python_file(path) if path else vars(importlib.import_module(source))
        if not callable(names.get(name)):
            raise InputError(f"{source}: has no function or class '{name}'; check the name")
        return names[name]

    def make() -> Controller:
        found = load()
        with _users_code(entry.python):
            is_class = isinstance(found, type)
            control = (
                found(**entry.parameters)
                if is_class
                else functools.partial(found, **entry.parameters)
            )
        return _users_code(entry.python)(control)

    attach_controller(episode, make, entry.entities, entry.sensors)


def _refuse(episode: Episode) -> None:
    raise InputError(
        "an uploaded episode cannot run a Python controller or an FMU; "
        "run it locally, or drive its vehicles through the Control service"
    )


@contextmanager
def _users_code(name: str) -> Iterator[None]:
    try:
        yield
    except NavsimError:
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{frame.filename}, line {frame.lineno}"
        raise InputError(f"the controller {name} failed at {place}: {error!r}") from error


class _Attachment:
    def __init__(
        self,
        episode: Episode,
        make: Callable[[], Controller],
        patterns: Sequence[str],
        sensors: Sensors | None,
    ) -> None:
        from navsim.control.instruments import Instruments

        self._make, self._patterns = make, [patterns] if isinstance(patterns, str) else patterns
        # The episode holds this object, so a strong reference would make a cycle.
        self._instruments = Instruments(weakref.proxy(episode), sensors)
        self._tick = -1
        self._start_again()

    def __call__(self, episode: Episode) -> None:
        if episode.tick <= self._tick:
            self._start_again()
        self._tick = episode.tick
        self._adopt_new_entities(episode)
        orders = {}
        for name, observation in self._instruments.observe(self._controllers).items():
            given = self._controllers[name](observation)
            order = (
                Order.checked(given, f"the order for '{name}'")
                if isinstance(given, Mapping)
                else given
            )
            if not isinstance(order, Order | None):
                raise InputError(
                    f"the controller of '{name}' returned {given!r:.60}; return an Order"
                )
            if order != self._last_orders.get(name):
                orders[name] = self._last_orders[name] = order
        give_orders(episode, orders)

    def _start_again(self) -> None:
        self._controllers: dict[str, Controller] = {}
        self._last_orders: dict[str, Order | None] = {}
        self._entities_seen = 0

    def _adopt_new_entities(self, episode: Episode) -> None:
        new = episode.entities[self._entities_seen :]
        for entity in new:
            if is_named(entity.name, self._patterns):
                self._controllers[entity.name] = self._make()
        if new and not (self._entities_seen or self._controllers):
            warn(f"no entity is named {', '.join(self._patterns)} yet, so its controller waits")
        self._entities_seen += len(new)
