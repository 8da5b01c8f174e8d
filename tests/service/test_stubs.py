"""The manual's way to stubs of one's own, from a wheel and beside navsim."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def test_stubs_from_the_wheel_work_beside_navsim(server, client, site, tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
    (work := tmp_path / "work").mkdir()
    manual = (ROOT / "docs/service.md").read_text()
    command, code = re.search(
        r"^python (-m service\.grpc\.stubs \w+)$.*?```python\n(.*?)```", manual, re.M | re.S
    ).groups()

    def python(*arguments):
        env = {**os.environ, "PYTHONPATH": str(tmp_path / "installed")}
        return subprocess.check_output([sys.executable, *arguments], cwd=work, env=env, text=True)

    python(*command.split())
    written = {path.name: path.read_text() for path in work.rglob("*.proto")}
    assert written == {path.name: path.read_text() for path in (ROOT / "proto").rglob("*.proto")}
    client.open_map(site / "hill.tif")
    ours = "import navsim, service.grpc.generated.storage_pb2\n"
    assert "hill.tif" in python("-c", ours + code.replace("127.0.0.1:50051", server.address))
