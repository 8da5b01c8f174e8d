"""Safety figures, the report files, and a scenario as an ordinary episode."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from shapely import affinity, box

from navsim.loading import open_episode
from navsim.recording.recorder import Recorder
from navsim.recording.replaying import replay
from openscenario.report import verdict_text
from tests.openscenario.test_driving import BRAKING
from tests.openscenario.writing import (
    CENTRE_M,
    LENGTH_M,
    WIDTH_M,
    at,
    change_lane,
    event,
    run_file,
    save,
    scenario,
    speed,
    teleport,
    world,
)
from tests.roadnet.opendrive import maps
from tests.roadnet.opendrive.maps import X


def footprint(x, y, heading):
    body = box(CENTRE_M - LENGTH_M / 2, -WIDTH_M / 2, CENTRE_M + LENGTH_M / 2, WIDTH_M / 2)
    return affinity.translate(affinity.rotate(body, heading, (0, 0), use_radians=True), x, y)


PLACES = st.tuples(st.floats(190, 210), st.floats(-10, 10), st.floats(-3, 3))


@given(st.lists(PLACES, min_size=2, max_size=6))
def test_least_gaps_agree_with_shapely(tmp_path_factory, places):
    init = {f"e{n}": teleport(world(x, y, h=h)) for n, (x, y, h) in enumerate(places)}
    report = run_file(save(tmp_path_factory.mktemp("gaps"), scenario(init, stop=0))).report
    shapes = [footprint(*place) for place in places]
    for own, row in zip(shapes, report["entities"], strict=True):
        expected = min(own.distance(other) for other in shapes if other is not own)
        assert row["least_gap_m"] == pytest.approx(expected, abs=1e-5)


def test_least_gap_and_time_to_collision_of_a_near_miss(play):
    run = play(scenario({"A": at(0, 20), "B": at(65, 10)}, event(4, speed(10))))
    own = run.report["entities"][0]
    assert (own["least_gap_m"], own["least_time_to_collision_s"]) == pytest.approx((20, 2))
    assert (own["least_gap_to"], own["least_time_to_collision_at_s"]) == ("B", 4)


def test_crossing_paths_have_a_time_to_collision_only_if_they_meet(play):
    def least(start_m):
        init = {"A": at(40, 10, 1, "west"), "B": at(start_m, 10, 1, "south")}
        return play(scenario(init, stop=0), maps.crossroads()).report["summary"][
            "least_time_to_collision_s"
        ]

    assert least(44) == pytest.approx((54 - 2 - 1 - 4) / 10)
    assert least(80) is None


def test_each_onset_of_contact_counts_once(play):
    run = play(scenario({"A": at(0, 20), "B": at(25, 10)}, event(4, speed(0))))
    assert [(each["time_s"], each["relative_speed_mps"]) for each in run.report["collisions"]] == [
        (2, pytest.approx(10)),
        (5, pytest.approx(10)),
    ]


def test_a_bridge_is_not_a_collision(play):
    bridge = maps.road("high", 99, X.elevationProfile(X.elevation(a=6)))
    init = {"A": at(9), "B": at(9, road="high")}
    assert (
        play(scenario(init, stop=0), maps.document(maps.road(1, 99), bridge)).report["collisions"]
        == []
    )


def test_json_and_junit_keep_odd_names_as_text(tmp_path, play):
    odd = '<b>&"x'
    episode = play(scenario({"A": at(0, 20), odd: at(25, 10), "C": at(900)})).episode
    episode.write_report("report", tmp_path / "r.json")
    episode.write_report("junit", tmp_path / "r.xml")
    assert json.loads((tmp_path / "r.json").read_text()) == episode.report()
    suites = etree.parse(tmp_path / "r.xml").getroot()
    assert (suites.get("tests"), suites.get("failures")) == ("3", "2")
    failed = {
        case.get("name"): case[0].get("message") for case in suites.xpath("//testcase[failure]")
    }
    assert failed["A does not collide"] == f"hit {odd} at 2 s and 10.0 m/s"


def test_a_reset_and_a_snapshot_give_the_same_run(tmp_path):
    events = event(1, change_lane(-1)), event(2, speed(25, "cubic", "time", 6))
    episode = open_episode(save(tmp_path, scenario({"A": at(0, 20)}, *events)))
    episode.step(50)
    snapshot, whole = episode.snapshot(), episode.run()
    episode.restore(snapshot)
    assert episode.run() == whole
    episode.reset()
    assert episode.run() == whole
    assert math.isfinite(whole["energy_kj_per_km"])


def test_a_recording_holds_the_map_and_the_catalog_and_replays(tmp_path):
    episode = open_episode(BRAKING.with_name("braking_runs.xosc"), values={"scenario.run": 3})
    with Recorder(episode, tmp_path / "run.rec") as recorder:
        episode.run([recorder])
    assert len(episode.source.files) == 4
    assert replay(tmp_path / "run.rec").matches


def test_the_verdict_names_the_first_collision_everywhere(tmp_path, play):
    run = play(scenario({"C": at(50, 10), "A": at(0, 20), "B": at(25, 10)}))
    first = {key: run.report["summary"][f"first_collision_{key}"] for key in ("at_s", "of", "with")}
    assert first == {"at_s": 2, "of": "A", "with": "B"}
    assert run.report["summary"]["first_collision_speed_mps"] == pytest.approx(10)
    table = run.episode.vehicle_stats()
    assert list(table["first_collision_at_s"]) == [4.5, 2, 2]
    assert table["first_collision_with"] == ["A", "B", "A"]
    run.episode.write_report("junit", tmp_path / "r.xml")
    suite = etree.parse(tmp_path / "r.xml").find("testsuite")
    assert suite.xpath("string(.//property[@name='verdict.first_collision_with']/@value)") == "B"
    assert suite.findtext("system-out").startswith("A and B collide at 2 s and 36.0 km/h\n")


def test_the_verdict_of_a_near_miss(play):
    init = {"Far": at(900, 10, -3), "A": at(0, 20), "B": at(65, 10)}
    summary = play(scenario(init, event(4, speed(10)))).report["summary"]
    assert summary["first_collision_at_s"] is None
    assert verdict_text(summary) == "no collision; A is 2.00 s from B at 4 s"
    alone = play(scenario({"A": at(0, 20)})).report["summary"]
    assert verdict_text(alone) == "no collision, and no collision course"
