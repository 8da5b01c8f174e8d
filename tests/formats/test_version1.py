"""Files as the first release stored them. They are never rewritten: a change must still read them.

The other formats' fixtures are opened beside their own tests; docs/architecture.md lists them all.
"""

import shutil
from pathlib import Path

import pytest

from navcore import InputError
from navsim import Recording, open_episode
from navsim.crowd.setup.coefficient_net import read_net

STORED = Path(__file__).parent / "version1"
TOWN = Path(__file__).parents[2] / "examples/town/town.sumocfg"


def test_an_episode_file():
    episode = open_episode(STORED / "episode.yaml")
    stats = episode.run()
    assert (episode.dt_s, stats["vehicles"], stats["arrived"]) == (0.1, 3, 3)
    van = episode.vehicle_stats()
    assert van["distance_m"][0] == pytest.approx(120, rel=0.05)
    assert van["climb_m"][0] == pytest.approx(6, rel=0.05)


def test_an_episode_file_with_stations():
    stats = open_episode(STORED / "haul.yaml").run()
    assert (stats["arrived"], stats["cycles"], stats["delivered_t"]) == (2, 4, 2)
    assert stats["charged_kwh"] > 0


def test_an_episode_file_on_roads():
    stats = open_episode(STORED / "roads.yaml").run()
    assert (stats["arrived"], stats["delivered_t"], stats["end_time_s"] > 200) == (1, 0.5, True)


def test_a_coefficient_net():
    net = read_net(STORED / "net.yaml")
    assert (net.features, net.layers[0].weights[2]) == (["grade_cost", "clearance"], [0.5, 0])


def test_a_fleet_file():
    episode = open_episode(TOWN, values={"fleet": str(STORED / "fleet.yaml")}, duration_s=20)
    assert episode.run()["fleet_energy_kj"] > 0
    assert "gravel" in [entity.name for entity in episode.entities]


def test_a_recording_of_traffic():
    recording = Recording(STORED / "traffic.navrec")
    frames = list(recording.frames())
    assert [frame.time_s for frame in frames] == [0, 5, 10, 15, 20]
    assert len(frames[-1].states) == recording.stats["running"] == 17
    assert frames[-1].signals
    assert "church-summit" in recording.scene().roads.edge_ids


def test_a_recording_of_a_scenario():
    recording = Recording(STORED / "scenario.navrec")
    first, *_, last = recording.frames()
    assert recording.entities[0].name == "Ego"
    assert last.states["x_m"][0] - first.states["x_m"][0] == pytest.approx(4 * 80 / 3.6)
    assert recording.scene().roads.lane_ids


def test_what_an_fmu_holds():
    model_type = pytest.importorskip("service.links.fmu_model").PlantModel
    model = model_type(instance_name="van", resources=str(STORED / "fmu"))
    references = {variable.name: number for number, variable in model.vars.items()}
    model.set_real([references["command.accel_mps2"]], [1.0])
    for step in range(20):
        model.do_step(step / 10, 0.1)
    assert model.get_real([references["speed_mps"]]) == pytest.approx([2.0], rel=0.01)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("episode.yaml", open_episode),
        ("net.yaml", read_net),
        ("fleet.yaml", lambda path: open_episode(TOWN, values={"fleet": str(path)})),
    ],
)
def test_a_newer_version_asks_for_an_upgrade(tmp_path, name, read):
    path = Path(shutil.copytree(STORED, tmp_path / "copy")) / name
    path.write_text(path.read_text().replace("version: 1", "version: 9\nnew_key: 1"))
    with pytest.raises(InputError, match=r"newer format 9.*upgrade navsim"):
        read(path)
