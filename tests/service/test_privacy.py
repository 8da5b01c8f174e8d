"""Recordings and uploads hold their inputs, and nothing else of the folder or of where it lay."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from navsim import replay
from navsim.recording.blocks import read_blocks
from service import Client, Server
from terrain import Terrain
from terrain.raster.writer import write_terrain

pytestmark = pytest.mark.filterwarnings("ignore:.*no coordinate system")

EXAMPLES = Path(__file__).parents[2] / "examples"
USER, DECOY = "jane-doe", "a decoy"
DECOYS = ["summary.txt", "dem_metadata.txt", "dem.IMD", "dem_MTL.txt", "dem.xml", "notes.md"]

RUNS = {
    "crowd": "runs/crowd.yaml --set fleet.0.vehicle={site}/van.yaml",
    "traffic": "{site}/town/town.sumocfg --dem {site}/heights --set fleet=fleet.yaml",
    "scenario": "scenarios/braking.xosc --set scenario.vehicles.Ego={site}/van.yaml",
    "scenario in traffic": "{site}/scenarios/red_light.xosc --dem heights/dem.tif",
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Its files name each other by absolute paths, and by ones that leave it and come back."""
    site = tmp_path / USER / "my site"
    for name in ("town", "scenarios"):
        shutil.copytree(EXAMPLES / name, site / name)
    heights = np.add.outer(np.zeros(70), np.linspace(0, 20, 70))
    write_terrain(Terrain.from_array(heights, 20, (-200, -300)), site / "heights/dem.tif")
    texts = {
        **{f"{folder}/{name}": DECOY for folder in ("heights", "town", ".") for name in DECOYS},
        "heights/dem.tif.aux.xml": f'<PAMDataset><Metadata><MDI key="a">{DECOY}</MDI></Metadata>'
        "</PAMDataset>",
        "van.yaml": f"extends: ev-van\ntyres:\n  file: {site}/tyre.tir\n",
        "tyre.tir": (EXAMPLES / "tyre.tir").read_text(),
        "trips.csv": "from_x,from_y,to_x,to_y\n0,0,200,0\n",
        "fleet.yaml": f"fleet: [{{vehicle: van.yaml, trips: '{site}/town/trips.csv'}}]\n",
        "runs/crowd.yaml": f"terrain: {site}/heights\nfleet: [{{trips: ../../my site/trips.csv}}]",
    }
    for name, text in texts.items():
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text(text)
    for name, old, new in [
        ("town/town.sumocfg", '"town.rou', f'"{site}/town/town.rou'),
        ("town/town.net.xml", "<net ", f"<!-- made from {site.parent}/Downloads/a.osm -->\n<net "),
        ("scenarios/braking.xosc", '"catalogs"', f'"{site}/scenarios/catalogs"'),
        ("scenarios/braking.xosc", '"hill.xodr"', '"../../my site/scenarios/hill.xodr"'),
    ]:
        (site / name).write_text((site / name).read_text().replace(old, new))
    monkeypatch.chdir(site)
    monkeypatch.setenv("HOME", str(site.parent))
    return site


def unpacked(recording):
    blocks = list(read_blocks(recording))
    files = [block.arrays["data"].tobytes() for block in blocks if block.tag == b"FILE"]
    return b"\n".join([*files, *(json.dumps(block.fields).encode() for block in blocks)])


def stored(data_dir):
    files = [path for path in data_dir.rglob("*") if path.is_file()]
    names = [str(path.relative_to(data_dir)).encode() for path in files]
    return b"\n".join(
        [*names, *(unpacked(p) if p.suffix == ".navrec" else p.read_bytes() for p in files)]
    )


def check_gives_nothing_away(data, tmp_path):
    for secret in (USER, DECOY, tmp_path.name, *DECOYS):
        assert secret.encode() not in data, secret


@pytest.mark.parametrize("kind", RUNS)
def test_a_recording_and_an_upload_stand_alone(kind, project, tmp_path, navsim, monkeypatch):
    run = ["run", *(word.format(site=project) for word in RUNS[kind].split()), "--duration", 3]
    here, there = tmp_path / "here.navrec", tmp_path / "there.navrec"
    digest = navsim(*run, "--record", here, "--json")["hash"]
    with Server(data_dir=str(tmp_path / "data")) as server:
        remote = navsim(*run, "--record", there, "--server", server.address)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(project.parent)
    for data in (unpacked(here), unpacked(there), stored(tmp_path / "data")):
        check_gives_nothing_away(data, tmp_path)
    assert str(tmp_path / "data") not in remote.output
    for recording in (here, there):
        result = replay(recording)
        assert (result.matches, result.hash) == (True, digest)


def test_an_uploaded_map_holds_no_decoy(project, tmp_path):
    with Server(data_dir=str(tmp_path / "data")) as server, Client(server.address) as client:
        client.open_map(project / "town/town.net.xml", dem=project / "heights")
    data = stored(tmp_path / "data")
    assert b"dem.tif" in data
    check_gives_nothing_away(data, tmp_path)
