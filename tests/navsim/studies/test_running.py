"""Whole studies on each kind of base: their figures, their failures and their files."""

import json
import re
import shutil
from pathlib import Path

import lxml.html
import numpy as np
import pytest
from typer.testing import CliRunner

from navcore import InputError
from navcore.errors import collect_warnings
from navsim.loading import open_episode
from navsim.logs.cycle.driving import drive_trace
from navsim.logs.reading import read_trace
from navsim.maps.map import Query
from navsim.maps.opening import open_map
from navsim.studies.outcome import GRADES
from navsim.studies.running import run_study
from planners.requests.options import RouteOptions
from planners.requests.trips import read_trips
from plant.vehicle import load_vehicle
from service.cli import app


@pytest.fixture(autouse=True)
def warnings():
    with collect_warnings() as collected:
        yield collected


def test_a_run_that_fails_costs_its_own_row(declare, toy, read_rows, warnings):
    faults = ["none", "crash", "raise", "hang", "diverge"]
    cases = [*({"fault": fault} for fault in faults), {"force_n": 800}]
    results = run_study(declare(base="slope.toy", cases=cases, timeout_s=2), jobs=1)
    rows = read_rows(results.folder / "results.csv")
    assert [(row["status"], row["reason"]) for row in rows] == [
        ("ok", ""),
        ("crashed", "its process ended with status 3"),
        ("crashed", "ZeroDivisionError: a bug"),
        ("timeout", "it took over 2 s and was stopped"),
        ("diverged", "a vehicle's dynamics diverged by 1 s"),
        ("ok", ""),
    ]
    assert float(rows[5]["energy_kj_per_km"]) == pytest.approx(800)
    assert "run 3 (hang): timeout" in "".join(warnings)
    assert "4 of 6 runs failed" in (results.folder / "report.html").read_text()
    run_m, energy_kj = results.outcomes[5].by_grade
    assert GRADES[np.flatnonzero(run_m)] == pytest.approx([0.06])
    assert sum(energy_kj) == pytest.approx(float(rows[5]["energy_kj"]))


def test_names_stay_text(declare, toy, read_rows):
    names = ['=HYPERLINK("x")', "<script>alert(1)</script>{{ 7 * 7 }} $x^$"]
    path = declare(name="<img src=x> & co", base="slope.toy", grid={"note": names})
    folder = run_study(path, jobs=1).folder
    assert [row["note"] for row in read_rows(folder / "results.csv")] == ["'" + names[0], names[1]]
    assert read_rows(folder / "details.csv")[0]["trip"] == "'=cmd()"
    page = lxml.html.parse(folder / "report.html").getroot()
    assert page.findtext(".//h1") == "<img src=x> & co"
    assert names[1] in page.get_element_by_id("energy").text_content()
    assert not page.xpath("//script")
    assert all(link.startswith(("data:", "#")) for _, _, link, _ in page.iterlinks())
    parquet = pytest.importorskip("pyarrow.parquet")
    assert parquet.read_table(folder / "results.parquet")["note"].to_pylist() == names


def test_a_cycle_study_gives_what_the_cycle_does(declare, tmp_path):
    grid = {
        "vehicle": ["sedan", {"extends": "truck", "name": "box"}],
        "vehicle.payload_kg": [0, 900],
    }
    results = run_study(declare(base={"cycle": "trace.csv"}, grid=grid), jobs=1)
    table = results.tables()["results"]
    assert table["status"] == ["ok", "invalid", "ok", "ok"]
    assert table["vehicle"] == ["sedan", "sedan", "box", "box"]
    laden = load_vehicle("truck").with_payload(900)
    expected = drive_trace(read_trace(tmp_path / "trace.csv"), laden).figures()
    assert {
        name: table[name][3] for name in ("energy_kj", "l_per_100km")
    }.items() <= expected.items()


def test_trips_on_a_terrain_and_on_roads_give_the_routers_figures(declare, examples, tmp_path):
    (tmp_path / "hills.csv").write_text(
        "from_x,from_y,to_x,to_y\n-84.16,36.60,-84.14,36.61\n-84.15,36.55,-84.13,36.53\n0,0,1,1\n"
    )
    cases = [
        {"name": "hills", "map": str(examples / "jacksboro.tif"), "trips": "hills.csv"},
        {
            "name": "town",
            "map": str(examples / "town/town.net.xml"),
            "trips": str(examples / "town/trips.csv"),
        },
    ]
    path = declare(
        base={"trips": "hills.csv", "vehicle": "ev-van"},
        cases=cases,
        grid={"route.objective": ["distance", "energy"]},
        baseline={"route.objective": "distance"},
    )
    results = run_study(path, jobs=1)
    for case, row in zip(results.plan.cases, results.case_rows, strict=True):
        options = RouteOptions(objective=case.values["route.objective"])
        router = open_map(case.values["map"]).router(Query("ev-van", options))
        routes = [r for r in router.routes(read_trips(tmp_path / case.values["trips"])) if r.ok]
        assert row["completed"] == len(routes) > 0
        assert row["energy_kj"] == pytest.approx(sum(route.energy_kj for route in routes))
    assert results.savings[1]["pairs"] == 2
    assert results.savings[1]["saving_percent"] > 0
    assert (results.folder / "report.html").read_text().count("The routes on the map") == 2


def test_every_kind_of_episode_gives_the_run_that_its_seed_does(declare, examples, tmp_path):
    (tmp_path / "fleet.yaml").write_text(
        f"terrain: {examples / 'jacksboro.tif'}\n"
        "fleet: [{trips: [{from: [-84.16, 36.60], to: [-84.159, 36.60]}]}]\n"
    )
    cases = [
        {"episode": "fleet.yaml", "fleet.0.payload_kg": 300},
        {"episode": str(examples / "town/town.sumocfg"), "scale": 2},
        {"episode": str(examples / "scenarios/braking.xosc"), "Friction": 0.7},
    ]
    path = declare(base={"episode": "fleet.yaml", "duration_s": 8}, cases=cases, seed=3)
    results = run_study(path, jobs=1)
    for run, outcome in zip(results.plan.runs, results.outcomes, strict=True):
        values = dict(run.case.values)
        file = tmp_path / values.pop("episode")
        stats = open_episode(file, seed=run.seed, duration_s=8, values=values).run()
        assert (outcome.status, outcome.figures["hash"]) == ("ok", stats["hash"])
        assert outcome.figures["energy_kj"] == pytest.approx(stats["energy_kj"])
        assert outcome.ledger_kj["rolling_kj"] > 0
        assert outcome.tracks


@pytest.fixture
def stored(tmp_path):
    """A study with its results, as version 1 of both formats wrote them."""
    shutil.copytree(Path(__file__).parent / "version1", tmp_path, dirs_exist_ok=True)
    return tmp_path / "study.yaml", tmp_path / "kept"


def test_results_of_version_1_are_resumed_without_a_run(stored):
    path, out = stored
    path.write_text("# a comment changes nothing\n" + path.read_text())
    results = run_study(path, out, resume=True)
    assert results.skipped == 3
    assert results.tables()["results"]["distance_km"] == [0.75] * 3


def test_a_damaged_or_misplaced_run_is_made_again(stored):
    path, out = stored
    files = sorted((out / "runs").iterdir())
    shutil.copy(files[0], files[1])
    files[2].write_text(files[2].read_text().replace('"distance_km":0.75', '"distance_km":0.85'))
    results = run_study(path, out, resume=True, jobs=1)
    assert results.skipped == 1
    assert results.tables()["results"]["distance_km"] == [0.75] * 3
    assert len(set(results.tables()["results"]["energy_kj"])) == 3


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("study.yaml", "200", "250", r"has changed .*\(grid\)"),
        ("study.yaml", "seed: 1", "seed: 2", r"has changed .*\(seed\)"),
        ("trace.csv", "0.04", "0.05", r"has changed .*\(trace.csv\)"),
        ("kept/study.json", '"inputs"', "", "is damaged"),
        (
            "kept/study.json",
            '"version": 1,\n  "navsim',
            '"version": 3,\n  "navsim',
            "newer format 3",
        ),
    ],
)
def test_resuming_refuses_a_change(stored, tmp_path, file, old, new, message):
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        run_study(*stored, resume=True)


def test_nothing_is_overwritten_unasked(stored, tmp_path):
    with pytest.raises(InputError, match="holds results; add --resume"):
        run_study(*stored)
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match=re.escape("has a results.csv that no study wrote")):
        run_study(stored[0], tmp_path, overwrite=True)


def test_the_commands(stored, tmp_path):
    def navsim(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)))
        assert result.exit_code == 0, result.output
        return result.stdout

    path, out = stored
    assert "runs: 3; cases: 3" in navsim("study", path, "--dry")
    dry = json.loads(navsim("study", path, "--dry", "--json"))
    assert dry["expansion"][1]["values"] == {"vehicle.payload_kg": 100}
    assert not (tmp_path / "study-results").exists()
    assert "3 ok (3 finished earlier)" in navsim("study", path, "--out", out, "--resume")

    cycle = "cycle", tmp_path / "trace.csv", "--vehicle", "ugv"
    thin, thick = (json.loads(navsim(*cycle, "--air-density", d, "--json")) for d in (0.6, 1.2))
    assert thick["ledger"]["drag_kj"] == pytest.approx(2 * thin["ledger"]["drag_kj"])
    assert {"distance_km", "wheel_positive_kj", "wheel_negative_kj", "energy_kj"} <= set(thin)
    assert "cannot follow" in navsim(*cycle, "--charge", 0, "--out", tmp_path / "rows.csv")
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 4


@pytest.mark.validate
def test_the_example_runs_as_it_stands(examples, tmp_path):
    results = run_study(examples / "study/study.yaml", tmp_path)
    assert all(row["completed"] == row["trips"] for row in results.case_rows)
    for index, saving in results.savings.items():
        if results.plan.cases[index].values["route.objective"] == "energy":
            print(results.plan.label(results.plan.cases[index]), f"{saving['saving_percent']:.1f}%")
            assert saving["saving_percent"] > 0
            assert saving["least_pair_percent"] > -1
