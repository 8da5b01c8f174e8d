"""One study, run in every way and killed in every way, gives the same tables byte for byte."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from navcore import InputError, NavsimError
from navcore.jobs import Job
from navsim.studies.execution import cluster
from navsim.studies.running import run_study

PATIENCE_S = 900
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def tables(folder):
    return {file.name: file.read_bytes() for p in ("*.csv", "*.parquet") for file in folder.glob(p)}


def study_workers(pid=None):
    children = psutil.Process(pid).children()
    return [c for c in children if is_alive(c) and "navsim.studies" in " ".join(c.cmdline())]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def after_runs(count, act):
    """Calls `act` once, when the study in the block has that many runs."""
    acted = []
    with Job(lambda label, done, total: done == count and acted.append(act())).active():
        yield
    assert acted


@contextmanager
def dask_cluster(folder):
    """A scheduler and two workers, each a process with a folder of its own."""
    processes = []

    def start(name, *arguments):
        (folder / name).mkdir()
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        with (folder / f"{name}.log").open("w") as log:
            processes.append(psutil.Popen(command, cwd=folder / name, stdout=log, stderr=log))

    card = folder / "scheduler.json"
    try:
        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(card))
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        for name in ("worker1", "worker2"):
            start(
                name, "worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", "."
            )
        with cluster.connected(address) as client:
            client.wait_for_workers(2, timeout=PATIENCE_S)
        ports = [port for p in processes for port in p.net_connections() if port.status == "LISTEN"]
        assert {port.laddr.ip for port in ports} == {"127.0.0.1"}
        yield address, processes
    finally:
        for process in processes:
            if process.poll() is None:
                process.kill()
            process.wait()


def kill_midway(path, out, count):
    """Kill the command as a power cut would, and see that it leaves no process behind."""
    command = [sys.executable, "-c", "from service.cli import main; main()", "study", str(path)]
    with subprocess.Popen([*command, "--jobs", "2", "--out", str(out)]) as study:
        try:
            wait_until(lambda: study.poll() or len(list(out.glob("runs/0*.json"))) >= count)
            workers = study_workers(study.pid)
        finally:
            study.kill()
    assert len(workers) == 2
    wait_until(lambda: not any(map(is_alive, workers)))


def run_in_every_way(path, folder, count, also_undisturbed=False):
    pytest.importorskip("distributed")
    reference = run_study(path, folder / "one", jobs=1)
    assert reference.statuses == {"ok": count}
    assert len(set(reference.tables()["results"]["hash"])) == count
    expected = tables(reference.folder)
    assert {"results.csv", "savings.csv"} <= set(expected)

    def check(name, **options):
        results = run_study(path, folder / name, **options)
        assert tables(results.folder) == expected, name
        print(f"{name}: {count} runs, {results.skipped} resumed, {len(expected)} identical files")
        return results

    with after_runs(count // 4, lambda: study_workers()[0].kill()):
        check("two jobs, one killed", jobs=2)
    kill_midway(path, folder / "killed and resumed", count // 4)
    assert count // 4 <= check("killed and resumed", resume=True, jobs=1).skipped < count
    with dask_cluster(folder) as (address, processes):
        if also_undisturbed:
            check("two jobs", jobs=2)
            check("dask", scheduler=address)
        with after_runs(count // 2, processes[1].kill):
            check("dask, one worker killed", scheduler=address)
        with after_runs(2, processes[0].kill), pytest.raises(NavsimError, match="add --resume"):
            run_study(path, folder / "scheduler killed", scheduler=address)
    assert not study_workers()


def test_a_small_study_is_the_same_everywhere(declare, toy, tmp_path):
    base = {"episode": "slope.toy", "values": {"pause_s": 0.1}}
    path = declare(base=base, grid={"force_n": [800, 900]}, repeats=10, seed=1)
    run_in_every_way(path, tmp_path, 20)
    loads = [line.split(" ", 1) for line in toy.read_text().splitlines()]
    by_workers = [pid for pid, _ in loads if int(pid) != psutil.Process().pid]
    assert len(by_workers) == len(set(by_workers)), "a worker read its map twice"
    assert any(file.startswith(str(tmp_path / "worker2")) for _, file in loads), (
        "no bundle was used"
    )


@pytest.mark.validate
def test_200_runs_are_the_same_everywhere(declare, examples, tmp_path):
    (tmp_path / "fleet.yaml").write_text(
        f"terrain: {{file: {examples / 'jacksboro.tif'}, window: [-84.18, 36.58, -84.15, 36.60]}}\n"
        "duration: 60\n"
        "fleet: [{random: {count: 4}}]\n"
    )
    grid = {
        "fleet.0.vehicle": ["hmmwv", "ev-van"],
        "fleet.0.payload_kg": [0, 200, 400, 600, 800],
        "fleet.0.route.objective": ["distance", "energy"],
    }
    path = declare(base="fleet.yaml", grid=grid, repeats=10, seed=1)
    run_in_every_way(path, tmp_path, 200, also_undisturbed=True)


@pytest.mark.validate
def test_every_kind_of_base_reaches_workers_that_share_no_disk(declare, examples, tmp_path):
    pytest.importorskip("distributed")
    town, hills = examples / "town", str(examples / "jacksboro.tif")
    (tmp_path / "van.yaml").write_text("extends: ev-van\npayload_kg: 300\n")
    (tmp_path / "log.csv").write_text("t,lon,lat\n0,-84.16,36.6\n60,-84.155,36.6\n99,-84.15,36.6\n")
    on_roads = {"map": str(town / "town.net.xml"), "trips": str(town / "trips.csv")}
    traffic = {"episode": str(town / "town.sumocfg"), "duration_s": 30}
    studies = [
        {"base": {"cycle": "log.csv", "dem": hills, "vehicle": "van.yaml"}},
        {"base": {**on_roads, "vehicle": "van.yaml", "drive": "kinematic"}},
        {"base": traffic, "grid": {"vehicles.passenger": ["sedan", "van.yaml"]}},
        {"base": str(examples / "scenarios/braking.xosc"), "grid": {"Friction": [0.5, 0.9]}},
    ]
    with dask_cluster(tmp_path) as (address, _):
        for keys in studies:
            here = run_study(declare(**keys), tmp_path / "here", jobs=1, overwrite=True)
            there = run_study(
                declare(**keys), tmp_path / "there", scheduler=address, overwrite=True
            )
            assert set(here.statuses) == {"ok"}
            assert here.case_rows[0]["energy_kj"] != 0
            assert tables(there.folder) == tables(here.folder)


def test_a_scheduler_that_does_not_answer_is_named(declare, toy, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_S", 0.3)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers there"):
            run_study(declare(base="slope.toy"), scheduler=f"127.0.0.1:{unheard.getsockname()[1]}")
    assert not (tmp_path / "study-results").exists()
