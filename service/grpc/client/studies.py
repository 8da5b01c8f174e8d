"""Has a server make the runs of a study."""

import json
import tempfile
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from navcore.io.bundles import unpack
from navcore.jobs import current_job
from navsim.studies.execution.local import Collect
from navsim.studies.execution.messages import Task, WorkerSetup
from navsim.studies.execution.portable_inputs import PortableInputs
from navsim.studies.outcome import Outcome
from navsim.studies.plan import StudyRun
from service.grpc.client.calls import Caller
from service.grpc.generated import studies_pb2 as pb
from service.grpc.generated.studies_pb2_grpc import StudiesStub

RUNS_PER_CALL = 64


def run_on_server(
    caller: Caller,
    upload: Callable[[Mapping[str, Path]], str],
    setup: WorkerSetup,
    portable: PortableInputs,
    runs: Sequence[StudyRun],
    collect: Collect,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        sent = {name: Path(folder, name) for name, _ in unpack(portable.pieces(), Path(folder))}
        bundle_id = upload(sent)
    waiting = deque(runs)
    while waiting:
        current_job().check()
        batch = [waiting[index] for index in range(min(RUNS_PER_CALL, len(waiting)))]
        request = pb.PerformRunsRequest(
            bundle_id=bundle_id,
            folder=portable.folder,
            base_json=json.dumps(portable.sent(setup.base)),
            runs=[_run_message(Task.of(run), portable) for run in batch],
            timeout_s=setup.timeout_s,
            sources=setup.sources,
        )
        for text in caller.unary(StudiesStub(caller.channel).PerformRuns, request).outcomes_json:
            outcome = Outcome(**json.loads(text))
            outcome.reword(portable.received)
            collect(waiting.popleft(), outcome)


def _run_message(task: Task, portable: PortableInputs) -> pb.StudyRun:
    settings_json = json.dumps(portable.sent(task.settings))
    return pb.StudyRun(settings_json=settings_json, seed=task.seed, wants_tracks=task.wants_tracks)
