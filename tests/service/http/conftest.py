from pathlib import Path

import pytest

from service import Server

pytest.importorskip("osmium")


@pytest.fixture(scope="session")
def maps_file():
    return Path(__file__).parents[1] / "fixtures" / "maps-v1" / "maps.yaml"


@pytest.fixture(scope="module")
def town(maps_file):
    with Server(maps=maps_file, http_port=0) as server:
        yield server
