"""Calm, normal and brisk through every front door."""

import json
from pathlib import Path

import pytest
import yaml

from navsim import run_study

EXAMPLES = Path(__file__).parents[2] / "examples"
TOWN, TRIPS = EXAMPLES / "town/town.net.xml", EXAMPLES / "town/trips.csv"
ROUTE = "route", TOWN, "--trips", TRIPS, "--objective", "time", "--json"


def total_s(answer):
    return sum(route.get("time_s") or 0 for route in answer["routes"])


def test_the_flag_a_vehicle_file_a_server_and_a_study_agree(navsim, server, tmp_path):
    drivers = ["calm", "normal", "brisk"]
    times_s = [total_s(navsim(*ROUTE, "--vehicle", "ev-van", "--driver", d)) for d in drivers]
    assert times_s[0] > times_s[1] > times_s[2]
    assert total_s(navsim(*ROUTE, "--vehicle", "ev-van")) == times_s[1]

    (van := tmp_path / "van.yaml").write_text("extends: ev-van\ndriving: {style: calm}")
    for remote in ((), ("--server", server.address)):
        assert total_s(navsim(*ROUTE, "--vehicle", van, *remote)) == pytest.approx(times_s[0])
        brisk = navsim(*ROUTE, "--vehicle", van, "--driver", "brisk", *remote)
        assert total_s(brisk) == pytest.approx(times_s[2])

    base = {"map": str(TOWN), "trips": str(TRIPS), "vehicle": "ev-van"}
    grid = {"route.objective": ["time"], "route.driver": drivers}
    (study := tmp_path / "study.yaml").write_text(yaml.safe_dump({"base": base, "grid": grid}))
    swept = run_study(study, tmp_path / "out", jobs=1).tables()["results"]["time_s"]
    assert [time_s / swept[1] for time_s in swept] == pytest.approx(
        [t / times_s[1] for t in times_s]
    )


def test_a_matrix_takes_the_driver(navsim, server, tmp_path):
    (points := tmp_path / "points.csv").write_text("x,y\n250,350\n250,50\n")
    matrix = "matrix", TOWN, "--points", points, "--objective", "time", "--json", "--driver"
    calm, brisk = (navsim(*matrix, driver)["cost"][0][1] for driver in ("calm", "brisk"))
    assert calm > brisk
    assert navsim(*matrix, "calm", "--server", server.address)["cost"][0][1] == pytest.approx(calm)


@pytest.mark.parametrize(
    "calm", [{"driver": "Calm"}, {"route": {"driver": "calm"}}], ids=["group", "route"]
)
def test_a_group_on_terrain_takes_the_driver(navsim, tmp_path, calm):
    trips = [{"from": [-84.16, 36.6], "to": [-84.159, 36.6]}]

    def ticks(**more):
        episode = {"terrain": str(EXAMPLES / "jacksboro.tif"), "fleet": [{"trips": trips, **more}]}
        (file := tmp_path / "episode.yaml").write_text(json.dumps(episode))
        return navsim("run", file, "--json")["ticks"]

    assert ticks(**calm) > 1.1 * ticks()


def test_an_unknown_driver_is_refused_with_the_choices(navsim):
    message = navsim(*ROUTE[:-1], "--driver", "wild", status=2).stderr
    assert all(word in message for word in ("wild", "calm", "brisk"))
