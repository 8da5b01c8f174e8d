from pathlib import Path

import numpy as np
import pytest

from navcore import InputError
from navsim import Order, Recorder, attach_controller, open_episode, replay
from navsim.loading import open_bundled
from navsim.source import Recipe
from terrain import Terrain, write_terrain

EXAMPLES = Path(__file__).parents[3] / "examples"
CONTROLLER = """
from pathlib import Path
Path(__file__).with_name("was-run").touch()

class Cruise:
    def __init__(self, speed_mps):
        self.speed_mps = speed_mps
    def __call__(self, seen):
        return {"accel_mps2": self.speed_mps - seen.speed_mps}

def broken(seen, speed_mps):
    return 1 / 0
"""


@pytest.fixture
def episode_file(tmp_path):
    write_terrain(Terrain.from_array(np.zeros((60, 200)), crs="EPSG:32631"), tmp_path / "dem.tif")
    (tmp_path / "cruise.py").write_text(CONTROLLER)
    (tmp_path / "e.yaml").write_text(
        "terrain: dem.tif\nduration: 10\nfleet:\n"
        "  - trips: [{name: ours, from: [10, 15], to: [190, 15]}]\n"
        "  - trips: [{from: [10, 45], to: [190, 45]}]\n"
        "controllers:\n"
        "  - {python: 'cruise.py:Cruise', entities: 'ou*', parameters: {speed_mps: 3}}\n"
    )
    return tmp_path / "e.yaml"


def test_a_named_controller_drives_its_vehicles_and_the_run_replays_without_it(episode_file):
    episode, folder = open_episode(episode_file), episode_file.parent
    with Recorder(episode, folder / "run.navrec") as recorder:
        first = episode.run([recorder])
    ours, other = episode.state()["speed_mps"]
    assert (ours, other > 5) == (pytest.approx(3, abs=0.01), True)
    episode.reset()
    assert episode.run() == first != open_episode(episode_file, controllers=False).run()
    (folder / "cruise.py").unlink()
    assert replay(folder / "run.navrec").matches


def test_a_received_episode_runs_no_code(episode_file):
    with (
        open_bundled(episode_file.parent, Recipe(entry="e.yaml")) as episode,
        pytest.raises(InputError, match="cannot run a Python controller"),
    ):
        episode.step()
    assert not episode_file.with_name("was-run").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cruise.py:broken", r"cruise\.py, line 12: ZeroDivisionError"),
        ("cruise.py:Absent", "no function or class 'Absent'"),
        ("cruise.py", "FILE.py:NAME"),
        ("absent.py:Cruise", "no such controller"),
    ],
)
def test_a_faulty_controller_is_named(episode_file, name, message):
    with pytest.raises(InputError, match=message):
        open_episode(episode_file, values={"controllers.0.python": name}).step()


@pytest.mark.filterwarnings("ignore:no entity is named")
@pytest.mark.parametrize(
    ("file", "entity", "options"),
    [
        ("town/town.sumocfg", "gravel", {"values": {"fleet": "fleet.yaml"}, "duration_s": 60}),
        ("scenarios/braking.xosc", "Ego", {"plant": "kinematic", "duration_s": 3}),
    ],
)
def test_the_same_controller_drives_in_traffic_and_in_scenarios(file, entity, options, tmp_path):
    episode, log = open_episode(EXAMPLES / file, **options), []

    def control(seen):
        log.append(seen)
        return Order(steer_rad=0, accel_mps2=-2)

    attach_controller(episode, lambda: control, [entity])
    with Recorder(episode, tmp_path / "run.navrec") as recorder:
        episode.run([recorder])
    elapsed_s = log[-1].time_s - log[0].time_s
    assert log[-1].speed_mps == pytest.approx(max(0, log[0].speed_mps - 2 * elapsed_s), abs=0.1)
    assert np.isfinite(log[0].slope_ahead[1])
    assert replay(tmp_path / "run.navrec").matches
