"""Testing triggers: rules, edges, delays and groups."""

from navcore.arrays import Floats
from navcore.kernels.jit import inline, kernel
from openscenario.kernels.conditions.entity_conditions import compare, holds_for_triggering
from openscenario.kernels.conditions.trigger_tables import (
    Condition,
    ConditionEdge,
    ConditionKind,
    Trigger,
    TriggerTables,
)
from openscenario.kernels.records import NOBODY, Entities, ScenarioClock, World


@kernel
def next_to_fire(world: World, entities: Entities, tables: TriggerTables, first: int) -> int:
    """Test the armed triggers from `first` on, and return the first that fires, or NOBODY."""
    for row in range(first, len(tables.triggers)):
        trigger = tables.triggers[row]
        if not trigger.armed:
            continue
        fires, group = trigger.conditions.first == trigger.conditions.stop, True
        for index in range(trigger.conditions.first, trigger.conditions.stop):
            condition = tables.conditions[index]
            # After a false member only those with a delay are tested, to keep their history.
            if group or condition.delay_ticks > 0:
                if condition.kind >= ConditionKind.SPEED:
                    holds = holds_for_triggering(world, entities, tables.members, condition)
                else:
                    holds = _holds_by_value(tables.values, condition, entities.clock.time_s)
                group &= _apply_delay(
                    tables, trigger, condition, entities.clock, _apply_edge(condition, holds)
                )
            if condition.ends_group:
                fires, group = fires or group, True
        if fires:
            return row
    return NOBODY


@inline
def _apply_edge(condition: Condition, holds: bool) -> bool:
    changed = condition.tested and holds != condition.held
    condition.held_from_first = holds and (condition.held_from_first or not condition.tested)
    condition.tested, condition.held = True, holds
    if condition.edge == ConditionEdge.NONE:
        return holds
    return changed and (
        condition.edge == ConditionEdge.EITHER or holds == (condition.edge == ConditionEdge.RISING)
    )


@inline
def _apply_delay(
    tables: TriggerTables,
    trigger: Trigger,
    condition: Condition,
    clock: ScenarioClock,
    result: bool,
) -> bool:
    if condition.delay_ticks == 0:
        return result
    size = condition.delay_ticks + 1
    now = condition.history + clock.tick % size
    # Time 0 is tested twice, before and after the first actions have been applied.
    tables.history[now] = result or (clock.tick == 0 and tables.history[now])
    then = clock.tick - condition.delay_ticks
    return then >= trigger.armed_tick and tables.history[condition.history + then % size]


@inline
def _holds_by_value(values: Floats, condition: Condition, time_s: float) -> bool:
    kind = condition.kind
    if kind == ConditionKind.ELEMENT_STATE:
        entered = values[condition.slot] != condition.seen
        condition.seen = values[condition.slot]
        return entered or values[condition.slot + 1] != 0
    measured = time_s
    if kind == ConditionKind.VALUE:
        measured = values[condition.slot]
    elif kind == ConditionKind.TIME_OF_DAY:
        measured = values[condition.slot] + values[condition.slot + 1] * measured
    return compare(measured, condition.rule, condition.value)
