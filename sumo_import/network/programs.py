"""Signal programs: `<tlLogic>` in a network or in an additional file."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import numpy as np

from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navcore.io.usage import Usage
from navcore.io.xml_files import Element, place
from roadnet.graph import LaneGraph
from roadnet.signals import ADAPTIVE_DEFAULTS, Phase, Signal, SignalProgram
from roadnet.tables import NONE
from sumo_import.files import Includes, beside, elements_of

Attributes = Mapping[str, str]
T = TypeVar("T")

HARMLESS_IN_PROGRAMS = "param/show-detectors param/file param/freq"
"""What SUMO draws and writes of a signal's detectors."""
_LIGHTS = frozenset("GgYyruOos")
_SECONDS_PER_PART = (1.0, 60.0, 3600.0, 86400.0)
_UNBOUNDED_S = 2147483.0
"""SUMO's longest phase, which it takes when `minDur` comes without `maxDur`."""


@lru_cache(maxsize=1024)
def parse_time(text: str) -> float:
    """Seconds, from a number or from SUMO's `h:m:s` or `d:h:m:s`. Raises ValueError."""
    parts = text.split(":")
    seconds = float(text) if len(parts) == 1 else math.nan
    if len(parts) in (3, 4):
        units = zip(reversed(parts), _SECONDS_PER_PART, strict=False)
        sign = -1 if text.lstrip().startswith("-") else 1
        seconds = sign * sum(abs(float(part)) * unit for part, unit in units)
    if not math.isfinite(seconds):
        raise ValueError(f"'{text[:40]}' is not a time")
    return seconds


@dataclass
class ProgramText:
    """A `<tlLogic>` as it was written. Its methods raise KeyError or ValueError."""

    attributes: Attributes
    phases: list[Phase] = field(default_factory=list)
    params: Attributes = field(default_factory=dict)

    def add_phase(self, attributes: Attributes) -> None:
        state, duration_s = attributes["state"], parse_time(attributes["duration"])
        if not _LIGHTS.issuperset(state):
            raise ValueError(f"'{min(set(state) - _LIGHTS)}' is not the letter of a light")
        if self.phases and len(state) != len(self.phases[0].state):
            raise ValueError("its state differs in length from the first phase's")
        if duration_s < 0:
            raise ValueError("its duration is negative")
        least_s, most_s = (parse_time(attributes.get(key, "-1")) for key in ("minDur", "maxDur"))
        if most_s < 0:
            most_s = duration_s if least_s < 0 else _UNBOUNDED_S
        least_s = duration_s if least_s < 0 else least_s
        after = tuple(n for n in map(int, attributes.get("next", "").split()) if n != NONE)
        self.phases.append(
            Phase(state, duration_s, least_s, most_s, after, attributes.get("name", ""))
        )

    def program(self, begin_s: float) -> SignalProgram:
        offset = self.attributes.get("offset", "0")
        program = SignalProgram(
            self.attributes.get("programID", "0"),
            tuple(self.phases),
            self.attributes.get("type", "static"),
            begin_s if offset == "begin" else parse_time(offset),
            {key: self.params[key] for key in ADAPTIVE_DEFAULTS if key in self.params},
        )
        if self.phases and program.cycle_s <= 0:
            raise ValueError("its phases take no time")
        if any(not 0 <= n < len(self.phases) for phase in self.phases for n in phase.next):
            raise ValueError("a phase's 'next' names a phase that does not exist")
        return program


def with_additional_programs(
    graph: LaneGraph, paths: Iterable[PathLike], begin_s: float = 0.0
) -> LaneGraph:
    """The graph with the signal programs of additional files, the last of which runs."""
    signals, includes = list(graph.signals), Includes()
    for path in paths:
        _read_programs(Path(path), graph, signals, includes, begin_s)
    graph = replace(graph, signals=signals)
    _check_signal_links(graph)
    return graph


def _read_programs(
    path: Path, graph: LaneGraph, signals: list[Signal], includes: Includes, begin_s: float
) -> None:
    usage = Usage()
    with includes.reading(path):
        for element in elements_of(path):
            if element.tag == "tlLogic":
                index = _checked(element, lambda e: _signal_of(graph, e))
                signals[index] = _load(element, signals[index], begin_s, usage)
            elif element.tag == "include":
                name = _checked(element, lambda e: str(e.attrib["href"]).strip())
                _read_programs(beside(path, name), graph, signals, includes, begin_s)
            elif element.tag in ("WAUT", "wautJunction"):
                usage.skipped[f"<{element.tag}>, so that each signal keeps its last program"] += 1
    usage.warn_of_unused(path, f"tlLogic/id {HARMLESS_IN_PROGRAMS}", "not read")


def _check_signal_links(graph: LaneGraph) -> None:
    needed = np.zeros(len(graph.signals), np.int64)
    controlled = graph.links["signal"] != NONE
    np.maximum.at(
        needed, graph.links["signal"][controlled], graph.links["signal_index"][controlled] + 1
    )
    for signal, count in zip(graph.signals, needed, strict=True):
        if signal.program and len(signal.program.phases[0].state) < count:
            raise InputError(
                f"{graph.source}: signal '{signal.id}' controls {count} links, but its program "
                f"'{signal.program.id}' has {len(signal.program.phases[0].state)} lights; "
                "give each phase's state one letter per link"
            )


def _signal_of(graph: LaneGraph, element: Element) -> int:
    id = str(element.attrib["id"])
    if id not in graph.signal_index:
        raise ValueError(f"{graph.source} has no signal '{id}'")
    return graph.signal_index[id]


def _attributes(element: Element, usage: Usage) -> Attributes:
    attributes = {str(key): str(value) for key, value in element.attrib.items()}
    return usage.part(str(element.tag)).track(attributes)


def _load(element: Element, signal: Signal, begin_s: float, usage: Usage) -> Signal:
    text, params = ProgramText(_attributes(element, usage)), {}
    for child in element:
        if child.tag == "phase":
            _checked(child, lambda phase: text.add_phase(_attributes(phase, usage)))
        elif child.tag == "param":
            params[child.get("key", "")] = child.get("value", "")
        else:
            usage.parts[str(child.tag)].held[()] += 1
    text.params = usage.part("param").track(params)
    program = _checked(element, lambda _: text.program(begin_s))
    if program.phases or program.id == "off":
        return signal.with_program(program)
    # Without phases, the element only changes the offset and parameters of a known program.
    if program.id not in (known.id for known in signal.programs):
        raise InputError(f"{place(element)}: program '{program.id}' has no phases; give it some")
    changes = {"offset_s": program.offset_s} if "offset" in text.attributes else {}
    programs = (
        replace(known, params={**known.params, **program.params}, **changes)  # type: ignore[arg-type]
        if known.id == program.id
        else known
        for known in signal.programs
    )
    return replace(signal, programs=tuple(programs))


def describe(error: Exception) -> str:
    """The cause and remedy of a missing attribute (KeyError) or a bad value (ValueError)."""
    if isinstance(error, KeyError):
        return f"lacks the attribute {error}; add it"
    cause = str(error).replace("could not convert string to float:", "expected a number, not")
    cause = cause.replace("invalid literal for int() with base 10:", "expected a whole number, not")
    return f"{cause[:300]}; correct it"


def _checked(element: Element, read: Callable[[Element], T]) -> T:
    try:
        return read(element)
    except (KeyError, ValueError) as error:
        raise InputError(f"{place(element)}: {describe(error)}") from None
