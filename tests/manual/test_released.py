"""Programs that follow the manual of 0.1.0 keep working. The archive is never rewritten."""

import importlib
import json
import re
import shutil
import subprocess
import sys
import zipfile
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import json_format

from navsim.fleet.schema import migrated_key
from service.grpc.generated import routing_pb2
from terrain import Terrain, read_terrain, write_terrain
from tests.manual.blocks import FENCED, follow, parse, read_yaml_block, run

ARCHIVE = zipfile.ZipFile(Path(__file__).parent / "fixtures/manual-0.1.0.zip")
PAGES = {
    name: ARCHIVE.read(name).decode()
    for name in ARCHIVE.namelist()
    if name.endswith(".md") and name != "docs/architecture.md"  # that one is for developers
}
NEEDS_SUMO = ("docs/cosim.md", "docs/tutorials/sumo.md")
NEEDS_ANOTHER_PROGRAM = re.compile(r"^(serve|view|udp) |--server|--scheduler|sumo\.attach")


def fenced(kind):
    return [(page, text) for page in PAGES for k, text in FENCED.findall(PAGES[page]) if k == kind]


SHELL = "\n".join(text for _, text in fenced("sh"))
COMMANDS = re.findall(r"^(?:\w+=\S+ )?navsim (.*)", SHELL, re.MULTILINE)


@pytest.fixture
def beside_examples(tmp_path, monkeypatch):
    ARCHIVE.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if re.search("```python|    navsim", PAGES[p])])
def test_a_page_can_be_followed(page, beside_examples, request):
    if page in NEEDS_SUMO:
        request.getfixturevalue("sumo_home")
    assert follow(PAGES[page]) > 0


@pytest.mark.validate
@pytest.mark.parametrize("script", ["platoon.py", "slippery_patch.py"])
def test_an_example_script_runs(script, beside_examples):
    assert subprocess.check_output([sys.executable, f"examples/{script}"])


@pytest.fixture
def readers_files(beside_examples):
    """Stand-ins for the files of the reader's own that shell blocks name."""
    for name in ("hills.tif", "dem.tif"):
        shutil.copy("examples/jacksboro.tif", name)
    shutil.copy("examples/routing/trips.csv", "trips.csv")
    shutil.copytree("examples/town", ".", dirs_exist_ok=True, ignore=lambda *_: ["trips.csv"])
    shutil.copy("town.sumocfg", "city.sumocfg")
    write_terrain(Terrain.from_array(np.zeros((60, 60)), 25.0, (-300, -300)), "city.tif")
    hills = read_terrain("hills.tif")
    write_terrain(Terrain(np.ones_like(hills.heights_m), hills.grid), "cover.tif")
    ring = [[-84.31, 36.6], [-84.309, 36.6], [-84.309, 36.601], [-84.31, 36.6]]
    ice = {"type": "Feature", "properties": {"grip": 0.2}}
    fix = '<trkpt lat="36.6" lon="{:.5f}"><time>2024-05-01T10:00:{:02}Z</time></trkpt>'
    fixes = "".join(fix.format(-84.3 + second * 1e-4, second) for second in range(60))
    texts = {
        "classes.csv": "class,grip\n1,0.7\n",
        "ice.geojson": json.dumps(ice | {"geometry": {"type": "Polygon", "coordinates": [ring]}}),
        "trip.gpx": f"<gpx><trk><trkseg>{fixes}</trkseg></trk></gpx>",
        "log.csv": "time,speed\n0,0\n10,30\n20,0\n",
        "car.yaml": next(text for _, text in fenced("yaml") if "road_load" in text),
    }
    for name, text in texts.items():
        Path(name).write_text(text)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_shell_block_runs_or_else_parses(command, readers_files, request):
    if NEEDS_ANOTHER_PROGRAM.search(command):
        assert parse(command)
        return
    if "andorra" in command:
        for name in ("andorra.osm.pbf", "N42E001.hgt"):
            shutil.copy(request.getfixturevalue("shared_data") / "terrain" / name, name)
    for recording in re.findall(r"\w+\.navrec", command):
        source = "examples/scenarios/braking.xosc" if "Ego" in command else "town.sumocfg"
        run(f"run {source} --duration 2 --record {recording}")
    run(command)


def test_the_request_for_grpcurl_parses():
    body = re.search(r"-d '(.*?)'", SHELL, re.DOTALL)[1]
    assert json_format.Parse(body, routing_pb2.PlanRouteRequest()).trip.goal.y == 36.61


@pytest.mark.parametrize(("page", "text"), fenced("yaml"), ids=[p for p, _ in fenced("yaml")])
def test_a_yaml_block_is_read(page, text):
    assert read_yaml_block(text, page).model_fields_set


def test_the_names_in_the_text_exist():
    pattern = r"`(navsim|service|plant|planners|roadnet)\.(\w+)[`(]"
    names = {found for text in PAGES.values() for found in re.findall(pattern, text)}
    names -= {("navsim", "v1"), ("navsim", "vehicle")}  # gRPC's package, and a key in XML
    assert len(names) > 5
    assert all(attrgetter(name)(importlib.import_module(package)) for package, name in names)


def test_every_knob_and_limit_is_still_there():
    def keys(text):
        found = re.findall(r"^\| `([\w.]+)`", text, re.MULTILINE)
        return {migrated_key(key.replace(".N.", ".")) for key in found}

    today = keys((Path(__file__).parents[2] / "docs/reference.md").read_text())
    released = keys(PAGES["docs/reference.md"])
    assert len(released) > 300
    assert {key for key in released - today if not key.startswith("fleet.route.")} == set()
