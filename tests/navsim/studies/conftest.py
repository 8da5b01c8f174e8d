import csv
import os
from pathlib import Path

import pytest
import yaml


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """Registers the episode kind `.toy`, also for child processes. Gives the log of its loads."""
    plugin = Path(__file__).parent / "toy"
    monkeypatch.syspath_prepend(plugin)
    monkeypatch.setenv("PYTHONPATH", str(plugin), prepend=os.pathsep)
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "loads.log"))
    (tmp_path / "slope.toy").write_text("0.06")
    return tmp_path / "loads.log"


@pytest.fixture
def declare(tmp_path):
    """Writes a study file, beside a short `trace.csv`."""
    (tmp_path / "trace.csv").write_text("time_s,speed_mps,grade\n0,0,0\n20,15,0.04\n60,15,-0.02\n")

    def write(**keys):
        path = tmp_path / "study.yaml"
        path.write_text(yaml.safe_dump(keys, sort_keys=False, default_flow_style=None))
        return path

    return write


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="session")
def read_rows():
    def read(path):
        with path.open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return read
