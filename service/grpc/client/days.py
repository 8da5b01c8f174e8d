"""A day that a server is planning."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context

from navcore.jobs import current_job
from navsim.days.plan import DayPlan
from navsim.days.reading.day import Day
from service.grpc.client.calls import Caller
from service.grpc.generated import dispatch_pb2 as pb
from service.grpc.generated.dispatch_pb2_grpc import DispatchStub
from service.grpc.wire.dispatch import read_plan

POLL_S = 0.1


def planned_day(caller: Caller, request: pb.PlanDayRequest, day: Day) -> DayPlan:
    """Ctrl-C, or cancelling the job, asks for the best plan so far. A second Ctrl-C gives up."""
    stub, job = DispatchStub(caller.channel), current_job()
    events = caller.stream(stub.PlanDay, request)
    search = next(events).start
    # Read on another thread: an interrupt inside the stream would cancel the call.
    thread = ThreadPoolExecutor(1, "navsim-dispatch")
    plan = thread.submit(copy_context().run, _follow, events, day)
    thread.shutdown(wait=False)
    try:
        while wait([plan], POLL_S).not_done and not job.flag[0]:
            pass
    except KeyboardInterrupt:
        pass
    if not plan.done():
        caller.unary(stub.FinishSearch, search)
    return plan.result()


def _follow(events: Iterator[pb.DayEvent], day: Day) -> DayPlan:
    tours, result = [], pb.DayResult()
    for event in events:
        if event.HasField("progress"):
            progress = event.progress
            current_job().progress(progress.label, progress.done, progress.total)
        elif event.HasField("tour"):
            tours.append(event.tour)
        elif event.HasField("result"):
            result = event.result
    return read_plan(day, tours, result)
