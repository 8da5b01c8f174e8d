"""The package as users get it: built, and away from the checkout."""

import json
import os
import shutil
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
    listing = json.loads((folder / "demo-output/.navsim-files.json").read_text())["files"]
    assert {file.name for file in (folder / "demo-output").glob("[!.]*")} == set(listing)


def test_the_demo_runs_from_the_wheels_files_alone(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    env = {**CLEAN, "PYTHONPATH": str(tmp_path / "site")}
    check_demo([sys.executable, "-m", "service"], tmp_path, env)


def newest_python():
    """Of those on the PATH and those that pyenv holds."""
    folders = [*os.get_exec_path(), *Path.home().glob(".pyenv/versions/*/bin")]
    found = [path for folder in folders for path in Path(folder).glob("python3.[0-9][0-9]")]
    for python in sorted(found, key=lambda path: path.name, reverse=True):
        if subprocess.run([python, "-c", "import ensurepip"], capture_output=True).returncode == 0:
            return python
    return sys.executable


def installed(target, python, folder):
    """The command, in a new environment with the newest libraries that it declares."""
    subprocess.run([python, "-m", "venv", folder / "env"], check=True, env=CLEAN)
    subprocess.run([folder / "env/bin/pip", "install", "-q", target], check=True, env=CLEAN)
    subprocess.run([folder / "env/bin/python", "--version"], check=True)
    return folder / "env/bin/navsim"


@pytest.mark.wheel
def test_the_wheel_plans_a_route_on_the_newest_python(wheel, tmp_path):
    shutil.copy(ROOT / "examples/jacksboro.tif", tmp_path)
    ends = ["--from", "-84.385,36.6", "--to", "-84.3,36.6"]
    command = [installed(wheel, newest_python(), tmp_path), "route", "jacksboro.tif", *ends]
    output = subprocess.check_output([*command, "--json"], cwd=tmp_path, env=CLEAN)
    [route] = json.loads(output)["routes"]
    assert route["status"] == "ok"
    assert 7600 < route["length_m"] < 15_000  # the ends are 7.6 km apart


@pytest.mark.validate
@pytest.mark.parametrize("source", ["wheel", "wheel on the newest Python", "git"])
def test_the_demo_runs_in_a_fresh_environment(wheel, tmp_path, source):
    target = f"git+{ROOT.as_uri()}" if source == "git" else wheel
    python = newest_python() if "newest" in source else sys.executable
    check_demo([installed(target, python, tmp_path)], tmp_path, CLEAN)
