"""The Studies service."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from navcore.errors import InputError
from navcore.io.bundles import member_name
from navcore.io.inputs import confined_to
from navcore.io.output.json_values import json_ready
from navcore.jobs import current_job
from navcore.limits import Limit
from navcore.reuse import reusing
from navsim.studies.declaration import Study
from navsim.studies.execution.messages import OTHER_SOURCES_MESSAGE, Task
from navsim.studies.execution.performing import perform_run
from navsim.studies.outcome import Outcome, timed_out
from navsim.studies.sources import sources_digest
from service.grpc.generated import studies_pb2 as pb
from service.grpc.server.calls import current_call, heavy
from service.grpc.wire.episodes import read_json
from service.storage.store import Store

MAX_RUNS = Limit("call_runs", 1000, "runs of a study in one call")
BATCH_S = 10.0
"""A call's runs share the maps that they read, but keep a worker from other calls meanwhile."""


class StudyService:
    def __init__(self, store: Store) -> None:
        self._store = store

    @heavy
    def PerformRuns(self, request: pb.PerformRunsRequest) -> pb.PerformRunsReply:
        study, tasks = _read_study(request), _read_tasks(request)
        folder = request.folder.strip("/") and member_name(request.folder.strip("/"))
        space = self._store.space(current_call().owner)
        reply = pb.PerformRunsReply()
        with space.using_bundle(request.bundle_id) as root, confined_to(root, folder), reusing():
            for outcome in _outcomes(study, Path("/", folder), tasks):
                outcome.reword(self._store.without_paths)
                reply.outcomes_json.append(json.dumps(json_ready(vars(outcome))))
        return reply


def _read_study(request: pb.PerformRunsRequest) -> Study:
    if request.sources and request.sources != sources_digest():
        raise InputError(OTHER_SOURCES_MESSAGE)
    limit = {"timeout_s": request.timeout_s} if request.HasField("timeout_s") else {}
    return Study.checked({"base": read_json(request.base_json, "base_json"), **limit}, "the study")


def _read_tasks(request: pb.PerformRunsRequest) -> list[Task]:
    if not request.runs:
        raise InputError("the request has no runs; give one or more")
    MAX_RUNS.check(len(request.runs), "the request", "send them in several calls")
    return [
        Task(read_json(run.settings_json, "settings_json"), run.seed, run.wants_tracks)
        for run in request.runs
    ]


def _outcomes(study: Study, folder: Path, tasks: list[Task]) -> Iterator[Outcome]:
    """A run is stopped by cancelling the call's job, so one that times out is the call's last."""
    job, is_late, started = current_job(), threading.Event(), time.monotonic()

    def stop() -> None:
        is_late.set()
        job.cancel()

    @contextmanager
    def timed() -> Iterator[None]:
        timer = threading.Timer(study.timeout_s, stop)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    for task in tasks:
        outcome = perform_run(study.base, folder, task, timed)
        if is_late.is_set():
            yield timed_out(study.timeout_s)
            return
        job.check()
        yield outcome
        if time.monotonic() - started > BATCH_S:
            return
