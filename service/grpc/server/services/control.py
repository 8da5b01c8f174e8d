"""The Control service: it translates, and asks `service.live.coupling.Coupling`."""

from collections.abc import Iterator

from navcore.errors import InputError
from service.grpc.generated import control_pb2 as pb
from service.grpc.server.calls import current_call, follows_episode
from service.grpc.wire.common import given_fields
from service.grpc.wire.control import feedback_message, read_orders
from service.live.coupling import Coupling
from service.live.options import ControlOptions
from service.live.registry import Registry


class ControlService:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    @follows_episode
    def Drive(self, requests: Iterator[pb.DriveRequest]) -> Iterator[pb.DriveReply]:
        first = next(requests, pb.DriveRequest())
        if not first.HasField("attach"):
            raise InputError("the first request must be `attach`")
        attach, owner = first.attach, current_call().owner
        options = ControlOptions.checked(given_fields(attach.options), "options")
        runner = self._registry.get(owner, attach.episode_id)
        with Coupling(runner, attach.entities, options) as coupling:
            yield feedback_message(coupling.feedback)
            for request in requests:
                self._registry.get(owner, attach.episode_id)  # keeps it from expiring
                if request.HasField("attach"):
                    raise InputError("only the first request may be `attach`; open another stream")
                if request.HasField("reset"):
                    yield feedback_message(coupling.reset())
                else:
                    yield feedback_message(coupling.act(read_orders(request.orders)))
