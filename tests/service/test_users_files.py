"""Whatever output a command is given, its inputs and the user's other files stay as they are."""

import os
import random
import shlex
import shutil
from contextvars import Context
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from navcore import InputError
from navcore.io.output.files import write_text
from navsim import Recorder, open_episode
from navsim.episode import Episode
from service.cli import app
from service.cli.commands import demo
from service.grpc.client.runs import RemoteRun
from terrain import Terrain
from terrain.raster.writer import write_terrain

EXAMPLES = Path(__file__).parents[2] / "examples"

MAP = "tiles/west.tif tiles/east.tif tiles/east.tif.aux.xml"
VEHICLE = "van.yaml tyre.tir"
CROWD = f"episode.yaml trips.csv no_go.geojson {MAP} {VEHICLE}"
TRAFFIC = "town/town.sumocfg town/town.net.xml town/town.rou.xml town/town.add.xml"
SCENARIO = "scenarios/braking.xosc scenarios/hill.xodr scenarios/catalogs/Vehicles.xosc"
ON_MAP = "tiles --vehicle van.yaml --no-go no_go.geojson"
ROUTED = f"{MAP} {VEHICLE} no_go.geojson"
GIS_OUTPUTS = {"--out": ".gpkg", "--stretches": ".geojson"}
RUN_OUTPUTS = {"--record": ".navrec", "--trajectory": ".csv", "--stats": ".csv"}
TRAFFIC_OUTPUTS = {**RUN_OUTPUTS, "--tripinfo": ".xml", "--edges": ".csv"}
SCENARIO_OUTPUTS = {**RUN_OUTPUTS, "--report": ".json", "--junit": ".xml"}


@dataclass(frozen=True)
class Use:
    command: str
    outputs: dict[str, str]
    """For each option that names an output, a suffix that it takes. "" is the last argument."""
    inputs: str
    """Listed by hand, and so independent of what navsim tracks."""
    extra: str = ""
    """A module that it needs."""


USES = [
    Use("terrain tiles --vehicle van.yaml", {"--out": ".tif"}, f"{MAP} {VEHICLE}"),
    Use("terrain tiles --vehicle van.yaml SERVER", {"--out": ".tif"}, f"{MAP} {VEHICLE}"),
    Use("roads town/town.net.xml", {"--out": ".geojson"}, "town/town.net.xml"),
    Use(f"route {ON_MAP} --trips trips.csv", {"--out": ".csv"}, f"{ROUTED} trips.csv"),
    Use(f"route {ON_MAP} --trips trips.csv SERVER", {"--out": ".csv"}, f"{ROUTED} trips.csv"),
    Use(f"route {ON_MAP} --trips trips.csv", GIS_OUTPUTS, f"{ROUTED} trips.csv", extra="pyogrio"),
    Use(f"matrix {ON_MAP} --points points.csv", {"--out": ".csv"}, f"{ROUTED} points.csv"),
    Use(f"reach {ON_MAP} --from 500020,4000020 --budget 99", {"--out": ".tif"}, ROUTED),
    Use("run episode.yaml", {**RUN_OUTPUTS, "--legs": ".csv"}, CROWD),
    Use("run episode.yaml SERVER", RUN_OUTPUTS, CROWD),
    Use("run town/town.sumocfg --duration 2", TRAFFIC_OUTPUTS, TRAFFIC),
    Use("run scenarios/braking.xosc --duration 1", SCENARIO_OUTPUTS, SCENARIO),
    Use(
        "run scenarios/braking_runs.xosc --duration 1",
        {"--report": ".json", "--junit": ".xml"},
        f"scenarios/braking_runs.xosc {SCENARIO}",
    ),
    Use("cosim town/town.sumocfg --duration 2", TRAFFIC_OUTPUTS, TRAFFIC, extra="traci"),
    Use("render run.navrec", {"--out": ".png"}, "run.navrec"),
    Use("table run.navrec", {"--out": ".csv"}, "run.navrec"),
    Use(
        "manoeuvre braking --vehicle van.yaml --plant kinematic",
        {"--out": ".csv", "--record": ".navrec"},
        VEHICLE,
    ),
    Use("cycle cycle.csv --vehicle van.yaml", {"--out": ".csv"}, f"cycle.csv {VEHICLE}"),
    Use(
        "match log.csv --map town/town.net.xml", {"--out": ".geojson"}, "log.csv town/town.net.xml"
    ),
    Use(
        "fit cycle.csv --vehicle van.yaml --totals totals.csv",
        {"--out": ".yaml", "--plot": ".png"},
        f"cycle.csv totals.csv {VEHICLE}",
    ),
    Use("tyre tyre.tir --points tyre_points.csv", {"--out": ".csv"}, "tyre.tir tyre_points.csv"),
    Use("udp episode.yaml --entity first --port 0", {"--record": ".navrec"}, CROWD),
    Use("fmu --vehicle van.yaml --dem tiles", {"": ".fmu"}, f"{MAP} {VEHICLE}", extra="pythonfmu"),
]
INTO_FOLDERS = {
    "study": ["study study.json", "study study.json --overwrite", "study study.json --resume"],
    "demo": ["demo"],
    "dispatch": ["dispatch day.yaml"],
}
WRITE_NOTHING = {"replay", "view", "knobs", "warm"}
TESTED_APART = {"serve", "examples", "proto"}
"""With the server, and in test_shipped.py."""
INPUT_OPTIONS = {
    *("--dem", "--landcover", "--landcover-table", "--surface", "--no-go", "--tls-ca", "--trips"),
    *(
        "--origins",
        "--points",
        "--destinations",
        "--control",
        "--tracks",
        "--map",
        "--totals",
        "--check",
        "--chargers",
    ),
}
OTHER_FILES = [
    *("notes.txt", "results.csv", "runs/field.json", "routes.png", "run.png", "t-1.csv"),
    *("tiles/summary.txt", "tiles/shortest.yaml", "town/report.html", "town/jacksboro.tif"),
    *("scenarios/study.json", "scenarios/routes.geojson", "scenarios/catalogs/shortest.navrec"),
    *("runs/runs/000001.json", "runs/least-energy.yaml"),
    *("plan.json", "runs/stops.csv", "scenarios/tours.gpx"),
]


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    for name in ("town", "scenarios"):
        shutil.copytree(EXAMPLES / name, folder / name)
    for name in ("cycle.csv", "tyre.tir", "tyre_points.csv"):
        shutil.copy(EXAMPLES / name, folder)
    for name, east in (("west", 500_000), ("east", 500_060)):
        tile = Terrain.from_array(np.zeros((20, 20)), 3, (east, 4_000_000), crs="EPSG:32611")
        write_terrain(tile, folder / f"tiles/{name}.tif")
    texts = {
        **{name: f"the user's {name}" for name in OTHER_FILES},
        "tiles/east.tif.aux.xml": '<PAMDataset><PAMRasterBand band="1"><Offset>0.1</Offset>'
        "</PAMRasterBand></PAMDataset>",
        "log.csv": "time_s,x,y\n0,300,398\n10,420,398\n",
        "totals.csv": "name,energy_kwh\ncycle,1.5\n",
        "van.yaml": "extends: ev-van\ntyres: {file: tyre.tir}\n",
        "trips.csv": "name,from_x,from_y,to_x,to_y\nfirst,500020,4000020,500100,4000020\n",
        "points.csv": "x,y\n500020,4000020\n500100,4000020\n",
        "no_go.geojson": '{"type": "Polygon", "crs": {"type": "name", "properties": {"name": '
        '"EPSG:32611"}}, "coordinates": [[[500050, 4000050], [500055, 4000050], '
        "[500055, 4000055], [500050, 4000050]]]}",
        "episode.yaml": "terrain: tiles\nduration: 1\nobstacles: [{file: no_go.geojson}]\n"
        "fleet: [{vehicle: van.yaml, trips: trips.csv}]\n",
        "day.yaml": "map: tiles\njobs: points.csv\nfleet: [{start: [500020, 4000040]}]\n",
        "cases.csv": "time_s,speed_mps\n0,0\n10,5\n",
        "study.json": '{"base": {"cycle": "cases.csv", "vehicle": "van.yaml"}, "repeats": 2}',
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    Recorder(open_episode(folder / "episode.yaml"), folder / "run.navrec").close()
    return folder


@pytest.fixture(autouse=True)
def in_users_folder(pristine, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(pristine, tmp_path / "user"))
    # Nobody sends packets here, so the run ends where it would wait for them.
    monkeypatch.setattr("service.links.udp.UdpLink.serve", lambda *arguments, **options: None)


def contents():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def changes_by(command):
    """The result, the files that it changed or removed, and the new ones."""
    before = contents()
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    after = contents()
    return result, {n for n in before if after.get(n) != before[n]}, after.keys() - before.keys()


def some_name_for(file, suffix, generator):
    """With the suffix that the option takes, so that it is not refused for that."""
    link = Path(f"../link-{generator.getrandbits(64)}{suffix}")
    if not file.endswith(suffix) or generator.random() < 0.25:
        link.symlink_to(Path(file).absolute())
        return link
    link.symlink_to(Path.cwd())
    return generator.choice([file, Path(file).absolute(), f"tiles/../{file}", link / file])


def test_every_command_and_every_file_option_is_covered():
    group = typer.main.get_command(app)
    commands = {name: group.get_command(None, name) for name in group.list_commands(None)}
    covered = {(use.command.split()[0], option) for use in USES for option in use.outputs}
    covered |= {(name, "--out") for name in INTO_FOLDERS}
    assert set(commands) == {name for name, _ in covered} | WRITE_NOTHING | TESTED_APART
    covered |= {("cosim", "--report"), ("cosim", "--junit")}  # refused: only scenarios have them
    covered.add(("cosim", "--legs"))  # refused without a fleet, and written as `run` writes it
    for name in commands.keys() - TESTED_APART:
        for parameter in commands[name].params:
            option = parameter.opts[0]
            names_file = option == "--out" or parameter.metavar in ("FILE", "DIR")
            if option.startswith("--") and names_file:
                assert option in INPUT_OPTIONS or (name, option) in covered, (name, option)


@pytest.mark.parametrize("use", USES, ids=lambda use: use.command)
def test_only_the_file_that_is_named_changes_and_never_an_input(use, request):
    if use.extra:
        pytest.importorskip(use.extra)
    command, generator = use.command, random.Random(use.command)
    if "SERVER" in command:
        command = command.replace("SERVER", f"--server {request.getfixturevalue('server').address}")
    options = list(use.outputs)
    for turn in range(max(len(options), len(inputs := use.inputs.split()))):
        option, file = options[turn % len(options)], inputs[turn % len(inputs)]
        name = some_name_for(file, use.outputs[option], generator)
        result, changed, new = changes_by(f"{command} {option} {name}")
        assert (result.exit_code, changed, new) == (2, set(), set()), (option, file)
        assert "is also an input" in result.output
    named = dict(zip(options, generator.sample(OTHER_FILES, len(options)), strict=True))
    flags = [f"{o} {some_name_for(file, use.outputs[o], generator)}" for o, file in named.items()]
    result, changed, new = changes_by(" ".join([command, *flags]))
    assert (result.exit_code, changed, new) == (0, set(named.values()), set()), result.output


@pytest.mark.parametrize("command", [use for uses in INTO_FOLDERS.values() for use in uses])
def test_no_folder_loses_a_file(command):
    for folder in (".", "runs", "town", "scenarios", *(["tiles"] if command == "demo" else [])):
        result, changed, new = changes_by(f"{command} --out {folder}")
        assert (result.exit_code, changed, new) == (2, set(), set()), folder


def test_a_study_shares_a_folder_with_the_users_files():
    command = "study study.json --jobs 1 --out tiles"
    result, changed, written = changes_by(command)
    assert (result.exit_code, changed) == (0, set())
    for name in ("runs/field.json", "runs/000002.json", "runs/2024.json"):
        Path("tiles", name).write_text("the user's")
    result, changed, new = changes_by(f"{command} --overwrite")
    assert (result.exit_code, changed - written, new) == (0, set(), set())


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("render run.navrec", "run.png"),
        ("run scenarios/braking_runs.xosc --duration 1 --trajectory t.csv", "t-1.csv"),
    ],
)
def test_a_name_that_navsim_chooses_replaces_only_what_navsim_wrote(command, name):
    result, changed, new = changes_by(command)
    assert (result.exit_code, changed, new) == (2, set(), set())
    assert f"{name}: was not written by navsim" in result.output
    Path(name).unlink()
    assert [changes_by(command)[0].exit_code for _ in range(2)] == [0, 0]
    Path(name).write_bytes(Path(name).read_bytes() + b"edited")
    assert changes_by(command)[0].exit_code == 2


def test_two_outputs_in_one_file_are_refused_with_a_server_too(server):
    for remote in ("", f"--server {server.address}"):
        result, changed, new = changes_by(f"run episode.yaml --record a --trajectory ./a {remote}")
        assert (result.exit_code, changed, new) == (2, set(), set())


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_run_holds_its_outputs_from_its_start(is_remote, request, monkeypatch):
    kind, method = (RemoteRun, "result") if is_remote else (Episode, "run")
    usual, refused = getattr(kind, method), []

    def with_a_rival(*arguments):
        for name in ("r.navrec", "s.csv"):
            with pytest.raises(InputError, match="another run is writing it"):
                Context().run(write_text, name, "the rival's")
            refused.append(name)
        return usual(*arguments)

    monkeypatch.setattr(kind, method, with_a_rival)
    remote = f"--server {request.getfixturevalue('server').address}" if is_remote else ""
    result, changed, new = changes_by(f"run episode.yaml --record r.navrec --stats s.csv {remote}")
    assert (result.exit_code, changed, new, len(refused)) == (0, set(), {"r.navrec", "s.csv"}, 2)


@pytest.mark.parametrize("edited", [None, *demo.FILES])
def test_the_demo_takes_over_an_unlisted_folder_of_its_own_unless_edited(edited, monkeypatch):
    def begin(folder):
        raise KeyboardInterrupt

    monkeypatch.setattr("service.demo.tour.run_demo", begin)
    Path("demo-output").mkdir()
    for number, name in enumerate(demo.FILES):
        shutil.copy("run.navrec", path := Path("demo-output", name))
        os.utime(path, (0, 3600 if name == edited else number))
    assert changes_by("demo")[0].exit_code == (2 if edited else 130)
