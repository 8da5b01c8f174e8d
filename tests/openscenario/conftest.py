import pytest

from tests.openscenario.writing import run_file, save


@pytest.fixture
def play(tmp_path):
    """Runs the text of a scenario, by default on a straight road along x."""
    return lambda text, road_map=None, **options: run_file(
        save(tmp_path, text, road_map), **options
    )
