"""A controller's end of the two-way stream."""

import queue
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from navcore.errors import NavsimError
from navsim.control.orders import Orders
from service.grpc.client.calls import Caller
from service.grpc.generated import control_pb2 as pb
from service.grpc.generated.control_pb2_grpc import ControlStub
from service.grpc.wire.common import settings_message
from service.grpc.wire.control import orders_message, read_feedback
from service.live.options import ControlOptions, Feedback


class RemoteControl:
    """When it closes, the vehicles that it has not released brake."""

    def __init__(
        self, caller: Caller, episode_id: str, entities: Sequence[str], options: ControlOptions
    ) -> None:
        self._requests: queue.SimpleQueue[pb.DriveRequest | None] = queue.SimpleQueue()
        requests = iter(self._requests.get, None)
        self._replies = caller.stream(ControlStub(caller.channel).Drive, requests)
        attach = pb.Attach(
            episode_id=episode_id,
            entities=[entities] if isinstance(entities, str) else entities,
            options=settings_message(options, pb.ControlOptions),
        )
        self.feedback = self._exchange(pb.DriveRequest(attach=attach))
        """The last reply; at first, the state on attaching."""

    def act(self, orders: Orders) -> Feedback:
        """Send an `Order` by name, or None to release one, and wait for the next state."""
        self.feedback = self._exchange(pb.DriveRequest(orders=orders_message(orders)))
        return self.feedback

    def reset(self) -> Feedback:
        self.feedback = self._exchange(pb.DriveRequest(reset=pb.Reset()))
        return self.feedback

    def close(self) -> None:
        self._requests.put(None)
        with suppress(NavsimError):
            deque(self._replies, maxlen=0)  # until the server has let go

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _exchange(self, request: pb.DriveRequest) -> Feedback:
        self._requests.put(request)
        try:
            reply = next(self._replies, None)
        except NavsimError:
            self._requests.put(None)
            raise
        if reply is None:
            raise NavsimError("the control stream has ended; attach again")
        return read_feedback(reply)
