"""The Dispatch service: it translates, and calls `navsim.dispatch` on a thread of its own."""

import contextvars
import json
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from navcore.errors import InputError
from navcore.io.bundles import member_name
from navcore.io.inputs import BUNDLE_ROOT, confined_to
from navcore.jobs import Job, current_job
from navcore.limits import Limit
from navsim.days.options import SearchOptions
from service.grpc.generated import dispatch_pb2 as pb
from service.grpc.server.admission import Admission
from service.grpc.server.calls import PROGRESS_INTERVAL_S, current_call
from service.grpc.server.services.routing import RoutingService
from service.grpc.wire.common import given_fields
from service.storage.store import Store

if TYPE_CHECKING:
    from navsim.days.plan import DayPlan

MAX_VALUES_BYTES = Limit("day_values_bytes", 1 << 20, "bytes of changes to a day file")


class DispatchService:
    def __init__(self, store: Store, admission: Admission, routing: RoutingService) -> None:
        self._store, self._admission, self._routing = store, admission, routing
        self._searches: dict[tuple[str, str], Job] = {}

    def PlanDay(self, request: pb.PlanDayRequest) -> Iterator[pb.DayEvent]:
        from service.grpc.wire.dispatch import result_message, tour_message

        latest: list[pb.DayProgress] = []

        def note(label: str, done: float, total: float) -> None:
            latest[:] = [pb.DayProgress(label=label, done=done, total=total)]

        # The search has a job of its own, since to finish it is not to cancel the call.
        key, search = (current_call().owner, uuid.uuid4().hex), Job(note)
        self._searches[key] = search
        with ThreadPoolExecutor(1, "navsim-dispatch") as thread:
            try:
                work = thread.submit(contextvars.copy_context().run, self._plan, request, search)
                yield pb.DayEvent(start=pb.SearchId(search_id=key[1]))
                while wait([work], PROGRESS_INTERVAL_S).not_done:
                    current_job().check()
                    if latest:
                        yield pb.DayEvent(progress=latest.pop())
            finally:
                self._searches.pop(key).cancel()
        plan = work.result()
        current_call().held_bytes = sum(tour.track.nbytes for tour in plan.tours)
        for tour in plan.tours:
            yield pb.DayEvent(tour=tour_message(tour, not request.omit_tracks))
        yield pb.DayEvent(result=result_message(plan))

    def FinishSearch(self, request: pb.SearchId) -> pb.SearchId:
        if search := self._searches.get((current_call().owner, request.search_id)):
            search.cancel()
        return request

    def _plan(self, request: pb.PlanDayRequest, search: Job) -> "DayPlan":
        from navsim.days.planning import dispatch
        from navsim.days.reading.day import read_day
        from navsim.maps.opening import open_map

        call = current_call()
        options = SearchOptions.checked(given_fields(request.search), "search")
        stored = self._routing.using_map(request.map_id) if request.map_id else nullcontext()
        with search.active(), self._admission.turn(), stored as map_:
            with (
                self._store.space(call.owner).using_bundle(request.bundle_id) as root,
                confined_to(root, BUNDLE_ROOT),
            ):
                day = read_day(member_name(request.entry), _values(request.values_json))
                map_ = map_ or open_map(day.map_spec)
            within_s = call.due_s - time.monotonic()
            return dispatch(day, map_, within_s=within_s, **options.model_dump())


def _values(text: str) -> dict[str, Any]:
    MAX_VALUES_BYTES.check(len(text), "values_json")
    try:
        values = json.loads(text or "{}")
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise InputError('values_json: is not a JSON object; write it as {"fleet.0.count": 5}')
    return values
