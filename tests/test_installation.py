"""The package as users get it: built, and away from the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def check_demo(command, folder, env):
    output = subprocess.check_output([*command, "demo", "--json"], cwd=folder, env=env)
    shortest, thrifty = (json.loads(output)[kind]["fleet"] for kind in ("shortest", "least-energy"))
    for fleet in (shortest, thrifty):
        assert (fleet["arrived"], fleet["collisions"]) == (fleet["vehicles"], 0)
        assert fleet["energy_kj"] == pytest.approx(fleet["planned_energy_kj"], rel=0.05)
    assert thrifty["energy_kj"] < 0.9 * shortest["energy_kj"]
    assert thrifty["distance_km"] > shortest["distance_km"]
    assert (folder / "demo-output/routes.png").read_bytes().startswith(b"\x89PNG")


def test_the_demo_runs_from_the_wheels_files_alone(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    env = {**CLEAN, "PYTHONPATH": str(tmp_path / "site")}
    check_demo([sys.executable, "-m", "service"], tmp_path, env)


@pytest.mark.validate
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_in_a_fresh_environment(wheel, tmp_path, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True, env=CLEAN)
    target = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([tmp_path / "env/bin/pip", "install", "-q", target], check=True, env=CLEAN)
    check_demo([tmp_path / "env/bin/navsim"], tmp_path, CLEAN)
