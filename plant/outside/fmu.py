"""Opens an FMI 2.0 co-simulation FMU, and finds our variables in it.

An FMU is code. Every way to one leads through `FmuFile`, which refuses one that was received.
"""

import json
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from navcore.errors import InputError, suggest, warn
from navcore.imports import require_extra
from navcore.io.archives import archive_errors
from navcore.io.inputs import input_path, is_confined
from navcore.io.output.files import PathLike
from navcore.io.usage import printable
from navcore.knobs import Settings, knob
from navcore.limits import Limit
from plant.outside.units import declared_unit, is_convertible, unit_of

MAX_BYTES = Limit("fmu_bytes", 4 << 30, "bytes in an unpacked FMU")
MAX_DESCRIPTION_BYTES = Limit(
    "fmu_description_bytes", 128 << 20, "bytes in an FMU's model description"
)
DESCRIPTION = "modelDescription.xml"
STAND_IN = "planar"
"""The plant whose response a driver expects of an FMU, unless another is named."""
RECEIVED = (
    "an FMU is code, so none is run on a server or from a recording; "
    "run the original file on your own machine"
)

Value = bool | int | float | str


class FmuSettings(Settings):
    parameters: dict[str, Value] = knob(
        {}, "", "Start values, by the FMU's own names and in its own units."
    )
    variables: dict[str, str] = knob(
        {}, "", "The FMU's name for each variable that it calls otherwise."
    )


class FmuPlantSettings(FmuSettings):
    position_ahead_m: float = knob(
        0.0, "m", "How far ahead of the rear axle the FMU's x_m and y_m lie.", ge=-50, le=50
    )


@dataclass(frozen=True)
class Port:
    """One of the FMU's variables."""

    name: str
    reference: int
    type: str
    scale: float = 1.0
    """Our value for its value of 1."""
    start: float = 0.0
    """In our unit."""


def names_fmu(plant: object) -> bool:
    return isinstance(plant, str) and plant.lower().endswith(".fmu")


class FmuFile:
    """Reading one runs none of its code; an `Instance` does."""

    def __init__(self, path: PathLike, settings: FmuSettings, known: Iterable[str]) -> None:
        """`known` are all our names, which `settings.variables` may translate."""
        self.name = str(path)
        if is_confined():
            raise InputError(f"{Path(path).name}: {RECEIVED}")
        self.path = input_path(path, "FMU").absolute()
        self.description = self._read_description()
        self._variables = {v.name: v for v in self.description.modelVariables}
        self._renamed, known = settings.variables, list(known)
        for ours, theirs in self._renamed.items():
            if ours not in known:
                raise InputError(f"variables: '{ours[:80]}' is unknown; {suggest(ours, known)}")
            self._named(theirs, self._variables, "variable")
        self.parameters = [self._parameter(*given) for given in settings.parameters.items()]

    def ports(self, names: Iterable[str], *causalities: str) -> dict[str, Port]:
        """Those of our variables that it has. Tools that allow no dots may write underscores."""
        found = {}
        for name in names:
            spellings = [self._renamed[name]] if name in self._renamed else _spellings(name)
            for variable in filter(None, map(self._variables.get, spellings)):
                if variable.causality in causalities and variable.type != "String":
                    found[name] = self._port(variable, name)
                elif name in self._renamed:
                    raise InputError(
                        f"{self.name}: '{variable.name}' is a {variable.type} "
                        f"{variable.causality}, and {name} needs a numeric {causalities[0]}"
                    )
        return found

    def lacks(self, name: str, causality: str, purpose: str = "") -> InputError:
        own = [v.name for v in self._variables.values() if v.causality == causality]
        has = printable(", ".join(own[:12]) + ", ..." * (len(own) > 12), 400) or "none"
        return InputError(
            f"{self.name}: has no {causality} '{name}'{purpose}; add it, or give the FMU's own "
            f"name for it under 'variables' (its {causality}s: {has})"
        )

    def warn_of_loose_inputs(self, connected: Iterable[Port]) -> None:
        given = {port.name for port in connected} | {port.name for port, _ in self.parameters}
        inputs = (v.name for v in self._variables.values() if v.causality == "input")
        if loose := [name for name in inputs if name not in given]:
            warn(
                f"{self.name}: nothing feeds its inputs {printable(', '.join(loose), 300)}, so "
                "they keep their start values; connect them under 'variables', or set them "
                "under 'parameters'"
            )

    def resource(self, name: str) -> Any:
        """The content of a JSON file among its resources, or None if it has no such file."""
        member = f"resources/{name}"
        with archive_errors(self.name), zipfile.ZipFile(self.path) as archive:
            if member not in archive.namelist():
                return None
            MAX_DESCRIPTION_BYTES.check(archive.getinfo(member).file_size, self.name)
            data = archive.read(member)
        try:
            return json.loads(data)
        except (ValueError, RecursionError):
            raise InputError(f"{self.name}: its {name} is not JSON; export it again") from None

    def _read_description(self) -> Any:
        fmpy = require_extra("fmpy", "fmi", "Running an FMU")
        if not zipfile.is_zipfile(self.path):
            raise InputError(f"{self.name}: is not an FMU, which is a zip archive; export it again")
        with archive_errors(self.name), zipfile.ZipFile(self.path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
        MAX_BYTES.check(sum(sizes.values()), self.name)
        if DESCRIPTION not in sizes:
            raise InputError(f"{self.name}: has no {DESCRIPTION} at its top; export it again")
        MAX_DESCRIPTION_BYTES.check(sizes[DESCRIPTION], self.name)
        try:
            # Many tools' descriptions break rules of the standard that do not matter for running.
            with self.path.open("rb") as file:
                description = fmpy.read_model_description(file, validate=False)
        except Exception as error:  # FMPy has no errors of its own
            cause = printable(str(error), 200)
            raise InputError(
                f"{self.name}: its {DESCRIPTION} cannot be read ({cause}); export it again"
            ) from None
        if description.fmiVersion != "2.0" or not description.coSimulation:
            kind = "co-simulation" if description.coSimulation else "model exchange"
            raise InputError(
                f"{self.name}: is for FMI {description.fmiVersion} {kind}; "
                "export it for FMI 2.0 co-simulation"
            )
        name = description.coSimulation.modelIdentifier + fmpy.sharedLibraryExtension
        if f"binaries/{fmpy.platform}/{name}" not in sizes:
            raise InputError(
                f"{self.name}: has no binary for {fmpy.platform}; export it for this platform, "
                "or build its sources with `fmpy compile`"
            )
        return description

    def _named(self, name: str, among: Mapping[str, Any], what: str) -> Any:
        if name not in among:
            remedy = suggest(name, among) if among else "it has none"
            raise InputError(f"{self.name}: has no {what} '{name[:80]}'; {remedy}")
        return among[name]

    def _parameter(self, name: str, value: Value) -> tuple[Port, Value]:
        settable = {
            v.name: v
            for v in self._variables.values()
            if v.start is not None and v.variability != "constant"
        }
        variable = self._named(name, settable, "parameter")
        fits = isinstance(value, str) == (variable.type == "String")
        if not fits or (variable.type not in ("Real", "String") and value != int(value)):
            raise InputError(f"{self.name}: '{name}' takes a {variable.type}, not {value!r:.60}")
        return Port(name, variable.valueReference, variable.type), value

    def _port(self, variable: Any, ours: str) -> Port:
        scale = self._scale(variable, ours)
        start = {"true": 1, "false": 0, None: 0}.get(variable.start, variable.start)
        return Port(
            variable.name, variable.valueReference, variable.type, scale, scale * float(start)
        )

    def _scale(self, variable: Any, ours: str) -> float:
        wanted = unit_of(ours)
        name = variable.unit or (variable.declaredType and variable.declaredType.unit)
        if not name or name == wanted.name:
            return 1.0
        unit = declared_unit(name, self.description.unitDefinitions)
        if unit is None or not is_convertible(unit, wanted):
            raise InputError(
                f"{self.name}: '{variable.name}' is in {printable(name, 40)}, which does not "
                f"convert to the {wanted.name} of {ours}; check 'variables', or define the unit"
            )
        return unit.factor / wanted.factor


def _spellings(name: str) -> list[str]:
    return [name.replace("]", "").replace("[", "_").replace(".", "_"), name]
