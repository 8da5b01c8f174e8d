"""Scenarios on the example town, written in a few lines of SUMO's XML."""

import shutil
from pathlib import Path

from navsim import open_episode

TOWN = Path(__file__).parents[3] / "examples" / "town"
STEADY = '<vType id="DEFAULT_VEHTYPE" sigma="0" speedDev="0"/>'
"""Makes the default car exact."""


def write_scenario(folder, demand, options="", additional=None):
    shutil.copy(TOWN / "town.net.xml", folder)
    (folder / "demand.rou.xml").write_text(f"<routes>\n{demand}\n</routes>", encoding="utf-8")
    if additional is not None:
        (folder / "more.add.xml").write_text(f"<additional>{additional}</additional>")
        options += '<additional-files value="more.add.xml"/>'
    files = '<net-file value="town.net.xml"/><route-files value="demand.rou.xml"/>'
    (folder / "run.sumocfg").write_text(f"<configuration>{files}{options}</configuration>")
    return folder / "run.sumocfg"


def open_town(folder, demand, options="", additional=None, **changes):
    return open_episode(write_scenario(folder, demand, options, additional), **changes)


def trips(episode):
    """Each vehicle's results by its name."""
    table = episode.vehicle_stats()
    return {name: {key: table[key][row] for key in table} for row, name in enumerate(table["name"])}


def state_of(episode, name):
    """None while the vehicle is not in the scene."""
    rows = [row for row in episode.state() if episode.entities[row["id"]].name == name]
    return rows[0].copy() if rows else None


def track(episode, name):
    """Run to the end; gives the vehicle's state by time."""
    states = {}

    def note(episode):
        if (state := state_of(episode, name)) is not None:
            states[episode.time_s] = state

    episode.run([note])
    return states


def program(signal, *phases, kind="static"):
    """Each phase is a state and its attributes."""
    written = "".join(f'<phase state="{state}" {timing}/>' for state, timing in phases)
    return f'<tlLogic id="{signal}" programID="test" type="{kind}">{written}</tlLogic>'
