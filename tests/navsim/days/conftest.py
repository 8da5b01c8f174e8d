import pytest
import yaml

import navsim
from tests.navsim.days import mountain


@pytest.fixture(scope="session")
def pass_files(tmp_path_factory):
    return mountain.write_map(tmp_path_factory.mktemp("pass"))


@pytest.fixture(scope="session")
def pass_map(pass_files):
    return navsim.open_map(pass_files["map"], dem=pass_files["dem"])


@pytest.fixture
def write_day(tmp_path, pass_files):
    """A day on the road over the pass. Places are kilometres along it."""

    def write(jobs, chargers=None, group=(), **keys):
        own = {"vehicle": "ev-van", "start": mountain.at(0), "shift": ["08:00", "18:00"]}
        day = {**pass_files, "fleet": [own | dict(group)], "jobs": "jobs.csv"}
        for name, rows in (("jobs", jobs), ("chargers", chargers)):
            if rows:
                text = rows if isinstance(rows, str) else mountain.table(rows)
                (tmp_path / f"{name}.csv").write_text(text)
                day[name] = f"{name}.csv"
        (tmp_path / "day.yaml").write_text(yaml.safe_dump(day | keys))
        return tmp_path / "day.yaml"

    return write
