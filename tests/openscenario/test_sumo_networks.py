"""Scenarios on the example town's SUMO network."""

from pathlib import Path

import numpy as np
import pytest

from navcore import NavsimWarning
from navsim.loading import open_episode
from sumo_import import open_network
from tests.openscenario.test_driving import ACTIVATE, DRIVER
from tests.openscenario.writing import at, event, run_file, save, scenario, vehicle
from tests.roadnet.opendrive.maps import X

EXAMPLES = Path(__file__).parents[2] / "examples"
NETWORK, CONFIG = (EXAMPLES / "town" / name for name in ("town.net.xml", "town.sumocfg"))
GREEN_FROM_S = 45
"""For traffic from the mill, in the network's own program."""


@pytest.fixture(scope="module")
def town():
    return open_network(NETWORK)


def waits_at_the_line(town, track, front_m):
    line_y = town.lane_shape(town.lane_index["mill-market_0"])[-1, 1]
    on_red = track[: round(GREEN_FROM_S / 0.05)]
    return abs(on_red["speed_mps"][-1]) < 0.05 and 0 < line_y - on_red["y_m"].max() - front_m < 4


@pytest.mark.parametrize("plant", ["scripted", "planar"])
def test_the_example_stops_at_its_red_light_and_changes_lane(town, plant):
    track = run_file(EXAMPLES / "scenarios" / "red_light.xosc", plant=plant).track("Ego")
    assert waits_at_the_line(town, track, 3.8)
    lanes = town.nearest_lanes(np.column_stack([track["x_m"], track["y_m"]]))[:, 0].astype(int)
    driven = list(dict.fromkeys(town.lane_ids[lane] for lane in lanes))
    assert driven == ["mill-market_0", "market-station_0", "market-station_1"]


def test_an_active_controller_stops_for_the_light_by_itself(town, play):
    init = {"A": at(20, 12, 0, "mill-market") + ACTIVATE}
    text = scenario(init, entities={"A": vehicle() + DRIVER}, stop=55)
    track = play(text, values={"scenario.map": str(NETWORK)}).track()
    assert waits_at_the_line(town, track, 4.0)
    assert track["y_m"][-1] > 220


@pytest.mark.parametrize("road_network", [NETWORK, CONFIG])
def test_an_action_holds_a_signal_until_a_phase_is_chosen(tmp_path, road_network):
    def signal(action):
        return X.GlobalAction(X.InfrastructureAction(X.TrafficSignalAction(action)))

    events = (
        event(1, signal(X.TrafficSignalStateAction(name="market", state="red"))),
        event(
            50,
            signal(X.TrafficSignalControllerAction(trafficSignalControllerRef="market", phase=3)),
        ),
    )
    path = save(tmp_path, scenario({"A": at(5, 0, 0, "meadow-mill")}, *events, stop=60))
    episode, shown = open_episode(path, dt_s=0.5, values={"scenario.map": str(road_network)}), []
    episode.run([lambda each: shown.append(each.signals()[0])])
    assert [shown[2 * time_s] for time_s in (0, 48, 51, 55)] == [
        "rrrGGGgrrrGGGg",
        "rrrrrrrrrrrrrr",
        "yyyrrrryyyrrrr",
        "rrrGGGgrrrGGGg",
    ]


def test_background_traffic_queues_behind_an_entity(tmp_path, play):
    flow = X.flow(id="f", from_="farm-mill", to="mill-school", end=30, period=10)
    (tmp_path / "few.rou.xml").write_text(X.routes(flow))
    values = {"scenario.map": str(NETWORK), "scenario.traffic": "few.rou.xml"}
    run = play(scenario({"A": at(100, 0, 0, "farm-mill")}, stop=60), values=values, dt_s=0.2)
    last, own = run.frames[-1], run.report["entities"][0]
    assert len(last) == 4
    assert (last["x_m"][1:] < last["x_m"][0]).all()
    assert last["speed_mps"].max() < 0.1
    assert (own["least_gap_to"], own["collisions"]) == ("f.0", 0)
    assert own["least_gap_m"] == pytest.approx(2.5, abs=0.3)


def test_options_of_a_configuration_that_are_not_simulated_are_named(tmp_path):
    config = tmp_path / "town.sumocfg"
    files = f'<n value="{NETWORK}"/><r value="{NETWORK.with_name("town.rou.xml")}"/>'
    files += f'<a value="{NETWORK.with_name("town.add.xml")}"/>'
    options = '<scale value="0.5"/><lateral-resolution value="0.8"/>'
    config.write_text(f"<configuration>{files}{options}</configuration>")
    path = save(tmp_path, scenario({"A": at(5, 0, 0, "meadow-mill")}, stop=1))
    with pytest.warns(NavsimWarning, match="not simulated: lateral-resolution$"):
        open_episode(path, values={"scenario.map": str(config)})
