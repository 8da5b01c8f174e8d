"""`navsim dispatch`, `route --chargers` and days in studies, here and on a server."""

import json
import os
import re
import signal
import threading
from pathlib import Path

import pytest

from navcore.errors import InputError
from navcore.jobs import Job
from navsim import run_study
from service import Client
from service.grpc.generated import dispatch_pb2, dispatch_pb2_grpc
from tests.navsim.days import mountain
from tests.service.conftest import EAST, NORTH

DAY = """map: pass.osm
dem: pass.tif
fleet: [{vehicle: van.yaml, count: 2, start: [10, 45], shift: ["08:00", "12:00"], charge: 0.3,
         breaks: {begins: "09:00-10:00", duration_s: 600}}]
depots: [{name: yard, at: [10, 45], overnight: {}}]
jobs: jobs.csv
chargers: chargers.csv
prices: {kwh: 0.25, litre: 1.6}
"""


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    folder = tmp_path_factory.mktemp("day")
    mountain.write_map(folder)
    jobs = [{"km": km, "delivery_kg": 300, "service_s": 900} for km in (2, 5, 9, 13, 21, 28, 77)]
    (folder / "jobs.csv").write_text(mountain.table(jobs))
    (folder / "chargers.csv").write_text(mountain.table([{"km": 8, "power_kw": 50}]))
    (folder / "van.yaml").write_text("extends: ev-van\n")
    (folder / "day.yaml").write_text(DAY)
    return folder / "day.yaml"


def when_searching(action):
    """A job that does this once, as soon as the search tells of its progress."""
    done = []

    def watch(label, *_):
        if label.lower() == "planning the day" and not done:
            done.append(action())

    return Job(watch)


def test_a_seed_repeats_its_plan_also_on_a_server(navsim, server, day, tmp_path):
    command = ["dispatch", day, "--iterations", 80, "--seed", 3, "--set", "fleet.0.reserve=0.12"]
    command.append("--compare")
    here = navsim(*command, "--temperature", 0, "--out", tmp_path / "here", "--json")
    there = navsim(
        *command,
        "--temperature",
        0,
        "--out",
        tmp_path / "there",
        "--server",
        server.address,
        "--json",
    )
    assert here | {"files": 0} == there | {"files": 0}
    for name in map(Path, here["files"]):
        assert name.read_bytes() == (tmp_path / "there" / name.name).read_bytes()
    assert [job["name"] for job in here["unassigned"]] == ["km 77"]
    assert {"length_m", "time_s", "energy_kj", "cost", "co2_kg", "overnight"} <= here.keys()
    assert min(tour["lowest_charge"] for tour in here["tours"]) >= 0.12 - 1e-9
    assert "charge" in {stop["kind"] for tour in here["tours"] for stop in tour["stops"]}


def test_ctrl_c_prints_the_best_plan_so_far(navsim, day, monkeypatch):
    def interrupt():
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()

    monkeypatch.setattr("service.cli.command.reporting", when_searching(interrupt).active)
    result = navsim("dispatch", day, "--time-limit", 60)
    assert "cut short" in result.stderr
    assert "6 of 7 jobs" in result.stdout
    assert "not served: km 77" in result.stdout


def test_a_client_may_end_a_search_and_gets_its_plan(client, day):
    job = when_searching(lambda: job.cancel())
    with job.active():
        plan = client.dispatch(day, time_limit_s=600)
    assert (plan.interrupted, sum(tour.jobs for tour in plan.tours)) == (True, 6)


def test_at_a_deadline_the_best_plan_so_far_arrives(server, client, day):
    client.dispatch(day, iterations=1)  # so that none of the time goes into loading
    with Client(server.address, timeout_s=6) as hurried:
        plan = hurried.dispatch(day, time_limit_s=600)
    assert (plan.interrupted, sum(tour.jobs for tour in plan.tours)) == (True, 6)


def test_a_bundle_may_hold_its_map_and_names_nothing_outside_itself(client, day):
    stub = dispatch_pb2_grpc.DispatchStub(client._caller.channel)
    bundle_id = client._upload_bundle({path.name: path for path in day.parent.iterdir()})

    def events(**values):
        request = dispatch_pb2.PlanDayRequest(
            bundle_id=bundle_id,
            entry="day.yaml",
            values_json=json.dumps(values),
            search={"iterations": 10},
            omit_tracks=True,
        )
        return list(client._caller.stream(stub.PlanDay, request))

    *_, last_tour, last = events()
    assert (len(last_tour.tour.track.x_m), last.result.unassigned[0].name) == (0, "km 77")
    (day.parent.parent / "other.csv").write_text("x,y\n10.1,45\n")
    with pytest.raises(InputError, match="no such table"):
        events(jobs=str(day.parent.parent / "other.csv"))


def test_two_limits_are_refused(navsim, day):
    result = navsim("dispatch", day, "--time-limit", 1, "--iterations", 5, status=2)
    assert "keep one" in result.stderr


def test_a_route_with_chargers_is_the_same_on_a_server(navsim, server, day, tmp_path):
    folder = day.parent
    command = [
        *("route", folder / "pass.osm", "--dem", folder / "pass.tif", "--vehicle", "ev-van"),
        *("--from", "10,45", "--via", "10.05,45", "--to", "10.37,45", "--charge", 0.17),
        *("--reserve", 0.1, "--chargers", folder / "chargers.csv"),
    ]
    [here] = navsim(*command, "--out", tmp_path / "trip.gpx", "--json")["routes"]
    [there] = navsim(*command, "--server", server.address, "--json")["routes"]
    assert [stop["kind"] for stop in here["stops"]] == ["start", "job", "charge", "end"]
    assert (here["stops"], here["steps"]) == (there["stops"], there["steps"])
    assert "Arrive at km 8" in [step["instruction"] for step in here["steps"]]
    assert "charge at km 8 for" in navsim(*command).stdout
    assert "drop one" in navsim(*command, "--drive", "kinematic", status=2).stderr


def test_a_study_compares_days_that_serve_the_same_jobs(day, tmp_path):
    (tmp_path / "study.yaml").write_text(
        f"base: {{day: {day}, iterations: 30}}\n"
        "cases: [{name: diesel, fleet.0.vehicle: truck}, {name: electric},"
        " {name: one van, fleet.0.count: 1}]\n"
    )
    results = run_study(tmp_path / "study.yaml", jobs=1)
    diesel, electric, one_van = results.summary()["cases"]
    assert [case["completed"] for case in (diesel, electric, one_van)] == [6, 6, 5]
    assert electric["saving"]["cost_saving"] == pytest.approx(diesel["cost"] - electric["cost"])
    assert (electric["best"], one_van["saving"]["saving_percent"]) == (True, None)
    assert "6 of 7" in (results.folder / "report.html").read_text()


@pytest.mark.parametrize("name", ["jobs.csv", "jobs.csv/plan", "n" * 300])
def test_a_folder_that_cannot_be_made_is_bad_input(navsim, day, name):
    result = navsim("dispatch", day, "--iterations", 1, "--out", day.parent / name, status=2)
    assert "choose another" in result.output


def test_a_ferry_is_named_with_advice_that_works_for_a_day(navsim, tmp_path):
    (tmp_path / "jobs.csv").write_text("name,x,y\nisland,10.016041,47.000089\n")
    (day := tmp_path / "day.yaml").write_text(
        f"map: {Path(__file__).parent}/fixtures/roads/ferry.osm\njobs: jobs.csv\n"
        "fleet: {vehicle: ev-van, start: [10.000657, 47]}\n"
    )
    command = ["dispatch", day, "--iterations", 5]
    text = navsim(*command, "--out", tmp_path / "out").stdout
    assert "in a file as dem" in text
    assert "no time is allowed to wait" in (tmp_path / "out/report.html").read_text()
    advice = re.search(r"on the way to island and 1 more: it takes a ferry.*; (--set \S+)", text)[1]
    assert "ferry" not in navsim(*command, *advice.split()).stdout


def test_advice_off_road_works_for_a_day(navsim, site, tmp_path):
    """The job lies on the wall of the pen."""
    (tmp_path / "jobs.csv").write_text(f"x,y\n{EAST + 170},{NORTH + 149}\n")
    (day := tmp_path / "day.yaml").write_text(
        f"map: {site}/hill.tif\njobs: jobs.csv\nroute: {{snap_m: 0.5}}\n"
        f"fleet: {{vehicle: hmmwv, start: [{EAST + 170}, {NORTH + 120}]}}\n"
    )
    command = ["dispatch", day, "--iterations", 5, "--json"]
    [left] = navsim(*command)["unassigned"]
    advice = re.search(r"--set route.snap_m=[\d.]+", left["reason"])[0]
    assert navsim(*command, *advice.split())["unassigned"] == []
