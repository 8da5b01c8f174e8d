"""What a study's tables and report show: loads as shares, grades, the best case and the plots."""

import json

import lxml.html
import pytest
from typer.testing import CliRunner

from navcore import InputError
from navcore.errors import collect_warnings
from navsim.loading import open_episode
from navsim.logs.cycle.driving import drive_trace
from navsim.logs.reading import read_trace
from navsim.studies.outcome import Outcome
from navsim.studies.plan import read_plan
from navsim.studies.results import StudyResults
from navsim.studies.running import plan_study, run_study
from navsim.studies.subjects.opening import open_subject
from plant.vehicle import load_vehicle
from service.cli import app

CYCLE = {"cycle": "trace.csv"}


def test_shares_of_capacity_grades_the_best_case_and_the_plots(declare, tmp_path, read_rows):
    grid = {"vehicle": ["ev-van", "truck"], "vehicle.payload_share": [1, 0, 0.5]}
    path = declare(base=CYCLE, grid=grid, baseline={"vehicle.payload_share": 1})
    folder = run_study(path, jobs=1).folder
    cases = read_rows(folder / "cases.csv")
    truck = load_vehicle("truck")
    half = truck.with_payload((truck.gross_mass_kg - truck.curb_mass_kg) / 2)
    expected = drive_trace(read_trace(tmp_path / "trace.csv"), half)
    assert float(cases[5]["energy_kj"]) == pytest.approx(expected.energy_kj)
    assert float(cases[5]["rolling_kj"]) == pytest.approx(expected.ledger_kj["rolling_kj"])
    assert (float(cases[5]["time_s"]), float(cases[5]["climb_m"])) == pytest.approx((60, 6), 1e-2)
    assert [row["case"] for row in cases if row["best"].lower() == "true"] == ["1", "4"]

    grades = [row for row in read_rows(folder / "grades.csv") if row["case"] == "5"]
    assert [float(row["grade"]) for row in grades] == [-0.02, 0.04]
    assert [float(row["distance_km"]) for row in grades] == pytest.approx([0.6, 0.15], 1e-3)
    assert sum(float(row["energy_kj"]) for row in grades) == pytest.approx(expected.energy_kj)

    page = lxml.html.parse(folder / "report.html").getroot()
    plots = page.xpath("//div[@class='sweeps']")
    assert [plot.xpath(".//div[@class='legend']/span/text()") for plot in plots] == [
        ["ev-van", "truck"]
    ]
    assert plots[0].xpath(".//img/@alt")[0].endswith("vehicle.payload_share")
    assert len(page.get_element_by_id("energy").find_class("best")) == 2
    assert "confidence interval" not in page.text_content()


def test_the_weather_and_the_driver_are_swept(declare, examples):
    base = {
        "map": str(examples / "town/town.net.xml"),
        "trips": str(examples / "town/trips.csv"),
        "vehicle": "ev-van",
    }
    grid = {"route.temperature_c": [-10, 20], "route.driver": ["calm", "brisk"]}
    cold_calm, cold_brisk, mild_calm, mild_brisk = run_study(
        declare(base=base, grid=grid), jobs=1
    ).case_rows
    assert cold_calm["climate_kj"] > cold_brisk["climate_kj"] > mild_brisk["climate_kj"]
    assert mild_calm["time_s"] > mild_brisk["time_s"]
    assert mild_calm["best"]


def test_a_case_is_not_best_for_the_trips_that_it_fails(declare, tmp_path):
    def outcome(completed, energy_kj):
        figures = {"trips": 3, "completed": completed, "energy_kj": energy_kj, "distance_km": 1.0}
        return Outcome(figures=figures)

    plan = read_plan(declare(base=CYCLE, grid={"vehicle": ["sedan", "ugv", "truck", "hmmwv"]}))
    outcomes = [outcome(3, 900.0), outcome(2, 100.0), outcome(3, 800.0), Outcome("crashed")]
    rows = StudyResults(plan, outcomes, tmp_path).case_rows
    assert [row["best"] for row in rows] == [False, False, True, False]


def test_a_dry_run_names_every_overloaded_case(declare):
    # The sedan works, and so does each load, before the two first meet.
    grid = {
        "vehicle.payload_kg": [0, 900, 1000],
        "vehicle": ["truck", "sedan"],
        "conditions.grip": [0.5, 0.9],
    }
    path = declare(base=CYCLE, grid=grid)
    runs = json.loads(CliRunner().invoke(app, ["study", str(path), "--dry", "--json"]).stdout)
    named = [run["case"] for run in runs["expansion"] if "overloaded" in (run["problem"] or "")]
    assert named == [6, 7, 10, 11]
    assert CliRunner().invoke(app, ["study", str(path), "--dry"]).stdout.count("overloaded") == 4


def test_an_episode_takes_a_share_and_names_its_overloads(declare, examples, tmp_path):
    (tmp_path / "fleet.yaml").write_text(
        f"terrain: {examples / 'jacksboro.tif'}\n"
        "fleet: [{vehicle: truck, trips: [{from: [-84.16, 36.60], to: [-84.159, 36.60]}]}]\n"
    )
    grid = {"fleet.0.vehicle": ["truck", "sedan"], "fleet.0.payload_kg": [0, 900]}
    with collect_warnings():
        assert list(plan_study(declare(base="fleet.yaml", grid=grid)).problems) == [3]
    energies_kj = []
    for load in ({"fleet.0.payload_share": 0.5}, {"fleet.0.payload_kg": 2205}, {}):
        with open_episode(tmp_path / "fleet.yaml", values=load) as episode:
            episode.step(200)
            energies_kj.append(episode.stats()["energy_kj"])
    assert energies_kj[0] == energies_kj[1] != energies_kj[2]


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"vehicle.payload_share": [50]}, "payload_share"),
        ({"vehicle.payload_share": [1], "vehicle.payload_kg": [5]}, "keep one"),
        ({"payload_share": [1]}, "did you mean 'vehicle.payload_share'"),
    ],
)
def test_a_load_that_makes_no_sense_is_refused(declare, grid, message):
    with pytest.raises(InputError, match=message):
        plan_study(declare(base={**CYCLE, "vehicle": "sedan"}, grid=grid))


@pytest.mark.parametrize("part", ["route", "conditions"])
def test_the_weathers_keys_may_stand_alone(declare, examples, tmp_path, part):
    town = {"map": str(examples / "town/town.net.xml"), "trips": str(examples / "town/trips.csv")}
    base = {"vehicle": "ev-van", **(town if part == "route" else CYCLE)}

    def energies_kj(base, grid):
        plan = read_plan(declare(base=base, grid=grid))
        runs = (open_subject(plan.study.base, c.settings, tmp_path, 0).run() for c in plan.cases)
        return [run.figures["energy_kj"] for run in runs]

    cold, mild = energies_kj(base | {"wind": [9, 0]}, {"temperature_c": [-10, 20]})
    in_full = energies_kj(base | {part: {"wind": [9, 0]}}, {f"{part}.temperature_c": [-10, 20]})
    assert ([cold, mild], cold > mild) == (in_full, True)
    with pytest.raises(InputError, match="keep one"):
        energies_kj(base, {"temperature_c": [0], f"{part}.temperature_c": [5]})
