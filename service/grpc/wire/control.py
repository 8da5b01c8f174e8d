"""Orders and observations on the wire."""

from dataclasses import asdict, fields
from typing import Any

from navsim.control.observations import Neighbour, Observation
from navsim.control.orders import Order, Orders
from service.grpc.generated import control_pb2 as pb
from service.grpc.wire.common import given_fields, settings_message
from service.live.options import Feedback


def orders_message(orders: Orders) -> pb.Orders:
    return pb.Orders(
        orders={name: settings_message(order, pb.Order) for name, order in orders.items() if order},
        release=[name for name, order in orders.items() if order is None],
    )


def read_orders(message: pb.Orders) -> Orders:
    # Sorted, as a map comes in any order and the journal should not.
    orders: dict[str, Order | None] = {
        name: Order.checked(given_fields(message.orders[name]), f"the order for '{name[:80]}'")
        for name in sorted(message.orders)
    }
    return orders | dict.fromkeys(message.release)


def feedback_message(feedback: Feedback) -> pb.DriveReply:
    observations = [pb.Observation(**asdict(seen)) for seen in feedback.observations.values()]
    return pb.DriveReply(**{**vars(feedback), "observations": observations})


def read_feedback(message: pb.DriveReply) -> Feedback:
    observations = {seen.name: _read_observation(seen) for seen in message.observations}
    return Feedback(message.tick, message.time_s, message.done, observations, message.late_ticks)


def _read_observation(message: pb.Observation) -> Observation:
    values = _values(message, Observation)
    values["neighbours"] = tuple(Neighbour(**_values(n, Neighbour)) for n in message.neighbours)
    return Observation(**values)


def _values(message: Any, kind: type) -> dict[str, Any]:
    values = {field.name: getattr(message, field.name) for field in fields(kind)}
    return {name: v if isinstance(v, str | float) else tuple(v) for name, v in values.items()}
