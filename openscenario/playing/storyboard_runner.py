"""The state machine of storyboard elements: standby, running and complete.

A kernel tests the triggers; this starts and ends the elements whose triggers fire.
"""

import heapq
import weakref
from collections import defaultdict

import numpy as np

from navcore.limits import Limit
from openscenario.actions.base import UNTIL_DONE
from openscenario.kernels.conditions.trigger_tables import Condition, Trigger, TriggerTables
from openscenario.kernels.conditions.triggers import next_to_fire
from openscenario.kernels.records import NOBODY, TOLERANCE, RelativePosition
from openscenario.kernels.relative_positions import move_markers
from openscenario.playing.state import ScenarioState
from openscenario.playing.timeline import StoryboardTimeline
from openscenario.reading.storyboard import (
    COMPLETE,
    END,
    RUNNING,
    SKIP,
    STANDBY,
    START,
    STOP,
    Element,
    Storyboard,
)

MAX_HISTORY = Limit("scenario_delay_ticks", 200_000_000, "ticks in all delays of conditions")


def pack_triggers(storyboard: Storyboard, dt_s: float, ticks: float) -> TriggerTables:
    """The triggers at the start of a run of at most `ticks`; its `values` are yet to be set."""
    triggers = Trigger.zeros(len(storyboard.triggers))
    conditions = Condition.zeros(sum(len(trigger.conditions) for trigger in storyboard.triggers))
    members: list[int] = []
    spans: dict[tuple[int, ...], tuple[int, int]] = {}
    row = history = 0
    for trigger, (_, specs) in zip(triggers, storyboard.triggers, strict=True):
        trigger["conditions"] = (row, row + len(specs))
        for spec in specs:
            conditions[row] = spec.record
            condition, row = conditions[row], row + 1
            for name in ("triggering", "others", "lane_ranges"):
                listed = tuple(getattr(spec, name))
                if listed not in spans:
                    spans[listed] = (len(members), len(members) + len(listed))
                    members += listed
                condition[name] = spans[listed]
            delay_ticks = int(min(np.ceil((spec.delay_s - TOLERANCE) / dt_s), ticks + 1))
            MAX_HISTORY.check(history + delay_ticks, spec.node.where, "shorten the delays")
            condition["delay_ticks"], condition["history"] = max(delay_ticks, 0), history
            history += delay_ticks + 1
    unset = np.zeros(0)
    return TriggerTables(
        triggers, conditions, np.array(members, np.int32), unset, np.zeros(history, bool)
    )


class StoryboardRunner:
    def __init__(
        self, storyboard: Storyboard, trigger_tables: TriggerTables, state: ScenarioState
    ) -> None:
        self._storyboard, self._state = storyboard, state
        self.trigger_tables = trigger_tables._replace(
            triggers=trigger_tables.triggers.copy(),
            conditions=trigger_tables.conditions.copy(),
            values=state.values,
            history=trigger_tables.history.copy(),
        )
        self._armed = self.trigger_tables.triggers["armed"]
        self._moving_markers = np.array(state.context.moving_markers, RelativePosition.dtype)
        self.timeline = StoryboardTimeline()
        self.runs: dict[Element, int] = defaultdict(int)
        self.started: set[Element] = set()
        self._states: dict[Element, str] = {}
        self._unfinished: dict[Element, int] = {}
        """How many of an element's children, or of an action's tasks, are not complete."""
        self._running: dict[int, int] = {}
        """The tasks, each with a number that tells this start from earlier ones."""
        self._timers: list[tuple[float, int, int]] = []
        self._starts = 0
        self._skipped: set[Element] = set()
        self._armed_before: set[int] = set()
        runner = weakref.proxy(self)
        state.on_task_stopped = lambda task: runner._task_ended(task)

    @property
    def finished(self) -> bool:
        return self._states.get(self._storyboard.root) == COMPLETE

    def begin(self) -> None:
        for element in self._storyboard.init:
            self._start(element)
        self._start(self._storyboard.root)

    def fire_triggers(self) -> None:
        state, tables, row = self._state, self.trigger_tables, -1
        if len(self._moving_markers):
            state.call(move_markers, state.world, state.actors, self._moving_markers)
        while (
            row := state.call(next_to_fire, state.world, state.entities, tables, row + 1)
        ) != NOBODY:
            element = self._storyboard.triggers[row].element
            if row == element.stop:
                self._stop(element)
            else:
                self._start_by_priority(element)
        self._end_timed_tasks()

    def end_tasks(self) -> None:
        """End those that kernels have reported done, and those whose time is up."""
        state = self._state
        if count := state.clock["ended_count"]:
            state.clock["ended_count"] = 0
            for task in sorted(state.entities.ended[:count].tolist()):
                self._task_ended(task)
        self._end_timed_tasks()

    def _end_timed_tasks(self) -> None:
        while self._timers and self._timers[0][0] <= self._state.time_s + TOLERANCE:
            _, start, task = heapq.heappop(self._timers)
            if self._running.get(task) == start:
                self._task_ended(task)

    # Starting.

    def _wait(self, element: Element) -> None:
        if element.start is None:
            self._start(element)
        else:
            self._enter(element, STANDBY)
            self._arm(element.start)

    def _start_by_priority(self, element: Element) -> None:
        if element.priority == "parallel" or not element.parent:
            self._start(element)
            return
        siblings = element.parent.children
        running = [event for event in siblings if self._states.get(event) == RUNNING]
        if running and element.priority == "skip":
            self._record_transition(element, SKIP, in_timeline=element not in self._skipped)
            self._skipped.add(element)
            return
        self._skipped.discard(element)
        for event in running:
            self._end(event)
        self._start(element)

    def _start(self, element: Element) -> None:
        self.runs[element] += 1
        self.started.add(element)
        self._enter(element, RUNNING, START)
        if element.start is not None:
            self._armed[element.start] = False
        if element.stop is not None:
            self._arm(element.stop)
        # One more than there are, so that it cannot end while they are still being started.
        self._unfinished[element] = len(element.children) + len(element.tasks) + 1
        for child in element.children:
            self.runs[child] = 0
            self._wait(child)
        for task in element.tasks:
            self._start_task(task)
        self._part_done(element)

    def _start_task(self, task: int) -> None:
        action, entity, element = self._storyboard.tasks[task]
        if element.parent and entity != NOBODY:  # Init's actions do not stop one another
            self._state.free_domains(entity, action.longitudinal, action.lateral)
        self._starts += 1
        self._running[task] = self._starts
        lasts_s = action.start(self._state, entity, task)
        if lasts_s != UNTIL_DONE:
            heapq.heappush(self._timers, (self._state.time_s + lasts_s, self._starts, task))

    def _arm(self, row: int) -> None:
        trigger, state = self.trigger_tables.triggers[row], self._state
        trigger["armed"], trigger["armed_tick"] = True, state.clock["tick"]
        first = trigger["conditions"]["first"]
        for index, spec in enumerate(self._storyboard.triggers[row].conditions, first):
            condition = self.trigger_tables.conditions[index]
            condition["tested"] = False
            if spec.position and spec.position.relative is None:
                state.set_marker(condition["other"], spec.position)
            if row in self._armed_before and spec.watched:
                condition["seen"] = state.values[condition["slot"]]
        self._armed_before.add(row)

    # Ending.

    def _task_ended(self, task: int) -> None:
        self._state.traffic.pop(task, None)
        if self._running.pop(task, None):
            self._part_done(self._storyboard.tasks[task].element)

    def _part_done(self, element: Element) -> None:
        self._unfinished[element] -= 1
        is_over = self._unfinished[element] == 0 and self._states[element] == RUNNING
        if is_over and element is not self._storyboard.root:
            self._end(element)

    def _end(self, element: Element) -> None:
        """The regular end, after which an element with runs to spare waits to start again."""
        if not 0 <= element.max_executions <= self.runs[element]:
            assert element.start is not None
            self._close(element, STANDBY, END)
            self._arm(element.start)
            return
        self._close(element, COMPLETE, END)
        if element.parent:
            self._part_done(element.parent)

    def _stop(self, element: Element) -> None:
        self._close(element, COMPLETE, STOP)
        if element.parent:
            self._part_done(element.parent)

    def _close(self, element: Element, state: str, transition: str) -> None:
        if transition == STOP and element.children and self._states.get(element) == RUNNING:
            # Stopping its children completes it, which esmini signals as its end.
            self._record_transition(element, END, in_timeline=False)
        self._enter(element, state, transition)
        for row in (element.start, element.stop):
            if row is not None:
                self._armed[row] = False
        for child in element.children:
            if self._states.get(child) in (STANDBY, RUNNING):
                self._close(child, COMPLETE, transition)
        for task in element.tasks:
            entity = self._storyboard.tasks[task].entity
            self._state.traffic.pop(task, None)
            # The last state is the one on which the scenario's stop trigger held.
            if self._running.pop(task, None) and entity != NOBODY and not self.finished:
                self._state.stop_task(entity, task)

    # What conditions and the report see.

    def _enter(self, element: Element, state: str, transition: str = "") -> None:
        values, slots, before = self._state.values, element.slots, self._states.get(element)
        self._states[element] = state
        if before in slots:
            values[slots[before] + 1] = 0.0
        if state in slots:
            values[slots[state]] += 1
            values[slots[state] + 1] = 1.0
        if transition:
            self._record_transition(
                element, transition, in_timeline=before != STANDBY or transition != STOP
            )

    def _record_transition(self, element: Element, transition: str, in_timeline: bool) -> None:
        if transition in element.slots:
            self._state.values[element.slots[transition]] += 1
        if in_timeline:
            self.timeline.add(self._state.time_s, element, transition)
