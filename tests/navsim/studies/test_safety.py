"""A study mixes up no inputs, and loses none of the user's files."""

import csv
import errno
import json
import os
import pickle
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from navcore import InputError, NavsimError
from navcore.errors import collect_warnings
from navcore.io.inputs import input_path
from navcore.jobs import Job
from navsim import Recording
from navsim.studies import sources
from navsim.studies.execution import dask_worker
from navsim.studies.running import run_study
from navsim.studies.snapshot import snapshot_of

HERE = Path(__file__).parent
CYCLE = {"cycle": "trace.csv", "vehicle": "sedan"}


@pytest.fixture(autouse=True)
def warnings():
    with collect_warnings() as collected:
        yield collected


def after_first_run(act):
    return Job(lambda label, done, total: (label, done) == ("Runs", 1) and act()).active()


def test_an_edit_during_a_study_changes_no_row(declare, tmp_path):
    (van := tmp_path / "van.yaml").write_text("extends: ev-van\n")
    path = declare(base={**CYCLE, "vehicle": "van.yaml"}, repeats=8)

    def edit():
        van.write_text("extends: truck\n")
        (tmp_path / "trace.csv").unlink()

    with after_first_run(edit):
        results = run_study(path, jobs=1)
    assert results.statuses == {"ok": 8}
    assert len(set(results.tables()["results"]["energy_kj"])) == 1


def test_a_file_that_the_snapshot_lacks_is_read_only_if_it_is_unchanged(tmp_path):
    (file := tmp_path / "late.csv").touch()
    os.utime(file, (0, 0))
    with snapshot_of([]) as snapshot, snapshot.reading():
        assert input_path(file) == file
        os.utime(file, (snapshot.taken_at_s + 1e-6,) * 2)
        with pytest.raises(InputError, match="changed during the study"):
            input_path(file)


CONTROLLER = """
import os, sys
from pathlib import Path

def drive(seen, marker):
    sys.path.insert(0, str(Path(__file__).parent / "lib"))
    import gains
    Path(marker).touch()
    if gains.ACCEL < 2 and Path(marker + ".crash").exists():
        Path(marker + ".crash").unlink()
        os._exit(1)
    return {"accel_mps2": gains.ACCEL, "steer_rad": 0.0}
"""


def test_the_modules_that_a_controller_imports_are_part_of_the_snapshot(declare, tmp_path):
    shutil.copy(HERE / "version1/trips/ramp.tif", tmp_path)
    (tmp_path / "lib").mkdir()
    (gains := tmp_path / "lib/gains.py").write_text("ACCEL = 1.0\n")
    (tmp_path / "control.py").write_text(CONTROLLER)
    (tmp_path / "e.yaml").write_text(
        "terrain: ramp.tif\nduration: 2\n"
        "fleet: [{trips: [{from: [500020, 4000050], to: [500130, 4000050]}]}]\n"
        f"controllers: [{{python: 'control.py:drive', parameters: {{marker: {tmp_path}/ran}}}}]\n"
    )
    path = declare(base="e.yaml", repeats=5)

    def edit():
        """The worker then dies, so that a new one has to import the module again."""
        gains.write_text("ACCEL = 2.25\n")
        (tmp_path / "control.py").write_text("raise SystemExit")
        (tmp_path / "ran.crash").touch()

    with after_first_run(edit):
        results = run_study(path, jobs=1)
    assert not (tmp_path / "ran.crash").exists()
    assert results.statuses == {"ok": 5}
    assert len(set(results.tables()["results"]["distance_km"])) == 1
    (tmp_path / "control.py").write_text(CONTROLLER)
    with pytest.raises(InputError, match=r"has changed .*\(lib/gains.py\)"):
        run_study(path, resume=True)
    gains.write_text("ACCEL = 1.0\n")
    assert run_study(path, resume=True).skipped == 5


def test_resuming_makes_again_a_run_that_failed_for_a_passing_cause(declare, toy, monkeypatch):
    path = declare(base="slope.toy", grid={"fault": ["none", "disk", "diverge"]})
    with monkeypatch.context() as patch:
        patch.setenv("TOY_DISK_IS_FULL", "yes")
        assert run_study(path, jobs=1).statuses == {"ok": 1, "invalid": 1, "diverged": 1}
    results = run_study(path, jobs=1, resume=True)
    assert (results.statuses, results.skipped) == ({"ok": 2, "diverged": 1}, 2)


def test_the_digest_follows_the_sources_and_not_their_place(tmp_path, monkeypatch):
    digests = []
    for number, text in enumerate([b"a = 1\n", b"a = 1\r\n", b"a = 2\n"]):
        (package := tmp_path / str(number) / "plant").mkdir(parents=True)
        (package / "energy.py").write_bytes(text)
        monkeypatch.setattr(sources, "PACKAGE_FOLDERS", [package])
        digests.append(sources.sources_digest())
    assert digests[0] == digests[1] != digests[2]


def test_a_worker_with_other_sources_is_refused(declare, monkeypatch):
    monkeypatch.setattr("navsim.studies.running.sources_digest", lambda: "0" * 64)
    with pytest.raises(InputError, match="a worker's navsim has other sources"):
        run_study(declare(base=CYCLE), jobs=1)


@pytest.fixture
def stored(tmp_path):
    """Results of version 2, which other sources made."""
    shutil.copytree(HERE / "version1", tmp_path, dirs_exist_ok=True)
    return tmp_path / "study.yaml", shutil.copytree(HERE / "version2/kept", tmp_path / "second")


def test_results_of_other_sources_open_but_are_not_added_to(stored, warnings, monkeypatch):
    monkeypatch.setattr("navsim.studies.running.sources_digest", lambda: "0" * 64)
    assert run_study(*stored, resume=True).tables()["results"]["distance_km"] == [0.75] * 3
    assert "made by another navsim" in warnings[0]
    (stored[1] / "runs/000001.json").unlink()
    with pytest.raises(InputError, match=r"made by another navsim.*go back to that one"):
        run_study(*stored, resume=True)


def test_results_of_version_1_on_a_map_open_whole_and_again(tmp_path, read_rows):
    """Its manifest has the map as a text, and counts the summary.txt beside it as an input."""
    folder = shutil.copytree(HERE / "version1/trips", tmp_path / "trips")
    with (folder / "results-as-written.csv").open() as file:
        expected = list(csv.DictReader(file))
    for _ in range(2):
        assert run_study(folder / "study.yaml", folder / "kept", resume=True).skipped == 2
        assert read_rows(folder / "kept/results.csv") == expected


@pytest.mark.parametrize("results", ["kept", "second"])
def test_overwriting_spares_a_table_that_the_manifest_does_not_list(stored, tmp_path, results):
    (table := tmp_path / results / "results.csv").write_text("mine")
    with pytest.raises(InputError, match=r"has a results\.csv that no study wrote"):
        run_study(stored[0], tmp_path / results, overwrite=True)
    assert table.read_text() == "mine"
    assert len(list(table.parent.glob("runs/*"))) == 3


def test_overwriting_removes_the_runs_of_a_larger_study(stored, declare, tmp_path):
    run_study(declare(base=CYCLE), tmp_path / "kept", overwrite=True, jobs=1)
    assert [file.name for file in (tmp_path / "kept/runs").iterdir()] == ["000000.json"]


def test_two_studies_cannot_share_a_folder_which_may_have_a_colon(declare, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, refusals = declare(base=CYCLE), []

    def second():
        with pytest.raises(InputError, match="run-12:30: another run is writing it") as refusal:
            run_study(path, "run-12:30", overwrite=True)
        refusals.append(refusal)

    with after_first_run(second):
        assert run_study(path, "run-12:30", jobs=1).statuses == {"ok": 1}
    listed = json.loads(Path("run-12:30/study.json").read_text())["files"]
    assert refusals
    assert {file.name for file in Path("run-12:30").iterdir()} == {*listed, "study.json", "runs"}


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("study study.yaml --jobs 1 --out out", "study.json"),
        # It waits at the pipe, which nobody reads, with the recording still open.
        ("run slope.toy --record out/r --trajectory pipe", "r"),
    ],
)
def test_sigterm_leaves_no_lock_and_no_scratch(declare, toy, tmp_path, command, result):
    declare(base="slope.toy", grid={"fault": ["hang"]})
    os.mkfifo(tmp_path / "pipe")
    (scratch := tmp_path / "tmp").mkdir()
    arguments = [sys.executable, "-m", "service", *command.split()]
    with subprocess.Popen(arguments, cwd=tmp_path, env=os.environ | {"TMPDIR": scratch}) as process:
        while process.poll() is None and not (
            (tmp_path / "out" / result).exists() and any(scratch.glob("*/*"))
        ):
            time.sleep(0.05)
        process.terminate()
    assert process.returncode == 130
    assert [file.name for file in (*scratch.iterdir(), *tmp_path.glob("out/*"))] == [result]
    if result == "r":
        assert not Recording(tmp_path / "out/r").complete


@pytest.fixture
def scheduler(tmp_path, monkeypatch):
    """Dask in this process, on loopback. Its worker may use 400 MB more than it does now."""
    distributed, psutil = map(pytest.importorskip, ["distributed", "psutil"])
    monkeypatch.setattr(dask_worker, "IDLE_S", 0.0)
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address="127.0.0.1:0",
        memory_limit=psutil.Process().memory_info().rss + 400_000_000,
        local_directory=str(tmp_path / "dask"),
    ) as local:
        for share in ("memory_pause_fraction", "memory_spill_fraction"):
            setattr(local.workers[0].memory_manager, share, False)
        yield local.scheduler_address


def test_a_dask_workers_memory_limit_counts_its_runs(declare, toy, scheduler, monkeypatch):
    monkeypatch.setattr("navsim.studies.execution.worker_pool.ATTEMPTS", 1)
    path = declare(base="slope.toy", grid={"fault": ["memory", "none"]}, timeout_s=120)
    greedy, modest = run_study(path, scheduler=scheduler).outcomes
    assert (greedy.status, modest.status) == ("crashed", "ok")
    assert "passed the Dask worker's memory limit" in greedy.reason


def test_a_dask_workers_failure_is_not_blamed_on_the_scheduler(declare, scheduler, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(dask_worker, "WorkerPool", fail)
    with pytest.raises(NavsimError, match=r"the Dask worker \S+ cannot .*Too many open files"):
        run_study(declare(base=CYCLE), scheduler=scheduler)


def test_a_cluster_gets_no_local_path_and_words_warnings_alike(tmp_path, scheduler, monkeypatch):
    data, path = tmp_path / "jane-doe/data", tmp_path / "jane-doe/studies/study.yaml"
    data.mkdir(parents=True)
    path.parent.mkdir()
    shutil.copy(HERE.parents[2] / "examples/tyre.tir", data)
    (data / "van.yaml").write_text(f"extends: ev-van\ntyres: {{file: {data}/tyre.tir}}\n")
    (data / "trace.csv").write_text("time_s,speed_mps,hail\n0,0,1\n20,15,2\n")
    base = {"cycle": "../data/trace.csv", "vehicle": f"{data}/van.yaml"}
    path.write_text(json.dumps({"base": base, "cases": [{}, {"cycle": f"{data}/trace.csv"}]}))
    sent = []

    def spy_on(kind, name):
        usual = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *given: (sent.append(given[1]), usual(*given))[1])

    here = run_study(path, tmp_path / "here", jobs=1).outcomes
    spy_on(dask_worker._HostedStudy, "__init__")
    spy_on(dask_worker.WorkerPool, "perform")
    there = run_study(path, tmp_path / "there", scheduler=scheduler).outcomes
    assert [outcome.status for outcome in there] == ["ok", "ok"]
    assert there == here
    assert there[0].warnings[0].startswith("../data/trace.csv")
    assert there[1].warnings[0].startswith(f"{data}/trace.csv")
    assert {type(message).__name__ for message in sent} == {"StudyBundle", "Task"}
    assert b"jane-doe" not in pickle.dumps(sent)
