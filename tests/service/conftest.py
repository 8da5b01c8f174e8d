import json
import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from typer.testing import CliRunner

from service import Client, Server
from service.cli import app
from terrain import Terrain
from terrain.raster.writer import write_terrain

EAST, NORTH = 500_000, 4_000_000


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder with a 200 m map (a hill, and a walled pen at 170,170), trips and an episode."""
    folder = tmp_path_factory.mktemp("site")
    y, x = np.mgrid[199.5:0:-1, 0.5:200]
    heights = 6 * np.exp(-((x - 100) ** 2 + (y - 80) ** 2) / (2 * 18**2))
    heights[abs(np.maximum(abs(x - 170), abs(y - 170)) - 20) < 2] += 5
    terrain = Terrain.from_array(heights, 1, (EAST, NORTH), crs="EPSG:32611")
    write_terrain(terrain, folder / "hill.tif")
    rows = [f"{EAST + 20},{NORTH + y},{EAST + 180},{NORTH + y}" for y in (40, 80, 120)]
    (folder / "trips.csv").write_text("\n".join(["from_x,from_y,to_x,to_y", *rows]))
    (folder / "episode.yaml").write_text(
        "terrain: hill.tif\nseed: 1\ndt: 0.05\nduration: 120\n"
        "fleet:\n  - vehicle: hmmwv\n    plant: kinematic\n    trips: trips.csv\n"
    )
    return folder


@pytest.fixture(scope="module")
def server():
    with Server() as server:
        yield server


@pytest.fixture
def client(server):
    with Client(server.address) as client:
        yield client


@pytest.fixture
def navsim():
    """Runs the command in this process, and checks its exit status."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments and not status else result

    return run


@pytest.fixture
def serve():
    """Runs `navsim serve` as a process of its own, which has the `address` that it listens on."""

    @contextmanager
    def running(*arguments, **variables):
        command = [sys.executable, "-m", "service", "serve", "--port", "0", *map(str, arguments)]
        env = {**os.environ, **variables}
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
            try:
                process.address = json.loads(process.stderr.readline())["address"]
                yield process
            finally:
                process.kill()

    return running
