"""What the user of a wheel gets without a checkout: the examples, the protocol and its stubs."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from navsim import Query, Trip, open_map

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "installed")
    return folder / "installed"


@pytest.fixture
def python(installed, tmp_path):
    env = {**os.environ, "PYTHONPATH": str(installed)}
    return lambda *arguments: subprocess.check_output(
        [sys.executable, *arguments], cwd=tmp_path, env=env, text=True
    )


def contents(folder):
    files = (path for path in folder.rglob("*.*") if path.suffix != ".pyc")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_stubs_from_the_wheel_work_beside_navsim(python, server, tmp_path):
    manual = (ROOT / "docs/tutorials/grpc.md").read_text()
    command, code = re.search(
        r"^    navsim (proto [^\n]*--python)$.*?```python\n(.*?)```", manual, re.M | re.S
    ).groups()
    python("-m", "service", *command.split())
    assert contents(tmp_path / "navsim_api/proto") == contents(ROOT / "proto")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    ours = "import navsim, service.grpc.generated.storage_pb2\n"
    printed = python("-c", ours + code.replace("127.0.0.1:50051", server.address))
    trip = Trip((-84.385, 36.60), (-84.34, 36.61))
    route = open_map(ROOT / "examples/jacksboro.tif").route(Query("hmmwv", payload_kg=500), trip)
    assert printed == f"planned {route.energy_kj:.0f} kJ\n"


def test_the_wheel_has_the_examples(python, tmp_path):
    python("-m", "service", "examples")
    assert contents(tmp_path / "examples") == contents(ROOT / "examples")


def test_an_edited_example_is_kept(navsim, tmp_path):
    navsim("examples", tmp_path)
    (tmp_path / "cycle.csv").unlink()
    navsim("examples", tmp_path)
    (tmp_path / "cycle.csv").unlink()
    (tmp_path / "tyre.tir").write_text("mine")
    assert "tyre.tir: differs" in navsim("examples", tmp_path, status=2).stderr
    assert (tmp_path / "tyre.tir").read_text() == "mine"
    assert not (tmp_path / "cycle.csv").exists()
