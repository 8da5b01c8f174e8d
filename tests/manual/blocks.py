"""Runs or reads the code blocks of a page of the manual, in the working folder."""

import re
import shlex
from functools import cache
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from navcore.io.yaml_files import parse_value, parse_yaml
from navsim.crowd.setup.coefficient_net import CoefficientNet
from navsim.crowd.setup.episode_file import EpisodeFile
from navsim.days.reading.schema import DayFile
from navsim.fleet.schema import FleetFile
from navsim.studies.declaration import Study
from navsim.traffic.road_episodes.schema import RoadEpisodeFile
from plant import Vehicle
from service import Server
from service.cli import app
from service.named_maps import MapsFile

FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLE = re.compile(
    r"(?:Save this as `(?P<file>\S+)`:\n\n)?^```(?P<kind>\w*)\n(?P<block>.*?)^```"
    r"|^    navsim (?P<command>[^\n]*)",
    re.MULTILINE | re.DOTALL,
)
NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
WAITS_FOR_A_PERSON = ("serve", "view", "udp")
SERVICE = "127.0.0.1:50051"
COMMAND = re.compile(r"^(?:    )?(?:\w+=\S+ )?navsim (.*)", re.MULTILINE)
FORMAT_BY_KEY = {
    "jobs": DayFile,
    "roads": RoadEpisodeFile,
    "terrain": EpisodeFile,
    "fleet": FleetFile,
    "base": Study,
    "layers": CoefficientNet,
    "andorra": MapsFile,
}


def follow(text):
    """Indented commands, Python blocks and files to save, in order; gives their number.

    A server of our own stands in for the one that the page names. Commands in `sh` blocks name
    the reader's own files, and are not run. An `output` block is what the command before printed.
    """
    names, count, printed = {}, 0, ""
    with Server() as server:
        for example in EXAMPLE.finditer(text.replace("\\\n", "").replace(SERVICE, server.address)):
            if example["file"]:
                Path(example["file"]).write_text(example["block"])
            elif example["kind"] == "python":
                exec(example["block"], names)
            elif example["command"] and not example["command"].startswith(WAITS_FOR_A_PERSON):
                printed = run(example["command"])
            elif example["kind"] == "output":
                check_output(example["block"], printed)
            else:
                continue
            count += 1
    return count


def run(command):
    result = CliRunner().invoke(app, shlex.split(command, comments=True), catch_exceptions=False)
    print(result.output)
    assert result.exit_code == 0, command
    return result.stdout


def commands(text):
    """The commands of `sh` blocks, and the indented ones."""
    shell = [block for kind, block in FENCED.findall(text) if kind == "sh"]
    indented = re.findall(r"^    .*", FENCED.sub("", text).replace("\\\n", ""), re.MULTILINE)
    return COMMAND.findall("\n".join([*shell, *indented]).replace("\\\n", ""))


@cache
def subcommands():
    group = typer.main.get_command(app)
    return {name: group.get_command(None, name) for name in group.list_commands(None)}


def parse(command):
    """The command's arguments, without running it."""
    name, *arguments = shlex.split(command, comments=True)
    return subcommands()[name].make_context(name, arguments).params


def read_yaml_block(text, page):
    """As the file that its keys show it to be, or to be a part of."""
    if text.startswith(("controllers", "plants")):
        text += "terrain: a.tif\nfleet: {trips: a.csv}"
    keys = parse_value(text, page)
    model = next((model for key, model in FORMAT_BY_KEY.items() if key in keys), Vehicle)
    return parse_yaml(text, page, model)


def check_output(shown, printed):
    """The lines shown are among those printed, in order, with each number within 10%."""
    lines = iter(printed.splitlines())
    for line in shown.splitlines():
        if line.strip() not in ("", "..."):
            assert any(is_like(line, other) for other in lines), f"{line}\nis not in\n{printed}"


def is_like(shown, printed):
    def numbers(line):
        return [float(number.replace(",", "")) for number in NUMBER.findall(line)]

    has_same_words = NUMBER.sub("#", shown).split() == NUMBER.sub("#", printed).split()
    return has_same_words and numbers(shown) == pytest.approx(numbers(printed), rel=0.1, abs=0.1)
