"""Cycles and studies on a server give what they give here."""

import json
import shutil
from pathlib import Path

import grpc
import pytest

from navcore import InputError
from navsim import Trace, drive_trace, run_study
from service.grpc.generated import studies_pb2 as pb
from service.grpc.generated.studies_pb2_grpc import StudiesStub

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_cycle_in_winter(navsim, server, tmp_path):
    command = "cycle", EXAMPLES / "cycle.csv", "--vehicle", "ev-van", "--payload", 300, "--json"
    weather = "--temperature", -8, "--battery-health", 0.8, "--road-state", "snow"
    here = navsim(*command, *weather, "--out", tmp_path / "here.csv")
    there = navsim(*command, *weather, "--out", tmp_path / "there.csv", "--server", server.address)
    assert there == here
    assert (tmp_path / "there.csv").read_text() == (tmp_path / "here.csv").read_text()
    assert here["energy_kj"] > 1.2 * navsim(*command)["energy_kj"]


def test_a_trace_that_cannot_be_followed(client):
    trace = Trace.from_arrays([0, 2, 60], [0, 30, 30])
    assert client.drive_trace(trace, "truck").misses == drive_trace(trace, "truck").misses != []


@pytest.fixture
def study(tmp_path):
    shutil.copy(EXAMPLES / "cycle.csv", tmp_path)
    (tmp_path / "van.yaml").write_text("extends: ev-van\n")
    grid = {"vehicle": ["van.yaml", "sedan"], "conditions.temperature_c": [-10, 20]}
    (path := tmp_path / "s.json").write_text(
        json.dumps({"base": {"cycle": "cycle.csv"}, "grid": grid})
    )
    return path


def test_a_study_gives_the_same_tables(navsim, server, study, tmp_path, monkeypatch):
    monkeypatch.setattr("service.grpc.server.services.studies.BATCH_S", 0.0)
    here = run_study(study, tmp_path / "here", jobs=1).folder
    found = navsim(
        "study", study, "--out", tmp_path / "there", "--server", server.address, "--json"
    )
    assert found["statuses"] == {"ok": 4}
    for name in ("results.csv", "savings.csv", "grades.csv"):
        assert (tmp_path / "there" / name).read_bytes() == (here / name).read_bytes()
    navsim("study", study, "--server", server.address, "--jobs", 2, status=2)


@pytest.mark.filterwarnings("ignore:run . ")
def test_a_run_past_its_time_limit_costs_its_own_row(client, study, tmp_path, monkeypatch):
    from navcore.jobs import current_job
    from navsim.studies.subjects.cycle import CycleSubject

    usual = CycleSubject.run

    def endless_for_the_sedan(subject):
        while subject.base.vehicle == "sedan" and subject.base.conditions.temperature_c < 0:
            current_job().check()
        return usual(subject)

    client.run_study(study, tmp_path / "compiled")
    monkeypatch.setattr(CycleSubject, "run", endless_for_the_sedan)
    assert client.run_study(study, timeout_s=2).statuses == {"ok": 3, "timeout": 1}


def test_a_server_with_other_sources_is_refused(client, study, monkeypatch):
    monkeypatch.setattr("service.grpc.server.services.studies.sources_digest", lambda: "other")
    with pytest.raises(InputError, match="other sources"):
        client.run_study(study)


def test_a_run_reads_nothing_outside_its_bundle(client, server, study):
    bundle_id = client._upload_bundle({"cycle.csv": EXAMPLES / "cycle.csv"})
    values = [{}, {"vehicle": str(study.parent / "van.yaml")}]
    request = pb.PerformRunsRequest(
        bundle_id=bundle_id,
        base_json='{"cycle": "cycle.csv", "vehicle": "sedan"}',
        runs=[pb.StudyRun(settings_json=json.dumps(each)) for each in values],
    )
    with grpc.insecure_channel(server.address) as channel:
        outcomes = []
        while request.runs:
            outcomes += (ended := StudiesStub(channel).PerformRuns(request).outcomes_json)
            del request.runs[: len(ended)]
    assert [json.loads(each)["status"] for each in outcomes] == ["ok", "invalid"]
