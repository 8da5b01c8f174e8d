"""Reads a `.sumocfg`."""

import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from navcore.errors import InputError, NotFoundError
from navcore.io.inputs import input_path, is_confined, locate
from navcore.io.output.files import PathLike
from navcore.io.usage import Usage
from navcore.io.xml_files import read_xml
from navsim.traffic.options import TrafficOptions
from sumo_import.coverage import NO_EFFECT_IN_OPTIONS, is_at_default
from sumo_import.demand.attributes import parse_flag, parse_float
from sumo_import.files import beside
from sumo_import.network.programs import describe, parse_time

T = TypeVar("T")

DEFAULT_SEED = 23423
"""SUMO's own."""
_SYNONYMS = {
    "n": "net-file", "net": "net-file", "r": "route-files", "routes": "route-files",
    "a": "additional-files", "additional": "additional-files", "b": "begin", "e": "end",
    "srand": "seed", "carfollow.model": "default.carfollowmodel",
    "device.routing.period": "device.rerouting.period",
    "device.battery.knownveh": "device.battery.explicit",
    "device.rerouting.knownveh": "device.rerouting.explicit",
    "device.routing.probability": "device.rerouting.probability",
    "device.routing.pre-period": "device.rerouting.pre-period",
    "device.routing.adaptation-steps": "device.rerouting.adaptation-steps",
    "device.routing.adaptation-weight": "device.rerouting.adaptation-weight",
    "device.routing.adaptation-interval": "device.rerouting.adaptation-interval",
}  # fmt: skip
KNOBS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "scale": ("scale", parse_float),
    "time-to-teleport": ("teleport_after_s", parse_time),
    "time-to-teleport.remove": ("remove_stuck", parse_flag),
    "time-to-impatience": ("impatient_after_s", parse_time),
    "max-depart-delay": ("max_depart_delay_s", parse_time),
    "max-num-vehicles": ("max_vehicles", int),
    "ignore-route-errors": ("ignore_route_errors", parse_flag),
    "lanechange.overtake-right": ("overtake_kerbside", parse_flag),
    "tls.all-off": ("signals_off", parse_flag),
    "device.rerouting.period": ("rerouting.period_s", parse_time),
    "device.rerouting.probability": ("rerouting.share", lambda text: max(parse_float(text), 0.0)),
    "device.rerouting.pre-period": ("rerouting.waiting_period_s", parse_time),
    "weights.minor-penalty": ("rerouting.give_way_s", parse_float),
    "weights.turnaround-penalty": ("rerouting.u_turn_s", parse_float),
    "weights.random-factor": ("rerouting.spread", parse_float),
    "weights.priority-factor": ("rerouting.main_roads", parse_float),
}
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HOME = re.compile(r"(^|,)~(?=/)")


@dataclass(frozen=True)
class Config:
    path: Path
    values: Mapping[str, str]
    """Every option by its long name, as written."""
    usage: Usage = field(default_factory=Usage, compare=False)

    def get(self, name: str, parse: Callable[[str], T], default: T) -> T:
        if name not in self.values:
            return default
        try:
            return parse(self.values[name])
        except ValueError as error:
            raise InputError(f"{self.path}: <{name}>: {describe(error)}") from None

    def files(self, name: str) -> list[Path]:
        """The files that an option lists, each of which exists."""
        text = self.values.get(name, "")
        names = [part.strip() for part in re.split("[,;]", text) if part.strip()]
        if len(names) == 1 and not locate(beside(self.path, names[0])).exists():
            parts = names[0].split()  # old files separate the names by spaces
            names = parts if all(".xml" in part for part in parts) else names
        try:
            return [input_path(beside(self.path, part)) for part in names]
        except NotFoundError as error:
            raise NotFoundError(f"{self.path}: <{name}>: {error}") from None

    @property
    def network(self) -> Path:
        files = self.files("net-file")
        if len(files) != 1:
            raise InputError(f"{self.path}: names {len(files)} networks; give one as <net-file>")
        return files[0]

    @property
    def route_files(self) -> list[Path]:
        return self.files("route-files")

    @property
    def additional_files(self) -> list[Path]:
        return self.files("additional-files")

    @property
    def begin_s(self) -> float:
        return self.get("begin", parse_time, 0.0)

    @property
    def end_s(self) -> float:
        end_s = self.get("end", parse_time, -1.0)
        if 0 <= end_s < self.begin_s:
            raise InputError(f"{self.path}: <end> lies before <begin>; correct one of them")
        return math.inf if end_s < 0 else end_s

    @property
    def dt_s(self) -> float:
        dt_s = self.get("step-length", parse_time, 1.0)
        if not 1e-3 <= dt_s <= 60:
            raise InputError(f"{self.path}: <step-length> is {dt_s:g}; give 0.001 to 60 seconds")
        return dt_s

    @property
    def seed(self) -> int:
        return self.get("seed", int, DEFAULT_SEED) % 2**63

    @property
    def options(self) -> TrafficOptions:
        """The knobs that the file sets."""
        values = {
            knob: self.get(name, parse, None)
            for name, (knob, parse) in KNOBS.items()
            if name in self.values
        }
        if (share := self.get("device.rerouting.probability", parse_float, -1.0)) >= 0:
            values["rerouting.trip_share"] = share
        values["rerouting.memory_s"] = self._memory_s
        return TrafficOptions().with_values(values, str(self.path))

    @property
    def _memory_s(self) -> float:
        """An exponential average is taken as the plain one whose samples are as old on average."""
        interval_s = self.get("device.rerouting.adaptation-interval", parse_time, 1.0)
        weight = self.get("device.rerouting.adaptation-weight", parse_float, 0.0)
        if not 0 <= weight <= 1:
            raise InputError(f"{self.path}: <device.rerouting.adaptation-weight>: give 0 to 1")
        if weight > 0:
            return 0.0 if weight == 1 else interval_s * (1 + weight) / (1 - weight)
        return interval_s * max(self.get("device.rerouting.adaptation-steps", int, 180), 1)

    def warn_of_unused(self) -> None:
        """Once the scenario is read: name the options that nothing has looked up."""
        self.usage.warn_of_unused(self.path, NO_EFFECT_IN_OPTIONS, "options that are not simulated")


def read_config(path: PathLike) -> Config:
    root = read_xml(path)
    if not str(root.tag).lower().endswith("configuration") and root.tag != "input":
        raise InputError(f"{path}: begins with <{root.tag}>, not <configuration>; name a .sumocfg")
    values = {}
    for element in root.iterdescendants():
        value = element.get("value", element.get("v", "" if len(element) else element.text or ""))
        if value.strip():
            values[_SYNONYMS.get(str(element.tag), str(element.tag))] = value.strip()
    values = {name: _expanded(value) for name, value in values.items()}
    usage = Usage()
    usage.asked.update(name for name, value in values.items() if is_at_default(name, value))
    return Config(input_path(path), usage.track(values), usage)


def _expanded(value: str) -> str:
    """With `${NAME}` and a leading `~` as SUMO reads them. Files from elsewhere learn neither."""

    if is_confined():
        return value
    value = _VARIABLE.sub(lambda match: os.environ.get(match[1], match[0]), value)
    return _HOME.sub(lambda m: m[1] + str(Path.home()), value)
