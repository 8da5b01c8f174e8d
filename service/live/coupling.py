"""Couples one controller to a live episode, in lock-step or paced, over any transport."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Self

from navcore.errors import InputError, NavsimError, suggest
from navcore.jobs import Job, current_job
from navcore.limits import Limit
from navsim.control.instruments import Instruments
from navsim.control.orders import Order, Orders, give_orders
from navsim.episode import Episode
from service.live.options import ControlOptions, Feedback
from service.live.runner import SLICE_S, Runner

MAX_ENTITIES = Limit("controlled_entities", 10_000, "entities under one controller")


class Coupling:
    """Methods with an `episode` argument, and the three hooks, run on the runner's thread."""

    def __init__(self, runner: Runner, entities: Sequence[str], options: ControlOptions) -> None:
        MAX_ENTITIES.check(len(entities), "attach")
        self._runner, self._options, self._names = runner, options, dict.fromkeys(entities)
        self._ticked = threading.Condition()
        self._instruments: Instruments
        self._newest: Feedback
        self._standing: dict[str, Order] = {}
        self._ordered_tick = self._late_ticks = 0
        self._is_pacing = False
        try:
            runner.call(self._attach)
        except BaseException:  # a cancelled attach may have gone through
            self.__exit__()
            raise
        self.feedback = self._newest
        """What the controller was told last."""

    def act(self, orders: Orders) -> Feedback:
        for name in orders.keys() - self._names.keys():
            raise InputError(f"'{name[:80]}' is not attached; {suggest(name, self._names)}")
        if self._options.pace:
            self._runner.call(lambda episode: self._give(episode, orders))
            self._await_tick()
        else:
            self._runner.call(lambda episode: self._step(episode, orders))
        return self.observe()

    def observe(self) -> Feedback:
        """The newest state, without waiting."""
        self.feedback = self._newest
        return self.feedback

    def reset(self) -> Feedback:
        self._runner.reset()
        return self.observe()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # Under a job of its own, as the call of a controller that vanished is cancelled.
        with Job().active(), suppress(NavsimError):
            self._runner.call(self._detach)

    def _attach(self, episode: Episode) -> None:
        if self._runner.hooks:
            raise InputError("the episode already has a controller; end that one's stream first")
        known = dict.fromkeys(entity.name for entity in episode.entities)
        for name in self._names.keys() - known.keys():
            raise InputError(
                f"there is no entity '{name[:80]}', or not until a later tick; "
                f"{suggest(name, known)}"
            )
        self._runner.set_pace(None)
        self.after_rewind()
        self._runner.hooks = self

    def _detach(self, episode: Episode) -> None:
        if self._runner.hooks is self:
            self._runner.hooks = None
            self._brake(self._standing)

    def after_rewind(self) -> None:
        self._instruments = Instruments(self._runner.episode, self._options.sensors)
        self._standing, self._late_ticks, self._is_pacing = {}, 0, False
        self.after_tick()

    def _step(self, episode: Episode, orders: Orders) -> None:
        self._give(episode, orders)
        for _ in range(self._options.ticks_per_step):
            self._runner.advance()

    def _give(self, episode: Episode, orders: Orders) -> None:
        self._ordered_tick = episode.tick
        self._change(orders)

    def _change(self, orders: Orders) -> None:
        for name, order in orders.items():
            if name in self._newest.observations and order != self._standing.get(name):
                give_orders(self._runner.episode, {name: order})
                self._standing.pop(name, None)
                if order:
                    self._standing[name] = order

    def _brake(self, names: Iterable[str]) -> None:
        """Fully, on the steering that was last asked for."""
        self._change({n: Order(steer_rad=self._standing[n].steer_rad, brake=1) for n in names})

    def before_tick(self) -> None:
        episode = self._runner.episode
        age_s = (episode.tick - self._ordered_tick) * episode.dt_s
        if self._options.pace and self._standing and age_s > self._options.patience_s:
            self._late_ticks += 1
            self._brake(self._standing)

    def after_tick(self) -> None:
        episode = self._runner.episode
        seen = self._instruments.observe(self._names)
        with self._ticked:
            self._newest = Feedback(
                episode.tick, episode.time_s, episode.done, seen, self._late_ticks
            )
            self._ticked.notify_all()

    def _await_tick(self) -> None:
        if not self._is_pacing:
            self._is_pacing = True
            self._runner.resume(self._options.pace)
        while self._newest is self.feedback and not self._newest.done:
            current_job().check()
            self._runner.check()
            with self._ticked:
                self._ticked.wait_for(lambda: self._newest is not self.feedback, SLICE_S)
