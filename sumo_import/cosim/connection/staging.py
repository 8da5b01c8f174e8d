"""Copies a scenario into a scratch folder for SUMO to run.

SUMO writes outputs beside the files that ask for them, and opens whatever they name. In the copies
every input has passed `input_path`, and every output goes nowhere or into a folder that the user
chose.
"""

import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Container, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path, PureWindowsPath

from lxml import etree

from navcore.errors import InputError, warn
from navcore.io.inputs import input_path, is_confined, listing
from navcore.io.output.files import locked
from navcore.io.output.own_files import own_files
from navcore.io.xml_files import Element, place, stream_xml
from roadnet.graph import LaneGraph
from sumo_import.config import Config
from sumo_import.cosim.connection.sumo_options import Role, SumoOption
from sumo_import.files import MAX_INCLUDES, beside
from sumo_import.network.writer import write_sumo_network
from terrain.frames.frame import Frame

NOWHERE = "NUL"
"""SUMO's name for an output that is thrown away, on every system."""
KEEPING = "keep-after-arrival"
"""A vehicle that has left can be asked for a step longer, which tells an arrival from a removal."""
_INPUT_ATTRIBUTES = {
    ("include", "href"),
    ("rerouter", "file"),
    ("variableSpeedSign", "file"),
    ("calibrator", "file"),
}
_OUTPUT_ATTRIBUTES = ("file", "output", "dest")
_PICTURES = ("imgFile", "osgFile")
_NOTED_ATTRIBUTES = ("emissionClass", "arrivalEdge")
_NAMES_FILE = re.compile(
    r"href|(.*[._-])?(file|filename|files|output|path|xml)|.*(File|Files|FileName|Filename|Path)"
)
_USUAL_FOLDER = "PHEMlight"
"""Where SUMO looks for emission tables, if no option says."""
_LEFT_OUT = {
    Role.OURS: "navsim steps SUMO alone, and a restart must repeat the run",
    Role.NAMING: "the names of outputs must be known before the run",
    Role.UNKNOWN_FILE: "it is not known whether SUMO reads or writes what they name",
}
_IDLE_VALUES = {"random": "false", "num-clients": "1", "remote-port": "0", "threads": "1"}


class StagedScenario:
    """`on_element` is shown each top-level element of the demand, with its file's folder.

    A `network` is written out in place of the scenario's own, which SUMO could not read. It has
    only the roads that can be driven, so `ignores_route_errors` then also forgives unknown edges.
    """

    def __init__(
        self,
        config: Config,
        known: Mapping[str, SumoOption],
        changes: Mapping[str, str],
        outputs: Path | None,
        on_element: Callable[[Element, Path], None],
        network: LaneGraph | None = None,
        ignores_route_errors: bool = False,
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="navsim-sumo-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.config_path = self.folder / "scenario.sumocfg"
        self._outputs, self._on_element = outputs, on_element
        self._output_names: set[str] = set()
        self._copies: dict[Path, Path] = {}
        self._numbers = count()
        self._open: list[Path] = []
        self.adds_vehicles = False
        """Whether some may come that SUMO does not count as expected."""
        self.ending_early: set[str] = set()
        """The vehicles and flows that arrive before the end of their routes."""
        if network is not None:
            converted = self._copies[config.network] = self.folder / "network.net.xml"
            # In the world frame, which is the one that positions are exchanged in.
            write_sumo_network(replace(network, frame=Frame()), converted)
        self._edges: Container[str] | None = None
        if network is not None and ignores_route_errors:
            self._edges = network.edge_index
        self._broken: set[str] = set()
        """The routes that name an edge which is not among those."""
        root = etree.Element("configuration")
        options = {**self._options(config, known), **changes}
        if KEEPING in known:
            options.setdefault(KEEPING, changes["step-length"])
        for name, value in options.items():
            etree.SubElement(root, name, value=value)
        self.config_path.write_bytes(etree.tostring(root, encoding="utf-8"))

    def claim_outputs(self, stack: ExitStack) -> None:
        """Before SUMO starts: refuse to replace the user's files, or another run's."""
        if self._outputs:
            names, remedy = sorted(self._output_names), "name another folder as sumo.outputs"
            stack.enter_context(locked(self._outputs))
            stack.enter_context(own_files(self._outputs, names, remedy))

    def with_original_paths(self, message: str) -> str:
        """One of SUMO's messages, naming the originals rather than the copies."""
        for original, copy in self._copies.items():
            message = message.replace(str(copy), str(original))
        return message

    def _options(self, config: Config, known: Mapping[str, SumoOption]) -> dict[str, str]:
        """By their long names. One that SUMO does not know is left for it to refuse."""
        options, left_out = {}, {role: list[str]() for role in _LEFT_OUT}
        for written, value in config.values.items():
            name, role = known.get(written, (written, Role.VALUE))
            if role == Role.VALUE:
                if is_confined() and "${" in value:
                    raise InputError(f"{config.path}: <{name}> reads the environment; write it out")
                options[name] = value
            elif role in (Role.XML, Role.TEXT):
                copies = (self._copy(path, role == Role.XML) for path in config.files(written))
                options[name] = ",".join(map(str, copies))
                self.adds_vehicles |= "fcd-replay" in name
            elif role == Role.FOLDER:
                options[name] = self._copy_folder(beside(config.path, value))
            elif role == Role.OUTPUT and self._outputs:
                options[name] = ",".join(self._output(part.strip()) for part in value.split(","))
            elif role in left_out and value.lower() != _IDLE_VALUES.get(name):
                left_out[role] += [name] if role != Role.NAMING or self._outputs else []
        if "save-state.files" not in options and options.pop("save-state.times", ""):
            left_out[Role.NAMING] += ["save-state.times"] if self._outputs else []
        if "phemlight-path" not in options and listing(config.path.parent / _USUAL_FOLDER):
            options["phemlight-path"] = self._copy_folder(config.path.parent / _USUAL_FOLDER)
        for role, names in left_out.items():
            if names:
                warn(f"{config.path}: not passed to SUMO, as {_LEFT_OUT[role]}: {', '.join(names)}")
        return options

    def _output(self, name: str) -> str:
        stem = re.sub(r"[^\w.-]", "_", PureWindowsPath(name).name).lstrip(".")
        is_wanted = stem.upper() not in ("", NOWHERE, "NULL")
        if not (self._outputs and is_wanted):
            return NOWHERE
        self._output_names.add(stem)
        return str(self._outputs / stem)

    def _copy(self, path: Path, is_xml: bool = True) -> Path:
        if (real := input_path(path).resolve()) in self._open:
            raise InputError(f"{path}: includes itself; remove that <include>")
        if path in self._copies and is_xml == (self._copies[path].suffix == ".xml"):
            return self._copies[path]
        MAX_INCLUDES.check(len(self._copies) + 1, path)
        stem = self.folder / f"input-{next(self._numbers)}"
        if not is_xml:
            self._copies[path] = stem.with_suffix(".gz" if path.suffix == ".gz" else ".txt")
            return Path(shutil.copyfile(real, self._copies[path]))
        self._copies[path] = copy = stem.with_suffix(".xml")
        self._open.append(real)
        elements = stream_xml(path)
        root, left_out = next(elements), 0
        with etree.xmlfile(str(copy), encoding="utf-8") as file:
            plain = {key: value for key, value in root.attrib.items() if "{" not in str(key)}
            plain.pop("href", None)
            with file.element("additional" if root.tag == "include" else root.tag, plain):
                for element in elements:
                    if self._edges is not None and self._is_broken(element, self._edges):
                        left_out += 1
                        continue
                    self._on_element(element, path.parent)
                    self.adds_vehicles |= element.tag == "calibrator"
                    for inner in element.iter():
                        self._redirect(inner, path)
                    file.write(element)
        self._open.pop()
        if left_out:
            warn(f"{path}: {left_out} trips or routes name an unknown edge, and are left out")
        return copy

    def _is_broken(self, element: Element, edges: Container[str]) -> bool:
        if element.tag not in ("trip", "vehicle", "flow", "route"):
            return False
        names = [element.get(key, "") for key in ("from", "to", "via")]
        names += [route.get("edges", "") for route in element.iter("route")]
        is_broken = not all(name in edges for name in " ".join(names).split())
        if is_broken and element.tag == "route":
            self._broken.add(element.get("id", ""))
        return is_broken or element.get("route") in self._broken

    def _copy_folder(self, folder: Path) -> str:
        files = [path for path in listing(folder) if path.is_file()]
        MAX_INCLUDES.check(len(files), folder)
        (copy := self.folder / _USUAL_FOLDER).mkdir(exist_ok=True)
        for path in files:
            shutil.copyfile(input_path(folder / path.name), copy / path.name)
        return f"{copy}/"

    def _redirect(self, element: Element, path: Path) -> None:
        if element.tag == "param" and _NAMES_FILE.fullmatch(element.get("key", "")):
            if element.get("value", "").lower() not in ("true", "false"):
                element.set("value", self._output(element.get("value", "")))
            return
        for key in filter(_needs_care, map(str, element.keys())):
            value = element.get(key, "")
            if (element.tag, key) in _INPUT_ATTRIBUTES or key == "edgesFile":
                copy = value and self._copy(beside(path, value), key != "edgesFile")
                element.set(key, str(copy))
            elif key in _OUTPUT_ATTRIBUTES:
                element.set(key, self._output(value))
            elif key == "arrivalEdge":
                self.ending_early.add(element.get("id", ""))
            elif key == "emissionClass":
                if ".." in value and is_confined():
                    raise InputError(f"{place(element)}: its emissionClass lies outside the bundle")
            else:
                del element.attrib[key]
                if key not in _PICTURES:
                    warn(f"{path}: {key} of <{element.tag}> may name a file, and is left out")


@lru_cache(maxsize=4096)
def _needs_care(key: str) -> bool:
    return key in (*_OUTPUT_ATTRIBUTES, *_NOTED_ATTRIBUTES) or bool(_NAMES_FILE.fullmatch(key))
