"""The options that a SUMO program takes, by its own account, and what each is to co-simulation."""

import re
import subprocess
from enum import Enum, auto
from typing import NamedTuple

from navcore.errors import InputError
from navcore.io.xml_files import parse_xml
from sumo_import.cosim.connection.link import find_sumo

_ANSWER_S = 60.0


class Role(Enum):
    VALUE = auto()
    """Passed on as it is."""
    XML = auto()
    TEXT = auto()
    """Both are inputs."""
    FOLDER = auto()
    """Of inputs."""
    OUTPUT = auto()
    NAMING = auto()
    """Makes up the names of outputs, so that they are not known before the run."""
    IDLE = auto()
    """Has no bearing on the run."""
    OURS = auto()
    """Would change who steps SUMO, or keep a restart from repeating the run."""
    UNKNOWN_FILE = auto()


class SumoOption(NamedTuple):
    name: str
    """The long one."""
    role: Role


_ROLES = {
    Role.XML: r"net-file|(route|additional|weight)-files|load-state|device\.fcd-replay\.files?",
    Role.TEXT: r"astar\..*-distances|.*\.input-file",
    Role.FOLDER: r"phemlight-path",
    Role.NAMING: r"output-(prefix|suffix)|vtk-output|save-state\.(prefix|suffix|period.*)",
    Role.OURS: r"random|remote-port|num-clients|(.*\.)?threads",
    Role.IDLE: r"help|version|verbose|no-warnings|no-step-log|xml-validation.*"
    r"|(message-|error-)?log",
}
_OUTPUT = re.compile(r".*(output|dump)|device\..*\.file|save-state\.files|.*jupedsim\.(wkt|py)")


def sumo_options(binary: str | None) -> dict[str, SumoOption]:
    """By each of their names."""
    program, environment = find_sumo(binary)
    try:
        answer = subprocess.run(
            [program, "--save-template", "stdout"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            timeout=_ANSWER_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{program}: cannot be run ({error})") from None
    if b"<net-file" not in answer.stdout:
        said = " ".join(answer.stderr.decode(errors="replace").split())[:300]
        raise InputError(f"{program}: does not answer as SUMO does ({said}); check that it runs")
    options: dict[str, SumoOption] = {}
    for section in parse_xml(answer.stdout, program):
        for entry in section:
            name = str(entry.tag)
            option = SumoOption(name, _role(name, entry.get("type", ""), str(section.tag)))
            options |= dict.fromkeys((name, *entry.get("synonymes", "").split()), option)
    return options


def _role(name: str, kind: str, section: str) -> Role:
    if section == "configuration" or (section, kind) == ("gui_only", "FILE"):
        return Role.IDLE
    for role, pattern in _ROLES.items():
        if re.fullmatch(pattern, name):
            return role
    if kind in ("FILE", "STR") and _OUTPUT.fullmatch(name):
        return Role.OUTPUT
    return Role.UNKNOWN_FILE if kind == "FILE" else Role.VALUE
