from pathlib import Path

import numpy as np
import pytest

from navsim.pictures.roads import lane_ribbons, signal_lights
from roadnet.formats import open_network
from roadnet.tables import Turn

GREEN, RED = 1, 3


@pytest.fixture(scope="module")
def town():
    return open_network(Path(__file__).parents[3] / "examples" / "town" / "town.net.xml")


def test_every_lane_is_drawn_along_its_shape(town):
    drawn = {line.tobytes() for line in lane_ribbons(town).lines.split()}
    assert drawn == {town.lane_shape(lane).tobytes() for lane in range(len(town.lanes))}


def test_each_turn_has_its_own_light_on_its_own_side_of_the_stop_line(town):
    lane = town.lane_index["mill-market_0"]  # northbound
    links = {Turn(link["turn"]): link for link in town.links[list(town.lane_links(lane))]}
    lights = signal_lights(town)

    def green_bar(turn):
        states = ["r" * 99] * len(town.signals)
        states[links[turn]["signal"]] = ("r" * links[turn]["signal_index"] + "G").ljust(99, "r")
        shown = lights.shown(states)
        assert set(shown) == {GREEN, RED}
        (centre,) = lights.centres_m[shown == GREEN]
        return centre - town.lane_shape(lane)[-1]

    offsets_m = np.array([green_bar(turn) for turn in (Turn.LEFT, Turn.STRAIGHT, Turn.RIGHT)])
    assert (np.diff(offsets_m[:, 0]) > 0).all()
    assert abs(offsets_m[:, 0]).max() < town.lanes["width_m"][lane] / 2
    assert offsets_m[:, 1:] == pytest.approx(0, abs=0.01)


def test_lights_without_a_known_state_are_off(town):
    assert not signal_lights(town).shown(()).any()
