"""What a controller tells a vehicle: the arguments of every episode's "control" command."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic import model_validator

from navcore.knobs import Settings, knob

if TYPE_CHECKING:
    from navsim.episode import Episode


class Order(Settings):
    """Steering with an acceleration, or steering with pedals. It holds until the next."""

    steer_rad: float | None = knob(
        None, "rad", "The front wheels' angle, positive to the left.", ge=-1.6, le=1.6
    )
    accel_mps2: float | None = knob(
        None, "m/s²", "Net, whatever the slope; negative brakes to a stop.", ge=-100, le=100
    )
    throttle: float | None = knob(None, "", "In place of an acceleration.", ge=0, le=1)
    brake: float | None = knob(None, "", "In place of an acceleration.", ge=0, le=1)
    reverse: bool = knob(False, "", "Whether to drive backwards.")

    @model_validator(mode="after")
    def _one_level(self) -> Self:
        if self.pedals and self.accel_mps2 is not None:
            raise ValueError("give either accel_mps2, or throttle and brake")
        return self

    @property
    def pedals(self) -> bool:
        return self.throttle is not None or self.brake is not None

    def write(self, command: Any) -> None:
        """Fill a `plant.records.Command`; what was left out is 0."""
        for name, value in self:
            command[name] = value or 0
        command["pedals"] = self.pedals


Orders = Mapping[str, Order | None]
"""By the entity's name; None hands it back to the episode."""


def give_orders(episode: "Episode", orders: Orders) -> None:
    """As commands, which are recorded, so that the run replays without its controller."""
    for name, order in orders.items():
        if order is None:
            episode.command("release", entity=name)
        else:
            episode.command("control", entity=name, **order.model_dump(exclude_defaults=True))
