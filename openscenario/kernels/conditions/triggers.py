"""Testing triggers: rules, edges, delays and groups."""

from navcore.arrays import Floats
from navcore.kernels.jit import inline, kernel
from openscenario.kernels.conditions.entity_tests import compare, holds_for_subjects
from openscenario.kernels.conditions.trigger_tables import (
    Condition,
    Edge,
    Test,
    Trigger,
    TriggerTables,
)
from openscenario.kernels.records import NOBODY, Clock, Entities, World


@kernel
def next_to_fire(world: World, entities: Entities, board: TriggerTables, first: int) -> int:
    """Test the armed triggers from `first` on, and return the first that fires, or NOBODY."""
    for row in range(first, len(board.triggers)):
        trigger = board.triggers[row]
        if not trigger.armed:
            continue
        fires, group = trigger.conditions.first == trigger.conditions.stop, True
        for index in range(trigger.conditions.first, trigger.conditions.stop):
            condition = board.conditions[index]
            # After a false member only those with a delay are tested, to keep their history.
            if group or condition.delay_ticks > 0:
                if condition.test >= Test.SPEED:
                    holds = holds_for_subjects(world, entities, board.members, condition)
                else:
                    holds = _holds_by_value(board.values, condition, entities.clock.time_s)
                group &= _delayed(
                    board, trigger, condition, entities.clock, _edged(condition, holds)
                )
            if condition.ends_group:
                fires, group = fires or group, True
        if fires:
            return row
    return NOBODY


@inline
def _edged(condition: Condition, holds: bool) -> bool:
    changed = condition.tested and holds != condition.held
    condition.held_from_first = holds and (condition.held_from_first or not condition.tested)
    condition.tested, condition.held = True, holds
    if condition.edge == Edge.NONE:
        return holds
    return changed and (condition.edge == Edge.EITHER or holds == (condition.edge == Edge.RISING))


@inline
def _delayed(
    board: TriggerTables, trigger: Trigger, condition: Condition, clock: Clock, result: bool
) -> bool:
    if condition.delay_ticks == 0:
        return result
    size = condition.delay_ticks + 1
    now = condition.history + clock.tick % size
    # Time 0 is tested twice, before and after the first actions have been applied.
    board.history[now] = result or (clock.tick == 0 and board.history[now])
    then = clock.tick - condition.delay_ticks
    return then >= trigger.armed_tick and board.history[condition.history + then % size]


@inline
def _holds_by_value(values: Floats, condition: Condition, time_s: float) -> bool:
    test = condition.test
    if test == Test.STAGE:
        entered = values[condition.slot] != condition.seen
        condition.seen = values[condition.slot]
        return entered or values[condition.slot + 1] != 0
    measured = time_s
    if test == Test.VALUE:
        measured = values[condition.slot]
    elif test == Test.TIME_OF_DAY:
        measured = values[condition.slot] + values[condition.slot + 1] * measured
    return compare(measured, condition.rule, condition.value)
